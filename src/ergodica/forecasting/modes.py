"""The peaks of a histogram that are more than ripple."""

from dataclasses import dataclass

import numpy as np

from ergodica.arrays import FloatArray, IntArray

# The probability that a peak must hold above the pass which joins it to another.
_LEAST_EXCESS = 0.02
_TAIL = 0.005  # of the draws at either end, which would stretch the histogram


@dataclass
class _Interval:
    """A run of cells above the current level."""

    first: int
    last: int
    peak: int
    mass: float
    width: float

    def excess(self, level: float) -> float:
        return self.mass - level * self.width


def peak_cells(mass: FloatArray, widths: FloatArray, excess: float = _LEAST_EXCESS) -> IntArray:
    """Return the cells of the distinct peaks of a density, highest first.

    A level falls from the top. When two intervals above it meet, both count as peaks if each holds
    an `excess` of probability above that level. Ripple holds little, however tall it is.
    """
    heights = mass / widths
    falling = np.argsort(-heights, kind="stable")
    by_end: dict[int, _Interval] = {}
    peaks: set[int] = set()
    for cell in falling.tolist():
        level = heights[cell]
        interval = _Interval(cell, cell, cell, mass[cell], widths[cell])
        for other in (by_end.get(cell - 1), by_end.get(cell + 1)):
            if other is None:
                continue
            if min(interval.excess(level), other.excess(level)) >= excess:
                peaks |= {interval.peak, other.peak}
            if interval.peak == cell or other.excess(level) > interval.excess(level):
                interval.peak = other.peak
            interval.first, interval.last = (
                min(interval.first, other.first),
                max(interval.last, other.last),
            )
            interval.mass += other.mass
            interval.width += other.width
        by_end[interval.first] = by_end[interval.last] = interval
    return falling[np.isin(falling, [*peaks, by_end[0].peak])]


def modes_of_draws(draws: FloatArray) -> FloatArray:
    """Return the distinct peaks of the law behind some draws, highest first."""
    low, high = np.quantile(draws, [_TAIL, 1 - _TAIL])
    bins = round(2 * len(draws) ** (1 / 3))  # Rice's rule
    inner = draws[(draws >= low) & (draws <= high)]
    if low == high or len(inner) == 0:
        return np.array([np.median(draws)])
    levels, cells = np.unique(inner, return_inverse=True)
    if len(levels) > 2 * bins:
        cells = np.minimum(((inner - low) / (high - low) * bins).astype(np.int64), bins - 1)
    mass = np.bincount(cells) / len(inner)
    # The tallest of some bars of equal height stands about two standard errors above the rest.
    peaks = peak_cells(mass, np.ones(len(mass)), max(_LEAST_EXCESS, 2 / np.sqrt(len(draws))))
    return np.array([np.quantile(inner[cells == peak], 0.5, method="lower") for peak in peaks])
