"""`ergodica simulate`."""

from pathlib import Path

import click

import ergodica as eg
from ergodica.cli import options
from ergodica.cli.output import Output, print_notes


def _numbers(text: str) -> list[float]:
    return [float(number) for number in text.split(",")]


@click.command("simulate", short_help="Draw a run from a saved model.")
@click.argument("model", type=click.Path(path_type=Path))
@click.option("--steps", type=int, default=1000, show_default=True, help="Number of values.")
@options.seed_option
@click.option("--start", type=_numbers, metavar="X,Y", help="Values to continue, oldest first.")
@options.values_outputs
def command(model: Path, steps: int, seed: int, start: list[float] | None, out: Output) -> None:
    """Print a run of MODEL, a file saved by `fit` or `density`, one sample a line.

    \b
    Example:
      ergodica simulate model.npz --steps 5000 --seed 1 --plot run.png > run.txt
    """
    out.check(model)
    source = options.load_model(model)
    values = eg.simulate(source, steps, start=start, rng=seed)
    delay = source.delay if isinstance(source, eg.Density) else 1
    out.emit(values, steps=steps, seed=seed, delay=delay)
    out.write(values, beside=source, label=source.settings.get("labels"))
    if delay > 1:
        print_notes([f"The values are {delay} samples apart, the density's step."])
