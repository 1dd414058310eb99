"""The words and figures on chaos agree with each other, and with the rest of an analysis."""

from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.signal import lfilter

import ergodica as eg
from ergodica.report.details import dynamics_rows
from ergodica.report.methods import methods_paragraphs


def words(result):
    return " ".join(eg.summary(result).split())


@pytest.fixture(scope="module")
def bursts():
    """Independent values whose spread changes: no determinism, but not stationary linear noise."""
    spread = np.exp(0.6 * np.sin(np.arange(600) / 25))
    return eg.analyze(spread * np.random.default_rng(0).normal(size=600))


def test_noise_is_withdrawn_when_the_surrogate_test_rejects_it(bursts):
    assert eg.lyapunov(bursts.values).verdict == "noise"
    assert bursts.measures.p_value <= 0.05
    assert bursts.exponent.verdict == "undetermined"
    assert bursts.exponent.reason_code == "contradicted-by-surrogates"


def test_a_gain_in_the_backtest_is_explained(bursts):
    def text(ratio):
        crps = bursts.backtest.crps | {"model": ratio * bursts.backtest.crps["autoregression"]}
        test = replace(bursts.backtest, crps=crps)
        return words(replace(bursts, exponent=eg.lyapunov(bursts.values), backtest=test))

    assert "back-test's model can still gain" in text(0.8)
    assert "back-test's model can still gain" not in text(1.0)


def test_a_fitted_map_has_an_exponent_only_if_the_series_is_not_smooth():
    analysis = eg.analyze(lfilter([1], [1, 0.6], np.random.default_rng(0).normal(size=150)))
    assert analysis.exponent.verdict == "undetermined"
    for smooth in (False, True):
        exponent = replace(
            analysis.exponent, settings=analysis.exponent.settings | {"smooth": smooth}
        )
        changed = replace(analysis, exponent=exponent)
        assert {
            "fitted noisy map" in words(changed),
            "Lyapunov" in str(dynamics_rows(analysis.dynamics, exponent)),
            "exponents listed" in str(methods_paragraphs(changed)),
        } == {not smooth}


def test_the_drawn_curves_are_those_that_were_compared():
    # Only the last channel is deterministic, so the curve of all three is not the one tested.
    x = np.c_[np.random.default_rng(0).normal(size=(800, 2)), eg.generate("logistic", 800, rng=0)]
    exponent = eg.lyapunov(x)
    gap = (exponent.divergence.others["surrogates"] - exponent.divergence.others["Kantz"])[1:3]
    assert gap.mean() == pytest.approx(exponent.evidence["surrogate_margin"])
    assert f"stay {np.exp(-gap.mean()):#.2g} times as far apart" in words(exponent)


def test_the_figure_and_the_table_give_the_same_slopes():
    exponent = eg.lyapunov(eg.generate("henon", 1000, rng=0)[:, 0], sample_interval=0.25)
    ax = Figure().subplots()
    eg.plot(exponent, panel="divergence", ax=ax)
    fitted, concluded = (np.polyfit(*line.get_data(), 1)[0] for line in ax.lines[1:])
    assert concluded == pytest.approx(exponent.value_per_time)
    assert f"= {fitted:.3g} nats per time unit, fitted" in words(exponent)
