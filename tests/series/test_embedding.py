import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ergodica as eg
from ergodica.series.values import standardise
from ergodica.tables.samples import as_columns


def test_embedding_keeps_every_row():
    vectors = eg.embed(np.arange(10), dim=3, delay=2)
    assert vectors.tolist() == [[t, t + 2, t + 4] for t in range(6)]


def test_state_vectors_are_stacked_oldest_first():
    assert eg.embed([[1, 2], [3, 4], [5, 6]], dim=2).tolist() == [[1, 2, 3, 4], [3, 4, 5, 6]]


@given(st.sets(st.integers(20, 59), max_size=6), st.integers(1, 4), st.integers(1, 5))
def test_no_vector_spans_a_gap(gaps, dim, delay):
    x = np.arange(60.0)
    x[list(gaps)] = np.nan
    span = (dim - 1) * delay + 1
    windows = [x[t : t + span] for t in range(61 - span)]
    expected = [window[::delay].tolist() for window in windows if not np.isnan(window).any()]
    assert eg.embed(x, dim, delay).tolist() == expected


def test_too_few_values_says_how_many():
    with pytest.raises(eg.InputError, match="needs 9 values"):
        eg.embed(np.arange(8), dim=3, delay=4)


def read_only(x):
    x = x.copy()
    x.flags.writeable = False
    return x


@pytest.mark.parametrize(
    "form",
    [list, pd.Series, read_only, np.uint8, lambda x: x[:, None], lambda x: x.repeat(2)[::2]],
)
def test_every_layout_gives_the_same_array(form):
    x = np.array([250.0, 3, 17, 255])
    series = as_columns(form(x))
    assert series.tolist() == x[:, None].tolist()
    assert series.dtype == np.float64
    assert series.flags.writeable


def test_masked_and_absent_values_are_gaps():
    for data in (
        np.ma.masked_equal([1, -5, 2], -5),
        [1, None, 2],
        pd.Series([1, None, 2], dtype="Int64"),
    ):
        assert np.isnan(as_columns(data)[:, 0]).tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ([1, np.inf], "sample 2 .* infinite"),
        (["a", "b"], "not text"),
        ([1j], "complex"),
        ([[1, 2], [3]], "equal length"),
        (np.zeros((2, 2, 2)), "shape"),
        (np.zeros((3, 1000)), "down the rows"),
        (np.broadcast_to(0.0, 10**10), "limit"),
        (3.0, "shape"),
        (None, "not NoneType"),
        (eg.check_data([1.0, 2.0]), "not DataQuality"),
        ("flow.csv", "eg.read"),
    ],
)
def test_bad_data_is_refused_by_cause(data, cause):
    with pytest.raises(eg.InputError, match=cause):
        as_columns(data)


@pytest.mark.parametrize("unit", [1e-300, 1.0, 1e307])
def test_standardising_survives_extreme_units(unit):
    scaled, centre, scale = standardise(np.array([[-7.0], [1], [9], [np.nan]]) * unit)
    np.testing.assert_allclose(scaled[:3, 0], [-(1.5**0.5), 0, 1.5**0.5], atol=1e-12)
    np.testing.assert_allclose([centre[0], scale], [unit, 8 / 1.5**0.5 * unit])
