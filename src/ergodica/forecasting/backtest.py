"""Forecasts of the last part of a series from a model of the first, beside simple baselines."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.checks import whole_number
from ergodica.errors import TooShortError
from ergodica.forecasting.baselines import BASELINES
from ergodica.forecasting.calibration import HARMLESS_MISS, NOMINAL, TRAINING_SHARE, standard_error
from ergodica.forecasting.result import quantiles_of
from ergodica.models.fitting import LEAST_VALUES, fit, last_part
from ergodica.models.model import Model
from ergodica.models.scores import crps
from ergodica.results import Result, result
from ergodica.series.series import Data, Series
from ergodica.series.values import PARTS, spread_sample

_LEAST_ORIGINS = 5
_MOST_STEPS = 2000
_PATHS = 200
# Evenly spaced quantiles stand for each forecast. These midpoints include 5% and 95%.
_SHARES = (np.arange(50) + 0.5) / 50
_LEAST_SKILL = 0.02  # the share of a baseline's error below which a difference is no matter


@result
class Backtest(Result):
    """How forecasts fared on samples that their model had not seen.

    Each dict has the keys "model", "climatology", "persistence" and "autoregression", and holds
    (steps,) arrays, or (steps, k) for several channels.

    Attributes:
        crps: The mean continuous ranked probability score, in the data's units; lower is better.
            For a forecast of a single value it is the mean absolute error.
        coverage: The share of outcomes inside the central 90% intervals.
        conclusion: Whether to trust the model, in words.
        trusted: Whether no baseline is clearly better, and the intervals are not clearly too
            narrow.
        origins: The number of forecasts.
        labels: Each channel's name, with its unit.
    """

    crps: dict[str, FloatArray]
    coverage: dict[str, FloatArray]
    conclusion: str
    trusted: bool
    origins: int
    labels: tuple[str, ...]

    headline = ("trusted", "conclusion")
    derived = ("reason_code",)

    def validate(self) -> None:
        """Refuse scores that are not one for each forecaster, step and channel."""
        shapes = {each.shape for each in (*self.crps.values(), *self.coverage.values())}
        names = {"model", *BASELINES}
        if len(shapes) != 1 or not set(self.crps) == set(self.coverage) == names:
            raise ValueError("each forecaster needs the same scores")
        (shape,) = shapes
        if not (shape and shape[0]) or (shape[1:] or (1,)) != (len(self.labels),):
            raise ValueError("each channel needs scores")

    @property
    def steps(self) -> int:
        """The number of steps ahead."""
        return len(self.crps["model"])

    @property
    def reason_code(self) -> str:
        """The conclusion: "untrusted", "maybe-narrow", "no-skill" or "passed"."""
        if not self.trusted:
            return "untrusted"
        if self.coverage["model"].mean() < NOMINAL - HARMLESS_MISS:
            return "maybe-narrow"
        return "passed" if self.beats("climatology") else "no-skill"

    def beats(self, baseline: str, steps: int | None = None) -> bool:
        """Whether the model's error in some channel, over the first steps, is notably the lower."""
        ours, theirs = (self.crps[name][:steps].mean(axis=0) for name in ("model", baseline))
        return bool((ours < (1 - _LEAST_SKILL) * theirs).any())

    def table(self) -> Mapping[str, Any]:
        """Return a row for each step and channel: every CRPS, and the model's coverage."""
        count = len(self.labels)
        columns: dict[str, Any] = {"samples_ahead": np.repeat(np.arange(1, self.steps + 1), count)}
        columns |= {"channel": self.labels * self.steps} if count > 1 else {}
        columns |= {f"crps_{name}": scores.ravel() for name, scores in self.crps.items()}
        return columns | {"coverage": self.coverage["model"].ravel()}


def backtest(
    data: Data,
    steps: int = 12,
    *,
    memory: int | None = None,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = False,
) -> Backtest:
    """Fit a model to the first 70% of a series, and score its forecasts from origins in the rest.

    The score is the CRPS (Gneiting and Raftery 2007). The baselines are climatology (the values
    seen, whatever the past), persistence (the last value, plus the changes seen over as many steps)
    and a linear autoregression with normal noise, of the order of least AIC.

    Args:
        data: A series (N,), or (N, k) channels, with NaN for gaps.
        steps: How many samples ahead to forecast from each origin.
        memory: How many past samples may matter. By default it is found from the data.
        workers: Threads; by default one for each core. The result does not depend on it.
        executor: A `concurrent.futures` executor or a Dask client to run on instead.
        progress: Show progress bars on a terminal.

    Returns:
        A `Backtest`, with `crps` and `coverage` at each step, a `conclusion` and `to_frame()`.

    Raises:
        TooShortError: If the last 30% has no room for five forecasts.

    Example:
        >>> import ergodica as eg
        >>> test = eg.backtest(eg.generate("henon", 400, rng=0)[:, 0], steps=3)
        >>> bool((test.crps["model"] < 0.2 * test.crps["autoregression"]).all())
        True
    """
    series = Series.with_holes(data).require_even()
    steps = whole_number("steps", steps, most=_MOST_STEPS)
    training = training_part(series, steps)
    model = fit(training, memory=memory, workers=workers, executor=executor, progress=progress)
    return replace(
        backtest_of(model, series, steps), notes=(*series.notes, *last_part(training).omissions)
    )


def training_part(series: Series, steps: int) -> Series:
    """Return the first 70% of a series, or refuse one that is too short to test so many steps."""
    known = np.flatnonzero(~np.isnan(series.values).all(axis=1))
    tested = steps + _LEAST_ORIGINS
    needed = 1 + int(max(LEAST_VALUES / TRAINING_SHARE, tested / (1 - TRAINING_SHARE)))
    if len(known) < needed:
        raise TooShortError(
            f"a back-test of {steps:,} steps needs {needed:,} values; there are {len(known):,}"
        )
    end = known[int(TRAINING_SHARE * len(known))]
    return Series(series.values[:end], series.labels)


def backtest_of(model: Model, series: Series, steps: int) -> Backtest:
    """Return the back-test of a model that was fitted to the start of a series."""
    values, start = series.values, len(model.data)
    origins = np.arange(start, len(values) - steps + 1)
    origins = origins[~np.isnan(values[origins - 1] + values[origins]).all(axis=1)]
    origins = spread_sample(origins, model.affordable_paths(steps * _PATHS // PARTS, 50, 400))
    outcomes = values[origins[:, None] + np.arange(steps)]
    if np.isfinite(outcomes).sum(axis=0).min(initial=len(origins)) < _LEAST_ORIGINS:
        raise TooShortError(f"gaps leave no room for {_LEAST_ORIGINS} forecasts of {steps:,} steps")
    draws = model.paths(values, origins, steps, _PATHS).swapaxes(0, 1)
    discrete = tuple(support.discrete for support in model.supports)
    scores = {"model": _scores(quantiles_of(draws, _SHARES, discrete), outcomes)}
    for name, baseline in BASELINES.items():
        each = [baseline(column, start, origins, steps, _SHARES) for column in values.T]
        scores[name] = _scores(np.stack(each, axis=-1), outcomes)
    trusted, conclusion = _conclusion(scores, origins, model.spreads)

    def by_step(index: int) -> dict[str, FloatArray]:
        means = {name: np.nanmean(own[index], axis=0) for name, own in scores.items()}
        return {name: mean[:, 0] if series.columns == 1 else mean for name, mean in means.items()}

    return Backtest(
        crps=by_step(0),
        coverage=by_step(1),
        conclusion=conclusion,
        trusted=trusted,
        origins=len(origins),
        labels=series.labels,
        settings={
            "steps": steps,
            "training_values": start,
            "origins": len(origins),
            "paths": _PATHS,
        },
    )


def _scores(quantiles: FloatArray, outcomes: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the CRPS of (shares, origins, steps, k) quantiles, and 1 where they cover."""
    errors = quantiles - outcomes
    low, high = errors[np.isclose(np.abs(2 * _SHARES - 1), NOMINAL)]
    return crps(errors), np.where(np.isnan(outcomes), np.nan, (low <= 0) & (high >= 0))


def _conclusion(
    scores: dict[str, tuple[FloatArray, FloatArray]], origins: IntArray, spreads: FloatArray
) -> tuple[bool, str]:
    """Set the model against the best baseline, allowing for luck."""
    losses = {
        name: np.nanmean(own / spreads, axis=(1, 2)) + 1e-12 for name, (own, _) in scores.items()
    }
    rival = min(BASELINES, key=lambda name: losses[name].mean())
    steps = scores["model"][0].shape[1]
    ratio = losses["model"].mean() / losses[rival].mean()
    doubt = 2 * standard_error(losses["model"] - losses[rival]) / losses[rival].mean()
    name = "a linear autoregression" if rival == "autoregression" else rival
    span = (
        f"Over {steps:,} step{'s' * (steps > 1)}, in {len(origins):,} forecasts of unseen values,"
    )
    worse = ratio > 1 + max(doubt, _LEAST_SKILL)
    if worse:
        skill = f"did worse than {name}: its error (CRPS) was {ratio - 1:.0%} higher"
    elif ratio < 1 - max(doubt, _LEAST_SKILL):
        skill = (
            f"beat the best baseline, {name}: its error (CRPS) was {min(1 - ratio, 0.99):.0%} lower"
        )
    else:
        skill = f"did about as well as the best baseline, {name}"
    inside = np.nanmean(scores["model"][1], axis=(1, 2))
    narrow = inside.mean() < NOMINAL - max(HARMLESS_MISS, 2 * standard_error(inside))
    held = f"Its 90% intervals held {inside.mean():.0%} of the outcomes"
    held += ", so they are too narrow." if narrow else "."
    return not (worse or narrow), f"{span} the model {skill}. {held}"
