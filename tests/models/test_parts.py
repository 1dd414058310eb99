import numpy as np
import pytest
from scipy import stats

import ergodica as eg
from ergodica.compute.least_squares import lagged, ridge_solution
from ergodica.models.autoregressive.autoregression import Autoregression
from ergodica.models.autoregressive.features import Features, Table
from ergodica.models.autoregressive.linear import by_order
from ergodica.models.autoregressive.noise import fit_noise
from ergodica.models.autoregressive.recursion import record_units
from ergodica.models.autoregressive.reservoir import Setting
from ergodica.models.law import Shocks
from ergodica.models.markov.mixture import MarkovMixture
from ergodica.models.support import Support
from ergodica.series.channel import Channel
from ergodica.series.periods import visible_seasons
from tests.exact_densities import autoregression


def test_averages_and_anomalies_follow_their_recursions():
    x, features = np.random.default_rng(0).standard_normal(60), Features(1)
    usual = features.add_average(0, 0.25, 5)
    anomaly = features.add_average(0, 0.0, 5)
    table = Table.of(x[:, None], features).read([(0, usual), (0, anomaly)], np.arange(60))
    expected = x.copy()
    for t in range(5, 60):
        expected[t] = expected[t - 5] + max(0.25, 1 / (t // 5 + 1)) * (x[t] - expected[t - 5])
    assert table[:, 0] == pytest.approx(expected)
    assert table[5:, 1] == pytest.approx(x[5:] - expected[:-5])


def test_a_reservoir_equals_its_dense_recursion():
    x = np.random.default_rng(0).standard_normal(50)
    drawn, table = Setting((1,), 0.4).drawn(30, 1, 0), Table.of(x[:, None], Features(1))
    found = np.empty((50, 30))
    record_units(drawn.units, table.rows, table.padding, np.arange(50), drawn.new_state(), 0, found)
    links = sum(
        np.roll(np.diag(weights), offset, axis=1)
        for offset, weights in zip(drawn.offsets[0], drawn.link_weights[0], strict=True)
    )
    state = np.zeros(30)
    for t in range(50):
        drive = links @ state + drawn.input_weights[0].T @ [x[max(t - 1, 0)], 1]
        state = state + drawn.leaks[0] * (np.tanh(drive) - state)
        assert found[t] == pytest.approx(state, abs=3e-3)


def test_ridge_and_order_equal_least_squares():
    design = lagged(autoregression((0.5, -0.4), 3000), np.arange(8, 3000), 8)
    sums = design.T @ design
    padded = np.vstack((design, np.sqrt(7) * np.eye(9, 10)))
    expected = np.linalg.lstsq(padded[:, :-1], padded[:, -1])[0]
    assert ridge_solution(sums, 7.0, 9)[:, 0] == pytest.approx(expected)
    fits = [np.linalg.lstsq(design[:, : p + 1], design[:, -1]) for p in range(9)]
    best = min(fits, key=lambda fit: len(design) * np.log(fit[1][0]) + 2 * len(fit[0]))[0]
    assert np.trim_zeros(by_order([(sums, len(design))], np.arange(9))[0]) == pytest.approx(best)


def test_the_noise_recovers_a_skewed_law_whose_scale_follows_a_regressor():
    rng, law = np.random.default_rng(0), stats.gamma(4, loc=-2, scale=0.5)
    means, sizes = rng.standard_normal(4000), rng.standard_normal((4000, 2))
    scales = np.exp(0.5 * sizes[:, 0])
    shocks = law.rvs(4000, rng)
    outcomes = means + scales * shocks
    noise = fit_noise(means, sizes, outcomes, (outcomes, outcomes), 1.0)
    assert noise.coefficients == pytest.approx([0.5, 0], abs=0.04)
    truth = np.mean(law.logpdf(shocks) - np.log(scales))
    assert np.log(noise.around(means, sizes).density(outcomes)).mean() > truth - 0.04


@pytest.mark.parametrize("kind", [Autoregression, MarkovMixture])
@pytest.mark.parametrize("data", ["map", "branches", "levels"])
def test_each_kind_of_member_draws_from_the_law_that_it_scores(kind, data):
    rng = np.random.default_rng(0)
    x = {
        "map": lambda: eg.generate("henon", 600, rng=0)[:, 0] + 0.03 * rng.standard_normal(600),
        "branches": lambda: autoregression((0.5,), 600) / 5 + rng.choice([-1, 1], 600),
        "levels": lambda: np.array([0, 1, np.pi, 7])[np.cumsum(rng.integers(0, 3, 600)) % 4],
    }[data]()
    model = eg.invariant_density(x, order=1 + (data != "branches")).model
    member = next(member for member in model.members if isinstance(member, kind))
    support = model.supports[0] if data == "levels" else Support((0, 1), 1)
    shocks = Shocks.stratified((1, 4000, 1, 1), 0)
    draws = member.draw(x[:, None], np.array([500]), shocks, [support]).ravel()
    (law,) = member.predict(x[:, None], np.full(4000, 500))
    low, high = map(law.cdf, support.intervals(draws)[:2])
    ranks = low + rng.random(4000) * (high - low)
    assert stats.kstest(ranks, "uniform").statistic < 0.03


@pytest.mark.parametrize(
    ("values", "step", "atom", "bounds"),
    [
        (lambda rng: rng.standard_normal(500), 0, np.nan, (-np.inf, np.inf)),
        (lambda rng: 0.3 * rng.poisson(1, 500) - 5, 0.3, np.nan, (-5, np.inf)),
        (lambda rng: np.maximum(rng.standard_normal(500), 0), 0, 0, (0, np.inf)),
        (lambda rng: rng.standard_normal(500) * (rng.random(500) < 0.7), 0, 0, (-np.inf, np.inf)),
        (lambda rng: rng.uniform(-1, 1, 5000), 0, np.nan, (-1, 1)),
        (lambda rng: np.linspace(-1, 1, 500) + rng.random(500) / 99, 0, np.nan, (-np.inf, np.inf)),
    ],
)
def test_the_support_is_recognised(values, step, atom, bounds):
    support = Support.of(Channel(values(np.random.default_rng(0))))
    assert (support.step, support.atom) == pytest.approx((step, atom), nan_ok=True)
    assert support.bounds == pytest.approx(bounds, abs=2e-3)


def test_only_periods_at_which_a_series_repeats_are_called_seasons():
    t = np.arange(4000)
    x = np.sin(2 * np.pi * t / 100) + 0.5 * np.sin(2 * np.pi * t / 50) + 0.1 * np.sin(t * np.pi / 3)
    assert visible_seasons(x, [50, 6, 100, 101, 200]) == (100,)
