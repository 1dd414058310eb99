"""A series laid out for regression under one warp, and the step from coefficients to a law."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from ergodica.arrays import FloatArray, IntArray
from ergodica.compute.least_squares import ridge_solution
from ergodica.models.autoregressive.autoregression import (
    NO_RESERVOIRS,
    Autoregression,
    Reservoirs,
    warp_columns,
)
from ergodica.models.autoregressive.features import Features, Table, offered_features
from ergodica.models.autoregressive.linear import by_order, by_shrinkage
from ergodica.models.autoregressive.noise import MEAN_SIZE, fit_noise, provisional_noise
from ergodica.models.training import FOLDS, Scored, Training
from ergodica.models.validation import Moments
from ergodica.series.channel import Channel
from ergodica.series.transforms import PLAIN, Warp
from ergodica.series.values import bridged, spread_sample

SHORT_LAGS = 8
"""The last few values, which hold a smooth curve's position and shape."""

_LEAST_ERROR = 1e-9  # standard deviations; rounding in the sums of products allows no less
_NEGLIGIBLE = 1e-3  # of the noise: what a term must add to a prediction to be kept
_NOTICEABLE = 0.2  # usual errors; leaving out less costs about 0.01 nats
_BURST, _SMALLEST_BURST = 16, 0.01  # samples, and standard deviations; the largest is 1
_RECENT = 0.1 * 0.9 ** np.arange(64)  # the size of an error is judged from the last ten or so


@dataclass(frozen=True)
class Design:
    """The regressors of a training series."""

    training: Training
    warps: tuple[Warp, ...]
    features: Features

    @cached_property
    def warped(self) -> FloatArray:
        """The (N, k) warped values without gaps. The recent past predicts a hole's value."""
        warped = warp_columns(self.warps, self.training.values)
        holes = np.isnan(warped) & ~np.isnan(warped).all(axis=1, keepdims=True)
        warped = np.column_stack([bridged(column) for column in warped.T])
        if holes.any():
            warped[holes] -= _short_errors(warped, self.training.times)[holes]
        return warped

    @cached_property
    def table(self) -> Table:
        """Those values and their averages."""
        return Table.of(self.warped, self.features)

    @cached_property
    def perturbed(self) -> tuple[Table, FloatArray]:
        """The table with noise and offsets that change in size every few samples, and the sizes.

        Data never show a network the way back from where its own errors take it. Rows with this
        past, and the true next value, do (after Vincent et al. 2008).
        """
        rng, (count, k) = np.random.default_rng(0), self.warped.shape
        stretch = np.arange(count) // _BURST
        sizes = (_SMALLEST_BURST ** rng.random(stretch[-1] + 1))[stretch]
        noise = rng.standard_normal((count, k)) * rng.random((stretch[-1] + 1, 1))[stretch]
        noise += rng.standard_normal((stretch[-1] + 1, k))[stretch]
        return Table.of(self.warped + sizes[:, None] * noise, self.features), sizes

    @cached_property
    def weights(self) -> FloatArray:
        """The (N,) factors of the rows, which make their errors more alike in size."""
        warped = self.table.rows[self.table.padding :, : len(self.warps)]
        errors = np.abs(_short_errors(warped, self.training.times))
        errors = (errors / (errors[self.training.times].mean(axis=0) + 1e-12)).mean(axis=1)
        recent = np.convolve(np.append(0, errors - 1), _RECENT)[: len(errors)]
        # A third of the usual size keeps a quiet spell from outweighing everything else.
        return np.asarray(4 / (4 + 3 * recent))

    def rows(
        self, times: IntArray, terms: Sequence[tuple[int, int]], table: Table | None = None
    ) -> FloatArray:
        """Return a constant, some terms, and the k values themselves, at each time."""
        return np.column_stack(
            (np.ones(len(times)), (table or self.table).read(terms, times), self.warped[times])
        )

    def counts(self, times: IntArray) -> IntArray:
        """Return the number of some rising times in each fold."""
        return np.bincount(self.training.folds[times], minlength=FOLDS)

    @cached_property
    def linear(self) -> tuple[FloatArray, Moments]:
        """The weighted rows of all terms, and their moments."""
        times = self.training.times
        rows = self.rows(times, self.features.terms) * self.weights[times, None]
        return rows, Moments.of(rows, self.counts(times))

    def linear_laws(
        self, name: str, differenced: Sequence[bool], *, shrunk: bool = True
    ) -> list[Scored]:
        """Fit the terms by order, and by shrinkage, with some channels taken as their changes."""
        features, (rows, moments) = self.features, self.linear
        k, size = features.channels, 1 + len(features.terms)
        # Column j of `change` makes regressor or response j out of the columns of the design.
        change, anchors = np.eye(size + k), 1 + np.array(features.anchors)
        for c, anchor in enumerate(np.unique(anchors)):
            change[anchor, [*(1 + np.flatnonzero(anchors == anchor)), size + c]] -= differenced[c]
            if c in features.baselines:
                baseline = 1 + features.baselines[c]
                change[:, baseline], change[baseline, size + c] = 0, -1
        used = np.flatnonzero(change.diagonal()[:size])
        sets = [(change.T @ sums @ change, count) for sums, count in moments.training_sets()]

        def fitted(method: Callable[..., FloatArray], labels: IntArray) -> Scored:
            fits = np.zeros((len(sets), k, size))
            for c in range(k):
                own = np.ix_([*used, size + c], [*used, size + c])
                found = method([(sums[own], count) for sums, count in sets], labels)
                fits[:, c] = found @ change[:size, used].T - change[:size, size + c]
            errors = held_out_errors(rows, moments.counts, fits)
            return self.scored(name, fits, errors, features.terms)[0]

        laws = [fitted(by_order, np.array([0, *features.orders])[used])]
        return [*laws, fitted(by_shrinkage, features.group_numbers(used))] if shrunk else laws

    def scored(
        self,
        name: str,
        coefficients: FloatArray,
        errors: FloatArray,
        terms: Sequence[tuple[int, int]],
        reservoirs: Reservoirs = NO_RESERVOIRS,
        feedback: float = 1.0,
    ) -> tuple[Scored, FloatArray]:
        """Fit the noise around a mean and score the law. Return its held-out means too.

        Args:
            coefficients: (folds + 1, k, P), fitted without each fold and last with all.
            errors: (n, k) errors on held-out rows.
        """
        training, k = self.training, len(self.warps)
        usual = np.maximum(np.abs(errors).mean(axis=0), _LEAST_ERROR)
        effects = np.abs(coefficients[:, :, 1 : 1 + len(terms)]) / usual[:, None]
        # Further reservoirs may join later, and use terms that this one does not.
        idle = (effects.max(axis=(0, 1), initial=0) < _NEGLIGIBLE) & (reservoirs.leaks.size == 0)
        coefficients = np.delete(coefficients, 1 + np.flatnonzero(idle), 2)
        kept = np.array(terms, dtype=np.int64).reshape(-1, 2)[~idle]
        # A row of the inverse Cholesky factor is the regression of one error on those before it.
        covariance = errors.T @ errors / len(errors) + np.diag((_NEGLIGIBLE * usual) ** 2)
        whitener = np.linalg.inv(np.linalg.cholesky(covariance))
        averages, renumbered, error_terms = self.features.only_for(kept)
        usual = np.minimum(usual, MEAN_SIZE / whitener.diagonal())
        law = Autoregression(
            name,
            self._memory(kept, coefficients[-1] / usual[:, None], reservoirs),
            self.warps,
            *averages,
            renumbered,
            error_terms,
            reservoirs,
            coefficients[-1],
            np.eye(k) - whitener / whitener.diagonal()[:, None],
            tuple(provisional_noise(size, error_terms.shape[1] + 2) for size in usual.tolist()),
            feedback,
            self._spans(local=reservoirs.leaks.size > 0),
        )
        folds = np.split(training.scored, np.cumsum(self.counts(training.scored))[:-1])
        parts = [
            replace(law, coefficients=fit).means_and_sizes(training.values, times)
            for fit, times in zip(coefficients, folds, strict=False)
            if len(times)
        ]
        means, sizes = map(np.concatenate, zip(*parts, strict=True))
        law = self.with_noise(law, means, sizes)
        twins = [replace(law, coefficients=fit) for fit in coefficients[:-1]]
        return training.score(law, twins, predictions=law.laws(means, sizes)), means

    def with_noise(
        self, law: Autoregression, means: FloatArray, sizes: FloatArray
    ) -> Autoregression:
        """Return a law with its noise fitted around some means at the scored times."""
        noises = []
        for c, (warp, support) in enumerate(zip(self.warps, self.training.supports, strict=True)):
            outcomes = self.training.values[self.training.scored, c]
            known = ~np.isnan(outcomes)
            lows, highs = (warp(ends) for ends in support.intervals(outcomes[known])[:2])
            given = means[known, c], sizes[known, c], warp(outcomes[known]), (lows, highs)
            noises.append(fit_noise(*given, law.noises[c].usual))
        return replace(law, noises=tuple(noises))

    def _spans(self, *, local: bool) -> FloatArray:
        """Return the (k, 2) ends of the means. A network's are the range that it has learnt."""
        ends = [support.familiar if local else PLAIN.span for support in self.training.supports]
        return np.array(ends)

    def _memory(self, terms: IntArray, effects: FloatArray, reservoirs: Reservoirs) -> int:
        """Return the delay beyond which the terms together hardly move the prediction.

        Args:
            effects: (k, P) coefficients, in usual errors.
        """
        delays = _delays(terms, self.features)
        order = np.argsort(-delays, kind="stable")
        rows = self.table.read(terms[order].tolist(), spread_sample(self.training.times, 500))
        beyond = np.cumsum(rows[:, None] * effects[:, 1 + order], axis=2).std(axis=0).max(axis=0)
        inner = reservoirs.inputs[:, 0].max(initial=1) + 4 * reservoirs.time_constant
        return round(float(max(delays[order][beyond > _NOTICEABLE].max(initial=1), inner)))


def plain_designs(training: Training) -> list[Design]:
    """Return every filter of the values under their likeliest warps, and under straight ones."""
    features = offered_features(len(training.times), training.seasons, training.memory)
    warps = dict.fromkeys(zip(*map(_warps, training.channels), strict=True))
    return [Design(training, own, features) for own in warps]


def held_out_errors(rows: FloatArray, counts: IntArray, coefficients: FloatArray) -> FloatArray:
    """Return the (n, k) errors on rows in the order of their folds, each by its fold's fit."""
    size = coefficients.shape[2]
    parts = zip(np.split(rows, np.cumsum(counts)[:-1]), coefficients, strict=False)
    return np.vstack([part[:, size:] - part[:, :size] @ fit.T for part, fit in parts])


def _warps(channel: Channel) -> list[Warp]:
    """Return the likeliest warp and the straight one, each with room for the channel's atom."""
    (centre, spread), atom = channel.moments, channel.levels.main_atom
    warps = [channel.warp, Warp(shift=centre, scale=spread)]
    if share := np.mean(channel.known == atom):
        # The room that this share takes up in the middle of a normal law.
        warps = [replace(warp, atom=atom, gap=float(ndtri(0.5 + share / 4))) for warp in warps]
    return warps


def _short_errors(warped: FloatArray, times: IntArray) -> FloatArray:
    """Return the (N, k) errors of a short autoregression, fitted at some times."""
    count, k = warped.shape
    earlier = np.arange(count)[:, None] - np.arange(1, 2 + min(SHORT_LAGS, len(times) // 4) // k)
    rows = np.column_stack((np.ones(count), warped[earlier.clip(0)].reshape(count, -1), warped))
    fit = ridge_solution(rows[times].T @ rows[times], 0.0, rows.shape[1] - k)
    return np.asarray(warped - rows[:, :-k] @ fit)


def _delays(terms: IntArray, features: Features) -> FloatArray:
    """Return how many samples back each term looks, on average."""
    delays = np.zeros(2 * features.channels + len(features.averages.gains))
    for j, (source, period, gain) in enumerate(zip(*features.averages, strict=True)):
        own = 1 / gain - 1 if gain and period == 1 else 0
        delays[2 * features.channels + j] = delays[source] + own
    return np.asarray(terms[:, 0] + delays[terms[:, 1]])
