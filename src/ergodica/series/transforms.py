"""A monotone change of variable that tames skew and heavy tails."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize_scalar

from ergodica.arrays import FloatArray
from ergodica.compute.least_squares import lagged, residual_sums
from ergodica.results import Stored
from ergodica.series.values import spread_sample, vector_times

_MOST_ROWS = 2000
_WIDTHS = 3.0 ** np.arange(-3, 2)  # interquartile ranges: from nearly a logarithm to nearly a line
_LOG_ROOMS = (-12, 1)  # ln standard deviations from a logarithm's origin to the least value
_SHARP = 0.01  # of that room; over this width the logarithm passes through its origin
_LEAST_GAIN = 0.03  # nats a value; with less, the bend is too slight to see


@dataclass(frozen=True)
class Warp(Stored):
    """u = (asinh((x - centre) / width) - shift) / scale, or u = (x - shift) / scale with no width.

    Centred at one end of the data it is nearly a logarithm; in their middle it draws in both tails.
    Beyond the `span` it goes straight on: a few values cannot show that a tail stays exponential.
    Values on either side of `atom` are then moved a `gap` away from it, which gives a value that is
    often repeated an interval of its own. `inverse` does not undo that.
    """

    centre: float = 0.0
    width: float | None = None
    shift: float = 0.0
    scale: float = 1.0
    atom: float = 0.0
    gap: float = 0.0
    span: tuple[float, float] = (-math.inf, math.inf)

    def validate(self) -> None:
        """Refuse a warp that does not rise."""
        if not (self.scale > 0 and (self.width is None or self.width > 0) and self.gap >= 0):
            raise ValueError("a warp must rise")

    def __call__(self, x: FloatArray) -> FloatArray:
        if self == PLAIN:
            return x
        bent = x
        if self.width is not None:
            inner = np.clip(x, *self.span)
            beyond = np.subtract(x, inner, where=x != inner, out=np.zeros(np.shape(x)))
            bent = np.arcsinh((inner - self.centre) / self.width)
            bent = bent + beyond / np.hypot(inner - self.centre, self.width)
        warped = (bent - self.shift) / self.scale
        return warped + self.gap * np.sign(x - self.atom) if self.gap else warped

    def inverse(self, u: FloatArray) -> FloatArray:
        """Return the x that maps to u."""
        bent = u * self.scale + self.shift
        if self.width is None:
            return bent
        inner = np.clip(bent, *self.bent_span)
        return self.centre + self.width * (np.sinh(inner) + (bent - inner) * np.cosh(inner))

    def log_slope(self, x: FloatArray) -> FloatArray:
        """Return ln du/dx."""
        if self.width is None:
            return np.full_like(x, -np.log(self.scale))
        return -np.log(np.hypot(np.clip(x, *self.span) - self.centre, self.width) * self.scale)

    @property
    def bent_span(self) -> tuple[float, float]:
        """The ends of the span, under the asinh."""
        low, high = (math.asinh((end - self.centre) / (self.width or 1)) for end in self.span)
        return low, high

    def of_original(self, centre: float, scale: float) -> "Warp":
        """Return the warp of x that equals this warp of (x - centre) / scale."""
        if self.width is None:
            return Warp(shift=centre + scale * self.shift, scale=scale * self.scale)
        low, high, middle = (centre + scale * each for each in (*self.span, self.centre))
        return replace(self, centre=middle, width=scale * self.width, span=(low, high))


PLAIN = Warp()


def likeliest_warp(values: FloatArray, lags: int, step: float = 0.0) -> Warp:
    """Return the warp under which (N,) standard scores best fit a normal autoregression.

    It is chosen by likelihood, as Box and Cox (1964) did, but its origin is fitted too, so the
    data's offset does not matter. With no `lags` it makes the values themselves nearly normal.

    Args:
        step: Their rounding step. A warp gains nothing by stretching less than that.
    """
    known = values[~np.isnan(values)]
    times = spread_sample(vector_times(values[:, None], lags + 1, 1) + lags, _MOST_ROWS)
    rows = lagged(values, times, lags)
    if len(times) < 3 * (lags + 1):
        return PLAIN

    def loss(warp: Warp) -> float:
        design, nexts = warp(rows), rows[:, -1]
        design[:, 0] = 1
        slopes = warp.log_slope(nexts)
        if step:
            slopes = np.log((warp(nexts + step / 2) - warp(nexts - step / 2)) / step)
        return float(np.log(residual_sums(design.T @ design)[-1]) / 2 - slopes.mean())

    def logarithm(log_room: float) -> Warp:
        room = math.exp(log_room)
        return Warp(float(known.min()) - room, _SHARP * room)

    if lags:  # steady growth is straight under just one logarithm, which no grid would hit
        best = logarithm(minimize_scalar(lambda x: loss(logarithm(x)), bounds=_LOG_ROOMS).x)
    else:  # bent about the middle, it draws in both tails
        quartiles = np.quantile(known, np.linspace(0, 1, 5)).tolist()
        widths = ((quartiles[3] - quartiles[1] or 1.0) * _WIDTHS).tolist()
        best = min((Warp(centre, width) for centre in quartiles for width in widths), key=loss)
    if loss(PLAIN) - loss(best) < _LEAST_GAIN + 2 / len(times):
        return PLAIN
    bent = best(known)
    span = float(known.min()), float(known.max())
    return replace(best, shift=float(bent.mean()), scale=float(bent.std()), span=span)
