"""Open a source, unpack it, and tell its format by its first bytes: file names mislead."""

import bz2
import gzip
import io
import lzma
import os
import re
import sys
import tempfile
import zipfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any, TypeAlias

from ergodica.checks import MAX_FILE_BYTES
from ergodica.errors import InputError
from ergodica.io import binary, instruments
from ergodica.io.files import BYTES_AT_ONCE, PEEKED_BYTES
from ergodica.io.options import ReadOptions
from ergodica.io.table import Table, check_unpacked, listing
from ergodica.io.text.reader import read_text
from ergodica.io.workbooks import read_spreadsheet
from ergodica.tables.columns import LONGEST_LABEL

Source: TypeAlias = str | os.PathLike[str] | IO[bytes] | IO[str]
_Reader: TypeAlias = Callable[[IO[bytes], ReadOptions], Table]

_PACKINGS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_FORMATS: dict[bytes, tuple[str, _Reader]] = {
    rb"\x93NUMPY": ("npy", binary.read_npy),
    rb"MATLAB 7\.3 MAT-file": ("MATLAB", binary.read_hdf5),
    rb"MATLAB 5\.0 MAT-file": ("MATLAB", binary.read_matlab),
    rb"\x89HDF": ("HDF5", binary.read_hdf5),
    rb"(?:RIF[FX]|RF64)....WAVE": ("WAV", instruments.read_audio),
    rb"fLaC": ("FLAC", instruments.read_audio),
    rb"(?:0 {7}|\xffBIOSEMI)[^\n]{160}\d\d\.\d\d\.": ("EDF", instruments.read_edf),
    rb"TDSm": ("TDMS", instruments.read_tdms),
    rb"ABF2|ABF .{3}\x3f": ("ABF", instruments.read_abf),
    rb"CDF[\x01\x02\x05]": ("netCDF", binary.read_netcdf),
    # Version 4 has no signature: five integers (type, rows, columns, complex, length), then a name.
    rb"(?:[\0-\x34]\0{3}.{8}[\0\1]\0{3}[\2-\x40]\0{3}|\0\0[\3\4].{9}\0{3}[\0\1]\0{3}[\2-\x40])"
    rb"[A-Za-z]": ("MATLAB", binary.read_matlab),
    rb"PAR1\x15": ("Parquet", binary.read_parquet),
    rb"\xd0\xcf\x11\xe0": ("spreadsheet", read_spreadsheet),
}


def load_table(source: Source, options: ReadOptions) -> Table:
    """Read every column of a file, of standard input ("-") or of an open file."""
    with ExitStack() as stack:
        stream = _seekable(source, stack)
        label = "packed"
        reader: _Reader
        try:
            path = Path(source).expanduser() if isinstance(source, str | os.PathLike) else None
            if path and (header := instruments.wfdb_header(path)):
                label, reader = "WFDB", lambda *_: instruments.read_wfdb(header)
            else:
                label, reader, stream = _recognise(stream, stack)
            if reader is not read_text:
                table = reader(stream, options)
        except InputError:
            raise
        except Exception as error:  # each library has errors of its own for a damaged file
            cause = " ".join(re.sub(r"<[^>]*>", "", str(error)).split())[:LONGEST_LABEL]
            raise InputError(
                f"the {label} file is damaged or cut off ({cause or type(error).__name__})"
            ) from error
        if reader is read_text:
            table = read_text(stream, options)
    table.detected = {"format": label} | table.detected
    return table


def _seekable(source: Source, stack: ExitStack) -> IO[bytes]:
    """Open a source. Pipes and open files are copied to a temporary file, up to the limit."""
    opened: IO[Any]
    if isinstance(source, str) and source == "-":
        opened = sys.stdin.buffer
    elif isinstance(source, str | os.PathLike):
        try:
            opened = stack.enter_context(Path(source).expanduser().open("rb"))
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or str(error)
            raise InputError(f"cannot read {os.fspath(source)}: {cause.lower()}") from None
        if Path(source).expanduser().is_file():
            check_unpacked(os.fstat(opened.fileno()).st_size)
            return opened
    elif hasattr(source, "read"):
        opened = source
    else:
        raise InputError(f"the source must be a path or an open file, not {type(source).__name__}")
    copy = stack.enter_context(tempfile.SpooledTemporaryFile(max_size=BYTES_AT_ONCE))  # noqa: SIM115
    while piece := opened.read(BYTES_AT_ONCE):
        copy.write(piece.encode(errors="replace") if isinstance(piece, str) else piece)
        check_unpacked(copy.tell())
    copy.seek(0)
    return copy


def _unpacked(stream: IO[bytes], stack: ExitStack) -> IO[bytes]:
    start = _peek(stream)
    for signature, unpack in _PACKINGS.items():
        if re.match(signature, start):
            stream = stack.enter_context(unpack(stream))
            # These formats state no size that can be trusted. Seeking counts it and keeps nothing.
            check_unpacked(stream.seek(MAX_FILE_BYTES + 1))
            stream.seek(0)
    return stream


def _recognise(
    stream: IO[bytes], stack: ExitStack, depth: int = 0
) -> tuple[str, _Reader, IO[bytes]]:
    """Return the format's name, its reader, and the stream to give it."""
    stream = _unpacked(stream, stack)
    if _peek(stream).startswith(b"PK\x03\x04"):
        archive = stack.enter_context(zipfile.ZipFile(stream))
        check_unpacked(sum(member.file_size for member in archive.infolist()))
        names = [name for name in archive.namelist() if not re.search(r"^__MACOSX|/$", name)]
        stream.seek(0)
        if any(name.endswith(".npy") for name in names):
            return "npz", binary.read_npz, stream
        if any(name.startswith(("xl/", "content.xml")) for name in names):
            return "spreadsheet", read_spreadsheet, stream
        if len(names) != 1 or depth > 0:
            raise InputError(f"the zip archive holds {listing(map(repr, names))}; unpack it first")
        return _recognise(_seekable(archive.open(names[0]), stack), stack, depth + 1)
    start = _peek(stream)
    if not start:
        raise InputError("the file is empty")
    if re.match(rb"\x80[\x02-\x05]", start):
        raise InputError("the file is a pickle, which is never loaded; save it as .npy or text")
    for signature, (label, reader) in _FORMATS.items():
        if re.match(signature, start, re.DOTALL):
            return label, reader, stream
    return "text", read_text, stream


def _peek(stream: IO[bytes]) -> bytes:
    start = stream.read(PEEKED_BYTES)
    stream.seek(0, io.SEEK_SET)
    return start
