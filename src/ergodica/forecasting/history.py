"""The series that a model is given: matched to its channels and clock, and long enough."""

from dataclasses import replace
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.errors import InputError, TooShortError
from ergodica.models.model import Model
from ergodica.models.runs import free_run
from ergodica.models.validation import settled_times
from ergodica.series.series import Data, Series, default_labels
from ergodica.series.values import bridged
from ergodica.tables.columns import Column
from ergodica.tables.samples import as_columns
from ergodica.tables.timeline import SECONDS

_SAME_CLOCK = 0.05  # the share by which intervals may differ, as the means of late stamps do
_SEARCHED = 5000  # samples of a run, among which a short history finds its like


@runtime_checkable
class Source(Protocol):
    """A model, or what holds one, as a density does."""

    def as_model(self) -> Model:
        """Return the model."""

    def refit(self, series: Series) -> Model:
        """Return the model of another series, fitted in the same way."""


def model_of(source: object, *, dynamic: bool = True) -> Model:
    """Return the model of a source. Refuse anything else, such as the series itself."""
    if not isinstance(source, Source):
        raise InputError(
            "expected a Model or a Density, as fit and invariant_density return, "
            f"not {type(source).__name__}"
        )
    if (model := source.as_model()).memory == 0 and dynamic:
        raise InputError(
            "a density of state vectors says where the system is, not where it goes next, and "
            "gives only independent states; estimate the density of one column"
        )
    return model


def as_numbers(numbers: Data, name: str) -> FloatArray:
    """Return one number or several as (n,). None is taken for a missing-value code."""
    columns = as_columns(np.atleast_1d(numbers), name)  # type: ignore[arg-type]
    if columns.shape[1] != 1:
        raise InputError(f"{name} must be one column, not {columns.shape[1]}")
    return columns[:, 0]


def series_for(model: Model, data: Data | None, name: str) -> Series:
    """Return data, by default the model's own, with the model's columns in the model's order."""
    if data is None:
        clock = model.sample_interval, model.time_unit, model.end_time
        return Series(model.values, model.labels, *clock, omissions=model.omissions)
    if np.isscalar(data) or getattr(data, "ndim", None) == 0:
        data = np.atleast_1d(np.asarray(data))
    series = Series.with_holes(data, name).require_even()
    if series.values.shape == (model.channels, 1) and model.channels > 1:  # one state
        series = Series.as_given(series.values.T)
    if series.columns != model.channels:
        wanted = (
            f"have the model's {model.channels} columns" if model.channels > 1 else "be one column"
        )
        raise InputError(f"{name} must {wanted}, not {series.columns}")
    _check_clock(model, series, name)
    order = _matching_columns(model, series, name)
    return replace(series, values=series.values[:, order], labels=model.labels)


def _check_clock(model: Model, series: Series, name: str) -> None:
    if not (series.sample_interval and model.sample_interval):
        return
    lengths = {**SECONDS, "weekday": SECONDS["day"], "year": 365.25 * SECONDS["day"]}
    ours, theirs = (lengths.get(each.time_unit) for each in (model, series))
    ratio = (
        series.sample_interval / model.sample_interval * (theirs / ours if ours and theirs else 1)
    )
    if abs(ratio - 1) > _SAME_CLOCK:
        raise InputError(
            f"the samples of {name} are {series.sample_interval:g} {series.time_unit} apart, but "
            f"the model was fitted to samples {model.sample_interval:g} {model.time_unit} apart; "
            "bring them to its interval, or fit another model"
        )


def _matching_columns(model: Model, series: Series, name: str) -> list[int]:
    """Match by name, in any letter case. Only a lone column, or unnamed ones, go by position."""
    ours, theirs = ([Column(np.empty(0), each) for each in x.labels] for x in (model, series))
    wanted, given = ([column.name.casefold() for column in each] for each in (ours, theirs))
    order = list(range(model.channels))
    named = len(order) > 1 and default_labels(len(order)) not in (model.labels, series.labels)
    if wanted != given and sorted(given) == sorted(set(wanted)):
        order = [given.index(each) for each in wanted]
    elif wanted != given and named:
        raise InputError(
            f"{name} has the columns {', '.join(series.labels)}, but the model has "
            f"{', '.join(model.labels)}; rename them, or pass bare values in the model's order"
        )
    for own, position in zip(ours, order, strict=True):
        if own.unit and theirs[position].unit not in ("", own.unit):
            units = f"{theirs[position].unit}, but the model's is in {own.unit}"
            raise InputError(f"in {name}, {theirs[position].name} is in {units}")
    return order


class History(NamedTuple):
    """The (N, k) past that paths start from, the gap after it, and what was noticed."""

    values: FloatArray
    missing: int
    notes: tuple[str, ...]


def history_for(model: Model, series: Series, name: str) -> History:
    """Return a history as a model needs it: with no gap at its end, and long enough."""
    values, order = in_steps(model, series.values), model.memory // model.delay
    if np.isnan(values).all(axis=0).any():
        raise TooShortError(f"{name} must hold at least one value of each column")
    known = np.flatnonzero(~np.isnan(values).all(axis=1))
    values, missing = values[known[0] : known[-1] + 1], len(values) - 1 - int(known[-1])
    notes = [f"The history ends in a gap of {missing:,}; steps count from its last known value."]
    notes *= missing > 0
    if len(values) <= (order - 1) * model.delay:
        notes.append(
            f"The model remembers {model.memory:,} samples and was given {len(values):,}; the most "
            "similar stretch of a simulated run stands in for the rest."
        )
        values = np.vstack((_lead_in(model, values), values))
    elif (lost := np.isnan(values[-model.memory :]).all(axis=1).sum()) > model.memory / 2:
        notes.append(
            f"Of the {model.memory:,} samples that the model remembers, {lost:,} are missing, so "
            "what follows is less certain than it appears."
        )
    return History(values, missing, (*series.omissions, *notes))


def in_steps(model: Model, values: FloatArray) -> FloatArray:
    """Return a history with a row for each sample. Exactly one past has its values a step apart."""
    if model.delay == 1 or len(values) * model.delay != model.memory:
        return values
    samples = np.full((model.memory - model.delay + 1, 1), np.nan)
    samples[:: model.delay] = values
    return samples if np.isnan(values).any() else bridged(samples[:, 0])[:, None]


def scored_times(model: Model, values: FloatArray, name: str) -> tuple[FloatArray, IntArray]:
    """Return (N, k) values, led in if need be, and the times of those that have a past."""
    if len(times := settled_times(np.fmax.reduce(values, axis=1), model.memory)) == 0:
        raise TooShortError(f"{name} must hold 2 values without a gap")
    if times[0] >= model.memory:
        return values, times
    lead = _lead_in(model, values[: times[0]])
    return np.vstack((lead, values)), times + len(lead)


def _lead_in(model: Model, start: FloatArray) -> FloatArray:
    """Return the past of that stretch of a run which is most like some (n, k) first values."""
    run = free_run(
        model, min(_SEARCHED, len(model.data)) + 2 * model.memory, np.random.default_rng(0)
    )
    lows = np.array([support.seen[0] for support in model.supports])
    with np.errstate(over="ignore"):
        pattern, searched = (
            np.clip((each - lows) / model.spreads, -1e30, 1e30)
            for each in (start, run[model.memory :])
        )
    known = (~np.isnan(pattern)).astype(np.float64)
    distances = sum(
        np.correlate(column**2, counted) - 2 * np.correlate(column, sought)
        for column, counted, sought in zip(
            searched.T, known.T, np.nan_to_num(pattern).T, strict=True
        )
    )
    match = model.memory + int(np.asarray(distances, np.float32).argmin())
    shift = np.nan_to_num(start[0] - run[match]) if model.wanders else 0.0
    return np.asarray(run[:match][-model.reach :] + shift)
