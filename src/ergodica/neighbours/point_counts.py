"""For each of some points, the number of others within each radius."""

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.compute.blocks import Run
from ergodica.compute.kernels import inner_kernel, kernel
from ergodica.neighbours import lanes
from ergodica.neighbours.lanes import LANES, at_most, count_bits, load
from ergodica.neighbours.leaves import exact_separation
from ergodica.neighbours.search import Searchable, extended, make_searchable
from ergodica.neighbours.space import Space
from ergodica.neighbours.tally import PAIRS_PER_BLOCK
from ergodica.neighbours.tree import MOST_DEPTH, build_tree, node_index


def count_around(
    space: Space, times: IntArray, centres: IntArray, theiler: int, run: Run
) -> IntArray:
    """Return (centres, radii) exact counts of the `times` that are closer than each radius.

    `times` ascend. Those within `theiler` of a centre are left out.
    """
    tree = build_tree(space, times, run)
    shared = space, make_searchable(space, tree), tree.starts, times, theiler
    step = PAIRS_PER_BLOCK // len(times) + 1
    blocks = [centres[start : start + step] for start in range(0, len(centres), step)]
    return np.vstack(list(run.map(_count_block, shared, blocks, "counts for each point")))


def _count_block(
    shared: tuple[Space, Searchable, IntArray, IntArray, int], centres: IntArray
) -> IntArray:
    space, tree, starts, times, theiler = shared
    queries = space.values[centres[:, None] * space.columns + space.lags]
    # Kernels compare by "at most", and thresholds by "less than".
    limits = np.nextafter(space.thresholds, 0)
    shells = _shells(tree, starts, queries, limits)
    windows = np.searchsorted(times, [centres - theiler, centres + theiler + 1])
    _remove_windows(space, times, centres, windows, shells)
    return shells[:, :-1].cumsum(axis=1)


@kernel
def _shells(
    tree: Searchable, starts: IntArray, queries: FloatArray, limits: FloatArray
) -> IntArray:
    """Count the points in each shell around each query; the last is beyond every limit."""
    shells = np.zeros((len(queries), len(limits) + 1), np.int64)
    stack = np.empty((MOST_DEPTH, 4), np.int64)
    for row, query in enumerate(queries):
        first, stop, low, high, depth = 0, len(tree.points), 0, len(limits), 0
        while True:
            nearest, farthest = _bounds(tree, node_index(first, stop), query)
            while low < high and limits[low] < nearest:
                low += 1
            while low < high and limits[high - 1] >= farthest:
                high -= 1
            if low < high and stop - first > 1:
                middle = (first + stop) // 2
                stack[depth, 0], stack[depth, 1] = middle, stop
                stack[depth, 2], stack[depth, 3] = low, high
                depth, stop = depth + 1, middle
                continue
            inside = 0
            if low < high:
                total, start = lanes.spread_double(0.0), first * (len(query) + 1) * LANES
                for c in range(len(query)):
                    steps = lanes.away(load(tree.points, start + c * LANES), query[c])
                    total = extended(tree.euclidean, total, steps)
                for k in range(low, high):
                    within = count_bits(at_most(total, limits[np.uint64(k)]))
                    shells[row, np.uint64(k)] += within - inside
                    inside = within
            shells[row, high] += starts[stop] - starts[first] - inside
            if depth == 0:
                break
            depth -= 1
            first, stop = stack[depth, 0], stack[depth, 1]
            low, high = stack[depth, 2], stack[depth, 3]
    return shells


@inner_kernel
def _bounds(tree: Searchable, node: int, query: FloatArray) -> tuple[float, float]:
    nearest = farthest = 0.0
    for c in range(len(query)):
        under, over = tree.boxes[node, 0, c] - query[c], query[c] - tree.boxes[node, 1, c]
        gap, reach = max(under, over, 0.0), -min(under, over)
        if tree.euclidean:
            nearest, farthest = nearest + gap * gap, farthest + reach * reach
        else:
            nearest, farthest = max(nearest, gap), max(farthest, reach)
    return nearest, farthest


@kernel
def _remove_windows(
    space: Space, times: IntArray, centres: IntArray, windows: IntArray, shells: IntArray
) -> None:
    for row, centre in enumerate(centres):
        for time in times[windows[0, row] : windows[1, row]]:
            separation = exact_separation(space, centre, time)
            shells[row, np.searchsorted(space.thresholds, separation, side="right")] -= 1
