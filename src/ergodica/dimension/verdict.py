"""Decide whether the fits support a dimension, and say why or why not."""

import math
from collections.abc import Sequence
from dataclasses import replace

from ergodica.dimension.departures import Source
from ergodica.dimension.entropy import correlation_entropy
from ergodica.dimension.judgement import AS_POINTS, Judgement
from ergodica.dimension.lattice import on_strands
from ergodica.dimension.method import ERRORS_IN_95, Cloud, Fit
from ergodica.dimension.plan import LEAST_LEVEL_DIMS, Plan
from ergodica.dimension.record import fault_in_record
from ergodica.dimension.recurrences import Recurrences
from ergodica.dimension.saturation import (
    Level,
    find_level,
    like_linear_noise,
    pooled,
    still_growing,
)
from ergodica.dimension.slopes import FLAT
from ergodica.series.returns import exact_period
from ergodica.series.time_scales import mean_square_step

_COARSE_STEP = 0.2  # standard deviations; the data then span some 20 steps, and under 3 octaves
_CLUSTERS = 0.15  # separate points have slope 0, and noise leaves about this much of it
_NO_ENTROPY = 0.02  # nats a sample, about the error of K2 on a noisy cycle
_CURVE_POINTS = 250  # a cycle sampled at this many phases can still show its curve
_INDEPENDENT = 0.4  # twice the correlation of successive values; 200 give 0.28 by chance
_VAGUEST = 0.3  # the lower reach of an interval over its value; beyond it 2 and 3 look alike

_UNFILLED = (
    "The series is periodic or quasiperiodic, but its samples do not fill the attractor: they are "
    "too few, or lie on a few strands because the sampling rate is nearly commensurate with its "
    "frequencies. Use a longer record, or another sampling interval or embedding delay."
)


def judge(
    plan: Plan,
    clouds: Sequence[Cloud],
    fits: Sequence[Fit | None],
    drifts: bool,
    recurrences: Recurrences | None,
) -> Judgement:
    """Judge an estimator's `fits`, one for each cloud: first by the slopes, then by the record.

    `recurrences` are those of state vectors. A series' depend on the level that is found here.
    """
    one_cloud = len(clouds) == 1
    judgement = (
        _judge_cloud(clouds[0], fits[0]) if one_cloud else _judge_range(clouds, fits, drifts)
    )
    if (period := exact_period(plan.series)) is not None:
        return _allow_for_repeats(judgement, period)
    settled = judgement.verdict in ("periodic", "too-short")
    if settled or not plan.in_time or (one_cloud and clouds[0].region):
        return judgement
    return fault_in_record(plan, clouds, judgement, recurrences) or judgement


def _judge_cloud(cloud: Cloud, fit: Fit | None) -> Judgement:
    """Judge one cloud, of which only the dimension is asked."""
    slopes = cloud.slopes
    # The upper end of an interval allows for what cannot be seen, so the lower one shows precision.
    vague = fit is None or (
        cloud.region is None and fit.value - fit.interval[0] > _VAGUEST * max(fit.value, 0.5)
    )
    steepest = float((slopes.values - 2 * slopes.errors).max(initial=0))
    reached = fit.interval[1] if fit and not vague else steepest
    # A decade of scaling needs 10^(D/2) independent points (Eckmann and Ruelle 1992).
    needed = 10 ** (reached / 2) * (cloud.delay if cloud.dim > 1 else 1)
    if cloud.region is None and needed > slopes.points:
        return Judgement(
            "too-short",
            f"The slopes reach {reached:.1f} where the pairs run out; such a dimension needs at "
            f"least {float(f'{needed:.2g}'):,.0f} points.",
        )
    if fit is None or vague:
        return Judgement("no-scaling", _why_no_scaling(cloud))
    reason = "This is the slope of ln C(r) " + (
        "over the stated region" if cloud.region else "at small radii"
    )
    if cloud.dim == 1:
        reason += ", for the points as they are."
        if fit.interval[1] >= cloud.coordinates:
            reason += " They may fill all their coordinates, as noise would."
        return Judgement("ok", reason, fit)
    caution = "noise would give a number too, so leave out dim to see whether it levels off"
    return Judgement("ok", f"{reason} in embedding dimension {cloud.dim} alone; {caution}.", fit)


def _judge_range(clouds: Sequence[Cloud], fits: Sequence[Fit | None], drifts: bool) -> Judgement:
    """Judge a range of embeddings, over which the estimate must level off."""
    top = clouds[-1]
    lattice = top.source is Source.LATTICE and top.region is None
    level = find_level(clouds)
    if level is None:
        if lattice and top.step <= _COARSE_STEP:
            return Judgement("no-scaling", _UNFILLED)
        if still_growing(clouds) or drifts:
            return Judgement("no-saturation", _why_no_saturation(top, drifts))
        return Judgement("no-scaling", _why_no_scaling(top))
    every, clouds, value = clouds, clouds[level.clouds.start :], level.fit.value
    entropy = correlation_entropy(clouds, level.fit)
    if value < _CLUSTERS:
        reason = "The slopes are near 0, so the values fall into a few tight clusters"
        if drifts or not top.noise or entropy is None or entropy > _NO_ENTROPY:
            return Judgement("no-scaling", f"{reason}, which have no dimension to estimate.")
        return Judgement("periodic", f"{reason}, visited in a fixed order.")
    last = clouds[min(LEAST_LEVEL_DIMS, len(clouds) - 1)]
    step = math.sqrt(mean_square_step(top.series) * last.coordinates)
    if lattice and on_strands(last.slopes, top.noise, value, level.plateau[1], step):
        return Judgement("no-scaling", _UNFILLED)
    if like_linear_noise(last, value, level.plateau):
        return Judgement(
            "no-scaling",
            f"The slopes have a plateau near {value:.1f}, but so would those of linear noise with "
            "the same autocorrelation. It shows a narrow spectrum, not an attractor.",
        )
    if not (found := [fit for fit in fits[level.clouds] if fit]):
        return Judgement("no-scaling", "This method found no region to fit; try method auto.")
    fit = pooled(found)
    # In theory a coordinate to spare is enough (Ding et al. 1993), so a later level is less sure.
    early = zip(fits[: level.clouds.start], every, strict=False)
    off = [
        abs(each.value - fit.value) for each, one in early if each and one.coordinates > value + 1
    ]
    fit = replace(fit, error=math.hypot(fit.error, max(off, default=0) / ERRORS_IN_95))
    return Judgement("ok", _why_ok(clouds[0], level), fit, clouds[0].dim, entropy, level.plateau)


def _allow_for_repeats(judgement: Judgement, period: int) -> Judgement:
    """Overrule a judgement on a series that repeats exactly, unless it traces out a curve."""
    if period == 1:
        return Judgement("periodic", "The series settles on one value, a point of dimension 0.")
    # A sine of period 100.3 repeats after 1,003 samples, and is a limit cycle all the same.
    curve = judgement.fit is not None and abs(judgement.fit.value - 1) < FLAT
    if curve and period >= _CURVE_POINTS and (judgement.entropy or 0) <= _NO_ENTROPY:
        return judgement
    return Judgement(
        "periodic",
        f"The series repeats exactly every {period:,} samples, so it visits only that many points "
        "and has no dimension to estimate.",
    )


def _why_ok(first: Cloud, level: Level) -> str:
    slopes = "noise-corrected slopes" if first.noise else "slopes"
    factor = level.plateau[1] / level.plateau[0]
    where = f"with steady {slopes} over a factor of {factor:,.0f} in radius"
    if first.region is not None:
        where = "over the stated region"
    return f"The estimate levels off from embedding dimension {first.dim} on, {where}."


def _why_no_saturation(top: Cloud, drifts: bool) -> str:
    cause = "as with noise, or dynamics of a higher dimension than this record can resolve"
    if drifts:
        cause = (
            "and the series drifts; remove the trend, take differences or use a stationary stretch"
        )
    reason = f"The slopes show no saturation up to embedding dimension {top.dim}, {cause}"
    if top.series.shape[1] > 1 or abs(mean_square_step(top.series) - 2) > _INDEPENDENT:
        return f"{reason}."
    return f"{reason}; {AS_POINTS}."


def _why_no_scaling(cloud: Cloud) -> str:
    if cloud.region is not None:
        return (
            "The stated region holds too few pairs above the rounding step, or no common slope; "
            "choose radii from the figure."
        )
    if cloud.step > _COARSE_STEP:
        return (
            f"The values are rounded to {cloud.step:.2g} standard deviations, which leaves no "
            "range of radii to fit; a finer resolution is needed."
        )
    return (
        "The local slopes have no plateau between the smallest radii that hold pairs and the size "
        "of the set; a longer or less noisy record may show one."
    )
