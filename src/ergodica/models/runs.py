"""Free runs of a model, and which of its members can run on their own."""

from weakref import WeakKeyDictionary

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.models.law import Law, Shocks
from ergodica.models.model import Model, finite
from ergodica.models.validation import settled_times
from ergodica.series.periods import autocorrelation
from ergodica.series.time_scales import decay_time
from ergodica.series.values import PARTS

_BLOCK = 65_536  # steps drawn at once
_TRIAL_STEPS = 8000  # of a network; other laws are cheap, and get ten times as many
# The widest gap between the distribution functions of a trial run and of the data, within which
# the run is like them, and beyond which it has settled somewhere else.
_LIKE_THE_DATA, _LOST = 0.06, 0.25

_unlikeness: WeakKeyDictionary[Model, dict[int, float]] = WeakKeyDictionary()


def free_run(
    model: Model, steps: int, generator: np.random.Generator, history: FloatArray | None = None
) -> FloatArray:
    """Return (steps, k) values after a history, or after a random time of the data."""
    if history is None:
        times = _settled(model) if model.memory else np.ones(1, np.int64)
        history = model.values[: times[0] if model.wanders else generator.choice(times)]
    member = model.members[_runner(model)]
    # A law that cannot extrapolate takes over once another has brought the run within its range.
    lead = np.empty((0, model.channels))
    if member.is_local and model.is_outside(history[-1]):
        lead = _run(
            model,
            model.members[model.outside_weights.argmax()],
            history,
            min(steps, _TRIAL_STEPS),
            generator,
        )
        lead = lead[: int(np.argmin(np.append(model.is_outside(lead), False))) + member.memory]
    rest = _run(
        model, member, np.vstack((history[-model.reach :], lead)), steps - len(lead), generator
    )
    return finite(np.vstack((lead, rest)) if len(lead) else rest)


def lasting_weights(model: Model) -> FloatArray:
    """Return the members' weights far ahead, where those that lose their way in a run have none."""
    if model.wanders or len(model.members) == 1:
        return model.weights
    holds = [weight and _trial(model, i) < _LOST for i, weight in enumerate(model.weights)]
    weights = model.weights * holds if any(holds) else np.eye(len(holds))[_runner(model)]
    return model.weights if np.array_equal(weights, model.weights) else weights / weights.sum()


def _runner(model: Model) -> int:
    """Return the heaviest member whose trial run is like the data, or else the one most like it."""
    ranked = np.argsort(-model.weights, kind="stable").tolist()
    # A linear law matches what is compared here by construction, so it needs a weight too.
    able = [i for i in ranked if model.weights[i] or model.members[i].is_local]
    if model.wanders or len(ranked) == 1:
        return int(ranked[0])
    for index in able:
        if _trial(model, index) <= _LIKE_THE_DATA:
            return int(index)
    best = min(able, key=lambda index: _trial(model, index))
    return int(best if _trial(model, best) < _LOST else min(ranked, key=lambda i: _trial(model, i)))


def _trial(model: Model, index: int) -> float:
    """Return how unlike the data a member's run is."""
    if index not in (known := _unlikeness.setdefault(model, {})):
        member, past = model.members[index], model.values[: _settled(model)[-1] + 1]
        steps = _TRIAL_STEPS * (1 if member.is_local else 10)
        run = _run(model, member, past, steps, np.random.default_rng(0))
        pairs = zip(model.values[-steps:].T, run[steps // 4 :].T, strict=True)
        gaps = [_gap(*pair) for pair in pairs] if np.isfinite(run).all() else [1.0]
        known[index] = max(gaps)
    return known[index]


def _run(
    model: Model, member: Law, history: FloatArray, steps: int, generator: np.random.Generator
) -> FloatArray:
    supports, past = model.supports_after(history), history[-model.reach :]
    (first, second), run = generator.spawn(2), np.empty((steps, model.channels))
    for start in range(0, steps, _BLOCK):
        shape = (1, 1, *run[start : start + _BLOCK].shape)
        shocks = Shocks(first.random(shape), second.standard_normal(shape))
        run[start : start + _BLOCK] = member.draw(past, np.array([len(past)]), shocks, supports)[
            0, 0
        ]
        past = np.vstack((past, run[start : start + _BLOCK]))[-model.reach :]
    return run


def _settled(model: Model) -> IntArray:
    return settled_times(np.fmax.reduce(model.values, axis=1), model.memory)


def _gap(data: FloatArray, run: FloatArray) -> float:
    """Return the largest gap between distribution functions, or half that of correlations.

    The share of the commonest value, such as the dry days, is plain to see, and counts threefold.
    """
    known = data[~np.isnan(data)]
    levels, counts = np.unique(known, return_counts=True)
    drawn = np.searchsorted(np.sort(run), levels, "right") / len(run)
    lags = min(4 * decay_time(data), len(known) // PARTS, len(run) // PARTS) + 1
    memories = [
        autocorrelation(each / (np.nanmax(np.abs(each)) or 1))[:lags] for each in (data, run)
    ]
    ties = abs(counts.max() / len(known) - np.mean(run == levels[counts.argmax()]))
    shares = np.abs(counts.cumsum() / len(known) - drawn).max()
    return float(max(shares, np.abs(memories[0] - memories[1]).max() / 2, 3 * ties))
