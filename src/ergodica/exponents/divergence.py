"""How fast neighbouring stretches of a series draw apart."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.checks import MAX_COORDINATES, whole_number
from ergodica.compute.blocks import Run
from ergodica.errors import InputError, TooShortError
from ergodica.exponents.pairs import log_mean_distances, mean_log_distances
from ergodica.neighbours.nearest import MAX_NEIGHBOURS, NeighbourIndex
from ergodica.results import Result, result
from ergodica.series.delay import choose_delay
from ergodica.series.series import Data, Series
from ergodica.series.values import standardise, vector_times

_MOST_STEPS = 100_000  # bounds the cost, which is the pairs times the steps
_LEAST_PAIRS = 10  # fewer make no mean curve
_STEPS_PER_BLOCK = 20_000_000  # a small part of a second, so that Ctrl-C works
# Of the rise to the highest point. Beyond it, the pairs that have already saturated bend the curve.
_SHARE_FITTED = 0.6


@result
class Divergence(Result):
    """The ln distance of neighbours against time, with the straight line fitted to it.

    Distances are in standard deviations of the series.

    Attributes:
        lags: The samples since the pairs were nearest.
        values: The curve that is fitted.
        fit_range: The first and last lag of the fit.
        slope: Of the line, in nats per sample. It is an exponent only if the series is chaotic.
        intercept: The line's height at lag 0.
        others: Further curves at the same lags, by name: "Rosenstein", "Kantz" and "surrogates".
    """

    lags: IntArray
    values: FloatArray
    fit_range: tuple[int, int]
    slope: float
    intercept: float
    others: dict[str, FloatArray]

    headline = ("slope", "fit_range")

    @staticmethod
    def of(lags: IntArray, values: FloatArray, fitted: slice) -> "Divergence":
        """Return a curve with the least-squares line through a part of it."""
        slope, intercept = np.polyfit(lags[fitted], values[fitted], 1).tolist()
        ends = int(lags[fitted][0]), int(lags[fitted][-1])
        return Divergence(
            lags=lags, values=values, fit_range=ends, slope=slope, intercept=intercept, others={}
        )

    def validate(self) -> None:
        """Raise `ValueError` unless every curve has a value at each lag."""
        if self.lags.ndim != 1 or {c.shape for c in self.table().values()} != {self.lags.shape}:
            raise ValueError("each curve needs a value at each lag")

    def table(self) -> Mapping[str, Any]:
        """Return the lags and the curves as columns."""
        return {"lag": self.lags, "ln_distance": self.values, **self.others}


def divergence_curve(
    data: Data,
    *,
    dim: int = 5,
    delay: int | None = None,
    theiler: int | None = None,
    steps: int = 100,
    k: int = 1,
    fit_range: tuple[int, int] | None = None,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = False,
) -> Divergence:
    """Return the classical curve of divergence, with no verdict; `lyapunov` gives one.

    With k = 1 it is the mean over delay vectors of ln |v(i + t) - v(j + t)|, where j is the nearest
    to i (Rosenstein, Collins and De Luca 1993). With more it is the mean of the ln of the mean of
    |x(i + t) - x(j + t)| over the k nearest, from their last coordinates on (Kantz 1994).

    Args:
        data: A series or state vectors, with NaN for gaps. A pair ends at a gap.
        dim: Samples in a delay vector.
        delay: Samples between them; by default `choose_delay`.
        theiler: Vectors this many samples apart, or fewer, are not neighbours; by default
            twice the time for which the series stays correlated.
        steps: The last lag t.
        k: Neighbours for each vector.
        fit_range: The first and last lag to fit. By default the fit starts half a vector's span on,
            and ends 60% of the way to the curve's highest point.
        workers: Threads; by default one for each core. The result does not depend on it.
        executor: A `concurrent.futures` executor or a Dask client to run on instead.
        progress: Show progress bars on a terminal.

    Returns:
        A `Divergence`: the curve, and the `slope` of its fitted part in nats per sample. Smooth
        noise has a positive slope too, so it is no evidence of chaos by itself.

    Raises:
        TooShortError: If hardly any pairs can be followed for so many steps.
        InputError: If the data or an option cannot be used.

    Example:
        >>> import ergodica as eg
        >>> x = eg.generate("logistic", 2000, rng=0)
        >>> round(eg.divergence_curve(x, dim=1, theiler=5, steps=20).slope, 1)
        0.7
    """
    run, series = Run(workers, executor, progress), Series.of(data).require_even()
    dim = whole_number("dim", dim, most=MAX_COORDINATES // series.columns)
    steps = whole_number("steps", steps, least=2, most=_MOST_STEPS)
    k, fit_range = whole_number("k", k, most=MAX_NEIGHBOURS), checked_range(fit_range)
    delay = choose_delay(series).value if delay is None else whole_number("delay", delay)
    theiler = series.theiler if theiler is None else whole_number("theiler", theiler, least=0)
    span = (dim - 1) * delay
    times = vector_times(series.values, 2, span + steps)
    if len(times) < (least := _LEAST_PAIRS + 2 * theiler + k):
        raise TooShortError(f"the curve needs {least + span + steps:,} values without a gap")
    values = standardise(series.values)[0]
    index = NeighbourIndex.of(values, dim, delay, times=times, run=run)
    others = index.among_themselves(k, theiler, run).indices[times]
    size = _STEPS_PER_BLOCK // (k * (steps + span) * series.columns) + 1
    blocks = [(times[i : i + size], others[i : i + size]) for i in range(0, len(times), size)]
    sums, counts = sum(
        run.map(_sums, (values, dim, delay, steps), blocks, "divergence"), np.zeros((2, 1))
    )
    lags, curve = np.arange(steps + 1), sums / counts
    fitted = fitted_part(lags, curve, span / 2 if k == 1 else 1, fit_range)
    settings = {"dim": dim, "delay": delay, "theiler": theiler, "k": k}
    return replace(Divergence.of(lags, curve, fitted), settings=settings, notes=series.notes)


def _sums(shared: tuple[FloatArray, int, int, int], block: tuple[IntArray, IntArray]) -> FloatArray:
    (values, dim, delay, steps), (times, others) = shared, block
    if others.shape[1] == 1:
        return mean_log_distances(values, times.copy(), others[:, 0].copy(), dim, delay, steps)
    span = (dim - 1) * delay
    return log_mean_distances(values, times + span, others + span, steps)


def checked_range(fit_range: tuple[int, int] | None) -> tuple[int, int] | None:
    """Return a stated range of lags, or refuse it."""
    if fit_range is None:
        return None
    if np.shape(fit_range) != (2,):
        raise InputError("fit_range must be a first and a last lag")
    first = whole_number("the first lag of fit_range", fit_range[0], least=0)
    return first, whole_number("the last lag of fit_range", fit_range[1], least=first + 1)


def fitted_part(
    lags: IntArray, curve: FloatArray, start: float, stated: tuple[int, int] | None
) -> slice:
    """Return the points of a curve to fit: those in a stated range, or its rise after `start`."""
    if stated is not None:
        inside = np.flatnonzero((lags >= stated[0]) & (lags <= stated[1]))
        if len(inside) < 2:
            raise InputError(
                f"fit_range must hold two of the curve's lags, which run from 0 to {lags[-1]} "
                f"in steps of {lags[1]}"
            )
        return slice(int(inside[0]), int(inside[-1]) + 1)
    first = min(int(np.searchsorted(lags, start)), len(lags) - 3)
    rise = curve[first:] - curve[first]
    return slice(first, first + max(int((rise >= _SHARE_FITTED * rise.max()).argmax()), 2) + 1)
