"""A pandas Series or DataFrame, read as a file of the same table would be."""

import sys
from dataclasses import replace
from typing import Any

import numpy as np

from ergodica.checks import MAX_COORDINATES, MAX_VALUES
from ergodica.errors import InputError
from ergodica.tables.arrangement import GoesBackError, arrange, runs_backwards
from ergodica.tables.clocks import Clock, clock_of, find_clocks, is_named_as_time
from ergodica.tables.columns import Column, column_of
from ergodica.tables.dates import from_origin, is_daily
from ergodica.tables.recording import Recording
from ergodica.tables.samples import as_columns

_MOST_CLOCK_COLUMNS = 8


def is_pandas(data: object) -> bool:
    """Tell whether data is a pandas object, without importing pandas."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(data, pandas.Series | pandas.DataFrame)


@np.errstate(all="ignore")
def recording_of_pandas(data: Any, name: str) -> Recording:
    """Return every column that is not a time, oldest row first and with gaps for missing rows."""
    named = [(data.name, data)] if data.ndim == 1 else list(data.items())
    if data.size > MAX_VALUES or len(named) > MAX_COORDINATES + _MOST_CLOCK_COLUMNS:
        as_columns(np.broadcast_to(0.0, data.shape), name)  # which names the limit
    if any(values.dtype.kind == "c" for _, values in named):
        raise InputError(f"{name} must be real numbers, not complex numbers")
    columns = [_column(values, label) for label, values in named]
    levels = [data.index.get_level_values(level) for level in range(data.index.nlevels)]
    clocks = _column_clocks(columns) + _index_clocks([_column(each, each.name) for each in levels])
    timing = {column for clock in clocks for column in clock.columns}
    signals = [column for column in columns if column not in timing]
    for column in signals:
        if column.kind != "number":
            which = f"; leave out column {column.heading!r}" if len(columns) > 1 else ""
            kind = "text" if column.kind == "text" else "times"
            raise InputError(f"{name} must be real numbers, not {kind}{which}")
    if not signals or not len(data):
        raise InputError(f"{name} hold no values")

    clock = min(clocks, key=lambda clock: (clock.unit is None, not clock.unit), default=None)
    values = np.column_stack([column.values for column in signals])
    try:
        series = arrange(values, clock, clock is not None and runs_backwards(clock.times))
    except GoesBackError as error:
        raise InputError(
            f"in {name}, {error}; sort the rows by time, or pass .to_numpy() to take them as they "
            "stand, with a NaN between separate records"
        ) from None
    if numeric := [each.name for each in columns if each in timing and each.kind == "number"]:
        series.notes.append(f"Taken as times or row numbers, not as data: {', '.join(numeric)}.")
    lone = len(signals) == 1
    names = [each.name or f"x{'' if lone else i}" for i, each in enumerate(signals, 1)]
    return series.recording(names, [each.unit for each in signals])


def split_frame(frame: Any) -> tuple[list[int], list[int]]:
    """Return the positions of a DataFrame's time columns, and of its other columns of numbers."""
    columns = [_column(values, label) for label, values in frame.items()]
    timing = {column for clock in _column_clocks(columns) for column in clock.columns}
    return (
        [i for i, column in enumerate(columns) if column in timing],
        [i for i, column in enumerate(columns) if column not in timing and column.kind == "number"],
    )


def _column(values: Any, label: object) -> Column:
    """Return a pandas Series or Index as a column. The labels 0, 1, 2 are no names."""
    name = "" if label is None or isinstance(label, int | np.integer) else str(label)
    array = values.array
    if hasattr(array, "to_timestamp"):  # periods
        array = array.to_timestamp()
    if getattr(array, "tz", None) is not None:
        local = array.tz_localize(None)
        if is_daily(from_origin(local.to_numpy())[0]):
            return column_of(local.to_numpy(), name)
        column = column_of(array.tz_convert(None).to_numpy(), name)
        if str(array.tz) != "UTC":
            column.notes.append(f"Dates in results are in UTC, not in the data's zone, {array.tz}.")
        return column
    if array.dtype.kind in "biuf":
        return Column(array.to_numpy(dtype=np.float64, na_value=np.nan), name)
    if array.dtype.kind in "mM":
        return column_of(array.to_numpy(), name)
    return column_of(np.where(array.isna(), np.nan, array.to_numpy(dtype=object)), name)


def _column_clocks(columns: list[Column]) -> list[Clock]:
    """Return the clocks that their type or name proves. Equal steps alone may be a coordinate."""
    named = [column for column in columns if column.kind != "text" and column.name]
    unnamed = [column for column in columns if column.kind in ("date", "clock") and not column.name]
    clocks = [
        clock
        for clock in find_clocks(named + unnamed)
        if clock.unit != "" or is_named_as_time(clock.columns[0])
    ]
    return clocks if sum(len(clock.columns) for clock in clocks) < len(columns) else []


def _index_clocks(levels: list[Column]) -> list[Clock]:
    index = levels[0]
    if len(levels) > 1 or index.kind == "text":
        return find_clocks([level for level in levels if level.kind != "text"])
    if index.kind != "number" or is_named_as_time(index):
        return [clock_of(index)]
    steps, clock = np.diff(index.values), clock_of(index)
    years = np.all((index.values >= 1000) & (index.values < 3000))
    if not index.name and not np.any(index.values % 1) and not years and clock.dates is None:
        # Row numbers show dropped rows. Sorting or joining leaves them in a meaningless order.
        return [replace(clock, unit=None)] if np.all(steps > 0) else []
    return [clock] if np.all(steps >= 0) or np.all(steps <= 0) else []
