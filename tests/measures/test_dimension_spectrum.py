import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ergodica as eg
from benchmarks.dimension_spectrum import SETS
from ergodica.compute.blocks import SERIAL
from ergodica.neighbours.point_counts import count_around
from ergodica.neighbours.space import make_space
from ergodica.series.values import vector_times
from tests.naive_pairs import KINDS, pair_distances


@given(
    st.integers(0, 10**6),
    st.sampled_from(sorted(KINDS)),
    st.integers(1, 3),
    st.sampled_from([0, 3, 90]),
    st.sampled_from(["euclidean", "max"]),
)
def test_counts_for_each_point_equal_brute_force(seed, kind, dim, theiler, metric):
    rng = np.random.default_rng(seed)
    data = KINDS[kind](rng, (300, 2))
    data[rng.integers(0, 300, 2)] = np.nan
    distances, *ends = pair_distances(data, dim, 2, theiler, metric)
    radii = np.unique(rng.choice(distances[distances > 0], 8))
    times = vector_times(data, dim, 2)
    counts = count_around(
        make_space(data, dim, 2, radii, metric), times, times[::3], theiler, SERIAL
    )
    expected = [sum(np.bincount(end[distances < r], minlength=300) for end in ends) for r in radii]
    np.testing.assert_array_equal(counts, np.transpose(expected)[times[::3]])


@pytest.mark.parametrize("name", ["Cantor, 1/3", "Triangle"])
def test_weighted_sets_give_their_spectra(name):
    orders, known = [0, 1, 2.5, 4], SETS[name]
    points = known.points(30_000, np.random.default_rng(77))
    found = eg.dimension_spectrum(points, orders, dim=1)
    exact = [known.dimension(q) for q in orders]
    np.testing.assert_allclose(found.values, exact, atol=0.03)
    reach = np.ptp(found.intervals, axis=1) / 2
    assert (np.abs(found.values - exact) < reach).all()
    assert reach.max() < np.ptp(eg.correlation_dimension(points, dim=1).interval) / 2 + 0.03


def test_a_series_is_embedded_and_its_units_do_not_matter():
    x = eg.generate("henon", 5000, rng=1)[:, 0]
    found = eg.dimension_spectrum(x, [1, 2])
    np.testing.assert_allclose(found.values, [1.258, 1.21], atol=0.07)
    np.testing.assert_allclose(
        eg.dimension_spectrum(7e5 * x - 3, [1, 2]).values, found.values, 1e-4
    )
    assert found.to_frame().loc[1, "value"] == found.values[1]


@pytest.mark.parametrize(("count", "verdict"), [(2000, "no-saturation"), (20, "too-short")])
def test_without_a_dimension_there_is_no_spectrum(count, verdict):
    found = eg.dimension_spectrum(np.random.default_rng(0).normal(size=count))
    assert found.verdict == verdict and np.isnan(found.values).all()


def test_an_order_that_rests_on_lone_points_is_left_out():
    found = eg.dimension_spectrum(np.random.default_rng(0).normal(size=(5000, 2)), [0, 2])
    assert np.isnan(found.values[0]) and found.reason_code == "unresolved"
    assert found.values[1] == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize("q", [-1, [], "two", [np.nan]])
def test_bad_orders_are_refused(q):
    with pytest.raises(eg.InputError, match="q must"):
        eg.dimension_spectrum(np.arange(500), q)
