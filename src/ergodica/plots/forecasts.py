"""Figures of forecasts, back-tests and checks of a model."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ergodica.arrays import FloatArray
from ergodica.forecasting.backtest import Backtest
from ergodica.forecasting.comparison import Comparison, bar_edges
from ergodica.forecasting.model_check import ModelCheck
from ergodica.forecasting.result import Forecast
from ergodica.plots.chart import Chart, Panel, chart_of
from ergodica.plots.style import (
    DATA,
    GUIDE,
    MODEL,
    PLAIN_NUMBERS,
    SHADE,
    Naming,
    add_key,
    name_axes,
    name_time_axis,
)
from ergodica.tables.timeline import times_after

_MOST_CHANNELS = 3
_BASELINES = {
    "autoregression": ("-", "#2a7f9e"),
    "persistence": ("--", DATA),
    "climatology": (":", GUIDE),
}


@chart_of.register
def forecast_chart(ahead: Forecast, naming: Naming) -> Chart:
    """The recent past with a fan of central intervals, and the whole law of the next value."""
    pasts = ahead.history[-max(40, 3 * ahead.steps) * ahead.delay :].reshape(-1, len(ahead.labels))
    samples = np.append(np.arange(1 - len(pasts), 1), ahead.delay * np.arange(1, ahead.steps + 1))
    times: Any = times_after(ahead, samples - ahead.skipped)
    label = naming.time("after the last value" if times is None else "")
    times = samples * naming.tick if times is None else times
    quantiles = ahead.quantile([0.05, 0.25, 0.5, 0.75, 0.95]).reshape(5, ahead.steps, -1)

    def set_view(channel: int, ax: Axes) -> None:
        shown = np.append(pasts[:, channel], quantiles[..., channel])
        low, high = np.nanmin(shown), np.nanmax(shown)
        if high > low:
            ax.set_ylim(low - 0.06 * (high - low), high + 0.06 * (high - low))

    def fan(channel: int, ax: Axes) -> None:
        ax.plot(times[: len(pasts)], pasts[:, channel], ".-", color=DATA, lw=0.9, ms=3)
        curves = np.insert(quantiles[..., channel], 0, pasts[-1, channel], axis=1)
        later = times[len(pasts) - 1 :]
        ax.fill_between(later, curves[0], curves[4], color=MODEL, alpha=0.2, lw=0, label="90%")
        ax.fill_between(later, curves[1], curves[3], color=MODEL, alpha=0.35, lw=0, label="50%")
        ax.plot(later, curves[2], ".-", color=MODEL, lw=1.2, ms=3, label="median")
        set_view(channel, ax)
        name_axes(ax, label, naming.column(channel), "Forecast")
        name_time_axis(ax, times)
        corner = {"loc": "lower right", "bbox_to_anchor": (1, 1), "borderaxespad": 0}
        add_key(ax, ncols=3, handlelength=0.9, handletextpad=0.3, columnspacing=0.6, **corner)

    def next_value(channel: int, ax: Axes) -> None:
        mass, edges = _first_step(ahead, channel)
        heights = mass / (np.diff(edges) / np.diff(edges).max())
        ax.stairs(
            heights, edges, orientation="horizontal", fill=True, fc=SHADE, ec=MODEL, linewidth=0.8
        )
        ax.set_xticks([])
        set_view(channel, ax)
        name_axes(ax, "density", naming.column(channel), "The next value")

    panels: dict[str, Panel] = {}
    rows = []
    for channel in range(len(ahead.labels)):
        number = f"-{channel + 1}" if channel else ""
        panels[f"fan{number}"] = partial(fan, channel)
        panels[f"next-value{number}"] = partial(next_value, channel)
        rows.append(list(panels)[-2:])
    rows = rows[:_MOST_CHANNELS]
    return Chart(panels, rows, [4, 1], height=1.4 + 2 * len(rows))


def _first_step(ahead: Forecast, channel: int) -> tuple[FloatArray, FloatArray]:
    draws = ahead.draws[0][:, 0].reshape(-1, len(ahead.labels))[:, channel]
    spacings = np.diff(np.unique(draws))
    if len(spacings) == 0:
        mass, edges = np.atleast_2d(ahead.mass[0], ahead.edges)
        return mass[channel], edges[channel]
    edges = bar_edges(draws, float(spacings.min()) * ahead.discrete[channel])
    return np.histogram(draws, edges)[0] / len(draws), edges


@chart_of.register
def backtest_chart(test: Backtest, naming: Naming) -> Chart:
    """Each forecaster's error at each step ahead, and how often the model's intervals held."""
    steps, several = np.arange(1, test.steps + 1), len(test.labels) > 1

    def errors(ax: Axes) -> None:
        unit = test.crps["climatology"].mean(axis=0) if several else 1.0
        for name, (line, colour) in {"model": ("-", MODEL), **_BASELINES}.items():
            scores = (test.crps[name] / unit).reshape(test.steps, -1).mean(axis=1)
            ax.plot(steps, scores, linestyle=line, marker=".", ms=4, color=colour, label=name)
        ax.set_ylim(0, 1.25 * ax.get_ylim()[1])  # room for the key
        add_key(ax, ncols=2, loc="upper left", borderaxespad=0)
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        size = "CRPS / that of climatology" if several else f"CRPS of {naming.column()}"
        name_axes(ax, "samples ahead", size, "Forecast error")

    def coverage(ax: Axes) -> None:
        held = test.coverage["model"].reshape(test.steps, -1).mean(axis=1)
        ax.axhline(0.9, color=GUIDE, linestyle=":", label="ideal")
        ax.plot(steps, held, ".-", color=MODEL, label="model")
        add_key(ax, ncols=2)
        ax.set_ylim(min(0.5, held.min() - 0.02), 1.02)
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        ax.yaxis.set_major_formatter(PercentFormatter(1, 0))
        name_axes(ax, "samples ahead", "outcomes inside", "Coverage of 90% intervals")

    return Chart({"errors": errors, "coverage": coverage}, widths=[3, 2], height=3.4)


@chart_of.register
def check_chart(check: ModelCheck, naming: Naming) -> Chart:
    """Each curve of the data against those of the runs, and the calibration of forecasts."""

    def histogram(ax: Axes) -> None:
        low, high = check.histogram.band
        ax.stairs(high, check.edges, baseline=low, fill=True, color=SHADE, label="95% of runs")
        ax.stairs(check.histogram.simulated, check.edges, color=MODEL, label="model")
        ax.stairs(check.histogram.observed, check.edges, color=DATA, label="data")
        _add_comparison_key(ax)
        subject = "change in " * check.differenced + naming.column(check.channel)
        name_axes(ax, subject, "share of values", "Histogram")

    def calibration(ax: Axes) -> None:
        ax.plot([0, 1], [0, 1], ":", color=GUIDE, label="ideal")
        if (held := check.calibration) is None:
            ax.text(0.5, 0.7, "too few values to hold out", ha="center")
        else:
            ax.plot(held.levels, held.coverage, ".-", color=MODEL, label="model")
        add_key(ax, loc="lower right")
        name_axes(ax, "stated probability", "share of outcomes inside", "Held-out forecasts")

    def compared(places: Any, curves: Comparison, scale: str, names: Any, ax: Axes) -> None:
        places = places * naming.tick
        ax.fill_between(places, *curves.band, color=SHADE, linewidth=0, label="95% of runs")
        ax.plot(places, curves.simulated, color=MODEL, linewidth=1.2, label="model")
        ax.plot(places, curves.observed, color=DATA, linewidth=1, label="data")
        ax.set_xscale(scale)
        if scale == "log":
            ax.xaxis.set_major_formatter(PLAIN_NUMBERS)
            ax.xaxis.set_minor_formatter("")
        _add_comparison_key(ax)
        name_axes(ax, *names)

    lag = naming.time("apart")
    period = f"period ({naming.time_unit or 'time units' if naming.sample_interval else 'samples'})"
    names = (lag, "correlation", "Autocorrelation")
    panels: dict[str, Panel] = {
        "histogram": histogram,
        "autocorrelation": partial(compared, check.lags, check.autocorrelation, "linear", names),
        "calibration": calibration,
    }
    skew = (lag, "skewness of changes")
    for name, places, curves, labels in (
        ("spectrum", check.periods, check.spectrum, (period, "share of variance")),
        ("time-asymmetry", check.asymmetry_lags, check.asymmetry, skew),
        ("amplitude-asymmetry", check.asymmetry_lags, check.amplitude_asymmetry, skew),
    ):
        if places is not None and curves is not None:
            title = name.replace("-", " ").capitalize()
            panels[name] = partial(compared, places, curves, "log", (*labels, title))
    order = [*panels, ".", "."]
    rows = [order[start : start + 3] for start in range(0, len(panels), 3)]
    return Chart(panels, rows, height=0.7 + 2.5 * len(rows))


def _add_comparison_key(ax: Axes) -> None:
    low, high = ax.get_ylim()
    ax.set_ylim(low, high + 0.15 * (high - low))
    add_key(ax, ncols=3, loc="upper center", borderaxespad=0, handlelength=0.9, columnspacing=0.7)
