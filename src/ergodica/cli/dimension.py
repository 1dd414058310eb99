"""`ergodica dimension`."""

from typing import Any

import click

import ergodica as eg
from ergodica.cli import options
from ergodica.cli.output import Output, print_notes
from ergodica.cli.source import Source, with_source


def _dims(text: str) -> int | range:
    first, colon, last = text.partition(":")
    try:
        return range(int(first), int(last) + 1) if colon else int(first)
    except ValueError:
        raise click.BadParameter(f"{text!r} is neither a number nor a range such as 1:8") from None


@click.command("dimension", short_help="Estimate the correlation dimension, with a verdict.")
@with_source
@click.option(
    "--method", default="auto", metavar="M", help="auto, lrf, gmm, takens or gaussian-kernel."
)
@click.option(
    "--dim", type=_dims, metavar="M", help="Embedding dimension, or a range (1:8). 1 for points."
)
@options.delay_option
@options.theiler_option
@click.option("--region", type=(float, float), metavar="LOW HIGH", help="Radii to fit between.")
@options.surrogates_option
@options.result_outputs
@options.run_options
def command(
    source: Source, surrogates: int, out: Output, where: dict[str, Any], **choices: Any
) -> None:
    """Estimate the correlation dimension of FILE, or say why the data do not support one.

    Whatever is not stated is chosen from the data, and reported.

    \b
    Examples:
      ergodica dimension --example lorenz --plot scaling.png
      ergodica dimension laser.csv --dim 5 --delay 2 --theiler 50
      ergodica dimension points.txt --column 1,2,3 --method gmm --json
    """
    out.check(source.path)
    recording = source.read()
    estimate = eg.correlation_dimension(recording, **choices, **where)
    test = None
    if surrogates and not recording.uneven:
        scales = {name: choices[name] for name in ("delay", "theiler")}
        try:
            test = eg.surrogate_test(recording, n=surrogates, **scales, **where)
        except eg.TooShortError as error:
            print_notes([f"No surrogate test: {error}"])
    out.write(estimate, label=recording.labels)
    interval, unit = recording.sample_interval, recording.time_unit
    text = eg.summary(estimate, sample_interval=interval, time_unit=unit)
    out.print(estimate, f"{text}\n{eg.summary(test)}" if test else text, surrogates=test)
    if test:
        print_notes(note for note in test.notes if note not in estimate.notes)
