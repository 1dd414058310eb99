"""One column of data, made ready for estimation: in standard units, with its rounding undone."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.series.bounds import ends_abruptly
from ergodica.series.channel import Channel
from ergodica.series.levels import Levels
from ergodica.series.transforms import Warp, likeliest_warp
from ergodica.series.values import vector_times

_COARSE_STEPS = 24.5  # across the range


@dataclass(frozen=True)
class Axis:
    """Standardised values, each spread at random over the interval that it was rounded from.

    Attributes:
        values: (N,) with NaN for gaps.
        step: The rounding step in standard units, or 0.
        levels: The distinct values, if they are few and much repeated.
        low: The least that any value can have been before rounding; `high` is the greatest.
        bounded: Whether the values end abruptly, at the low and at the high end.
    """

    values: FloatArray
    centre: float
    scale: float
    step: float
    levels: FloatArray | None
    low: float
    high: float
    bounded: tuple[bool, bool]
    warp: Warp

    @classmethod
    def of(cls, column: FloatArray, seed: int = 0) -> Self:
        """Prepare an (N,) column. Columns of one table need different seeds."""
        channel = Channel(column)
        values, (centre, scale), levels = channel.scores, channel.moments, channel.levels
        ordered, step = np.sort(values[~np.isnan(values)]), channel.step / scale
        low, high = float(ordered[0]) - step / 2, float(ordered[-1]) + step / 2
        widths = np.full(len(values), step)
        for level, width in _coarse_roundings(levels):
            widths[column == level] = max(width / scale, step)
        if widths.any():
            values += widths * (np.random.default_rng(seed).random(len(values)) - 0.5)
            values = np.clip(values, low, high)
        warp = likeliest_warp(values, 0)
        bounded = (ends_abruptly(warp(ordered)), ends_abruptly(-warp(ordered[::-1])))
        # A hair's breadth, so that rounding errors leave no value outside a bound.
        hair = 0 if step else max(1e-9 * (high - low), 4 * np.spacing(abs(centre)) / scale)
        distinct = np.unique(ordered) if levels.few else None
        return cls(values, centre, scale, step, distinct, low - hair, high + hair, bounded, warp)

    @property
    def coarse(self) -> bool:
        """Whether the rounding is so coarse that each level should be a cell."""
        return self.high - self.low < _COARSE_STEPS * self.step

    def vectors(self, order: int, delay: int, times: IntArray | None = None) -> FloatArray:
        """Return the (order + 1, n) delay vectors that start at some times; by default all."""
        times = vector_times(self.values[:, None], order + 1, delay) if times is None else times
        return np.asarray(self.values[times + delay * np.arange(order + 1)[:, None]])

    def standard(self, values: FloatArray) -> FloatArray:
        """Return values in standard units."""
        return values / self.scale - self.centre / self.scale

    def original(self, values: FloatArray) -> FloatArray:
        """Return values in the data's units."""
        return self.centre + self.scale * values


def _coarse_roundings(levels: Levels) -> list[tuple[float, float]]:
    """Return the inner atoms that stand for a coarser rounding than the rest, with its width.

    The width is the room that as many ordinary values take up around the atom.
    """
    values, counts = levels.values, levels.counts
    atoms = np.setdiff1d(levels.atoms, levels.clipped)
    # Atoms that outnumber the other values, as on a cycle, are no habit of rounding.
    if not 0 < counts[atoms].sum() < counts[1:-1].sum() / 2:
        return []
    ordinary = np.repeat(np.delete(values, atoms), np.delete(counts, atoms))
    places, reach = np.searchsorted(ordinary, values[atoms]), counts[atoms] // 2
    below = values[atoms] - ordinary[np.maximum(places - reach, 0)]
    above = ordinary[np.minimum(places + reach, len(ordinary) - 1)] - values[atoms]
    widths = 2 * np.minimum(np.abs(below), np.abs(above))
    return list(zip(values[atoms].tolist(), widths.tolist(), strict=True))
