"""The options that say where a series comes from and how to read it, shared by the commands."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click

import ergodica as eg
from ergodica.cli.options import gathered

EXAMPLE_LENGTH = 10_000

_READING: dict[str, dict[str, Any]] = {
    "missing": {
        "metavar": "CODE",
        "multiple": True,
        "help": "A number, word or pattern ('<*') that marks a missing value. May be repeated. "
        "'none' keeps codes such as -999 as data.",
    },
    "along_rows": {"is_flag": True, "help": "Read row after row, as for a year-by-month table."},
    "records": {"metavar": "COLUMN", "help": "The column that tells stacked records apart."},
    "rows": {"metavar": "FIRST:LAST", "help": "Keep these rows, counted from 1, as in 101:5000."},
    "rate": {"type": float, "metavar": "HZ", "help": "Samples a second."},
    "time": {"metavar": "COLUMN", "help": "The time column if it is not recognised, or none."},
    "log": {"is_flag": True, "help": "Take the natural logarithm."},
    "peaks": {"is_flag": True, "help": "Keep a flow's successive maxima."},
    "resample": {"is_flag": True, "help": "Interpolate uneven rows onto an even grid."},
    "sheet": {"metavar": "NAME", "help": "The sheet of a workbook."},
    "separator": {"metavar": "NAME", "help": "comma, semicolon, tab, bar, space or none."},
    "decimal": {"metavar": "MARK", "help": "The decimal mark: . or ,"},
    "skip": {"type": int, "default": 0, "metavar": "N", "help": "Ignore the first N lines."},
}


@dataclass(frozen=True)
class Source:
    """A file ("-" is standard input) or a built-in example, and how to read it."""

    file: str | None
    example: str | None
    column: tuple[str, ...] | None
    options: dict[str, Any]

    @property
    def path(self) -> Path | None:
        """The file that must not be overwritten, if there is one."""
        return None if self.file in (None, "-") else Path(self.file or "")

    @property
    def title(self) -> str:
        """What to call the data in a heading."""
        if self.example is not None:
            return f"{self.example} (built-in example)"
        return "standard input" if self.path is None else self.path.name

    def read(self) -> "eg.Recording":
        """Read the series. Its notes are left for the caller to print."""
        if self.file is not None:
            return eg.read(self.file, self.column, **self.options)
        from ergodica.io.options import ReadOptions
        from ergodica.io.reading import recording_of
        from ergodica.io.roles import Roles
        from ergodica.io.table import Table
        from ergodica.tables.columns import Column

        name = str(self.example).lower()
        states = eg.generate(name, EXAMPLE_LENGTH, rng=0)
        columns = [Column(values, axis) for axis, values in zip("xyz", states.T, strict=False)]
        default = ["x"] if eg.SYSTEMS[name].is_series else [column.name for column in columns]
        options = replace(ReadOptions(**self.options), time="none")
        roles = Roles(Table(columns, {"format": "example"}), options)
        return recording_of(roles, self.column or default, options)


def _source(file: str | None, example: str | None, column: Any, **others: Any) -> Source:
    if (file is None) == (example is None):
        raise click.UsageError("give either a FILE (- for standard input) or --example NAME")
    return Source(file, example, column, others)


_options = {
    "column": click.option(
        "--column",
        "-c",
        metavar="COLUMN",
        multiple=True,
        callback=lambda _, __, names: names or None,
        help="A name, or a position from 1. Several (x,y,z, or all) make state vectors.",
    ),
    **{name: click.option(f"--{name.replace('_', '-')}", **how) for name, how in _READING.items()},
}
reading_options = gathered("reading", dict, **_options)
with_source = gathered(
    "source",
    _source,
    file=click.argument("file", required=False),
    example=click.option(
        "--example", metavar="NAME", help="A built-in system in place of FILE, such as henon."
    ),
    **_options,
)
