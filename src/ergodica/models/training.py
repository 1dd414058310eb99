"""What a candidate is given, and how its laws are scored on stretches of time held out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol, Self, TypeVar

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.compute.blocks import Run
from ergodica.models.law import Distribution, Law, Shocks, log_densities
from ergodica.models.markov.order import HIGHEST_CHOSEN
from ergodica.models.scores import crps
from ergodica.models.support import Support
from ergodica.models.validation import time_folds
from ergodica.series.channel import Channel
from ergodica.series.values import run_lengths, spread_sample

T = TypeVar("T")

FOLDS = 4
SCORED_STEPS = 64
"""The furthest that laws are tried: for a smooth series, through about two of its cycles."""

_USUAL_STEPS, _DECAYS_AHEAD, _HORIZONS = 24, 12, 8
_MOST_SCORED, _MOST_ORIGINS, _PATHS = 4000, 240, 4  # each gives the loss to about 0.02
_MISSED = -12.0  # nats a channel; a law with a lower density has missed, and how far is no matter


class Scored(NamedTuple):
    """A law fitted to all the data, and how it did when each stretch was held out.

    Attributes:
        log_score: Its mean log density of the next sample, in standard units.
        loss: The mean ln of its CRPS over the steps ahead, less that score for each channel. Both
            are in nats a value: halving a normal law's width takes ln 2 off each.
    """

    law: Law
    log_score: float
    loss: float


class Candidate(Protocol):
    """A kind of law, with its options."""

    def fit(self, training: "Training", run: Run) -> Law | Sequence[Scored]:
        """Return the law of `training.values`. It is then fitted again without each fold.

        A candidate that can share work between those fits returns laws that it has scored itself,
        with `training.score`; or none, if it does not suit the series.
        """


@dataclass(frozen=True, eq=False)
class Training:
    """A series, and the times at which every candidate is fitted and judged.

    Attributes:
        values: (N, k) in the data's units, with NaN where one is missing.
        channels: The traits of each column.
        memory: How many past samples may matter, if that was stated.
        times: The rows that have enough of a past.
        shared: What has been done `once`.
    """

    values: FloatArray
    channels: tuple[Channel, ...]
    memory: int | None
    times: IntArray
    shared: dict[Any, Any] = field(default_factory=dict, init=False)

    @cached_property
    def supports(self) -> tuple[Support, ...]:
        """The values that each channel can take."""
        return tuple(map(Support.of, self.channels))

    @cached_property
    def folds(self) -> IntArray:
        """The fold of each row. Each is one stretch, which exposes a law that drift defeats."""
        rows = np.arange(len(self.values))
        return time_folds(len(self.times), FOLDS, 1)[np.searchsorted(self.times[:-1], rows)]

    @cached_property
    def scored(self) -> IntArray:
        """The times at which the density of the next sample is judged."""
        return spread_sample(self.times, _MOST_SCORED)

    @property
    def wanders(self) -> bool:
        """Whether some channel has no level to which it returns."""
        return any(channel.wanders for channel in self.channels)

    @property
    def differences(self) -> list[tuple[bool, ...]]:
        """Which channels to take as their changes: those that wander, and then all."""
        wandering = tuple(channel.wanders for channel in self.channels)
        return list(dict.fromkeys([wandering, (True,) * len(wandering)]))

    @property
    def seasons(self) -> list[tuple[int, ...]]:
        """Each channel's seasons, as far as the memory allows."""
        return [seasons_within(channel, self.memory) for channel in self.channels]

    def once(self, work: Callable[..., T], *arguments: Any) -> T:
        """Return `work(self, *arguments)`, which is done once for all the candidates that ask."""
        if work not in self.shared:
            self.shared[work] = work(self, *arguments)
        return self.shared[work]  # type: ignore[no-any-return]

    def without(self, fold: int) -> Self:
        """Return the training set with a gap in place of one fold."""
        values = np.where((self.folds == fold)[:, None], np.nan, self.values)
        return replace(self, values=values, times=self.times[self.folds[self.times] != fold])

    def score(
        self,
        law: Law,
        twins: Sequence[Law],
        folds: IntArray | None = None,
        predictions: Sequence[Distribution] | None = None,
    ) -> Scored:
        """Judge a law by its twins, each of which has not seen one fold.

        Args:
            folds: The fold of each row, if they are not `self.folds`.
            predictions: The twins' laws at the scored times, if those are known already.
        """
        folds = self.folds if folds is None else folds
        origins, horizons, shocks = self._trials
        errors = np.empty((len(origins), _PATHS, len(horizons), len(self.channels)))
        logs = np.empty(len(self.scored))
        for fold, twin in enumerate(twins):
            if (own := folds[origins] == fold).any():
                draws = twin.draw(self.values, origins[own], shocks.part(own), self.supports)
                errors[own] = draws[:, :, horizons - 1]
            if predictions is None and (own := folds[self.scored] == fold).any():
                laws = twin.predict(self.values, self.scored[own])
                logs[own] = log_densities(laws, self.values[self.scored[own]], self.supports)
        if predictions is not None:
            logs = log_densities(predictions, self.values[self.scored], self.supports)
        outcomes = self.values[origins[:, None, None] + horizons - 1]
        return Scored(law, *self._scores(logs, errors, outcomes))

    def _scores(
        self, logs: FloatArray, draws: FloatArray, outcomes: FloatArray
    ) -> tuple[float, float]:
        spreads = np.array([support.spread for support in self.supports])
        logs = logs + ~np.isnan(self.values[self.scored]) @ np.log(spreads)
        log_score = float(np.logaddexp(logs, _MISSED * len(spreads)).mean())
        # A path that is off by more than the whole range has missed too.
        ranges = np.ptp(np.array([support.seen for support in self.supports]).T / spreads, axis=0)
        with np.errstate(all="ignore"):
            errors = np.fmax(np.fmin((draws - outcomes) / spreads, ranges), -ranges)
        known = ~np.isnan(outcomes[:, 0])
        scores = (crps(errors.swapaxes(0, 1), independent=True) * known).sum(axis=0)
        # Errors that no test can tell from none are all alike.
        scores = scores / np.maximum(known.sum(axis=0), 1) + np.exp(_MISSED)
        return log_score, float(np.log(scores).mean()) - log_score / len(spreads)

    @cached_property
    def _trials(self) -> tuple[IntArray, IntArray, Shocks]:
        """The origins of trial paths, the steps at which they are scored, and their shocks."""
        ahead = run_lengths(np.fmax.reduce(self.values, axis=1)[::-1])[::-1][self.times]
        wanted = min(max(_USUAL_STEPS, _DECAYS_AHEAD * self.channels[0].decay), SCORED_STEPS)
        longest = int(max(min(wanted, np.median(ahead), len(self.times) / FOLDS / 2), 1))
        horizons = np.unique(np.geomspace(1, longest, _HORIZONS).round().astype(np.int64))
        origins = spread_sample(self.times[ahead >= longest], _MOST_ORIGINS)
        shape = (len(origins), _PATHS, longest, len(self.channels))
        return origins, horizons, Shocks.random(shape, np.random.default_rng(0))


def seasons_within(channel: Channel, memory: int | None) -> tuple[int, ...]:
    """Return those seasons of a channel that a stated memory reaches. A few lags hold any."""
    if memory is not None and memory <= HIGHEST_CHOSEN:
        return ()
    return tuple(period for period in channel.seasons if period <= (memory or period))


def scored_laws(candidate: Candidate, training: Training, run: Run) -> Sequence[Scored]:
    """Return the laws of a candidate, with their scores."""
    if not isinstance(fitted := candidate.fit(training, run), Law):
        return fitted
    twins = [candidate.fit(training.without(fold), run) for fold in range(FOLDS)]
    return [training.score(fitted, [twin for twin in twins if isinstance(twin, Law)])]
