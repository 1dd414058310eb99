"""Which times of a series are fitted, and which are held out when."""

from dataclasses import dataclass

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.series.values import run_lengths


def time_folds(count: int, folds: int, stretches: int) -> IntArray:
    """Deal stretches of successive times into folds. Neighbours in time are not independent."""
    return np.arange(count) * (folds * stretches) // count % folds


def settled_times(column: FloatArray, memory: int, share: float = 0.5) -> IntArray:
    """Return the times of the values that follow `memory` others without a gap.

    The memory is shortened, to 1 at the least, if that keeps under a share of the values.
    """
    before = run_lengths(column) - 1
    if not (before > 0).any():
        return np.empty(0, np.int64)
    affordable = np.quantile(before[before > 0], 1 - share, method="lower")
    return np.flatnonzero(before >= min(memory, affordable))


@dataclass(frozen=True)
class Moments:
    """Sums of products of regressors and, in the last columns, responses.

    Attributes:
        by_fold: (folds, P, P) over the rows of each fold.
        counts: (folds,) those rows' number.
    """

    by_fold: FloatArray
    counts: IntArray

    @staticmethod
    def of(design: FloatArray, counts: IntArray) -> "Moments":
        """Return the moments of a design whose rows are in the order of their folds."""
        by_fold = np.empty((len(counts), design.shape[1], design.shape[1]))
        for rows, out in zip(np.split(design, np.cumsum(counts)[:-1]), by_fold, strict=True):
            np.matmul(rows.T, rows, out=out)
        return Moments(by_fold, counts)

    def training_sets(self) -> list[tuple[FloatArray, int]]:
        """Return the sums and the number of rows without each fold, and last with all."""
        # Taking a fold from the total would leave only rounding, if its rows outweigh the rest.
        kept = [np.arange(len(self.counts)) != fold for fold in range(len(self.counts) + 1)]
        return [(self.by_fold[own].sum(axis=0), int(self.counts[own].sum())) for own in kept]
