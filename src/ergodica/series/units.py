"""Values without their units, in which equal differences stay equal."""

from typing import NamedTuple

import numpy as np

from ergodica.arrays import FloatArray
from ergodica.series.series import Series
from ergodica.series.values import present, standardise


class UnitFree(NamedTuple):
    """(N, 1) values, with their standard deviation and their rounding step, or 0, in like units."""

    values: FloatArray
    spread: float
    step: float


def without_units(series: Series) -> UnitFree:
    """Return a scalar series in units of its own.

    Rounded values become whole numbers of steps, and others standard scores. Rounded data are
    full of tied distances, and a change of units would otherwise decide each tie by its last bit.
    Constant data is refused.
    """
    (scores, _, spread), levels = standardise(series.values), series.channels[0].levels
    if levels.lattice:
        whole = np.rint((scores - np.nanmin(scores)) * (spread / levels.lattice))
        return UnitFree(whole, float(present(whole).std()), 1.0)
    return UnitFree(scores, 1.0, levels.step / spread)
