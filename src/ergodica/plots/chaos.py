"""Figures of the divergence of neighbours, and of the exponents."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ergodica.exponents.divergence import Divergence
from ergodica.exponents.result import LyapunovExponent
from ergodica.plots.chart import Chart, Panel, chart_of
from ergodica.plots.style import DATA, GUIDE, MODEL, SHADE, Naming, add_key, name_axes

_STYLES = {
    "Rosenstein": (DATA, ":", "Rosenstein"),
    "Kantz": (MODEL, "-", "Kantz"),
    "surrogates": (GUIDE, "--", "Kantz, surrogates"),
}
_RANGES_SHOWN = 3  # times the end of the fit; beyond, the curves are level


@chart_of.register
def divergence_chart(curve: Divergence, naming: Naming) -> Chart:
    """The curve, with its fitted line."""
    return Chart({"divergence": partial(_draw_fit, curve, naming, slice(None), None)})


@chart_of.register
def exponent_chart(exponent: LyapunovExponent, naming: Naming) -> Chart:
    """The fitted curve, the classical curves beside the surrogates', and any spectrum."""
    curve, heading = exponent.divergence, f"Verdict: {exponent.verdict}"
    if curve is None:
        return Chart(heading=f"{heading}. {exponent.reason}")
    unit = (naming.time_unit or "time unit") if naming.sample_interval else "sample"
    shown, concluded = slice(None), None
    if exponent.verdict == "chaotic" and exponent.value is not None:
        concluded = exponent.value
        heading += f", λ = {exponent.value / naming.tick:.3g} nats per {unit}"
        shown = slice(int(np.searchsorted(curve.lags, _RANGES_SHOWN * curve.fit_range[1])) + 1)

    def classical(ax: Axes) -> None:
        for name, values in curve.others.items():
            colour, dashes, label = _STYLES.get(name, (GUIDE, "-", name))
            times = curve.lags[shown] * naming.tick
            ax.plot(times, values[shown], color=colour, linestyle=dashes, label=label)
        add_key(ax)
        name_axes(ax, naming.time("ahead"), "mean ln distance", "Data and surrogates")

    def spectrum(ax: Axes) -> None:
        ranks = np.arange(1, len(exponent.spectrum) + 1)
        ax.axhline(0, color=GUIDE, linestyle=":")
        ax.plot(ranks, exponent.spectrum / naming.tick, "o", color=DATA)
        ax.set_xlim(0.5, len(ranks) + 0.5)
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
        name_axes(ax, "rank", f"nats per {unit}", "Exponents")

    panels: dict[str, Panel] = {"divergence": partial(_draw_fit, curve, naming, shown, concluded)}
    panels["surrogates"] = classical
    if len(exponent.spectrum) > 1:
        panels["spectrum"] = spectrum
    return Chart(panels, widths=[2, 2, 1][: len(panels)], heading=heading)


def _draw_fit(
    curve: Divergence, naming: Naming, shown: slice, concluded: float | None, ax: Axes
) -> None:
    ends = np.array(curve.fit_range)
    ax.axvspan(*ends * naming.tick, color=SHADE, alpha=0.4, linewidth=0)
    ax.plot(curve.lags[shown] * naming.tick, curve.values[shown], color=DATA, label="neighbours")
    label = f"fit, slope {curve.slope / naming.tick:.3g}"
    ax.plot(ends * naming.tick, curve.intercept + curve.slope * ends, color=MODEL, label=label)
    # A level curve would be magnified into its own noise.
    low, high = ax.get_ylim()
    ax.set_ylim(min(low, (low + high) / 2 - 1), max(high, (low + high) / 2 + 1))
    if concluded is not None:
        line = curve.intercept + curve.slope * ends.mean() + concluded * (ends - ends.mean())
        label = f"λ = {concluded / naming.tick:.3g}"
        ax.plot(ends * naming.tick, line, color=GUIDE, linestyle="--", label=label)
    add_key(ax, loc="lower right")
    name_axes(ax, naming.time("ahead"), "ln (distance / s.d.)", "Divergence of neighbours")
