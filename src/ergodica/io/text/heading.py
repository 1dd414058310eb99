"""Read the lines above the numeric block: names, units and an instrument's settings."""

import re
from collections.abc import Sequence
from itertools import pairwise

from ergodica.io.options import SEPARATORS
from ergodica.io.text.cells import is_value, number
from ergodica.io.text.dialect import COMMENT, Line, split
from ergodica.io.text.layout import Layout
from ergodica.tables.columns import LONGEST_LABEL, is_unit
from ergodica.tables.timeline import SECONDS

_RULE = re.compile(r'[-=_*+:|,;"\s]*|```.*')
_SAMPLING = re.compile(
    r"(?<![a-z])(?:(?P<rate>(?:sampl(?:e|ing)|data|scan)[ _]?(?:rate|freq(?:uency)?)|fs)"
    r"|sampl(?:e|ing)[ _]?(?:interval|period)|dt|(?P<in_seconds>delta_x|increment))"
    r"(?: ?[(\[](?P<before>[\w/]+)[)\]])?[\s:=,;\"]+"
    r"(?P<value>\d+(?:[ \xa0\u202f']\d{3}(?!\d))*(?:\.\d+)?(?:e[-+]?\d+)?)"
    r"(?:[,;\t\" ]{0,3}[(\[]?(?P<after>[a-zµμ/]+))?",
    re.IGNORECASE,
)
# The case of m matters: mHz is not MHz, and mhz may be either.
_HERTZ = re.compile(r"(?!mhz)([mkKMG]?)(?i:hz|hertz|sps|(?:s|sa|samples)/s(?:ec(?:ond)?)?)")
_PREFIXES = {"": 1.0, "m": 1e-3, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9}
_PLOT_LABEL = re.compile(r'@\s*(?:(?P<axis>[xy])axis\s+label|s(?P<set>\d{1,5})\s+legend)\s+"(.*)"')
_SETTINGS_IN_COLUMNS = 10  # lines above the table
_FIELD_FORMAT = re.compile(r"\d+[a-z]")  # a width and a type, such as 14n


def names_and_units(above: Sequence[Line], layout: Layout) -> tuple[list[str], list[str]]:
    """Return a name and a unit for each column, "" where there is none."""
    width = len(layout.kinds)
    names, units, below = [""] * width, [""] * width, [""] * width
    nearest = [line.text for line in above[::-1] if not _RULE.fullmatch(line.text)][:3]
    for cells in filter(None, (_one_for_each_column(text, layout) for text in nearest)):
        stated = [cell for cell in cells if cell.strip("-")]
        if any(map(is_value, cells[layout.filled[-1] + 1 :])):  # units, with settings beside them
            stated = [cells[position] for position in layout.filled if is_unit(cells[position])]
        if all(map(_FIELD_FORMAT.fullmatch, stated)) and len(nearest) > 1 and len(stated) > 1:
            continue
        like_units = sum(is_unit(cell) or cell[0] in "[(" for cell in stated)
        if any(below) and not all(cells[position] for position in layout.filled):
            # A heading of two rows: the lower names the parts of what the upper names.
            cells = [low or high for low, high in zip(below, cells, strict=True)]
        if all(cells[position] for position in layout.filled if position):
            if any(names) and like_units < len(stated):
                return cells, units
            names = names if any(names) else cells
        if 2 * like_units <= len(stated):
            if names is cells:
                break
            below = cells
        elif not any(units):
            units = [cell.strip("[]()") if cell.strip("-") else "" for cell in cells]
    # A row of unit-like words with no names above it, such as "s,V", is the names.
    unit_row_is_names = [name.strip("[]()-") for name in names] == units
    return names, [""] * width if unit_row_is_names else units


def _one_for_each_column(line: str, layout: Layout) -> list[str] | None:
    """Split a line of text into as many cells as the table has columns, if it can be done."""
    width = len(layout.kinds)
    if (setting := _SAMPLING.search(line[:LONGEST_LABEL])) and (width == 1 or setting.start() == 0):
        return None
    if comment := COMMENT.match(line):
        if re.search('[:=]|^@.*"', line) or (width == 1 and len(line.split()) > 3):
            return None
        line = line[comment.end() :].lstrip("#% ")
    own = layout.cells(line)
    attempts = [own]
    if width > 1:
        attempts += [
            re.split(r"\t|\s{2,}", line.strip()),
            re.findall(r"\S+(?: ?[(\[][^)\]]*[)\]])?", line) if layout.separator == " " else [],
            *(split(line, mark) for mark in SEPARATORS.values() if comment or mark.strip()),
        ]
    if layout.separator != " " and len(own) > layout.filled[-1]:
        attempts.append((own + [""] * width)[:width])
    if layout.separator == " " and "\t" in line:  # a last column that no row fills
        attempts.append(line.split("\t")[:width])
    if line.startswith('"'):  # R writes no name above its row names
        attempts.append(["", *own])
    if layout.kinds[:2] == ("date", "clock"):  # one name for a stamp with a space in it
        attempts.append([*own[:1], "time", *own[1:]])
    fitting = (cells for cells in attempts if len(cells) == width)
    return next(([cell.strip().strip("'") for cell in cells] for cells in fitting), None)


def stated_intervals(lines: Sequence[Line], layout: Layout) -> list[tuple[str, float]]:
    """Return the seconds between samples that a preamble states, after the words before each."""
    texts = [line.text[:LONGEST_LABEL] for line in lines]
    for upper, lower in pairwise(layout.cells(text) for text in texts[-_SETTINGS_IN_COLUMNS:]):
        if not any(map(is_value, upper)):  # a row of settings' names above a row of their values
            texts += [f"{name} {value}" for name, value in zip(upper, lower, strict=False)]
    intervals = []
    for line in texts:
        text = re.sub(r"(?<=\d),(?=\d)", "." if layout.decimal == "," else " ?", line)
        match = _SAMPLING.search(text)
        if match is None or text[match.end("value") :].startswith(" ?"):
            continue
        value, unit = number(match["value"], "") or 0.0, match["before"] or match["after"] or ""
        place = text[: match.start()]
        if not 1e-30 < value < 1e30:
            continue
        if match["rate"] and (hertz := _HERTZ.fullmatch(unit or "Hz")):
            intervals.append((place, 1 / (value * _PREFIXES[hertz[1]])))
        elif not match["rate"] and (unit.lower() in SECONDS or (match["in_seconds"] and not unit)):
            intervals.append((place, value * SECONDS[unit.lower() or "s"]))
    return intervals


def stated_labels(lines: Sequence[Line], layout: Layout) -> tuple[dict[int, str], dict[int, str]]:
    """Return by column the names that plot files, and the units that instruments, state apart."""
    names: dict[int, str] = {}
    units: dict[int, str] = {}
    for line in lines:
        if label := _PLOT_LABEL.match(line.text):
            names["xy".index(label["axis"]) if label["axis"] else 1 + int(label["set"])] = label[3]
        match layout.cells(line.text):
            case ["Y_Unit_Label", *cells]:
                units |= dict(zip(layout.filled[::-1], [c for c in cells if c][::-1], strict=False))
            case ["X_Dimension", "Time", *_] if layout.filled[0] == 0:
                units[0] = "s"
            case ["Horizontal Units", unit, *_]:
                units[layout.filled[-2:][0]] = unit
            case ["Vertical Units", unit, *_]:
                units[layout.filled[-1]] = unit
    return names, units
