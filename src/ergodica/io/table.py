"""What every format is read into: named columns, before any is chosen."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import compress
from numbers import Integral
from typing import Any

from ergodica.checks import MAX_FILE_BYTES, MAX_VALUES
from ergodica.errors import InputError
from ergodica.io.options import ColumnKey
from ergodica.tables.columns import Column

MAX_COLUMNS = 20_000
_BRACKETS = re.compile(r" ?\([^()]*\)$")
_MOST_RATES = 1000  # each is compared with every column


@dataclass(eq=False)
class Table:
    """A file's columns, which need not be equally long, and what was detected on the way.

    Attributes:
        leftover: The numbers on a short line just below the table.
        skipped: What could not be read and may be the data, so that no column is chosen unasked.
        restarts: The rows at which a new record starts, unless the time runs on.
    """

    columns: list[Column]
    detected: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    leftover: tuple[float, ...] = ()
    skipped: list[str] = field(default_factory=list)
    restarts: list[int] = field(default_factory=list)

    @cached_property
    def positions(self) -> dict[Column, int]:
        """The position of each column, from 1."""
        return {column: position for position, column in enumerate(self.columns, 1)}

    def share_out(self, intervals: Sequence[tuple[str, float]]) -> None:
        """Give each column the stated interval that stands beside it, by the words around each.

        An interval is for the columns whose names share the most words with it, and the closest
        claim on a column wins.
        """
        claims: dict[Column, list[tuple[int, float]]] = {}
        for place, interval in dict.fromkeys(intervals[:_MOST_RATES]):
            shared = [kinship(place, column.name) for column in self.columns]
            most = max(shared, default=0)
            for column in compress(self.columns, (words == most for words in shared)):
                claims.setdefault(column, []).append((most, interval))
        for column, found in claims.items():
            closest = max(found)[0]
            column.interval, *others = {interval for words, interval in found if words == closest}
            if others:
                column.interval = None
                column.notes.append("The file states several rates; give one with --rate.")

    def name(self, column: Column) -> str:
        """Return the name to show for a column."""
        if column.name:
            return column.name
        return "value" if len(self.columns) == 1 else f"column {self.positions[column]}"

    def listing(self, columns: Sequence[Column]) -> str:
        """Name some columns for a message, each with its position."""
        return listing(
            f"{self.positions[column]} {column.heading!r}"
            if column.name
            else str(self.positions[column])
            for column in columns
        )

    def find(self, key: ColumnKey) -> Column:
        """Return the column with a name in any letter case, or at a position from 1."""
        if isinstance(key, str):
            found = self.named(key)
            if len(found) > 1:
                raise InputError(
                    f"columns {self.listing(found)} share a name; choose one by its position"
                )
            if found:
                return found[0]
            if match := re.fullmatch(r"\s*(?:column )?(\d{1,9})\s*", key):
                key = int(match[1])
        elif isinstance(key, bool) or not isinstance(key, Integral):
            raise InputError(f"a column is a name or a position from 1, not {key!r}")
        if not isinstance(key, str) and 1 <= key <= len(self.columns):
            return self.columns[key - 1]
        raise InputError(
            f"there is no column {key!r}; the columns are {self.listing(self.columns)}"
        )

    def named(self, name: str) -> list[Column]:
        """Return the columns with a name, with or without its unit. The exact case goes first."""
        name = " ".join(unicodedata.normalize("NFC", name).split())
        folded, columns = name.casefold(), self.columns
        return (
            [each for each in columns if name == each.heading]
            or [
                each
                for each in columns
                if folded in (each.name.casefold(), each.heading.casefold())
            ]
            # Brackets may hold a unit that is not known as one.
            or [each for each in columns if folded == _BRACKETS.sub("", each.name).casefold()]
        )


def kinship(one: str, other: str) -> int:
    """Count the words that two names share, as `ecg.fs` and `ecg.x` share one."""
    return len(_words(one) & _words(other))


@lru_cache(maxsize=2 * MAX_COLUMNS)
def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+|\d+", name.lower()))


def listing(names: Iterable[str], most: int = 12) -> str:
    """Join names for a one-line message."""
    every = list(names)
    more = f" and {len(every) - most:,} more" if len(every) > most else ""
    return ", ".join(every[:most]) + more


def check_size(values: int) -> None:
    """Refuse a file that holds, or says that it holds, too many values."""
    if values > MAX_VALUES:
        raise InputError(f"the file holds more than the limit of {MAX_VALUES:,} values")


def check_width(columns: int) -> None:
    """Refuse a file with too many columns."""
    if columns > MAX_COLUMNS:
        raise InputError(f"the file has {columns:,} columns; the limit is {MAX_COLUMNS:,}")


def check_unpacked(size: int) -> None:
    """Refuse a file that is, or unpacks to, too many bytes."""
    if size > MAX_FILE_BYTES:
        raise InputError(f"the file's contents exceed the limit of {MAX_FILE_BYTES / 1e9:g} GB")
