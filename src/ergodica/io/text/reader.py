"""Read a text table: decode it, find its layout in the first lines, then stream the rest."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice, zip_longest
from typing import IO, Any

import numpy as np

from ergodica.arrays import FloatArray
from ergodica.checks import MAX_COORDINATES
from ergodica.errors import InputError
from ergodica.io.options import SEPARATORS, ReadOptions
from ergodica.io.table import Table, check_width
from ergodica.io.text.body import Body
from ergodica.io.text.cells import is_value, number, quoted
from ergodica.io.text.dialect import (
    COMMENT,
    SAMPLED_CHARACTERS,
    SAMPLED_LINES,
    Line,
    find_separator,
    is_empty,
    numbered_lines,
    sample_of,
    split,
)
from ergodica.io.text.heading import names_and_units, stated_intervals, stated_labels
from ergodica.io.text.layout import Layout, find_layout
from ergodica.tables.columns import Column

MAX_LINE = 50_000_000  # characters

# Left free, detectors take a degree sign and the separator after it for one Chinese character.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_LONGEST_HEAD = 1 << 20
_STRETCH = 1 << 17
_CELLS_TRIED = 50  # at the start of a line, to tell whether it holds values
# A number with something stuck to it, such as "12.5 kg", "<0.1" or "USD 3.50", and not a label.
_AMOUNT = re.compile(r"[^\w\s]?\s?[-+]?\d[\d.,]*\D{0,10}|\D{1,4}\d+[.,]\d+")


def read_text(stream: IO[bytes], options: ReadOptions) -> Table:
    """Read a text table from a seekable stream of bytes."""
    import chardet

    start = stream.read(_STRETCH)
    encoding = chardet.detect(start, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None or not _is_text(start[:SAMPLED_CHARACTERS].decode(encoding, "replace")):
        raise InputError("the file is not text, nor in a binary format that ergodica reads")
    stream.seek(0)
    with io.TextIOWrapper(stream, encoding, errors="replace") as text:
        table = parse_text(text, options)
    table.detected = {"format": "text", "encoding": encoding.lower()} | table.detected
    return table


def _is_text(start: str) -> bool:
    """Tell a table, in any script, from raw samples that happen to decode."""
    controls = len(re.findall(r"[\x01-\x08\x0e-\x19]", start))
    return (
        controls <= 2 + len(start) / 100 and len(start.encode("ascii", "ignore")) >= len(start) / 10
    )


def parse_text(text: IO[str], options: ReadOptions) -> Table:
    """Read a table from text whose lines end in a newline."""
    for _ in range(options.skip):
        if not text.readline(MAX_LINE):
            break
    stretches = _stretches(text)
    head, lines = _head(stretches, options.skip + 1)
    following = list(islice(stretches, 1))
    turned = None if following or options.along_rows else _turned(lines, options)
    if turned is None:
        return _parse(head, lines, chain(following, stretches), options)
    stretches = _stretches(io.StringIO(turned))
    table = _parse(*_head(stretches, 1), stretches, replace(options, separator=None))
    table.notes.insert(0, "Time runs along the rows, so each row was read as a column.")
    return table


def _head(stretches: Iterator[str], first_line: int) -> tuple[str, list[Line]]:
    """Take text until it reaches well into the table, and return it whole and as lines.

    A table that is wider than long is taken whole, as it may have to be turned.
    """
    taken, size, rows, width = [], 0, 0, 0
    for stretch in stretches:
        taken.append(stretch)
        size += len(stretch)
        ending = stretch[:-1].rsplit("\n", SAMPLED_LINES)[-SAMPLED_LINES:]
        rows += sum(_has_value(line) for line in ending if not COMMENT.match(line))
        width = max(width, len(ending[0]) // 2)  # in cells, at most
        if rows >= max(SAMPLED_LINES, width) or size > min(MAX_LINE, _LONGEST_HEAD + width**2):
            break
    head = "".join(taken)
    return head, list(numbered_lines(head, first_line))


def _parse(head: str, lines: list[Line], rest: Iterator[str], options: ReadOptions) -> Table:
    """Read a table from its head and the stretches of text that follow."""
    layout, start = find_layout(lines, options)
    above = lines[:start]

    body = Body(layout, lines[start].number, above, options.codes)
    first_rows = head.split("\n", lines[start].number - lines[0].number)[-1]
    for stretch in chain([first_rows], rest):
        body.add(stretch)

    names, units = names_and_units(above, layout)
    stated_names, stated_units = stated_labels(lines[: start + SAMPLED_LINES], layout)
    values = body.values()
    table = Table([], _detected(layout, lines[start].number), restarts=body.restarts)
    if _ends_in_total(values):
        values = values[:-1]
        table.notes.append("The last row is the total of the others, and was left out.")
    first_cells = [cell.strip() for cell in layout.cells(lines[start].text)]
    for position, kind in enumerate(layout.kinds):
        column = values[:, position]
        origin, notes = 0.0, []
        if dates := body.dates.get(position):
            (column, origin), notes = dates.finish(column), dates.notes
        if kind == "text":
            cell = "".join(first_cells[position : position + 1])
            body.faults[position] = {0: f"line {lines[start].number:,} has {quoted(cell)}"}
        name = stated_names.get(position) or names[position]
        unit = stated_units.get(position) or units[position]
        table.columns.append(
            Column(column, name, unit, kind, None, origin, notes, body.faults[position])
        )
    table.share_out(stated_intervals(above, layout))
    table.skipped = [
        f"column {table.name(column)!r} is written like {quoted(cell)}"
        for column, cell in zip(table.columns, first_cells, strict=False)
        if column.kind == "text" and _AMOUNT.fullmatch(cell) and np.nanstd(column.values) > 0
    ]
    if any(names[1:]) and all(map(is_value, names[1:])) and len(above) > 1:
        table.notes.append(f"The numbers on line {above[-1].number:,} were taken as names.")
    if not options.skip and not any(names):
        _check_first_row(values, lines[start : start + 2])
    for oddity, (count, first) in body.oddities.items():
        table.notes.append(f"Lines that {oddity}: {count:,}, the first being line {first:,}.")
    _account_for_margins(table, above, body.footer, layout)
    return table


def _stretches(text: IO[str]) -> Iterator[str]:
    """Yield whole lines, enough at a time to parse quickly and few enough to stay in cache."""
    while stretch := text.read(_STRETCH):
        stretch += text.readline(MAX_LINE)
        if len(stretch) >= MAX_LINE:
            raise InputError(f"a line is longer than the limit of {MAX_LINE:,} characters")
        if '"' in stretch and stretch.count('"') % 2:  # a quoted cell runs on
            stretch += text.readline(_LONGEST_HEAD)
        yield stretch if stretch.endswith("\n") else stretch + "\n"


def _turned(lines: list[Line], options: ReadOptions) -> str | None:
    """Return the text with rows and columns exchanged, if it is much wider than long."""
    filled = (line for line in lines if not is_empty(line.text) and not COMMENT.match(line.text))
    most = max(MAX_COORDINATES, len(lines[-1].text) // 2)
    lines = list(islice(filled, most + 1))
    if len(lines) > most:
        return None
    if len(lines) == 1:  # perhaps a list, pasted from a program
        lines = [Line(lines[0].number, lines[0].text.strip("[] "))]
    clipped = [Line(line.number, line.text[:SAMPLED_CHARACTERS]) for line in lines]
    separator, sampled = find_separator(clipped, sample_of(clipped), options)
    width = len(split(sampled[0].text, separator))
    if width <= (max(MAX_COORDINATES, len(lines)) if len(sampled) > 1 else 3):
        return None
    every = (split(line.text, separator) for line in lines)
    rows = [
        row for row in every if len(row) > width // 2 or sum(map(is_value, row[:_CELLS_TRIED])) > 3
    ]
    check_width(len(rows))
    if not all(any(map(is_value, cells[:_CELLS_TRIED])) for cells in rows):  # a row of names
        return None
    joint = ";" if separator == ";" else "\t"
    columns = zip_longest(*rows, fillvalue="")
    return "".join((joint.join(cells) or "NaN") + "\n" for cells in columns).removesuffix("NaN\n")


def _ends_in_total(values: FloatArray) -> bool:
    """Tell whether the last row is an unlabelled sum, which would pass for a wild sample."""
    return any(
        np.count_nonzero(column) >= 20  # fewer may add up by chance
        and np.abs(column[:-1]).max() < abs(column[-1])
        and abs(column[:-1].sum() / column[-1] - 1) < 1e-6
        for column in values.T
    )


def _check_first_row(values: FloatArray, lines: list[Line]) -> None:
    """Refuse a first row of Unix times above numbers that are nothing like them."""
    stamped = len(values) > 3 and np.all((values[0] > 1e9) & (values[0] < 4e9))
    if stamped and not np.any(np.abs(values[1:]) > 1e6):
        first, second = lines[0], lines[-1]
        raise InputError(
            f"line {first.number} ({quoted(first.text)}) looks like a start time, and line "
            f"{second.number} ({quoted(second.text)}) may be a rate; give --skip {second.number} "
            f"if it is, or --skip {first.number} if it is the first value"
        )


def _detected(layout: Layout, first_line: int) -> dict[str, Any]:
    separator = next(name for name, mark in SEPARATORS.items() if mark == layout.separator)
    return {"separator": separator, "decimal": layout.decimal or ".", "first_line": first_line}


def _account_for_margins(
    table: Table, above: list[Line], below: list[Line], layout: Layout
) -> None:
    """Name the lines around the table that hold numbers, so that none is dropped unseen."""
    for place, margin in (("above", above), ("below", below)):
        text = [line for line in margin if not is_empty(line.text) and not COMMENT.match(line.text)]
        numeric = [line for line in text if _has_value(line.text, cells=1)]
        if len(numeric) > max(10, len(table.columns[0].values) // 100):
            fix = f"give --skip {above[-1].number}" if margin is above else "remove them"
            raise InputError(
                f"{len(numeric):,} lines of numbers {place} the table do not fit it, from line "
                f"{numeric[0].number:,} ({quoted(numeric[0].text)}); correct them, or {fix}"
            )
        if shown := (numeric if margin is above else text):
            table.notes.append(
                f"Left out {place} the table: line {shown[0].number:,} "
                f"({quoted(shown[0].text)})"
                + (f" and {len(shown) - 1:,} more." if len(shown) > 1 else ".")
            )
    if below:
        cells = [number(cell, layout.decimal) for cell in layout.cells(below[0].text)]
        table.leftover = () if None in cells else tuple(cell for cell in cells if cell is not None)


def _has_value(line: str, cells: int = _CELLS_TRIED) -> bool:
    """Tell whether a line has a value among its first cells, whatever separates them."""
    found = re.finditer(r'[^\s,;|"]+', line[:SAMPLED_CHARACTERS])
    return any(is_value(cell[0]) for cell in islice(found, cells))
