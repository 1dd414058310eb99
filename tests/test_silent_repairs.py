"""Nothing real is dropped, capped, shortened or pasted in, and whatever is left out is named.

Two more kinds are tested with their packages: a record of which only part is used, in
`exponents/test_pitfalls.py`, and an output over raw data, in `cli/test_lost_files.py`.
"""

import json
import tracemalloc
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy import stats
from scipy.spatial import KDTree

import ergodica as eg
from ergodica.cli.main import main
from tests.exact_densities import autoregression


def normal(size, seed=0):
    return np.random.default_rng(seed).standard_normal(size)


def test_steady_growth_is_carried_on():
    x = 100 * np.exp(0.005 * np.arange(1000) + 0.005 * normal(1000))
    truth = 100 * np.exp(0.005 * np.arange(1000, 1365))
    assert eg.forecast(eg.fit(x), x, 365).median == pytest.approx(truth, rel=0.1)


def test_steady_decay_is_carried_on():
    x = 100 * np.exp(-0.005 * np.arange(600) + 0.005 * normal(600))
    truth = 100 * np.exp(-0.005 * np.arange(600, 800))
    assert eg.forecast(eg.fit(x), x, 200).median == pytest.approx(truth, rel=0.1)


@pytest.mark.parametrize("count", [20, 200])
def test_a_line_is_carried_on_for_any_number_of_steps(count):
    ahead = eg.forecast(eg.fit(np.arange(count)), steps=3000)
    assert ahead.median == pytest.approx(count + np.arange(3000), abs=0.5)


def nearest_stretch(paths, data, length):
    """Return the least root mean square gap between a stretch of a path and one of the data."""
    stretches = sliding_window_view(paths, length, axis=-1).reshape(-1, length)
    return KDTree(sliding_window_view(data, length)).query(stretches)[0].min() / np.sqrt(length)


def test_paths_hold_no_stretch_of_the_data():
    x = eg.generate("rossler", 2000, rng=0)[:, 0]
    paths = eg.forecast(eg.fit(x[:1000]), steps=300).paths
    assert not np.isin(paths, np.sort(x[:1000])[1:-1]).any()  # paths may stop at a bound
    # Any orbit passes near the data, so the yardstick is how near the true continuation comes.
    assert nearest_stretch(paths[::10], x[:1000], 40) > nearest_stretch(x[1000:], x[:1000], 40) / 10


def test_a_run_of_a_noisy_cycle_holds_no_stretch_of_the_data():
    """Like the sunspots: a skewed cycle with a floor at zero."""
    cycle = autoregression((1.9, -0.93), 3000)
    x = np.round(np.maximum(cycle + 12 + 2 * normal(3000, 1), 0) ** 1.3, 1)
    run = eg.simulate(eg.fit(x[:1500]), 5000, rng=0)
    # Stretches on the floor are all alike.
    active = sliding_window_view(run, 24)[sliding_window_view(run, 24).min(axis=1) > 0]
    assert nearest_stretch(active, x[:1500], 24) > 1


@pytest.mark.parametrize("offset", [0, 273.15])
def test_no_bound_is_assumed(offset):
    ahead = eg.forecast(eg.fit(105 - np.arange(100) + normal(100) + offset), steps=24)
    assert ahead.median[-1] - offset == pytest.approx(105 - 123, abs=2.5)
    assert ahead.interval[0, -1] < 105 - 123 + offset < ahead.interval[1, -1]


@pytest.mark.parametrize("floor", [0, -40])
def test_paths_stop_at_a_bound_that_the_data_show(floor):
    x = floor + np.maximum(autoregression((0.8,), 500), 0)
    paths = eg.forecast(eg.fit(x), steps=30).paths
    assert paths.min() == floor
    assert np.mean(paths[:, -1] == floor) == pytest.approx(np.mean(x == floor), abs=0.12)


def test_a_power_cut_is_data():
    before = 230 + 0.5 * normal(600)
    x = np.append(before, np.zeros(40))
    assert eg.check_data(x).missing == 0
    assert eg.forecast(eg.fit(x), x).median[0] == pytest.approx(0, abs=2)
    model = eg.fit(before[:300])
    assert "outside the model's range" in eg.forecast(model, x).notes[0]
    assert eg.log_score(model, x[590:610]) < eg.log_score(model, before[580:]) - 1
    assert not eg.check_model(model, x[300:]).passed


def test_a_price_that_is_written_with_nines_is_data():
    prices = np.round(np.random.default_rng(0).uniform(20, 35, 500), 2)
    prices[::20] = 99.99
    assert eg.check_data(prices).missing == 0
    assert np.count_nonzero(eg.embed(prices, 1) == 99.99) == 25


@pytest.fixture(scope="module")
def coded():
    x = eg.generate("lorenz", 700, rng=0)[:, 0]
    x[np.random.default_rng(0).choice(690, 7, replace=False)] = -999
    return x


@pytest.fixture(scope="module")
def density():
    return eg.invariant_density(eg.generate("lorenz", 400, rng=1)[:, 0], order=1)


OF_A_SERIES = {
    "analyze": {},
    "backtest": {"steps": 2},
    "check_data": {},
    "choose_delay": {},
    "correlation_dimension": {},
    "correlation_sum": {},
    "dfa": {},
    "dimension_spectrum": {},
    "divergence_curve": {"steps": 10},
    "effective_dimension": {},
    "embed": {"dim": 2},
    "false_neighbours": {},
    "fit": {},
    "invariant_density": {"order": 1},
    "lyapunov": {},
    "measure": {},
    "nearest_neighbours": {},
    "peaks": {},
    "permutation_entropy": {},
    "prediction_error": {},
    "recurrence": {},
    "resample": {"times": np.cumsum(np.random.default_rng(0).uniform(0.8, 1.2, 700))},
    "sample_entropy": {},
    "surrogate": {"rng": 0},
    "surrogate_test": {"n": 2},
}
OF_A_MODEL = {
    "check_model": lambda model, x: eg.check_model(model, x),
    "conditional_density": lambda model, x: eg.conditional_density(model, x),
    "forecast": lambda model, x: eg.forecast(model, x),
    "log_score": lambda model, x: eg.log_score(model, x),
    "simulate": lambda model, x: eg.simulate(model, 5, start=x, rng=0),
}


def outcome(call, *arguments, **options):
    """Return a call's figures, and all that it says in notes and warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        answer = call(*arguments, **options)
    said = " ".join([*getattr(answer, "notes", ()), *(str(each.message) for each in caught)])
    if isinstance(answer, eg.Recording):
        answer = answer.values
    figures = answer.to_dict() if hasattr(answer, "to_dict") else np.asarray(answer).tolist()
    text = json.dumps(figures, default=str)
    words = ("notes", "codes", "omissions")
    return json.dumps(
        json.loads(text, object_hook=lambda d: {k: d[k] for k in d if k not in words})
    ), said


@pytest.mark.parametrize("name", [*OF_A_SERIES, *OF_A_MODEL])
def test_every_call_takes_a_code_for_a_gap_and_names_it(name, coded, density):
    def answer(x):
        if name in OF_A_MODEL:
            return outcome(OF_A_MODEL[name], density, x)
        return outcome(getattr(eg, name), x, **OF_A_SERIES[name])

    figures, said = answer(coded)
    assert "-999" in said
    assert figures == answer(np.where(coded == -999, np.nan, coded))[0]


def test_a_model_names_the_codes_of_its_own_data(coded):
    model = eg.fit(coded[:300])
    for answer in (eg.forecast(model), eg.check_model(model)):
        assert "-999" in " ".join(answer.notes)


def test_those_are_all_the_calls_that_take_a_series():
    functions = {name: getattr(eg, name) for name in eg.__all__ if name.islower()}
    hints = {name: getattr(each, "__annotations__", {}) for name, each in functions.items()}
    takers = {name for name in hints if "series.Series" in str(hints[name])}
    assert takers - {"plot", "run_batch"} == {*OF_A_SERIES, *OF_A_MODEL}


@pytest.mark.parametrize(
    "line",
    [
        "inspect x.txt",
        "measures x.txt --surrogates 2 --kind iaaft",
        "forecast x.txt --steps 2 --json",
    ],
)
def test_commands_name_a_code_unless_told_that_there_are_none(
    line, coded, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    np.savetxt("x.txt", coded)
    for options, named in (("", True), ("--missing none", False)):
        assert main(f"{line} {options}".split()) == 0
        assert ("missing-value code" in " ".join(" ".join(capsys.readouterr()).split())) == named


def test_missing_none_drops_nothing(coded, tmp_path):
    np.savetxt(file := tmp_path / "x.txt", coded)
    kept = eg.read(file, missing="none")
    assert np.array_equal(eg.embed(kept, 1)[:, 0], coded)
    for rows in (
        eg.run_batch(file, missing="none", measures=np.nanmin, dimension=False),
        eg.run_batch(kept, measures=np.nanmin, dimension=False),
    ):
        assert (rows[0]["count"], rows[0]["nanmin"]) == (700, -999)
    rows = eg.run_batch(file, window=350, measures=np.nanmin, dimension=False)
    assert sum(row["count"] for row in rows) == 693
    assert all("-999" in row["notes"] for row in rows)
    test = eg.surrogate_test(kept, statistic=np.nanmin, kind="iaaft", n=3)
    assert [test.statistic, *test.surrogate_statistics] == [-999] * 4
    model = eg.fit(kept)
    assert model.data.min() == -999
    assert eg.check_model(model).edges[0] <= -999


@pytest.fixture(scope="module")
def hourly():
    times = pd.date_range("2024-01-01", periods=60 * 24 + 24, freq="h")
    pattern = pd.Series(10 * np.sin(2 * np.pi * times.hour / 24), times)
    x = (pattern + normal(len(times)))[:-24]
    return x.drop(x.index[-14:-6]), pattern[-24:].to_numpy()


def test_a_gap_keeps_its_length(hourly):
    x, pattern = hourly
    ahead = eg.forecast(eg.fit(x), x, 24)
    assert np.abs(ahead.median - pattern).max() < 1.5
    held = np.ptp(stats.norm.cdf(ahead.interval - pattern), axis=0)
    assert held.mean() == pytest.approx(0.9, abs=0.06)


def test_one_row_with_a_wild_date_shortens_no_gap(hourly):
    x, pattern = hourly
    x = pd.concat([pd.Series([0.0], [pd.Timestamp("2000-01-01")]), x])
    ahead = eg.forecast(eg.fit(x), x, 24)
    assert np.abs(ahead.median - pattern).max() < 1.5
    assert ahead.times[0] == np.datetime64("2024-03-01T00")


def test_a_forecast_from_a_past_that_is_mostly_missing_says_so(hourly):
    x = hourly[0]
    late = pd.concat([x, pd.Series([0.0], [pd.Timestamp("2025-01-01")])])
    assert "less certain than it appears" in " ".join(eg.forecast(eg.fit(x), late).notes)


def test_a_hole_leaves_the_rest_of_its_row():
    x = np.column_stack([autoregression((0.9,), 400, rng=seed) for seed in range(20)])
    holed = np.where(np.random.default_rng(0).random(x.shape) < 0.05, np.nan, x)
    holed[-1] = np.append(np.nan, np.sign(x[-1, 1:]) * 4)
    model = eg.fit(holed, memory=1)
    assert np.array_equal(model.data, holed, equal_nan=True)
    slope = np.mean(eg.forecast(model, holed).median[0, 1:] / holed[-1, 1:])
    assert slope == pytest.approx(0.9, abs=0.2)
    # Where whole states are needed, the rows that are lost are counted.
    lost = np.isnan(holed).any(axis=1).sum()
    assert f"{lost} of the 400 rows" in " ".join(eg.correlation_dimension(holed).notes)


def test_channels_are_matched_by_name_or_refused():
    frame = pd.DataFrame({"a": autoregression((0.8,), 200), "b": 50 + normal(200, 1)})
    model = eg.fit(frame)
    swapped = frame[["b", "a"]].rename(columns=str.upper)
    assert np.array_equal(
        eg.forecast(model, swapped, 3).median, eg.forecast(model, frame, 3).median
    )
    assert eg.log_score(model, swapped) == eg.log_score(model, frame)
    with pytest.raises(eg.InputError, match="has the columns a, c"):
        eg.forecast(model, frame.rename(columns={"b": "c"}))


@pytest.mark.parametrize("call", [eg.forecast, eg.log_score, eg.check_model])
@pytest.mark.parametrize("fitter", [eg.fit, eg.invariant_density])
def test_another_clock_is_refused(fitter, call):
    x = autoregression((0.5,), 100)
    daily, hourly = (pd.Series(x, pd.date_range("2020", periods=100, freq=f)) for f in "Dh")
    with pytest.raises(eg.InputError, match="fitted to samples 1 day apart"):
        call(fitter(daily), hourly)


@pytest.fixture(scope="module")
def linear():
    return eg.fit(autoregression((0.7,), 1000))


def test_a_steps_law_does_not_depend_on_how_many_follow(linear):
    one, many = (eg.forecast(linear, steps=steps).quantile(0.001)[0] for steps in (1, 1000))
    assert one == many == pytest.approx(0.7 * linear.data[-1] + stats.norm.ppf(0.001), abs=0.5)


def test_a_normal_law_has_one_mode_at_every_step(linear):
    assert {len(modes) for modes in eg.forecast(linear, steps=1000).modes} == {1}


@pytest.mark.parametrize("memory", [0.5, 0.9, 0.99])
@pytest.mark.parametrize("count", [1000, 6000])
def test_linear_surrogates_of_a_series_with_outliers_keep_its_spread(count, memory):
    x = 900 + 80 * np.sqrt(1 - memory**2) * autoregression((memory,), count)
    x[np.random.default_rng(0).choice(count, 8, replace=False)] = np.geomspace(1700, 8200, 8)
    for seed in range(3):
        fake = eg.surrogate(x, kind="linear", rng=seed)
        assert (fake.std(), stats.iqr(fake)) == pytest.approx((x.std(), stats.iqr(x)), rel=0.2)


def test_a_long_gap_takes_no_more_memory_than_its_own_rows():
    x = autoregression((0.8,), 600)
    gapped = np.concatenate((x[:300], np.full(3_000_000, np.nan), x[300:]))
    usual = eg.forecast(eg.fit(x), x, 5)
    tracemalloc.start()
    ahead = eg.forecast(eg.fit(gapped), gapped, 5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12 * gapped.nbytes
    assert ahead.interval == pytest.approx(usual.interval, abs=0.5)


def test_a_long_gap_at_either_end_changes_no_run():
    x, gap = autoregression((0.8,), 600), np.full(100_000, np.nan)
    run = eg.simulate(eg.fit(np.concatenate((gap, x, gap))), 100, start=x, rng=0)
    assert run == pytest.approx(eg.simulate(eg.fit(x), 100, start=x, rng=0))


def test_a_saved_delay_longer_than_the_data_is_refused(density, linear, tmp_path):
    for saved in (density, linear):
        eg.save(saved, file := tmp_path / f"{type(saved).__name__}.npz")
        with np.load(file) as archive:
            arrays = dict(archive)
        header = arrays["ergodica"].tobytes()
        assert b'"delay": 1' in header
        edited = header.replace(b'"delay": 1', b'"delay": 9999999')
        np.savez(file, **arrays | {"ergodica": np.frombuffer(edited, np.uint8)})
        with pytest.raises(eg.InputError, match="damaged"):
            eg.load(file)
