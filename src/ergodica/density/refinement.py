"""Correct an estimate towards the data's projections, for as long as held-out points approve."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ergodica.arrays import FloatArray, IntArray, ravel
from ergodica.density.cells import unravel
from ergodica.density.grid import Grid
from ergodica.density.tomography.kl import refinements
from ergodica.models.markov.candidates import MOST_POINTS, Stack
from ergodica.models.markov.order import is_gain

# Up to here the candidates see every point. With two axes, steps are cheap and mend shapes that no
# candidate has; with more, they gained nothing on 45 recorded series. On 50,000 values of noisy
# maps, they halve the error.
_LEAST_POINTS = 2 * MOST_POINTS
_MOST_STEPS = 8
_CELL_VISITS = 400_000  # cells times steps times folds, spent on deciding how many steps to take
NOTABLE_SHARE = 0.01  # of the mass or of the data; less changes no summary of a density


class Joint(NamedTuple):
    """Masses on (n, axes) cells, the refining steps taken, and notes of what is left out."""

    cells: IntArray
    masses: FloatArray
    steps: int
    notes: tuple[str, ...]


def refine(
    stack: Stack, grids: Sequence[Grid], keys: IntArray, masses: FloatArray, by_fold: FloatArray
) -> Joint:
    """Return the cells, and their masses after tomographic EM steps.

    Args:
        keys: The flat indices of the occupied cells, rising.
        by_fold: (folds, cells) masses, each estimated without one of the stack's folds.
    """
    bins, step = max(grid.bins for grid in grids), max(grid.cells_per_step for grid in grids)
    cells, folds = np.ascontiguousarray(unravel(keys, bins, len(grids)).T), stack.folds
    note = (
        f"The faintest {1 - masses.sum():.0%} of the fitted law's mass was left out, "
        "to keep the cells few; fewer bins would hold it."
    )
    notes = (note,) if 1 - masses.sum() >= NOTABLE_SHARE else ()
    if len(grids) > 2 and len(folds) <= _LEAST_POINTS:
        return Joint(cells, masses / masses.sum(), 0, notes)
    places = np.array([grid.coordinate(row) for grid, row in zip(grids, stack.points, strict=True)])
    points, by_fold = places.T.copy(), by_fold / by_fold.sum(axis=1, keepdims=True)
    own = ravel(places.astype(np.int64), bins)
    homes = np.minimum(np.searchsorted(keys, own), len(keys) - 1)
    held_out = [homes[(folds == fold) & (keys[homes] == own)] for fold in range(len(by_fold))]
    floor = 1 / len(points) / len(keys)

    def gains(fold: int) -> Iterator[FloatArray]:
        """Yield what each step adds to the log masses of the fold's points."""
        chain = refinements(points[folds != fold], cells, by_fold[fold], bins, step=step)
        logs = (
            np.log(floor + fit[held_out[fold]]) for fit in itertools.chain([by_fold[fold]], chain)
        )
        return (after - before for before, after in itertools.pairwise(logs))

    # Most often the first step already hurts, and one more fold costs as much as many steps.
    tried: list[Iterator[FloatArray]] = []
    gained = np.empty(0)
    for fold in range(min(max(_CELL_VISITS // (4 * len(keys)), 1), len(by_fold))):
        tried.append(gains(fold))
        gained = np.append(gained, next(tried[-1]))
        if gained.sum() < 0 and (fold > 0 or is_gain(-gained, 1)):
            break
    steps = 0
    while is_gain(gained, 1 if steps else 2):
        steps += 1
        if steps >= min(_MOST_STEPS, _CELL_VISITS // len(keys)):
            break
        gained = np.concatenate([next(chain) for chain in tried])
    if steps:
        chain = refinements(points, cells, masses, bins, step=step)
        masses = next(itertools.islice(chain, steps - 1, None))
    return Joint(cells, masses / masses.sum(), steps, notes)
