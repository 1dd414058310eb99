"""Estimate a density from one-dimensional estimates of its projections.

The method is that of Kilminster, Allingham and Mees, "Estimating invariant probability densities
for dynamical systems" (2002). docs/tomography.md has the formulas, and where we depart from them.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ergodica.arrays import BoolArray, FloatArray, IntArray
from ergodica.checks import one_of, real_number, whole_number
from ergodica.compute.blocks import SERIAL, Run
from ergodica.density.invariance import balance, closed_classes
from ergodica.density.tomography.kl import fit_kl
from ergodica.density.tomography.least_absolute import solve_l1
from ergodica.density.tomography.least_squares import solve_l2
from ergodica.density.tomography.program import build_program
from ergodica.density.tomography.support import containing_cells
from ergodica.errors import InputError

_SOLVERS = {"l2": solve_l2, "l1": solve_l1}
_MOST_ANGLES = 2000
_MOST_PROGRAM_CELLS = 2**14
_MOST_PROGRAM_ENTRIES = 10_000_000  # cells times angles
_DUST = 1e-11  # what an interior-point solver leaves in a cell that has no mass


@dataclass(frozen=True, eq=False)
class Tomography:
    """Options of the tomographic estimate, for `invariant_density(x, method=Tomography(...))`.

    Attributes:
        misfit: How the density's projections are compared with the data's. "kl" is smooth, the most
            accurate, and works at any order. "l2" and "l1" are the paper's quadratic and linear
            programs, solved exactly, on at most 16,384 open cells; their optima are speckled.
        angles: The number of projections. By default 192 for "kl" (512 above order 1), and for the
            programs twice the bins (above order 1, bins^order up to 400).
        mask: True for each cell known to be empty, with one axis for each value, oldest first. Its
            shape gives the order and the bins; state `bounds` too. Data in such cells is left out.
        delta: For the programs, δ in the weights 1 / max(R, δ), where R is the estimated mass of
            one interval of a projection. By default 0.2 / bins.
    """

    misfit: str = "kl"
    angles: int | None = None
    mask: ArrayLike | None = field(default=None, repr=False)
    delta: float | None = None

    def __post_init__(self) -> None:
        checked: dict[str, Any] = {"misfit": one_of("misfit", self.misfit, ("kl", *_SOLVERS))}
        if self.angles is not None:
            checked["angles"] = whole_number("angles", self.angles, least=2, most=_MOST_ANGLES)
        if self.mask is not None:
            checked["mask"] = _checked_mask(self.mask)
        if self.delta is not None:
            checked["delta"] = real_number("delta", self.delta, least=1e-6, most=1)
            if checked["misfit"] == "kl":
                raise InputError("delta applies to the misfits l2 and l1, not to kl")
        for name, value in checked.items():
            object.__setattr__(self, name, value)


def reconstruct(
    points: FloatArray,
    bins: int,
    options: Tomography,
    *,
    invariant: bool,
    step: float = 0.0,
    run: Run = SERIAL,
) -> tuple[IntArray, FloatArray, dict[str, Any]]:
    """Return the occupied cells in lexicographic order, their masses, and the settings used.

    Args:
        points: (n, axes) in time order, in grid coordinates: cell c spans [c, c + 1).
        bins: Cells along each axis.
        options: The misfit and its options.
        invariant: Whether the first and the last `axes - 1` coordinates must have the same law.
        step: The rounding step, in cells, over which the points have been spread at random.
        run: Its threads are used by the Kullback–Leibler fit.
    """
    axes = points.shape[1]
    mask = None if options.mask is None else np.asarray(options.mask)
    if mask is not None:
        if mask.shape != (bins,) * axes:
            raise InputError(f"the mask must have shape {(bins,) * axes}, not {mask.shape}")
        masked = mask[tuple(containing_cells(points, bins).T)]
        if masked.mean() > 0.5:
            raise InputError(
                f"{masked.mean():.0%} of the data lie in masked cells; True marks a cell as empty"
            )
        points = points[~masked]
    if options.misfit == "kl":
        angles = options.angles or (192 if axes <= 2 else 512)
        cells, weights, settings = fit_kl(points, bins, angles, mask, step, run)
    else:
        angles = options.angles or (2 * bins if axes <= 2 else min(bins ** (axes - 1), 400))
        settings = {"delta": options.delta or 0.2 / bins}
        cells = _open_cells(bins, axes, angles, mask, invariant)
        program = build_program(
            points, cells, bins, angles, settings["delta"], invariant=invariant, step=step
        )
        weights = _SOLVERS[options.misfit](program)
        weights[weights < _DUST] = 0
    # For the programs, this only takes the marginals from the solver's tolerance to rounding.
    weights = balance(cells, weights, bins) if invariant else weights / weights.sum()
    settings = {"misfit": options.misfit, "angles": angles, **settings}
    return cells[weights > 0], weights[weights > 0], settings


def _open_cells(
    bins: int, axes: int, angles: int, mask: BoolArray | None, invariant: bool
) -> IntArray:
    """Return the cells to which a program may give mass, or refuse a program that is too large."""
    count = bins**axes if mask is None else int((~mask).sum())
    if count > _MOST_PROGRAM_CELLS:
        raise InputError(
            f"the l2 and l1 programs take at most {_MOST_PROGRAM_CELLS:,} open cells, not "
            f"{count:,}; use fewer bins, a mask or misfit='kl'"
        )
    if count * angles > _MOST_PROGRAM_ENTRIES:
        raise InputError(
            f"{count:,} open cells allow at most {_MOST_PROGRAM_ENTRIES // count:,} angles, "
            f"not {angles:,}"
        )
    cells = np.argwhere(np.ones((bins,) * axes) if mask is None else ~mask)
    if invariant:
        cells = cells[closed_classes(cells, bins) >= 0]
        if len(cells) == 0:
            raise InputError(
                "no path through the mask's open cells returns, so no density on them is invariant"
            )
    return cells


def _checked_mask(mask: ArrayLike) -> BoolArray:
    try:
        array = np.array(mask)
    except ValueError:
        array = np.empty(0)
    if array.ndim < 2 or len(set(array.shape)) > 1 or not np.isin(array, (0, 1)).all():
        raise InputError("the mask must be a square array of True and False, True for empty cells")
    if array.all():
        raise InputError("the mask marks every cell as empty")
    array = array.astype(bool)
    array.flags.writeable = False
    return array
