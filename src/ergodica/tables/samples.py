"""Any array-like as columns of samples."""

import os

import numpy as np
from numpy.typing import ArrayLike

from ergodica.arrays import FloatArray
from ergodica.checks import MAX_COORDINATES, MAX_VALUES
from ergodica.errors import InputError


def as_columns(data: ArrayLike, name: str = "the data") -> FloatArray:
    """Return a fresh, C-ordered float64 array of shape (N, k), with NaN for gaps.

    A masked value is a gap.
    """
    if isinstance(data, str | os.PathLike):
        raise InputError(f"{name} must be real numbers, not text; read a file with eg.read first")
    try:
        array = np.asanyarray(data)
    except ValueError:
        raise InputError(f"{name} must be numbers in rows of equal length") from None
    if array.dtype.kind not in "biufO":
        kinds = {"c": "complex numbers", "M": "dates", "m": "durations", "U": "text", "S": "text"}
        found = kinds.get(array.dtype.kind, str(array.dtype))
        raise InputError(f"{name} must be real numbers, not {found}")
    if array.ndim == 0 and array.dtype.kind == "O":
        raise InputError(f"{name} must be a series of numbers, not {type(data).__name__}")
    if array.ndim not in (1, 2) or array.shape[1:] == (0,):
        raise InputError(f"{name} must have shape (N,) or (N, k), not {array.shape}")
    if array.size > MAX_VALUES:
        raise InputError(f"{name} hold {array.size:,} values; the limit is {MAX_VALUES:,}")
    if array.ndim == 2 and array.shape[1] > MAX_COORDINATES:
        raise InputError(
            f"{name} have {array.shape[1]:,} columns and the limit is {MAX_COORDINATES}; "
            "time must run down the rows"
        )
    try:
        series = np.array(array, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be real numbers, with NaN for missing values") from None
    if np.ma.is_masked(array):
        series[np.ma.getmaskarray(array)] = np.nan
    if series.ndim == 1:
        series = series[:, None]
    infinite = np.isinf(series).any(axis=1)
    if infinite.any():
        raise InputError(
            f"sample {int(infinite.argmax()) + 1:,} of {name} is infinite; "
            "mark a missing value with NaN"
        )
    return series
