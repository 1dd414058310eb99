"""The slope of the correlation sum at a stated scale and embedding."""

import math
from typing import Any

from ergodica.checks import MAX_COORDINATES, one_of, positive_number, whole_number
from ergodica.errors import InputError, TooShortError
from ergodica.measures.inputs import (
    DIM,
    THEILER,
    Measured,
    UndefinedError,
    findings_for,
    samples_of,
    too_short,
)
from ergodica.neighbours.curve import correlation_sum
from ergodica.neighbours.space import METRICS
from ergodica.results import Result, result
from ergodica.series.series import Data, Series
from ergodica.series.units import without_units

_PRECISION = 0.001  # of each C(r); the counts are exact up to 20,000 values
_LEAST_PAIRS = 10  # inside the smaller radius; the count is then known to a third


@result
class EffectiveDimension(Measured, Result):
    """A slope of ln C against ln r. It compares series, and is not the dimension of an attractor.

    Attributes:
        value: The slope between the two radii; None if it is undefined.
        reason: Why it is undefined, or "".
        reason_code: The same as a short code, for programs.
        shares: C(r) at the two radii, or None if no pairs were counted.
    """

    shares: tuple[float, float] | None


def effective_dimension(
    x: Data,
    *,
    dim: int = DIM,
    delay: int = 1,
    radii: tuple[float, float] = (0.5, 1.0),
    theiler: int = THEILER,
    metric: str = "euclidean",
    workers: int | None = None,
    executor: Any = None,
    progress: bool = False,
) -> EffectiveDimension:
    """Return ln(C(r₂) / C(r₁)) / ln(r₂ / r₁), for the correlation sum C of the delay vectors.

    It says in how many directions the vectors spread at that scale: nearly `dim` for white noise,
    and about 1 for a smooth cycle. No limit is taken and no plateau is looked for, so it is a
    number to compare at equal settings. For the dimension of an attractor, use
    `correlation_dimension`.

    Args:
        x: A scalar series, with NaN for gaps.
        dim: The embedding dimension.
        delay: Samples between coordinates.
        radii: r₁ and r₂, in standard deviations of `x`.
        theiler: Pairs this many samples apart, or fewer, are left out.
        metric: "euclidean" or "max".
        workers: Threads; by default one for each core. The result does not depend on it.
        executor: A `concurrent.futures` executor or a Dask client to run on instead.
        progress: Show progress bars on a terminal.

    Returns:
        `value`, or None with a `reason`. Past 20,000 values, each C is sampled to within 0.1%.

    Raises:
        InputError: If the data are not one column of numbers, or an option cannot be used.

    Example:
        >>> import numpy as np
        >>> import ergodica as eg
        >>> round(eg.effective_dimension(np.sin(0.7 * np.arange(2000))).value, 1)
        1.0
    """
    series = Series.of_one_column(x)
    settings: dict[str, Any] = {
        "dim": whole_number("dim", dim, most=MAX_COORDINATES),
        "delay": whole_number("delay", delay),
        "theiler": whole_number("theiler", theiler, least=0),
        "metric": one_of("metric", metric, METRICS),
    }
    if not (hasattr(radii, "__len__") and len(radii) == 2):
        raise InputError(f"radii must be two numbers, not {radii!r}")
    low, high = (positive_number("a radius", radius) for radius in radii)
    if low >= high:
        raise InputError(f"the first radius must be the smaller, not {low:g} and {high:g}")
    where: dict[str, Any] = {"workers": workers, "executor": executor, "progress": progress}
    shares = None
    with findings_for(series, settings | {"radii": (low, high)}) as found:
        samples_of(series)
        values, spread, step = without_units(series)
        if step > low * spread:
            raise UndefinedError(
                "coarse-rounding",
                f"The values are rounded to steps of {step / spread:.2g} standard deviations, "
                f"which is more than the radius of {low:g}.",
            )
        scaled = [low * spread, high * spread]
        try:
            curve = correlation_sum(values, scaled, precision=_PRECISION, **settings, **where)
        except TooShortError:
            raise too_short((dim - 1) * delay + theiler + 2) from None
        shares = float(curve.values[0]), float(curve.values[1])
        if curve.counts[0] < _LEAST_PAIRS:
            raise UndefinedError(
                "no-matches",
                f"Only {curve.counts[0]} pairs are within {low:g} standard deviations; "
                "it needs more values, larger radii or fewer coordinates.",
            )
        found["value"] = math.log(shares[1] / shares[0]) / math.log(high / low)
    return EffectiveDimension(shares=shares, **found)
