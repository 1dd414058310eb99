"""A file, a pandas object and an array with NaN gaps are the same data."""

import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import ergodica as eg
from ergodica.series.series import Series
from ergodica.tables.timeline import times_after

X = eg.generate("henon", 400, rng=0)
INDEXES = {
    name: pd.date_range("1990-01-31 06:00", periods=412, freq=name, normalize=name[0] in "DBWMQ")
    for name in ("D", "B", "W", "MS", "ME", "QS", "6h", "250ms", "125ns")
} | {
    "years": pd.date_range("1700", periods=412, freq="YS"),
    "summer time": pd.date_range("2020", periods=412, freq="B", tz="Europe/Berlin"),
    "periods": pd.period_range("1900Q1", periods=412, freq="Q"),
    "durations": pd.to_timedelta(np.arange(412) * 20, unit="h"),
    "numbers": pd.Index(np.arange(412) / 8),
}


@settings(max_examples=80)
@given(
    st.sampled_from(list(INDEXES)),
    st.sampled_from([0, 0.01, 0.2, 0.45]),
    st.booleans(),
    st.sampled_from([1, 2]),
    st.integers(0, 99),
)
def test_a_file_a_frame_and_an_array_agree(index, lost, newest_first, width, seed):
    dropped = np.random.default_rng(seed).random(400) < lost
    dropped[[0, -1]] = False
    array = np.where(dropped[:, None], np.nan, X[:, :width])
    frame = pd.DataFrame(array, INDEXES[index][:400].rename("time"), ["u (mV)", "v"][:width])
    frame = frame.dropna()[:: -1 if newest_first else 1]
    file = eg.read(io.StringIO(frame.to_csv()), "all")
    as_text = pd.read_csv(io.StringIO(frame.to_csv()), float_precision="round_trip")
    expected = eg.correlation_sum(array, [0.1, 0.5], dim=2).counts
    for data in (file, frame.squeeze(), frame.reset_index(), as_text):
        series = Series.of(data)
        assert_array_equal(series.values, array)
        assert (series.labels, series.time_unit) == (file.labels, file.time_unit)
        assert (series.end_time, series.uneven) == (file.end_time, False)
        assert series.sample_interval == pytest.approx(file.sample_interval)
        assert_array_equal(eg.correlation_sum(data, [0.1, 0.5], dim=2).counts, expected)


@pytest.mark.parametrize("name", INDEXES)
def test_the_timeline_continues_the_index(name):
    index = INDEXES[name]
    times = times_after(Series.of(pd.Series(X[:, 0], index[:400])), np.arange(-399, 13))
    if name == "durations":
        index = index.total_seconds()
    elif name in ("periods", "summer time"):
        index = index.to_timestamp() if name == "periods" else index.tz_localize(None)
    assert_array_equal(times, index.to_numpy())


def test_an_array_has_no_timeline():
    assert times_after(Series.of(X), np.arange(3)) is None


def test_125_dropped_months_are_125_gaps():
    months = pd.Series(np.tile(X[:, 0], 8), pd.date_range("1749", periods=3200, freq="MS"))
    for dropped in (months.index[1000:1125], months.index[5:3130:25]):
        assert eg.check_data(months.drop(dropped)).missing == 125


def test_row_numbers_show_gaps_and_nothing_else():
    series = pd.Series(X[:, 0])
    assert eg.check_data(series.drop([7, 8])).missing == 2
    for shuffled in (series[::-1], series.sort_values(), pd.concat([series, series])):
        assert_array_equal(Series.of(shuffled).values[:, 0], shuffled)
    assert Series.of(series).sample_interval is None


def test_columns_without_a_time_are_all_channels():
    grid = np.column_stack([np.arange(400.0), X[:, 0], np.ones(400)])
    for names in (None, ["x", "y", "z"]):
        assert_array_equal(Series.of(pd.DataFrame(grid, columns=names)).values, grid)


@pytest.mark.parametrize("dtype", ["Int64", "Float32", object, "category"])
def test_any_type_of_number(dtype):
    assert_array_equal(Series.of(pd.Series([1, None, 3], dtype=dtype)).values[:, 0], [1, np.nan, 3])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (pd.DataFrame({"site": "a", "x": X[:, 0]}), "leave out column 'site'"),
        (pd.Series(INDEXES["D"]), "not times"),
        (pd.Series(X[:, 0] * 1j), "complex"),
        (pd.Series(X[:4, 0], INDEXES["D"][[0, 1, 3, 2]]), "goes back at row 4"),
        (pd.DataFrame(np.zeros((2, 500))), "500 columns"),
        (pd.DataFrame(), "no values"),
    ],
)
def test_what_is_no_series_is_refused(data, message):
    with pytest.raises(eg.InputError, match=message):
        Series.of(data)


def test_a_recording_goes_to_a_frame_and_back():
    recording = eg.read(io.StringIO("date,flow (l/s)\n2020-01-31,3\n2020-02-29,1\n2020-04-30,4\n"))
    frame = recording.to_frame()
    assert frame["time"].dt.day.tolist() == [31, 29, 31, 30]
    assert_array_equal(Series.of(frame).values[:, 0], [3, 1, np.nan, 4])


def test_a_curve_is_a_table_and_a_delay_is_not(monkeypatch):
    curve = eg.correlation_sum([0, 1, 3], [0.5, 1.5, 2.5])
    assert curve.to_frame()["count"].tolist() == [0, 1, 2]
    with pytest.raises(eg.InputError, match="not a table"):
        eg.choose_delay(X[:, 0]).to_frame()
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ImportError, match="pip install pandas"):
        curve.to_frame()


def test_pandas_is_not_imported_unasked():
    script = "import sys, ergodica; ergodica.check_data([1, 3, 2]); print('pandas' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"False"


def test_a_falling_signal_named_s_is_no_clock():
    epidemic = pd.DataFrame({"t": np.arange(400), "S": np.geomspace(990, 5, 400), "I": X[:, 0]})
    for data in (epidemic, eg.read(io.StringIO(epidemic.to_csv(index=False)), "all")):
        assert_array_equal(Series.of(data).values, epidemic[["S", "I"]])


@pytest.mark.parametrize(
    ("zone", "step", "noted"),
    [("Asia/Tokyo", "h", True), ("Asia/Tokyo", "D", False), ("UTC", "h", False)],
)
def test_a_change_of_zone_is_noted(zone, step, noted):
    index = pd.date_range("2020-01-01", periods=400, freq=step, tz=zone)
    assert ("in UTC" in " ".join(Series.of(pd.Series(X[:, 0], index)).notes)) == noted
