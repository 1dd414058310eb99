"""Cycles and tori, whose points lie on a lattice."""

import numpy as np
import pytest

import ergodica as eg
from benchmarks import known_dimensions as known
from ergodica.series.returns import _mismatch_by_lag, is_regular, repeats
from ergodica.series.values import standardise
from ergodica.tables.samples import as_columns

TIMES = np.arange(10_000)
GOLDEN = (1 + 5**0.5) / 2


def two_sines(w, ratio, a=0.7):
    return np.sin(w * TIMES) + a * np.sin(ratio * w * TIMES)


def regular(x):
    return is_regular(standardise(as_columns(x))[0])


def test_the_mismatch_matches_a_sum_over_pairs():
    series = np.random.default_rng(0).normal(size=(200, 2))
    series[50:60] = np.nan
    for lag in (1, 7, 80):
        a, b = series[lag:], series[:-lag]
        expected = np.nansum((a - b) ** 2) / np.nansum(a**2 + b**2)
        assert _mismatch_by_lag(series)[lag] == pytest.approx(expected)


def test_only_cycles_and_tori_are_regular():
    rng = np.random.default_rng(7)
    henon = eg.generate("henon", len(TIMES), rng=7)[:, 0]
    assert regular(np.sin(0.2 * TIMES))
    assert regular(np.where(TIMES % 1000 < 30, np.nan, two_sines(0.23, 2**0.5)))
    assert not regular(np.sin(0.2 * TIMES) + 0.05 * henon)
    assert not regular(eg.generate("rossler", 5000, rng=7)[:, 0])
    assert not any(regular(source(2000, rng)) for source in known.NOISES.values())


@pytest.mark.parametrize("place", [0, 150_000, 300_000])
def test_the_whole_record_must_return(place):
    x = np.sin(0.2 * np.arange(380_000))
    assert regular(x)
    assert repeats(standardise(as_columns(x))[0], 0.0)
    x[place : place + 80_000] = eg.generate("henon", 80_000, rng=7)[:, 0]
    assert not regular(x)
    assert not repeats(standardise(as_columns(x))[0], 0.0)


@pytest.mark.parametrize(
    ("x", "truth", "tolerance"),
    [
        (np.sin(2 * np.pi * TIMES / 37.7), 1, 0.01),
        (TIMES * 0.0174594 % 1, 1, 0.02),
        (two_sines(0.1234, 1.6), 1, 0.05),
        (two_sines(0.3, np.pi), 2, 0.1),
    ],
    ids=[
        "near-rational period",
        "sawtooth",
        "cycle of many loops",
        "plateau above resonant curves",
    ],
)
def test_the_dimension_of_a_lattice(x, truth, tolerance):
    estimate = eg.correlation_dimension(x)
    assert estimate.value == pytest.approx(truth, abs=tolerance)
    assert estimate.interval[0] < truth < estimate.interval[1]
    assert estimate.theiler == 0
    assert estimate.entropy < 0.005


@pytest.mark.parametrize(
    ("w", "ratio"), [(0.3, GOLDEN), (0.9, GOLDEN), (0.25, np.pi), (0.55, np.pi)]
)
def test_a_few_resonant_curves_are_not_taken_for_the_set(w, ratio):
    estimate = eg.correlation_dimension(two_sines(w, ratio)[:5000])
    assert estimate.verdict == "no-scaling"
    assert estimate.reason_code == "resonant-sampling"


def test_a_stated_window_is_kept():
    assert eg.correlation_dimension(np.sin(0.2 * TIMES[:2000]), theiler=40).theiler == 40
