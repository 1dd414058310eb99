"""Results in plain words, shared by the terminal summary and the page."""

from __future__ import annotations

import math

import ergodica as eg
from ergodica.report.chaos import chaos_finding, shows_fitted_map
from ergodica.report.findings import Finding
from ergodica.report.forecasts import (
    backtest_finding,
    check_finding,
    forecast_finding,
    model_finding,
    runs_differ,
)
from ergodica.report.measures import measures_headline
from ergodica.tables.timeline import readable_interval

_NO_INFORMATION = 0.01  # nats; a correlation of 0.14
_PART_NAMES = {"dynamics": "entropy rate or mixing time", "backtest": "back-test"}
_VERDICTS = {
    "no-saturation": "No low dimension was found",
    "no-scaling": "No dimension can be given",
    "periodic": "The series is periodic",
    "too-short": "The series is too short for a dimension",
    "uneven": "The samples are too unevenly spaced for a dimension",
}


def findings(analysis: eg.Analysis) -> list[Finding]:
    """Return the conclusions of an analysis, the most important first."""
    found = [dimension_finding(analysis.dimension)]
    if analysis.exponent is not None:
        found.append(chaos_finding(analysis.exponent, analysis))
    if analysis.surrogates is not None:
        found.append(surrogate_finding(analysis.surrogates))
    if analysis.measures is not None:
        found.append(Finding("Measures", *measures_headline(analysis.measures)))
    if analysis.model is not None:
        found.append(model_finding(analysis.model, analysis.backtest))
    elif analysis.density is not None:
        found.append(density_finding(analysis.density, analysis.dynamics))
    if analysis.check is not None:
        found.append(check_finding(analysis.check, with_forecasts=analysis.backtest is None))
    if analysis.dynamics is not None and _adds_to_verdict(analysis.dynamics, analysis.exponent):
        found.append(_exponent_finding(analysis.dynamics, analysis.check))
    if analysis.forecast is not None:
        found.append(forecast_finding(analysis.forecast))
    if analysis.backtest is not None:
        found.append(backtest_finding(analysis.backtest))
    topics_by_reason: dict[str, list[str]] = {}
    for part, reason in analysis.omitted.items():
        topics_by_reason.setdefault(reason, []).append(_PART_NAMES.get(part, part))
    return found + [
        Finding("Left out", f"No {' or '.join(parts)}.", sentence(reason), doubtful=True)
        for reason, parts in topics_by_reason.items()
    ]


def dimension_finding(estimate: eg.DimensionEstimate) -> Finding:
    """The dimension with its interval, or the verdict in its place."""
    if estimate.value is None or estimate.interval is None:
        headline = f"{_VERDICTS[estimate.verdict]} (verdict: {estimate.verdict})."
        return Finding("Dimension", headline, sentence(estimate.reason), doubtful=True)
    low, high = estimate.interval
    digits = 3 if high - low < 0.05 else 2
    headline = (
        f"The correlation dimension is {estimate.value:.{digits}f} "
        f"(95%: {low:.{digits}f} to {high:.{digits}f}; verdict: ok)."
    )
    return Finding("Dimension", headline, estimate.reason)


def surrogate_finding(test: eg.SurrogateTest) -> Finding:
    """The p-value, and what it shows."""
    count = len(test.surrogate_statistics)
    return Finding(
        "Surrogates", f"p = {test.p_value:.3g} against {count:,} surrogates.", test.conclusion
    )


def density_finding(density: eg.Density, dynamics: eg.DynamicsSummary | None = None) -> Finding:
    """What the model conditions on."""
    if density.order == 0:
        headline = f"A density of states in {density.cells.shape[1]} coordinates."
    elif density.order == 1 and dynamics and dynamics.mutual_information.value < _NO_INFORMATION:
        headline = "One value says next to nothing about the next, as with independent values."
    else:
        past = "the last value" if density.order == 1 else f"the last {density.order} values"
        apart = f", in steps of {density.delay} samples" if density.delay > 1 else ""
        headline = f"The next value is predicted from {past}{apart} (order {density.order})."
    return Finding("Model", headline)


def _adds_to_verdict(dynamics: eg.DynamicsSummary, exponent: eg.LyapunovExponent | None) -> bool:
    """Whether a noisy law has an exponent where the series has none, or nothing else is known."""
    if exponent is None:
        return True
    finite = bool(dynamics.exponents) and dynamics.exponents[0]["step"].value > -math.inf
    return finite and exponent.verdict == "undetermined" and shows_fitted_map(exponent)


def _exponent_finding(dynamics: eg.DynamicsSummary, check: eg.ModelCheck | None) -> Finding:
    if dynamics.largest_exponent is None:
        return Finding("Exponent", "No Lyapunov exponent is given.", dynamics.meaning, True)
    if dynamics.exponents[0]["step"].value == -math.inf:
        return Finding("Exponent", "There is no finite Lyapunov exponent.", dynamics.meaning)
    headline = f"The fitted noisy map's largest Lyapunov exponent is {dynamics.largest_exponent}."
    if check is not None and runs_differ(check):
        doubt = "As the model's runs differ from the data, it may not be the system's."
        return Finding("Exponent", headline, f"{dynamics.meaning} {doubt}", doubtful=True)
    return Finding("Exponent", headline, dynamics.meaning)


def sentence(text: str) -> str:
    """Return an error's message as a sentence."""
    return text[:1].upper() + text[1:].rstrip(".") + "."


def describe_series(analysis: eg.Analysis) -> str:
    """Return what was analysed: "500 values of pressure (hPa), at intervals of 0.1 s"."""
    interval, unit = readable_interval(analysis.sample_interval or 0, analysis.time_unit)
    apart = f", at intervals of {interval:.6g} {unit}".rstrip() if interval else ""
    names = ", ".join(analysis.labels)
    subject = "" if names == "value" else f" of {names}"
    return f"{analysis.quality.count:,} values{subject}{apart}"
