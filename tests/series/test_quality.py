import numpy as np
import pytest

import ergodica as eg


@pytest.fixture
def normal():
    return np.random.default_rng(0).standard_normal(4000)


def test_clean_data_has_nothing_to_note(normal):
    assert eg.check_data(normal).notes == ()
    assert eg.check_data(eg.generate("logistic", 4000, rng=0)).notes == ()


@pytest.mark.parametrize("step", [1e-5, 0.01, 0.3, 1])
@pytest.mark.parametrize(("unit", "offset"), [(1, 0), (1e-300, 0), (1e300, 0), (1, 1e6)])
def test_rounding_step_is_found(normal, step, unit, offset):
    rounded = np.round(normal / step) * step * unit + offset
    assert eg.check_data(rounded).rounding_step == pytest.approx(step * unit, rel=1e-3, abs=0)


def test_a_converters_step_shows_through_short_printing(normal):
    printed = np.round(np.round(normal * 30) * 5 / 1024, 3)
    assert eg.check_data(printed).rounding_step == pytest.approx(5 / 1024, rel=0.02)


def test_exact_repeats_are_ties_and_not_rounding(normal):
    quality = eg.check_data(np.tile(normal[:20], 100))
    assert quality.rounding_step is None
    assert quality.tied_share == pytest.approx(0.99)


def test_clipping_is_counted(normal):
    assert eg.check_data(np.minimum(normal, 2)).clipped == (normal >= 2).sum()
    railed = np.where(normal < -1, -3, np.round(normal, 1))
    assert eg.check_data(railed).clipped == (normal < -1).sum()


@pytest.mark.parametrize("codes", [[-9999], [-99.99], [1e20], [32767], [-999, 9999], [-999, -9999]])
def test_missing_value_codes_become_gaps_and_are_named(normal, codes):
    normal[100 : 100 + len(codes)] = codes
    quality = eg.check_data(normal)
    assert sorted(quality.codes) == sorted(codes)
    assert (quality.missing, quality.records) == (len(codes), 2)
    assert any("sample 101" in note for note in quality.notes)


def test_minus_one_is_a_code_only_among_values_that_cannot_be_negative(normal):
    assert eg.check_data(np.append(np.abs(normal), -1)).codes == (-1,)
    assert eg.check_data(np.round(normal * 10).clip(-1)).codes == ()


@pytest.mark.parametrize("law", ["standard_cauchy", "lognormal", "exponential"])
def test_heavy_tails_are_not_taken_for_codes(law):
    for seed in range(30):
        assert eg.check_data(getattr(np.random.default_rng(seed), law)(size=500)).codes == ()


def test_drift_is_noticed(normal):
    assert eg.check_data(normal.cumsum()).drifts
    assert eg.check_data(normal + np.linspace(0, 1, 4000)).drifts
    assert "spread drifts" in eg.check_data(normal * np.linspace(1, 3, 4000)).notes[0]


def test_degenerate_series_are_described():
    assert eg.check_data(np.ones(1000)).constant
    assert eg.check_data([]).count == 0
    assert eg.check_data([np.nan] * 3).missing == 3


def test_each_note_is_about_one_channel_and_names_it(normal):
    coarse, fine = np.round(normal * 2) / 2, np.round(normal[::-1], 2)
    fine[7] = -999
    both = eg.Recording(values=np.c_[coarse, fine], names=("a", "b"), units=("m", ""))
    _gap, code, first, second = eg.check_data(both).notes
    assert code.startswith("In b, the value -999 at sample 8 ")
    for note, start, column in ((first, "In a (m)", coarse), (second, "In b", fine)):
        assert note.startswith(start)
        assert f" {len(set(column) - {-999})} distinct" in note
    assert "steps of 0.5," in first
    assert "steps of 0.01," in second


@pytest.mark.parametrize("digits", [1, 15])
def test_a_stuck_stretch_is_placed(normal, digits):
    x = normal.round(digits)
    x[1000:1100] = 0.3
    x[2000:2500] = np.nan
    assert "Samples 1,001 to 1,100 are all 0.3: stuck" in " ".join(eg.check_data(x).notes)


def test_a_signal_that_often_rests_is_not_stuck(normal):
    for x in (np.round(20 * np.sin(np.arange(4000) / 100)), np.maximum(normal - 2, 0)):
        assert "stuck" not in " ".join(eg.check_data(x).notes)
