"""A density's cells as one more model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from ergodica.arrays import FloatArray, IntArray
from ergodica.compute.kernels import lean_kernel
from ergodica.density.chain import chain_of, once_per_density
from ergodica.density.predictive import AfterPasts, first_step, predictor_of
from ergodica.density.result import Density
from ergodica.models.law import Law, Shocks
from ergodica.models.markov.paths import delayed_pasts, interleaved
from ergodica.models.model import Model
from ergodica.models.support import Support
from ergodica.series.series import default_labels

_REACHED, _CELL, _FIRST, _END = range(4)  # the columns of the table of moves
_CERTAIN = 2.0**32 - 1
_SPARE = 2.0**16
_ONE, _SHORT_SCAN, _LONG_ROW = np.uint64(1), np.uint64(16), np.uint64(64)


@dataclass(frozen=True, eq=False)
class CellChain(Law):
    """The law that draws a cell from p(next | past), and then a value uniformly within it."""

    density: Density

    name, kind = "Markov chain on cells", "cell-chain"

    def __post_init__(self) -> None:
        object.__setattr__(self, "memory", self.density.order * self.density.delay)

    def predict(self, values: FloatArray, times: IntArray) -> list[AfterPasts]:
        """Return the law at each time; see `Law`."""
        pasts = delayed_pasts(values, times, self.density.order, self.density.delay)
        return [AfterPasts(predictor_of(self.density), pasts.T)]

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
        mass[0], entered = first_step(density, past)
        state_mass = np.bincount(entered, mass[0], len(chain.pasts))
        for step in range(1, steps):
            mass[step], state_mass = state_mass @ chain.draws, state_mass @ chain.matrix
        return mass

    def _chains(self, pasts: FloatArray, shocks: Shocks) -> FloatArray:
        density, edges = self.density, self.density.edges.copy()
        draws, states = np.empty(shocks.uniforms.T.shape), np.empty(pasts.shape[1], np.int64)
        distinct, which = np.unique(pasts.T, axis=0, return_inverse=True)
        for index, past in enumerate(distinct):
            (mass, entered), own = first_step(density, past), which.ravel() == index
            below, shares = np.append(0, mass.cumsum()), ndtr(shocks.normals[0, own])
            levels = shares * below[-1]
            cells = np.searchsorted(below, np.maximum(levels, 1e-300)) - 1
            within = (levels - below[cells]) / mass[cells]
            draws[own, 0] = edges[cells] + within * np.diff(edges)[cells]
            states[own] = entered[cells]
        rows = chain_of(density).starts[states[:, None] + np.arange(2)].astype(np.uint64)
        _walk(rows, _move_table(density), edges, np.ascontiguousarray(shocks.uniforms.T), draws)
        return draws.T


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


@once_per_density
def _move_table(density: Density) -> NDArray[np.uint32]:
    """Return a 16-byte record for each move, each state's likeliest first.

    A step waits on memory more than on arithmetic. In this order most steps read one cache line
    or two, which on large models is twice as fast as the alias method.
    """
    chain = chain_of(density)
    moves = np.argsort(chain.sources - chain.chances / 2, kind="stable")
    reached = np.cumsum(chain.chances[moves])
    reached -= np.append(0, reached[chain.starts[1:-1] - 1])[chain.sources]
    reached[chain.starts[1:] - 1] = 1
    table = np.empty((len(moves), 4), dtype=np.uint32)
    table[:, _REACHED] = np.minimum(reached, 1) * _CERTAIN
    table[:, _CELL] = chain.targets[moves]
    table[:, _FIRST] = chain.starts[chain.successors[moves]]
    table[:, _END] = chain.starts[chain.successors[moves] + 1]
    return table


@lean_kernel
def _walk(
    rows: NDArray[np.uint64],
    table: NDArray[np.uint32],
    edges: FloatArray,
    uniforms: FloatArray,
    draws: FloatArray,
) -> None:
    """Fill each row of `draws` after its first value. `rows` hold each state's span of moves."""
    for path in range(len(draws)):
        first, end = rows[path, 0], rows[path, 1]
        for step in range(1, draws.shape[1]):
            draw, move = uniforms[path, step] * (_CERTAIN - 1), first
            # Unsigned throughout, so that Numba adds no test for negative indices.
            if end - first > _LONG_ROW and draw >= table[first + _SHORT_SCAN, _REACHED]:
                left = end - first
                while left > _SHORT_SCAN:
                    half = left >> _ONE
                    move += half * np.uint64(draw >= table[move + half - _ONE, _REACHED])
                    left -= half
            while draw >= table[move, _REACHED]:
                move += _ONE
            # The digits that picked no move place the value within its cell.
            spare = uniforms[path, step] * _SPARE
            low, high = edges[table[move, _CELL]], edges[table[move, _CELL] + _ONE]
            draws[path, step] = low + (high - low) * (spare - np.floor(spare))
            first, end = np.uint64(table[move, _FIRST]), np.uint64(table[move, _END])
