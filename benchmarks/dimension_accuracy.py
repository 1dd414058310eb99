"""How near `correlation_dimension` comes to known answers, and how often it is fooled by noise.

python -m benchmarks.dimension_accuracy [SECTION ...] [--seeds N] [--first-seed S]
"""

import argparse

import numpy as np
from scipy.spatial import KDTree

import ergodica as eg
from benchmarks import known_dimensions as known
from benchmarks import recordings as recorded
from benchmarks.known_dimensions import built_in
from benchmarks.timing import print_table

HENON, NOISY_HENON = built_in("henon", 0), built_in("henon", 0, measurement_noise=0.05)
# The source, its length, the accepted dimension and the error aimed at.
CLEAN_SERIES = {
    "Hénon": (HENON, 10_000, 1.21, 0.04),
    "Lorenz, step 0.05": (built_in("lorenz", 0), 20_000, 2.06, 0.06),
    "Lorenz, step 0.005": (built_in("lorenz", 0, step=0.005), 20_000, 2.06, 0.12),
    "limit cycle": (known.limit_cycle, 10_000, 1, 0.05),
    "two-torus": (known.two_torus, 10_000, 2, 0.1),
} | {
    name: (built_in(name, 0), 10_000, eg.SYSTEMS[name].dimension, 0.1)
    for name in ("logistic", "tent", "ikeda", "mackey-glass", "rossler")
}


def estimate(data, **options):
    return eg.correlation_dimension(data, workers=1, **options)


def samples(source, n, seeds):
    return [source(n, np.random.default_rng([seed, n])) for seed in seeds]


def value_of(result):
    return np.nan if result.value is None else result.value


def covers(result, truth):
    return result.interval is not None and result.interval[0] <= truth <= result.interval[1]


def neighbour_likelihood(points, k=20):
    """Levina and Bickel's estimate, with the inverses averaged and ties removed."""
    points = np.unique(points.reshape(len(points), -1), axis=0)
    distances = KDTree(points).query(points, k + 1)[0][:, 1:]
    with np.errstate(divide="ignore", invalid="ignore"):
        return 1 / np.log(distances[:, -1:] / distances[:, :-1]).mean()


def nolds_dimension(points):
    """nolds takes scalars only, so it is given row numbers, their distance and its usual radii."""
    import nolds

    points = points.reshape(len(points), -1)
    spread = np.sqrt(points.var(axis=0).mean())
    return nolds.corr_dim(
        np.arange(len(points)),
        1,
        rvals=nolds.logarithmic_r(0.1 * spread, 0.5 * spread, 1.03),
        dist=lambda rows, row: np.linalg.norm(points[rows[:, 0]] - points[row[0]], axis=1),
        fit="poly",
    )


def point_table(title, sets, n, seeds, with_nolds=False):
    methods = {
        "auto": lambda points: value_of(estimate(points, dim=1)),
        "LRF": lambda points: value_of(estimate(points, dim=1, method="lrf")),
        "GMM": lambda points: value_of(estimate(points, dim=1, method="gmm")),
        "neighbour likelihood": neighbour_likelihood,
    }

    def rows():
        table = []
        for name, (source, truth) in sets.items():
            drawn = samples(source, n, seeds)
            errors = [np.mean([abs(how(x) - truth) for x in drawn]) for how in methods.values()]
            table.append(errors + ([abs(nolds_dimension(drawn[0]) - truth)] if with_nolds else []))
            yield name, f"{truth:.4f}", *(f"{error:.4f}" for error in table[-1])
        yield "**mean**", "", *(f"**{error:.4f}**" for error in np.mean(table, axis=0))

    header = ["Set", "D2", *methods, *["nolds (one sample)"] * with_nolds]
    print_table(f"{title}, {n:,} points: mean absolute error", header, rows())


def paper(seeds):
    point_table("The paper's sets", known.PAPER_SETS, 10_000, seeds, with_nolds=True)


def large(seeds):
    point_table("The paper's sets", known.PAPER_SETS, 100_000, seeds)


def others(seeds):
    point_table("Other self-similar sets", known.SELF_SIMILAR, 10_000, seeds)
    point_table("Smooth surfaces", known.SURFACES, 10_000, seeds)


def summary(results, truth, aim):
    values = np.array([result.value for result in results if result.value is not None])
    errors = abs(values - truth)
    if not len(values):
        return f"0/{len(results)}", "", "", "", ""
    return (
        f"{len(values)}/{len(results)}",
        f"{values.mean():.3f}",
        f"{errors.max():.3f}",
        f"{(errors <= aim).sum()} within {aim}",
        sum(covers(result, truth) for result in results),
    )


SUMMARY = ["ok", "Mean", "Worst error", "Runs", "Intervals covering"]


def series(seeds):
    def rows():
        for name, (source, n, truth, aim) in CLEAN_SERIES.items():
            results = [estimate(x) for x in samples(source, n, seeds)]
            entropy = np.median(
                [result.entropy for result in results if result.entropy is not None]
            )
            yield name, f"{n:,}", truth, *summary(results, truth, aim), f"{entropy:.3f}"

    print_table("One coordinate", ["System", "N", "D2", *SUMMARY, "K2 a sample"], rows())


def flows(seeds):
    def rows():
        for name, n, aim in (("lorenz", 20_000, 0.06), ("rossler", 10_000, 0.1)):
            truth = eg.SYSTEMS[name].dimension
            for seen, column in (("y", 1), ("z", 2), ("state vectors", slice(None))):
                results = [estimate(x) for x in samples(built_in(name, column), n, seeds)]
                yield f"{name}, {seen}", f"{n:,}", truth, *summary(results, truth, aim)

    print_table("Other views of the flows", ["System", "N", "D2", *SUMMARY], rows())


def typed(seeds):
    def two_sines(ratio, seed):
        rng = np.random.default_rng([seed, round(100 * ratio)])
        phase = 0.05 * rng.integers(1, 20) * np.arange(rng.choice([5000, 10_000, 20_000]))
        return np.sin(phase) + rng.choice([0.5, 0.7, 1]) * np.sin(ratio * phase)

    def sine(seed):
        rng = np.random.default_rng(seed)
        period = rng.integers(30, 100) + rng.choice([0.1, 0.3, 0.7, 0.9])
        return np.sin(2 * np.pi * np.arange(10_000) / period)

    def rows():
        ratios = {"φ": (1 + 5**0.5) / 2, "√2": 2**0.5, "√3": 3**0.5, "e": np.e, "π": np.pi}
        for name, ratio in ratios.items():
            results = [estimate(two_sines(ratio, seed)) for seed in seeds]
            yield f"k = {name}", *summary(results, 2, 0.1)
        yield "one sine, period such as 37.7", *summary([estimate(sine(s)) for s in seeds], 1, 0.01)

    print_table("sin wt + a sin kwt, with round w and a", ["Series", *SUMMARY], rows())


def measured(seeds):
    def rows():
        for name, source, share, rounded in (
            ("5% noise", NOISY_HENON, 0.05, False),
            ("8 bits", HENON, 0, True),
            ("5% noise and 8 bits", NOISY_HENON, 0.05, True),
        ):
            drawn = samples(source, 10_000, seeds)
            drawn = [known.eight_bits(x) for x in drawn] if rounded else drawn
            results = [estimate(x) for x in drawn]
            levels = [
                np.hypot(share * x.std() / np.hypot(1, share), rounded / 12**0.5) for x in drawn
            ]
            ratios = np.array([result.noise or 0 for result in results]) / levels
            yield name, *summary(results, 1.21, 0.08), f"{ratios.min():.2f} to {ratios.max():.2f}"

    print_table(
        "Hénon as measured, 10,000 values", ["Damage", *SUMMARY, "Noise found / true"], rows()
    )


def intervals(seeds):
    exact_series = {
        name: (CLEAN_SERIES[name][0], CLEAN_SERIES[name][2])
        for name in ("limit cycle", "two-torus", "logistic", "tent")
    }
    groups = {
        "the paper's sets": (known.PAPER_SETS, 1),
        "other self-similar sets": (known.SELF_SIMILAR, 1),
        "smooth surfaces": (known.SURFACES, 1),
        **{f"{name}, as a series": ({name: case}, None) for name, case in exact_series.items()},
    }

    def row(name, runs):
        covered, widths = np.array([run for run in runs if run]).T
        return (
            name,
            f"{len(widths)}/{len(runs)}",
            f"{covered.mean():.0%}",
            f"{np.median(widths):.1%}",
        )

    def rows():
        everything = []
        for name, (sets, dim) in groups.items():
            runs = [
                result.value and (covers(result, truth), np.ptp(result.interval) / result.value)
                for source, truth in sets.values()
                for result in (estimate(x, dim=dim) for x in samples(source, 5000, seeds))
            ]
            everything += runs
            yield row(name, runs)
        yield row("**all**", everything)

    print_table("95% intervals at N = 5,000", ["Data", "ok", "Covering", "Median width"], rows())


def noise(seeds):
    sizes = (500, 2000, 20_000)

    def rows():
        table = []
        for name, source in known.NOISES.items():
            table.append(
                [sum(estimate(x).verdict == "ok" for x in samples(source, n, seeds)) for n in sizes]
            )
            yield name, *table[-1]
        yield f"**all, of {len(table) * len(seeds)}**", *np.sum(table, axis=0).tolist()

    header = ["Noise", *(f"N = {n:,}" for n in sizes)]
    print_table(f"Noise wrongly called ok, of {len(seeds)} runs", header, rows())


def recordings(_):
    def rows():
        laser = recorded.laser()
        named = {"laser": laser, "laser × 1e-6": laser * 1e-6, "laser + 1e10": laser + 1e10}
        named |= recorded.load("geyser", "lynx", *recorded.ORIGINALS)
        if folder := recorded.originals():
            named |= {name: eg.read(folder / name) for name in ("oscilloscope.csv", "speech.wav")}
        for name, x in named.items():
            result = estimate(x)
            found = result.value and "{:.3f} ({:.2f} to {:.2f})".format(
                result.value, *result.interval
            )
            yield name, f"{len(x):,}", result.verdict, found or ""

    print_table("Real recordings", ["Recording", "N", "Verdict", "D2"], rows())


SECTIONS = {
    section.__name__: section
    for section in (
        paper,
        large,
        others,
        series,
        flows,
        typed,
        measured,
        intervals,
        noise,
        recordings,
    )
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; default all")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=1000)
    options = parser.parse_args()
    for name in options.sections or SECTIONS:
        SECTIONS[name](range(options.first_seed, options.first_seed + options.seeds))


if __name__ == "__main__":
    main()
