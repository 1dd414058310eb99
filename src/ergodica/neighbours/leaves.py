"""Kernels that compare each leaf of a tree with the leaves from it onwards.

Boxes settle most pairs, exactly: rounding is monotone, so bounds on separations that are added up
in the same order hold for the computed separations too. For two leaves that straddle a radius,
separations are taken in float32, 64 at a time, and cut to 16-bit keys. Each radius gets two keys
that bracket every rounding error, and the rare pair between them is decided in float64.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ergodica.arrays import GOLDEN, FloatArray, IntArray
from ergodica.compute.kernels import inner_kernel, lean_kernel
from ergodica.neighbours import lanes
from ergodica.neighbours.lanes import LANES, below, count_bits, first_bit, load, store
from ergodica.neighbours.space import Space
from ergodica.neighbours.tree import MOST_DEPTH, SINGLE_SCALE, Tree, lane_of, node_index

_NEAREST, _FARTHEST = LANES * LANES, LANES * LANES + LANES  # rows of `Scratch.keys`
_FEW_RADII = 4  # past this many, it pays to find each row's range of keys
_SAMPLED_LEAVES = 24
_WORK_PER_BLOCK = 200_000
_MOST_LEAVES = 512  # in a block, in case the sample missed a dense cluster


class Scratch(NamedTuple):
    """The working memory of one block.

    Attributes:
        stack: Nodes still to visit: first leaf, stop leaf, first radius, stop radius.
        partners: Leaves found by `_find_partners`: leaf, first radius, stop radius.
        inside: The pairs that boxes show to be inside radius k, but not radius k - 1.
        moved: The points of one leaf, from the centre of another.
        keys: A row for each point of a leaf; then the least and the greatest of each row.
        brackets: For each radius, keys below the first are inside it, and from the second on not.
        shift: Of the keys. Read from memory for each row, it compiles to a cheaper instruction.
    """

    stack: IntArray
    partners: IntArray
    inside: IntArray
    moved: NDArray[np.float32]
    keys: NDArray[np.int16]
    brackets: IntArray
    shift: IntArray


def make_scratch(space: Space, tree: Tree) -> Scratch:
    """Return working memory for one thread."""
    return Scratch(
        np.empty((MOST_DEPTH, 4), np.int64),
        np.empty((tree.leaves_per_part, 3), np.int64),
        np.zeros(len(space.radii) + 1, np.int64),
        lanes.aligned((len(space.lags) * LANES,), np.float32),
        lanes.aligned((_FARTHEST + LANES,), np.int16),
        np.empty((len(space.radii), 2), np.int64),
        np.empty(1, np.int64),
    )


def mean_partners(space: Space, tree: Tree, settle: bool) -> float:
    """Estimate, from a sample of leaves, with how many leaves each is compared point by point."""
    scratch = make_scratch(space, tree)
    # Steps of the golden ratio do not fall in step with the parts or the tree.
    sample = (np.arange(_SAMPLED_LEAVES) * GOLDEN % 1 * len(tree.offsets)).astype(np.int64)
    return sum(_find_partners(space, tree, scratch, leaf, settle) for leaf in sample) / len(sample)


def leaf_blocks(space: Space, tree: Tree, partners: float) -> list[tuple[int, int]]:
    """Cut the leaves into ranges that each take some tens of milliseconds."""
    work = (partners + 8) * (len(space.lags) + 4 + len(space.radii) / 16)
    step, leaves = int(np.clip(_WORK_PER_BLOCK / work, 1, _MOST_LEAVES)), len(tree.offsets)
    return [(first, min(first + step, leaves)) for first in range(0, leaves, step)]


@lean_kernel
def count_leaves(
    space: Space, tree: Tree, scratch: Scratch, first: int, stop: int, counts: IntArray
) -> None:
    """Add the ordered pairs, self-pairs included, whose earlier leaf is from `first` to `stop`."""
    for a in range(first, stop):
        for i in range(_find_partners(space, tree, scratch, a, np.bool_(True))):
            b, low, high = scratch.partners[i, 0], scratch.partners[i, 1], scratch.partners[i, 2]
            # The second leaf's box bounds the rows of the first, so it should be the smaller.
            one, other = (a, b) if _girth(tree, a) >= _girth(tree, b) else (b, a)
            _count_leaf_pair(space, tree, scratch, one, other, low, high, counts)
    inside = 0
    for k in range(len(counts)):
        inside += scratch.inside[k]
        counts[k] += inside


@lean_kernel
def list_close_pairs(
    space: Space, tree: Tree, scratch: Scratch, place: IntArray, pairs: IntArray
) -> int:
    """Fill (2, n) `pairs` with times, for every pair within the last radius and a few beyond.

    `place` holds the leaf, its partner and the stop leaf. It is left where the next call should
    resume, for when `pairs` fills up. Returns the number of pairs written.
    """
    found, last = 0, len(space.radii) - 1
    while place[0] < place[2]:
        a = place[0]
        for partner in range(place[1], _find_partners(space, tree, scratch, a, np.bool_(False))):
            if found + LANES * LANES > pairs.shape[1]:
                place[1] = partner
                return found
            b = scratch.partners[partner, 0]
            bias, origin = _prepare(space, tree, scratch, a, b, last, last + 1)
            outside = scratch.brackets[last, 1]
            rows = below(load(scratch.keys, _NEAREST), outside) & _occupied(tree, a)
            while rows:
                i = first_bit(rows)
                rows &= rows - 1
                keys = _row(space, tree, scratch, i, b, bias, origin)
                close = below(keys, outside) & ((1 << i) - 1 if a == b else _occupied(tree, b))
                while close:
                    pairs[0, found] = tree.times[tree.starts[a] + i]
                    pairs[1, found] = tree.times[tree.starts[b] + first_bit(close)]
                    close &= close - 1
                    found += 1
        place[0], place[1] = a + 1, 0
    return found


@lean_kernel
def _find_partners(
    space: Space, tree: Tree, scratch: Scratch, a: int, settle: bool | np.bool_
) -> int:
    """List the leaves from `a` on, in its part, that may hold a point within a radius of it.

    With `settle`, nodes between two successive radii go to `scratch.inside` instead.
    """
    stack, found = scratch.stack, 0
    first = a - a % tree.leaves_per_part
    stop, high = first + tree.leaves_per_part, len(space.radii)
    depth, low = 0, 0 if settle else high - 1
    while True:
        if stop > a:
            nearest, farthest = _box_bounds(space, tree.boxes, 2 * a, node_index(first, stop))
            while low < high and space.thresholds[low] <= nearest:
                low += 1
            while settle and low < high and space.thresholds[high - 1] > farthest:
                high -= 1
            if low == high:
                size = tree.starts[a + 1] - tree.starts[a]
                others = tree.starts[stop] - tree.starts[max(first, a)]
                scratch.inside[low] += size * (2 * others - size * (first <= a))
            elif stop - first == 1:
                scratch.partners[found, 0] = first
                scratch.partners[found, 1], scratch.partners[found, 2] = low, high
                found += 1
            else:
                middle = (first + stop) // 2
                stack[depth, 0], stack[depth, 1] = middle, stop
                stack[depth, 2], stack[depth, 3] = low, high
                depth, stop = depth + 1, middle
                continue
        if depth == 0:
            return found
        depth -= 1
        first, stop, low, high = stack[depth, 0], stack[depth, 1], stack[depth, 2], stack[depth, 3]


@inner_kernel
def _count_leaf_pair(
    space: Space,
    tree: Tree,
    scratch: Scratch,
    a: int,
    b: int,
    low: int,
    high: int,
    counts: IntArray,
) -> None:
    keys, brackets = scratch.keys, scratch.brackets
    bias, origin = _prepare(space, tree, scratch, a, b, low, high)
    in_a, in_b = _occupied(tree, a), _occupied(tree, b)
    rows = 0
    for k in range(low, high):
        inside = below(load(keys, _FARTHEST), brackets[k, 0])
        rows |= below(load(keys, _NEAREST), brackets[k, 1]) & ~inside & in_a
    while rows:
        i = first_bit(rows)
        rows &= rows - 1
        row = _row(space, tree, scratch, i, b, bias, origin)
        store(keys, i * LANES, row)
        if high - low > _FEW_RADII:
            keys[np.uint64(_NEAREST + i)] = lanes.least(row)
            keys[np.uint64(_FARTHEST + i)] = lanes.greatest(row)
    weight = 1 if a == b else 2
    for k in range(low, high):
        sure, outside = brackets[k, 0], brackets[k, 1]
        inside = below(load(keys, _FARTHEST), sure) & in_a
        straddling = rows = below(load(keys, _NEAREST), outside) & ~inside & in_a
        surely = perhaps = lanes.counters(0)
        while rows:
            row = load(keys, first_bit(rows) * LANES)
            rows &= rows - 1
            surely = lanes.plus_below(surely, row, sure)
            perhaps = lanes.plus_below(perhaps, row, outside)
        count = count_bits(inside) * count_bits(in_b) + lanes.sum_first(surely, count_bits(in_b))
        unsure = lanes.below_each(surely, perhaps) & in_b
        while unsure:
            j, rows = first_bit(unsure), straddling
            unsure &= unsure - 1
            while rows:
                i = first_bit(rows)
                rows &= rows - 1
                if np.uint64(keys[np.uint64(i * LANES + j)] - sure) < np.uint64(outside - sure):
                    s, t = tree.times[tree.starts[a] + i], tree.times[tree.starts[b] + j]
                    count += exact_separation(space, s, t) < space.thresholds[k]
        counts[k] += weight * count
    scratch.inside[high] += weight * count_bits(in_a) * count_bits(in_b)


@inner_kernel
def _prepare(
    space: Space, tree: Tree, scratch: Scratch, a: int, b: int, low: int, high: int
) -> tuple[np.float32, int]:
    """Move leaf a to b's centre, bracket the radii, and bound each point's keys by b's box.

    Returns the bias and the origin of the keys. The bias lifts separations that are too small to
    matter, so that the leading bits of the others fit in a key.
    """
    boxes, brackets, coordinates = tree.boxes, scratch.brackets, len(space.lags)
    least, most = _box_bounds(space, boxes, 2 * a, 2 * b)
    if space.euclidean:
        least, most = math.sqrt(least), math.sqrt(most)
    # No vector that is rounded to float32 is over twice `most` long. That costs 10 units of
    # rounding in all, and the sum one for each coordinate. The last term is for underflow.
    error = (coordinates + 16) * 2.0**-24 * most * SINGLE_SCALE + 2.0**-58
    least, most = least * SINGLE_SCALE - error, most * SINGLE_SCALE + error
    slight = max(min(space.radii[low] * SINGLE_SCALE, most) / 2, error / 16)
    bias = np.float32(slight * slight if space.euclidean else slight)
    # Each term of a sum that is mostly bias may lose its last bit.
    bottom, top, shift = _bits(space, least, bias) - 2 * coordinates, _bits(space, most, bias), 0
    while (top - bottom) >> shift > 2**16 - 4:
        shift += 1
    scratch.shift[0], origin = shift, (bottom >> shift) + 2**15
    for k in range(low, high):
        radius = space.radii[k] * SINGLE_SCALE
        brackets[k, 0] = (_bits(space, min(radius - error, most), bias) >> shift) - origin
        brackets[k, 1] = (_bits(space, min(radius + error, most), bias) >> shift) - origin + 1

    nearest = farthest = lanes.spread(bias)
    for c in range(coordinates):
        lowest, highest = boxes[2 * b, 0, c], boxes[2 * b, 1, c]
        centre = 0.5 * (lowest + highest)
        step = (0.5 * (boxes[2 * a, 0, c] + boxes[2 * a, 1, c]) - centre) * SINGLE_SCALE
        moved = lanes.plus(load(tree.offsets, (a * coordinates + c) * LANES), step)
        store(scratch.moved, c * LANES, moved)
        # Far from zero, the rounded centre is well off the middle of a small box.
        middle = 0.5 * ((lowest - centre) + (highest - centre)) * SINGLE_SCALE
        away = lanes.absolute(lanes.minus(middle, moved))
        half = 0.5 * (highest - lowest) * SINGLE_SCALE
        gap = lanes.larger(lanes.plus(away, -half), lanes.spread(0.0))
        reach = lanes.plus(away, half)
        if space.euclidean:
            nearest, farthest = lanes.plus_square(nearest, gap), lanes.plus_square(farthest, reach)
        else:
            nearest, farthest = lanes.larger(nearest, gap), lanes.larger(farthest, reach)
    store(scratch.keys, _NEAREST, lanes.to_keys(nearest, origin, shift))
    store(scratch.keys, _FARTHEST, lanes.to_keys(farthest, origin, shift))
    return bias, origin


@inner_kernel
def _bits(space: Space, distance: float, bias: np.float32) -> int:
    """Return the bits of the biased float32 separation of a distance."""
    distance = max(distance, 0.0)
    separation = bias + distance * distance if space.euclidean else max(bias, distance)
    return int(lanes.float_bits(separation))


@inner_kernel
def _row(
    space: Space, tree: Tree, scratch: Scratch, i: int, b: int, bias: np.float32, origin: int
) -> Any:
    """Return the keys of moved point i with each point of leaf b."""
    coordinates, total = len(space.lags), lanes.spread(bias)
    for c in range(coordinates):
        points = load(tree.offsets, (b * coordinates + c) * LANES)
        difference = lanes.minus(scratch.moved[np.uint64(c * LANES + lane_of(i))], points)
        if space.euclidean:
            total = lanes.plus_square(total, difference)
        else:
            total = lanes.larger(total, lanes.absolute(difference))
    return lanes.to_keys(total, origin, scratch.shift[0])


@inner_kernel
def exact_separation(space: Space, s: int, t: int) -> float:
    """Return the separation of the vectors at two times."""
    total = 0.0
    for lag in space.lags:
        step = space.values[s * space.columns + lag] - space.values[t * space.columns + lag]
        total = total + step * step if space.euclidean else max(total, abs(step))
    return total


@inner_kernel
def _box_bounds(space: Space, boxes: FloatArray, a: int, b: int) -> tuple[float, float]:
    nearest = farthest = 0.0
    for c in range(boxes.shape[2]):
        gap = max(boxes[a, 0, c] - boxes[b, 1, c], boxes[b, 0, c] - boxes[a, 1, c], 0.0)
        reach = max(boxes[a, 1, c] - boxes[b, 0, c], boxes[b, 1, c] - boxes[a, 0, c])
        if space.euclidean:
            nearest, farthest = nearest + gap * gap, farthest + reach * reach
        else:
            nearest, farthest = max(nearest, gap), max(farthest, reach)
    return nearest, farthest


@inner_kernel
def _girth(tree: Tree, leaf: int) -> float:
    total = 0.0
    for c in range(tree.boxes.shape[2]):
        total += tree.boxes[2 * leaf, 1, c] - tree.boxes[2 * leaf, 0, c]
    return total


@inner_kernel
def _occupied(tree: Tree, leaf: int) -> int:
    """Return the mask of the lanes that hold a leaf's points."""
    return ~(-2 << int(tree.starts[leaf + 1] - tree.starts[leaf] - 1))
