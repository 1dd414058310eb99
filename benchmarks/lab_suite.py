"""Score ergodica on simulated experiments, each drawn from a seed.

python -m benchmarks.lab_suite verdicts|denoising FIRST LAST

A seed picks a system and its parameters, so that the motion may be chaotic or periodic; then a
sensor, a sampling rate, a length, a noise and a converter. The true exponent comes from the
equations. Seeds never run out, so tune on some and report on others.
"""

import functools
import pickle
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numba
import numpy as np
from scipy.signal import find_peaks, lfilter

# The rates of change in terms of the state x and the parameters p; the range of each parameter; the
# time step; and how many leading coordinates a sensor can see. A driven system's last coordinate is
# the phase of its drive.
FLOWS = {
    "Duffing": (
        "x[1], x[0] - x[0]**3 - p[0]*x[1] + p[1]*cos(x[2]), p[2]",
        [(0.12, 0.3), (0.28, 0.5), (0.9, 1.25)],
        0.02,
        2,
    ),
    "Ueda": (
        "x[1], p[1]*cos(x[2]) - x[0]**3 - p[0]*x[1], 1.0",
        [(0.04, 0.15), (6.5, 12.5)],
        0.008,
        2,
    ),
    "pendulum": (
        "p[1]*cos(x[2]) - p[0]*x[0] - sin(x[1]), x[0], 2/3",
        [(0.2, 0.5), (1.12, 1.55)],
        0.03,
        1,
    ),
    "Chua": (
        "p[0]*(x[1] - 2/7*x[0] + 3/14*(abs(x[0] + 1) - abs(x[0] - 1))), "
        "x[0] - x[1] + x[2], -14.286*x[1]",
        [(8.2, 9.7)],
        0.006,
        3,
    ),
    "Colpitts": (
        "p[0]*x[1], -0.0797*(x[0] + x[2]) - 0.6898*x[1], 6.2723*(x[1] + 1 - exp(-x[0]))",
        [(3.0, 6.0)],
        0.02,
        3,
    ),
    "Rossler": (
        "-x[1] - x[2], x[0] + p[0]*x[1], 0.2 + x[2]*(x[0] - p[1])",
        [(0.12, 0.28), (4.0, 9.0)],
        0.02,
        2,
    ),
    "Lorenz": (
        "10*(x[1] - x[0]), x[0]*(p[0] - x[2]) - x[1], x[0]*x[1] - 8/3*x[2]",
        [(26, 170)],
        0.001,
        3,
    ),
    "Lorenz-96": (
        ", ".join(
            f"(x[{(i + 1) % 5}] - x[{(i - 2) % 5}])*x[{(i - 1) % 5}] - x[{i}] + p[0]"
            for i in range(5)
        ),
        [(5, 10)],
        0.004,
        5,
    ),
    "chemical oscillator": (
        "p[0] - 2.2*x[0] + x[0]**2*x[1] + p[1]*cos(x[2]), 1.2*x[0] - x[0]**2*x[1], p[2]",
        [(0.39, 0.41), (0.05, 0.12), (0.78, 0.88)],
        0.03,
        2,
    ),
    "neuron": (
        "x[1] + 3*x[0]**2 - x[0]**3 - x[2] + p[0], 1 - 5*x[0]**2 - x[1], "
        "p[1]*(4*(x[0] + 1.6) - x[2])",
        [(2.9, 3.35), (0.008, 0.02)],
        0.03,
        1,
    ),
}
MAPS = {
    "Ricker": ("x[0]*exp(p[0]*(1 - x[0])),", [(2.6, 3.4)], 0, 1),
    "Henon": ("1 - p[0]*x[0]**2 + p[1]*x[1], x[0]", [(1.05, 1.38), (0.2, 0.3)], 0, 1),
    "Ikeda": (
        "1 + p[0]*(x[0]*cos(0.4 - 6/(1 + x[0]**2 + x[1]**2)) "
        "- x[1]*sin(0.4 - 6/(1 + x[0]**2 + x[1]**2))), "
        "p[0]*(x[0]*sin(0.4 - 6/(1 + x[0]**2 + x[1]**2)) "
        "+ x[1]*cos(0.4 - 6/(1 + x[0]**2 + x[1]**2)))",
        [(0.6, 0.9)],
        0,
        2,
    ),
    "two species": (
        "x[0]*(p[0]*(1 - x[0]) - p[2]*x[1]), x[1]*(p[1]*(1 - x[1]) - p[2]*x[0])",
        [(3.55, 3.85), (3.55, 3.85), (0.02, 0.1)],
        0,
        2,
    ),
}
SYSTEMS = FLOWS | MAPS


@functools.cache
def _compiled(rates):
    scope = {"cos": np.cos, "exp": np.exp, "sin": np.sin}
    size = len(eval(f"({rates})", scope | {"x": np.ones(9), "p": np.ones(9)}))
    exec(f"def field(x, p, out): {''.join(f'out[{i}], ' for i in range(size))} = {rates}", scope)
    return numba.cfunc("void(float64[::1], float64[::1], float64[::1])")(scope["field"]), size


@numba.njit
def _advance(field, x, p, dt, k):
    field(x, p, k[0])
    if dt == 0:
        x[:] = k[0]
        return
    for stage, share in ((1, 0.5), (2, 0.5), (3, 1.0)):
        for i in range(len(x)):
            k[4, i] = x[i] + share * dt * k[stage - 1, i]
        field(k[4], p, k[stage])
    for i in range(len(x)):
        x[i] += dt / 6 * (k[0, i] + 2 * k[1, i] + 2 * k[2, i] + k[3, i])


@numba.njit
def _orbit(field, x, p, dt, stride, count, moved):
    """Every stride-th state, and the growth of a nudge to the first `moved` coordinates from each
    to the next.
    """
    k, states, growth, twin = (
        np.empty((5, len(x))),
        np.empty((count, len(x))),
        np.zeros(count),
        x.copy(),
    )
    twin[:moved] += 1e-7
    for t in range(count):
        for _ in range(stride):
            _advance(field, x, p, dt, k)
            if moved:
                _advance(field, twin, p, dt, k)
        if moved:
            apart = np.sqrt(((twin - x) ** 2).sum()) + 1e-300
            twin[:] = x + (twin - x) * 1e-7 / apart
            growth[t] = np.log(apart / 1e-7)
        states[t] = x
    return states, growth


@dataclass
class Experiment:
    system: str
    measured: np.ndarray
    clean: np.ndarray  # what the sensor would give with no noise and no converter
    exponent: float  # per sample; 0 for periodic motion
    per_cycle: float  # samples in a cycle; 1 for a map
    noise: float  # as a share of the standard deviation
    coloured: bool


def _draw(rng, systems):
    """An experiment, or None if the motion escapes, rests, or is neither clearly chaotic nor
    clearly periodic.
    """
    name = list(systems)[rng.integers(len(systems))]
    rates, ranges, dt, seen = systems[name]
    field, size = _compiled(rates)
    p, x = rng.uniform(*np.transpose(ranges)), rng.uniform(0.1, 0.4, size)
    moved = size - (f"cos(x[{size - 1}])" in rates)
    settled = _orbit(field, x, p, dt, 1, 400_000, 0)[0][-100_000:, :seen]
    if not np.isfinite(settled).all() or settled.std(0).min() < 1e-3:
        return None
    weights = (np.eye(seen)[rng.integers(seen)] + 0.2 * rng.standard_normal(seen)) / settled.std(0)
    signal = settled @ weights
    cycle = len(signal) / len(find_peaks(signal, prominence=0.3 * signal.std())[0]) if dt else 1
    stride = max(round(cycle / np.exp(rng.uniform(np.log(8), np.log(120)))), 1)
    per_cycle = cycle / stride
    length = int(np.clip(per_cycle * np.exp(rng.uniform(np.log(100), np.log(2000))), 300, 50_000))
    states, growth = _orbit(
        field, x, p, dt, stride, max(int(6000 * per_cycle), 30_000, length), moved
    )
    quarters = np.array([part.mean() for part in np.array_split(growth, 4)]) * per_cycle
    chaotic = quarters.min() > 0.05 and quarters.max() < 1.3 * quarters.min()
    if not chaotic and quarters.max() > 0.004:
        return None
    clean = (states[:length, :seen] - settled.mean(0)) @ weights / signal.std()
    clean = clean + rng.uniform(0, 0.04) * clean**2
    noise, coloured = (
        np.exp(rng.uniform(np.log(0.002), np.log(0.1))),
        bool(dt) and rng.random() < 0.4,
    )
    errors = lfilter([1], [1, -rng.uniform(0.5, 0.9) * coloured], rng.standard_normal(length))
    step = np.ptp(clean) * 1.5 / 2 ** rng.choice([8, 10, 12, 16])
    measured = np.round((clean + noise * errors / errors.std()) / step) * step
    return Experiment(name, measured, clean, growth.mean() * chaotic, per_cycle, noise, coloured)


def experiment(seed, systems=SYSTEMS):
    path = Path(tempfile.gettempdir()) / f"lab-suite-{next(iter(systems))}-{seed}.pickle"
    if not path.exists():
        rng = np.random.default_rng(seed)
        while (drawn := _draw(rng, systems)) is None:
            pass
        path.write_bytes(pickle.dumps(vars(drawn)))
    return Experiment(**pickle.loads(path.read_bytes()))


def verdicts(seeds, systems=SYSTEMS):
    """Print a row for each experiment, and return the shares that the rows add up to."""
    import ergodica as eg

    found = defaultdict(list)
    for seed in seeds:
        e = experiment(seed, systems)
        exponent, dimension = eg.lyapunov(e.measured), eg.correlation_dimension(e.measured)
        ratio = exponent.value / e.exponent if e.exponent and exponent.value else np.nan
        numbered = dimension.verdict == "ok"
        if e.exponent:
            found["chaos is called chaotic"].append(exponent.verdict == "chaotic")
            found["its exponent is within 20%"].append(abs(ratio - 1) < 0.2)
            if exponent.verdict == "chaotic":
                found["the exponent's interval covers"].append(
                    exponent.interval[0] <= e.exponent <= exponent.interval[1]
                )
            wrong = exponent.verdict in ("regular", "noise") or (
                numbered and e.per_cycle > 1 and dimension.interval[1] < 1.8
            )
        else:
            off = abs(dimension.value - round(dimension.value)) if numbered else np.nan
            found["regular motion is called regular"].append(exponent.verdict == "regular")
            found["its dimension is a whole number"].append(
                dimension.verdict == "periodic" or off < 0.03
            )
            wrong = exponent.verdict in ("chaotic", "noise") or off > 0.15
        found["an answer is wrong"].append(wrong)
        print(
            f"{seed:5} {e.system:20} {'chaos' if e.exponent else 'regular':8}"
            f"{exponent.verdict:13}{ratio:5.2f}",
            dimension.verdict,
            dimension.value,
        )
    shares = {name: round(float(np.mean(flags)), 3) for name, flags in sorted(found.items())}
    print(shares)
    return shares


def _denoised(x):
    import ergodica as eg

    return eg.denoise(x).values


def denoising(seeds, systems=SYSTEMS, method=_denoised):
    """The fall of the error in decibels, on up to 5,000 values of each chaotic experiment.

    It returns the mean with 5% white noise, and the least with that or with the experiment's
    own noise.
    """
    gains = []
    for seed in seeds:
        e = experiment(seed, systems)
        if e.exponent:
            clean = e.clean[:5000]
            noisy = (
                clean + 0.05 * np.random.default_rng(seed).standard_normal(len(clean)),
                e.measured[:5000],
            )
            gains.append(
                [
                    10 * np.log10(np.mean((x - clean) ** 2) / np.mean((method(x) - clean) ** 2))
                    for x in noisy
                ]
            )
            print(f"{seed:5} {e.system:20}", np.round(gains[-1], 1), flush=True)
    mean, least = np.mean(gains, 0)[0], np.min(gains)
    print(f"{mean:.1f} dB in the mean, and {least:.1f} at the least")
    return mean, least


if __name__ == "__main__":
    {"verdicts": verdicts, "denoising": denoising}[sys.argv[1]](
        range(int(sys.argv[2]), int(sys.argv[3]) + 1)
    )
