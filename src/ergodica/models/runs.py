"""Free runs of a model, by a member that can run on its own."""

from weakref import WeakKeyDictionary

import numpy as np

from ergodica.arrays import FloatArray
from ergodica.models.law import Law
from ergodica.models.model import Model, finite
from ergodica.models.trial import LEAST_STEPS, LIKE_THE_DATA, LOST, run_of, trial, unlikeness
from ergodica.models.validation import settled_times

_trials: WeakKeyDictionary[Model, dict[int, float]] = WeakKeyDictionary()


def free_run(
    model: Model, steps: int, generator: np.random.Generator, history: FloatArray | None = None
) -> FloatArray:
    """Return (steps, k) values after a history, or after a random time of the data."""
    if history is None:
        rows = np.fmax.reduce(model.values, axis=1)
        times = settled_times(rows, model.memory) if model.memory else np.ones(1, np.int64)
        history = model.values[: times[0] if model.wanders else generator.choice(times)]
    able = list(range(len(model.members)))
    while True:
        runner = _runner(model, able)
        run = run_of(_laws(model, runner), history, model.supports_after(history), steps, generator)
        able.remove(runner)
        # A run that is longer than the trial may lose its way later, and then gives way too.
        if not (able and steps > 2 * LEAST_STEPS and _can_be_judged(model)):
            return finite(run)
        gap = unlikeness(model.values[:: model.delay], run[-LEAST_STEPS :: model.delay])
        if gap < LOST or gap <= min(_trial(model, other) for other in able):
            return finite(run)


def lasting_weights(model: Model) -> FloatArray:
    """Return the members' weights far ahead, where those that lose their way in a run have none."""
    if not _can_be_judged(model):
        return model.weights
    holds = [weight and _trial(model, i) < LOST for i, weight in enumerate(model.weights)]
    if not any(holds):
        return np.eye(1, len(holds), _runner(model, list(range(len(holds))))).ravel()
    weights = model.weights * holds
    return model.weights if np.array_equal(weights, model.weights) else weights / weights.sum()


def _can_be_judged(model: Model) -> bool:
    """Whether there is a choice of members, and one run should cover all the data."""
    return len(model.members) > 1 and not model.wanders and model.closed_classes == 1


def _runner(model: Model, among: list[int]) -> int:
    """Return the heaviest member whose trial run is like the data, or else the one most like it."""
    ranked = sorted(among, key=lambda index: -model.weights[index])
    if len(ranked) == 1 or not _can_be_judged(model):
        return ranked[0]
    # A linear law matches what is compared here by construction, so it needs a weight too.
    able = [i for i in ranked if model.weights[i] or model.members[i].is_local]
    for index in able:
        if _trial(model, index) <= LIKE_THE_DATA:
            return index
    able = [index for index in able if _trial(model, index) < LOST]
    return min(able or ranked, key=lambda index: _trial(model, index))


def _trial(model: Model, index: int) -> float:
    if index not in (known := _trials.setdefault(model, {})):
        known[index] = trial(_laws(model, index), model.values, model.supports)
    return known[index]


def _laws(model: Model, index: int) -> tuple[Law, Law]:
    return model.members[index], model.members[model.outside_weights.argmax()]
