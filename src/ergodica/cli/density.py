"""`ergodica density`."""

from dataclasses import replace
from typing import Any

import click

import ergodica as eg
from ergodica.cli import options
from ergodica.cli.output import Output
from ergodica.cli.source import Source, with_source


@click.command("density", short_help="Estimate the invariant density of successive values.")
@with_source
@options.order_option
@click.option("--delay", type=int, metavar="T", help="Samples in one step of the density.")
@click.option("--method", type=click.Choice(["auto", "tomography"], False), help="By default auto.")
@click.option(
    "--misfit",
    type=click.Choice(["kl", "l2", "l1"], False),
    help="Use tomography with this misfit.",
)
@click.option("--angles", type=int, metavar="N", help="Use tomography with N projections.")
@click.option("--bins", type=int, metavar="N", help="Equal cells along each axis.")
@click.option("--bounds", type=(float, float), metavar="LOW HIGH", help="The ends of the grid.")
@click.option("--invariant/--no-invariant", default=True, help="Impose invariance (the default).")
@options.model_outputs
@options.run_options
def command(
    source: Source,
    method: str | None,
    misfit: str | None,
    angles: int | None,
    out: Output,
    where: dict[str, Any],
    **choices: Any,
) -> None:
    """Estimate the joint density of successive values of FILE.

    Whatever is not stated is chosen from the data, and reported. `simulate` and `forecast` take
    the saved density, which includes the series; `fit` gives a model with a longer memory.

    \b
    Examples:
      ergodica density geyser.csv --column waiting --output model.npz --plot density.png
      ergodica density --example noisy-map --order 1 --misfit l2 --bins 50
    """
    tomography = misfit is not None or angles is not None
    if tomography and method == "auto":
        raise click.UsageError("--misfit and --angles belong to --method tomography")
    out.check(source.path)
    estimator = eg.Tomography(misfit=misfit or "kl", angles=angles) if tomography else method
    recording = source.read()
    density = eg.invariant_density(recording, method=estimator or "auto", **choices, **where)
    labels = recording.labels
    out.write(replace(density, settings={**density.settings, "labels": labels}), label=labels)
    out.print(density)
