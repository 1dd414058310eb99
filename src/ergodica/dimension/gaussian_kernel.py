"""Diks' Gaussian-kernel estimator of the dimension and the noise level."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ergodica.dimension.method import Cloud, Fit
from ergodica.dimension.noise import LOUDEST, constant_fits, trial_levels
from ergodica.dimension.slopes import FLAT, WANDER, Slopes, radius_of, rounding_noise


@dataclass(frozen=True)
class GaussianKernel:
    """Fit D and the noise σ to the mean T(r) of exp(-d²/r²) over pairs (Diks 1996).

        T(r) ∝ r^c (r² + 4σ²)^((D - c) / 2),   for points with c coordinates

    The fit is to the local slopes of T, by weighted least squares. It runs from inside the noise
    to the top of `Auto`'s region, or over the stated one. It does not correct for edges.
    """

    name: ClassVar[str] = "gaussian-kernel"

    def fit(self, cloud: Cloud) -> Fit | None:
        """Return the fit at the best level of noise, or at the least if that is about as good."""
        if cloud.scaling is None:
            return None
        slopes = Slopes.of(cloud.distances, cloud.coordinates, cloud.step)
        low, high = cloud.scaling.region
        if cloud.region is None and cloud.scaling.noise:
            low = min(low, 2 * cloud.scaling.noise)
        slopes = slopes.only(slopes.within((low, high), cloud.scaling.value))
        if len(slopes.widths) < 2:
            return None
        weights = 1 / (slopes.errors**2 + (WANDER * np.maximum(slopes.values, 2 * FLAT)) ** 2)
        least = rounding_noise(cloud.step)
        # Without a sign of noise, a free level would only mimic the fall of the slope at the edge.
        louder = cloud.scaling.noise or (cloud.region is not None and slopes.coordinates > 1)
        trials = trial_levels(slopes.widths[-1], LOUDEST * high)
        levels = np.append(least, trials[trials > least] if louder else [])
        values, misfit, gains = constant_fits(slopes, levels, weights)
        best = int(misfit.argmin())
        plausible = misfit <= misfit[best] + max(1, misfit[best])
        # Neighbouring slopes share their pairs, so their errors add instead of averaging out.
        sampling = float(gains[best] @ slopes.errors)
        scatter = math.sqrt(misfit[best] / weights.sum())
        error = math.hypot(sampling, scatter, float(np.ptp(values[plausible])) / 2)
        noise = least if plausible[0] else float(levels[best])
        low, high = (radius_of(width, cloud.scaling.value) for width in slopes.widths[[-1, 0]])
        return Fit(float(values[0 if plausible[0] else best]), error, (low, high), noise or None)
