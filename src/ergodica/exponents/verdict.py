"""The verdict, from the model, the neighbours and the surrogates. Its rates are in nats a sample.

Each threshold lies between what chaos and other series showed on the tuning seeds of
`benchmarks/chaos_verdicts.py`. docs/chaos.md gives the rules in words.
"""

import math

import numpy as np

from ergodica.arrays import FloatArray
from ergodica.exponents.combination import Estimate, combined
from ergodica.exponents.determinism import share_in_lines
from ergodica.exponents.evidence import Evidence
from ergodica.exponents.preparation import LEAST_STEPS
from ergodica.exponents.result import NORMAL_95, LyapunovExponent, undetermined

# The margin over surrogates is under 0.3 for linear noise, and over 0.5 for nearly all chaos. The
# score is Student's t, and linear noise passes it once in a hundred times.
LEAST_MARGIN, _LEAST_SCORE = 0.3, 3.0
# Rises of the ln distance. Distorted or modulated noise and seizure EEG reach 1.35, and chaos with
# 2% noise nearly always passes 1.7. On a cycle, noise that builds up gives at most the second, and
# sampling error the third.
_LEAST_RISE, _DIFFUSIVE_RISE, _FLAT = 1.5, 0.3, 0.1
# No distorted noise cuts a linear model's error by a factor e, so then a growth by e is enough.
_DECISIVE_GAIN, _LEAST_DECISIVE_RISE = 1.0, 1.0
_MOST_CONVERGING = 0.3  # of the pairs; spiky chaos seldom reaches it, and shot noise passes 0.33
# The margin on the next cycle. Cycles drawn at random stay under 0.15, or 2 / √n for n of them.
_LEAST_CYCLE_MARGIN, _CHANCE_CYCLE_MARGIN = 0.2, 2.0
# Beats that come in patterns foretell one another too, but they part within a cycle. Chaos that is
# so fast gained over 0.65, and an ECG under 0.25.
_FAST_CHAOS_GAIN = 0.5
# Levels of the final ln distance. Unrelated stretches lie at 0.3. Below _RECURRENT they are less
# than a third as far apart, and below _NARROW a tenth. Below _EXACT there is no noise to speak of,
# and _ROUNDING is the interpolation's error.
_RECURRENT, _NARROW, _EXACT, _ROUNDING = -0.8, -2.0, -4.0, -7.0
_NEUTRAL = 0.01  # nats a delay; the weakest chaotic flows seen have 0.04
# Chaos can stay near an unstable cycle for a dozen turns, though not exactly on it.
_LEAST_TURNS, _LEAST_EXACT_TURNS = 20, 5

_NO_GAIN = "a linear law fits the next step about as well as a nonlinear one"
_DOUBTS = {
    "closer-than-surrogates": f"Neighbours stay closer than in surrogates, but {_NO_GAIN}.",
    "too-short-for-noise": "Nothing tells it from linear noise, but it is too short for the tests "
    "to have power.",
    "no-recurrence": "Too little of the series comes back to where it has been.",
    "spectral-lines": "It is mostly steady oscillations, and the rest shows no chaos.",
    "like-surrogates": "A nonlinear law fits the next step better than a linear one, but "
    "neighbours stay little closer than in surrogates.",
    "little-growth": "The series is more predictable than linear noise, but the distance between "
    "neighbours grows too little to show exponential growth. More data or less noise may help.",
    "converging": "Many neighbours draw together while others part, as when random events strike a "
    "stable system.",
    "too-few-cycles": "Too few cycles follow one another to show whether each foretells the next.",
    "random-cycles": "It is predictable within a cycle of about {:,} samples, but neighbours do "
    "not foretell the next one. Beats or pulses that vary at random look like this, and so does "
    "chaos with too few cycles.",
    "rise-within-cycle": "The fitted rise ends within one cycle of about {:,} samples, and the "
    "model is weak, so it may only show that one beat or pulse differs from another.",
}


def judge(evidence: Evidence) -> LyapunovExponent:
    """Return what the evidence shows together."""
    if _stays_together(evidence):
        return _regular(evidence)
    if doubt := _doubt_of_chaos(evidence) if evidence.predictable else _doubt_of_noise(evidence):
        return undetermined(doubt, _DOUBTS[doubt].format(evidence.cycle_samples))
    if evidence.predictable:
        return _chaotic(evidence)
    reason = (
        f"Neighbours part as fast as in surrogates, and {_NO_GAIN}, so it shows no determinism."
    )
    return LyapunovExponent(verdict="noise", reason=reason, reason_code="linear-noise")


def _doubt_of_noise(evidence: Evidence) -> str | None:
    """Return why a series that no nonlinear model predicts may yet not be noise."""
    if evidence.contrast.score > _LEAST_SCORE:
        return "closer-than-surrogates"
    if evidence.prepared.count < LEAST_STEPS:
        return "too-short-for-noise"
    if evidence.neighbours.closeness < _NARROW or evidence.contrast.count == 0:
        return "no-recurrence"
    return "spectral-lines" if share_in_lines(evidence.prepared.values[:, 0]) > 0.5 else None


def _doubt_of_chaos(evidence: Evidence) -> str | None:
    """Return why a series that a nonlinear model predicts may yet not be chaos."""
    neighbours, cycle = evidence.neighbours, evidence.next_cycle
    if evidence.contrast.margin < LEAST_MARGIN:
        return "like-surrogates"
    least = _LEAST_DECISIVE_RISE if evidence.gain > _DECISIVE_GAIN else _LEAST_RISE
    if neighbours.rise < least or neighbours.rate < NORMAL_95 * neighbours.error:
        return "little-growth"
    if neighbours.converging > _MOST_CONVERGING:
        return "converging"
    if cycle is None:
        return None
    if math.isnan(cycle.margin):
        return "too-few-cycles"
    if cycle.margin < max(_LEAST_CYCLE_MARGIN, _CHANCE_CYCLE_MARGIN / math.sqrt(cycle.count)):
        return "random-cycles"
    within = neighbours.curve.fit_range[1] < evidence.cycle_samples
    return "rise-within-cycle" if within and evidence.gain < _FAST_CHAOS_GAIN else None


def _stays_together(evidence: Evidence) -> bool:
    """Whether neighbours keep their distance throughout the series, and the model agrees."""
    neighbours, prepared = evidence.neighbours, evidence.prepared
    rise, level = neighbours.measured_rise, neighbours.closeness
    # The median would not notice a lesser part of the record in which they draw apart.
    if neighbours.worst_level > max(neighbours.level, _EXACT) + _LEAST_DECISIVE_RISE:
        return False
    if prepared.is_flow and level < _ROUNDING:
        return prepared.turns >= _LEAST_EXACT_TURNS
    # Much noise would hide a rise, so neighbours that lie far apart must keep their phase too.
    slip = neighbours.slip if prepared.is_flow else 0
    keeps_phase = max(rise, slip) < _FLAT
    # Exact data leave a model's slopes across a cycle undetermined.
    exact = level < _EXACT and rise < _FLAT and slip < _LEAST_DECISIVE_RISE
    stretching = evidence.networks.members[:, 0].max() * prepared.delay
    return bool(
        -_FLAT < rise < _DIFFUSIVE_RISE
        and level < (_RECURRENT if keeps_phase else _NARROW)
        and (exact or stretching < (2 * _NEUTRAL if keeps_phase else _NEUTRAL))
        and prepared.turns >= _LEAST_TURNS
    )


def _regular(evidence: Evidence) -> LyapunovExponent:
    neighbours, flow = evidence.neighbours, evidence.prepared.is_flow
    followed = neighbours.horizon * evidence.prepared.stride
    rise = min(max(neighbours.measured_rise, 0), _DIFFUSIVE_RISE)  # more is rounding errors
    # Any faster, and the rise would have shown in half of the time that pairs were followed.
    bound = 2 * (rise + _DIFFUSIVE_RISE) / followed
    phase = ", but for a slip in phase," if flow and neighbours.slip > _DIFFUSIVE_RISE else ""
    return LyapunovExponent(
        verdict="regular",
        reason=f"Neighbours stay together{phase} for all the {followed:,} samples that they were "
        "followed, and the model does not stretch them apart: a cycle or a torus.",
        reason_code="no-divergence",
        value=0.0,
        interval=(-bound if flow else -math.inf, bound),
        spectrum=np.zeros(1),
        method="returns",
    )


def _chaotic(evidence: Evidence) -> LyapunovExponent:
    """Return chaos and its exponent, if the model and the neighbours can be reconciled."""
    neighbours, stride = evidence.neighbours, evidence.prepared.stride
    model, curve = evidence.model_exponent[0] / stride, neighbours.rate / stride
    both = f"{model:.3g} a sample by the model and {curve:.3g} by the neighbours"
    if (estimate := combined(evidence)) is None:
        return undetermined(
            "estimates-disagree", f"The estimates of the exponent disagree: {both}."
        )
    value, factor = float(estimate.value) / stride, math.exp(NORMAL_95 * estimate.error)
    return LyapunovExponent(
        verdict="chaotic",
        reason="Neighbours stay closer than in surrogates, and then part exponentially, by a "
        f"factor of {math.exp(neighbours.rise):,.0f}. The exponent is {both}.{estimate.remark}",
        reason_code="divergence",
        value=value,
        interval=(value / factor, value * factor),
        spectrum=np.append(estimate.value, _later_exponents(evidence, estimate)) / stride,
        method=estimate.method,
    )


def _later_exponents(evidence: Evidence, estimate: Estimate) -> FloatArray:
    if estimate.method == "law" and evidence.law and evidence.law.noiseless:
        return evidence.law.exponents[1:]
    if estimate.method == "both":
        return evidence.networks.after(estimate.value)
    return np.empty(0)
