"""Figures of the measures, and of the dimension spectrum."""

import itertools
from functools import partial

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.ticker import MaxNLocator, NullFormatter, ScalarFormatter

from ergodica.measures.dfa import Fluctuation
from ergodica.measures.dimension_spectrum import DimensionSpectrum
from ergodica.measures.permutation_entropy import PermutationEntropy
from ergodica.measures.recurrence import Recurrence
from ergodica.measures.sample_entropy import SampleEntropy
from ergodica.measures.table import Measures
from ergodica.plots.chart import Chart, chart_of
from ergodica.plots.style import DATA, GUIDE, MODEL, Naming, add_key, name_axes

_MOST_NAMED_PATTERNS = 24
_ACROSS = 4  # panels of measures


@chart_of.register
def sample_entropy_chart(entropy: SampleEntropy, naming: Naming) -> Chart:
    """The entropy against the scale."""

    def scales(ax: Axes) -> None:
        order = np.argsort(entropy.scales)
        ax.plot(entropy.scales[order], entropy.values[order], "o-", color=DATA, markersize=4)
        ax.set(xlim=(0, entropy.scales.max() + 1), ylim=(0, 1.1 * np.nanmax(entropy.values) or 1))
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        name_axes(ax, "scale (samples averaged)", "nats", "Sample entropy")

    undefined = np.isnan(entropy.values).all()
    return Chart(heading=entropy.reason) if undefined else Chart({"scales": scales})


@chart_of.register
def pattern_chart(entropy: PermutationEntropy, naming: Naming) -> Chart:
    """The share of each ordinal pattern; ranked, if there are too many to name."""

    def patterns(ax: Axes) -> None:
        shares = entropy.counts / entropy.counts.sum()
        if named := len(shares) <= _MOST_NAMED_PATTERNS:
            ranks = itertools.permutations("123456789"[: entropy.settings["dim"]])
            ax.bar(["".join(pattern) for pattern in ranks], shares, color=DATA)
            if len(shares) > 6:
                ax.tick_params("x", labelsize="x-small", labelrotation=90)
        else:
            ax.plot(np.sort(shares)[::-1], color=DATA)
        ax.axhline(1 / len(shares), color=MODEL, linestyle=":", label="white noise")
        ax.margins(y=0.15)
        add_key(ax, loc="upper right", borderaxespad=0)
        across = "ranks of successive values" if named else "patterns, the commonest first"
        name_axes(ax, across, "share", f"Permutation entropy {entropy.value:.3f}")

    return Chart(heading=entropy.reason) if entropy.value is None else Chart({"patterns": patterns})


@chart_of.register
def fluctuation_chart(curve: Fluctuation, naming: Naming) -> Chart:
    """F(n) on logarithmic axes, with the fitted line."""
    if (slope := curve.value) is None:
        return Chart(heading=curve.reason)

    def fluctuation(ax: Axes) -> None:
        logs = np.log(curve.windows)
        line = np.exp(np.log(curve.fluctuations).mean() + slope * (logs - logs.mean()))
        ax.loglog(curve.windows, line, color=MODEL)
        ax.loglog(curve.windows, curve.fluctuations, "o", color=DATA, markersize=4)
        _count_in_octaves(ax)
        height = f"F(n), in units of {naming.column()}"
        name_axes(ax, "window n (samples)", height, f"DFA: α = {slope:.3f}")

    return Chart({"fluctuation": fluctuation})


@chart_of.register
def recurrence_chart(found: Recurrence, naming: Naming) -> Chart:
    """The recurrence plot, and the lengths of its lines."""

    def image(ax: Axes) -> None:
        side = (-0.5 * naming.tick, (found.length - 0.5) * naming.tick)
        # Where a pixel holds many pairs, the densest few would otherwise leave the rest pale.
        shade = PowerNorm(0.7, 0, np.quantile(found.image[found.image > 0], 0.95))
        ax.imshow(found.image, "Greys", shade, origin="lower", extent=(*side, *side))
        name_axes(ax, naming.time(), naming.time(), f"{found.rate:.2%} of pairs recur")

    def lines(ax: Axes) -> None:
        for counts, colour, label in (
            (found.diagonal_lines, DATA, f"diagonal: determinism {found.determinism:.3f}"),
            (found.vertical_lines, MODEL, f"vertical: laminarity {found.laminarity:.3f}"),
        ):
            lengths = np.flatnonzero(counts)
            ax.loglog(lengths, counts[lengths], "o", color=colour, markersize=3, label=label)
        add_key(ax, loc="upper right", borderaxespad=0)
        ax.set_ylim(top=ax.get_ylim()[1] ** 1.25 * 2)  # room for the key
        _count_in_octaves(ax)
        name_axes(ax, "length (samples)", "lines", "Line lengths")

    return Chart({"plot": image, "lines": lines}) if found.rate else Chart(heading=found.reason)


@chart_of.register
def dimension_spectrum_chart(found: DimensionSpectrum, naming: Naming) -> Chart:
    """The fitted curves, and D_q against q."""
    if found.verdict != "ok":
        return Chart(heading=f"Verdict: {found.verdict}. {found.reason}")
    order = np.argsort(found.q)

    def curves(ax: Axes) -> None:
        colours = colormaps["viridis"](np.linspace(0, 0.88, len(order)))
        for q, curve, colour in zip(found.q[order], found.curves[order], colours, strict=True):
            ax.semilogx(found.radii, curve, color=colour, linewidth=1, label=f"q = {q:g}")
        if len(order) <= 12:
            add_key(ax)
        ax.xaxis.set_minor_formatter(NullFormatter())
        name_axes(ax, "radius / size of the set", "ln C_q / (q − 1)", "Scaling")

    def spectrum(ax: Axes) -> None:
        ax.vlines(found.q, *found.intervals.T, color=DATA, linewidth=1)
        ax.plot(found.q[order], found.values[order], "o-", color=DATA, markersize=4)
        name_axes(ax, "q", "D_q, with 95% interval", "Dimension spectrum")

    return Chart({"curves": curves, "spectrum": spectrum})


@chart_of.register
def measures_chart(table: Measures, naming: Naming) -> Chart:
    """Each measure among those of the surrogates; without a test, the values as text."""
    if not table.p_values:
        shown = (
            f"{name}: {table.reasons.get(name, '') if value is None else format(value, '.4g')}"
            for name, value in table.values.items()
        )
        return Chart(heading="\n".join(shown))

    def among_surrogates(name: str, ax: Axes) -> None:
        others = table.surrogate_values[name]
        heights = np.linspace(0, 1, len(others))
        ax.plot(others, heights, "o", color=GUIDE, markersize=3, label="surrogates")
        ax.axvline(table.values[name] or 0.0, ymax=0.8, color=MODEL, linewidth=2, label="data")
        ax.set(yticks=[], ylim=(-0.1, 1.4))
        ax.margins(x=0.12)
        ax.xaxis.set_major_locator(MaxNLocator(3))
        ax.ticklabel_format(axis="x", useOffset=False)
        title = name.replace("_", " ").capitalize().replace("Dfa", "DFA exponent")
        name_axes(ax, f"value (p = {table.p_values[name]:.2g})", "", title)
        ax.spines["left"].set_visible(False)
        add_key(ax, ncols=2, loc="upper left", borderaxespad=0)

    names = list(table.surrogate_values)
    across = min(len(names), _ACROSS)
    places = names + ["."] * (-len(names) % across)
    rows = [places[start : start + across] for start in range(0, len(places), across)]
    panels = {name: partial(among_surrogates, name) for name in names}
    return Chart(panels, rows, height=0.4 + 1.8 * len(rows))


def _count_in_octaves(ax: Axes) -> None:
    ax.set_xscale("log", base=2)
    ax.xaxis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
