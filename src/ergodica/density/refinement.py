"""Correct an estimate towards the data's projections, for as long as held-out points approve."""

import itertools
from collections.abc import Iterator

import numpy as np

from ergodica.arrays import FloatArray, IntArray, ravel
from ergodica.density.cells import unravel
from ergodica.density.joint import Joint
from ergodica.density.tomography.kl import refinements
from ergodica.models.markov.candidates import MOST_POINTS
from ergodica.models.markov.order import is_gain

# Up to here the candidates see every point. With two axes, steps are cheap and mend shapes that no
# candidate has; with more, they gained nothing on 45 recorded series. On 50,000 values of noisy
# maps, they halve the error.
_LEAST_POINTS = 2 * MOST_POINTS
_MOST_STEPS = 8
_CELL_VISITS = 400_000  # cells times steps times folds, spent on deciding how many steps to take


def refine(
    joint: Joint, places: FloatArray, folds: IntArray, bins: int, step: float
) -> tuple[IntArray, FloatArray, int]:
    """Return the cells, their masses after tomographic EM steps, and the number of steps.

    Args:
        places: (axes, n) points in grid coordinates, and `folds` the fold of each.
    """
    keys, masses, by_fold = joint.keys, joint.masses, joint.by_fold
    points = np.ascontiguousarray(places.T)
    cells = np.ascontiguousarray(unravel(keys, bins, len(places)).T)
    if len(places) > 2 and len(points) <= _LEAST_POINTS:
        return cells, masses, 0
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
    return cells, masses, steps
