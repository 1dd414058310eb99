import numpy as np
import pytest

import ergodica as eg
from benchmarks.chaotic_maps import TUNING, orbit
from ergodica.series.series import Series


def theiler_window(x):
    return Series.of(x).theiler


@pytest.mark.parametrize("noise", [0, 0.05, 0.3, 1])
@pytest.mark.parametrize("seed", range(3))
def test_noise_makes_no_false_first_minimum(noise, seed):
    sine = np.sin(2 * np.pi * np.arange(5000) / 100.3)
    noisy = sine + noise * np.random.default_rng(seed).standard_normal(5000)
    assert abs(eg.choose_delay(noisy).value - 25) <= 3


def test_a_random_walk_has_no_minimum_and_says_what_was_used():
    delay = eg.choose_delay(np.random.default_rng(0).standard_normal(4000).cumsum())
    assert "no early minimum" in delay.notes[0]
    assert f"{delay.value}: {delay.rule}" in delay.notes[0]


@pytest.mark.parametrize("system", ["henon", "logistic", "ikeda", "tent"])
def test_maps_get_a_delay_of_one(system):
    assert eg.choose_delay(eg.generate(system, 3000, rng=0)[:, 0]).value == 1


@pytest.mark.parametrize("step", [0.05, 0.005])
def test_a_flows_delay_is_a_time_not_a_count(step):
    x = eg.generate("lorenz", 30_000, rng=1, step=step)[:, 0]
    assert 0.12 < eg.choose_delay(x).value * step < 0.23


@pytest.mark.parametrize(("unit", "offset"), [(1e-300, 0), (1e290, 0), (1, 1e10)])
def test_units_do_not_matter(unit, offset):
    x = np.round(10 * eg.generate("rossler", 4000, rng=0, step=0.1)[:, 0])
    assert eg.choose_delay(x * unit + offset).value == eg.choose_delay(x).value
    assert theiler_window(x * unit + offset) == theiler_window(x)


def test_theiler_window_follows_the_memory_of_an_autoregression():
    from scipy.signal import lfilter

    x = lfilter([1], [1, -0.95], np.random.default_rng(0).standard_normal(50_000))
    assert theiler_window(x) == pytest.approx(2 * np.log(0.3) / np.log(0.95), rel=0.2)


def test_slow_switching_between_lobes_does_not_set_the_delay():
    rng = np.random.default_rng(0)
    assert eg.choose_delay(orbit(TUNING["Holmes cubic"], 5000, rng)[:, 0]).value == 1
    t = np.arange(20_000)
    assert eg.choose_delay(3 * np.sin(t / 400) + np.sin(2 * np.pi * t / 20.3)).value <= 11


def test_state_vectors_get_the_window_of_their_slowest_column():
    rng = np.random.default_rng(0)
    white, slow = rng.normal(size=5000), np.convolve(rng.normal(size=5049), np.ones(50), "valid")
    assert theiler_window(np.c_[white, np.ones(5000), slow]) == theiler_window(slow) > 50
