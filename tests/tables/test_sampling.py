"""Even samples with poor time stamps are told from samples at uneven times."""

import numpy as np
import pandas as pd
import pytest

from ergodica.series.series import Series


def wave(times):
    return np.sin(times / 3) + np.sin(times / 7.1)


def stalled(times, rng):
    for start in rng.integers(10, len(times) - 30, len(times) // 150):
        times = np.where(times >= start, np.maximum(times, start + rng.integers(2, 9)), times)
    return times


STAMPS = {
    "exact": lambda t, rng: t,
    "rounded": lambda t, rng: np.round(t / 0.4) * 0.4,
    "coarse": lambda t, rng: np.floor(t / 1.5625) * 1.5625,
    "whole seconds": lambda t, rng: np.floor(t / 10) * 10,
    "jittered": lambda t, rng: t + rng.uniform(-0.3, 0.3, len(t)),
    "stalled": stalled,
    "stalled and coarse": lambda t, rng: np.floor(stalled(t, rng) / 1.5625) * 1.5625,
    "in packets": lambda t, rng: np.ceil(t / 8) * 8 + 1e-3 * ((t - 1) % 8),
}
TIMES = {
    "at random": lambda n, rng: np.cumsum(rng.exponential(size=n)),
    "half to one and a half": lambda n, rng: np.cumsum(rng.uniform(0.5, 1.5, n)),
    "a fifth either way": lambda n, rng: np.cumsum(rng.uniform(0.75, 1.25, n)),
    "jittered": lambda n, rng: np.arange(n) + rng.uniform(-0.3, 0.3, n),
    "thinned": lambda n, rng: np.cumsum(rng.integers(2, 6, n)) / 3.5,
    "slowing": lambda n, rng: np.cumsum(np.linspace(0.6, 1.4, n)),
    "two rates": lambda n, rng: np.cumsum(np.where(np.arange(n) < n // 5, 0.4, 1)),
}


def series_of(values, times):
    return Series.of(pd.Series(values, pd.Index(times, name="time")))


@pytest.mark.parametrize("count", [400, 5000])
@pytest.mark.parametrize("lost", [0, 40])
@pytest.mark.parametrize("kind", STAMPS)
def test_poor_stamps_make_no_gaps_and_hide_none(kind, lost, count):
    times = np.arange(float(count))
    for seed in range(5):
        stamps = STAMPS[kind](times, np.random.default_rng(seed))
        kept = (times < 201) | (times >= 201 + lost)
        series = series_of(wave(times)[kept], stamps[kept])
        assert series.sample_interval == pytest.approx(1, rel=0.03)
        assert np.isnan(series.values).sum() == pytest.approx(lost, rel=0.25)


@pytest.mark.parametrize("count", [400, 5000])
@pytest.mark.parametrize("kind", TIMES)
def test_uneven_samples_are_flagged(kind, count):
    for seed in range(5):
        times = TIMES[kind](count, np.random.default_rng(seed))
        series = series_of(wave(times), times)
        assert (series.uneven, series.sample_interval) == (True, None)


@pytest.mark.parametrize("years", [3, 10, 27])
def test_weeks_that_start_afresh_each_year_are_weeks(years):
    starts = [pd.date_range(f"{1980 + i}-01-01", periods=52, freq="7D") for i in range(years)]
    for days in (starts, [each.append(each[-1:] + pd.Timedelta("7D")) for each in starts]):
        index = days[0].append(days[1:])
        series = Series.of(pd.Series(wave(np.arange(len(index))), index))
        assert (series.sample_interval, series.time_unit) == (7, "day")
        assert len(series.values) == len(index)
        assert f"{years - 1} of the {len(index) - 1:,} steps" in series.notes[0]


def test_a_few_odd_steps_leave_the_interval_and_the_gaps_exact():
    steps = np.full(1000, 60.0)
    steps[[100, 300, 500, 700]] = 13, 22, 17, 60 * 201
    series = series_of(wave(np.arange(1000)), np.cumsum(steps))
    assert (series.sample_interval, np.isnan(series.values).sum()) == (60, 200)


@pytest.mark.parametrize(("interval", "digits"), [(0.1002, 2), (0.98, 0), (0.0998, 2)])
def test_stamps_that_seldom_slip_a_tick_give_their_mean(interval, digits):
    series = series_of(wave(np.arange(5000)), np.round(interval * np.arange(5000), digits))
    assert series.sample_interval == pytest.approx(interval, rel=3e-4)


def test_the_interval_is_found_when_most_rows_are_lost():
    times = np.flatnonzero(np.random.default_rng(0).random(2000) < 0.35).astype(float)
    series = Series.of(pd.DataFrame({"time": times, "x": wave(times)}))
    assert series.sample_interval == 1
    assert len(series.values) == np.ptp(times) + 1
