"""Batches of measures, of data in memory, on extra processes, and their figures."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import pandas as pd
import psutil
import pytest

import ergodica as eg
from ergodica.batch import workers
from ergodica.cli.main import main

X = eg.generate("henon", 1200, rng=0)[:, 0].reshape(3, 400).T
QUICK = {"measures": "sample_entropy", "dimension": False}
ENTROPIES = [eg.sample_entropy(column).value for column in X.T]


def cells(rows, name="sample_entropy"):
    return [row[name] for row in rows]


def test_a_row_holds_what_a_single_call_gives(tmp_path):
    np.save(tmp_path / "x.npy", X)
    arguments = [tmp_path / "x.npy", "--all-columns", "--measures", "all", "--surrogates", 3]
    outputs = ["--output", tmp_path / "t.csv", "--plot", tmp_path / "t.svg"]
    assert main(["batch", *map(str, arguments + outputs)]) == 0
    row = pd.read_csv(tmp_path / "t.csv", float_precision="round_trip").iloc[1]
    alone = eg.measure(X[:, 1], surrogates=3)
    for end, expected in (("", alone.values), ("_z", alone.z_scores), ("_p", alone.p_values)):
        assert {name: row[name + end] for name in expected} == expected
    assert row["surrogate_p"] == alone.p_value
    assert "prediction error" in (tmp_path / "t.svg").read_text()


def test_data_in_memory_in_every_form():
    frame = pd.DataFrame(X, columns=list("abc")).assign(time=np.arange(400) / 8, who="Ann")
    for given in (X, frame, eg.Recording(values=X, names=tuple("abc"), units=("",) * 3)):
        assert cells(eg.run_batch(given, all_columns=True, **QUICK)) == ENTROPIES
        assert cells(eg.run_batch(given, column=2, **QUICK)) == ENTROPIES[1:2]
    assert cells(eg.run_batch(list(X.T), **QUICK)) == ENTROPIES
    assert cells(eg.run_batch(X[:, 0].tolist(), **QUICK)) == ENTROPIES[:1]
    (row,) = eg.run_batch({"mine": frame}, column="c", **QUICK)
    assert (row["file"], row["column"], row["sample_interval"]) == ("mine", "c", 0.125)


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame])
def test_channels_may_be_many_and_have_their_own_gaps(form):
    wide = np.tile(X, 30)
    wide[100, 0] = np.nan
    rows = eg.run_batch(form(wide), all_columns=True, **QUICK)
    assert cells(rows, "count") == [399] + [400] * 89


def test_bad_data_and_a_failing_function_are_rows():
    def first_rise(x):
        return np.flatnonzero(np.diff(x) > 0)[0]

    given = [[3, 2, 5], [3, 2, 1], ["a", "b"], []]
    fine, failed, text, empty = eg.run_batch(given, measures=[first_rise], dimension=False)
    assert fine["first_rise"] == 1
    assert failed["first_rise"] is None and "IndexError" in failed["measure_notes"]
    assert (text["verdict"], empty["verdict"]) == ("error", "error")


@pytest.mark.parametrize(("missing", "count"), [(None, 99), ("none", 100)])
def test_a_code_is_a_named_gap_unless_it_is_kept(missing, count, tmp_path):
    np.savetxt(tmp_path / "x.txt", np.insert(X[:99, 0], 50, -999))
    (row,) = eg.run_batch(tmp_path / "x.txt", missing=missing, **QUICK)
    assert row["count"] == count
    assert ("missing-value code" in (row["notes"] or "")) == (missing is None)


def test_uneven_sampling_gets_its_reason():
    uneven = pd.Series(X[:, 0], pd.Index(np.cumsum(np.abs(X[:, 1]) + 0.01), name="time"))
    (row,) = eg.run_batch(uneven, **QUICK)
    assert row["sample_entropy"] is None and "uneven" in row["measure_notes"]


def test_rows_of_a_function_that_may_have_changed_are_not_reused(tmp_path):
    def interrupted(x):
        if x[0] == X[0, 2]:
            raise KeyboardInterrupt
        return 1

    options = {"all_columns": True, "dimension": False, "workers": 1}
    with pytest.raises(KeyboardInterrupt):
        eg.run_batch(X, tmp_path / "t.csv", measures={"f": interrupted}, **options)
    rows = eg.run_batch(X, tmp_path / "t.csv", measures={"f": lambda x: 2}, **options)
    assert cells(rows, "f") == [2, 2, 2]


def test_the_exponent_is_that_of_a_single_call():
    x = eg.generate("logistic", 1000, rng=0)[:, 0]
    row, short = eg.run_batch([x, x[:5]], exponent=True, dimension=False)
    alone = eg.lyapunov(x)
    assert (row["chaos_verdict"], row["lyapunov"]) == ("chaotic", alone.value)
    assert (row["lyapunov_low"], row["lyapunov_high"]) == alone.interval
    assert short["lyapunov"] is None and short["chaos_reason"]


def test_the_entropy_rate_does_not_depend_on_units():
    x = eg.generate("noisy-map", 300, rng=0)[:, 0]
    one, other = eg.run_batch([x, 1000 * x + 5], density=True, dimension=False)
    assert one["entropy_rate"] == pytest.approx(other["entropy_rate"], abs=1e-3)


@pytest.mark.parametrize(
    "options",
    [
        {"measures": "x"},
        {"measures": {"count": len}},
        {"rate": 5},
        {"surrogates": -1},
        {"kind": "x"},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(eg.InputError):
        eg.run_batch(X, **options)


def test_a_worker_joins_in_and_its_death_loses_nothing():
    with workers.Workers(os.getpid, calls=10**6, most=1) as pool:
        for _ in range(6000):
            if (worker := pool.call()) != os.getpid():
                break
            time.sleep(0.01)
        assert worker != os.getpid()
        os.kill(worker, 9)
        assert pool.call() == os.getpid()


def test_a_worker_gives_the_same_table(monkeypatch):
    options = {"measures": "all", "surrogates": 2, "all_columns": True}
    expected, asked = eg.run_batch(X, workers=1, **options), []

    def always_in_the_worker(pool, *arguments):
        with pool._idle:
            asked.append(answer := pool._pool.submit(pool._function, *arguments).result())
        return answer

    monkeypatch.setattr(workers, "_CALLS_PER_WORKER", 1)
    monkeypatch.setattr(workers.Workers, "call", always_in_the_worker)
    assert eg.run_batch(X, workers=2, **options) == expected
    assert len(asked) == 3


UNGUARDED_SCRIPT = """
import os, signal, time
from ergodica.batch.workers import Workers
signal.signal(signal.SIGINT, signal.default_int_handler)
print("started", flush=True)
try:
    with Workers(os.getpid, calls=100, most=1) as pool:
        while (worker := pool.call()) == os.getpid():
            time.sleep(0.01)
        print(worker, flush=True)
        time.sleep(600)
except KeyboardInterrupt:
    os._exit(130)
"""


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("ending", ["Ctrl-C", "kill"])
def test_a_worker_neither_runs_the_script_again_nor_outlives_it(tmp_path, ending):
    (script := tmp_path / "script.py").write_text(UNGUARDED_SCRIPT)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, script], start_new_session=True, **pipes) as run:
        assert run.stdout.readline() == "started\n"
        worker = psutil.Process(int(run.stdout.readline()))
        if ending == "kill":
            run.kill()
        else:
            os.killpg(run.pid, signal.SIGINT)
        out, err = run.communicate(timeout=60)
    assert out == ""
    assert ending == "kill" or (run.returncode, err) == (130, "")
    with suppress(psutil.NoSuchProcess):
        assert worker.status() == psutil.STATUS_ZOMBIE


def test_the_figure_groups_rows_and_follows_windows():
    rows = eg.run_batch({"ill/a": X[:, 0], "ill/b": X[:, 1], "well/c": X[:, 2]}, **QUICK)
    for groups, labels in (((), ["ill", "well"]), (["[ac]", "b"], ["[ac]", "b"])):
        (ax,) = eg.plot_batch(pd.DataFrame(rows), groups=groups).axes
        assert [label.get_text() for label in ax.get_xticklabels()] == labels
    assert ax.lines[0].get_ydata().tolist() == ENTROPIES[::2]
    rows = eg.run_batch(
        pd.Series(X[:, 0], pd.Index(np.arange(400) / 2, name="time")), window=201, step=100, **QUICK
    )
    (ax,) = eg.plot_batch(rows).axes
    assert ax.lines[0].get_xydata().tolist() == [[50, cells(rows)[0]], [100, cells(rows)[1]]]
