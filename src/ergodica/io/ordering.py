"""Tell a table's records apart and find their clock, to put the rows in the order of time."""

from collections.abc import Sequence

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.errors import InputError
from ergodica.io.options import ReadOptions
from ergodica.io.roles import Roles, changes
from ergodica.tables.arrangement import Arranged, GoesBackError, arrange, runs_backwards
from ergodica.tables.clocks import Clock
from ergodica.tables.columns import Column


def in_order(
    values: FloatArray, roles: Roles, columns: Sequence[Column], options: ReadOptions
) -> Arranged:
    """Arrange the values of the wanted rows of some columns, or refuse rows that have no order."""
    length, rows = len(columns[0].values), options.row_slice
    clock = roles.clock_beside(columns)
    label, stated = roles.label, roles.label is not None and options.records is not None
    if label is not None and (len(label.values) != length or label in columns):
        if stated:
            raise InputError("--records needs another column, as long as the signal")
        label = None
    by_time = clock is not None and label in clock.columns
    labels = np.empty(0) if label is None or by_time else label.values[rows]
    sorting = _record_by_record(labels)
    restarts = None
    if by_time or roles.table.restarts:
        restarts = np.isin(np.arange(length), roles.table.restarts)[rows][sorting][1:] | by_time
    if by_time and clock and label and clock.unit is None:  # a counter, before it is unwrapped
        clock = Clock(clock.columns, label.values, None)
    clock = clock and clock.at(rows).at(sorting)
    backwards = clock is not None and runs_backwards(clock.times)
    if options.time == "none":
        clock = None
    if clock and clock.columns[0].faults and (words := np.isinf(clock.times)).any():
        row = int(np.arange(length)[rows][sorting][words.argmax()])
        cause = clock.columns[0].faults.get(row, f"row {row + 1:,}").rsplit(" is not", 1)[0]
        raise InputError(
            f"{cause} is not a time; correct it, or remove the line if it is no sample"
        )

    # Where there are times, they show whether stacked records run on from each other.
    untimed, taking_turns = clock is None or clock.unit is None, not isinstance(sorting, slice)
    breaks = changes(labels[sorting]) if stated and not by_time else None
    if not stated and label is not None and changes(labels).any() and (untimed or taking_turns):
        raise _stacked(roles.table.name(label), "")
    try:
        return arrange(values[sorting], clock, backwards, breaks, restarts)
    except GoesBackError as error:
        row = int(np.arange(length)[rows][sorting][error.row]) + 1
        raise _goes_back(roles, error.clock, row, None if stated else label) from None


def _record_by_record(labels: FloatArray) -> IntArray | slice:
    """Return the order that gathers each record's rows, if the records take turns."""
    if 2 * np.count_nonzero(changes(labels)) <= len(labels):
        return slice(None)
    _, first, record = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(first[record], kind="stable")


def _goes_back(roles: Roles, clock: Clock, row: int, label: Column | None) -> InputError:
    name = roles.table.name(clock.columns[0])
    where = f"{name!r} goes back at row {row:,}"
    if label is not None:
        return _stacked(roles.table.name(label), f" ({where})")
    return InputError(
        f"{where}; sort the rows, or give --records {name!r} to start a new record wherever it "
        "does, or --time none to take the rows as they stand"
    )


def _stacked(label: str, evidence: str) -> InputError:
    return InputError(
        f"the file holds several records, told apart by column {label!r}{evidence}; give "
        f"--records {label!r} (records={label!r}) to keep them apart, or --records none"
    )
