"""Arrays of samples: their gaps and standard units."""

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.errors import InputError

PARTS = 8
"""The stretches of time that stand for a record, or that are set against each other."""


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


def vector_times(series: FloatArray, dim: int, delay: int) -> IntArray:
    """Return the rows of an (N, k) series at which a delay vector without a gap starts.

    A gap between two of a vector's coordinates rules it out too: it may join separate records.
    """
    span = (dim - 1) * delay + 1
    gaps = np.isnan(series[:, 0])
    if span > len(series) or not gaps.any():
        return np.arange(max(len(series) - span + 1, 0), dtype=np.int64)
    gaps_before = np.concatenate(([0], np.cumsum(gaps)))
    return np.flatnonzero(gaps_before[span:] == gaps_before[:-span])


def delay_vectors(series: FloatArray, dim: int, delay: int, times: IntArray) -> FloatArray:
    """Return the delay vectors of an (N, k) series that start at `times`, as (n, dim * k)."""
    columns = series.shape[1]
    vectors = np.empty((len(times), dim * columns))
    for lag in range(dim):
        vectors[:, lag * columns : (lag + 1) * columns] = series[times + lag * delay]
    return vectors


def excerpts(values: FloatArray, most: int) -> FloatArray:
    """Return about so many rows, in stretches spread evenly over all, with a gap between them."""
    known = np.flatnonzero(~np.isnan(values.reshape(len(values), -1)).all(axis=1))
    if len(known) <= most:
        return values
    # A gap of one row could be taken for a missing sample, and filled.
    length, gap = most // PARTS, np.full((2, *values.shape[1:]), np.nan)
    starts = np.linspace(0, len(known) - length, PARTS).astype(np.int64)
    parts = [(values[known[first] : known[first + length - 1] + 1], gap) for first in starts]
    return np.concatenate([each for part in parts for each in part][:-1])


def with_short_gaps(values: FloatArray, period: int = 1) -> FloatArray:
    """Return rows whose gaps last hardly longer than all the data, so that work follows the data.

    Each such gap is shortened by a whole number of periods, which keeps the phase of a season.
    """
    known = np.flatnonzero(~np.isnan(values.reshape(len(values), -1)).all(axis=1))
    steps = np.diff(known, prepend=known[:1])
    times = np.cumsum(steps - np.maximum(steps - len(known), 0) // period * period)
    shortened = np.full((times[-1] + 1, *values.shape[1:]), np.nan)
    shortened[times] = values[known]
    return shortened


def bridged(values: FloatArray) -> FloatArray:
    """Return (N,) values with their gaps filled by straight lines, for filters to run through."""
    times, known = np.arange(len(values)), ~np.isnan(values)
    return np.interp(times, times[known], values[known])


def spread_sample(times: IntArray, most: int) -> IntArray:
    """Return at most so many of some times, in order. An even stride could lock on to a season."""
    if len(times) <= most:
        return times
    return np.sort(np.random.default_rng(0).choice(times, most, replace=False))
