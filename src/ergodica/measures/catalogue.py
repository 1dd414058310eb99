"""The list of measures. One that joins it reaches the command, batches, surrogates and reports."""

import inspect
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, TypeAlias

from ergodica.checks import one_of
from ergodica.compute.blocks import Run
from ergodica.errors import InputError
from ergodica.measures.dfa import dfa
from ergodica.measures.effective_dimension import effective_dimension
from ergodica.measures.permutation_entropy import permutation_entropy
from ergodica.measures.prediction_error import prediction_error
from ergodica.measures.recurrence import recurrence
from ergodica.measures.sample_entropy import sample_entropy
from ergodica.series.series import Series

Function: TypeAlias = Callable[..., Any]
Choice: TypeAlias = str | Function | Iterable[str | Function] | Mapping[str, Function]
"""Measures: "all", names with commas between, functions of a series, or a dict that names them."""


@dataclass(frozen=True)
class Statistic:
    """One number of a measure's result.

    Attributes:
        field: The attribute that holds it.
        meaning: What it is, in a phrase.
        alternative: Where structure puts it among surrogates: "less", "greater" or "two-sided".
    """

    field: str
    meaning: str
    alternative: str = "two-sided"


@dataclass(frozen=True)
class Measure:
    """A function of a series, and the numbers to take from its result.

    Attributes:
        source: The citation, as it stands in a text. A user's function has none, and gets an array.
        options: Keywords for the function.
    """

    name: str
    function: Function
    statistics: tuple[Statistic, ...]
    source: str = ""
    options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def columns(self) -> dict[str, Statistic]:
        """Each number by its name: the measure's own for its value, with a suffix for others."""
        return {
            self.name if each.field == "value" else f"{self.name}_{each.field}": each
            for each in self.statistics
        }

    def takes(self, option: str) -> bool:
        """Whether this is one of the package's measures, and has such an option."""
        return bool(self.source) and option in inspect.signature(self.function).parameters

    def on(self, run: Run) -> "Measure":
        """Return the measure set to run in this place."""
        taken = {name: value for name, value in vars(run).items() if self.takes(name)}
        return replace(self, options={**self.options, **taken})

    def evaluate(self, series: Series) -> tuple[list[float], str, str]:
        """Return the numbers, with NaN for the undefined, and the reason for those and its code."""
        values = series.values[:, 0] if series.columns == 1 else series.values
        found = self.function(series if self.source else values.copy(), **self.options)
        numbers = [self._number(getattr(found, each.field, found)) for each in self.statistics]
        if not any(map(math.isnan, numbers)):
            return numbers, "", ""
        reason = getattr(found, "reason", "") or "The function gave no finite number."
        return numbers, reason, getattr(found, "reason_code", "") or "not-finite"

    def _number(self, value: object) -> float:
        if getattr(value, "size", None) == 1:
            value = value.item()  # type: ignore[attr-defined]
        if value is not None and not isinstance(value, Real):
            raise InputError(f"{self.name} must return one number, not {type(value).__name__}")
        return float(value) if value is not None and math.isfinite(value) else math.nan


def _measure(function: Function, source: str, meaning: str, side: str, *more: Statistic) -> Measure:
    return Measure(function.__name__, function, (Statistic("value", meaning, side), *more), source)


MEASURES = {
    measure.name: measure
    for measure in (
        _measure(sample_entropy, "Richman and Moorman 2000", "irregularity, in nats", "less"),
        _measure(permutation_entropy, "Bandt and Pompe 2002", "1 for white noise", "less"),
        _measure(
            dfa, "Peng et al. 1994", "0.5 for white noise, 1.5 for a random walk", "two-sided"
        ),
        _measure(
            effective_dimension,
            "Grassberger and Procaccia 1983",
            "a slope of C(r); not a dimension",
            "less",
        ),
        _measure(
            prediction_error, "Farmer and Sidorowich 1987", "1 is no better than the mean", "less"
        ),
        _measure(
            recurrence,
            "Marwan et al. 2007",
            "share of pairs that recur",
            "greater",
            Statistic("determinism", "share of those on diagonal lines", "greater"),
            Statistic("laminarity", "share of those on vertical lines"),
        ),
    )
}


def chosen_measures(choice: Choice) -> tuple[Measure, ...]:
    """Return the measures that a `measures=` option asks for, in its order."""
    if isinstance(choice, Mapping):
        chosen = [users_measure(function, str(name)) for name, function in choice.items()]
    else:
        items = choice if isinstance(choice, Iterable) and not isinstance(choice, str) else [choice]
        chosen = [measure for item in items for measure in _measures_of(item)]
    distinct = [each for i, each in enumerate(chosen) if each not in chosen[:i]]
    names = [name for each in distinct for name in each.columns]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"two measures are called {repeated[0]}; name them in a dict")
    if not distinct:
        raise InputError("no measure was named")
    return tuple(distinct)


def chosen_statistic(choice: str | Function) -> Measure:
    """Return a measure cut down to the one number that a `statistic=` option asks for."""
    if not isinstance(choice, str):
        (measure,) = _measures_of(choice)
        return replace(measure, statistics=measure.statistics[:1])
    columns = {
        name: replace(measure, statistics=(statistic,))
        for measure in MEASURES.values()
        for name, statistic in measure.columns.items()
    }
    return columns[one_of("statistic", choice.replace("-", "_"), columns)]


def users_measure(function: Function, name: str = "") -> Measure:
    """Return a user's function of an array as a measure."""
    if not callable(function):
        raise InputError(f"a measure must be a name or a function, not {function!r}")
    own = getattr(getattr(function, "func", function), "__name__", "")
    name = name or (own if own.isidentifier() else "statistic")
    return Measure(name, function, (Statistic("value", "your function"),))


def _measures_of(item: str | Function) -> list[Measure]:
    if not isinstance(item, str):
        ours = [measure for measure in MEASURES.values() if measure.function is item]
        return ours or [users_measure(item)]
    names = [
        one_of("a measure", name.strip().replace("-", "_"), ("all", *MEASURES))
        for name in item.split(",")
        if name.strip()
    ]
    return [MEASURES[each] for name in names for each in (MEASURES if name == "all" else [name])]
