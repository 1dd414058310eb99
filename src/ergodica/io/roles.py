"""The role of each column of a table: signal, time, row number, record label or none of these."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ergodica.arrays import BoolArray, FloatArray
from ergodica.errors import InputError
from ergodica.io.options import ColumnKey, ReadOptions, as_list
from ergodica.io.table import Table, kinship, listing
from ergodica.tables.clocks import YEARS, Clock, clock_of, find_clocks
from ergodica.tables.columns import Column

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_LABEL = re.compile(
    r"(?:set|run|trial|subject|record|group|series|session|experiment|patient|site|station"
    r"|sensor|channel|variable)"
    r"(?:[ _]?(?:id|no))?|id"
)
_EXAMINED = 1_000_000


class Roles:
    """What the columns of a table are for.

    Attributes:
        clocks: The times and row numbers, the most telling first.
        label: The column that tells stacked records apart, if one was named or can be seen.
        signals: The columns that are left to analyse.
    """

    def __init__(self, table: Table, options: ReadOptions) -> None:
        self.table = table
        numeric = [column for column in table.columns if _holds_numbers(column)]
        if not numeric:
            cause = f": {listing(table.skipped, 3)}" if table.skipped else ""
            raise InputError(f"found no column of numbers{cause}")
        self._stated_time = options.time not in (None, "none")
        # With `time="none"` a clock still tells which end is the oldest, and nothing else.
        self._found = self._clocks(numeric, options.time if self._stated_time else None)
        self.clocks = [] if options.time == "none" else self._found
        timing = {column for clock in self.clocks for column in clock.columns}
        self.signals = [column for column in numeric if column not in timing]
        self.label = None
        if options.records != "none":
            self.label = self._label() if options.records is None else table.find(options.records)
        for unlikely in (lambda column: column is self.label, _is_constant):
            self.signals = [each for each in self.signals if not unlikely(each)] or self.signals

    def _clocks(self, numeric: Sequence[Column], stated: ColumnKey | None) -> list[Clock]:
        numbers = set(numeric)
        by_length: dict[int, list[Column]] = {}
        for column in self.table.columns:
            if column.kind in ("date", "clock") or column in numbers:
                by_length.setdefault(len(column.values), []).append(column)
        usable = by_length.pop(max(len(column.values) for column in numeric))
        shorter = (group for group in by_length.values() if len(group) > 1)
        clocks = [clock for group in (usable, *shorter) for clock in find_clocks(group)]
        if stated is not None:
            column = self.table.find(stated)
            if column.kind == "text":
                raise InputError(f"column {self.table.name(column)!r} holds text, not times")
            others = [clock for clock in clocks if column not in clock.columns]
            return [clock_of(column), *others]
        timing = {column for clock in clocks for column in clock.columns}
        unusable = [each for each in self.table.columns if each.name and each not in timing]
        if numbers <= timing and not unusable and (len(numeric) == 1 or not numeric[-1].name):
            # Something was measured: the last column of numbers, however evenly it rises.
            self.table.notes.append("The signal moves as steadily as a time or a row number does.")
            clocks = find_clocks([column for column in usable if column is not numeric[-1]])
        return clocks

    def clock_beside(self, columns: Sequence[Column]) -> Clock | None:
        """Return the clock of some signals: the stated one, or the most telling near them."""
        signal, position = columns[0], self.table.positions
        clocks = [
            clock
            for clock in self._found
            if len(clock.times) == len(signal.values) and set(columns).isdisjoint(clock.columns)
        ]
        if not clocks or self._stated_time:
            return next(iter(clocks), None)
        best = max(clocks, key=lambda clock: kinship(clock.columns[0].name, signal.name))
        # In "time, x, time, y", each signal has the time on its left.
        twins = [
            clock
            for clock in clocks
            if clock.columns[0].name == best.columns[0].name != ""
            and position[clock.columns[0]] < position[signal]
        ]
        return twins[-1] if twins else best

    def _label(self) -> Column | None:
        """Find a column that tells records apart, whether they are stacked or take turns."""
        clock = next((clock for clock in self.clocks if clock.unit is not None), None)
        steps = None if clock is None else np.diff(clock.times[:_EXAMINED])
        untidy = steps is not None and (steps <= 0).any()
        spare = set(self.signals) if len(self.signals) > 1 else set()
        for column in self.table.columns:
            named = _LABEL.fullmatch(column.name.lower()) is not None
            if not (named or untidy) or not (column.kind == "text" or column in spare):
                continue
            labels = column.values[:_EXAMINED]
            if not 1 < len(np.unique(labels[~np.isnan(labels)])) <= len(labels) // 5:
                continue
            changed = changes(labels)
            if steps is None:
                return column
            if len(changed) != len(steps):
                continue
            restarts, ties = steps < 0, steps == 0
            if restarts.any() and changed[restarts].all() and changed.sum() <= 3 * restarts.sum():
                return column
            if (named or column.kind == "text") and ties.mean() > 0.3 and changed[ties].all():
                return column
        return None

    def choose(self, keys: ColumnKey | Sequence[ColumnKey] | None) -> list[Column]:
        """Return the columns asked for, or the one signal if none is."""
        table = self.table
        if not self.signals and keys is None:
            roles = listing(map(self._described, table.columns))
            raise InputError(f"found no signal among the columns {roles}")
        if keys is None:
            if self.months():
                raise InputError(
                    "the table has a row for each year and a column for each month; read it along "
                    "its rows with --along-rows (along_rows=True), or choose a month with --column"
                )
            if len(self.signals) > 1:
                raise InputError(
                    f"there are {len(self.signals):,} signal columns: "
                    f"{table.listing(self.signals)}; choose one with --column, or take them as "
                    "state vectors with --column all"
                )
            if table.skipped:
                raise InputError(
                    f"{listing(table.skipped, 3)}, and cannot be read as a series; if what is "
                    f"left is the data, choose it with --column: {table.listing(self.signals)}"
                )
            return self.signals
        columns: list[Column] = []
        for key in as_list(keys):
            if not isinstance(key, str) or table.named(key):
                columns.append(table.find(key))
            else:
                columns += self.signals if key == "all" else map(table.find, key.split(","))
        for column in columns:
            if column.kind != "number" or np.isnan(column.values).all():
                raise InputError(
                    f"column {self._described(column)} holds no numbers; the signal columns are "
                    f"{table.listing(self.signals) or 'none'}"
                )
        if len({(len(column.values), column.interval) for column in columns}) != 1:
            raise InputError("choose one column, or several of the same length and sampling rate")
        return columns

    def months(self) -> list[Column]:
        """Return the twelve month columns of a year-by-month table, or none if it is not one."""
        named = [column for column in self.table.columns if column.name[:3].lower() in _MONTHS]
        if tuple(column.name[:3].lower() for column in named) == _MONTHS:
            return named
        years = self.table.columns[0].values
        by_year = bool(self.clocks) and years[0] in YEARS
        spare = len(self.table.columns) - 1 - len(_MONTHS)  # one may be the year's total or mean
        if by_year and list(np.diff(years[:2])) == [1] and spare in (0, 1):
            months = self.table.columns[1:][: len(_MONTHS)]
            return months if re.fullmatch(r"|ja.*|\D*0?1", months[0].name.lower()) else []
        return []

    @cached_property
    def by_column(self) -> dict[Column, str]:
        """The name of each column's role."""
        roles = dict.fromkeys(self.signals, "signal")
        for clock in self.clocks:
            roles |= dict.fromkeys(clock.columns, "row number" if clock.unit is None else "time")
        if self.label is not None:
            roles.setdefault(self.label, "record label")
        return {column: roles.get(column) or _idle_role(column) for column in self.table.columns}

    def _described(self, column: Column) -> str:
        remarks = [self.by_column[column], *list(column.faults.values())[:1]]
        return f"{self.table.name(column)!r} ({': '.join(remarks)})"


def changes(labels: FloatArray) -> BoolArray:
    """Mark each step at which a label changes. An empty cell repeats the label above it."""
    stated = np.flatnonzero(~np.isnan(labels))
    changed = np.zeros(max(0, len(labels) - 1), dtype=bool)
    changed[stated[1:][labels[stated[1:]] != labels[stated[:-1]]] - 1] = True
    return changed


def _holds_numbers(column: Column) -> bool:
    """Tell a column of numbers from a few settings that stand beside the table."""
    if column.kind != "number":
        return False
    filled = len(column.values) - int(np.count_nonzero(np.isnan(column.values)))
    return filled > 0 and not (column.faults and 4 * filled < len(column.values))


def _idle_role(column: Column) -> str:
    if np.isnan(column.values).all():
        return "empty"
    return "constant" if _holds_numbers(column) else "text"


def _is_constant(column: Column) -> bool:
    head = column.values[:100]
    if (head[1:] > head[:-1]).any():
        return False
    return bool(np.nanmin(column.values) == np.nanmax(column.values))
