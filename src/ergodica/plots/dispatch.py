"""Which figure belongs to which result, and writing it to a file."""

import threading
import warnings
from collections.abc import Mapping, Sequence
from typing import IO, Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ergodica.analysis import Analysis
from ergodica.density.result import Density
from ergodica.errors import InputError
from ergodica.exponents.result import LyapunovExponent
from ergodica.forecasting.backtest import Backtest
from ergodica.forecasting.result import Forecast
from ergodica.forecasting.simulation import simulate
from ergodica.models.model import Model

# These modules register their charts.
from ergodica.plots import chaos, density, dimension, forecasts, measures, neighbours  # noqa: F401
from ergodica.plots.chart import WIDTH, Chart, Panel, chart_of, check_drawable
from ergodica.plots.fixed import fixed_figure
from ergodica.plots.series import series_chart, simulation_chart
from ergodica.plots.style import Naming, new_page
from ergodica.results import Result
from ergodica.series.series import Series
from ergodica.tables.recording import Recording
from ergodica.tables.samples import as_columns
from ergodica.tables.timeline import readable_interval

_ONE_COLUMN = (3.4, 2.8)  # inches, as in a journal
# Matplotlib's settings, its parser of formulas and the warning filters belong to the whole process.
_GLOBAL_STATE = threading.RLock()
_PARTS = ("dimension", "exponent", "surrogates", "measures", "density", "check", "forecast")


def plot(
    result: Any,
    *,
    panel: str | None = None,
    ax: Axes | None = None,
    label: str | Sequence[str] | None = None,
    beside: Model | Density | None = None,
    figure: Figure | None = None,
) -> Figure:
    """Draw any result, or a series: the whole figure, or one panel of it.

    Args:
        result: A result, or data.
        panel: The one panel to draw, such as "slopes"; `panel_names` lists them. Without `ax`, it
            gets a figure 3.4 inches wide.
        ax: The axes to draw that panel on.
        label: The name and unit for the axes; one for each column of state vectors.
        beside: With simulated values, the model or density that they came from. Its data is drawn
            too.
        figure: Where to draw, such as `pyplot.figure()` for a window. By default a new figure,
            which pyplot does not track: use its `savefig`, or let a notebook show it.

    Returns:
        The Matplotlib figure.

    Raises:
        InputError: If the result has no such panel, or has several and `ax` comes without `panel`.

    Example:
        >>> import numpy as np
        >>> import ergodica as eg
        >>> figure = eg.plot(np.sin(np.arange(200) / 3), panel="delay-plot")
        >>> figure.axes[0].get_title("left")
        'Delay plot'
    """
    charts = _charts(result, (label,) if isinstance(label, str) else tuple(label or ()), beside)
    if panel is not None or ax is not None:
        draw = _chosen(charts, panel)
        if ax is None:
            ax = (figure or new_page(*_ONE_COLUMN)).add_subplot()
        elif not isinstance(ax, Axes):
            raise InputError(f"ax must be one Matplotlib Axes, not {type(ax).__name__}")
        draw(ax)
        return ax.figure.figure  # the whole, even from a subfigure
    heights = [chart.height for chart in charts.values()]
    figure = figure or new_page(WIDTH, sum(heights))
    parts: Any = (
        figure.subfigures(len(charts), height_ratios=heights) if len(charts) > 1 else [figure]
    )
    for part, chart in zip(parts, charts.values(), strict=True):
        chart.draw(part)
    return figure


def panel_names(result: Any, *, beside: Model | Density | None = None) -> list[str]:
    """List the panels that `plot` can draw alone.

    Args:
        result: A result, or data.
        beside: As in `plot`.

    Returns:
        The names. Those of an `Analysis` start with their part, as in "dimension.slopes".

    Raises:
        InputError: If `result` is neither a result nor data.

    Example:
        >>> import ergodica as eg
        >>> eg.panel_names([0.3, 0.8, 0.6, 0.9, 0.2])[:2]
        ['series', 'close-up']
    """
    return list(_panels(_charts(result, (), beside)))


def analysis_charts(analysis: Analysis, naming: Naming | None = None) -> dict[str, Chart]:
    """Return the figures of the parts that an analysis has, in reading order."""
    naming = naming or _naming(analysis, ())
    delay = None if analysis.dimension.curve is None else analysis.dimension.delay
    charts = {"series": series_chart(analysis.values, naming, delay)}
    for name in (*_PARTS, "backtest"):
        part = getattr(analysis, name)
        if part is None:
            continue
        if name == "check" and (source := analysis.model or analysis.density):
            charts["simulation"] = _simulation(source, None, naming)
        if (chart := _chart(part, naming)).panels:
            charts[name] = chart
    return charts


def render(figure: Figure | Chart, stream: IO[bytes], kind: str) -> None:
    """Write a figure in a format such as "png". The same figure gives the same bytes.

    A chart is laid out just for this picture, which is about three times as fast.
    """
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
    # As text, names in an SVG are set by the browser, which has fonts for every script.
    style = mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "ergodica"})
    with _GLOBAL_STATE, style, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = fixed_figure(figure) if isinstance(figure, Chart) else figure
        figure.savefig(stream, format=kind, dpi=130, metadata=undated)


def _charts(
    result: Any, labels: tuple[str, ...], beside: Model | Density | None
) -> dict[str, Chart]:
    if not isinstance(result, Result) or isinstance(result, Recording):
        result = Series.with_holes(result)
    naming = _naming(beside if isinstance(beside, Model) else result, labels)
    if isinstance(result, Analysis):
        return analysis_charts(result, naming)
    if beside is not None:
        return {"": _simulation(beside, result, naming)}
    return {"": _chart(result, naming)}


def _chart(result: Any, naming: Naming) -> Chart:
    if isinstance(result, Series):
        return series_chart(result.values, naming)
    if isinstance(result, Model):
        return _simulation(result, None, naming)
    subject = getattr(result, "curve", result)
    if isinstance(lengths := getattr(subject, "edges", getattr(subject, "radii", 0)), np.ndarray):
        check_drawable(lengths)
    return chart_of(result, naming)


def _panels(charts: Mapping[str, Chart]) -> dict[str, Panel]:
    return {
        f"{part}.{name}" if part else name: draw
        for part, chart in charts.items()
        for name, draw in chart.panels.items()
    }


def _chosen(charts: Mapping[str, Chart], name: str | None) -> Panel:
    """The panel of this name. An analysis's part may be left out if that leaves no doubt."""
    panels = _panels(charts)
    if not panels:
        words = " ".join(chart.heading for chart in charts.values())
        raise InputError(f"this result has no panel to draw. {words}")
    matching = [full for full in panels if name in (None, full, full.partition(".")[2])]
    if len(matching) != 1:
        names = ", ".join(map(repr, matching or panels))
        raise InputError(f"panel must be one of {names}, not {name!r}")
    return panels[matching[0]]


def _simulation(source: Model | Density, run: Series | None, naming: Naming) -> Chart:
    if run is None:
        with _GLOBAL_STATE, warnings.catch_warnings(action="ignore", category=UserWarning):
            run = Series.of(simulate(source, min(len(source.data), 10_000), rng=0))
    step = source.delay if isinstance(source, Density) else 1
    return simulation_chart(as_columns(source.data), Series.of(run).values, step, naming)


def _naming(result: Any, labels: tuple[str, ...]) -> Naming:
    if isinstance(result, Analysis | Series | Model | Forecast):
        timed = result.forecast if isinstance(result, Analysis) else result
        end_time = None if timed is None else timed.end_time
        labels = (*labels, *result.labels[len(labels) :])
        interval, unit = result.sample_interval, result.time_unit
        if interval and isinstance(end_time, str):  # dates are counted in seconds
            interval, unit = readable_interval(interval, unit)
        return Naming(labels, interval, unit, end_time)
    if isinstance(result, LyapunovExponent):
        return Naming(labels, result.sample_interval, result.time_unit)
    return Naming(labels or (result.labels if isinstance(result, Backtest) else ()))
