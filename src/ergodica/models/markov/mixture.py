"""A stack of laws of a short past, as a member of a model."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import cast

import numpy as np

from ergodica.arrays import GOLDEN, FloatArray, IntArray
from ergodica.models.law import Law, Shocks, WarpedNormals
from ergodica.models.markov.candidates import Stack
from ergodica.models.markov.counts import Counts
from ergodica.models.markov.experts import Experts
from ergodica.models.markov.paths import Paths, delayed_pasts, interleaved
from ergodica.models.markov.regression import Regression
from ergodica.models.support import Recorder, Support, recorder_of
from ergodica.results import Stored
from ergodica.series.transforms import Warp

_STEPS_ON_ONE_LAW = 64  # changing law at every step would be exact, and fifty times slower


@dataclass(frozen=True, eq=False)
class Component(Stored):
    """One law of warped values. It applies after a value in `domain`."""

    weight: float
    warp: Warp
    law: Regression | Experts | Counts
    domain: tuple[float, float] = (-math.inf, math.inf)


@dataclass(frozen=True, eq=False)
class MarkovMixture(Law):
    """The law of a value given the `memory / delay` before it, `delay` samples apart.

    A past value beyond the `span` says no more than one at its end.
    """

    name: str
    memory: int
    delay: int
    components: tuple[Component, ...]
    span: tuple[float, float]

    kind = "markov-model"

    @staticmethod
    def of(
        stacks: Sequence[Stack],
        borders: FloatArray,
        delay: int,
        fold: int | None = None,
    ) -> "MarkovMixture":
        """Return the mixture of stacks, each for the values between two successive borders.

        It has the laws that were fitted without one fold, or else the mean of all.
        """
        ends = [-math.inf, *borders.tolist(), math.inf]
        components = tuple(
            Component(
                entry.weight / len(entry.laws),
                entry.warps[-1].of_original(stack.axis.centre, stack.axis.scale),
                cast(Regression | Experts | Counts, law),
                (ends[index], ends[index + 1]),
            )
            for index, stack in enumerate(stacks)
            for entry in stack.entries
            for law in (entry.laws if fold is None else [entry.laws[fold]])
        )
        order = len(stacks[0].warps) - 1
        first, last = stacks[0].axis, stacks[-1].axis
        span = first.centre + first.scale * first.low, last.centre + last.scale * last.high
        return MarkovMixture(
            f"Markov model of order {order}", order * delay, delay, components, span
        )

    def validate(self) -> None:
        """Refuse laws that would lead a kernel out of bounds."""
        if not (0 < self.delay <= self.memory and self.components):
            raise ValueError("a Markov model needs a memory, a delay and laws")
        if self.memory % self.delay or not all(c.law.takes(self.order) for c in self.components):
            raise ValueError("the laws do not fit the order")

    @property
    def order(self) -> int:
        """How many past values it reads."""
        return self.memory // self.delay

    @property
    def channels(self) -> int:
        """The number of columns that it models."""
        return 1

    @property
    def is_local(self) -> bool:
        """Its curves are level beyond the range of its data."""
        return True

    def predict(self, values: FloatArray, times: IntArray) -> list[WarpedNormals]:
        """Return the law at each time; see `Law`."""
        pasts, parts = delayed_pasts(values, times, self.order, self.delay), []
        for component, weights in zip(self.components, self._weights(pasts), strict=True):
            normals = component.law(self._warped(component, pasts))
            parts.append((component.warp, replace(normals, weights=normals.weights * weights)))
        return [WarpedNormals(parts)]

    def draw(
        self, values: FloatArray, origins: IntArray, shocks: Shocks, supports: Sequence[Support]
    ) -> FloatArray:
        """Return continuations from each origin; see `Law`."""
        chains = partial(self._chains, cache(lambda warp: recorder_of([warp], supports)))
        return interleaved(chains, values, origins, shocks, self.order, self.delay)

    def _chains(
        self, recorder: Callable[[Warp], Recorder], pasts: FloatArray, shocks: Shocks
    ) -> FloatArray:
        chains = np.vstack((pasts, np.empty(shocks.normals.shape)))
        below = np.cumsum(self._weights(pasts), axis=0)[:-1]
        offset = (
            shocks.uniforms[0, 0] * _STEPS_ON_ONE_LAW**2
        )  # its later digits, which pick nothing else
        for block, start in enumerate(range(0, len(shocks.normals), _STEPS_ON_ONE_LAW)):
            turns = (offset + (np.arange(pasts.shape[1]) + block) * GOLDEN) % 1
            chosen, now = (turns >= below).sum(axis=0), slice(start, start + _STEPS_ON_ONE_LAW)
            for index in set(chosen.tolist()):
                component, own = self.components[index], chosen == index
                recent = self._warped(component, chains[start : start + self.order, own])
                picks, scores = shocks.part((now, own))
                draws, span = np.empty(picks.shape), component.warp(np.array(self.span))
                component.law.advance(
                    Paths(recent, picks, scores, recorder(component.warp), span, draws)
                )
                chains[self.order :][now, own] = draws
        return chains[self.order :]

    def _weights(self, pasts: FloatArray) -> FloatArray:
        """Return the (components, n) weights after each past."""
        last = pasts[-1]
        weights = np.array(
            [c.weight * ((last >= c.domain[0]) & (last < c.domain[1])) for c in self.components]
        )
        return np.asarray(weights / np.maximum(weights.sum(axis=0), 1e-300))

    def _warped(self, component: Component, pasts: FloatArray) -> FloatArray:
        return np.ascontiguousarray(component.warp(np.clip(pasts, *self.span)))
