"""The paper's program: fit non-negative cell masses to the estimated projections."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array, eye_array, vstack

from ergodica.arrays import FloatArray, IntArray
from ergodica.density.invariance import transitions
from ergodica.density.tomography.directions import even_directions
from ergodica.density.tomography.projections import LEAST_BANDWIDTH, choose_bandwidths, smooth
from ergodica.density.tomography.radon import intervals, radon_matrix
from ergodica.density.tomography.support import NUDGE
from ergodica.errors import InputError

GAP = 1e-8  # that a solver may leave between its objective and the optimum, relative
_SUBDIVISION = 3  # bins of the kernel estimates in one interval
_MOST_PROJECTED = 2**18


@dataclass(frozen=True)
class Program:
    """Minimise ‖design @ P − target‖ over P ≥ 0 with constraints @ P = (1, 0, 0, ...).

    Attributes:
        design: WA, the Radon matrix with each row times its weight w = 1 / max(R, δ).
        target: WR, the weighted kernel estimates of the projections.
        constraints: The total mass, and for invariance what leaves each state less what enters.
    """

    design: csc_array
    target: FloatArray
    constraints: csc_array

    @property
    def totals(self) -> FloatArray:
        """The right-hand side of the constraints."""
        return np.eye(1, self.constraints.shape[0]).ravel()


def unsolved(misfit: str, status: str) -> InputError:
    """Return the error for a solver that did not reach the optimum."""
    return InputError(
        f"the {misfit} solver stopped short of the optimum ({status}); "
        "use fewer bins, more angles or misfit='kl'"
    )


def build_program(
    points: FloatArray,
    cells: IntArray,
    bins: int,
    angles: int,
    delta: float,
    *,
    invariant: bool,
    step: float = 0.0,
) -> Program:
    """Return the program for the masses of `cells`, from points in grid coordinates."""
    directions = even_directions(angles, points.shape[1])
    estimates = estimate_projections(points, directions, bins, step).ravel()
    weights = 1 / np.maximum(estimates, delta)
    design = radon_matrix(cells, directions, bins)
    design.data *= weights[design.indices]
    constraints = csc_array(np.ones((1, len(cells))))
    if invariant:
        source, target, states = transitions(cells, bins)
        unit = eye_array(states, format="csc")
        constraints = vstack((constraints, unit[:, source] - unit[:, target]), format="csc")
    return Program(design, weights * estimates, constraints)


def estimate_projections(
    points: FloatArray, directions: FloatArray, bins: int, step: float
) -> FloatArray:
    """Return R: for each direction, a kernel estimate of the mass in each interval."""
    starts, length = intervals(directions, bins)
    fine = length * _SUBDIVISION
    points = np.clip(points, 0, bins)
    counts = np.zeros((len(directions), fine))
    for first in range(0, len(points), _MOST_PROJECTED):
        for row, direction, start in zip(counts, directions, starts, strict=True):
            along = (points[first : first + _MOST_PROJECTED] @ direction - start) * _SUBDIVISION
            row += np.bincount(np.minimum(along + NUDGE, fine - 1).astype(np.int64), minlength=fine)
    least = _SUBDIVISION * max(step / 2, LEAST_BANDWIDTH)
    estimates = smooth(counts, choose_bandwidths(counts, directions, least))
    estimates = estimates.reshape(len(directions), length, _SUBDIVISION).sum(axis=2)
    # What a kernel spreads past the projection of the grid belongs to no cell.
    estimates *= np.arange(length) < np.abs(directions).sum(axis=1, keepdims=True) * bins - NUDGE
    return np.asarray(estimates / estimates.sum(axis=1, keepdims=True))
