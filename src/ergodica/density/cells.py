"""Masses on the occupied cells of a grid, and their passage to another grid."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from ergodica.arrays import FloatArray, IntArray, ravel
from ergodica.checks import MAX_CELLS
from ergodica.errors import InputError

MOST_OCCUPIED = MAX_CELLS // 4
SLIVER = 1e-4  # of a cell: edges this close are meant to coincide


@dataclass(frozen=True)
class Masses:
    """Positive `weights` on (n, axes) `cells` in lexicographic order, with each axis's `edges`."""

    edges: Sequence[FloatArray]
    cells: IntArray
    weights: FloatArray

    def regridded(self, edges: Sequence[FloatArray]) -> "Masses":
        """Return the masses on other cells, shared out by overlap.

        With the same change on every axis, an invariant density stays invariant.
        """
        cells, weights = self.cells, self.weights
        bins = max(len(axis_edges) for axis_edges in (*self.edges, *edges))
        # The new cells whose centres lie in an occupied one: a count that needs no memory.
        inside = [
            np.diff(np.searchsorted(new[:-1] / 2 + new[1:] / 2, old))[column]
            for old, new, column in zip(self.edges, edges, cells.T, strict=True)
        ]
        check_occupied(int(np.prod(inside, axis=0, dtype=np.float64).sum()))
        # Each pass changes the last axis and moves it to the front.
        for old, new in zip(reversed(self.edges), reversed(edges), strict=True):
            overlap = _overlap(old, new)
            check_occupied(int(np.diff(overlap.indptr)[cells[:, -1]].sum()))
            keys = ravel(cells.T[:-1], bins)
            opens = np.diff(keys, prepend=-1) != 0
            starts = np.append(np.flatnonzero(opens), len(keys))
            table = csr_array((weights, cells[:, -1], starts), (len(starts) - 1, len(old) - 1))
            moved = (table @ overlap).tocsc().tocoo()
            cells = np.column_stack((moved.col, cells[opens, :-1][moved.row])).astype(np.int64)
            weights = moved.data
        return Masses(edges, cells, weights / weights.sum())


def _overlap(old: FloatArray, new: FloatArray) -> csr_array:
    """The share of each old cell that falls in each new one; the outermost take what is beyond."""
    cuts = np.union1d(old, new[(new > old[0]) & (new < old[-1])])
    source = np.searchsorted(old, cuts[:-1], side="right") - 1
    target = np.searchsorted(new[1:-1], cuts[:-1], side="right")
    lengths = np.diff(cuts)
    kept = lengths > SLIVER * np.minimum(np.diff(old)[source], np.diff(new)[target])
    source, target, lengths = source[kept], target[kept], lengths[kept]
    shares = lengths / np.bincount(source, lengths)[source]
    return csr_array((shares, (source, target)), (len(old) - 1, len(new) - 1))


def check_occupied(count: int) -> None:
    """Refuse a density on too many cells."""
    if count > MOST_OCCUPIED:
        raise InputError(
            f"the density would occupy over {MOST_OCCUPIED:,} cells; "
            "use fewer bins or a lower order"
        )


def unravel(keys: IntArray, bins: int, axes: int) -> IntArray:
    """Return the (axes, n) cells with these flat indices."""
    return keys // bins ** np.arange(axes - 1, -1, -1)[:, None] % bins
