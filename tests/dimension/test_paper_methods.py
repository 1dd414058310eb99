import numpy as np
import pytest

import ergodica as eg
from ergodica.compute.blocks import SERIAL
from ergodica.dimension.distances import Distances
from ergodica.dimension.gmm import neighbour_mixture
from ergodica.dimension.method import Cloud
from ergodica.dimension.slopes import Slopes
from tests.naive_pairs import count_pairs, pair_distances

METHODS = ["lrf", "gmm"]
RADII = 2.0 ** np.arange(-20, 2, 0.25)


def cloud_with(values, series=None, dim=1, theiler=0):
    """A cloud whose correlation sum is `values` at `RADII`."""
    shares, pairs = np.diff(values, prepend=0), 10**18
    distances = Distances(RADII, shares, shares / pairs, np.zeros((2, len(RADII))), pairs)
    series = np.zeros((1, 1)) if series is None else series
    slopes = Slopes.of(distances, dim * series.shape[1], 0.0)
    return Cloud(series, dim, 1, theiler, 0.0, None, distances, slopes, SERIAL)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", ["cantor", "weighted-cantor", "sierpinski", "normal2"])
def test_known_dimensions(method, name):
    estimate = eg.correlation_dimension(eg.generate(name, 4000, rng=7), method=method, dim=1)
    assert estimate.method == method
    assert estimate.value == pytest.approx(eg.SYSTEMS[name].dimension, rel=0.025)
    assert estimate.interval[0] < eg.SYSTEMS[name].dimension < estimate.interval[1]


def test_lrf_finds_the_straight_part_of_a_bent_curve():
    fit = eg.LRF().fit(cloud_with(RADII**1.3 / (1 + (1e-5 / RADII) ** 2) / (1 + RADII**1.3)))
    assert fit.value == pytest.approx(1.3, abs=0.003)
    assert 3e-5 < fit.region[0] < fit.region[1] < 0.3


def test_the_mixture_has_the_moments_of_each_rank_of_neighbour():
    series = eg.generate("henon", 100, rng=0)[:, :1].copy()
    series[40] = np.nan
    cloud = cloud_with(RADII, series, dim=2, theiler=3)
    times = cloud.times()
    mixture = neighbour_mixture(cloud, times, references=len(times))

    distances, first, second = pair_distances(series, dim=2, theiler=3)
    nearest = np.log([np.sort(distances[(first == t) | (second == t)])[:20] for t in times])
    np.testing.assert_allclose(mixture.means[:20, 0], nearest.mean(axis=0), atol=1e-6)
    np.testing.assert_allclose(mixture.scales[:20, 0], nearest.std(axis=0), atol=1e-6)
    assert mixture.weights.sum() == pytest.approx(1)


def test_the_mixture_follows_the_correlation_sum():
    points = np.random.default_rng(0).random((1500, 2))
    cloud, radii = cloud_with(RADII, points), np.geomspace(0.02, 1, 8)
    model = neighbour_mixture(cloud, cloud.times(), references=1500).below(np.log(radii))
    counts, pairs = count_pairs(points, radii)
    np.testing.assert_allclose(model, counts / pairs, rtol=0.08)


@pytest.mark.parametrize("method", METHODS)
def test_a_rounded_series_is_fitted_above_its_step(method):
    x = np.round(100 * eg.generate("henon", 5000, rng=0)[:, 0])
    estimate = eg.correlation_dimension(x, method=method, dim=range(2, 6))
    assert estimate.value == pytest.approx(1.21, abs=0.08)
    assert estimate.region[0] > 1


@pytest.mark.parametrize("method", METHODS)
def test_a_stated_region_is_kept_to(method):
    points = eg.generate("sierpinski", 2000, rng=0)
    low, high = eg.correlation_dimension(points, method=method, region=(0.02, 0.2)).region
    assert 0.0199 < low < high < 0.2001


@pytest.mark.parametrize("method", METHODS)
def test_a_few_levels_have_no_dimension(method):
    levels = np.random.default_rng(0).integers(0, 5, 1000)
    assert eg.correlation_dimension(levels, method=method, dim=1).value is None


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (eg.LRF, {"shortest": 0}),
        (eg.LRF, {"longest": 0.1}),
        (eg.LRF, {"least_pairs": 0.5}),
        (eg.GMM, {"references": 1}),
        (eg.GMM, {"first_bin": -1}),
        (eg.GMM, {"least_growth": 1}),
    ],
)
def test_bad_options_are_named(kind, options):
    with pytest.raises(eg.InputError, match=next(iter(options))):
        kind(**options)
