"""The pasts and next values that a series offers to a model or a density."""

from typing import NamedTuple

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.density.result import Density
from ergodica.errors import InputError, TooShortError
from ergodica.models.model import Model
from ergodica.models.validation import settled_times
from ergodica.series.series import Data, Series
from ergodica.series.values import vector_times


def predictor(given: object) -> Model | Density:
    """Refuse anything but a model or a density, such as the series itself."""
    if not isinstance(given, Model | Density):
        raise InputError(
            "expected a Model or a Density, as fit and invariant_density return, "
            f"not {type(given).__name__}"
        )
    return given


def as_history(data: Data, channels: int, name: str) -> Series:
    """Return samples of so many channels. A lone number, or one state, is one sample."""
    if np.isscalar(data) or getattr(data, "ndim", None) == 0:
        data = np.atleast_1d(np.asarray(data))
    series = Series.of(data, name).require_even()
    if series.values.shape == (channels, 1) and channels > 1:
        series = Series.of(series.values.T)
    if series.columns != channels:
        wanted = "be one column" if channels == 1 else f"have the model's {channels} columns"
        raise InputError(f"{name} must {wanted}, not {series.columns}")
    return series


def as_values(data: Data, name: str) -> FloatArray:
    """Return a scalar series, or a lone number, as (N,)."""
    return as_history(data, 1, name).values[:, 0]


def model_values(model: Model, series: Series) -> FloatArray:
    """Return (N, k) samples in the model's order of columns, with missing-value codes as gaps."""
    values = series.values
    if series.labels != model.labels and sorted(series.labels) == sorted(set(model.labels)):
        values = values[:, [series.labels.index(label) for label in model.labels]]
    # Whether a value is a code is costly to find out, and one within the range seen is none.
    if model.is_outside(values).any() and series.quality.codes:
        values = np.where(np.isnan(series.values), np.nan, values)
    return values


class History(NamedTuple):
    """The (N, k) past that a forecast starts from, the gap after it, and what was noticed."""

    values: FloatArray
    missing: int
    notes: tuple[str, ...]


def without_last_gap(values: FloatArray) -> History:
    """Return (N, k) samples up to their last known one."""
    known = np.flatnonzero(~np.isnan(values[:, 0]))
    missing = len(values) - 1 - int(known[-1]) if len(known) else 0
    note = f"The history ends in a gap of {missing:,}; steps count from its last known value."
    return History(values[: len(values) - missing], missing, (note,) * (missing > 0))


def history_for(model: Model, data: Data, name: str) -> History:
    """Return a history as a model needs it: with no gap at its end, and long enough."""
    series = as_history(data, model.channels, name)
    values, missing, notes = without_last_gap(model_values(model, series))
    if np.isnan(values).all():
        raise TooShortError(f"{name} must hold at least one value")
    values = values[np.isfinite(values[:, 0]).argmax() :]
    if len(values) < model.memory:
        notes += (
            f"The model remembers {model.memory:,} samples and was given {len(values):,}; the most "
            "similar stretch of its own data stands in for the rest.",
        )
        values = model.with_whole_past(values)
    return History(values, missing, notes)


def scored_times(source: Model | Density, values: FloatArray, name: str) -> IntArray:
    """Return the times of the (N, k) values that have enough of a past to be scored."""
    if isinstance(source, Density):
        times = vector_times(values, source.order + 1, source.delay) + source.order * source.delay
        needed = f"{past_span(source) + source.delay:,} values without a gap, for {_shape(source)}"
    else:
        times, needed = settled_times(values[:, 0], source.memory, 0.5), "2 values without a gap"
    if len(times) == 0:
        raise TooShortError(f"{name} must hold {needed}")
    return times


def vectors_ending_at(density: Density, values: FloatArray, times: IntArray) -> FloatArray:
    """Return the past of each time of an (N,) series with its value, as (n, order + 1)."""
    return np.asarray(values[times[:, None] + density.delay * np.arange(-density.order, 1)])


def last_past(density: Density, history: FloatArray, name: str) -> FloatArray:
    """Return the `order` values, one step apart, with which a history ends.

    A history of exactly `order` values is that past itself, whatever the delay.
    """
    span = density.order if len(history) == density.order else past_span(density)
    recent = history[-span:]
    if len(recent) < span or np.isnan(recent).any():
        raise TooShortError(
            f"{name} must end with {past_span(density):,} value{'s' * (span > 1)} without a gap, "
            f"for {_shape(density)}"
        )
    return recent if span == density.order else recent[:: density.delay]


def spread_over_samples(density: Density, past: FloatArray) -> FloatArray:
    """Return a density's past as a history for its model, as (order * delay, 1).

    The model's chain through these values is the density's; the others only fill the samples
    between.
    """
    times = density.delay * np.arange(1, density.order + 1) - 1
    return np.interp(np.arange(density.order * density.delay), times, past)[:, None]


def past_span(density: Density) -> int:
    """Return the number of samples that one past covers."""
    return (density.order - 1) * density.delay + 1


def _shape(density: Density) -> str:
    return f"a model of order {density.order} and delay {density.delay}"
