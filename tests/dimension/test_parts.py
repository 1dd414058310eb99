"""The steps of the estimate, each against an independent answer."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from scipy.stats import chi2, norm

import ergodica as eg
from ergodica.compute.blocks import SERIAL
from ergodica.dimension.distances import Distances, count_shells, distances_of
from ergodica.dimension.method import Cloud
from ergodica.dimension.plan import Plan
from ergodica.dimension.saturation import like_linear_noise
from ergodica.dimension.scaling import Limit, _linear_fits
from ergodica.dimension.slopes import Slopes
from ergodica.series.returns import exact_period


def counted(series, dim=1, delay=1):
    plan = Plan(series, 1.0, 0.0, (dim,), delay, 0)
    return distances_of(*count_shells(plan, 1e9, SERIAL), 0)


def test_kernel_slopes_match_a_sum_over_all_pairs():
    points = np.random.default_rng(0).random((800, 2))
    slopes = Slopes.of(counted(points), 2, 0.0)
    squares = np.square(pdist(points) / slopes.widths[:8, None])
    expected = (2 * squares * np.exp(-squares)).sum(axis=1) / np.exp(-squares).sum(axis=1)
    assert slopes.values[:8] == pytest.approx(expected, abs=0.01)


def test_normal_points_are_one_point_with_noise():
    radii = 2 ** np.arange(-20, 6, 0.25)
    shares = np.diff(chi2.cdf(radii**2 / 2, 3), prepend=0)
    distances = Distances(radii, shares, shares / 1e9, np.zeros((2, len(radii))), 10**9)
    slopes = Slopes.of(distances, 3, 0.0)
    assert slopes.values == pytest.approx(3 * slopes.noise_share(1.0), rel=0.005)
    assert slopes.without_noise(1.0)[0] == pytest.approx(0, abs=0.02)


def test_stated_errors_match_the_spread_between_samples():
    values, errors = [], []
    for seed in range(40):
        slopes = Slopes.of(counted(eg.generate("weighted-cantor", 500, rng=seed)), 1, 0.0)
        at = np.abs(np.log(slopes.widths / 0.002)).argmin()
        values.append(slopes.values[at])
        errors.append(slopes.errors[at])
    assert np.mean(errors) == pytest.approx(np.std(values), rel=0.3)


def test_linear_fits_match_generalised_least_squares():
    rng = np.random.default_rng(0)
    first, second = (roots @ roots.mT for roots in rng.normal(size=(2, 2, 6, 8)))
    x, residuals = rng.normal(size=6), rng.normal(size=(2, 2, 6))
    shifts, variances, evidence = _linear_fits(first, second, x, residuals)
    for i, j in np.ndindex(shifts.shape):
        y = residuals[i, j]
        # The coefficient's wide prior, of variance 100, makes this one normal law.
        joint = first[i] + second[j] + 100 * np.outer(x, x)
        assert shifts[i, j] == pytest.approx(100 * x @ np.linalg.solve(joint, y))
        assert variances[i, j] == pytest.approx(100 - 1e4 * x @ np.linalg.solve(joint, x))
        density = -0.5 * (y @ np.linalg.solve(joint, y) + np.linalg.slogdet(joint)[1])
        assert evidence[i, j] == pytest.approx(density + np.log(10))


def test_quantiles_match_draws_from_the_mixture():
    values, errors, weights = np.array([[1.0, 1.3], [0.01, 0.1], [0.99, 0.01]])
    limit = Limit(values, errors, weights, np.array([False, True]), 0.0)
    rng = np.random.default_rng(0)
    for odds in (1, 50):
        chosen = (rng.random(400_000) < odds / (99 + odds)).astype(int)
        draws = rng.normal(values[chosen], errors[chosen])
        for score in (-2, 0, 2):
            expected = np.quantile(draws, norm.cdf(score))
            assert limit.quantile(score, odds) == pytest.approx(expected, abs=0.004)


def test_a_normal_plane_is_like_linear_noise_and_a_circle_is_not():
    rng = np.random.default_rng(0)
    angles = rng.uniform(0, 2 * np.pi, 2000)
    plane, circle = rng.normal(size=(2000, 2)), np.c_[np.sin(angles), np.cos(angles)]
    for points, dimension, expected in ((plane, 2, True), (circle, 1, False)):
        distances = counted(points)
        cloud = Cloud(points, 1, 1, 0, 0.0, None, distances, Slopes.of(distances, 2, 0.0), SERIAL)
        assert like_linear_noise(cloud, dimension, (0.05, 0.5)) is expected


@given(st.lists(st.integers(0, 2), min_size=1, max_size=12), st.integers(0, 20), st.booleans())
def test_the_least_period_is_found(cycle, transient, gap):
    least = next(p for p in range(1, 13) if (np.roll(cycle, p) == cycle).all())
    series = np.r_[np.arange(transient) + 5.0, np.tile(cycle, 120)]
    if gap:
        series[-30] = np.nan
    assert exact_period(series[:, None]) == least


def test_one_changed_value_is_no_exact_period():
    series = np.tile([0.0, 1.0, 3.0], 100)
    series[200] = 2
    assert exact_period(series[:, None]) is None
