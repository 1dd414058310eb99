"""The exponents that go with a density: the system's if it has them, and else those of its law."""

import math
from dataclasses import dataclass, field

import numpy as np

from ergodica.arrays import FloatArray
from ergodica.compute.blas import serial_blas
from ergodica.density.chain import chain_of
from ergodica.density.result import Density
from ergodica.exponents.law import NOISELESS, PLAINLY_NOISY, FittedLaw, Laws
from ergodica.exponents.lyapunov import lyapunov
from ergodica.exponents.result import NORMAL_95, LyapunovExponent
from ergodica.exponents.verdict import LEAST_MARGIN
from ergodica.models.markov.order import HIGHEST_CHOSEN, vectors_needed
from ergodica.series.values import standardise, vector_times
from ergodica.tables.samples import as_columns

_SPARE_ORDERS = 2  # tried beyond a stated one; a single further lag may add nothing


@dataclass(frozen=True)
class Exponents:
    """Exponents in nats a step of a density, and what they mean, or else why there are none.

    Attributes:
        rows: (n, 3) each exponent and the ends of its interval, or NaN for those; largest first.
        complete: Whether there are no further finite ones.
        noiseless: Whether the past all but fixes the next value.
    """

    meaning: str
    rows: FloatArray = field(default_factory=lambda: np.empty((0, 3)))
    complete: bool = False
    noiseless: bool = False

    def leading(self, count: int) -> FloatArray:
        """Return so many rows. Further exponents are -inf, or NaN if they are not known."""
        rest = np.tile([-np.inf if self.complete else np.nan, np.nan, np.nan], (count, 1))
        return np.vstack((self.rows, rest))[:count]


def lyapunov_exponents(density: Density) -> FloatArray:
    """Return the (order,) Lyapunov exponents that go with a density, largest first, in nats a step.

    A step is `density.delay` samples. If `lyapunov` finds the density's series chaotic, they are
    its exponents. Otherwise they are those of the law next = f(past) + noise: the rates at which
    runs that start close, and get the same noise, draw apart. At order 1 that is the mean of
    ln|f'|. Cells would blur the slopes, so f is fitted to the series (5,000 transitions at most).

    Args:
        density: A density of order 1 or more.

    Returns:
        The exponents. Each oldest value that f ignores adds a -inf. One that the data does not
        resolve is NaN, as all are if a stated order is too low; `summarise_dynamics` says why.

    Raises:
        InputError: If it is a density of state vectors.

    Example:
        >>> import ergodica as eg
        >>> density = eg.invariant_density(eg.generate("logistic", 500, rng=0), order=1)
        >>> eg.lyapunov_exponents(density).round(2).tolist()
        [0.69]
    """
    order = chain_of(density).order
    return find_exponents(density, lyapunov(density.data)).leading(order)[:, 0]


def find_exponents(density: Density, found: LyapunovExponent) -> Exponents:
    """Return a density's exponents, given the verdict on its series."""
    chosen = bool(density.settings.get("order_scores"))
    order, delay, flow = density.order, density.delay, bool(found.settings.get("smooth"))
    if found.interval and (found.verdict == "chaotic" or flow):
        by_law = found.method == "law" and found.settings.get("order") == len(found.spectrum)
        if by_law and not chosen and order < len(found.spectrum):
            return Exponents(_too_low(order, len(found.spectrum)))
        rows = np.full((len(found.spectrum), 3), np.nan)
        rows[:, 0], rows[0, 1:] = found.spectrum, found.interval
        meaning = f"The series is {found.verdict}. {found.reason}"
        exact = found.evidence.get("noise", 1) < NOISELESS
        return Exponents(meaning, rows * delay, by_law, exact)
    # A flow that differs from its surrogates has a state that noise of measurement hides, and the
    # slopes of a law of a few values are not the system's.
    hidden = flow and found.evidence.get("surrogate_margin", 0) > LEAST_MARGIN
    if hidden or found.reason_code == "exact-period":
        return Exponents(found.reason)
    with serial_blas():
        law = _law_of(standardise(as_columns(density.data))[0], order, delay, chosen)
    if isinstance(law, str):
        return Exponents(law)
    # Slopes across a cycle or along a smooth curve are not determined, and can feign chaos.
    if (law.exponents > 0).any() and (flow or found.verdict != "undetermined"):
        return Exponents(found.reason)
    rows = law.exponents[:, None] + NORMAL_95 * law.errors[:, None] * [0, -1, 1]
    return Exponents(_meaning(law, found), rows, True, law.noiseless)


def _law_of(values: FloatArray, order: int, delay: int, chosen: bool) -> FittedLaw | str:
    """Return the law at a stated order, or at the best if it was chosen; or else why not."""
    highest = max(order, HIGHEST_CHOSEN) if chosen else order + _SPARE_ORDERS
    if len(vector_times(values, highest + 1, delay)) < vectors_needed(highest):
        length = vectors_needed(highest) + highest * delay
        return f"The series is too short: it needs {length:,} values in a row."
    laws = Laws(values, highest, delay)
    best = laws.best_order(1 if chosen else order)
    if best > order and not chosen:
        return _too_low(order, best)
    law = laws.fitted(laws.fewest_lags(best))
    if best == 1 and law.noise > PLAINLY_NOISY and laws.has_branches():
        return "The next value falls on separate branches, so no one map describes it."
    return law


def _too_low(order: int, better: int) -> str:
    return f"Order {order} is too low for this series: order {better} predicts clearly better."


def _meaning(law: FittedLaw, found: LyapunovExponent) -> str:
    value, error = (law.exponents[0], law.errors[0]) if len(law.exponents) else (-math.inf, 0)
    if value == -math.inf:
        return "The past does not shift the mean of the next value, so no gap between runs lasts."
    if abs(value) < NORMAL_95 * error:
        return "It is too near 0 to say whether nearby runs draw apart."
    if value > 0:
        return (
            "Nearby runs of the law that get the same noise draw apart. That alone is not chaos: "
            f"the noise is {law.noise:.0%} of the series' spread, and noise can make a stable "
            "system's exponent positive."
        )
    if found.verdict == "undetermined":
        return (
            "Nearby runs of the law that get the same noise draw together. Measurement noise "
            "lowers the exponent, so the system's own may be higher."
        )
    return "Nearby runs of the law that get the same noise draw together, which is not chaos."
