"""Kernels that search a tree for the nearest points to each query, in float64 throughout.

Neighbours are ordered by separation and then by time, so there is one right answer whatever the
shape of the tree. A node is skipped once neither its box nor its earliest time can improve on the
k-th neighbour so far; without the times, many duplicates would cost quadratic time.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.compute.kernels import inner_kernel, lean_kernel
from ergodica.neighbours import lanes
from ergodica.neighbours.lanes import LANES, at_most, at_most_each, count_bits, first_bit, load
from ergodica.neighbours.space import Space
from ergodica.neighbours.tree import MOST_DEPTH, Tree, node_index

_NOBODY = 2**52  # the time of a neighbour not yet found: later than any, and exact in float64


class Searchable(NamedTuple):
    """A tree's points, laid out for searches.

    Attributes:
        points: (leaves, coordinates + 1, 64): each leaf's points, and last their times. Spare
            lanes hold NaN, which fails every comparison.
        boxes: As in `Tree`.
        earliest: The least time under each node.
        euclidean: Whether separations are sums of squares, or largest differences.
    """

    points: FloatArray
    boxes: FloatArray
    earliest: IntArray
    euclidean: bool


def make_searchable(space: Space, tree: Tree) -> Searchable:
    """Return what a search needs of a tree with one part."""
    leaves = tree.leaves_per_part
    points = lanes.aligned((leaves, len(space.lags) + 1, LANES), np.float64)
    searchable = Searchable(points, tree.boxes, np.full(2 * leaves, _NOBODY), space.euclidean)
    _fill(space, tree, searchable)
    return searchable


@lean_kernel
def _fill(space: Space, tree: Tree, searchable: Searchable) -> None:
    for leaf in range(len(searchable.points)):
        times = tree.times[tree.starts[leaf] : tree.starts[leaf + 1]]
        _lay_out(space, times, searchable.points[leaf])
        earliest = _NOBODY
        for time in times:
            earliest = min(earliest, time)
        first, stop = 0, len(searchable.points)
        while True:
            node = node_index(first, stop)
            searchable.earliest[node] = min(searchable.earliest[node], earliest)
            if stop - first == 1:
                break
            middle = (first + stop) // 2
            first, stop = (first, middle) if leaf < middle else (middle, stop)


@inner_kernel
def _lay_out(space: Space, times: IntArray, points: FloatArray) -> None:
    """Put the vectors at up to 64 times into the columns of `points`, above those times."""
    coordinates = len(space.lags)
    for i in range(len(times)):
        for c in range(coordinates):
            points[c, i] = space.values[np.uint64(times[i] * space.columns + space.lags[c])]
        points[coordinates, i] = times[i]
    for i in range(len(times), LANES):
        for c in range(coordinates + 1):
            points[c, i] = np.nan


class Packet(NamedTuple):
    """The working memory for up to 64 queries, which walk the tree together.

    Attributes:
        points: (coordinates + 1, 64): the queries, and last their times. Spare lanes hold NaN.
        kth: (2, 64): the separation and the time of each query's k-th neighbour so far.
        stack: Nodes still to visit: first leaf, stop leaf, and a mask of queries.
    """

    points: FloatArray
    kth: FloatArray
    stack: IntArray


def make_packet(coordinates: int) -> Packet:
    """Return working memory for one thread."""
    return Packet(
        lanes.aligned((coordinates + 1, LANES), np.float64),
        lanes.aligned((2, LANES), np.float64),
        np.empty((2 * MOST_DEPTH, 3), np.int64),  # each level leaves two nodes waiting
    )


@lean_kernel
def search(
    tree: Searchable,
    space: Space,
    times: IntArray,
    starts: IntArray,
    theiler: int,
    packet: Packet,
    found: IntArray,
    distances: FloatArray,
) -> None:
    """Fill (n, k) `found` and `distances` for the vectors of `space` at `times`.

    The queries between successive `starts` make a packet, which is quickest if they lie together.
    """
    for group in range(len(starts) - 1):
        start, stop = starts[group], starts[group + 1]
        _lay_out(space, times[start:stop], packet.points)
        nearest, best = found[start:stop], distances[start:stop]
        for i in range(stop - start):
            packet.kth[0, i], packet.kth[1, i] = np.inf, _NOBODY
            for rank in range(found.shape[1]):
                nearest[i, rank], best[i, rank] = _NOBODY, np.inf
        _walk(tree, packet, ~(-2 << (stop - start - 1)), theiler, nearest, best)
        for i in range(stop - start):
            for rank in range(found.shape[1]):
                nearest[i, rank] = -1 if nearest[i, rank] == _NOBODY else nearest[i, rank]
                best[i, rank] = math.sqrt(best[i, rank]) if tree.euclidean else best[i, rank]


@inner_kernel
def _walk(
    tree: Searchable, packet: Packet, queries: int, theiler: int, found: IntArray, best: FloatArray
) -> None:
    stack, last = packet.stack, found.shape[1] - 1
    stack[0, 0], stack[0, 1], stack[0, 2] = 0, len(tree.points), queries
    depth: Any = np.int64(1)  # with a literal, `_push` would be compiled twice
    while depth:
        depth -= 1
        first, stop, queries = stack[depth, 0], stack[depth, 1], stack[depth, 2]
        node = node_index(first, stop)
        bounds, kth = _box_separations(tree, node, packet), load(packet.kth, 0)
        too_late = at_most(load(packet.kth, LANES), tree.earliest[node])
        queries &= at_most_each(bounds, kth) & ~(at_most_each(kth, bounds) & too_late)
        if stop - first == 1:
            while queries:
                i = np.uint64(first_bit(queries))
                queries &= queries - 1
                _visit(tree, first, packet.points[:, i], theiler, found[i], best[i])
                packet.kth[0, i], packet.kth[1, i] = best[i, last], found[i, last]
        elif queries:
            middle = (first + stop) // 2
            left = _box_separations(tree, node_index(first, middle), packet)
            right = _box_separations(tree, node_index(middle, stop), packet)
            leftward = at_most_each(left, right)
            to_left = at_most_each(left, kth) & queries
            to_right = at_most_each(right, kth) & queries
            # A query that is still short of neighbours goes to its nearer child first. The others
            # have a bound already, and stay together.
            short = queries & ~at_most(load(packet.kth, LANES), _NOBODY - 1)
            if 2 * count_bits(leftward & queries) >= count_bits(queries):
                depth = _push(stack, depth, first, middle, short & ~leftward)
                depth = _push(stack, depth, middle, stop, to_right)
                depth = _push(stack, depth, first, middle, to_left & ~(short & ~leftward))
            else:
                depth = _push(stack, depth, middle, stop, short & leftward)
                depth = _push(stack, depth, first, middle, to_left)
                depth = _push(stack, depth, middle, stop, to_right & ~(short & leftward))


@inner_kernel
def _push(stack: IntArray, depth: int, first: int, stop: int, queries: int) -> int:
    stack[depth, 0], stack[depth, 1], stack[depth, 2] = first, stop, queries
    return depth + (queries != 0)


@inner_kernel
def _visit(
    tree: Searchable,
    leaf: int,
    query: FloatArray,
    theiler: int,
    nearest: IntArray,
    best: FloatArray,
) -> None:
    """Merge a leaf's points into a query's sorted neighbours, nearest first."""
    last, coordinates, at = len(best) - 1, len(query) - 1, np.uint64
    start, row = leaf * len(query) * LANES, lanes.spread_double(0.0)
    for c in range(coordinates):
        row = extended(
            tree.euclidean, row, lanes.away(load(tree.points, start + c * LANES), query[c])
        )
    waiting = at_most(row, best[last])
    if waiting:
        times = load(tree.points, start + coordinates * LANES)
        waiting &= ~at_most(lanes.away(times, query[coordinates]), theiler)
    while waiting:
        least = lanes.least_of(row, waiting)
        tied = at_most(row, least) & waiting
        waiting ^= tied
        while tied:
            other = int(tree.points[at(leaf), at(coordinates), at(first_bit(tied))])
            tied &= tied - 1
            rank = last
            if _precedes(least, other, best[at(rank)], nearest[at(rank)]):
                while rank and _precedes(least, other, best[at(rank - 1)], nearest[at(rank - 1)]):
                    best[at(rank)], nearest[at(rank)] = best[at(rank - 1)], nearest[at(rank - 1)]
                    rank -= 1
                best[at(rank)], nearest[at(rank)] = least, other
        waiting &= at_most(row, best[last])


@inner_kernel
def _precedes(separation: float, time: int, other_separation: float, other_time: int) -> bool:
    return separation < other_separation or (separation == other_separation and time < other_time)


@inner_kernel
def _box_separations(tree: Searchable, node: int, packet: Packet) -> Any:
    """Rounding is monotone, so no computed separation from a point in the box is less."""
    total, box = lanes.spread_double(0.0), tree.boxes[np.uint64(node)]
    for c in range(box.shape[1]):
        gaps = lanes.outside(load(packet.points, c * LANES), box[0, c], box[1, c])
        total = extended(tree.euclidean, total, gaps)
    return total


@inner_kernel
def extended(euclidean: bool, separations: Any, steps: Any) -> Any:
    """Return separations with one more coordinate."""
    if euclidean:
        return lanes.plus_square_double(separations, steps)
    return lanes.larger_double(separations, steps)
