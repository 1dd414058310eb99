"""The stack of laws behind the default estimate, and the cells that suit it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ergodica.arrays import FloatArray
from ergodica.compute.blocks import Run
from ergodica.density.grid import (
    CELLS_PER_NOISE,
    Grid,
    affordable_bins,
    default_bounds,
    most_bins,
    wanted_bins,
    whole_level_grid,
)
from ergodica.models.markov.axis import Axis
from ergodica.models.markov.candidates import Stack, fit_stack, warp_rows
from ergodica.models.markov.order import fit_delay_vectors
from ergodica.series.transforms import PLAIN, Warp
from ergodica.series.values import vector_times

_KINDS = {
    "linear": "linear autoregression",
    "regression": "nonlinear regression",
    "two branches": "two-valued regression",
    "flat experts": "Gaussian mixture",
    "curved experts": "mixture of quadratic regressions",
    "counts": "transition counts",
}


@dataclass(frozen=True)
class Fitted:
    """A stack of laws of a value that lies along `axis`."""

    axis: Axis
    stack: Stack

    @property
    def points(self) -> FloatArray:
        """The (axes, n) points that were fitted."""
        return self.stack.points

    @property
    def warp(self) -> Warp:
        """The variable in which default cells are equal."""
        return self.stack.warps[-1]

    @property
    def noise(self) -> float:
        """The standard deviation of normal noise as hard to predict as the warped next value."""
        scores = self.stack.scores - self.warp.log_slope(self.points[-1, self.stack.scored])
        return float(np.exp(-scores.mean()) / np.sqrt(2 * np.pi * np.e))

    @property
    def bounds(self) -> tuple[float, float]:
        """The default bounds, in standard units."""
        return default_bounds(self.axis, self.warp, self.noise)

    def bins(self, axes: int) -> int:
        """Return the default number of cells, in a density with so many axes."""
        wanted = wanted_bins(self.bounds, self.warp, self.noise, axes)
        if len(self.points) < 3:
            return min(wanted, int(16 * np.sqrt(self.points.shape[1])))
        low, high = self.warp(np.array(self.bounds))
        pasts = warp_rows(self.stack.warps[:-1], self.points[:-1, self.stack.scored])
        return affordable_bins(pasts / (high - low), self.noise / (high - low), wanted)

    def natural_grid(self, most: int | None = None) -> Grid:
        """Return the default cells of a series."""
        bins = self.bins(len(self.points))
        if self.axis.coarse:
            return whole_level_grid(
                self.axis, PLAIN, self.bounds, most or most_bins(len(self.points))
            )
        return whole_level_grid(self.axis, self.warp, self.bounds, min(bins, most or bins))

    def blur(self, grid: Grid) -> float:
        """Return the nats a value that cells cost, where they do not resolve the noise."""
        axes, width = len(self.points), float(np.median(np.diff(self.warp(grid.edges))))
        # Each value is rounded, and chaos magnifies its error to about the width of a cell.
        excess = max((width / self.noise) ** 2 - CELLS_PER_NOISE**-2, 0)
        # Cells that are single rounding levels lose nothing.
        return 0.0 if grid.cells_per_step > 0.5 else math.log1p(axes * excess) / 2

    def report(self, steps: int) -> dict[str, Any]:
        """Return the weights, the held-out score and the refining steps, as plain values."""
        weights: dict[str, float] = {}
        for member in sorted(self.stack.entries, key=lambda member: -member.weight):
            name = member.name + (" (warped)" if member.warps[-1] != PLAIN else "")
            weights[name] = weights.get(name, 0.0) + member.weight
        score = float(self.stack.scores.mean() - np.log(self.axis.scale))
        shares = [f"{_in_words(name)} ({w:.0%})" for name, w in weights.items()]
        chosen = f"Models chosen by how well they predict held-out data: {', '.join(shares)}."
        return {
            "weights": weights,
            "held_out_score": score,
            "tomography_steps": steps,
            "description": chosen + " Tomographic refinement then improved on them." * (steps > 0),
        }


def _in_words(name: str) -> str:
    kind, _, noise = name.removesuffix(" (warped)").partition(", ")
    scale = " of transformed values" * name.endswith("(warped)")
    return _KINDS[kind] + scale + f" with {noise}" * bool(noise)


def fit_series(axis: Axis, order: int, delay: int, run: Run) -> Fitted:
    """Fit the law of the next value to all the delay vectors."""
    times = vector_times(axis.values[:, None], order + 1, delay)
    return Fitted(axis, fit_delay_vectors(axis, order, delay, times, run))


def fit_states(axes: Sequence[Axis], run: Run) -> list[Fitted]:
    """Fit the law of each coordinate of a state, given the coordinates before it."""
    points = np.array([axis.values[~np.isnan(axis.values)] for axis in axes])
    warps = tuple(axis.warp for axis in axes)
    return [
        Fitted(axis, fit_stack(points[: k + 1], warps[: k + 1], axis, run, series=False))
        for k, axis in enumerate(axes)
    ]
