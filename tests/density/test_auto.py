"""The parts of the default estimator, each against an independent answer."""

from itertools import combinations

import numpy as np
import pytest
from scipy import optimize, signal, stats

from ergodica.compute.blocks import SERIAL
from ergodica.density.cells import Masses
from ergodica.models import selection
from ergodica.models.markov.axis import Axis
from ergodica.models.markov.counts import fit_counts
from ergodica.models.markov.experts import fit_experts
from ergodica.models.markov.order import choose_order
from ergodica.models.markov.regression import fit_branches, fit_regressions
from ergodica.models.normals import Normals
from ergodica.models.weights import mixture_weights
from ergodica.series.transforms import PLAIN, likeliest_warp


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_cell_masses_match_the_normal_law_even_when_narrower_than_a_cell(rng):
    weights = rng.dirichlet(np.ones(3), 8).T.copy()
    means, scales = rng.normal(size=(3, 8)), 10 ** rng.uniform(-4, 0.5, (3, 8))
    edges, rows = np.sort(rng.uniform(-3, 3, 21)), np.zeros((4, 20))
    Normals(weights, means, scales).add_masses(edges, 0.5, 1, rows)
    shares = np.diff(stats.norm.cdf(edges, means[..., None], scales[..., None]))
    expected = 0.5 * (weights[..., None] * shares).sum(axis=0).reshape(4, 2, 20).mean(axis=1)
    np.testing.assert_allclose(rows, expected, atol=1e-6)


def test_merged_normals_keep_their_mean_and_variance():
    normals = Normals(np.ones((1, 2)), np.array([[1.0, 7.0]]), np.full((1, 2), 4.0))
    edges, rows = np.linspace(-20, 20, 41), np.zeros((1, 40))
    normals.add_masses(edges, 1.0, 2, rows)
    np.testing.assert_allclose(rows[0], np.diff(stats.norm.cdf(edges, 4, 5)), atol=1e-6)


def test_one_flat_expert_is_least_squares(rng):
    pasts = rng.normal(size=(2, 2000))
    nexts = 0.3 + np.array([0.5, -0.7]) @ pasts + 0.2 * rng.normal(size=2000)
    design = np.vstack((np.ones(2000), pasts)).T
    fitted = design @ np.linalg.lstsq(design, nexts)[0]
    normals = fit_experts(np.vstack((pasts, nexts)), 1, False, 1e-3, rng)(pasts)
    np.testing.assert_allclose(normals.means[0], fitted, atol=1e-4)
    np.testing.assert_allclose(normals.scales[0], (nexts - fitted).std(), rtol=0.01)


def test_two_experts_recover_a_gaussian_mixture(rng):
    side = np.where(rng.random(4000) < 0.3, -1.0, 1.0)
    past = rng.normal(0.5 * side, 0.5)
    nexts = rng.normal(2 * side + 0.5 * past, 0.2)
    normals = fit_experts(np.array([past, nexts]), 2, False, 1e-3, rng)(np.zeros((1, 1)))
    order = np.argsort(normals.means[:, 0])
    np.testing.assert_allclose(normals.weights[order, 0], [0.3, 0.7], atol=0.03)
    np.testing.assert_allclose(normals.means[order, 0], [-2, 2], atol=0.03)


def test_averaging_over_shapes_matches_enumeration(rng, monkeypatch):
    monkeypatch.setattr(selection, "_MOVES", 60_000)
    n, count, ridge = 40, 6, 0.5
    shapes = rng.normal(size=(count, n)) + rng.normal(size=n)
    response = 0.5 * shapes[0] - 0.3 * shapes[3] + rng.normal(size=n)
    logs, coefficients = [], []
    for size in range(count + 1):
        for chosen in map(list, combinations(range(count), size)):
            gram = shapes[chosen] @ shapes[chosen].T + ridge * np.eye(size)
            full = np.zeros(count)
            full[chosen] = np.linalg.solve(gram, shapes[chosen] @ response)
            squares = response @ (response - full @ shapes)
            occam = size * np.log(2 / count) - np.linalg.slogdet(gram / ridge)[1] / 2
            logs.append(occam - n / 2 * np.log(squares))
            coefficients.append(full)
    expected = np.average(coefficients, axis=0, weights=np.exp(np.array(logs) - max(logs)))
    rows = np.vstack((shapes, response))
    found, _ = selection.average_coefficients(rows @ rows.T, n, ridge, rng)
    np.testing.assert_allclose(found, expected, atol=0.01)


def test_regression_finds_a_jump_and_a_changing_scale(rng):
    x = rng.uniform(-1.7, 1.7, 2000)

    def mean(x):
        return np.sin(2 * x) + (x > 0.3)

    def scale(x):
        return 0.1 * np.exp(x / 2)

    law = fit_regressions(np.array([x, rng.normal(mean(x), scale(x))]), 1e-3, rng)["regression"]
    places = np.array([-1.5, -0.5, 0.28, 0.32, 1.5])
    normals = law(places[None])
    np.testing.assert_allclose(normals.means[0], mean(places), atol=0.05)
    np.testing.assert_allclose(normals.scales[0], scale(places), rtol=0.15)


def test_branches_are_followed_through_a_crossing(rng):
    x = rng.uniform(-1.7, 1.7, 800)
    y = np.where(rng.random(800) < 0.7, x, -0.5 * x) + 0.1 * rng.normal(size=800)
    normals = fit_branches(np.array([x, y]), 1e-3, rng)["two branches"](np.array([[-1.0, 1.0]]))
    likelier = normals.weights[:, 0].argmax()
    assert normals.weights[likelier, 0] == pytest.approx(0.7, abs=0.05)
    np.testing.assert_allclose(normals.means[likelier], [-1, 1], atol=0.05)


def test_counts_learn_a_rule_that_needs_two_past_values(rng):
    pasts = rng.integers(2, size=(2, 500))
    points = np.vstack((pasts, pasts[0] ^ pasts[1])).astype(float)
    law = fit_counts(np.array([0.0, 1.0]), points, 0.0, rng)["counts"]
    chance_of_one = law(np.array([[0.0, 0, 1, 1], [0, 1, 0, 1]])).weights[1]
    np.testing.assert_allclose(chance_of_one, [0, 1, 1, 0], atol=1e-3)


def test_stacking_weights_match_a_general_solver(rng):
    values = rng.normal(np.where(rng.random(1000) < 0.25, -1.5, 1.5))
    densities = stats.norm.pdf(values, np.array([[-1.5], [1.5], [9]]))
    best = optimize.minimize_scalar(
        lambda w: -np.log(w * densities[0] + (1 - w) * densities[1]).sum(), bounds=(0, 1)
    ).x
    np.testing.assert_allclose(mixture_weights(densities), [best, 1 - best, 0], atol=1e-4)


def test_the_warp_undoes_skew_and_leaves_normal_values_alone(rng):
    normal = rng.normal(size=2000)
    assert likeliest_warp(normal, 0) == PLAIN
    skewed = stats.zscore(np.exp(normal))
    warp = likeliest_warp(skewed, 0)
    assert np.corrcoef(warp(skewed), normal)[0, 1] > 0.98
    np.testing.assert_allclose(warp.inverse(warp(skewed)), skewed, atol=1e-12)
    slopes = (warp(skewed + 1e-6) - warp(skewed - 1e-6)) / 2e-6
    np.testing.assert_allclose(np.exp(warp.log_slope(skewed)), slopes, rtol=1e-5)


def test_regridding_shares_mass_by_overlap(rng):
    mass = rng.random((3, 3, 3)) * (rng.random((3, 3, 3)) < 0.6)
    mass /= mass.sum()
    old, new = np.array([0.0, 1, 2, 4]), np.array([0.0, 0.5, 1.5, 3, 4])
    moved = Masses([old] * 3, np.argwhere(mass), mass[mass > 0]).regridded([new] * 3)
    shares = np.array([[0.5, 0.5, 0, 0], [0, 0.5, 0.5, 0], [0, 0, 0.5, 0.5]])
    expected = np.einsum("ijk,ia,jb,kc->abc", mass, shares, shares, shares)
    np.testing.assert_array_equal(moved.cells, np.argwhere(expected))
    np.testing.assert_allclose(moved.weights, expected[expected > 0])


def test_a_prior_draws_the_weights_together_as_imagined_values_would():
    densities = np.repeat(np.eye(2), [30, 10], axis=1)
    np.testing.assert_allclose(mixture_weights(densities, prior=20), [40 / 60, 20 / 60])


def test_the_order_is_the_lowest_that_is_not_beaten(rng):
    axis = Axis.of(signal.lfilter([1], [1, -0.9, 0.5], rng.normal(size=1000)))
    assert [choose_order(axis, 1, highest, SERIAL)[0] for highest in (1, 2, 4)] == [1, 2, 2]
    assert choose_order(axis, 1, 3, SERIAL, lambda stack: len(stack.points))[0] == 1
