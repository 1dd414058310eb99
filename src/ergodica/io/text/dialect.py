"""Find the separator and the decimal mark: those under which a file's rows parse alike."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from ergodica.errors import InputError
from ergodica.io.options import SEPARATORS, ReadOptions
from ergodica.io.text.cells import is_value, kind_of, number, quoted

COMMENT = re.compile(r'\s*"?(?:#(?!N/?A|NV|[A-Z/0]+[!?])|%|//|!|@|```|sep=)')
_REMARK = re.compile(r"\s#\s.*")
_EMPTY = re.compile(r"[\s,;|\0\x1a\ufeff]*")
_OPEN_QUOTE = re.compile(r'(?:^|[,;\t])"[^",;\t][^"]*$')
_WORD_THEN_SEPARATOR = re.compile(r"[a-zA-Z]\d{0,9}[,;]-?\d")
# Enough of a file to tell its layout from, and little enough to try every reading on.
SAMPLED_LINES, SAMPLED_CHARACTERS = 120, 30_000


class Line(NamedTuple):
    """A line of a file, numbered from 1."""

    number: int
    text: str


def numbered_lines(text: str, first: int) -> Iterator[Line]:
    """Yield the lines of a text. A quoted cell that runs over a line end stays on its line."""
    lines = text.removesuffix("\n").split("\n")
    joined_until = 0
    for index, line in enumerate(lines):
        if index < joined_until:
            continue
        if line.count('"') % 2 and _OPEN_QUOTE.search(line):
            ahead = range(index + 1, min(index + 6, len(lines)))
            end = next((later for later in ahead if '"' in lines[later]), None)
            if end is not None and re.match(r'(?:[^"]*[^",;\t])?"(?:[,;\t]|$)', lines[end]):
                line, joined_until = " ".join(lines[index : end + 1]), end + 1
        yield Line(first + index, line)


def is_empty(line: str) -> bool:
    """Tell whether a line holds nothing but spaces and separators."""
    return _EMPTY.fullmatch(line) is not None


def split(line: str, separator: str) -> list[str]:
    """Return a line's cells, without quotes and without a closing remark."""
    if "#" in line:
        line = _REMARK.sub("", line)
    if '"' not in line or len(line) > csv.field_size_limit():
        return line.split(separator.strip(" ") or None) if separator else [line]
    if separator in " ":
        line = " ".join(line.split())
    return next(csv.reader([line], delimiter=separator or "\x1f", skipinitialspace=True))


def sample_of(lines: Sequence[Line]) -> list[Line]:
    """Return a spread of the lines that may hold data, few enough to try every reading on."""
    stride = max(1, len(lines) // (4 * SAMPLED_LINES))
    likely = [
        line
        for line in lines[::stride]
        if re.search(r"\d", line.text) and not COMMENT.match(line.text)
    ] or [line for line in lines if re.search(r"\d", line.text) and not COMMENT.match(line.text)]
    length = max((len(line.text) for line in likely), default=1)
    wanted = min(SAMPLED_LINES, max(3, SAMPLED_CHARACTERS // length))
    return likely[:: -max(1, len(likely) // wanted)][::-1]


def find_separator(
    lines: Sequence[Line], sample: Sequence[Line], options: ReadOptions
) -> tuple[str, list[Line]]:
    """Return the separator, and the sampled lines that are rows of the table under it.

    The winner puts the most digits into numbers and dates, on a run of equally wide lines.
    """
    stated = options.separator_mark
    trials = {}
    text = "".join(line.text for line in sample).replace("\t", "\t ")
    for separator in SEPARATORS.values() if stated is None else [stated]:
        if stated is not None or separator in text:
            trials[separator] = _try_separator(sample, separator)
    # On a tie, one column beats a separator that separates nothing.
    best = max(trials, key=lambda mark: (trials[mark][0], trials[mark][1] > 1 or not mark))
    score, _, rows = trials[best]
    if score == 0:
        shown = f"; line {sample[-1].number} reads {quoted(sample[-1].text)}" if sample else ""
        raise InputError(f"found no column of numbers{shown}")
    if best == "," and stated is None and len(set(rows) - set(trials[""][2])) <= len(rows) // 10:
        best = "," if _commas_separate(lines, rows, options) else ""
    return best, trials[best][2]


def _try_separator(sample: Sequence[Line], separator: str) -> tuple[float, int, list[Line]]:
    """Return the score of a separator, the table's width under it, and the rows of that width."""
    shares: dict[int, dict[Line, float]] = {}
    weight: Counter[int] = Counter()
    for line in sample:
        if separator == " " and _WORD_THEN_SEPARATOR.search(line.text):  # 1950 Q1,2.5
            continue
        cells = split(line.text, separator)
        values = [cell for cell in cells if is_value(cell)]
        if digits := sum(map(str.isdigit, "".join(values))):
            share = digits / sum(map(str.isdigit, "".join(cells)))
            shares.setdefault(len(cells), {})[line] = share
            # Settings above a short table may outnumber its rows, but each holds fewer values.
            weight[len(cells)] += min(len(values), 3)
    if not shares:
        return 0.0, 0, []
    width = max(weight, key=lambda width: (weight[width], width))
    runs = groupby(sample, key=shares[width].__contains__)
    score = max(sum(map(shares[width].__getitem__, run)) for fits, run in runs if fits)
    return score, width, list(shares[width])


def _commas_separate(lines: Sequence[Line], rows: Sequence[Line], options: ReadOptions) -> bool:
    """Decide whether rows such as `12,5` hold two numbers or one."""
    rows = [row for row in rows if is_value(row.text)]
    if options.decimal is not None:
        return any(number(row.text, options.decimal) is None for row in rows)
    parts = [row.text.strip().split(",") for row in rows]
    if not parts or any(len(part) < 2 for part in parts):
        return False
    start = next(index for index, line in enumerate(lines) if is_value(line.text))
    heading = lines[start - 1].text if start else ""
    names = [] if is_empty(heading) or COMMENT.match(heading) else split(heading, ",")
    if len(names) == len(parts[0]):
        return True
    leading = [number(line.text.split(",")[0], "") for line in lines[start : start + 10]]
    if len(leading) > 3 and None not in leading:
        steps = {later - earlier for earlier, later in pairwise(leading)}  # type: ignore[operator]
        if len(steps) == 1 and steps != {0}:
            return True
    padded = any(part[0] == "-0" or re.match(r"0\d", part[1]) for part in parts)
    if names or padded or any("e" in part[1].lower() for part in parts):
        return False
    # Decimals either all have one length, or have lost their closing zeros.
    if len({len(part[1]) for part in parts}) > 1 and any(
        re.fullmatch(r"\d+0", part[1]) for part in parts
    ):
        return True
    raise InputError(
        f"line {rows[0].number}: {quoted(rows[0].text)} may be one number or several; give "
        "--separator comma for columns, --decimal , for a decimal comma or --decimal . for "
        "commas between thousands"
    )


def find_decimal(rows: Sequence[Line], separator: str) -> str:
    """Return the decimal mark, or "" if no cell shows it. Refuse to guess at 16,432."""
    votes: Counter[str] = Counter()
    doubtful: dict[int, list[tuple[int, str]]] = {}
    largest_whole: dict[int, float] = {}
    for row in rows:
        for position, cell in enumerate(split(row.text, separator)):
            if kind_of(cell) != "number":
                continue
            point, comma = number(cell, "."), number(cell, ",")
            if point is None or comma is None:
                votes["." if comma is None else ","] += 1
            elif point != comma:
                doubtful.setdefault(position, []).append((row.number, cell.strip()))
            elif point != 999:  # more likely a missing-value code
                largest_whole[position] = max(point, largest_whole.get(position, point))
    if votes:
        return votes.most_common(1)[0][0]
    decimal = ""
    for position, cells in doubtful.items():
        line, cell = cells[0]
        decimal = "," if "," in cell else "."
        # 987 among 1.234 and 2.050 suggests thousands.
        largest = max(abs(number(text, decimal) or 0) for _, text in cells)
        usual_mark = decimal == "." or separator == ";"
        if not usual_mark or largest_whole.get(position, 0) > max(largest, 99):
            other = "." if decimal == "," else ","
            raise InputError(
                f"line {line}: {cell!r} may be {cell.replace(decimal, '')} or "
                f"{float(cell.replace(',', '.')):g}; give --decimal {other} for the first or "
                f"--decimal {decimal} for the second"
            )
    return decimal
