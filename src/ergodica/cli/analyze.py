"""`ergodica analyze`."""

from pathlib import Path
from typing import Any

import click

import ergodica as eg
from ergodica.cli import options
from ergodica.cli.output import Output
from ergodica.cli.source import Source, with_source
from ergodica.io.files import write_whole


@click.command("analyze", short_help="Do everything, and write a report.")
@click.option("--report", type=options.OUTPUT_FILE, help="Write a report: one HTML file.")
@with_source
@click.option("--dim", type=int, metavar="M", help="One embedding dimension; 1 for points.")
@options.delay_option
@options.theiler_option
@options.order_option
@options.surrogates_option
@click.option(
    "--resamples", type=int, default=0, metavar="N", help="Refits for intervals on the entropy."
)
@options.outputs("Save every result to this .npz file.")
@options.run_options
def command(
    source: Source, report: Path | None, out: Output, where: dict[str, Any], **choices: Any
) -> None:
    """Check FILE, say whether it is chaotic, estimate its dimension, and forecast it.

    \b
    Examples:
      ergodica analyze --example henon --report henon.html
      ergodica analyze recording.csv --column voltage --report out.html
    """
    from ergodica.cli.compile_ahead import compiling_ahead
    from ergodica.compute.blocks import Run

    out.check(source.path, report=report)
    with compiling_ahead(Run(**where).threads):
        analysis = eg.analyze(source.read(), **choices, **where)
    out.write(analysis)
    if report:
        page = eg.html_report(analysis, title=source.title)
        with write_whole(report) as stream:
            stream.write(page.encode(errors="replace"))
    out.print(analysis, eg.summary(analysis) + (f"\n\nThe report is in {report}" if report else ""))
