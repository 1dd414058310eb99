import dataclasses
import json

import numpy as np
import pytest

import ergodica as eg
from tests.exact_densities import autoregression, from_mass, linear_density

EDGES = np.linspace(-8, 8, 65)


@pytest.fixture(scope="module")
def density():
    return linear_density((0.8,), EDGES)


def test_the_true_model_passes(density):
    check = eg.check_model(density, autoregression((0.8,), 3000, rng=1))
    assert check.passed
    assert check.autocorrelation.simulated == pytest.approx(0.8**check.lags, abs=0.015)
    assert check.calibration.coverage == pytest.approx(check.calibration.levels, abs=0.03)
    assert check.histogram.observed.sum() == pytest.approx(1)
    assert len(check.edges) == check.histogram.band.shape[1] + 1
    json.dumps(check.to_dict(), allow_nan=False)


def test_missing_memory_is_named(density):
    check = eg.check_model(density, 0.6 * autoregression((1.44, -0.8), 3000))
    assert (check.histogram.agrees, check.autocorrelation.agrees) == (True, False)
    assert "miss some of the series' memory" in check.conclusions[1]


@pytest.mark.parametrize(("scale", "verdict"), [(1.6, "too confident"), (0.5, "too cautious")])
def test_a_wrong_spread_is_named(density, scale, verdict):
    check = eg.check_model(density, scale * autoregression((0.8,), 3000, rng=1))
    assert (check.histogram.agrees, check.autocorrelation.agrees) == (False, True)
    assert verdict in check.conclusions[2]


def test_a_heap_of_zeros_is_not_taken_for_overconfidence():
    rng = np.random.default_rng(0)
    x = np.where(rng.random(3000) < 0.5, 0, rng.uniform(0.001, 1, 3000))
    assert eg.check_model(from_mass(np.ones((2, 2)), [0, 0.001, 1]), x).passed


def test_lags_are_in_samples_and_skip_gaps(density):
    # Three interleaved runs: the value three samples back is the past.
    x = np.column_stack([autoregression((0.8,), 1500, rng=seed) for seed in (1, 2, 3)]).ravel()
    x[::400] = np.nan
    check = eg.check_model(dataclasses.replace(density, delay=3), x)
    assert check.lags[:3].tolist() == [0, 3, 6]
    assert check.passed


def test_forecasts_are_never_tested_on_their_own_training_values(density, monkeypatch):
    seen = []
    monkeypatch.setattr(eg.Density, "refit", lambda own, x: seen.append(x) or own.as_model())
    for data in (None, density.data):
        assert eg.check_model(density, data).calibration.count == 3000
        assert np.array_equal(seen.pop().values[:, 0], density.data[:7000])
    longer = np.append(density.data, autoregression((0.8,), 500, rng=1))
    assert eg.check_model(density, longer).calibration.count == 500
    assert not seen


def test_an_estimated_model_passes_and_survives_saving(tmp_path):
    check = eg.check_model(eg.invariant_density(autoregression((0.8,), 800), order=1))
    assert check.passed
    eg.save(check, tmp_path / "check.npz")
    assert eg.load(tmp_path / "check.npz").to_dict() == check.to_dict()


def test_unusable_data_are_refused(density):
    with pytest.raises(eg.InputError, match="needs 11 values"):
        eg.check_model(density, np.arange(10.0))
    with pytest.raises(eg.InputError, match="constant"):
        eg.check_model(density, np.ones(100))
