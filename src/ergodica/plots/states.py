"""Pictures of a series in state space: delay plots, the attractor, peaks and sections."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ergodica.arrays import FloatArray
from ergodica.errors import InputError
from ergodica.plots.style import DATA, TITLE, Naming, name_axes, shorten
from ergodica.series.channel import Channel
from ergodica.series.peaks import successive_peaks
from ergodica.series.time_scales import mean_square_step
from ergodica.series.values import standardise

_MOST_DOTS = 10_000
_MOST_STROKES = 5000
_SHORT_NAME = 3  # letters
_LEAST_VALUES = 10  # for a delay to be chosen
_SMALL_STEP = 0.25  # mean square, standardised: 12 samples a turn, which a line can follow


def drawing_delay(values: FloatArray) -> int:
    """The delay that opens up the pictures of (N, k) values; above 1 for a flow's."""
    first = Channel(values[:, 0])
    return first.delay.value if first.varies and len(first.known) >= _LEAST_VALUES else 1


def draw_dots(ax: Axes, points: FloatArray, *, colour: str = DATA, faint: bool = False) -> None:
    """Draw a bounded sample of (n, 2) or (n, 3) points, smaller as they grow in number."""
    if len(points) > _MOST_DOTS:
        points = points[np.random.default_rng(0).choice(len(points), _MOST_DOTS, replace=False)]
    size = float(np.clip(70 / np.sqrt(len(points) + 1), 0.8, 4))
    alpha = min(0.8, 0.5 * size) if faint else 0.8
    ax.plot(
        *points.T, ".", color=colour, markersize=size * 1.5, mew=0, alpha=alpha, rasterized=True
    )


def successive_pairs(values: FloatArray, delay: int) -> FloatArray:
    """Return each value beside the one `delay` samples later, as (n, 2), without gaps."""
    pairs = np.column_stack((values[:-delay], values[delay:]))
    return np.asarray(pairs[np.isfinite(pairs).all(axis=1)])


def name_pair_axes(ax: Axes, naming: Naming, delay: int, title: str) -> None:
    """Label the axes of a value against the one `delay` samples before it."""
    name_axes(ax, f"{naming.column()} at t", f"{naming.column()} at t + {delay}", title)


def draw_delay_plot(values: FloatArray, naming: Naming, delay: int, smooth: bool, ax: Axes) -> None:
    """Each value against the one a delay before it. Only a map's next values make a return map."""
    draw_dots(ax, successive_pairs(values, delay))
    name_pair_axes(ax, naming, delay, "Delay plot" if smooth or delay > 1 else "Return map")


def draw_states(values: FloatArray, naming: Naming, ax: Axes, colour: str = DATA) -> None:
    """The first two columns against each other."""
    draw_dots(ax, values[:, :2], colour=colour)
    name_axes(ax, naming.column(0), naming.column(1), "States")


def draw_attractor(values: FloatArray, naming: Naming, delay: int, smooth: bool, ax: Axes) -> None:
    """The orbit in three dimensions. Flat axes become the frame of three-dimensional ones."""
    # Three slanted labels have little room.
    name = naming.column() if len(naming.column()) <= _SHORT_NAME else "x"
    points, names = _three_coordinates(values, naming, delay, name)
    title = "Orbit" if values.shape[1] > 2 else "Delay embedding"
    ax.set_title(title, **TITLE)
    space: Any = ax
    if ax.name != "3d":
        ax.set_axis_off()
        space = ax.inset_axes((0, 0, 1, 0.98), projection="3d", facecolor="none")
    if smooth and mean_square_step(standardise(values[:, :1])[0]) < _SMALL_STEP:
        space.plot(*points[:_MOST_STROKES].T, color=DATA, lw=0.25, alpha=0.7, rasterized=True)
    else:
        draw_dots(space, points)
    for axis, label in zip((space.xaxis, space.yaxis, space.zaxis), names, strict=True):
        axis.set_label_text(shorten(label, 14), parse_math=False, fontsize="small")
        axis.set_major_locator(MaxNLocator(3))
        axis.set_pane_color("none")
        if space is not ax:  # in so little room, numbers in perspective would overprint the names
            axis.set_major_formatter("")
            axis.labelpad = -12
    space.set_box_aspect((1, 1, 0.9), zoom=0.85 if space is ax else 1)


def draw_peak_map(values: FloatArray, naming: Naming, ax: Axes) -> None:
    """Each maximum against the one before (Lorenz 1963)."""
    try:
        pairs = successive_pairs(successive_peaks(values), 1)
    except InputError:
        pairs = np.empty((0, 2))
    _draw_events(ax, pairs, "fewer than two peaks")
    name_axes(ax, f"peak of {naming.column()}", "next peak", "Return map of peaks")


def draw_section(values: FloatArray, naming: Naming, delay: int, ax: Axes) -> None:
    """Where the orbit's first coordinate rises through its mean, interpolated linearly."""
    points, names = _three_coordinates(values, naming, delay, shorten(naming.column(), 20))
    known = points[np.isfinite(points[:, 0]), 0]
    heights = points[:, 0] - known.sum() / max(len(known), 1)
    before = np.flatnonzero((heights[:-1] < 0) & (heights[1:] >= 0))
    share = (heights[before] / (heights[before] - heights[before + 1]))[:, None]
    crossings = (1 - share) * points[before, 1:] + share * points[before + 1, 1:]
    _draw_events(ax, crossings, "no crossings of the mean")
    name_axes(ax, names[1], names[2], "Poincaré section")


def _draw_events(ax: Axes, points: FloatArray, absent: str) -> None:
    draw_dots(ax, points)
    if not len(points):
        ax.text(0.5, 0.5, absent, ha="center", transform=ax.transAxes)
        ax.set(xticks=[], yticks=[])


def _three_coordinates(
    values: FloatArray, naming: Naming, delay: int, name: str
) -> tuple[FloatArray, list[str]]:
    """Three columns, or else delay coordinates of the first. Gaps stay, and break a line."""
    if values.shape[1] > 2:
        return values[:, :3], [naming.column(column) for column in range(3)]
    count = max(len(values) - 2 * delay, 0)
    lags = (0, delay, 2 * delay)
    names = [f"{name} at t + {lag}" if lag else f"{name} at t" for lag in lags]
    return np.column_stack([values[lag : lag + count, 0] for lag in lags]), names
