"""Turn the chosen columns of a table into one series, with its gaps and its sampling interval."""

import math
from collections.abc import Sequence

import numpy as np

from ergodica.arrays import FloatArray
from ergodica.errors import InputError
from ergodica.io.options import ReadOptions
from ergodica.io.ordering import in_order
from ergodica.io.roles import Roles
from ergodica.io.text.cells import number
from ergodica.tables.arrangement import Arranged
from ergodica.tables.clocks import is_named_as_time
from ergodica.tables.columns import Column
from ergodica.tables.dates import month_number
from ergodica.tables.timeline import SECONDS


def down_columns(roles: Roles, columns: Sequence[Column], options: ReadOptions) -> Arranged:
    """Read columns from top to bottom, with a gap for each missing row and between records."""
    series = in_order(_stacked(columns, options), roles, columns, options)
    stated = columns[0].interval
    if stated is None or series.times is not None:
        return series
    clock = roles.clock_beside(columns)
    counts_rows = (
        series.interval == 1
        and clock
        and not (clock.unit in SECONDS or is_named_as_time(clock.columns[0]))
    )
    if series.interval is None or counts_rows:
        series.interval, series.time_unit, series.end_time = stated, "s", None
        return series
    # Where the two agree, a stated rate is more exact than rounded times. It also tells their unit.
    slack = max(1e-3, min(0.05, 1 / len(series.values)))
    for unit in ("s", "ms", "us", "min") if not series.time_unit else (series.time_unit,):
        if abs(series.interval * SECONDS.get(unit, 0) / stated - 1) < slack:
            series.interval, series.time_unit = stated / SECONDS[unit], unit
            return series
    series.notes.append(
        f"The file states {stated:.6g} s between samples, but its times are "
        f"{series.interval:.6g} {series.time_unit or 'units'} apart; the times were believed."
    )
    return series


def along_rows(roles: Roles, columns: Sequence[Column], options: ReadOptions) -> Arranged:
    """Read a table like a page of text, as when each row holds the months of one year."""
    table, series = roles.table, in_order(_stacked(columns, options), roles, columns, options)
    flat = series.values.reshape(-1)
    skipped = table.columns.index(columns[0])
    if skipped and len(table.leftover) == 1 and table.leftover[0] in flat:
        # NOAA's climate indices state their code so.
        flat = np.where(flat == table.leftover[0], np.nan, flat)
        series.notes.append(f"{table.leftover[0]:g}, stated below the table, marks missing values.")
    elif table.leftover[skipped:] and options.row_slice.stop is None:
        flat = np.append(flat, _without_codes(np.array(table.leftover[skipped:]), options))
        series.notes.append("The short line below the table was read as its last row.")
    present = np.flatnonzero(~np.isnan(flat))
    first, last = (int(present[0]), int(present[-1])) if len(present) else (0, 0)
    read = Arranged(flat[first : last + 1, None], notes=series.notes)
    if series.interval:
        read.interval, read.time_unit = series.interval / len(columns), series.time_unit
    if list(columns) == roles.months() and isinstance(series.end_time, float):
        month = month_number(int(series.end_time) + 1, 1) + last - series.values.size
        read.time_unit, read.end_time = "year", f"{np.datetime64(month, 'M')}-01"
    return read


def _stacked(columns: Sequence[Column], options: ReadOptions) -> FloatArray:
    """Return the wanted rows of some columns side by side, or name the first unreadable cell."""
    rows = options.row_slice
    if rows.start >= len(columns[0].values):
        raise InputError(
            f"--rows starts at {rows.start + 1:,}, but there are {len(columns[0].values):,} rows"
        )
    parts = [column.values[rows, None] for column in columns]
    values = parts[0] if len(parts) == 1 else np.hstack(parts)
    unreadable = np.isinf(values)
    if unreadable.any():
        for row, position in np.argwhere(unreadable)[:100_000].tolist():
            fault = columns[position].faults.get(rows.start + row)
            if fault is not None or "inf" not in options.codes:
                raise InputError(
                    fault
                    or f"row {rows.start + row + 1:,} is not a finite number; correct it, or give "
                    "--missing inf to make such values gaps"
                )
        values = np.where(unreadable, np.nan, values)
    return _without_codes(values, options)


def _without_codes(values: FloatArray, options: ReadOptions) -> FloatArray:
    for text in options.codes:
        code = number(text, "," if "," in text else ".")
        if code is not None and math.isfinite(code):
            # The file may have stored the code in single precision.
            values = np.where(
                (values == code) | (values == float(np.float32(code))), np.nan, values
            )
    return values
