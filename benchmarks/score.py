"""Score this checkout on every suite, in one table.

python -m benchmarks.score [--quick] [SUITE ...]

It needs the extra `benchmarks`. `--quick` takes a few minutes, on a fixed part of each suite:
compare its figures only with other quick ones. The first run also integrates the flows, which are
then kept in the temporary folder.
"""

import argparse
import contextlib
import io
import os
import sys
import time
from dataclasses import dataclass

import numpy as np
from scipy import stats

import ergodica as eg
from benchmarks import (
    chaos_suite,
    coupling_suite,
    forecast_suite,
    lab_suite,
    noisy_maps,
    paper_table,
    recordings,
    risk_suite,
    short_suite,
)
from benchmarks.timing import print_table


@dataclass(frozen=True)
class Part:
    """Which of a suite's cases to score."""

    quick: bool
    first_seed: int = 0

    def seeds(self, full, quick):
        return range(self.first_seed, self.first_seed + (quick if self.quick else full))

    @property
    def flows(self):
        return chaos_suite.NAMES[:: 8 if self.quick else 1]


def joined(numbers, style):
    return " / ".join(format(number, style) for number in numbers)


def forecast(part):
    named = dict(list(forecast_suite.series().items())[:: 2 if part.quick else 1])
    means = forecast_suite.compare(forecast_suite.ergodica, named)
    source = "original recordings" if recordings.originals() else "packaged series"
    yield f"loss over an autoregression's, one step / twelve ({source})", joined(means, ".3f")


def horizon(part):
    yield "Lyapunov times that a forecast holds", f"{chaos_suite.forecast(part.flows):.2f}"


def exponent(part):
    close, wrong = chaos_suite.exponent(part.flows)
    yield "within 20%, clean / noisy", joined(close, ".0%")
    yield "off by a factor of 2", joined(wrong, ".0%")


def dimension(part):
    given, covering, error, width = chaos_suite.dimension(part.flows)
    yield "ok, clean / noisy / states", joined(given, ".0%")
    yield "intervals that cover", joined(covering, ".0%")
    yield "mean error", joined(error, ".2f")
    yield "median width", joined(width, ".2f")


def lab(part):
    for name, share in lab_suite.verdicts(part.seeds(200, 16)).items():
        yield name, f"{share:.1%}"


def short(part):
    entries = short_suite.series(every=100 if part.quick else 25)
    loss, held = short_suite.score(short_suite.ergodica, entries)
    yield "loss", f"{loss:.3f}"
    yield "80% intervals held", f"{held:.0%}"


def risk(part):
    factors, coverage = risk_suite.score(part.seeds(80, 8))
    yield "factor by which a share is off, within / beyond the record", joined(factors, ".2f")
    yield "intervals that cover", joined(coverage, ".0%")


def coupling(part):
    shares = coupling_suite.score(part.seeds(300, 45))
    yield "links found / falsely claimed / the same, in the worst kind", joined(shares, ".0%")


def denoising(part):
    yield "decibels gained, mean / least", joined(lab_suite.denoising(part.seeds(100, 8)), ".1f")


def paper(part):
    for size in paper_table.SIZES[: 1 if part.quick else None]:
        errors = [
            [
                abs(paper_table.estimate(points, method) - eg.SYSTEMS[name].dimension)
                for method in paper_table.METHODS
            ]
            for name in paper_table.PAPER
            for points in (eg.generate(name, size, rng=seed) for seed in part.seeds(5, 1))
        ]
        yield f"mean error at {size:,} points, LRF / GMM", joined(np.mean(errors, axis=0), ".4f")


def density(part):
    def errors(system, seed):
        # The manual's tables start at seed 1,000.
        x = system.sample(400, 1000 + seed)
        options = {"order": system.order, "bins": system.bins, "bounds": system.bounds}
        masses = [
            eg.invariant_density(x, method=method, **options).mass
            for method in ("tomography", "auto")
        ]
        masses.append(noisy_maps.tuned_kde(noisy_maps.delay_points(x)).mass(system.edges))
        return [noisy_maps.hellinger(mass, system.truth) for mass in masses]

    for title, systems, seeds in (
        ("six noisy maps", noisy_maps.YARDSTICKS, part.seeds(10, 1)),
        ("six maps not used in tuning", noisy_maps.UNTUNED, part.seeds(6, 1)),
    ):
        means = np.array(
            [np.mean([errors(each, seed) for seed in seeds], axis=0) for each in systems.values()]
        )
        ratios = stats.gmean(means[:, :2] / means[:, 2:])
        yield f"error over a tuned KDE's, tomography / default: {title}", joined(ratios, ".2f")


SUITES = {
    suite.__name__: suite
    for suite in (
        *(forecast, horizon, exponent, dimension, lab, short),
        *(risk, coupling, denoising, paper, density),
    )
}
# Suites that score a call which the library may not have.
NEEDS = {"risk": "exceedance", "coupling": "coupling", "denoising": "denoise"}


def rows(names, part, verbose=False):
    """Each suite's figures, with the processor seconds that it took beside the first."""
    for name in names:
        if name in NEEDS and not hasattr(eg, NEEDS[name]):
            yield name, f"not scored: there is no `ergodica.{NEEDS[name]}`", "", ""
            continue
        start = time.process_time()
        with contextlib.redirect_stdout(sys.stderr if verbose else io.StringIO()):
            figures = list(SUITES[name](part))
        yield name, *figures[0], f"{time.process_time() - start:.0f}"
        yield from (("", *figure, "") for figure in figures[1:])


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)}; default all")
    parser.add_argument("--quick", action="store_true", help="score a part of each suite")
    parser.add_argument("--first-seed", type=int, default=0, help="for cases not used in tuning")
    parser.add_argument("--recordings", metavar="FOLDER", help="originals, in place of stand-ins")
    parser.add_argument("--verbose", action="store_true", help="list every case on stderr")
    options = parser.parse_args(arguments)
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"no suite is called {', '.join(sorted(unknown))}")
    if options.recordings:
        os.environ[recordings.VARIABLE] = options.recordings
    print_table(
        "Scores on a part of each suite" if options.quick else "Scores",
        ["Suite", "Figure", "Score", "CPU seconds"],
        rows(options.suites or SUITES, Part(options.quick, options.first_seed), options.verbose),
    )


if __name__ == "__main__":
    main()
