"""Faults that users of other tools have met, each with its right result."""

import numpy as np
import pandas as pd
import pytest

import ergodica as eg


@pytest.fixture(scope="module")
def laser(recordings):
    return np.loadtxt(recordings / "laser.csv")


@pytest.fixture(scope="module")
def laser_estimate(laser):
    return eg.correlation_dimension(laser)


@pytest.fixture(scope="module")
def henon():
    return eg.generate("henon", 2000, rng=0)[:, 0]


def test_noise_gets_no_dimension_unless_its_points_are_asked_about():
    noise = np.random.default_rng(0).normal(size=4000)
    estimate = eg.correlation_dimension(noise)
    assert (estimate.verdict, estimate.value, estimate.interval) == ("no-saturation", None, None)
    assert eg.correlation_dimension(noise, dim=5).value == pytest.approx(5, abs=0.25)


@pytest.mark.parametrize("seed", range(3))
def test_a_random_walk_has_no_dimension(seed):
    estimate = eg.correlation_dimension(np.random.default_rng(seed).normal(size=4000).cumsum())
    assert estimate.value is None
    assert estimate.reason_code in ("drift", "rising-slopes")


def test_the_laser_has_a_dimension_near_two(laser_estimate):
    assert laser_estimate.verdict == "ok"
    assert 1.9 < laser_estimate.value < 2.3


@pytest.mark.parametrize(("factor", "offset"), [(1e-6, 0), (1, 1e10), (-1e300, 0)])
def test_units_and_offset_do_not_change_the_answer(laser, laser_estimate, factor, offset):
    estimate = eg.correlation_dimension(laser * factor + offset)
    assert estimate.value == pytest.approx(laser_estimate.value, rel=1e-6)
    assert np.array(estimate.region) / abs(factor) == pytest.approx(laser_estimate.region)
    assert estimate.noise / abs(factor) == pytest.approx(laser_estimate.noise)


@pytest.mark.parametrize(("dtype", "low", "high"), [("uint8", 0, 255), ("int16", -32000, 32000)])
def test_integers_do_not_overflow(henon, dtype, low, high):
    whole = np.round(low + (high - low) * (henon - henon.min()) / np.ptp(henon))
    expected = eg.correlation_dimension(whole)
    assert expected.verdict == "ok"
    assert eg.correlation_dimension(whole.astype(dtype)).to_dict() == expected.to_dict()


def test_every_layout_and_every_run_gives_the_same_answer(henon):
    frozen = henon.copy()
    frozen.flags.writeable = False
    expected = eg.correlation_dimension(henon.copy()).to_dict()
    for form in (henon, frozen, henon[:, None], henon.tolist(), pd.Series(henon)):
        assert eg.correlation_dimension(form).to_dict() == expected


def test_a_missing_value_code_is_named_and_left_out(laser, laser_estimate):
    coded = laser.copy()
    coded[5000] = -9999
    estimate = eg.correlation_dimension(coded)
    assert estimate.value == pytest.approx(laser_estimate.value, abs=0.06)
    assert any("-9999" in note and "5001" in note for note in estimate.notes)


def test_no_vector_spans_a_gap(henon):
    joined = np.concatenate([henon[:1000], [np.nan], henon[:999:-1]])
    curve = eg.correlation_dimension(joined, dim=4, delay=3, theiler=0).curve
    vectors = 2 * (1000 - 9)
    assert curve.pairs.tolist() == [vectors * (vectors - 1) // 2]


def test_rounded_values_are_fitted_above_the_step():
    x = eg.generate("henon", 10_000, rng=1)[:, 0]
    estimate = eg.correlation_dimension(np.round(255 * (x - x.min()) / np.ptp(x)))
    assert estimate.value == pytest.approx(1.21, abs=0.06)
    assert estimate.region[0] > 1
    assert np.nanmin(estimate.regions) > 1
    assert any("rounded" in note for note in estimate.notes)


@pytest.mark.parametrize("method", ["auto", "lrf", "gmm", "takens", "gaussian-kernel"])
def test_exact_repeats_are_periodic(method):
    cycle = np.random.default_rng(0).normal(size=20)
    estimate = eg.correlation_dimension(np.tile(cycle, 50), method=method)
    assert (estimate.verdict, estimate.value) == ("periodic", None)
    assert estimate.reason_code == "exact-period"
    assert "every 20 samples" in estimate.reason


@pytest.mark.parametrize("options", [{}, {"dim": 1}, {"dim": 3, "method": "gmm"}])
def test_every_short_length_says_how_many_values_are_needed(henon, options):
    for length in (*range(61), 199):
        estimate = eg.correlation_dimension(henon[:length], **options)
        assert (estimate.verdict, estimate.reason_code) == ("too-short", "few-values")
        assert "at least 200 values" in estimate.reason
    assert eg.correlation_dimension(henon[:200], **options).verdict != "too-short"


def test_constant_input_is_named():
    with pytest.raises(eg.InputError, match="constant"):
        eg.correlation_dimension(np.full(1000, 3.7))


def test_the_entropy_carries_its_unit(henon):
    assert eg.correlation_dimension(henon).to_dict()["entropy_unit"] == "nats per sample"


def test_an_analysis_passes_its_embedding_to_the_surrogate_test(henon):
    analysis = eg.analyze(henon[:300], dim=4, delay=3, theiler=17, order=1, surrogates=19)
    assert [analysis.surrogates.settings[name] for name in ("dim", "delay", "theiler")] == [
        4,
        3,
        17,
    ]
