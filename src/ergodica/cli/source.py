"""The options that say where a series comes from and how to read it, shared by the commands."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import click

import ergodica as eg

if TYPE_CHECKING:
    from ergodica.tables.recording import Recording

Command: TypeAlias = Callable[..., Any]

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
    example: str | None = None
    column: tuple[str, ...] | None = None
    options: dict[str, Any] = field(default_factory=dict)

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

    def read(self) -> "Recording":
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


def reading_options(command: Command) -> Command:
    """Add `--column` and the reading options. They arrive as `column` and the dict `reading`."""

    @functools.wraps(command)
    def gathered(*, column: tuple[str, ...], **others: Any) -> Any:
        reading = {name: others.pop(name) for name in _READING}
        return command(column=column or None, reading=reading, **others)

    wrapped: Command = gathered
    for name, settings in reversed(_READING.items()):
        wrapped = click.option(f"--{name.replace('_', '-')}", **settings)(wrapped)
    return click.option(
        "--column",
        "-c",
        metavar="COLUMN",
        multiple=True,
        help="A name, or a position from 1. Several (x,y,z, or all) make state vectors.",
    )(wrapped)


def with_source(command: Command) -> Command:
    """Add FILE, `--example` and the reading options. They arrive as one `source`."""

    @functools.wraps(command)
    def gathered(
        *,
        file: str | None,
        example: str | None,
        column: tuple[str, ...] | None,
        reading: dict[str, Any],
        **others: Any,
    ) -> Any:
        if (file is None) == (example is None):
            raise click.UsageError("give either a FILE (- for standard input) or --example NAME")
        return command(source=Source(file, example, column, reading), **others)

    example = click.option(
        "--example", metavar="NAME", help="A built-in system in place of FILE, such as henon."
    )
    return click.argument("file", required=False)(example(reading_options(gathered)))
