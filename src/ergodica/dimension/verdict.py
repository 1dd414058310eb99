"""Decide whether the fits support a dimension, and say why or why not."""

import math
from collections.abc import Sequence
from dataclasses import replace

from ergodica.dimension.entropy import correlation_entropy, has_entropy
from ergodica.dimension.judgement import AS_POINTS, Judgement, refusal
from ergodica.dimension.lattice import is_unfilled
from ergodica.dimension.method import ERRORS_IN_95, Cloud, Fit
from ergodica.dimension.plan import LEAST_LEVEL_DIMS, LEAST_VALUES, Plan
from ergodica.dimension.recurrences import Recurrences, fault_in_record
from ergodica.dimension.saturation import find_level, like_linear_noise, pooled, still_growing
from ergodica.dimension.slopes import FLAT, LEAST_WIDTHS, LOOSE
from ergodica.series.series import Series

_COARSE_STEP = 0.2  # standard deviations; the data then span some 20 steps, and under 3 octaves


def judge(
    series: Series,
    plan: Plan,
    clouds: Sequence[Cloud],
    fits: Sequence[Fit | None],
    seen: Recurrences | None,
) -> Judgement:
    """Judge an estimator's `fits`, one for each cloud: first by the slopes, then by the record.

    `seen` are the recurrences of state vectors. A series' depend on the level that is found here.
    """
    first, alone = clouds[0], len(clouds) == 1
    judgement = _judge_cloud(first, fits[0]) if alone else _judge_range(series, plan, clouds, fits)
    fit = judgement.fit
    if period := series.exact_period:
        # A sine of period 100.3 repeats after 1,003 samples, and is a limit cycle all the same.
        curve = fit is not None and abs(fit.value - 1) < FLAT
        if curve and period >= LEAST_VALUES and not has_entropy(judgement.entropy, plan):
            return judgement
        return refusal("exact-period" if period > 1 else "fixed-point", period=period)
    if judgement.verdict in ("periodic", "too-short") or (alone and first.region):
        return judgement
    if plan.in_time and (fault := fault_in_record(series, plan, first, judgement, seen)):
        return fault
    # The upper end of an interval allows for what cannot be seen, so the lower one shows precision.
    vague = fit is not None and fit.value - fit.interval[0] > max(fit.value, 0.5) / 2
    return _no_scaling(first) if vague else judgement


def _judge_cloud(cloud: Cloud, fit: Fit | None) -> Judgement:
    """Judge one cloud, of which only the dimension is asked."""
    slopes = cloud.slopes
    steepest = float((slopes.values - 2 * slopes.errors).max(initial=0))
    reached = fit.interval[1] if fit else steepest
    # A decade of scaling needs 10^(D/2) independent points (Eckmann and Ruelle 1992).
    needed = 10 ** (reached / 2) * (cloud.delay if cloud.dim > 1 else 1)
    if cloud.region is None and needed > slopes.points:
        return refusal("few-points", slope=reached, needed=float(f"{needed:.2g}"))
    if fit is None:
        return _no_scaling(cloud)
    reason = "This is the slope of ln C(r) " + (
        "over the stated region" if cloud.region else "at small radii"
    )
    if cloud.dim == 1:
        reason += ", for the points as they are."
        if fit.interval[1] >= cloud.coordinates:
            reason += " They may fill all their coordinates, as noise would."
        return Judgement("ok", "points", reason, fit)
    caution = "noise would give a number too, so leave out dim to see whether it levels off"
    reason += f" in embedding dimension {cloud.dim} alone; {caution}."
    return Judgement("ok", "one-embedding", reason, fit)


def _judge_range(
    series: Series, plan: Plan, clouds: Sequence[Cloud], fits: Sequence[Fit | None]
) -> Judgement:
    """Judge a range of embeddings, over which the estimate must level off."""
    top = clouds[-1]
    lattice = plan.regular and top.region is None
    # A series that returns as a whole is known to be no noise, so a shorter plateau will do.
    if (levelled := find_level(clouds, LEAST_WIDTHS - lattice)) is None:
        if series.quality.drifts:
            return refusal("drift")
        if lattice and top.step <= _COARSE_STEP:
            return refusal("resonant-sampling")
        if still_growing(clouds):
            unordered = series.columns == 1 and series.channels[0].decay == 1
            return refusal("rising-slopes", AS_POINTS if unordered else "", dim=top.dim)
        return _no_scaling(top)
    span, level, plateau = levelled
    start, value = span.start, level.value
    entropy = correlation_entropy(clouds[start:], level, value if lattice else series.is_flow)
    if value < LOOSE:  # separate points have slope 0, and noise leaves about this much of it
        ordered = top.noise and entropy is not None and not has_entropy(entropy, plan)
        return refusal("noisy-period" if ordered and not series.quality.drifts else "clusters")
    last = clouds[min(start + LEAST_LEVEL_DIMS, len(clouds) - 1)]
    if lattice and is_unfilled(last, value, plateau[1]):
        return refusal("resonant-sampling")
    if like_linear_noise(last, value, plateau):
        return refusal("linear-noise", slope=value)
    if not (found := [fit for fit in fits[span] if fit]):
        return refusal("no-region")
    fit = pooled(found)
    # In theory a coordinate to spare is enough (Ding et al. 1993), so a later level is less sure.
    early = zip(fits[:start], clouds, strict=False)
    off = [
        abs(each.value - fit.value) for each, one in early if each and one.coordinates > value + 1
    ]
    fit = replace(fit, error=math.hypot(fit.error, max(off, default=0) / ERRORS_IN_95))
    reason = _why_ok(clouds[start], plateau)
    return Judgement("ok", "saturation", reason, fit, clouds[start].dim, entropy, plateau)


def _why_ok(first: Cloud, plateau: tuple[float, float]) -> str:
    slopes = "noise-corrected slopes" if first.noise else "slopes"
    where = f"with steady {slopes} over a factor of {plateau[1] / plateau[0]:,.0f} in radius"
    if first.region is not None:
        where = "over the stated region"
    return f"The estimate levels off from embedding dimension {first.dim} on, {where}."


def _no_scaling(cloud: Cloud) -> Judgement:
    if cloud.region is not None:
        return refusal("stated-region")
    return refusal(
        "coarse-rounding" if cloud.step > _COARSE_STEP else "no-plateau", step=cloud.step
    )
