"""The default dimension on sets, maps, flows and noises that played no part in setting the method.

python -m benchmarks.dimension_unseen [SECTION ...]

The flows need dysts and `chaos_suite`, which integrates each once, for about five
seconds, and keeps the result. Nothing here may be used to choose a prior or a threshold.
"""

import argparse

import numpy as np
from scipy.optimize import brentq
from scipy.signal import lfilter
from scipy.spatial import KDTree

import ergodica as eg
from benchmarks import chaos_suite as suite
from benchmarks import chaotic_maps
from benchmarks.dimension_accuracy import estimate, neighbour_likelihood
from benchmarks.dimension_pitfalls import Case, autoregression, low_passed, standard
from benchmarks.timing import print_table

N = 10_000
FLOWS = """Chen Chua GlycolyticOscillation HyperJha HyperRossler HyperXu HyperYangChen JerkCircuit
LorenzBounded LuChen PehlivanWei QiChen RayleighBenard Sakarya SprottB SprottD SprottF SprottH
SprottK SprottQ YuWang ZhouChen""".split()  # noqa: SIM905
HEADER = ["Data", "ok", "Covering", "Median width", "Mean error", "Neighbour likelihood"]


def random_fractal(rng):
    """Pieces of unequal size and weight in the corners of a cube, where Σ p² / s^D = 1."""
    axes = int(rng.integers(1, 4))
    corners = rng.permutation(2**axes)[: rng.integers(axes + 1, 2**axes + 1)]
    corners = (corners[:, None] >> np.arange(axes)) & 1
    sizes, weights = rng.uniform(0.25, 0.48, len(corners)), rng.dirichlet([12] * len(corners))
    points = np.zeros((N, axes))
    for piece in rng.choice(len(corners), (45, N), p=weights):
        points = sizes[piece, None] * points + (1 - sizes[piece, None]) * corners[piece]
    dimension = brentq(lambda d: (weights**2 / sizes**d).sum() - 1, 0.01, 4)
    return Case(points, dimension, options={"dim": 1})


def random_manifold(rng):
    """A cube or a normal cloud, bent into a space of two more coordinates."""
    dimension = int(rng.integers(1, 4))
    flat = (rng.normal if rng.random() < 0.5 else rng.uniform)(-1, 1, (N, dimension))
    bends = np.sin(flat @ rng.normal(size=(dimension, 2)) + rng.uniform(0, 6, 2))
    return Case(np.c_[flat, bends], dimension)


def series_likelihood(x, k=20):
    """Levina and Bickel's estimate in five coordinates, with our delay and Theiler window."""
    chosen = estimate(x)
    points = standard(x) if x.ndim == 2 else eg.embed(x, 5, chosen.delay)
    distances, rows = KDTree(points).query(points[::5], 5 * k)
    distances[np.abs(rows - np.arange(0, len(points), 5)[:, None]) <= chosen.theiler] = np.inf
    distances = np.sort(distances)[:, :k]
    distances = distances[np.isfinite(distances[:, -1]) & (distances[:, 0] > 0)]
    return 1 / np.log(distances[:, -1:] / distances[:, :-1]).mean()


def table(title, groups, peer):
    """The peer's mean error is over the cases that we give a number for."""

    def row(name, cases):
        given = [(case, found) for case in cases if (found := case.estimate()).verdict == "ok"]
        errors = [(found.value - case.truth, peer(case.data) - case.truth) for case, found in given]
        return (
            name,
            f"{len(given)}/{len(cases)}",
            f"{sum(case.allows(found) for case, found in given)}/{len(given)}",
            f"{np.median([np.ptp(found.interval) for _, found in given]):.2f}",
            *(f"{error:.3f}" for error in np.abs(errors).mean(axis=0)),
        )

    print_table(title, HEADER, (row(name, cases) for name, cases in groups))


def points():
    groups = (
        (name, [make(np.random.default_rng([8, seed])) for seed in range(count)])
        for name, make, count in (
            ("random self-similar sets", random_fractal, 12),
            ("random curves, surfaces and solids", random_manifold, 8),
        )
    )
    table("10,000 points", groups, neighbour_likelihood)


def maps():
    rng, orbits = np.random.default_rng(7), []
    for system in chaotic_maps.HELD_OUT.values():
        one_axis = len(system[1]) == 1
        states = chaotic_maps.orbit(system, N if one_axis else 300_000, rng)
        truth, slack = (1, 0) if one_axis else (chaotic_maps.deep_slope(states, 10), 0.03)
        orbits.append((standard(states[:N, 0]), truth, slack))
    groups = (
        (
            f"{noise:.0%} noise" if noise else "clean",
            [
                Case(x + noise * rng.normal(size=N), truth, slack=slack)
                for x, truth, slack in orbits
            ],
        )
        for noise in (0, 0.02, 0.05)
    )
    table("Maps, 10,000 values", groups, series_likelihood)


def flows():
    def cases(views):
        return [
            Case(x[:N], suite.deep_slope(name), slack=0.05) for name in FLOWS for x in views(name)
        ]

    groups = (
        ("clean", cases(lambda name: [suite.measured(name, i, 0.02)[0] for i in range(3)])),
        ("2% noise", cases(lambda name: [suite.measured(name, i, 0.02)[1] for i in range(3)])),
        ("state vectors", cases(lambda name: [suite.flow(name)[0]])),
    )
    table("Flows, 10,000 values", groups, series_likelihood)


def noise():
    def two_rhythms(n, rng):
        poles = rng.uniform(0.97, 0.998, 2) * np.exp(1j * rng.uniform(0.05, 1.5, 2))
        return lfilter([1], np.poly([*poles, *poles.conj()]).real, rng.normal(size=n + 3000))[3000:]

    def double_well(n, rng):
        x = np.ones(n)
        for t, kick in enumerate(rng.uniform(0.1, 0.25) * rng.normal(size=n - 1)):
            x[t + 1] = x[t] + 0.1 * (x[t] - x[t] ** 3) + kick
        return x

    kinds = {
        "two noisy rhythms": two_rhythms,
        "noise in a double well": double_well,
        "changing volatility": lambda n, g: np.exp(autoregression(g, n, 0.98)) * g.normal(size=n),
        "squared smooth noise": lambda n, g: low_passed(g, (n,), g.uniform(0.02, 0.3)) ** 2,
        "saturated smooth noise": lambda n, g: np.tanh(
            3 * standard(low_passed(g, (n,), g.uniform(0.02, 0.3)))
        ),
    }
    sizes = (500, 2000, N)

    def numbers(make, n):
        draws = (make(n, np.random.default_rng([7, n, seed])) for seed in range(10))
        return sum(estimate(x).verdict == "ok" for x in draws)

    rows = ((name, *(numbers(make, n) for n in sizes)) for name, make in kinds.items())
    header = ["Noise", *(f"N = {n:,}" for n in sizes)]
    print_table("Other noises wrongly called ok, of 10 runs", header, rows)


SECTIONS = {section.__name__: section for section in (points, maps, flows, noise)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; default all")
    options = parser.parse_args()
    for name in options.sections or SECTIONS:
        SECTIONS[name]()


if __name__ == "__main__":
    main()
