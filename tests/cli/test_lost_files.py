"""No slip at the command line, signal or second writer destroys a file."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import ergodica as eg
from ergodica.batch.journal import open_journal

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and locks")


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.fixture
def folder(ergodica):
    values = np.random.default_rng(0).normal(size=30)
    for name in ("a.csv", "b.csv", "data.png"):
        np.savetxt(name, values, header="level", comments="")
    np.savez("a.npz", x=values)
    eg.save(eg.check_data(values), "saved.npz")
    return contents()


@pytest.mark.parametrize(
    "line",
    [
        "analyze --report a.csv b.csv",
        "analyze --report saved.npz b.csv",
        "dimension --output a.npz b.csv",
        "density --output a.csv b.csv",
        "inspect --plot data.png b.csv",
        "generate henon --output a.csv",
        "generate henon --output saved.npz",
        "batch --output a.csv b.csv",
    ],
)
def test_an_output_replaces_no_file_of_another_kind(ergodica, folder, line):
    outcome = ergodica(line)
    assert (outcome.status, "exists and is not" in outcome.err) == (2, True)
    assert contents() == folder


@pytest.mark.parametrize(
    "line",
    [
        "analyze a.csv --report out.html --output out.npz",
        "inspect a.csv --plot out.svg",
        "generate normal2 --steps 500 --output out.csv",
        "generate normal2 --steps 5 --output out.npy",
        "batch a.csv --output out.csv",
    ],
)
def test_a_command_can_be_given_twice(ergodica, folder, line):
    assert [ergodica(line).status for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("name", ["raw.txt", "raw.csv", "raw.npy"])
@pytest.mark.parametrize("command", ["generate normal1", "simulate model.npz"])
def test_values_never_replace_raw_data(ergodica, command, name):
    raw = np.random.default_rng(0).normal(size=50)
    eg.save(eg.fit(raw), "model.npz")
    (np.save if name.endswith(".npy") else np.savetxt)(name, raw)
    before = contents()
    outcome = ergodica(f"{command} --steps 50 --seed 1 -o {name} --plot run.png")
    assert (outcome.status, name in outcome.err) == (2, True)
    assert contents() == before
    Path(name).write_bytes(b"")
    statuses = [ergodica(f"{command} --seed {seed} -o {name}").status for seed in (1, 1, 2)]
    assert statuses == [0, 0, 2]


@pytest.mark.parametrize(
    ("line", "name"), [("dimension - --output", "a.csv"), ("analyze - --output", "saved.npz")]
)
def test_standard_input_is_an_input(ergodica, folder, monkeypatch, line, name):
    with Path(name).open() as file:
        monkeypatch.setattr(sys, "stdin", file)
        assert "is an input" in ergodica(line, name).err
    assert contents() == folder


@pytest.mark.parametrize("inputs", ["typo.csv", "a.csv b.csv --column typo --density"])
def test_a_batch_that_reads_nothing_keeps_the_table_and_the_journal(ergodica, folder, inputs):
    ergodica("batch a.csv --output t.csv")
    Path("t.csv.partial").write_bytes(Path("t.csv").read_bytes())
    before = contents()
    outcome = ergodica(f"batch {inputs} --output t.csv")
    assert (outcome.status, "typo" in outcome.err) == (2, True)
    assert ergodica(f"batch {inputs} --output new.csv").status == 2
    assert contents() == before


def test_a_second_batch_is_refused_while_the_first_runs(ergodica, folder):
    outcomes = []

    class Meanwhile(os.PathLike):
        def __fspath__(self):
            if Path("t.csv.partial.lock").exists() and not outcomes:
                outcomes.append(ergodica("batch b.csv --output t.csv"))
            return "a.csv"

    eg.run_batch([Meanwhile()], "t.csv")
    assert (outcomes[0].status, "another batch" in outcomes[0].err) == (2, True)
    assert "a.csv" in Path("t.csv").read_text()


@posix
def test_the_lock_holds_between_processes_and_through_a_link(folder):
    Path("link.csv").symlink_to("t.csv")
    line = [sys.executable, "-m", "ergodica", "batch", "a.csv", "-o", "link.csv"]
    with open_journal(Path("t.csv"), {}, []):
        assert b"another batch" in subprocess.run(line, capture_output=True).stderr


@posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_during_a_save_leaves_nothing(folder, name):
    script = f"""
import signal
from ergodica.io.files import write_whole
signal.signal(signal.{name}, signal.SIG_DFL)
with write_whole("saved.npz") as stream:
    stream.write(b"half")
    signal.raise_signal(signal.{name})
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -getattr(signal, name)
    assert contents() == folder
