"""The accuracy of the default density, beside its peers, on known systems and real series."""

import argparse

import numpy as np
from scipy import stats

import ergodica as eg
from benchmarks import recordings
from benchmarks.noisy_maps import (
    NOISY_HENON,
    SMOOTH_PEERS,
    UNTUNED,
    YARDSTICKS,
    delay_points,
    hellinger,
    peer_errors,
)
from benchmarks.timing import print_table

TRAINING_SHARE = 0.6


def errors(system, n, seeds):
    """Return the mean error of each peer, of tomography alone and of the default."""
    runs = []
    for seed in seeds:
        x = system.sample(n, seed)
        runs.append(peer_errors(system, x))
        for method in ("tomography", "auto"):
            density = eg.invariant_density(
                x, order=system.order, method=method, bins=system.bins, bounds=system.bounds
            )
            runs[-1][method] = hellinger(density.mass, system.truth)
    return {name: float(np.mean([run[name] for run in runs])) for name in runs[0]}


def error_table(title, cases, seeds):
    """Print the errors on (name, system, length) cases."""
    peers = [*SMOOTH_PEERS, *["Markov model"] * (cases[0][1].order == 1)]

    def rows():
        ratios = []
        for name, system, n in cases:
            found = errors(system, n, seeds)
            best = min(found[peer] for peer in peers)
            ratios.append((found["tomography"] / found["Tuned KDE"], found["auto"] / best))
            figures = [f"{found[key]:.4f}" for key in (*peers, "tomography", "auto")]
            yield name, *figures, *(f"{ratio:.2f}" for ratio in ratios[-1])
        means = stats.gmean(ratios)
        yield "geometric mean", *[""] * (len(peers) + 2), *(f"{mean:.2f}" for mean in means)

    header = ["System", *peers, "Tomography", "Default"]
    header += ["Tomography / tuned KDE", "Default / best peer"]
    print_table(f"{title}, {len(seeds)} seeds", header, rows())


def maps(systems, title, n):
    cases = [(name, system, n) for name, system in systems.items()]
    return lambda seeds: error_table(f"{title}, {n:,} values", cases, seeds)


def order_two(seeds):
    cases = [(f"{n:,} values", NOISY_HENON, n) for n in (400, 2000)]
    error_table("Noisy Hénon map at order 2", cases, seeds)


def support(seeds):
    def rows():
        for name, system in YARDSTICKS.items():
            shares = []
            for seed in seeds:
                density = eg.invariant_density(system.sample(400, seed), order=1)
                run = eg.simulate(density.chain, 200_000, rng=seed)
                shares.append(system.outside_share(run))
            yield name, f"{np.mean(shares):.2%}", f"{max(shares):.2%}"

    title = f"Simulated steps outside the true 99.99% region, 400 values, {len(seeds)} seeds"
    print_table(title, ["System", "Mean", "Worst seed"], rows())


def real_series():
    named = recordings.load("geyser", "lynx", "laser")
    laser, inner = named["laser"], named["laser"][1:-1]
    peaks = inner[(inner > laser[:-2]) & (inner >= laser[2:])]
    return named | {"laser peaks": peaks} | recordings.load("Niño 3.4", "sunspots")


def autoregression_score(training, held_out, order):
    fitted, scored = delay_points(training, order), delay_points(held_out, order)
    design = np.column_stack((np.ones(len(fitted)), fitted[:, :-1]))
    coefficients = np.linalg.lstsq(design, fitted[:, -1])[0]
    noise = (fitted[:, -1] - design @ coefficients).std()
    means = coefficients[0] + scored[:, :-1] @ coefficients[1:]
    return stats.norm.logpdf(scored[:, -1], means, noise).mean()


def real(_seeds):
    def rows():
        firsts = []
        for name, x in real_series().items():
            training, held_out = np.split(x, [int(TRAINING_SHARE * len(x))])
            ours = eg.log_score(eg.invariant_density(training, order=1), held_out)
            peers = [
                fit(delay_points(training)).log_score(held_out) for fit in SMOOTH_PEERS.values()
            ]
            firsts.append([ours, *(ours - peer for peer in peers)])
            chosen = eg.invariant_density(training)
            score = eg.log_score(chosen, held_out)
            lead = score - autoregression_score(training, held_out, chosen.order)
            yield name, *figures(firsts[-1]), chosen.order, *figures([score, lead])
        yield "mean", *figures(np.mean(firsts, axis=0)), "", "", ""

    def figures(numbers):
        return [f"{numbers[0]:.3f}", *(f"{lead:+.3f}" for lead in numbers[1:])]

    header = ["Series", "Order 1", *(f"Lead over {name}" for name in SMOOTH_PEERS)]
    header += ["Order chosen", "Score", "Lead over autoregression"]
    print_table("Held-out log scores of real series, nats a value", header, rows())


# Each section, with its usual number of seeds.
SECTIONS = {
    "400": (maps(YARDSTICKS, "Six noisy maps", 400), 10),
    "150": (maps(YARDSTICKS, "Six noisy maps", 150), 8),
    "5000": (maps(YARDSTICKS, "Six noisy maps", 5000), 3),
    "untuned": (maps(UNTUNED, "Six further maps", 400), 6),
    "order2": (order_two, 4),
    "support": (support, 5),
    "real": (real, 1),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; default all")
    parser.add_argument("--seeds", type=int, help="in place of each section's own number")
    parser.add_argument("--first-seed", type=int, default=1000)
    arguments = parser.parse_args()
    for name in arguments.sections or SECTIONS:
        section, count = SECTIONS[name]
        section(range(arguments.first_seed, arguments.first_seed + (arguments.seeds or count)))


if __name__ == "__main__":
    main()
