"""Guess which cells the optimum uses, by first-order steps. Only speed depends on the guess."""

import numpy as np
from scipy.sparse import vstack

from ergodica.arrays import BoolArray, FloatArray
from ergodica.density.tomography.program import Program

_STEPS, _STAGES = 30, 8  # each stage takes so many steps more than the last
_SETTLED = 0.1  # the share of the cells with mass that a stage may change
_CONSTRAINT_WEIGHT = 0.05  # against a typical column of the design
_PRIMAL_WEIGHT = 0.07
_RELAXATION = 1.9
# The guess is trusted to within this share of the cells that have mass, and a few more.
DOUBT, SPARE_CELLS = 0.2, 30


def leading(estimates: FloatArray, multiple: float, extra: int = 0) -> BoolArray:
    """Mark the highest cells: `multiple` times as many as are above zero, and `extra`."""
    marked = np.zeros(len(estimates), bool)
    marked[np.argsort(-estimates)[: int(multiple * (estimates > 0).sum()) + extra]] = True
    return marked


def estimated_masses(program: Program, misfit: str) -> FloatArray:
    """Return each cell's approximate mass, or below zero how far it is from getting any.

    The steps are diagonally preconditioned primal–dual hybrid gradient steps. Each stage leaves out
    the cells that are far from getting any, and resets the ratio of the step sizes.
    """
    rows, cells = program.design.shape
    scale = _CONSTRAINT_WEIGHT * np.median(program.design.sum(axis=0))
    whole = vstack((program.design, scale * program.constraints), format="csc", dtype=np.float32)
    target = np.append(program.target, scale * program.totals).astype(np.float32)
    column_sums = abs(whole).sum(axis=0)
    masses, prices = np.zeros(cells, np.float32), np.zeros_like(target)
    active, ratio = np.ones(cells, bool), 2 / cells
    estimates = masses
    for stage in range(1, _STAGES + 1):
        transposed = whole[:, active].T
        matrix = transposed.T.tocsr()
        row_sums = abs(matrix).sum(axis=1)
        primal_step = ratio / column_sums[active]
        dual_step = 1 / (ratio * np.maximum(row_sums, 1e-3 * row_sums.mean()))
        x = masses[active]
        for _ in range(stage * _STEPS):
            new_x = np.maximum(x - primal_step * (transposed @ prices), 0)
            new_prices = prices + dual_step * (matrix @ (2 * new_x - x) - target)
            free = new_prices[:rows]
            new_prices[:rows] = (
                free.clip(-1, 1) if misfit == "l1" else free / (1 + dual_step[:rows])
            )
            x += _RELAXATION * (new_x - x)
            prices += _RELAXATION * (new_prices - prices)
        masses[:] = 0
        masses[active] = x
        before = estimates > 0
        estimates = masses - ratio / column_sums * (whole.T @ prices)
        if ((estimates > 0) != before).sum() < _SETTLED * before.sum():
            break
        active = leading(estimates, 2, SPARE_CELLS)
        sizes = (column_sums @ masses**2 + 1e-20) / (row_sums @ prices**2 + 1e-20)
        ratio = _PRIMAL_WEIGHT * float(sizes) ** 0.5
    return np.asarray(estimates, np.float64)
