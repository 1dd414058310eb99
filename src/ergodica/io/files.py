"""Writing a file whole or not at all."""

import filecmp
import os
import secrets
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from ergodica.errors import InputError

# The array by which a saved result is told from other NumPy archives.
RESULT_HEADER = "ergodica"
PEEKED_BYTES = 4096  # enough to tell what a file is
BYTES_AT_ONCE = 1 << 24


@contextmanager
def write_whole(path: str | os.PathLike[str], keep_other: bool = False) -> Iterator[BinaryIO]:
    """Open a binary file that takes the place of `path` only once it is complete and on disk.

    With `keep_other`, a file that has other contents is refused, and not replaced.
    """
    try:
        if Path(path).exists() and not Path(path).is_file():
            # A pipe or a device, such as /dev/stdout, must be written to and not replaced.
            with Path(path).open("wb") as stream:
                yield stream
            return
        target = Path(path).resolve()
        draft = target.with_name(f".ergodica-{secrets.token_hex(6)}.part")
        with _removed_afterwards(draft):
            with draft.open("xb") as stream:
                if target.exists():
                    target.open("ab").close()  # renaming alone would ignore write protection
                    shutil.copymode(target, draft)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            occupied = keep_other and target.exists() and target.stat().st_size
            if occupied and not filecmp.cmp(draft, target, shallow=False):
                raise InputError(
                    f"cannot write {path}: it exists and holds other values; choose another name, "
                    "or delete it first"
                )
            draft.replace(target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error


@contextmanager
def _removed_afterwards(path: Path) -> Iterator[None]:
    """Remove a file when the block ends, even by a signal that would skip `finally`."""

    def end(number: int, _: object) -> None:
        path.unlink(missing_ok=True)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    # Only the main thread may set handlers, and those that the program has set are left alone.
    fatal = [
        number
        for number in signal.Signals
        if number.name in ("SIGTERM", "SIGHUP")
        and signal.getsignal(number) is signal.SIG_DFL
        and threading.current_thread() is threading.main_thread()
    ]
    for number in fatal:
        signal.signal(number, end)
    try:
        yield
    finally:
        path.unlink(missing_ok=True)
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
