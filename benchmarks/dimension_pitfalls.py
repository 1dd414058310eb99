"""Kinds of input that tempt a wrong dimension, with their parameters drawn at random.

python -m benchmarks.dimension_pitfalls [KIND ...] [--seeds N] [--first-seed S]

Each kind takes a generator and returns a `Case`. The tests run the same kinds on one seed.
"""

import argparse
from dataclasses import dataclass, field

import numpy as np
from scipy.signal import butter, lfilter, sosfilt

import ergodica as eg
from benchmarks.timing import print_table
from ergodica.compute.kernels import kernel

HENON, LORENZ = 1.21, 2.06


@dataclass(frozen=True)
class Case:
    """An input, and the answers that are right for it.

    Attributes:
        truth: The dimension that an interval must hold; None if any number is wrong.
        may_refuse: Whether a verdict without a number is right too.
        naming: The verdict, or the code of its reason, that such a refusal must have.
        slack: How well `truth` itself is known.
    """

    data: np.ndarray
    truth: float | None = None
    may_refuse: bool = True
    naming: str = ""
    slack: float = 0.0
    options: dict = field(default_factory=dict)

    def estimate(self):
        return eg.correlation_dimension(self.data, workers=1, **self.options)

    def allows(self, estimate):
        if estimate.verdict != "ok":
            return self.may_refuse and self.naming in ("", estimate.verdict, estimate.reason_code)
        low, high = estimate.interval
        return self.truth is not None and low - self.slack <= self.truth <= high + self.slack


def length(rng):
    return int(rng.integers(5000, 10_001))


def standard(x):
    return (x - x.mean(axis=0)) / x.std(axis=0)


def autoregression(rng, n, memory):
    return standard(lfilter([1], [1, -memory], rng.normal(size=n + 500))[500:])


def low_passed(rng, shape, cutoff):
    sections = butter(int(rng.choice([2, 4, 8])), cutoff, output="sos")
    return sosfilt(sections, rng.normal(size=(shape[0] + 2000, *shape[1:])), axis=0)[2000:]


def logistic(rng, n):
    return eg.generate("logistic", n, rng=rng)[:, 0]


def faint_noise(rng, x):
    return x + rng.choice([0, 0, 0.003, 0.02]) * x.std() * rng.normal(size=x.shape)


def heartbeat(rng):
    n, period = length(rng), rng.uniform(40, 90)
    beats = np.cumsum(period * (1 + rng.uniform(0.04, 0.12) * rng.normal(size=n // 30)))
    beats = np.round(beats) if rng.random() < 0.3 else beats
    since, width = np.arange(n)[:, None] - beats, rng.uniform(1.2, 3)
    wave = rng.choice([0, 0.25]) * np.exp(-0.5 * ((since - 0.3 * period) / (3 * width)) ** 2)
    return Case(faint_noise(rng, (np.exp(-0.5 * (since / width) ** 2) + wave).sum(axis=1)))


def pulses(rng):
    n, width = length(rng), rng.uniform(2, 6)
    heights = rng.exponential(size=n) if rng.random() < 0.5 else 1.0
    events = heights * (rng.random(n) < rng.uniform(0.01, 0.04))
    t = np.arange(60) / width
    shapes = np.exp(-t), t * np.exp(-t), np.exp(-0.5 * (t - 4) ** 2), np.hanning(int(3 * width))
    return Case(faint_noise(rng, np.convolve(events, shapes[rng.integers(4)])[:n]))


def rain(rng):
    n = length(rng)
    wetness = autoregression(rng, n, rng.uniform(0, 0.8))
    amounts = (wetness > rng.uniform(0.3, 1.3)) * rng.gamma(rng.uniform(0.5, 1.5), 6, n)
    return Case(np.round(amounts, 1) if rng.random() < 0.5 else amounts)


def exceedances(rng):
    x = autoregression(rng, length(rng), rng.uniform(0.5, 0.97))
    return Case(np.maximum(x - rng.uniform(0.5, 1.5), 0))


def drift(rng, n):
    t = np.arange(n) / n
    return (t, t * t, np.exp(-3 * t), np.sin(rng.uniform(2, 6) * t) / 2)[rng.integers(4)]


def drifting_map(rng):
    x = standard(eg.generate("henon", n := length(rng), rng=rng)[:, 0])
    size = np.exp(rng.uniform(np.log(0.05), 0))
    return Case(x + size * drift(rng, n), HENON, naming="drift", slack=0.02)


def drifting_flow(rng):
    x = standard(eg.generate("lorenz", n := 2 * length(rng), rng=rng)[:, 0])
    return Case(x + rng.uniform(0.2, 1) * drift(rng, n), LORENZ, naming="drift", slack=0.02)


def normal_in_units(rng):
    return Case(rng.normal(size=(length(rng), 3)) * 10 ** rng.uniform(-3, 3, 3), 3, False)


def states_in_units(rng):
    states = eg.generate("lorenz", length(rng), rng=rng)
    return Case(states * 10 ** rng.uniform(-3, 3, 3), LORENZ, False, slack=0.02)


def random_walks(rng):
    return Case(rng.normal(size=(length(rng), 3)).cumsum(axis=0))


def smooth_columns(rng):
    cutoff = np.exp(rng.uniform(np.log(0.002), np.log(0.05)))
    return Case(low_passed(rng, (length(rng), 3), cutoff), 3)


def drifting_states(rng):
    states = eg.generate("lorenz", n := 2 * length(rng), rng=rng, step=0.005)
    states[:, 2] += rng.uniform(4, 12) * np.arange(n) / n
    return Case(states, LORENZ, slack=0.02)


def two_logistic_orbits(rng):
    n = length(rng)
    return Case(np.c_[logistic(rng, n), logistic(rng, n)], 2, False)


def logistic_by_uniform(rng):
    n = length(rng)
    return Case(np.c_[logistic(rng, n), rng.random(n)], 2, False)


def beta_points(rng):
    shape = rng.uniform(0.3, 0.5)
    return Case(rng.beta(shape, shape, length(rng)), 2 * shape, False, options={"dim": 1})


def peaks_of_a_flow(rng):
    z = eg.generate("lorenz", int(rng.integers(60_000, 100_001)), rng=rng)[:, 2]
    return Case(eg.peaks(z), 1.05, False, slack=0.03)


def short_rossler(rng):
    x = eg.generate("rossler", int(rng.integers(400, 800)), rng=rng)[:, 0]
    return Case(x, 1.99, naming="too-short", slack=0.02)


def short_lorenz(rng):
    x = eg.generate("lorenz", int(rng.integers(800, 1500)), rng=rng, step=0.01)[:, 0]
    return Case(x, LORENZ, naming="too-short", slack=0.02)


def shadowing_records(rng):
    growth, count = rng.uniform(3.88, 4), int(rng.integers(15, 40))
    runs = [rng.uniform(0.1, 0.9) + 10 ** rng.uniform(-8, -5) * np.arange(count)]
    for _ in range(int(rng.integers(50, 80))):
        runs.append(growth * runs[-1] * (1 - runs[-1]))
    return Case(np.vstack([runs, np.full(count, np.nan)]).T.ravel(), 1)


@kernel
def _pendulum(n, interval, angle):
    """θ″ + 0.5 θ′ + sin θ = 1.5 cos(2s / 3), by the midpoint rule."""
    angles, speed, dt = np.empty(n), 0.0, interval / 100
    for i in range(100 * n):
        s = i * dt
        half = speed + dt / 2 * (1.5 * np.cos(2 * s / 3) - 0.5 * speed - np.sin(angle))
        force = 1.5 * np.cos(2 * (s + dt / 2) / 3) - np.sin(angle + dt / 2 * speed)
        angle, speed = angle + dt * half, speed + dt * (force - 0.5 * half)
        angles[i // 100] = angle
    return angles


def wrapped_angle(rng):
    angle = _pendulum(length(rng) + 500, rng.uniform(0.2, 0.5), rng.uniform(-1, 1))[500:]
    wrapped = np.pi - (np.pi - angle) % (2 * np.pi)
    return Case(wrapped * rng.choice([1, 180 / np.pi]), 2.1, slack=0.1)


def beyond_the_data(rng):
    """A broad spectrum with an alpha rhythm, like a healthy EEG, in too many coordinates."""
    pole = rng.uniform(0.9, 0.98) * np.exp(1j * rng.uniform(0.3, 0.45))
    rhythm = lfilter([1], np.poly([pole, pole.conjugate()]).real, rng.normal(size=4097))
    x = rng.uniform(0.3, 1) * standard(rhythm) + autoregression(rng, 4097, rng.uniform(0.6, 0.95))
    return Case(x, naming="too-short", options={"dim": 10, "delay": 4, "theiler": 50})


KINDS = {
    kind.__name__: kind
    for kind in (
        heartbeat,
        pulses,
        rain,
        exceedances,
        drifting_map,
        drifting_flow,
        normal_in_units,
        states_in_units,
        random_walks,
        smooth_columns,
        drifting_states,
        two_logistic_orbits,
        logistic_by_uniform,
        beta_points,
        peaks_of_a_flow,
        short_rossler,
        short_lorenz,
        shadowing_records,
        wrapped_angle,
        beyond_the_data,
    )
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", help=f"any of {', '.join(KINDS)}; default all")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=2000)
    options = parser.parse_args()

    def rows():
        for name in options.kinds or KINDS:
            right = numbers = 0
            for seed in range(options.first_seed, options.first_seed + options.seeds):
                case = KINDS[name](np.random.default_rng(seed))
                estimate = case.estimate()
                right += case.allows(estimate)
                numbers += estimate.verdict == "ok"
            yield name.replace("_", " "), right, numbers

    print_table(f"Of {options.seeds} runs", ["Kind", "Right", "Given a number"], rows())


if __name__ == "__main__":
    main()
