"""Time columns give the interval and the gaps, and are never taken for the signal."""

import io
from datetime import datetime, timedelta

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ergodica as eg

X = np.round(np.random.default_rng(0).normal(size=60), 4)
START = datetime(2023, 12, 20, 22)


def read(heading, times, values=X, column=None, **options):
    lines = [heading, *(f"{time},{value}" for time, value in zip(times, values, strict=True))]
    return eg.read(io.StringIO("\n".join(lines)), column, **options)


@pytest.mark.parametrize(
    ("spelling", "step", "interval", "unit"),
    [
        *(
            (spelling, timedelta(days=1), 1, "day")
            for spelling in (
                "%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%Y/%m/%d", "%d %b %Y", "%d-%b-%y",
                '"%B %d, %Y"', "%Y%m%d", "%Y,%m,%d",
            )
        ),
        *(
            (spelling, timedelta(hours=6), 21_600, "s")
            for spelling in (
                "%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M:%S+01:00", "%d/%m/%Y %H:%M",
                "%m/%d/%Y %I:%M:%S %p", "%Y-%m-%d,%H:%M", "%Y,%m,%d,%H",
            )
        ),
        ("%H:%M:%S", timedelta(minutes=5), 300, "s"),
        ("%H:%M:%S.%f", timedelta(milliseconds=20), 0.02, "s"),
        ("%Y-%m-%d %H:%M:%S.%f", timedelta(milliseconds=1), 0.001, "s"),
    ],
)  # fmt: skip
def test_dates_give_the_interval_and_the_gaps(spelling, step, interval, unit):
    kept = np.delete(np.arange(60), [30, 31])
    recording = read("", [(START + step * int(i)).strftime(spelling) for i in kept], X[kept])
    assert recording.sample_interval == pytest.approx(interval, rel=1e-4)
    assert recording.time_unit == unit
    assert_array_equal(recording.values, np.where(np.isin(np.arange(60), kept), X, np.nan))


@pytest.mark.parametrize("spelling", ["%Y-%m", "%d/%m/%Y", "%m/%d/%Y", "%b %Y", "%b-%y", "%Y,%m"])
def test_months_are_evenly_spaced(spelling):
    months = [datetime(2001 + i // 12, 1 + i % 12, 1).strftime(spelling) for i in range(60)]
    recording = read("", months)
    assert (recording.sample_interval, recording.time_unit) == (pytest.approx(1 / 12), "year")
    assert_array_equal(recording.values, X)


@pytest.mark.parametrize(
    ("heading", "spelling"), [("hour,day,month,year,x", "%H,%d,%m,%Y"), ("date,hour,x", "%F,%H")]
)
def test_named_parts_of_a_date_come_in_any_order(heading, spelling):
    recording = read(
        heading, [(START + timedelta(hours=6 * i)).strftime(spelling) for i in range(60)]
    )
    assert recording.sample_interval == 21_600
    assert_array_equal(recording.values, X)


def test_rounded_times_are_even():
    recording = read("", [f"{i / 360:.3f}" for i in range(60)])
    assert recording.sample_interval == pytest.approx(1 / 360, rel=0.01)
    assert_array_equal(recording.values, X)


def test_uneven_times_are_named_and_give_no_interval():
    recording = read("time,x", np.cumsum(np.random.default_rng(0).exponential(size=60)))
    assert recording.sample_interval is None
    assert "uneven" in recording.notes[0]
    assert_array_equal(recording.values, X)


def test_a_row_without_a_time_keeps_its_place():
    recording = read("time,x", [*range(9), "?", *range(10, 60)])
    assert_array_equal(recording.values, X)
    assert "row 10" in recording.notes[0]


def test_a_coarse_clock_gives_the_mean_interval():
    recording = read("time,x", np.arange(60) // 4)
    assert recording.sample_interval == pytest.approx(0.25, rel=0.06)
    assert_array_equal(recording.values, X)


def test_a_huge_pause_is_one_gap_as_long_as_the_data_and_is_named():
    recording = read("time,x", np.arange(60) + 1e15 * (np.arange(60) > 30))
    assert_array_equal(recording.values, np.insert(X, [31] * 59, np.nan))
    assert "after sample 31, were cut" in recording.notes[-1]


def test_newest_first_is_turned_round():
    assert_array_equal(read("year,x", range(2020, 1960, -1)).values, X[::-1])


def test_row_numbers_give_gaps_but_no_interval():
    recording = read("row,x", [*range(1, 31), *range(32, 62)])
    assert recording.sample_interval is None
    assert_array_equal(recording.values, np.insert(X, 30, np.nan))


def test_a_rising_signal_is_not_a_clock():
    rising = np.cumsum(np.abs(X)).round(4)
    assert_array_equal(read("time,x", range(60), rising).values, rising)
    assert_array_equal(read("time,x", range(60), 2 * np.arange(60)).values, 2 * np.arange(60))
    for heading in ("", "mass,x", "index,x", "T,x"):
        with pytest.raises(eg.InputError, match="2 signal columns"):
            read(heading, rising)


@pytest.mark.parametrize("name", ["", "time"])
def test_a_lone_column_is_the_signal(name):
    text = "\n".join([name, *map(str, range(60))])
    assert_array_equal(eg.read(io.StringIO(text)).values, np.arange(60))


def test_times_that_are_measured_are_a_signal():
    assert read("trial,reaction time", range(1, 61), np.abs(X)).names == ("reaction time",)


def test_a_chosen_clock_is_read_with_a_note():
    recording = read("time,x", range(60), column="time")
    assert_array_equal(recording.values, np.arange(60))
    assert "looks like the time" in recording.notes[0]


def test_time_that_goes_back_is_refused_until_explained():
    times = [*range(30), *range(30)]
    with pytest.raises(eg.InputError, match=r"goes back at row 31.*--records 'time'"):
        read("time,x", times)
    assert_array_equal(read("time,x", times, records="time").values, np.insert(X, 30, np.nan))
    assert_array_equal(read("time,x", times, column="x", time="none").values, X)


@pytest.mark.parametrize(
    ("heading", "starts"),
    [
        ("who,time,x", [f"{'ab'[i // 30]},{i % 30}" for i in range(60)]),
        ("subject,x", ["ab"[i // 30] for i in range(60)]),
        ("time,who,x", [f"{i // 2},{'ab'[i % 2]}" for i in range(60)]),
        ("row,trial,x", [f"{i},{i // 30}" for i in range(60)]),
    ],
)
def test_records_that_are_stacked_or_take_turns_name_their_option(heading, starts):
    with pytest.raises(eg.InputError, match=r"--records '(\w+)'") as caught:
        read(heading, starts, column="x")
    label = str(caught.value).split("'")[1]
    in_order = np.append(X[::2], X[1::2]) if heading.startswith("time,who") else X
    assert_array_equal(read(heading, starts, records=label).values, np.insert(in_order, 30, np.nan))


def test_a_signal_may_be_named_like_a_label():
    counts = np.arange(60) * 7 % 5
    assert_array_equal(read("row,series", range(60), counts).values, counts)
    assert_array_equal(read("channel,x", counts, column="channel").values, counts)
    assert_array_equal(read("channel,x", counts, column="x", records="none").values, X)


@pytest.mark.parametrize(
    ("setting", "interval"),
    [("# Sampling rate: 2 kHz", 5e-4), ("fs = 250", 0.004), ("dt = 5 ms", 0.005), ("dt = 5", None)],
)
def test_a_preamble_may_state_the_interval(setting, interval):
    text = "\n".join([setting, "x", *map(str, X)])
    assert eg.read(io.StringIO(text)).sample_interval == interval
