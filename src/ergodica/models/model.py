"""The fitted law of the next sample given the past."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import field
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.checks import MAX_MEMORY
from ergodica.compute.blas import serial_blas
from ergodica.errors import InputError
from ergodica.models.law import Distribution, Law, Shocks, log_densities
from ergodica.models.support import Support, is_outside
from ergodica.models.training import Candidate
from ergodica.results import UNSAVED, Result, result
from ergodica.series.series import Series
from ergodica.series.values import carried_forward

_TIMES_PER_BLOCK = 8192
# Work is counted in updates of one unit of a network. A step of any other law counts for little,
# so that only memory limits its paths: to two million values.
_STEP_IN_UNITS, _AFFORDABLE_UNITS = 5, 1e7


@result
class Model(Result):
    """The law of the next sample given the past: a weighted mixture of fitted laws.

    `fit` makes one. `forecast`, `simulate`, `log_score` and `check_model` take it. Each path ahead
    follows one member, drawn by its weight.

    Attributes:
        members: The laws.
        weights: Their shares, which sum to 1.
        outside_weights: Their shares after a value beyond the range seen. Only laws that can
            extrapolate have any.
        supports: The values that each channel can take.
        wanders: Whether some channel trends or drifts, and need not return to its range.
        data: The series behind it, (N,) or (N, k), with NaN for gaps.
        labels: Each channel's name, with its unit.
        sample_interval: The time between samples, if known.
        time_unit: Its unit, or "".
        end_time: The time of the last sample: a number, an ISO 8601 date, or None.
        surprise: The weight of a broad law, Student's with two degrees of freedom about the last
            value, which keeps every log score finite.
        delay: The samples in one step of its forecasts and runs: 1, but for a density's.
        edges: The cells on which its forecasts give their masses, if it is a density's.
        closed_classes: How many sets of values its runs never leave.
        omissions: What was left out of the data as given, which calls that use it must name.
        candidates: Those that `fit` was given in place of its own. They are not saved.
    """

    members: tuple[Law, ...]
    weights: FloatArray
    outside_weights: FloatArray
    supports: tuple[Support, ...]
    wanders: bool
    data: FloatArray
    labels: tuple[str, ...]
    sample_interval: float | None = None
    time_unit: str = ""
    end_time: float | str | None = None
    surprise: float = 0.0
    delay: int = 1
    edges: FloatArray | None = None
    closed_classes: int = 1
    omissions: tuple[str, ...] = ()
    candidates: Sequence[Candidate] | None = field(default=None, metadata=UNSAVED)

    headline = ("channels", "memory", "description")
    derived = ("channels", "memory", "description")
    bulky = ("members", "weights", "outside_weights", "supports", "data", "edges", "candidates")

    def validate(self) -> None:
        """Raise `ValueError` if the fields contradict each other."""
        for weights in (self.weights, self.outside_weights):
            if weights.shape != (len(self.members),) or not (
                (weights >= 0).all() and np.isclose(weights.sum(), 1)
            ):
                raise ValueError("the weights must be a share for each member")
        columns = () if self.channels == 1 else (self.channels,)
        counts = {len(self.labels), *(getattr(m, "channels", self.channels) for m in self.members)}
        if counts != {self.channels} or self.data.ndim == 0 or self.data.shape[1:] != columns:
            raise ValueError("the members, labels and data must have the same channels")
        if (
            not np.isfinite(self.data).any()
            or np.isinf(self.data).any()
            or not 0 <= self.surprise < 1
        ):
            raise ValueError("the data must be finite, and the surprise a share")
        spans = (self.delay, *(member.memory for member in self.members))
        if not 0 < self.delay <= max(spans) <= len(self.data) + 2 * MAX_MEMORY:
            raise ValueError("a model cannot remember more than it has seen")

    @property
    def channels(self) -> int:
        """The number of columns that are modelled together."""
        return len(self.supports)

    @property
    def memory(self) -> int:
        """The past samples that two thirds of the weight need. Averages may reach further back."""
        memories = [member.memory for member in self.members]
        return int(np.quantile(memories, 2 / 3, weights=self.weights, method="inverted_cdf"))

    @property
    def reach(self) -> int:
        """The number of past samples that can matter at all."""
        return max(1, *(member.reach for member in self.members))

    @property
    def shares(self) -> dict[str, float]:
        """The weight of each kind of law, largest first."""
        shares: dict[str, float] = {}
        for member, weight in zip(self.members, self.weights.tolist(), strict=True):
            shares[member.name] = shares.get(member.name, 0.0) + weight
        return {
            name: shares[name] for name in sorted(shares, key=lambda n: -shares[n]) if shares[name]
        }

    @property
    def description(self) -> str:
        """The kinds of law and their weights, in words."""
        return ", ".join(f"{name} ({share:.0%})" for name, share in self.shares.items())

    @property
    def values(self) -> FloatArray:
        """The data as (N, k)."""
        return self.data.reshape(len(self.data), -1)

    @cached_property
    def spreads(self) -> FloatArray:
        """The (k,) standard deviations of the data."""
        return np.array([support.spread for support in self.supports])

    def as_model(self) -> Self:
        """Return itself; a density returns its law."""
        return self

    def refit(self, series: Series) -> "Model":
        """Return a model of another series, fitted as this one was."""
        from ergodica.models.fitting import fit

        return fit(series, memory=self.settings.get("stated_memory"), candidates=self.candidates)

    def affordable_paths(self, steps: int, fewest: int, most: int) -> int:
        """Return an even number of paths of so many samples that take a moment to draw."""
        cost = _STEP_IN_UNITS * self.channels + self.weights @ [m.units for m in self.members]
        return 2 * (int(np.clip(_AFFORDABLE_UNITS / (cost * max(steps, 1)), fewest, most)) // 2)

    def supports_after(self, history: FloatArray) -> list[Support]:
        """Return the supports, less whatever rule a history breaks."""
        recent = history[-self.reach :].T
        return [s.admitting(column) for s, column in zip(self.supports, recent, strict=True)]

    def log_densities(self, values: FloatArray, times: IntArray, samples: FloatArray) -> FloatArray:
        """Return ln p of (n, k) samples, each as the one at its time in a series of `values`."""
        logs = np.full(len(times), -np.inf)
        last = np.column_stack([carried_forward(column)[times - 1] for column in values.T])
        with np.errstate(divide="ignore", over="ignore"):
            for block, weights, laws in self._laws(values, times):
                own = np.log(weights) + log_densities(laws, samples[block], self.supports)
                logs[block] = np.logaddexp(logs[block], own)
            offsets = np.minimum(np.abs(samples - last) / self.spreads, 1e300)
            broad = np.nansum(
                -3 * np.log(np.hypot(math.sqrt(2), offsets)) - np.log(self.spreads), 1
            )
            shares = np.log([1 - self.surprise, self.surprise])
        return np.asarray(np.logaddexp(shares[0] + logs, shares[1] + broad))

    def ranks(self, values: FloatArray, times: IntArray, supports: Sequence[Support]) -> FloatArray:
        """Return the (n, k) probabilities below the values at some times, ties broken at random."""
        ranks = np.zeros((len(times), self.channels))
        uniforms = np.random.default_rng(0).random(ranks.shape)
        for block, weights, laws in self._laws(values, times):
            for c, (law, support) in enumerate(zip(laws, supports, strict=True)):
                low, high = map(law.cdf, support.intervals(values[times[block], c])[:2])
                ranks[block, c] += weights * (low + uniforms[block, c] * (high - low))
        return ranks

    def paths(
        self,
        values: FloatArray,
        origins: IntArray,
        steps: int,
        count: int,
        weights: FloatArray | None = None,
    ) -> FloatArray:
        """Return (origins, count, steps, k) continuations of the rows before each rising origin.

        The count is even. The shocks follow a fixed design, so no seed is needed, and more steps
        leave the earlier ones as they were.

        Args:
            weights: In place of the members' own.
        """
        start = max(int(origins[0]) - self.reach, 0)
        values, origins = values[start : origins[-1]], origins - start
        outside, supports = (
            is_outside(self.supports, values[origins - 1]),
            self.supports_after(values),
        )
        draws = np.empty((len(origins), count, steps, self.channels))
        inside_weights = self.weights if weights is None else weights
        for own, shares in ((~outside, inside_weights), (outside, self.outside_weights)):
            ends = 2 * np.rint(np.cumsum(np.append(0, shares)) * count / 2).astype(np.int64)
            for seed, (first, last) in enumerate(pairwise(ends.tolist())):
                if own.any() and first < last:
                    shape = (int(own.sum()), last - first, steps, self.channels)
                    shocks, member = Shocks.stratified(shape, seed), self.members[seed]
                    draws[own, first:last] = member.draw(values, origins[own], shocks, supports)
        return finite(draws)

    def _laws(
        self, values: FloatArray, times: IntArray
    ) -> Iterator[tuple[slice, FloatArray, Sequence[Distribution]]]:
        """Yield each member's weights and laws at each block of rising times."""
        outside = is_outside(self.supports, values[times - 1])
        # Nothing is carried across a gap that is longer than the reach.
        breaks = np.flatnonzero(np.diff(times) > max(self.reach, _TIMES_PER_BLOCK)) + 1
        starts = np.union1d(breaks, np.arange(0, len(times), _TIMES_PER_BLOCK))
        for block in map(slice, starts, [*starts[1:], len(times)]):
            for member, usual, other in zip(
                self.members, self.weights, self.outside_weights, strict=True
            ):
                if (weights := np.where(outside[block], other, usual)).any():
                    with serial_blas():
                        laws = member.predict(values, times[block])
                    yield block, weights, laws


def finite(draws: FloatArray) -> FloatArray:
    """Return (..., steps, k) draws, or refuse so many steps of a growth that overflows."""
    if (lost := ~np.isfinite(draws)).any():
        step = int(np.nonzero(lost)[-2].min()) + 1
        raise InputError(f"the model grows past the largest number by step {step:,}; ask for fewer")
    return draws
