"""Columns of dates and clock times, as seconds."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from itertools import chain
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ergodica.arrays import FloatArray
from ergodica.tables.timeline import SECONDS

MINUTE, HOUR, DAY = SECONDS["min"], SECONDS["h"], SECONDS["day"]
MONTHS = 12
_CENTURY = 100

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DATE = (
    r"\d{1,4}(?P<mark>[-/.])\d\d?(?P=mark)\d{1,4}|\d{4}[-/]\d\d?|\d\d?/\d{4}|\d{4}[- ]?q[1-4]"
    rf"|(?:[a-z]{{3,9}},? )?(?:\d{{1,4}}(?:st|nd|rd|th)?[-/. ]{{0,2}})?{_MONTH}"
    r"[-/ ]?\d{1,4}(?:(?:st|nd|rd|th)?[-/, ]{1,2}\d{2,4})?"
)
_CLOCK = (
    r"(?:(?P<days>\d{1,6}) days?,? )?"
    r"(?P<hour>\d{1,4}):(?P<minute>\d\d)(?::(?P<second>\d\d))?(?P<fraction>[.,]\d+)?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|gmt)?(?P<zone>[-+]\d\d:?(?:\d\d)?)?"
)
_STAMP = re.compile(rf"(?:(?P<day>{_DATE})(?:$|[t_, ]{{1,2}}))?(?:{_CLOCK})?", re.IGNORECASE)
# NumPy reads these five times as fast: all with the offset of a zone, or none.
_ISO_DAY, _ISO_TIME = r"\d{4}-\d\d-\d\d", r"[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9}+)?)?"
_ZONE = re.compile(r"[-+]\d\d:\d\d")
_PLAIN_ISO = re.compile(
    rf"(?:{_ISO_DAY}(?:{_ISO_TIME}Z?)?\n)*+|(?:{_ISO_DAY}{_ISO_TIME}{_ZONE.pattern}\n)*+"
)
EPOCH = datetime(1970, 1, 1)
_LAST_SHORT_YEAR = 2049  # as in RFC 5280; a fixed year, so that a file reads the same on any day


def date_kind(text: str) -> Literal["date", "clock"] | None:
    """Tell a date, with or without a time of day, from a clock time alone and from other text."""
    match = _STAMP.fullmatch(text)
    if not text or match is None:
        return None
    return "date" if match["day"] else "clock"


def from_origin(moments: NDArray[np.datetime64]) -> tuple[FloatArray, float]:
    """Return dates as seconds from the last one's midnight, and that midnight since 1970."""
    known = np.flatnonzero(~np.isnat(moments))
    if len(known) == 0:
        return np.full(len(moments), np.nan), 0.0
    first, origin = moments[known[[0, -1]]].astype("datetime64[D]")
    if abs(origin - first) > np.timedelta64(100_000, "D"):  # nanoseconds overflow in 292 years
        moments = moments.astype("datetime64[ms]")
    return (moments - origin) / np.timedelta64(1, "s"), DAY * int(origin.astype(np.int64))


def is_daily(seconds: FloatArray) -> bool:
    """Tell whether times all have one time of day. In a time zone, such are local dates."""
    hours = seconds[np.isfinite(seconds)] % DAY
    return bool(np.all(hours == hours[:1]))


class DateParser:
    """Parse one column, a stretch at a time.

    Whether 03/04/24 is in March or April, and in which century, shows only in the whole column, so
    the days that are not in ISO form are kept as text until `finish`.

    Attributes:
        notes: What `finish` had to assume.
    """

    def __init__(self) -> None:
        self.notes: list[str] = []
        self._spellings: dict[str, int] = {}
        self._parts: list[FloatArray] = []

    def seconds(self, cells: Sequence[str]) -> FloatArray:
        """Return each cell's time of day, or NaN if it cannot be read."""
        parts = _plain_iso(cells)
        if parts is None:
            split = chain.from_iterable(self._split(cell.strip(" \t'")) for cell in cells)
            parts = np.fromiter(split, np.float64).reshape(-1, 4).T
        self._parts.append(parts[1:].astype(np.float32))  # whole numbers, below 2**24
        return np.array(parts[0])

    def finish(self, seconds: FloatArray) -> tuple[FloatArray, float]:
        """Add the days to all that `seconds` returned. Return what `from_origin` does."""
        days, spelling, zone = np.hstack(self._parts)[:, : len(seconds)]
        days = days.astype(np.float64)
        if self._spellings:
            days += np.append(0.0, self._spelled_days())[spelling.astype(np.int64)]
        known = days[np.isfinite(days + seconds)]
        origin = float(known[-1]) if len(known) else 0.0
        if zone.any() and not is_daily(seconds):
            seconds = seconds - zone
        return seconds + DAY * (days - origin), DAY * origin

    def _spelled_days(self) -> FloatArray:
        spellings = list(self._spellings)
        readings = [_days(spellings, day_first=first) for first in (False, True)]
        day_first = _irregularity(readings[1]) < _irregularity(readings[0])
        differs = np.nan_to_num(readings[0]) != np.nan_to_num(readings[1])
        if differs.any():
            self.notes.append(
                f"Dates such as {spellings[differs.argmax()]} were read "
                f"{'day' if day_first else 'month'} first, which spaces them more evenly."
            )
        return readings[day_first]

    def _split(self, text: str) -> tuple[float, int, int, float]:
        """Return the time of day, the day or else its spelling's number, and the zone's offset."""
        match = _STAMP.fullmatch(text)
        if not text or match is None:
            return math.nan, 0, 0, 0
        day = match["day"] and self._spellings.setdefault(match["day"], len(self._spellings) + 1)
        zone = _zone_seconds(match["zone"]) if match["zone"] else 0
        return _clock_seconds(match) if match["hour"] else 0.0, 0, day or 0, zone


def _plain_iso(cells: Sequence[str]) -> FloatArray | None:
    """Return the rows of `DateParser._split` for a whole stretch of ISO 8601 dates, or None."""
    text = "\n".join(cells) + "\n"
    if not _PLAIN_ISO.fullmatch(text):
        return None
    parts = np.zeros((4, len(cells)))
    if zone := _ZONE.search(cells[0]):
        width = len(zone[0])
        offsets = {each: _zone_seconds(each) for each in {cell[-width:] for cell in cells}}
        parts[3] = [offsets[cell[-width:]] for cell in cells]
        cells = [cell[:-width] for cell in cells]
    elif "Z" in text:
        cells = [cell.removesuffix("Z") for cell in cells]
    try:
        moments = np.array(cells, dtype="datetime64")
    except ValueError:
        return None
    days = moments.astype("datetime64[D]")
    parts[0], parts[1] = (moments - days) / np.timedelta64(1, "s"), days.astype(np.int64)
    return parts


def _zone_seconds(zone: str) -> float:
    digits = zone.replace(":", "")
    return int(digits[0] + "1") * (HOUR * int(digits[1:3]) + MINUTE * int(digits[3:] or 0))


def _clock_seconds(match: re.Match[str]) -> float:
    hour, minute = int(match["hour"]), int(match["minute"])
    fraction = float(match["fraction"].replace(",", ".")) if match["fraction"] else 0.0
    if match["fraction"] and not match["second"]:  # a stopwatch: 12:34.5
        return MINUTE * hour + minute + fraction
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"].lower() == "pm")
    days = int(match["days"] or 0)
    return DAY * days + HOUR * hour + MINUTE * minute + int(match["second"] or 0) + fraction


def _days(spellings: Sequence[str], *, day_first: bool) -> FloatArray:
    """Return days since 1970. Years of two digits run on across centuries, and end by 2049."""
    moments = [_parse(spelling, day_first) for spelling in spellings]
    years = np.array([moment.year if moment else math.nan for moment in moments])
    short = np.isfinite(years) & [not re.search(r"\d{4}", day) for day in spellings]
    if short.any():
        running = np.unwrap(years[short] % _CENTURY, period=_CENTURY)
        years[short] = running + (_LAST_SHORT_YEAR - running.max()) // _CENTURY * _CENTURY
    months, days = np.transpose([(each.month, each.day) if each else (1, 1) for each in moments])
    return np.asarray(month_start(month_number(years, months)) / DAY + days - 1)


def _parse(day: str, day_first: bool) -> datetime | None:
    from dateutil import parser

    with suppress(ValueError):
        return datetime.fromisoformat(day)
    # A spreadsheet shows January 1950 as Jan-50, and that is no day of the month.
    day = re.sub(r"^([A-Za-z]+)-(\d\d)$", r"\1 20\2", day)
    day = re.sub(r"[- ]?[Qq]([1-4])$", lambda quarter: f"-{3 * int(quarter[1]) - 2}", day)
    try:
        return parser.parse(day, default=EPOCH, dayfirst=day_first and not day[:4].isdigit())
    except (ValueError, OverflowError):
        return None


def month_number(year: Any, month: Any) -> Any:
    """Count months as NumPy does, from January 1970. Both may be numbers or arrays."""
    return MONTHS * (year - EPOCH.year) + month - 1


def month_start(months: FloatArray) -> FloatArray:
    """Return the seconds since 1970 at which months, counted from then, begin."""
    known = np.abs(months) < 1e6
    starts = np.where(known, months, 0).astype("datetime64[M]").astype("datetime64[s]")
    return np.where(known, starts.astype(np.float64), np.nan)


def _irregularity(days: FloatArray) -> tuple[int, float]:
    """Count the steps that are unlike the usual one; the distance travelled breaks ties."""
    steps = np.diff(days[~np.isnan(days)])
    if len(steps) == 0:
        return 0, 0.0
    usual = np.median(steps)
    return int((np.abs(steps - usual) > 0.2 * abs(usual)).sum()), float(np.abs(steps).sum())
