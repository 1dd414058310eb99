"""Smoothed counts of transitions, for a series that takes only a few levels."""

from dataclasses import dataclass

import numpy as np

from ergodica.arrays import FloatArray, IntArray, ravel
from ergodica.compute.kernels import kernel
from ergodica.models.markov.paths import Law, Paths, draw_step
from ergodica.models.normals import Normals
from ergodica.results import Stored

_SPIKE = 1e-5  # standard deviations
_STRENGTHS = np.geomspace(0.02, 2000, 16)


@dataclass(frozen=True)
class Counts(Stored):
    """For each length of past, from 0 up: those seen, and the chance of each level after them."""

    levels: FloatArray
    pasts: tuple[IntArray, ...]
    chances: tuple[FloatArray, ...]

    kind = "transition-counts"

    def takes(self, order: int) -> bool:
        """Return whether the arrays fit together, and fit pasts of this order."""
        shapes = [(*known.shape, *self.levels.shape) for known in self.pasts]
        filled = all(len(shape) == 2 and min(shape) > 0 for shape in shapes)
        return filled and len(shapes) == order + 1 and shapes == [t.shape for t in self.chances]

    def advance(self, paths: Paths) -> None:
        """Draw every step of some paths."""
        starts = np.cumsum([0, *map(len, self.pasts)])
        _advance(self.levels, starts, np.concatenate(self.pasts), np.vstack(self.chances), paths)

    def __call__(self, pasts: FloatArray) -> Normals:
        indices, size = nearest_level(self.levels, pasts), len(self.levels)
        weights = np.empty((pasts.shape[1], size))
        # The longest ending of the past that has been seen has the last word.
        for length, (known, table) in enumerate(zip(self.pasts, self.chances, strict=True)):
            keys = ravel(indices[len(indices) - length :], size)
            rows = np.minimum(np.searchsorted(known, keys), len(known) - 1)
            found = known[rows] == keys
            weights[found] = table[rows[found]]
        means = np.repeat(self.levels[:, None], pasts.shape[1], axis=1)

        return Normals(np.ascontiguousarray(weights.T), means, np.full_like(means, _SPIKE))


@kernel
def _advance(
    levels: FloatArray, starts: IntArray, known: IntArray, chances: FloatArray, paths: Paths
) -> None:
    order, count = paths.pasts.shape
    laws, borders = np.empty((3, len(levels), count)), (levels[1:] + levels[:-1]) / 2
    for step in range(len(paths.draws)):
        for n in range(count):
            row, key, place = 0, 0, 1
            for length in range(1, order + 1):
                key += place * np.searchsorted(borders, paths.pasts[order - length, n])
                place *= len(levels)
                found = starts[length] + np.searchsorted(
                    known[starts[length] : starts[length + 1]], key
                )
                row = found if found < starts[length + 1] and known[found] == key else row
            for j in range(len(levels)):
                laws[0, j, n], laws[1, j, n], laws[2, j, n] = chances[row, j], levels[j], 0.0
        draw_step(laws, step, paths)


def fit_counts(
    levels: FloatArray, points: FloatArray, floor: float, rng: np.random.Generator
) -> dict[str, Law]:
    """Count the transitions among (order + 1, n) points.

    The chances after each past are shrunk towards those after the next shorter one, as strongly
    as leave-one-out likelihood prefers.
    """
    indices, size = nearest_level(levels, points), len(levels)
    nexts, n = indices[-1], points.shape[1]
    pasts = [np.zeros(1, np.int64)]
    chances = [(np.bincount(nexts, minlength=size)[None] + 1 / size) / (n + 1)]
    own_row = np.zeros(n, np.int64)
    for length in range(1, len(points)):
        keys = ravel(indices[-1 - length : -1], size)
        keys, first, rows = np.unique(keys, return_index=True, return_inverse=True)
        counts = np.bincount(rows * size + nexts, minlength=len(keys) * size).reshape(-1, size)
        shorter, totals = chances[-1][own_row[first]], counts.sum(axis=1, keepdims=True)
        scores = [
            (counts * np.log((np.maximum(counts - 1, 0) + s * shorter) / (totals - 1 + s))).sum()
            for s in _STRENGTHS
        ]
        strength = _STRENGTHS[np.argmax(scores)]
        pasts.append(keys)
        chances.append((counts + strength * shorter) / (totals + strength))
        own_row = rows
    return {"counts": Counts(levels, tuple(pasts), tuple(chances))}


def nearest_level(levels: FloatArray, values: FloatArray) -> IntArray:
    """Return the index of the level nearest to each value."""
    return np.searchsorted((levels[1:] + levels[:-1]) / 2, values)
