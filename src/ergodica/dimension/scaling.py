"""The limit of the local slopes at small scales, averaged over models of how they approach it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from ergodica.arrays import BoolArray, FloatArray
from ergodica.dimension.departures import (
    Source,
    approaches,
    density_peaks,
    oscillations,
    smooth_covariance,
)
from ergodica.dimension.slopes import FLAT, LEAST_PAIRS, LEAST_WIDTHS, Slopes

# The variance of the slope from point to point. Smooth and evenly self-similar sets stay under it,
# and one direction with peaks like 1/√x gives 0.25 or more.
_UNEVEN = 0.15
_EDGES = 1.5  # nats in favour of what lowers the slopes: most sets of points have edges or peaks
_LEAST_ERROR = 0.002  # from the last, partial period of a ripple
_BINNING = 0.001  # the relative error that four bins an octave leave in each slope
_GRID = np.sinh(np.linspace(-4, 4, 81)) / 4  # standard deviations, finest in the middle


@dataclass(frozen=True)
class Limit:
    """The posterior of the dimension, given a noise level: a normal law for each model.

    Attributes:
        values: Each model's estimate.
        errors: Its standard error.
        weights: Its posterior probability.
        peaked: Whether it is one of the models of peaks of density.
        evidence: The log marginal likelihood, comparable between noise levels.
    """

    values: FloatArray
    errors: FloatArray
    weights: FloatArray
    peaked: BoolArray
    evidence: float

    def quantile(self, score: float, peak_odds: float = 1.0) -> float:
        """Return the quantile at a normal score, with the prior odds of peaks multiplied."""
        weights = self.weights * np.where(self.peaked, peak_odds, 1.0)
        weights /= weights.sum()
        centre = weights @ self.values
        grid = centre + _GRID * np.sqrt(weights @ (self.errors**2 + (self.values - centre) ** 2))
        below = ndtr((grid[:, None] - self.values) / self.errors) @ weights
        return float(np.interp(ndtr(score), below, grid))


def extrapolate(slopes: Slopes, noise: float, source: Source) -> Limit:
    """Fit `slope = D + approach + oscillation + sampling error` by generalised least squares.

    Every pair of an approach and an oscillation is one Gaussian linear model. They are weighted by
    their marginal likelihoods, so the spread of the answer covers the choice of region and model.
    The cost is 15 to 200 Cholesky factors, of one row for each width.
    """
    share = slopes.noise_share(noise)
    clean = 1 - share
    scales = np.sqrt(slopes.widths**2 + 4 * noise**2)
    corrected = slopes.without_noise(noise)
    # Only a scale for the priors: the median of the well-measured slopes.
    weights = clean**2 / (slopes.errors**2 + FLAT**2)
    rough = float(np.quantile(corrected, 0.5, weights=weights, method="inverted_cdf"))
    rough = max(rough, 2 * FLAT)

    families = [approaches(scales, rough)]
    # A flow's wander is wide enough to hold any peaks, and a cycle or a torus has none.
    unevenness = _unevenness(slopes) / _UNEVEN if source is Source.POINTS else 0.0
    if source is Source.MAP or unevenness > 1:
        families.append(density_peaks(scales, rough))
    means, fading = map(np.concatenate, zip(*families, strict=True))
    peaked = np.arange(len(means)) >= len(families[0].means)
    rising = bool(corrected[-LEAST_WIDTHS:].mean() > (1 + FLAT) * rough)
    size = np.outer(clean, clean)
    # As many as there would be without the noise.
    neighbours = slopes.neighbours / np.maximum(clean ** (slopes.coordinates / 2), 1e-30)
    lasting = oscillations(scales, neighbours, source, rising) * rough**2 * size
    lasting += _other_errors(slopes, share, rough)
    residuals = clean * (corrected - rough - means[:, None])
    shifts, variances, evidence = _linear_fits(fading * size, lasting, clean, residuals)

    if source is Source.POINTS:
        evidence[(means < 0).any(axis=1)] += _EDGES
        evidence[peaked] += 2 * np.log(max(unevenness, 1) / 3)  # their odds grow as its square
    evidence = evidence.ravel() - np.log(evidence.size)
    total = float(np.logaddexp.reduce(evidence))
    values, errors = rough + shifts.ravel(), np.sqrt(variances.ravel() + _LEAST_ERROR**2)
    return Limit(values, errors, np.exp(evidence - total), peaked.repeat(len(lasting)), total)


def _unevenness(slopes: Slopes) -> float:
    """The variance of the slope from point to point, where each has enough neighbours for one."""
    excess = slopes.by_blocks.diagonal() - 2 * slopes.by_counting.diagonal()
    nearest = np.argsort(np.abs(np.log(slopes.neighbours / LEAST_PAIRS)))[: 2 * LEAST_WIDTHS]
    return float(np.median(excess[nearest]) * slopes.points)


def _other_errors(slopes: Slopes, share: FloatArray, rough: float) -> FloatArray:
    """The covariance from the choice of points, from binning and from the noise model."""
    # The jackknife counts the variance of pair counting twice, and is noisy by itself.
    covariance = 0.75 * slopes.by_blocks + 0.5 * slopes.by_counting
    covariance += (_BINNING * rough) ** 2 * np.eye(len(share))
    # The noise may be a little louder or quieter than was found, or not quite normal.
    doubt = FLAT * abs(slopes.coordinates - rough) * share * (1 - share)
    return covariance + np.outer(doubt, doubt) * smooth_covariance(np.log(slopes.widths), 1.0)


def _linear_fits(
    first: FloatArray, second: FloatArray, design: FloatArray, residuals: FloatArray
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Fit one coefficient under each covariance `first[i] + second[j]`.

    Returns the coefficients, their variances and the log likelihoods, indexed [i, j].
    """
    # Bordering the matrix with the two vectors makes its Cholesky factor whiten them.
    rows = len(design)
    bordered = np.zeros((len(first), len(second), rows + 2, rows + 2))
    np.add(first[:, None], second, out=bordered[:, :, :rows, :rows])
    bordered[:, :, rows, :rows] = design
    bordered[:, :, rows + 1, :rows] = residuals
    bordered[:, :, rows, rows] = bordered[:, :, rows + 1, rows + 1] = 1e30
    factor = np.linalg.cholesky(bordered)
    x, y = factor[:, :, rows, :rows], factor[:, :, rows + 1, :rows]
    xx, xy, yy = (x * x).sum(axis=2) + 0.01, (x * y).sum(axis=2), (y * y).sum(axis=2)
    log_volume = np.log(factor.diagonal(axis1=2, axis2=3)[:, :, :rows]).sum(axis=2)
    return xy / xx, 1 / xx, -0.5 * (yy - xy * xy / xx + np.log(xx)) - log_volume
