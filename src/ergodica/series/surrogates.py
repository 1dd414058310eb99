"""Surrogate series: like the data in what a null hypothesis keeps, and otherwise random."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np

from ergodica.arrays import FloatArray, Seed, stretches
from ergodica.checks import one_of, random_generator, whole_number
from ergodica.compute.blas import serial_blas
from ergodica.series.autoregression import Whitening
from ergodica.series.cycles import Cycles
from ergodica.series.latent import latent_noise, normal_scores
from ergodica.series.series import Data, Series
from ergodica.series.units import without_units

Draw: TypeAlias = Callable[[np.random.Generator], FloatArray]

NULL_HYPOTHESES = {
    "linear": "a monotonic transform of stationary linear Gaussian noise",
    "iaaft": "a monotonic transform of stationary linear Gaussian noise",
    "shuffle": "a sequence of independent values",
    "cycle": "an oscillation whose cycles are independent of each other",
}
"""The kinds of surrogate, and what each takes the series to be."""

_ITERATIONS = 100
_TAIL = 0.01  # of the values at either end, whose slope carries the rising function beyond them
_WIDER = 1.25  # a factor on the spread, which exponentials of linear noise stay within


def surrogate(
    x: Data, *, kind: str = "iaaft", rng: Seed = None, iterations: int = _ITERATIONS
) -> FloatArray:
    """Return a random series that shares some properties of `x`, with its gaps in place.

    - "iaaft" keeps the values exactly and the power spectrum nearly. From a shuffle, the Fourier
      amplitudes and the values are imposed in turn (Schreiber and Schmitz 1996).
    - "linear" nearly keeps the spectrum and the distribution of the values. It is linear Gaussian
      noise with random phases (Theiler et al. 1992), under a fitted monotonic transform.
      Where outliers defeat that transform, the data's own values take the order of the noise.
    - "shuffle" keeps the values alone.
    - "cycle" keeps each turn of an oscillation whole, and shuffles the turns (Theiler 1995).

    Args:
        x: A scalar series, with NaN for gaps.
        kind: One of the above.
        rng: A seed or generator.
        iterations: For "iaaft", the most rounds; it stops when the spectrum stops improving.

    Returns:
        An (N,) array.

    Raises:
        InputError: If the data are not one column of numbers, or "cycle" finds no cycle.

    Example:
        >>> import ergodica as eg
        >>> sorted(eg.surrogate([3, 1, 2], kind="shuffle").tolist())
        [1.0, 2.0, 3.0]
    """
    series = Series.of_one_column(x).require_even().warn()
    kind = one_of("kind", kind, NULL_HYPOTHESES)
    iterations = whole_number("iterations", iterations, most=100_000)
    generator = random_generator(rng)
    if kind == "iaaft":
        return _iaaft_of_stretches(series.values[:, 0], generator, iterations)
    return surrogate_maker(series, kind)(generator)


def surrogate_maker(series: Series, kind: str) -> Draw:
    """Return what draws surrogates of a scalar series for a test, having fitted what they share.

    "iaaft" here keeps the spectrum of the latent noise. That of skewed or rounded values themselves
    gives rougher surrogates, and a test would reject linear noise (Kugiumtzis 1999).
    """
    values = series.values[:, 0]
    if kind == "shuffle" or series.quality.count < 2 or series.quality.constant:
        return partial(_shuffled, values)
    free, known = without_units(series), ~np.isnan(values)
    own, ordered = free.values[:, 0], np.sort(values[known])
    in_units = partial(_in_units, free.step == 1, (np.sort(own[known]), ordered))
    with serial_blas():
        if kind == "cycle":
            return partial(in_units, Cycles.of(own).shuffled)
        noise, smooth = latent_noise(own)
    if kind == "iaaft":
        return partial(_by_rank, partial(_iaaft_of_stretches, noise), ordered)
    draw = partial(_random_phases, noise, Whitening.fit(noise))
    function = np.sort(noise[known]), np.sort(own[known])
    # Ranks would roughen a smooth series, so they serve only where the function cannot.
    if _has_outliers(*function, smooth):
        return partial(_by_rank, draw, ordered)
    return partial(in_units, partial(_by_function, draw, function))


def _has_outliers(noise: FloatArray, values: FloatArray, smooth: bool) -> bool:
    """Whether the function between these rising values would not keep the spread of the second."""
    # A spline squeezes outliers into a thin slice of the noise, which normal noise then overruns.
    if smooth:
        normal = _through(normal_scores(noise) * noise.std(), noise, values, _TAIL)
        return bool(normal.std() > _WIDER * values.std())
    # Normal scores give them their due, but chance decides how many a surrogate has.
    usual = np.clip(values, *np.quantile(values, [_TAIL, 1 - _TAIL]))
    return bool(values.std() > _WIDER * usual.std())


def _by_rank(draw: Draw, ordered: FloatArray, generator: np.random.Generator) -> FloatArray:
    """Return the data's own values, in the order of a draw."""
    values = draw(generator)
    values[np.argsort(values)[: len(ordered)]] = ordered
    return values


def _by_function(
    draw: Draw, function: tuple[FloatArray, FloatArray], generator: np.random.Generator
) -> FloatArray:
    """Return a draw of noise, seen through the function that joins two sets of rising values."""
    noise = draw(generator)
    return _through(noise - np.nanmean(noise), *function, _TAIL)


def _in_units(
    whole: bool, units: tuple[FloatArray, FloatArray], draw: Draw, generator: np.random.Generator
) -> FloatArray:
    """Draw in the series' own units, round as it was rounded, and return to the given units."""
    values = draw(generator)
    return _through(np.rint(values) if whole else values, *units, 1)


def _shuffled(values: FloatArray, generator: np.random.Generator) -> FloatArray:
    shuffled, known = values.copy(), ~np.isnan(values)
    shuffled[known] = generator.permutation(values[known])
    return shuffled


def _random_phases(
    noise: FloatArray, whitening: Whitening, generator: np.random.Generator
) -> FloatArray:
    """Return noise whose innovations have the Fourier amplitudes of another's.

    Innovations are white, so neither a jump between the series' ends nor a gap leaks into them.
    """
    own = whitening.innovations(noise)
    # The phases of white noise are uniform, and real where they must be.
    phases = np.fft.rfft(generator.standard_normal(len(own)))
    spectrum = np.abs(np.fft.rfft(own)) * phases / np.abs(phases)
    return whitening.values(np.fft.irfft(spectrum, len(own)), noise)


def _through(values: FloatArray, x: FloatArray, y: FloatArray, share: float) -> FloatArray:
    """Interpolate between rising points, and go on beyond them at the slope of the last `share`."""
    mapped, reach = np.interp(values, x, y), min(int(share * len(x)) + 4, len(x) - 1)
    for end, inner, beyond in ((0, reach, values < x[0]), (-1, -1 - reach, values > x[-1])):
        if x[end] != x[inner]:
            mapped[beyond] += (values[beyond] - x[end]) * (
                (y[end] - y[inner]) / (x[end] - x[inner])
            )
    return mapped


def _iaaft_of_stretches(
    values: FloatArray, generator: np.random.Generator, iterations: int = _ITERATIONS
) -> FloatArray:
    values = values.copy()
    for stretch in stretches(values):
        values[stretch] = _iaaft(values[stretch], generator, iterations)
    return values


def _iaaft(values: FloatArray, generator: np.random.Generator, iterations: int) -> FloatArray:
    ordered = np.sort(values)
    low, half_range = ordered[0] / 2, ordered[-1] / 2 - ordered[0] / 2
    if half_range == 0:
        return values
    levels = (ordered / 2 - low) / half_range
    amplitudes = np.abs(np.fft.rfft((values / 2 - low) / half_range))
    ranking = generator.permutation(len(values))
    current, last_misfit = np.empty(len(values)), np.inf
    for _ in range(iterations):
        current[ranking] = levels
        spectrum = np.fft.rfft(current)
        size = np.abs(spectrum)
        misfit = float(np.square(size - amplitudes).sum())
        if misfit > 0.995 * last_misfit:
            break
        last_misfit = misfit
        spectrum *= amplitudes / np.maximum(size, 1e-100)
        ranking = np.argsort(np.fft.irfft(spectrum, len(values)))
    current[ranking] = ordered
    return current
