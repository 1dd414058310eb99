"""Try candidate laws on held-out stretches, and weight them by how well their mixture does."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from ergodica.arrays import FloatArray, IntArray
from ergodica.models.predictive import Forecaster, Predictive, Shocks, joint_log_density
from ergodica.models.support import Support
from ergodica.models.validation import spread_sample
from ergodica.series.time_scales import decay_time
from ergodica.series.values import run_lengths

_MOST_SCORED = 4000
_MOST_ORIGINS = 240
_PATHS = 5
SCORED_STEPS = 72
_HORIZONS = (1, 2, 3, 5, 8, 12, 24, 40, SCORED_STEPS)
# Paths are followed this far, or for a smooth series through about two of its cycles.
_USUAL_HORIZON, _DECAYS_AHEAD = 24, 12
_LEAST_WEIGHT = 0.02
_PRIOR_COUNT = 30.0  # values; forecasts of 45 recorded series were as good from 10 to 100
_MOST_INDEPENDENT = 1000  # values that the paths from all origins are worth


@dataclass(frozen=True)
class Candidate:
    """A law fitted to all the data, and how it did when each stretch was held out.

    Attributes:
        log_densities: Of the trial's scored samples.
        errors: (origins, paths, horizons, k) draws less outcomes, in standard deviations.
        means: An autoregression's warped means for the scored samples.
    """

    member: Forecaster
    log_densities: FloatArray
    errors: FloatArray
    means: FloatArray | float = math.nan

    @cached_property
    def loss(self) -> float:
        """What stacking minimises, for this candidate alone."""
        return _Loss([self])(np.ones(1))[0]


@dataclass(frozen=True)
class Trial:
    """A series, and the times at which every candidate is fitted and judged.

    Attributes:
        values: (N, k) in the data's units.
        spreads: (k,) their standard deviations.
        limits: (k, 2) within which paths stay.
    """

    values: FloatArray
    supports: tuple[Support, ...]
    spreads: FloatArray
    limits: FloatArray
    times: IntArray

    @cached_property
    def filled(self) -> FloatArray:
        """The values with their gaps bridged by straight lines, for filters to run through."""
        times, known = np.arange(len(self.values)), ~np.isnan(self.values[:, 0])
        return np.column_stack([np.interp(times, times[known], c[known]) for c in self.values.T])

    @cached_property
    def scored(self) -> IntArray:
        """The times at which the density of the next sample is judged."""
        return spread_sample(self.times, _MOST_SCORED)

    @cached_property
    def _origins_and_horizons(self) -> tuple[IntArray, IntArray]:
        ahead = run_lengths(self.values[::-1, 0])[::-1][self.times]
        wanted = max(_USUAL_HORIZON, _DECAYS_AHEAD * decay_time(self.values[:, 0]))
        longest = max(min(wanted, np.median(ahead), len(self.times) / 10), 1)
        horizons = np.array([step for step in _HORIZONS if step <= longest])
        most = _MOST_ORIGINS * np.sqrt(_USUAL_HORIZON / max(horizons[-1], _USUAL_HORIZON))
        return spread_sample(self.times[ahead >= horizons[-1]], round(most)), horizons

    @cached_property
    def _shocks(self) -> Shocks:
        origins, horizons = self._origins_and_horizons
        shape = (len(origins), _PATHS, int(horizons[-1]), len(self.supports))
        rng = np.random.default_rng(0)
        return Shocks(rng.random(shape), rng.standard_normal(shape))

    def candidate(
        self, final: Forecaster, held_out: Forecaster, laws: list[list[Predictive]]
    ) -> Candidate:
        """Judge a law by its twin that has not seen the stretch that it predicts.

        Args:
            laws: That twin's, at the scored times.
        """
        origins, horizons = self._origins_and_horizons
        draws = held_out.draw(self.values, origins, self._shocks, self.supports, self.limits)
        outcomes = self.values[origins[:, None, None] + horizons - 1]
        errors = (draws[:, :, horizons - 1] - outcomes) / self.spreads
        logs = joint_log_density(laws, self.values[self.scored], self.supports)
        # A law with a density no higher than this has simply missed, and by how far is no matter.
        logs = np.logaddexp(logs + np.log(self.spreads).sum(), -12.0 * len(self.spreads))
        return Candidate(final, logs, errors)


class _Loss:
    """The mixture's negative log density one step ahead, plus the mean log of its CRPS.

    Both are in nats a value: halving a normal law's width takes ln 2 off each. The CRPS of a
    mixture is E|X - y| - E|X - X'| / 2, which is quadratic in the weights.
    """

    def __init__(self, candidates: Sequence[Candidate]) -> None:
        logs = np.array([candidate.log_densities for candidate in candidates])
        errors = np.array([candidate.errors for candidate in candidates], dtype=np.float32)
        self.channels, self.top = errors.shape[-1], logs.max(axis=0)
        self.densities = np.exp(logs - self.top) + 1e-300
        self.misses = np.abs(errors).mean(axis=(1, 2), dtype=np.float64).reshape(len(errors), -1)
        # Paths of the same number share their shocks, so each is set against the others.
        others = [np.roll(errors, shift, axis=2) for shift in (1, 2, 3)]
        apart = np.array(
            [[np.abs(own - each).mean(axis=(1, 2)) for each in others] for own in errors]
        ).mean(axis=1)
        self.apart = (apart + apart.swapaxes(0, 1)).reshape(len(errors), len(errors), -1) / 2

    def __call__(self, weights: FloatArray) -> tuple[float, FloatArray]:
        """Return the loss and its gradient."""
        mixed, spreads = weights @ self.densities, np.tensordot(weights, self.apart, 1)
        scores = (
            np.maximum(weights @ (self.misses - spreads / 2), 0.1 * weights @ self.misses) + 1e-9
        )
        loss = np.log(scores).mean() - (np.log(mixed) + self.top).mean() / self.channels
        slopes = ((self.misses - spreads) / scores).mean(axis=1)
        return float(loss), slopes - self.densities @ (1 / mixed) / len(mixed) / self.channels


def stacking_weights(candidates: Sequence[Candidate]) -> FloatArray:
    """Return the candidates' weights, many of them 0.

    Weights that fit a few hundred forecasts best would fit their luck too, so a Dirichlet prior,
    which fades as the series grows, draws them towards equality.
    """
    loss, count = _Loss(candidates), len(candidates[0].log_densities)
    prior = _PRIOR_COUNT / min(count, _MOST_INDEPENDENT) / len(candidates)

    def objective(logs: FloatArray) -> tuple[float, FloatArray]:
        weights = softmax(logs)
        value, slopes = loss(weights)
        slopes = weights * slopes - prior
        return value - prior * log_softmax(logs).sum(), slopes - weights * slopes.sum()

    start, tolerances = np.zeros(len(candidates)), {"ftol": 1e-13, "gtol": 1e-8, "maxiter": 200}
    weights = softmax(minimize(objective, start, jac=True, method="L-BFGS-B", options=tolerances).x)
    # Finer digits are the optimiser's, and would let the last bits of the data move a path.
    weights = np.round(weights, 2)
    weights[weights < min(_LEAST_WEIGHT, weights.max())] = 0
    return np.asarray(weights / weights.sum())
