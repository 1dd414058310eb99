"""The figure of a batch's table: by group, or over time for windows."""

import fnmatch
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePath
from typing import Any, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ergodica.arrays import GOLDEN
from ergodica.errors import InputError
from ergodica.plots.chart import WIDTH
from ergodica.plots.style import DATA, MODEL, Naming, name_axes, new_page
from ergodica.tables.frames import is_pandas

Rows: TypeAlias = Sequence[Mapping[str, Any]]

_MOST_NAMES = 12  # on an axis or in a legend
_ACROSS = 3
# Columns of numbers that say where a row is from, or how it was worked out.
_NOT_FINDINGS = {
    *("first_sample", "last_sample", "count", "sample_interval", "delay", "theiler", "noise"),
    *("saturation_dim", "density_order", "density_delay", "file", "column"),
}
_TITLES = {"value": "correlation dimension", "entropy": "entropy K2"}


def plot_batch(
    rows: Any, *, columns: str | Iterable[str] | None = None, groups: str | Iterable[str] = ()
) -> Figure:
    """Return a Matplotlib figure of a batch's table, with a panel for each finding.

    Windows are drawn against time. Other rows are drawn side by side with their medians: by file
    if files have several rows, and otherwise by folder if there are several of those.

    Args:
        rows: What `run_batch` returned, or a DataFrame of it.
        columns: The columns to draw; by default every finding that has a number.
        groups: Patterns such as "patient*". A row joins the first that matches its file's path or
            name, or its column, and rows that match none are left out.

    Returns:
        The figure. pyplot does not track it: use its `savefig`, or let a notebook show it.

    Raises:
        InputError: If the table has no such columns or rows.

    Example:
        >>> import ergodica as eg
        >>> len(eg.plot_batch([{"file": "a", "dfa": 0.5}, {"file": "b", "dfa": 0.9}]).axes)
        1
    """
    table: Rows = rows.to_dict("records") if is_pandas(rows) else list(rows)
    patterns = [groups] if isinstance(groups, str) else list(groups)
    names = _findings(table, [columns] if isinstance(columns, str) else columns)
    series = _split(table, [f"{row.get('file')}: {row.get('column')}" for row in table])
    windows = not patterns and any(
        len({row.get("first_sample") for row in own}) > 1 for own in series.values()
    )
    across = 1 if windows else min(len(names), _ACROSS)
    down = math.ceil(max(len(names), 1) / max(across, 1))
    figure = new_page(WIDTH, 1 + down * (1.5 if windows else 2.7))
    if not names:
        figure.text(0.03, 0.5, "No row has a number to draw.")
    parts = series if windows else _grouped(table, patterns)
    for place, name in enumerate(names, 1):
        ax = figure.add_subplot(down, across, place)
        across_label = _over_time(ax, parts, name) if windows else _side_by_side(ax, parts, name)
        title = _TITLES.get(name, name.replace("_", " "))
        name_axes(ax, across_label if place == len(names) else "", "", title)
        if windows and place == 1 and 1 < len(parts) <= _MOST_NAMES:
            legend = figure.legend(
                ax.lines, map(_short, parts), loc="outside right upper", frameon=False
            )
            for text in legend.get_texts():
                text.set_parse_math(False)
    return figure


def _findings(table: Rows, columns: Iterable[str] | None) -> list[str]:
    known = list(table[0]) if table else []
    drawable = [name for name in known if np.isfinite(_numbers(table, name)).any()]
    if columns is None:
        parts = ("_low", "_high", "_z", "_p")
        return [
            name
            for name in drawable
            if name not in _NOT_FINDINGS
            and not (
                name.endswith(parts)
                and name.rpartition("_")[0] in (*known, "interval", "surrogate")
            )
        ]
    if unknown := [name for name in columns if name not in drawable]:
        raise InputError(f"the table has no numbers under {unknown[0]!r}")
    return list(columns)


def _numbers(rows: Rows, name: str) -> Any:
    return np.array(
        [cell if isinstance(cell := row.get(name), int | float) else np.nan for row in rows]
    )


def _split(table: Rows, keys: Sequence[str | None]) -> dict[str, list[Mapping[str, Any]]]:
    parts: dict[str, list[Mapping[str, Any]]] = {}
    for key, row in zip(keys, table, strict=True):
        if key is not None:
            parts.setdefault(key, []).append(row)
    return parts


def _grouped(table: Rows, patterns: list[str]) -> Mapping[str, Rows]:
    files = [str(row.get("file")) for row in table]
    if not patterns:
        folders = [str(PurePath(file).parent) for file in files]
        by_folder = len(set(files)) == len(files) and len(set(folders)) > 1
        return _split(table, folders if by_folder else files)
    labels = [
        (file, PurePath(file).name, str(row.get("column")))
        for file, row in zip(files, table, strict=True)
    ]
    parts = _split(
        table,
        [next((each for each in patterns if fnmatch.filter(own, each)), None) for own in labels],
    )
    return {pattern: parts.get(pattern, []) for pattern in patterns}


def _side_by_side(ax: Axes, groups: Mapping[str, Rows], name: str) -> str:
    for place, rows in enumerate(groups.values()):
        values = _numbers(rows, name)
        if len(values := values[np.isfinite(values)]) > 1:
            ax.hlines(np.median(values), place - 0.35, place + 0.35, color=MODEL, zorder=3)
        # Steps of the golden ratio spread the dots evenly, and alike every time.
        sideways = 0.5 * ((0.5 + GOLDEN * np.arange(len(values))) % 1 - 0.5)
        ax.plot(place + sideways, values, ".", color=DATA, markersize=4, alpha=0.7)
    ax.set_xlim(-0.6, len(groups) - 0.4)
    if len(groups) > _MOST_NAMES:
        return "in the order of the table"
    slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if len(groups) > 3 else {}
    ax.set_xticks(range(len(groups)), map(_short, groups), parse_math=False, **slant)
    return ""


def _over_time(ax: Axes, series: Mapping[str, Rows], name: str) -> str:
    series = {
        key: rows for key, rows in series.items() if np.isfinite(_numbers(rows, "count")).any()
    }
    clocks = {
        (bool(_numbers(rows, "sample_interval")[0] > 0), unit if isinstance(unit, str) else "")
        for rows in series.values()
        for unit in [rows[0].get("time_unit")]
    }
    timed, unit = clocks.pop() if len(clocks) == 1 else (False, "")
    for rows in series.values():
        middles = (_numbers(rows, "first_sample") + _numbers(rows, "last_sample")) / 2 - 1
        times = middles * _numbers(rows, "sample_interval") if timed else middles
        ax.plot(times, _numbers(rows, name), ".-", markersize=3, linewidth=0.9)
    return Naming((), 1.0 if timed else None, unit).time("at the middle of the window")


def _short(label: str) -> str:
    label = "".join(c if c.isprintable() else " " for c in label)
    return label if len(label) <= 22 else f"…{label[-21:]}"
