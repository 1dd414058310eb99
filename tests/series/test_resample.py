"""Resampling recovers a known signal, and invents nothing across gaps."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ergodica as eg

TIMES = np.cumsum(np.random.default_rng(0).uniform(0.02, 0.18, 1000))
FRAME = pd.DataFrame({"time (s)": TIMES, "level (m)": np.sin(TIMES)})


def test_a_file_a_frame_and_arrays_give_the_signal_on_the_grid():
    file = eg.read(io.StringIO(FRAME[::-1].to_csv(index=False)), resample=True)
    assert (file.labels, file.time_unit, file.uneven) == (("level (m)",), "s", False)
    assert file.sample_interval == pytest.approx(np.diff(TIMES).mean())
    assert_allclose(file.values, np.sin(file.table()["time"]), atol=1e-4)
    for other in (eg.resample(FRAME), eg.resample(np.sin(TIMES), times=TIMES)):
        assert_allclose(other.values, file.values, atol=1e-12)
    assert eg.resample(FRAME).units == ("m",)


@pytest.mark.parametrize("pause", [1.0, 50.0])
def test_a_pause_is_not_bridged(pause):
    times = TIMES + pause * (np.arange(1000) >= 500)
    values = eg.resample(np.where(np.arange(1000) < 500, 1.0, 2.0), times=times).values
    assert np.isnan(values).sum() == 1
    assert_allclose(np.unique(values[~np.isnan(values)].round(9)), [1, 2])


def test_noise_at_nearly_equal_times_does_not_swing_wide():
    rng = np.random.default_rng(0)
    times = np.cumsum(rng.exponential(size=3000))
    noisy = np.sin(times / 20) + rng.uniform(size=3000)
    values = eg.resample(noisy, times=times).values
    assert noisy.min() <= np.nanmin(values) < np.nanmax(values) <= noisy.max()


@pytest.mark.parametrize("seed", range(3))
def test_samples_that_say_nothing_of_their_neighbours_are_refused(seed):
    rng = np.random.default_rng(seed)
    times = np.cumsum(rng.exponential(size=1000))
    fast = np.sin(40 * times)
    for values in (fast, np.where(rng.random(1000) < 0.15, np.nan, fast), rng.normal(size=1000)):
        with pytest.raises(eg.InputError, match="too sparse to interpolate"):
            eg.resample(values, times=times)
    # A third of this one's variance is white noise.
    assert not eg.resample(np.sin(times / 9) + rng.normal(0, 0.5, 1000), times=times).uneven


@pytest.mark.parametrize("code", [99.999, -999])
@pytest.mark.parametrize("option", ["resample", "peaks", "log"])
@pytest.mark.filterwarnings("ignore:The value .* is a missing-value code")
def test_codes_become_gaps_before_any_transform(option, code):
    coded = np.where(np.arange(1000) % 90 == 5, code, 15 + np.sin(TIMES))
    text = pd.DataFrame({"time": TIMES, "mag": coded}).to_csv(index=False)
    found = eg.read(io.StringIO(text), **{option: True})
    stated = eg.read(io.StringIO(text), missing=code, **{option: True})
    assert_array_equal(found.values, stated.values)
    assert np.nanmax(found.values) < 16.01
    for result in (found, eg.resample(coded, times=TIMES)):
        assert f"{code} at sample 6 " in " ".join(result.notes)
    assert np.nanmax(eg.peaks(coded)) < 16.01


def test_even_rows_come_back_as_they_are():
    assert_array_equal(eg.resample(TIMES, times=np.arange(1000)).values, TIMES)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "give times="),
        ({"times": TIMES[1:]}, "for each row"),
        ({"times": np.roll(TIMES, 5)}, "goes back"),
        ({"times": TIMES, "interval": 1e-9}, "100,000,000"),
        ({"times": np.arange(1000), "interval": 2}, "already even"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(eg.InputError, match=message):
        eg.resample(np.sin(TIMES), **options)
