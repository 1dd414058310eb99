"""Forecasts, by drawing paths from a model."""

from dataclasses import replace

import numpy as np

from ergodica.arrays import FloatArray
from ergodica.checks import MAX_CELLS, whole_number
from ergodica.forecasting.history import Source, history_for, in_steps, model_of, series_for
from ergodica.forecasting.result import MOST_PATHS, Forecast, by_step
from ergodica.models.model import Model
from ergodica.models.runs import lasting_weights
from ergodica.models.support import Support, is_outside
from ergodica.models.training import SCORED_STEPS
from ergodica.series.series import Data

_SAMPLES_KEPT = 500
_BINS = 100
_FEWEST_PATHS = 100  # for a 90% interval
_SHORT_STEPS = SCORED_STEPS // 4
# Each of these steps has as many paths as can be drawn that far, and so do those before it.
_HORIZONS = (1, _SHORT_STEPS, SCORED_STEPS, 1000, 10_000, MAX_CELLS)


def forecast(
    density: Source,
    history: Data | None = None,
    steps: int = 1,
    *,
    paths: int | None = None,
) -> Forecast:
    """Return the distribution of each of the next values after a history.

    Paths are drawn from the model, by a fixed and balanced design, so the same call gives the same
    result, and a step's distribution does not depend on how many follow it.

    Args:
        density: A model, or a density of order 1 or more.
        history: Samples up to now, oldest first; by default the model's own data. If they have
            times or dates, so does the forecast. For a density, also just the `order` values.
        steps: How far to look. A step is one sample, or for a density `density.delay` samples.
        paths: How many to draw. By default 4,000, and down to 100 far ahead or for a large network.

    Returns:
        A `Forecast`, with `median`, `quantile(q)`, `interval`, `times` and `to_frame()`.

    Raises:
        InputError: For a bad option, or a history with other channels or another interval.

    Example:
        >>> import ergodica as eg
        >>> x = [1.0, 5.0, 2.0] * 30
        >>> eg.forecast(eg.fit(x), x, steps=4).median.tolist()
        [1.0, 5.0, 2.0, 1.0]
    """
    model = model_of(density)
    series = series_for(model, history, "the history")
    values, missing, notes = history_for(model, series, "the history")
    size = model.delay * model.channels
    bins = _BINS if model.edges is None else len(model.edges) - 1
    steps = whole_number("steps", steps, most=MAX_CELLS // max(2 * _FEWEST_PATHS * size, bins))
    if paths is not None:
        paths = whole_number("paths", paths, least=2, most=MAX_CELLS // (steps * size))
    if model.edges is not None and (mass := model.members[0].masses(values, steps)) is not None:
        ahead = Forecast(edges=model.edges, mass=mass, history=values, delay=model.delay)
    else:
        ahead = _by_paths(model, values, steps, paths)
    # A bare array has no clock. The model's interval holds for it, and its dates if it is its data.
    timed = model if series.sample_interval is None else series
    dated = timed is series or np.array_equal(series.values, model.values, equal_nan=True)
    given = in_steps(model, series.values)
    kept = given[: len(given) - missing][-max(_SAMPLES_KEPT, model.memory) :]
    return replace(
        ahead,
        history=(kept[:, 0] if model.channels == 1 else kept).copy(),
        labels=model.labels,
        sample_interval=timed.sample_interval,
        time_unit=timed.time_unit,
        end_time=timed.end_time if dated else None,
        skipped=missing,
        settings={"steps": steps, **ahead.settings},
        notes=(*series.source_notes, *notes, *_notes(model, values[-1]), *ahead.notes),
    )


def _by_paths(model: Model, history: FloatArray, steps: int, count: int | None) -> Forecast:
    early, paths, weights = _paths(model, history, steps, count)
    supports, edges, masses = model.supports_after(history), [], []
    for c, support in enumerate(supports):
        blocks = [block[..., c] for block in by_step(early, paths)]
        edges.append(_own_edges(blocks, support) if model.edges is None else model.edges)
        masses.append(np.vstack([_masses(block, edges[-1]) for block in blocks]))
    lost = sorted(
        {model.members[i].name for i in np.flatnonzero((model.weights > 0) & (weights == 0))}
    )
    note = (
        f"Past step {_scored_steps(model)}, the other laws stand in for those whose long runs are "
        f"unlike the data: {', '.join(lost)}."
    )
    channels = 0 if model.channels == 1 else slice(None)
    return Forecast(
        edges=np.array(edges)[channels],
        mass=np.stack(masses, axis=1)[:, channels],
        history=history,
        delay=model.delay,
        paths=np.ascontiguousarray(paths[..., channels]),
        early_draws=tuple(np.ascontiguousarray(each[..., channels]) for each in early),
        discrete=tuple(support.discrete for support in supports),
        settings={"paths": len(paths)},
        notes=(note,) * bool(lost),
    )


def _paths(
    model: Model, history: FloatArray, steps: int, stated: int | None
) -> tuple[list[FloatArray], FloatArray, FloatArray]:
    """Return the more numerous draws of the first steps, the whole paths, and their weights."""
    lasts: dict[tuple[int, tuple[float, ...]], int] = {}
    for horizon in _HORIZONS:
        count = stated or model.affordable_paths(horizon * model.delay, _FEWEST_PATHS, MOST_PATHS)
        weights = model.weights if horizon <= _scored_steps(model) else lasting_weights(model)
        lasts[count, tuple(weights)] = min(horizon, steps)
        if horizon >= steps:
            break
    blocks, first = [], 0
    for (count, shares), last in lasts.items():
        origin, samples = np.array([len(history)]), last * model.delay
        drawn = model.paths(history, origin, samples, count + count % 2, np.array(shares))[0]
        drawn = drawn[:count, model.delay - 1 :: model.delay]
        blocks.append(drawn[:, first:])
        first = last
    return blocks[:-1], drawn, weights


def _scored_steps(model: Model) -> int:
    """Return how far the weights were earned. A short memory goes with a short time scale."""
    return SCORED_STEPS if model.memory >= _SHORT_STEPS else _SHORT_STEPS


def _notes(model: Model, last: FloatArray) -> list[str]:
    notes = []
    if is_outside(model.supports, last):
        notes.append("The history is outside the model's range, so this is an extrapolation.")
    if (classes := model.closed_classes) > 1:
        notes.append(
            f"The model has {classes} closed classes; the forecast stays in that of the history."
        )
    return notes


def _own_edges(blocks: list[FloatArray], support: Support) -> FloatArray:
    """Return equal cells around the draws. On a lattice, each holds as many levels."""
    low, high = float(min(map(np.min, blocks))), float(max(map(np.max, blocks)))
    step, spread = support.step, support.spread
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
