"""`ergodica inspect`."""

from typing import TYPE_CHECKING, Any

import click

from ergodica.cli import options
from ergodica.cli.output import Output
from ergodica.cli.source import Source, with_source

if TYPE_CHECKING:
    from ergodica.arrays import FloatArray
    from ergodica.series.series import Series
    from ergodica.tables.recording import Recording

_COLUMNS_SHOWN = 12
_NOTHING_FOUND = (
    "no gaps, codes or clipping; a steady mean and spread (`analyze` looks for subtler drift)"
)


@click.command("inspect", short_help="Show how a file is read, and the state of its data.")
@with_source
@options.outputs()
def command(source: Source, out: Output) -> None:
    """Show what was detected in FILE, and the state of the chosen column.

    Run it first on a new kind of file: every other command reads FILE in the same way.

    \b
    Examples:
      ergodica inspect recording.csv --column voltage
      ergodica inspect climate.data --along-rows --missing -99.99
      ergodica inspect trials.csv --column count --records trial --json
    """
    from ergodica.series.series import Series

    out.check(source.path)
    recording = source.read()
    out.write(recording)
    series, figures = Series.of(recording), _figures(recording.values)
    text = "" if out.as_json else _summary(source.title, recording, figures, series)
    fields = {"source": source.title, **figures, "quality": series.quality, "notes": series.notes}
    out.print(recording, text, **fields)


def _figures(values: "FloatArray") -> dict[str, Any]:
    """Return figures to check a reading against. With several columns, each is a list."""
    import numpy as np

    present = values[~np.isnan(values.reshape(len(values), -1)).any(axis=1)]
    with np.errstate(over="ignore", invalid="ignore"):
        total = present.sum(axis=0)
    return {
        "count": len(present),
        "missing": len(values) - len(present),
        "first": present[0],
        "last": present[-1],
        "sum": total,
        "minimum": present.min(axis=0),
        "maximum": present.max(axis=0),
    }


def _summary(title: str, recording: "Recording", figures: dict[str, Any], series: "Series") -> str:
    from ergodica.tables.timeline import readable_interval

    quality, kept = series.quality, _figures(series.values)
    codes = figures["count"] - quality.count
    figures = figures | {name: kept[name] for name in ("minimum", "maximum")}
    shown = {
        name: ", ".join(f"{value:.10g}" for value in figures[name].reshape(-1))
        for name in ("first", "last", "sum", "minimum", "maximum")
    }
    detected = dict(recording.settings)
    columns = [
        f"{position} {column['name']!r}: {column['role']}".replace(f" 'column {position}'", "")
        for position, column in enumerate(detected.pop("columns"), 1)
    ]
    if len(columns) > _COLUMNS_SHOWN:
        columns[_COLUMNS_SHOWN:] = [f"and {len(columns) - _COLUMNS_SHOWN:,} more"]
    interval, unit = readable_interval(recording.sample_interval or 0.0, recording.time_unit)
    unknown = "uneven" if recording.uneven else "not known"
    lines = {
        "File": title,
        "Read as": "; ".join(f"{key.replace('_', ' ')} {value}" for key, value in detected.items()),
        "Columns": f"\n{'':10}".join(columns),
        "Chosen": ", ".join(recording.labels),
        "Values": f"{quality.count:,} present, {quality.missing:,} missing"
        + f" ({codes:,} of them codes)" * bool(codes),
        "Check": "first {first}; last {last}; sum {sum}".format(**shown)
        + " (with the codes)" * bool(codes),
        "Range": "{minimum} to {maximum}".format(**shown),
        "Interval": f"{interval:.6g} {unit}".strip() if interval else unknown,
        "State": "see the notes" if quality.notes else _NOTHING_FOUND,
    }
    return "\n".join(f"{label:10}{text}" for label, text in lines.items())
