"""Find ranges of values that a series never leaves, or never returns to."""

import numpy as np

from ergodica.arrays import FloatArray
from ergodica.errors import InputError

# The empty stretch at a level crossed one way only, as a share of the range of the larger side.
_REGIME_GAP = 0.1
_OUTLIER_GAP = 0.5

NO_RETURN = (
    "the series drifts and does not return to its earlier values, so it has no invariant density; "
    "remove the trend"
)


def find_regimes(series: FloatArray, needed: int) -> tuple[FloatArray, FloatArray, list[str]]:
    """Return an (N,) series less its outliers, the levels not crossed both ways, and notes.

    A side with `needed` steps of its own is a class. A smaller or constant one far from the rest
    is an outlier, such as a last value or a stuck sensor, which would trap the chain; it becomes a
    gap. A series that only rises, or only falls, is refused.
    """
    values, ranks = np.unique(series[~np.isnan(series)], return_inverse=True)
    rank = np.full(len(series), -1)
    rank[~np.isnan(series)] = ranks
    steps = (rank[:-1] >= 0) & (rank[1:] >= 0)
    before, after, size = rank[:-1][steps], rank[1:][steps], len(values)
    if (after > before).any() != (after < before).any():
        raise InputError(NO_RETURN)

    def up_to(ranks: np.ndarray) -> np.ndarray:
        return np.cumsum(np.bincount(ranks, minlength=size))

    # Level i lies between values i and i + 1.
    below = up_to(np.maximum(before, after))
    rises, falls = up_to(before) - below, up_to(after) - below
    above = len(before) - below - rises - falls
    halves = values / 2
    spans = np.where(below > above, halves - halves[0], halves[-1] - np.roll(halves, -1))
    gaps = np.append(np.diff(halves), 0)
    one_way = (np.minimum(rises, falls) == 0) & (np.maximum(below, above) >= needed) & (spans > 0)
    apart = (rises + falls == 0) | (gaps > _REGIME_GAP * spans)

    outliers = np.flatnonzero(one_way & (gaps > _OUTLIER_GAP * spans))
    first = max(outliers[(below[outliers] < needed) | (outliers == 0)] + 1, default=0)
    last = min(outliers[(above[outliers] < needed) | (outliers == size - 2)], default=size - 1)
    cuts: list[int] = []
    for cut in np.flatnonzero(one_way & apart & (above >= needed)).tolist():
        start = cuts[-1] + 1 if cuts else first
        own = below[cut] - (below[start - 1] + rises[start - 1] + falls[start - 1] if start else 0)
        if own >= needed and start < cut < last - 1:
            cuts.append(cut)
    levels = halves[cuts] + halves[np.array(cuts, np.int64) + 1]

    dropped = np.flatnonzero((rank >= 0) & ((rank < first) | (rank > last)))
    if len(dropped) == 0:
        return series, levels, []
    others = f" and {len(dropped) - 1:,} more" if len(dropped) > 1 else ""
    note = (
        f"The value {series[dropped[0]]:.6g} at sample {dropped[0] + 1:,}{others} was left out: "
        "it lies far from the rest, and the series does not both reach it and return."
    )
    return np.where((rank < first) | (rank > last), np.nan, series), levels, [note]
