"""What commands print, and the guard on what they write."""

import json
import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import click

from ergodica.errors import InputError
from ergodica.io.files import PEEKED_BYTES, RESULT_HEADER, write_whole

if TYPE_CHECKING:
    from ergodica.arrays import FloatArray

OUTPUT_FILE = click.Path(dir_okay=False, path_type=Path)
_ROWS_AT_ONCE = 50_000
# What each kind of output is called, and how its files start.
_KINDS = {
    "result": ("a saved result", rb"PK"),
    "report": ("an HTML page", rb"\s*<(?:!doctype )?html"),
    "plot": ("a figure", rb"\x89PNG|%PDF|<\?xml|<svg"),
    "values": ("a file of bare numbers", rb"\x93NUMPY|[-+.,\de \n]+\Z"),
    "table": ("a batch table", rb"file,column,"),
}


def print_json(fields: dict[str, Any]) -> None:
    """Print one strict JSON object."""
    from ergodica.results import plain

    click.echo(json.dumps(plain(fields), allow_nan=False))


def printable(text: str) -> str:
    """Return text without the control characters by which a file could drive the terminal."""
    return "".join(c if c == "\n" or c.isprintable() else " " for c in text)


def print_text(text: str) -> None:
    """Print text for a person on standard output."""
    click.echo(printable(text))


def print_notes(notes: Iterable[str]) -> None:
    """Print each distinct note on standard error."""
    for note in dict.fromkeys(notes):
        click.echo(f"note: {printable(note)}", err=True)


def print_result(result: Any, as_json: bool) -> None:
    """Print a result as JSON or in words, and its notes."""
    if as_json:
        print_json(result.to_dict())
    else:
        from ergodica.report.terminal import summary

        print_text(summary(result))
    print_notes(result.notes)


def check_outputs(inputs: Iterable[Path | None], **outputs: Path | None) -> None:
    """Before any work, refuse outputs that would destroy a file, coincide, or have no folder.

    Each keyword is a kind of output: result, report, plot, values or table. An output replaces only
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


def write_plot(path: Path | None, result: Any, **options: Any) -> None:
    """Write the figure of a result, if `--plot` named a file. `options` go to `plot`."""
    if path is not None:
        from ergodica.plots.dispatch import plot

        write_figure(path, plot(result, **options))


def write_figure(path: Path, figure: Any) -> None:
    """Write a figure in the format that the file's name ends in."""
    from ergodica.plots.dispatch import render

    with write_whole(path) as stream:
        render(figure, stream, path.suffix[1:].lower())


def emit_values(values: "FloatArray", path: Path | None, fields: dict[str, Any] | None) -> None:
    """Write values to a file, or else print them: as rows, or in JSON along with `fields`."""
    import numpy as np

    def write(stream: IO[bytes]) -> None:
        suffix = path.suffix.lower() if path else ""
        if suffix == ".npy":
            np.save(stream, values)
        else:
            _write_rows(values, stream, "," if suffix == ".csv" else " ")

    if path is not None:
        # Nothing tells an earlier run from raw data, so only the same values may take their place.
        with write_whole(path, keep_other=True) as stream:
            write(stream)
    if fields is not None:
        print_json(fields | ({"output": str(path)} if path else {"values": values}))
    elif path is None:
        write(sys.stdout.buffer)
        sys.stdout.flush()


def _write_rows(values: "FloatArray", stream: IO[bytes], separator: str) -> None:
    # `repr` is the shortest text that reads back as the same number.
    row = separator.join(["%r"] * (values.size // len(values))) + "\n"
    for start in range(0, len(values), _ROWS_AT_ONCE):
        block = values[start : start + _ROWS_AT_ONCE]
        stream.write((row * len(block) % tuple(block.ravel().tolist())).encode())
