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
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import cache, partial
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
_NUMBERS = "biufc"  # kinds of dtype
# What zipfile, NumPy, json and the result types raise between them on a damaged file.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    TokenError,
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    NameError,
    OSError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
)
_type_hints: Callable[[type], dict[str, Any]] = cache(typing.get_type_hints)


class _UnknownKindError(LookupError):
    """A file holds a law whose class is not known here."""


def save(result: Result, path: str | os.PathLike[str]) -> None:
    """Write any result to a file, whole or not at all, for `load` to open.

    A model, a density, an analysis and a recording include their series, and a forecast its past.

    Args:
        result: What one of ergodica's functions returned, other than an array or a number.
        path: The file, by custom with the ending .npz.

    Raises:
        InputError: If `result` is no result, it is over 2 GB, the file cannot be written, or it
            holds a law of your own that is not a dataclass of numbers and arrays with a `kind`.

    Example:
        >>> import ergodica as eg
        >>> eg.save(eg.sample_entropy([1, 2, 3] * 10), "entropy.npz")
        >>> eg.load("entropy.npz").value
        0.0
    """
    if not isinstance(result, Result):
        raise InputError(f"only ergodica's results can be saved, not {type(result).__name__}")
    arrays: dict[str, Any] = {}
    encoded = _encode(result, "result", arrays)
    # Never write a file that `load` would refuse.
    try:
        _decode(encoded, arrays.__getitem__, FORMAT_VERSION)
    except _DAMAGE as error:
        raise InputError(f"this {type(result).__name__} would not open again: {error}") from error
    header = {"format": FORMAT_VERSION, "written_by": ergodica.__version__, "result": encoded}
    arrays[RESULT_HEADER] = np.frombuffer(json.dumps(header).encode(), dtype=np.uint8)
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
        InputError: If the file cannot be read, is damaged, comes from a later format, or holds a
            law of your own whose class has not been imported.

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
            read = partial(_read_array, archive, set())
            header = json.loads(read(RESULT_HEADER).tobytes())
            if header["format"] > FORMAT_VERSION:
                raise InputError(
                    f"{path} has format {header['format']:d}, and this ergodica reads up to "
                    f"{FORMAT_VERSION}; upgrade it"
                )
            return _checked(_decode(header["result"], read, header["format"]), Result)
    except _UnknownKindError as error:
        raise InputError(f"{path} {error}") from None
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
        case Result():
            return {type(value).__name__: each(_parameters(value))}
        case Stored():
            return {"dict": each(_parameters(value))}
        case np.ndarray() if value.dtype.kind in _NUMBERS:
            arrays[name] = value
            return {"array": name}
        case np.generic():
            return _encode(value.item(), name, arrays)
        case Mapping():
            return {"dict": each(value)}
        case tuple() | list():
            return [_encode(item, f"{name}.{index}", arrays) for index, item in enumerate(value)]
        case None | str() | int() | float():
            return value
    raise InputError(
        f"{name} is a {type(value).__name__}; only numbers, text, arrays of numbers, and tuples "
        "or dicts of those can be saved"
    )


def _parameters(part: Stored) -> dict[str, Any]:
    """Return the fields that are saved, led by the kind of a law."""
    kind = getattr(part, "kind", None) if not isinstance(part, Result) else None
    is_law = kind is not None or hasattr(part, "draw")
    if not is_dataclass(part) or (is_law and _laws().get(kind) is not type(part)):
        raise InputError(
            f"to be saved, {type(part).__name__} must be a dataclass with a `kind`: a name that no "
            "other law has"
        )
    saved = (field.name for field in fields(part) if field.init and field.metadata != UNSAVED)
    return ({"kind": kind} if is_law else {}) | {name: getattr(part, name) for name in saved}


def _decode(value: Any, read: Callable[[str], Any], version: int) -> Any:
    """Return plain values, arrays and results. A part stays a dict until its place is known."""
    if isinstance(value, list):
        return tuple(_decode(item, read, version) for item in value)
    if not isinstance(value, dict):
        return value
    ((tag, contents),) = value.items()
    if tag == "array":
        return read(contents)
    items = {key: _decode(item, read, version) for key, item in contents.items()}
    if version == 1:
        tag, items = from_format_1(tag, items)
    if tag == "dict":
        return items
    if not issubclass(cls := getattr(ergodica, tag), Result):
        raise TypeError(f"{tag} is not a result type")
    return _built(cls, items)


def _built(cls: type[Stored], items: Mapping[str, Any]) -> Stored:
    hints = _type_hints(cls)
    built = cls(
        **{key: _checked(_with_parts(item, hints[key]), hints[key]) for key, item in items.items()}
    )
    built.validate()
    return built


def _with_parts(value: Any, hint: Any) -> Any:
    """Return a value with each dict that stands where a part should turned into that part."""
    options = typing.get_args(hint) or (hint,)
    if isinstance(value, tuple) and Ellipsis in options:
        return tuple(_with_parts(item, options[0]) for item in value)
    parts = [each for each in options if isinstance(each, type) and issubclass(each, Stored)]
    if not isinstance(value, dict) or not parts or typing.get_origin(hint) in (dict, Mapping):
        return value
    if (kind := value.pop("kind", None)) is None:
        return _built(parts[0], value)
    if kind not in (laws := _laws()):
        raise _UnknownKindError(
            f"holds a law of the kind {kind!r:.60}; first import the module that defines it"
        )
    return _built(laws[kind], value)


def _laws() -> dict[Any, type[Stored]]:
    """Return the class of each kind of law. Importing a class is what makes it known."""
    import_module("ergodica.density.walk")
    import_module("ergodica.models.candidates")
    laws = [cls for cls in _descendants(Stored) if "kind" in vars(cls)]
    # Ours come last, so that no other class can take one of their kinds.
    laws.sort(key=lambda cls: cls.__module__.startswith("ergodica."))
    return {vars(cls)["kind"]: cls for cls in laws if not issubclass(cls, Result)}


def _descendants(cls: type[Stored]) -> Iterator[type[Stored]]:
    for child in cls.__subclasses__():
        yield child
        yield from _descendants(child)


def _read_array(archive: zipfile.ZipFile, members_read: set[str], name: str) -> Any:
    if name in members_read:
        raise ValueError("a member read many times would get round the limit on size")
    members_read.add(name)
    member = archive.getinfo(f"{name}.npy")
    with archive.open(member) as stream, warnings.catch_warnings(action="ignore"):
        # NumPy allocates whatever the header claims, so the claim is checked first.
        np.lib.format.read_magic(stream)
        shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
        if dtype.kind not in _NUMBERS or math.prod(shape) * dtype.itemsize > member.file_size:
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
