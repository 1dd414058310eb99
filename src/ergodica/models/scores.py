"""The continuous ranked probability score (CRPS; Gneiting and Raftery 2007)."""

import numpy as np

from ergodica.arrays import FloatArray


def crps(errors: FloatArray, *, independent: bool = False) -> FloatArray:
    """Return E|X - y| - E|X - X'| / 2, given draws less outcomes along the first axis.

    The draws are evenly spaced quantiles, unless they are `independent`: a draw is then not set
    against itself, which keeps the score fair for few of them.

    >>> crps(np.array([-1.0, 1.0])).item()
    0.5
    """
    count = len(errors)
    weights = (2 * np.arange(count) + 1 - count) / (count * (count - independent))
    spread = np.tensordot(weights, np.sort(errors, axis=0), 1)
    return np.asarray((np.abs(errors) / count).sum(axis=0) - spread)
