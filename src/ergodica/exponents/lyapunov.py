"""Is a series chaotic, and how fast do nearby runs draw apart?"""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ergodica.checks import MAX_COORDINATES, positive_number, whole_number
from ergodica.compute.blas import serial_blas
from ergodica.compute.blocks import Run
from ergodica.exponents.divergence import checked_range
from ergodica.exponents.evidence import Evidence, gather_evidence
from ergodica.exponents.preparation import Prepared
from ergodica.exponents.result import LyapunovExponent, undetermined
from ergodica.exponents.separation import FINEST, StatedEmbedding
from ergodica.exponents.verdict import judge
from ergodica.series.series import UNEVEN_REASON, Data, Series
from ergodica.series.values import PARTS, standardise

LEAST_VALUES = 100  # with fewer, even a clean map has too few close pairs
_LEAST_REPEATING = 20  # fewer values, if rounded, can repeat by chance


def lyapunov(
    data: Data,
    *,
    sample_interval: float | None = None,
    dim: int | None = None,
    delay: int | None = None,
    theiler: int | None = None,
    fit_range: tuple[int, int] | None = None,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = False,
) -> LyapunovExponent:
    """Say whether a series is chaotic, and give its largest Lyapunov exponent if the data allow.

    The exponent λ is the rate at which nearby runs draw apart: their distance grows as exp(λt).
    It is estimated twice. From a fitted model it is ln |J(N) ... J(1) v| / N, for the Jacobians J
    along the series (Eckmann et al. 1986). From neighbours in the data it is the slope of their ln
    distance against time (Rosenstein, Collins and De Luca 1993; Kantz 1994). The verdict is
    "chaotic" only if both are positive and can be reconciled, the series is more predictable than
    linear noise, and one cycle foretells the next. An oversampled series is averaged down, and
    of a long one 200,000 steps are used, spread over the record.

    Args:
        data: A series (N,) or state vectors (N, k), of a map or a flow, with NaN for gaps.
        sample_interval: The time between samples, for rates per unit of time.
        dim: Samples in the delay vectors among which neighbours are sought.
        delay: Samples between them.
        theiler: Vectors this many samples apart, or fewer, are not neighbours.
        fit_range: The first and last lag, in samples, of the line through the divergence curve.
        workers: Threads; by default one for each core. The result does not depend on it.
        executor: A `concurrent.futures` executor or a Dask client to run on instead.
        progress: Show progress bars on a terminal.

    Returns:
        A `LyapunovExponent`, with `verdict`, `reason`, `reason_code`, `value` and `interval` in
        nats per sample, `spectrum` and `divergence`. Too few or uneven samples give the verdict
        "undetermined".

    Raises:
        InputError: If the data are not numbers, or an option cannot be used.

    Example:
        >>> import ergodica as eg
        >>> exponent = eg.lyapunov(eg.generate("logistic", 500, rng=0))
        >>> exponent.verdict, round(exponent.value, 2)
        ('chaotic', 0.69)
    """
    run, series = Run(workers, executor, progress), Series.of(data)
    if sample_interval is not None:
        series = replace(
            series, sample_interval=positive_number("sample_interval", sample_interval)
        )
    stated = (
        None if dim is None else whole_number("dim", dim, most=MAX_COORDINATES // series.columns),
        None if delay is None else whole_number("delay", delay),
        None if theiler is None else whole_number("theiler", theiler, least=0),
    )
    fit_range = checked_range(fit_range)
    with serial_blas():
        found = _at_a_glance(series) or _estimate(series, stated, fit_range, run)
    return replace(
        found,
        sample_interval=series.sample_interval,
        time_unit=series.time_unit,
        notes=(*series.notes, *found.notes),
    )


def _at_a_glance(series: Series) -> LyapunovExponent | None:
    """Return the verdict on a series that is uneven, very short or exactly periodic."""
    count = series.quality.count
    if series.uneven:
        return undetermined("uneven", UNEVEN_REASON)
    if count >= _LEAST_REPEATING and (period := series.exact_period) is not None:
        values = series.values if series.quality.constant else standardise(series.values)[0]
        changes = np.flatnonzero((np.abs(values[period:] - values[:-period]) > FINEST).any(axis=1))
        start = int(changes.max(initial=-1)) + 1
        # A longer start is a part of the record that could be judged by itself.
        if start <= max(count // PARTS, LEAST_VALUES):
            what = "comes to rest" if period == 1 else f"repeats exactly, every {period:,} samples"
            note = f"For the exponent, the first {start:,} samples were left out as a transient."
            return LyapunovExponent(
                verdict="regular",
                reason=f"The series {what}, so its exponent is at most 0.",
                reason_code="exact-period",
                value=0.0,
                interval=(-math.inf, 0.0),
                spectrum=np.zeros(1),
                method="returns",
                notes=(note,) if start else (),
            )
    if count < LEAST_VALUES:
        reason = f"An exponent needs {LEAST_VALUES} values, and there are {count}."
        return undetermined("too-few-values", reason)
    return None


def _estimate(
    series: Series, stated: StatedEmbedding, fit_range: tuple[int, int] | None, run: Run
) -> LyapunovExponent:
    prepared = Prepared.of(series)
    evidence, stride = gather_evidence(prepared, stated, fit_range, run), prepared.stride
    settings: dict[str, Any] = {"smooth": prepared.is_flow, "samples_averaged": stride}
    if evidence is None:
        reason = "The series, or each stretch between its gaps, is too short to follow neighbours."
        return replace(
            undetermined("too-few-neighbours", reason), settings=settings, notes=prepared.notes
        )
    curve, embedding = evidence.neighbours.curve, evidence.embedding
    contrast, steps = evidence.contrast, curve.lags // stride
    others = curve.others | {"Kantz": contrast.own[steps], "surrogates": contrast.curve[steps]}
    settings |= {
        "dim": embedding.dim,
        "delay": embedding.delay * stride,
        "theiler": embedding.theiler * stride,
        "fit_range": curve.fit_range,
        "surrogates": contrast.count,
        "surrogate_kind": contrast.kind,
        "model": "map" if evidence.law else "networks",
        "order": evidence.order,
    }
    return replace(
        judge(evidence),
        divergence=replace(curve, others=others),
        evidence=_figures(evidence),
        settings=settings,
        notes=prepared.notes,
    )


def _figures(evidence: Evidence) -> dict[str, float]:
    stride, law = evidence.prepared.stride, evidence.law
    figures = {
        "model_exponent": evidence.model_exponent[0] / stride,
        "neighbours_exponent": evidence.neighbours.curve.slope,
        "rosenstein_exponent": evidence.neighbours.plain_rate / stride,
        "rise": evidence.neighbours.rise,
        "nonlinear_gain": evidence.gain,
        "surrogate_margin": evidence.contrast.margin,
        "surrogate_score": evidence.contrast.score,
    }
    if law:
        figures["noise"] = law.noise
    if (cycle := evidence.next_cycle) and not math.isnan(cycle.margin):
        figures |= {"cycle_margin": cycle.margin, "cycle_length": evidence.cycle_samples}
    return {name: float(value) for name, value in figures.items()}
