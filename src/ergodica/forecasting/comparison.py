"""Curves of the data beside those of a model's runs."""

import numpy as np
from scipy.fft import rfft
from scipy.ndimage import uniform_filter1d

from ergodica.arrays import FloatArray, IntArray
from ergodica.results import Result, result
from ergodica.series.values import carried_forward

_MOST_BARS = 40
_LEAST_LAGS = 40
_LEAST_CYCLES = 8  # that a series must hold for its spectrum and asymmetry to be judged
# Smaller gaps pass even when a long series shows them to be real: they do not show in a plot.
_HARMLESS_HISTOGRAM_GAP = 0.05
_HARMLESS_CORRELATION_GAP = 0.1
_HARMLESS_SPECTRUM_GAP = float(np.log(2))
_HARMLESS_ASYMMETRY_GAP = 0.4
_BY_CHANCE = 4  # standard deviations of the runs, which a hundred points seldom pass
_FAINT_POWER = 0.01  # of the variance; a band with much less cannot be seen in the series


@result
class Comparison(Result):
    """A curve of the data beside that of simulated runs of the same length.

    Attributes:
        observed: The data's curve.
        simulated: The mean over the runs.
        band: (2, n) the limits within which 95% of the runs lie, point by point.
        gap: The largest difference between the two curves: for histograms, of their running sums,
            and for spectra, of their logarithms.
        close: Whether that gap is too small to matter.
        agrees: Whether it is that, or within what chance gives the runs themselves.
    """

    observed: FloatArray
    simulated: FloatArray
    band: FloatArray
    gap: float
    close: bool
    agrees: bool

    headline = ("gap", "agrees")


def bar_edges(values: FloatArray, step: float) -> FloatArray:
    """Return the edges of a histogram of values without gaps. Each bar holds as many levels."""
    low, high = np.quantile(values, [0.001, 0.999], method="nearest")
    low, high = (low, high) if low < high else (values.min(), values.max())
    width = (high - low + step) / min(_MOST_BARS, round(2 * len(values) ** (1 / 3)) + 4)
    width = step * np.ceil(width / step) if step else width
    return np.asarray(
        low - step / 2 + width * np.arange(np.ceil((high - low + step) / width - 1e-6) + 1)
    )


def compare_histograms(values: FloatArray, runs: FloatArray, edges: FloatArray) -> Comparison:
    """Compare the share of values in each bar. Those beyond the edges count in the outer bars."""
    rows = (np.clip(row, edges[0], edges[-1]) for row in (values[~np.isnan(values)], *runs))
    shares = np.array([np.histogram(row, edges)[0] / len(row) for row in rows])
    return _compared(shares, np.cumsum(shares, axis=1), _HARMLESS_HISTOGRAM_GAP)


def correlation_steps(period: int, longest: int) -> IntArray:
    """Return lags, in steps, that span two periods of a series' main oscillation."""
    last = int(np.clip(max(2 * period, _LEAST_LAGS), 1, max(longest, 1)))
    spaced = np.linspace(0, last, 3 * _LEAST_LAGS + 1).round().astype(np.int64)
    return np.union1d(spaced, np.arange(min(last, _LEAST_LAGS) + 1))


def compare_correlations(
    values: FloatArray, runs: FloatArray, steps: IntArray, delay: int
) -> Comparison:
    """Compare autocorrelations at some numbers of steps. No pair of values spans a gap."""
    gaps = np.isnan(values)
    centred, records = np.nan_to_num(values - np.nanmean(values)), np.cumsum(gaps)
    runs = runs - runs.mean(axis=1, keepdims=True)
    curves = np.empty((1 + len(runs), len(steps)))
    for column, step in enumerate(steps):
        lag, end = step * delay, len(values) - step * delay
        paired = (records[lag:] == records[:end]) & ~gaps[:end]
        curves[0, column] = (centred[lag:] * centred[:end])[paired].mean()
        pairs = runs.shape[1] - step
        curves[1:, column] = np.einsum("rt,rt->r", runs[:, step:], runs[:, :pairs]) / pairs
    curves /= np.maximum(curves[:, :1], 1e-12)
    return _compared(curves, curves, _HARMLESS_CORRELATION_GAP)


def alike_rows(values: FloatArray, runs: FloatArray) -> FloatArray:
    """Return the last values and the runs as equal rows, all with the data's gaps bridged."""
    values = values[-runs.shape[1] :]
    sources = carried_forward(np.where(np.isnan(values), np.nan, np.arange(len(values))))
    return np.vstack((values, runs[:, : len(values)]))[:, sources.astype(np.int64)]


def compare_spectra(rows: FloatArray) -> tuple[FloatArray, Comparison]:
    """Compare each octave's share of the variance. Return the octaves' periods in steps, rising."""
    count = rows.shape[1]
    power = np.abs(rfft(rows - rows.mean(axis=1, keepdims=True))[:, 1:]) ** 2
    octaves = np.log2(count / np.arange(1, power.shape[1] + 1))
    # Bands overlap, so that a line which falls on a border does not hop between them.
    middles = np.arange(1.5, max(np.log2(count / _LEAST_CYCLES) + 0.5, 2), 0.5)
    windows = np.maximum(1 - np.abs(octaves - middles[:, None]), 0)
    shares = power @ windows.T / np.maximum(power.sum(axis=1, keepdims=True), 1e-12)
    return 2**middles, _compared(shares, np.log(shares + _FAINT_POWER), _HARMLESS_SPECTRUM_GAP)


def compare_asymmetries(rows: FloatArray, window: int) -> tuple[IntArray, Comparison, Comparison]:
    """Compare how rises differ from falls, in the values and in their amplitude over a window.

    The measure is the skewness of the changes over each of some lags, which is 0 for any series
    that looks the same backwards, linear normal noise among them.
    """
    longest = max(rows.shape[1] // (4 * _LEAST_CYCLES), 1)
    lags = np.unique(
        np.geomspace(1, longest, int(2 * np.log2(longest)) + 1).round().astype(np.int64)
    )
    local = uniform_filter1d(rows, window, axis=1)
    amplitudes = uniform_filter1d(np.abs(rows - local), window, axis=1)

    def compared(series: FloatArray) -> Comparison:
        curves = np.empty((len(series), len(lags)))
        for column, lag in enumerate(lags.tolist()):
            changes = series[:, lag:] - series[:, :-lag]
            squares = changes * changes
            # The floor, a twentieth of the spread, leaves changes too small to be seen unskewed.
            variances = squares.mean(axis=1) + 0.05**2
            curves[:, column] = (
                np.einsum("rt,rt->r", squares, changes) / changes.shape[1] / variances**1.5
            )
        return _compared(curves, curves, _HARMLESS_ASYMMETRY_GAP)

    return lags, compared(rows), compared(amplitudes)


def _compared(curves: FloatArray, judged: FloatArray, harmless: float) -> Comparison:
    """Row 0 of both arrays is the data's, and the rest are the runs'.

    Each point is judged by the runs' own scatter there, so that an unsure one drowns no sure one.
    """
    gaps = np.abs(judged[0] - judged[1:].mean(axis=0))
    allowed = np.maximum(_BY_CHANCE * judged[1:].std(axis=0, ddof=1), harmless)
    gap = float(gaps.max())
    return Comparison(
        observed=curves[0],
        simulated=curves[1:].mean(axis=0),
        band=np.quantile(curves[1:], [0.025, 0.975], axis=0),
        gap=gap,
        close=gap <= harmless,
        agrees=bool((gaps <= allowed).all()),
    )
