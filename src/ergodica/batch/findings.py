"""What is worked out for each row of a batch."""

import hashlib
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import ergodica
from ergodica.arrays import FloatArray
from ergodica.batch.rows import DENSITY, DIMENSION, EXPONENT, PLACE, READING, STATUS, Row, refusal
from ergodica.compute.blas import serial_blas
from ergodica.compute.blocks import Run
from ergodica.dimension.estimate import correlation_dimension
from ergodica.errors import InputError
from ergodica.measures.catalogue import Measure
from ergodica.measures.table import measure_series
from ergodica.report.measures import reason_lines
from ergodica.results import plain
from ergodica.series.series import Series
from ergodica.series.values import present, standardise


@dataclass(frozen=True)
class Question:
    """What is asked of each row.

    Attributes:
        dimension: The options of `correlation_dimension`, or None to leave it out.
        density: Whether the density's figures are wanted.
        exponent: Whether the verdict on chaos is, with its exponent.
        measures: The measures, tested against so many `surrogates` of this `kind`.
    """

    dimension: dict[str, Any] | None
    density: bool
    measures: tuple[Measure, ...] = field(default=(), repr=False)
    surrogates: int = 0
    kind: str = "linear"
    exponent: bool = False
    _run_name: str = field(default_factory=lambda: uuid.uuid4().hex, repr=False)

    def __post_init__(self) -> None:
        # Too short to analyse, but a bad option is refused here and not in every row.
        if self.dimension is not None:
            correlation_dimension([0.0, 1.0], **self.dimension)
        names = [*PLACE, *self._own_columns(), *READING, *(name for name, _ in self._measured())]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise InputError(f"the table already has a column {repeated[0]}; rename the function")

    @property
    def columns(self) -> dict[str, type]:
        """The names and types of an answer's cells."""
        return self._own_columns() | dict(self._measured())

    @property
    def has_users_code(self) -> bool:
        """Whether a measure is the user's own function."""
        return not all(measure.source for measure in self.measures)

    def fingerprint(self, series: Series) -> str:
        """Return a name for the answer that changes with the samples, options and version.

        No one can tell whether a user's function has changed, so its rows serve this run alone.
        """
        measures = self._run_name if self.has_users_code else list(self.columns)
        about = ergodica.__version__, self, measures, series.values.shape, series.uneven
        digest = hashlib.sha256(repr((about, series.omissions)).encode())
        digest.update(series.values.tobytes())
        return digest.hexdigest()[:24]

    def answer(self, series: Series, run: Run) -> Row:
        """Return the cells for one series. One that cannot be analysed gets its reason."""
        series, run = Series.of(series), replace(run, progress=False)
        row: Row = {"count": len(present(series.values))}
        # Each part of the work, with the column for the reason if it is refused.
        parts = (
            (True, partial(_dimension_cells, self.dimension), ""),
            (self.exponent, _exponent_cells, "chaos_reason"),
            (self.density, _density_cells, "density_notes"),
            (self.measures, self._measure_cells, "measure_notes"),
        )
        with serial_blas():
            for wanted, cells, refused in parts:
                try:
                    row |= cells(series, run) if wanted else {}
                except InputError as error:
                    row |= {refused: str(error)} if refused else refusal(error)
        return {
            name: None if row.get(name) in (None, "") else kind(row[name])
            for name, kind in self.columns.items()
        }

    def _own_columns(self) -> dict[str, type]:
        first = STATUS if self.dimension is None else DIMENSION
        return first | (EXPONENT if self.exponent else {}) | (DENSITY if self.density else {})

    def _measured(self) -> list[tuple[str, type]]:
        ends = ("", "_z", "_p") if self.surrogates else ("",)
        names = [name + end for each in self.measures for name in each.columns for end in ends]
        numbers = [(name, float) for name in names + ["surrogate_p"] * bool(self.surrogates)]
        return [*numbers, ("measure_notes", str)] if self.measures else []

    def _measure_cells(self, series: Series, run: Run) -> Row:
        measures = [
            each if each.source else replace(each, function=partial(_guarded, each.function))
            for each in self.measures
        ]
        table = measure_series(series, measures, self.surrogates, self.kind, 0, run)
        untested = [table.conclusion] if table.p_value is None else []
        return {
            **table.values,
            **{f"{name}_z": score for name, score in table.z_scores.items()},
            **{f"{name}_p": p_value for name, p_value in table.p_values.items()},
            "surrogate_p": table.p_value,
            "measure_notes": " ".join([*reason_lines(table), *untested]).strip(),
        }


def _guarded(function: Callable[[FloatArray], Any], values: FloatArray) -> Any:
    """One row on which a user's function fails must not stop the others."""
    try:
        return function(values)
    except Exception as error:
        raise InputError(f"it raised {type(error).__name__}: {error}") from error


def _dimension_cells(options: dict[str, Any] | None, series: Series, run: Run) -> Row:
    if options is None:
        return {"notes": " ".join(series.notes)}
    estimate = correlation_dimension(series, **options, **vars(run))
    low, high = estimate.interval or (None, None)
    cells = {name: getattr(estimate, name, None) for name in DIMENSION if name != "count"}
    return cells | {"interval_low": low, "interval_high": high, "notes": " ".join(estimate.notes)}


def _exponent_cells(series: Series, run: Run) -> Row:
    found = ergodica.lyapunov(series, **vars(run))
    low, high = plain(found.interval) or (None, None)
    return dict(zip(EXPONENT, (found.verdict, found.value, low, high, found.reason), strict=True))


def _density_cells(series: Series, run: Run) -> Row:
    # Imported here so that a batch of dimensions does not wait for the solvers to load.
    from ergodica.exponents.summary import summarise_dynamics

    # In the data's units, the entropy rate would mostly measure the amplitude.
    scores = standardise(series.values)[0] if series.quality.count else series.values
    density = ergodica.invariant_density(replace(series, values=scores), **vars(run))
    summary = summarise_dynamics(density)
    return {
        "density_order": density.order,
        "density_delay": density.delay,
        "lyapunov_exponent": summary.exponents[0]["sample"].value if summary.exponents else None,
        "entropy_rate": summary.entropy_rate["sample"].value,
        "mutual_information": summary.mutual_information.value,
        "mixing_time": summary.mixing_time["sample"].value,
        "density_notes": " ".join((summary.meaning, *summary.notes)),
    }
