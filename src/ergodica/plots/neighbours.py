"""Figures of nearest neighbours and false neighbours."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ergodica.neighbours.false_neighbours import FalseNeighbours
from ergodica.neighbours.nearest import NearestNeighbours
from ergodica.plots.chart import Chart, chart_of
from ergodica.plots.states import draw_dots
from ergodica.plots.style import DATA, GUIDE, MODEL, SHADE, Naming, add_key, name_axes


@chart_of.register
def nearest_chart(nearest: NearestNeighbours, naming: Naming) -> Chart:
    """Where each point's nearest neighbour lies in time, and how distance grows with rank."""

    def times(ax: Axes) -> None:
        rows = np.flatnonzero(nearest.indices[:, 0] >= 0)
        draw_dots(ax, np.column_stack((rows, nearest.indices[rows, 0])))
        name_axes(ax, "index of a point", "index of its nearest", "Nearest neighbours")

    def distances(ax: Axes) -> None:
        complete = nearest.distances[np.isfinite(nearest.distances[:, -1])]
        if len(complete):
            ranks = np.arange(1, complete.shape[1] + 1)
            low, median, high = np.quantile(complete, [0.1, 0.5, 0.9], axis=0)
            ax.vlines(ranks, low, high, color=SHADE, linewidth=4, label="middle 80%")
            ax.plot(ranks, median, "o-", color=DATA, markersize=4, label="median")
            add_key(ax)
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        name_axes(ax, "rank of the neighbour", "distance", "Distances")

    return Chart({"times": times, "distances": distances})


@chart_of.register
def false_neighbour_chart(test: FalseNeighbours, naming: Naming) -> Chart:
    """The share of false neighbours and Cao's ratios, against the embedding dimension."""

    def against_dims(ax: Axes, height: str, title: str) -> None:
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        name_axes(ax, "embedding dimension m", height, title)
        if test.dim is not None:
            ax.axvline(test.dim, color=SHADE, linewidth=6, zorder=0)

    def shares(ax: Axes) -> None:
        ax.plot(test.dims, test.shares, "o-", color=DATA, markersize=4, clip_on=False)
        ax.set_ylim(0, 1)
        ax.yaxis.set_major_formatter(PercentFormatter(1))
        against_dims(ax, "false neighbours", "Kennel's test")

    def ratios(ax: Axes) -> None:
        ax.axhline(1, color=GUIDE, linestyle=":")
        ax.plot(test.dims, test.cao_e1, "o-", color=DATA, markersize=4, label="E1")
        ax.plot(test.dims, test.cao_e2, "s-", color=MODEL, markersize=4, label="E2")
        ax.set_ylim(bottom=0)
        add_key(ax)
        against_dims(ax, "ratio", "Cao's ratios")

    heading = (
        "No embedding unfolds the series" if test.dim is None else f"Unfolded at m = {test.dim}"
    )
    return Chart({"shares": shares, "ratios": ratios}, heading=heading)
