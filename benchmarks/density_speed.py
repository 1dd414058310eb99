"""The time of the default density on one core, beside scikit-learn's mixture search with BIC."""

import argparse
from functools import partial

from threadpoolctl import threadpool_limits

import ergodica as eg
from benchmarks import recordings
from benchmarks.noisy_maps import NOISY_HENON, YARDSTICKS, bic_mixture, delay_points
from benchmarks.timing import best_time, print_table

ours = partial(eg.invariant_density, workers=1)


def order_one(names):
    for name in names:
        series = YARDSTICKS[name].sample(100_000, 1000)
        for n in (400, 10_000, 100_000):
            own = best_time(partial(ours, series[:n], order=1))
            peer = best_time(partial(bic_mixture, delay_points(series[:n])))
            yield name, f"{n:,}", own, peer, f"{peer / own:.1f}"


def other_calls():
    henon, tent = NOISY_HENON.sample(10_000, 1000), YARDSTICKS["tent"].sample(1_000_000, 1000)
    calls = {
        "order chosen, 400 values of the noisy tent map": partial(ours, tent[:400]),
        "order chosen, 100,000 values of it": partial(ours, tent[:100_000]),
        "order chosen, 1,000,000 values of it": partial(ours, tent),
        "order 2, 10,000 values of the noisy Hénon map": partial(ours, henon, order=2),
        "order 3, the same": partial(ours, henon, order=3),
        "10,000 Lorenz states": partial(ours, eg.generate("lorenz", 10_000, rng=0)),
    }
    calls["order chosen, the laser"] = partial(ours, recordings.laser())
    return ((name, best_time(call)) for name, call in calls.items())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full", action="store_true", help="all six noisy maps")
    # The linear map is the mixture's fastest case, and the two-valued map our slowest.
    names = list(YARDSTICKS) if parser.parse_args().full else ["linear", "two-valued"]
    warm_up = YARDSTICKS["two-valued"].sample(200, 0)
    ours(warm_up)
    bic_mixture(delay_points(warm_up))
    with threadpool_limits(1):
        header = ["System", "Values", "ergodica, s", "Mixture with BIC, s", "Times faster"]
        print_table("The default density of order 1", header, order_one(names))
        print_table("Other default densities", ["Call", "Seconds"], other_calls())


if __name__ == "__main__":
    main()
