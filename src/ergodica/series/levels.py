"""What a channel's distinct values give away: rounding, atoms and bounds."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ergodica.arrays import FloatArray, IntArray

OFF_LATTICE = 0.02
"""Steps by which a value may miss its lattice: it covers printing with two digits to spare."""

NOTABLE_SHARE = 0.02
"""Of the values; fewer ties than this do not move a 90% interval."""

_LOOSE, _MOSTLY = 0.21, 0.9  # printing with none to spare moves a spacing by up to a fifth
_LEAST_SPACINGS = 6  # which fit a lattice by chance once in a million tries
_NEAR = 50  # least spacings, over which an error in the step does not add up
_LEAST_TIES = 5  # equal values; four can come by chance among rounded ones
_ATOM_RATIO = 3  # over the commonest level nearby, which a smooth law of counts never shows
_MOST_STATES = 100  # beyond, a table of transitions has more cells than most series have values
_LEAST_VISITS = 6  # of a level; one as common as that is missed in 1 series of 400


@dataclass(frozen=True)
class Levels:
    """The distinct values of a channel in rising order, and how often each occurs."""

    values: FloatArray
    counts: IntArray

    @classmethod
    def of(cls, column: FloatArray) -> Self:
        """Return the levels of (N,) values, gaps aside."""
        return cls(*np.unique(column[~np.isnan(column)], return_counts=True))

    @cached_property
    def step(self) -> float:
        """The step to which the values were rounded, or 0."""
        repeated = self.counts > 1
        if repeated.sum() > 1 and 2 * self.counts[repeated].sum() >= self.counts.sum():
            step = _usual_spacing(self.values[repeated], self.counts[repeated])
            # A few levels, such as a cycle's, lie near some lattice, so all must lie on it.
            few = repeated.sum() < _LEAST_SPACINGS
            if step and not (few and not on_lattice(self.values, step, OFF_LATTICE**2)):
                return step
        return _common_divisor(self.values)

    @cached_property
    def lattice(self) -> float:
        """The step, if every value lies on its lattice, or else 0. Interpolated ones do not."""
        # Counting the steps between neighbours keeps an error in the step from adding up.
        if not (steps := self.step and np.rint(np.diff(self.values / 2) / (self.step / 2)).sum()):
            return 0.0
        exact = float((self.values[-1] / 2 - self.values[0] / 2) / (steps / 2))
        return exact if on_lattice(self.values, exact) else 0.0

    @cached_property
    def atoms(self) -> IntArray:
        """The indices of the levels far commoner than those beside them, such as 0 mm of rain."""
        common = np.flatnonzero(self.counts >= _LEAST_TIES)
        beside = np.array([-3, -2, -1, 1, 2, 3])
        nearby = np.pad(self.counts, 3)[common[:, None] + 3 + beside].max(axis=1)
        return np.extract(self.counts[common] >= _ATOM_RATIO * nearby, common)

    @property
    def clipped(self) -> IntArray:
        """The indices of the atoms at either end of the range."""
        return np.intersect1d(self.atoms, [0, len(self.values) - 1])

    @property
    def main_atom(self) -> float:
        """The commonest value, if it is an atom that a forecast must allow for; else NaN."""
        top = int(self.counts.argmax())
        notable = len(self.counts) > 2 and self.counts[top] >= NOTABLE_SHARE * self.counts.sum()
        return float(self.values[top]) if notable and top in self.atoms else math.nan

    @property
    def few(self) -> bool:
        """Whether the values keep to a few levels, each visited often."""
        return len(self.values) <= min(_MOST_STATES, self.counts.sum() / _LEAST_VISITS)


def on_lattice(values: FloatArray, step: float, tolerance: float = OFF_LATTICE) -> bool:
    """Whether values all lie a whole number of steps from the first."""
    with np.errstate(over="ignore", invalid="ignore"):
        places = (values / 2 - values[0] / 2) / (step / 2)
        return bool((np.abs(places - np.rint(places)) <= tolerance).all())


def _usual_spacing(values: FloatArray, counts: IntArray) -> float:
    """Going by repeated levels, loosely, forgives interpolated values and short printing."""
    spacings, weights = np.diff(values / 2), np.minimum(counts[1:], counts[:-1]) - 1.0
    usual = float(np.quantile(spacings, 0.5, weights=weights, method="inverted_cdf"))
    if usual == 0:  # the values are the last that float64 has before 0
        return 0.0
    with np.errstate(over="ignore", invalid="ignore"):  # a wild value's spacing fits no lattice
        multiples = np.maximum(np.rint(spacings / usual), 1)
        fits = np.abs(spacings / usual - multiples) < _LOOSE
    if weights[fits].sum() < _MOSTLY * weights.sum():
        return 0.0
    return 2 * float(spacings[fits & (multiples == 1)].mean())


def _common_divisor(values: FloatArray) -> float:
    """The largest simple fraction of the least spacing that divides the other small ones."""
    spacings = np.diff(values / 2)
    spacings = spacings[spacings > 1e-12 * spacings.sum()]  # finer ones are float64's own
    near = spacings[spacings < _NEAR * spacings.min(initial=math.inf)]
    for parts in range(1, _LEAST_SPACINGS + 1) if len(near) >= _LEAST_SPACINGS else ():
        multiples = near / near.min() * parts
        if np.abs(multiples - np.rint(multiples)).max() < OFF_LATTICE:
            return 2 * float(near.sum() / np.rint(multiples).sum())
    return 0.0
