"""The disk cache of compiled kernels.

Numba's own watches only a kernel's file, and so misses changes to the constants and kernels that it
takes from others. It also numbers its files through a shared index, so two machines that compile at
once can end up with each other's code. Here each file is named for all that its code depends on.
"""

import contextlib
import hashlib
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import caching, serialize
from numba.core.runtime import rtsys

_SUFFIX = ".kernel"
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_NAME_DIGITS = 16  # of each hash in a file's name; Windows limits the length of a path


def _source_digest() -> str:
    """Return a hash of the whole package's source."""
    digest = hashlib.sha256()
    root = Path(__file__).parents[1]
    for path in sorted(root.rglob("*.py")):
        with contextlib.suppress(OSError):  # an editor's lock file is a link to nothing
            digest.update(b"%s\0%s\0" % (bytes(path.relative_to(root)), path.read_bytes()))
    return digest.hexdigest()[:_NAME_DIGITS]


_SOURCE = _source_digest()


class KernelCache(caching.FunctionCache):  # type: ignore[misc]
    """Numba's cache of one function, in the folder that Numba chooses, with other files."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _Files(Path(self.cache_path), self._impl.filename_base)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Load compiled code. It needs Numba's runtime, but not its slow-loading compiler."""
        rtsys.initialize(context)
        return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Keep compiled code if possible. A full disk only costs the next process some time."""
        with contextlib.suppress(OSError):
            super().save_overload(signature, compiled)


class _Files(caching.IndexDataCacheFile):  # type: ignore[misc]
    """A file for each key, which holds the signature and the CPU's name and features."""

    def __init__(self, folder: Path, function: str) -> None:
        super().__init__(str(folder), function, _SOURCE)
        self.folder, self.function = folder, function

    def load(self, key: Any) -> Any:
        try:
            content = self._path(key).read_bytes()
        except OSError:
            return None
        checksum, pickled = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        if checksum != hashlib.sha256(pickled).digest():
            return None
        saved_key, code = pickle.loads(pickled)
        return code if saved_key == key else None

    def save(self, key: Any, code: Any) -> None:
        if _source_digest() != _SOURCE:  # upgraded while running: the code may be of either version
            return
        pickled = serialize.dumps((key, code))
        with self._open_for_write(str(self._path(key))) as file:
            file.write(hashlib.sha256(pickled).digest() + pickled)
        for path in self.folder.glob(f"*{_SUFFIX}"):
            if _SOURCE not in path.name:
                path.unlink(missing_ok=True)

    def _path(self, key: Any) -> Path:
        versions = numba.__version__, llvmlite.__version__, np.__version__
        entry = hashlib.sha256(repr((key, versions)).encode()).hexdigest()[:_NAME_DIGITS]
        return self.folder / f"{self.function}.{_SOURCE}.{entry}{_SUFFIX}"
