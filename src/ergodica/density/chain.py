"""The Markov chain that a density induces on its cells."""

from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from scipy.sparse import csr_array

from ergodica.arrays import BoolArray, FloatArray, IntArray
from ergodica.density.invariance import communicating_classes
from ergodica.density.result import Density
from ergodica.errors import InputError
from ergodica.neighbours.nearest import NeighbourIndex

# A class of states with less than this share of the largest one's mass is negligible.
_STRAY_SHARE = 0.05
# Below this share, a closed class is a speck that smoothing left, and is not counted.
_LEAST_CLASS_SHARE = 1e-3
# In half-widths of the grid. Its cube still fits in a float.
_FARTHEST = 1e90


class Chain:
    """States are the occupied pasts (`order` cells); each occupied cell is a move from one.

    Lengths are in half-widths of the grid, from its middle, so no unit can overflow.

    Attributes:
        pasts: (states, order) cells of each state, in lexicographic order.
        past_mass: (states,) their masses.
        starts: (states + 1,) the moves from state s are `starts[s]:starts[s + 1]`.
        sources: (moves,) the state that each move leaves.
        targets: (moves,) the cell of the value that it draws.
        chances: (moves,) its probability, given the state.
    """

    def __init__(self, density: Density) -> None:
        self.order, self.bins = density.order, density.bins
        self.middle = float(density.edges[0] / 2 + density.edges[-1] / 2)
        self.unit = float(density.edges[-1] / 2 - density.edges[0] / 2)
        self.edges = self.scaled(density.edges)
        self.widths = np.diff(self.edges)
        self.centres = self.edges[:-1] + self.widths / 2
        self.cells, self.weights = density.cells, density.weights

        opens_state = np.diff(self.cells[:, :-1], axis=0, prepend=-1).any(axis=1)
        self.starts = np.append(np.flatnonzero(opens_state), len(self.cells))
        self.sources = np.cumsum(opens_state) - 1
        self.pasts = self.cells[self.starts[:-1], :-1].astype(np.int64)
        self.targets = self.cells[:, -1].astype(np.int64)
        self.past_mass = np.add.reduceat(self.weights, self.starts[:-1])
        self.chances = self.weights / self.past_mass[self.sources]

        # A trie of the pasts: one key for a whole past could overflow on a fine grid.
        self._prefixes = []
        ranks = np.zeros(len(self.pasts), dtype=np.int64)
        for column in self.pasts.T:
            keys, ranks = np.unique(ranks * self.bins + column, return_inverse=True)
            self._prefixes.append(keys)

    def scaled(self, values: FloatArray) -> FloatArray:
        """Return values in the chain's unit of length."""
        with np.errstate(over="ignore"):
            return np.clip((values - self.middle) / self.unit, -_FARTHEST, _FARTHEST)

    def extend(self, prefixes: IntArray, cells: IntArray, axis: int) -> IntArray:
        """Return the numbers of prefixes lengthened by a cell, or -1 where no past begins so.

        The empty prefix is 0, and a prefix of full length is a state.
        """
        keys = self._prefixes[axis]
        wanted = prefixes * self.bins + cells
        found = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
        return np.where(keys[found] == wanted, found, -1)

    def find(self, pasts: IntArray) -> IntArray:
        """Return the state of each row of cells, or -1 where it is empty."""
        states = np.zeros(len(pasts), dtype=np.int64)
        for axis, column in enumerate(pasts.T):
            states = self.extend(states, column, axis)
        return states

    def enter(self, pasts: IntArray) -> IntArray:
        """Return the state of each row of cells; for a dead end or a trap, the nearest safe one."""
        return self._redirect(pasts, self.find(pasts), np.full(len(pasts), -1))

    @cached_property
    def successors(self) -> IntArray:
        """The state to which each move leads."""
        return self._redirect(self.cells[:, 1:], self._plain_successors, self.sources)

    @cached_property
    def reached(self) -> FloatArray:
        """The probability of each move, or an earlier one from the same state."""
        totals = np.cumsum(self.chances)
        return np.asarray(totals - (totals - self.chances)[self.starts[self.sources]])

    @cached_property
    def matrix(self) -> Any:
        """The sparse (states, states) transition matrix."""
        size = len(self.pasts)
        matrix = csr_array((self.chances, self.successors, self.starts), (size, size), copy=True)
        matrix.sum_duplicates()
        return matrix

    @cached_property
    def draws(self) -> Any:
        """The sparse (states, bins) probabilities of the next value's cell."""
        return csr_array((self.chances, self.targets, self.starts), (len(self.pasts), self.bins))

    @cached_property
    def closed_classes(self) -> tuple[IntArray, ...]:
        """The sets of states that the chain never leaves, heaviest first."""
        count, labels = communicating_classes(self.sources, self.successors, len(self.pasts))
        leaving = labels[self.sources] != labels[self.successors]
        closed = np.setdiff1d(np.arange(count), labels[self.sources[leaving]])
        mass = np.bincount(labels, self.past_mass)
        closed = closed[np.argsort(-mass[closed], kind="stable")]
        closed = closed[mass[closed] >= _LEAST_CLASS_SHARE * mass[closed[0]]]
        return tuple(np.flatnonzero(labels == label) for label in closed)

    @cached_property
    def bulk(self) -> BoolArray:
        """Which states belong to a communicating class that is not negligible."""
        labels, _, inner_mass = self._classes
        # One cell that leads only to itself is no dynamics, unless there is nothing else.
        moving_mass = np.where(np.bincount(labels) > 1, inner_mass, 0)
        mass = moving_mass if moving_mass.any() else inner_mass
        bulk: BoolArray = (mass >= _STRAY_SHARE * mass.max())[labels]
        return bulk

    @property
    def skipped_mass(self) -> float:
        """The mass of the moves that lead to a dead end or a trap, and so are redirected."""
        return float(self.weights[self.successors != self._plain_successors].sum())

    @cached_property
    def _plain_successors(self) -> IntArray:
        return self.find(self.cells[:, 1:])

    @cached_property
    def _classes(self) -> tuple[IntArray, BoolArray, FloatArray]:
        """Each state's communicating class; whether each class is entered; its moves' mass."""
        known = self._plain_successors >= 0
        sources, successors = self.sources[known], self._plain_successors[known]
        count, labels = communicating_classes(sources, successors, len(self.pasts))
        inner = labels[sources] == labels[successors]
        entered = np.bincount(labels[successors[~inner]], minlength=count) > 0
        inner_mass = np.bincount(labels[sources], self.weights[known] * inner, count)
        return labels, entered, inner_mass.astype(np.float64)

    @cached_property
    def _safe(self) -> BoolArray:
        """Which states lead on to the bulk, or form a class that only a start can enter."""
        labels, entered, _ = self._classes
        safe: BoolArray = self.bulk | (~entered & (np.bincount(labels) > 1))[labels]
        moves = np.flatnonzero(~safe[self.sources] & (self._plain_successors >= 0))
        while (arriving := safe[self._plain_successors[moves]]).any():
            safe[self.sources[moves[arriving]]] = True
            moves = moves[~safe[self.sources[moves]]]
        return safe

    @cached_property
    def _bulk_tree(self) -> NeighbourIndex:
        return NeighbourIndex.of(self.centres[self.pasts[self.bulk]])

    def _redirect(self, pasts: IntArray, states: IntArray, sources: IntArray) -> IntArray:
        lost = np.flatnonzero((states < 0) | ~self._safe[states])
        if len(lost) == 0:
            return states
        states = states.copy()
        bulk = np.flatnonzero(self.bulk)
        found = self._bulk_tree.near_points(self.centres[pasts[lost]], min(2, len(bulk)))
        nearest = bulk[found.indices]
        # Sent back to where it came from, a likely move would repeat itself for a long time.
        states[lost] = np.where(nearest[:, 0] == sources[lost], nearest[:, -1], nearest[:, 0])
        return states


_CHAINS: WeakKeyDictionary[Density, Chain] = WeakKeyDictionary()


def chain_of(density: Density) -> Chain:
    """Return a density's chain, which is kept for as long as that density lives."""
    if not isinstance(density, Density):
        raise InputError(
            f"expected a Density, as invariant_density returns, not {type(density).__name__}"
        )
    if density.order == 0:
        raise InputError(
            "a density of state vectors says where the system is, not where it goes next; "
            "estimate the density of one column"
        )
    if density not in _CHAINS:
        _CHAINS[density] = Chain(density)
    return _CHAINS[density]
