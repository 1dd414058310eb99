"""Forecasts: from a model by drawing paths, or from a density's cells by carrying their masses."""

from dataclasses import replace

import numpy as np

from ergodica.arrays import FloatArray
from ergodica.checks import MAX_CELLS, whole_number
from ergodica.density.chain import chain_of
from ergodica.density.predictive import first_step
from ergodica.density.result import Density
from ergodica.forecasting.history import (
    as_history,
    history_for,
    last_past,
    past_span,
    predictor,
    spread_over_samples,
    without_last_gap,
)
from ergodica.forecasting.result import Forecast
from ergodica.models.model import Model
from ergodica.series.series import Data, Series
from ergodica.tables.timeline import SECONDS

_SAMPLES_KEPT = 500
_NOTABLE_SPILL = 0.01
_BINS = 100
_OUTSIDE = "The history is outside the model's range, so this is an extrapolation."


def forecast(
    density: Model | Density,
    history: Data | None = None,
    steps: int = 1,
    *,
    paths: int | None = None,
) -> Forecast:
    """Return the distribution of each of the next values after a history.

    Paths are drawn from the model, by a fixed and balanced design, so the same call gives the same
    result. A density without a model carries its masses forward on its cells instead.

    Args:
        density: A model, or a density of order 1 or more, whose own model is used if it has one.
        history: Samples up to now, oldest first; by default the model's own data. If they have
            times or dates, so does the forecast. For a density, also just the `order` values.
        steps: How far to look. A step is one sample, or for a density `density.delay` samples.
        paths: How many to draw. By default from 100 to 4,000, fewer for a costly model or many
            steps.

    Returns:
        A `Forecast`, with `median`, `quantile(q)`, `interval`, `times` and `to_frame()`.

    Raises:
        InputError: For a bad option, or a history with other channels than the model's.

    Example:
        >>> import ergodica as eg
        >>> x = [1.0, 5.0, 2.0] * 30
        >>> eg.forecast(eg.fit(x), x, steps=4).median.tolist()
        [1.0, 5.0, 2.0, 1.0]
    """
    source = predictor(density)
    model = source if isinstance(source, Model) else source.model
    series = as_history(
        source.data if history is None else history, model.channels if model else 1, "the history"
    )
    # A bare array has no clock. The model's interval holds for it, and its dates if it is its data.
    timed = model if model and series.sample_interval is None else series
    dated = timed is series or (model and np.array_equal(series.values, model.values, True))
    if isinstance(source, Model):
        values, missing, notes = history_for(source, series, "the history")
        ahead = _from_model(source, values, steps, paths, 1, None)
        kept = values[-min(_SAMPLES_KEPT, len(series.values) - missing) :]
    else:
        values, missing, notes = without_last_gap(series.values)
        ahead, kept = _from_density(source, values[:, 0], steps, paths)
    if model and _other_clock(model, series):
        notes += (
            f"The history's samples are {series.sample_interval:g} {series.time_unit} apart, but "
            f"the model was fitted to samples {model.sample_interval:g} {model.time_unit} apart.",
        )
    return replace(
        ahead,
        history=(kept[:, 0] if series.columns == 1 else kept).copy(),
        labels=model.labels if model else series.labels,
        sample_interval=timed.sample_interval,
        time_unit=timed.time_unit,
        end_time=timed.end_time if dated else None,
        skipped=missing,
        notes=(*series.source_notes, *notes, *ahead.notes),
    )


def _other_clock(model: Model, series: Series) -> bool:
    """Whether a history is known to be sampled otherwise than the model's data."""
    if not (series.sample_interval and model.sample_interval):
        return False
    ours, theirs = (SECONDS.get(each.time_unit) for each in (model, series))
    if not (ours and theirs):
        ours = theirs = 1.0
    return abs(series.sample_interval * theirs / (model.sample_interval * ours) - 1) > 0.05


def _from_model(
    model: Model,
    history: FloatArray,
    steps: int,
    paths: int | None,
    delay: int,
    edges: FloatArray | None,
) -> Forecast:
    """Return the forecast of every `delay`-th sample, with masses on some edges or its own."""
    size = delay * model.channels
    bins = _BINS if edges is None else len(edges) - 1
    steps = whole_number("steps", steps, most=MAX_CELLS // max(200 * size, bins))
    if paths is None:
        paths = model.affordable_paths(steps * delay, 100, 4000)
    paths = whole_number("paths", paths, least=2, most=MAX_CELLS // (steps * size))
    draws = model.paths(history, np.array([len(history)]), steps * delay, paths + paths % 2)[0]
    draws = draws[:paths, delay - 1 :: delay]
    supports = model.supports_after(history[-model.reach :])
    every = [
        _own_edges(draws[..., c], support.step, float(model.spreads[c])) if edges is None else edges
        for c, support in enumerate(supports)
    ]
    mass = np.stack([_masses(draws[..., c], own) for c, own in enumerate(every)], axis=1)
    one = model.channels == 1
    return Forecast(
        edges=every[0] if one else np.array(every),
        mass=mass[:, 0] if one else mass,
        history=history,
        delay=delay,
        paths=np.ascontiguousarray(draws[..., 0] if one else draws),
        discrete=tuple(support.discrete for support in supports),
        settings={"steps": steps, "paths": paths},
        notes=(_OUTSIDE,) * bool(model.is_outside(history[-1])),
    )


def _own_edges(draws: FloatArray, step: float, spread: float) -> FloatArray:
    """Return equal cells around the draws. On a lattice, each holds as many levels."""
    low, high = float(draws.min()), float(draws.max())
    width = max((high - low + step) / _BINS, 1e-9 * spread, 4 * float(np.spacing(max(-low, high))))
    width = step * np.ceil(width / step) if step else width
    return np.asarray(low - step / 2 + width * np.arange(_BINS + 1))


def _masses(draws: FloatArray, edges: FloatArray) -> FloatArray:
    """Return the (steps, bins) shares of (paths, steps) draws. The outer cells take any beyond."""
    (count, steps), bins = draws.shape, len(edges) - 1
    cells = np.searchsorted(edges[1:-1], draws, side="right") + bins * np.arange(steps)
    return np.asarray(
        np.bincount(cells.ravel(), minlength=steps * bins).reshape(steps, bins) / count
    )


def _from_density(
    density: Density, series: FloatArray, steps: int, paths: int | None
) -> tuple[Forecast, FloatArray]:
    """Return the forecast, and the (N, 1) history to keep with it."""
    if density.model is None:
        chain_of(density)
    past = last_past(density, series, "the history")
    if density.model is None:
        ahead = _on_cells(density, past, steps)
    else:
        known = spread_over_samples(density, past)
        ahead = _from_model(density.model, known, steps, paths, density.delay, density.edges)
    if len(series) < past_span(density):
        series = np.full(past_span(density), np.nan)
        series[:: density.delay] = past
    notes = ahead.notes
    classes = density.closed_classes if density.model else len(chain_of(density).closed_classes)
    if classes > 1:
        notes += (
            f"The model has {classes} closed classes; the forecast stays in that of the history.",
        )
    settings = {**ahead.settings, "order": density.order, "delay": density.delay}
    kept = series[-max(_SAMPLES_KEPT, past_span(density)) :, None]
    return replace(ahead, settings=settings, notes=notes), kept


def _on_cells(density: Density, past: FloatArray, steps: int) -> Forecast:
    """The first step is `conditional_density`; each later one is a pass over the occupied cells."""
    chain = chain_of(density)
    steps = whole_number("steps", steps, most=MAX_CELLS // chain.bins)
    mass = np.empty((steps, chain.bins))
    mass[0], entered, spill = first_step(density, past)
    state_mass = np.bincount(entered, mass[0], len(chain.pasts))
    for step in range(1, steps):
        mass[step] = state_mass @ chain.draws
        state_mass = state_mass @ chain.matrix

    notes = []
    cells = np.searchsorted(density.edges[1:-1], past, side="right")
    if past.min() < density.edges[0] or past.max() > density.edges[-1]:
        notes.append(_OUTSIDE)
    elif chain.find(cells[None])[0] < 0:
        notes.append("The model has no past like this one; the nearest ones stand in for it.")
    if spill > _NOTABLE_SPILL:
        notes.append(
            f"The next value has a {spill:.0%} chance of falling beyond the model's range; "
            "that is counted in the outermost cells."
        )
    return Forecast(
        edges=density.edges,
        mass=mass,
        history=past,
        delay=density.delay,
        settings={"steps": steps},
        notes=tuple(notes),
    )
