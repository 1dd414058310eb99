"""The columns of the batch table, and its text."""

import csv
import io
from collections.abc import Iterable
from typing import TypeAlias

Cell: TypeAlias = str | int | float | None
Row: TypeAlias = dict[str, Cell]

PLACE = ("file", "column", "first_sample", "last_sample")
STATUS: dict[str, type] = {"count": int, "verdict": str, "reason": str, "notes": str}
DIMENSION: dict[str, type] = {
    "count": int,
    "verdict": str,
    "value": float,
    "interval_low": float,
    "interval_high": float,
    "reason": str,
    "method": str,
    "delay": int,
    "theiler": int,
    "saturation_dim": int,
    "noise": float,
    "entropy": float,
    "notes": str,
}
EXPONENT: dict[str, type] = {
    "chaos_verdict": str,
    "lyapunov": float,
    "lyapunov_low": float,
    "lyapunov_high": float,
    "chaos_reason": str,
}
DENSITY: dict[str, type] = {
    "density_order": int,
    "density_delay": int,
    "lyapunov_exponent": float,
    "entropy_rate": float,
    "mutual_information": float,
    "mixing_time": float,
    "density_notes": str,
}
READING = ("unit", "sample_interval", "time_unit", "reading_notes")


def refusal(error: Exception) -> Row:
    """Return the cells of a row that could not be analysed."""
    return {"verdict": "error", "reason": str(error)}


def csv_line(cells: Iterable[Cell]) -> bytes:
    """Return one line of CSV. Floats keep every digit, so that they read back the same."""
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(map(_inert, cells))
    return line.getvalue().encode(errors="backslashreplace")


def _inert(cell: Cell) -> Cell:
    """Keep a spreadsheet from running text as a formula, and a row on one line."""
    if not isinstance(cell, str):
        return cell
    text = " ".join(cell.splitlines())
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
