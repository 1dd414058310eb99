import numpy as np
import pytest
from scipy.signal import butter, lfilter, sosfilt

import ergodica as eg
from tests.naive_pairs import nearest

T = np.arange(3000)
NOISE = np.random.default_rng(11).normal(size=len(T))


@pytest.mark.parametrize(("metric", "order"), [("euclidean", 2), ("max", np.inf)])
def test_the_shares_and_ratios_follow_their_definitions(metric, order):
    x = eg.generate("henon", 500, rng=1)[:, 0] + 0.01 * NOISE[:500]
    x[[100, 333]] = np.nan
    shares, growth, steps = [], [], []
    for m in range(1, 5):
        times = [t for t in range(500 - 2 * m) if not np.isnan(x[t : t + 2 * m + 1]).any()]
        partners, near = (a[times, 0] for a in nearest(x, 1, m, 2, 6, metric, allowed=times))
        apart = abs(x[np.add(times, 2 * m)] - x[partners + 2 * m])
        grown = np.linalg.norm([near, apart], order, axis=0)
        shares.append(np.mean((apart / near > 10) | (grown > 2 * np.nanstd(x))))
        growth.append(np.mean(grown / near))
        steps.append(apart.mean())
    found = eg.false_neighbours(x, max_dim=4, delay=2, theiler=6, ratio=10, metric=metric)
    np.testing.assert_allclose(found.shares, shares)
    np.testing.assert_allclose(found.cao_e1[:-1], np.divide(growth[1:], growth[:-1]))
    np.testing.assert_allclose(found.cao_e2[:-1], np.divide(steps[1:], steps[:-1]))


@pytest.mark.parametrize(("system", "dim"), [("logistic", 1), ("henon", 2), ("lorenz", 3)])
def test_known_systems_unfold_where_they_should(system, dim):
    assert eg.false_neighbours(eg.generate(system, 4000, rng=9)[:, 0]).dim == dim


@pytest.mark.parametrize("period", [20, 20.37])
def test_a_cycle_unfolds_in_the_plane(period):
    assert eg.false_neighbours(np.sin(2 * np.pi * T / period)).dim == 2


@pytest.mark.parametrize("delay", [None, 1])
@pytest.mark.parametrize(
    "x",
    [
        NOISE,
        NOISE > 0,
        NOISE.cumsum(),
        NOISE.cumsum().cumsum(),
        lfilter([1], [1, -1.9, 0.98], NOISE),
        sosfilt(butter(8, 0.03, output="sos"), NOISE),
    ],
    ids=["white", "binary", "walk", "smooth walk", "narrow band", "low-passed"],
)
def test_linear_noise_never_unfolds(x, delay):
    assert eg.false_neighbours(x, delay=delay).dim is None


def test_rounded_values_give_the_same_in_any_units():
    levels = np.rint(6 * eg.generate("lorenz", 3000, rng=0)[:, 0])
    plain, scaled = eg.false_neighbours(levels), eg.false_neighbours(0.37 * levels + 1000.1)
    assert plain.dim == 3
    np.testing.assert_array_equal(plain.shares, scaled.shares)


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        (NOISE[:50], {}, "over 100 values"),
        (NOISE[:200], {"delay": 150}, "without a gap"),
        (np.ones(500), {}, "constant"),
        (NOISE.reshape(-1, 2), {}, "one column"),
        (NOISE, {"ratio": 0}, "ratio"),
    ],
)
def test_what_cannot_be_tested_is_refused(x, options, message):
    with pytest.raises(eg.InputError, match=message):
        eg.false_neighbours(x, **options)


def test_each_outcome_has_its_code():
    noise = np.random.default_rng(0).normal(size=2000)
    cases = eg.generate("henon", 2000, rng=0)[:, 0], noise, np.arange(2000.0) ** 2
    codes = [eg.false_neighbours(x).reason_code for x in cases]
    assert codes == ["unfolded", "not-unfolded", "smooth-noise"]
