"""Pair counts from samples of the pairs, each band of radii on a sample just large enough.

Every sample keeps all the points and thins the pairs. The points are shuffled. The first sample
pairs each with its next few; later, larger ones take the pairs within equal parts of the shuffle,
and only those inside the radii that still lack pairs, which a tree finds; the last has one part,
and is exact. Each point has equally many partners, so uneven density adds no error: a count of c
pairs has a relative standard error of at most 1 / sqrt(c) about the exact one, for any data.
"""

import math
from dataclasses import dataclass
from functools import reduce

import numpy as np

from ergodica.arrays import BoolArray, FloatArray, IntArray
from ergodica.compute.blocks import Run
from ergodica.neighbours.leaves import leaf_blocks, list_close_pairs, make_scratch, mean_partners
from ergodica.neighbours.space import Space, admissible_pairs, gap_free_dims, make_space
from ergodica.neighbours.tally import Binning, Tally, make_binning, tally_listed
from ergodica.neighbours.tree import Tree, build_tree

_PAIRS_PER_POINT = 4  # tallying this many pairs costs about as much as putting a point in a tree
_SURPLUS = 4  # roughly, the pairs that a sample finds over those that are enough
_MOST_PARTNERS = 80  # leaves compared with each leaf, when the cost is bounded
_LISTED_AT_ONCE = 16_384


@dataclass(frozen=True)
class Shells:
    """Pairs by dimension, stretch of time and shell, each pair entered at both of its ends.

    Shell k holds the distances from `radii[k - 1]` up to, but without, `radii[k]`; shell 0 starts
    at zero. So `C = cumsum(counts.sum(1) / examined.sum(1), axis=1)`.

    Attributes:
        counts: (dims, stretches, radii) pairs found.
        examined: (dims, stretches, radii) admissible pairs in the sample that each shell was
            counted on; their expected number, where a tree spared looking at them.
        pairs: (dims, stretches) admissible pairs in all. Exact shells examined this many.
        whole: (dims, radii) whether the first sample, if one was taken, had no pair outside.
    """

    counts: IntArray
    examined: FloatArray
    pairs: IntArray
    whole: BoolArray

    def cumulative(self) -> tuple[IntArray, FloatArray]:
        """Return the (dims, radii) estimated numbers of pairs inside, and their relative errors."""
        found, pairs = self.counts.sum(axis=1) / 2, self.pairs.sum(axis=1, keepdims=True) / 2
        weight = pairs / np.maximum(self.examined.sum(axis=1) / 2, 1)
        inside = np.cumsum(found * weight, axis=1)
        errors = np.sqrt(np.cumsum(found * weight * (weight - 1), axis=1)) / np.maximum(inside, 1)
        # A radius that holds its whole sample is taken to hold every pair.
        inside[self.whole] = np.inf
        return np.rint(np.minimum(inside, pairs)).astype(np.int64), errors


def sample_shells(
    series: FloatArray,
    dims: IntArray | list[int],
    radii: FloatArray,
    *,
    delay: int,
    theiler: int,
    enough: float,
    run: Run,
    metric: str = "euclidean",
    stretches: int = 1,
    bounded: bool = False,
) -> Shells:
    """Count each shell exactly, or on a sample with at least `enough` pairs inside its radius.

    Args:
        series: (N, k), with NaN for gaps and at least one value.
        dims: Distinct, ascending embedding dimensions.
        radii: Ascending radii above zero.
        stretches: The number of equal stretches of time to split the counts by, up to 256.
        bounded: Keep the cost O(N log N) even where a tree cannot, as for noise in many
            coordinates. The smallest shells are then left on a sample with too few pairs.
    """
    dims = np.array(dims, np.int64)
    space = make_space(series, int(dims[-1]), delay, np.append(radii, np.inf), metric)
    stretch_of = (np.arange(len(series)) * stretches // len(series)).astype(np.uint8)
    binning = make_binning(space, dims, gap_free_dims(series, dims, delay), stretch_of)
    pairs = admissible_pairs(binning.reach, len(dims), theiler, stretches)
    shape = (len(dims), stretches, len(radii))
    shells = Shells(np.zeros(shape, np.int64), np.zeros(shape), pairs, np.zeros(shape[::2], bool))
    if pairs.any():
        _Sampler(space, binning, theiler, enough, bounded, run, shells).fill()
    return shells


@dataclass(frozen=True)
class _Sampler:
    space: Space
    binning: Binning
    theiler: int
    enough: float
    bounded: bool
    run: Run
    shells: Shells

    def fill(self) -> None:
        shuffled = np.random.default_rng(0).permutation(np.flatnonzero(self.binning.reach))
        size = len(shuffled)
        # For each dimension, the number of leading radii that still lack pairs.
        lacking = np.where(self.shells.pairs.any(axis=1), self.shells.counts.shape[2], 0)
        following = math.ceil(_SURPLUS * self.enough / size)
        ladder = [1]
        if 4 * following < size:
            lacking = np.minimum(lacking, self._count_following(shuffled, following))
            ladder = _ladder(size, following, self.enough)
        for parts in ladder:
            first = 0
            while lacking[first:].any():
                first += int((lacking[first:] > 0).argmax())
                stop = first + self._dims_in_one_search(first, lacking, size, parts)
                times = shuffled[self.binning.reach[shuffled] > first] if first else shuffled
                if not self._count_within_parts(times, parts, first, stop, lacking):
                    lacking[first:] = 0
                first = stop

    def _count_following(self, shuffled: IntArray, following: int) -> IntArray:
        """Fill every shell from pairs of each point with the next few around a ring."""
        dims, stretches, radii = self.shells.counts.shape
        job = Tally(self.space, self.binning, self.theiler + 1, (dims, stretches, radii + 1))
        ring = np.concatenate((shuffled, shuffled[:following]))
        table = job.following(ring, len(shuffled), following, self.run, "sampling pairs")
        self.shells.counts[:] = table[:, :, :-1]
        self.shells.examined[:] = table.sum(axis=2, keepdims=True)
        inside = table.sum(axis=1).cumsum(axis=1)
        self.shells.whole[:] = (inside[:, :-1] == inside[:, -1:]) & (inside[:, -1:] >= self.enough)
        return self._lacking(table[:, :, :-1])

    def _dims_in_one_search(self, first: int, lacking: IntArray, size: int, parts: int) -> int:
        """Return how many dimensions to serve from the close pairs of the one at row `first`.

        Distances grow with the dimension, so those pairs include all that higher dimensions need,
        if the search is wide enough. That pays while it finds few pairs more.
        """
        examined = np.maximum(self.shells.examined[first].sum(axis=0), 1)
        shares = np.cumsum(self.shells.counts[first].sum(axis=0) / examined)
        found = shares[np.maximum.accumulate(lacking[first:]) - 1] * size**2 / (2 * parts)
        return int((found <= 1.5 * found[0] + _PAIRS_PER_POINT * size).sum())

    def _count_within_parts(
        self, times: IntArray, parts: int, first: int, stop: int, lacking: IntArray
    ) -> bool:
        """Recount the lacking shells of rows `first` to `stop`, unless that would cost too much."""
        radii, parts = int(lacking[first:stop].max()), max(min(parts, len(times) // 2), 1)
        searched = self.space.cut(self.binning.dims[first], radii)
        tree = build_tree(searched, times, self.run, parts)
        partners = mean_partners(searched, tree, settle=False)
        if self.bounded and partners > _MOST_PARTNERS and self.shells.examined[first].any():
            return False
        job = Tally(
            self.space.cut(self.binning.dims[stop - 1], radii),
            self.binning.from_row(first),
            self.theiler + 1,
            (stop - first, self.shells.counts.shape[1], radii),
        )
        # A listed pair costs far more than a compared one.
        listed = _SURPLUS * self.enough * (stop - first) / len(tree.offsets)
        blocks = leaf_blocks(searched, tree, partners + listed / 100)
        table = reduce(np.add, self.run.map(_tally_close, (job, tree), blocks, "close pairs"))
        sizes = np.diff(tree.starts[:: tree.leaves_per_part])
        share = int(sizes @ (sizes - 1)) / (len(times) * (len(times) - 1))
        self.shells.counts[first:stop, :, :radii] = table
        self.shells.examined[first:stop, :, :radii] = share * self.shells.pairs[first:stop, :, None]
        lacking[first:stop] = np.minimum(lacking[first:stop], self._lacking(table))
        return True

    def _lacking(self, table: IntArray) -> IntArray:
        lacking: IntArray = (table.sum(axis=1).cumsum(axis=1) < 2 * self.enough).sum(axis=1)
        return lacking


def _ladder(size: int, following: int, enough: float) -> list[int]:
    """Return the numbers of parts, in equal ratios from the ring's share of the pairs down to 1.

    Each step costs a tree, and up to `enough` pairs times the ratio. The cheapest ladder is taken.
    """
    gap = (size - 1) / (2 * following)
    steps = min(range(1, 20), key=lambda n: n * (_PAIRS_PER_POINT * size + enough * gap ** (1 / n)))
    return sorted({round(gap ** (step / steps)) for step in range(steps)}, reverse=True)


def _tally_close(shared: tuple[Tally, Tree], leaves: tuple[int, int]) -> IntArray:
    job, tree = shared
    searched = job.space.cut(job.binning.dims[0])
    scratch, table = make_scratch(searched, tree), np.zeros(job.shape, np.int64)
    place, pairs = np.array([leaves[0], 0, leaves[1]]), np.empty((2, _LISTED_AT_ONCE), np.int64)
    while place[0] < place[2]:
        count = list_close_pairs(searched, tree, scratch, place, pairs)
        tally_listed(job.space, job.binning, pairs, count, job.least_lag, table)
    return table
