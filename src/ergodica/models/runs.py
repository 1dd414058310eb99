"""Long free runs of a model, kept like its data."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.models.model import Member, Model
from ergodica.models.predictive import Shocks
from ergodica.models.support import Support
from ergodica.models.validation import settled_times
from ergodica.series.seasons import autocorrelation
from ergodica.series.time_scales import decay_time

_LEAST_BLOCK, _MOST_BLOCK = 64, 16_384  # steps; short ones waste little when they stray
_TRIAL_STEPS = 80_000
_LEAST_SPELL = 100  # steps between strays, on average; a trial with more is cut short
_LIKE_THE_DATA = 0.06  # the widest gap between a trial run's distribution function and theirs


class Runner:
    """Draws runs of the heaviest member of a model that does not drift away from its data."""

    def __init__(self, model: Model, generator: np.random.Generator) -> None:
        self.model, self.generator = model, generator
        self.strays = 0  # in the runs so far

    def run(self, steps: int, history: FloatArray | None = None) -> FloatArray:
        """Return (steps, k) values after a history, or after a random time of the data."""
        model, member = self.model, self.member
        history = self._random_past() if history is None else history[-model.reach :]
        if model.is_outside(history[-1]) and not model.wanders:
            member = model.members[int(model.outside_weights.argmax())]
        run, strays = self._guarded(member, history, steps, self.generator, math.inf)
        self.strays += strays
        return run

    @cached_property
    def member(self) -> Member:
        """The heaviest member whose trial run is like the data, or else the one most like them."""
        model, gaps = self.model, {}
        ranked: list[Member] = [model.members[i] for i in np.argsort(-model.weights, kind="stable")]
        if model.wanders:
            return ranked[0]
        # A linear law matches what is compared here by construction, so it needs a weight too.
        if not any(m.is_linear and w for m, w in zip(model.members, model.weights, strict=True)):
            ranked = [member for member in ranked if not member.is_linear]
        for member in ranked if len(ranked) > 1 else ():
            steps = _TRIAL_STEPS // (1 if member.is_linear else 10)
            past, generator = model.values[: self._times[-1] + 1], np.random.default_rng(0)
            run, strays = self._guarded(member, past, steps, generator, steps / _LEAST_SPELL)
            # Copies of the data pass the comparison too easily.
            copied = strays and strays * model.stretches(member).copied / len(run)
            gaps[member] = (
                _unlikeness(model.filled[-_TRIAL_STEPS:], run[len(run) // 4 :]) + copied / 4
            )
            if gaps[member] <= _LIKE_THE_DATA:
                break
        return min(gaps, key=gaps.__getitem__, default=ranked[0])

    def _guarded(
        self,
        member: Member,
        history: FloatArray,
        steps: int,
        generator: np.random.Generator,
        most_strays: float,
    ) -> tuple[FloatArray, int]:
        """Return a run that the data carry past each stray, and their number, up to a limit.

        Drawing a stray again would be biased: the run would shun the rare events that it finds
        hard.
        """
        model = self.model
        rules = (model.supports_after(history), model.limits_after(history))
        run, past = np.empty((steps, model.channels)), history[-member.reach :]
        stretches = None if member.is_linear else model.stretches(member)
        done, strays, block = 0, 0, 4 * _LEAST_BLOCK
        while done < steps and strays < most_strays:
            least = 2 * stretches.span if stretches else member.reach
            drawn = _drawn(member, past, min(max(block, least), steps - done), *rules, generator)
            if stretches and (stray := stretches.first_stray(drawn)):
                (kept, time), data = stray, stretches.values
                end = time + stretches.copied
                drawn = np.vstack((drawn[:kept], data[time:end]))[: steps - done]
                past, block, strays = data[:end], max(block // 4, _LEAST_BLOCK), strays + 1
            else:
                past, block = np.vstack((past, drawn)), min(2 * block, _MOST_BLOCK)
            run[done : done + len(drawn)] = drawn
            done, past = done + len(drawn), past[-member.reach :]
        return run[:done], strays

    @cached_property
    def _times(self) -> IntArray:
        return settled_times(self.model.values[:, 0], self.model.memory, 0.3)

    def _random_past(self) -> FloatArray:
        time = int(self._times[0] if self.model.wanders else self.generator.choice(self._times))
        return self.model.values[max(time - self.model.reach, 0) : time]


def _drawn(
    member: Member,
    past: FloatArray,
    steps: int,
    supports: Sequence[Support],
    limits: FloatArray,
    generator: np.random.Generator,
) -> FloatArray:
    shape = (1, 1, steps, past.shape[1])
    shocks = Shocks(generator.random(shape), generator.standard_normal(shape))
    return np.asarray(member.draw(past, np.array([len(past)]), shocks, supports, limits)[0, 0])


def _unlikeness(data: FloatArray, run: FloatArray) -> float:
    """Return the largest gap between distribution functions, or half that of correlations.

    The share of the commonest value, such as the dry days, is plain to see. It counts
    threefold, so that a run which passes has it to two percentage points.
    """
    gaps = []
    for pair in zip(data.T, run.T, strict=True):
        places = np.quantile(pair[0], np.linspace(0, 1, 101))
        seen, drawn = (np.searchsorted(np.sort(each), places, "right") / len(each) for each in pair)
        lags = min(4 * decay_time(pair[0]), len(data) // 8, len(run) // 8) + 1
        memories = [autocorrelation(each)[:lags] for each in pair]
        gaps += [np.abs(seen - drawn).max(), np.abs(memories[0] - memories[1]).max() / 2]
        levels, counts = np.unique(pair[0], return_counts=True)
        gaps.append(3 * abs(counts.max() / len(data) - np.mean(pair[1] == levels[counts.argmax()])))
    return float(max(gaps))
