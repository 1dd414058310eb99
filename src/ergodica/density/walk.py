"""A density's cells as one more model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from ergodica.arrays import FloatArray, IntArray
from ergodica.compute.kernels import lean_kernel
from ergodica.density.chain import chain_of
from ergodica.density.predictive import AfterPasts, Predictor
from ergodica.density.result import Density
from ergodica.models.law import Law, Shocks
from ergodica.models.markov.paths import delayed_pasts, interleaved
from ergodica.models.model import Model
from ergodica.models.support import Support
from ergodica.series.series import default_labels


@dataclass(frozen=True, eq=False)
class CellChain(Law):
    """The law that draws a cell from p(next | past), and then a value uniformly within it."""

    density: Density

    name, kind = "Markov chain on cells", "cell-chain"

    def __post_init__(self) -> None:
        object.__setattr__(self, "memory", self.density.order * self.density.delay)

    @cached_property
    def predictor(self) -> Predictor:
        """What gives the law of the next value after any past."""
        return Predictor(self.density)

    def predict(self, values: FloatArray, times: IntArray) -> list[AfterPasts]:
        """Return the law at each time; see `Law`."""
        pasts = delayed_pasts(values, times, self.density.order, self.density.delay)
        return [AfterPasts(self.predictor, pasts.T)]

    def draw(
        self, values: FloatArray, origins: IntArray, shocks: Shocks, supports: Sequence[Support]
    ) -> FloatArray:
        """Return continuations from each origin; see `Law`."""
        order, delay = self.density.order, self.density.delay
        return interleaved(self._chains, values, origins, shocks, order, delay)

    def masses(self, values: FloatArray, steps: int) -> FloatArray:
        """Return the (steps, bins) masses after a history, by a pass over the cells for each."""
        density, chain = self.density, chain_of(self.density)
        next_time = np.array([len(values) + density.delay - 1])
        past = delayed_pasts(values, next_time, density.order, density.delay)[:, 0]
        mass = np.empty((steps, chain.bins))
        mass[0], entered = self._first_step(past)
        state_mass = np.bincount(entered, mass[0], len(chain.pasts))
        for step in range(1, steps):
            mass[step], state_mass = state_mass @ chain.draws, state_mass @ chain.matrix
        return mass

    def _first_step(self, past: FloatArray) -> tuple[FloatArray, IntArray]:
        """Return how the chain is entered from a past of real values.

        Returns:
            The probability of each cell for the next value, and the state to which it leads. The
            outermost occupied cells take what falls beyond them.
        """
        density = self.density
        chain, occupied = chain_of(density), np.flatnonzero(density.marginal())
        below = AfterPasts(self.predictor, np.tile(past, (chain.bins + 1, 1))).cdf(density.edges)
        below[: occupied[0] + 1], below[occupied[-1] + 1 :] = 0, 1
        mass = np.maximum(np.diff(below), 0) * (density.marginal() > 0)
        cells = np.searchsorted(density.edges[1:-1], past, side="right")
        pasts = np.column_stack((np.tile(cells[1:], (chain.bins, 1)), np.arange(chain.bins)))
        entered, (present,) = chain.enter(pasts), chain.enter(cells[None])
        for states in chain.closed_classes:  # a run never leaves its own
            if present in states and (staying := mass * np.isin(entered, states)).any():
                mass = staying
        return mass / mass.sum(), entered

    def _chains(self, pasts: FloatArray, shocks: Shocks) -> FloatArray:
        edges = self.density.edges
        draws, states = np.empty(shocks.uniforms.shape), np.empty(pasts.shape[1], np.int64)
        distinct, which = np.unique(pasts.T, axis=0, return_inverse=True)
        for index, past in enumerate(distinct):
            (mass, entered), own = self._first_step(past), which.ravel() == index
            below, shares = np.append(0, mass.cumsum()), ndtr(shocks.normals[0, own])
            levels = shares * below[-1]
            cells = np.searchsorted(below, np.maximum(levels, 1e-300)) - 1
            within = (levels - below[cells]) / mass[cells]
            draws[0, own] = edges[cells] + within * np.diff(edges)[cells]
            states[own] = entered[cells]
        chain, uniforms = chain_of(self.density), np.ascontiguousarray(shocks.uniforms[1:])
        moves = np.empty(uniforms.shape, np.int64)
        _walk(chain.starts, chain.reached, chain.successors, states, uniforms, moves)
        cells = chain.targets[moves]
        draws[1:] = edges[cells] + np.diff(edges)[cells] * ndtr(shocks.normals[1:])
        return draws


@dataclass(frozen=True, eq=False)
class IndependentStates(Law):
    """The law of a density of state vectors, which holds no dynamics."""

    density: Density

    name, memory, kind = "independent states", 0, "independent-states"

    def draw(
        self, values: FloatArray, origins: IntArray, shocks: Shocks, supports: Sequence[Support]
    ) -> FloatArray:
        """Return states whatever the past; see `Law`."""
        edges, below = self.density.edges, np.cumsum(self.density.weights)[:-1]
        cells = self.density.cells[np.searchsorted(below, shocks.uniforms[..., 0])]
        lows, highs = (edges[np.arange(len(edges)), cells + side] for side in (0, 1))
        return np.asarray(lows + (highs - lows) * ndtr(shocks.normals))


def chain_model(density: Density) -> Model:
    """Return the model whose one law is that on a density's cells."""
    ends = np.atleast_2d(density.edges)[:, [0, -1]].tolist()
    return Model(
        members=(CellChain(density) if density.order else IndependentStates(density),),
        weights=np.ones(1),
        outside_weights=np.ones(1),
        supports=tuple(Support((low, high), high / 4 - low / 4) for low, high in ends),
        wanders=False,
        data=density.data,
        labels=default_labels(len(ends)),
        delay=density.delay,
        edges=density.edges if density.order else None,
        closed_classes=len(chain_of(density).closed_classes) if density.order else 1,
    )


@lean_kernel
def _walk(
    starts: IntArray,
    reached: FloatArray,
    successors: IntArray,
    states: IntArray,
    uniforms: FloatArray,
    moves: IntArray,
) -> None:
    """Fill the (steps, n) moves that the uniforms pick, from n states."""
    for step in range(len(moves)):
        for path in range(len(states)):
            first, last = starts[states[path]], starts[states[path] + 1] - 1
            move = first + np.searchsorted(reached[first:last], uniforms[step, path])
            moves[step, path], states[path] = move, successors[move]
