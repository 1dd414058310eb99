"""Whether close pairs are true recurrences: returns of one stationary, deterministic system.

C(r) counts close pairs whatever made them close. Here some points are matched with their nearest
neighbours, to see when those come and what follows them. A record with a fault gets no number,
however level its slopes are.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.compute.blocks import Run
from ergodica.dimension.entropy import has_entropy
from ergodica.dimension.judgement import AS_POINTS, Judgement, refusal
from ergodica.dimension.lattice import is_drawn_out
from ergodica.dimension.method import Cloud
from ergodica.dimension.plan import (
    FLOW_DIM,
    LEAST_LEVEL_DIMS,
    LEAST_VALUES,
    MOST_VECTORS,
    RESOLUTION,
    Plan,
)
from ergodica.dimension.slopes import FLAT, LEAST_PAIRS
from ergodica.neighbours.nearest import NeighbourIndex
from ergodica.series.returns import repeats
from ergodica.series.series import Series
from ergodica.series.time_scales import is_smooth
from ergodica.series.values import vector_times

_QUERIES = 1000  # the means below are then good to about 0.05
_SPIKY = 12  # the kurtosis of the steps: that of normal ones, if three quarters are at rest

# Limits on `Recurrences`. Beside each is about the most that the tuning attractors reach, with up
# to 5% noise, and what the fault gives.
_CROWDING = 0.4  # 0.25; a trend of 5% of the spread gives 0.7
_SHADOWING = 0.03  # 0; runs that are in step for a twentieth of their length give 0.05 or more
_ERROR = 0.35  # 0.25; independent events mostly give 0.4 to 1
_GROWTH = 8  # 5; independent points give N^(1/D)
_SUDDENNESS = 15  # 10; a spike train with random intervals gives 20 and more


@dataclass(frozen=True)
class Recurrences:
    """What nearest neighbours show. Beside each figure is its value for a stationary attractor.

    Attributes:
        crowding: The mean ln of the time between two points at random, less that between
            neighbours (after Kennel 1997). It is 0; drift adds about this much to ln C(r). It sees
            a drift as small as the radii, long before the mean of the series shows one.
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

    @property
    def is_orbit(self) -> bool:
        """Whether close points stay close."""
        return self.growth < _GROWTH and self.error < _ERROR


def fault_in_record(
    series: Series, plan: Plan, cloud: Cloud, judgement: Judgement, seen: Recurrences | None
) -> Judgement | None:
    """Return a refusal in place of this judgement, if the record itself has a fault."""
    fit, levelled, states = judgement.fit, judgement.saturation_dim, plan.dims == (1,)
    if not states:
        # A few coordinates past the first embedding that unfolds the set, no neighbours are false.
        dim = max(levelled + LEAST_LEVEL_DIMS if levelled else FLOW_DIM, plan.dims[0])
        seen = examine_recurrences(plan, min(dim, plan.dims[-1]), cloud.run)
    # Rows that do not lead on to the next are points, in whatever order they come.
    if seen is None or (states and seen.growth > _GROWTH):
        return None
    advice = AS_POINTS if states else ""
    count, needed = series.quality.count, LEAST_VALUES * series.delay.value
    # Rough noise is refused at any length, and a cycle has no other path to show.
    if count < needed and (fit or is_smooth(plan.series)) and not repeats(plan.series, cloud.noise):
        return refusal("few-cycles", advice, delay=series.delay.value, count=count, needed=needed)
    if is_drawn_out(plan.series, fit) if plan.regular else seen.crowding > _CROWDING:
        drift = refusal("drift", advice)
        return drift if len(plan.dims) > 1 else replace(drift, verdict="no-scaling")
    if fit and seen.shadowing > _SHADOWING and not plan.regular:
        return refusal("shadowing")
    sudden = (levelled or (fit and states)) and seen.suddenness > _SUDDENNESS
    if sudden or (levelled and seen.error > _ERROR):
        return refusal("random-events")
    if fit and levelled and series.is_flow:
        squares = np.square(plan.series[plan.delay :] - plan.series[: -plan.delay])
        spiky = np.nanmean(squares**2) > _SPIKY * np.nanmean(squares) ** 2
        # No flow is thinner than a curve.
        if fit.value < 1 - 2 * FLAT or (spiky and has_entropy(judgement.entropy, plan)):
            return refusal("bursts")
    return None


def examine_recurrences(plan: Plan, dim: int, run: Run) -> Recurrences | None:
    """Match points with their nearest neighbours outside the Theiler window, if enough have one."""
    series, delay, rng = plan.series, plan.delay, np.random.default_rng(0)
    times = vector_times(series, dim + 1, delay)
    if len(times) <= LEAST_PAIRS:
        return None
    indexed = np.sort(rng.permutation(times)[:MOST_VECTORS])
    first = rng.permutation(indexed)[:_QUERIES]
    index = NeighbourIndex.of(series, dim, delay, times=indexed, run=run)
    found = index.near_times(first, 1, plan.theiler, run)
    matched = found.indices[:, 0] >= 0
    if matched.sum() < LEAST_PAIRS:
        return None
    first, second = first[matched], found.indices[matched, 0]
    floor = max(plan.step, RESOLUTION)
    distances = np.maximum(found.distances[matched, 0] / math.sqrt(dim * series.shape[1]), floor)
    later = np.abs(series[first + dim * delay] - series[second + dim * delay])
    growth = np.median(later / distances[:, None], axis=0)[np.nanstd(series, axis=0) > 0].min()

    by_chance = np.ptp(rng.choice(times, (2, 4 * _QUERIES)), axis=0)
    pairs = np.array([first, second])
    closest = np.argsort(distances, kind="stable")[: len(first) // 2]
    return Recurrences(
        crowding=_mean_log(by_chance[by_chance > plan.theiler]) - _mean_log(second - first),
        shadowing=_shadowing(series, pairs[:, closest], distances[closest], delay),
        error=float(np.square(later).mean() / 2),
        growth=float(growth),
        suddenness=_suddenness(series, pairs, distances, dim, delay),
    )


def _mean_log(lags: IntArray) -> float:
    return float(np.log1p(np.abs(lags)).sum() / max(lags.size, 1))


def _shadowing(series: FloatArray, pairs: IntArray, distances: FloatArray, delay: int) -> float:
    ends = np.append(-1, np.flatnonzero(np.isnan(series[:, 0])))
    starts = ends[np.searchsorted(ends, pairs) - 1] + 1
    ages = pairs - starts
    # At the very start of two records, any close pair began close.
    in_step = (ages[0] == ages[1]) & (ages[0] >= 3 * delay)
    began_apart = np.sqrt(np.square(series[starts[0]] - series[starts[1]]).mean(axis=1))
    # Noise can make the first distance a few times the present one.
    return float(np.mean(in_step & (began_apart < 4 * distances)))


def _suddenness(
    series: FloatArray, pairs: IntArray, distances: FloatArray, dim: int, delay: int
) -> float:
    """Follow pairs for as long as the first column takes to cross its range and come back."""
    values = series[:, 0]
    steps = np.abs(values[delay:] - values[:-delay])
    if not np.nansum(steps):
        return 1.0
    swing = 2 * np.ptp(np.nanquantile(values, [0.01, 0.99])) / np.nanmean(steps)
    lags = delay * np.arange(dim + min(math.ceil(swing) + 1, LEAST_VALUES))
    one, other = values[np.minimum(pairs[:, :, None] + lags, len(values) - 1)]
    # A pair that has met a gap parts no further.
    apart = np.maximum.accumulate(np.abs(one - other), axis=1)[:, dim - 1 :]
    apart = np.maximum(apart, distances[:, None])
    growths = np.nan_to_num(apart[:, 1:] / apart[:, :-1], nan=1.0)
    return float(np.median(growths.max(axis=1)) / np.median(growths[:, 0]))
