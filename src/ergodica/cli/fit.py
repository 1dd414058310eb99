"""`ergodica fit`."""

from typing import Any

import click

import ergodica as eg
from ergodica.cli import options
from ergodica.cli.output import Output
from ergodica.cli.source import Source, with_source


@click.command("fit", short_help="Fit a model of what comes next, and save it.")
@with_source
@options.memory_option
@options.model_outputs
@options.run_options
def command(source: Source, memory: int | None, out: Output, where: dict[str, Any]) -> None:
    """Fit the law of the next sample of FILE, given its past. Several columns are fitted together.

    The saved model, which includes the series, is what `forecast` and `simulate` take. The figure
    sets a simulated run beside the data.

    \b
    Example:
      ergodica fit sunspots.csv --column 4 --output model.npz --plot run.png
    """
    out.check(source.path)
    out.deliver(eg.fit(source.read(), memory=memory, **where))
