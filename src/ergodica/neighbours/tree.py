"""Balanced k-d trees over delay vectors, with leaves of up to 64 points.

A node is a range of leaves, `first` to `stop`, and its children are the two halves of that range,
so the shape needs no storage. The points can be cut into equal parts with a tree for each.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ergodica.arrays import FloatArray, IntArray
from ergodica.compute.blocks import Run
from ergodica.compute.kernels import inner_kernel, lean_kernel
from ergodica.neighbours.lanes import LANES, aligned, double_bits
from ergodica.neighbours.space import Space

SINGLE_SCALE = 2.0**-445
"""Takes the values of a `Space` to where their squares fit in float32."""

MOST_DEPTH = 64  # of a tree, and so of the stacks that walk it

_TIME_MASK = 2**27 - 1  # times stay below checks.MAX_VALUES
_LEAVES_PER_BLOCK = 256
_SPREAD_SAMPLE = 16


class Tree(NamedTuple):
    """The points of leaf i are the vectors at `times[starts[i] : starts[i + 1]]`.

    Attributes:
        boxes: (nodes, 2, coordinates) lowest and highest corners, indexed by `node_index`.
        offsets: (leaves, coordinates, 64) points less their box's centre, times `SINGLE_SCALE`.
            Point i is in `lane_of(i)`, and spare lanes repeat the leaf's last point.
    """

    times: IntArray
    starts: IntArray
    leaves_per_part: int
    boxes: FloatArray
    offsets: NDArray[np.float32]


def build_tree(space: Space, times: IntArray, run: Run, parts: int = 1) -> Tree:
    """Return a tree for each of `parts` equal runs of `times`, in O(n log n) on local threads."""
    per_part = -(-len(times) // (parts * LANES))
    leaves, coordinates = parts * per_part, len(space.lags)
    tree = Tree(
        times.copy(),
        np.arange(leaves + 1) * len(times) // leaves,
        per_part,
        np.empty((2 * leaves, 2, coordinates)),
        aligned((leaves, coordinates, LANES), np.float32),
    )
    local = Run(run.workers)
    bounds = np.arange(0, leaves + 1, per_part)
    while np.diff(bounds).max() > _LEAVES_PER_BLOCK:
        nodes = np.column_stack((bounds[:-1], bounds[1:]))
        list(local.map(_halve_block, (space, tree), list(nodes)))
        bounds = np.union1d(bounds, nodes.sum(axis=1) // 2)
    step = _LEAVES_PER_BLOCK // int(np.diff(bounds).max())
    blocks = [bounds[i : i + step + 1] for i in range(0, len(bounds) - 1, step)]
    list(local.map(_finish_block, (space, tree), blocks))
    _enclose(tree)
    return tree


def _halve_block(shared: tuple[Space, Tree], node: IntArray) -> None:
    _halve(*shared, node[0], node[1])


def _finish_block(shared: tuple[Space, Tree], bounds: IntArray) -> None:
    _finish(*shared, bounds, np.empty(MOST_DEPTH, np.int64))


@inner_kernel
def node_index(first: int, stop: int) -> int:
    """Return a node's place in an in-order walk: leaf i is at 2i."""
    return (first + stop) // 2 * 2 - (stop - first > 1)


@inner_kernel
def lane_of(point: int) -> int:
    """Return the lane of a leaf's point, such that `lanes.to_keys` puts the keys in order."""
    return (point >> 1) + (point & 1) * (LANES // 2)


@lean_kernel
def _finish(space: Space, tree: Tree, bounds: IntArray, stops: IntArray) -> None:
    """Order the nodes between successive bounds down to their leaves, and fill those."""
    for node in range(len(bounds) - 1):
        depth, stops[0] = 0, bounds[node + 1]
        for leaf in range(bounds[node], bounds[node + 1]):
            while stops[depth] > leaf + 1:
                _halve(space, tree, leaf, stops[depth])
                stops[depth + 1] = (leaf + stops[depth]) // 2
                depth += 1
            depth -= 1
            _fill_leaf(space, tree, leaf)


@lean_kernel
def _halve(space: Space, tree: Tree, first: int, stop: int) -> None:
    """Split a node's points between its children, across its widest coordinate."""
    keys = tree.times[tree.starts[first] : tree.starts[stop]]
    widest, lag, origin = -1.0, 0, 0.0
    for candidate in space.lags:
        low, high = np.inf, -np.inf
        for i in range(_SPREAD_SAMPLE):
            value = space.values[keys[i * len(keys) // _SPREAD_SAMPLE] * space.columns + candidate]
            low, high = min(low, value), max(high, value)
        if high - low > widest:
            widest, lag, origin = high - low, candidate, value
    # The coordinate's leading bits go above the time, so one word moves and no two keys are equal.
    for i in range(len(keys)):
        bits = double_bits(space.values[np.uint64(keys[i] * space.columns + lag)] - origin)
        keys[i] |= (bits ^ ((bits >> 63) & (2**63 - 1))) & ~_TIME_MASK
    _select(keys, tree.starts[(first + stop) // 2] - tree.starts[first])
    for i in range(len(keys)):
        keys[i] &= _TIME_MASK


@inner_kernel
def _select(keys: IntArray, rank: int) -> None:
    """Move the `rank` smallest of distinct keys to the front: quickselect, without branches."""
    low, high, state = np.int64(0), np.int64(len(keys)), 1
    while low < rank < high:
        state = (state * 1664525 + 1013904223) & 0xFFFFFFFF
        # The middle of three keys a third apart, from a start that no pattern in the data follows.
        third = (high - low) // 3
        start = low + (state * (high - low - 2 * third) >> 32)
        a, b, c = keys[start], keys[start + third], keys[start + 2 * third]
        pivot = max(min(a, b), min(max(a, b), c))
        split = np.uint64(low)
        for i in range(np.uint64(low), np.uint64(high)):
            key = keys[i]
            keys[i] = keys[split]
            keys[split] = key
            split += np.uint64(key <= pivot)
        if np.int64(split) <= rank:
            low = np.int64(split)
        else:
            high = np.int64(split)


@inner_kernel
def _fill_leaf(space: Space, tree: Tree, leaf: int) -> None:
    times = tree.times[tree.starts[leaf] : tree.starts[leaf + 1]]
    for c in range(len(space.lags)):
        values = space.values[space.lags[c] :]
        low, high = np.inf, -np.inf
        for time in times:
            value = values[np.uint64(time * space.columns)]
            low, high = min(low, value), max(high, value)
        tree.boxes[2 * leaf, 0, c], tree.boxes[2 * leaf, 1, c] = low, high
        centre = 0.5 * (low + high)
        for i in range(LANES):
            if i < len(times):
                value = values[np.uint64(times[i] * space.columns)]
            tree.offsets[leaf, c, lane_of(i)] = (value - centre) * SINGLE_SCALE


@lean_kernel
def _enclose(tree: Tree) -> None:
    """Grow the box of every node around those of its leaves."""
    boxes = tree.boxes
    for leaf in range(len(tree.offsets)):
        first = leaf - leaf % tree.leaves_per_part
        stop = first + tree.leaves_per_part
        while stop - first > 1:
            node = node_index(first, stop)
            so_far = 2 * leaf if leaf == first else node
            for c in range(boxes.shape[2]):
                boxes[node, 0, c] = min(boxes[so_far, 0, c], boxes[2 * leaf, 0, c])
                boxes[node, 1, c] = max(boxes[so_far, 1, c], boxes[2 * leaf, 1, c])
            middle = (first + stop) // 2
            first, stop = (first, middle) if leaf < middle else (middle, stop)
