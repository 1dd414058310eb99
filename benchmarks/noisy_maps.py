"""Noisy maps whose invariant density is known by quadrature, an error measure, and the peers."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy import stats
from scipy.spatial.distance import cdist
from scipy.special import expit

BURN_IN = 200


@dataclass(frozen=True)
class NoisyMap:
    """next = mean + scale * noise, on one of several branches.

    `branches(*past)` takes the past values, oldest first, as numbers or arrays, and returns a
    (probability, mean, scale) for each branch.
    """

    branches: Callable[..., list[tuple[Any, Any, Any]]]
    bounds: tuple[float, float]
    order: int = 1
    bins: int = 64
    refinement: int = 10
    noise: Any = field(default_factory=stats.norm)
    slope: Callable[[Any], Any] | None = None

    @property
    def edges(self):
        return np.linspace(*self.bounds, self.bins + 1)

    def sample(self, n, rng=None):
        """Return n values of the stationary process."""
        rng = np.random.default_rng(rng)
        noise = self.noise.rvs(size=n + BURN_IN, random_state=rng)
        values = [np.mean(self.bounds)] * self.order
        for shock, draw in zip(noise, rng.random(len(noise)), strict=True):
            for probability, mean, scale in self.branches(*values[-self.order :]):
                value = mean + scale * shock
                draw -= probability
                if draw < 0:
                    break
            values.append(value)
        return np.array(values[-n:])

    @cached_property
    def fine_truth(self):
        """The stationary masses of order + 1 successive values, `refinement` times finer."""
        edges = np.linspace(*self.bounds, self.bins * self.refinement + 1)
        centres = (edges[1:] + edges[:-1]) / 2
        past = [axis[..., None] for axis in np.meshgrid(*[centres] * self.order, indexing="ij")]
        transition = np.zeros((len(centres),) * (self.order + 1))
        for probability, mean, scale in self.branches(*past):
            transition += probability * np.diff(self.noise.cdf((edges - mean) / scale))
        transition /= np.maximum(transition.sum(axis=-1, keepdims=True), 1e-300)
        law = np.full(transition.shape[:-1], 1 / len(centres) ** self.order)
        for _ in range(3000):
            moved = np.einsum("i...,i...j->...j", law, transition)
            change = np.abs(moved / moved.sum() - law).sum()
            law = (law + moved / moved.sum()) / 2
            if change < 1e-8:
                return law[..., None] * transition
        raise RuntimeError("the quadrature did not converge")

    @cached_property
    def truth(self):
        """The true masses on `bins` equal cells within `bounds`, along each axis."""
        return _pool(self.fine_truth, self.refinement)

    def outside_share(self, x):
        """The share of a series' steps outside the fewest cells that hold 99.99% of the truth."""
        masses = np.sort(self.truth, axis=None)
        least = masses[np.searchsorted(np.cumsum(masses), 1e-4)]
        points = delay_points(x, self.order)
        counts = np.histogramdd(points, [self.edges] * (self.order + 1))[0]
        return float(1 - counts[self.truth >= least].sum() / len(points))

    def exponent(self):
        """The mean of ln|f'| over the stationary law, for a map that states its `slope`."""
        edges = np.linspace(*self.bounds, 100 * len(self.fine_truth) + 1)
        slopes = np.abs(self.slope((edges[1:] + edges[:-1]) / 2))
        logs = np.log(np.maximum(slopes, 1e-300)).reshape(-1, 100).mean(axis=1)
        return float(self.fine_truth.sum(axis=1) @ logs)


def _paper_map(x):
    return 2 * x * np.exp(-(np.minimum(np.abs(x), 2) ** 64)) + 0.15 * np.exp(-25 * x**2)


YARDSTICKS = {
    "paper's map": NoisyMap(lambda x: [(1, _paper_map(x), 0.15)], (-2.6, 2.6)),
    "Gauss map": NoisyMap(
        lambda x: [(1, np.exp(-6.2 * x**2) - 0.5, 0.04)],
        (-0.75, 0.75),
        slope=lambda x: 12.4 * x * np.exp(-6.2 * x**2),
    ),
    "tent": NoisyMap(lambda x: [(1, 0.9 - 1.7 * np.minimum(abs(x), 1.05), 0.05)], (-1.15, 1.15)),
    "linear": NoisyMap(lambda x: [(1, 0.8 * x, 0.6)], (-4.5, 4.5), slope=lambda x: 0.8 + 0 * x),
    "ARCH": NoisyMap(lambda x: [(1, 0 * x, np.sqrt(0.3 + 0.4 * np.minimum(x**2, 4)))], (-5, 5)),
    "two-valued": NoisyMap(
        lambda x: [(0.6, 0.9 * np.cos(2.5 * x), 0.08), (0.4, 0.5 * x - 0.4, 0.08)], (-1.4, 1.4)
    ),
}

# Written down once the default estimator was fixed, to show how it carries over.
UNTUNED = {
    "cubic": NoisyMap(lambda x: [(1, 3.6 * np.tanh(x) - 6.2 * np.tanh(x) ** 3, 0.07)], (-1.6, 1.6)),
    "threshold": NoisyMap(
        lambda x: [
            (1, np.where(x < 0.2, 0.7 + 0.6 * x, 0.3 - 0.9 * x), np.where(x < 0.2, 0.2, 0.4))
        ],
        (-3, 2.2),
    ),
    "cusp, Laplace noise": NoisyMap(
        lambda x: [(1, 1 - 1.8 * np.sqrt(np.minimum(abs(x), 1.2)), 0.05)],
        (-1.5, 1.5),
        noise=stats.laplace(),
    ),
    "hump, skewed noise": NoisyMap(
        lambda x: [(1, 4 * abs(x) / (1 + x**4), 0.08)], (0, 3.6), noise=stats.gamma(3)
    ),
    "three-valued": NoisyMap(
        lambda x: [(0.5, np.sin(2 * x), 0.06), (0.3, -0.7 * x, 0.1), (0.2, 0.8 + 0 * x, 0.15)],
        (-1.5, 1.6),
    ),
    "fire and reset": NoisyMap(
        lambda x: [
            (expit(8 * (x - 1)), -0.6 + 0 * x, 0.2),
            (expit(8 * (1 - x)), 0.35 + 0.9 * x, 0.08),
        ],
        (-1.5, 2.2),
    ),
}

# The value is clipped, because with noise the plain map escapes to infinity.
NOISY_HENON = NoisyMap(
    lambda older, x: [(1, 1 - 1.4 * np.clip(x, -1.1, 1.3) ** 2 + 0.3 * older, 0.04)],
    (-1.8, 1.6),
    order=2,
    bins=40,
    refinement=5,
)


def hellinger(p, q):
    """The squared Hellinger distance between two arrays of masses."""
    return float(0.5 * ((np.sqrt(np.maximum(p, 0)) - np.sqrt(q)) ** 2).sum())


def delay_points(x, order=1):
    """The rows (x[t], ..., x[t + order])."""
    return np.lib.stride_tricks.sliding_window_view(x, order + 1).copy()


def _pool(mass, factor):
    shape = [size for cells in mass.shape for size in (cells // factor, factor)]
    return mass.reshape(shape).sum(axis=tuple(range(1, len(shape), 2)))


@dataclass(frozen=True)
class Gaussians:
    """A peer's estimate: kernel estimates and mixtures are all sums of Gaussians."""

    weights: np.ndarray
    means: np.ndarray
    covariances: np.ndarray

    def log_density(self, points):
        """The log density of the leading `points.shape[1]` coordinates."""
        k = points.shape[1]
        total = np.full(len(points), -np.inf)
        whitenings = np.linalg.inv(np.linalg.cholesky(self.covariances[:, :k, :k]))
        for weight, mean, whitening in zip(self.weights, self.means, whitenings, strict=True):
            squares = ((whitening @ (points - mean[:k]).T) ** 2).sum(axis=0)
            height = np.log(weight * np.diag(whitening).prod()) - k / 2 * np.log(2 * np.pi)
            total = np.logaddexp(total, height - squares / 2)
        return total

    def log_score(self, x):
        """The mean of ln p(next | past) over a series."""
        points = delay_points(x, self.means.shape[1] - 1)
        return float((self.log_density(points) - self.log_density(points[:, :-1])).mean())

    def mass(self, edges):
        """The cell masses: exact for diagonal kernels, else by the midpoint rule on subcells."""
        axes = self.means.shape[1]
        if not (self.covariances * (1 - np.eye(axes))).any():
            scales = np.sqrt(np.einsum("kii->ki", self.covariances))
            shares = np.diff(stats.norm.cdf(edges, self.means[..., None], scales[..., None]))
            operands = [part for axis in range(axes) for part in (shares[:, axis], [0, axis + 1])]
            mass = np.einsum(*operands, list(range(1, axes + 1)), optimize=True)
            return mass / mass.sum()
        # A kernel estimate by Scott's rule is wider than a cell; a mixture's ridges may not be.
        factor = 1 if len(self.weights) > 50 else 3
        fine = np.linspace(edges[0], edges[-1], (len(edges) - 1) * factor + 1)
        grid = np.stack(np.meshgrid(*[(fine[1:] + fine[:-1]) / 2] * axes, indexing="ij"), axis=-1)
        density = np.exp(self.log_density(grid.reshape(-1, axes))).reshape(grid.shape[:-1])
        return _pool(density, factor) / density.sum()


def _kernels(points, covariance):
    n = len(points)
    return Gaussians(np.full(n, 1 / n), points, np.tile(covariance, (n, 1, 1)))


def scipy_kde(points):
    """SciPy's kernel estimate, with its default bandwidth."""
    return _kernels(points, stats.gaussian_kde(points.T).covariance)


def tuned_kde(points):
    """An isotropic kernel estimate with the bandwidth of best leave-one-out likelihood."""
    left_out = np.arange(0, len(points), max(len(points) // 1000, 1))
    squares = cdist(points[left_out], points, "sqeuclidean")
    squares[np.arange(len(left_out)), left_out] = np.inf
    nearest = squares.min(axis=1)
    excess = (squares - nearest[:, None]).astype(np.float32)
    widths = points.std() * np.geomspace(0.005, 1, 40)
    axes = points.shape[1]
    scores = []
    for h in widths.tolist():
        sums = np.exp(np.maximum(excess / (-2 * h * h), -60)).sum(axis=1)
        scores.append((np.log(sums) - nearest / (2 * h * h)).mean() - axes * np.log(h))
    return _kernels(points, widths[np.argmax(scores)] ** 2 * np.eye(axes))


def bic_mixture(points):
    """scikit-learn's Gaussian mixture, with 1 to 15 components chosen by BIC."""
    from sklearn.mixture import GaussianMixture

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        fits = [GaussianMixture(k, random_state=0).fit(points) for k in range(1, 16)]
    best = min(fits, key=lambda fit: fit.bic(points))
    return Gaussians(best.weights_, best.means_, best.covariances_)


def markov_model(x, edges, pooled=1):
    """deeptime's maximum-likelihood Markov model, not reversible, on boxes `pooled` cells wide."""
    from deeptime.markov import TransitionCountEstimator
    from deeptime.markov.msm import MaximumLikelihoodMSM

    boxes = np.searchsorted(edges[::pooled][1:-1], x, side="right")
    counts = TransitionCountEstimator(1, "sliding").fit_fetch(boxes).submodel_largest()
    model = MaximumLikelihoodMSM(reversible=False).fit_fetch(counts)
    mass = np.zeros(((len(edges) - 1) // pooled,) * 2)
    states = model.count_model.state_symbols
    mass[np.ix_(states, states)] = model.stationary_distribution[:, None] * model.transition_matrix
    return np.kron(mass, np.full((pooled, pooled), 1 / pooled**2))


SMOOTH_PEERS = {"SciPy KDE": scipy_kde, "Mixture": bic_mixture, "Tuned KDE": tuned_kde}


def peer_errors(system, x):
    """Each peer's error on one series. The Markov model gets the box size that proves best."""
    points = delay_points(x, system.order)
    errors = {
        name: hellinger(fit(points).mass(system.edges), system.truth)
        for name, fit in SMOOTH_PEERS.items()
    }
    if system.order == 1:
        errors["Markov model"] = min(
            hellinger(markov_model(x, system.edges, pooled), system.truth) for pooled in (1, 2, 4)
        )
    return errors
