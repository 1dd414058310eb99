"""`ergodica analyze`."""

from pathlib import Path
from typing import Any

import click

import ergodica as eg
from ergodica.cli import options
from ergodica.cli.output import (
    OUTPUT_FILE,
    check_outputs,
    print_json,
    print_notes,
    print_text,
    write_plot,
)
from ergodica.cli.source import Source, with_source
from ergodica.io.files import write_whole


@click.command("analyze", short_help="Do everything, and write a report.")
@click.option("--report", type=OUTPUT_FILE, help="Write a report: one HTML file.")
@with_source
@click.option("--dim", type=int, metavar="M", help="One embedding dimension; 1 for points.")
@options.delay_option
@options.theiler_option
@options.order_option
@options.surrogates_option
@click.option(
    "--resamples", type=int, default=0, metavar="N", help="Refits for intervals on the entropy."
)
@click.option("--output", "-o", type=OUTPUT_FILE, help="Save every result to this .npz file.")
@options.plot_option
@options.json_option
@options.run_options
def command(
    source: Source,
    report: Path | None,
    output: Path | None,
    plot: Path | None,
    as_json: bool,
    where: dict[str, Any],
    **choices: Any,
) -> None:
    """Check FILE, say whether it is chaotic, estimate its dimension, and forecast it.

    \b
    Examples:
      ergodica analyze --example henon --report henon.html
      ergodica analyze recording.csv --column voltage --report out.html
    """
    from ergodica.cli.compile_ahead import compiling_ahead
    from ergodica.compute.blocks import Run

    check_outputs([source.path], report=report, result=output, plot=plot)
    with compiling_ahead(Run(**where).threads):
        analysis = eg.analyze(source.read(), **choices, **where)
    if output:
        eg.save(analysis, output)
    if report:
        page = eg.html_report(analysis, title=source.title)
        with write_whole(report) as stream:
            stream.write(page.encode(errors="replace"))
    write_plot(plot, analysis)
    if as_json:
        print_json(analysis.to_dict())
    else:
        print_text(eg.summary(analysis) + (f"\n\nThe report is in {report}" if report else ""))
    print_notes(analysis.notes)
