"""The exponents of a noisy map's law, next = f(past) + noise, by a regression with kinks.

They are the rates at which two runs that start close, and get the same noise, draw apart. At order
1 that is the mean of ln|f'|.
"""

from dataclasses import dataclass
from typing import cast

import numpy as np

from ergodica.arrays import BoolArray, FloatArray, IntArray
from ergodica.models.autoregressive.reservoir import log_error
from ergodica.models.markov.order import HIGHEST_CHOSEN
from ergodica.models.markov.paths import Law
from ergodica.models.markov.regression import (
    Regression,
    fit_branches,
    fit_regressions,
    mean_for_slopes,
)
from ergodica.models.tangent import curve_growth
from ergodica.models.validation import time_folds
from ergodica.series.latent import normal_scores
from ergodica.series.values import PARTS, delay_vectors, excerpts, vector_times

_MOST_VECTORS = 5000  # they give a map's exponent to 1 or 2%, in a fraction of a second
_PRECISION = 1e-3  # standard deviations; errors below it count as none
# Noise in standard deviations. A fit to an exact map errs by less than the first. Above the second,
# noise is wide enough for its shape to matter, and hides most of the rise of neighbours' distance.
NOISELESS, PLAINLY_NOISY = 0.01, 0.1
_SETTLING_STEPS = 4  # for each lag after the first, in which directions turn into place
# Gains are falls in the ln of the typical error. Two fits of one kind differ by the first, and by
# the second over all the values together. Fits to exact data or to skewed noise differ by more.
SCATTER, _SCATTER_IN_ALL, CLEAR_GAIN = 0.025, 10.0, 0.2
_TYPICAL_NORMAL = 0.676  # the squared mean of √|ε|, for standard normal ε


def chance_gain(count: int) -> float:
    """Return the most that one fit to so many values gains on another by luck."""
    return SCATTER + _SCATTER_IN_ALL / count


@dataclass(frozen=True)
class FittedLaw:
    """A law's exponents, in nats a step.

    Attributes:
        exponents: (order,) largest first. It is empty if the past does not shift the mean.
        errors: Their standard errors.
        error: The ln of the typical held-out error of f, in standard deviations of the series.
    """

    exponents: FloatArray
    errors: FloatArray
    error: float

    @property
    def noise(self) -> float:
        """The standard deviation of normal noise with that typical error."""
        return float(np.exp(self.error) / _TYPICAL_NORMAL)

    @property
    def noiseless(self) -> bool:
        """Whether the past all but fixes the next value."""
        return self.noise < NOISELESS


class Laws:
    """Fits of a standardised (N, 1) series to any number of past values, up to `highest`."""

    def __init__(self, values: FloatArray, highest: int, delay: int = 1) -> None:
        values = excerpts(values, _MOST_VECTORS * delay)
        times = vector_times(values, highest + 1, delay)
        times = times[np.argsort(times % delay, kind="stable")][:_MOST_VECTORS]
        self.points = np.ascontiguousarray(delay_vectors(values, highest + 1, delay, times).T)
        self._plain = self.points
        self.continues = np.diff(times, prepend=times[:1]) == delay
        self.folds = time_folds(len(times), 2, 4)
        self._log_unit = 0.0  # the mean ln length of a unit of the points, in the series' own
        self._fits: dict[int, tuple[list[Regression], FloatArray]] = {}

    def best_order(self, lowest: int) -> int:
        """Return the lowest order from this one up that predicts as well as any."""
        self._choose_scale(order := lowest)
        for higher in range(lowest + 1, len(self.points)):
            if np.exp(self.error(order)) > 2 * _PRECISION and self.gains(order, higher):
                order = higher
        return order

    def _choose_scale(self, order: int) -> None:
        """Fit normal scores from now on, if that makes the noise more nearly additive.

        An exponent is the same on any scale, but noise that multiplies on one may add on another.
        """
        plain, fits = self._plain, self._fits
        errors = self._held_out(order)[1]
        if errors.std() < PLAINLY_NOISY:
            return
        self.points, self._fits = normal_scores(plain.ravel()).reshape(plain.shape), {}
        self._log_unit = _entropy(plain[-1]) - _entropy(self.points[-1])
        gain = _entropy(errors) - _entropy(self._held_out(order)[1]) - self._log_unit
        if gain < chance_gain(len(errors)):
            self.points, self._fits, self._log_unit = plain, fits, 0.0

    def error(self, order: int) -> float:
        """Return the ln of the typical held-out error with so many past values."""
        return log_error(np.hypot(self._held_out(order)[1], _PRECISION)[:, None]) + self._log_unit

    def gains(self, order: int, higher: int) -> bool:
        """Return whether a higher order predicts better by more than chance."""
        exact = np.exp(self.error(order)) < NOISELESS
        least = CLEAR_GAIN if exact else chance_gain(len(self.folds))
        return self.error(order) - self.error(higher) > least

    def fewest_lags(self, order: int) -> int:
        """Drop the oldest values that add nothing: slopes along them would give false exponents."""
        lags = order
        while lags and not self.gains(lags - 1, order):
            lags -= 1
        return lags

    def fitted(self, order: int) -> FittedLaw:
        """Return the exponents of the fit to all the values, and their errors."""
        if order == 0:
            return FittedLaw(np.empty(0), np.empty(0), self.error(0))
        points = self.points[-order - 1 :]
        blocks = self._rates(_regression(points), points, self.folds >= 0)
        first, second = (
            self._rates(half, points, self.folds != fold).mean(axis=0)
            for fold, half in enumerate(self._held_out(order)[0])
        )
        # The series' own luck, and the fit's: each half has twice the variance of the whole.
        variances = blocks.var(axis=0, ddof=1) / PARTS + (first - second) ** 2 / 4
        # Two halves can agree by chance, and no slope is known better than a straight line's.
        exponents = blocks.mean(axis=0)
        log_error_over_slope = self.error(order) - self._log_unit - exponents.clip(None, 0)
        variances += 2 * np.exp(2 * log_error_over_slope) / len(self.folds)
        ranks = np.argsort(-exponents)
        # A slope below the precision of the fit is a lag that the law does not use.
        ranks = ranks[: max(np.count_nonzero(exponents > np.log(_PRECISION)), 1)]
        return FittedLaw(exponents[ranks], np.sqrt(variances[ranks]), self.error(order))

    def has_branches(self) -> bool:
        """Return whether the value after one value lies on either of two curves."""
        points = self._plain[-2:]
        training, held_out = points[:, self.folds == 0], points[:, self.folds == 1]
        single = fit_regressions(training, _PRECISION, np.random.default_rng(0)).values()
        double = fit_branches(training, _PRECISION, np.random.default_rng(0)).values()

        def score(law: Law) -> float:
            return float(np.log(law(held_out[:-1]).density(held_out[-1]) + _PRECISION).mean())

        return max(map(score, double)) > max(map(score, single)) + CLEAR_GAIN

    def _held_out(self, order: int) -> tuple[list[Regression], FloatArray]:
        """Return the fits to each half of the times, and their errors on the other half."""
        if order not in self._fits:
            points, halves = self.points[-order - 1 :], []
            # The fits are robust, so on skewed values they would beat the mean with no past at all.
            errors = points[-1] - np.median(points[-1])
            for fold in range(2 if order else 0):
                own = self.folds == fold
                halves.append(_regression(np.ascontiguousarray(points[:, ~own])))
                pasts = np.ascontiguousarray(points[:-1, own])
                errors[own] = points[-1, own] - halves[-1].means[0](pasts)
            self._fits[order] = halves, errors
        return self._fits[order]

    def _rates(self, law: Regression, points: FloatArray, fitted: BoolArray) -> FloatArray:
        """Return the (blocks, order) mean growth."""
        own = np.ascontiguousarray(points[:, fitted])
        growth = curve_growth(mean_for_slopes(law, own, np.random.default_rng(0)), points[:-1])
        steps: IntArray = np.arange(len(growth))
        age = steps - np.maximum.accumulate(np.where(self.continues, 0, steps))
        settled = age >= min(_SETTLING_STEPS * (len(points) - 2), np.median(age))
        return np.array([block.mean(axis=0) for block in np.array_split(growth[settled], PARTS)])


def _entropy(values: FloatArray) -> float:
    """By spacings (Vasicek 1976), with ties drawn a little apart."""
    # SciPy has this, but importing its statistics takes longer than the whole estimate.
    ordered, count = np.sort(values + _PRECISION * np.linspace(-1, 1, len(values))), len(values)
    low, high = np.clip(np.arange(count) + round(count**0.5) * np.array([[-1], [1]]), 0, count - 1)
    return float(np.log((ordered[high] - ordered[low]) * count / (high - low)).mean())


def _regression(points: FloatArray) -> Regression:
    laws = fit_regressions(points, _PRECISION, np.random.default_rng(0))
    return cast(Regression, laws["regression"])


def best_law(values: FloatArray) -> FittedLaw:
    """Return the law of the lowest order that predicts a standardised series as well as any."""
    laws = Laws(values, HIGHEST_CHOSEN)
    return laws.fitted(laws.fewest_lags(laws.best_order(1)))
