"""The numbers and settings behind the conclusions, as rows of a name and a text."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeAlias

import ergodica as eg
from ergodica.report.chaos import shows_fitted_map
from ergodica.report.findings import in_nats, to_scale
from ergodica.results import plain

Rows: TypeAlias = list[tuple[str, str]]

_MOST_ITEMS = 16
_SETTING_NAMES = {
    "dim": "embedding dimension",
    "delay": "embedding delay (samples)",
    "delay_rule": "embedding delay chosen as",
    "theiler": "Theiler window (samples)",
    "fit_range": "lags fitted (samples)",
    "held_out_score": "held-out log score (nats)",
    "order_scores": "held-out log score by order",
    "memory": "memory (samples)",
    "seasons": "seasons (samples)",
}
_SAID_ELSEWHERE = ("description", "weights", "stated")


def dimension_rows(
    estimate: eg.DimensionEstimate, sample_interval: float | None = None, time_unit: str = ""
) -> Rows:
    """The choices behind a dimension, and what was found on the way."""
    if estimate.curve is None:
        return []
    first, last = estimate.dims[0], estimate.dims[-1]
    dims = f"m = {first}" if first == last else f"m = {first} to {last}"
    embedding = f"{dims}, embedding delay {estimate.delay}" if last > 1 else dims
    rows = [
        ("Method", estimate.method),
        ("Embedding", f"{embedding}, Theiler window {estimate.theiler}"),
    ]
    if estimate.plateau is not None:
        rows.append(("Plateau", "radii {:.3g} to {:.3g}".format(*estimate.plateau)))
    if estimate.region is not None:
        rows.append(
            ("Region", "radii {:.3g} to {:.3g}, in the data's units".format(*estimate.region))
        )
    if estimate.value is not None and estimate.noise is not None:
        rows.append(("Noise", f"standard deviation {estimate.noise:.2g}, in the data's units"))
    if estimate.entropy is not None:
        rows.append(("Entropy K2", in_nats(estimate.entropy, sample_interval, time_unit)))
    return rows


def density_rows(density: eg.Density) -> Rows:
    """The grid of a density."""
    ranges = (
        f"{to_scale(edges[0], span)} to {to_scale(edges[-1], span)}"
        for edges in density.edges.reshape(-1, density.bins + 1)
        for span in [edges[-1] / 2 - edges[0] / 2]
    )
    shape = " × ".join([str(density.bins)] * density.cells.shape[1])
    rows = [
        ("Method", f"{density.method}. {density.settings.get('description', '')}".strip(". ")),
        ("Grid", f"{shape} cells, {len(density.cells):,} occupied, from {'; '.join(ranges)}"),
    ]
    return [*rows, ("Invariant", "yes" if density.invariant else "no")] if density.order else rows


def dynamics_rows(dynamics: eg.DynamicsSummary, found: eg.LyapunovExponent | None) -> Rows:
    """A model's invariants, each with its unit, given what was found on chaos."""
    from ergodica.exponents.summary import in_each_unit

    return [
        *(
            (f"Lyapunov exponent {rank} of the fitted model", in_each_unit(exponent))
            for rank, exponent in enumerate(
                dynamics.exponents if shows_fitted_map(found) else (), 1
            )
        ),
        ("Mutual information, one step apart", str(dynamics.mutual_information)),
        ("Entropy rate (differential, in the data's units)", in_each_unit(dynamics.entropy_rate)),
        ("Mixing time", in_each_unit(dynamics.mixing_time)),
    ]


def setting_rows(settings: Mapping[str, Any], part: str = "") -> Rows:
    """The settings of one part of an analysis, in short and under their standard names."""
    rows = []
    for key, value in plain(settings).items():
        name = _SETTING_NAMES.get(key, key.replace("_", " "))
        if key == "delay" and part == "Density":
            name = "step (samples)"
        elif key == "columns" and isinstance(value, list):
            value = [f"{column['name']} ({column['role']})" for column in value]
        if key not in _SAID_ELSEWHERE and value not in (None, []):
            rows.append((name, _text(value)))
    return rows


def _text(value: Any) -> str:
    match value:
        case dict():
            return ", ".join(f"{key}: {_text(item)}" for key, item in value.items() if item != "")
        case list():
            separator = "; " if any(isinstance(item, dict | list) for item in value) else ", "
            more = f" and {len(value) - _MOST_ITEMS:,} more" if len(value) > _MOST_ITEMS else ""
            return separator.join(map(_text, value[:_MOST_ITEMS])) + more
        case float():
            return f"{value:.6g}"
        case None:
            return "none"
        case _:
            return str(value)
