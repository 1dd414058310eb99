"""`ergodica inspect`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ergodica.cli.options import json_option, plot_option
from ergodica.cli.output import check_outputs, print_json, print_notes, print_text, write_plot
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
@plot_option
@json_option
def command(source: Source, plot: Path | None, as_json: bool) -> None:
    """Show what was detected in FILE, and the state of the chosen column.

    Run it first on a new kind of file: every other command reads FILE in the same way.

    \b
    Examples:
      ergodica inspect recording.csv --column voltage
      ergodica inspect climate.data --along-rows --missing -99.99
      ergodica inspect trials.csv --column count --records trial --json
    """
    from ergodica.series.series import Series

    check_outputs([source.path], plot=plot)
    recording = source.read()
    write_plot(plot, recording)
    series = Series.of(recording)
    figures, notes = _figures(recording.values), series.notes
    if as_json:
        fields = figures | recording.to_dict() | {"quality": series.quality, "notes": notes}
        print_json({"source": source.title} | fields)
    else:
        print_text(_summary(source.title, recording, figures, series))
    print_notes(notes)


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
