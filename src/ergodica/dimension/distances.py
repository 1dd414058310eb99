"""The distribution of pair distances in one cloud, with its sampling error."""

import math
from dataclasses import dataclass

import numpy as np

from ergodica.arrays import FloatArray
from ergodica.compute.blocks import Run
from ergodica.dimension.plan import LAST_BITS, Plan
from ergodica.neighbours.sampling import Shells, sample_shells

CLEAR_OF_TIES = 16  # times the first radius, inside which all pairs count as tied
_BLOCKS = 32
_PER_OCTAVE = 4
_OFFSET = 0.01 * np.pi  # keeps round distances off the radii, where last bits would pick their side


@dataclass(frozen=True)
class Distances:
    """Pairs counted in shells: shell k holds distances from `radii[k - 1]` up to `radii[k]`.

    Attributes:
        radii: Rising by a constant factor. The first shell reaches down to 0.
        shares: The share of all pairs in each shell.
        counting_variance: Each share's variance if its pairs were independent.
        influence: (blocks, shells): how far each block of time moves the shares. Its Gram matrix
            is their jackknife covariance, which allows for points that are not independent.
        pairs: The number of pairs at any distance.
    """

    radii: FloatArray
    shares: FloatArray
    counting_variance: FloatArray
    influence: FloatArray
    pairs: int

    @property
    def values(self) -> FloatArray:
        """The correlation sum C(r) at `radii`."""
        return np.cumsum(self.shares)

    @property
    def middles(self) -> FloatArray:
        """The geometric middle of each shell."""
        return self.radii * float(np.sqrt(self.radii[0] / self.radii[1]))

    def error(self, gradient: FloatArray) -> float:
        """Return the standard error of a statistic, given its gradient in `shares`."""
        by_blocks = np.square(self.influence @ gradient).sum()
        return float(np.sqrt(max(by_blocks, np.square(gradient) @ self.counting_variance)))


def count_shells(plan: Plan, enough: float, run: Run) -> tuple[FloatArray, Shells]:
    """Count pairs in shells, on samples that hold `enough` inside each radius."""
    extent = np.nanmax(plan.series, axis=0) - np.nanmin(plan.series, axis=0)
    top = math.ceil(math.log2(math.sqrt(plan.dims[-1] * float(extent @ extent))))
    bottom = math.floor(math.log2(max(plan.step / CLEAR_OF_TIES, LAST_BITS)))
    radii = 2.0 ** (np.arange(_PER_OCTAVE * bottom, _PER_OCTAVE * top + 1) / _PER_OCTAVE + _OFFSET)
    return radii, sample_shells(
        plan.series,
        list(plan.dims),
        radii,
        delay=plan.delay,
        theiler=plan.theiler,
        enough=enough,
        run=run,
        stretches=_BLOCKS,
        bounded=True,
    )


def distances_of(radii: FloatArray, shells: Shells, row: int) -> Distances:
    """Return one embedding's distribution. Each pair stands in the blocks of both its ends."""
    counts, examined = shells.counts[row], shells.examined[row]
    ends = np.maximum(examined.sum(axis=0), 1)
    shares = counts.sum(axis=0) / ends
    influence = 2 * (counts - shares * examined) / ends
    return Distances(radii, shares, 2 * shares / ends, influence, int(shells.pairs[row].sum()) // 2)
