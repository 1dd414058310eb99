"""Names for the array types used throughout, flat indices, and stretches between gaps."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

FloatArray: TypeAlias = NDArray[np.float64]
IntArray: TypeAlias = NDArray[np.int64]
BoolArray: TypeAlias = NDArray[np.bool_]
Seed: TypeAlias = "int | np.random.Generator | None"

GOLDEN = (5**0.5 - 1) / 2  # its multiples, modulo 1, fill the unit interval most evenly


def ravel(cells: IntArray, bins: int) -> IntArray:
    """Return the flat indices of (axes, n) cells."""
    keys = np.zeros(cells.shape[1], np.int64)
    for indices in cells:
        keys = keys * bins + indices
    return keys


def stretches(values: FloatArray) -> list[slice]:
    """Return the unbroken stretches between the gaps of an (N,) series."""
    changes = np.flatnonzero(np.diff(np.isnan(values), prepend=True, append=True))
    return [slice(start, stop) for start, stop in changes.reshape(-1, 2).tolist()]
