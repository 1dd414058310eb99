"""The Gaussian mixture method, the second method of Budáčová and Štolc."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.checks import real_number, whole_number
from ergodica.dimension.line import MOST_SHARE, clean_radii, least_squares_slope
from ergodica.dimension.method import Cloud, Fit
from ergodica.models.normals import Normals
from ergodica.neighbours.sampling import sample_shells

_RANKS = 400  # log-spaced; each stands for the ranks around it, whose distances hardly differ
_LEAST_SPREAD = 0.01  # of a rank's log distance; ties would make it zero
_BIN_GROWTH = 2**0.25  # in the pairs that the model puts inside successive edges
_LEAST_BINS = 5
_LEAST_FIRST_BIN = 50
_PAIRS_IN_SECOND_PASS = 50_000
_DISTANCES_PER_BLOCK = 1_000_000


@dataclass(frozen=True, kw_only=True)
class GMM:
    """Model C(r) from the distances to each point's neighbours, and let the model place the fit.

    First pass: the distance to the i-th nearest neighbour is taken as log-normal, with mean μᵢ and
    standard deviation σᵢ of its logarithm, so that `C(r) ≈ mean over i of Φ((ln r − μᵢ) / σᵢ)`.
    Second pass: pairs are counted in bins cut from that model. The estimate is the least-squares
    slope of the counts, from the end of the first bin to where the slope is largest. We read that
    as the model's slope, which is smooth. Nothing is corrected: the logistic map gives 0.92.
    The cost is O(references · N log N) for each embedding dimension.

    Attributes:
        references: The points whose neighbours the first pass ranks, evenly spread in time.
        first_bin: The pairs that the first bin should hold; by default N / 8, and at least 50.
        least_growth: The region spans at least this factor in C(r), if the data do.
    """

    references: int = 64
    first_bin: int | None = None
    least_growth: float = 100.0

    name: ClassVar[str] = "gmm"

    def __post_init__(self) -> None:
        whole_number("references", self.references, least=2, most=100_000)
        if self.first_bin is not None:
            whole_number("first_bin", self.first_bin)
        real_number("least_growth", self.least_growth, least=2)

    def fit(self, cloud: Cloud) -> Fit | None:
        """Run both passes."""
        times = cloud.times()
        mixture = neighbour_mixture(cloud, times, self.references)
        first_bin = self.first_bin or max(len(times) / 8, _LEAST_FIRST_BIN)
        edges = self._edges(mixture, first_bin / cloud.distances.pairs, *clean_radii(cloud))
        if len(edges) < _LEAST_BINS:
            return None
        shells = sample_shells(
            cloud.series,
            [cloud.dim],
            edges,
            delay=cloud.delay,
            theiler=cloud.theiler,
            enough=_PAIRS_IN_SECOND_PASS,
            run=cloud.run,
            bounded=True,
        )
        counts = shells.cumulative()[0][0]
        edges, counts = edges[counts > 0], counts[counts > 0]
        if len(np.unique(counts)) < _LEAST_BINS:
            return None
        region = float(edges[0]), float(edges[-1])
        line = least_squares_slope(cloud.distances, region)
        slope = float(np.polyfit(np.log(edges), np.log(counts), 1)[0])
        return Fit(slope, line.error, region) if line else None

    def _edges(self, mixture: Normals, first_share: float, low: float, high: float) -> FloatArray:
        """Return the bins' right edges, from the first to where the model is steepest."""
        reach = 6 * mixture.scales
        start = max(math.log(low), (mixture.means - reach).min())
        stop = min(math.log(high), (mixture.means + reach).max())
        if start >= stop:
            return np.empty(0)
        logs = np.linspace(start, stop, 2000)
        model = np.log(mixture.below(logs))
        targets = np.arange(
            max(math.log(first_share), model[0]),
            min(math.log(MOST_SHARE), model[-1]),
            math.log(_BIN_GROWTH),
        )
        edges = np.interp(targets, model, logs)
        least = round(math.log(self.least_growth, _BIN_GROWTH))
        if len(edges) > least + 1:
            # The edges are equal steps of ln C, so the steepest is where they are closest.
            edges = edges[: least + int(np.gradient(edges)[least:].argmin()) + 1]
        return np.unique(np.exp(edges))


def neighbour_mixture(cloud: Cloud, times: IntArray, references: int) -> Normals:
    """Fit a log-normal law to the distance of each rank of neighbour outside the Theiler window."""
    chosen = np.unique(times[np.arange(references) * len(times) // references])
    before = np.searchsorted(times, chosen - cloud.theiler)
    after = len(times) - np.searchsorted(times, chosen + cloud.theiler, side="right")
    # A wide window can leave the middle of the record with next to no neighbours.
    partners = before + after
    served = 2 * partners > partners.max()
    chosen, neighbours = chosen[served], partners[served].min()
    bounds = np.unique(np.geomspace(1, neighbours + 1, _RANKS).round().astype(np.int64)) - 1
    lags = range(0, cloud.dim * cloud.delay, cloud.delay)
    search = cloud.series, times, lags, cloud.theiler, (bounds[:-1] + bounds[1:]) // 2
    blocks = np.array_split(
        chosen, min(len(chosen) * len(times) // _DISTANCES_PER_BLOCK + 1, len(chosen))
    )
    ranked = np.concatenate(list(cloud.run.map(_ranked_distances, search, blocks, "neighbours")))
    logs = np.log(np.maximum(ranked, max(cloud.step / 2, cloud.distances.radii[0])))
    spreads = np.maximum(logs.std(axis=0), _LEAST_SPREAD)
    return Normals(*np.array([np.diff(bounds) / neighbours, logs.mean(axis=0), spreads])[..., None])


def _ranked_distances(
    search: tuple[FloatArray, IntArray, range, int, IntArray], references: IntArray
) -> FloatArray:
    series, times, lags, theiler, ranks = search
    starts = len(series) - lags[-1]
    ranked = np.empty((len(references), len(ranks)))
    for row, time in enumerate(references):
        squares = np.zeros(starts)
        for lag in lags:
            for column in series.T:
                squares += np.square(column[lag : lag + starts] - column[time + lag])
        squares[max(time - theiler, 0) : time + theiler + 1] = np.inf
        # Single precision sorts twice as fast, and is ample for a model.
        ranked[row] = np.sort(squares[times].astype(np.float32))[ranks]
    return np.sqrt(ranked)
