"""Figures of series against time, and of simulations beside their data."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ergodica.arrays import FloatArray
from ergodica.plots import states
from ergodica.plots.chart import Chart, Panel, check_drawable
from ergodica.plots.style import DATA, MODEL, Naming, name_axes, name_time_axis, shorten
from ergodica.series.channel import Channel
from ergodica.tables.timeline import times_after

_MOST_STROKES = 3000
_CLOSE_UP = 250
_MOST_CHANNELS = 6


def series_chart(values: FloatArray, naming: Naming, delay: int | None = None) -> Chart:
    """The series, a close-up if it is long, and its pictures in state space."""
    values = values.reshape(len(values), -1)
    check_drawable(values)
    own_delay = states.drawing_delay(values)
    delay, smooth = delay or own_delay, own_delay > 1
    start = int(np.isfinite(values[:, 0]).argmax())
    close = slice(start, start + max(_CLOSE_UP, 25 * delay))
    panels: dict[str, Panel] = {
        "series": partial(_draw_series, values, naming, slice(0, len(values)), "Series"),
        "close-up": partial(_draw_series, values, naming, close, "Close-up"),
        "delay-plot": partial(states.draw_delay_plot, values[:, 0], naming, delay, smooth),
        "attractor": partial(states.draw_attractor, values, naming, delay, smooth),
        "peaks": partial(states.draw_peak_map, values[:, 0], naming),
        "section": partial(states.draw_section, values, naming, delay),
    }
    plane, long = "delay-plot", len(values) > 2 * _CLOSE_UP
    if several := values.shape[1] > 1:
        plane, panels["states"] = "states", partial(states.draw_states, values, naming)
    if smooth:
        top = ["series", "series", "close-up" if long else "series"]
        return Chart(panels, [top, [plane, "attractor", "peaks"]], height=6)
    rows = [["series", plane], ["close-up" if long and not several else "series", plane]]
    return Chart(panels, rows, [2, 1])


def simulation_chart(data: FloatArray, run: FloatArray, step: int, naming: Naming) -> Chart:
    """The data above a simulated run whose values are `step` samples apart, on equal scales.

    A long series is shown twice: far out, for its slow changes, and close up.
    """
    check_drawable(data)
    long = len(run) > 2 * _CLOSE_UP and len(data) > 2 * _CLOSE_UP * step
    delay = step if step > 1 else states.drawing_delay(data)
    panels: dict[str, Panel] = {}

    def trace(values: FloatArray, colour: str, title: str, ax: Axes) -> None:
        _draw_trace(ax, np.arange(len(values)) * step * naming.tick, values, colour)
        name_axes(ax, naming.time(), naming.column(), title)

    def plane(values: FloatArray, colour: str, lag: int, ax: Axes) -> None:
        if values.shape[1] > 1:
            states.draw_states(values, naming, ax, colour)
        else:
            states.draw_dots(ax, states.successive_pairs(values[:, 0], lag), colour=colour)
            states.name_pair_axes(ax, naming, delay, "Delay plot" if delay > 1 else "Return map")

    for name, values, stride, colour in (("data", data, step, DATA), ("simulation", run, 1, MODEL)):
        shown = values[int(np.isfinite(values[:, 0]).argmax()) :: stride, 0]
        count = _MOST_STROKES if long else 2 * _CLOSE_UP
        panels[name] = partial(trace, shown[:count], colour, name.capitalize())
        if long:
            panels[f"{name}-close-up"] = partial(trace, shown[: _CLOSE_UP // 2], colour, "Close-up")
        panels[f"{name}-states"] = partial(plane, values, colour, delay * stride // step)
    names = list(panels)
    rows = names[: 2 + long], names[2 + long :]

    def share_scales(axes: Mapping[str, Axes]) -> None:
        for above, below in zip(*rows, strict=True):
            axes[below].sharex(axes[above])
            axes[below].sharey(axes[above])
            axes[above].autoscale()
            axes[above].set_xlabel("")

    return Chart(panels, rows, [2, 1.3, 1] if long else [2.6, 1], height=4.4, arrange=share_scales)


def _draw_series(values: FloatArray, naming: Naming, part: slice, title: str, ax: Axes) -> None:
    """Several channels are stacked, each scaled to its own spread."""
    rows = np.arange(*part.indices(len(values)))
    times = times_after(naming, rows + 1 - len(values))
    times = rows * naming.tick if times is None else times
    count = min(values.shape[1], _MOST_CHANNELS)
    if count == 1:
        _draw_trace(ax, times, values[part, 0], DATA)
    else:
        for channel in range(count):
            own = Channel(values[part, channel])
            scores = own.scores if own.varies else 0 * own.values
            _draw_trace(ax, times, scores / 6 - channel, DATA)
        names = [shorten(naming.column(channel), 12) for channel in range(count)]
        ax.set_yticks(-np.arange(count), names, parse_math=False)
    if count < values.shape[1]:
        title += f", {count} of {values.shape[1]}"
    name_axes(ax, naming.time(), naming.column() if count == 1 else "", title)
    name_time_axis(ax, times)


def _draw_trace(ax: Axes, times: Any, values: FloatArray, colour: str) -> None:
    """A long series is drawn as its envelope."""
    if len(values) <= _MOST_STROKES:
        ax.plot(times, values, color=colour, linewidth=0.9 if len(values) <= 2 * _CLOSE_UP else 0.4)
    else:
        starts = np.linspace(0, len(values), _MOST_STROKES // 3, endpoint=False).astype(np.int64)
        low, high = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
        ax.fill_between(times[starts], low, high, color=colour, linewidth=0.4, rasterized=True)
    ax.margins(x=0.005)
