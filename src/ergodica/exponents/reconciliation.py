"""Set a verdict on chaos beside the dimension, entropy and surrogate tests of the same series."""

from dataclasses import replace

import numpy as np

from ergodica.dimension.result import DimensionEstimate
from ergodica.exponents.result import LyapunovExponent

# K2 is at most the sum of the positive exponents (Ruelle 1978). Estimates of it run high, and there
# may be a second such exponent.
_MOST_ENTROPY = 3.0
_POSITIVE_ENTROPY = 0.01  # nats a sample; the estimates for cycles and tori stay below it
_LOW_DIMENSION = 5.0  # a short stretch of noise can level off above it


def reconciled(
    exponent: LyapunovExponent, dimension: DimensionEstimate, *, nonlinear: bool = False
) -> LyapunovExponent:
    """Return the exponent, or the verdict "undetermined" if another finding contradicts it.

    `nonlinear` says that a surrogate test has rejected linear noise.
    """
    if (conflict := _conflict(exponent, dimension)) is not None:
        code = "contradicted-by-dimension"
        reason = f"The tests for chaos alone give the verdict {exponent.verdict}, but {conflict}."
    elif nonlinear and exponent.verdict == "noise":
        code = "contradicted-by-surrogates"
        reason = (
            "The tests for chaos find no determinism, but other statistics reject stationary "
            "linear noise. Seasons, drift, a changing spread or chaos in many dimensions can do so."
        )
    else:
        return exponent
    return replace(
        exponent,
        verdict="undetermined",
        reason=reason,
        reason_code=code,
        value=None,
        interval=None,
        spectrum=np.empty(0),
        method="",
    )


def _conflict(exponent: LyapunovExponent, dimension: DimensionEstimate) -> str | None:
    if dimension.verdict == "periodic":
        agrees = exponent.verdict in ("regular", "undetermined")
        return None if agrees else "the correlation sums show a cycle"
    entropy = dimension.entropy
    if dimension.value is None or dimension.interval is None or entropy is None:
        return None
    if exponent.verdict == "noise" and dimension.value < _LOW_DIMENSION:
        return f"the correlation dimension levels off at {dimension.value:.2f}"
    if exponent.interval is None:
        return None
    most = _MOST_ENTROPY * exponent.interval[1]
    if exponent.verdict == "regular":
        low, high = dimension.interval
        fractal = np.ceil(low) > high
        most = max(most, _POSITIVE_ENTROPY) if fractal else np.inf
    if entropy > most:
        return f"the entropy K2, {entropy:.3g} a sample, is more than the exponent allows"
    return None
