"""A named column of a file or a data frame, before its role is known."""

import math
import re
import unicodedata
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ergodica.arrays import FloatArray
from ergodica.tables.dates import DateParser, date_kind, from_origin

Kind: TypeAlias = Literal["number", "date", "clock", "text"]

LONGEST_LABEL = 200  # letters of a name, a unit or a setting; the rest is not looked at
_NAME_AND_UNIT = re.compile(
    r"(.+?)\s*(?:\[([^\[\]]+)\]|\(([^()]+)\)|[_/] ?([mµμun]?[sV]|min|k?Hz))"
)
_UNIT = re.compile(
    r"[pnuµμmcdhkMG]?(?:[smgVAWKNJTLl]|Hz|Pa|[oO]hms?|Ω|bar|mol|rad)|.*[/°%‰^²³].*|[CFhd]|a\.?u\.?"
    r"|(?i:(?:milli|micro)?(?:sec|second|volt|amp)s?|min|minutes|hours|days|years|deg.*|counts"
    r"|[br]pm|pp[mb]|db|mmhg|psi|hh:mm.*)"
)


@dataclass(eq=False)
class Column:
    """One column, channel or variable.

    Attributes:
        values: NaN where a cell is missing, and infinite where it cannot be read. Dates and clock
            times are in seconds; a text column holds a number for each distinct label.
        interval: The seconds between samples, where the format states them.
        origin: The midnight from which dates are counted, in seconds since 1970. Counting from
            1970 itself would lose the nanoseconds.
        notes: What was assumed in reading it.
        faults: For the first unreadable rows, what is wrong with each.
    """

    values: FloatArray
    name: str = ""
    unit: str = ""
    kind: Kind = "number"
    interval: float | None = None
    origin: float = 0.0
    notes: list[str] = field(default_factory=list)
    faults: dict[int, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        printable = "".join(
            letter if letter.isprintable() else " " for letter in self.name[:LONGEST_LABEL]
        )
        self.name = self.heading = " ".join(unicodedata.normalize("NFC", printable).split())
        self.unit = " ".join(self.unit[:LONGEST_LABEL].split())
        match = _NAME_AND_UNIT.fullmatch(self.name)
        # Round brackets also hold remarks, as in "Response (Trigger)".
        if match and not self.unit and (match[3] is None or is_unit(match[3])):
            self.name, self.unit = match[1], match[2] or match[3] or match[4]


def is_unit(text: str) -> bool:
    """Tell whether a short text looks like a physical unit."""
    return len(text) <= 20 and _UNIT.fullmatch(text) is not None


def column_of(values: NDArray[Any], name: str, unit: str = "") -> Column:
    """Return an array of any type as a column. Text may spell numbers or dates."""
    if values.dtype.kind in "biuf":
        return Column(values.astype(np.float64, copy=False), name, unit)
    if values.dtype.kind == "M":
        seconds, origin = from_origin(values)
        return Column(seconds, name, kind="date", origin=origin)
    if values.dtype.kind == "m":
        return Column(values / np.timedelta64(1, "s"), name, kind="clock")
    with suppress(TypeError, ValueError, OverflowError):
        return Column(values.astype(np.float64), name, unit)
    cells = [
        cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)
        for cell in values.tolist()
    ]
    head = [date_kind(cell.strip()) for cell in cells[:100]]
    for kind in ("date", "clock"):
        if 2 * head.count(kind) > len(head):
            parser = DateParser()
            seconds, origin = parser.finish(parser.seconds(cells))
            return Column(seconds, name, kind=kind, origin=origin, notes=parser.notes)
    return Column(label_numbers(cells), name, kind="text")


def label_numbers(labels: Sequence[str]) -> FloatArray:
    """Return a number for each label, equal for equal labels, and NaN for an empty one."""
    known = {
        label: zlib.crc32(label.strip().encode(errors="replace")) if label.strip() else math.nan
        for label in set(labels)
    }
    return np.array([known[label] for label in labels], dtype=np.float64)
