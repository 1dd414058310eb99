"""Spreadsheets, whose sheets have titles, units and totals just as text tables do."""

import csv
import io
import math
import re
import zipfile
from typing import IO, Any

from ergodica.errors import InputError
from ergodica.io.binary import library
from ergodica.io.files import BYTES_AT_ONCE
from ergodica.io.options import ReadOptions
from ergodica.io.table import Table, check_size, listing
from ergodica.io.text.reader import parse_text

_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,9})(\d{1,12})"[^>/]*>')


def read_spreadsheet(stream: IO[bytes], options: ReadOptions) -> Table:
    """Read one sheet of a workbook as if it were text, titles and totals included."""
    calamine = library("python_calamine", "spreadsheet")
    if zipfile.is_zipfile(stream):
        _check_extents(zipfile.ZipFile(stream))
    stream.seek(0)
    book = calamine.CalamineWorkbook.from_filelike(stream)
    names = book.sheet_names
    if options.sheet is not None:
        wanted = str(options.sheet).casefold()
        names = [name for name in names if name.casefold() == wanted] or [
            name for index, name in enumerate(names, 1) if str(index) == wanted
        ]
        if not names:
            sheets = listing(map(repr, book.sheet_names))
            raise InputError(f"there is no sheet {options.sheet!r}; the sheets are {sheets}")
    tables, errors = {}, []
    for name in names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        check_size(math.prod(end + 1 for end in sheet.end or ()))
        text = io.StringIO()
        rows = sheet.to_python(skip_empty_area=False)
        csv.writer(text, delimiter="\t", lineterminator="\n").writerows(map(_as_typed, rows))
        try:
            tables[name] = parse_text(io.StringIO(text.getvalue(), newline=None), options)
        except InputError as error:
            errors.append(error)
    if not tables:
        raise errors[0] if errors else InputError("the workbook has no sheets")
    # A cover sheet with a date or a serial number on it holds no series.
    long = [name for name, table in tables.items() if len(table.columns[0].values) >= 10]
    if len(long) > 1:
        raise InputError(f"sheets {listing(map(repr, long))} hold tables; choose one with --sheet")
    name = (long or list(tables))[0]
    tables[name].detected = {"sheet": name, "first_line": tables[name].detected["first_line"]}
    return tables[name]


def _check_extents(archive: zipfile.ZipFile) -> None:
    """Refuse a sheet with a far-flung cell: the library would allocate the whole rectangle."""
    for name in archive.namelist():
        if name.startswith("xl/worksheets/"):
            width = height = 0
            with archive.open(name) as sheet:
                while piece := sheet.read(BYTES_AT_ONCE):
                    for letters, row in _FILLED_CELL.findall(piece):
                        # As base 36, the letters slightly overstate the column's number.
                        width, height = max(width, int(letters, 36) - 9), max(height, int(row))
            check_size(width * height)


def _as_typed(row: list[Any]) -> list[Any]:
    """Spell numbers so that 1.234 cannot be mistaken for a thousand and more."""
    return [
        (int(cell) if cell.is_integer() else f"{cell:.16e}") if isinstance(cell, float) else cell
        for cell in row
    ]
