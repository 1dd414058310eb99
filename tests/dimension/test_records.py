"""Records whose slopes mislead, and the rules that see through them."""

import numpy as np
import pytest

import ergodica as eg
from benchmarks import chaotic_maps
from benchmarks import dimension_pitfalls as pitfalls
from ergodica.compute.blocks import SERIAL
from ergodica.dimension.plan import Plan
from ergodica.dimension.recurrences import examine_recurrences

T = np.arange(8000) / 8000


def standard(name, n=8000, **options):
    return pitfalls.standard(eg.generate(name, n, rng=3, **options))


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", pitfalls.KINDS)
def test_each_kind_of_pitfall_gets_a_right_answer(kind, seed):
    case = pitfalls.KINDS[kind](np.random.default_rng(seed))
    estimate = case.estimate()
    assert case.allows(estimate), estimate


@pytest.mark.parametrize("rounded", [False, True])
def test_a_heartbeat_is_named_for_what_it_is(rounded):
    beats = np.cumsum(np.random.default_rng(0).normal(60, 5, 160))
    x = np.exp(-0.5 * ((np.arange(8000)[:, None] - beats) / 3) ** 2).sum(axis=1)
    x = np.round(1000 * x) if rounded else x
    estimates = [eg.correlation_dimension(x, delay=delay) for delay in (None, 4, 8, 12)]
    assert all(estimate.value is None for estimate in estimates)
    assert any(estimate.reason_code == "random-events" for estimate in estimates)


@pytest.mark.parametrize("options", [{}, {"dim": 4}, {"method": "lrf"}])
def test_a_slight_drift_is_named(options):
    estimate = eg.correlation_dimension(standard("henon")[:, 0] + 0.3 * T, **options)
    assert estimate.value is None
    assert estimate.reason_code == "drift"


def test_a_drift_in_the_gain_or_in_a_maps_states_is_named_too():
    states = standard("henon")
    for data in (states[:, 0] * (1 + 0.3 * T), states + np.outer(T, [0, 0.5])):
        assert eg.correlation_dimension(data).reason_code == "drift"


@pytest.mark.parametrize("size", [0.05, 0.3])
def test_a_drifting_cycle_is_not_taken_for_a_torus(size):
    x = np.sin(0.2137 * np.arange(len(T))) + size * T
    assert eg.correlation_dimension(x).reason_code == "drift"


def test_drift_below_the_noise_is_no_fault():
    x = standard("henon", measurement_noise=0.03)[:, 0] + 0.01 * T
    assert eg.correlation_dimension(x).value == pytest.approx(1.21, abs=0.06)


def test_points_may_come_sorted_or_in_clusters():
    rng = np.random.default_rng(0)
    plane = rng.normal(size=(4000, 2))
    clusters = plane + np.repeat([[0, 0], [30, 10]], 2000, axis=0)
    for points in (plane[plane[:, 0].argsort()], clusters):
        assert eg.correlation_dimension(points).value == pytest.approx(2, abs=0.06)


def test_a_path_travelled_once_has_a_dimension_only_as_points():
    angles = 2 * np.pi * T**2
    circle = np.c_[np.cos(angles), np.sin(angles)]
    assert "dim=1" in eg.correlation_dimension(circle).reason
    walk = np.random.default_rng(0).choice([-1, 1], (5000, 3)).cumsum(axis=0)
    assert eg.correlation_dimension(walk).value is None


def test_evenly_spaced_points_have_the_dimension_of_their_set():
    circle = np.c_[np.cos(2 * np.pi * T), np.sin(2 * np.pi * T)]
    assert eg.correlation_dimension(circle).value == pytest.approx(1, abs=0.02)
    curve, turn = np.array([0j]), np.exp(1j * np.pi / 3)
    for _ in range(6):
        curve = np.r_[curve, 1 + turn * curve, 1 + turn + curve / turn, 2 + curve] / 3
    koch = eg.correlation_dimension(np.c_[curve.real, curve.imag])
    assert koch.value == pytest.approx(np.log(4) / np.log(3), abs=0.04)


@pytest.mark.parametrize("noise", [0, 0.03])
def test_a_cycle_needs_few_turns(noise):
    x = np.sin(np.arange(1500) * 0.0713) + noise * np.random.default_rng(0).normal(size=1500)
    assert eg.correlation_dimension(x).value == pytest.approx(1, abs=0.06)


@pytest.mark.parametrize("rounded", [False, True])
def test_each_columns_unit_and_offset_change_nothing(rounded):
    states = np.round(standard("lorenz") * [30, 100, 500]) if rounded else standard("lorenz")
    expected = eg.correlation_dimension(states)
    estimate = eg.correlation_dimension(states * [1e-4, -1, 1e7] + [5, 1e4, 0])
    assert estimate.interval == pytest.approx(expected.interval, abs=1e-3)
    assert expected.interval[0] < 2.06 < expected.interval[1]


def test_a_column_of_rounding_errors_is_constant():
    points = np.random.default_rng(0).random((3000, 2))
    one = np.sin(points[:, 0] * 50) ** 2 + np.cos(points[:, 0] * 50) ** 2
    assert eg.correlation_dimension(np.c_[points, one]).value == pytest.approx(2, abs=0.04)


def test_a_brief_shadow_in_long_records_is_found():
    runs = [0.3 + 1e-7 * np.arange(20)]
    for _ in range(300):
        runs.append(3.9 * runs[-1] * (1 - runs[-1]))
    shadowing = np.vstack([runs, np.full(20, np.nan)])
    assert eg.correlation_dimension(shadowing.T.ravel()).reason_code == "shadowing"
    assert eg.correlation_dimension(shadowing[60:].T.ravel()).value == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    ("name", "truth"), [("Lozi", 1.38), ("Holmes cubic", 1.23), ("logistic, 3.9", 1), ("cubic", 1)]
)
def test_other_noisy_maps_get_their_number(name, truth):
    rng = np.random.default_rng(0)
    x = pitfalls.standard(chaotic_maps.orbit(chaotic_maps.TUNING[name], 8000, rng)[:, 0])
    estimate = eg.correlation_dimension(x + 0.03 * rng.normal(size=len(x)))
    assert estimate.interval[0] < truth < estimate.interval[1]
    assert estimate.noise == pytest.approx(0.03, rel=0.15)


def examined(series):
    return examine_recurrences(Plan(series, 1.0, 0.0, (1,), 1, 0), 1, SERIAL)


def test_the_neighbours_of_independent_points_are_unrelated():
    seen = examined(np.random.default_rng(0).normal(size=(5000, 2)))
    assert (seen.crowding, seen.error) == pytest.approx((0, 1), abs=0.12)
    assert not seen.is_orbit


def test_the_tent_maps_neighbours_part_by_its_slope():
    seen = examined(standard("tent"))
    assert (seen.growth, seen.suddenness) == pytest.approx((2, 1), abs=0.01)
    assert seen.is_orbit


def test_the_slopes_are_those_of_the_points_without_their_noise():
    rng = np.random.default_rng(0)
    angles = rng.uniform(0, 2 * np.pi, 6000)
    ring = np.c_[np.cos(angles), np.sin(angles)] + 0.02 * rng.normal(size=(6000, 2))
    estimate = eg.correlation_dimension(ring)
    small = (estimate.slope_radii < 0.2) & np.isfinite(estimate.slopes[0])
    assert small.sum() > 3
    assert estimate.slopes[0, small] == pytest.approx(1, abs=0.1)
