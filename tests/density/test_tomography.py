from itertools import islice

import numpy as np
import pytest
from scipy import ndimage

import ergodica as eg
from benchmarks.noisy_maps import YARDSTICKS, delay_points, hellinger, tuned_kde
from ergodica.density.tomography import sinogram, support
from ergodica.density.tomography.directions import even_directions
from ergodica.density.tomography.kl import refinements
from ergodica.density.tomography.reconstruction import reconstruct

every_misfit = pytest.mark.parametrize("misfit", ["kl", "l2", "l1"])


def estimate(x, misfit="kl", *, mask=None, order=1, **options):
    return eg.invariant_density(x, order=order, method=eg.Tomography(misfit, mask=mask), **options)


@pytest.mark.parametrize("name", YARDSTICKS)
def test_kl_beats_the_tuned_kernel_estimate(name):
    system = YARDSTICKS[name]
    ours = kernel = 0.0
    for seed in range(2):
        x = system.sample(400, seed)
        ours += hellinger(estimate(x, bins=64, bounds=system.bounds).mass, system.truth)
        kernel += hellinger(tuned_kde(delay_points(x)).mass(system.edges), system.truth)
    assert ours < 0.85 * kernel


@pytest.mark.parametrize(("order", "bins"), [(2, 24), (3, 14), (4, 9)])
def test_higher_orders_recover_a_normal_law(order, bins):
    x = YARDSTICKS["linear"].sample(3000, 0)
    density = estimate(x, order=order, bins=bins, bounds=(-4.5, 4.5))
    assert np.abs(density.mass.sum(axis=0) - density.mass.sum(axis=-1)).sum() < 1e-12
    centres = (density.edges[1:] + density.edges[:-1]) / 2
    found = np.cov(centres[density.cells].T, aweights=density.weights, ddof=0)
    lags = np.abs(np.subtract.outer(range(order + 1), range(order + 1)))
    assert found == pytest.approx(0.8**lags + np.eye(order + 1) * (9 / bins) ** 2 / 12, abs=0.15)


def test_kl_keeps_near_the_data_of_a_map_without_noise():
    x = eg.generate("logistic", 2000, rng=0)[:, 0]
    run = eg.simulate(estimate(x, bins=100), 100_000, rng=0)
    misses = np.abs(run[1:] - 4 * run[:-1] * (1 - run[:-1]))
    assert np.median(misses) < 0.015
    assert misses.max() < 0.1


@every_misfit
def test_units_offset_and_workers_change_nothing(misfit):
    x = YARDSTICKS["two-valued"].sample(300, 0)
    plain = estimate(x, misfit, bins=16, workers=1)
    assert np.array_equal(estimate(x, misfit, bins=16, workers=3).mass, plain.mass)
    for other in (x * 1e-200, x * 1e6 + 1e10):
        assert estimate(other, misfit, bins=16).mass == pytest.approx(plain.mass, abs=1e-8)


@every_misfit
def test_rounded_data_give_no_spikes(misfit):
    x, options = np.random.default_rng(0).integers(0, 5, 150), eg.Tomography(misfit)
    density = eg.invariant_density(x, order=1, method=options, bins=25, bounds=(-0.5, 4.5))
    # The cells on the five levels are a fifth of all.
    assert density.marginal(0)[2::5].sum() < 0.25


@every_misfit
def test_masked_cells_stay_empty(misfit):
    mask = np.abs(np.subtract.outer(range(16), range(16))) > 2
    x = YARDSTICKS["linear"].sample(300, 0)
    assert estimate(x, misfit, bins=16, bounds=(-4, 4)).mass[mask].sum() > 0.005
    density = estimate(x, misfit, mask=mask, bounds=(-4, 4))
    assert density.mass[mask].sum() == 0
    assert density.marginal(0) == pytest.approx(density.marginal(1), abs=1e-12)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"misfit": "l3"}, "misfit must be one of"),
        ({"angles": 1}, "angles must be from"),
        ({"angles": 2.5}, "whole number"),
        ({"delta": 0.1}, "not to kl"),
        ({"misfit": "l2", "delta": 0}, "delta must be at least"),
        ({"mask": np.zeros((3, 4))}, "square array"),
        ({"mask": [[0, 1], [0]]}, "square array"),
        ({"mask": "ab"}, "square array"),
        ({"mask": np.full((2, 2), 0.5)}, "square array"),
        ({"mask": np.ones((3, 3))}, "every cell"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(eg.InputError, match=message):
        eg.Tomography(**options)


@pytest.mark.parametrize(
    ("options", "bins", "message"),
    [
        ({"mask": np.eye(4)}, 5, "must have shape"),
        ({"mask": ~np.eye(4, k=3, dtype=bool)}, 4, "True marks a cell as empty"),
        ({"misfit": "l1", "mask": np.tri(4)}, 4, "no path"),
        ({"misfit": "l2"}, 200, "16,384 open cells"),
        ({"misfit": "l2", "angles": 2000}, 100, "at most 1,000 angles"),
    ],
)
def test_impossible_requests_are_refused(options, bins, message):
    with pytest.raises(eg.InputError, match=message):
        reconstruct(np.tile([0.5, 1.5], (20, 1)), bins, eg.Tomography(**options), invariant=True)


def test_refinement_sharpens_a_blurred_ridge():
    system = YARDSTICKS["tent"]
    points = (delay_points(system.sample(1000, 0)) + 1.15) / 2.3 * 64
    blurred = ndimage.gaussian_filter(system.truth, 2).ravel() + 1e-12
    steps = refinements(points, np.argwhere(np.ones((64, 64))), blurred, 64)
    errors = [hellinger(mass, system.truth.ravel()) for mass in (blurred, *islice(steps, 4))]
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] < errors[0] / 5


@pytest.mark.parametrize("axes", [2, 3, 5])
def test_projection_without_a_matrix_is_a_histogram_along_each_direction(axes):
    rng = np.random.default_rng(0)
    cells, weights = rng.integers(3, 40, (1300, axes)), rng.random(1300)
    projectors = sinogram.make_projectors(
        even_directions(11, axes), cells.min(axis=0), cells.max(axis=0)
    )
    found = sinogram.project(projectors, sinogram.by_axis(cells), weights)
    for projection, slope, offset in zip(found, projectors.slopes, projectors.offsets, strict=True):
        assert projection == pytest.approx(
            np.bincount((cells @ slope + offset) // 4096, weights, projectors.length)
        )


def test_the_sparse_blur_is_the_dense_one_on_the_cells_that_it_keeps():
    counts = np.random.default_rng(0).poisson(0.002, (20, 20, 20)).astype(float)
    keys, values = support.blur(np.flatnonzero(counts), counts[counts > 0], 20, 3, 1.0)
    dense = ndimage.gaussian_filter(counts, 1.0, mode="constant").ravel() * (2 * np.pi) ** 1.5
    assert (np.diff(keys) > 0).all()
    assert values == pytest.approx(dense[keys], abs=0.02)
    assert np.delete(dense, keys).max() < 0.03
