"""Accuracy of the largest exponent on published flows: python -m benchmarks.chaos_accuracy.

It needs dysts and `chaos_suite`, which integrates each flow once, for about five
seconds, and computes its exponents from the equations. The rest takes three minutes.
The first coordinates of the flows were used in tuning; no other row was.
"""

import numpy as np

import ergodica as eg
from benchmarks import chaos_suite as suite
from benchmarks import chaotic_maps
from benchmarks.impostors import measured
from benchmarks.timing import print_table

N = 10_000
# Further dissipative flows of dysts, chosen by their equations' exponents alone: the largest is
# over 0.003 a sample, and another is 0, which shows that the integration holds.
FURTHER = """
Arneodo Chen Chua Finance GlycolyticOscillation Hadley HastingsPowell HyperBao HyperJha HyperPang
HyperRossler HyperXu HyperYangChen JerkCircuit Lorenz LorenzBounded LuChen MooreSpiegel PehlivanWei
QiChen RayleighBenard Rossler Sakarya SanUmSrisuchinwong SprottB SprottD SprottF SprottH SprottJ
SprottK SprottM SprottO SprottQ SprottS Thomas WangSun YuWang ZhouChen
""".split()  # noqa: SIM905


def scores(cases):
    """The shares given, within 20%, off by a factor of 2 and covered, and the intervals' width."""
    found = [(eg.lyapunov(data[:N], workers=1), truth) for data, truth in cases]
    given = [(each, truth) for each, truth in found if each.value is not None]
    ratios = np.array([each.value / truth for each, truth in given])
    shares = (
        len(given) / len(found),
        np.sum(np.abs(ratios - 1) < 0.2) / len(found),
        np.sum((ratios < 0.5) | (ratios > 2)) / len(found),
        np.mean([each.interval[0] <= truth <= each.interval[1] for each, truth in given]),
    )
    width = np.median([each.interval[1] / each.value - 1 for each, _ in given if each.value])
    return len(found), *(f"{share:.0%}" for share in shares), f"±{width:.0%}"


def rows():
    groups = (
        ("Flows, first coordinate (tuning)", suite.NAMES, 0),
        ("Further flows, first coordinate (tuning)", FURTHER, 0),
        ("Flows, second coordinate", suite.NAMES, 1),
        ("Further flows, second coordinate", FURTHER, 1),
    )
    for title, names, column in groups:
        for noisy, noise in enumerate(("none", "2%")):
            cases = ((suite.measured(n, column, 0.02)[noisy], suite.flow(n)[1][0]) for n in names)
            yield title, noise, *scores(cases)
    states = ((suite.flow(name)[0], suite.flow(name)[1][0]) for name in FURTHER)
    yield "Further flows, state vectors", "none", *scores(states)
    rng = np.random.default_rng(0)
    maps = [
        (chaotic_maps.orbit(system, N, rng)[:, 0], chaotic_maps.exponent(system))
        for system in chaotic_maps.HELD_OUT.values()
    ]
    for noise, name in ((0, "none"), (0.02, "2%"), (0.1, "10%")):
        yield "Maps", name, *scores((measured(x, rng, [noise]), truth) for x, truth in maps)


if __name__ == "__main__":
    header = ["Series", "Noise", "Count", "Given", "Within 20%", "Off by 2x", "Covered", "Interval"]
    print_table("The largest exponent, from 10,000 samples", header, rows())
