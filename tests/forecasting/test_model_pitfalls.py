"""Faults that forecasts and runs are known for."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage, signal, stats

import ergodica as eg
from tests.exact_densities import autoregression

FITTERS = pytest.mark.parametrize("fitter", [eg.fit, eg.invariant_density])


@pytest.fixture(scope="module")
def laser(recordings):
    return eg.read(recordings / "laser.csv").values


@pytest.fixture(scope="module")
def sunspots(recordings):
    return eg.read(recordings / "sunspots-monthly.csv", column=4).values[:2000]


@pytest.mark.parametrize(
    ("x", "order", "score"),
    [
        (lambda: eg.generate("henon", 4000, rng=0)[:, 0], 2, 6.2),
        (lambda: eg.generate("lorenz", 4000, rng=0)[:, 0], 3, 3.6),
        (lambda: autoregression((0.5, -0.3, 0.2, -0.2, 0.4), 4000), 5, -1.47),
    ],
    ids=["henon", "lorenz", "linear"],
)
def test_the_grid_does_not_blur_the_score(x, order, score):
    x = x()
    density = eg.invariant_density(x[:3000], order=order)
    found = eg.log_score(density, x[3000:])
    assert found > score
    assert found == pytest.approx(density.settings["held_out_score"], abs=0.15)


@pytest.mark.parametrize(
    "fitter", [lambda x, k: eg.invariant_density(x, order=k), lambda x, k: eg.fit(x, memory=k)]
)
def test_more_memory_makes_nothing_worse(laser, fitter):
    short, long = (fitter(laser[:3000], order) for order in (2, 7))
    assert eg.log_score(long, laser[3000:5000]) > eg.log_score(short, laser[3000:5000])


def test_a_density_too_coarse_for_its_model_says_so(laser):
    assert "too coarse" in " ".join(eg.invariant_density(laser[:3000], order=7).notes)


@FITTERS
def test_a_rising_series_is_not_forecast_to_fall(fitter):
    held = []
    for seed in range(6):
        x = 100 * np.exp(
            np.cumsum(0.0005 + 0.01 * np.random.default_rng(seed).standard_normal(2000))
        )
        x = x[: 501 + x[500:].argmax()]
        ahead = eg.forecast(fitter(x), x, 20)
        samples = ahead.delay * np.arange(1, 21)
        truth = stats.norm(0.0005 * samples, 0.01 * np.sqrt(samples))
        held.append(np.ptp(truth.cdf(np.log(ahead.interval / x[-1])), axis=0).mean())
    assert min(held) > 0.75
    assert np.mean(held) == pytest.approx(0.9, abs=0.05)


@pytest.mark.parametrize("period", [7, 12.5, 24])
def test_a_trend_with_a_season_is_carried_on(period):
    t = np.arange(620)
    mean = 0.05 * t + 3 * np.sin(2 * np.pi * t / period)
    x = mean[:600] + np.random.default_rng(0).standard_normal(600)
    interval = eg.forecast(eg.fit(x), x, 20).interval
    assert np.ptp(stats.norm.cdf(interval - mean[600:]), axis=0).mean() == pytest.approx(
        0.9, abs=0.06
    )


@pytest.mark.parametrize("kind", ["counts", "binary", "rain"])
def test_draws_and_quantiles_stay_on_the_support(kind):
    level = 0.6 * autoregression((0.8,), 1500)
    x = {
        "counts": np.random.default_rng(0).poisson(np.exp(0.7 * level)),
        "binary": level > 0.6,
        "rain": 7 * np.maximum(level - 0.58, 0) ** 1.5,
    }[kind]
    model = eg.fit(x)
    run = eg.simulate(model, 50_000, rng=0)
    assert np.mean(run == 0) == pytest.approx(np.mean(x == 0), abs=0.03)
    quantiles = [
        eg.forecast(each, x, 30).quantile([0.05, 0.5, 0.95, 1])
        for each in (model, eg.invariant_density(x))
    ]
    for values in (run, *quantiles):
        assert values.min() == 0
        assert (values % 1 == 0).all() == (kind != "rain")
        assert values.max() <= (1 if kind == "binary" else np.inf)


@FITTERS
@pytest.mark.parametrize("rate", [3.2, 3.83])
@pytest.mark.parametrize("first", [0, 500], ids=["with its transient", "settled"])
def test_an_exact_cycle_is_forecast_exactly(fitter, rate, first):
    x = [0.3]
    for _ in range(1220):
        x.append(rate * x[-1] * (1 - x[-1]))
    quantiles = eg.forecast(fitter(x[first:1200]), x[:1200], 20).quantile([0.05, 0.5, 0.95])
    assert np.abs(quantiles - x[1200:1220]).max() < 2e-3


def test_the_check_fails_runs_with_no_solar_cycle_and_passes_the_models(sunspots):
    check = eg.check_model(eg.invariant_density(sunspots))
    assert not (check.autocorrelation.agrees or check.spectrum.agrees or check.passed)
    model = eg.fit(sunspots)
    frequencies, power = signal.welch(eg.simulate(model, 50_000, rng=0), nperseg=2000)
    assert 1 / frequencies[power.argmax()] == pytest.approx(132, rel=0.15)
    assert eg.check_model(model).spectrum.agrees


def collapses(x):
    envelope = ndimage.maximum_filter1d(x, 9) - ndimage.minimum_filter1d(x, 9)
    return len(signal.find_peaks(envelope[:-15] - envelope[15:], height=100, distance=60)[0]) / len(
        x
    )


def test_the_check_fails_runs_with_no_collapses_and_the_models_have_them(laser):
    check = eg.check_model(eg.invariant_density(laser))
    assert not check.amplitude_asymmetry.agrees
    assert "amplitude" in check.conclusions[4]
    assert collapses(eg.simulate(eg.fit(laser), 30_000, rng=0)) == pytest.approx(
        collapses(laser), rel=0.3
    )


def test_the_check_sees_slow_cycles_and_asymmetry_that_a_short_memory_misses():
    rng, t = np.random.default_rng(0), np.arange(3000)
    slow = np.sin(2 * np.pi * t / 200) + 0.4 * autoregression((0.8,), 3000)
    assert not eg.check_model(eg.fit(slow, memory=1)).autocorrelation.agrees
    saw = signal.lfilter(
        [1], [1, -0.9], 3.0 * (rng.random(3000) < 0.04)
    ) + 0.05 * rng.standard_normal(3000)
    assert eg.check_model(eg.fit(saw, memory=1), saw[::-1]).asymmetry.agrees is False


@pytest.mark.parametrize("system", ["henon", "lorenz"])
def test_a_long_run_of_clean_chaos_stays_like_the_data(system):
    x = eg.generate(system, 2000, rng=0)[:, 0]
    run = eg.simulate(eg.fit(x), 60_000, rng=0)[30_000:]
    assert stats.ks_2samp(run, x).statistic < 0.08
    assert stats.ks_2samp(np.diff(run), np.diff(x)).statistic < 0.05


def test_forecasts_far_ahead_do_not_leave_the_attractor():
    x = eg.generate("ikeda", 2000, rng=0)[:, 0]
    low, high = eg.forecast(eg.fit(x), x, steps=60).quantile([0.1, 0.9])[:, 30:].mean(axis=1)
    assert [low, high] == pytest.approx(np.quantile(x, [0.1, 0.9]), abs=0.1 * np.ptp(x))


def test_a_smooth_series_on_uneven_levels_is_not_forecast_to_leap():
    # Mostly whole degrees Fahrenheit, stored in tenths of a degree Celsius.
    x = np.round(np.round(autoregression((1.1, -0.15), 800)) / 1.8, 1)
    x[::17] = np.round(x[::17] + 0.2, 1)
    model, largest = eg.fit(x), np.abs(np.diff(x)).max()
    for end in (x.argmin(), x.argmax()):
        steps = eg.forecast(model, x[: end + 1]).paths - x[end]
        assert np.mean(np.abs(steps) > 1.5 * largest) < 0.02


def test_a_member_that_drifts_off_far_ahead_gives_way_to_one_that_does_not():
    x = autoregression((0.9,), 3000)
    model, walk = eg.fit(x), eg.fit(np.cumsum(np.random.default_rng(0).standard_normal(3000)))
    weights = np.append(0.2 * model.weights, 0.8 * walk.weights)
    members = model.members + walk.members
    mixed = replace(model, members=members, weights=weights, outside_weights=weights)
    ahead = eg.forecast(mixed, x, steps=400)
    width = np.ptp(ahead.interval[:, -1])
    assert width == pytest.approx(np.ptp(np.quantile(x, [0.05, 0.95])), rel=0.4)
    assert "stand in" in ahead.notes[-1]
