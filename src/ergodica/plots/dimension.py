"""Figures of correlation sums, dimension estimates and surrogate tests."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from ergodica.arrays import FloatArray, IntArray
from ergodica.dimension.result import DimensionEstimate
from ergodica.measures.surrogate_test import SurrogateTest
from ergodica.neighbours.curve import CorrelationSum
from ergodica.plots.chart import Chart, Panel, chart_of
from ergodica.plots.style import (
    DATA,
    GUIDE,
    MODEL,
    PLAIN_NUMBERS,
    SHADE,
    Naming,
    add_colour_bar,
    add_key,
    name_axes,
)

_LEAST_PAIRS_FOR_A_SLOPE = 30


@chart_of.register
def dimension_chart(estimate: DimensionEstimate, naming: Naming) -> Chart:
    """C(r) and the slopes behind the verdict for every m, and the estimate against m."""
    heading, curve = f"Verdict: {estimate.verdict}", estimate.curve
    if estimate.value is not None and estimate.interval is not None:
        heading = "D₂ = {:.2f} (95%: {:.2f} to {:.2f})".format(estimate.value, *estimate.interval)
    if curve is None:
        return Chart(heading=f"{heading}. {estimate.reason}")

    def sums(ax: Axes) -> None:
        _draw_sums(curve, naming, ax)
        _shade_radii(ax, estimate)

    panels: dict[str, Panel] = {"sums": sums, "slopes": partial(_draw_slopes, estimate, naming)}
    if len(estimate.dims) == 1:
        return Chart(panels, heading=heading)
    panels["estimates"] = partial(_draw_estimates, estimate)
    return Chart(panels, widths=[1, 1.25, 0.85], heading=heading)


@chart_of.register
def curve_chart(curve: CorrelationSum, naming: Naming) -> Chart:
    """C(r) and its local slopes."""
    panels = {"sums": _draw_sums, "slopes": _draw_plain_slopes}
    return Chart({name: partial(draw, curve, naming) for name, draw in panels.items()})


def _draw_sums(curve: CorrelationSum, naming: Naming, ax: Axes) -> None:
    """C(r) for every m."""
    for radii, _, shares, colour in _rows(curve):
        ax.plot(radii, shares, color=colour, linewidth=1)
    if _name_radii(ax, naming, "C(r)", "Correlation sum"):
        ax.set_yscale("log")
        ax.yaxis.set_major_formatter(PLAIN_NUMBERS)
        ax.yaxis.set_minor_locator(NullLocator())
    _key_to_dims(ax, curve.dims)


def _draw_plain_slopes(curve: CorrelationSum, naming: Naming, ax: Axes) -> None:
    """The slopes of ln C(r) for every m, with no correction."""
    steepest = 1.0
    for radii, counts, shares, colour in _rows(curve):
        steady = counts >= _LEAST_PAIRS_FOR_A_SLOPE
        middles, slopes = _local_slopes(radii[steady], shares[steady])
        ax.plot(middles, slopes, color=colour, linewidth=1)
        steepest = max(steepest, float(np.quantile(slopes, 0.9)) if len(slopes) else 0)
    ax.set_ylim(0, 1.25 * steepest)
    _name_radii(ax, naming, "d ln C / d ln r", "Local slope")
    _key_to_dims(ax, curve.dims)


def _draw_slopes(estimate: DimensionEstimate, naming: Naming, ax: Axes) -> None:
    """The slopes that the verdict rests on, with the plateau shaded and the estimate as a line."""
    radii, slopes, errors = estimate.slope_radii, estimate.slopes, estimate.slope_errors
    if radii is None or slopes is None or errors is None:  # saved by release 0.1
        if estimate.curve is not None:
            _draw_plain_slopes(estimate.curve, naming, ax)
    else:
        unfolded = estimate.dims >= (estimate.saturation_dim or 0)
        for row, colour in enumerate(_colours(len(slopes))):
            ax.plot(radii, slopes[row], color=colour, linewidth=1.2 if unfolded[row] else 0.6)
        first = int(unfolded.argmax())
        if len(slopes) == 1 or estimate.saturation_dim:
            low, high = slopes[first] - errors[first], slopes[first] + errors[first]
            ax.fill_between(radii, low, high, color=GUIDE, alpha=0.3, linewidth=0)
        _key_to_dims(ax, estimate.dims.tolist())
        corrected = estimate.noise
        _name_radii(ax, naming, "slope", "Noise-corrected slope" if corrected else "Local slope")
        # One coordinate reaches far smaller radii than the rest, and would squeeze them aside.
        shown = radii[np.isfinite(slopes[max(first, min(len(slopes) - 1, 1)) :]).any(axis=0)]
        if len(shown) > 1 and np.isfinite(shown).all():
            ax.set_xlim(shown[0] / 1.2, shown[-1] * 1.2)
            if shown[-1] / 100 < shown[0]:  # powers of ten alone might give one tick, or none
                ax.xaxis.set_major_locator(LogLocator(subs=(1, 3), numticks=10))
    ax.set_ylim(0, _steepest_shown(estimate))
    _shade_radii(ax, estimate)
    if estimate.value is not None:
        ax.axhline(estimate.value, color=MODEL, linewidth=1)


def _draw_estimates(estimate: DimensionEstimate, ax: Axes) -> None:
    """The estimate and its interval against m, beside the line that white noise follows."""
    dims, (low, high) = estimate.dims, estimate.intervals.T
    ax.plot(dims, dims, ":", color=GUIDE)
    ax.vlines(dims, low, high, color=DATA, linewidth=1)
    ax.scatter(dims, estimate.estimates, 18, _colours(len(dims)), zorder=3)
    if estimate.value is not None and estimate.interval is not None:
        ax.axhspan(*estimate.interval, color=SHADE, linewidth=0, zorder=0)
        ax.axhline(estimate.value, color=MODEL, linewidth=1)
    ax.set(xlim=(dims.min() - 0.5, dims.max() + 0.5), ylim=(0, _steepest_shown(estimate)))
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    name_axes(ax, "", "estimate of D₂", "Estimate against m")
    # The intervals may reach anywhere, so a key inside the axes would cover them.
    ax.set_xlabel("embedding dimension m\n(dotted: white noise)")


def _steepest_shown(estimate: DimensionEstimate) -> float:
    if estimate.value is not None:
        return 1.6 * estimate.value + 0.6
    slopes = estimate.estimates if estimate.slopes is None else estimate.slopes
    return 1.1 * float(slopes[np.isfinite(slopes)].max(initial=1))


def _shade_radii(ax: Axes, estimate: DimensionEstimate) -> None:
    if (radii := estimate.plateau or estimate.region) is not None:
        ax.axvspan(*radii, color=SHADE, alpha=0.5, linewidth=0, zorder=0)


def _rows(curve: CorrelationSum) -> Iterator[tuple[FloatArray, IntArray, FloatArray, FloatArray]]:
    """For each m: the rising radii that hold pairs, their counts and shares, and its colour."""
    order = np.argsort(curve.radii)
    order = order[(curve.radii[order] > 0) & np.isfinite(curve.radii[order])]
    rows = np.atleast_2d(curve.counts), np.atleast_2d(curve.values), _colours(len(curve.dims))
    for counts, shares, colour in zip(*rows, strict=True):
        seen = order[counts[order] > 0]
        yield curve.radii[seen], counts[seen], shares[seen], colour


def _colours(count: int) -> FloatArray:
    return np.asarray(colormaps["viridis"](np.linspace(0, 0.88, count)))


def _key_to_dims(ax: Axes, dims: Sequence[int]) -> None:
    """A bar of colours beside the axes, where it covers no curve."""
    if len(dims) > 1:
        colours = ListedColormap(_colours(len(dims)))
        key = ScalarMappable(Normalize(-0.5, len(dims) - 0.5), colours)
        places = range(0, len(dims), len(dims) // 12 + 1)
        bar = add_colour_bar(ax, key, {place: str(dims[place]) for place in places})
        bar.set_title("m", y=1, fontsize="small")


def _name_radii(ax: Axes, naming: Naming, height: str, title: str) -> bool:
    """Label a panel against the radius, and say whether it has anything to put on a log scale."""
    unnamed = len(naming.labels) > 1 or naming.column() in ("x", "value")
    unit = "" if unnamed else f" in {naming.column()}"
    name_axes(ax, f"radius r{unit}", height, title)
    drawn = any(np.isfinite(line.get_xydata()).all(axis=1).any() for line in ax.lines)
    if drawn:
        ax.set_xscale("log")
        ax.xaxis.set_major_locator(LogLocator(numticks=4))
        ax.xaxis.set_major_formatter(PLAIN_NUMBERS)
        ax.xaxis.set_minor_locator(NullLocator())
    return drawn


def _local_slopes(radii: FloatArray, shares: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Slopes over about half an octave: between adjacent radii they are mostly counting noise."""
    log_radii = np.log(radii)
    ends = np.searchsorted(log_radii, log_radii + 0.34)
    starts = np.flatnonzero(ends < len(radii))
    ends = ends[starts]
    width = log_radii[ends] - log_radii[starts]
    return np.exp(log_radii[starts] + width / 2), np.log(shares[ends] / shares[starts]) / width


@chart_of.register
def surrogate_chart(test: SurrogateTest, naming: Naming) -> Chart:
    """The surrogates' statistics, with that of the data."""

    def histogram(ax: Axes) -> None:
        statistics = test.surrogate_statistics
        known = statistics[np.isfinite(statistics)]
        if len(known) and test.z_score is None:
            ax.vlines(known[0], 0, len(known), color=GUIDE, linewidth=6, label="surrogates")
        else:
            ax.hist(known, color=GUIDE, label="surrogates")
        ax.axvline(test.statistic, color=MODEL, linewidth=2, label="data")
        add_key(ax)
        z_score = "" if test.z_score is None else f", z = {test.z_score:+.1f}"
        across, title = test.name.replace("_", " "), f"p = {test.p_value:.3g}{z_score}"
        name_axes(ax, across, f"{test.kind} surrogates", title)

    return Chart({"histogram": histogram})
