"""Whether a channel's values end at a bound, or trail off in a tail."""

import numpy as np

from ergodica.arrays import FloatArray
from ergodica.series.values import PARTS

_LEAST_TAIL = 10  # values


def ends_abruptly(ordered: FloatArray) -> bool:
    """Whether rising values start at a bound, not in a tail.

    In a normal or heavier tail the first k values spread wider than the next 3k. Against a bound
    they spread a third as wide, or less.
    """
    k = _tail_size(len(ordered))
    if len(ordered) < 8 * k:
        return False
    return bool(ordered[k] - ordered[0] <= (ordered[4 * k] - ordered[k]) / 2)


def is_bounded_below(values: FloatArray) -> bool:
    """Whether (N,) values end abruptly, at a level that the series keeps coming back to.

    A trend's values end abruptly too, but only once.
    """
    ordered = np.sort(values / 2)
    if not ends_abruptly(ordered):
        return False
    near = np.flatnonzero(values / 2 <= ordered[_tail_size(len(ordered))])
    return len(np.unique(near * PARTS // len(values))) > PARTS / 2


def _tail_size(count: int) -> int:
    """It grows with the count, so that the test sharpens, but stays within the tail."""
    return max(round(float(count**0.4)), _LEAST_TAIL)
