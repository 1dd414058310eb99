"""A series laid out for regression under one warp, and the step from coefficients to a law."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.compute.least_squares import ridge_solution
from ergodica.models.autoregressive.autoregression import (
    NO_RESERVOIRS,
    Autoregression,
    Reservoirs,
    warp_columns,
)
from ergodica.models.autoregressive.features import Features, Table
from ergodica.models.autoregressive.noise import fit_noise, provisional_noise
from ergodica.models.autoregressive.pilot import recent_error_sizes
from ergodica.models.stacking import Candidate, Trial
from ergodica.models.validation import Moments, spread_sample, time_folds
from ergodica.series.transforms import Warp

_FOLDS = 4
_LEAST_ERROR = 1e-9  # standard deviations; rounding in the sums of products allows no less
_NEGLIGIBLE = 1e-3  # of the noise: what a term must add to a prediction to be kept
_NOTICEABLE = 0.2  # usual errors; leaving out less costs about 0.01 nats
LONGEST_INPUT = 400


@dataclass(frozen=True)
class Design:
    """The regressors of a trial's series, with noise of size `jitter` added once warped."""

    trial: Trial
    warps: tuple[Warp, ...]
    features: Features
    jitter: float = 0.0

    @cached_property
    def folds(self) -> IntArray:
        """The fold of each time. Each is one stretch, which exposes a law that drift defeats."""
        times, everywhere = self.trial.times, np.arange(len(self.trial.values))
        return time_folds(len(times), _FOLDS, 1)[np.searchsorted(times[:-1], everywhere)]

    @cached_property
    def table(self) -> Table:
        """The warped values and their averages."""
        warped = warp_columns(self.warps, self.trial.filled)
        if self.jitter:
            warped += self.jitter * np.random.default_rng(0).standard_normal(warped.shape)
        return Table.of(warped, self.features, LONGEST_INPUT)

    @cached_property
    def weights(self) -> FloatArray:
        """The (N,) factors of the rows, which make their errors more alike in size."""
        k, times = len(self.warps), np.arange(len(self.trial.filled))
        recent = [(lag, c) for c in range(k) for lag in range(1, 2 + 8 // k)]
        rows = self.rows(times, recent)
        errors = rows[:, -k:] - rows[:, :-k] @ ridge_solution(rows.T @ rows, 0.0, 1 + len(recent))
        sizes = sum(size / size.mean() for size in map(recent_error_sizes, errors.T))
        return np.asarray(np.mean(sizes) / sizes)

    def rows(self, times: IntArray, terms: Sequence[tuple[int, int]]) -> FloatArray:
        """Return a constant, some terms, and the k values themselves, at each time."""
        rows = self.table.read([(0, 0), *terms, *((0, c) for c in range(len(self.warps)))], times)
        rows[:, 0] = 1
        return rows

    def by_fold(self, times: IntArray) -> tuple[IntArray, IntArray]:
        """Return some times in the order of their folds, and the number in each."""
        order = np.argsort(self.folds[times], kind="stable")
        return times[order], np.bincount(self.folds[times], minlength=_FOLDS)

    @cached_property
    def linear(self) -> tuple[FloatArray, Moments]:
        """The weighted rows of all terms, in the order of their folds, and their moments."""
        times, counts = self.by_fold(self.trial.times)
        rows = self.rows(times, self.features.terms) * self.weights[times, None]
        return rows, Moments.of(rows, counts)

    def candidate(
        self,
        name: str,
        coefficients: FloatArray,
        errors: FloatArray,
        terms: Sequence[tuple[int, int]],
        reservoirs: Reservoirs = NO_RESERVOIRS,
        feedback: float = 1.0,
    ) -> Candidate:
        """Fit the noise around a mean, and try the law on the held-out stretches.

        Args:
            coefficients: (folds + 1, k, P), fitted without each fold and last with all.
            errors: (n, k) errors on held-out rows.
        """
        trial, features, k = self.trial, self.features, len(self.warps)
        usual = np.maximum(np.abs(errors).mean(axis=0), _LEAST_ERROR)
        effects = np.abs(coefficients[:, :, 1 : 1 + len(terms)]) / usual[:, None]
        # Further reservoirs may join later, and use terms that this one does not.
        kept = np.flatnonzero(
            effects.max(axis=(0, 1), initial=0) > _NEGLIGIBLE - reservoirs.leaks.size
        )
        coefficients = np.delete(coefficients, 1 + np.setdiff1d(np.arange(len(terms)), kept), 2)
        # A row of the inverse Cholesky factor is the regression of one error on those before it.
        whitener = np.linalg.inv(
            np.linalg.cholesky(errors.T @ errors / len(errors) + np.diag(1e-6 * usual**2))
        )
        kept_terms = np.array(terms, dtype=np.int64).reshape(-1, 2)[kept]
        averages, renumbered, error_terms = features.only_for(kept_terms)
        usual = np.minimum(usual, 0.8 / whitener.diagonal())
        member = Autoregression(
            name,
            self._memory(kept_terms, coefficients[-1] / usual[:, None], reservoirs),
            self.warps,
            *averages,
            renumbered,
            error_terms,
            reservoirs,
            coefficients[:-1],
            np.eye(k) - whitener / whitener.diagonal()[:, None],
            tuple(provisional_noise(size, error_terms.shape[1] + 2) for size in usual.tolist()),
            feedback,
            self.folds,
        )
        means, sizes = (each[trial.scored] for each in member.means_and_sizes(trial.values))
        member = self.with_noise(member, means, sizes)
        final = replace(member, coefficients=coefficients[-1:], folds=None)
        return replace(trial.candidate(final, member, member.laws(means, sizes)), means=means)

    def with_noise(
        self, member: Autoregression, means: FloatArray, sizes: FloatArray
    ) -> Autoregression:
        """Return a member with its noise fitted around some means at the scored times."""
        noises = []
        for c, (warp, support) in enumerate(zip(self.warps, self.trial.supports, strict=True)):
            outcomes = self.trial.values[self.trial.scored, c]
            lows, highs = (warp(ends) for ends in support.intervals(outcomes)[:2])
            noises.append(
                fit_noise(
                    means[:, c], sizes[:, c], warp(outcomes), (lows, highs), member.noises[c].usual
                )
            )
        return replace(member, noises=tuple(noises))

    def _memory(self, terms: IntArray, effects: FloatArray, reservoirs: Reservoirs) -> int:
        """Return the delay beyond which the terms together hardly move the prediction.

        Args:
            effects: (k, P) coefficients, in usual errors.
        """
        delays = _delays(terms, self.features)
        order = np.argsort(-delays, kind="stable")
        rows = self.table.read(terms[order].tolist(), spread_sample(self.trial.times, 500))
        beyond = np.cumsum(rows[:, None] * effects[:, 1 + order], axis=2).std(axis=0).max(axis=0)
        inner = reservoirs.inputs[:, 0].max(initial=1) + 4 * reservoirs.time_constant
        return round(float(max(delays[order][beyond > _NOTICEABLE].max(initial=1), inner)))


def held_out_errors(rows: FloatArray, counts: IntArray, coefficients: FloatArray) -> FloatArray:
    """Return the (n, k) errors on rows in the order of their folds, each by its fold's fit."""
    size = coefficients.shape[2]
    parts = zip(np.split(rows, np.cumsum(counts)[:-1]), coefficients, strict=False)
    return np.vstack([part[:, size:] - part[:, :size] @ fit.T for part, fit in parts])


def _delays(terms: IntArray, features: Features) -> FloatArray:
    """Return how many samples back each term looks, on average."""
    delays = np.zeros(2 * features.channels + len(features.averages.gains))
    for j, (source, period, gain) in enumerate(zip(*features.averages, strict=True)):
        own = 1 / gain - 1 if gain and period == 1 else 0
        delays[2 * features.channels + j] = delays[source] + own
    return np.asarray(terms[:, 0] + delays[terms[:, 1]])
