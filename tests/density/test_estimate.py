"""`invariant_density`, against known densities and its promises."""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal, stats

import ergodica as eg
from benchmarks.noisy_maps import NOISY_HENON, YARDSTICKS, delay_points, hellinger, tuned_kde
from ergodica.density import joint
from ergodica.density.estimate import refit
from ergodica.series.series import Series


def autoregression(coefficients, n, seed=0):
    noise = np.random.default_rng(seed).normal(size=n + 200)
    return signal.lfilter([1], [1, *-np.array(coefficients)], noise)[200:]


def assert_sound(density):
    density.validate()
    assert density.weights.sum() == pytest.approx(1, abs=1e-12)
    if density.invariant:
        assert np.abs(density.mass.sum(axis=0) - density.mass.sum(axis=-1)).sum() < 1e-9


# Half the error of the best of a Gaussian mixture and a tuned kernel estimate.
@pytest.mark.parametrize(
    ("name", "limit"),
    [("paper's map", 0.018), ("Gauss map", 0.01), ("tent", 0.013), ("two-valued", 0.018)],
)
def test_noisy_maps_come_close_to_their_density_by_quadrature(name, limit):
    system = YARDSTICKS[name]
    density = eg.invariant_density(system.sample(400, 77), order=1, bins=64, bounds=system.bounds)
    assert_sound(density)
    np.testing.assert_array_equal(density.edges, system.edges)
    assert hellinger(density.mass, system.truth) < limit


def test_order_two_has_under_half_the_error_of_a_tuned_kernel_estimate():
    system = replace(NOISY_HENON, refinement=4)
    x = system.sample(500, 77)
    density = eg.invariant_density(x, order=2, bins=system.bins, bounds=system.bounds)
    assert_sound(density)
    kernels = tuned_kde(delay_points(x, 2)).mass(system.edges)
    assert hellinger(density.mass, system.truth) < hellinger(kernels, system.truth) / 2


def test_order_three_has_the_covariances_of_its_process():
    x = autoregression([0.2, 0, 0.5], 3000)
    density = eg.invariant_density(x)
    assert (density.order, density.delay) == (3, 1)
    assert_sound(density)
    centres = (density.edges[1:] + density.edges[:-1]) / 2
    found = np.cov(centres[density.cells].T, aweights=density.weights)
    np.testing.assert_allclose(found, np.cov(eg.embed(x, 4).T), atol=0.08)


@pytest.mark.parametrize(("name", "order"), [("logistic", 1), ("henon", 2)])
def test_noiseless_maps_get_their_order_and_a_fine_sparse_grid(name, order):
    density = eg.invariant_density(eg.generate(name, 2000, rng=0)[:, 0])
    assert (density.order, density.delay) == (order, 1)
    assert density.bins >= 200
    assert len(density.weights) < 0.02 * density.bins ** (order + 1)
    if name == "logistic":
        arcsine = stats.arcsine.cdf(density.edges[1:])
        assert np.abs(np.cumsum(density.marginal()) - arcsine).max() < 0.03


def test_independent_values_get_order_one():
    assert eg.invariant_density(np.random.default_rng(0).poisson(2, 600)).order == 1


def test_only_an_oversampled_series_gets_a_longer_delay():
    smooth = signal.lfilter(signal.windows.hann(60), [1], autoregression([0], 3000))[60:]
    density = eg.invariant_density(smooth, bins=16)
    lagged = np.corrcoef(smooth[: -density.delay], smooth[density.delay :])[0, 1]
    assert 0.8 < lagged < 0.93
    assert eg.invariant_density(smooth, order=1, bins=16).delay == 1
    assert eg.invariant_density(autoregression([0.99], 1000), bins=16).delay == 1


def test_a_stated_delay_pairs_values_that_far_apart():
    density = eg.invariant_density(autoregression([0.8], 3000), order=1, delay=3)
    values = ((density.edges[1:] + density.edges[:-1]) / 2)[density.cells]
    covariance = np.cov(values.T, aweights=density.weights)
    assert covariance[0, 1] / covariance[0, 0] == pytest.approx(0.8**3, abs=0.06)


@settings(max_examples=12)
@given(
    seed=st.integers(0, 1000),
    length=st.integers(45, 150),
    order=st.integers(1, 3),
    bins=st.integers(2, 14),
    method=st.sampled_from(["auto", "tomography"]),
    shape=st.sampled_from([np.positive, np.exp, np.rint, np.tanh, np.sign, np.abs]),
)
def test_any_estimate_is_an_invariant_law(seed, length, order, bins, method, shape):
    x = shape(autoregression([0.5], length, seed))
    density = eg.invariant_density(x, order=order, bins=bins, method=method)
    assert_sound(density)
    assert density.mass.shape == (bins,) * (order + 1)
    np.testing.assert_allclose(np.diff(density.edges, 2), 0, atol=1e-9)
    assert density.edges[0] <= x.min() and x.max() <= density.edges[-1]


def test_workers_and_executors_change_nothing():
    x = YARDSTICKS["two-valued"].sample(200, 0)
    alone = eg.invariant_density(x, order=1, workers=1)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        for options in ({"workers": 3}, {"executor": pool}):
            other = eg.invariant_density(x, order=1, **options)
            np.testing.assert_array_equal(other.weights, alone.weights)


def test_skewed_values_get_cells_that_widen_along_the_tail():
    logs = autoregression([0.6], 1400)
    density = eg.invariant_density(np.exp(logs[:400]), order=1)
    widths = np.diff(density.edges)
    assert widths[-1] > 10 * widths.min()
    truth = (stats.norm.logpdf(logs[401:], 0.6 * logs[400:-1]) - logs[401:]).mean()
    assert eg.log_score(density, np.exp(logs[400:])) > truth - 0.1


def test_bounded_values_stay_within_their_bounds():
    x = stats.logistic.cdf(3 * autoregression([0.7], 800))
    simulated = eg.simulate(eg.invariant_density(x, order=1), 20_000, rng=0)
    assert ((simulated < 0) | (simulated > 1)).mean() < 0.002


def test_two_levels_give_their_transition_counts():
    x = autoregression([0.7], 2000) > 0
    density = eg.invariant_density(x, order=1)
    np.testing.assert_allclose(density.edges, [-0.5, 0.5, 1.5])
    counts = np.bincount(2 * x[:-1] + x[1:]).reshape(2, 2)
    np.testing.assert_allclose(density.mass, counts / counts.sum(), atol=0.005)


def test_simulations_rarely_leave_the_true_support():
    system = YARDSTICKS["Gauss map"]
    x = eg.simulate(eg.invariant_density(system.sample(400, 77), order=1), 50_000, rng=0)
    assert system.outside_share(x) < 0.01


def test_values_outside_the_bounds_are_counted_in_a_note():
    x = autoregression([0.5], 400)
    density = eg.invariant_density(x, order=1, bounds=(-2, 2))
    assert (density.edges[0], density.edges[-1]) == (-2, 2)
    assert any(note.startswith(f"{(abs(x) > 2).sum()} of 400") for note in density.notes)
    with pytest.raises(eg.InputError, match="within the bounds"):
        eg.invariant_density(x, bounds=(50, 60))


@pytest.mark.parametrize("method", ["auto", "tomography"])
def test_state_vectors_get_their_density_with_edges_for_each_axis(method):
    law = stats.multivariate_normal([0, 500], [[1, 60], [60, 10_000]])
    bounds = [(-4.5, 4.5), (50, 950)]
    density = eg.invariant_density(law.rvs(2000, 0), method=method, bins=24, bounds=bounds)
    assert_sound(density)
    assert (density.order, density.edges.shape) == (0, (2, 25))
    centres = (density.edges[:, 1:] + density.edges[:, :-1]) / 2
    truth = law.pdf(np.stack(np.meshgrid(*centres, indexing="ij"), axis=-1))
    assert hellinger(density.mass, truth / truth.sum()) < 0.005


def test_three_coordinates_on_a_surface_get_a_thin_density():
    u, v = np.random.default_rng(0).uniform(-1, 1, (2, 600))
    density = eg.invariant_density(np.column_stack((u, v, u * v)))
    assert_sound(density)
    centres = (density.edges[:, 1:] + density.edges[:, :-1]) / 2
    u, v, w = np.take_along_axis(centres, density.cells.T, axis=1)
    assert density.weights @ np.abs(w - u * v) < 0.02


def test_a_refit_repeats_the_options():
    x = autoregression([0.5], 300)
    options = {"method": eg.Tomography(angles=24), "bins": 12, "bounds": (-5, 5), "delay": 2}
    again = refit(eg.invariant_density(x, order=1, **options), x[:200])
    np.testing.assert_array_equal(
        again.mass, eg.invariant_density(x[:200], order=1, **options).mass
    )


def test_the_choices_are_reported():
    density = eg.invariant_density(autoregression([0.8], 400))
    assert density.settings["weights"] == {"linear": 1}
    assert density.settings["held_out_score"] == pytest.approx(-stats.norm.entropy(), abs=0.1)
    assert len(density.settings["order_scores"]) == 3


def test_a_pure_trend_has_no_invariant_density():
    with pytest.raises(eg.InputError, match="drifts"):
        eg.invariant_density(np.arange(500.0))


@pytest.mark.parametrize(
    ("options", "word"),
    [
        ({"order": 0}, "order"),
        ({"order": 8}, "order"),
        ({"order": 1.5}, "order"),
        ({"delay": 0}, "delay"),
        ({"order": 1, "delay": "2"}, "delay"),
        ({"method": "kde"}, "method"),
        ({"bins": 1}, "bins"),
        ({"bins": 10**9}, "bins"),
        ({"bins": 1000, "order": 3}, "bins"),
        ({"bounds": (1, 1)}, "bounds"),
        ({"bounds": (0, np.nan)}, "bounds"),
        ({"bounds": "wide"}, "bounds"),
        ({"invariant": "no"}, "invariant"),
        ({"workers": 0}, "workers"),
    ],
)
def test_nonsense_options_are_refused_by_name(options, word):
    with pytest.raises(eg.InputError, match=word):
        eg.invariant_density(autoregression([0.5], 100), **options)


def test_contradictory_fields_are_found():
    density = eg.invariant_density(autoregression([0.5], 100), order=1, bins=6)
    for change in (
        {"edges": density.edges[::-1]},
        {"cells": density.cells + 1},
        {"cells": density.cells[::-1]},
        {"weights": 2 * density.weights},
        {"order": 2},
        {"data": np.zeros((5, 2))},
    ):
        with pytest.raises(ValueError, match=next(iter(change))[:4] + "|axis"):
            replace(density, **change).validate()


def test_data_in_masked_cells_are_counted_in_a_note():
    x = autoregression([0.5], 400)
    mask = np.zeros((10, 10), bool)
    mask[6:, 6:] = True
    density = eg.invariant_density(x, method=eg.Tomography(mask=mask), bounds=(-5, 5))
    both_high = (x[:-1] > 1) & (x[1:] > 1)
    (note,) = density.notes
    assert note.startswith(f"{both_high.sum()} of") and f"sample {both_high.argmax() + 1}." in note


def test_data_that_the_chain_cannot_return_to_are_counted_in_a_note():
    settled = eg.generate("logistic", 400, rng=0)[:, 0]
    density = eg.invariant_density(np.append(np.linspace(2, 1.05, 20), settled), order=1)
    assert any("left out" in note and "sample 1" in note for note in density.notes)
    assert not any("left out" in note for note in eg.invariant_density(settled, order=1).notes)


def test_mass_that_is_not_stored_is_named(monkeypatch):
    x = autoregression([0.5, 0.2], 400)
    assert eg.invariant_density(x, order=2).notes == ()
    monkeypatch.setattr(joint, "_USUAL_STATES", 10)
    assert "left out" in eg.invariant_density(x, order=2).notes[0]


def test_the_notes_of_the_series_are_carried(tmp_path):
    values = autoregression([0.5], 300)
    rows = [f"{t},{value}" for t, value in enumerate(values) if t != 100]
    (tmp_path / "x.csv").write_text("\n".join(["time,x", *rows]))
    series = Series.of(eg.read(tmp_path / "x.csv"))
    assert series.source_notes
    assert set(series.notes) <= set(eg.invariant_density(series, order=1).notes)


@pytest.mark.parametrize(("seed", "length"), [(1, 1200), (3, 4000)])
def test_no_higher_order_is_said_to_beat_the_true_one(seed, length):
    density = eg.invariant_density(eg.generate("henon", length, rng=seed)[:, 0])
    assert (density.order, density.notes) == (2, ())
