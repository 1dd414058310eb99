"""Count given pairs one by one, in every embedding dimension at once."""

from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ergodica.arrays import IntArray
from ergodica.compute.blocks import Run
from ergodica.compute.kernels import inner_kernel, lean_kernel
from ergodica.neighbours.lanes import double_bits
from ergodica.neighbours.space import Space

PAIRS_PER_BLOCK = 8_000_000
"""Pairs times coordinates that take some tens of milliseconds."""

_CELL_SHIFT = 45  # a float64's leading bits, which give 128 cells to an octave


class Binning(NamedTuple):
    """How pairs are entered in a table of shape (dims, groups, radii).

    Entry k holds the pairs inside radius k but not k - 1. A pair is entered twice, once in the
    group of each of its points.

    Attributes:
        dims: Ascending embedding dimensions.
        reach: For each time, how many of `dims` have a vector without a gap there.
        groups: For each time, its group.
        first_cell, cells: For the leading bits of a separation, the first radius that may hold it.
    """

    dims: IntArray
    reach: NDArray[np.uint8]
    groups: NDArray[np.uint8]
    first_cell: int
    cells: IntArray

    def from_row(self, row: int) -> "Binning":
        """Return the binning of `dims[row:]`."""
        reach = np.maximum(self.reach, row) - np.uint8(row)
        return self._replace(dims=self.dims[row:], reach=reach)


def make_binning(
    space: Space, dims: IntArray, reach: NDArray[np.uint8], groups: NDArray[np.uint8]
) -> Binning:
    """Return the binning for a space's radii."""
    first, last = space.thresholds[[0, -1]].view(np.int64) >> _CELL_SHIFT
    edges = (np.arange(first - 1, last + 1) << _CELL_SHIFT).view(np.float64)
    cells = np.searchsorted(space.thresholds, edges, side="right")
    return Binning(dims, reach, groups, int(first) - 1, cells)


class Tally(NamedTuple):
    """What blocks share that enter pairs at least `least_lag` apart in tables of this `shape`."""

    space: Space
    binning: Binning
    least_lag: int
    shape: tuple[int, ...]

    def following(self, times: IntArray, count: int, most: int, run: Run, label: str) -> IntArray:
        """Return the table of each of the first `count` times, paired with the next `most`."""
        step = max(PAIRS_PER_BLOCK // ((most + 4) * len(self.space.lags)), 1)
        blocks = [(start, min(start + step, count), most) for start in range(0, count, step)]
        return reduce(np.add, run.map(_following_block, (self, times), blocks, label))


def _following_block(shared: tuple[Tally, IntArray], block: tuple[int, int, int]) -> IntArray:
    (job, times), (start, stop, most) = shared, block
    table, times = np.zeros(job.shape, np.int64), times[start : stop + most].copy()
    _tally_following(job.space, job.binning, times, stop - start, most, job.least_lag, table)
    return table


@lean_kernel
def tally_listed(
    space: Space, binning: Binning, pairs: IntArray, count: int, least_lag: int, table: IntArray
) -> None:
    """Enter the first `count` columns of (2, n) times, if at least `least_lag` apart."""
    for pair in range(count):
        if abs(pairs[0, pair] - pairs[1, pair]) >= least_lag:
            _enter(space, binning, pairs[0, pair], pairs[1, pair], table)


@lean_kernel
def _tally_following(
    space: Space,
    binning: Binning,
    times: IntArray,
    count: int,
    following: int,
    least_lag: int,
    table: IntArray,
) -> None:
    """Enter each of the first `count` times with the next `following`, if far enough apart."""
    for i in range(min(count, len(times))):
        for other in times[i + 1 : i + 1 + following]:
            if abs(times[i] - other) >= least_lag:
                _enter(space, binning, times[i], other, table)


@inner_kernel
def _enter(space: Space, binning: Binning, s: int, t: int, table: IntArray) -> None:
    # Unsigned indices spare Numba's test for negative ones.
    at = np.uint64
    thresholds, one, other = space.thresholds, binning.groups[at(s)], binning.groups[at(t)]
    total, c = 0.0, 0
    for row in range(min(binning.reach[at(s)], binning.reach[at(t)], len(table))):
        while c < binning.dims[at(row)] * space.columns:
            step = space.values[at(s * space.columns + space.lags[at(c)])]
            step -= space.values[at(t * space.columns + space.lags[at(c)])]
            total = total + step * step if space.euclidean else max(total, abs(step))
            c += 1
        if total >= thresholds[at(len(thresholds) - 1)]:
            return
        k = binning.cells[at(max((double_bits(total) >> _CELL_SHIFT) - binning.first_cell, 0))]
        while thresholds[at(k)] <= total:
            k += 1
        table[at(row), one, at(k)] += 1
        table[at(row), other, at(k)] += 1
