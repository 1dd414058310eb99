"""A batch gives what single calls give, however and wherever it is run."""

import csv
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import ergodica as eg
from ergodica.batch import findings, workers
from ergodica.cli.main import main

NAMES = ["=SUM(A1)", "+1", "-x", "@a", "<b>$x$</b>", "flat"]


@pytest.fixture
def channels(tmp_path):
    """A file of five short Hénon series, and a sixth of ten values."""
    values = eg.generate("henon", 3600, rng=0)[:, 0].reshape(6, 600).T.copy()
    values[:, 5] = np.nan
    values[:10, 5] = np.arange(10) % 3
    np.savetxt(tmp_path / "run.csv", values, delimiter=",", header=",".join(NAMES), comments="")
    return tmp_path / "run.csv"


@pytest.fixture
def calls(monkeypatch):
    """The lengths of the series analysed. Ctrl-C comes once there are `calls.limit` of them."""

    class Calls(list):
        limit = None

    def answer(question, series, run, original=findings.Question.answer):
        if len(made) == made.limit:
            made.limit = None
            raise KeyboardInterrupt
        made.append(len(series.values))
        return original(question, series, run)

    made = Calls()
    monkeypatch.setattr(workers, "_CALLS_PER_WORKER", 10**9)
    monkeypatch.setattr(findings.Question, "answer", answer)
    return made


def table_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_windows_equal_single_calls(tmp_path):
    series = eg.generate("henon", 3300, rng=0)[:, 0]
    np.save(tmp_path / "x.npy", series)
    rows = eg.run_batch(tmp_path / "x.npy", tmp_path / "out.csv", window=2000, step=600, dim=2)
    assert [(row["first_sample"], row["last_sample"]) for row in rows] == [
        (1, 2000),
        (601, 2600),
        (1201, 3200),
    ]
    alone = eg.correlation_dimension(series[600:2600], dim=2)
    written = table_rows(tmp_path / "out.csv")[1]
    assert (written["verdict"], float(written["value"])) == ("ok", alone.value)
    assert (rows[1]["interval_low"], rows[1]["interval_high"]) == alone.interval
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.csv", "x.npy"]


def test_names_stay_text_and_bad_files_are_rows(channels, tmp_path):
    (tmp_path / "empty.csv").touch()
    (tmp_path / "flat.csv").write_text("7\n" * 500)
    files = [tmp_path / "absent.csv", channels, tmp_path / "empty.csv", tmp_path / "flat.csv"]
    output = tmp_path / "out.csv"
    assert main(["batch", *map(str, files), "--all-columns", "--output", str(output)]) == 0
    absent, *rows, empty, flat = table_rows(output)
    assert [row["column"] for row in rows] == ["'=SUM(A1)", "'+1", "'-x", "'@a", *NAMES[4:]]
    assert rows[-1]["verdict"] == "too-short"
    for row, cause in ((absent, "no such file"), (empty, "empty"), (flat, "constant")):
        assert row["verdict"] == "error"
        assert cause in row["reason"]


def test_density_figures(tmp_path):
    np.save(tmp_path / "x.npy", eg.generate("logistic", 1000, rng=0))
    (row,) = eg.run_batch(tmp_path / "x.npy", density=True)
    assert row["lyapunov_exponent"] == pytest.approx(np.log(2), abs=0.1)


def test_an_interrupted_run_resumes_even_from_a_torn_line(channels, tmp_path, calls):
    whole, broken = tmp_path / "whole.csv", tmp_path / "broken.csv"
    expected = eg.run_batch(channels, whole, all_columns=True, workers=2)
    calls.limit = 6 + 4
    with pytest.raises(KeyboardInterrupt):
        eg.run_batch(channels, broken, all_columns=True, workers=1)
    assert not broken.exists()
    partial = tmp_path / "broken.csv.partial"
    partial.write_bytes(partial.read_bytes()[:-3])
    assert eg.run_batch(channels, broken, all_columns=True) == expected
    assert len(calls) == 6 + 4 + 3
    assert broken.read_bytes() == whole.read_bytes()


@pytest.mark.parametrize(("change", "redone"), [("option", 6), ("reading", 6), ("cell", 3)])
def test_rows_from_other_options_or_samples_are_not_reused(channels, calls, change, redone):
    output = channels.with_name("out.csv")
    calls.limit = 4
    with pytest.raises(KeyboardInterrupt):
        eg.run_batch(channels, output, all_columns=True, dim=2, workers=1)
    if change == "cell":
        heading, first, rest = channels.read_text().split("\n", 2)
        channels.write_text(f"{heading}\n0.5{first[first.index(',') :]}\n{rest}")
    options = {"option": {"dim": 3}, "reading": {"rows": "2:"}}.get(change, {})
    eg.run_batch(channels, output, all_columns=True, **{"dim": 2} | options)
    assert len(calls) == 4 + redone


def test_a_killed_run_resumes(tmp_path):
    np.save(tmp_path / "x.npy", eg.generate("henon", 12_000, rng=0)[:, 0])
    arguments = ["batch", str(tmp_path / "x.npy"), "--window", "600", "--workers", "1", "--output"]
    assert main([*arguments, str(tmp_path / "whole.csv")]) == 0
    script = "import sys; from ergodica.cli.main import main; main(sys.argv[1:])"
    partial = tmp_path / "killed.csv.partial"
    with subprocess.Popen(
        [sys.executable, "-c", script, *arguments, tmp_path / "killed.csv"]
    ) as run:
        while run.poll() is None and not (partial.exists() and len(table_rows(partial)) > 2):
            time.sleep(0.005)
        run.kill()
    assert run.returncode == -signal.SIGKILL
    assert main([*arguments, str(tmp_path / "killed.csv")]) == 0
    assert (tmp_path / "killed.csv").read_bytes() == (tmp_path / "whole.csv").read_bytes()


@pytest.mark.parametrize("name", ["run.csv", "thesis.csv", "other.csv"])
def test_only_an_earlier_table_is_overwritten(channels, tmp_path, name):
    for precious in ("thesis.csv", "other.csv.partial"):
        (tmp_path / precious).write_text("precious")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(eg.InputError, match=r"is an input|is not a batch table"):
        eg.run_batch(channels, tmp_path / name, column=6)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    for _ in range(2):
        eg.run_batch(channels, tmp_path / "out.csv", column=6)


@pytest.mark.parametrize(
    "options",
    [{"method": "x"}, {"dim": 0}, {"window": 0}, {"step": 5}, {"column": 1, "all_columns": True}],
)
def test_bad_options_are_refused_before_any_work(channels, tmp_path, options):
    with pytest.raises(eg.InputError):
        eg.run_batch(channels, tmp_path / "out.csv", **options)
    assert list(tmp_path.iterdir()) == [channels]
