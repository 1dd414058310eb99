"""What a quick linear fit tells of one channel: its warp, its seasons, and whether it wanders."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.signal import lfilter
from scipy.special import ndtri

from ergodica.arrays import BoolArray, FloatArray, IntArray
from ergodica.compute.least_squares import lagged, residual_sums, ridge_solution
from ergodica.models.autoregressive.features import Features, Table, most_lags
from ergodica.models.support import Support
from ergodica.models.validation import spread_sample
from ergodica.series.seasons import (
    LEAST_CONTRAST,
    autocorrelation,
    candidate_seasons,
    visible_seasons,
)
from ergodica.series.transforms import Warp

_MOST_ROWS = 4000
_LAGS = 8
_MOST_SEASONS = 2
_FUNDAMENTAL = 0.75  # of a period's gain, with which a divisor is the season and no mere harmonic
# (centre, width) of the warps tried, in standard deviations from the least value: from nearly a
# logarithm to nearly straight.
_SHAPES = ((0, 0.03), (0, 0.15), (-0.3, 0.15), (-1, 0.3), (-3, 1))
_LEAST_GAIN = 3.0  # nats, for a warp: the price of choosing among several
# The means of a walk's eighths hold over this share of its variance 99 times in 100. A long memory
# can pass for a unit root, but stays well under it.
_PARTS, _SLOW_SHARE = 8, 0.35
# Dickey and Fuller's t, with a constant: a walk falls below -2.86 once in 20 times and below -4
# once in 700. Between and beyond, validation decides, up to where the differences only waste time.
_SURELY_WANDERS, _SURELY_RETURNS = -2.86, -8.0


@dataclass(frozen=True)
class Pilot:
    """The choices for one channel.

    Attributes:
        warps: The likeliest, and the straight one.
        seasons: The periods that help a forecast; `cycles` are those that the series shows.
        differenced: Whether to fit its changes, for two sets of candidates.
    """

    warps: tuple[Warp, Warp]
    seasons: tuple[int, ...]
    cycles: tuple[int, ...]
    differenced: tuple[bool, bool]


def run_pilot(
    column: FloatArray, times: IntArray, support: Support, straight: Warp, memory: int | None
) -> Pilot:
    """Return the choices for an (N,) channel whose gaps are filled, judged at some times."""
    times = spread_sample(times, _MOST_ROWS)
    lags = min(_LAGS, most_lags(len(times), 1, memory))
    warps = _warps(column, support, straight)
    gains = [_log_likelihood(column, warp, times, lags, support) for warp in warps]
    best = warps[int(np.argmax(np.array(gains) - _LEAST_GAIN * (np.arange(len(warps)) > 0)))]
    warped = best(column)
    design = lagged(warped, times, most_lags(len(times), 1, memory))
    statistic, order = _dickey_fuller(design)
    seasons = _seasons(warped, times, min(max(order, 3), 32), memory)
    slow = np.var([part.mean() for part in np.array_split(warped, _PARTS)]) / warped.var()
    wanders = statistic > _SURELY_WANDERS and slow > _SLOW_SHARE
    differenced = (bool(wanders), bool(statistic > _SURELY_RETURNS or slow > _SLOW_SHARE))
    views = [warped] + [np.diff(warped)] * differenced[1]
    cycles = max((visible_seasons(view, seasons) for view in views), key=len) if seasons else []
    return Pilot((best, warps[0]), seasons, tuple(cycles), differenced)


def recent_error_sizes(errors: FloatArray) -> FloatArray:
    """Return the size to expect of each of some successive errors, from those before it."""
    sizes, gain = np.abs(errors), 0.1
    usual = sizes.mean() + 1e-12
    # A third of the usual size keeps a quiet spell from outweighing everything else.
    return np.asarray(lfilter([0, gain], [1, gain - 1], sizes - usual) + 4 / 3 * usual)


def _warps(column: FloatArray, support: Support, straight: Warp) -> list[Warp]:
    """Return the straight warp and some bent ones, each giving values of mean 0 and variance 1."""
    centre, spread, low = straight.shift, straight.scale, float(column.min())
    bent = [Warp(low + spread * offset, spread * width) for offset, width in _SHAPES]
    warps = []
    for warp in (Warp(shift=centre, scale=spread), *bent):
        values = warp(column)
        warp = replace(
            warp, shift=warp.shift + warp.scale * values.mean(), scale=warp.scale * values.std()
        )
        if (share := np.mean(column == support.pile)) > 0:
            # The room that this share takes up in the middle of a normal law.
            warp = replace(warp, pile=support.pile, gap=float(ndtri(0.5 + share / 4)))
        warps.append(warp)
    return warps


def _log_likelihood(
    column: FloatArray, warp: Warp, times: IntArray, lags: int, support: Support
) -> float:
    """Return that of a short autoregression with Laplace noise, for the values off the pile."""
    times = times[column[times] != support.pile]
    if len(times) < 3 * lags:
        return 0.0
    design = lagged(warp(column), times, lags)
    errors = design[:, -1] - design[:, :-1] @ ridge_solution(design.T @ design, 0.0, lags + 1)[:, 0]
    slopes = np.exp(warp.log_slope(column[times]))
    if support.step:
        slopes = (warp(column[times] + support.step) - warp(column[times])) / support.step
    return float(np.log(slopes / (np.abs(errors).mean() + 1e-9)).sum())


def _seasons(warped: FloatArray, times: IntArray, lags: int, memory: int | None) -> tuple[int, ...]:
    """Add seasons to an autoregression, one at a time, while they lower its AIC by enough."""
    chosen: list[int] = []
    everywhere = np.arange(len(warped))
    design = lagged(warped, everywhere, min(lags, 3))
    while len(chosen) < _MOST_SEASONS:
        rows, size = design[times], design.shape[1] - 1
        errors = design[:, -1] - design[:, :-1] @ ridge_solution(rows.T @ rows, 1e-6, size)[:, 0]
        errors[: times[0]] = 0
        # Outliers would make chance peaks at the lags between them.
        errors = np.clip(errors, *np.quantile(errors, [0.01, 0.99]))
        longest = min(memory or len(warped), int(np.median(times)) - 3)
        periods = [p for p in candidate_seasons(warped, errors) if p <= longest and p not in chosen]
        if not periods:
            break
        times = times[times > max(periods) + 3]
        features = Features(1)
        for period in periods:
            features.add_season(0, period, memory)
        table = Table.of(warped[:, None], features)
        known = lagged(warped, times, lags)
        known = np.hstack((known[:, :-1], design[times, 1 + min(lags, 3) : -1]))
        rows = np.hstack((known, table.read([*features.terms, (0, 0)], times)))
        rows /= recent_error_sizes(errors)[times, None]
        sums, groups = rows.T @ rows, np.array([""] * known.shape[1] + features.groups)
        # The best of so many periods gains by chance, and a long one is one of more.
        costs = {
            group: _aic(sums, (groups == "") | (groups == group), len(times))
            + (np.log(len(warped) * int(group.split()[1]) ** 3) if group else 0)
            for group in dict.fromkeys(groups.tolist())
        }
        if not (best := min(costs, key=costs.__getitem__)):
            break
        best = _fundamental(best, costs, warped)
        terms = [
            term
            for term, group in zip(features.terms, features.groups, strict=True)
            if group == best
        ]
        chosen.append(int(best.split()[1]))
        design = np.hstack((design[:, :-1], table.read([*terms, (0, 0)], everywhere)))
    return tuple(chosen)


def _fundamental(best: str, costs: dict[str, float], warped: FloatArray) -> str:
    """Return the group of the shortest divisor of the best period that does nearly as well.

    A multiple of the season holds the season too, and may win on a slower swing beside it.
    """
    periods = {group: int(group.split()[1]) for group in costs if group}
    needed = costs[""] + _FUNDAMENTAL * (costs[best] - costs[""])
    correlations = autocorrelation(warped)
    nearly = [
        group
        for group, period in periods.items()
        if periods[best] % period == 0
        and costs[group] <= needed
        and correlations[period] > correlations[periods[best]] - LEAST_CONTRAST
    ]
    return min(nearly, key=lambda group: (periods[group], costs[group]))


def _aic(sums: FloatArray, used: BoolArray, count: int) -> float:
    columns = [*np.flatnonzero(used), -1]
    squares = residual_sums(sums[np.ix_(columns, columns)])[-1]
    return float(count * np.log(squares) + 2 * len(columns) * count / max(count - len(columns), 1))


def _dickey_fuller(design: FloatArray) -> tuple[float, int]:
    """Return the t statistic against a unit root, at the order of least BIC, and that order."""
    count, sums = len(design), design.T @ design
    squares = residual_sums(sums)[1:]
    size = 2 + int((count * np.log(squares) + np.log(count) * np.arange(len(squares))).argmin())
    lags = np.r_[0, np.ones(size - 1)]
    system = np.column_stack((sums[:size, :size], sums[:size, -1], lags))
    total, variance = lags @ ridge_solution(system, 0.0, size)
    error = np.sqrt(variance * squares[size - 2] / max(count - size, 1))
    return float((total - 1) / error), size - 1
