"""A model set against its data: do its runs look alike, and can its forecasts be believed?"""

from dataclasses import replace

import numpy as np

from ergodica.arrays import FloatArray, IntArray, stretches
from ergodica.density.estimate import refit
from ergodica.density.result import Density
from ergodica.density.walk import Walker
from ergodica.errors import InputError, TooShortError
from ergodica.forecasting.calibration import Calibration, calibrate
from ergodica.forecasting.comparison import (
    Comparison,
    alike_rows,
    bar_edges,
    compare_asymmetries,
    compare_correlations,
    compare_histograms,
    compare_spectra,
    correlation_steps,
)
from ergodica.forecasting.history import as_history, model_values, predictor
from ergodica.models.fitting import fit
from ergodica.models.model import Model
from ergodica.models.runs import Runner
from ergodica.results import Result, result
from ergodica.series.series import Data, Series
from ergodica.series.values import standardise, vector_times

_FEWEST_RUNS, _MOST_RUNS = 20, 100
_SHORTEST_RUN, _LONGEST_RUN = 1000, 10_000
_MOST_STRAYS = 500  # each takes about a millisecond
_TRAINING_SHARE = 0.6
_LEAST_FORECASTS = 10
_BY_CHANCE = "which can be chance in a series of this length"


@result
class ModelCheck(Result):
    """Simulations and held-out forecasts of a model, against the data.

    Of several channels, the curves are those of the one that fits worst.

    Attributes:
        conclusions: A plain sentence each on the histogram, the autocorrelation, the forecasts, the
            spectrum and the asymmetry in time.
        edges: The histogram's edges, in the data's units.
        histogram: The share of values in each bar.
        lags: In samples, from 0 to twice the slowest cycle.
        autocorrelation: At those lags.
        calibration: None if too few values could be held out.
        periods: In samples, the middles of bands an octave wide.
        spectrum: The share of the variance in each band.
        asymmetry_lags: In samples.
        asymmetry: The skewness of the changes over those lags; 0 if time could run backwards.
        amplitude_asymmetry: The same for the amplitude, which a slow build-up and a collapse skew.
        channel: The column that the curves belong to, from 0.
        differenced: Whether the curves are those of the changes, because the series wanders.
    """

    conclusions: tuple[str, ...]
    edges: FloatArray
    histogram: Comparison
    lags: IntArray
    autocorrelation: Comparison
    calibration: Calibration | None
    periods: FloatArray | None = None
    spectrum: Comparison | None = None
    asymmetry_lags: IntArray | None = None
    asymmetry: Comparison | None = None
    amplitude_asymmetry: Comparison | None = None
    channel: int = 0
    differenced: bool = False

    headline = ("passed", "conclusions")
    derived = ("passed",)

    @property
    def comparisons(self) -> list[Comparison]:
        """Every curve on which runs were set against the data."""
        curves = (self.histogram, self.autocorrelation, self.spectrum, self.asymmetry)
        return [each for each in (*curves, self.amplitude_asymmetry) if each is not None]

    @property
    def passed(self) -> bool:
        """Whether none of the checks that could be made found a fault."""
        calibrated = self.calibration is None or self.calibration.agrees
        return calibrated and all(each.agrees for each in self.comparisons)


def check_model(density: Model | Density, data: Data | None = None) -> ModelCheck:
    """Compare a model's runs with a series, and test its forecasts on values it has not seen.

    The histogram, the autocorrelation over the slowest cycle, the spectrum and the asymmetry in
    time are set against those of 20 to 100 runs. For the training series, the forecasts come from
    the same estimator refitted on the first 60%.

    Args:
        density: A model, or a density of order 1 or more.
        data: By default the training series. Any other is taken as unseen, except for a start
            that repeats the training series.

    Returns:
        A `ModelCheck`, with `passed`, `conclusions` and the curves.

    Raises:
        InputError: For constant data; `TooShortError` if too few values have a past.

    Example:
        >>> import numpy as np
        >>> import ergodica as eg
        >>> x = np.random.default_rng(0).standard_normal(300)
        >>> model = eg.fit(x)
        >>> eg.check_model(model).passed, eg.check_model(model, np.cumsum(x)).passed
        (True, False)
    """
    source = predictor(density)
    channels = source.channels if isinstance(source, Model) else 1
    series = as_history(source.data if data is None else data, channels, "the data")
    if isinstance(source, Model):
        series = Series(model_values(source, series), source.labels)
    if len(_forecast_times(source, series.values)) < _LEAST_FORECASTS:
        needed = _lead(source) + _LEAST_FORECASTS
        raise TooShortError(f"checking this model needs {needed:,} values without a gap")
    if series.quality.constant:
        raise InputError(f"the data are constant: all {series.quality.count:,} values are the same")
    check = check_runs(source, series)
    try:
        tested, first = _model_and_first_unseen(source, series.values)
        return with_calibration(check, calibrate(tested, series, first))
    except InputError as error:
        return with_calibration(check, str(error))


def with_calibration(check: ModelCheck, calibration: Calibration | str) -> ModelCheck:
    """Return a check of runs with that of the forecasts added, or the reason why there is none."""
    if isinstance(calibration, str):
        found, sentence = None, f"Forecasts could not be tested: {calibration}."
    else:
        found, sentence = calibration, _on_forecasts(calibration)
    conclusions = (*check.conclusions[:2], sentence, *check.conclusions[2:])
    return replace(check, calibration=found, conclusions=conclusions)


def check_runs(source: Model | Density, series: Series) -> ModelCheck:
    """Return the check of a model's runs alone."""
    generator, values = np.random.default_rng(0), series.values
    step, delay, differenced = series.quality.rounding_step or 0.0, 1, False
    if isinstance(source, Model):
        runs, differenced = _runs_of(source, len(values), generator), source.wanders
        steps = [support.step for support in source.supports]
    else:
        walker, delay, steps = Walker(source, generator), source.delay, [step]
        runs = np.empty((_MOST_RUNS, min(max(len(values) // delay, 2), _LONGEST_RUN), 1))
        for run in runs:
            walker.run(run[:, 0])
        # The density's values fill each rounding step, so the data's must too.
        values = values + step * generator.uniform(-0.5, 0.5, values.shape)
    if differenced:
        values, runs = np.diff(values, axis=0), np.diff(runs, axis=1)
    checks = [
        _check_channel(values[:, c], np.ascontiguousarray(runs[..., c]), step, delay, differenced)
        for c, step in enumerate(steps)
    ]
    faults = [
        sum(2 * (not each.agrees) + (not each.close) for each in one.comparisons) for one in checks
    ]
    return replace(checks[int(np.argmax(faults))], channel=int(np.argmax(faults)))


def _runs_of(model: Model, length: int, generator: np.random.Generator) -> FloatArray:
    """Return (runs, steps, k) values: fewer and shorter runs of a model that keeps straying."""
    runner, length = Runner(model, generator), min(length, _LONGEST_RUN // 2)
    first = runner.run(length)
    count = model.affordable_paths(length // 8, _FEWEST_RUNS, _MOST_RUNS)
    affordable = _MOST_STRAYS * length // (runner.strays + 1)
    count = max(min(count, affordable // length), _FEWEST_RUNS)
    length = min(length, max(affordable // count, _SHORTEST_RUN))
    return np.array([first[:length], *(runner.run(length) for _ in range(count - 1))])


def _check_channel(
    values: FloatArray, runs: FloatArray, step: float, delay: int, differenced: bool
) -> ModelCheck:
    known = values[~np.isnan(values)]
    if known.min() == known.max():
        values = values + np.spacing(known[0]) * 64 * (np.arange(len(values)) % 2)
    edges = bar_edges(values[~np.isnan(values)], step)
    histogram = compare_histograms(values, runs, edges)
    scaled, centre, scale = standardise(values[:, None])
    values, runs = scaled[:, 0], np.clip((runs - centre) / scale, -1e9, 1e9)
    longest = max(stretch.stop - stretch.start for stretch in stretches(values))
    last = np.flatnonzero(~np.isnan(values))[-1]
    rows = alike_rows(values[last % delay : last + 1 : delay], runs)
    periods, spectrum = compare_spectra(rows)
    steps = correlation_steps(periods, spectrum, min(longest // (4 * delay), runs.shape[1] - 1))
    autocorrelation = compare_correlations(values, runs, steps, delay)
    window = round(2 * periods[spectrum.observed.argmax()])
    lags, asymmetry, amplitude = compare_asymmetries(rows, window)
    what = "changes" if differenced else "values"
    return ModelCheck(
        conclusions=(
            _on_histogram(histogram, what),
            _on_memory(autocorrelation, steps * delay),
            _on_spectrum(spectrum, periods * delay),
            _on_asymmetry(asymmetry, amplitude, lags * delay),
        ),
        edges=edges,
        histogram=histogram,
        lags=steps * delay,
        autocorrelation=autocorrelation,
        calibration=None,
        periods=periods * delay,
        spectrum=spectrum,
        asymmetry_lags=lags * delay,
        asymmetry=asymmetry,
        amplitude_asymmetry=amplitude,
        differenced=differenced,
        settings={"runs": len(runs), "run_length": runs.shape[1]},
    )


def _lead(source: Model | Density) -> int:
    """The samples that must come before a value for it to be forecast."""
    return 1 if isinstance(source, Model) else source.order * source.delay


def _forecast_times(source: Model | Density, values: FloatArray) -> IntArray:
    return vector_times(values, 2, _lead(source)) + _lead(source)


def _model_and_first_unseen(
    source: Model | Density, values: FloatArray
) -> tuple[Model | Density, int]:
    """Return a model, and the time from which it has not seen the (N, k) values."""
    shared = min(len(values), len(source.data))
    given, trained = values[:shared], source.data[:shared].reshape(shared, -1)
    # The estimator may have turned some values into gaps.
    compared = ~np.isnan(given) & ~np.isnan(trained)
    if not compared.any() or (given != trained)[compared].any():
        return source, 0
    times = _forecast_times(source, values)
    if np.count_nonzero(times >= shared) >= _LEAST_FORECASTS:
        return source, shared
    held_out = times[round(_TRAINING_SHARE * len(times)) :]
    if len(held_out) < _LEAST_FORECASTS:
        raise TooShortError("the series is too short to hold values out")
    first = int(held_out[0])
    if isinstance(source, Density):
        return refit(source, values[:first, 0]), first
    return fit(values[:first], memory=source.settings.get("stated_memory")), first


def _on_histogram(histogram: Comparison, what: str) -> str:
    if histogram.close:
        return f"Simulated {what} are distributed like the observed ones."
    gap = f"the shares below some value differ by {100 * histogram.gap:.0f} percentage points"
    if histogram.agrees:
        return f"Between data and model, {gap}, {_BY_CHANCE}."
    return f"Simulated {what} are not distributed like the observed ones: {gap}."


def _on_memory(autocorrelation: Comparison, lags: IntArray) -> str:
    if autocorrelation.close:
        return f"Simulations have the observed autocorrelation, up to {lags[-1]:,} samples apart."
    worst, figures = _worst(autocorrelation, "z.2f")
    gap = f"the autocorrelation at a lag of {lags[worst]:,} samples is {figures}"
    if autocorrelation.agrees:
        return f"At worst, {gap}, {_BY_CHANCE}."
    return f"Simulations miss some of the series' memory: {gap}."


def _on_spectrum(spectrum: Comparison, periods: FloatArray) -> str:
    if spectrum.agrees:
        return (
            f"Simulations have the observed spectrum, up to periods of {periods[-1]:,.0f} samples."
        )
    worst, figures = _worst(spectrum, ".1%")
    return (
        "Simulations do not have the observed spectrum: the share of the variance at periods near "
        f"{periods[worst]:,.0f} samples is {figures}."
    )


def _on_asymmetry(asymmetry: Comparison, amplitude: Comparison, lags: IntArray) -> str:
    for curve, subject in ((amplitude, "The amplitude"), (asymmetry, "The series")):
        if not curve.agrees:
            worst, figures = _worst(curve, "z.1f")
            return (
                f"{subject} rises and falls in a way that simulations miss: the skewness of its "
                f"changes over {lags[worst]:,} sample{'s' * bool(lags[worst] > 1)} is {figures}."
            )
    return "Simulations rise and fall as the series does."


def _worst(curve: Comparison, style: str) -> tuple[int, str]:
    """Return the point at which the data lie furthest outside the runs, and its two figures."""
    outside = np.maximum(curve.band[0] - curve.observed, curve.observed - curve.band[1])
    worst = int((np.abs(curve.observed - curve.simulated) if curve.agrees else outside).argmax())
    observed, simulated = curve.observed[worst], curve.simulated[worst]
    return worst, f"{observed:{style}} in the data and {simulated:{style}} in the model"


def _on_forecasts(calibration: Calibration) -> str:
    if calibration.agrees:
        verdict = "are well calibrated" if calibration.count >= 100 else "show no clear fault"
    else:
        verdict = "are too confident" if calibration.coverage_90 < 0.9 else "are too cautious"
    return (
        f"Forecasts {verdict}: their 90% intervals held {calibration.coverage_90:.0%} of "
        f"{calibration.count:,} unseen values."
    )
