"""Fit stacks of each short order to a series, and offer the best as a candidate."""

from dataclasses import replace

import numpy as np

from ergodica.compute.blocks import Run
from ergodica.models.markov.axis import Axis
from ergodica.models.markov.mixture import MarkovMixture
from ergodica.models.markov.order import (
    HIGHEST_CHOSEN,
    choose_order,
    fit_delay_vectors,
    vectors_needed,
)
from ergodica.models.stacking import Candidate, Trial

# Nats a value. The full search gains up to about this much on the quick one, so a quick fit that is
# further behind the other candidates cannot catch up.
_WITHIN_REACH = 0.15


def markov_candidates(trial: Trial, rival: float, memory: int | None, run: Run) -> list[Candidate]:
    """Return the best stack for one channel, if it nears a rival's mean held-out log density."""
    axis = Axis.of(trial.values[:, 0])
    choice = choose_order(axis, 1, min(HIGHEST_CHOSEN, memory or HIGHEST_CHOSEN), run)
    order = choice.order
    pasts = axis.values[trial.times[:, None] - np.arange(order + 1)]
    times = trial.times[(trial.times >= order) & ~np.isnan(pasts).any(axis=1)]
    too_few = len(times) < vectors_needed(order + 1)
    if too_few or max(choice.scores, default=-np.inf) < rival - _WITHIN_REACH:
        return []
    stack = fit_delay_vectors(axis, order, 1, times - order, run)
    member = MarkovMixture.of([(stack, axis)], np.empty(0), 1)
    nearest = np.minimum(np.searchsorted(times, np.arange(len(trial.values))), len(times) - 1)
    held_out = replace(member, folds=stack.folds[nearest])
    return [trial.candidate(member, held_out, held_out.predict(trial.values, trial.scored))]
