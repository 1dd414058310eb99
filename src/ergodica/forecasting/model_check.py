"""A model set against its data: do its runs look alike, and can its forecasts be believed?"""

from dataclasses import replace

import numpy as np

from ergodica.arrays import FloatArray, IntArray, stretches
from ergodica.errors import InputError, TooShortError
from ergodica.forecasting.calibration import (
    LEAST_FORECASTS,
    NOMINAL,
    TRAINING_SHARE,
    Calibration,
    calibrate,
)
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
from ergodica.forecasting.history import Source, model_of, series_for
from ergodica.models.model import Model
from ergodica.models.runs import free_run
from ergodica.models.validation import settled_times
from ergodica.results import Result, result
from ergodica.series.channel import Channel
from ergodica.series.series import Data, Series
from ergodica.series.values import PARTS, standardise, with_short_gaps

_FEWEST_RUNS, _MOST_RUNS = 20, 100
_LONGEST_RUN = 5000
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
        lags: In samples, from 0 to twice the main period.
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


def check_model(density: Source, data: Data | None = None) -> ModelCheck:
    """Compare a model's runs with a series, and test its forecasts on values it has not seen.

    The histogram, the autocorrelation over two main periods, the spectrum and the asymmetry in
    time are set against those of 20 to 100 runs. For the training series, the forecasts come from
    the same estimator refitted on the first 70%.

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
    model = model_of(density)
    series = series_for(model, data, "the data")
    times = settled_times(np.fmax.reduce(series.values, axis=1), model.memory)
    if len(times) < LEAST_FORECASTS:
        needed = model.memory + LEAST_FORECASTS
        raise TooShortError(f"checking this model needs {needed:,} values without a gap")
    if not all(channel.varies for channel in series.channels):
        raise InputError(f"the data are constant: all {series.quality.count:,} values are the same")
    check = replace(check_runs(model, series), notes=series.omissions)
    try:
        tested, first = _model_and_first_unseen(density, series.values, times)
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


def check_runs(model: Model, series: Series) -> ModelCheck:
    """Return the check of a model's runs alone."""
    generator, delay = np.random.default_rng(0), model.delay
    series = Series.as_given(with_short_gaps(series.values, delay))
    length = min(max(len(series.values) // delay, 2), _LONGEST_RUN) * delay
    count = model.affordable_paths(length // PARTS, _FEWEST_RUNS, _MOST_RUNS)
    runs = np.array([free_run(model, length, generator)[delay - 1 :: delay] for _ in range(count)])
    checks = []
    for c, (channel, support) in enumerate(zip(series.channels, model.supports, strict=True)):
        values, own = channel.values, np.ascontiguousarray(runs[..., c])
        if not support.discrete:  # the runs fill each rounding step, so the data must too
            values = values + channel.step * generator.uniform(-0.5, 0.5, len(values))
        if model.wanders:
            values, own = values[delay:] - values[:-delay], np.diff(own)
        checks.append(_check_channel(values, own, channel.step, delay, model.wanders))
    faults = [
        sum(2 * (not each.agrees) + (not each.close) for each in one.comparisons) for one in checks
    ]
    return replace(checks[int(np.argmax(faults))], channel=int(np.argmax(faults)))


def _check_channel(
    values: FloatArray, runs: FloatArray, step: float, delay: int, differenced: bool
) -> ModelCheck:
    known = values[~np.isnan(values)]
    if known.min() == known.max():
        values = values + np.spacing(known[0]) * 64 * (np.arange(len(values)) % 2)
    edges = bar_edges(values[~np.isnan(values)], step)
    histogram = compare_histograms(values, runs, edges)
    scaled, centre, scale = standardise(values[:, None])
    values, runs = scaled[:, 0], np.clip((runs - centre) / scale, -1e30, 1e30)
    longest = max(stretch.stop - stretch.start for stretch in stretches(values))
    last = np.flatnonzero(~np.isnan(values))[-1]
    rows = alike_rows(values[last % delay : last + 1 : delay], runs)
    periods, spectrum = compare_spectra(rows)
    steps = correlation_steps(
        (Channel(values).period or 0) // delay, min(longest // (4 * delay), runs.shape[1] - 1)
    )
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


def _model_and_first_unseen(
    source: Source, values: FloatArray, times: IntArray
) -> tuple[Model, int]:
    """Return a model, and the time from which it has not seen the (N, k) values."""
    model = source.as_model()
    shared = min(len(values), len(model.data))
    given, trained = values[:shared], model.values[:shared]
    # The estimator may have turned some values into gaps.
    compared = ~np.isnan(given) & ~np.isnan(trained)
    if not compared.any() or (given != trained)[compared].any():
        return model, 0
    if np.count_nonzero(times >= shared) >= LEAST_FORECASTS:
        return model, shared
    held_out = times[round(TRAINING_SHARE * len(times)) :]
    if len(held_out) < LEAST_FORECASTS:
        raise TooShortError("the series is too short to hold values out")
    return source.refit(Series.as_given(values[: held_out[0]])), int(held_out[0])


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
        verdict = "are too confident" if calibration.coverage_90 < NOMINAL else "are too cautious"
    return (
        f"Forecasts {verdict}: their 90% intervals held {calibration.coverage_90:.0%} of "
        f"{calibration.count:,} unseen values."
    )
