"""Time `ergodica analyze` on the laser, with a report, beside an earlier commit.

python -m benchmarks.analyze_speed [COMMIT] [--runs 3] [--no-memory]

A first run starts with no compiled kernels. Later runs of the two versions take turns, so that a
busy machine slows both alike; the least time counts. Memory is the peak on a million values.
"""

import argparse
import compileall
import io
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

import ergodica as eg
from benchmarks import recordings
from benchmarks.timing import print_table

ROOT = Path(__file__).parents[1]
RELEASE = "811b72a"


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def unpack(commit, folder):
    """Put the source of a commit, or of the checkout, in a folder, as pip would install it."""
    if commit is None:
        shutil.copytree(ROOT / "src", folder / "src", ignore=shutil.ignore_patterns("__pycache__"))
    else:
        archive = subprocess.check_output(["git", "archive", commit, "src"], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
    compileall.compile_dir(folder / "src", quiet=1)


def analyze(version, data):
    """Run the command with the source, and the compiled kernels, in the folder `version`."""
    paths = {"PYTHONPATH": str(version / "src"), "NUMBA_CACHE_DIR": str(version / "kernels")}
    words = [sys.executable, "-m", "ergodica", "analyze", data, "--report", "report.html"]
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        child = subprocess.Popen(
            words, cwd=version, env=os.environ | paths, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            output.seek(0)
            sys.exit(output.read())
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit / 1e6)


def rows(folder, commit, runs, memory):
    def row(title, costs, field):
        before, now = (getattr(cost, field) for cost in costs)
        return title, f"{before:.1f}", f"{now:.1f}", f"{now / before:.2f}"

    versions = folder / "before", folder / "now"
    unpack(commit, versions[0])
    unpack(None, versions[1])
    np.savetxt(laser := folder / "laser.csv", recordings.laser(), fmt="%d")
    first = [analyze(version, laser) for version in versions]
    turns = [[analyze(version, laser) for version in versions] for _ in range(runs)]
    for title, costs in (
        ("First run", first),
        ("Later run", [*map(min, zip(*turns, strict=True))]),
    ):
        yield row(f"{title}, seconds", costs, "seconds")
        yield row(f"{title}, CPU seconds", costs, "cpu_seconds")
    if memory:
        np.save(long := folder / "lorenz.npy", eg.generate("lorenz", 1_000_000, rng=0)[:, 0])
        costs = [analyze(version, long) for version in versions]
        yield row("A million values, seconds", costs, "seconds")
        yield row("A million values, peak MB", costs, "megabytes")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit", nargs="?", default=RELEASE)
    parser.add_argument("--runs", type=int, default=3, help="later runs of each version")
    parser.add_argument("--no-memory", action="store_true", help="leave out the million values")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            f"`ergodica analyze --report`, on {os.cpu_count()} cores",
            ["", options.commit, "This checkout", "Ratio"],
            rows(Path(folder), options.commit, options.runs, not options.no_memory),
        )


if __name__ == "__main__":
    main()
