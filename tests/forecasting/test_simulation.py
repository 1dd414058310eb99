import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import ergodica as eg
from tests.exact_densities import from_mass, linear_density, random_sparse_density


@pytest.mark.parametrize("coefficients", [(0.8,), (0.9, -0.5)])
def test_a_long_run_visits_cells_by_their_mass(coefficients):
    density = linear_density(coefficients, np.sinh(np.linspace(-2.6, 2.6, 11)))
    run = eg.simulate(density, 400_000, rng=0)
    vectors = eg.embed(run, density.order + 1)
    visits = np.histogramdd(vectors, [density.edges] * (density.order + 1))[0] / len(vectors)
    sampling_error = np.sqrt(2 / np.pi * density.mass / len(vectors)).sum()
    assert np.abs(visits - density.mass).sum() < 1.5 * sampling_error


def test_long_rows_are_drawn_from_exactly():
    law = np.random.default_rng(0).uniform(0.2, 1, 300)
    run = eg.simulate(from_mass(np.outer(law, law)), 300_000, rng=0)
    assert stats.chisquare(np.bincount(run.astype(int)), len(run) * law / law.sum()).pvalue > 0.01


def test_values_fill_their_cells_evenly():
    run = eg.simulate(from_mass([[1, 3], [3, 1]]), 20_000, rng=2)
    assert stats.kstest(run % 1, "uniform").pvalue > 0.01
    assert len(np.unique(run)) == len(run)


def test_a_seed_fixes_the_run_and_a_longer_run_extends_it():
    density = from_mass([[1, 3], [3, 1]])
    long = eg.simulate(density, 70_000, rng=5)
    assert np.array_equal(eg.simulate(density, 40_000, rng=5), long[:40_000])
    assert not np.array_equal(eg.simulate(density, 100, rng=6), long[:100])


def test_a_run_continues_its_start():
    wheel = from_mass(np.roll(np.eye(5), 1, axis=1))
    assert eg.simulate(wheel, 6, start=2.5, rng=0).astype(int).tolist() == [3, 4, 0, 1, 2, 3]


def test_a_start_is_read_at_the_models_delay():
    # The next cell repeats the older of the last two.
    mass = np.einsum("ik,j->ijk", np.eye(3), np.ones(3))
    density = from_mass(mass, delay=2)
    for start in ([1.5, 0.5, 1.5, 2.5], [0.5, 2.5]):
        assert eg.simulate(density, 4, start=start, rng=0).astype(int).tolist() == [0, 2, 0, 2]


@pytest.mark.parametrize("trap", [0, 0.5], ids=["dead end", "absorbing"])
def test_an_outlier_does_not_swallow_the_run(trap):
    density = from_mass([[40, 20, 0], [20, 40, 1], [0, 0, trap]], invariant=False)
    for start in (None, 2.5):
        run = eg.simulate(density, 20_000, start=start, rng=0)
        assert 0.005 < np.mean(run > 2) < 0.02


def test_two_closed_classes_are_named_and_a_start_picks_one():
    density = from_mass(np.kron(np.eye(2), np.ones((2, 2))))
    with pytest.warns(UserWarning, match="2 closed classes"):
        eg.simulate(density, 10, rng=0)
    assert eg.simulate(density, 1000, start=3.0, rng=0).min() >= 2


@given(st.integers(0, 10_000), st.integers(1, 3))
def test_no_sparse_model_gets_stuck(seed, order):
    density = random_sparse_density(seed, order)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        run = eg.simulate(density, 3000, rng=seed)
    cells = np.searchsorted(density.edges, run) - 1
    assert (density.marginal()[cells] > 0).all()
    assert len(set(cells[-500:])) > 1


def test_state_vectors_are_drawn_independently():
    density = eg.Density(
        edges=np.array([[0.0, 1, 2], [10, 20, 50]]),
        cells=np.array([[0, 1], [1, 0]]),
        weights=np.array([0.25, 0.75]),
        order=0,
        delay=1,
        invariant=False,
        method="exact",
        data=np.zeros((1, 2)),
    )
    states = eg.simulate(density, 10_000, rng=0)
    assert np.array_equal(states[:, 0] < 1, states[:, 1] > 20)
    assert np.mean(states[:, 0] < 1) == pytest.approx(0.25, abs=0.02)
    with pytest.raises(eg.InputError, match="state vectors"):
        eg.forecast(density, [1.0])


@pytest.mark.parametrize("steps", [0, -1, 2.5, 10**12])
def test_bad_step_counts_are_refused(steps):
    with pytest.raises(eg.InputError, match="steps"):
        eg.simulate(from_mass(np.ones((2, 2))), steps)


def test_a_series_in_place_of_a_density_is_refused():
    with pytest.raises(eg.InputError, match="invariant_density"):
        eg.simulate(np.arange(10.0), 5)
