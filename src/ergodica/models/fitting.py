"""Fit a model: try every kind of law on held-out stretches of time, and mix those that do best."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import softmax

from ergodica.arrays import FloatArray
from ergodica.checks import MAX_MEMORY, whole_number
from ergodica.compute.blas import serial_blas
from ergodica.compute.blocks import Run
from ergodica.errors import InputError, TooShortError
from ergodica.models.autoregressive.design import plain_designs
from ergodica.models.autoregressive.features import most_lags
from ergodica.models.candidates import CANDIDATES
from ergodica.models.candidates.linear_autoregression import simplest_law
from ergodica.models.law import Law
from ergodica.models.markov.mixture import MarkovMixture
from ergodica.models.model import Model
from ergodica.models.training import Candidate, Scored, Training, scored_laws, seasons_within
from ergodica.models.validation import settled_times
from ergodica.series.periods import season_lags, visible_seasons
from ergodica.series.series import Data, Series
from ergodica.series.values import spread_sample, with_short_gaps

LEAST_VALUES = 20
_LARGEST = 1e300
# Beyond these, more data changes the fit by less than its choice among candidates does.
_MOST_VALUES, _MOST_ROWS = 200_000, 30_000
_WARM_UP = 200  # samples at most, and a twentieth of the series, that only lead in to the others
# A law's weight falls by e for each 1 / √n nats a value that it loses, which is about the error of
# such a loss from n values. The trial paths are worth no more than so many.
_MOST_INDEPENDENT = 2500
_LEAST_WEIGHT = 0.02  # a lighter law would get hardly a path


def fit(
    data: Data,
    *,
    memory: int | None = None,
    candidates: Sequence[Candidate] | None = None,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = False,
) -> Model:
    """Fit the law of the next sample given the past.

    The candidates are linear autoregressions, seasonal exponential smoothing, echo state networks,
    regressions on random features, and Markov models. Each is judged on stretches of time that it
    was not fitted to, and weighted by that score. The noise changes in size with the past, and
    draws keep to the values that the data can take. Of a longer series the last 200,000 samples
    are fitted, and a note says so.

    Args:
        data: A series (N,), or (N, k) channels to model together, with NaN for missing values.
        memory: How many past samples may matter. By default it is found from the data.
        candidates: The kinds of law to try, in place of `ergodica.models.candidates.CANDIDATES`.
        workers: Threads; by default one for each core. The result does not depend on it.
        executor: A `concurrent.futures` executor or a Dask client to run on instead.
        progress: Show progress bars on a terminal.

    Returns:
        A `Model`, for `forecast`, `simulate`, `log_score`, `check_model` and `save`.

    Raises:
        InputError: For a bad option, a constant channel or uneven sampling.
        TooShortError: With fewer than 20 values, and 10 more for each further channel.

    Example:
        >>> import ergodica as eg
        >>> x = eg.generate("logistic", 300, rng=0)[:, 0]
        >>> ahead = eg.forecast(eg.fit(x), x, steps=1)
        >>> bool(abs(ahead.median[0] - 4 * x[-1] * (1 - x[-1])) < 0.01)
        True
    """
    series, run = Series.with_holes(data).require_even(), Run(workers, executor, progress)
    memory = None if memory is None else whole_number("memory", memory, most=MAX_MEMORY)
    with serial_blas():
        fitted = last_part(series)
        training = training_set(fitted, memory)
        tried = CANDIDATES if candidates is None else candidates
        laws = [law for candidate in tried for law in scored_laws(candidate, training, run)]
    training.shared.clear()  # it refers back to the training set, and so would linger
    if not (laws := [law for law in laws if math.isfinite(law.loss)]):
        raise InputError("none of the candidates suits this series")
    weights = _weights(laws, len(training.scored))
    outside = _weights(laws, len(training.scored), local=False)
    # The best law of each kind stays too, in case a heavier one cannot run on its own.
    best = {law.law.name: i for i, law in sorted(enumerate(laws), key=lambda each: -each[1].loss)}
    kept = np.union1d(np.flatnonzero(weights + outside), list(best.values()))
    model = _model(series, training, [laws[i].law for i in kept], weights[kept], outside[kept])
    score = float(weights @ [law.log_score for law in laws] - np.log(model.spreads).sum())
    settings = {
        "memory": model.memory,
        "stated_memory": memory,
        "seasons": _shown_seasons(training, model),
        "weights": model.shares,
        "held_out_score": score,
    }
    notes = tuple(dict.fromkeys((*series.notes, *fitted.omissions)))
    return replace(model, settings=settings, notes=notes, candidates=candidates)


def model_around(mixture: MarkovMixture, series: Series) -> Model:
    """Return the model that is one Markov law of a series.

    A linear law of the same memory takes over beyond the range seen, and wherever the series
    wanders.
    """
    training = training_set(series, mixture.order, least=0)
    linear = simplest_law(plain_designs(training)[0]).law
    alone = mixture.components[0].domain == mixture.components[-1].domain
    weights = np.array([0.0, 1.0] if alone and training.wanders else [1.0, 0.0])
    model = _model(series, training, [mixture, linear], weights, np.array([0.0, 1.0]))
    settings = {"memory": model.memory, "stated_memory": mixture.memory}
    return replace(model, wanders=bool(weights[1]), settings=settings)


def training_set(series: Series, memory: int | None, least: int = LEAST_VALUES) -> Training:
    """Return a series as candidates take it, or refuse it."""
    rows, channels = np.fmax.reduce(series.values, axis=1), series.channels
    count, needed = min(len(each.known) for each in channels), least * (len(channels) + 1) // 2
    if count < needed:
        raise TooShortError(f"a model needs at least {needed:,} values; there are {count:,}")
    if least and np.nanmax(np.abs(series.values)) > _LARGEST:
        raise InputError(f"a model needs room around values beyond {_LARGEST:g}; rescale them")
    for label, channel in zip(series.labels, channels, strict=True):
        if not channel.varies:
            what = "the data are" if len(channels) == 1 else f"column {label!r} is"
            raise InputError(f"{what} constant: all {len(channel.known):,} values are the same")
    lags = most_lags(count, len(channels), memory)
    warm_up = min(memory or _WARM_UP, max(count // LEAST_VALUES, lags))
    if len(followers := settled_times(rows, 1)) < max(needed // 2, 1):
        raise TooShortError(
            f"a model needs {needed // 2:,} values that follow others without a gap; "
            f"there are {len(followers):,}"
        )
    seasons = [period for channel in channels for period in seasons_within(channel, memory)]
    values = with_short_gaps(
        series.values[followers[0] - 1 : followers[-1] + 1], math.lcm(*seasons)
    )
    times = settled_times(np.fmax.reduce(values, axis=1), warm_up, 2 / 3)
    first = min(season_lags(max(seasons, default=0)).max() * bool(seasons), times[len(times) // 2])
    return Training(values, channels, memory, spread_sample(times[times >= first], _MOST_ROWS))


def last_part(series: Series) -> Series:
    """Return as much of a series as a model is fitted to, with a note if that is not all."""
    known = np.flatnonzero(~np.isnan(series.values).all(axis=1))
    if len(known) <= _MOST_VALUES:
        return series
    note = f"The model was fitted to the last {_MOST_VALUES:,} of the {len(known):,} samples."
    return replace(series, values=series.values[known[-_MOST_VALUES] :], omissions=(note,))


def _weights(laws: Sequence[Scored], count: int, *, local: bool = True) -> FloatArray:
    """Return the weights of some laws, many of them 0; without the `local` ones if others exist."""
    losses = np.array([law.loss for law in laws])
    if not local and not all(barred := [law.law.is_local for law in laws]):
        losses[barred] = np.inf
    # Finer digits would let the last bits of the data move a path.
    weights = np.round(softmax(-math.sqrt(min(count, _MOST_INDEPENDENT)) * losses), 2)
    weights[weights < min(_LEAST_WEIGHT, weights.max())] = 0
    return np.asarray(weights / weights.sum())


def _shown_seasons(training: Training, model: Model) -> tuple[int, ...]:
    """Return the seasons that the series shows, unless the model has no use for so long a past."""
    shown: list[int] = []
    for channel, column, seasons in zip(
        training.channels, training.values.T, training.seasons, strict=True
    ):
        warped = channel.warp(column)
        views = [warped, np.diff(warped)] if channel.wanders or channel.drifts else [warped]
        shown.extend(sorted((visible_seasons(view, seasons) for view in views), key=len)[-1])
    linear = model.weights @ [not member.is_local for member in model.members]
    return tuple(dict.fromkeys(shown)) if linear else ()


def _model(
    series: Series,
    training: Training,
    members: Sequence[Law],
    weights: FloatArray,
    outside: FloatArray,
) -> Model:
    return Model(
        members=tuple(members),
        weights=weights,
        outside_weights=outside,
        supports=training.supports,
        wanders=training.wanders,
        data=series.values[:, 0] if series.columns == 1 else series.values,
        labels=series.labels,
        sample_interval=series.sample_interval,
        time_unit=series.time_unit,
        end_time=series.end_time,
        omissions=series.omissions,
        surprise=1 / (len(training.channels[0].known) + 2),  # the weight of one value
    )
