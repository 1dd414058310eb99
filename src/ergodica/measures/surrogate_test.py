"""Does a statistic tell a series from surrogates that obey a null hypothesis?"""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.fft import prev_fast_len

from ergodica.arrays import FloatArray, Seed, stretches
from ergodica.checks import MAX_COORDINATES, MAX_SURROGATES, one_of, random_generator, whole_number
from ergodica.compute.blas import serial_blas
from ergodica.compute.blocks import SERIAL, Run
from ergodica.dimension.distances import count_shells, distances_of
from ergodica.dimension.plan import Plan, make_plan
from ergodica.errors import InputError
from ergodica.measures import ranking
from ergodica.measures.catalogue import Function, Measure, Statistic, chosen_statistic
from ergodica.measures.inputs import DIM
from ergodica.results import Result, result
from ergodica.series.latent import normal_scores
from ergodica.series.series import Data, Series
from ergodica.series.surrogates import NULL_HYPOTHESES, Draw, surrogate_maker

SLOPE = "slope of the correlation integral"

_CLOSE_SHARE = 0.01  # of the pairs, whose distances make the statistic
_CLOSE_PAIRS = 4000
_LEAST_TRIMMED = 40  # values in a stretch
_LENGTHS_TRIED = 48


@result
class SurrogateTest(Result):
    """The outcome of a test against surrogates.

    Attributes:
        p_value: (1 + surrogates at least as extreme as the data) / (1 + surrogates).
        statistic: The data's statistic. By default it is the slope of the Gaussian-kernel
            correlation integral where that is 0.01, which is no estimate of the dimension.
        surrogate_statistics: The same for each surrogate.
        conclusion: What the outcome shows, and what it does not.
        name: What the statistic is.
        kind: The kind of surrogate.
    """

    p_value: float
    statistic: float
    surrogate_statistics: FloatArray
    conclusion: str
    name: str = SLOPE
    kind: str = "iaaft"

    headline = ("p_value", "statistic", "z_score", "conclusion")
    derived = ("z_score",)

    @property
    def z_score(self) -> float | None:
        """(statistic − surrogates' mean) / their standard deviation; None if they do not vary."""
        return ranking.z_score(self.statistic, self.surrogate_statistics)


def surrogate_test(
    x: Data,
    *,
    statistic: str | Function | None = None,
    kind: str | None = None,
    alternative: str | None = None,
    n: int = 99,
    dim: int | None = None,
    delay: int | None = None,
    theiler: int | None = None,
    rng: Seed = 0,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = False,
) -> SurrogateTest:
    """Rank a statistic of a series among those of `n` surrogates (Theiler et al. 1992).

    The kind of surrogate sets the question. "linear" and "iaaft" ask whether the series is more
    than a monotonic transform of stationary linear Gaussian noise; "shuffle", whether it has any
    order in time; "cycle", whether one turn of an oscillation bears on the next. Rejection shows
    that the hypothesis is wrong, and never that the series is chaotic.

    Args:
        x: A scalar series, with NaN for gaps.
        statistic: A measure's name, such as "sample_entropy" or "recurrence_determinism", or a
            function from an (N,) array to a number. By default, the local slope of the correlation
            integral of the normal scores, which needs 200 values.
        kind: As in `surrogate`. By default "linear", or "iaaft" with the default statistic. For
            "iaaft", up to a fifth of the series is first trimmed so that its ends match.
        alternative: "less", "greater" or "two-sided": where the data's statistic lies if the
            hypothesis is wrong. By default the measure's own side, and "two-sided" for a function.
        n: The number of surrogates; the least p-value is 1 / (n + 1).
        dim: The embedding dimension: 5 for the default statistic, and otherwise the measure's own.
        delay: For the default statistic it is chosen on the data and kept for the surrogates.
        theiler: The Theiler window, which is chosen in the same way.
        rng: A seed or generator for the surrogates.
        workers: Threads; by default one for each core. The result does not depend on it.
        executor: A `concurrent.futures` executor or a Dask client to run on instead.
        progress: Show progress bars on a terminal.

    Returns:
        `p_value`, `z_score` and a `conclusion`, with the statistics behind them.

    Raises:
        InputError: If the statistic is undefined for this series, or an option cannot be used.

    Example:
        >>> import ergodica as eg
        >>> henon = eg.generate("henon", 500, rng=0)[:, 0]
        >>> eg.surrogate_test(henon, statistic="prediction_error", n=19).p_value
        0.05
    """
    run, generator = Run(workers, executor, progress), random_generator(rng)
    n = whole_number("the number of surrogates", n, most=MAX_SURROGATES)
    usual = "iaaft" if statistic is None else "linear"
    kind = one_of("kind", usual if kind is None else kind, NULL_HYPOTHESES)
    if alternative is not None:
        alternative = one_of("alternative", alternative, ranking.ALTERNATIVES)
    series = Series.of_one_column(x).require_even()
    embedding = {"dim": dim, "delay": delay, "theiler": theiler}
    with serial_blas():
        if statistic is None:
            measure, plan = _slope_measure(series, dim, delay, theiler)
            settings, notes = {**plan.settings, "dim": plan.dims[0]}, plan.notes
        else:
            measure = _with_options(chosen_statistic(statistic), embedding)
            settings, notes = dict(measure.options), ()
        ((name, side),) = measure.columns.items()
        compared, draw, trimmed = prepare(series, kind)
        (own,), reason, _ = measure.on(run).evaluate(compared)
        if math.isnan(own):
            raise InputError(
                "too few distinct delay vectors are left to compare with surrogates"
                if statistic is None
                else f"{name} is undefined for this series. {reason}"
            )
        others = ranking.surrogate_statistics(draw, [measure], n, generator, run)[:, 0]
    alternative = alternative or side.alternative
    p_value = ranking.rank_p_value(ranking.extremeness(own, others, alternative))
    return SurrogateTest(
        p_value=p_value,
        statistic=own,
        surrogate_statistics=others,
        conclusion=ranking.conclusion(p_value, n, kind, series.quality.drifts),
        name=name,
        kind=kind,
        settings={"n": n, **settings, "alternative": alternative},
        notes=(*series.quality.notes, *notes, *trimmed),
    )


def prepare(series: Series, kind: str) -> tuple[Series, Draw, tuple[str, ...]]:
    """Return the series to compare with its surrogates, what draws those, and any note on trimming.

    IAAFT takes a series to be periodic, so a jump between its ends would roughen its surrogates.
    """
    whole = series.quality.count
    if kind == "iaaft" and not series.quality.constant:
        series = Series.as_given(_with_matched_ends(series.values[:, 0]))
    left_out = whole - series.quality.count
    note = f"To match its ends for IAAFT, the test left out {left_out:,} of the {whole:,} values."
    return series, surrogate_maker(series, kind), (note,) if left_out else ()


def _with_options(measure: Measure, options: dict[str, int | None]) -> Measure:
    given = {name: value for name, value in options.items() if value is not None}
    if refused := [name for name in given if not measure.takes(name)]:
        raise InputError(f"{refused[0]} does not apply to {measure.name}")
    return replace(measure, options=given)


def _slope_measure(
    series: Series, dim: int | None, delay: int | None, theiler: int | None
) -> tuple[Measure, Plan]:
    dim = DIM if dim is None else whole_number("dim", dim, least=2, most=MAX_COORDINATES)
    delay = None if delay is None else whole_number("delay", delay)
    theiler = None if theiler is None else whole_number("theiler", theiler, least=0)
    plan = make_plan(series, (dim,), delay, theiler)
    return Measure(SLOPE, partial(_slope, plan), (Statistic("value", SLOPE, "less"),)), plan


def _slope(plan: Plan, values: FloatArray) -> float:
    """The kernel slope where the integral reaches a fixed share of the pairs that are not tied."""
    plan = replace(plan, series=normal_scores(values)[:, None], step=0.0)
    radii, shells = count_shells(plan, _CLOSE_PAIRS, SERIAL)
    distances = distances_of(radii, shells, 0)
    shares = distances.shares[1:]
    if not shares.any():
        return np.nan
    squares = np.square(distances.middles[1:] / radii[:, None])
    kernel = np.exp(-np.minimum(squares, 100))
    integral = kernel @ shares
    slopes = (2 * squares * kernel) @ shares / integral
    return float(np.interp(np.log(_CLOSE_SHARE * shares.sum()), np.log(integral), slopes))


def _with_matched_ends(values: FloatArray) -> FloatArray:
    """Blank up to a fifth of each stretch, at its ends, so that its end runs on into its start."""
    trimmed = values.copy()
    for stretch in stretches(values):
        record = trimmed[stretch]
        if len(record) >= _LEAST_TRIMMED:
            scaled = record / (np.abs(record).max() or 1.0)
            _, start, length = min(_best_start(scaled, size) for size in _fast_lengths(len(record)))
            record[:start] = record[start + length :] = np.nan
    return trimmed


def _fast_lengths(whole: int) -> list[int]:
    """Lengths a little under `whole` with small factors: others transform ten times slower."""
    lengths = [prev_fast_len(whole - 2)]
    while len(lengths) < _LENGTHS_TRIED and (size := prev_fast_len(lengths[-1] - 1)) >= 0.8 * whole:
        lengths.append(size)
    return lengths


def _best_start(record: FloatArray, length: int) -> tuple[float, int, int]:
    """Return the least jump and kink between the ends of a piece, its start, and its length."""
    late, early = record[length:], record[: len(record) - length]
    jump = late - early
    mismatch = np.square(jump[:-1]) + np.square(np.diff(jump))
    return float(mismatch.min()), int(mismatch.argmin()), length
