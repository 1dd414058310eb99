"""`ergodica batch`."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

import ergodica as eg
from ergodica.cli import options
from ergodica.cli.measures import kind_option
from ergodica.cli.output import Output, print_json, print_notes, write_figure
from ergodica.cli.source import reading_options


@click.command("batch", short_help="Run many files, channels or windows into one table.")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--all-columns", is_flag=True, help="Give each signal column its own row.")
@click.option("--window", type=int, metavar="N", help="Give each stretch of N samples its own row.")
@click.option("--step", type=int, metavar="N", help="Samples between windows; by default --window.")
@click.option("--measures", metavar="NAME,...", help="Add these measures, or all.")
@options.surrogates_option
@kind_option
@click.option("--dimension/--no-dimension", default=True, help="Estimate the dimension, or not.")
@click.option("--exponent", is_flag=True, help="Add the verdict on chaos, and the exponent.")
@click.option("--density", is_flag=True, help="Add the entropy rate, mixing time and more.")
@click.option("--method", default="auto", metavar="M", help="As for `ergodica dimension`.")
@click.option("--dim", type=int, metavar="M", help="One embedding dimension for every row.")
@options.delay_option
@options.theiler_option
@reading_options
@click.option(
    "--group",
    "groups",
    metavar="PATTERN",
    multiple=True,
    help="Draw the files or columns that match, such as 'patient*', together. May be repeated.",
)
@options.outputs("The CSV table to write.", "table", required=True)
@options.run_options
def command(
    files: tuple[str, ...],
    out: Output,
    groups: tuple[str, ...],
    reading: dict[str, Any],
    where: dict[str, Any],
    **choices: Any,
) -> None:
    """Give each FILE, channel or window a row, with its dimension and any measures.

    A file that cannot be read gets a row with its reason. If the run is interrupted, give the
    same command again: it keeps the rows that were finished.

    \b
    Examples:
      ergodica batch night*.edf --column Fz --output nights.csv
      ergodica batch eeg.mat --all-columns --output channels.csv
      ergodica batch */*.txt --measures all --surrogates 19 --output t.csv --plot t.png
      ergodica batch run.csv --window 5000 --step 1000 --density --output windows.csv
    """
    from ergodica.batch.journal import partial_path

    assert out.output is not None
    out.check(*map(Path, files))
    if groups and out.plot is None:
        raise click.UsageError("--group needs --plot")
    try:
        rows = eg.run_batch(files, out.output, **choices, **reading, **where)
    except KeyboardInterrupt:
        if (partial := partial_path(out.output)) and partial.exists():
            print_notes(
                [f"The finished rows are in {partial}; the same command resumes from them."]
            )
        raise
    if out.plot:
        write_figure(out.plot, eg.plot_batch(rows, groups=groups))
    if out.as_json:
        print_json({"rows": rows})
    errors = [f"{row['file']}: {row['reason']}" for row in rows if row["verdict"] == "error"]
    print_notes([*errors[:3], f"Wrote {out.output}: {_tally(rows)}."])


def _tally(rows: list[dict[str, Any]]) -> str:
    """Count the outcomes of each part of the work."""
    done = [row for row in rows if row["verdict"] != "error"]
    outcomes = {
        "dimension": [row["verdict"] for row in done if "value" in row],
        "chaos": [row["chaos_verdict"] or "refused" for row in done if "chaos_verdict" in row],
        "density": [
            "fitted" if row["density_order"] else "refused"
            for row in done
            if "density_order" in row
        ],
        "measures": [
            "with notes" if row["measure_notes"] else "complete"
            for row in done
            if "measure_notes" in row
        ],
    }
    parts = [f"{len(rows):,} row(s)"]
    parts += [f"{len(rows) - len(done):,} error(s)"] * (len(done) < len(rows))
    for part, found in outcomes.items():
        counts = ", ".join(f"{count:,} {word}" for word, count in Counter(found).most_common())
        parts += [f"{part}: {counts}"] * bool(found)
    return "; ".join(parts)
