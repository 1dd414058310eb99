"""Series on which estimates of the exponent are known to go wrong."""

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import odeint
from scipy.signal import butter, filtfilt, lfilter

import ergodica as eg
from benchmarks import impostors

LORENZ = 0.9056 * 0.05


def normal(n, seed):
    return np.random.default_rng(seed).normal(size=n)


def flow(name, n, seed=0):
    x = eg.generate(name, n, rng=seed)[:, 0]
    return (x - x.mean()) / x.std()


@pytest.mark.parametrize("seed", range(3))
def test_smooth_noise_is_noise(seed):
    assert eg.lyapunov(lfilter(*butter(8, 0.01), normal(2000, seed))).verdict == "noise"
    posture = filtfilt(*butter(4, 0.3, fs=100), normal(6000, seed))
    assert eg.lyapunov(posture).verdict == "noise"


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", ["chirp", "beats", "shots"])
def test_other_smooth_curves_are_not_chaos(kind, seed):
    x = getattr(impostors, kind)(3000, np.random.default_rng(seed))
    assert eg.lyapunov(x).verdict != "chaotic"


def test_a_summed_walk_is_not_chaos():
    assert eg.lyapunov(normal(3000, 0).cumsum().cumsum()).verdict in ("noise", "undetermined")


def test_a_noisy_rossler_flow_is_chaos():
    # Over so few turns, even the true exponent of one run is often 15% from its long-run value.
    found = [eg.lyapunov(flow("rossler", 2000, s) + 0.05 * normal(2000, s)) for s in range(8)]
    assert {exponent.verdict for exponent in found} == {"chaotic"}
    assert np.mean([exponent.value for exponent in found]) == pytest.approx(0.018, rel=0.25)


def test_the_peaks_of_an_eight_bit_laser_are_chaos():
    intensity = eg.generate("lorenz", 20_000, rng=0)[:, 0] ** 2
    assert eg.lyapunov(eg.peaks(np.round(255 * intensity / intensity.max()))).value > 0


def test_uneven_samples_of_chaos_are_not_called_regular_or_noise():
    fine = eg.generate("lorenz", 25_000, step=0.01, rng=0)[:, 0]
    times = np.cumsum(np.random.default_rng(0).integers(2, 9, 4000))
    assert eg.lyapunov(fine[times]).verdict in ("chaotic", "undetermined")
    stamped = eg.lyapunov(pd.Series(fine[times], pd.Index(0.01 * times, name="time")))
    assert (stamped.verdict, stamped.reason_code) == ("undetermined", "uneven")


@pytest.mark.parametrize("seed", range(2))
def test_outliers_do_not_move_the_exponent(seed):
    x, rng = flow("lorenz", 5000, seed), np.random.default_rng(seed)
    x[rng.choice(5000, 50, replace=False)] += rng.choice([-5, 5], 50)
    exponent = eg.lyapunov(x)
    assert exponent.value == pytest.approx(LORENZ, rel=0.15)
    assert "outliers" in " ".join(exponent.notes)


@pytest.mark.parametrize("noise", [0, 0.02])
@pytest.mark.parametrize("lengths", [(210_000, 800_000), (800_000, 210_000)])
def test_a_record_that_is_partly_chaos_is_not_regular(lengths, noise):
    parts = np.resize([0.2, -1.3, 0.9, -0.4, 1.1], lengths[0]), flow("henon", lengths[1])
    for way in (1, -1):
        exponent = eg.lyapunov(np.concatenate(parts[::way]) + noise * normal(sum(lengths), 0))
        assert exponent.verdict in ("chaotic", "undetermined")
        assert "of the 1,010,000 samples were used" in " ".join(exponent.notes)
        assert "imputed" not in " ".join(exponent.notes)


def test_rare_events_between_the_excerpts_are_not_overlooked():
    x = np.zeros(1_010_000)
    x[[900_000, 920_001]] = 1, 2
    assert eg.lyapunov(x).verdict in ("noise", "undetermined")


def test_whatever_is_left_out_or_filled_in_is_named():
    def notes(x):
        return " ".join(eg.lyapunov(x).notes)

    x = flow("lorenz", 2000)
    assert "For the exponent" not in notes(x)
    assert "imputed: 4 in all" in notes(np.where(np.arange(2000) % 500 == 250, np.nan, x))
    assert "first 30 samples" in notes(np.append(normal(30, 0), np.tile([0.2, 0.9, 0.5], 100)))
    assert "8 leading principal components" in notes(normal((300, 10), 0))


def test_a_transient_does_not_move_the_exponent():
    times = np.arange(3000)
    x = flow("lorenz", 3000) + 30 * np.exp(-times / 20) * np.cos(0.3 * times)
    assert eg.lyapunov(x).value == pytest.approx(LORENZ, rel=0.15)


def test_a_wrapped_angle_has_the_exponent_zero():
    exponent = eg.lyapunov(np.cumsum(0.5 + 0.02 * normal(3000, 0)) % (2 * np.pi))
    assert (exponent.verdict, exponent.value) == ("regular", 0)


def pendulum():
    def rates(state, time):
        return state[1], 1.5 * np.cos(2 * time / 3) - 0.5 * state[1] - np.sin(state[0])

    angle, speed = odeint(rates, [0.1, 0.0], 0.3 * np.arange(5500), rtol=1e-9)[500:].T
    return (angle + np.pi) % (2 * np.pi) - np.pi, np.sin(angle), speed


def test_three_views_of_one_pendulum_give_one_exponent():
    for view in pendulum():
        exponent = eg.lyapunov(view, sample_interval=0.3)
        assert exponent.value_per_time == pytest.approx(0.115, rel=0.25)
        assert exponent.interval_per_time[0] < 0.115 < exponent.interval_per_time[1]


def test_the_laser_is_chaotic(recordings):
    assert 0.024 <= eg.lyapunov(eg.read(recordings / "laser.csv")).value <= 0.029


def test_seizures_are_predictable_but_not_shown_to_be_chaos(recordings):
    channels = eg.read(recordings / "eeg-seizure.mat", column="all").values
    assert {eg.lyapunov(channels[:, i]).verdict for i in (14, 17, 24)} == {"undetermined"}
