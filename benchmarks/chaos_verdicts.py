"""Verdicts on chaos and on its impostors: python -m benchmarks.chaos_verdicts [SEED].

The chaotic flows need dysts, as in `chaos_accuracy`. It takes six minutes. The thresholds were
set on other seeds than the default one.
"""

import sys
from collections import Counter

import numpy as np

import ergodica as eg
from benchmarks import chaos_suite as suite
from benchmarks import chaotic_maps, recordings
from benchmarks.chaos_accuracy import FURTHER
from benchmarks.impostors import IMPOSTORS, between, measured
from benchmarks.timing import print_table

VERDICTS = ("chaotic", "regular", "noise", "undetermined")
NOISES = (0, 0.02, 0.05, 0.1)


def length(rng):
    return round(between(rng, 500, 20_000))


def table(title, groups):
    def rows():
        total = Counter()
        for name, runs in groups:
            counts = Counter(eg.lyapunov(x, workers=1).verdict for x in runs)
            total += counts
            yield name, counts.total(), *(counts[verdict] for verdict in VERDICTS)
        yield "**All**", total.total(), *(total[verdict] for verdict in VERDICTS)

    print_table(title, ["Series", "Runs", *VERDICTS], rows())


def chaos(rng):
    maps = 2 * list(chaotic_maps.HELD_OUT.values())
    for noise in NOISES:
        flows = (suite.flow(name)[0][-length(rng) :, 1] for name in FURTHER)
        yield f"Flows, {noise:.0%} noise", (measured(x, rng, [noise]) for x in flows)
        orbits = (chaotic_maps.orbit(system, length(rng), rng)[:, 0] for system in maps)
        yield f"Maps, {noise:.0%} noise", (measured(x, rng, [noise]) for x in orbits)


def real():
    for name, x in recordings.load("laser", "sunspots", "Niño 3.4", "lynx", "geyser").items():
        yield name, [x]
    if folder := recordings.originals():
        yield "seizure EEG", eg.read(folder / "eeg-seizure.mat", column="all").values.T


if __name__ == "__main__":
    rng = np.random.default_rng(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
    impostors = (
        (name, [make(length(rng), rng) for _ in range(25)]) for name, make in IMPOSTORS.items()
    )
    table("Series that are not chaotic, of 500 to 20,000 values", impostors)
    table("Chaotic series, of 500 to 20,000 values", chaos(rng))
    table("Real recordings", real())
