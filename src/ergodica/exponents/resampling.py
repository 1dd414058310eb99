"""Intervals from refitting a model on resampled stretches of time."""

from collections.abc import Callable

import numpy as np
from scipy.special import stdtrit

from ergodica.arrays import FloatArray, IntArray
from ergodica.compute.blocks import Run
from ergodica.density.estimate import refit
from ergodica.density.result import Density
from ergodica.errors import TooShortError

_MOST_STRETCHES = 32  # more would be shorter, and less independent
_LEAST_STRETCHES = 6  # they can be halved in 20 ways
_LEAST_STEPS = 20  # in a stretch, beyond one past

Statistic = Callable[[Density], FloatArray]


def half_widths(
    density: Density,
    statistic: Statistic,
    resamples: int,
    generator: np.random.Generator,
    run: Run,
) -> FloatArray:
    """Return the half-widths of 95% intervals for a model's statistics; NaN where there is none.

    The series is cut into stretches, and the model is refitted on random halves of them. Estimates
    from halves scatter about as much as the whole estimate does about its mean. Stretches are
    drawn without replacement, because repeated ones would pass for structure in held-out fits.
    """
    known = np.flatnonzero(~np.isnan(density.data))
    shortest = (density.order + _LEAST_STEPS) * density.delay
    count = min(_MOST_STRETCHES, len(known) // shortest) // 2 * 2
    if count < _LEAST_STRETCHES:
        raise TooShortError(f"intervals for this model need {_LEAST_STRETCHES * shortest:,} values")
    cuts = known[np.arange(1, count) * len(known) // count]
    halves = [np.sort(generator.permutation(count)[: count // 2]) for _ in range(resamples)]
    shared = (density, np.split(density.data, cuts), statistic)
    estimates = np.ma.masked_invalid(list(run.map(_on_half, shared, halves, "resampling")))
    finite = estimates.count(axis=0)
    freedom = 1 / (1 / np.maximum(finite - 1, 1) + 1 / (count - 1))
    widths = stdtrit(freedom, 0.975) * estimates.std(axis=0, ddof=1).filled(np.nan)
    return np.where(finite >= 0.75 * resamples, widths, np.nan)


def _on_half(shared: tuple[Density, list[FloatArray], Statistic], half: IntArray) -> FloatArray:
    density, stretches, statistic = shared
    parts = []
    for index in half:
        parts += [stretches[index]] if index + 1 in half else [stretches[index], np.array([np.nan])]
    return statistic(refit(density, np.concatenate(parts)))
