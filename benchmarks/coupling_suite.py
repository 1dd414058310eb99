"""Score ergodica on small networks with known links: python -m benchmarks.coupling_suite FIRST LAST

A seed picks two to five series of one kind, who drives whom, a length from 100 to 3,000 and up to
20% of measurement noise. A method marks the direct links.
"""

import sys
from collections import defaultdict

import numba
import numpy as np

SETTLE = 500


def _lagged(x, t, lags):
    """[i, j] is the value of series i that series j sees at time t."""
    return x[t - lags, np.arange(len(lags))[:, None]]


def _stepped(update, start, length, lags):
    x = np.zeros((length + SETTLE, len(start))) + start
    for t in range(8, len(x)):
        x[t] = update(x, t, _lagged(x, t, lags))
    return x[SETTLE:]


def populations(links, lags, length, rng):
    rates, pull = rng.uniform(3.65, 3.85, len(links)), links * rng.uniform(0.05, 0.25, links.shape)
    start = rng.uniform(0.2, 0.6, len(links))
    return _stepped(
        lambda x, t, seen: x[t - 1] * (rates * (1 - x[t - 1]) - (pull * seen).sum(0) / 2),
        start,
        length,
        lags,
    )


def seasonal_populations(links, lags, length, rng):
    k, period = len(links), rng.choice([4, 12, 26])
    rates, pull, forcing = (
        rng.uniform(1.2, 2.9, k),
        links * rng.uniform(0.15, 0.4, links.shape),
        rng.uniform(0.2, 0.5, k),
    )

    def update(x, t, seen):
        outside = forcing * np.sin(2 * np.pi * t / period) + 0.08 * rng.standard_normal(k)
        return x[t - 1] * np.exp(rates * (1 - x[t - 1]) - (pull * seen).sum(0) + outside)

    return _stepped(update, rng.uniform(0.5, 1, k), length, lags)


def henon_maps(links, lags, length, rng):
    pull = links * rng.uniform(0.1, 0.35, links.shape) / np.maximum(links.sum(0), 1)
    start = rng.uniform(0, 0.3, len(links))
    return _stepped(
        lambda x, t, seen: (
            1.4 - x[t - 1] * (x[t - 1] + (pull * (seen - x[t - 1])).sum(0)) + 0.3 * x[t - 2]
        ),
        start,
        length,
        lags,
    )


def linear(links, lags, length, rng, response=lambda seen: seen):
    k = len(links)
    memory = rng.uniform(0, 0.95, k)
    pull = links * rng.uniform(0.25, 0.5, links.shape) * rng.choice([-1, 1], links.shape)
    spread = np.sqrt(1 - memory**2)
    return _stepped(
        lambda x, t, seen: (
            memory * x[t - 1] + spread * ((pull * response(seen)).sum(0) + rng.standard_normal(k))
        ),
        np.zeros(k),
        length,
        lags,
    )


def nonlinear(links, lags, length, rng):
    responses = [
        lambda s: 2 * np.abs(np.clip(s, -4, 4)),
        lambda s: 2 * np.cos(1.5 * s),
        lambda s: 2.5 * (s > 0.5),
    ]
    return linear(links, lags, length, rng, responses[rng.integers(3)])


def shared_season_and_trend(links, lags, length, rng):
    k, t = len(links), np.arange(length)[:, None]
    season = rng.uniform(1, 3, k) * np.sin(
        2 * np.pi * t / rng.choice([12, 24, 30.4]) + rng.uniform(0, 2, k)
    )
    return linear(links, lags, length, rng) + season + rng.uniform(0, 4, k) * t / length


def walks(links, lags, length, rng):
    return linear(links, lags, length, rng).cumsum(0)


@numba.njit(cache=False)
def _flows(lorenz, own, pull, state, dt, stride, length):
    def rates(s):
        x, y, z = s[0], s[1], s[2]
        drive = (pull * (x.reshape(-1, 1) - x)).sum(0)
        if lorenz:
            return np.stack((10 * (y - x) + drive, x * (28 * own - z) - y, x * y - 8 / 3 * z))
        return np.stack((-own * y - z + drive, own * x + 0.15 * y, 0.2 + z * (x - 10)))

    out = np.empty((length, state.shape[1]))
    for t in range(length):
        for _ in range(stride):
            state = state + dt * rates(state + dt / 2 * rates(state))
        out[t] = state[0]
    return out


def rossler_oscillators(links, lags, length, rng):
    k = len(links)
    own, pull = rng.uniform(0.85, 1.15, k), links * rng.uniform(0.03, 0.1, links.shape)
    return _flows(
        False, own, pull, rng.uniform(0, 3, (3, k)), 0.02, rng.integers(25, 60), length + SETTLE
    )[SETTLE:]


def lorenz_flows(links, lags, length, rng):
    k = len(links)
    own, pull = rng.uniform(1, 1.3, k), links * rng.uniform(0.7, 2.5, links.shape)
    return _flows(
        True, own, pull, rng.uniform(1, 9, (3, k)), 0.004, rng.integers(12, 30), length + SETTLE
    )[SETTLE:]


KINDS = [
    populations,
    seasonal_populations,
    henon_maps,
    linear,
    nonlinear,
    shared_season_and_trend,
    walks,
    rossler_oscillators,
    lorenz_flows,
]


def network(seed, kinds=KINDS):
    """The kind's name, the (N, k) data, and links[i, j]: whether series i drives j directly."""
    rng, kind = np.random.default_rng(seed), kinds[seed % len(kinds)]
    while True:
        k = rng.choice([2, 2, 2, 3, 4, 5])
        links = (rng.random((k, k)) < 0.8 / k) & ~np.eye(k, dtype=bool)
        length = int(np.exp(rng.uniform(np.log(100), np.log(3000))))
        with np.errstate(all="ignore"):
            x = kind(links, rng.integers(1, 4, (k, k)), length, rng)
        if (
            np.abs(x).max() < 1e5
            and x.std(0).min() > 0.02
            and all(len(np.unique(column.round(5))) > 64 for column in x.T)
        ):
            break
    scale = np.diff(x, axis=0).std(0) if kind is walks else x.std(0)
    return (
        kind.__name__,
        x + rng.choice([0, 0.02, 0.1, 0.2]) * scale * rng.standard_normal(x.shape),
        links,
    )


def _direct_links(x):
    import ergodica as eg

    return eg.coupling(x).links


def score(seeds, method=_direct_links, kinds=KINDS):
    """The share of true links that are found, and of absent ones that are claimed: overall, and in
    the worst kind.
    """
    counts = defaultdict(lambda: np.zeros(4))
    for seed in seeds:
        name, x, links = network(seed, kinds)
        found, absent = np.asarray(method(x), bool), ~links & ~np.eye(len(links), dtype=bool)
        counts[name] += (found & links).sum(), links.sum(), (found & absent).sum(), absent.sum()
    rows = {
        name: (c[0] / c[1], c[2] / c[3])
        for name, c in (counts | {"all": sum(counts.values())}).items()
    }
    for name, (found, false) in rows.items():
        print(f"{name:26} found {found:.2f}  false {false:.2f}")
    return *rows["all"], max(false for _, false in rows.values())


if __name__ == "__main__":
    score(range(int(sys.argv[1]), int(sys.argv[2]) + 1))
