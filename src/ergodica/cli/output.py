"""What commands print, and the guard on what they write."""

import json
import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import click

import ergodica as eg
from ergodica.errors import InputError
from ergodica.io.files import PEEKED_BYTES, RESULT_HEADER, write_whole

if TYPE_CHECKING:
    from ergodica.arrays import FloatArray

_ROWS_AT_ONCE = 50_000
# What each kind of output is called, and how its files start.
_KINDS = {
    "result": ("a saved result", rb"PK"),
    "report": ("an HTML page", rb"\s*<(?:!doctype )?html"),
    "plot": ("a figure", rb"\x89PNG|%PDF|<\?xml|<svg"),
    "values": ("a file of bare numbers", rb"\x93NUMPY|[-+.,\de \n]+\Z"),
    "table": ("a batch table", rb"file,column,"),
}


@dataclass(frozen=True)
class Output:
    """Where a command's answer goes: `--plot`, `--json`, and `--output`, a file of some `kind`."""

    plot: Path | None
    as_json: bool
    output: Path | None = None
    kind: str = "result"

    def check(self, *inputs: Path | None, **others: Path | None) -> None:
        """Refuse, as `check_outputs` does, these outputs and any others."""
        check_outputs(inputs, others | {self.kind: self.output, "plot": self.plot})

    def deliver(self, result: Any, **drawing: Any) -> None:
        """Save, draw and print a result, as far as was asked."""
        self.write(result, **drawing)
        self.print(result)

    def write(self, result: Any, **drawing: Any) -> None:
        """Save a result and draw it, if files were named. `drawing` goes to `plot`."""
        if self.output and self.kind == "result":
            eg.save(result, self.output)
        if self.plot:
            write_figure(self.plot, eg.plot(result, **drawing))

    def print(self, result: Any, text: str = "", **fields: Any) -> None:
        """Print a result as JSON with any more `fields`, or else in words; then its notes."""
        if self.as_json:
            print_json(result.to_dict() | fields)
        else:
            click.echo(printable(text or eg.summary(result)))
        print_notes(fields.get("notes", result.notes))

    def emit(self, values: "FloatArray", **fields: Any) -> None:
        """Write values to the file, or else print them: as rows, or in JSON with `fields`."""
        if path := self.output:
            # Nothing tells an earlier run from raw data, so only the same values may replace them.
            with write_whole(path, keep_other=True) as stream:
                _write_values(values, stream, path.suffix.lower())
        if self.as_json:
            print_json(fields | ({"output": str(path)} if path else {"values": values}))
        elif path is None:
            _write_values(values, sys.stdout.buffer, "")
            sys.stdout.flush()


def print_json(fields: dict[str, Any]) -> None:
    """Print one strict JSON object."""
    from ergodica.results import plain

    click.echo(json.dumps(plain(fields), allow_nan=False))


def printable(text: str) -> str:
    """Return text without the control characters by which a file could drive the terminal."""
    return "".join(c if c == "\n" or c.isprintable() else " " for c in text)


def print_notes(notes: Iterable[str]) -> None:
    """Print each distinct note on standard error."""
    for note in dict.fromkeys(notes):
        click.echo(f"note: {printable(note)}", err=True)


def check_outputs(inputs: Iterable[Path | None], outputs: dict[str, Path | None]) -> None:
    """Before any work, refuse outputs that would destroy a file, coincide, or have no folder.

    Each key is a kind of output: result, report, plot, values or table. An output replaces only
    a file of its own kind, because an option whose value was forgotten takes a data file for it.
    """
    sources = []
    for source in filter(None, inputs):
        with suppress(OSError, RuntimeError):
            sources.append(source.expanduser().stat())
    with suppress(OSError, ValueError, AttributeError):  # standard input may be closed
        sources.append(os.fstat(sys.stdin.fileno()))
    seen: set[Path] = set()
    for kind, path in outputs.items():
        if path is None:
            continue
        if path.is_file() and any(os.path.samestat(path.stat(), each) for each in sources):
            raise InputError(f"{path} is an input; choose another name for the output")
        if path.resolve() in seen:
            raise InputError(f"{path} is named for two outputs")
        if not path.parent.is_dir():
            raise InputError(f"cannot write {path}: there is no folder {path.parent}")
        if path.is_file() and path.stat().st_size and not is_of_kind(path, kind):
            raise InputError(
                f"cannot write {path}: it exists and is not {_KINDS[kind][0]}; choose another "
                "name, or delete it first"
            )
        seen.add(path.resolve())


def is_of_kind(path: Path, kind: str) -> bool:
    """Return whether a file is an output of this kind."""
    with path.open("rb") as file:
        if re.match(_KINDS[kind][1], file.read(PEEKED_BYTES), re.IGNORECASE) is None:
            return False
        if kind != "result":
            return True
        # NumPy's archives of data start alike. A zip file ends with the names of its members.
        file.seek(max(0, path.stat().st_size - PEEKED_BYTES))
        return f"{RESULT_HEADER}.npy".encode() in file.read()


def write_figure(path: Path, figure: Any) -> None:
    """Write a figure in the format that the file's name ends in."""
    from ergodica.plots.dispatch import render

    with write_whole(path) as stream:
        render(figure, stream, path.suffix[1:].lower())


def _write_values(values: "FloatArray", stream: IO[bytes], suffix: str) -> None:
    import numpy as np

    if suffix == ".npy":
        np.save(stream, values)
        return
    # `repr` is the shortest text that reads back as the same number.
    row = ("," if suffix == ".csv" else " ").join(["%r"] * (values.size // len(values))) + "\n"
    for start in range(0, len(values), _ROWS_AT_ONCE):
        block = values[start : start + _ROWS_AT_ONCE]
        stream.write((row * len(block) % tuple(block.ravel().tolist())).encode())
