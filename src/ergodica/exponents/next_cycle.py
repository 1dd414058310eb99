"""Whether the past predicts a cycle that has not yet begun.

Within one heartbeat or stride, a series is predictable and its neighbours part steadily, even if
each cycle is drawn at random. Chaos also carries its state from one cycle to the next.
"""

from dataclasses import dataclass

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.exponents.pairs import distances_across
from ergodica.exponents.preparation import Prepared
from ergodica.exponents.separation import FEW_PAIRS, FINEST, LEAST_PAIRS
from ergodica.series.values import spread_sample

# A cycle starts where the slope passes this share of its 99th percentile. A lower share counts an
# ECG's T waves, and a higher one misses the smaller turns of a chaotic flow.
_STEEP, _STEEPEST = 0.3, 0.99
_POINTS = 12  # at which two cycles are compared
_LEAD = 0.25  # cycles by which a beat can show before its steep edge, as an ECG's P wave does
_WEAKER = 0.7  # than the edge before; the turns of a chaotic spiral seldom shrink faster
# The neighbour's cycle this much later has the same slow drift, and keeps step with alternation.
_LATER = 2


@dataclass(frozen=True)
class NextCycle:
    """How well neighbours foretell the next cycle.

    Attributes:
        margin: By how much it is nearer, in mean ln distance, to a neighbour's next cycle than to
            a later one of that neighbour; NaN if too few pairs can be followed so far.
        length: The steps of a typical cycle.
        count: The number of cycles.
    """

    margin: float
    length: int
    count: int


def predict_next_cycle(prepared: Prepared, ends: IntArray, others: IntArray) -> NextCycle | None:
    """Compare the cycles after pairs of neighbours that end at these times; None for a map."""
    values = prepared.values
    starts, length = _cycle_starts(values[:, 0], max(prepared.delay // 2, 1))
    # Spikes that are barely sampled have the time scale of a map, but not its short cycles.
    if not prepared.is_flow and length < _POINTS:
        return None
    following = np.append(starts, len(values))[np.searchsorted(starts, ends + _LEAD * length)]
    others = others + following - ends
    room = np.maximum(following, others) + (_LATER + 2) * length < len(values) - 1
    chosen = spread_sample(np.flatnonzero(room), FEW_PAIRS)
    if length == 0 or len(chosen) < LEAST_PAIRS:
        return NextCycle(np.nan, length, len(starts))
    # Each cycle is aligned afresh, since even random cycles keep their phase for a while.
    shifts = np.arange(-(length // 2), length // 2 + 1, 2)
    places = np.append(others[chosen], others[chosen] + _LATER * length)[:, None] + shifts
    times, delay = np.tile(following[chosen], 2), max(round(length / _POINTS), 1)
    squares = distances_across(
        values, times, places.clip(0), max(length // delay, 2), delay, 0, 1, flow=True
    )[0, 0].reshape(2, -1)
    logs = np.log(np.maximum(squares[:, ~np.isnan(squares).any(axis=0)], FINEST**2)) / 2
    margin = (logs[1] - logs[0]).mean() if logs.shape[1] >= LEAST_PAIRS else np.nan
    return NextCycle(float(margin), length, len(starts))


def _cycle_starts(values: FloatArray, lag: int) -> tuple[IntArray, int]:
    """Return where the steep edges of (N,) values are, and the typical steps between them."""
    slopes = np.nan_to_num(values[lag:] - values[:-lag])
    falling, rising = np.quantile(slopes, (1 - _STEEPEST, _STEEPEST))
    slopes = slopes if rising > -falling else -slopes
    # The slope must turn negative between edges, so that noise does not count one twice.
    decided = np.flatnonzero((slopes < 0) | (slopes > _STEEP * max(rising, -falling)))
    edges = decided[1:][np.diff(np.sign(slopes[decided])) > 0]
    intervals = np.sort(_intervals(edges, values))
    if len(intervals) == 0:
        return edges, 0
    # A pulse that rings has weaker edges soon after its first: within half of the interval in which
    # a typical moment lies.
    usual = intervals[np.searchsorted(intervals.cumsum(), intervals.sum() / 2)]
    heights = np.maximum.reduceat(slopes, edges)
    echoes = (np.diff(edges) < usual / 2) & (heights[1:] < _WEAKER * heights[:-1])
    starts = edges[np.append(True, ~echoes)]
    return starts, int(np.median(_intervals(starts, values)))


def _intervals(times: IntArray, values: FloatArray) -> IntArray:
    """Those between successive times, unless they hold a gap."""
    return np.asarray(np.diff(times)[np.diff(np.cumsum(np.isnan(values))[times]) == 0])
