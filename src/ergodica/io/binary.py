"""The formats that are not text, each through its own library. Sizes are checked before loading."""

import importlib
import math
import struct
import zlib
from collections.abc import Iterator
from types import ModuleType
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from ergodica.errors import InputError
from ergodica.io.arrays import table_of
from ergodica.io.files import PEEKED_BYTES, RESULT_HEADER
from ergodica.io.options import ReadOptions
from ergodica.io.table import Table, check_size, check_unpacked, check_width, listing
from ergodica.tables.dates import from_origin, is_daily

_MATLAB_COMPRESSED = 15
_NETCDF_ATTRIBUTES = {"_NCProperties", "_Netcdf4Dimid", "_FillValue", "scale_factor", "add_offset"}


def read_npy(stream: IO[bytes], options: ReadOptions) -> Table:
    """Read one NumPy array. Arrays of objects are pickles, and are refused."""
    check_size(_npy_size(stream))
    stream.seek(0)
    return table_of({"": np.load(stream, allow_pickle=False)})


def read_npz(stream: IO[bytes], options: ReadOptions) -> Table:
    """Read every array of a NumPy archive."""
    with np.load(stream, allow_pickle=False) as archive:
        members = [name for name in archive.zip.namelist() if name.endswith(".npy")]
        if f"{RESULT_HEADER}.npy" in members:
            raise InputError(
                "the file is a result that ergodica saved, and this needs the data file itself; "
                "eg.load opens a result"
            )
        check_width(len(members))
        check_size(sum(_npy_size(archive.zip.open(name)) for name in members))
        return table_of({name.removesuffix(".npy"): archive[name] for name in members})


def _npy_size(stream: IO[bytes]) -> int:
    """Return the size that an array's header claims, in values of up to eight bytes."""
    old = np.lib.format.read_magic(stream) == (1, 0)
    read_header = (
        np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
    )
    shape, _, dtype = read_header(stream)
    if dtype.hasobject:
        raise InputError(
            "the array holds Python objects, which are never loaded; save it as floats"
        )
    return math.prod(max(1, abs(length)) for length in shape) * -(-dtype.itemsize // 8)


def read_matlab(stream: IO[bytes], options: ReadOptions) -> Table:
    """Read the numeric variables of a MATLAB file up to version 7, those in structures included."""
    from scipy.io import loadmat, matlab, whosmat

    variables = whosmat(stream)
    dense = {name: math.prod(shape) for name, shape, kind in variables if kind != "sparse"}
    check_size(sum(dense.values()))
    if matlab.matfile_version(stream)[0] > 0:
        check_unpacked(sum(_matlab_sizes(stream)))
    stream.seek(0)
    skipped: list[str] = []
    content = loadmat(stream, simplify_cells=True, variable_names=list(dense))
    table = table_of(dict(_variables(content, "", skipped)), skipped)
    for name, shape, kind in variables:
        if kind == "sparse" and min(shape) > 1:  # which is no series
            table.notes.append(f"Left out: {name} is a sparse matrix.")
        elif kind == "sparse":
            table.skipped.append(f"{name} is sparse")
    return table


def _matlab_sizes(stream: IO[bytes]) -> Iterator[int]:
    """Yield each variable's unpacked bytes, which its shape does not tell if it is a structure."""
    stream.seek(126)
    tag = struct.Struct("<II" if stream.read(2) == b"IM" else ">II")
    while start := stream.read(tag.size):
        kind, size = tag.unpack(start)
        end = stream.tell() + size
        if kind == _MATLAB_COMPRESSED:
            _, size = tag.unpack(
                zlib.decompressobj().decompress(stream.read(PEEKED_BYTES), tag.size)
            )
        yield size
        stream.seek(end)


def _variables(value: Any, name: str, skipped: list[str]) -> Iterator[tuple[str, NDArray[Any]]]:
    if isinstance(value, dict):
        for key, item in value.items():
            if not key.startswith("__"):
                yield from _variables(item, f"{name}.{key}" if name else key, skipped)
    elif isinstance(value, list) or (np.ndim(value) and getattr(value, "dtype", None) == "O"):
        for index, item in enumerate(value, 1):
            yield from _variables(item, f"{name}{{{index}}}", skipped)
    elif (kind := np.asarray(value).dtype.kind) in "biufc":
        yield name, np.asarray(value)
    elif kind not in "US":
        skipped.append(f"{name} is a MATLAB object or sparse")


def read_hdf5(stream: IO[bytes], options: ReadOptions) -> Table:
    """Read the datasets of an HDF5 file, which is what MATLAB 7.3 and netCDF-4 write."""
    h5py = library("h5py", "MATLAB 7.3 and HDF5")
    with h5py.File(stream) as file:
        items: dict[str, Any] = {"": file}
        file.visititems(items.__setitem__)
        if any(_NETCDF_ATTRIBUTES & set(item.attrs) for item in items.values()):
            return read_netcdf(stream, options)
        arrays, units, skipped, size = {}, {}, [], 0
        waiting = [(name.replace("/", "."), item) for name, item in items.items()]
        for name, item in waiting:
            matlab = item.attrs.get("MATLAB_class")
            if name.startswith("#") or matlab == b"char" or "MATLAB_empty" in item.attrs:
                continue
            for key in item.attrs:  # a rate may be among them
                about = item.attrs.get_id(key)
                if about.shape in ((), (1,)) and about.dtype.kind in "iuf":
                    arrays[f"{name}.{key}"] = np.asarray(item.attrs[key])
            if not isinstance(item, h5py.Dataset) or not item.size:
                continue
            check_size(size := size + item.size * -(-item.dtype.itemsize // 8))
            if item.external or item.is_virtual:
                skipped.append(f"{name} is kept in another file")
            elif "MATLAB_object_decode" in item.attrs or "MATLAB_sparse" in item.parent.attrs:
                skipped.append(f"{name} is a MATLAB object or sparse")
            elif matlab and item.dtype.names:
                skipped.append(f"{name} is complex")
            elif h5py.check_ref_dtype(item.dtype):  # a cell array, or a field of several structures
                check_width(len(waiting) + item.size)
                cells = enumerate(np.ravel(item), 1)
                waiting += [(f"{name}{{{index}}}", file[cell]) for index, cell in cells if cell]
                skipped += [f"{name} holds structures"] * any(
                    isinstance(each, h5py.Group) for _, each in waiting[-item.size :]
                )
            elif (h5py.check_vlen_dtype(item.dtype) or str) not in (str, bytes):
                skipped.append(f"{name} has rows of unequal length")
            else:
                # MATLAB stores its arrays column by column.
                arrays[name] = np.asarray(item).T if matlab else np.asarray(item)
                unit = item.attrs.get("units", item.attrs.get("unit", ""))
                units[name] = (
                    unit.decode(errors="replace") if isinstance(unit, bytes) else str(unit)
                )
    return table_of(arrays, skipped, units)


def read_netcdf(stream: IO[bytes], options: ReadOptions) -> Table:
    """Read the variables of a netCDF file, unpacked, with gaps for fill values, and dates."""
    netcdf = library("netCDF4", "netCDF")
    stream.seek(0)
    with netcdf.Dataset("contents", memory=stream.read()) as file:
        groups = [file]
        variables: dict[str, Any] = {}
        for group in groups:
            groups += group.groups.values()
            prefix = f"{group.path.replace('/', '.')}.".lstrip(".")
            variables |= {prefix + name: each for name, each in group.variables.items()}
        units = {name: str(getattr(each, "units", "")) for name, each in variables.items()}
        clocks = [name for name in variables if " since " in units[name]]
        axes = {variables[name].dimensions[0] for name in clocks if variables[name].ndim == 1}
        axes &= {axis for name in variables.keys() - clocks for axis in variables[name].dimensions}
        bounds = {str(getattr(each, "bounds", "")) for each in variables.values()}
        arrays, skipped, timeless, size = {}, [], [], 0
        for name, variable in variables.items():
            timed = [axis for axis, each in enumerate(variable.dimensions) if each in axes]
            kind = getattr(variable.datatype, "kind", "S" if variable.dtype is str else "V")
            if name in bounds or kind == "S":
                continue
            if axes and not timed:  # it says where, as a latitude does
                timeless += [name] * int(variable.size > 1)
                continue
            if kind == "V" or sum(length > 1 for length in variable.shape) > 2:
                what = "a type of its own" if kind == "V" else f"shape {variable.shape}"
                skipped.append(f"{name} is of {what}")
                continue
            check_size(size := size + variable.size)
            values = np.ma.filled(np.ma.asarray(variable[...], dtype=np.float64), np.nan)
            arrays[name] = np.moveaxis(values, timed[0], 0) if timed else values
            if name in clocks:
                arrays[name] = _netcdf_dates(netcdf, variable, arrays[name])
                units[name] = units[name].split()[0].removesuffix("s")
    table = table_of(arrays, skipped, units, upright=arrays if axes else ())
    table.notes += [f"Left out, as not running along time: {listing(timeless)}."] * bool(timeless)
    return table


def _netcdf_dates(netcdf: ModuleType, variable: Any, times: NDArray[Any]) -> NDArray[Any]:
    """Return times as dates, unless they are counted in months or in a model's own calendar."""
    calendar = str(getattr(variable, "calendar", "standard")).lower()
    if calendar not in ("standard", "gregorian", "proleptic_gregorian") or np.isnan(times).all():
        return times
    start = np.floor(np.nanmax(times))
    try:
        first, second = netcdf.num2date([start, start + 1], variable.units, calendar)
    except ValueError:
        return times
    steps = np.round((times - start) * (second - first).total_seconds() * 1e6)
    return np.asarray(np.datetime64(first.isoformat()) + steps.astype("timedelta64[us]"))


def read_parquet(stream: IO[bytes], options: ReadOptions) -> Table:
    """Read the columns of a Parquet file."""
    arrow = library("pyarrow", "Parquet")
    file = importlib.import_module("pyarrow.parquet").ParquetFile(stream)
    about = file.metadata
    check_size(about.num_rows * about.num_columns)
    check_unpacked(sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups)))
    content = file.read(use_threads=False)
    arrays = {}
    for name, column in zip(content.column_names, content.columns, strict=True):
        if arrow.types.is_decimal(column.type) or arrow.types.is_boolean(column.type):
            column = column.cast(arrow.float64())
        elif arrow.types.is_time(column.type):
            column = column.cast(arrow.time64("ns")).cast(arrow.int64()).cast(arrow.duration("ns"))
        elif getattr(column.type, "tz", None):
            local = importlib.import_module("pyarrow.compute").local_timestamp(column)
            column = local if is_daily(from_origin(local.to_numpy())[0]) else column
        arrays[name] = column.to_numpy()
    return table_of(arrays)


def library(module: str, purpose: str) -> ModuleType:
    """Import an optional package, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        package = module.replace("_", "-")
        raise InputError(f"{purpose} files need another package: pip install {package}") from None
