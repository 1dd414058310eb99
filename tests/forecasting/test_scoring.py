import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import ergodica as eg
from ergodica.density.predictive import AfterPasts, Predictor
from tests.exact_densities import (
    autoregression,
    from_mass,
    histogram_density,
    linear_density,
    random_sparse_density,
)

EDGES = np.linspace(-8, 8, 65)


def test_the_conditional_density_is_the_joint_over_the_marginal():
    density = from_mass([[1, 3], [3, 9]], [0, 1, 3])
    assert eg.conditional_density(density, 0.5) == pytest.approx([1 / 4, 3 / 8], abs=1e-3)


def test_the_conditional_density_follows_the_past_between_cell_centres():
    density = linear_density((0.9, -0.5), EDGES)
    centres = EDGES[:-1] + 0.125
    found = eg.conditional_density(density, [-0.97, 1.02])
    assert found == pytest.approx(stats.norm.pdf(centres, 0.9 * 1.02 + 0.5 * 0.97), abs=0.008)


@given(st.integers(0, 10_000), st.integers(1, 3), st.sampled_from([1.0, 30.0]))
def test_the_conditional_density_integrates_to_one_after_any_past(seed, order, reach):
    density = dataclasses.replace(random_sparse_density(seed, order), data=np.zeros(20))
    past = 4 + reach * np.random.default_rng(seed).uniform(-4, 4, order)
    knots = np.union1d(density.edges, 4 + np.sinh(np.linspace(-12, 12, 4000)))
    middles = (knots[1:] + knots[:-1]) / 2
    masses = eg.conditional_density(density, past, at=middles) * np.diff(knots)
    assert masses.min() > 0
    assert masses.sum() == pytest.approx(1, abs=1e-3)
    below = AfterPasts(Predictor(density), np.tile(past, (len(middles), 1))).cdf(knots[1:])
    assert below == pytest.approx(np.cumsum(masses), abs=1e-3)


@pytest.mark.parametrize("coefficients", [(0.8,), (0.9, -0.5)])
def test_the_score_of_a_linear_process_is_that_of_its_noise(coefficients):
    x = autoregression(coefficients, 3000, rng=1)
    vectors = eg.embed(x, len(coefficients) + 1)
    noise = vectors[:, -1] - vectors[:, :-1] @ coefficients[::-1]
    score = eg.log_score(linear_density(coefficients, EDGES), x)
    assert score == pytest.approx(stats.norm.logpdf(noise).mean(), abs=0.008)


def test_the_score_is_the_mean_log_of_the_conditional_density_at_the_delay():
    density = linear_density((0.9, -0.5), EDGES, delay=3)
    x = autoregression((0.5,), 12)
    logs = [np.log(eg.conditional_density(density, x[: t - 2], at=x[t])) for t in range(6, 12)]
    assert eg.log_score(density, x) == pytest.approx(np.mean(logs))


def test_no_past_spans_a_gap():
    density = linear_density((0.8,), EDGES)
    apart = (eg.log_score(density, [5, 4]) + eg.log_score(density, [-5, -3])) / 2
    assert eg.log_score(density, [5, 4, np.nan, -5, -3]) == pytest.approx(apart)
    with pytest.raises(eg.InputError, match="2 values without a gap"):
        eg.log_score(density, [5, np.nan, 4])


@pytest.mark.parametrize("scale", [1e-300, 1e-6, 1e300])
def test_units_shift_the_score_by_their_logarithm(scale):
    density, x = linear_density((0.8,), EDGES), 2 * autoregression((0.8,), 500)
    scaled = dataclasses.replace(density, edges=EDGES * scale, data=density.data * scale)
    assert eg.log_score(scaled, x * scale) + np.log(scale) == pytest.approx(
        eg.log_score(density, x)
    )


def test_wild_values_have_a_finite_score():
    density = linear_density((0.8,), EDGES)
    assert np.isfinite(eg.log_score(density, [0, 1e308, -1e308, 0, 9, 0]))


def test_unseen_pasts_borrow_from_their_neighbours():
    x = eg.generate("henon", 3000, rng=0)[:, 0]
    density = histogram_density(x[:1000], 2, 256)
    # Most held-out cells are empty here. A linear fit scores about -1.
    assert eg.log_score(density, x[1000:]) > 0.5
