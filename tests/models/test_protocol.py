"""A kind of law that the package has never seen, and laws that cannot run on their own."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import ergodica as eg
from ergodica.models.candidates import CANDIDATES
from ergodica.models.law import Law
from ergodica.models.scores import crps
from tests.exact_densities import autoregression
from tests.test_docs import blocks


@dataclass(frozen=True)
class Fixed(Law):
    """x(t) = slope x(t - 1) + noise, which comes to rest for good after `life` steps."""

    slope: float
    life: float = np.inf
    name: str = "fixed"
    memory: int = 1

    def fit(self, training, run):
        return self

    def draw(self, values, origins, shocks, supports):
        draws, last = np.empty(shocks.normals.shape), values[origins - 1, None]
        for step in range(draws.shape[2]):
            last = draws[:, :, step] = self.slope * last + shocks.normals[:, :, step]
        draws[:, :, np.arange(draws.shape[2]) >= self.life] = 0
        return draws


@pytest.fixture(scope="module")
def x():
    return autoregression((0.6,), 1500)


def test_the_guides_candidate_wins_on_its_own_kind_of_series():
    guide, found = Path(__file__).parents[2] / "CONTRIBUTING.md", {"__name__": __name__}
    (code,) = [block for block in blocks(guide, "python") if "Threshold" in block]
    exec(code, found)
    noise, x = np.random.default_rng(0).standard_normal(1300), np.zeros(1300)
    for t in range(1, len(x)):
        x[t] = noise[t] + (2 + 0.5 * x[t - 1] if x[t - 1] < 0 else -2 + 0.4 * x[t - 1])
    model = eg.fit(x[:1000], candidates=[CANDIDATES[0], found["Threshold"]()])
    assert model.shares == {"threshold autoregression": 1}
    truth = stats.norm.logpdf(noise[1001:]).mean()
    assert eg.log_score(model, x[1000:]) == pytest.approx(truth, abs=0.05)
    assert eg.check_model(model).passed


def test_a_law_with_only_draws_gets_its_density_and_forecasts(x):
    model = eg.fit(x, candidates=[Fixed(0.6), Fixed(-0.6, name="wrong")])
    assert model.shares == {"fixed": 1}
    truth = stats.norm.logpdf(x[1:] - 0.6 * x[:-1]).mean()
    assert eg.log_score(model, x) == pytest.approx(truth, abs=0.03)
    expected = stats.norm.ppf([0.1, 0.9], 0.36 * x[-1], np.sqrt(1.36))
    assert eg.forecast(model, x, 2).quantile([0.1, 0.9])[:, 1] == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize("life", [1000, 45_000])  # within the trial run, and beyond it
def test_a_law_that_cannot_run_on_its_own_gives_way(x, life):
    model = eg.fit(x, candidates=[Fixed(0.6, life), Fixed(0.55, name="steady")])
    model = replace(model, weights=np.array([0.9, 0.1]))
    assert stats.ks_2samp(eg.simulate(model, 60_000, rng=0)[-9000:], x).statistic < 0.06


def test_the_crps_equals_its_integral():
    errors = np.random.default_rng(0).normal(0.5, size=40)
    grid, width = np.linspace(-6, 6, 120_001, retstep=True)
    below = (errors[:, None] <= grid).mean(axis=0)
    assert crps(errors) == pytest.approx(((below - (grid >= 0)) ** 2).sum() * width, abs=1e-3)
