"""Exact pair counts: every pair by a tree, less the pairs inside the Theiler window."""

import numpy as np
from numpy.typing import NDArray

from ergodica.arrays import IntArray
from ergodica.compute.blocks import Run
from ergodica.neighbours.leaves import count_leaves, leaf_blocks, make_scratch, mean_partners
from ergodica.neighbours.space import Space
from ergodica.neighbours.tally import Tally, make_binning
from ergodica.neighbours.tree import Tree, build_tree


def count_exactly(
    space: Space, dims: IntArray, reach: NDArray[np.uint8], theiler: int, run: Run
) -> IntArray:
    """Return the (dims, radii) numbers of pairs inside each radius and over `theiler` apart.

    `reach` is from `gap_free_dims`, and each dimension has a point.
    """
    counts = np.zeros((len(dims), len(space.radii)), np.int64)
    for row, dim in enumerate(dims):
        embedded, times = space.cut(dim), np.flatnonzero(reach > row)
        tree = build_tree(embedded, times, run)
        blocks = leaf_blocks(embedded, tree, mean_partners(embedded, tree, settle=True))
        for ordered in run.map(_count_block, (embedded, tree), blocks, f"pairs, dim {dim}"):
            counts[row] += ordered
        counts[row] -= len(times)
        del tree
    if theiler:
        binning = make_binning(space, dims, reach, np.zeros_like(reach))
        tally = Tally(space, binning, 1, (len(dims), 1, len(space.radii)))
        shells = tally.following(np.arange(len(reach)), len(reach), theiler, run, "Theiler window")
        counts -= shells[:, 0].cumsum(axis=1)
    return counts // 2


def _count_block(shared: tuple[Space, Tree], leaves: tuple[int, int]) -> IntArray:
    space, tree = shared
    counts = np.zeros(len(space.radii), np.int64)
    count_leaves(space, tree, make_scratch(space, tree), *leaves, counts)
    return counts
