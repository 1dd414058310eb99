"""The law of the next value after any past, seen or not, over the whole real line.

It mixes three proper densities:

1. the model's own: the joint density, blended across the borders of past cells, over its marginal;
2. the same cells blurred by a heavy-tailed kernel; for an unseen past, those of the nearest pasts;
3. the linear autoregression with the model's covariances, with heavy tails.

The last two share a weight of about 2 / N, the chance that a new value falls outside the range of
N earlier ones. It rises to 1 as the past itself becomes unlikely under the model.
"""

import math
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from ergodica.arrays import FloatArray, IntArray
from ergodica.compute.blas import serial_blas
from ergodica.density.chain import chain_of
from ergodica.density.result import Density
from ergodica.neighbours.nearest import NeighbourIndex

_NEAREST_PASTS = 16
_ENTRIES_PER_BLOCK = 1 << 20
# The moments of the linear fallback come from this many cells, picked by mass.
_MOMENT_CELLS = 50_000
# In half-widths of the grid; a past farther out says no more than one here.
_FARTHEST_PAST = 1e6


class Predictor:
    """Turns pasts into the laws of their next values."""

    def __init__(self, density: Density) -> None:
        self.chain = chain = chain_of(density)
        self.surprise = 2 / (np.count_nonzero(~np.isnan(density.data)) + 4)
        ranks = (np.arange(_MOMENT_CELLS) + 0.5) / _MOMENT_CELLS
        cells = chain.cells[np.searchsorted(np.cumsum(chain.weights)[:-1], ranks)]
        points = chain.centres[cells]
        with serial_blas():
            covariance = np.cov(points.T) + np.diag((chain.widths[cells] ** 2).mean(axis=0) / 12)
            self.factor = np.linalg.cholesky(covariance)
            self.whitener = np.linalg.inv(self.factor[:-1, :-1])
        self.mean = points.mean(axis=0)
        self.spread = math.sqrt(covariance[-1, -1])

    def evaluate(self, pasts: FloatArray, values: FloatArray, *, cumulative: bool) -> FloatArray:
        """Return the density, or the probability below, of each value after its row of pasts.

        Both are in the chain's unit of length.
        """
        chain = self.chain
        pasts = np.clip(pasts, -_FARTHEST_PAST, _FARTHEST_PAST)
        owners, states, weights = self._surrounding(pasts)
        past_density = np.bincount(owners, weights, len(pasts))
        unseen = np.flatnonzero(past_density == 0)
        distance = np.zeros(len(pasts))
        if len(unseen):
            distance[unseen], near_states, near_weights = self._nearest(pasts[unseen])
            owners = np.append(owners, np.repeat(unseen, near_states.shape[1]))
            states, weights = np.append(states, near_states), np.append(weights, near_weights)
        weights = weights / np.bincount(owners, weights)[owners]
        mixing = csr_array((weights, (owners, states)), (len(pasts), len(chain.pasts)))
        rows = (mixing @ chain.draws).tocoo()

        # A Student t with two degrees of freedom, fitted to past and next value together.
        whitened = np.einsum("ij,nj->ni", self.whitener, pasts - self.mean[:-1])
        stretch = 1 + (whitened**2).sum(axis=1) / 2
        log_broad_density = (
            math.lgamma(1 + chain.order / 2)
            - np.log(math.sqrt(2 * math.pi) * np.diag(self.factor)[:-1]).sum()
            - (1 + chain.order / 2) * np.log(stretch)
        )
        with np.errstate(divide="ignore"):
            novelty = expit(math.log(self.surprise) + log_broad_density - np.log(past_density))
        fallback = self.surprise + (1 - self.surprise) * novelty
        # Beside the support the nearest pasts know best; far from it only the linear trend does.
        remoteness = 1 - 1 / (1 + (2 * distance / self.spread) ** 2)
        linear = fallback * remoteness + (1 - remoteness) * np.minimum(fallback, self.surprise) / 2
        centre = self.mean[-1] + (whitened * self.factor[-1, :-1]).sum(axis=1)
        scale = self.factor[-1, -1] * np.sqrt(2 * stretch / (2 + chain.order))

        row, widths = rows.row, chain.widths[rows.col]
        offsets = values[row] - chain.centres[rows.col]
        if cumulative:
            student, sharp = _student_cdf, np.clip(offsets / widths + 0.5, 0, 1)
        else:
            own = np.searchsorted(chain.edges, values, side="right") - 1
            own[values == chain.edges[-1]] -= 1
            student, sharp = _student_pdf, (own[row] == rows.col) / widths
        blurred = student(offsets, np.hypot(widths, distance[row]))
        entries = rows.data * ((1 - fallback)[row] * sharp + (fallback - linear)[row] * blurred)
        by_cells = np.bincount(row, entries, len(values))
        return np.asarray(by_cells + linear * student(values - centre, scale))

    def _surrounding(self, pasts: FloatArray) -> tuple[IntArray, IntArray, FloatArray]:
        """Return (past, state, weight) triples whose weights interpolate the pasts' density."""
        chain = self.chain
        on_grid = ((pasts >= chain.edges[0]) & (pasts <= chain.edges[-1])).all(axis=1)
        owners = np.flatnonzero(on_grid)
        states, weights = np.zeros(len(owners), dtype=np.int64), np.ones(len(owners))
        for axis in range(chain.order):
            position = np.interp(pasts[owners, axis], chain.centres, np.arange(chain.bins))
            below = position.astype(np.int64)
            cells = np.append(below, np.minimum(below + 1, chain.bins - 1))
            # Blending widens a forecast, so the middle half of a cell takes that cell alone.
            upper = np.clip(2 * (position - below) - 0.5, 0, 1)
            shares = np.append(1 - upper, upper)
            states = chain.extend(np.tile(states, 2), cells, axis)
            weights = np.tile(weights, 2) * shares / chain.widths[cells]
            kept = (states >= 0) & (shares > 0)
            owners, states, weights = np.tile(owners, 2)[kept], states[kept], weights[kept]
        weights *= chain.past_mass[states]
        kept = weights > 0
        return owners[kept], states[kept], weights[kept]

    def _nearest(self, pasts: FloatArray) -> tuple[FloatArray, IntArray, FloatArray]:
        """Return the distance to the nearest state, and the nearest few with their weights."""
        count = min(_NEAREST_PASTS, len(self.chain.pasts))
        states, distances = self._tree.near_points(pasts, count)
        mass = self.chain.past_mass[states]
        closeness = (distances[:, :1] / distances) ** 8
        return distances[:, 0], states, closeness * mass / mass.max(axis=1, keepdims=True)

    @cached_property
    def _tree(self) -> NeighbourIndex:
        return NeighbourIndex.of(self.chain.centres[self.chain.pasts])


class AfterPasts(NamedTuple):
    """The `Distribution` of the values after (n, order) pasts, in the data's units."""

    predictor: Predictor
    pasts: FloatArray

    def pdf(self, values: FloatArray) -> FloatArray:
        """Return each law's density at its own value."""
        return self._in_blocks(values, cumulative=False) / self.predictor.chain.unit

    def cdf(self, values: FloatArray) -> FloatArray:
        """Return each law's probability below its own value."""
        return self._in_blocks(values, cumulative=True)

    def _in_blocks(self, values: FloatArray, *, cumulative: bool) -> FloatArray:
        chain, evaluate = self.predictor.chain, self.predictor.evaluate
        size = max(1, _ENTRIES_PER_BLOCK // (chain.bins + 2 ** min(chain.order, 16)))
        cuts = range(size, len(values), size)
        pasts, nexts = (np.split(chain.scaled(each), cuts) for each in (self.pasts, values))
        return np.concatenate(list(map(partial(evaluate, cumulative=cumulative), pasts, nexts)))


def _student_pdf(offsets: FloatArray, scale: FloatArray) -> FloatArray:
    """The density of Student's t with two degrees of freedom."""
    square = 2 * scale**2 + offsets**2
    return scale**2 / (square * np.sqrt(square))


def _student_cdf(offsets: FloatArray, scale: FloatArray) -> FloatArray:
    return 0.5 + 0.5 * offsets / np.sqrt(2 * scale**2 + offsets**2)
