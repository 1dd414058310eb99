"""The whole job: data checks, the dimension, the exponent, the density and a model."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import ergodica
from ergodica.arrays import FloatArray
from ergodica.checks import MAX_SURROGATES, positive_number, whole_number
from ergodica.compute.blocks import Run, beside
from ergodica.density.estimate import invariant_density
from ergodica.density.grid import MOST_AXES
from ergodica.density.result import Density
from ergodica.dimension.estimate import correlation_dimension
from ergodica.dimension.result import DimensionEstimate
from ergodica.errors import InputError
from ergodica.exponents.lyapunov import lyapunov
from ergodica.exponents.reconciliation import reconciled
from ergodica.exponents.result import LyapunovExponent
from ergodica.exponents.summary import DynamicsSummary, check_resamples, summarise_dynamics
from ergodica.forecasting.backtest import Backtest, backtest_of, training_part
from ergodica.forecasting.calibration import TRAINING_SHARE, Calibration, calibrate
from ergodica.forecasting.forecast import forecast
from ergodica.forecasting.model_check import ModelCheck, check_runs, with_calibration
from ergodica.forecasting.result import Forecast
from ergodica.measures.ranking import LEVEL
from ergodica.measures.surrogate_test import SurrogateTest, surrogate_test
from ergodica.measures.table import Measures, overview
from ergodica.models.candidates import with_units
from ergodica.models.fitting import fit
from ergodica.models.model import Model
from ergodica.results import Result, result
from ergodica.series.quality import DataQuality
from ergodica.series.series import Data, Series

Part = TypeVar("Part")

_FORECAST_STEPS = 20
# Networks larger than this take most of `fit`'s time, and gain little within those steps.
_MOST_UNITS = 400
_MOST_AT_ONCE = 100_000  # values; with more, each part fills the cores, and their memory adds up


@result
class Analysis(Result):
    """Everything that ergodica can say about a series.

    A part that the data cannot support is None, and `omitted` gives the reason under its name.

    Attributes:
        values: The series, (N,) or (N, k), with missing-value codes turned into gaps.
        labels: Each column's name, with its unit.
        sample_interval: The time between samples, if known.
        time_unit: Its unit, or "".
        quality: The state of the data.
        dimension: The correlation dimension, or the verdict in its place.
        exponent: Whether it is chaotic, weighed against the other findings, and the exponent.
        surrogates: The surrogate test, if asked for.
        measures: If there is no dimension: numbers to compare, tested against linear noise.
        density: The invariant density.
        dynamics: Its exponents, mutual information, entropy rate and mixing time.
        check: The model's simulations and held-out forecasts, set against the data.
        forecast: The steps after the end of the series.
        model: The law of the next sample given the past. Its networks are smaller than `fit`'s.
        backtest: Its forecasts of the last 30% of the series, beside simple baselines.
    """

    values: FloatArray
    labels: tuple[str, ...]
    sample_interval: float | None
    time_unit: str
    quality: DataQuality
    dimension: DimensionEstimate
    surrogates: SurrogateTest | None
    density: Density | None
    dynamics: DynamicsSummary | None
    check: ModelCheck | None
    forecast: Forecast | None
    omitted: dict[str, str]
    model: Model | None = None
    backtest: Backtest | None = None
    measures: Measures | None = None
    exponent: LyapunovExponent | None = None

    headline = ("dimension", "density")
    bulky = ("values",)

    def __str__(self) -> str:
        return ergodica.summary(self)

    def _repr_html_(self) -> str:
        return ergodica.html_report(self, embedded=True)


def analyze(
    data: Data,
    *,
    sample_interval: float | None = None,
    dim: int | None = None,
    delay: int | None = None,
    theiler: int | None = None,
    order: int | None = None,
    surrogates: int = 0,
    resamples: int = 0,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = False,
) -> Analysis:
    """Check the data, estimate its dimension, exponent and density, and fit and test a model.

    Args:
        data: A series, state vectors, or a `Recording`, whose names and units are then kept.
        sample_interval: The time between samples, for rates per unit of time.
        dim: As in `correlation_dimension`. The surrogate test takes this and the next two too.
        delay: As in `correlation_dimension`. The exponent and the density choose their own.
        theiler: As in `correlation_dimension`.
        order: As in `invariant_density`.
        surrogates: How many surrogates to test the series against; 0 for no test.
        resamples: How many refits give the dynamics their intervals; 0 for none.
        workers: Threads; by default one for each core. The result does not depend on it.
        executor: A `concurrent.futures` executor or a Dask client to run on instead.
        progress: Show progress bars on a terminal.

    Returns:
        An `Analysis`. Print it for a summary, or pass it to `html_report`. Its `exponent` is that
        of `lyapunov`, unless the dimension, the entropy K2 or a surrogate test contradicts that
        verdict, which is then "undetermined".

    Raises:
        InputError: If the data are not numbers, or an option cannot be used.

    Example:
        >>> import ergodica as eg
        >>> analysis = eg.analyze(eg.generate("logistic", 400, rng=0))
        >>> analysis.exponent.verdict, round(analysis.exponent.value, 1)
        ('chaotic', 0.7)
    """
    series = Series.with_holes(data)
    values = series.values[:, 0] if series.columns == 1 else series.values
    if sample_interval is not None:
        interval = positive_number("sample_interval", sample_interval)
        series = replace(series, sample_interval=interval)
    sample_interval, time_unit = series.sample_interval, series.time_unit
    # Checked here, so that a bad option is an error and not the reason for a missing part.
    if order is not None:
        whole_number("order", order, most=MOST_AXES - 1)
    whole_number("surrogates", surrogates, least=0, most=MAX_SURROGATES)
    check_resamples(resamples)

    where: dict[str, Any] = {"workers": workers, "executor": executor, "progress": progress}
    omitted: dict[str, str] = {}

    def attempt(name: str, part: Callable[..., Part], *given: Any, **options: Any) -> Part | None:
        try:
            return part(*given, **options)
        except InputError as error:
            omitted[name] = str(error)
            return None

    dimension = correlation_dimension(series, dim=dim, delay=delay, theiler=theiler, **where)
    # Models spend much of their time in Python, so they share the cores well with the other parts.
    threads = Run(workers).threads if series.values.size <= _MOST_AT_ONCE else 1
    quietly = where | {"progress": progress and threads == 1}
    with (
        beside(threads, _model_parts, series, quietly) as model_parts,
        beside(threads, _backtest, series, quietly) as trial,
    ):
        tested = dynamics = None
        if surrogates:
            embedding: dict[str, Any] = {"delay": delay, "theiler": theiler}
            if len(dimension.dims) == 1 and dimension.dims[0] > 1:
                embedding["dim"] = int(dimension.dims[0])
            tested = attempt(
                "surrogates", surrogate_test, series, n=surrogates, **embedding, **where
            )
        measures = None if dimension.verdict == "ok" else overview(series, surrogates, **where)
        rejected = (t.p_value <= LEVEL for t in (tested, measures) if t and t.p_value is not None)
        exponent = reconciled(lyapunov(series, **where), dimension, nonlinear=any(rejected))
        density = attempt("density", invariant_density, series, order=order, **where)
        if density is not None:
            dynamics = attempt(
                "dynamics",
                summarise_dynamics,
                density,
                sample_interval=sample_interval,
                time_unit=time_unit or "time unit",
                resamples=resamples,
                exponent=exponent,
                **where,
            )
        model, ahead, check = attempt("model", model_parts) or (None, None, None)
        backtest = None
        if check is not None:
            backtest, calibration = attempt("backtest", trial) or (None, omitted["backtest"])
            check = with_calibration(check, calibration)

    parts = (series, dimension, exponent, tested, measures, density, dynamics, check, ahead, model)
    return Analysis(
        values=values,
        labels=series.labels,
        sample_interval=sample_interval,
        time_unit=time_unit,
        quality=series.quality,
        dimension=dimension,
        surrogates=tested,
        density=density,
        dynamics=dynamics,
        check=check,
        forecast=ahead,
        omitted=omitted,
        model=model,
        backtest=backtest,
        measures=measures,
        exponent=exponent,
        settings=dict(series.source_settings),
        notes=tuple(dict.fromkeys(note for part in parts if part for note in part.notes)),
    )


def _model_parts(series: Series, where: dict[str, Any]) -> tuple[Model, Forecast, ModelCheck]:
    model = fit(series, candidates=with_units(_MOST_UNITS), **where)
    return model, forecast(model, series, _FORECAST_STEPS), check_runs(model, series)


def _backtest(series: Series, where: dict[str, Any]) -> tuple[Backtest, Calibration]:
    """Return both tests of the forecasts, from one fit to the start of the series."""
    steps = max(min(_FORECAST_STEPS, series.quality.count // 20), 1)
    candidates = with_units(round(TRAINING_SHARE * _MOST_UNITS))  # as many values for each unit
    earlier = fit(training_part(series, steps), candidates=candidates, **where)
    return backtest_of(earlier, series, steps), calibrate(earlier, series, len(earlier.data))
