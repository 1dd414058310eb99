"""The finished rows of a run, kept beside its table until the table is written."""

import csv
import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from ergodica.batch.rows import PLACE, Row, csv_line
from ergodica.errors import InputError

_HEADING = ",".join(PLACE).encode()


def partial_path(output: Path) -> Path | None:
    """Return where the finished rows of a table are kept: nowhere, for a pipe or a device."""
    if output.exists() and not output.is_file():
        return None
    return Path(f"{output.resolve()}.partial")


@contextmanager
def open_journal(
    table: Path | None, findings: Mapping[str, type], inputs: Sequence[Path]
) -> Iterator["Journal"]:
    """Claim a table for this run alone. The journal is removed if the block ends without error."""
    partial = None if table is None else partial_path(table)
    if table is None or partial is None:
        yield Journal(None, findings)
        return
    _check_replaceable(table, inputs)
    _check_replaceable(partial, inputs)
    if not partial.parent.is_dir():  # filelock would make it
        raise InputError(f"cannot write {table}: there is no folder {partial.parent}")
    # The system frees the lock when its process ends, so a file left by a crash is no obstacle.
    lock = filelock.FileLock(f"{partial}.lock", blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError(
            f"another batch is writing {table}; wait, or choose another name"
        ) from None
    except OSError as error:
        raise InputError(f"cannot write {lock.lock_file}: {error.strerror}") from error
    try:
        yield Journal(partial, findings)
        partial.unlink(missing_ok=True)
    finally:
        # On Unix the file must go while it is held. On Windows it cannot, and filelock removes it.
        with suppress(OSError):
            Path(lock.lock_file).unlink()
        lock.release()


def _check_replaceable(path: Path, inputs: Sequence[Path]) -> None:
    """Refuse to write over an input, or over anything but an earlier batch table."""
    if not path.is_file():
        return
    if any(source.exists() and path.samefile(source) for source in inputs):
        raise InputError(f"{path} is an input; choose another name for the output")
    with path.open("rb") as file:
        if not _HEADING.startswith(file.read(len(_HEADING))):
            raise InputError(f"{path} exists and is not a batch table; choose another name")


class Journal:
    """A CSV file that grows by a row at a time. With no path, it keeps nothing.

    Each row ends in a fingerprint of its samples and the options, and in a checksum of the line.
    A row is thus reused only for the same question, and never if a kill cut it short.
    """

    def __init__(self, path: Path | None, findings: Mapping[str, type]) -> None:
        self.path, self.findings = path, findings
        self.finished: dict[str, Row] = {}
        heading = csv_line([*PLACE, *findings, "fingerprint", "checksum"])
        lines = path.read_bytes().splitlines(keepends=True) if path and path.exists() else []
        # Another run's rows stay until this one has a row to put in their place.
        self._new_heading = None if lines[:1] == [heading] else heading
        if self._new_heading:
            return
        for line in lines[1:]:
            self._recall(line)
        if not lines[-1].endswith(b"\n"):
            self._write(b"\n", "ab")

    def add(self, fingerprint: str, place: Row, found: Row) -> None:
        """Keep a finished row."""
        self.finished[fingerprint] = found
        if self._new_heading:
            self._write(self._new_heading, "wb")
            self._new_heading = None
        line = csv_line([*map(place.get, PLACE), *map(found.get, self.findings), fingerprint])
        self._write(b"%s,%s\n" % (line[:-1], _checksum(line[:-1])), "ab")

    def _recall(self, line: bytes) -> None:
        content, _, checksum = line.rstrip().rpartition(b",")
        if checksum == _checksum(content):
            *cells, fingerprint = next(csv.reader([content.decode()]))[len(PLACE) :]
            self.finished[fingerprint] = {
                name: kind(cell) if cell else None
                for (name, kind), cell in zip(self.findings.items(), cells, strict=True)
            }

    def _write(self, content: bytes, mode: str) -> None:
        if self.path is None:
            return
        try:
            with self.path.open(mode) as file:
                file.write(content)
        except OSError as error:
            raise InputError(f"cannot write {self.path}: {error.strerror}") from error


def _checksum(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest()[:8].encode()
