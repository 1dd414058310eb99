"""The cells that suit the stack of laws behind the default estimate, and its report."""

import math
from typing import Any

import numpy as np

from ergodica.density.grid import (
    CELLS_PER_NOISE,
    Grid,
    affordable_bins,
    default_bounds,
    wanted_bins,
    whole_level_grid,
)
from ergodica.models.markov.candidates import Stack, warp_rows
from ergodica.series.transforms import PLAIN

_KINDS = {
    "linear": "linear autoregression",
    "regression": "nonlinear regression",
    "two branches": "two-valued regression",
    "flat experts": "Gaussian mixture",
    "curved experts": "mixture of quadratic regressions",
    "counts": "transition counts",
}


def bounds_of(stack: Stack) -> tuple[float, float]:
    """Return the default bounds of the next value, in standard units."""
    return default_bounds(stack.axis, stack.warps[-1], stack.noise)


def default_bins(stack: Stack, axes: int) -> int:
    """Return the default number of cells, in a density with so many axes."""
    span = float(np.ptp(stack.warps[-1](np.array(bounds_of(stack)))))
    wanted = wanted_bins(stack.noise / span, axes)
    if len(stack.points) < 3:
        return min(wanted, int(16 * np.sqrt(stack.points.shape[1])))
    pasts = warp_rows(stack.warps[:-1], stack.points[:-1, stack.scored])
    return affordable_bins(pasts / span, stack.noise / span, wanted)


def natural_grid(stack: Stack, most: int) -> Grid:
    """Return the default cells of a series, up to so many."""
    if stack.axis.coarse:
        return whole_level_grid(stack.axis, PLAIN, bounds_of(stack), most)
    bins = min(default_bins(stack, len(stack.points)), most)
    return whole_level_grid(stack.axis, stack.warps[-1], bounds_of(stack), bins)


def blur(stack: Stack, grid: Grid) -> float:
    """Return the nats a value that cells cost, where they do not resolve the noise."""
    width = float(np.median(np.diff(stack.warps[-1](grid.edges))))
    # Each value is rounded, and chaos magnifies its error to about the width of a cell.
    excess = max((width / stack.noise) ** 2 - CELLS_PER_NOISE**-2, 0)
    # Cells that are single rounding levels lose nothing.
    return 0.0 if grid.cells_per_step > 0.5 else math.log1p(len(stack.points) * excess) / 2


def report(stack: Stack, steps: int) -> dict[str, Any]:
    """Return the weights, the held-out score and the refining steps, as plain values."""
    weights: dict[str, float] = {}
    for member in sorted(stack.entries, key=lambda member: -member.weight):
        name = member.name + (" (warped)" if member.warps[-1] != PLAIN else "")
        weights[name] = weights.get(name, 0.0) + member.weight
    shares = [f"{_in_words(name)} ({w:.0%})" for name, w in weights.items()]
    chosen = f"Models chosen by how well they predict held-out data: {', '.join(shares)}."
    return {
        "weights": weights,
        "held_out_score": float(stack.scores.mean() - np.log(stack.axis.scale)),
        "tomography_steps": steps,
        "description": chosen + " Tomographic refinement then improved on them." * (steps > 0),
    }


def _in_words(name: str) -> str:
    kind, _, noise = name.removesuffix(" (warped)").partition(", ")
    scale = " of transformed values" * name.endswith("(warped)")
    return _KINDS[kind] + scale + f" with {noise}" * bool(noise)
