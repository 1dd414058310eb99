"""One exponent from the model's and the neighbours'. Rates are in nats a step.

The constants were fitted to the tuning sets of `benchmarks/chaos_accuracy.py`.
"""

import math
from typing import NamedTuple

from ergodica.exponents.evidence import Evidence

_COMPATIBLE = math.log(2)  # the ln ratio within which two sound estimates lie
# The model's relative error beyond that of sampling: a constant, and a multiple of exp(-rise),
# since noise and sparse data shorten the rise as they bias the estimates. The curve's is twice it.
_LEAST_ERROR, _SHORT_RISE_ERROR = 0.03, 0.3
# Noise rounds off the attractor's folds, and both estimates lose this share times the ratio of the
# model's error to the attractor's width. It holds for maps and flows alike, up to half.
_ATTENUATION = 1.3


class Estimate(NamedTuple):
    """An exponent, the standard error of its ln, its method, and how it was reached in words."""

    value: float
    error: float
    method: str
    remark: str = ""


def combined(evidence: Evidence) -> Estimate | None:
    """Return the exponent, or None if the model and the neighbours cannot be reconciled."""
    neighbours, law = evidence.neighbours, evidence.law
    (model, sampling), curve = evidence.model_exponent, neighbours.rate
    if model <= 0 or (excess := math.log(model / curve)) < -_COMPATIBLE:
        return None
    shortness = math.exp(-neighbours.measured_rise)
    bias = _LEAST_ERROR + _SHORT_RISE_ERROR * shortness
    by_model = Estimate(model, math.hypot(sampling / model, bias), "law" if law else "networks")
    by_curve = Estimate(curve, math.hypot(neighbours.error / curve, 2 * bias), "neighbours")
    if excess > _COMPATIBLE:
        return _nearer(neighbours.plain_rate, by_model, by_curve)
    if law and (law.noiseless or len(law.exponents) == 1):
        # Any noise here drives the map. Errors of measurement would take more lags to filter.
        return by_model._replace(error=math.hypot(sampling / model, _LEAST_ERROR))
    # A map's distances saturate within a few steps, so their slope is only a check.
    value, error, method = model, math.hypot(by_model.error, excess / 4), by_model.method
    if evidence.prepared.is_flow:
        # Errors in its slopes only ever raise the model's exponent, so an excess counts against it.
        share = by_curve.error**2 / (by_curve.error**2 + by_model.error**2 + max(excess, 0) ** 2)
        # Both come from the same data, so their mean is no more precise than the better one.
        error = math.hypot(min(by_curve.error, by_model.error), excess / 2)
        value, method = curve * math.exp(share * excess), "both"
    # In a flow, a long rise shows that the model's error is not noise.
    noise = math.exp((law or evidence.networks).error - neighbours.level)
    lost = min(_ATTENUATION * noise, shortness if evidence.prepared.is_flow else 1, 0.5)
    remark = f" Noise and misfit make them read low, so {lost / (1 - lost):.0%} is added."
    error = math.hypot(error, lost / 3)
    return Estimate(value / (1 - lost), error, method, remark if lost > _LEAST_ERROR else "")


def _nearer(third: float, *estimates: Estimate) -> Estimate | None:
    """Take the estimate that Rosenstein's slope backs. That is rougher, but errs in other ways.

    Spikes spoil a model's slopes, and the neighbours' median misses a parting in rare bursts.
    """
    if not third > 0:
        return None
    gap, best = min((abs(math.log(third / each.value)), each) for each in estimates)
    remark = (
        f" Rosenstein's curve backs the {'lower' if best.method == 'neighbours' else 'higher'}."
    )
    error = math.hypot(best.error, gap / 2)
    return best._replace(error=error, remark=remark) if gap < _COMPATIBLE else None
