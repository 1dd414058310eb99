"""Exact nearest neighbours: the one search that the rest of the package uses."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.checks import MAX_COORDINATES, MAX_VALUES, one_of, whole_number
from ergodica.compute.blocks import SERIAL, Run
from ergodica.errors import InputError, TooShortError
from ergodica.neighbours.lanes import LANES
from ergodica.neighbours.search import Searchable, make_packet, make_searchable, search
from ergodica.neighbours.space import METRICS, Space, delay_lags
from ergodica.neighbours.tree import build_tree
from ergodica.results import Result, result
from ergodica.series.series import Data, Series
from ergodica.series.values import vector_times

MAX_NEIGHBOURS = 1000  # a query's list is kept sorted, which costs k² for large k

# Values are scaled by a power of two, which changes no rounding. Squares then stay in range for
# differences 200 decades below the largest value, and for queries 90 decades above it.
_TOP_EXPONENT = 200
_NEIGHBOURS_PER_BLOCK = 32_768
_MOST_PACKETS = 32  # in a block: among a million points of noise, each can take 10 ms


@result
class NearestNeighbours(Result):
    """Each point's nearest others, nearest first.

    Attributes:
        indices: (N, k) rows of the data; -1 at a gap, or where fewer than k are outside the window.
        distances: (N, k), in the data's units; infinite where the index is -1.
    """

    indices: IntArray
    distances: FloatArray

    headline = ("indices", "distances")

    def validate(self) -> None:
        """Raise ValueError unless the arrays fit each other."""
        if self.indices.ndim != 2 or self.indices.shape != self.distances.shape:
            raise ValueError("the indices do not match the distances")


def nearest_neighbours(
    points: Data,
    k: int = 8,
    theiler: int = 0,
    metric: str = "euclidean",
    *,
    dim: int = 1,
    delay: int = 1,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = False,
) -> NearestNeighbours:
    """Return the k nearest points j to each point i, among those with `|i - j| > theiler`.

    The search is exact, on a k-d tree (Friedman, Bentley and Finkel 1977). Of equally near points
    the earliest comes first. Time is near N log N on a set of low dimension, and nears N² as the
    points fill ten coordinates or more. Memory is linear in N.

    Args:
        points: (N, m) points or a series, with NaN for gaps. A gap counts as time.
        k: Neighbours for each point, up to 1,000.
        theiler: Points this many rows apart, or fewer, are not neighbours (Theiler 1986).
        metric: "euclidean" or "max".
        dim: Above 1, row i stands for the delay vector that starts there.
        delay: Samples between the coordinates of a delay vector.
        workers: Threads; by default one for each core. The result does not depend on it.
        executor: A `concurrent.futures` executor or a Dask client to run on instead.
        progress: Show progress bars on a terminal.

    Returns:
        `indices` and `distances`, each (N, k). A missing neighbour is -1, at infinite distance.

    Raises:
        TooShortError: If there are not more than k points.
        InputError: If the data or an option cannot be used.

    Example:
        >>> import ergodica as eg
        >>> eg.nearest_neighbours([0, 1, 3, 7], k=1).indices.ravel().tolist()
        [1, 0, 1, 2]
    """
    run = Run(workers, executor, progress)
    source = Series.of(points, "the points")
    series = source.values
    k = whole_number("k", k, most=MAX_NEIGHBOURS)
    theiler = whole_number("theiler", theiler, least=0)
    metric = one_of("metric", metric, METRICS)
    dim = whole_number("dim", dim, most=MAX_COORDINATES // series.shape[1])
    delay = whole_number("delay", delay)
    if (size := max(len(series) * k, series.size * dim)) > MAX_VALUES:
        raise InputError(f"the search would hold {size:,} values; the limit is {MAX_VALUES:,}")
    times = vector_times(series, dim, delay)
    if len(times) <= k:
        raise TooShortError(f"k={k} needs {k + 1:,} points without a gap, not {len(times):,}")
    index = NeighbourIndex.of(series, dim, delay, times=times, metric=metric, run=run)
    indices, distances = index.among_themselves(k, theiler, run)
    return NearestNeighbours(
        indices=indices,
        distances=distances,
        settings={"k": k, "theiler": theiler, "metric": metric, "dim": dim, "delay": delay},
        notes=source.omissions,
    )


class Found(NamedTuple):
    """(n, k) times of neighbours and their distances; -1 and infinity where there is none."""

    indices: IntArray
    distances: FloatArray


@dataclass(frozen=True, eq=False)
class NeighbourIndex:
    """Delay vectors in a tree, built once and searched often. Nothing here checks its arguments.

    >>> index = NeighbourIndex.of(np.array([[0.0], [1.0], [3.0]]))
    >>> index.near_points(np.array([[2.5]]), k=2).indices.tolist()
    [[2, 1]]
    """

    space: Space
    exponent: int
    packets: "_Packets"
    tree: Searchable

    @classmethod
    def of(
        cls,
        series: FloatArray,
        dim: int = 1,
        delay: int = 1,
        *,
        times: IntArray | None = None,
        metric: str = "euclidean",
        run: Run = SERIAL,
    ) -> Self:
        """Index the rows of an (N, k) array, or its delay vectors. There must be at least one.

        `times` are the rows at which the vectors start; by default all that span no gap.
        """
        times = vector_times(series, dim, delay) if times is None else np.asarray(times, np.int64)
        exponent = _TOP_EXPONENT - math.frexp(max(np.nanmax(series), -np.nanmin(series)))[1]
        space = _scaled_space(series, exponent, dim, delay, metric == "euclidean")
        tree = build_tree(space, times, run)
        return cls(space, exponent, _Packets(tree.times, tree.starts), make_searchable(space, tree))

    def among_themselves(self, k: int, theiler: int = 0, run: Run = SERIAL) -> Found:
        """Return the neighbours of the indexed vectors, with a row for every row of the series."""
        return self._search(self.space, self.packets, k, theiler, run)

    def near_times(self, times: IntArray, k: int, theiler: int = 0, run: Run = SERIAL) -> Found:
        """Return the neighbours of the series' vectors at these times, indexed or not."""
        distinct, place = np.unique(np.asarray(times, np.int64), return_inverse=True)
        packets = _packets(self.space, distinct, run)
        found = self._search(self.space, packets, k, theiler, run, distinct)
        return Found(found.indices[place], found.distances[place])

    def near_points(self, points: FloatArray, k: int) -> Found:
        """Return the neighbours of (n, coordinates) other points. One not finite has none."""
        space = _scaled_space(points, self.exponent, 1, 1, self.space.euclidean)
        rows = np.flatnonzero(np.isfinite(space.values).reshape(points.shape).all(axis=1))
        return self._search(space, _packets(space, rows, SERIAL), k, -1, SERIAL)

    def _search(
        self,
        queries: Space,
        packets: "_Packets",
        k: int,
        theiler: int,
        run: Run,
        row_times: IntArray | None = None,
    ) -> Found:
        """The rows are those of the queries' series, or one for each of ascending `row_times`."""
        rows = len(queries.values) // queries.columns if row_times is None else len(row_times)
        found = Found(np.empty((rows, k), np.int64), np.empty((rows, k)))
        if len(packets.times) < rows:
            found.indices[:], found.distances[:] = -1, np.inf
        step = min(_NEIGHBOURS_PER_BLOCK // (k * LANES) + 1, _MOST_PACKETS)
        starts = packets.starts
        blocks = [starts[i : i + step + 1] for i in range(0, len(starts) - 1, step)]
        job = _Job(self.tree, queries, packets.times, k, theiler, self.exponent)
        parts = run.map(_search_block, job, blocks, "neighbours")
        for block, part in zip(blocks, parts, strict=True):
            times = packets.times[block[0] : block[-1]]
            places = times if row_times is None else np.searchsorted(row_times, times)
            for whole, piece in zip(found, part, strict=True):
                # As one item, a row is copied several times faster.
                row = np.dtype((np.void, whole.itemsize * k))
                whole.view(row)[:, 0][places] = piece.view(row)[:, 0]
        return found


class _Packets(NamedTuple):
    """The times of queries, cut at `starts` into runs of up to 64 that lie near each other."""

    times: IntArray
    starts: IntArray


def _packets(space: Space, times: IntArray, run: Run) -> _Packets:
    if len(times) <= LANES:
        return _Packets(times, np.unique([0, len(times)]))
    tree = build_tree(space, times, run)
    return _Packets(tree.times, tree.starts)


class _Job(NamedTuple):
    tree: Searchable
    queries: Space
    times: IntArray
    k: int
    theiler: int
    exponent: int


def _search_block(job: _Job, starts: IntArray) -> Found:
    times = job.times[starts[0] : starts[-1]].copy()
    found = Found(np.empty((len(times), job.k), np.int64), np.empty((len(times), job.k)))
    packet = make_packet(len(job.queries.lags))
    search(job.tree, job.queries, times, starts - starts[0], job.theiler, packet, *found)
    return Found(found.indices, _times_power_of_two(found.distances, -job.exponent))


def _scaled_space(series: FloatArray, exponent: int, dim: int, delay: int, euclid: bool) -> Space:
    values, columns = _times_power_of_two(series, exponent).ravel(), series.shape[1]
    return Space(values, columns, delay_lags(columns, dim, delay), euclid, np.empty(0), np.empty(0))


def _times_power_of_two(values: FloatArray, exponent: int) -> FloatArray:
    """In two steps, as the power itself may overflow; `ldexp` is several times slower."""
    with np.errstate(over="ignore", under="ignore"):
        scaled = np.multiply(values, 2.0 ** (exponent // 2), dtype=np.float64, order="C")
        scaled *= 2.0 ** (exponent - exponent // 2)
    return scaled
