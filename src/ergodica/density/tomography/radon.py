"""The discrete Radon transform, from the exact share of each cell that falls in each interval."""

import math
from itertools import product

import numpy as np
from scipy.sparse import csc_array

from ergodica.arrays import FloatArray, IntArray
from ergodica.density.tomography.support import NUDGE

_NEGLIGIBLE = 1e-12


def intervals(directions: FloatArray, bins: int) -> tuple[FloatArray, int]:
    """Return where the grid's projection starts in each direction, and its number of intervals.

    An interval is one cell wide.
    """
    longest = np.abs(directions).sum(axis=1).max() * bins
    return np.minimum(directions, 0).sum(axis=1) * bins, math.ceil(longest - NUDGE)


def radon_matrix(cells: IntArray, directions: FloatArray, bins: int) -> csc_array:
    """Return the matrix A that turns the masses of `cells` into the masses of their projections.

    Entry (j * length + i, c) is the share of the area of cell c that projects into interval i of
    unit direction j (Kilminster, Allingham and Mees, equation 3.3). On more axes it is the volume.
    """
    starts, length = intervals(directions, bins)
    span = math.ceil(math.sqrt(cells.shape[1])) + 1
    rows = np.empty((len(directions), span, len(cells)), np.int32)
    shares = np.empty(rows.shape)
    corners, offsets = cells.astype(np.float64), np.arange(span)[:, None]
    for j, direction in enumerate(directions):
        begins = np.maximum(corners @ direction + np.minimum(direction, 0).sum() - starts[j], 0)
        touched = np.floor(begins) + offsets
        below = _share_below(touched[1:] - begins, np.abs(direction))
        shares[j] = np.diff(below, axis=0, prepend=0, append=1)
        rows[j] = j * length + np.minimum(touched, length - 1)
    values, indices = shares.reshape(-1, len(cells)).T, rows.reshape(-1, len(cells)).T
    kept = values > _NEGLIGIBLE
    ends = np.cumsum(np.append(0, kept.sum(axis=1)), dtype=np.int32)
    shape = (len(directions) * length, len(cells))
    return csc_array((values[kept], indices[kept], ends), shape=shape)


def _share_below(depth: FloatArray, widths: FloatArray) -> FloatArray:
    """The distribution function of a sum of uniform variables, by inclusion and exclusion."""
    widths = widths[widths > _NEGLIGIBLE]
    total = np.zeros(depth.shape)
    for corner in product((0, 1), repeat=len(widths)):
        total += (-1) ** sum(corner) * np.maximum(depth - widths @ corner, 0) ** len(widths)
    share = total / (math.factorial(len(widths)) * widths.prod())
    return np.where(depth < widths.sum(), share, 1.0)
