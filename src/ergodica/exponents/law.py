"""The exponents of a noisy map's law, next = f(past) + noise, by a regression with kinks.

They are the rates at which two runs that start close, and get the same noise, draw apart. At order
1 that is the mean of ln|f'|.
"""

from dataclasses import dataclass
from typing import cast

import numpy as np
from scipy.stats import differential_entropy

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
from ergodica.series.values import delay_vectors, vector_times

_MOST_VECTORS = 5000  # they give a map's exponent to 1 or 2%, in a fraction of a second
_VECTORS_PER_LAG = 10  # the usual least for a regression
_PRECISION = 1e-3  # standard deviations; errors below it count as none
# Noise in standard deviations. A fit to an exact map errs by less than the first. Above the second,
# noise is wide enough for its shape to matter, and hides most of the rise of neighbours' distance.
NOISELESS, PLAINLY_NOISY = 0.01, 0.1
_SETTLING_STEPS = 10  # in which directions turn into place after a break
_BLOCKS = 10  # of time, whose scatter gives the sampling error
_REFITS = 3  # the basis functions are placed at random, so the slopes of several fits are averaged
# Gains are falls in the ln of the typical error. A further lag must gain more than refitting does,
# and fits to exact data scatter the most.
_NOISELESS_GAIN, _NOISY_GAIN = 0.15, 0.025
_CHANCE_GAIN = 10.0  # over all the values together, which one fit may have on another by luck
_BRANCHES_GAIN = 0.2  # nats a value; two curves gain less than this on merely skewed noise
_TYPICAL_NORMAL = 0.676  # the squared mean of √|ε|, for standard normal ε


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
        times = vector_times(values, highest + 1, delay)
        times = times[np.argsort(times % delay, kind="stable")][:_MOST_VECTORS]
        self.points = np.ascontiguousarray(delay_vectors(values, highest + 1, delay, times).T)
        self._plain = self.points
        self.continues = np.diff(times, prepend=times[:1]) == delay
        self.folds = time_folds(len(times), 2, 4)
        self._log_unit = 0.0  # the mean ln length of a unit of the points, in the series' own
        self._fits: dict[int, tuple[list[Regression], FloatArray]] = {}

    @staticmethod
    def needed(highest: int) -> int:
        """Return the number of delay vectors that fits up to an order need."""
        return _VECTORS_PER_LAG * highest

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
        if errors.std() < PLAINLY_NOISY * np.ptp(np.quantile(plain[-1], [0.25, 0.75])):
            return
        self.points, self._fits = normal_scores(plain.ravel()).reshape(plain.shape), {}
        self._log_unit = _entropy(plain[-1]) - _entropy(self.points[-1])
        gain = _entropy(errors) - _entropy(self._held_out(order)[1]) - self._log_unit
        if gain < _NOISY_GAIN + _CHANCE_GAIN / len(errors):
            self.points, self._fits, self._log_unit = plain, fits, 0.0

    def error(self, order: int) -> float:
        """Return the ln of the typical held-out error with so many past values."""
        return log_error(np.hypot(self._held_out(order)[1], _PRECISION)[:, None]) + self._log_unit

    def gains(self, order: int, higher: int) -> bool:
        """Return whether a higher order predicts better by more than chance."""
        least = _NOISELESS_GAIN if np.exp(self.error(order)) < NOISELESS else _NOISY_GAIN
        return self.error(order) - self.error(higher) > max(least, _CHANCE_GAIN / len(self.folds))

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
        blocks = self._rates(_regression(points), points, self.folds >= 0, _REFITS)
        first, second = (
            self._rates(half, points, self.folds != fold).mean(axis=0)
            for fold, half in enumerate(self._held_out(order)[0])
        )
        # The series' own luck, and the fit's: each half has twice the variance of the whole.
        variances = blocks.var(axis=0, ddof=1) / _BLOCKS + (first - second) ** 2 / 4
        # Two halves can agree by chance, and no slope is known better than a straight line's.
        exponents = blocks.mean(axis=0)
        variances += (
            np.exp(2 * (self.error(order) - self._log_unit - exponents.clip(None, 0)))
            * 2
            / len(self.folds)
        )
        ranks = np.argsort(-exponents)
        # A slope below the precision of the fit is a lag that the law does not use.
        ranks = ranks[: max(np.count_nonzero(exponents > np.log(_PRECISION)), 1)]
        return FittedLaw(exponents[ranks], np.sqrt(variances[ranks]), self.error(order))

    def has_branches(self) -> bool:
        """Return whether the value after one value lies on either of two curves."""
        points = self._plain[-2:]
        training, held_out = points[:, self.folds == 0][:, :1000], points[:, self.folds == 1]
        single = fit_regressions(training, _PRECISION, np.random.default_rng(0)).values()
        double = fit_branches(training, _PRECISION, np.random.default_rng(0)).values()

        def score(law: Law) -> float:
            return float(np.log(law(held_out[:-1]).density(held_out[-1]) + 1e-3).mean())

        return max(map(score, double)) > max(map(score, single)) + _BRANCHES_GAIN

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

    def _rates(
        self, law: Regression, points: FloatArray, fitted: BoolArray, refits: int = 1
    ) -> FloatArray:
        """Return the (blocks, order) mean growth."""
        own = np.ascontiguousarray(points[:, fitted])
        curves = (mean_for_slopes(law, own, np.random.default_rng(seed)) for seed in range(refits))
        growth = np.mean([curve_growth(curve, points[:-1]) for curve in curves], axis=0)
        steps: IntArray = np.arange(len(growth))
        age = steps - np.maximum.accumulate(np.where(self.continues, 0, steps))
        settled = age >= (min(_SETTLING_STEPS, np.median(age)) if len(points) > 2 else 0)
        return np.array([block.mean(axis=0) for block in np.array_split(growth[settled], _BLOCKS)])


def _entropy(values: FloatArray) -> float:
    """By spacings (Vasicek 1976), with ties drawn a little apart."""
    return float(differential_entropy(values + _PRECISION * np.linspace(-1, 1, len(values))))


def _regression(points: FloatArray) -> Regression:
    laws = fit_regressions(points, _PRECISION, np.random.default_rng(0))
    return cast(Regression, laws["regression"])


def best_law(values: FloatArray) -> FittedLaw:
    """Return the law of the lowest order that predicts a standardised series as well as any."""
    laws = Laws(values, HIGHEST_CHOSEN)
    return laws.fitted(laws.fewest_lags(laws.best_order(1)))
