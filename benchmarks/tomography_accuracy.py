"""The error of tomography alone, against the tuned kernel estimate's.

python -m benchmarks.tomography_accuracy [--seeds 10]
"""

import argparse

import numpy as np

import ergodica as eg
from benchmarks.noisy_maps import NOISY_HENON, YARDSTICKS, delay_points, hellinger, tuned_kde
from benchmarks.timing import print_table


def measure(system, n, seeds):
    """Mean errors of ours and the kernel estimate, then their masses outside the truth's 99.99%."""
    levels = np.sort(system.truth.ravel())
    outside = system.truth < levels[np.searchsorted(np.cumsum(levels), 1e-4)]
    runs = []
    for seed in range(seeds):
        x = system.sample(n, seed)
        density = eg.invariant_density(
            x, order=system.order, method="tomography", bins=system.bins, bounds=system.bounds
        )
        masses = density.mass, tuned_kde(delay_points(x, system.order)).mass(system.edges)
        runs.append(
            [hellinger(mass, system.truth) for mass in masses]
            + [mass[outside].sum() for mass in masses]
        )
    return np.mean(runs, axis=0)


def rows(seeds):
    ratios = []
    for name, system in (YARDSTICKS | {"noisy Hénon, order 2": NOISY_HENON}).items():
        results = [measure(system, n, seeds) for n in (150, 400)] + [
            measure(system, 5000, max(seeds // 5, 1))
        ]
        ratios.append([ours / kernel for ours, kernel, *_ in results])
        error, _, *spread = results[1]
        yield name, f"{error:.4f}", *(f"{r:.2f}" for r in ratios[-1]), *(f"{s:.2%}" for s in spread)
    means = np.exp(np.log(ratios[: len(YARDSTICKS)]).mean(axis=0))
    yield "geometric mean at order 1", "", *(f"{mean:.2f}" for mean in means), "", ""


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=10)
    header = [
        "system",
        "error at 400",
        "ratio at 150",
        "at 400",
        "at 5,000",
        "mass outside",
        "the kernel estimate's",
    ]
    print_table(
        "Squared Hellinger error, and its ratio to the tuned kernel estimate's",
        header,
        rows(parser.parse_args().seeds),
    )


if __name__ == "__main__":
    main()
