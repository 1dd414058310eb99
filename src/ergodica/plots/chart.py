"""A figure as named panels, which can be drawn together or one at a time."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import singledispatch
from typing import Any, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase

from ergodica.arrays import FloatArray
from ergodica.errors import InputError
from ergodica.plots.style import Naming

Panel: TypeAlias = Callable[[Axes], None]

WIDTH = 10.5  # inches
_DRAWABLE = (1e-280, 1e280)  # beyond, Matplotlib's axes collapse or its ticks overflow


@dataclass(frozen=True)
class Chart:
    """One figure, not yet drawn.

    Attributes:
        panels: What draws each panel, complete with its labels and key.
        rows: Where the panels go, as for `subplot_mosaic`; by default side by side. Those left out
            are drawn only on request.
        widths: The relative width of each column.
        heading: The title of the whole, or the words that stand in for a figure with no panels.
        height: In inches.
        arrange: What ties the panels together, such as shared scales.
    """

    panels: Mapping[str, Panel] = field(default_factory=dict)
    rows: Sequence[Sequence[str]] = ()
    widths: Sequence[float] | None = None
    heading: str = ""
    height: float = 3.7
    arrange: Callable[[Mapping[str, Axes]], None] | None = None

    @property
    def shown(self) -> set[str]:
        """The names of the panels that the whole figure holds."""
        return {name for row in self.rows for name in row} or set(self.panels)

    def draw(self, figure: FigureBase) -> None:
        """Draw the whole on an empty figure."""
        if not self.panels:
            lines = "\n".join(textwrap.fill(line, 100) for line in self.heading.splitlines())
            figure.text(0.03, 0.5, lines, va="center", parse_math=False)
            return
        if self.heading:
            figure.suptitle(self.heading, fontweight="bold", parse_math=False)
        rows: Any = self.rows or [list(self.panels)]
        axes = figure.subplot_mosaic(rows, width_ratios=self.widths)
        for name, ax in axes.items():
            self.panels[name](ax)
        if self.arrange is not None:
            self.arrange(axes)


@singledispatch
def chart_of(result: Any, naming: Naming) -> Chart:
    """Return a result's figure. A type that has registered none is shown in words."""
    return Chart(heading="\n".join((str(result), *result.notes)))


def check_drawable(lengths: FloatArray) -> None:
    """Refuse values that are too large or too small for an axis."""
    reach = np.abs(lengths[np.isfinite(lengths)]).max(initial=0)
    if reach and not _DRAWABLE[0] < reach < _DRAWABLE[1]:
        raise InputError(f"values near {reach:.0e} cannot be drawn; change their unit")
