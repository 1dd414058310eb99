"""The verdict on chaos in words."""

from __future__ import annotations

import math

import ergodica as eg
from ergodica.measures.ranking import LEVEL
from ergodica.report.findings import Finding, in_nats

_HEADLINES = {
    "chaotic": "The series is chaotic",
    "regular": "The series is regular, not chaotic",
    "noise": "The series behaves as noise",
    "undetermined": "The data do not show whether the series is chaotic",
}
_NO_GAIN = ("linear-noise", "closer-than-surrogates")
_OF_CYCLES = ("no-divergence", "random-cycles", "rise-within-cycle")
_GAIN = 0.98  # of a baseline's error; a back-test reports no smaller gain


def chaos_finding(exponent: eg.LyapunovExponent, analysis: eg.Analysis | None = None) -> Finding:
    """The verdict and the exponent, with how the rest of an analysis bears on them."""
    headline = f"{_HEADLINES[exponent.verdict]} (verdict: {exponent.verdict})."
    if exponent.verdict == "chaotic" and exponent.value is not None:
        rate = in_nats(exponent.value, exponent.sample_interval, exponent.time_unit)
        intervals = filter(None, (exponent.interval, exponent.interval_per_time))
        ranges = ", or ".join(f"{low:.3g} to {high:.3g}" for low, high in intervals)
        headline += f" The largest Lyapunov exponent is {rate} (95%: {ranges})."
    detail = " ".join([exponent.reason, *(_beside(exponent, analysis) if analysis else ())])
    return Finding("Chaos", headline, detail, exponent.verdict == "undetermined")


def chaos_rows(exponent: eg.LyapunovExponent) -> list[tuple[str, str]]:
    """The spectrum, and the choices and figures behind the verdict."""
    rows, settings, evidence = [], exponent.settings, exponent.evidence
    if len(exponent.spectrum) > 1:
        rates = ", ".join(f"{rate:.3g}" for rate in exponent.spectrum)
        dimension = exponent.kaplan_yorke
        more = "" if dimension is None else f"; Kaplan–Yorke dimension {dimension:.2f}"
        rows.append(("Spectrum", f"{rates} nats per sample{more}"))
    if exponent.divergence is None:
        return rows
    embedding = "m = {dim}, embedding delay {delay}, Theiler window {theiler}".format(**settings)
    rate = in_nats(exponent.divergence.slope, exponent.sample_interval, exponent.time_unit)
    lags = "{} to {}".format(*exponent.divergence.fit_range)
    rows.append(("Neighbours", f"{embedding}; slope {rate}, fitted {lags} samples ahead"))
    if settings["surrogates"]:
        ratio = _as_far(evidence["surrogate_margin"])
        score = f"a difference of {abs(evidence['surrogate_score']):.1f} standard deviations"
        text = f"neighbours stay {ratio} as in {settings['surrogates']} surrogates, {score}"
        rows.append(("Surrogates", text))
    # In noise, the steep edges that mark cycles fall at random.
    if "cycle_margin" in evidence and (
        exponent.verdict == "chaotic" or exponent.reason_code in _OF_CYCLES
    ):
        text = (
            f"{evidence['cycle_length']:,.0f} samples; neighbours' next cycles are "
            f"{_as_far(evidence['cycle_margin'])} as cycles taken out of order"
        )
        rows.append(("Cycle", text))
    return rows


def shows_fitted_map(exponent: eg.LyapunovExponent | None) -> bool:
    """Whether to give the exponents of the density's map. On a smooth curve they mean nothing."""
    return exponent is None or not exponent.settings.get("smooth")


def chaos_sentences(exponent: eg.LyapunovExponent) -> list[str]:
    """For a methods paragraph."""
    if exponent.divergence is None:
        return []
    model = "a fitted map" if exponent.settings.get("model") == "map" else "echo state networks"
    kind = "IAAFT" if exponent.settings.get("surrogate_kind") == "iaaft" else "linear"
    return [
        f"The largest Lyapunov exponent was estimated from the Jacobians of {model} (after Eckmann "
        f"et al. 1986), and from the divergence of neighbours in {exponent.settings['dim']} delay "
        "coordinates (after Rosenstein, Collins and De Luca 1993), which was compared with that of "
        f"{exponent.settings['surrogates']} {kind} surrogates. The verdict was {exponent.verdict}."
    ]


def _as_far(margin: float) -> str:
    return f"{math.exp(-margin):#.2g} times as far apart"


def _beside(exponent: eg.LyapunovExponent, analysis: eg.Analysis) -> list[str]:
    """Say why the other findings, which may seem to differ, do not contradict the verdict."""
    verdict, dimension, sentences = exponent.verdict, analysis.dimension, []
    if verdict in ("chaotic", "regular") and dimension.verdict not in ("ok", "periodic"):
        sentences.append("A dimension needs more data, or less noise, than this verdict does.")
    elif verdict == "chaotic" and dimension.entropy is not None:
        sentences.append(f"The entropy K2 is {dimension.entropy:.3g} a sample.")
    elif verdict in ("noise", "undetermined") and dimension.value is not None:
        sentences.append("A dimension alone does not show chaos.")
    tests = (analysis.surrogates, analysis.measures)
    rejections = {t.p_value <= LEVEL for t in tests if t and t.p_value is not None}
    if verdict == "regular" and False in rejections:
        sentences.append("A periodic signal looks like its surrogates, so they cannot show it.")
    elif verdict != "noise" and False in rejections:
        sentences.append(
            "Other statistics do not tell it from linear noise, but they can miss what these see."
        )
    if analysis.backtest is not None and _differs_from_backtest(exponent, analysis.backtest):
        sentences.append(
            "The back-test's model can still gain from seasons, from skewed noise or further ahead."
        )
    return sentences


def _differs_from_backtest(exponent: eg.LyapunovExponent, test: eg.Backtest) -> bool:
    ratio = (test.crps["model"].mean(axis=0) / test.crps["autoregression"].mean(axis=0)).mean()
    return exponent.reason_code in _NO_GAIN and bool(ratio < _GAIN)
