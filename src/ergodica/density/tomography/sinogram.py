"""The projections of occupied cells and the EM step that fits them, with no stored matrix.

Each direction is scaled so that its largest component is 1, and a cell falls in the unit bin of
its projected index. A flat density then projects flat, with no moiré. The data are projected from
their cells by the same integer arithmetic, so the discretisation is the same on both sides.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ergodica.arrays import GOLDEN, FloatArray, IntArray
from ergodica.compute.kernels import inner_kernel, kernel

Indices: TypeAlias = NDArray[np.int32]

SUBSET = 8  # directions used by one step
_FRACTION_BITS = 12
_CHUNK = 512
_MOST_GROWTH = 4.0  # of a weight in one step
_LEAST_COUNT = 1e-3  # bounds the ratio where the model has no mass


class Projectors(NamedTuple):
    """Cell c falls in bin `(offsets[j] + slopes[j] @ c) >> 12` of projection j, below `length`."""

    slopes: Indices
    offsets: Indices
    length: int


def make_projectors(directions: FloatArray, low: IntArray, high: IntArray) -> Projectors:
    """Return the projectors along `directions` for cells in the box from `low` to `high`."""
    scaled = directions / np.abs(directions).max(axis=1, keepdims=True)
    slopes = np.rint(scaled * 2**_FRACTION_BITS).astype(np.int32)
    offsets = 2 ** (_FRACTION_BITS - 1) - np.minimum(slopes * low, slopes * high).sum(axis=1)
    longest = int((np.abs(slopes) @ (high - low)).max())
    return Projectors(slopes, offsets.astype(np.int32), (longest >> _FRACTION_BITS) + 2)


def by_axis(cells: IntArray) -> Indices:
    """Return (n, axes) cells as the (axes, n) array that the kernels read."""
    return np.array(cells.T, np.int32, order="C")


def project(projectors: Projectors, places: Indices, weights: FloatArray) -> FloatArray:
    """Return the (directions, length) sums of the weights in every bin."""
    count = len(projectors.slopes)
    sinogram = np.zeros((count + SUBSET, projectors.length))
    for first in range(0, count, SUBSET):
        _project(projectors, first, places, weights, sinogram[first : first + SUBSET])
    return sinogram[:count]


@kernel
def em_step(
    projectors: Projectors,
    knots: FloatArray,
    counts: FloatArray,
    number: int,
    places: Indices,
    weights: FloatArray,
    velocity: FloatArray,
    momentum: float,
) -> None:
    """Take EM step `number` on its subset of directions, updating `weights` and `velocity`.

    With A the projection, K the kernel and c the data's `counts`, a cell's weight is multiplied by
    the mean over directions of AᵀKᵀ(Kc / KAp). K is the cubic B-spline in the coordinate `knots`,
    which runs slowly where K is to be wide: four taps, whatever the bandwidth. A share `momentum`
    of the previous change is repeated.
    """
    first = number * SUBSET
    ratios = np.zeros((SUBSET, projectors.length))
    _project(projectors, first, places, weights, ratios)
    for k in range(SUBSET):
        j = (first + k) % len(counts)
        # Sliding the knots from step to step keeps their positions from showing.
        _compare(knots[j], (first + k) * GOLDEN % 1.0, counts[j], ratios[k])
    bins = np.empty((SUBSET, _CHUNK), np.uint32)
    for start in range(0, len(weights), _CHUNK):
        size = _locate(projectors, first, places, start, bins)
        chunk, speeds = weights[start:], velocity[start:]
        for n in range(size):
            total = 0.0
            for k in range(SUBSET):
                total += ratios[k, bins[k, n]]
            speeds[n] = momentum * speeds[n] + total / SUBSET - 1
            chunk[n] *= min(max(1 + speeds[n], 1 / _MOST_GROWTH), _MOST_GROWTH)


@inner_kernel
def _locate(
    projectors: Projectors, first: int, places: Indices, start: int, bins: NDArray[np.uint32]
) -> int:
    size = min(_CHUNK, places.shape[1] - start)
    for k in range(SUBSET):
        j = (first + k) % len(projectors.offsets)
        row, offset = bins[k], projectors.offsets[j]
        for n in range(size):
            row[n] = offset
        for axis in range(len(places)):
            slope, along = projectors.slopes[j, axis], places[axis][start:]
            for n in range(size):
                row[n] += slope * along[n]
        for n in range(size):
            row[n] >>= _FRACTION_BITS
    return int(size)


@kernel
def _project(
    projectors: Projectors, first: int, places: Indices, weights: FloatArray, sinogram: FloatArray
) -> None:
    bins = np.empty((SUBSET, _CHUNK), np.uint32)
    for start in range(0, len(weights), _CHUNK):
        chunk = weights[start:]
        # Directions are innermost, so that successive additions never wait on the same bin.
        for n in range(_locate(projectors, first, places, start, bins)):
            weight = chunk[n]
            for k in range(SUBSET):
                sinogram[k, bins[k, n]] += weight


@kernel(no_cpython_wrapper=True)
def _compare(knots: FloatArray, phase: float, counts: FloatArray, projection: FloatArray) -> None:
    """Replace the model's `projection` p by Kᵀ(K counts / K p), with the two totals made equal."""
    size = int(knots[-1] + phase) + 4
    seen, expected = np.zeros(size), np.zeros(size)
    scale = counts.sum() / projection.sum()
    for i in range(len(knots)):
        if projection[i] > 0 or counts[i] > 0:
            knot = int(knots[i] + phase)
            taps = _spline(knots[i] + phase - knot)
            for k in range(4):
                seen[knot + k] += taps[k] * counts[i]
                expected[knot + k] += taps[k] * projection[i]
    for knot in range(size):
        seen[knot] = (seen[knot] + _LEAST_COUNT) / (expected[knot] * scale + _LEAST_COUNT)
    for i in range(len(knots)):
        if projection[i] > 0:
            knot = int(knots[i] + phase)
            taps = _spline(knots[i] + phase - knot)
            projection[i] = 0.0
            for k in range(4):
                projection[i] += taps[k] * seen[knot + k]


@inner_kernel
def _spline(t: float) -> tuple[float, float, float, float]:
    s = 1 - t
    return (
        s * s * s * (1 / 6),
        2 / 3 - t * t * (1 - t / 2),
        2 / 3 - s * s * (1 - s / 2),
        t * t * t * (1 / 6),
    )
