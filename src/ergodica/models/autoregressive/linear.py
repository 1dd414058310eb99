"""Three ways to fit a linear function of many filters: by order, by shrinkage and by selection.

Each takes the sums of products of the regressors and, last, the response. It returns coefficients
fitted without each fold, and last with all.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from ergodica.arrays import FloatArray, IntArray
from ergodica.compute.least_squares import least_ridge, residual_sums, ridge_solution
from ergodica.models.selection import average_coefficients

TrainingSets = Sequence[tuple[FloatArray, int]]

# The drift of a walk is a small coefficient and a lag's is not, so selection tries both scales.
_SELECTION_RIDGE = 10.0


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
        costs = count * np.log(squares) + 2 * ends * count / np.maximum(count - ends - 2, 1e-3)
        used = order[: ends[costs.argmin()]]
        fit[used] = ridge_solution(sums[np.ix_([*used, -1], [*used, -1])], 0.0, len(used))[:, 0]
    return fits


def group_penalties(sums: FloatArray, count: int, groups: IntArray) -> FloatArray:
    """Return the ridge penalties, equal within each group, of greatest evidence (MacKay 1992)."""
    size, floor = len(groups), least_ridge(sums)
    penalties = np.full(size, max(10 * residual_sums(sums)[-1] / count, floor))
    for _ in range(8):
        factor = cholesky(sums[:-1, :-1] + np.diag(penalties), lower=True, check_finite=False)
        inverse = solve_triangular(factor, np.eye(size), lower=True, check_finite=False)
        whitened = inverse @ sums[:-1, -1]
        fit = whitened @ inverse
        determined = 1 - penalties * np.square(inverse).sum(axis=0)
        squares = max(sums[-1, -1] - whitened @ whitened - penalties @ fit**2, floor)
        variance = squares / max(count - determined.sum(), 1)
        shares = np.maximum(np.bincount(groups, determined), 1e-6) / (
            np.bincount(groups, fit**2) + 1e-20
        )
        penalties = np.clip(variance * shares[groups], floor, 1e6 * count)
    return penalties


def by_shrinkage(sets: TrainingSets, groups: IntArray) -> FloatArray:
    """Ridge regression on everything, with a penalty for each group."""
    fits = [
        ridge_solution(sums, group_penalties(sums, count, groups), len(groups))[:, 0]
        for sums, count in sets
    ]
    return np.array(fits)


def by_selection(sets: TrainingSets) -> FloatArray:
    """The mean over small subsets of the regressors, weighted by their evidence."""
    ridge = _SELECTION_RIDGE * residual_sums(sets[-1][0])[-1] / sets[-1][1]
    fits = [average_coefficients(*each, ridge, np.random.default_rng(0))[0] for each in sets]
    return np.array(fits)
