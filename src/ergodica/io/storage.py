"""Saving and loading results as versioned .npz files, without pickle.

The member `ergodica` is UTF-8 JSON: `{"format": 2, "written_by": ..., "result": ...}`. In it a
tuple is a list, and every object has one key that tags it: `{"array": member}`, `{"dict": {...}}`,
or `{"Density": {field: ...}}` with the name of a public result type. A model's parts are dicts of
their parameters, and a law's also holds its `kind`, such as "autoregression".
"""

import json
import math
import os
import types
import typing
import warnings
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from importlib import import_module
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

import ergodica
from ergodica.checks import MAX_FILE_BYTES
from ergodica.errors import InputError
from ergodica.io.files import RESULT_HEADER, write_whole
from ergodica.io.migration import from_format_1
from ergodica.results import UNSAVED, Result, Stored

FORMAT_VERSION = 2
# What zipfile, NumPy, json and the result types raise between them on a damaged file.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    TokenError,
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
)


def save(result: Result, path: str | os.PathLike[str]) -> None:
    """Write any result to a file, whole or not at all, for `load` to open.

    A model, a density, an analysis and a recording include their series, and a forecast its past.

    Args:
        result: What one of ergodica's functions returned, other than an array or a number.
        path: The file, by custom with the ending .npz.

    Raises:
        InputError: If `result` is no result, it is over 2 GB, or the file cannot be written.

    Example:
        >>> import ergodica as eg
        >>> eg.save(eg.sample_entropy([1, 2, 3] * 10), "entropy.npz")
        >>> eg.load("entropy.npz").value
        0.0
    """
    if not isinstance(result, Result):
        raise InputError(f"only ergodica's results can be saved, not {type(result).__name__}")
    arrays: dict[str, Any] = {}
    header = {
        "format": FORMAT_VERSION,
        "written_by": ergodica.__version__,
        "result": _encode(result, "result", arrays),
    }
    arrays[RESULT_HEADER] = np.frombuffer(json.dumps(header).encode(), dtype=np.uint8)
    # Never write a file that `load` would refuse.
    _check_size(path, sum(array.nbytes + 1024 for array in arrays.values()))
    with write_whole(path) as stream:
        np.savez(stream, **arrays)


def load(path: str | os.PathLike[str]) -> Any:
    """Open a result that `save` wrote, in this release or an earlier one. No code in it is run.

    Args:
        path: The file.

    Returns:
        The result, of the type that was saved.

    Raises:
        InputError: If the file cannot be read, is damaged, or comes from a later format.

    Example:
        >>> import ergodica as eg
        >>> eg.save(eg.correlation_sum([0, 1, 3], [1.5]), "curve.npz")
        >>> eg.load("curve.npz").counts.tolist()
        [1]
    """
    try:
        stream = Path(path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    try:
        with stream, zipfile.ZipFile(stream) as archive:
            _check_size(path, sum(member.file_size for member in archive.infolist()))
            header = json.loads(_read_array(archive, RESULT_HEADER).tobytes())
            if header["format"] > FORMAT_VERSION:
                raise InputError(
                    f"{path} has format {header['format']:d}, and this ergodica reads up to "
                    f"{FORMAT_VERSION}; upgrade it"
                )
            return _checked(_decode(header["result"], archive, set(), header["format"]), Result)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"{path} is not a result saved by ergodica, or it is damaged or cut off"
        ) from error


def _check_size(path: str | os.PathLike[str], size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{path} would take {size:,} bytes; the limit is {MAX_FILE_BYTES:,}")


def _encode(value: Any, name: str, arrays: dict[str, Any]) -> Any:
    def each(items: Mapping[str, Any]) -> dict[str, Any]:
        return {key: _encode(item, f"{name}.{key}", arrays) for key, item in items.items()}

    match value:
        case Stored():
            if not is_dataclass(value) or (hasattr(value, "draw") and not hasattr(value, "kind")):
                raise InputError(
                    f"a {type(value).__name__} needs to be a dataclass with a kind, to be saved"
                )
            saved = (field.name for field in fields(value) if field.metadata != UNSAVED)
            named = each({field: getattr(value, field) for field in saved})
            if isinstance(value, Result):
                return {type(value).__name__: named}
            return {"dict": {"kind": value.kind, **named} if hasattr(value, "kind") else named}
        case np.ndarray():
            arrays[name] = value
            return {"array": name}
        case np.generic():
            return value.item()
        case Mapping():
            return {"dict": each(value)}
        case tuple() | list():
            return [_encode(item, f"{name}.{index}", arrays) for index, item in enumerate(value)]
        case _:
            return value


def _decode(value: Any, archive: zipfile.ZipFile, members_read: set[str], version: int) -> Any:
    """Return plain values, arrays and results. A part stays a dict until its place is known."""
    if isinstance(value, list):
        return tuple(_decode(item, archive, members_read, version) for item in value)
    if not isinstance(value, dict):
        return value
    ((tag, contents),) = value.items()
    if tag == "array":
        if contents in members_read:
            raise ValueError("a member read many times would get round the limit on size")
        members_read.add(contents)
        return _read_array(archive, contents)
    items = {key: _decode(item, archive, members_read, version) for key, item in contents.items()}
    tag, items = from_format_1(tag, items) if version == 1 else (tag, items)
    if tag == "dict":
        return items
    if tag not in ergodica.__all__ or not issubclass(kind := getattr(ergodica, tag), Result):
        raise TypeError(f"{tag} is not a result type")
    return _built(kind, items)


def _built(kind: type[Stored], items: Mapping[str, Any]) -> Stored:
    hints = typing.get_type_hints(kind)
    built = kind(
        **{key: _checked(_with_parts(item, hints[key]), hints[key]) for key, item in items.items()}
    )
    built.validate()
    return built


def _with_parts(value: Any, hint: Any) -> Any:
    """Return a value with each dict that stands where a part should turned into that part."""
    options = typing.get_args(hint) or (hint,)
    if isinstance(value, tuple) and Ellipsis in options:
        return tuple(_with_parts(item, options[0]) for item in value)
    parts = tuple(each for each in options if isinstance(each, type) and issubclass(each, Stored))
    if not isinstance(value, dict) or not parts or typing.get_origin(hint) in (dict, Mapping):
        return value
    if "kind" not in value:
        return _built(parts[0], value)
    parameters = {key: item for key, item in value.items() if key != "kind"}
    return _built(_kinds()[value["kind"]], parameters)


def _kinds() -> dict[str, type[Stored]]:
    """Return every law that can be saved, by its kind. Importing a law is what makes it known."""
    import_module("ergodica.density.walk")
    import_module("ergodica.models.candidates")
    from ergodica.models.law import Law

    known = (*Stored.__subclasses__(), *Law.__subclasses__())
    return {each.kind: each for each in known if hasattr(each, "kind")}


def _read_array(archive: zipfile.ZipFile, name: str) -> Any:
    member = archive.getinfo(f"{name}.npy")
    with archive.open(member) as stream, warnings.catch_warnings(action="ignore"):
        # NumPy allocates whatever the header claims, so the claim is checked first.
        np.lib.format.read_magic(stream)
        shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
        if dtype.kind not in "biufc" or math.prod(shape) * dtype.itemsize > member.file_size:
            raise ValueError(f"{name} is not a whole array of numbers")
        stream.seek(0)
        return np.lib.format.read_array(stream, allow_pickle=False)


def _checked(value: Any, hint: Any) -> Any:
    if not _fits(value, hint):
        raise TypeError(f"a {type(value).__name__} stands where {hint} should")
    return value


def _fits(value: Any, hint: Any) -> bool:
    """Whether a decoded value has the type that its field declares."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (types.UnionType, typing.Union):
        return any(_fits(value, option) for option in arguments)
    if origin is typing.Literal:
        return value in arguments
    if origin is tuple and isinstance(value, tuple):
        kinds = arguments[:1] * len(value) if Ellipsis in arguments else arguments
        return len(kinds) == len(value) and all(map(_fits, value, kinds))
    if origin in (dict, Mapping) and isinstance(value, dict):
        return all(_fits(item, arguments[1]) for item in value.values())
    if origin is np.ndarray or getattr(origin, "__name__", "") == "NDArray":
        scalar = (typing.get_args(arguments[-1]) or arguments)[-1]
        return isinstance(value, np.ndarray) and np.issubdtype(value.dtype, scalar)
    return hint is Any or isinstance(value, int | float if hint is float else origin or hint)
