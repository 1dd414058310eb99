"""Nonlinear prediction error: how well similar pasts foretell a series."""

from typing import Any

import numpy as np

from ergodica.checks import MAX_COORDINATES, MAX_VALUES, whole_number
from ergodica.compute.blocks import Run
from ergodica.errors import InputError
from ergodica.measures.inputs import (
    DIM,
    THEILER,
    Measured,
    UndefinedError,
    findings_for,
    samples_of,
    too_short,
)
from ergodica.neighbours.nearest import MAX_NEIGHBOURS, NeighbourIndex
from ergodica.results import Result, result
from ergodica.series.series import Data, Series
from ergodica.series.units import without_units
from ergodica.series.values import vector_times


@result
class PredictionError(Measured, Result):
    """The error of a nearest-neighbour forecast.

    Attributes:
        value: Its root mean square, over that of forecasting the mean; None if it is undefined.
        reason: Why it is undefined, or "".
        reason_code: The same as a short code, for programs.
    """


def prediction_error(
    x: Data,
    *,
    dim: int = DIM,
    delay: int = 1,
    horizon: int = 1,
    k: int = 10,
    theiler: int = THEILER,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = False,
) -> PredictionError:
    """Return the error of forecasting each value by what followed the k most similar pasts.

    The forecast is the mean of the values `horizon` samples after the k nearest delay vectors
    (Farmer and Sidorowich 1987; Kantz and Schreiber 2004). Its root mean square error is divided by
    the standard deviation of the values forecast. So 0 is perfect and 1 is no better than the mean;
    white noise gives √(1 + 1 / k). Smooth noise is predictable too: compare with surrogates.

    Args:
        x: A scalar series, with NaN for gaps.
        dim: The embedding dimension.
        delay: Samples between coordinates.
        horizon: Samples from the last coordinate to the value forecast.
        k: The number of neighbours, in the Euclidean norm.
        theiler: Vectors this many samples apart, or fewer, are not neighbours.
        workers: Threads; by default one for each core. The result does not depend on it.
        executor: A `concurrent.futures` executor or a Dask client to run on instead.
        progress: Show progress bars on a terminal.

    Returns:
        `value`, or None with a `reason`.

    Raises:
        InputError: If the data are not one column of numbers, or an option cannot be used.

    Example:
        >>> import ergodica as eg
        >>> eg.prediction_error([0, 1, 3] * 100).value
        0.0
    """
    run = Run(workers, executor, progress)
    series = Series.of_one_column(x)
    dim, delay = whole_number("dim", dim, most=MAX_COORDINATES), whole_number("delay", delay)
    horizon, k = whole_number("horizon", horizon), whole_number("k", k, most=MAX_NEIGHBOURS)
    theiler = whole_number("theiler", theiler, least=0)
    if (size := len(series.values) * max(k, dim)) > MAX_VALUES:
        raise InputError(f"the search would hold {size:,} values; the limit is {MAX_VALUES:,}")
    settings = {"dim": dim, "delay": delay, "horizon": horizon, "k": k, "theiler": theiler}
    with findings_for(series, settings) as found:
        samples_of(series)
        values, reach = without_units(series).values, (dim - 1) * delay + horizon
        times = vector_times(values, 2, reach)
        # With fewer, the neighbours would be most of the vectors outside the window, near or not.
        if len(times) < (least := 2 * k + 2 * theiler + 1):
            raise too_short(least + reach)
        futures = values[reach:, 0]
        if np.ptp(actual := futures[times]) == 0:
            raise UndefinedError("constant", "The values to forecast are constant.")
        index = NeighbourIndex.of(values, dim, delay, times=times, run=run)
        neighbours = index.among_themselves(k, theiler, run).indices[times]
        errors = futures[neighbours].mean(axis=1) - actual
        found["value"] = float(np.sqrt(np.mean(errors**2) / actual.var()))
    return PredictionError(**found)
