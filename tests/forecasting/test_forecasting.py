import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import ergodica as eg
from tests.exact_densities import from_mass, linear_density, random_sparse_density

EDGES = np.linspace(-8, 8, 81)


def test_a_linear_forecast_matches_its_closed_form():
    ahead = eg.forecast(linear_density((0.8,), EDGES), [0.0, 2.03], steps=6)
    decay = 0.8 ** np.arange(1, 7)
    spread = np.sqrt((1 - decay**2) / (1 - 0.8**2))
    assert ahead.mass.shape == (6, 80)
    # A past is resolved to a quarter of a cell.
    assert ahead.mean == pytest.approx(2.03 * decay, abs=0.8 * 0.2 / 4)
    assert ahead.quantile(0.95) == pytest.approx(
        stats.norm.ppf(0.95, 2.03 * decay, spread), abs=0.04
    )
    assert np.concatenate(ahead.modes) == pytest.approx(2.03 * decay, abs=0.11)


def test_a_second_order_forecast_follows_the_recursion():
    means = [-2.0, 1.5]
    for _ in range(8):
        means.append(0.9 * means[-1] - 0.5 * means[-2])
    ahead = eg.forecast(linear_density((0.9, -0.5), EDGES), means[:2], steps=8)
    assert ahead.mean == pytest.approx(means[2:], abs=0.06)


def test_a_far_forecast_is_the_long_run_law():
    density = linear_density((0.8,), EDGES)
    assert eg.forecast(density, 5.0, 100).mass[-1] == pytest.approx(density.marginal(), abs=1e-8)


def test_a_history_beyond_the_range_is_extrapolated_and_noted():
    ahead = eg.forecast(linear_density((0.5,), EDGES), 11.0, 2)
    assert ahead.median[0] == pytest.approx(5.5, abs=0.5)
    assert "outside" in ahead.notes[0]


@given(st.integers(0, 10_000), st.integers(1, 3), st.sampled_from([1.0, 1e3, 1e300]))
def test_any_history_gives_distributions(seed, order, reach):
    history = reach * np.random.default_rng(seed).uniform(-1, 8, order)
    ahead = eg.forecast(random_sparse_density(seed, order), history, 4)
    assert ahead.mass.min() >= 0
    assert ahead.mass.sum(axis=1) == pytest.approx(1)
    assert (np.diff(ahead.quantile([0, 0.1, 0.5, 0.9, 1]), axis=0) >= 0).all()
    json.dumps(ahead.to_dict(), allow_nan=False)


def test_quantiles_skip_empty_cells():
    ahead = eg.Forecast(
        edges=np.arange(5.0), mass=np.array([[0, 0.5, 0, 0.5]]), history=np.zeros(1), delay=1
    )
    assert ahead.quantile([0, 0.25, 0.75, 1])[:, 0].tolist() == [1, 1.5, 3.5, 4]
    with pytest.raises(eg.InputError, match="q must"):
        ahead.quantile(95)


def modes(edges, mass):
    return eg.Forecast(edges=edges, mass=np.array([mass]), history=np.zeros(1), delay=1).modes[0]


def test_modes_are_peaks_and_not_ripple():
    x = np.linspace(-5, 5, 200)
    mass = 0.3 * stats.norm.pdf(x, -2, 0.5) + 0.7 * stats.norm.pdf(x, 2, 0.5)
    mass *= np.random.default_rng(0).uniform(0.8, 1.2, 200)
    assert modes(np.linspace(-5.025, 5.025, 201), mass / mass.sum()) == pytest.approx(
        [2, -2], abs=0.3
    )


def test_a_mode_is_a_peak_of_density_and_not_of_mass():
    assert modes(np.array([0, 0.1, 1.1]), [0.3, 0.7]) == pytest.approx([0.05], abs=0.04)


def test_gaps_at_the_end_of_a_history():
    density = from_mass(np.ones((2, 2, 2)))
    assert "gap of 2" in eg.forecast(density, [1, 0.5, np.nan, np.nan]).notes[0]
    assert "remembers 2 samples and was given 1" in eg.forecast(density, [1]).notes[0]
    assert eg.forecast(density, [1, np.nan, 1]).mass[0] == pytest.approx([0.5, 0.5], abs=1e-3)
    for history in ([], [np.nan] * 3):
        with pytest.raises(eg.TooShortError, match="at least one value"):
            eg.forecast(density, history)
