import numpy as np
import pytest

import ergodica as eg
from tests.exact_densities import autoregression


def test_scores_match_the_closed_forms_of_a_linear_process():
    test = eg.backtest(autoregression((0.8,), 20_000), steps=4)
    decay, variance = 0.8 ** np.arange(1, 5), 1 / (1 - 0.8**2)
    # The CRPS of a true normal forecast is its standard deviation over the root of pi.
    best = np.sqrt(variance * (1 - decay**2) / np.pi)
    assert test.crps["model"] == pytest.approx(best, rel=0.1)
    assert test.crps["model"] == pytest.approx(test.crps["autoregression"], rel=0.02)
    assert test.crps["climatology"] == pytest.approx(np.sqrt(variance / np.pi), rel=0.1)
    assert test.crps["persistence"] == pytest.approx(
        np.sqrt(2 * variance * (1 - decay) / np.pi), rel=0.1
    )
    assert test.coverage["model"] == pytest.approx(test.coverage["autoregression"], abs=0.02)
    assert test.coverage["model"].mean() == pytest.approx(0.9, abs=0.03)
    assert (test.trusted, test.reason_code) == (True, "passed")
    assert not test.beats("autoregression")
    assert list(test.to_frame()["crps_model"]) == list(test.crps["model"])


def test_a_series_that_changes_its_ways_is_not_trusted():
    x = np.append(autoregression((-0.9,), 700), autoregression((0.9,), 300, rng=1))
    test = eg.backtest(x, steps=3, memory=1)
    assert (test.trusted, test.reason_code) == (False, "untrusted")
    assert test.crps["model"].mean() > 1.2 * test.crps["persistence"].mean()
    assert test.coverage["model"].mean() < 0.8


def test_channels_and_gaps():
    x = np.column_stack((autoregression((0.8,), 400), 100 * autoregression((0.5,), 400, rng=1)))
    x[[50, 330, 331]] = np.nan
    test = eg.backtest(x, steps=2)
    assert test.crps["model"].shape == (2, 2)
    assert test.crps["model"][0] == pytest.approx(np.array([1, 100]) / np.sqrt(np.pi), rel=0.25)
    assert len(eg.summary(test).splitlines()) > 6
    assert eg.plot(test).axes[0].has_data()


def test_too_many_steps_for_the_series_are_refused():
    with pytest.raises(eg.TooShortError, match="needs 184 values"):
        eg.backtest(autoregression((0.5,), 100), steps=50)
