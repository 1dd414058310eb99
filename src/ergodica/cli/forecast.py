"""`ergodica forecast`."""

from dataclasses import replace
from typing import Any

import click

import ergodica as eg
from ergodica.cli import options
from ergodica.cli.output import Output, is_of_kind
from ergodica.cli.source import Source, with_source


@click.command("forecast", short_help="Give the distributions of the next values.")
@with_source
@click.option("--history", metavar="FILE", help="The past; by default the model's own series.")
@click.option("--steps", type=int, default=10, show_default=True, help="How far to look.")
@options.memory_option
@options.outputs()
@options.run_options
def command(
    source: Source,
    history: str | None,
    steps: int,
    memory: int | None,
    out: Output,
    where: dict[str, Any],
) -> None:
    """Forecast from FILE: data, which is fitted first, or a model saved by `fit` or `density`.

    Read a history with the same options (--log, --peaks) as the model's series.

    \b
    Examples:
      ergodica forecast demand.csv --column load --steps 48 --plot fan.png
      ergodica forecast model.npz --history today.csv --column voltage --steps 5
    """
    recent = replace(source, file=history, example=None)
    out.check(source.path, recent.path)
    notes: tuple[str, ...] = ()
    if source.path is not None and source.path.is_file() and is_of_kind(source.path, "result"):
        if history is None and (source.column or any(source.options.values())):
            raise click.UsageError("--column and the reading options need --history FILE")
        if memory is not None:
            raise click.UsageError("--memory belongs to fitting, and this model is fitted already")
        model = options.load_model(source.path)
    else:
        model = eg.fit(source.read(), memory=memory, **where)
        notes = model.notes
    past = None if history is None else recent.read()
    ahead = eg.forecast(model, past, steps)
    labels = past.labels if past else model.settings.get("labels")
    out.deliver(replace(ahead, notes=(*notes, *ahead.notes)), label=labels)
