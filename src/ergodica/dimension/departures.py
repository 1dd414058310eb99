"""The ways in which local slopes depart from the dimension, each as a normal prior.

The forms come from the theory of correlation sums. The sizes and weights were set on the tuning
sets of docs/dimension-accuracy.md, for intervals that cover; none favours any value of D.
"""

from enum import Enum, auto
from itertools import product
from typing import NamedTuple

import numpy as np

from ergodica.arrays import FloatArray
from ergodica.dimension.slopes import FLAT, LEAST_WIDTHS, WANDER


class Source(Enum):
    """What made the points, which decides the departures to expect."""

    POINTS = auto()
    MAP = auto()
    FLOW = auto()
    LATTICE = auto()  # a cycle, a torus or evenly spaced points, with every pair counted


class Departures(NamedTuple):
    """Models of what is added to D, one along the first axis of each field."""

    means: FloatArray
    covariances: FloatArray


# A relative correction that is a polynomial in v, where v grows as s^power and levels off at 1.
# Each is (power, the variances of the coefficients of v, v², ...). The last varies with s.
_EDGE = (1, (0.25, 3.0, 8.0))  # a share ∝ s of the points has part of its neighbourhood cut off
_CURVATURE = (2, (1.0, 1.0, 1.0))  # of the set, or of a smooth density on it
_PIECES = (4, (1.0,))  # layers or loops that come within reach of each other all at once
_ONSETS = (2.0, 0.5, -1.0, -2.5, -4.5)  # octaves from the widest scale; thin sets have low ones
_PEAK_REACHES = (2.0, 4.0)  # ln of R over the widest scale; weaker peaks have a larger one

# What lasts at every scale, as shares of the slope: from hardly measurable to the Cantor set's.
_SIZES = 0.005 * 3.0 ** np.arange(5)
# A flow's slopes tell most of its limit where a point has about this many neighbours. With fewer,
# they hang on a few close passages; with more, on the shape of the whole.
_FEW, _MANY = 3, 10
_RAGGED_ENDS = 0.3  # neighbours by which a lattice's count is off; random points would have 1
_RIPPLE_WIDTH = 0.27  # of a Mexican hat whose spectrum peaks at factors of 2 to 4 in the scale


def approaches(scales: FloatArray, slope: float) -> Departures:
    """Return the corrections that fade as a whole power of the scale, for slopes of this size."""
    strengths, edges = _corrections(scales, *_EDGE)
    curvatures, pieces = (_corrections(scales, *shape)[1] for shape in (_CURVATURE, _PIECES))
    # An edge can only lower the slopes.
    means = np.concatenate([-slope * strengths, 0 * strengths, 0 * strengths])
    return Departures(means, slope**2 * np.concatenate([edges, curvatures, pieces]))


def density_peaks(scales: FloatArray, slope: float) -> Departures:
    """Return the slow approaches from below that peaks of the density like 1/√x cause.

    A smooth map's folds make such peaks. Along one direction C(r) ∝ r^D ln(R/r), so the slope is
    D - 1 / ln(R/r) (Sprott and Rowlands 2001). Each independent direction takes the same off.
    """
    curvature = slope**2 * _corrections(scales, *_CURVATURE)[1][1]
    ways = []
    for reach, count in product(_PEAK_REACHES, range(1, min(max(round(slope), 1), 3) + 1)):
        one = 1 / (reach + np.log(scales[0] / scales))
        # ln R is free to move by a quarter, and the size a little, so neighbouring models meet.
        moves = count * np.array([reach / 4 * one**2, FLAT * one])
        ways.append((-count * one, curvature + moves.T @ moves))
    return Departures(*map(np.array, zip(*ways, strict=True)))


def oscillations(
    scales: FloatArray, neighbours: FloatArray, source: Source, rising: bool
) -> FloatArray:
    """Return the relative covariances of the departures that do not fade, all equally likely.

    Wander is the slow, irregular change of slope on strange attractors. Ripple is the periodic one
    of self-similar sets, which averages to nothing. Where the finest slopes are `rising`, they may
    have met a floor of noise that is not normal or not of one size, and so was not corrected.
    """
    logs = np.log(scales)
    wander = smooth_covariance(logs, 1.0)
    if (
        source is Source.FLOW
    ):  # its slopes are so smooth that a calm stretch says nothing of the next
        coarseness = np.maximum(neighbours / max(_MANY, neighbours.min() / _FEW), 1)
        sizes = WANDER * np.sqrt(coarseness + (_FEW / np.maximum(neighbours, FLAT)) ** 2)
        return np.array([wander * np.outer(sizes, sizes)])
    kinds = [size**2 * wander for size in _SIZES[:3]]
    if source is Source.MAP:
        # The widest scales show the shape of the set, and the next must hold a plateau.
        for floor in logs[2 * LEAST_WIDTHS :: LEAST_WIDTHS] if rising else ():
            depth = FLAT * np.maximum(floor - logs, 0)
            kinds.append(kinds[1] + np.outer(depth, depth) * (1 + wander))
        return np.array(kinds)
    apart = np.square(np.subtract.outer(logs, logs) / _RIPPLE_WIDTH)
    ripples = [size**2 * (1 - apart) * np.exp(-apart / 2) for size in (0, *_SIZES)]
    if source is Source.POINTS:
        return np.array(kinds + ripples)
    return np.array(
        ripples + kinds[0] + wander * _RAGGED_ENDS**2 / np.outer(neighbours, neighbours)
    )


def smooth_covariance(positions: FloatArray, length: float) -> FloatArray:
    """Return the Matérn 5/2 correlation between positions."""
    apart = np.abs(np.subtract.outer(positions, positions)) * (np.sqrt(5) / length)
    return np.asarray((1 + apart + apart**2 / 3) * np.exp(-apart))


def _corrections(
    scales: FloatArray, power: int, variances: tuple[float, ...]
) -> tuple[FloatArray, FloatArray]:
    """For each onset, the v at each scale and the covariance of a polynomial in it."""
    strength = 1 / (1 + (scales[0] * 2.0 ** np.array(_ONSETS)[:, None] / scales) ** power)
    square = strength[:, :, None] * strength[:, None]
    covariance = variances[-1] * smooth_covariance(np.log(scales), 0.5) * square
    for variance in variances[-2::-1]:
        covariance = square * (variance + covariance)
    return strength, covariance
