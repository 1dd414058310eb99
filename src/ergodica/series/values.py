"""Arrays of samples: their gaps and standard units."""

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.errors import InputError


def present(series: FloatArray) -> FloatArray:
    """Return the rows of an (N, k) series that are not gaps."""
    gaps = np.isnan(series[:, 0])
    return series[~gaps] if gaps.any() else series


def standardise(series: FloatArray) -> tuple[FloatArray, FloatArray, float]:
    """Return `(series - centre) / scale`, the centre of each column and the one scale.

    The scale is the root mean square of the columns' standard deviations, so shapes are kept.
    Values near 1e±300 neither overflow nor vanish. Constant data is refused.
    """
    rows = present(series)
    low, high = rows.min(axis=0), rows.max(axis=0)
    if (low == high).all():
        raise InputError(f"the data are constant: all {len(rows):,} values are the same")
    middle = low / 2 + high / 2
    reach = float(np.maximum(high - middle, middle - low).max())
    scaled = (series - middle) / reach
    rows = present(scaled)
    mean, spread = rows.mean(axis=0), float(np.sqrt(rows.var(axis=0).mean()))
    scaled -= mean
    scaled /= spread
    return scaled, middle + mean * reach, reach * spread


def varying_columns(series: FloatArray) -> list[FloatArray]:
    """Return the columns that are not constant, each as (N, 1), or the first if all are."""
    rows = present(series)
    varying = np.flatnonzero((rows != rows[:1]).any(axis=0)).tolist() or [0]
    return [series[:, column : column + 1] for column in varying]


def standard_columns(series: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the varying columns of (N, k), each in standard scores, and their former spreads."""
    scores, _, spreads = zip(*map(standardise, varying_columns(series)), strict=True)
    return np.hstack(scores), np.array(spreads)


def run_lengths(values: FloatArray) -> IntArray:
    """Return the length of the unbroken run of values that ends at each of (N,); 0 in a gap."""
    times = np.arange(len(values))
    return times - np.maximum.accumulate(np.where(np.isnan(values), times, -1))


def carried_forward(values: FloatArray) -> FloatArray:
    """Return (N,) values with each gap filled by the last value before it, or else the first."""
    known = ~np.isnan(values)
    return values[np.maximum.accumulate(np.where(known, np.arange(len(values)), known.argmax()))]


def column_moments(series: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the mean and the standard deviation of each column of (N, k), without overflow."""
    each = [standardise(column[:, None])[1:] for column in series.T]
    return np.concatenate([centre for centre, _ in each]), np.array([scale for _, scale in each])
