"""Time every public function and command, beside its fastest peer where it has one.

    python -m benchmarks.speed [SECTION ...]

The sections are listed at the end of this file; by default all run. Everything is held to one
core, except in the section `cores`. Peers come with the extra `peers`.
"""

import argparse
import os
import pickle
import runpy
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import tracemalloc
import warnings
from concurrent.futures import Future
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import ergodica as eg
from benchmarks import recordings
from benchmarks.timing import best_time, print_table
from ergodica.results import plain

SEED = 20_261


def series(system, n, **options):
    return eg.generate(system, n, rng=SEED, **options)[:, 0]


def warm_time(call):
    """The time of a call once its kernels are loaded. A slow call is timed just once."""
    first = best_time(call, most_runs=1)
    return first if first > 5 else min(first, best_time(call))


def nolds_call(x):
    import nolds

    with warnings.catch_warnings(action="ignore"):
        return nolds.corr_dim(x, 5, fit="poly")


def default_calls(n):
    """Each public function on n values, with its defaults."""
    flow, noisy = series("lorenz", n), series("noisy-map", n)
    points = eg.generate("sierpinski", n, rng=SEED)
    model = eg.invariant_density(noisy, workers=1)
    return {
        "generate": lambda: eg.generate("lorenz", n),
        "embed": lambda: eg.embed(flow, 5, 3),
        "check_data": lambda: eg.check_data(flow),
        "choose_delay": lambda: eg.choose_delay(flow),
        "surrogate": lambda: eg.surrogate(flow, rng=0),
        "correlation_sum (exact)": lambda: eg.correlation_sum(points, workers=1),
        "correlation_sum (precision 0.03)": lambda: eg.correlation_sum(
            flow, dim=range(1, 11), precision=0.03, workers=1
        ),
        "correlation_dimension": lambda: eg.correlation_dimension(flow, workers=1),
        "surrogate_test": lambda: eg.surrogate_test(flow, workers=1),
        "invariant_density": lambda: eg.invariant_density(noisy, workers=1),
        "invariant_density (tomography)": lambda: eg.invariant_density(
            noisy, order=1, method="tomography", workers=1
        ),
        "fit": lambda: eg.fit(flow, workers=1),
        "backtest": lambda: eg.backtest(noisy, workers=1),
        "lyapunov": lambda: eg.lyapunov(flow, workers=1),
        "false_neighbours": lambda: eg.false_neighbours(flow, workers=1),
        "measure": lambda: eg.measure(flow, workers=1),
        "dimension_spectrum": lambda: eg.dimension_spectrum(points, workers=1),
        "simulate": lambda: eg.simulate(model, n, rng=0),
        "forecast": lambda: eg.forecast(model, noisy, 20),
        "log_score": lambda: eg.log_score(model, noisy),
        # A copy, as a model remembers what was derived from it.
        "summarise_dynamics": lambda: eg.summarise_dynamics(pickle.loads(pickle.dumps(model))),
        "check_model": lambda: eg.check_model(model),
        "analyze": lambda: eg.analyze(noisy, workers=1),
    }


def peak_megabytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def growth():
    small, large = default_calls(10_000), default_calls(100_000)

    def rows():
        for name in small:
            seconds = [warm_time(calls[name]) for calls in (small, large)]
            memory = [peak_megabytes(calls[name]) for calls in (small, large)]
            yield name, *seconds, seconds[1] / seconds[0], memory[1], memory[1] / memory[0]

    header = ["Call", "10,000 (s)", "100,000 (s)", "Time ratio", "MB at 100,000", "Memory ratio"]
    print_table("Each call, and ten times the data", header, rows())


def peers():
    def rows():
        for system in ("henon", "lorenz", "mackey-glass"):
            x = series(system, 10_000)
            ours = warm_time(lambda x=x: eg.correlation_dimension(x, workers=1))
            peer = best_time(lambda x=x: nolds_call(x))
            yield f"dimension, {system}, 10,000", ours, "nolds, one m", peer, peer / ours
        yield simulation_row()

    print_table("Beside peers", ["Job", "Ours (s)", "Peer", "Peer (s)", "Ratio"], rows())


def simulation_row(steps=10_000_000):
    from deeptime.markov.msm import MarkovStateModel

    model = eg.invariant_density(series("noisy-map", 2000), order=1, bins=64)
    occupied = model.marginal() > 0
    joint = model.mass[np.ix_(occupied, occupied)]
    chain = MarkovStateModel(joint / joint.sum(axis=1, keepdims=True))
    ours = warm_time(lambda: eg.simulate(model.chain, steps, rng=0))
    peer = best_time(lambda: chain.simulate(steps, seed=0))
    return f"simulate, {steps:,} steps", ours, "deeptime, cells only", peer, peer / ours


def in_child(arguments, **options):
    """Return the seconds and peak megabytes of a Python process."""
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    child = subprocess.Popen([sys.executable, *map(str, arguments)], **quiet, **options)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, arguments)
    return time.perf_counter() - start, usage.ru_maxrss / 1000


def large():
    def rows(folder):
        for n in (1_000_000, 10_000_000):
            path = Path(folder) / "x.npy"
            np.save(path, series("lorenz", n))
            for command in ("dimension", "lyapunov", "fit", "density"):
                line = ["-m", "ergodica", command, path, "--workers", 1]
                yield command, f"{n:,}", *in_child(line)

    with tempfile.TemporaryDirectory() as folder:
        print_table("Long Lorenz series", ["Command", "Values", "Seconds", "MB"], rows(folder))


def commands():
    def rows(folder):
        np.savetxt(laser := Path(folder) / "laser.csv", recordings.laser(), fmt="%d")
        for line in (
            "--help",
            "inspect LASER",
            "generate lorenz --steps 100000",
            "dimension LASER",
            "lyapunov LASER",
            "measures LASER",
            "density LASER",
            "backtest LASER",
            "fit LASER --output model.npz",
            "simulate model.npz --steps 100000",
            "forecast model.npz --steps 20",
            "analyze LASER --report report.html",
            "batch LASER --window 1000 --output table.csv",
        ):
            words = ["-m", "ergodica", *(laser if w == "LASER" else w for w in line.split())]
            options = {"cwd": folder, "env": os.environ | {"NUMBA_CACHE_DIR": f"{folder}/cache"}}
            first, later = (in_child(words, **options)[0] for _ in range(2))
            yield f"`{line.replace('LASER', 'laser.csv')}`", later, max(first - later, 0.0)

    with tempfile.TemporaryDirectory() as folder:
        header = ["Command, on every core", "Warm (s)", "Compiling what those above did not (s)"]
        print_table("Commands", header, rows(folder))


def parallel_jobs():
    flow, states = series("lorenz", 1_000_000), eg.generate("lorenz", 200_000, rng=SEED)
    noisy = series("henon", 20_000, noise=0.01)
    return {
        "exact counts, 200,000 states": lambda **where: eg.correlation_sum(states, **where),
        "dimension, 1,000,000 values": lambda **where: eg.correlation_dimension(flow, **where),
        "surrogate test, 20,000 values": lambda **where: eg.surrogate_test(flow[:20_000], **where),
        "density, 20,000 values": lambda **where: eg.invariant_density(noisy, **where),
    }


def cores():
    def rows(folder):
        np.save(path := Path(folder) / "x.npy", series("lorenz", 160_000))
        batch = {"batch, 40 windows": lambda **where: eg.run_batch(path, window=4000, **where)}
        for name, job in (parallel_jobs() | batch).items():
            results = {workers: job(workers=workers) for workers in (1, 2)}
            one, two = (best_time(lambda n=n, job=job: job(workers=n), 4) for n in (1, 2))
            same = plain(results[1]) == plain(results[2])
            yield name, one, two, one / two, "yes" if same else "NO"

    with tempfile.TemporaryDirectory() as folder:
        header = ["Job", "One core (s)", "Two (s)", "Ratio", "Identical"]
        print_table("Two cores", header, rows(folder))


def interrupts():
    signal.signal(signal.SIGINT, signal.default_int_handler)
    noisy = series("noisy-map", 2000)
    model = eg.invariant_density(noisy, order=1)
    jobs = parallel_jobs() | {
        f"{misfit} tomography, 80 × 80": lambda misfit=misfit: eg.invariant_density(
            noisy, order=1, bins=80, method=eg.Tomography(misfit=misfit, angles=160)
        )
        for misfit in ("l2", "l1")
    }
    jobs["simulate, 100,000,000 steps"] = lambda: eg.simulate(model.chain, 100_000_000)

    def delay(job, after):
        timer = threading.Timer(after, os.kill, (os.getpid(), signal.SIGINT))
        start = time.perf_counter()
        try:
            timer.start()
            job()
            timer.join()
            time.sleep(1)
        except KeyboardInterrupt:
            pass
        return time.perf_counter() - start - after

    def rows():
        for name, job in jobs.items():
            whole = best_time(job, most_runs=1)
            yield name, max(delay(job, share * whole) for share in (0.1, 0.3, 0.5, 0.8))

    print_table("Ctrl-C", ["Job", "Longest of four waits (s)"], rows())


class Stopwatch:
    """An executor that runs each task at once, and notes how long it took."""

    def __init__(self):
        self.seconds = []

    def submit(self, function, *arguments):
        future, start = Future(), time.perf_counter()
        future.set_result(function(*arguments))
        self.seconds.append(time.perf_counter() - start)
        return future


def tasks():
    def rows():
        for name, job in parallel_jobs().items():
            job(workers=1)
            watch = Stopwatch()
            whole = best_time(lambda job=job, watch=watch: job(executor=watch), most_runs=1)
            spread = sum(watch.seconds)
            yield name, len(watch.seconds), statistics.mean(watch.seconds), spread, whole - spread

    print_table("Tasks", ["Job", "Tasks", "Mean task (s)", "In tasks (s)", "Outside (s)"], rows())
    print_table("Dask on loopback", ["Seconds for each empty task"], [[dask_overhead()]])


def dask_overhead(count=2000):
    from distributed import Client

    from ergodica.compute.blocks import Run

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with Client(n_workers=1, **options) as client:
        return best_time(lambda: list(Run(executor=client).map(max, 0, range(count))), 3) / count


def script(module):
    def run():
        sys.argv = [module]
        runpy.run_module(f"benchmarks.{module}", run_name="__main__")

    return run


SECTIONS = {
    "pairs": script("pair_counts"),
    "solvers": script("density_solvers"),
    "density": script("density_speed"),
    "models": script("forecast_speed"),
    "reading": script("reading"),
    **{f.__name__: f for f in (peers, growth, large, commands, cores, interrupts, tasks)},
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    chosen = parser.parse_args().sections or list(SECTIONS)
    if unknown := set(chosen) - set(SECTIONS):
        parser.error(f"no section {', '.join(unknown)}")
    with threadpool_limits(1):
        for section in chosen:
            SECTIONS[section]()
