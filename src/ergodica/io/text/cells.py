"""What one cell holds: a number in one of its spellings, a date, a missing value or text."""

import math
import re
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Literal, TypeAlias

import numpy as np

from ergodica.arrays import FloatArray
from ergodica.tables.columns import Kind
from ergodica.tables.dates import date_kind

CellKind: TypeAlias = Kind | Literal["missing"]

_QUOTED_LETTERS = 40
_PADDING = "' \t\xa0\u202f\ufeff\0\x1a"
_SIGNS = str.maketrans("−–－＋．", "---+.")
_MISSING = re.compile(
    r"|[-—.?*]+|[-+]?nan|#?n[./]?a\.?|n\.?d\.?|<na>|nat|null|none|nil|missing"
    r"|#(?:div/0|value|ref|num|null)!|#name\?|#nv|-?1\.#(?:ind|qnan)0*"
)
_CURRENCY = re.compile(r"\s?[$£¥€₹₩₽₺₪]\s?")
# Fortran writes 1.5D+03, and drops the letter from 1.5-100.
_FORTRAN = re.compile(r"([-+]?\d*\.\d*)(?:[dD]([-+]?\d+)|([-+]\d{3}))")
_GROUPED = {
    decimal: re.compile(
        rf"[-+]?[1-9]\d{{0,2}}([{group} \xa0\u202f\u2009'’])\d{{3}}(?:\1\d{{3}})*"
        rf"(?:[{decimal}]\d*)?"
    )
    for decimal, group in (".,", ",.")
}


def number(cell: str, decimal: str) -> float | None:
    """Return a cell's number, NaN if it marks a missing value, or None if it is neither.

    `decimal` is "." or ",", or "" for a file that has not shown which. Commas between thousands
    are then refused.
    """
    text = cell.strip(_PADDING).translate(_SIGNS).removesuffix("%")
    if _MISSING.fullmatch(text.lower()):
        return math.nan
    text = _CURRENCY.sub("", text)
    if re.fullmatch(r"\([\d.][\d.,' ]*\)", text):  # as accountants write a negative number
        text = f"-{text[1:-1]}"
    if (grouped := _GROUPED[decimal or "."].fullmatch(text)) and (decimal or grouped[1] != ","):
        text = text.replace(grouped[1], "")
    if decimal == ",":
        if "." in text or text.endswith(","):
            return None
        text = text.replace(",", ".")
    if fortran := _FORTRAN.fullmatch(text):
        text = f"{fortran[1]}e{fortran[2] or fortran[3]}"
    try:
        return float(text)
    except ValueError:
        return None


def numbers(cells: Sequence[str], decimal: str, codes: Collection[str]) -> FloatArray:
    """Return the numbers of a column: NaN for missing cells, infinity for unreadable ones."""
    values = []
    for cell in cells:
        # Most cells are plain, and `float` alone is ten times as fast.
        try:
            if decimal != ",":
                values.append(float(cell))
                continue
            if "." not in cell:
                values.append(float(cell.replace(",", ".")))
                continue
        except ValueError:
            pass
        value = math.nan if not cell or is_code(cell, codes) else number(cell, decimal)
        values.append(math.inf if value is None else value)
    return np.array(values, dtype=np.float64)


def is_code(cell: str, codes: Collection[str]) -> bool:
    """Tell whether a cell matches a missing-value code, in which * stands for any text."""
    text = cell.strip().lower()
    patterns = (
        re.sub(r"([?\[])", r"[\1]", code) for code in codes if "*" in code and code.strip("*")
    )
    return text in codes or any(fnmatchcase(text, pattern) for pattern in patterns)


@lru_cache(maxsize=4096)
def kind_of(cell: str) -> CellKind:
    """Return what a cell holds, under either decimal mark."""
    value = number(cell, ".")
    if value is None:
        value = number(cell, ",")
    if value is None:
        return date_kind(cell.strip(_PADDING)) or "text"
    return "missing" if math.isnan(value) else "number"


def is_value(cell: str) -> bool:
    """Tell whether a cell holds a number, a date or a clock time."""
    return kind_of(cell) not in ("text", "missing")


def quoted(text: str) -> str:
    """Return the start of a line or a cell in quotes, for a message."""
    return repr(text.strip()[:_QUOTED_LETTERS])
