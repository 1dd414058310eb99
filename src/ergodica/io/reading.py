"""Read a measured series from a file."""

from collections.abc import Sequence
from dataclasses import fields

import numpy as np

from ergodica.errors import InputError
from ergodica.io.extraction import along_rows, down_columns
from ergodica.io.formats import Source, load_table
from ergodica.io.options import ColumnKey, Missing, ReadOptions, Rows
from ergodica.io.roles import Roles
from ergodica.series.codes import KEEP_CODES, without_codes
from ergodica.series.peaks import successive_peaks
from ergodica.tables.arrangement import Arranged
from ergodica.tables.interpolation import on_even_grid
from ergodica.tables.recording import Recording


def read(
    source: Source,
    column: ColumnKey | Sequence[ColumnKey] | None = None,
    *,
    missing: Missing = None,
    along_rows: bool = False,
    records: ColumnKey | None = None,
    rows: Rows = None,
    rate: float | None = None,
    time: ColumnKey | None = None,
    log: bool = False,
    peaks: bool = False,
    resample: bool = False,
    sheet: ColumnKey | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    skip: int = 0,
) -> Recording:
    """Read a series from a text table, a spreadsheet, or a binary file of arrays or signals.

    Those are NumPy, MATLAB, HDF5, netCDF, Parquet, WAV, FLAC, EDF, TDMS, WFDB and ABF files.
    The format, the numeric block, names, units and time columns are found from the contents. Rows
    that a time column skips become gaps (NaN). What is ambiguous raises `InputError`, naming the
    line, the value and the option that settles it. The limits are 2 GB, packed or unpacked, and
    100 million values.

    Args:
        source: A path, "-" for standard input, or an open file. It may be compressed.
        column: A name in any letter case or a position from 1; several, or "all", for state
            vectors. None takes the one signal column.
        missing: Numbers or words that mark missing values, besides empty cells, NaN and NA. In a
            word, `*` stands for any text, as in `"<*"`. "none" keeps codes such as -999 as data.
        along_rows: Read the table row after row, as when it is laid out year by month.
        records: The column that tells stacked records apart. They are joined with gaps. "none"
            says that the file is one record.
        rows: The first and last row to keep, counted from 1: `(101, 5000)`, `(101, None)`.
        rate: Samples a second, in place of what the file says.
        time: The time column, if it is not recognised; "none" takes the rows as evenly spaced,
            oldest first.
        log: Take the natural logarithm.
        peaks: Keep the successive maxima, which turns a flow into a map.
        resample: Interpolate unevenly spaced rows onto an even grid, as `resample` does.
        sheet: The sheet of a workbook, by name or position.
        separator: "comma", "semicolon", "tab", "bar", "space" or "none".
        decimal: "." or ",".
        skip: The number of lines to ignore at the top of a text file.

    Returns:
        A `Recording`: the `values`, with their names, units and `sample_interval`, and `notes`.

    Raises:
        InputError: If the file cannot be read, is ambiguous or is past a limit.

    Example:
        >>> import io
        >>> import ergodica as eg
        >>> recording = eg.read(io.BytesIO(b"time (s),level (m)\\n0,1.5\\n2,1.7\\n4,1.2\\n"))
        >>> recording.labels, recording.sample_interval, recording.values.tolist()
        (('level (m)',), 2.0, [1.5, 1.7, 1.2])
    """
    given = locals()  # each keyword is a field of the options
    options = ReadOptions(**{field.name: given[field.name] for field in fields(ReadOptions)})
    return recording_of(survey(source, options), column, options)


# Differences of huge or unreadable values overflow, and then fail every test for a clock.
@np.errstate(all="ignore")
def survey(source: Source, options: ReadOptions) -> Roles:
    """Read a whole file and find the role of each column."""
    return Roles(load_table(source, options), options)


@np.errstate(all="ignore")
def recording_of(
    roles: Roles, column: ColumnKey | Sequence[ColumnKey] | None, options: ReadOptions
) -> Recording:
    """Return the series that some columns of a surveyed file hold."""
    table, notes = roles.table, list(roles.table.notes)
    if options.along_rows:
        every = roles.months() or roles.signals
        columns = every if column is None and every else roles.choose(column)
        if len({len(each.values) for each in columns}) > 1:
            raise InputError("--along-rows needs columns of the same length")
        series = along_rows(roles, columns, options)
        names, units = ["value"], [columns[0].unit]
    else:
        columns = roles.choose(column)
        series = down_columns(roles, columns, options)
        names, units = [table.name(each) for each in columns], [each.unit for each in columns]
        notes += [
            f"Column {name!r} looks like the {role}, but it was chosen."
            for name, role in zip(names, map(roles.by_column.get, columns), strict=True)
            if role in ("time", "row number")
        ]
        if columns[0] in roles.months():
            notes.append("The table is year by month; --along-rows reads every month in turn.")
    notes += [note for each in columns for note in each.notes]
    notes += [f"Left out: {reason}." for reason in table.skipped]
    resampled = options.resample and series.times is not None
    if (resampled or options.peaks or options.log) and KEEP_CODES not in options.codes:
        series.values, _, code_notes = without_codes(series.values, names)
        series.notes += code_notes
    if resampled:
        series = on_even_grid(series)
    values = series.values
    if np.isnan(values[0]).any() and np.isnan(values).any(axis=1).all():
        raise InputError(f"every value of {', '.join(map(repr, names))} is missing")
    if options.rate is not None:
        series = Arranged(values, 1 / options.rate, "s", notes=series.notes)
    if options.peaks:
        if len(names) > 1:
            raise InputError("--peaks needs a single column")
        values = successive_peaks(values[:, 0])[:, None]
        series = Arranged(values, notes=series.notes)
        names = [f"peaks of {names[0]}"]
    if options.log:
        if len(bad := np.argwhere(values <= 0)):
            raise InputError(
                f"sample {bad[0, 0] + 1:,} is {values[tuple(bad[0])]:g}, which has no logarithm; "
                "drop --log, or make such values gaps with --missing"
            )
        values = np.log(values)
        names, units = [f"ln {name}" for name in names], [""] * len(names)
    described = tuple(
        {"name": table.name(each), "unit": each.unit, "role": role}
        for each, role in roles.by_column.items()
    )
    series.values, series.notes = values, notes + series.notes
    settings = options.stated() | table.detected | {"columns": described}
    return series.recording(names, units, **settings)
