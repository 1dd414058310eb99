"""Whether outcomes fall inside forecast intervals as often as promised."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ergodica.arrays import FloatArray
from ergodica.errors import TooShortError
from ergodica.forecasting.history import scored_times
from ergodica.models.model import Model
from ergodica.models.support import Support
from ergodica.results import Result, result
from ergodica.series.series import Series
from ergodica.series.values import PARTS, spread_sample

NOMINAL, HARMLESS_MISS = 0.9, 0.055
"""The share that an interval should hold, and whatever rounds to between 85% and 95%."""

TRAINING_SHARE = 0.7
"""Of a series, to which a model is fitted so that the rest can test it."""

LEAST_FORECASTS, _MOST_FORECASTS = 10, 4000
_LEVELS = np.linspace(0, 1, 21)[1:-1]


@result
class Calibration(Result):
    """How one-step forecasts fared on values that their model had not seen.

    Attributes:
        count: The number of forecasts.
        levels: The probabilities of central intervals, from 0.05 to 0.95.
        coverage: The share of outcomes inside each of those intervals.
        coverage_90: That share for the 90% intervals.
        ranks: (10,) the share of outcomes in each tenth of their forecast; ideally 0.1 each.
        agrees: Whether `coverage_90` is from 85% to 95%, or within sampling error of 90%.
    """

    count: int
    levels: FloatArray
    coverage: FloatArray
    coverage_90: float
    ranks: FloatArray
    agrees: bool

    headline = ("count", "coverage_90", "agrees")

    def table(self) -> dict[str, Any]:
        """Return a row for each central interval."""
        return {"level": self.levels, "coverage": self.coverage}


def calibrate(model: Model, series: Series, first: int) -> Calibration:
    """Rank each value of a series from time `first` on, ten at least, within its own forecast."""
    values, times = scored_times(model, series.values, "the unseen values")
    times = spread_sample(times[times >= first + len(values) - len(series.values)], _MOST_FORECASTS)
    if len(times) < LEAST_FORECASTS:
        raise TooShortError("too few unseen values have a past")
    # A law on cells gives a rounded or tied value's probability to the stretch around it.
    supports = [
        Support.of(channel) if channel.varies and not own.discrete else own
        for own, channel in zip(model.supports, series.channels, strict=True)
    ]
    ranks = model.ranks(values, times, supports)[~np.isnan(values[times])]
    narrowest = np.abs(2 * ranks - 1)
    inside = narrowest <= NOMINAL
    error = max(math.sqrt(NOMINAL * (1 - NOMINAL) / len(inside)), standard_error(inside))
    return Calibration(
        count=len(ranks),
        levels=_LEVELS,
        coverage=(narrowest <= _LEVELS[:, None]).mean(axis=1),
        coverage_90=float(inside.mean()),
        ranks=np.histogram(np.clip(ranks, 0, 1), 10, (0, 1))[0] / len(ranks),
        agrees=bool(abs(inside.mean() - NOMINAL) <= max(HARMLESS_MISS, 2.5 * error)),
    )


def standard_error(values: ArrayLike) -> float:
    """Return that of the mean, from batches, because successive forecasts err alike."""
    means = [batch.mean() for batch in np.array_split(values, min(PARTS, np.size(values)))]
    return float(np.std(means, ddof=1) / np.sqrt(len(means)))
