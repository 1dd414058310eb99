"""What a batch takes: files, and arrays, recordings or pandas objects in memory."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ergodica.errors import InputError
from ergodica.io.options import ColumnKey, as_list
from ergodica.series.series import Data, default_labels
from ergodica.tables.frames import is_pandas, recording_of_pandas, split_frame
from ergodica.tables.recording import Recording
from ergodica.tables.samples import as_columns

File: TypeAlias = str | os.PathLike[str]
Inputs: TypeAlias = "File | Data | Iterable[File | Data] | Mapping[str, File | Data]"
Readers: TypeAlias = list[tuple[str | None, Callable[[], Recording]]]
"""Each channel's name, if it is known before reading, and what reads it."""


class Input(NamedTuple):
    """A file or some data, and what the table calls it."""

    name: str
    data: Any

    @property
    def is_file(self) -> bool:
        """Whether `data` is a path."""
        return isinstance(self.data, str | os.PathLike)


def listed_inputs(given: Inputs) -> list[Input]:
    """Return the inputs. Data in memory is named by its key in a dict, or else by its place."""
    if isinstance(given, Mapping):
        return [Input(str(name), data) for name, data in given.items()]
    items: list[Any] = [given]
    if isinstance(given, Iterable) and not (isinstance(given, str) or _is_one_table(given)):
        items = list(given)
        items = [items] if items and isinstance(items[0], Real) else items
    inputs = [Input(f"series {place}", item) for place, item in enumerate(items, 1)]
    return [Input(os.fspath(each.data), each.data) if each.is_file else each for each in inputs]


def _is_one_table(given: Any) -> bool:
    """Whether this holds samples; an array or a pandas Series may hold paths or series instead."""
    if not (isinstance(given, np.ndarray) or is_pandas(given)):
        return False
    if given.ndim != 1 or given.dtype.kind in "biufc" or not len(given):
        return True
    return not isinstance(next(iter(given)), str | os.PathLike | np.ndarray | list)


def recordings_in_memory(
    data: Any, column: ColumnKey | Sequence[ColumnKey] | None, all_columns: bool
) -> Readers:
    """Return the channels that the options choose; with neither option, all columns make one."""
    if is_pandas(data):
        frame = data.to_frame() if data.ndim == 1 else data
        clocks, signals = split_frame(frame)
        names = [str(label) for label in frame.columns]
        take = partial(_columns_of_frame, frame, clocks)
    else:
        whole = data if isinstance(data, Recording) else _unnamed(data)
        names, signals = list(whole.names), list(range(len(whole.names)))
        take = partial(_columns_of_recording, whole)
    if all_columns and signals:
        return [(names[place], partial(take, [place])) for place in signals]
    chosen = signals if column is None else [_place(key, names) for key in as_list(column)]
    return [(None, partial(take, chosen))]


def _unnamed(data: Any) -> Recording:
    """An array as a recording. Columns are checked as they are taken, so there may be many."""
    values = data if isinstance(data, np.ndarray) and data.ndim == 2 else as_columns(data)
    count = values.shape[1]
    return Recording(values=values, names=default_labels(count), units=("",) * count)


def _columns_of_frame(frame: Any, clocks: list[int], places: list[int]) -> Recording:
    return recording_of_pandas(frame.iloc[:, list(dict.fromkeys(clocks + places))], "the data")


def _columns_of_recording(whole: Recording, places: list[int]) -> Recording:
    if not len(whole.values):
        raise InputError("the data hold no values")
    values = as_columns(whole.values.reshape(len(whole.values), -1)[:, places])
    return replace(
        whole,
        values=values[:, 0] if len(places) == 1 else values,
        names=tuple(whole.names[place] for place in places),
        units=tuple(whole.units[place] for place in places),
    )


def _place(key: ColumnKey, names: list[str]) -> int:
    if isinstance(key, str) and key in names:
        return names.index(key)
    if str(key).isdecimal() and 1 <= int(key) <= len(names):
        return int(key) - 1
    raise InputError(
        f"there is no column {key!r}; give a name, or a position from 1 to {len(names)}"
    )
