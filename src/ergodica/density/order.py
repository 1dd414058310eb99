"""How many past values the next one depends on."""

from dataclasses import dataclass

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.compute.blocks import Run
from ergodica.density.fitting import Fitted, fit_series
from ergodica.density.grid import Grid, most_bins
from ergodica.density.joint import next_cell_chances
from ergodica.models.markov.axis import Axis
from ergodica.models.markov.order import HIGHEST_CHOSEN
from ergodica.series.values import vector_times

_SCORED = 1000
_LEAST_GAIN = 0.015  # nats a step
_PLAIN_GAIN = 0.4


@dataclass(frozen=True)
class OrderChoice:
    """The order, the mean held-out log score of each order tried, and what was noticed."""

    order: int
    scores: tuple[float, ...]
    notes: tuple[str, ...]


def vectors_needed(axes: int) -> int:
    """Return the least number of points from which a density is estimated."""
    return 10 * axes


def choose_order(axis: Axis, delay: int, bins: int | None, run: Run) -> OrderChoice:
    """Return the lowest order that no higher one beats at predicting held-out values.

    Each order is scored on the grid that it would get, since higher orders get coarser cells.
    An order is passed over if it cannot afford the `bins` stated.
    """
    column = axis.values[:, None]
    counts = [len(vector_times(column, k + 1, delay)) for k in range(1, HIGHEST_CHOSEN + 1)]
    highest = sum(n >= max(vectors_needed(k + 2), counts[0] / 4) for k, n in enumerate(counts))
    while highest > 1 and (bins or 0) > most_bins(highest + 1):
        highest -= 1
    if highest <= 1:
        return OrderChoice(1, (), ())
    times = vector_times(column, highest + 1, delay)
    fits = [
        fit_series(axis, k, delay, times + (highest - k) * delay, run, quick=True)
        for k in range(1, highest + 1)
    ]
    scored = fits[0].stack.scored
    scored = scored[:: -(-len(scored) // _SCORED)]
    grids = [fit.natural_grid() for fit in fits]
    on_grid = [_grid_scores(fit, grid, scored) for fit, grid in zip(fits, grids, strict=True)]
    best = 0
    for k in range(1, highest):
        if k > 1 and (bins or 0) > 1.5 * grids[k].bins:
            break
        # Without noise, finer cells alone can outscore a dependence that is plainly there.
        if _beats(on_grid[k], on_grid[best], _LEAST_GAIN + 5 / len(times)) or (
            _beats(fits[k].stack.scores, fits[best].stack.scores, _PLAIN_GAIN)
            and _beats(on_grid[k], _grid_scores(fits[best], grids[k], scored), _PLAIN_GAIN)
        ):
            best = k
    notes = [
        f"Order {k + 1} would predict better than {best + 1}, but needs too many cells."
        for k in range(best + 1, highest)
        if _beats(fits[k].stack.scores, fits[best].stack.scores, 0.2)
    ]
    means = tuple(float(scores.mean() - np.log(axis.scale)) for scores in on_grid)
    return OrderChoice(best + 1, means, tuple(notes[:1]))


def _grid_scores(fit: Fitted, grid: Grid, scored: IntArray) -> FloatArray:
    cells, folds = grid.cell(fit.points[:, scored]), fit.stack.folds[scored]
    chances = np.empty(len(scored))
    for fold in range(fit.stack.fold_count):
        own = cells[:, folds == fold]
        rows = next_cell_chances(fit.stack, [grid] * len(cells), own[:-1], fold)
        chances[folds == fold] = rows[np.arange(len(rows)), own[-1]]
    floor = 1 / (grid.bins * len(fit.stack.folds))
    return np.asarray(np.log((chances + floor) / np.diff(grid.edges)[cells[-1]]))


def _beats(scores: FloatArray, rival: FloatArray, margin: float) -> bool:
    gains = scores - rival
    return bool(gains.mean() > max(margin, 2 * gains.std() / np.sqrt(len(gains))))
