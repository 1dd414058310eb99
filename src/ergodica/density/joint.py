"""From laws of the next value to masses on the occupied cells of a grid."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ergodica.arrays import FloatArray, IntArray, ravel
from ergodica.compute.blocks import Run
from ergodica.density.cells import check_occupied, unravel
from ergodica.density.grid import Grid
from ergodica.density.refinement import Joint, refine
from ergodica.models.markov.candidates import Stack, warp_rows

_ENTRIES_PER_BLOCK = 1 << 16  # states times bins, so that a block's arrays stay in the cache
_POINTS_ON_A_LINE = 6  # within a cell; a map may stretch it this much and leave no holes
# The share of the mass that may go unstored. In a plane cells are cheap, and far tails are kept.
_NEGLIGIBLE, _NEGLIGIBLE_IN_A_PLANE = 1e-3, 1e-6
# Past so many states, more of the mass may go. Default cells are sized for the data to fit in
# these, so what lies beyond is the candidates' far tails.
_USUAL_STATES = 15_000
_MOST_LOST, _MOST_LOST_BY_DEFAULT = 0.003, 0.05
# Far from the data the laws are broad, and would multiply the states without end.
_DUST, _LIGHTEST_MOVE = 1e-7, 0.05
_PROBES = 64


class Moves(NamedTuple):
    """Sparse probabilities: state `sources[e]` draws cell `targets[e]` with `chances[fold, e]`."""

    sources: IntArray
    targets: IntArray
    chances: FloatArray


def next_cell_chances(
    stack: Stack, grids: Sequence[Grid], states: IntArray, fold: int
) -> FloatArray:
    """Return (n, bins) probabilities of the next cell after (order, n) cells, by one fold's laws.

    The past is averaged over points spread within its cell, as the noise may be narrower.
    """
    order, n = states.shape
    offsets, merged = _points_in_cell(order)
    count = offsets.shape[1]
    pasts = np.empty((order, n * count))
    for axis, grid in enumerate(grids[:-1]):
        # The laws were fitted to dithered values, so they have averaged over one step already.
        widths = np.diff(grid.edges)[states[axis], None]
        spread = np.sqrt(np.maximum(widths**2 - grid.step**2, 0))
        lows = grid.edges[states[axis], None]
        pasts[axis] = (lows + widths / 2 + spread * offsets[axis]).ravel()
    edges, unmirror = grids[-1].mirrored
    rows = np.zeros((n, len(edges) - 1))
    for member in stack.entries:
        normals = member.laws[fold](warp_rows(member.warps[:-1], pasts))
        normals.add_masses(member.warps[-1](edges), member.weight, merged, rows)
    if any(grids[-1].reflects):
        rows = (unmirror @ rows.T).T
    return np.asarray(rows / np.maximum(rows.sum(axis=1, keepdims=True), 1e-12))


def _points_in_cell(order: int) -> tuple[FloatArray, int]:
    """Return (order, m) offsets within a unit cell, and how many in turn make up one normal.

    Orthogonal patterns of signs give the cell's exact mean and covariance with few points.
    """
    if order == 1:
        return (np.arange(_POINTS_ON_A_LINE)[None] + 0.5) / _POINTS_ON_A_LINE - 0.5, 1
    count = 1 << order.bit_length()
    parities = np.bitwise_count(np.arange(1, order + 1)[:, None] & np.arange(count)) % 2
    return (parities - 0.5) / np.sqrt(3), count


def _negligible(axes: int) -> float:
    return _NEGLIGIBLE if axes > 2 else _NEGLIGIBLE_IN_A_PLANE


def moves_from(
    stack: Stack, grids: Sequence[Grid], states: IntArray, masses: FloatArray, bins: int, run: Run
) -> Moves:
    """Return the moves from states, which are flat indices. Light states keep fewer of theirs."""
    size = max(_ENTRIES_PER_BLOCK // grids[-1].bins, 1)
    # As a share of the state's likeliest move.
    least = np.clip(
        _DUST / (masses + 1e-300),
        _negligible(len(grids)),
        _LIGHTEST_MOVE if len(grids) > 2 else _NEGLIGIBLE,
    )
    blocks = [(states[i : i + size], least[i : i + size]) for i in range(0, len(states), size)]
    parts: list[Moves] = []
    for part in run.map(_block_moves, (stack, grids, bins), blocks, "filling cells"):
        parts.append(part)
        check_occupied(sum(len(part.sources) for part in parts))
    return _joined(parts)


def _block_moves(
    shared: tuple[Stack, Sequence[Grid], int], block: tuple[IntArray, FloatArray]
) -> Moves:
    (stack, grids, bins), (states, least) = shared, block
    cells = unravel(states, bins, len(grids) - 1)
    rows = np.array([next_cell_chances(stack, grids, cells, f) for f in range(stack.fold_count)])
    total = rows.sum(axis=0)
    source, targets = np.nonzero(total > (least * total.max(axis=1))[:, None])
    return Moves(states[source], targets, rows[:, source, targets])


def _joined(parts: Sequence[Moves]) -> Moves:
    return Moves(*(np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True)))


def heaviest(masses: FloatArray, lost: float, most_lost: float) -> IntArray:
    """Return the indices of all but the lightest masses, which hold a share `lost` in all.

    To keep no more than the usual number of states, the share may rise to `most_lost`.
    """
    ordered = np.sort(masses[masses > 0])
    fewest, most = np.searchsorted(np.cumsum(ordered) / masses.sum(), (lost, most_lost))
    return np.flatnonzero(masses >= ordered[np.clip(len(ordered) - _USUAL_STATES, fewest, most)])


def _check_reach(stack: Stack, grids: Sequence[Grid], starts: IntArray, bins: int) -> None:
    """Refuse from a few pasts a grid that two steps would overfill, before memory is spent.

    If a past has b likely next cells, the steps blur the newer values of each past seen over b
    cells on each axis, and every such end leads to b pasts and b² cells.
    """
    probe = starts[:: 1 + len(starts) // _PROBES]
    likely = moves_from(stack, grids, probe, np.zeros(len(probe)), bins, Run(1))
    width, newer = max(1, len(likely.sources) // len(probe)), len(grids) - 2
    ends = unravel(starts, bins, newer + 1)[1:] // width
    # Halved on each axis, so that so rough a count refuses nothing that would fit.
    check_occupied(int(np.unique(ends, axis=1).shape[1] * (width / 2) ** newer * width**2))


def chain_masses(stack: Stack, grid: Grid, stated: bool, blurred: bool, run: Run) -> Joint:
    """Return the cells that the chain reaches from the pasts seen, and their masses.

    The data's own law of the past is pushed through the chain for a few steps. Running
    to the very end would let a slow leak, into states that the data never visit, take all the mass.
    """
    seen = grid.cell(stack.points[:-1])
    order, bins = len(seen), grid.bins
    size, grids = bins**order, [grid] * (order + 1)
    lost, steps = min(_negligible(order + 1), 1 / seen.shape[1]), 2 * order + 4
    starts = ravel(seen, bins)
    if stated and order > 1:
        _check_reach(stack, grids, starts, bins)
    law = np.bincount(starts, minlength=size) / len(starts)
    # Cells that blur the model put pasts far off the data, where it spreads without limit.
    most_lost = _MOST_LOST if stated else 1.0 if blurred else _MOST_LOST_BY_DEFAULT
    known, parts = np.zeros(size, dtype=bool), []
    for step in range(steps):
        states = heaviest(law, lost, most_lost) if step else np.flatnonzero(law)
        states = np.arange(bins) if order == 1 else states
        states = states[~known[states]]
        if len(states):
            known[states] = True
            parts.append(moves_from(stack, grids, states, law[states], bins, run))
            moves = _joined(parts)
            check_occupied(len(moves.sources))
            successors = (moves.sources * bins + moves.targets) % size
            chances = moves.chances.mean(axis=0)
        masses = law[moves.sources] * (chances / law.sum())
        law = np.bincount(successors, masses, size).astype(np.float64)
    keys = moves.sources * bins + moves.targets
    # However light, the data's own cells stay.
    own = np.sort(starts * bins + grid.cell(stack.points[-1]))
    kept = own[np.searchsorted(own[:-1], keys)] == keys
    kept[heaviest(masses * known[successors], lost, lost)] = True
    kept = np.flatnonzero(kept)[np.argsort(keys[kept])]
    keys = keys[kept]
    by_fold = np.empty((stack.fold_count, len(kept)))
    sources, successors = moves.sources[kept], successors[kept]
    for fold, chances in enumerate(moves.chances[:, kept]):
        law = np.bincount(starts[stack.folds != fold], minlength=size).astype(np.float64)
        for _ in range(order + 4):
            by_fold[fold] = law[sources] * chances
            law = np.bincount(successors, by_fold[fold], size).astype(np.float64)
    return refine(stack, grids, keys, masses[kept], by_fold)


def product_masses(stacks: Sequence[Stack], grids: Sequence[Grid], run: Run) -> Joint:
    """Return p(x₁) p(x₂ | x₁) ⋯ on its occupied cells."""
    bins = max(grid.bins for grid in grids)
    lost = min(_negligible(len(grids)), 1 / len(stacks[0].folds))
    keys, masses, by_fold = np.zeros(1, np.int64), np.ones(1), np.ones((stacks[0].fold_count, 1))
    for axis, stack in enumerate(stacks):
        moves = moves_from(stack, grids[: axis + 1], keys, masses, bins, run)
        source = np.searchsorted(keys, moves.sources)
        masses = masses[source] * moves.chances.mean(axis=0)
        kept = heaviest(masses, lost, lost if stack is stacks[-1] else _MOST_LOST)
        keys, masses = (moves.sources * bins + moves.targets)[kept], masses[kept]
        by_fold = by_fold[:, source[kept]] * moves.chances[:, kept]
    return refine(stacks[-1], grids, keys, masses, by_fold)
