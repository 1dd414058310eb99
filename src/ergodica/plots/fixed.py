"""A chart laid out once, for a picture that nobody will edit or resize.

Matplotlib keeps five artists for every tick, and measures them all several times over to lay out a
figure. That is most of the time that a report would take. Here its locators and formatters still
choose the ticks, but one artist draws them, and the margins follow from the labels' lengths.
All lengths are in points.
"""

import functools
import textwrap
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.transforms import IdentityTransform

from ergodica.plots.chart import WIDTH, Chart
from ergodica.plots.style import COLOUR_BAR, TITLE

_INCH = 72
_TICK = 3.5  # the length of a tick, and the space between any two things beside an axis
_LINE = 1.2  # the height of a line of text, over its size


def fixed_figure(chart: Chart) -> Figure:
    """Return a chart as a figure whose size and limits must not be changed."""
    figure = Figure((WIDTH, chart.height))
    figure.set_layout_engine("none")
    chart.draw(figure)
    # The room decides the ticks, and their labels the room. A second pass is close enough.
    for _ in range(2):
        frames = [_Frame(ax) for ax in figure.axes]
        _arrange(figure, frames, bool(chart.heading))
    for frame in frames:
        frame.install()
    return figure


def _width(text: str, font: FontProperties) -> float:
    return sum(_letter_width(letter, font) for letter in text)


@functools.cache
def _letter_width(letter: str, font: FontProperties) -> float:
    def width(text: str) -> float:
        return float(text_to_path.get_text_width_height_descent(text, font, False)[0])

    # A letter alone is measured by its ink, without the space on either side.
    return width(f"|{letter}|") - width("||")


class _Scale(Artist):
    """The ticks, their labels and the name of one axis, drawn in its place."""

    def __init__(self, axis: Any, on_bar: bool = False) -> None:
        super().__init__()
        self.axis, self.upright = axis, axis.axis_name == "y"
        self.outwards = np.array((1 if on_bar else -1, 0) if self.upright else (0, -1))
        self.font = FontProperties(size="small" if on_bar else rcParams["xtick.labelsize"])
        self.line = _LINE * self.font.get_size_in_points()
        places, formatter = np.asarray(axis.get_majorticklocs()), axis.get_major_formatter()
        labels = np.array(formatter.format_ticks(places), dtype=object)
        self.shares, seen = self._in_view(places)
        self.labels: list[str] = labels[seen].tolist()
        self.minor_shares = self._in_view(np.asarray(axis.get_minorticklocs()))[0]
        self.offset: str = formatter.get_offset()
        self.width = max((_width(label, self.font) for label in self.labels), default=0.0)
        self.length = axis.axes.bbox.size[int(self.upright)] * _INCH / axis.axes.figure.dpi
        self.name = "\n".join(map(self._wrapped, axis.get_label_text().splitlines()))

    def _wrapped(self, line: str) -> str:
        """A name may pass each end of its axis by a line's height, which every panel has free."""
        share = (self.length + 2 * self.line) / max(_width(line, self.font), 1)
        return textwrap.fill(line, max(int(share * len(line)), 1), break_long_words=False)

    def _in_view(self, places: Any) -> tuple[Any, Any]:
        """How far along the axis the visible places lie, and which those are."""
        scale = self.axis.get_transform().transform
        low, high = scale(self.axis.get_view_interval())
        shares = (scale(places) - low) / (high - low)
        seen = np.abs(shares - 0.5) < 0.5 + 1e-9
        return shares[seen], seen

    @property
    def label_depth(self) -> float:
        """How far the ticks and their labels reach from the axis."""
        return 2 * _TICK + (self.width if self.upright else self.line) if self.labels else 0

    @property
    def depth(self) -> float:
        """How far everything reaches from the axis."""
        lines = max(len(self.name.splitlines()), bool(self.offset) and not self.upright)
        return self.label_depth + (_TICK + lines * self.line if lines else 0)

    def draw(self, renderer: RendererBase) -> None:
        point: Any = renderer.points_to_pixels(1)
        axes = self.axis.axes
        side, along = float(self.outwards[0] > 0), np.abs(self.outwards[::-1])

        def at(shares: Any, distance: float) -> Any:
            on_axis = axes.transAxes.transform(np.outer(shares, along) + np.array((side, 0)))
            return on_axis + self.outwards * distance * point

        pen = renderer.new_gc()
        pen.set_foreground(rcParams["xtick.color"])
        pen.set_linewidth(rcParams["xtick.major.width"])
        for shares, length in ((self.shares, _TICK), (self.minor_shares, _TICK / 2)):
            if len(shares):
                ends = np.hstack((at(shares, 0), at(shares, length))).reshape(-1, 2)
                strokes = Path(ends, [Path.MOVETO, Path.LINETO] * len(shares))
                renderer.draw_path(pen, strokes, IdentityTransform())
        pen.restore()

        text = Text(fontproperties=self.font, parse_math=False, transform=IdentityTransform())
        text.set_figure(axes.figure)

        def write(words: list[str], places: Any, **style: Any) -> None:
            text.update(style)
            for word, place in zip(words, places, strict=True):
                text.set_text(word)
                text.set_position(place)
                text.draw(renderer)

        labels, beyond = at(self.shares, 2 * _TICK), self.label_depth + _TICK
        if self.upright:
            write(self.labels, labels, ha="left" if side else "right", va="center_baseline")
            write([self.offset], at([1], 0) + np.array((0, _TICK * point)), ha="left", va="bottom")
            turned = {"rotation": 90, "rotation_mode": "anchor"}
            write([self.name], at([0.5], beyond), ha="center", va="bottom", **turned)
        else:
            write(self.labels, labels, ha="center", va="top")
            write([self.name], at([0.5], beyond))
            write([self.offset], at([1], beyond), ha="right")


class _Frame:
    """One panel, with the room that it needs on each side."""

    def __init__(self, ax: Axes) -> None:
        self.ax = ax
        self.bars: list[Any] = [child for child in ax.child_axes if child.get_label() == COLOUR_BAR]
        self.scales = [_Scale(ax.xaxis), _Scale(ax.yaxis)] if ax.axison else []
        self.left = self.right = self.below = self.title_pad = 0.0
        self.line = _LINE * rcParams["font.size"]
        if self.scales:
            across, up = self.scales
            self.left, self.below = max(up.depth, across.width / 2), across.depth
            self.title_pad = up.line if up.offset else 0
            last_label = across.length * across.shares.max(initial=0) + across.width / 2
            title = _width(ax.get_title("left"), FontProperties(weight="bold"))
            self.right = max(last_label, title, across.length) - across.length
            for bar in self.bars:
                self.scales.append(_Scale(bar.yaxis, on_bar=True))
                edge = bar.get_axes_locator()(bar, None).x1 - ax.get_position().x1
                self.right = edge * WIDTH * _INCH + self.scales[-1].depth
        self.title_pad += rcParams["axes.titlepad"]
        self.above = self.title_pad + self.line

    def install(self) -> None:
        """Put the scales in place of Matplotlib's, and stop it from moving the titles."""
        self.ax.set_title(self.ax.get_title("left"), y=1, pad=self.title_pad, **TITLE)
        for scale in self.scales:
            scale.axis.axes.xaxis.set_visible(False)
            scale.axis.axes.yaxis.set_visible(False)
            scale.axis.axes.add_artist(scale)


def _arrange(figure: Figure, frames: list[_Frame], headed: bool) -> None:
    """Share out what the margins leave, keeping the panels of each row and column in line."""
    width, height = figure.get_size_inches() * _INCH
    cells: list[Any] = [frame.ax.get_subplotspec() for frame in frames]
    grid = cells[0].get_gridspec()
    columns, rows = np.zeros((grid.ncols, 2)), np.zeros((grid.nrows, 2))
    for frame, cell in zip(frames, cells, strict=True):
        for margins, span, needs in (
            (columns, cell.colspan, (frame.left, frame.right)),
            (rows, cell.rowspan, (frame.above, frame.below)),
        ):
            ends = [span[0], span[-1]], [0, 1]
            margins[ends] = np.maximum(margins[ends], needs)
    rows[0, 0] += 2 * frames[0].line * headed
    across = np.array([*_spans(width, columns + _TICK, grid.get_width_ratios())]) / width
    up = 1 - np.array([*_spans(height, rows + _TICK, grid.get_height_ratios())]) / height
    for frame, cell in zip(frames, cells, strict=True):
        left, right = across[cell.colspan[0], 0], across[cell.colspan[-1], 1]
        top, bottom = up[cell.rowspan[0], 0], up[cell.rowspan[-1], 1]
        frame.ax.set_position((left, bottom, right - left, top - bottom))


def _spans(length: float, margins: Any, ratios: Any) -> Iterator[tuple[float, float]]:
    """Where each column, or row, starts and ends."""
    unit, reached = (length - margins.sum()) / sum(ratios), 0.0
    for (before, after), ratio in zip(margins, ratios, strict=True):
        yield reached + before, reached + before + unit * ratio
        reached += before + unit * ratio + after
