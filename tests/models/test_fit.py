import json

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats

import ergodica as eg
from tests.exact_densities import autoregression


def lagged_process(coefficients, count, seed=0):
    """An autoregression with these {lag: coefficient}, and its innovations."""
    denominator = np.eye(1, max(coefficients) + 1)[0]
    denominator[list(coefficients)] = [-c for c in coefficients.values()]
    noise = np.random.default_rng(seed).standard_normal(count + 500)
    return signal.lfilter([1], denominator, noise)[500:], noise[500:]


@pytest.fixture(scope="module")
def series():
    return eg.generate("noisy-map", 500, rng=0)[:, 0]


@pytest.fixture(scope="module")
def model(series):
    return eg.fit(series)


@pytest.mark.parametrize("coefficients", [{1: 0.8}, {1: 0.4, 50: 0.4}, {7: -0.4, 31: 0.4}])
def test_a_linear_process_is_scored_like_its_true_law(coefficients):
    x, noise = lagged_process(coefficients, 4000)
    model = eg.fit(x[:2000])
    truth = stats.norm.logpdf(noise[2000 + model.memory :]).mean()
    assert eg.log_score(model, x[2000:]) == pytest.approx(truth, abs=0.05)
    assert max(coefficients) <= model.memory < 4 * max(coefficients) + 20


def test_channels_are_modelled_together():
    rng = np.random.default_rng(0)
    covariance = np.array([[1, 0.7], [0.7, 1]])
    noise = rng.multivariate_normal([0, 0], covariance, 5000)
    x = noise.copy()
    for t in range(20, len(x)):
        x[t] += [0.5 * x[t - 1, 0] + 0.4 * x[t - 20, 1], -0.6 * x[t - 2, 1]]
    model = eg.fit(x[:3000])
    truth = (
        stats.multivariate_normal([0, 0], covariance).logpdf(noise[3000 + model.memory :]).mean()
    )
    assert eg.log_score(model, x[3000:]) == pytest.approx(truth, abs=0.05)
    ahead = eg.forecast(model, x[:4000], 3)
    assert ahead.quantile([0.1, 0.9]).shape == (2, 3, 2)
    assert ahead.median[0] == pytest.approx(x[4000] - noise[4000], abs=0.3)
    assert np.corrcoef(ahead.paths[:, 0].T)[0, 1] == pytest.approx(0.7, abs=0.06)
    assert eg.simulate(model, 10, rng=0).shape == (10, 2)
    with pytest.raises(eg.InputError, match="2 columns"):
        eg.forecast(model, x[:, 0])


def test_all_of_a_flows_coordinates_forecast_better_than_one():
    states = eg.generate("lorenz", 2600, rng=0)
    states += 0.02 * states.std(axis=0) * np.random.default_rng(0).standard_normal(states.shape)
    errors = []
    for data in (states[:, :1], states):
        model = eg.fit(data[:1500])
        misses = [
            eg.forecast(model, data[:t], 20, paths=20).median.reshape(20, -1)[:, 0]
            - data[t : t + 20, 0]
            for t in range(1600, 2560, 32)
        ]
        errors.append(np.abs(misses).mean())
    assert errors[1] < 0.8 * errors[0]


def test_changing_volatility_widens_the_forecast():
    rng, x, variance, variances = np.random.default_rng(0), np.zeros(4000), 1.0, []
    for t in range(1, len(x)):
        variance = 0.05 + 0.15 * x[t - 1] ** 2 + 0.8 * variance
        x[t] = np.sqrt(variance) * rng.standard_normal()
        variances.append(variance)
    model = eg.fit(x[:2500])
    times = np.arange(2500, 4000, 50)
    widths = [np.ptp(eg.forecast(model, x[:t]).interval) for t in times]
    assert np.corrcoef(widths, np.sqrt(variances)[times - 1])[0, 1] > 0.9


@pytest.mark.parametrize("period", [12, 250])
def test_a_season_is_found_and_forecast(period):
    rng = np.random.default_rng(0)
    shape = np.tile(rng.standard_normal(period), 16)
    x = shape + 0.3 * rng.standard_normal(len(shape))
    model = eg.fit(x[:-period])
    assert model.settings["seasons"][0] == period
    assert np.std(eg.forecast(model, steps=period).median - shape[-period:]) < 0.2


def test_a_stated_memory_is_all_that_matters(series):
    model = eg.fit(series, memory=4)
    other = np.append(series[::-1], series[-4:])
    assert model.memory <= 4
    assert np.array_equal(eg.forecast(model, series, 5).paths, eg.forecast(model, other, 5).paths)


@pytest.mark.parametrize(("scale", "offset"), [(1e-250, 0), (1e250, 0), (3.0, -1e4)])
def test_units_change_nothing(model, series, scale, offset):
    moved = eg.fit(series * scale + offset, workers=1)
    found = (eg.forecast(moved, steps=4).interval - offset) / scale
    assert found == pytest.approx(eg.forecast(model, steps=4).interval, abs=1e-4)
    score = eg.log_score(moved, series * scale + offset) + np.log(scale)
    assert score == pytest.approx(eg.log_score(model, series), abs=1e-5)


def test_workers_change_nothing(model, series):
    assert np.array_equal(eg.forecast(eg.fit(series, workers=3)).paths, eg.forecast(model).paths)


def test_the_law_integrates_to_one_and_its_draws_follow_it(model, series):
    grid = np.linspace(-8, 8, 8001)
    heights = np.exp(model.log_densities(series[:, None], np.full(len(grid), 500), grid[:, None]))
    below = np.cumsum(heights) * 0.002
    assert below[-1] == pytest.approx(1, abs=2e-3)
    shares = np.array([0.05, 0.3, 0.5, 0.9])
    drawn = eg.forecast(model, series).quantile(shares)[:, 0]
    assert np.interp(drawn, grid, below) == pytest.approx(shares, abs=0.02)


def test_gaps_and_short_histories_are_bridged():
    x = autoregression((0.9,), 3000)
    holed = np.where(np.random.default_rng(0).random(3000) < 0.05, np.nan, x)
    model = eg.fit(holed)
    assert eg.log_score(model, autoregression((0.9,), 1000, rng=1)) > -1.5
    for history in ([2.0], [1.0, np.nan, 2.0], [2.0, 2.0, np.nan]):
        assert eg.forecast(model, history).median[0] == pytest.approx(1.8, abs=0.3)


def test_a_history_beyond_the_range_is_followed_by_a_linear_law():
    ahead = eg.forecast(eg.fit(autoregression((0.7,), 2000)), np.linspace(0, 30, 200))
    assert ahead.median[0] == pytest.approx(21, abs=3)
    assert "outside" in ahead.notes[0]


def test_wild_values_have_a_finite_score_and_forecast(model):
    wild = [0, 1e308, -1e308, 0, 9, 1e200]
    assert np.isfinite(eg.log_score(model, wild))
    json.dumps(eg.forecast(model, wild, 3).to_dict(), allow_nan=False)


def test_forecasts_have_the_dates_of_the_data():
    months = pd.date_range("2001-01-31", periods=120, freq="ME")
    data = pd.Series(autoregression((0.5,), 120), months, name="flow")
    model = eg.fit(data)
    for history in (None, data, data.to_numpy()):
        frame = eg.forecast(model, history, 2).to_frame()
        assert frame["time"].astype(str).tolist() == ["2011-01-31", "2011-02-28"]
    assert str(eg.forecast(model, data[:-12]).times[0]).startswith("2010-01-31")
    assert eg.forecast(model, data.to_numpy()[:-12]).times is None


def test_named_columns_may_come_in_any_order():
    frame = pd.DataFrame(
        {"a": autoregression((0.5,), 100), "b": 50 + autoregression((0.9,), 100, rng=1)}
    )
    model = eg.fit(frame)
    assert np.array_equal(eg.forecast(model, frame[["b", "a"]]).paths, eg.forecast(model).paths)


def test_a_saved_model_gives_the_same_forecasts_and_runs(model, tmp_path):
    eg.save(model, tmp_path / "model.npz")
    loaded = eg.load(tmp_path / "model.npz")
    assert np.array_equal(eg.forecast(loaded, steps=5).paths, eg.forecast(model, steps=5).paths)
    assert np.array_equal(eg.simulate(loaded, 300, rng=1), eg.simulate(model, 300, rng=1))


def test_no_damaged_array_of_a_model_reaches_a_kernel(model, tmp_path):
    eg.save(model, tmp_path / "model.npz")
    with np.load(tmp_path / "model.npz") as archive:
        arrays = dict(archive)
    kinds = {
        name.split(".")[-1]: name for name in arrays if "members" in name and arrays[name].size
    }
    assert len(kinds) > 10
    for name in kinds.values():
        np.savez(tmp_path / "cut.npz", **arrays | {name: np.concatenate([arrays[name]] * 2)})
        with pytest.raises(eg.InputError, match="damaged"):
            eg.load(tmp_path / "cut.npz")


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (np.arange(19.0), {}, "at least 20"),
        (np.ones(100), {}, "constant"),
        (np.column_stack((np.arange(100), np.ones(100))), {}, "'x2' is constant"),
        (np.tile([1, np.nan, 2, np.nan], 50), {}, "without a gap"),
        (np.arange(100.0), {"memory": 0}, "memory"),
    ],
)
def test_what_cannot_be_fitted_is_refused(data, options, cause):
    with pytest.raises(eg.InputError, match=cause):
        eg.fit(data, **options)


@pytest.mark.parametrize("seed", range(24))
def test_any_short_series_gives_finite_forecasts_runs_and_checks(seed):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal(rng.integers(22, 130))
    kinds = (
        np.cumsum,
        np.exp,
        np.sign,
        lambda x: np.arange(len(x)),
        lambda x: x > 1.5,
        np.round,
        lambda x: x**-3.0,
        lambda x: np.maximum(x, 0),
    )
    x = np.append([0, 1], kinds[seed % 8](x)).astype(float)
    x[rng.integers(2, len(x) - 2, seed // 16 * 2)] = np.nan
    model = eg.fit(x)
    assert np.isfinite(eg.forecast(model, steps=30).paths).all()
    assert np.isfinite(eg.simulate(model, 2000, rng=0)).all()
    assert np.isfinite(eg.log_score(model, x))
    json.dumps(eg.check_model(model).to_dict(), allow_nan=False)


@pytest.mark.parametrize(("system", "symmetric"), [("lorenz", True), ("rossler", False)])
def test_a_flow_that_is_the_same_upside_down_gets_a_network_that_is(system, symmetric):
    x = eg.generate(system, 2500, rng=0)[:, 0]
    x = x + 0.01 * x.std() * np.random.default_rng(0).standard_normal(len(x)) + 40
    model = eg.fit(x)
    network = model.members[model.weights.argmax()]
    times = np.arange(200, len(x))
    means = [network.means_and_sizes(each[:, None], times)[0] for each in (x, 80 - x)]
    # Whatever the offset of the centre, mirrored forecasts add up to a constant.
    assert (np.std(means[0] + means[1]) < 0.003) == symmetric
