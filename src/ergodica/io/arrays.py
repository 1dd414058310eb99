"""Make a table of the named arrays that NumPy, MATLAB, HDF5, netCDF and Parquet files hold."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergodica.checks import MAX_COORDINATES
from ergodica.io.table import Table, check_size, check_width
from ergodica.tables.columns import column_of

_RATE = re.compile(
    r"(?<![^._])(?:fs|sr|sfreq|srate|sampl(?:e|ing)_?(?:rate|freq[a-z]*))(?![^._\d])"
    r"|(?<![^.])rate$",
    re.IGNORECASE,
)


def table_of(
    arrays: Mapping[str, NDArray[Any]],
    skipped: Iterable[str] = (),
    units: Mapping[str, str] | None = None,
    upright: Collection[str] = (),
) -> Table:
    """Make a column of each vector, matrix column and record field. A scalar may be a rate.

    Time runs down the matrices named in `upright`, however wide they are.
    """
    check_size(sum(array.size for array in arrays.values()))
    table, intervals = Table([], skipped=list(skipped)), []
    waiting = list(arrays.items())[::-1]
    while waiting:
        name, stored = waiting.pop()
        array, unit = np.squeeze(stored), (units or {}).get(name, "")
        if fields := array.dtype.names:
            waiting += [(f"{name}.{key}".lstrip("."), array[key]) for key in fields[::-1]]
        elif array.size <= 1 and len(arrays) > 1:
            if _RATE.search(name) and array.dtype.kind in "iuf" and 1e-30 < array.sum() < 1e30:
                intervals.append((_RATE.sub(" ", name), 1 / float(array)))
        elif array.ndim > 2 or array.dtype.kind == "c":
            kind = "complex" if array.dtype.kind == "c" else f"of shape {array.shape}"
            table.skipped.append(f"{name or 'the array'} is {kind}")
        elif array.ndim == 2:
            if array.shape[1] > max(len(array), MAX_COORDINATES) and name not in upright:
                array = array.T
                table.notes.append("Time runs along the rows, so each row was read as a column.")
            check_width(len(table.columns) + array.shape[1])
            table.columns += [
                column_of(values, f"{name} {index}" if name else "", unit)
                for index, values in enumerate(array.T, 1)
            ]
        else:
            table.columns.append(column_of(array.reshape(-1), name, unit))
    table.share_out(intervals)
    return table
