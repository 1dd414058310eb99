"""The weights under which a mixture of fixed laws is most likely."""

import numpy as np

from ergodica.arrays import FloatArray

_STEPS = 100  # of EM; the likelihood is then within a fraction of a nat of its peak
_LEAST_WEIGHT = 0.01  # a lighter law costs as much to run as the others, and changes nothing


def mixture_weights(densities: FloatArray, prior: float = 0.0) -> FloatArray:
    """Return the weights w that maximise Σₜ ln Σₘ wₘ pₘ(t), by EM. Those under 1% become 0.

    With densities of held-out values, this is stacking (Yao et al. 2018).

    Args:
        densities: (laws, n), with a positive one in each column. A column's scale is no matter.
        prior: How many imagined values, shared equally among the laws, draw the weights together.
    """
    weights = np.full(len(densities), 1 / len(densities))
    for step in range(_STEPS):
        if step >= _STEPS // 2:
            weights[weights < min(_LEAST_WEIGHT, weights.max())] = 0
        shares = weights * (densities @ (1 / (weights @ densities + 1e-300)))
        shares += prior / len(weights) * (weights > 0)
        weights = shares / shares.sum()
    return weights
