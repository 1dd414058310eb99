"""Mixtures of normal laws, the form in which every candidate predicts the next value."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from ergodica.arrays import FloatArray
from ergodica.compute.kernels import lean_kernel
from ergodica.results import Stored

_REACH = 6.0  # standard deviations
_STEPS = 256  # table entries to a standard deviation
_CDF = ndtr(np.arange(-_REACH * _STEPS, _REACH * _STEPS + 2) / _STEPS)
_NEGLIGIBLE = 1e-7


@dataclass(frozen=True)
class Normals(Stored):
    """One mixture for each of n pasts; the arrays are (components, n) and C-ordered."""

    weights: FloatArray
    means: FloatArray
    scales: FloatArray

    def validate(self) -> None:
        """Refuse arrays of different shapes."""
        if not (self.weights.shape == self.means.shape == self.scales.shape and self.weights.size):
            raise ValueError("each component needs a weight, a mean and a scale")

    def density(self, values: FloatArray) -> FloatArray:
        """Return each mixture's density at its own value."""
        with np.errstate(over="ignore"):
            heights = np.exp(-0.5 * ((values - self.means) / self.scales) ** 2) / self.scales
        return np.asarray((self.weights * heights).sum(axis=0) / np.sqrt(2 * np.pi))

    def below(self, values: FloatArray) -> FloatArray:
        """Return each mixture's probability below its own value."""
        return np.asarray((self.weights * ndtr((values - self.means) / self.scales)).sum(axis=0))

    def mass(self, lows: FloatArray, highs: FloatArray) -> FloatArray:
        """Return each mixture's probability of its own interval."""
        return self.below(highs) - self.below(lows)

    def add_masses(self, edges: FloatArray, share: float, merged: int, rows: FloatArray) -> None:
        """Add `share` times the mean cell masses of each run of n / len(rows) mixtures to a row.

        Within a run, each component's `merged` successive normals become one with their moments.
        """
        _add_masses(self.weights, self.means, self.scales, edges, share, merged, rows)


@lean_kernel
def _add_masses(
    weights: FloatArray,
    means: FloatArray,
    scales: FloatArray,
    edges: FloatArray,
    share: float,
    merged: int,
    rows: FloatArray,
) -> None:
    run, bins = weights.shape[1] // len(rows), len(edges) - 1
    last = 2 * _REACH * _STEPS
    for component in range(len(weights)):
        first = 0
        for start in range(0, weights.shape[1], merged):
            total = shift = square = 0.0
            for n in range(start, start + merged):
                total += weights[component, n]
            weight = total * share / run
            if not weight > _NEGLIGIBLE:
                continue
            for n in range(start, start + merged):
                offset = means[component, n] - means[component, start]
                shift += weights[component, n] * offset
                square += weights[component, n] * (offset * offset + scales[component, n] ** 2)
            scale = np.sqrt(square / total - (shift / total) ** 2)
            row, rate = start // run, _STEPS / scale
            low = means[component, start] + shift / total - _REACH * scale
            # Successive pasts are neighbours, so the first cell is near the last one's.
            while first > 0 and edges[first] > low:
                first -= 1
            while first < bins - 1 and edges[first + 1] <= low:
                first += 1
            below = 0.0
            for edge in range(first, bins + 1):
                place = min(max((edges[edge] - low) * rate, 0.0), last)
                entry = int(place)
                above = _CDF[entry] + (place - entry) * (_CDF[entry + 1] - _CDF[entry])
                if edge > first:
                    rows[row, edge - 1] += weight * (above - below)
                if place == last:
                    break
                below = above
