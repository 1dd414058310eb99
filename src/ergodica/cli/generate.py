"""`ergodica generate`."""

from typing import Any

import click

import ergodica as eg
from ergodica.cli import options
from ergodica.cli.output import Output


@click.command("generate", short_help="Make a series from a system with known answers.")
@click.argument("system")
@click.option("--steps", type=int, default=10_000, show_default=True, help="Number of rows.")
@options.seed_option
@click.option("--noise", type=float, help="Dynamical noise: a standard deviation for each step.")
@click.option(
    "--measurement-noise", type=float, default=0.0, help="A share of the spread: 0.05 for 5%."
)
@click.option("--step", type=float, help="For flows, the time between samples.")
@options.values_outputs
def command(system: str, steps: int, seed: int, out: Output, **choices: Any) -> None:
    """Print states of SYSTEM, one row each.

    Series: henon, ikeda, logistic, tent, noisy-map, lorenz, rossler, mackey-glass. Sets of points:
    cantor, weighted-cantor, sierpinski, pyramid, normal1, normal2, normal3.

    \b
    Examples:
      ergodica generate henon --steps 5000 --measurement-noise 0.05 > henon.txt
      ergodica generate sierpinski --output points.npy --plot points.png
    """
    out.check()
    states = eg.generate(system, steps, rng=seed, **choices)
    known = eg.SYSTEMS[system.lower()]
    out.emit(states, system=system, dimension=known.dimension, exponent=known.exponent)
    out.write(states)
