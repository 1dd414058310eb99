"""Isolated outliers and lone gaps, judged by the samples that have the most alike surroundings."""

import numpy as np

from ergodica.arrays import FloatArray, IntArray

_CONTEXT = np.array([-2, -1, 1, 2])  # enough to place a state, and few enough to be free of others
_ANALOGUES = 7  # their median survives three outliers among them
_BLOCK = 20_000  # samples searched together; more would be slower, and little more alike
# An outlier is a standard deviation from its analogues, and this many times further than they are
# from each other. A true spike recurs, or disturbs its context.
_TIMES_FURTHER = 8.0
# Of the samples, more are the signal itself. So are samples that leave less of the variance.
_SMALL_SHARE = 0.1


def find_outliers(scores: FloatArray, step: float) -> IntArray:
    """Return the times of the outliers among (N,) standard scores that are rounded to `step`.

    >>> x = np.sin(0.3 * np.arange(500)) * 2**0.5
    >>> x[123] += 4
    >>> find_outliers(x, 0.0).tolist()
    [123]
    """
    from scipy.ndimage import median_filter

    # Only the samples that stand out most from those beside them need the search.
    heights = np.abs(
        scores - median_filter(np.nan_to_num(scores), len(_CONTEXT) + 1, mode="mirror")
    )
    least = max(0.5, np.nanquantile(heights, 1 - _SMALL_SHARE))
    times, analogues, doubts = _analogues(scores, np.flatnonzero(heights > least))
    if len(times) == 0:
        return times
    # One of the analogues may be an outlier itself, and rounded values agree by chance.
    departures = np.sort(np.abs(analogues - scores[times, None]), axis=1)[:, 1]
    doubts = np.maximum(doubts, max(np.median(doubts), step))
    outlying = departures > np.maximum(1, _TIMES_FURTHER * doubts)
    if not outlying.any():
        return times[:0]
    # Outliers side by side spoil each other's context, but they stand out as far as the others.
    alike = np.minimum(departures, heights[times]) > np.median(departures[outlying]) / 2
    found: IntArray = times[outlying | alike]
    # If most of those are not plainly outliers, all belong to a heavy tail.
    plain = len(found) <= 2 * (outlying.sum() + 1)
    return found if plain and np.nanvar(np.delete(scores, found)) > _SMALL_SHARE else found[:0]


def with_lone_gaps_filled(scores: FloatArray) -> FloatArray:
    """Return (N,) standard scores with the median of its analogues in each gap of one sample."""
    times, analogues, doubts = _analogues(scores, np.flatnonzero(np.isnan(scores)))
    # Two records that are joined at a gap make a context that is like no other.
    familiar, filled = doubts < 2 / _TIMES_FURTHER, scores.copy()
    filled[times[familiar]] = np.median(analogues[familiar], axis=1)
    return filled


def _analogues(scores: FloatArray, wanted: IntArray) -> tuple[IntArray, FloatArray, FloatArray]:
    """Return the wanted times that have a context, the values in the nearest, and a doubt of each.

    The doubt is the scatter of those values, plus the distance of their contexts.
    """
    from scipy.spatial import KDTree

    parts = [(wanted[:0], np.empty((0, _ANALOGUES)), np.empty(0))]
    for block in np.array_split(np.arange(2, len(scores) - 2), len(scores) // _BLOCK + 1):
        contexts = scores[block[:, None] + _CONTEXT]
        whole, asked = ~np.isnan(contexts).any(axis=1), np.isin(block, wanted, kind="table")
        known, asked = whole & ~np.isnan(scores[block]), whole & asked
        if not asked.any() or known.sum() <= _ANALOGUES / _SMALL_SHARE:
            continue
        distances, nearest = KDTree(contexts[known]).query(contexts[asked], _ANALOGUES + 1)
        others = block[known][nearest]
        # A sample is no analogue of itself.
        kept = np.argsort(others == block[asked, None], axis=1, kind="stable")[:, :-1]
        values = scores[np.take_along_axis(others, kept, axis=1)]
        scatter = np.median(np.abs(values - np.median(values, axis=1, keepdims=True)), axis=1)
        parts.append((block[asked], values, scatter + distances[:, -1]))
    times, values, doubts = map(np.concatenate, zip(*parts, strict=True))
    return times, values, doubts
