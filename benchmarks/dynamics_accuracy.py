"""Accuracy of what follows from the default density: python -m benchmarks.dynamics_accuracy."""

import argparse
from dataclasses import replace

import numpy as np
from scipy.special import entr, rel_entr

import ergodica as eg
from benchmarks.density_accuracy import real_series
from benchmarks.noisy_maps import YARDSTICKS, NoisyMap
from benchmarks.timing import print_table

LAGS = HORIZONS = (1, 2, 5)


def _map(f, slope, noise, bounds):
    return NoisyMap(lambda x: [(1, f(x), noise)], bounds, slope=slope)


def _logistic(x):
    return 3.8 * np.clip(x, 0.02, 0.98) * (1 - np.clip(x, 0.02, 0.98))


# Where a map is held flat, far out, to keep the orbit in, its slope is that of the plain map.
SLOPED_MAPS = {
    "Gauss map": YARDSTICKS["Gauss map"],
    "linear": YARDSTICKS["linear"],
    "tent": replace(YARDSTICKS["tent"], slope=lambda x: 1.7 + 0 * x),
    "logistic 3.8": _map(_logistic, lambda x: 3.8 * (1 - 2 * x), 0.01, (0, 1.05)),
    "0.9 cos 2.5x": _map(
        lambda x: 0.9 * np.cos(2.5 * x), lambda x: 2.25 * np.sin(2.5 * x), 0.08, (-1.4, 1.4)
    ),
    "sin 8x": _map(lambda x: np.sin(8 * x), lambda x: 8 * np.cos(8 * x), 0.1, (-1.6, 1.6)),
    "cusp": _map(
        lambda x: 0.9 - 1.7 * np.sqrt(abs(x)), lambda x: 0.85 / np.sqrt(abs(x)), 0.03, (-1.1, 1.1)
    ),
    "jump": _map(lambda x: 1.7 * x - 0.9 * np.sign(x), lambda x: 1.7 + 0 * x, 0.02, (-1.1, 1.1)),
}


def _error_cells(estimates, truth):
    errors = np.array(estimates) - truth
    given = errors[~np.isnan(errors)]
    sizes = (given.mean(), np.abs(given).max()) if len(given) else (np.nan, np.nan)
    return [f"{truth:.4f}", *(f"{size:z.4f}" for size in sizes), f"{len(given)}/{len(errors)}"]


def noisy_exponents(seeds):
    def rows():
        for name, system in SLOPED_MAPS.items():
            models = (eg.invariant_density(system.sample(2000, seed)) for seed in range(seeds))
            found = [eg.lyapunov_exponents(model)[0] for model in models]
            yield [name, *_error_cells(found, system.exponent())]

    header = ["Map", "Mean of ln abs(f′)", "Mean error", "Largest error", "Given"]
    print_table("Exponents of noisy maps, 2,000 values", header, rows())


def noiseless_exponents(seeds):
    def rows():
        for name in ("logistic", "tent", "henon", "ikeda", "lorenz", "rossler", "mackey-glass"):
            system, found, orders = eg.SYSTEMS[name], [], set()
            for seed in range(seeds):
                model = eg.invariant_density(eg.generate(name, 5000, rng=seed)[:, 0])
                orders.add(model.order)
                found.append(eg.lyapunov_exponents(model)[0] / (model.delay * (system.step or 1)))
            yield [name, ", ".join(map(str, sorted(orders))), *_error_cells(found, system.exponent)]

    header = ["System", "Order", "Largest exponent", "Mean error", "Largest error", "Given"]
    print_table("Exponents without noise, 5,000 values; flows per time unit", header, rows())


def true_information(system):
    """The mutual information at each of LAGS, then the entropy rate, by quadrature."""
    past = system.fine_truth.sum(axis=1, keepdims=True)
    moves = system.fine_truth / np.maximum(past, 1e-300)
    joints = (past * np.linalg.matrix_power(moves, lag) for lag in LAGS)
    information = [rel_entr(j, np.maximum(past * j.sum(axis=0), 1e-300)).sum() for j in joints]
    width = np.ptp(system.bounds) / len(past)
    return np.array([*information, (past * entr(moves)).sum() + np.log(width)])


def information(seeds):
    def rows():
        for name, system in YARDSTICKS.items():
            truth, errors = true_information(system), []
            for seed in range(seeds):
                model = eg.invariant_density(system.sample(2000, seed))
                found = [eg.mutual_information(model, lag) for lag in LAGS]
                errors.append([*found, eg.entropy_rate(model)] - truth)
            cells = zip(truth, np.mean(errors, axis=0), np.abs(errors).max(axis=0), strict=True)
            yield [name, *("{:.3f}, {:+.3f}, {:.3f}".format(*cell) for cell in cells)]

    header = ["Map", *(f"Mutual information, lag {lag}" for lag in LAGS), "Entropy rate"]
    print_table("Information, 2,000 values: truth, mean error, largest error", header, rows())


def interval_coverage(seeds):
    def rows():
        for name in ("linear", "Gauss map"):
            system, held = SLOPED_MAPS[name], []
            truths = [system.exponent(), *true_information(system)[[0, -1]]]
            for seed in range(seeds):
                model = eg.invariant_density(system.sample(500, seed), order=1)
                summary = eg.summarise_dynamics(model, resamples=16)
                found = summary.exponents[0], {"step": summary.mutual_information}
                intervals = [each["step"].interval for each in (*found, summary.entropy_rate)]
                held.append([i and i[0] < t < i[1] for i, t in zip(intervals, truths, strict=True)])
            yield [
                name,
                *(f"{sum(map(bool, column))}/{seeds}" for column in zip(*held, strict=True)),
            ]

    header = ["Map", "Exponent", "Mutual information", "Entropy rate"]
    print_table("95% intervals that hold the truth, 500 values", header, rows())


def forecast_coverage(_):
    def rows():
        pooled = []
        for name, x in real_series().items():
            split = round(0.6 * len(x))
            model = eg.invariant_density(x[:split])
            ends = np.arange(split, len(x) - HORIZONS[-1] * model.delay + 1)
            held = []
            for end in np.random.default_rng(0).permutation(ends)[:300]:
                low, high = eg.forecast(model, x[:end], HORIZONS[-1]).interval
                outcomes = x[end - 1 + model.delay :: model.delay][: HORIZONS[-1]]
                held.append(((low <= outcomes) & (outcomes <= high))[np.subtract(HORIZONS, 1)])
            pooled += held
            yield [name, model.order, len(held), *(f"{s:.1%}" for s in np.mean(held, axis=0))]
        yield ["**all**", "", len(pooled), *(f"{s:.1%}" for s in np.mean(pooled, axis=0))]

    header = ["Series", "Order", "Forecasts", *(f"Step {step}" for step in HORIZONS)]
    print_table("Outcomes inside 90% intervals, trained on the first 60%", header, rows())


PARTS = {
    "noisy": (noisy_exponents, 10),
    "noiseless": (noiseless_exponents, 3),
    "information": (information, 10),
    "coverage": (forecast_coverage, 1),
    "intervals": (interval_coverage, 10),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--seeds", type=int, help="in place of each part's own number")
    options = parser.parse_args()
    for part in options.only:
        measure, seeds = PARTS[part]
        measure(options.seeds or seeds)
