"""`ergodica measures`."""

from typing import Any

import click

import ergodica as eg
from ergodica.cli import options
from ergodica.cli.output import Output
from ergodica.cli.source import Source, with_source

kind_option = click.option(
    "--kind", default="linear", metavar="K", help="Of surrogate: linear, iaaft, shuffle or cycle."
)


@click.command("measures", short_help="Give entropies and other numbers to compare series by.")
@with_source
@click.option(
    "--measures", default="all", metavar="NAME,...", help="Which measures; by default all."
)
@options.surrogates_option
@kind_option
@options.seed_option
@options.result_outputs
@options.run_options
def command(source: Source, seed: int, out: Output, where: dict[str, Any], **choices: Any) -> None:
    """Give the sample entropy, DFA exponent, prediction error and other measures of FILE.

    The settings are the same for every series, so the numbers can be compared. None is a
    dimension, or proof of chaos.

    \b
    Examples:
      ergodica measures --example henon --surrogates 19
      ergodica measures beats.txt --measures sample_entropy,dfa --json
    """
    out.check(source.path)
    out.deliver(eg.measure(source.read(), rng=seed, **choices, **where))
