"""One column of data, made ready for estimation: in standard units, with its rounding undone."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ergodica.arrays import FloatArray
from ergodica.models.support import ends_abruptly, lattice_step
from ergodica.series.levels import Levels
from ergodica.series.transforms import Warp, normalising_warp
from ergodica.series.values import standardise

_MOST_LEVELS = 100
_COARSE_STEPS = 24.5  # across the range
_WALL = 0.4  # strict, since no cell lies beyond a wall
_LEAST_HEAP = 5  # equal values
_HEAP_RATIO = 4  # over the commonest level nearby


@dataclass(frozen=True)
class Axis:
    """Standardised values, each spread at random over the interval that it was rounded from.

    Attributes:
        values: (N,) with NaN for gaps.
        step: The rounding step in standard units, or 0.
        levels: The distinct values, if they are few and much repeated.
        low: The least that any value can have been before rounding; `high` is the greatest.
        walls: Whether the values end abruptly, at the low and at the high end.
    """

    values: FloatArray
    centre: float
    scale: float
    step: float
    levels: FloatArray | None
    low: float
    high: float
    walls: tuple[bool, bool]
    warp: Warp

    @classmethod
    def of(cls, column: FloatArray, seed: int = 0) -> Self:
        """Prepare an (N,) column. Columns of one table need different seeds."""
        scaled, centre, scale = standardise(column[:, None])
        values, kept = scaled[:, 0], ~np.isnan(column)
        levels = Levels.of(column[kept])
        step = levels.step / scale
        # Any two or three values, such as a cycle's, lie near a lattice; others disprove it.
        if step and np.ptp(values[kept]) < 4 * step and not lattice_step(levels):
            step = 0.0
        low, high = float(values[kept].min()) - step / 2, float(values[kept].max()) + step / 2
        ordered = np.sort(values[kept])
        few = len(levels.values) <= min(_MOST_LEVELS, len(ordered) / 6)
        widths = np.full(len(values), step)
        for level, width in _heaps(levels):
            widths[column == level] = max(width / scale, step)
        if widths.any():
            values += widths * (np.random.default_rng(seed).random(len(values)) - 0.5)
            values = np.clip(values, low, high)
        warp = normalising_warp(values[kept])
        walls = (ends_abruptly(warp(ordered), _WALL), ends_abruptly(-warp(ordered[::-1]), _WALL))
        # A hair's breadth, so that rounding errors leave no value outside a wall.
        hair = 0 if step else max(1e-9 * (high - low), 4 * np.spacing(abs(centre[0])) / scale)
        low, high = float(low - hair), float(high + hair)
        distinct = np.unique(ordered) if few else None
        return cls(values, float(centre[0]), scale, step, distinct, low, high, walls, warp)

    @property
    def coarse(self) -> bool:
        """Whether the rounding is so coarse that each level should be a cell."""
        return self.high - self.low < _COARSE_STEPS * self.step

    def standard(self, values: FloatArray) -> FloatArray:
        """Return values in standard units."""
        return values / self.scale - self.centre / self.scale

    def original(self, values: FloatArray) -> FloatArray:
        """Return values in the data's units."""
        return self.centre + self.scale * values


def _heaps(levels: Levels) -> list[tuple[float, float]]:
    """Return inner values that stand for a coarser rounding than the rest, with its width.

    The width is the room that as many ordinary values take up around the heap.
    """
    values, counts = levels.values, levels.counts
    inner = np.flatnonzero(counts[1:-1] >= _LEAST_HEAP) + 1
    nearby = np.pad(counts, 3)[inner[:, None] + np.array([0, 1, 2, 4, 5, 6])].max(axis=1)
    heaps = inner[counts[inner] >= _HEAP_RATIO * nearby]
    # Heaps that outnumber the other values, as on a cycle, are no habit of rounding.
    if len(values) < 20 or not 0 < counts[heaps].sum() < counts[1:-1].sum() / 2:
        return []
    ordinary = np.repeat(np.delete(values, heaps), np.delete(counts, heaps))
    places, reach = np.searchsorted(ordinary, values[heaps]), counts[heaps] // 2
    below = values[heaps] - ordinary[np.maximum(places - reach, 0)]
    above = ordinary[np.minimum(places + reach, len(ordinary) - 1)] - values[heaps]
    widths = 2 * np.minimum(np.abs(below), np.abs(above))
    return list(zip(values[heaps].tolist(), widths.tolist(), strict=True))
