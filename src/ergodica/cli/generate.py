"""`ergodica generate`."""

from pathlib import Path

import click

import ergodica as eg
from ergodica.cli.options import json_option, plot_option, seed_option, values_output_option
from ergodica.cli.output import check_outputs, emit_values, write_plot


@click.command("generate", short_help="Make a series from a system with known answers.")
@click.argument("system")
@click.option("--steps", type=int, default=10_000, show_default=True, help="Number of rows.")
@seed_option
@click.option("--noise", type=float, help="Dynamical noise: a standard deviation for each step.")
@click.option(
    "--measurement-noise", type=float, default=0.0, help="A share of the spread: 0.05 for 5%."
)
@click.option("--step", type=float, help="For flows, the time between samples.")
@values_output_option
@plot_option
@json_option
def command(
    system: str,
    steps: int,
    seed: int,
    noise: float | None,
    measurement_noise: float,
    step: float | None,
    output: Path | None,
    plot: Path | None,
    as_json: bool,
) -> None:
    """Print states of SYSTEM, one row each.

    Series: henon, ikeda, logistic, tent, noisy-map, lorenz, rossler, mackey-glass. Sets of points:
    cantor, weighted-cantor, sierpinski, pyramid, normal1, normal2, normal3.

    \b
    Examples:
      ergodica generate henon --steps 5000 --measurement-noise 0.05 > henon.txt
      ergodica generate sierpinski --output points.npy --plot points.png
    """
    check_outputs([], values=output, plot=plot)
    states = eg.generate(
        system, steps, rng=seed, noise=noise, measurement_noise=measurement_noise, step=step
    )
    known = eg.SYSTEMS[system.lower()]
    fields = {"system": system, "dimension": known.dimension, "exponent": known.exponent}
    emit_values(states, output, fields if as_json else None)
    write_plot(plot, states)
