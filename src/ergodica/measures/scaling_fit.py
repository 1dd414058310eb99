"""The small-scale slope of a curve against ln r, despite ripple, edges and sampling error.

The curve is a line plus Gaussian processes for what disturbs it. Each choice of their sizes and of
the ripple's period is one linear model, and the models are weighted by their marginal likelihoods.
"""

from typing import NamedTuple

import numpy as np

from ergodica.arrays import FloatArray

# In ln r. A self-similar set repeats when it shrinks by its ratio: here, from 1 / 1.8 to 1 / 12.
_PERIODS = np.geomspace(0.6, 2.5, 72)
_RIPPLE = 0.05  # the middle-thirds set has about this much
_WOBBLE = 0.002  # irregular ripple, at every scale
_SHAPES = (0.01, 0.1)  # the set's overall shape, which fades in proportion to r
_EDGE = 0.2  # a ball that sticks out of the set loses about r / (the set's width)


class Slope(NamedTuple):
    """A fitted slope, its standard deviation, and the weight of each point of the curve in it."""

    value: float
    error: float
    weights: FloatArray


def limiting_slope(
    radii: FloatArray, curve: FloatArray, errors: FloatArray, bias: FloatArray
) -> Slope:
    """Fit a curve at radii in standard units, with standard `errors`, and a likely `bias`."""
    logs = np.log(radii)
    apart = np.abs(np.subtract.outer(logs, logs))
    smooth = np.exp(-2 * apart**2)
    fixed = (
        np.outer(errors, errors) * np.exp(-apart)
        + np.outer(bias, bias) * np.exp(-apart / 4)
        + _EDGE**2 * np.outer(radii, radii)
        + _WOBBLE**2 * (smooth + np.eye(len(radii)) / 4)
    )
    sines = np.sin(np.pi * apart / _PERIODS[:, None, None])
    ripples = _RIPPLE**2 * np.concatenate((np.exp(-4 * sines**2), [0 * apart]))
    # No ripple is as likely as all the periods together.
    log_prior = np.append(np.full(len(_PERIODS), -np.log(len(_PERIODS))), 0)
    design = np.column_stack((np.ones(len(logs)), logs - logs.mean()))
    weights, variances, evidence = [], [], []
    for shape in _SHAPES:
        covariance = fixed + shape**2 * np.outer(radii, radii) * smooth + ripples
        solved = np.linalg.solve(covariance, np.column_stack((design, curve)))
        spread = np.linalg.inv(design.T @ solved[..., :2])
        estimator = spread @ solved[..., :2].mT
        misfit = solved[..., 2] @ curve - ((estimator @ curve) * (solved[..., 2] @ design)).sum(1)
        volume = np.linalg.slogdet(covariance)[1] - np.linalg.slogdet(spread)[1]
        weights.append(estimator[:, 1])
        # A slope that wobbles over an e-fold may wander as much beyond the radii that are seen.
        variances.append(spread[:, 1, 1] + _WOBBLE**2)
        evidence.append(log_prior - (misfit + volume) / 2)
    posterior = np.exp(np.ravel(evidence) - np.max(evidence))
    posterior /= posterior.sum()
    slopes = np.vstack(weights) @ curve
    value = float(posterior @ slopes)
    variance = posterior @ (np.ravel(variances) + (slopes - value) ** 2)
    return Slope(value, float(np.sqrt(variance)), posterior @ np.vstack(weights))
