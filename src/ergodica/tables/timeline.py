"""The times of samples past the end of a series, by the clock or by the calendar."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ergodica.arrays import IntArray

SECONDS = {
    "ns": 1e-9, "us": 1e-6, "µs": 1e-6, "μs": 1e-6, "ms": 1e-3, "s": 1.0, "sec": 1.0,
    "seconds": 1.0, "min": 60.0, "h": 3600.0, "day": 86_400.0,
}  # fmt: skip
"""The length of each unit of time that has a fixed one."""


def readable_interval(interval: float, unit: str) -> tuple[float, str]:
    """Return seconds as whole hours or minutes where they are such, for text and axes."""
    for larger in ("h", "min"):
        if unit == "s" and interval % SECONDS[larger] == 0:
            return interval / SECONDS[larger], larger
    return interval, unit


class Timed(Protocol):
    """A `Series`, a `Recording`, or anything else that keeps these three of their fields."""

    @property
    def end_time(self) -> float | str | None: ...
    @property
    def sample_interval(self) -> float | None: ...
    @property
    def time_unit(self) -> str: ...


def times_after(series: Timed, samples: IntArray) -> NDArray[Any] | None:
    """Return the times so many samples after the last row, which is 0; or None if they are unknown.

    They are float64 in `time_unit` for a numeric clock, and datetime64 for dates. Dates in years
    step by calendar months, keeping the day of the month or the month's end. Dates in weekdays skip
    Saturdays and Sundays.
    """
    interval, unit = series.sample_interval, series.time_unit
    if series.end_time is None or interval is None:
        return None
    ahead = np.asarray(samples) * float(interval)
    if not isinstance(series.end_time, str):
        return series.end_time + ahead
    end: Any = np.datetime64(series.end_time)
    day = end.astype("datetime64[D]")
    days: Any
    if unit == "year":
        month = day.astype("datetime64[M]")
        months = month + np.round(12 * ahead).astype(np.int64)
        days = (months + 1).astype("datetime64[D]") - 1
        if (day + 1).astype("datetime64[M]") == month:
            days = np.minimum(days, months + (day - month))
    elif unit == "weekday":
        days = np.busday_offset(day, np.round(ahead).astype(np.int64), roll="backward")
    elif unit == "day" and interval % 1 == 0:
        days = day + ahead.astype(np.int64)
    elif unit in SECONDS:
        seconds = interval * SECONDS[unit]
        # Nanoseconds only where they matter, since they reach just 292 years from 1970.
        tick = "s" if seconds % 1 == 0 else "us" if seconds >= 1e-4 else "ns"
        ticks = np.round(ahead * (SECONDS[unit] / SECONDS[tick]))
        return np.asarray(end + ticks.astype(f"timedelta64[{tick}]"))
    else:
        return None
    return np.asarray(days + (end - day))
