"""A Markov model: a law of any shape for the next value, given only the last few."""

from dataclasses import dataclass

import numpy as np

from ergodica.compute.blocks import Run
from ergodica.models.autoregressive.probes import run_probes
from ergodica.models.markov.axis import Axis
from ergodica.models.markov.mixture import MarkovMixture
from ergodica.models.markov.order import (
    HIGHEST_CHOSEN,
    choose_order,
    fit_delay_vectors,
    vectors_needed,
)
from ergodica.models.training import Scored, Training
from ergodica.models.trial import runs_alone
from ergodica.series.values import vector_times


@dataclass(frozen=True)
class MarkovModel:
    """The laws that the default density is made of, for one channel that keeps to its range."""

    def fit(self, training: Training, run: Run) -> list[Scored]:
        """Return the mixture of the best order, unless a flow's long memory leaves it behind.

        If that cannot run on its own, the one of the next lower order comes too.
        """
        channel, probes = training.channels[0], training.once(run_probes, run)
        if (
            len(training.channels) > 1
            or training.wanders
            or (probes.needs_memory and channel.is_flow)
        ):
            return []
        axis = Axis.of(training.values[:, 0])
        highest = min(HIGHEST_CHOSEN, training.memory or HIGHEST_CHOSEN)
        order = choose_order(axis, 1, highest, run)[0]
        laws = _of_order(training, axis, order, run)
        if laws and order > 1 and not runs_alone(laws[0].law, training):
            laws += _of_order(training, axis, order - 1, run)
        return laws


def _of_order(training: Training, axis: Axis, order: int, run: Run) -> list[Scored]:
    times = np.intersect1d(vector_times(training.values, order + 1, 1) + order, training.times)
    if len(times) < vectors_needed(order + 1):
        return []
    stack = fit_delay_vectors(axis, axis.vectors(order, 1, times - order), run)
    law = MarkovMixture.of([stack], np.empty(0), 1)
    twins = [MarkovMixture.of([stack], np.empty(0), 1, f) for f in range(stack.fold_count)]
    folds = stack.folds[np.searchsorted(times[:-1], np.arange(len(training.values)))]
    return [training.score(law, twins, folds)]
