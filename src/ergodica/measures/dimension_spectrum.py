"""The generalised dimensions D_q, from the number of neighbours of each point."""

import math
from collections.abc import Iterable
from dataclasses import field
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from scipy.special import digamma, gammaln

from ergodica.arrays import FloatArray, IntArray
from ergodica.checks import MAX_COORDINATES, real_number, whole_number
from ergodica.compute.blas import serial_blas
from ergodica.compute.blocks import Run
from ergodica.dimension.estimate import correlation_dimension
from ergodica.dimension.result import DimensionEstimate, Verdict
from ergodica.dimension.slopes import rounding_noise
from ergodica.errors import InputError
from ergodica.measures.ranking import NORMAL_95
from ergodica.measures.scaling_fit import limiting_slope
from ergodica.neighbours.point_counts import count_around
from ergodica.neighbours.space import make_space
from ergodica.results import Result, result
from ergodica.series.returns import is_regular
from ergodica.series.series import Data, Series
from ergodica.series.values import spread_sample, standard_columns, vector_times

MAX_Q, MAX_ORDERS = 10, 100

# Four to an octave, up to the size of the set. The odd offset keeps round distances off the radii.
_RADII = 2.0 ** (np.arange(-64, 1) / 4 + 0.01 * np.pi)
_POINTS_TIMES_CENTRES, _LEAST_CENTRES = 2_000_000_000, 10_000
_BLOCKS = 32  # of time, for the jackknife
_MOST_LONELY = 0.03  # the share of a sum that may rest on the least count that enters it
_MOST_ERROR = 0.1  # of a curve's point, in ln C
_LEAST_RADII = 12  # three octaves
_BLUR = 10  # noise σ raises a slope by about 2σ² / r² for each spare coordinate: 0.02 at 10σ
_WIDEST = 0.2  # of a value: a fit whose own interval reaches further says too little


@result
class DimensionSpectrum(Result):
    """The dimensions D_q, or the reason why the data do not support them.

    Attributes:
        verdict: As for `correlation_dimension`.
        reason: One or two sentences for a person.
        reason_code: That of `correlation_dimension` if it gives no number; "unresolved" if an order
            has too few scales; or else "".
        q: The orders.
        values: D_q; NaN unless the verdict is "ok", and for an order that the data cannot resolve.
        intervals: Their 95% intervals, as (len(q), 2).
        radii: As shares of the root mean square size of the set, with its columns standardised.
        curves: (len(q), len(radii)): ln C_q(r) / (q − 1), or NaN where it was not fitted.
    """

    verdict: Verdict
    reason: str
    q: FloatArray
    values: FloatArray
    intervals: FloatArray
    radii: FloatArray = field(default_factory=lambda: np.empty(0))
    curves: FloatArray = field(default_factory=lambda: np.empty((0, 0)))
    reason_code: str = ""

    headline = ("verdict", "q", "values", "reason")
    bulky = ("radii", "curves")

    def table(self) -> dict[str, Any]:
        """Return a row for each q."""
        low, high = self.intervals.T
        return {"q": self.q, "value": self.values, "low": low, "high": high}

    def validate(self) -> None:
        """Raise ValueError unless there is a row for each order."""
        rows = self.q.size
        if (self.q.shape, self.values.shape, self.intervals.shape) != ((rows,), (rows,), (rows, 2)):
            raise ValueError("the values do not match the orders")
        if self.curves.shape not in ((0, 0), (rows, self.radii.size)):
            raise ValueError("the curves do not match the radii")


def dimension_spectrum(
    data: Data,
    q: float | Iterable[float] = (0, 1, 2, 4),
    dim: int | None = None,
    *,
    delay: int | None = None,
    theiler: int | None = None,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = False,
) -> DimensionSpectrum:
    """Return the generalised dimensions D_q (Hentschel and Procaccia 1983), with a verdict.

    With p(r) the share of the points within r of a point, C_q(r) is the mean of p^(q − 1), and D_q
    is the slope of ln C_q / (q − 1) against ln r as r shrinks. D_0 is the box dimension, D_1 the
    information dimension and D_2 the correlation dimension. Powers of counts are corrected for
    their finite size (Grassberger 1988). `correlation_dimension` gives the verdict and the
    embedding.

    Args:
        data: A series or (N, k) state vectors, with NaN for gaps.
        q: The orders, from 0 to 10. Negative ones rest on parts too empty for any sample.
        dim: One embedding dimension; 1 for points on a line. By default it is found.
        delay: The embedding delay, as in `correlation_dimension`.
        theiler: The Theiler window, as in `correlation_dimension`.
        workers: Threads; by default one for each core. The result does not depend on it.
        executor: A `concurrent.futures` executor or a Dask client to run on instead.
        progress: Show progress bars on a terminal.

    Returns:
        `verdict` and `reason`, then `values` and 95% `intervals`, with NaN where there is none.

    Raises:
        InputError: If the data are not numbers, or an option cannot be used.

    Example:
        >>> import ergodica as eg
        >>> points = eg.generate("sierpinski", 5000, rng=0)
        >>> eg.dimension_spectrum(points, q=[1, 2]).values.round(1).tolist()
        [1.6, 1.6]
    """
    run, series = Run(workers, executor, progress), Series.of(data)
    listed = list(islice(q, MAX_ORDERS + 1)) if isinstance(q, Iterable) else [q]
    if not 1 <= len(listed) <= MAX_ORDERS:
        raise InputError(f"q must hold from 1 to {MAX_ORDERS} numbers")
    orders = np.array([real_number("q", each, least=0, most=MAX_Q) for each in listed])
    dim = None if dim is None else whole_number("dim", dim, most=MAX_COORDINATES)
    estimate = correlation_dimension(series, dim=dim, delay=delay, theiler=theiler, **vars(run))
    if estimate.value is None or estimate.interval is None:
        return DimensionSpectrum(
            verdict=estimate.verdict,
            reason=estimate.reason,
            reason_code=estimate.reason_code,
            q=orders,
            values=np.full(len(orders), np.nan),
            intervals=np.full((len(orders), 2), np.nan),
            notes=estimate.notes,
        )

    settings = {
        "dim": estimate.saturation_dim or int(estimate.dims[-1]),
        "delay": estimate.delay or 1,
        "theiler": estimate.theiler or 0,
    }
    radii, counts, partners = _counts(series, estimate, run, **settings)
    with serial_blas():
        *fits, second = (_fit(order, radii, counts, partners) for order in (*orders, 2))
    values, errors, curves = (np.array(part) for part in zip(*fits, strict=True))
    # What leaves the correlation dimension in doubt, or makes this fit miss it, moves every D_q.
    doubt, miss = np.ptp(estimate.interval) / 2, np.nan_to_num(second.value - estimate.value)
    reach = np.sqrt((NORMAL_95 * errors) ** 2 + doubt**2 + miss**2)
    values[~(np.hypot(NORMAL_95 * errors, miss) < _WIDEST * values)] = np.nan
    missing = ", ".join(f"{order:g}" for order in orders[np.isnan(values)])
    reason = f" Too few scales are resolved for q = {missing}." if missing else ""
    return DimensionSpectrum(
        verdict="too-short" if np.isnan(values).all() else "ok",
        reason=f"The correlation dimension is {estimate.value:.2f}.{reason}",
        reason_code="unresolved" if missing else "",
        q=orders,
        values=values,
        intervals=np.column_stack((values - reach, values + reach)),
        radii=radii,
        curves=curves,
        settings=settings,
        notes=estimate.notes,
    )


def _counts(
    series: Series, estimate: DimensionEstimate, run: Run, dim: int, delay: int, theiler: int
) -> tuple[FloatArray, IntArray, IntArray]:
    """Return radii above the noise, the counts around centres, and how many each could have had."""
    scores, spreads = standard_columns(series.values)
    size = math.hypot(*spreads) * math.sqrt(dim)
    step = max(each.step / each.moments[1] for each in series.channels if each.varies)
    blur = rounding_noise(step) / math.sqrt(dim * len(spreads))
    floor = _BLUR * max(blur, (estimate.noise or 0.0) / size)
    if estimate.region and is_regular(scores):
        # The samples of a cycle or a torus form a lattice, whose spacing is below this region.
        floor = max(floor, estimate.region[0] / size)
    radii = _RADII[min(floor, 1) < _RADII]
    times = vector_times(scores, dim, delay)
    centres = spread_sample(times, max(_POINTS_TIMES_CENTRES // len(times), _LEAST_CENTRES))
    space = make_space(scores, dim, delay, radii * math.sqrt(dim * len(spreads)), "euclidean")
    first, stop = np.searchsorted(times, [centres - theiler, centres + theiler + 1])
    return radii, count_around(space, times, centres, theiler, run), len(times) - (stop - first)


class _Fit(NamedTuple):
    value: float
    error: float
    curve: FloatArray


def _fit(q: float, radii: FloatArray, counts: IntArray, partners: IntArray) -> _Fit:
    table = _powers(np.arange(counts.max() + 1), q)
    terms, whole = table[counts], _powers(partners, q)[:, None]
    terms = terms - whole if q == 1 else terms / whole
    starts = np.arange(_BLOCKS) * len(terms) // _BLOCKS
    mean = terms.mean(axis=0)
    departures = np.add.reduceat(terms - mean, starts) / len(terms)
    lonely = counts <= max(math.ceil(q) - 1, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        if q == 1:
            curve, share = mean, lonely.mean(axis=0)
        else:
            curve, share = np.log(mean) / (q - 1), (terms * lonely).mean(axis=0) / mean
            # A point is a neighbour of q − 1 others as well as a centre.
            departures *= max(q, 1) / mean / (q - 1)
        errors = np.sqrt(np.square(departures).sum(axis=0))
        sound = (share < _MOST_LONELY) & (errors < _MOST_ERROR)
        used = np.logical_and.accumulate(sound[::-1])[::-1]
    shown = np.where(used, curve, np.nan)
    if used.sum() < _LEAST_RADII:
        return _Fit(np.nan, np.nan, shown)
    slope = limiting_slope(radii[used], curve[used], errors[used], 3 * share[used])
    sampling = np.linalg.norm(departures[:, used] @ slope.weights)
    return _Fit(slope.value, math.hypot(slope.error, sampling), shown)


def _powers(counts: IntArray, q: float) -> FloatArray:
    """n! / (n − q + 1)!, whose mean is free of the bias of n^(q − 1); for q = 1, that of ln n."""
    if q == 1:
        return np.asarray(digamma(counts + 1))
    enough = counts + 2 - q > 0
    logs = gammaln(counts + 1) - gammaln(np.where(enough, counts + 2 - q, 1))
    return np.where(enough, np.exp(logs), 0.0)
