"""The cells along one axis: their bounds, their number and their widths."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from ergodica.arrays import FloatArray, IntArray, ravel
from ergodica.checks import MAX_CELLS
from ergodica.density.cells import MOST_OCCUPIED, SLIVER
from ergodica.models.markov.axis import Axis
from ergodica.models.markov.candidates import Stack, warp_rows
from ergodica.series.transforms import Warp

MOST_AXES = 8
# Three cells to a standard deviation add 1% to the variance. In a plane, more are cheap.
_CELLS_PER_NOISE, _CELLS_PER_NOISE_IN_A_PLANE = 3, 10
_AFFORDABLE_CELLS = 200_000  # about a third of a second's work
_CELLS_PER_STATE = 15  # that cost as much time as a state's own law
_MARGIN = 3.0  # noise standard deviations
_LEAST_MARGIN = 0.02  # of the range
# In noise standard deviations: a normal law with its margins is about this wide, and no law gets
# fewer cells than it would. A step reaches about as far.
_NORMAL_WIDTH = 10
_FEWEST_BINS = 8


@dataclass(frozen=True)
class Grid:
    """Cell edges and the rounding step, in standard units, and whether each end reflects."""

    edges: FloatArray
    reflects: tuple[bool, bool] = (False, False)
    step: float = 0.0

    @property
    def bins(self) -> int:
        """The number of cells."""
        return len(self.edges) - 1

    @property
    def cells_per_step(self) -> float:
        """The rounding step, in typical cells."""
        return self.step / float(np.median(np.diff(self.edges)))

    @cached_property
    def mirrored(self) -> tuple[FloatArray, csr_array]:
        """The edges, mirrored beyond reflecting ends, and a matrix that folds their cells back."""
        depth = self.bins // 4 + 1
        low, high = (depth * end for end in self.reflects)
        edges = np.pad(self.edges, (low, high), "reflect", reflect_type="odd")
        homes = np.pad(np.arange(self.bins), (low, high), "symmetric")
        return edges, csr_array((np.ones(len(homes)), (homes, np.arange(len(homes)))))

    def coordinate(self, values: FloatArray) -> FloatArray:
        """Return positions in cells from the lowest edge, within [0, bins)."""
        places = np.interp(values, self.edges, np.arange(self.bins + 1))
        return np.asarray(np.minimum(places, self.bins - SLIVER))

    def cell(self, values: FloatArray) -> IntArray:
        """Return the cell of each value."""
        return self.coordinate(values).astype(np.int64)


def most_bins(axes: int) -> int:
    """Return the greatest number of cells that is chosen along each of so many axes."""
    # The dense array always fits. With more than four axes, a law may well spread over most of it.
    cells = MAX_CELLS if axes <= 4 else MOST_OCCUPIED
    return min(1024 if axes <= 2 else 256, int(cells ** (1 / axes)))


def _default_bounds(axis: Axis, warp: Warp, noise: float) -> FloatArray:
    """Return bounds with room beyond the range seen, given the noise level of warped values."""
    seen = np.array([axis.low, axis.high])
    ends = warp(seen)
    margin = max(_MARGIN * noise, _LEAST_MARGIN * float(ends[1] - ends[0]))
    wanted = warp.inverse(ends + np.array([-margin, margin]))
    span = axis.high - axis.low
    return np.where(axis.bounded, seen, np.clip(wanted, axis.low - span, axis.high + span))


def default_bins(stack: Stack, axes: int) -> int:
    """Return how many cells resolve a stack's noise, in a density with so many axes."""
    warp = stack.warps[-1]
    span = float(np.ptp(warp(_default_bounds(stack.axis, warp, stack.noise))))
    per_noise = _CELLS_PER_NOISE_IN_A_PLANE if axes <= 2 else _CELLS_PER_NOISE
    wanted = int(min(max(span / stack.noise, _NORMAL_WIDTH) * per_noise, most_bins(axes)))
    if len(stack.points) < 3:
        return min(wanted, int(16 * np.sqrt(stack.points.shape[1])))
    pasts = warp_rows(stack.warps[:-1], stack.points[:-1, stack.scored])
    return _affordable_bins(pasts / span, stack.noise / span, wanted)


def _affordable_bins(pasts: FloatArray, noise: float, bins: int) -> int:
    """Return the most bins, up to `bins`, at which the occupied cells stay few enough to visit.

    The (order, n) pasts and the noise are in widths of the whole grid. The pasts are taken to fill
    the smallest boxes that hold three of them on average.
    """
    order, n = pasts.shape
    pasts = pasts - pasts.min()
    ladder = np.geomspace(bins, 2).astype(np.int64)
    for side in ladder[::2].tolist():
        keys = np.sort(ravel((pasts * side).astype(np.int64), side + 1))
        boxes = 1 + np.count_nonzero(np.diff(keys))
        if boxes <= n / 3:
            break
    states = boxes * (ladder / side) ** order
    cells = states * (_CELLS_PER_STATE + _NORMAL_WIDTH * noise * ladder)
    return int(ladder[cells < _AFFORDABLE_CELLS].max(initial=min(bins, _FEWEST_BINS)))


def spaced_grid(axis: Axis, warp: Warp, noise: float, bins: int) -> Grid:
    """Return `bins` cells that are equal in the warped value, with room for its noise."""
    bounds = _default_bounds(axis, warp, noise)
    low, high = warp(bounds)
    edges = warp.inverse(np.linspace(low, high, bins + 1))
    edges[[0, -1]] = bounds
    return Grid(edges, axis.bounded, axis.step)


def natural_grid(stack: Stack, most: int) -> Grid:
    """Return the default cells of a series, up to so many. Each holds whole rounding levels."""
    axis, warp = stack.axis, stack.warps[-1]
    bins = most if axis.coarse else min(default_bins(stack, len(stack.points)), most)
    spaced = spaced_grid(axis, warp, stack.noise, bins)
    if axis.step * bins < SLIVER * np.ptp(spaced.edges):
        return spaced
    levels = np.unique(np.rint((spaced.edges - axis.low) / axis.step))
    if axis.coarse or warp.width is None:
        width = np.ceil(np.ptp(levels) / bins)
        levels = np.arange(levels[0], levels[-1] + width, width)
    return Grid(axis.low + axis.step * levels, axis.bounded, axis.step)


def blur(stack: Stack, grid: Grid) -> float:
    """Return the nats a value that cells cost, where they do not resolve the noise."""
    width = float(np.median(np.diff(stack.warps[-1](grid.edges))))
    # Each value is rounded, and chaos magnifies its error to about the width of a cell.
    excess = max((width / stack.noise) ** 2 - _CELLS_PER_NOISE**-2, 0)
    # Cells that are single rounding levels lose nothing.
    return 0.0 if grid.cells_per_step > 0.5 else math.log1p(len(stack.points) * excess) / 2


def working_grid(axis: Axis, stated: FloatArray, natural: Grid, axes: int) -> Grid:
    """Return the cells on which to work out masses that are wanted on `stated` equal cells.

    They subdivide the stated ones until they are at most twice as wide as the natural ones, and
    reach as far as those. Where the rounding is coarse, the levels are the cells.
    """
    width = float(stated[1] - stated[0])
    if axis.step > (1 - SLIVER) * width or axis.coarse:
        origin, width = axis.low, axis.step
    else:
        room = most_bins(axes) * width / (natural.edges[-1] - natural.edges[0])
        parts = min(np.ceil(width / np.median(np.diff(natural.edges)) / 2), np.floor(room))
        origin, width = float(stated[0]), width / max(parts, 1)
    low, high = max(natural.edges[0], stated[0]), min(natural.edges[-1], stated[-1])
    first = np.floor((low - origin) / width + SLIVER)
    last = np.ceil((high - origin) / width - SLIVER)
    edges = origin + width * np.arange(first, max(last, first + 1) + 1)
    edges[[0, -1]] = np.clip(edges[[0, -1]], stated[0], stated[-1])
    return Grid(edges, axis.bounded, axis.step)
