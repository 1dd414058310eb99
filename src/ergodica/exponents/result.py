"""Whether a series is chaotic, and its exponents."""

from dataclasses import field
from typing import Literal, TypeAlias, get_args

import numpy as np

from ergodica.arrays import FloatArray
from ergodica.exponents.divergence import Divergence
from ergodica.results import Result, result

Verdict: TypeAlias = Literal["chaotic", "regular", "noise", "undetermined"]

NORMAL_95 = 1.96  # standard errors on either side of a 95% interval


@result
class LyapunovExponent(Result):
    """A verdict, and the exponents where it allows them. Rates are in nats per sample.

    Attributes:
        verdict: "chaotic", "regular" (a fixed point, cycle or torus), "noise" or "undetermined".
        reason: Why, in words.
        value: The largest exponent; None for "noise" and "undetermined".
        interval: Its 95% interval. A map's cycle shows only that it is at most 0, and the lower end
            is then -inf.
        spectrum: The exponents that the data resolves, largest first.
        method: What the value comes from: "law", "networks", "neighbours", "both" (a weighted
            mean of the model's and the neighbours'), "returns" for a regular series, or "".
        divergence: The ln distance of neighbours against time, if there were enough of them.
        evidence: The figures behind the verdict, by name. docs/chaos.md explains each.
        sample_interval: The time between samples, if known.
        time_unit: Its unit, or "".
        reason_code: The reason as a short, stable name. docs/chaos.md lists them.
    """

    verdict: Verdict
    reason: str
    value: float | None = None
    interval: tuple[float, float] | None = None
    spectrum: FloatArray = field(default_factory=lambda: np.empty(0))
    method: str = ""
    divergence: Divergence | None = None
    evidence: dict[str, float] = field(default_factory=dict)
    sample_interval: float | None = None
    time_unit: str = ""
    reason_code: str = ""

    headline = ("verdict", "value", "interval", "reason")
    derived = ("value_per_time", "interval_per_time", "kaplan_yorke")

    def validate(self) -> None:
        """Raise `ValueError` if the fields contradict each other."""
        given = self.verdict in ("chaotic", "regular")
        if self.verdict not in get_args(Verdict) or self.spectrum.ndim != 1:
            raise ValueError("an exponent needs a verdict and a list of exponents")
        if {self.value is not None, self.interval is not None, self.spectrum.size > 0} != {given}:
            raise ValueError("only a chaotic or a regular series has exponents")

    @property
    def value_per_time(self) -> float | None:
        """The largest exponent in nats per unit of time, if the sampling interval is known."""
        if self.value is None or not self.sample_interval:
            return None
        return self.value / self.sample_interval

    @property
    def interval_per_time(self) -> tuple[float, float] | None:
        """Its 95% interval in that unit."""
        if self.interval is None or not self.sample_interval:
            return None
        return self.interval[0] / self.sample_interval, self.interval[1] / self.sample_interval

    @property
    def kaplan_yorke(self) -> float | None:
        """j + (λ₁ + ... + λⱼ) / |λⱼ₊₁|, where that sum is the last that is not negative.

        It is the dimension of Kaplan and Yorke (1979); None unless the spectrum reaches so far.
        """
        sums = np.cumsum(self.spectrum)
        if self.verdict != "chaotic" or sums[-1] >= 0:
            return None
        whole = int((sums < 0).argmax())
        return whole + float(sums[whole - 1] / -self.spectrum[whole])


def undetermined(code: str, reason: str) -> LyapunovExponent:
    """Return the verdict "undetermined", for a reason."""
    return LyapunovExponent(verdict="undetermined", reason=reason, reason_code=code)
