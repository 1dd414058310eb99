"""The simple forecasters that a model has to beat.

Each takes an (N,) series, the length of its training part, the origins, the steps and some shares.
It returns (shares, origins, steps) quantiles.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtri

from ergodica.arrays import FloatArray, IntArray
from ergodica.compute.least_squares import lagged
from ergodica.models.autoregressive.features import most_lags
from ergodica.models.autoregressive.linear import by_order
from ergodica.models.validation import settled_times
from ergodica.series.values import carried_forward, spread_sample, standardise

_MOST_ROWS = 30_000


def climatology(
    values: FloatArray, end: int, origins: IntArray, steps: int, shares: FloatArray
) -> FloatArray:
    """The values seen, whatever the past."""
    quantiles = np.nanquantile(values[:end], shares)
    return np.broadcast_to(quantiles[:, None, None], (len(shares), len(origins), steps))


def persistence(
    values: FloatArray, end: int, origins: IntArray, steps: int, shares: FloatArray
) -> FloatArray:
    """The last value, plus the changes seen over as many steps, in either direction."""
    known = carried_forward(values[:end])
    starts = spread_sample(np.flatnonzero(~np.isnan(values[: end - steps])), _MOST_ROWS // 10)
    changes = known[starts[:, None] + np.arange(1, steps + 1)] - known[starts, None]
    return np.asarray(
        carried_forward(values)[origins - 1, None]
        + np.quantile(np.vstack((changes, -changes)), shares, axis=0)[:, None]
    )


def autoregression(
    values: FloatArray, end: int, origins: IntArray, steps: int, shares: FloatArray
) -> FloatArray:
    """Least squares with normal noise, at the order of least AIC."""
    scaled, centre, scale = standardise(values[:, None])
    known, lags = carried_forward(scaled[:, 0]), most_lags(end, 1, None)
    design = lagged(known, spread_sample(settled_times(values[:end], lags), _MOST_ROWS), lags)
    weights = by_order([(design.T @ design, len(design))], np.arange(lags + 1))[0]
    noise = np.std(design[:, -1] - design[:, :-1] @ weights)
    response = np.eye(1, lags + steps, lags)[0]  # to one shock
    paths = np.hstack((lagged(known, origins, lags)[:, lags:0:-1], np.empty((len(origins), steps))))
    for step in range(steps):
        paths[:, lags + step] = weights[0] + paths[:, step : lags + step] @ weights[:0:-1]
        response[lags + step] += response[step : lags + step] @ weights[:0:-1]
    spreads = noise * np.sqrt(np.cumsum(response[lags:] ** 2))
    return np.asarray(centre + scale * (paths[:, lags:] + ndtri(shares)[:, None, None] * spreads))


BASELINES: dict[str, Callable[[FloatArray, int, IntArray, int, FloatArray], FloatArray]] = {
    baseline.__name__: baseline for baseline in (climatology, persistence, autoregression)
}
