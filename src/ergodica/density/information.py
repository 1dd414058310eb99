"""How much the past tells about the future."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse
from scipy.special import entr

from ergodica.checks import whole_number
from ergodica.density.chain import Chain, chain_of
from ergodica.density.result import Density

MAX_LAG = 100_000
_WORK_PER_BLOCK = 1 << 24
_SETTLED = 1e-13


def entropy_rate(density: Density) -> float:
    """Return -E ln p(next | past), in nats a step, with p per unit of the data.

    A step is `density.delay` samples. This is a differential entropy: it is ½ ln(2πeσ²) for normal
    noise of deviation σ, can be negative, and rises by ln c when the data are multiplied by c.
    Without noise it has no finite value, and the number only reflects the model's resolution.

    Args:
        density: A density of order 1 or more.

    Returns:
        The entropy rate.

    Raises:
        InputError: For a density of state vectors.

    Example:
        >>> import numpy as np
        >>> import ergodica as eg
        >>> x = np.random.default_rng(0).standard_normal(1000)
        >>> round(eg.entropy_rate(eg.invariant_density(x, order=1)), 1)  # ln(2πe) / 2
        1.4
    """
    chain = chain_of(density)
    log_widths = np.log(np.diff(density.edges))
    surprise = (chain.past_mass[chain.sources] * entr(chain.chances)).sum()
    return float(surprise + (density.marginal() * log_widths).sum())


def mutual_information(density: Density, lag: int = 1) -> float:
    """Return the mutual information of two values `lag` steps apart, in nats.

    A step is `density.delay` samples. It is Σ p(i, j) ln(p(i, j) / p(i) p(j)) over the model's
    cells, so it cannot pass ln(bins), even where no noise makes the true value infinite. Past the
    order, p(i, j) is carried through the model exactly, at up to bins × cells operations a step.

    Args:
        density: A density of order 1 or more.
        lag: The steps between the two values, up to 100,000.

    Returns:
        The mutual information; 0 for independent values.

    Raises:
        InputError: For a density of state vectors, or a lag out of range.

    Example:
        >>> import numpy as np
        >>> import ergodica as eg
        >>> x = np.random.default_rng(0).standard_normal(1000)
        >>> round(eg.mutual_information(eg.invariant_density(x, order=1)), 1)
        0.0
    """
    chain = chain_of(density)
    lag = whole_number("lag", lag, most=MAX_LAG)
    earlier = chain.pasts[:, -min(lag, chain.order)]
    shape = (chain.bins, len(chain.pasts))
    known = csr_array((chain.past_mass, (earlier, np.arange(shape[1]))), shape)

    joint_entropy, later = 0.0, np.zeros(chain.bins)
    rows = max(1, _WORK_PER_BLOCK // len(chain.targets))
    for first in range(0, chain.bins, rows):
        joint = _advanced(chain, known[first : first + rows], lag - chain.order) @ chain.draws
        joint_entropy += entr(joint.data if issparse(joint) else joint).sum()
        later += joint.sum(axis=0)
    return max(0.0, float(entr(known.sum(axis=1)).sum() + entr(later).sum() - joint_entropy))


def _advanced(chain: Chain, masses: Any, steps: int) -> Any:
    """Return rows of masses over the states some steps later."""
    masses = masses.toarray() if steps > 0 else masses
    for _ in range(steps):
        masses, before = masses @ chain.matrix, masses
        if abs(masses - before).sum() < _SETTLED:
            break
    return masses
