"""`resample`, for data that is already in memory."""

import numpy as np
from numpy.typing import ArrayLike

from ergodica.checks import positive_number
from ergodica.errors import InputError
from ergodica.series.series import Data, Series
from ergodica.tables.arrangement import Arranged, arrange, runs_backwards
from ergodica.tables.clocks import clock_of
from ergodica.tables.columns import Column, column_of
from ergodica.tables.interpolation import on_even_grid
from ergodica.tables.recording import Recording


def resample(
    data: Data, *, times: ArrayLike | None = None, interval: float | None = None
) -> Recording:
    """Interpolate unevenly spaced samples onto an even grid. Even ones come back as they are.

    The curve is a cubic spline or monotone cubics (Fritsch and Butland 1984), whichever comes
    closer to every seventh sample when those are held out; a note gives that error. Gaps,
    missing-value codes and steps of over six times the mean are not bridged. Samples that share a
    time are averaged.

    Args:
        data: A recording or a pandas object with uneven times, or values.
        times: The time of each of those values, as numbers or dates.
        interval: The step of the grid, in the unit of the times; by default their mean step.

    Returns:
        A `Recording` on the even grid, with its `sample_interval`.

    Raises:
        InputError: If the times are unknown or go back, no four samples follow each other, or
            the curve comes no closer to the held-out samples than their mean does.

    Example:
        >>> import numpy as np
        >>> import ergodica as eg
        >>> times = np.cumsum(np.random.default_rng(0).exponential(0.1, 500))
        >>> eg.resample(np.sin(times), times=times, interval=0.1).sample_interval
        0.1
    """
    source = Series.of(data)
    values = source.values
    interval = None if interval is None else positive_number("interval", interval)
    if times is not None:
        column = column_of(np.ravel(times), "time")
        if column.kind == "text" or len(column.values) != len(values):
            raise InputError("times must be a number or a date for each row of the data")
        clock = clock_of(column)
        series = arrange(values, clock, runs_backwards(clock.times))
    else:
        sampling = source.sample_interval, source.time_unit, source.end_time, source.times
        series = Arranged(values, *sampling, list(source.source_notes))
    series.notes += source.omissions
    if series.times is not None:
        series = on_even_grid(series, interval)
    elif series.interval is None:
        raise InputError("the times of the rows are not known; give times=")
    elif interval is not None and not np.isclose(interval, series.interval, atol=0):
        raise InputError(f"the rows are already even, {series.interval:g} apart; drop interval=")
    named = [Column(np.empty(0), label) for label in source.labels]
    stated = {key: value for key, value in source.source_settings.items() if key == "missing"}
    return series.recording([each.name for each in named], [each.unit for each in named], **stated)
