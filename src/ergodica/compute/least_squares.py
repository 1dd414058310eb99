"""Least squares from sums of products, whose last columns are those of the responses."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve, cholesky

from ergodica.arrays import FloatArray, IntArray

_ROUNDING = 1e-13  # of the largest sum of squares; a smaller ridge would leave pivots to rounding


def lagged(values: FloatArray, times: IntArray, lags: int) -> FloatArray:
    """Return a constant, the values 1 to `lags` samples before each time, and that at it."""
    design = values[np.maximum(times[:, None] - np.r_[0, 1 : lags + 1, 0], 0)]
    design[:, 0] = 1
    return np.asarray(design)


def least_ridge(sums: FloatArray) -> float:
    """Return the smallest penalty with which these sums can be factorised."""
    return _ROUNDING * float(sums.diagonal().max()) + 1e-300


def ridge_solution(sums: FloatArray, penalties: FloatArray | float, size: int) -> FloatArray:
    """Return the (size, responses) coefficients of the first `size` columns for the others."""
    system = sums[:size, :size].copy()
    system.flat[:: size + 1] += np.maximum(penalties, least_ridge(sums))
    factor = cho_factor(system.T, overwrite_a=True, check_finite=False)
    return np.asarray(cho_solve(factor, sums[:size, size:], check_finite=False))


def residual_sums(sums: FloatArray) -> FloatArray:
    """Return the residual sum of squares with the first 1, 2, ... regressors."""
    ridged = sums + least_ridge(sums) * np.eye(len(sums))
    last = cholesky(ridged, lower=True, check_finite=False)[-1]
    return np.asarray(np.cumsum(last[::-1] ** 2)[-2::-1])
