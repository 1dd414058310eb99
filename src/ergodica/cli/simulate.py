"""`ergodica simulate`."""

from pathlib import Path

import click

import ergodica as eg
from ergodica.cli import options
from ergodica.cli.output import check_outputs, emit_values, print_notes, write_plot


def _numbers(text: str) -> list[float]:
    return [float(number) for number in text.split(",")]


@click.command("simulate", short_help="Draw a run from a saved model.")
@options.model_argument
@click.option("--steps", type=int, default=1000, show_default=True, help="Number of values.")
@options.seed_option
@click.option("--start", type=_numbers, metavar="X,Y", help="Values to continue, oldest first.")
@options.values_output_option
@options.plot_option
@options.json_option
def command(
    model: Path,
    steps: int,
    seed: int,
    start: list[float] | None,
    output: Path | None,
    plot: Path | None,
    as_json: bool,
) -> None:
    """Print a run of MODEL, a file saved by `fit` or `density`, one sample a line.

    \b
    Example:
      ergodica simulate model.npz --steps 5000 --seed 1 --plot run.png > run.txt
    """
    check_outputs([model], values=output, plot=plot)
    source = options.load_model(model)
    values = eg.simulate(source, steps, start=start, rng=seed)
    delay = source.delay if isinstance(source, eg.Density) else 1
    emit_values(values, output, {"steps": steps, "seed": seed, "delay": delay} if as_json else None)
    write_plot(plot, values, beside=source, label=source.settings.get("labels"))
    if delay > 1:
        print_notes([f"The values are {delay} samples apart, the density's step."])
