"""Find where the numeric block starts, and what each of its columns holds."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ergodica.errors import InputError
from ergodica.io.options import ReadOptions
from ergodica.io.table import check_width
from ergodica.io.text.cells import is_value, kind_of, quoted
from ergodica.io.text.dialect import (
    COMMENT,
    SAMPLED_LINES,
    Line,
    find_decimal,
    find_separator,
    is_empty,
    sample_of,
    split,
)
from ergodica.tables.columns import Kind

_SUMMARY = re.compile(
    r"\W*(?:grand |sub-?)?(?:totals?|sum|summe|gesamt|mean|average|avg|median"
    r"|min(?:imum)?|max(?:imum)?|st\.? ?d(?:ev)?|sd|count)\W*",
    re.IGNORECASE,
)
_DAMAGED_NUMBER = re.compile(
    r"(?:about |approx\. ?|ca?\. ?|[~<>≈(])?[-−]?\d[\d.,]*(?:[-)*?]| ?[a-zA-Z%]{1,2})?"
)


@dataclass(frozen=True)
class Layout:
    """How the rows of a table are written.

    Attributes:
        kinds: What each column holds.
        filled: The columns that hold a number or a date in most rows.
        labels: Text that the later rows hold, which therefore marks no heading or total.
        decimal: The decimal mark, or "" if no row shows it.
    """

    separator: str
    kinds: tuple[Kind, ...]
    filled: tuple[int, ...]
    labels: frozenset[str]
    decimal: str = ""

    def cells(self, line: str) -> list[str]:
        """Split a line, dropping the empty cells past the table's last column."""
        cells = split(line, self.separator)
        while len(cells) > len(self.kinds) and not cells[-1].strip():
            cells.pop()
        return cells

    def is_row(self, line: str) -> bool:
        """Tell whether a line is a row of the table, perhaps with a damaged cell."""
        cells = self.cells(line)
        if COMMENT.match(line) or is_empty(line) or len(cells) <= self.filled[-1]:
            return False
        if any(map(is_value, cells[len(self.kinds) :])) or self.is_summary(cells):
            return False
        if len(self.kinds) == 1 and _DAMAGED_NUMBER.fullmatch(cells[0].strip()):
            return True  # it must not pass for a heading or a footer, and vanish
        found = [kind_of(cells[position]) for position in self.filled]
        if all(kind == "missing" for kind in found):
            marked = any(re.search(r"[a-zA-Z?]", cells[position]) for position in self.filled)
            return marked or not self.labels.isdisjoint(cells)
        if "text" in found and len(cells) > len(self.kinds):
            return False
        if kind_of(cells[0]) == "text" and self.kinds[0] != "text" and self.filled[0] == 0:
            # "Samples,500" is a setting; "about 0.1,500" is a damaged row.
            return bool(re.search(r"(?<!\w)\d", cells[0])) and "number" in found
        return any(kind == self.kinds[at] for at, kind in zip(self.filled, found, strict=True))

    def is_summary(self, cells: Sequence[str]) -> bool:
        """Tell whether a row is labelled as a total, a mean or the like."""
        return any(_SUMMARY.fullmatch(cell) and cell not in self.labels for cell in cells[:3])

    def has_new_label(self, line: str) -> bool:
        """Tell whether a line holds text that the later rows do not."""
        return any(kind_of(cell) == "text" and cell not in self.labels for cell in self.cells(line))


def find_layout(lines: Sequence[Line], options: ReadOptions) -> tuple[Layout, int]:
    """Return a table's layout and the index of its first row, from the first lines of its file."""
    separator, rows = find_separator(lines, sample_of(lines), options)
    layout = _layout_of(rows, separator)
    start = _find_start(lines, layout)
    # An instrument's settings need not be written as its numbers are.
    rows = [row for row in rows if row.number >= lines[start].number and layout.is_row(row.text)]
    return replace(layout, decimal=options.decimal or find_decimal(rows, separator)), start


def _layout_of(rows: Sequence[Line], separator: str) -> Layout:
    cells = [split(row.text, separator) for row in rows]
    check_width(len(cells[0]))
    kinds: list[Kind] = []
    filled = []
    for position, column in enumerate(zip(*cells, strict=True)):
        counts = Counter(kind_of(cell.lstrip("<>≤≥")) for cell in column)  # limits are numbers
        value_kinds: tuple[Kind, ...] = ("number", "date", "clock")
        kind = max(value_kinds, key=counts.__getitem__)
        # One text cell may be the heading of an empty column.
        kinds.append("text" if counts["text"] > max(4 * counts[kind], len(rows) > 3) else kind)
        if 2 * counts[kind] > counts["text"] and 4 * counts[kind] > len(rows):
            filled.append(position)
    if not filled:
        raise InputError(
            f"found no column of numbers; line {rows[-1].number} reads {quoted(rows[-1].text)}"
        )
    later = cells[len(cells) // 2 : -min(5, len(cells) // 4) or None]
    labels = frozenset(cell for row in later for cell in row if kind_of(cell) == "text")
    return Layout(separator, tuple(kinds), tuple(filled), labels)


def _find_start(lines: Sequence[Line], layout: Layout) -> int:
    start = _next_row(lines, layout, 0)
    # Labelled lines such as "Samples, 10, 10" are settings if a heading follows them.
    for index in range(start, min(start + SAMPLED_LINES, len(lines))):
        text = lines[index].text
        if is_empty(text) or COMMENT.match(text):
            continue
        if not layout.has_new_label(text):
            break
        cells = layout.cells(text)
        if not any(map(is_value, cells)) and _names_columns(cells, layout):
            start = _next_row(lines, layout, index, otherwise=start)
    if start + 1 < len(lines) and _is_numbered_heading(lines[start : start + 2], layout):
        return start + 1
    return start


def _names_columns(cells: Sequence[str], layout: Layout) -> bool:
    return len(cells) > layout.filled[-1] and kind_of(cells[layout.filled[-1]]) == "text"


def _next_row(lines: Sequence[Line], layout: Layout, first: int, otherwise: int = 0) -> int:
    rows = (index for index in range(first, len(lines)) if layout.is_row(lines[index].text))
    return next(rows, otherwise)


def _is_numbered_heading(pair: Sequence[Line], layout: Layout) -> bool:
    """Recognise the headings ",0,1" and "0,1,2" that data frames write for unnamed columns."""
    first, second = ([cell.strip() for cell in layout.cells(line.text)] for line in pair)
    counting = [str(index) for index in range(len(first))]
    if len(first) > 1 and first == [f"({index + 1})" for index in range(len(first))]:
        return True
    if len(first) > 1 and first == ["", *counting[:-1]]:
        return second[:1] == ["0"]
    return len(first) > 2 and first == counting and not any(map(str.isdigit, second))
