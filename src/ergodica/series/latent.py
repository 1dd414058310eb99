"""The linear Gaussian noise that best explains a series, if seen through a rising function.

Normal scores are the usual estimate. But the histogram of a correlated series is far from its law,
so they bend and roughen a smooth series, and rounded values stay tied. A test that is built on them
then rejects linear noise. Here the function is fitted by its likelihood, as Box and Cox (1964) did,
and tied values are drawn apart from their law given the rest.
"""

import math

import numpy as np
from scipy.interpolate import BSpline
from scipy.special import ndtr, ndtri

from ergodica.arrays import FloatArray, IntArray
from ergodica.compute.kernels import kernel
from ergodica.series.autoregression import Whitening
from ergodica.series.values import excerpts

_KNOTS = np.linspace(-2.7, 2.7, 21)  # in normal scores
_DEGREE = 5  # the kinks of a cubic are rougher than a low-passed series, and would bend the fit
_MOST_FITTED = 20_000  # values; more would hardly move so few weights
_ROUNDS = 12
_HEAVY_TIE = 0.05  # a value with this share of the series is more than a smooth function can spread
_SWEEPS = 40  # over the tied values; five times as many after a heavy tie, which mixes slowly


def normal_scores(values: FloatArray) -> FloatArray:
    """Replace each value by the normal quantile of its rank. Ties stay tied, and gaps stay."""
    known = ~np.isnan(values)
    _, level, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    scores = values.copy()
    scores[known] = ndtri((counts.cumsum() - counts / 2) / counts.sum())[level]
    return scores


def latent_noise(values: FloatArray) -> tuple[FloatArray, bool]:
    """Return noise in the order of an (N,) series that varies, and whether a spline gave it."""
    known = ~np.isnan(values)
    if not (kept := known | np.append(False, known[:-1])).all():  # one row stands for any gap
        noise = values.copy()
        noise[kept], smooth = latent_noise(values[kept])
        return noise, smooth
    levels, level, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    latent, smooth = normal_scores(values), False
    cuts = ndtri(counts.cumsum()[:-1] / counts.sum())
    if not (heavy := counts.max() >= _HEAVY_TIE * counts.sum()):
        rising = _fitted_function(values, latent)
        fitted = rising(values)
        gain = Whitening.fit(latent).unexplained / Whitening.fit(fitted).unexplained
        # Akaike's criterion. Where the past says little, scores follow an odd histogram better.
        if counts.sum() * math.log(gain) > 2 * len(_KNOTS):
            latent, cuts, smooth = fitted, rising((levels[1:] + levels[:-1]) / 2), True
    if len(tied := np.flatnonzero(known)[counts[level] > 1]):
        cuts = np.concatenate(([-np.inf], cuts, [np.inf]))
        own, generator = level[counts[level] > 1], np.random.default_rng(0)
        low, high = cuts[own], cuts[own + 1]
        for _ in range(_SWEEPS * (5 if heavy else 1)):
            weights = Whitening.fit(latent).filters[-1]
            _redraw(latent, weights, tied, low, high, generator.random((len(tied), 4)))
    return latent - float(latent[known].mean()), smooth


def _fitted_function(values: FloatArray, scores: FloatArray) -> BSpline:
    """Return the rising spline under which the series is likeliest."""
    edges = np.unique(np.nanquantile(values, ndtr([-np.inf, *_KNOTS, np.inf]), method="nearest"))
    knots = np.pad(edges, _DEGREE, "edge")
    values, scores = excerpts(values, _MOST_FITTED), excerpts(scores, _MOST_FITTED)
    x = values[known := ~np.isnan(values)]
    # Each column rises from 0 to 1, so positive weights make a rising function.
    ramps = np.tri(len(knots) - _DEGREE - 1)[:, 1:]
    columns = np.full((ramps.shape[1], len(values)), np.nan)
    columns[:, known] = BSpline(knots, ramps, _DEGREE)(x).T
    means = np.nanmean(columns, axis=1)
    columns -= means[:, None]
    slopes = BSpline.design_matrix(x, knots[1:-1], _DEGREE - 1).toarray()
    widths = knots[_DEGREE + 1 : -1] - knots[1 : -_DEGREE - 1]  # the weights of a straight line
    weights = _climb(scores, columns, slopes / widths, widths)
    return BSpline(knots, ramps @ weights - weights @ means, _DEGREE)


def _climb(
    start: FloatArray, columns: FloatArray, slopes: FloatArray, weights: FloatArray
) -> FloatArray:
    """Return the columns' weights, having fitted them and the autoregression in turn."""
    whitening, likelihood = Whitening.fit(start), -math.inf
    for _ in range(_ROUNDS):
        whitened = np.array([whitening.innovations(column) for column in columns])
        root = np.asarray(np.linalg.qr(whitened.T, "r"))
        for _ in range(3):
            # An EM step: the Jacobian at each value is shared among the columns that rise there.
            weights = _likeliest_weights(root, weights * (1 / (slopes @ weights) @ slopes), weights)
        whitening, last = Whitening.fit(weights @ columns), likelihood
        likelihood = float(np.log(whitening.filters[-1, 0] * (slopes @ weights)).sum())
        if likelihood < last + 1:
            break
    return weights


def _likeliest_weights(root: FloatArray, support: FloatArray, start: FloatArray) -> FloatArray:
    """Minimise |root w|² / 2 − Σ support ln w, by Newton's method."""
    prior = np.sqrt(support + 1e-9)
    weights = start * math.sqrt(support.sum()) / float(np.linalg.norm(root @ start))
    for _ in range(100):
        # Steps are relative to the weights, and solved without squaring the condition number.
        design = np.vstack((root * weights, np.diag(prior)))
        step = np.linalg.lstsq(design, np.append(-root @ weights, prior))[0]
        weights *= 1 + step / max(1, -2 * step.min())
        if np.abs(step).max() < 1e-4:
            break
    return weights


@kernel
def _redraw(
    latent: FloatArray,
    weights: FloatArray,
    tied: IntArray,
    low: FloatArray,
    high: FloatArray,
    uniform: FloatArray,
) -> None:
    """Move each tied value between its bounds, by Metropolis steps under the autoregression."""
    order = len(weights) - 1
    innovations = np.full(len(latent) + order, np.nan)
    for t in range(order, len(latent)):
        innovations[t] = 0.0
        for lag in range(order + 1):
            innovations[t] += weights[lag] * latent[t - lag]
    for i, t in enumerate(tied):
        # A move m changes the log density by −m (pull + m precision / 2).
        pull = precision = 0.0
        for lag in range(order + 1):
            if not math.isnan(innovations[t + lag]):
                pull += weights[lag] * innovations[t + lag]
                precision += weights[lag] ** 2
        if math.isnan(innovations[t]):
            continue  # too near the start of its stretch to have a law of its own
        reach = min(high[i] - low[i], 3 / math.sqrt(precision))
        for attempt in (0, 2):
            move = reach * (2 * uniform[i, attempt] - 1)
            chance = math.exp(min(-move * (pull + move * precision / 2), 0.0))
            if low[i] < latent[t] + move < high[i] and uniform[i, attempt + 1] < chance:
                latent[t], pull = latent[t] + move, pull + move * precision
                for lag in range(order + 1):
                    innovations[t + lag] += move * weights[lag]
