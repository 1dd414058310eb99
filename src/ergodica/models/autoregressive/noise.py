"""The noise of an autoregression: a scale that follows the past, times a shock of fitted shape."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from ergodica.arrays import FloatArray
from ergodica.models.autoregressive.recursion import SHOCK_REACH
from ergodica.models.normals import Normals
from ergodica.results import Stored

MEAN_SIZE = math.sqrt(2 / math.pi)
"""Of a standard normal value."""

_KNOTS = np.array([0.02, 0.25, 0.5, 0.75, 0.98])  # quantiles of the mean
# A shock is a mixture of normal laws: centred ones of doubling widths, and shifted ones for skew.
_SHIFTS = np.outer([-1, 1], 2.0 ** np.arange(-1, 3)).ravel()
_MEANS = np.append(np.zeros(7), _SHIFTS)[:, None]
_SCALES = np.append(2.0 ** np.arange(-3, 4), np.abs(_SHIFTS) / 2)[:, None]
# Nearly normal, with the tails of a Student law of about 6 degrees.
_PRIOR = (1 + 4 * np.log(_SCALES) ** 2 + _MEANS**2) ** -3
_PRIOR /= _PRIOR.sum()
_PRIOR_COUNT = 20.0  # values' worth of belief in that shape, and in a scale that does not change
_STEPS, _SCORING_STEPS = 30, 5  # of EM, and of Fisher scoring
_WILD = 6.0  # usual errors, or five standard deviations; a larger one must not set the scale
_TABLE = 257  # quantiles, between which draws are interpolated


@dataclass(frozen=True, eq=False)
class Noise(Stored):
    """One channel's noise. `Spread` describes the first five fields.

    Attributes:
        shock: The mixture of normal laws that the scale multiplies, at each knot.
    """

    usual: float
    coefficients: FloatArray
    knots: FloatArray
    log_scales: FloatArray
    limits: tuple[float, float]
    shock: Normals

    def validate(self) -> None:
        """Refuse arrays that do not fit together."""
        if {self.knots.shape, self.log_scales.shape, self.shock.means.shape[1:]} != {_KNOTS.shape}:
            raise ValueError("the noise needs a scale and a shape at each knot")
        if not (self.usual > 0 and (np.diff(self.knots) > 0).all()):
            raise ValueError("the knots must rise")

    @cached_property
    def quantiles(self) -> FloatArray:
        """The (knots, Q) shocks at evenly spaced normal scores."""
        shock, scores = self.shock, np.linspace(-SHOCK_REACH, SHOCK_REACH, _TABLE)
        places = np.sort((shock.means[:, :1] + shock.scales[:, :1] * scores[::4] * 2).ravel())
        below = shock.weights.T @ ndtr((places - shock.means[:, :1]) / shock.scales[:, :1])
        return np.array([np.interp(ndtr(scores), each, places) for each in below])

    def around(self, means: FloatArray, sizes: FloatArray) -> Normals:
        """Return the laws with these (n,) means, given the (n, G + 2) sizes of past errors."""
        shares, shock = _knot_shares(self.knots, means), self.shock
        scales = np.exp(np.clip(self.log_scales @ shares + sizes @ self.coefficients, *self.limits))
        centres = means + scales * shock.means[:, :1]
        return Normals(shock.weights @ shares, centres, scales * shock.scales[:, :1])


def provisional_noise(usual: float, regressors: int) -> Noise:
    """Return a noise of the usual size, with which to take the pass that fits the real one."""
    shock = Normals(*np.ones((3, 1, len(_KNOTS))))
    return Noise(usual, np.zeros(regressors), _KNOTS, 0 * _KNOTS, (0.0, 0.0), shock)


def fit_noise(
    means: FloatArray,
    sizes: FloatArray,
    outcomes: FloatArray,
    intervals: tuple[FloatArray, FloatArray],
    usual: float,
) -> Noise:
    """Fit the noise to predictions of warped outcomes that were held out from the mean's fit.

    Args:
        intervals: The ends of the draws that would be recorded as each outcome.
    """
    knots = np.quantile(means, _KNOTS)
    knots = knots + np.arange(len(knots)) * 1e-3 * max(np.ptp(knots), usual)
    shares, (lows, highs) = _knot_shares(knots, means), intervals
    coefficients, levels, logs = _fit_log_scale(shares, sizes, np.abs(outcomes - means) / usual)
    offset = math.log(usual / MEAN_SIZE)
    low, high, at = ((each - means) / np.exp(logs + offset) for each in (lows, highs, outcomes))
    likelihoods = np.exp(-0.5 * np.square((at - _MEANS) / _SCALES)) / _SCALES
    wide = lows != highs
    likelihoods[:, wide] = np.subtract(*(ndtr((x[wide] - _MEANS) / _SCALES) for x in (high, low)))
    weights = _fit_shapes(likelihoods + 1e-200 * _SCALES, shares)
    # A mean that is left in the noise by chance would add up over the steps of a forecast. At a
    # bound it is no chance: the draws reach beyond the values that they are recorded as.
    bias = 0 if np.isinf(highs - lows).mean() > _KNOTS[0] else (_MEANS.T @ weights @ shares).mean()
    return Noise(
        usual=usual,
        coefficients=coefficients,
        knots=knots,
        log_scales=levels + offset,
        limits=(float(logs.min() + offset), float(logs.max() + offset + math.log(2))),
        shock=Normals(weights, _MEANS - bias + 0 * weights, _SCALES + 0 * weights),
    )


def _knot_shares(knots: FloatArray, means: FloatArray) -> FloatArray:
    """Return the (knots, n) weights that interpolate between the knots."""
    return np.array([np.interp(means, knots, unit) for unit in np.eye(len(knots))])


def _fit_log_scale(
    shares: FloatArray, sizes: FloatArray, errors: FloatArray
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Fit ln E|error| by Fisher scoring. Return the coefficients, the knots' levels and the fit."""
    centres, spreads = sizes.mean(axis=0), sizes.std(axis=0) + 0.05
    design = np.vstack((np.ones(len(errors)), shares, ((sizes - centres) / spreads).T))
    penalty = _PRIOR_COUNT * np.r_[0, np.ones(len(shares)) / 4, np.ones(len(centres))]
    inverse = np.linalg.inv(design @ design.T + np.diag(penalty))
    # Exact data would drive the scale to 0. The log of a softened error needs no starting point.
    errors = errors + 0.01
    fit = inverse @ (design @ np.log(errors + np.median(errors) / 3))
    for _ in range(_SCORING_STEPS):
        ratios = np.minimum(errors * np.exp(-(fit @ design)), _WILD)
        fit += inverse @ (design @ (ratios - 1) - penalty * fit)
    levels, slopes = np.split(fit[1:], [len(shares)])
    return slopes / spreads, fit[0] + levels - centres @ (slopes / spreads), fit @ design


def _fit_shapes(likelihoods: FloatArray, shares: FloatArray) -> FloatArray:
    """Return the weights at each knot, by EM. They differ only if that gains more than chance."""

    def fit(prior: FloatArray, shares: FloatArray) -> tuple[FloatArray, float]:
        weights = np.repeat(np.sqrt(prior), len(shares), axis=1)
        for _ in range(_STEPS):
            mixed = ((weights.T @ likelihoods) * shares).sum(axis=0)
            weights = weights * (likelihoods @ (shares / mixed).T) + _PRIOR_COUNT * prior
            weights /= weights.sum(axis=0)
        return weights, float(np.log(mixed).sum())

    common, alike = fit(_PRIOR, np.ones((1, shares.shape[1])))
    own, apart = fit(common, shares)
    # Akaike's criterion, at about four effective weights for each knot.
    return own if apart - alike > 4 * len(shares) else np.repeat(common, len(shares), axis=1)
