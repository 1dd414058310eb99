"""`ergodica lyapunov`."""

from typing import Any

import click

import ergodica as eg
from ergodica.cli import options
from ergodica.cli.output import Output
from ergodica.cli.source import Source, with_source


@click.command("lyapunov", short_help="Say whether it is chaos, and give the Lyapunov exponent.")
@with_source
@click.option("--dim", type=int, metavar="M", help="Samples in the vectors that are compared.")
@options.delay_option
@options.theiler_option
@click.option(
    "--fit-range", type=(int, int), metavar="FIRST LAST", help="Lags to fit the divergence over."
)
@options.result_outputs
@options.run_options
def command(source: Source, out: Output, where: dict[str, Any], **choices: Any) -> None:
    """Say whether FILE is chaotic, regular or noise, and give its largest Lyapunov exponent.

    Whatever is not stated is chosen from the data, and reported. Lags count samples.

    \b
    Examples:
      ergodica lyapunov --example lorenz --plot divergence.png
      ergodica lyapunov laser.csv --fit-range 10 60 --json
    """
    out.check(source.path)
    out.deliver(eg.lyapunov(source.read(), **choices, **where))
