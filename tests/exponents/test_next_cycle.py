"""Chaos must carry over from one cycle to the next."""

import numpy as np
import pytest

import ergodica as eg
from benchmarks import impostors


def pulse_train(sizes, width=5):
    """Each size, from 0 to 1, sets a pulse's height and the wait after it."""
    times = np.cumsum(np.append(20, 36 + 12 * sizes[:-1]))
    offsets = (np.arange(int(times[-1]))[:, None] - times) / width
    return np.exp(-0.5 * offsets**2) @ (1 + sizes)


def test_the_same_pulses_are_chaotic_only_in_their_own_order():
    sizes = eg.generate("logistic", 200, rng=0)[:, 0]
    ordered = eg.lyapunov(pulse_train(sizes))
    assert ordered.verdict == "chaotic"
    assert ordered.evidence["cycle_length"] == pytest.approx(42, abs=3)
    shuffled = eg.lyapunov(pulse_train(np.random.default_rng(0).permutation(sizes)))
    assert shuffled.verdict == "undetermined"
    assert abs(shuffled.evidence["cycle_margin"]) < 0.2 < ordered.evidence["cycle_margin"]


@pytest.mark.parametrize(
    ("make", "seed"),
    [
        (impostors.heartbeats, 1),
        (impostors.heartbeats, 29),  # so coarsely sampled that it is taken for a map
        (impostors.pulses, 3),
        (impostors.voice, 27),
    ],
)
def test_random_cycles_that_pass_every_other_test_are_not_chaos(make, seed):
    rng = np.random.default_rng(seed)
    exponent = eg.lyapunov(make(int(impostors.between(rng, 3000, 15000)), rng))
    assert exponent.verdict == "undetermined"
    assert exponent.reason_code == "random-cycles"


def test_a_rise_within_one_cycle_needs_a_strong_model():
    x = pulse_train(eg.generate("logistic", 200, rng=0)[:, 0])
    noisy = x + 0.05 * x.std() * np.random.default_rng(0).normal(size=len(x))
    assert eg.lyapunov(x, fit_range=(5, 35)).verdict == "chaotic"
    assert eg.lyapunov(noisy, fit_range=(5, 35)).reason_code == "rise-within-cycle"
