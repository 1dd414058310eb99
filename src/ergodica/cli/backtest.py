"""`ergodica backtest`."""

from typing import Any

import click

import ergodica as eg
from ergodica.cli import options
from ergodica.cli.output import Output
from ergodica.cli.source import Source, with_source


@click.command("backtest", short_help="Test forecasts on the last part of a series.")
@with_source
@click.option("--steps", type=int, default=12, show_default=True, help="How far to look.")
@options.memory_option
@options.outputs()
@options.run_options
def command(
    source: Source, steps: int, memory: int | None, out: Output, where: dict[str, Any]
) -> None:
    """Fit a model to the first 70% of FILE, and score its forecasts of the rest.

    The errors (CRPS) stand beside those of climatology, persistence and a linear autoregression.

    \b
    Example:
      ergodica backtest demand.csv --column load --steps 48 --plot backtest.png
    """
    out.check(source.path)
    out.deliver(eg.backtest(source.read(), steps, memory=memory, **where))
