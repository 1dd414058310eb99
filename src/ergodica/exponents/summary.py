"""What follows from a density, gathered with its units and its meaning."""

import math
from typing import Any

import numpy as np
from scipy.special import stdtrit

from ergodica.arrays import FloatArray, IntArray, Seed
from ergodica.checks import positive_number, random_generator, whole_number
from ergodica.compute.blocks import Run
from ergodica.density.chain import chain_of
from ergodica.density.estimate import refit
from ergodica.density.information import entropy_rate, mutual_information
from ergodica.density.result import Density
from ergodica.density.spectral import Spectrum, spectrum
from ergodica.errors import TooShortError
from ergodica.exponents.lyapunov import lyapunov
from ergodica.exponents.of_density import find_exponents
from ergodica.exponents.result import LyapunovExponent
from ergodica.results import Result, result

_LEAST_RESAMPLES = 8  # fewer leave the width of an interval uncertain by over a quarter
_MOST_STRETCHES = 32  # more would be shorter, and less independent
_LEAST_STRETCHES = 6  # they can be halved in 20 ways
_LEAST_STEPS = 20  # in a stretch, beyond one past


@result
class Quantity(Result):
    """A number with its unit.

    Attributes:
        value: The estimate.
        unit: Such as "nats per sample".
        interval: (low, high) at 95%, where there is one.
    """

    value: float
    unit: str
    interval: tuple[float, float] | None = None

    headline = ("value", "unit", "interval")

    def __str__(self) -> str:
        interval = " (95%: {:.3g} to {:.3g})".format(*self.interval) if self.interval else ""
        return f"{self.value:.3g} {self.unit}{interval}"


@result
class DynamicsSummary(Result):
    """The dynamical invariants of a model. A step is `delay` samples.

    The rates and the mixing time are each a dict from "step", "sample" and, given a sampling
    interval, "time" to a `Quantity` in that unit.

    Attributes:
        exponents: The Lyapunov exponents, largest first; empty where they would not be the
            system's.
        meaning: What the largest exponent says, or why there is none.
        mutual_information: Between values one step apart.
        entropy_rate: Differential, so it depends on the data's units.
        mixing_time: In which the slowest memory falls by a factor e; infinite if it never does.
        closed_classes: How many long-run laws the model has.
        delay: Samples in one step.
        sample_interval: The time between samples, if it was given.
    """

    exponents: tuple[dict[str, Quantity], ...]
    meaning: str
    mutual_information: Quantity
    entropy_rate: dict[str, Quantity]
    mixing_time: dict[str, Quantity]
    closed_classes: int
    delay: int
    sample_interval: float | None

    headline = ("largest_exponent", "meaning")

    @property
    def largest_exponent(self) -> str | None:
        """The largest exponent in words, in each unit that differs from the others."""
        return in_each_unit(self.exponents[0]) if self.exponents else None

    def __str__(self) -> str:
        return (
            f"Largest exponent: {self.largest_exponent or 'none'}. {self.meaning}\n"
            f"Mutual information at one step: {self.mutual_information}\n"
            f"Entropy rate: {in_each_unit(self.entropy_rate)}\n"
            f"Mixing time: {in_each_unit(self.mixing_time)}"
        )


def in_each_unit(quantities: dict[str, Quantity]) -> str:
    """Return a rate or a time in words, leaving out steps when they are single samples."""
    shown = dict(quantities)
    if shown["step"].value == shown["sample"].value:
        del shown["step"]
    return " = ".join(map(str, shown.values()))


def summarise_dynamics(
    density: Density,
    *,
    sample_interval: float | None = None,
    time_unit: str = "time unit",
    resamples: int = 0,
    rng: Seed = 0,
    exponent: LyapunovExponent | None = None,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = False,
) -> DynamicsSummary:
    """Return a model's exponents, mutual information, entropy rate and mixing time, with units.

    Args:
        density: A model of order 1 or more.
        sample_interval: The time between samples, for rates per unit of time.
        time_unit: The name of that unit in the singular, such as "second".
        resamples: 0, or how many times to refit the model on a random half of its stretches of
            time, for 95% bootstrap intervals on all but the exponents, which have their own; 30 is
            enough. They cover sampling error, and not the bias of smoothing.
        rng: Seeds the resampling.
        exponent: What `lyapunov` found for the density's series, if that is already known.
        workers: Threads for the refits; by default one for each core.
        executor: A `concurrent.futures` executor or a Dask client for the refits.
        progress: Whether to draw a progress bar on a terminal.

    Returns:
        A `DynamicsSummary`. Its exponents are those of `lyapunov_exponents`.

    Raises:
        InputError: For a density of state vectors, or a bad option.

    Example:
        >>> import ergodica as eg
        >>> density = eg.invariant_density(eg.generate("logistic", 500, rng=0), order=1)
        >>> round(eg.summarise_dynamics(density).exponents[0]["sample"].value, 2)
        0.69
    """
    run, generator = Run(workers, executor, progress), random_generator(rng)
    check_resamples(resamples)
    if sample_interval is not None:
        sample_interval = positive_number("sample_interval", sample_interval)
    order, slowest = chain_of(density).order, spectrum(density)
    exponents = find_exponents(density, exponent or lyapunov(density.data, **vars(run)))
    rates = [row for row in exponents.leading(order) if not math.isnan(row[0])]

    values = _statistics(density, slowest)
    widths = np.full(len(values), np.nan)
    if resamples:
        widths = _half_widths(density, resamples, generator, run)
    ends = np.column_stack((values, values - widths, values + widths))
    information, entropy, log_time = ends

    step_lengths = {"step": ("step", 1.0), "sample": ("sample", float(density.delay))}
    if sample_interval is not None:
        step_lengths["time"] = (time_unit, density.delay * sample_interval)

    def rate(numbers: FloatArray) -> dict[str, Quantity]:
        return {
            key: _quantity(numbers / length, f"nats per {unit}")
            for key, (unit, length) in step_lengths.items()
        }

    notes, meaning = list(slowest.notes), exponents.meaning
    if len(exponents.rows) > order and exponents.complete:
        meaning += (
            f" The exponents come from a map of order {len(exponents.rows)}, since the density's "
            "past is too short for them."
        )
    if exponents.noiseless:
        notes.append(
            "With next to no noise, the mutual information and the entropy rate reflect the "
            "model's resolution more than the system."
        )
    return DynamicsSummary(
        exponents=tuple(map(rate, rates)),
        meaning=meaning,
        mutual_information=_quantity(np.maximum(information, 0), "nats"),
        entropy_rate=rate(entropy),
        mixing_time={
            key: _quantity(np.exp(log_time) * length, f"{unit}s")
            for key, (unit, length) in step_lengths.items()
        },
        closed_classes=slowest.closed_classes,
        delay=density.delay,
        sample_interval=sample_interval,
        settings={"order": density.order, "resamples": resamples, "time_unit": time_unit},
        notes=tuple(notes),
    )


def check_resamples(resamples: int) -> None:
    """Refuse a number of resamples that is neither 0 nor enough for an interval."""
    if whole_number("resamples", resamples, least=0, most=10_000):
        whole_number("resamples", resamples, least=_LEAST_RESAMPLES)


def _statistics(density: Density, slowest: Spectrum) -> FloatArray:
    """Return the mutual information, the entropy rate and the ln of the mixing time."""
    log_time = math.log(slowest.mixing_time) if slowest.mixing_time else -math.inf
    return np.array([mutual_information(density), entropy_rate(density), log_time])


def _half_widths(
    density: Density, resamples: int, generator: np.random.Generator, run: Run
) -> FloatArray:
    """Return the half-widths of 95% intervals for those statistics; NaN where there is none.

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
    shared = (density, np.split(density.data, cuts))
    estimates = np.ma.masked_invalid(list(run.map(_on_half, shared, halves, "resampling")))
    finite = estimates.count(axis=0)
    freedom = 1 / (1 / np.maximum(finite - 1, 1) + 1 / (count - 1))
    widths = stdtrit(freedom, 0.975) * estimates.std(axis=0, ddof=1).filled(np.nan)
    return np.where(finite >= 0.75 * resamples, widths, np.nan)


def _on_half(shared: tuple[Density, list[FloatArray]], half: IntArray) -> FloatArray:
    density, stretches = shared
    parts = []
    for index in half:
        parts += [stretches[index]] if index + 1 in half else [stretches[index], np.array([np.nan])]
    refitted = refit(density, np.concatenate(parts))
    return _statistics(refitted, spectrum(refitted))


def _quantity(numbers: FloatArray, unit: str) -> Quantity:
    value, low, high = numbers.tolist()
    interval = (low, high) if math.isfinite(low) and math.isfinite(high) else None
    return Quantity(value=value, unit=unit, interval=interval)
