"""Figures of a density, and of its spectrum."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm

from ergodica.arrays import FloatArray
from ergodica.density.result import Density
from ergodica.density.spectral import Spectrum
from ergodica.plots.chart import Chart, chart_of
from ergodica.plots.states import draw_dots, name_pair_axes, successive_pairs
from ergodica.plots.style import GUIDE, MODEL, SHADE, Naming, add_colour_bar, add_key, name_axes

_MOST_PIXELS = 200
_UNSEEN_MASS = 2e-4  # on either side of the view


@chart_of.register
def density_chart(density: Density, naming: Naming) -> Chart:
    """The law of two successive values under the data, the conditional law, and the marginal."""
    if density.order == 0:
        planes = [(0, 1), (0, 2), (1, 2)][: 1 if density.cells.shape[1] == 2 else 3]
        return Chart(
            {
                f"states-{i + 1}-{j + 1}": partial(_draw_states, density, naming, i, j)
                for i, j in planes
            }
        )
    edges, _, mass = _plane(density, density.order - 1, density.order)
    widths = _relative_widths(edges)
    view = _view(edges, mass.sum(axis=0))

    def joint(ax: Axes) -> None:
        _shade(ax, edges, edges, mass / np.outer(widths, widths))
        draw_dots(ax, successive_pairs(density.data, density.delay), faint=True)
        ax.set(xlim=view, ylim=view)
        name_pair_axes(ax, naming, density.delay, "Joint density and data")

    def conditional(ax: Axes) -> None:
        given = mass / widths
        given /= np.maximum(given.max(axis=1, keepdims=True), np.finfo(np.float64).tiny)
        _shade(ax, edges, edges, given)
        ax.set(xlim=view, ylim=view)
        name_pair_axes(ax, naming, density.delay, "Conditional density")

    def marginal(ax: Axes) -> None:
        _draw_marginal(ax, edges, mass.sum(axis=0), density.data)
        ax.set(ylim=view)
        name_axes(ax, "density", naming.column(), "One value")

    panels = {"joint": joint, "conditional": conditional, "marginal": marginal}
    return Chart(panels, widths=[1, 1, 0.55], height=3.4)


def _draw_states(density: Density, naming: Naming, i: int, j: int, ax: Axes) -> None:
    across, up, mass = _plane(density, i, j)
    _shade(ax, across, up, mass / np.outer(*map(_relative_widths, (across, up))))
    draw_dots(ax, density.data[:, [i, j]], faint=True)
    ax.set(xlim=_view(across, mass.sum(axis=1)), ylim=_view(up, mass.sum(axis=0)))
    name_axes(ax, naming.column(i), naming.column(j), "Density and data")


def _draw_marginal(ax: Axes, edges: FloatArray, mass: FloatArray, data: FloatArray) -> None:
    values = data[~np.isnan(data)]
    occupied = np.count_nonzero(np.histogram(values, edges)[0])
    merged = max(1, round(occupied / min(40, np.sqrt(len(values)))))
    bars = np.append(edges[:-1:merged], edges[-1])
    unit = np.diff(edges).max()
    observed = np.histogram(values, bars)[0] / len(values) / (np.diff(bars) / unit)
    ax.stairs(observed, bars, orientation="horizontal", fill=True, color=SHADE, label="data")
    heights = mass / _relative_widths(edges)
    ax.plot(heights, edges[:-1] / 2 + edges[1:] / 2, color=MODEL, linewidth=1.2, label="model")
    ax.set_xticks([])
    ax.set_xlim(left=0)
    add_key(ax)


def _plane(density: Density, i: int, j: int) -> tuple[FloatArray, FloatArray, FloatArray]:
    """The edges and joint masses of two axes, with fine cells merged so that they can be seen."""
    merged = -(-density.bins // _MOST_PIXELS)
    pixels = -(-density.bins // merged)
    pixel = density.cells[:, i] // merged * pixels + density.cells[:, j] // merged
    mass = np.bincount(pixel, density.weights, pixels**2).astype(np.float64)
    edges = np.broadcast_to(density.edges, (density.cells.shape[1], density.bins + 1))
    across, up = (np.append(edges[axis, :-1:merged], edges[axis, -1]) for axis in (i, j))
    return across, up, mass.reshape(pixels, pixels)


def _relative_widths(edges: FloatArray) -> FloatArray:
    widths = np.diff(edges)
    return widths / float(widths.max())


def _view(edges: FloatArray, mass: FloatArray) -> tuple[float, float]:
    first, last = np.searchsorted(np.cumsum(mass), [_UNSEEN_MASS, 1 - _UNSEEN_MASS])
    return edges[max(first - 1, 0)], edges[min(last + 2, len(mass))]


def _shade(ax: Axes, across: FloatArray, up: FloatArray, heights: FloatArray) -> None:
    relative = np.ma.masked_less(heights.T / heights.max(), 1e-4)
    shading = ax.pcolormesh(
        across, up, relative, cmap="Oranges", norm=PowerNorm(0.5, 0, 1), rasterized=True
    )
    add_colour_bar(ax, shading, {0: "0", 1: "peak"})


@chart_of.register
def spectrum_chart(spectrum: Spectrum, naming: Naming) -> Chart:
    """The leading eigenvalues in the unit circle, and the almost-invariant sets."""

    def eigenvalues(ax: Axes) -> None:
        circle = np.exp(2j * np.pi * np.linspace(0, 1, 200))
        ax.plot(circle.real, circle.imag, color=GUIDE, linewidth=0.8)
        ax.plot(spectrum.eigenvalues.real, spectrum.eigenvalues.imag, "o", color=MODEL)
        ax.set_aspect("equal")
        name_axes(ax, "real part", "imaginary part", "Leading eigenvalues")

    def sets(ax: Axes) -> None:
        for mass, stays in zip(spectrum.sets, spectrum.persistence, strict=True):
            ax.stairs(mass, spectrum.edges, fill=True, alpha=0.6, label=f"stays {stays:.1%}")
        if len(spectrum.sets):
            add_key(ax)
        else:
            ax.text(0.5, 0.5, "none: the model forgets quickly", ha="center")
        name_axes(ax, naming.column(), "mass in each cell", "Almost-invariant sets")

    return Chart({"eigenvalues": eigenvalues, "sets": sets}, widths=[1, 2])
