"""Delay vectors and radii in the form that the counting kernels compare exactly.

Kernels compare a pair's *separation* with a radius's *threshold*. In the max norm these are the
distance and the radius. In the Euclidean norm the separation is the sum of squared differences,
added in order in float64, and the threshold is the least number whose square root reaches the
radius, so that the comparison agrees with `distance < radius` to the last bit.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ergodica.arrays import BoolArray, FloatArray, IntArray
from ergodica.compute.kernels import lean_kernel
from ergodica.errors import InputError

METRICS = ("euclidean", "max")

# Values are scaled by a power of two, which changes no rounding, to just under 2**500. Squares
# then cannot overflow, and vanish only for differences 300 decades below the largest value.
_TOP_EXPONENT = 500
_BEYOND_ANY_DISTANCE = 2.0**506
_RESOLVED = 2.0**-480
_EXACT_SQUARES = 2.0**20  # up to here, a squared radius less a half is exact, with bits to spare


class Space(NamedTuple):
    """Coordinate c of the vector at time t is `values[t * columns + lags[c]]`."""

    values: FloatArray
    columns: int
    lags: IntArray
    euclidean: bool
    radii: FloatArray
    thresholds: FloatArray

    def cut(self, dim: int, radii: int | None = None) -> "Space":
        """Return the space of a lower embedding dimension, with the first so many radii."""
        return self._replace(
            lags=self.lags[: dim * self.columns],
            radii=self.radii[:radii],
            thresholds=self.thresholds[:radii],
        )


def make_space(series: FloatArray, dim: int, delay: int, radii: FloatArray, metric: str) -> Space:
    """Return the delay vectors of an (N, k) series, with ascending radii above zero."""
    columns = series.shape[1]
    euclidean = metric == "euclidean"
    # The first few values rule out most series.
    if all(np.array_equal(part, np.rint(part), equal_nan=True) for part in (series[:99], series)):
        radii = _between_whole_separations(radii, euclidean)
    largest = max(np.nanmax(series), -np.nanmin(series))
    exponent = _TOP_EXPONENT - math.frexp(largest)[1]
    with np.errstate(over="ignore", under="ignore"):
        values = np.ldexp(series, exponent).ravel()
        scaled = np.ldexp(radii, exponent)
    # Larger values differ by at least _RESOLVED if at all, so that only duplicates are closer.
    if scaled[0] < _RESOLVED and series.ravel()[np.abs(values) < _RESOLVED * 2.0**53].any():
        raise InputError("the data and radii span more than 275 orders of magnitude")
    scaled = np.clip(scaled, _RESOLVED, _BEYOND_ANY_DISTANCE)
    lags = delay_lags(columns, dim, delay)
    return Space(
        values, columns, lags, euclidean, scaled, _squares(scaled) if euclidean else scaled
    )


def delay_lags(columns: int, dim: int, delay: int) -> IntArray:
    """Return the `lags` of a `Space`."""
    return (np.arange(dim)[:, None] * delay * columns + np.arange(columns)).ravel()


def _between_whole_separations(radii: FloatArray, euclidean: bool) -> FloatArray:
    """Move radii off the ties of whole-number data, which are slow to decide. No count changes."""
    near = np.clip(radii, 0.5, _EXACT_SQUARES)
    moved = np.sqrt(np.ceil(_squares(near)) - 0.5) if euclidean else np.ceil(near) - 0.5
    return np.where(radii <= _EXACT_SQUARES, moved, radii)


def _squares(radii: FloatArray) -> FloatArray:
    squares = radii * radii
    while (lower := np.sqrt(np.nextafter(squares, 0)) >= radii).any():
        squares[lower] = np.nextafter(squares[lower], 0)
    return squares


def gap_free_dims(series: FloatArray, dims: IntArray, delay: int) -> NDArray[np.uint8]:
    """Return, for each time, how many of the ascending `dims` have a vector that starts there."""
    reach = np.empty(len(series), np.uint8)
    _fill_reach(np.isnan(series[:, 0]), (dims - 1) * delay + 1, reach)
    return reach


@lean_kernel
def _fill_reach(gaps: BoolArray, spans: IntArray, reach: NDArray[np.uint8]) -> None:
    unbroken = fitting = 0
    for time in range(len(gaps) - 1, -1, -1):
        unbroken, fitting = (0, 0) if gaps[time] else (unbroken + 1, fitting)
        if fitting < len(spans) and spans[fitting] == unbroken:
            fitting += 1
        reach[time] = fitting


def admissible_pairs(
    reach: NDArray[np.uint8], rows: int, theiler: int, stretches: int = 1
) -> IntArray:
    """Return the (rows, stretches) pairs over `theiler` apart, each entered at both of its ends."""
    pairs = np.zeros((rows, stretches), np.int64)
    starts = -(-np.arange(stretches + 1) * len(reach) // stretches)
    for row in range(rows):
        _count_partners(reach > row, theiler, starts, pairs[row])
    return pairs


@lean_kernel
def _count_partners(present: BoolArray, theiler: int, starts: IntArray, pairs: IntArray) -> None:
    outside = 0  # the points outside the window around the time
    for time in range(theiler, len(present)):
        outside += present[time]
    for stretch in range(len(pairs)):
        total = 0
        for time in range(starts[stretch], starts[stretch + 1]):
            if time + theiler < len(present):
                outside -= present[time + theiler]
            if time > theiler:
                outside += present[time - theiler - 1]
            total += outside * present[time]
        pairs[stretch] = total
