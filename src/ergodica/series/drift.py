"""Whether a channel's level changes over the record, and whether it comes back."""

import numpy as np

from ergodica.arrays import FloatArray
from ergodica.compute.least_squares import lagged, residual_sums, ridge_solution
from ergodica.series.values import PARTS

_CHANCE = 6  # F(7, 56) passes it about once in 30,000 series
_VISIBLE = 0.01  # of the variance: a shift by a tenth of the spread
# The means of a walk's parts hold over this share of its variance 99 times in 100. A long memory
# can pass for a unit root, but stays well under it.
_SLOW_SHARE = 0.35
_UNIT_ROOT = -2.86  # Dickey and Fuller's t with a constant, at the 5% level


def drifts(scores: FloatArray) -> bool:
    """Whether the mean of (N,) standard scores changes by more than their memory explains.

    It is an analysis of variance on block means, which allows for correlation within the blocks.
    """
    if (length := len(scores) // PARTS**2 * PARTS**2) == 0:
        return False
    means = scores[:length].reshape(PARTS, PARTS, -1).mean(axis=2)
    between, within = means.mean(axis=1).var(ddof=1), means.var(axis=1, ddof=1).mean()
    return bool(PARTS * between > _CHANCE * within and between > _VISIBLE * scores.var() > 1e-20)


def wanders(scores: FloatArray) -> bool:
    """Whether (N,) standard scores trend or walk, with no level to which they return."""
    means = [part.mean() for part in np.array_split(scores, min(PARTS, len(scores)))]
    if np.var(means) < _SLOW_SHARE * scores.var():
        return False
    # A steady decay has no unit root, but the level that it nears is not among its values.
    if np.ptp(np.sign(np.diff(means))) == 0:
        return True
    # Schwert's (1989) rule for the most lags, as far as a short series can bear them.
    lags = max(min(round(12 * (len(scores) / 100) ** 0.25), len(scores) // PARTS), 1)
    return _dickey_fuller(lagged(scores, np.arange(lags, len(scores)), lags)) > _UNIT_ROOT


def _dickey_fuller(design: FloatArray) -> float:
    """Return the t statistic against a unit root, at the order of least BIC."""
    count, sums = len(design), design.T @ design
    squares = residual_sums(sums)[1:]
    size = 2 + int((count * np.log(squares) + np.log(count) * np.arange(len(squares))).argmin())
    lags = np.r_[0, np.ones(size - 1)]
    system = np.column_stack((sums[:size, :size], sums[:size, -1], lags))
    total, variance = lags @ ridge_solution(system, 0.0, size)
    return float((total - 1) / np.sqrt(variance * squares[size - 2] / max(count - size, 1)))
