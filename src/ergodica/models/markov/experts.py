"""Mixtures of local regressions, fitted by EM.

Each expert is a normal law of the past (its gate) times a normal regression of the next value on
features of the past. With the past itself as the features this is a Gaussian mixture; one such
expert is the linear autoregression. Squares and products let an expert follow a curved ridge.
Noise variances are shrunk towards their common level, so that none collapses on a few points.
"""

from dataclasses import dataclass

import numpy as np

from ergodica.arrays import FloatArray
from ergodica.compute.kernels import kernel
from ergodica.models.markov.expert_kernels import (
    log_gates,
    maximise,
    predict,
    softmax,
)
from ergodica.models.markov.paths import Paths, draw_step
from ergodica.models.normals import Normals
from ergodica.results import Stored

EM_STEPS = 16  # 25 gained nothing
_POINTS_PER_EXPERT = 40  # that most of the steps see
_FIRST_NOISE = 0.01  # variance; it only sets the first step's ridge
_OVERREACH = 0.15  # of the range, over which a mean is extrapolated


@dataclass(frozen=True)
class Experts(Stored):
    """A fitted mixture, as a law of the next value.

    Attributes:
        curved: Whether the features include squares and products.
        sizes: (K,) points held by each expert.
        centres: (K, p + 1) means of the features, then of the next value.
        gates: (K, order, order) whitening matrices of the past.
        fits: (K, p + 1, p + 1) whitening matrices of the features and the next value. The last
            row gives the standardised residual.
        span: The range within which predicted means stay.
    """

    curved: bool
    sizes: FloatArray
    centres: FloatArray
    gates: FloatArray
    fits: FloatArray
    span: tuple[float, float]

    kind = "mixture-of-experts"

    def takes(self, order: int) -> bool:
        """Return whether the arrays fit together, and fit pasts of this order."""
        count, width = len(self.sizes), 1 + len(_features(np.empty((order, 0)), self.curved))
        shapes = (self.sizes.shape, self.centres.shape, self.gates.shape, self.fits.shape)
        wanted = ((count,), (count, width), (count, order, order), (count, width, width))
        return count > 0 and shapes == wanted

    def advance(self, paths: Paths) -> None:
        """Draw every step of some paths."""
        _advance(self.sizes, self.centres, self.gates, self.fits, self.span, paths)

    def __call__(self, pasts: FloatArray) -> Normals:
        features = _features(pasts, self.curved)
        weights, means, scales = np.empty((3, len(self.sizes), pasts.shape[1]))
        log_gates(features, self.sizes, self.centres, self.gates, weights)
        softmax(weights)
        predict(features, self.sizes, self.centres, self.fits, means, scales)
        return Normals(weights, np.clip(means, *self.span), scales)


@kernel
def _advance(
    sizes: FloatArray,
    centres: FloatArray,
    gates: FloatArray,
    fits: FloatArray,
    span: tuple[float, float],
    paths: Paths,
) -> None:
    order, count = paths.pasts.shape
    features, laws = np.empty((centres.shape[1] - 1, count)), np.empty((3, len(sizes), count))
    for step in range(len(paths.draws)):
        product = order
        for i in range(order):
            for n in range(count):
                features[i, n] = paths.pasts[i, n]
            for j in range(i, order if len(features) > order else 0):
                for n in range(count):
                    features[product, n] = paths.pasts[i, n] * paths.pasts[j, n]
                product += 1
        log_gates(features, sizes, centres, gates, laws[0])
        softmax(laws[0])
        predict(features, sizes, centres, fits, laws[1], laws[2])
        for j in range(len(sizes)):
            for n in range(count):
                laws[1, j, n] = min(max(laws[1, j, n], span[0]), span[1])
        draw_step(laws, step, paths)


def fit_experts(
    points: FloatArray, count: int, curved: bool, floor: float, rng: np.random.Generator
) -> Experts:
    """Fit `count` experts to (order + 1, n) points, with noise no smaller than `floor`."""
    columns = np.vstack((_features(points[:-1], curved), points[-1]))
    gated, steps = len(points) - 1, EM_STEPS if count > 1 else 2
    # The long search runs on a part of a large sample.
    stride = max(points.shape[1] // (_POINTS_PER_EXPERT * max(count, 12)), 1) if count > 1 else 1
    shares = _seeded_shares(points[:, ::stride], count, rng)
    parts = expectation_maximisation(columns[:, ::stride].copy(), gated, shares, steps, floor)
    if stride > 1:
        shares = np.empty((len(parts[0]), points.shape[1]))
        _expect(columns, *parts, shares)
        parts = expectation_maximisation(columns, gated, shares, steps // 4, floor)
    return Experts(curved, *parts, widened_span(points[-1]))


def widened_span(values: FloatArray) -> tuple[float, float]:
    """Return the range within which a mean fitted to these values is held."""
    reach = _OVERREACH * float(np.ptp(values))
    return float(values.min()) - reach, float(values.max()) + reach


def expectation_maximisation(
    columns: FloatArray, gated: int, shares: FloatArray, steps: int, floor: float
) -> tuple[FloatArray, FloatArray, FloatArray, FloatArray]:
    """Return the sizes, centres, gates and fits of the experts that survive `steps` of EM.

    Args:
        columns: (p + 1, n) features, then the next value. The first `gated` rows are gated on.
        shares: (K, n) the share of each point that each expert starts with; updated in place.
    """
    count, width = len(shares), len(columns)
    gates, fits = np.zeros((count, gated, gated)), np.zeros((count, width, width))
    # One matrix product then gives every expert's sums of 1, the columns and their products.
    first, second = np.tril_indices(width)
    terms = np.vstack((np.ones(columns.shape[1]), columns, columns[first] * columns[second]))
    moments, noise = np.zeros_like(fits), _FIRST_NOISE
    for _ in range(steps):
        sums = shares @ terms.T
        sizes = sums[:, 0] + 1e-9
        centres = sums[:, 1 : width + 1] / sizes[:, None]
        moments[:, first, second] = sums[:, width + 1 :] - sums[:, 1 + first] * centres[:, second]
        noise = maximise(moments, sizes, noise, floor, gates, fits)
        _expect(columns, sizes, centres, gates, fits, shares)
    alive = sizes > 0.5
    return sizes[alive], centres[alive], gates[alive], fits[alive]


def standard_residuals(columns: FloatArray, centres: FloatArray, fits: FloatArray) -> FloatArray:
    """Return the (K, n) errors of each expert, in units of its noise."""
    return np.asarray(fits[:, -1] @ columns - (fits[:, -1] * centres).sum(axis=1, keepdims=True))


def _expect(
    columns: FloatArray,
    sizes: FloatArray,
    centres: FloatArray,
    gates: FloatArray,
    fits: FloatArray,
    shares: FloatArray,
) -> None:
    log_gates(columns, sizes, centres, gates, shares)
    shares += np.log(fits[:, -1, -1:]) - standard_residuals(columns, centres, fits) ** 2 / 2
    softmax(shares)


def _features(pasts: FloatArray, curved: bool) -> FloatArray:
    if not curved:
        return np.ascontiguousarray(pasts)
    first, second = np.triu_indices(len(pasts))
    return np.vstack((pasts, pasts[first] * pasts[second]))


def _seeded_shares(points: FloatArray, count: int, rng: np.random.Generator) -> FloatArray:
    """Give each point to the nearest of `count` seeds, drawn in proportion to their distance."""
    n = points.shape[1]
    nearest, owner, odds = np.full(n, np.inf), np.zeros(n, np.int64), np.arange(1.0, n + 1)
    for seed, draw in enumerate(rng.random(count)):
        chosen = points[:, np.searchsorted(odds, draw * odds[-1]), None]
        squares = ((points - chosen) ** 2).sum(axis=0)
        owner[squares < nearest] = seed
        nearest = np.minimum(nearest, squares)
        odds = np.cumsum(np.sqrt(nearest))
    return np.eye(count)[:, owner].copy()
