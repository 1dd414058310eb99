"""Whether close pairs are true recurrences: returns of one stationary, deterministic system.

C(r) counts close pairs whatever made them close. Here some points are matched with their nearest
neighbours, to see when those come and what follows them.
"""

import math
from dataclasses import dataclass

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.compute.blocks import Run
from ergodica.dimension.plan import Plan
from ergodica.neighbours.nearest import NeighbourIndex
from ergodica.series.values import vector_times

_QUERIES = 1000  # the means below are then good to about 0.05
_MOST_VECTORS = 30_000
_LEAST_PAIRS = 30
_LONGEST_SWING = 100  # delays
_RESOLUTION = 1e-9  # standard deviations; pairs closer than this are ties


@dataclass(frozen=True)
class Recurrences:
    """What nearest neighbours show. Beside each figure is its value for a stationary attractor.

    Attributes:
        crowding: The mean ln of the time between two points at random, less that between
            neighbours (after Kennel 1997). It is 0; drift adds about this much to ln C(r).
        shadowing: The share of the closer half of the pairs that are equally far into two
            records which began as close. It is 0.
        error: Their mean square difference one delay later, as a share of that between two
            points at random. It is near 0.
        growth: The median factor by which their distance grows in that delay, in the column
            where it grows least. It is about exp(λ · delay).
        suddenness: The median of their largest growth in one delay, over a full swing of the
            series, as a multiple of the usual growth. It is a few.
    """

    crowding: float
    shadowing: float
    error: float
    growth: float
    suddenness: float


def examine_recurrences(plan: Plan, dim: int, run: Run) -> Recurrences | None:
    """Match points with their nearest neighbours outside the Theiler window, if enough have one."""
    series, delay, rng = plan.series, plan.delay, np.random.default_rng(0)
    times = vector_times(series, dim + 1, delay)
    if len(times) < _LEAST_PAIRS:
        return None
    indexed = np.sort(rng.permutation(times)[:_MOST_VECTORS])
    first = rng.permutation(indexed)[:_QUERIES]
    index = NeighbourIndex.of(series, dim, delay, times=indexed, run=run)
    found = index.near_times(first, 1, plan.theiler, run)
    matched = found.indices[:, 0] >= 0
    if matched.sum() < _LEAST_PAIRS:
        return None
    first, second = first[matched], found.indices[matched, 0]
    floor = max(plan.step, _RESOLUTION)
    distances = np.maximum(found.distances[matched, 0] / math.sqrt(dim * series.shape[1]), floor)
    later = np.abs(series[first + dim * delay] - series[second + dim * delay])
    growth = np.median(later / distances[:, None], axis=0)[np.nanstd(series, axis=0) > 0].min()

    strangers = rng.choice(times, (2, 4 * _QUERIES))
    strangers = strangers[:, np.abs(strangers[0] - strangers[1]) > plan.theiler]
    pairs = np.array([first, second])
    closest = np.argsort(distances, kind="stable")[: len(first) // 2]
    return Recurrences(
        crowding=_mean_log_lag(strangers) - _mean_log_lag(pairs),
        shadowing=_shadowing(series, pairs[:, closest], distances[closest], delay),
        error=float(np.square(later).mean() / 2),
        growth=float(growth),
        suddenness=_suddenness(series, pairs, distances, dim, delay),
    )


def _mean_log_lag(pairs: IntArray) -> float:
    return float(np.log1p(np.abs(pairs[0] - pairs[1])).sum() / max(pairs.shape[1], 1))


def _shadowing(series: FloatArray, pairs: IntArray, distances: FloatArray, delay: int) -> float:
    ends = np.append(-1, np.flatnonzero(np.isnan(series[:, 0])))
    starts = ends[np.searchsorted(ends, pairs) - 1] + 1
    ages = pairs - starts
    # At the very start of two records, any close pair began close.
    in_step = (ages[0] == ages[1]) & (ages[0] >= 3 * delay)
    began_apart = np.sqrt(np.square(series[starts[0]] - series[starts[1]]).mean(axis=1))
    # Noise can make the first distance a few times the present one.
    return float(np.mean(in_step & (began_apart < 5 * distances)))


def _suddenness(
    series: FloatArray, pairs: IntArray, distances: FloatArray, dim: int, delay: int
) -> float:
    """Follow pairs for as long as the first column takes to cross its range and come back."""
    values = series[: _MOST_VECTORS * 2, 0]
    steps = np.abs(values[delay:] - values[:-delay])
    if not np.nansum(steps):
        return 1.0
    swing = 2 * np.ptp(np.nanquantile(values, [0.01, 0.99])) / np.nanmean(steps)
    lags = delay * np.arange(dim + min(math.ceil(swing) + 1, _LONGEST_SWING))
    one, other = series[np.minimum(pairs[:, :, None] + lags, len(series) - 1), 0]
    # A pair that has met a gap parts no further.
    apart = np.maximum.accumulate(np.abs(one - other), axis=1)[:, dim - 1 :]
    apart = np.maximum(apart, distances[:, None])
    growths = np.nan_to_num(apart[:, 1:] / apart[:, :-1], nan=1.0)
    return float(np.median(growths.max(axis=1)) / np.median(growths[:, 0]))
