"""The default estimator: the limit of the noise-corrected slopes at small radii."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ergodica.dimension.departures import Source
from ergodica.dimension.line import least_squares_slope
from ergodica.dimension.method import ERRORS_IN_95, Cloud, Fit
from ergodica.dimension.scaling import extrapolate
from ergodica.dimension.slopes import FLAT, LEAST_WIDTHS, LOOSE, longest_run, radius_of

# Slopes seldom settle whether the density has peaks, so the interval holds for any prior odds
# from next to none up to 4 times ours.
_PEAK_ODDS = (1e-9, 4.0)
# An uneven set's finer layers and weaker peaks lie below the smallest radius, and add to its
# dimension: the slopes of the logistic map at 3.9 stay this far under 1.
_UNRESOLVED = 0.07
_MOST_SKEW = 3  # times the lower reach, so slopes that are level and precise keep a narrow interval


@dataclass(frozen=True)
class Auto:
    """The limit of the local slopes at small radii, corrected for edges, peaks and noise.

    The slopes of the Gaussian-kernel correlation integral (Diks 1996) are fitted by generalised
    least squares under many models of how they leave their limit, and the answers are
    averaged by marginal likelihood (Hoeting et al. 1999). Over a stated region it is the
    least-squares slope of ln C(r) against ln r, with no correction.
    """

    name: ClassVar[str] = "auto"

    def fit(self, cloud: Cloud) -> Fit | None:
        """Return the posterior median, with the radii over which the slopes are nearest to it."""
        if cloud.region is not None:
            return least_squares_slope(cloud.distances, cloud.region)
        slopes = cloud.slopes
        if len(slopes.widths) < LEAST_WIDTHS:
            return None
        limit = extrapolate(slopes, cloud.noise, cloud.source)
        median = limit.quantile(0)
        odds = _PEAK_ODDS if limit.peaked.any() else (1.0,)
        below = median - min(limit.quantile(-ERRORS_IN_95, each) for each in odds)
        above = max(limit.quantile(ERRORS_IN_95, each) for each in odds) - median
        if cloud.source in (Source.MAP, Source.FLOW) or limit.peaked.any():
            above += min(_UNRESOLVED, _MOST_SKEW * below)
        value = min(max(median, 0.0), float(cloud.coordinates))
        # Past the number of coordinates, the interval keeps only the room that sampling needs.
        sampling = ERRORS_IN_95 * float(limit.weights @ limit.errors)
        above = max(min(above, cloud.coordinates - value + sampling), 0)
        size, clean = max(value, 0.5), 1 - slopes.noise_share(cloud.noise)
        off = np.abs(slopes.without_noise(cloud.noise) - value)
        # Slopes that are mostly noise, or poorly measured, come last.
        off[(clean <= 0.5) | (slopes.errors >= LOOSE * size * clean)] += value + 1
        near = slopes.widths[longest_run(off <= off.min() + FLAT / 2 * size)]
        margin = np.sqrt(slopes.widths[0] / slopes.widths[1])  # each stands for those around it
        region = radius_of(near[-1] / margin, value), radius_of(near[0] * margin, value)
        error = (above + below) / (2 * ERRORS_IN_95)
        return Fit(value, error, region, cloud.noise or None, (above - below) / 2)
