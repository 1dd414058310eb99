"""Solve the ℓ2 program exactly, handing PIQP only the cells whose sign is in doubt."""

import numpy as np
import piqp
from scipy.linalg import block_diag, solve_triangular

from ergodica.arrays import BoolArray, FloatArray
from ergodica.density.tomography.gram import Gram, factorise
from ergodica.density.tomography.program import GAP, Program, unsolved
from ergodica.density.tomography.screening import DOUBT, SPARE_CELLS, estimated_masses, leading

_RIDGE = 1e-12  # so that rounding cannot make PIQP's program non-convex


def solve_l2(program: Program) -> FloatArray:
    """Return the masses that minimise the sum of squared residuals.

    Cells are free (taken to have mass), doubtful, or left out (taken to have none). After each
    solve, free cells that went negative and left-out cells that would lower the objective become
    doubtful. When there are none, the optimality conditions of the whole program hold.
    """
    estimates = estimated_masses(program, "l2")
    free = leading(estimates, 1 - DOUBT)
    doubtful = leading(estimates, 1 + DOUBT, SPARE_CELLS) & ~free
    while True:
        status, masses, multipliers = _solve_part(program, free, doubtful)
        if status != piqp.PIQP_SOLVED:
            if doubtful.all():
                raise unsolved("l2", status.name)
            free[:], doubtful[:] = False, True
            continue
        residuals = program.design @ masses - program.target
        gains = -(program.design.T @ residuals + program.constraints.T @ multipliers)
        # The masses sum to 1, so twice the largest gain bounds the distance from the optimum.
        wanted = ~free & ~doubtful & (gains > GAP * (residuals @ residuals) + 1e-12)
        negative = free & (masses < -1e-13)
        if not (wanted | negative).any():
            return masses
        # Gains are unreliable while masses are negative, so only the largest are believed.
        most = SPARE_CELLS + int(DOUBT * doubtful.sum())
        doubtful |= negative | (wanted & leading(np.where(wanted, gains, -np.inf), 0, most))
        free &= ~negative


def _solve_part(
    program: Program, free: BoolArray, doubtful: BoolArray
) -> tuple[piqp.Status, FloatArray, FloatArray]:
    """Return PIQP's status, all masses, and the multipliers of the constraints.

    The free masses x are eliminated by a Cholesky factor L of their Gram matrix. With d the
    doubtful masses, Lᵀx = fitted − coupling @ d + z, and z costs |z|² / 2. Only its part in the
    span of the constraints is of any use, so that is all that PIQP sees.
    """
    columns = np.append(np.flatnonzero(free), np.flatnonzero(doubtful))
    design = program.design[:, columns]
    gram = Gram(design)(np.ones(design.shape[0]))
    units = np.diag(gram) ** -0.5
    gram *= units
    gram *= units[:, None]
    np.fill_diagonal(gram, 1 + _RIDGE)
    pull = units * (design.T @ program.target)
    # Scaled to entries near 1, like the Gram matrix.
    typical = units.mean()
    constraints = program.constraints[:, columns].toarray() * (units / typical)

    n = int(free.sum())
    factor = factorise(gram[:n, :n]).T
    fitted, coupling, normals = (
        solve_triangular(factor, block, lower=True, check_finite=False)
        for block in (pull[:n], gram[:n, n:], constraints[:, :n].T)
    )
    basis, heights = np.linalg.qr(normals)
    k = basis.shape[1]
    # PIQP reads only the upper triangle, which is all that the Gram matrix holds.
    solver = piqp.DenseSolver()
    solver.settings.eps_abs = solver.settings.eps_duality_gap_abs = 1e-10
    solver.settings.eps_rel = solver.settings.eps_duality_gap_rel = 1e-11
    solver.setup(
        np.asfortranarray(block_diag(np.eye(k), gram[n:, n:] - coupling.T @ coupling)),
        np.append(np.zeros(k), coupling.T @ fitted - pull[n:]),
        np.asfortranarray(np.hstack((heights.T, constraints[:, n:] - normals.T @ coupling))),
        program.totals / typical - normals.T @ fitted,
        x_l=np.append(np.full(k, -np.inf), np.zeros(len(columns) - n)),
    )
    status = solver.solve()
    shift, bounded = solver.result.x[:k], solver.result.x[k:]
    unbounded = solve_triangular(
        factor, fitted - coupling @ bounded + basis @ shift, lower=True, trans=1, check_finite=False
    )
    masses = np.zeros(len(free))
    masses[columns] = units * np.append(unbounded, bounded)
    return status, masses, solver.result.y / typical
