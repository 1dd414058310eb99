"""Parse the numeric block a stretch at a time, so that memory follows the values, not the text."""

import re
from collections.abc import Sequence

import numpy as np

from ergodica.arrays import FloatArray
from ergodica.io.table import check_size
from ergodica.io.text.cells import is_code, is_value, kind_of, numbers, quoted
from ergodica.io.text.dialect import COMMENT, Line, is_empty, numbered_lines
from ergodica.io.text.layout import Layout
from ergodica.io.text.regular import columns_of_cells, plain_numbers
from ergodica.tables.columns import label_numbers
from ergodica.tables.dates import DateParser

_FAULTS_KEPT = 1000
_LONGEST_FOOTER = 2000


class Body:
    """The rows read so far.

    Attributes:
        faults: For each column, what is wrong with its first unreadable rows.
        footer: The lines since the last row, which belong to the table only if more rows follow.
        restarts: The rows above which the heading is repeated.
        oddities: The lines that needed an assumption, by its description.
    """

    def __init__(
        self, layout: Layout, first_line: int, above: Sequence[Line], codes: Sequence[str]
    ) -> None:
        self.layout, self.codes = layout, frozenset(codes)
        texts = [line.text for line in above if not is_empty(line.text)]
        self.heading = texts[-1] if texts else None
        # A later segment repeats the heading's lines, with other settings after the same words.
        starts = (
            cell for text in texts for cell in layout.cells(text)[:1] if layout.kinds[0] != "text"
        )
        self._heading_words = {word for word in starts if kind_of(word) == "text"}
        self.restarts: list[int] = []
        self.rows, self._next_line = 0, first_line
        self.faults: list[dict[int, str]] = [{} for _ in layout.kinds]
        self.footer: list[Line] = []
        self.oddities: dict[str, tuple[int, int]] = {}
        self.dates = {
            position: DateParser()
            for position, kind in enumerate(layout.kinds)
            if kind in ("date", "clock")
        }
        self._values = np.empty((0, len(layout.kinds)))

    def add(self, text: str) -> None:
        """Take the next stretch of whole lines, each ending in a newline."""
        block = plain_numbers(text, self.layout)
        columns = columns_of_cells(text, self.layout, self.heading) if block is None else None
        if columns and not self._heading_words.isdisjoint(columns[0]):
            columns = None
        if block is None and columns is None:
            self._add_line_by_line(text)
            return
        self._add_lines(self.footer)
        self.footer = []
        if block is None:
            line_numbers = range(self._next_line, self._next_line + text.count("\n"))
            block = self._parse(columns or [], line_numbers, {})
        self._append(block)
        self._next_line += len(block)

    def _add_line_by_line(self, text: str) -> None:
        lines = [*self.footer, *numbered_lines(text, self._next_line)]
        self._next_line += text.count("\n")
        end = len(lines)
        while end > len(self.footer) and not self._closes_table(lines[end - 1].text):
            end -= 1
        if end == len(self.footer):
            end = max(0, len(lines) - _LONGEST_FOOTER)
        self._add_lines(lines[:end])
        self.footer = lines[end:]

    def values(self) -> FloatArray:
        """Return every row, as an (N, columns) array."""
        self._values.resize((self.rows, len(self.layout.kinds)), refcheck=False)
        return self._values

    def _closes_table(self, line: str) -> bool:
        """Tell whether a line may be the table's last: a row, or the end of a ragged column."""
        if self.layout.is_row(line) or is_code(line, self.codes):
            return True
        cells = self.layout.cells(line)
        return self.layout.separator != " " and self._is_short(cells) and is_value(cells[0])

    def _is_short(self, cells: Sequence[str]) -> bool:
        return 0 < len(cells) <= self.layout.filled[-1]

    def _append(self, block: FloatArray) -> None:
        end, width = self.rows + len(block), len(self.layout.kinds)
        check_size(end * width)
        if end > len(self._values):  # growing in place never holds two copies
            self._values.resize((end + end // 4, width), refcheck=False)
        self._values[self.rows : end, : block.shape[1]] = block
        self._values[self.rows : end, block.shape[1] :] = np.nan
        self.rows = end

    def _add_lines(self, lines: Sequence[Line]) -> None:
        """Add lines of any kind, recording what had to be assumed or cannot be read."""
        layout, width = self.layout, len(self.layout.kinds)
        check_size((self.rows + len(lines)) * width)
        rows: list[list[str]] = []
        line_numbers, misfits = [], {}
        for line_number, text in lines:
            if not text[:1].isdigit():
                if COMMENT.match(text):
                    continue
                if is_empty(text):
                    self._note("held no values and were skipped", line_number)
                    continue
            cells = layout.cells(text)
            if not text[:1].isdigit() and layout.is_summary(cells[:1]):
                self._note("held a total or the like and were skipped", line_number)
                continue
            if text == self.heading or (cells and cells[0] in self._heading_words):
                self._note("repeated the heading and were skipped", line_number)
                self.restarts.append(self.rows + len(rows))
                continue
            if len(cells) != width:
                if any(map(is_value, cells[width:])) or (
                    layout.separator == " " and self._is_short(cells)
                ):
                    misfits[len(rows)] = (
                        f"line {line_number:,} has {len(cells)} cells where the table has {width} "
                        f"({quoted(text)}); correct the line, or keep it out with --rows"
                    )
                elif self._is_short(cells):
                    self._note("ended early; their last cells count as missing", line_number)
                cells = (cells + [""] * width)[:width]
            rows.append(cells)
            line_numbers.append(line_number)
        if rows:
            self._append(self._parse(list(zip(*rows, strict=True)), line_numbers, misfits))

    def _parse(
        self, columns: Sequence[Sequence[str]], line_numbers: Sequence[int], misfits: dict[int, str]
    ) -> FloatArray:
        block = np.empty((len(line_numbers), len(columns)))
        for position, column in enumerate(columns):
            block[:, position] = self._column(position, column)
            block[list(misfits), position] = np.inf
            faults = self.faults[position]
            unreadable = np.flatnonzero(np.isinf(block[:, position]))
            for row in unreadable[: _FAULTS_KEPT - len(faults)].tolist():
                faults[self.rows + row] = misfits.get(row) or _describe(
                    line_numbers[row], column[row]
                )
        return block

    def _column(self, position: int, cells: Sequence[str]) -> FloatArray:
        if position in self.dates:
            return self.dates[position].seconds(cells)
        if self.layout.kinds[position] == "text":
            return label_numbers(cells)
        return numbers(cells, self.layout.decimal, self.codes)

    def _note(self, oddity: str, line_number: int) -> None:
        count, first = self.oddities.get(oddity, (0, line_number))
        self.oddities[oddity] = count + 1, first


def _describe(line_number: int, cell: str) -> str:
    shown = quoted(cell)
    if re.fullmatch(r"[\d.,]+-", cell.strip()):
        return f"line {line_number:,}: {shown} is not a number; write negative numbers as -1.5"
    if is_value(cell) and re.fullmatch(r"[-+]?\d*[.,][\d.,]+", cell.strip()):
        return (
            f"line {line_number:,}: {shown} does not have the decimal mark of the other numbers; "
            "correct it, or state the mark with --decimal"
        )
    code = quoted(re.sub(r"^([<>≤≥]).*", r"\1*", cell.strip()))
    return (
        f"line {line_number:,}: {shown} is not a finite number; correct it, or give "
        f"--missing {code} to make it a gap"
    )
