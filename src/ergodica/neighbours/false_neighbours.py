"""How many delay coordinates unfold a series: Kennel's false neighbours, and Cao's ratios."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.checks import MAX_COORDINATES, one_of, positive_number, whole_number
from ergodica.compute.blas import serial_blas
from ergodica.compute.blocks import Run
from ergodica.errors import TooShortError
from ergodica.neighbours.nearest import NeighbourIndex
from ergodica.neighbours.space import METRICS
from ergodica.results import Result, result
from ergodica.series.series import Data, Series
from ergodica.series.units import without_units
from ergodica.series.values import delay_vectors, vector_times

_UNFOLDED = 0.01  # the share of false neighbours that Kennel et al. (1992) accept
_FAR = 2.0  # standard deviations: their A_tol
_LEAST_VECTORS = 100  # so that one false neighbour is the accepted share
_FLOAT_RESOLUTION = 1e-9  # standard deviations; an exact cycle repeats more closely than this
_CLEARLY_LESS = 0.7  # of a typical difference, which is half of the variance
_STILL_CLOSE = 0.3  # of the difference between unrelated values: a correlation of 0.9
# A curve that never comes back has its neighbours at the edge of the window. By chance, 2 / N are.
_SAME_PASSAGE = 0.25
_MOST_CHECKED = 20_000  # pairs; their means are then known to 1%


@result
class FalseNeighbours(Result):
    """The share of false nearest neighbours in each embedding dimension.

    Attributes:
        dims: The embedding dimensions m, from 1.
        shares: The share of points whose nearest neighbour in m dimensions is false.
        dim: The least m that unfolds the series, or None.
        reason: Why, in a sentence.
        reason_code: The same for programs: "unfolded", "not-unfolded" or "smooth-noise".
        cao_e1: Cao's E1(m), which levels off near 1 from the m that unfolds the series.
        cao_e2: Cao's E2(m), which is near 1 at every m for independent values. Both compare m
            with m + 1, so the last of each is NaN.
    """

    dims: IntArray
    shares: FloatArray
    dim: int | None
    reason: str
    cao_e1: FloatArray
    cao_e2: FloatArray
    reason_code: str = ""

    headline = ("dim", "reason")

    def table(self) -> dict[str, Any]:
        """Return a row for each embedding dimension."""
        return {
            "dim": self.dims,
            "share": self.shares,
            "cao_e1": self.cao_e1,
            "cao_e2": self.cao_e2,
        }

    def validate(self) -> None:
        """Raise ValueError unless there is one number of each kind for each dimension."""
        shapes = {part.shape for part in (self.dims, self.shares, self.cao_e1, self.cao_e2)}
        if shapes != {(self.dims.size,)} or not self.dims.size:
            raise ValueError("the shares do not match the dimensions")


def false_neighbours(
    x: Data,
    *,
    max_dim: int = 10,
    delay: int | None = None,
    theiler: int | None = None,
    ratio: float = 15.0,
    metric: str = "euclidean",
    workers: int | None = None,
    executor: Any = None,
    progress: bool = False,
) -> FalseNeighbours:
    """Return the share of false nearest neighbours for m = 1, 2, ..., and the m that unfolds x.

    Let R be a delay vector's distance from its nearest neighbour in m dimensions, and d their
    difference in the next coordinate. The neighbour is false if d / R > `ratio`, or if their
    distance in m + 1 dimensions is over two standard deviations (Kennel, Brown and Abarbanel
    1992). R is at least the data's rounding step. With E(m) the mean growth of the distance and
    E*(m) the mean of d, Cao's (1997) ratios are E1 = E(m + 1) / E(m) and E2 = E*(m + 1) / E*(m).

    Smooth noise and random walks lose their false neighbours too. So `dim` is the least m with
    under 1% false whose neighbours come from other passages, and either forecast better than a
    linear model or stay together as on a cycle or a torus.

    Args:
        x: A scalar series, with NaN for gaps.
        max_dim: The largest m to try; fewer are tried if the series is short.
        delay: Samples between coordinates; by default from `choose_delay`.
        theiler: Points this close in time are not neighbours; by default from the autocorrelation.
        ratio: Kennel's R_tol.
        metric: "euclidean", as in Kennel's paper, or "max", as in Cao's.
        workers: Threads; by default one for each core. The result does not depend on it.
        executor: A `concurrent.futures` executor or a Dask client to run on instead.
        progress: Show progress bars on a terminal.

    Returns:
        `dims`, `shares`, `cao_e1` and `cao_e2`, and `dim` with its `reason`.

    Raises:
        TooShortError: If fewer than 100 pairs of values a delay apart have a neighbour.
        InputError: If the data are constant, or an option cannot be used.

    Example:
        >>> import ergodica as eg
        >>> eg.false_neighbours(eg.generate("henon", 2000, rng=0)[:, 0]).dim
        2
    """
    run = Run(workers, executor, progress)
    series = Series.of_one_column(x).require_even()
    max_dim = whole_number("max_dim", max_dim, most=MAX_COORDINATES)
    delay = None if delay is None else whole_number("delay", delay)
    theiler = None if theiler is None else whole_number("theiler", theiler, least=0)
    ratio, metric = positive_number("ratio", ratio), one_of("metric", metric, METRICS)
    if series.quality.count <= _LEAST_VECTORS:
        raise TooShortError(
            f"false neighbours need over {_LEAST_VECTORS} values, not {series.quality.count}"
        )
    values, spread, step = without_units(series)
    own_delay = series.delay
    notes = (*series.quality.notes, *(own_delay.notes if delay is None else ()))
    delay = delay or own_delay.value
    theiler = series.theiler if theiler is None else theiler
    search = _Search(values, spread, max(step, _FLOAT_RESOLUTION * spread), delay, theiler, metric)

    rows: list[tuple[float, float, float]] = []
    dim = None
    for m in range(1, max_dim + 1):
        if (pairs := search.pairs(m, run)) is None:
            break
        rows.append(search.statistics(pairs, m, ratio))
        if dim is None and rows[-1][0] < _UNFOLDED:
            with serial_blas():
                dim = m if search.follows_a_rule(pairs, m, max(delay, own_delay.value)) else None
    if not rows:
        raise TooShortError(
            f"delay={delay} and theiler={theiler} need "
            f"{delay + theiler + _LEAST_VECTORS:,} values without a gap"
        )
    shares, growth, difference = np.array(rows).T
    code, reason = _reason(shares, dim)
    return FalseNeighbours(
        dims=np.arange(1, len(rows) + 1),
        shares=shares,
        dim=dim,
        reason=reason,
        reason_code=code,
        cao_e1=np.append(growth[1:] / growth[:-1], np.nan),
        cao_e2=np.append(difference[1:] / difference[:-1], np.nan),
        settings={"delay": delay, "theiler": theiler, "ratio": ratio, "metric": metric},
        notes=notes,
    )


class _Pairs(NamedTuple):
    """The times of vectors and of their nearest neighbours, and their distances."""

    times: IntArray
    partners: IntArray
    distances: FloatArray


@dataclass(frozen=True)
class _Search:
    values: FloatArray
    spread: float
    resolution: float
    delay: int
    theiler: int
    metric: str

    def pairs(self, dim: int, run: Run) -> _Pairs | None:
        """Nearest neighbours among the vectors that have a next coordinate; None if too few."""
        times = vector_times(self.values, dim + 1, self.delay)
        if len(times) < _LEAST_VECTORS:
            return None
        index = NeighbourIndex.of(
            self.values, dim, self.delay, times=times, metric=self.metric, run=run
        )
        partners, distances = index.among_themselves(1, self.theiler, run)
        times = np.flatnonzero(partners >= 0)
        if len(times) < _LEAST_VECTORS:
            return None
        return _Pairs(times, partners[times, 0], distances[times, 0])

    def statistics(self, pairs: _Pairs, dim: int, ratio: float) -> tuple[float, float, float]:
        """The share of false neighbours, and Cao's E and E*."""
        following = self.values[dim * self.delay :, 0]
        near = np.maximum(pairs.distances, self.resolution)
        apart = np.abs(following[pairs.times] - following[pairs.partners])
        grown = np.sqrt(near**2 + apart**2) if self.metric != "max" else np.maximum(near, apart)
        false = (apart > ratio * near) | (grown > _FAR * self.spread)
        return false.mean(), (grown / near).mean(), max(apart.mean(), self.resolution)

    def follows_a_rule(self, pairs: _Pairs, dim: int, horizon: int) -> bool:
        """Whether neighbours stay closer together than those of linear noise could."""
        if np.mean(np.abs(pairs.times - pairs.partners) == self.theiler + 1) > _SAME_PASSAGE:
            return False
        stride = len(pairs.times) // _MOST_CHECKED + 1
        ends = np.stack((pairs.times, pairs.partners))[:, ::stride] + (dim - 1) * self.delay
        padded = np.append(self.values, np.full(len(self.values), np.nan))
        shuffle = np.random.default_rng(0).permutation
        # Cycles and tori are linear, but unlike noise they never forget their phase.
        far = padded[ends + len(self.values) // 4]
        if _typical(far[0] - far[1]) < _STILL_CLOSE * _typical(far[0] - shuffle(far[0])):
            return True
        # The futures of linear noise differ by at least their two independent forecast errors.
        ahead = padded[ends + horizon]
        known = ~np.isnan(ahead).any(axis=0)
        if known.sum() <= 2 * dim:
            return False
        pasts = delay_vectors(self.values, dim, self.delay, pairs.times[::stride][known])
        design, (own, other) = np.column_stack((pasts, np.ones(len(pasts)))), ahead[:, known]
        errors = own - design @ np.linalg.lstsq(design, own)[0]
        return _typical(own - other) < _CLEARLY_LESS * _typical(errors - shuffle(errors))


def _typical(differences: FloatArray) -> float:
    sizes = np.abs(differences[~np.isnan(differences)])
    return float(sizes.mean()) if len(sizes) else np.nan


def _reason(shares: FloatArray, dim: int | None) -> tuple[str, str]:
    if dim is not None:
        return (
            "unfolded",
            f"At m = {dim}, {shares[dim - 1]:.2%} of the nearest neighbours are false.",
        )
    least = int(shares.argmin())
    if shares[least] >= _UNFOLDED:
        return "not-unfolded", (
            f"False neighbours never fall under {_UNFOLDED:.0%}: the least is "
            f"{shares[least]:.1%}, at m = {least + 1}. That is so for noise, for a high dimension, "
            "and for too few values."
        )
    return "smooth-noise", (
        f"False neighbours fall under {_UNFOLDED:.0%}, but neighbours are only the next in "
        "time, or forecast no better than a linear model. Smooth noise and random walks do the "
        "same."
    )
