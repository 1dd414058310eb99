"""Faults that estimators of densities are known to have."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import signal

import ergodica as eg
from ergodica.errors import TooShortError

METHODS = ["auto", "tomography"]


@pytest.fixture(scope="module")
def noise():
    return signal.lfilter([1], [1, -0.6], np.random.default_rng(0).normal(size=400))


@pytest.fixture(scope="module")
def counts():
    """An 8-bit recording of a noisy map."""
    x = eg.generate("logistic", 300, rng=0, measurement_noise=0.05)[:, 0]
    return np.rint(255 * (x - x.min()) / np.ptp(x))


def assert_same(density, other, scale=1.0, offset=0.0):
    assert (other.order, other.delay, other.bins) == (density.order, density.delay, density.bins)
    np.testing.assert_allclose((other.edges - offset) / scale, density.edges, atol=1e-4)
    np.testing.assert_allclose(other.mass, density.mass, atol=1e-8)


@pytest.mark.parametrize("method", METHODS)
def test_units_and_offset_change_only_the_edges(counts, method):
    density = eg.invariant_density(counts, order=1, method=method)
    for scale, offset in [(1e-6, 0), (1, 1e10), (1e300, 0), (1e-300, 0)]:
        other = eg.invariant_density(counts * scale + offset, order=1, method=method)
        assert_same(density, other, scale, offset)


def test_units_and_offset_leave_the_laser_alone(recordings):
    laser = np.loadtxt(recordings / "laser.csv")
    density = eg.invariant_density(laser)
    assert_same(density, eg.invariant_density(laser * 1e-6), scale=1e-6)
    assert_same(density, eg.invariant_density(laser + 1e10), offset=1e10)


def test_type_layout_and_repetition_change_nothing(counts):
    frozen = counts.copy()
    frozen.flags.writeable = False
    density = eg.invariant_density(counts, order=1)
    strided = np.repeat(counts, 2)[::2]
    for form in (counts.astype(np.uint8), frozen, strided, counts[:, None], pd.Series(counts)):
        np.testing.assert_array_equal(eg.invariant_density(form, order=1).weights, density.weights)


def test_a_missing_value_code_is_a_gap(noise):
    coded, gapped = noise.copy(), noise.copy()
    coded[100], gapped[100] = -9999, np.nan
    density = eg.invariant_density(coded, order=1)
    assert_same(density, eg.invariant_density(gapped, order=1))
    assert any("sample 101" in note for note in density.notes)
    assert np.isnan(density.data[100])


def test_no_transition_spans_a_gap():
    # Within records the levels alternate; across each gap a 1 would follow a 1.
    density = eg.invariant_density(np.tile([1, 0, 1, 0, 1, np.nan], 60), order=1)
    assert density.mass[1, 1] < 1e-3


def test_every_short_length_gets_one_kind_of_answer(noise):
    for length in range(21):
        with pytest.raises(TooShortError, match="at least 21 values"):
            eg.invariant_density(noise[:length])
    for length in (21, 22, 31, 32, 33, 42, 43, 60):
        eg.invariant_density(noise[:length]).validate()


def test_constant_input_is_named():
    with pytest.raises(eg.InputError, match="constant"):
        eg.invariant_density(np.full(1000, 3.0))
    with pytest.raises(eg.InputError, match="column 2 is constant"):
        eg.invariant_density(np.column_stack((np.arange(100), np.ones(100))))


@pytest.mark.parametrize("method", METHODS)
def test_ties_make_no_density_sharper_than_the_rounding(noise, method):
    x = np.clip(np.rint(noise[:150]), -2, 2)
    density = eg.invariant_density(x, order=1, method=method, bins=60, bounds=(-3, 3))
    commonest = np.unique(eg.embed(x, 2), axis=0, return_counts=True)[1].max() / 149
    assert density.mass.max() / 0.1**2 < 1.3 * commonest


@pytest.mark.parametrize("method", METHODS)
def test_the_geysers_coded_durations_make_no_spike(recordings, method):
    durations = np.loadtxt(recordings / "geyser.csv", delimiter=",", skiprows=1)[:, 2]
    density = eg.invariant_density(durations, order=1, method=method, bins=120, bounds=(0, 6))
    # The 53 codes alone would put 0.18 in one cell.
    assert density.marginal().max() < 0.06


@pytest.mark.parametrize("method", METHODS)
def test_a_peak_narrower_than_a_cell_has_mass_one(noise, method):
    density = eg.invariant_density(
        5.5 + 1e-4 * noise, order=1, method=method, bins=10, bounds=(0, 10)
    )
    assert density.mass.sum() == pytest.approx(1, abs=1e-12)
    assert density.mass[5, 5] > 0.5


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("ending", [[6.0], [15.0], [15.0, 15.1, 15.0, 14.9], [15.0] * 50])
def test_a_final_outlier_does_not_swallow_the_chain(noise, method, ending):
    density = eg.invariant_density(np.append(noise, ending), order=1, method=method)
    assert density.closed_classes == 1
    assert density.marginal()[density.edges[1:] < 5].sum() > 0.98
    assert eg.simulate(density, 20_000, rng=0)[-5000:].std() == pytest.approx(noise.std(), rel=0.2)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("joint", [[np.nan], []], ids=["two records", "one switch"])
def test_disjoint_ranges_are_two_closed_classes(noise, method, joint):
    x = np.concatenate((noise[:300], joint, noise[300:] + 12))
    density = eg.invariant_density(x, order=1, method=method)
    assert density.closed_classes == 2
    assert "two closed classes" in density.notes[0]
    assert density.marginal()[density.edges[1:] < 6].sum() == pytest.approx(0.75, abs=0.03)


def test_overlapping_records_are_one_class(noise):
    density = eg.invariant_density(np.insert(noise, [100, 250], np.nan), order=1)
    assert density.closed_classes == 1


def test_an_exact_cycle_is_followed():
    cycle = np.random.default_rng(0).permutation(20) ** 1.5
    density = eg.invariant_density(np.tile(cycle, 40))
    visited = np.abs(eg.simulate(density, 200, rng=0)[:, None] - cycle).argmin(axis=1)
    assert (np.diff(visited) % 20 == 1).mean() > 0.97


def test_a_series_that_only_rises_is_refused():
    with pytest.raises(eg.InputError, match="remove the trend"):
        eg.invariant_density(np.random.default_rng(0).random(400).cumsum())


@pytest.mark.parametrize(("order", "bins", "digits"), [(2, 4096, 9), (3, 350, 9), (2, 4096, 1)])
def test_too_many_cells_are_refused_before_they_are_filled(order, bins, digits):
    noise = np.random.default_rng(0).normal(size=2000).round(digits)
    eg.invariant_density(noise, order=order, bins=4)  # loading the kernels takes memory too
    tracemalloc.start()
    try:
        with pytest.raises(eg.InputError, match="fewer bins"):
            eg.invariant_density(noise, order=order, bins=bins)
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()


def test_a_density_with_a_delay_runs_by_its_own_law():
    x = eg.generate("lorenz", 900, rng=0)[:, 0]
    run = eg.simulate(eg.invariant_density(x, order=2, delay=3, bins=20), 10_000, rng=0)
    assert np.abs(run).max() < 1.5 * np.abs(x).max()
