"""Several measures of one series at once, tested against the same surrogates."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import field, replace
from typing import Any

import numpy as np

from ergodica.arrays import FloatArray, Seed
from ergodica.checks import MAX_SURROGATES, one_of, random_generator, whole_number
from ergodica.compute.blocks import Run
from ergodica.errors import InputError
from ergodica.measures import ranking
from ergodica.measures.catalogue import Choice, Measure, chosen_measures
from ergodica.measures.surrogate_test import prepare
from ergodica.results import Result, result
from ergodica.series.series import Data, Series
from ergodica.series.surrogates import NULL_HYPOTHESES

_OVERVIEW_VALUES = 10_000  # about a second, with the surrogates


@result
class Measures(Result):
    """Measures of one series, each under its name.

    Attributes:
        values: Each measure with its default settings, or None if it is undefined.
        reasons: Why, for each that is undefined.
        z_scores: With surrogates: the distance from their mean, in their standard deviations.
        p_values: With surrogates: the rank p-value of each measure by itself.
        surrogate_values: With surrogates: their values.
        p_value: With surrogates: one p-value for all the measures together, or None.
        conclusion: What it shows, or why there was no test.
        reason_codes: The short code of each of `reasons`, for programs.
    """

    values: dict[str, float | None]
    reasons: dict[str, str]
    z_scores: dict[str, float | None] = field(default_factory=dict)
    p_values: dict[str, float] = field(default_factory=dict)
    surrogate_values: dict[str, FloatArray] = field(default_factory=dict)
    p_value: float | None = None
    conclusion: str = ""
    reason_codes: dict[str, str] = field(default_factory=dict)

    headline = ("values", "p_value")
    bulky = ("surrogate_values",)

    def table(self) -> dict[str, Any]:
        """Return a row for each measure."""
        names = list(self.values)
        columns: dict[str, Mapping[str, float | None]] = {"value": self.values}
        if self.p_values:
            columns |= {"z_score": self.z_scores, "p_value": self.p_values}
        return {
            "measure": names,
            **{key: np.array([*map(by.get, names)], float) for key, by in columns.items()},
            "reason": [self.reasons.get(name, "") for name in names],
        }

    def validate(self) -> None:
        """Raise ValueError unless each test is of a measure that has a value."""
        tested = self.surrogate_values.keys()
        if self.p_values.keys() != tested or any(self.values[name] is None for name in tested):
            raise ValueError("the tests do not match the measures")


def measure(
    x: Data,
    measures: Choice = "all",
    *,
    surrogates: int = 0,
    kind: str = "linear",
    rng: Seed = 0,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = False,
) -> Measures:
    """Return several measures of a series with their default settings, and test them if asked.

    Each is ranked among the same surrogates, as in `surrogate_test`. One of eight measures would
    often pass 5% by chance, so the joint `p_value` ranks the most extreme standard score of the
    data among the most extreme of each surrogate (Westfall and Young 1993).

    Args:
        x: A series, with NaN for gaps.
        measures: "all", or a list of names and functions of an array, or a dict of such functions.
        surrogates: How many surrogates to test against; 0 for no test.
        kind: Their kind, as in `surrogate`.
        rng: A seed or generator for them.
        workers: Threads; by default one for each core. The result does not depend on it.
        executor: A `concurrent.futures` executor or a Dask client to run on instead.
        progress: Show progress bars on a terminal.

    Returns:
        `values` by name, with None and an entry in `reasons` for any that is undefined.

    Raises:
        InputError: If the data are not numbers, or an option cannot be used.

    Example:
        >>> import ergodica as eg
        >>> eg.measure([0, 1, 3] * 100, "sample_entropy,prediction_error").values
        {'sample_entropy': 0.0, 'prediction_error': 0.0}
    """
    run = Run(workers, executor, progress)
    surrogates = whole_number("surrogates", surrogates, least=0, most=MAX_SURROGATES)
    kind, generator = one_of("kind", kind, NULL_HYPOTHESES), random_generator(rng)
    return measure_series(Series.of(x), chosen_measures(measures), surrogates, kind, generator, run)


def overview(series: Series, surrogates: int, **where: Any) -> Measures | None:
    """Return every measure for a report, tested, at a bounded cost; None if none is defined."""
    if series.columns > 1:
        return None
    part = series if series.uneven else series.excerpts(_OVERVIEW_VALUES, "the measures")
    table = measure(part, surrogates=max(surrogates, ranking.LEAST_SURROGATES), **where)
    notes = part.omissions[len(series.omissions) :]  # the rest are the analysis's own
    return replace(table, notes=notes) if len(table.reasons) < len(table.values) else None


def measure_series(
    series: Series, measures: Sequence[Measure], surrogates: int, kind: str, rng: Seed, run: Run
) -> Measures:
    """Return what `measure` does, for options that are already checked."""
    values, reasons, codes = _evaluated(series, measures, run)
    usable = [each for each in measures if any(name not in reasons for name in each.columns)]
    tests: dict[str, Any] = {}
    if surrogates and usable:
        try:
            tests = _tests(series, usable, values, surrogates, kind, rng, run)
        except InputError as error:
            tests = {"conclusion": f"There is no surrogate test: {error}."}
    return Measures(
        values={name: None if name in reasons else value for name, value in values.items()},
        reasons=reasons,
        reason_codes=codes,
        notes=(*series.notes, *tests.pop("notes", ())),
        **tests,
        settings={"surrogates": surrogates, "kind": kind} if surrogates else {},
    )


def _evaluated(
    series: Series, measures: Sequence[Measure], run: Run
) -> tuple[dict[str, float], dict[str, str], dict[str, str]]:
    values, reasons, codes = {}, {}, {}
    for each in measures:
        try:
            numbers, reason, code = each.on(run).evaluate(series)
        except InputError as error:
            numbers, reason, code = [math.nan] * len(each.columns), f"Refused: {error}.", "refused"
        for name, number in zip(each.columns, numbers, strict=True):
            values[name] = number
            if math.isnan(number):
                reasons[name], codes[name] = reason, code
    return values, reasons, codes


def _tests(
    series: Series,
    measures: Sequence[Measure],
    values: dict[str, float],
    n: int,
    kind: str,
    rng: Seed,
    run: Run,
) -> dict[str, Any]:
    compared, draw, trimmed = prepare(Series.of_one_column(series), kind)
    own = values if compared is series else _evaluated(compared, measures, run)[0]
    statistics = {name: each for measure in measures for name, each in measure.columns.items()}
    table = ranking.surrogate_statistics(draw, measures, n, rng, run)
    others = {
        name: column.copy()
        for name, column in zip(statistics, table.T, strict=True)
        if not math.isnan(own[name] + values[name])
    }
    if not others:
        raise InputError("the measures are undefined once the ends of the series are matched")
    scores = {
        name: ranking.extremeness(own[name], column, statistics[name].alternative)
        for name, column in others.items()
    }
    p_value = ranking.rank_p_value(np.fmax.reduce(list(scores.values())))
    return {
        "z_scores": {name: ranking.z_score(own[name], column) for name, column in others.items()},
        "p_values": {name: ranking.rank_p_value(each) for name, each in scores.items()},
        "surrogate_values": others,
        "p_value": p_value,
        "notes": trimmed,
        "conclusion": ranking.conclusion(p_value, n, kind, series.quality.drifts),
    }
