"""Score ergodica on how often rare values come: python -m benchmarks.risk_suite FIRST LAST

A seed picks a process and its parameters. A method sees 2,000 to 20,000 values, and gives the share
of all time that is spent above two levels: one that 2 to 20 of them should pass, and one that lies
beyond the record. The truth comes from a run 1,000 times as long.
"""

import sys

import numba
import numpy as np
from scipy.signal import lfilter


def _memory(noise, rng):
    return lfilter([1], [1, -rng.uniform(0.3, 0.9)], noise)


def linear(n, rng):
    return _memory(rng.standard_normal(n), rng)


def heavy_shocks(n, rng):
    return _memory(rng.standard_t(rng.uniform(4, 8), n), rng)


def temperature(n, rng):
    phase = 2 * np.pi * np.arange(n) / rng.choice([24, 52, 365])
    weather = _memory(rng.standard_normal(n) - rng.uniform(0, 1) * rng.exponential(size=n), rng)
    return (
        rng.uniform(1.5, 3) * np.sin(phase)
        + (1 - rng.uniform(0.1, 0.4) * np.sin(phase)) * (weather - weather.mean()) / weather.std()
    )


def rain(n, rng):
    return (linear(n, rng) > rng.uniform(0, 1)) * rng.gamma(rng.uniform(0.6, 1), 5, n)


def river(n, rng):
    x = linear(n, rng)
    return np.exp(
        rng.uniform(0.4, 0.8) * x / x.std()
        + 0.5 * np.sin(2 * np.pi * np.arange(n) / rng.choice([12, 365]))
    )


@numba.njit
def _iterate(kind, a, noise):
    x, variance = np.zeros(len(noise)), 1.0
    for t in range(1, len(x)):
        last = x[t - 1]
        if kind == 0:
            variance = 0.05 + (0.05 + 0.07 * a) * last**2 + 0.85 * variance
            x[t] = np.sqrt(variance) * noise[t]
        elif kind == 1:
            x[t] = last + 0.15 * (last - min(max(last, -3), 3) ** 3) + (0.18 + 0.12 * a) * noise[t]
        else:
            x[t] = last + (2.2 + 0.7 * a) * (1 - np.exp(last)) + 0.08 * noise[t]
    return x


def volatility(n, rng):
    return _iterate(0, rng.random(), rng.standard_normal(n))


def double_well(n, rng):
    return _iterate(1, rng.random(), rng.standard_normal(n))


def outbreaks(n, rng):
    return np.exp(_iterate(2, rng.random(), rng.standard_normal(n)))


KINDS = [linear, heavy_shocks, temperature, rain, river, volatility, double_well, outbreaks]


def record(seed, kinds=KINDS):
    """The kind's name, the record, the two levels, and the true shares of time above them."""
    rng, kind = np.random.default_rng(seed), kinds[seed % len(kinds)]
    length = int(np.exp(rng.uniform(np.log(2000), np.log(20_000))))
    shares = np.exp(rng.uniform(np.log([2, 0.1]), np.log([20, 0.5]))) / length
    run = kind(1000 * length, rng)
    return kind.__name__, run[1000 : 1000 + length].copy(), np.quantile(run, 1 - shares), shares


def _shares(x, levels):
    import ergodica as eg

    risk = eg.exceedance(eg.fit(x), above=levels)
    return risk.share, risk.interval


def score(seeds, method=_shares, kinds=KINDS):
    """For each level: the typical factor by which the share is off, counting none above 30; and the
    intervals' coverage.
    """
    names, errors, covered = [], [], []
    for seed in seeds:
        name, x, levels, truth = record(seed, kinds)
        shares, (low, high) = method(x, levels)
        names.append(name)
        errors.append(np.abs(np.log(np.clip(shares / truth, 1 / 30, 30))))
        covered.append((low <= truth) & (truth <= high))
    names, errors = np.array(names), np.array(errors)
    for name in dict.fromkeys(names):
        print(f"{name:14}", np.exp(errors[names == name].mean(0)).round(2))
    factors, coverage = np.exp(errors.mean(0)), np.mean(covered, 0)
    print("within and beyond the record: off by", factors.round(2), "covering", coverage.round(2))
    return factors, coverage


if __name__ == "__main__":
    score(range(int(sys.argv[1]), int(sys.argv[2]) + 1))
