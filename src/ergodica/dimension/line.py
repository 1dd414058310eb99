"""Plain slopes of ln C(r), with no correction for noise or edges, and where they may be taken."""

import math

import numpy as np

from ergodica.arrays import FloatArray
from ergodica.dimension.distances import Distances
from ergodica.dimension.method import Cloud, Fit

MOST_SHARE = 0.5  # above this C(r) flattens towards 1, where it is straight too
_LEAST_PAIRS = 10
_CLEARANCE = 3


def clean_radii(cloud: Cloud) -> tuple[float, float]:
    """Return the stated region, or else the radii that are clear of rounding and of noise."""
    if cloud.region is not None:
        return cloud.region
    # A rounding cell's diagonal, or the distance between two noisy copies of one point.
    blur = max(cloud.step, math.sqrt(2) * cloud.noise) * math.sqrt(cloud.coordinates)
    return max(_CLEARANCE * blur, float(cloud.distances.radii[0])), math.inf


def least_squares_slope(distances: Distances, region: tuple[float, float]) -> Fit | None:
    """Return the slope of the straight line through ln C(r) against ln r over a region."""
    if region[0] >= region[1]:
        return None
    place = np.log(distances.middles / region[0]) / np.log(region[1] / region[0])
    # A line fit weights the local slopes by a parabola; the constant serves very short regions.
    return mean_slope(distances, region, np.maximum(place * (1 - place), 1e-3))


def mean_slope(
    distances: Distances, region: tuple[float, float], weights: FloatArray
) -> Fit | None:
    """Average the local slopes within a region, given a weight for each shell.

    The region shrinks to where there are pairs to count and C(r) is below 1. The error adds half
    the difference between its two halves to the sampling error, because a curve is no line.
    """
    values, logs = distances.values, np.log(distances.radii)
    counted = np.flatnonzero(values * distances.pairs >= _LEAST_PAIRS)
    if len(counted) < 2:
        return None
    low = max(np.log(region[0]), logs[counted[0]])
    high = min(np.log(region[1]), logs[np.flatnonzero(distances.shares)[-1]])
    if low >= high:
        return None
    values = np.maximum(values, values[counted[0]])
    local = np.diff(np.log(values)) / np.diff(logs)

    def within(start: float, stop: float) -> FloatArray:
        part = weights[1:] * np.diff(np.clip(logs, start, stop))
        return np.asarray(part / part.sum())

    whole, middle = within(low, high), (low + high) / 2
    by_value = -np.diff(whole / np.diff(logs), prepend=0, append=0) / values
    sampling = distances.error(by_value[::-1].cumsum()[::-1])
    bend = float((within(low, middle) - within(middle, high)) @ local) / 2
    fitted = float(np.exp(low)), float(np.exp(high))
    return Fit(float(whole @ local), float(np.hypot(sampling, bend)), fitted)
