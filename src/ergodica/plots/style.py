"""What the figures share: colours, the naming of axes, and a figure that shows itself."""

import io
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import AutoLocator, FixedFormatter

DATA = "#22303c"
MODEL = "#d9600f"
SHADE = "#f4c9a8"
GUIDE = "#8a949c"
TITLE: dict[str, Any] = {
    "loc": "left",
    "fontsize": "medium",
    "fontweight": "bold",
    "parse_math": False,
}
COLOUR_BAR = "colour bar"  # the label of such axes
# Powers of ten would be set as formulas, whose parser takes longer to load than a figure to draw.
PLAIN_NUMBERS = "{x:g}"

_LETTERS_ACROSS, _LETTERS_UP = 36, 30  # of a label, on a panel 3.4 by 2.8 inches


@dataclass(frozen=True)
class Naming:
    """What to call a series' columns and its time."""

    labels: tuple[str, ...] = ()
    sample_interval: float | None = None
    time_unit: str = ""
    end_time: float | str | None = None

    def column(self, index: int = 0) -> str:
        """The label of one column, shortened to fit an axis."""
        label = self.labels[index] if index < len(self.labels) else f"x{index + 1}"
        label = "".join(c if c.isprintable() else " " for c in label)
        return shorten(label, 36) if self.labels or index else "x"

    @property
    def tick(self) -> float:
        """The length of one sample on a time axis."""
        return self.sample_interval or 1.0

    def time(self, what: str = "") -> str:
        """The label of a time axis, such as "time ahead (s)" or "samples ahead"."""
        if self.sample_interval is None:
            return f"samples {what}".strip()
        return f"time {what}".strip() + (f" ({self.time_unit})" if self.time_unit else "")


class Page(Figure):
    """A figure outside pyplot's registry, so batches leak none, which notebooks still display."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


class _RoomyLocator(AutoLocator):
    """Fewer ticks than Matplotlib's, which allow for three digits, so that -1500 fits too."""

    def __call__(self) -> Any:
        axis: Any = self.axis
        self.set_params(nbins=min(max(round(0.7 * axis.get_tick_space()), 2), 9))
        return super().__call__()


def new_page(width: float, height: float) -> Page:
    """Return an empty figure of this size in inches."""
    return Page(figsize=(width, height), layout="constrained")


def name_axes(ax: Axes, x: str = "", y: str = "", title: str = "") -> None:
    """Label axes with plain text: a `$` in a column's name must not start a formula."""
    ax.set_xlabel(textwrap.fill(x, _LETTERS_ACROSS), parse_math=False)
    ax.set_ylabel(textwrap.fill(y, _LETTERS_UP), parse_math=False)
    ax.set_title(title, **TITLE)
    ax.spines[["top", "right"]].set_visible(False)
    if type(ax.xaxis.get_major_locator()) is AutoLocator:
        ax.xaxis.set_major_locator(_RoomyLocator())


def name_time_axis(ax: Axes, times: Any) -> None:
    """If the times are dates, give them few and short ticks."""
    if times.dtype.kind == "M":
        locator = AutoDateLocator(minticks=3, maxticks=6)  # type: ignore[no-untyped-call]
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
        ax.set_xlabel("date")


def add_key(ax: Axes, **options: Any) -> None:
    """Add a small legend, by default where it covers least."""
    compact = {"handlelength": 1.4, "handletextpad": 0.5, "columnspacing": 1, "labelspacing": 0.25}
    ax.legend(**{"frameon": False, "fontsize": "small", **compact, **options})


def add_colour_bar(ax: Axes, colours: ScalarMappable, labels: Mapping[int, str]) -> Axes:
    """Add a key to colours beside the axes, with labels at these values, and return its axes."""
    bar = ax.inset_axes((1.02, 0, 0.035, 1), label=COLOUR_BAR)
    names = FixedFormatter(list(labels.values()))
    ax.figure.colorbar(colours, cax=bar, ticks=list(labels), format=names)
    bar.tick_params(labelsize="small")
    return bar


def shorten(text: str, letters: int) -> str:
    """Return the text, cut with an ellipsis if it is longer."""
    return text if len(text) <= letters else f"{text[: letters - 1]}…"
