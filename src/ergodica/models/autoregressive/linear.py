"""Two ways to fit a linear function of many filters: by order, and by shrinkage.

Each takes the sums of products of the regressors and, last, the response. It returns coefficients
fitted without each fold, and last with all.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from ergodica.arrays import FloatArray, IntArray
from ergodica.compute.least_squares import least_ridge, residual_sums, ridge_solution

TrainingSets = Sequence[tuple[FloatArray, int]]

_ROUNDS = 8  # of MacKay's updates
_MOST_PENALTY = 1e6  # a row; the group is then as good as left out


def by_order(sets: TrainingSets, lags: IntArray) -> FloatArray:
    """Least squares on the lags up to the order of least AIC, corrected for few rows.

    Args:
        lags: Each regressor's lag: 0 for the constant, and -1 for one that is not a plain lag.
    """
    order = np.argsort(lags, kind="stable")[np.count_nonzero(lags < 0) :]
    ends = np.flatnonzero(np.diff(lags[order], append=-1)) + 1
    fits = np.zeros((len(sets), len(lags)))
    for fit, (sums, count) in zip(fits, sets, strict=True):
        squares = residual_sums(sums[np.ix_([*order, -1], [*order, -1])])[ends - 1]
        costs = count * np.log(squares) + 2 * ends * count / np.maximum(count - ends - 2, 1e-12)
        used = order[: ends[costs.argmin()]]
        fit[used] = ridge_solution(sums[np.ix_([*used, -1], [*used, -1])], 0.0, len(used))[:, 0]
    return fits


def group_penalties(sums: FloatArray, count: int, groups: IntArray) -> FloatArray:
    """Return the ridge penalties, equal within each group, of greatest evidence (MacKay 1992)."""
    size, floor = len(groups), least_ridge(sums)
    penalties = np.full(size, max(residual_sums(sums)[-1] / count, floor))
    for _ in range(_ROUNDS):
        factor = cholesky(sums[:-1, :-1] + np.diag(penalties), lower=True, check_finite=False)
        inverse = solve_triangular(factor, np.eye(size), lower=True, check_finite=False)
        whitened = inverse @ sums[:-1, -1]
        fit = whitened @ inverse
        determined = 1 - penalties * np.square(inverse).sum(axis=0)
        squares = max(sums[-1, -1] - whitened @ whitened - penalties @ fit**2, floor)
        variance = squares / max(count - determined.sum(), 1)
        shares = np.maximum(np.bincount(groups, determined), 1 / _MOST_PENALTY) / (
            np.bincount(groups, fit**2) + 1e-20
        )
        penalties = np.clip(variance * shares[groups], floor, _MOST_PENALTY * count)
    return penalties


def by_shrinkage(sets: TrainingSets, groups: IntArray) -> FloatArray:
    """Ridge regression on everything, with a penalty for each group."""
    fits = [
        ridge_solution(sums, group_penalties(sums, count, groups), len(groups))[:, 0]
        for sums, count in sets
    ]
    return np.array(fits)
