"""A model, its checks and its forecasts in words and tables."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

import ergodica as eg
from ergodica.report.findings import Finding, to_scale

_BACKTESTS = {
    "untrusted": "Do not rely on the forecasts.",
    "maybe-narrow": "The intervals may be too narrow; the test is too short to be sure.",
    "no-skill": "The forecasts are no better than ignoring the past.",
    "passed": "The forecasts passed their back-test.",
}
_MOST_CHANNELS = 3


def model_finding(model: eg.Model, test: eg.Backtest | None = None) -> Finding:
    """What the model conditions on, and what it is made of."""
    if test is not None and not test.beats("climatology", steps=1):
        return Finding(
            "Model",
            "The past says next to nothing about the next value, as with independent values.",
        )
    past = "the last value" if model.memory == 1 else f"the last {model.memory:,} values"
    periods = model.settings.get("seasons", ())
    seasons = " and ".join(f"{period:,}" for period in periods)
    cycles = "cycles" if len(periods) > 1 else "a cycle"
    headline = f"The next value is predicted from {past}"
    headline += f", with {cycles} of {seasons} samples." if seasons else "."
    return Finding("Model", headline, "The series trends or drifts." if model.wanders else "")


def model_rows(model: eg.Model) -> list[tuple[str, str]]:
    """The parts of a model, and its score."""
    rows = [("Made of", model.description)]
    if (score := model.settings.get("held_out_score")) is not None:
        rows.append(("Log score", f"{score:.3g} nats per sample, on values held out from the fit"))
    return rows


def backtest_finding(test: eg.Backtest) -> Finding:
    """Whether to trust the forecasts."""
    code = test.reason_code
    return Finding("Back-test", _BACKTESTS[code], test.conclusion, doubtful=code != "passed")


def check_finding(check: eg.ModelCheck, *, with_forecasts: bool) -> Finding:
    """Whether runs look like the data, and if so far unsaid, whether intervals hold."""
    on_histogram, on_memory, on_forecasts, *others = check.conclusions
    judged = [
        (not check.histogram.agrees, on_histogram),
        (not check.autocorrelation.agrees, on_memory),
    ]
    if check.spectrum and check.asymmetry and check.amplitude_asymmetry:
        judged.append((not check.spectrum.agrees, others[0]))
        judged.append(
            (not (check.asymmetry.agrees and check.amplitude_asymmetry.agrees), others[1])
        )
    gaps = [conclusion for differs, conclusion in judged if differs]
    if runs_differ(check):
        headline = "Simulated runs differ from the data."
    elif not (check.histogram.close and check.autocorrelation.close):
        headline = "Simulated runs differ from the data by no more than chance allows."
    else:
        headline = "Simulated runs match the data."
    miscalibrated = check.calibration is not None and not check.calibration.agrees
    if miscalibrated and not runs_differ(check):
        headline = "Simulated runs are like the data, but the forecasts' intervals are off."
    gaps += [on_forecasts] * (with_forecasts or miscalibrated)
    return Finding("Check", headline, " ".join(gaps), not check.passed)


def runs_differ(check: eg.ModelCheck) -> bool:
    """Whether some curve of the runs is not the data's."""
    return not all(comparison.agrees for comparison in check.comparisons)


def forecast_finding(ahead: eg.Forecast) -> Finding:
    """The next value's interval, median and peaks."""
    lows, medians, highs = ahead.quantile([0.05, 0.5, 0.95])[:, 0].reshape(3, -1)
    when = "The next value" if ahead.delay == 1 else f"The value {ahead.delay} samples on"
    ends = [
        f"{to_scale(low, high - low)} and {to_scale(high, high - low)}"
        for low, high in zip(lows, highs, strict=True)
    ]
    if len(ends) > 1:
        each = "; ".join(
            f"{name} between {own}"
            for name, own in zip(ahead.labels[:_MOST_CHANNELS], ends, strict=False)
        )
        return Finding("Forecast", f"At the next sample: {each} (90% intervals).")
    spread = highs[0] - lows[0]
    peaks = [to_scale(mode, spread) for mode in ahead.modes[0][:3]]
    detail = f"Its median is {to_scale(medians[0], spread)}"
    if len(peaks) > 1:
        detail += f", but it has separate peaks near {' and '.join(peaks)}"
    return Finding("Forecast", f"{when} lies between {ends[0]} (90% interval).", f"{detail}.")


def forecast_table(ahead: eg.Forecast) -> str:
    """A line for each step and channel."""
    columns = ahead.table()
    spreads = columns["95%"] - columns["5%"]
    # Rare events, such as rain, leave the interval empty and still move the mean.
    spreads = np.where(spreads > 0, spreads, np.abs(columns["mean"] - columns["median"]))
    table = _keys(columns)
    for name in ("mean", "5%", "median", "95%"):
        table[name] = list(map(to_scale, columns[name], spreads))
    modes = ahead.modes if len(ahead.labels) == 1 else [own for step in ahead.modes for own in step]
    peaks = [
        ", ".join(to_scale(mode, spread) for mode in own[:3])
        for own, spread in zip(modes, spreads, strict=True)
    ]
    return "\n".join(map("  ".join, zip(_aligned(table), ["modes", *peaks], strict=True)))


def backtest_table(test: eg.Backtest) -> str:
    """A line for each step and channel."""
    columns = test.table()
    table = _keys(columns) | {
        name: [f"{x:.4g}" for x in columns[f"crps_{name}"]] for name in test.crps
    }
    table["90% held"] = [f"{share:.0%}" for share in columns["coverage"]]
    return "\n".join(["Error (CRPS) in the data's units; lower is better:", *_aligned(table)])


def _keys(columns: Mapping[str, Any]) -> dict[str, list[str]]:
    """The columns that say which step and channel a line is for."""
    keys = {"samples ahead": list(map(str, columns["samples_ahead"]))}
    if (times := columns.get("time")) is not None and times.dtype.kind == "M":
        keys["date"] = np.datetime_as_string(times).tolist()
    elif times is not None:
        keys["time"] = [f"{time:.12g}" for time in times]
    return keys | ({"channel": list(columns["channel"])} if "channel" in columns else {})


def _aligned(table: Mapping[str, list[str]]) -> list[str]:
    columns = [[name, *cells] for name, cells in table.items()]
    widths = [max(map(len, column)) for column in columns]
    return ["  ".join(map(str.rjust, row, widths)) for row in zip(*columns, strict=True)]


def model_sentences(analysis: eg.Analysis) -> list[str]:
    """What was fitted and how it was tested, for the methods paragraph."""
    sentences = []
    if (model := analysis.model) is not None:
        kinds = model.description.replace(
            "echo state network (", "echo state network (Jaeger 2001; "
        )
        sentences.append(
            "Forecasts came from a mixture of conditional distributions of the next sample, "
            "weighted by their log score (the mean log density of an outcome) and CRPS on held-out "
            f"stretches of time: {kinds}. Medians and intervals are quantiles of simulated paths."
        )
    if (test := analysis.backtest) is not None:
        sentences.append(
            f"Refitted to the first {test.settings['training_values']:,} samples, the model was "
            f"scored by the continuous ranked probability score (CRPS; Gneiting and Raftery 2007) "
            f"of {test.origins:,} later forecasts of {test.steps:,} steps, beside climatology, "
            "persistence and a linear autoregression. Coverage is the share of outcomes inside "
            "the central 90% intervals."
        )
    if (check := analysis.check) is not None:
        curves = (
            "histogram, autocorrelation, spectrum and asymmetry in time"
            if check.spectrum
            else "histogram and autocorrelation"
        )
        held_out = ", and by the coverage of its forecasts on values withheld from the fit"
        sentences.append(
            f"The model was checked against the data by the {curves} of "
            f"{check.settings['runs']} simulated runs{held_out if check.calibration else ''}."
        )
    return sentences
