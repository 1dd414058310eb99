"""Takens' maximum-likelihood estimator."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ergodica.dimension.line import clean_radii, mean_slope
from ergodica.dimension.method import Cloud, Fit


@dataclass(frozen=True)
class Takens:
    """The exponent under which the distances in the scaling region are likeliest.

        D = (C(R) - C(r₀)) / ∫ C(r) / r dr,   from r₀ to R

    With r₀ = 0 this is Takens' (1985) `1 / mean ln(R / d)`; the lower end keeps noise and rounding
    out (Ellner 1988). The region is the stated one, or else the one that `Auto` finds, clear of the
    noise. Most pairs lie near R, so the estimate is precise, but it corrects for nothing.
    """

    name: ClassVar[str] = "takens"

    def fit(self, cloud: Cloud) -> Fit | None:
        """Return the mean of the local slopes, weighted by C(r), which equals the formula."""
        if cloud.scaling is None:
            return None
        values = cloud.distances.values
        in_middle = np.sqrt(values * np.append(0, values[:-1]))
        low, high = cloud.scaling.region
        if cloud.region is None:
            low = max(low, min(clean_radii(cloud)[0], high / 2))
        return mean_slope(cloud.distances, (low, high), in_middle + 1e-100)
