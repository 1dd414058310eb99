"""Solve the ℓ1 program exactly, by interior-point steps on the cells that matter.

Minimising ‖Ax − r‖₁ over x ≥ 0 is the linear program with (x, u, v) ≥ 0 and Ax + u − v = r. Its
dual has prices y and slacks (−Aᵀy, 1 − y, 1 + y) ≥ 0, and r·y bounds the optimum from below. The
normal equations are small and dense, which general LP solvers do not exploit.
"""

import numpy as np
from scipy.linalg import cho_solve
from scipy.sparse import csc_array, vstack

from ergodica.arrays import FloatArray, IntArray
from ergodica.density.tomography.gram import Gram, factorise
from ergodica.density.tomography.program import GAP, Program, unsolved
from ergodica.density.tomography.screening import DOUBT, SPARE_CELLS, estimated_masses, leading

_ROUGH_GAP = 0.1  # from here on, the prices say which cells to let in
_MOST_STEPS = 200
_PENALTY_GROWTH = 40
_VACANT = 1e-10  # a target this small is rounding
_GIVE = 3e-15  # keeps the stiffest rows from drowning the others in rounding
_TO_BOUNDARY = 0.99


def solve_l1(program: Program) -> FloatArray:
    """Return the masses that minimise the sum of absolute residuals.

    The constraints become heavy rows of the misfit: a penalty that is exact if heavy enough.
    """
    estimates = estimated_masses(program, "l1")
    typical = program.design.sum(axis=0)[leading(estimates, 1, 1)].mean()
    for penalty in typical * 2 * _PENALTY_GROWTH ** np.arange(4):
        masses = _minimise(
            vstack((program.design, penalty * program.constraints), format="csc"),
            np.append(program.target, penalty * program.totals),
            estimates,
            np.flatnonzero(program.target < _VACANT),
        )
        if np.abs(program.constraints @ masses - program.totals).max() < 1e-9:
            return masses
    raise unsolved("l1", "the constraints do not hold")


def _minimise(
    matrix: csc_array, target: FloatArray, estimates: FloatArray, vacant: IntArray
) -> FloatArray:
    """Step on a working set of cells, letting others in as their slack runs out.

    The steps end when the gap is closed for the whole program, left-out cells included.
    """
    working = np.flatnonzero(leading(estimates, 1 + DOUBT, SPARE_CELLS))
    watched = len(working)
    part = _Part(matrix[:, working])
    x = estimates[working].clip(0) + DOUBT / len(working)
    x /= x.sum()
    residuals = target - part.matrix @ x
    room = np.abs(residuals).mean() + 1e-3
    primal = np.concatenate((residuals.clip(0) + room, room - residuals.clip(None, 0), x))
    slack = np.append(np.ones(2 * len(target)), room / x)
    for _ in range(_MOST_STEPS):
        x = primal[2 * len(target) :]
        prices = (slack[len(target) : 2 * len(target)] - slack[: len(target)]) / 2
        # No mass can fall short of a vacant row, so its price is known even where none reaches it.
        prices[vacant] = -1
        gains = matrix.T @ prices
        objective = np.abs(target - part.matrix @ x).sum()
        gap = (objective - target @ prices) / (objective + 1)
        # The masses sum to 1, so no cell can lower the bound by more than its gain.
        if gap + max(gains.max(), 0) / (objective + 1) < GAP:
            return np.bincount(working, x, len(estimates)).astype(np.float64)
        if gap < _ROUGH_GAP:
            limit = max(-np.sort(gains)[-watched], 0)
            entering = np.setdiff1d(np.flatnonzero(gains >= -limit), working)
            if len(entering):
                z = np.maximum(np.abs(gains[entering]), limit / 2 + 1e-6)
                primal = np.append(primal, primal @ slack / len(primal) / z)
                slack = np.append(slack, z)
                working = np.append(working, entering)
                part = _Part(matrix[:, working])
        if primal @ slack < 1e-18:
            break
        part.step(target, primal, slack)
    raise unsolved("l1", f"a duality gap of {gap:.1e}")


class _Part:
    """The columns of the working cells."""

    def __init__(self, matrix: csc_array) -> None:
        self.matrix, self.gram = matrix, Gram(matrix)
        self.squares = matrix.power(2)

    def step(self, target: FloatArray, primal: FloatArray, slack: FloatArray) -> None:
        """Move (u, v, x) and their slacks in place, by one predictor–corrector step."""
        matrix, transposed, parts = self.matrix, self.matrix.T, [len(target), 2 * len(target)]
        (u, v, x), (under, over, z) = np.split(primal, parts), np.split(slack, parts)
        unmet = target - matrix @ x - u + v
        dual_unmet = transposed @ (over - under) / 2 + z
        give = _GIVE * (self.squares @ (x / x.max()))
        stiffness = 1 / (u / under + v / over + give)
        normal = self.gram(stiffness)
        np.fill_diagonal(normal, np.diag(normal) + z / x)
        factor = factorise(normal)

        def newton(change: FloatArray, passes: int) -> tuple[FloatArray, FloatArray]:
            """The step that restores feasibility and adds `change` to primal * slack."""
            for_u, for_v, for_x = np.split(change, parts)
            dx, dy = np.zeros(len(x)), stiffness * (unmet - for_u / under + for_v / over)
            # A second pass removes the rounding of the first, which stiff rows magnify.
            for _ in range(passes):
                pull = transposed @ dy + (for_x - z * dx) / x + dual_unmet
                shift = cho_solve((factor, False), pull, check_finite=False)
                dx += shift
                dy -= stiffness * (matrix @ shift)
            step = np.concatenate(((for_u + u * dy) / under, (for_v - v * dy) / over, dx))
            return step, np.concatenate((-dy, dy, (for_x - z * dx) / x))

        products = primal * slack
        step, dual_step = newton(-products, 1)
        ahead = primal + _reach(primal, step) * step
        progress = ahead @ (slack + _reach(slack, dual_step) * dual_step) / products.sum()
        step, dual_step = newton(progress**3 * products.mean() - products - step * dual_step, 2)
        primal += _TO_BOUNDARY * _reach(primal, step) * step
        slack += _TO_BOUNDARY * _reach(slack, dual_step) * dual_step


def _reach(positive: FloatArray, step: FloatArray) -> float:
    """The share of a step, at most 1, that leaves nothing negative."""
    return 1 / max(float((-step / positive).max()), 1.0)
