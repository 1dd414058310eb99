"""Recognise the columns that count rows or tell the time, so that none is analysed by accident."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.tables.columns import Column
from ergodica.tables.dates import DAY, EPOCH, HOUR, MINUTE, MONTHS, month_number, month_start
from ergodica.tables.timeline import SECONDS

_COUNTER = re.compile(
    r"#|[ijkn]|n[or]\.?|id|idx|obs(?:ervation)?|unnamed: 0|__index_level_0__|rownames|record"
    r"|(?:index|row|sample|step|frame|point|line|scan|iter(?:ation)?|packet|counter|seq(?:uence)?)s?"
    r"(?:[ _]?(?:#|n[or]\.?|number|index|counter))?"
)
_TIME = re.compile(
    r"(?:^|[\W_])(?:time(?:stamps?|s)?|date(?:time)?|zeit|datum|temps|tiempo|tempo|fecha|epoch"
    r"|elapsed|x_value|[jm]j?d)(?:$|[\W_\d])"
)
_TIME_UNITS = {
    "s": "s", "sec": "s", "secs": "s", "second": "s", "seconds": "s", "ms": "ms", "msec": "ms",
    "millis": "ms", "milliseconds": "ms", "min": "min", "minute": "min", "minutes": "min",
    "hour": "h", "hours": "h", "day": "day", "days": "day", "week": "week", "month": "month",
    "year": "year", "years": "year", "yr": "year", "jahr": "year", "generation": "generation",
}  # fmt: skip
_YEAR = r"year|yr?|yy(?:yy)?|jahr"
# The parts of a date after the year: names, range and length in seconds.
_CALENDAR = (
    (r"month|mon?|mm|mth|monat", 1, MONTHS, 0.0),
    (r"day|dd|dy?|tag", 1, 31, DAY),
    (r"hour|hh?|hr", 0, 24, HOUR),
    (r"minute|min?|mm|mn", 0, 59, MINUTE),
    (r"second|sec|ss", 0, 59, 1.0),
)
YEARS = range(1000, 3000)
_COMPACT_YEARS = range(1500, 2200)  # narrower, as no name shows that such a number is a date
_EXAMINED = 20_000
_MOSTLY = 0.8  # the share of a clock's steps that must be regular; gaps and restarts are the rest
_LATEST = 1e13  # seconds from 1970 that a datetime64 can hold in microseconds, roughly


@dataclass(frozen=True)
class Clock:
    """The time of each row, and the columns that it comes from.

    Attributes:
        unit: That of the times; None for row numbers, which give no sampling interval.
        dates: If the times are dates, their seconds from `origin`, as in `Column`.
    """

    columns: tuple[Column, ...]
    times: FloatArray
    unit: str | None
    dates: FloatArray | None = None
    origin: float = 0.0

    def at(self, rows: IntArray | slice) -> "Clock":
        """Return the clock of some rows."""
        dates = None if self.dates is None else self.dates[rows]
        return replace(self, times=self.times[rows], dates=dates)

    def end_time(self) -> float | str | None:
        """Return the time of the last row: a number, an ISO 8601 date, or None."""
        if self.unit is None or not np.isfinite(self.times[-1]):
            return None
        if self.dates is None:
            return float(self.times[-1])
        seconds = self.dates[-1]
        # Nanoseconds survive in a float for days, and in a datetime64 for 292 years around 1970.
        tick: Literal["ns", "us"] = "ns" if abs(seconds) < 1e6 and abs(self.origin) < 9e9 else "us"
        since = np.timedelta64(round(seconds * round(1 / SECONDS[tick])), tick)
        return str(np.datetime_as_string(np.datetime64(int(self.origin), "s") + since, "auto"))


def find_clocks(columns: Sequence[Column]) -> list[Clock]:
    """Return every clock among some equally long columns, the most telling one first.

    A column of numbers is a clock if it moves one way and is named like one, or if it moves in
    equal steps and is unnamed or comes first. A signal that merely keeps rising is none.
    """
    clocks = _dated(columns)
    named = [_named(columns, names) for names in (_YEAR, *(part[0] for part in _CALENDAR))]
    if named[0] and (calendar := _calendar([column for column in named if column])):
        clocks.append(calendar)
    for position, column in enumerate(columns):
        taken = {part for clock in clocks for part in clock.columns}
        if column.kind != "number" or column in taken:
            continue
        earlier = islice(columns, position)
        first = not any(other.kind == "number" and other not in taken for other in earlier)
        if not column.name and (
            calendar := _calendar(columns[position : position + 1 + len(_CALENDAR)])
        ):
            clocks.append(calendar)
        elif _keeps_time(column, first=first and (position == 0 or not column.name)):
            clocks.append(clock_of(column))
    return sorted(clocks, key=lambda clock: (clock.unit is None, not clock.unit))


def clock_of(column: Column) -> Clock:
    """Return the clock that a column tells, taking it for one."""
    times, name = column.values, column.name.lower()
    if column.kind == "date":
        return dated_clock((column,), times, column.origin)
    if column.kind == "clock":
        steps = np.diff(times, prepend=times[:1])
        way = -1 if np.sum(steps < 0) > np.sum(steps > 0) else 1
        midnights = np.cumsum(way * steps < -0.75 * DAY) * (not np.any(times > DAY))
        return Clock((column,), times + way * DAY * midnights, "s")
    if (compact := _compact_dates(times)) is not None:
        return dated_clock((column,), compact)
    if (not name or _COUNTER.fullmatch(name)) and (counted := _unwrapped(column)) is not None:
        column.notes.append("The row numbers keep starting again, as a counter that overflows.")
        return Clock((column,), counted, None)
    counts_rows = _COUNTER.fullmatch(name) or (not name and list(times[:2]) in ([0, 1], [1, 2]))
    unit = column.unit or _TIME_UNITS.get(re.split(r"[\W_]", name)[-1], "")
    return Clock((column,), times, None if counts_rows else unit)


def _dated(columns: Sequence[Column]) -> list[Clock]:
    """Return the clocks of the date columns. A time of day beside a date belongs to it."""
    dates = [column for column in columns if column.kind == "date"]
    hours = [column for column in columns if column.kind == "clock"]
    hour = hours[0] if hours else _named(columns, "hour")
    if dates and hour and not np.any(_examined(dates[0].values) % DAY):
        seconds = dates[0].values + hour.values * (1 if hours else HOUR)
        joined = dated_clock((dates[0], hour), seconds, dates[0].origin)
        return [joined, *map(clock_of, dates[1:] + hours[1:])]
    return [clock_of(column) for column in dates + hours]


def _named(columns: Sequence[Column], names: str) -> Column | None:
    return next((column for column in columns if re.fullmatch(names, column.name.lower())), None)


def is_named_as_time(column: Column) -> bool:
    """Tell whether a column has a name such as time, t or year. T and S are as often signals."""
    name = column.name.lower()
    in_units = name in _TIME_UNITS and name != "s"
    return bool(_TIME.search(name)) or in_units or column.name.split(".")[-1] == "t"


def _keeps_time(column: Column, *, first: bool) -> bool:
    values, name = _examined(column.values), column.name.lower()
    if len(values) < 2 or 2 * len(values) < min(len(column.values), _EXAMINED):
        return False
    steps = np.diff(values)
    moves = steps[steps != 0]
    if len(moves) == 0:
        return False
    rising = np.mean(moves > 0)
    if is_named_as_time(column):
        return bool(max(rising, 1 - rising) >= _MOSTLY)
    # Row numbers skip where rows were filtered out; further right, "n" may be a count.
    counts_up = rising >= _MOSTLY if first else np.mean(steps == 1) >= _MOSTLY
    if _COUNTER.fullmatch(name) and counts_up and not np.any(values % 1):
        return True
    if len(values) < 4 or (name not in ("", "t") and not first):
        return False
    usual = np.median(steps)
    # Rounding makes equal steps differ, but unlike a signal's they stay on one straight line.
    equal = np.abs(steps - usual) <= 1e-3 * abs(usual)
    line = np.linspace(values[0], values[-1], len(values))
    straight = len(values) >= 20 and np.abs(values - line).max() <= 0.3 * abs(usual)
    return bool(usual != 0 and (equal.mean() >= _MOSTLY or straight)) or (
        _compact_dates(values) is not None
    )


def _calendar(columns: Sequence[Column]) -> Clock | None:
    """Join columns of year, month, day, hour and so on."""
    year, *following = columns
    if not _is_calendar_part(year, _YEAR, YEARS[0], YEARS[-1]):
        return None
    parts = [year]
    for column, (names, low, high, _) in zip(following, _CALENDAR, strict=False):
        if not _is_calendar_part(column, names, low, high):
            break
        # Names as short as "d" and "h" prove nothing.
        if len(column.name) < 3 and not _counts_on(column, parts[-1]):
            break
        parts.append(column)
    if len(parts) == 1 or np.ptp(_examined(year.values)) > len(year.values):
        return None
    seconds = month_start(month_number(year.values, parts[1].values))
    for column, (_, low, _, length) in zip(parts[2:], _CALENDAR[1:], strict=False):
        seconds = seconds + (column.values - low) * length
    return dated_clock(tuple(parts), seconds)


def _is_calendar_part(column: Column, names: str, low: int, high: int) -> bool:
    if column.kind != "number" or (column.name and not re.fullmatch(names, column.name.lower())):
        return False
    values = _examined(column.values)
    return len(values) > 3 and bool(((low <= values) & (values <= high) & (values % 1 == 0)).all())


def _counts_on(part: Column, larger: Column) -> bool:
    """Tell whether a part of a date falls only where the next larger part moves on."""
    steps, carried = (np.diff(column.values[:_EXAMINED]) for column in (part, larger))
    way = -1 if np.sum(steps < 0) > np.sum(steps > 0) else 1
    return bool(np.mean(carried == 0) > 0.4 and not np.any((way * steps < 0) & (carried == 0)))


def _compact_dates(values: FloatArray) -> FloatArray | None:
    """Return the seconds of dates written as 20240131 or 202401, or None if they are not such."""
    sample = _examined(values)
    if len(sample) < 2 or np.any(sample % 1):
        return None
    if max(falling := np.mean(np.diff(sample) < 0), 1 - falling) < _MOSTLY:
        return None
    ranges = [(_COMPACT_YEARS[0], _COMPACT_YEARS[-1]), *(part[1:3] for part in _CALENDAR)]
    for count in (2, 3):
        parts = zip(_split_digits(sample, count), ranges, strict=False)
        if all(low <= part.min() and part.max() <= high for part, (low, high) in parts):
            year, month, *day = _split_digits(values, count)
            return month_start(month_number(year, month)) + (day[0] - 1 if day else 0) * DAY
    return None


def _split_digits(values: FloatArray, count: int) -> list[FloatArray]:
    """Cut numbers into so many parts, of two digits each but the first."""
    parts = [values]
    for _ in range(count - 1):
        parts[:1] = np.divmod(parts[0], 100)
    return parts


def dated_clock(columns: tuple[Column, ...], seconds: FloatArray, origin: float = 0.0) -> Clock:
    """Count dates in years if the steps are months; else in weekdays, days or seconds."""
    if not -_LATEST < seconds.min(initial=0) <= seconds.max(initial=0) < _LATEST:
        seconds = np.where(np.abs(seconds) < _LATEST, seconds, np.nan)
    steps = np.abs(np.diff(_examined(seconds))) / DAY
    steps = steps[steps > 0]
    if len(steps) == 0 or steps.min() <= 0.9:
        return Clock(columns, seconds, "s", seconds, origin)
    known = np.isfinite(seconds)
    times, unit = (seconds + origin) / DAY, "day"
    days = np.floor(times[known]).astype("datetime64[D]")
    months, whole = days.astype("datetime64[M]"), steps.round()  # summer time shifts an hour
    # A month's first or last working day is at most four days from its first or last day.
    spread = min(np.ptp(days - months), np.ptp(months + 1 - days)).astype(np.int64)
    if steps.min() > 23 and np.any(steps % 7) and spread <= 4:
        times[known], unit = EPOCH.year + months.astype(np.float64) / MONTHS, "year"
    elif np.mean(whole == 1) > 0.25 and np.is_busday(days).all() and np.sum(whole >= 3) >= 2:
        times[known], unit = np.busday_count(np.datetime64(0, "D"), days), "weekday"
    return Clock(columns, times, unit, seconds, origin)


def _unwrapped(column: Column) -> FloatArray | None:
    """Return a binary counter that keeps overflowing as one that does not, or None."""
    values = _examined(column.values)
    period = values.max(initial=0) + 1
    if period < 16 or np.log2(period) % 1 or values.min() != 0 or np.any(values % 1):
        return None
    steps = np.diff(values)
    if np.mean(steps % period == 1) < _MOSTLY or np.sum(steps < 0) < 2:
        return None
    overflows = np.cumsum(np.diff(column.values, prepend=column.values[:1]) < 0)
    return np.asarray(column.values + period * overflows)


def _examined(values: FloatArray) -> FloatArray:
    """Return the readable values among the first rows, which are enough to tell a column's role."""
    head = values[:_EXAMINED]
    return head[np.isfinite(head)]
