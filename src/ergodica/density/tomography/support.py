"""The cells near the data, and a broad first guess at their masses, without visiting the rest."""

import numpy as np
from scipy.sparse import csr_array

from ergodica.arrays import FloatArray, IntArray, ravel
from ergodica.density.cells import check_occupied
from ergodica.neighbours.nearest import NeighbourIndex

_AMPLE_CELLS = 2_000_000
_MOST_NEIGHBOURED = 1024
_NEIGHBOURS = 16
_LEAST_BANDWIDTH = 0.7  # cells
_NARROWING = 0.8
REACH = 3.0  # of the broad kernel, in bandwidths
NUDGE = 1e-6  # keeps a point on an edge in the same cell, whatever the rounding of its units
_BLOCK = 2**20


def containing_cells(points: FloatArray, bins: int) -> IntArray:
    """Return the cell of each point."""
    return np.clip(points + NUDGE, 0, bins - 1).astype(np.int64)


def neighbourhoods(cells: IntArray) -> FloatArray:
    """Return (n, k, axes): for a sample of the data, each point and its nearest, nearest first."""
    rng = np.random.default_rng(0)
    sample = cells[rng.choice(len(cells), min(len(cells), _MOST_NEIGHBOURED), replace=False)]
    points = sample.astype(np.float64)
    return points[
        NeighbourIndex.of(points).near_points(points, min(_NEIGHBOURS, len(points))).indices
    ]


def broad_bandwidth(cells: IntArray, near: FloatArray, bins: int, step: float) -> float:
    """Return a bandwidth, in cells, that bridges the gaps between the data's `neighbourhoods`.

    It is narrowed where the kernels would cover more cells than are quick to work with.
    """
    axes = cells.shape[1]
    spacing = np.quantile(np.linalg.norm(near[:, near.shape[1] // 2] - near[:, 0], axis=1), 0.75)
    bandwidth = max(2.5 * float(spacing) / axes**0.5, step / 2, _LEAST_BANDWIDTH)
    while bins**axes > _AMPLE_CELLS and bandwidth > 1:
        pooled = int(bandwidth)
        coarse = -(-bins // pooled)
        keys, counts = np.unique(ravel(cells.T // pooled, coarse), return_counts=True)
        covered = blur(keys, counts.astype(np.float64), coarse, axes, bandwidth / pooled)[0]
        if len(covered) * pooled**axes <= _AMPLE_CELLS:
            break
        bandwidth *= _NARROWING
    return bandwidth


def blur(
    keys: IntArray, counts: FloatArray, bins: int, axes: int, bandwidth: float
) -> tuple[IntArray, FloatArray]:
    """Return the sorted keys and values of counts under a Gaussian that ends at three bandwidths.

    The Gaussian is applied along one axis at a time, to the occupied lines of the grid only.
    """
    lags = np.abs(np.arange(bins)[:, None] - np.arange(bins)) / bandwidth
    taps = np.exp(-0.5 * np.minimum(lags, 2 * REACH) ** 2) * (lags <= REACH)
    for _ in range(axes):
        # Blur the first axis and make it the last, so that a full turn restores the order.
        places, rest = np.divmod(keys, bins ** (axes - 1))
        lines, rows = np.unique(rest, return_inverse=True)
        table = csr_array((counts, (rows, places)), shape=(len(lines), bins))
        found, size = [], 0
        for start in range(0, len(lines), _BLOCK // bins):
            block = table[start : start + _BLOCK // bins] @ taps
            line, place = np.nonzero(block > np.exp(-(REACH**2) / 2))
            found.append((lines[start + line] * bins + place, block[line, place]))
            check_occupied(size := size + len(line))
        keys, counts = (np.concatenate(parts) for parts in zip(*found, strict=True))
    return keys, counts
