"""The values that a channel can take: a lattice or a few levels, bounds, and an atom."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ergodica.arrays import BoolArray, FloatArray, IntArray
from ergodica.compute.kernels import inner_kernel, lean_kernel
from ergodica.results import Stored
from ergodica.series.channel import Channel
from ergodica.series.levels import OFF_LATTICE, Levels, on_lattice
from ergodica.series.transforms import PLAIN, Warp

_NEW_LEVEL = 0.005  # the chance of one, at which the levels seen are taken to be all
_ATOM_REACH = 2e-3  # standard deviations; twice the narrowest normal law that is ever fitted
_OUTSIDE = 0.05  # of the range seen; a value further beyond it is an extrapolation
_WARP, _RULE = (
    [(name, np.float64) for name in names.split()]
    for names in (
        "centre width shift scale atom gap low high bent_low bent_high",
        "step origin atom reach low high",
    )
)


@dataclass(frozen=True, eq=False)
class Support(Stored):
    """Where one channel's values can lie, in the data's units.

    Attributes:
        seen: The least and the greatest value of the data.
        spread: Their standard deviation.
        levels: The only values that occur, if they are few and on no lattice; otherwise empty.
        step: The spacing of the lattice that holds every value, or 0.
        atom: A value that is repeated far more than its neighbours, such as 0 mm of rain, or NaN.
        reach: Values this near the atom are the atom.
        bounds: The values at which draws stop; infinite where the data show none.
    """

    seen: tuple[float, float]
    spread: float
    levels: FloatArray = field(default_factory=lambda: np.empty(0))
    step: float = 0.0
    atom: float = math.nan
    reach: float = 0.0
    bounds: tuple[float, float] = (-math.inf, math.inf)

    @classmethod
    def of(cls, channel: Channel) -> Self:
        """Return the support of a channel that varies."""
        step, atom, spread = channel.levels.lattice, channel.levels.main_atom, channel.moments[1]
        levels, (low, high) = _only_levels(channel), channel.levels.values[[0, -1]].tolist()
        return cls(
            seen=(low, high),
            spread=spread,
            levels=np.empty(0) if step else levels,
            step=step,
            atom=atom,
            reach=0.0 if step or len(levels) or math.isnan(atom) else _ATOM_REACH * spread,
            bounds=channel.bounds,
        )

    def validate(self) -> None:
        """Refuse levels and bounds that are out of order."""
        ordered = self.levels.ndim == 1 and (np.diff(self.levels) > 0).all()
        if not (ordered and self.bounds[0] < self.bounds[1] and self.seen[0] < self.seen[1]):
            raise ValueError("the levels and bounds must rise")
        if not (self.spread > 0 and min(self.step, self.reach) >= 0):
            raise ValueError("the spread must be positive")

    @property
    def discrete(self) -> bool:
        """Whether the values are separate ones, such as whole numbers."""
        return bool(self.step or len(self.levels))

    @property
    def familiar(self) -> tuple[float, float]:
        """The range seen and a little more. Beyond it, a prediction is an extrapolation."""
        low, high = self.seen
        margin = _OUTSIDE * high - _OUTSIDE * low
        return low - margin, high + margin

    def admitting(self, column: FloatArray) -> Self:
        """Return the support without whatever rule some new values, gaps aside, break."""
        values, slack = column[~np.isnan(column)], OFF_LATTICE * self.step
        low, high = self.bounds
        fits = self.step and on_lattice(np.append(self.seen[0], values), self.step)
        return replace(
            self,
            levels=self.levels if np.isin(values, self.levels).all() else np.empty(0),
            step=self.step if fits else 0.0,
            bounds=(
                low if (values >= low - slack).all() else -math.inf,
                high if (values <= high + slack).all() else math.inf,
            ),
        )

    def record(self, draws: FloatArray) -> FloatArray:
        """Return draws as they would be recorded: rounded, and stopped at the bounds."""
        values = np.array(draws, np.float64, order="C")
        _record_all(recorder_of([PLAIN], [self]), values.ravel())
        return values

    def intervals(self, values: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return the ends of the interval of draws that is recorded as each value, and its width.

        The width is 0 for a continuous value. It stays finite at a bound, where an end is not.
        """
        if len(self.levels) > 1:
            padded = np.pad(self.levels, 1, "reflect", reflect_type="odd")
            borders = padded[:-1] / 2 + padded[1:] / 2
            level = np.searchsorted(borders[1:-1], values)
            lows, highs = borders[level], borders[level + 1]
            widths, beyond = highs - lows, (values < lows) | (values > highs)
            lows[level == 0], highs[level == len(self.levels) - 1] = -np.inf, np.inf
            return lows, np.where(beyond, lows, highs), widths
        if self.step:
            with np.errstate(over="ignore"):
                nearest = self.seen[0] + self.step * np.rint((values - self.seen[0]) / self.step)
            values, half = np.where(np.isfinite(nearest), nearest, values), self.step / 2
        else:
            half = self.reach
            values = np.where(np.abs(values / 2 - self.atom / 2) <= half / 2, self.atom, values)
        halves = np.where((values == self.atom) | (self.step > 0), half, 0.0)
        lows, highs = values - halves, values + halves
        for ends, bound, far in zip((lows, highs), self.bounds, (-np.inf, np.inf), strict=True):
            if math.isfinite(bound):
                outside = (values > bound + half) if far > 0 else (values < bound - half)
                ends[np.abs(values / 2 - bound / 2) < halves / 2] = far
                highs[outside & (halves > 0)] = lows[outside & (halves > 0)]
        return lows, highs, 2 * halves


def is_outside(supports: Sequence[Support], samples: FloatArray) -> BoolArray:
    """Return whether each of (..., k) samples lies clearly beyond the range seen."""
    lows, highs = np.array([support.familiar for support in supports]).T
    return np.asarray(((samples < lows) | (samples > highs)).any(axis=-1))


def _only_levels(channel: Channel) -> FloatArray:
    """Return the only values that will occur, if they are few, or else none.

    By Good and Turing, the share of values seen once is the chance of a new one. The second half
    is tried alone too, for an orbit that has settled on a cycle.
    """
    for values in (channel.known, channel.known[len(channel.known) // 2 :]):
        levels = Levels.of(values)
        closed = (levels.counts == 1).sum() <= _NEW_LEVEL * len(values)
        if levels.few and closed and len(levels.values) > 1:
            return levels.values
    return np.empty(0)


class Recorder(NamedTuple):
    """What kernels need to pass between warped values and recorded ones, for each channel.

    Attributes:
        levels: All channels' levels; those of channel c start at `starts[c]`.
    """

    warps: NDArray[np.void]
    rules: NDArray[np.void]
    levels: FloatArray
    starts: IntArray


def recorder_of(warps: Sequence[Warp], supports: Sequence[Support]) -> Recorder:
    """Return each channel's warp and support as arrays."""
    return Recorder(
        np.array(
            [
                (w.centre, w.width or 0, w.shift, w.scale, w.atom, w.gap, *w.span, *w.bent_span)
                for w in warps
            ],
            _WARP,
        ),
        np.array([(s.step, s.seen[0], s.atom, s.reach, *s.bounds) for s in supports], _RULE),
        np.concatenate([support.levels for support in supports]),
        np.cumsum([0, *(len(support.levels) for support in supports)]),
    )


@inner_kernel
def warped(recorder: Recorder, channel: int, value: float) -> float:
    """Return `Warp.__call__` of one value."""
    warp = recorder.warps[channel]
    bent = value
    if warp["width"]:
        inner = min(max(value, warp["low"]), warp["high"])
        bent = math.asinh((inner - warp["centre"]) / warp["width"])
        if value != inner:
            bent += (value - inner) / math.hypot(inner - warp["centre"], warp["width"])
    side = (value > warp["atom"]) - (value < warp["atom"])
    return float((bent - warp["shift"]) / warp["scale"] + warp["gap"] * side)


@inner_kernel
def recorded(recorder: Recorder, channel: int, draw: float) -> float:
    """Return the value of the support that a warped draw stands for."""
    warp, rule = recorder.warps[channel], recorder.rules[channel]
    if warp["gap"]:
        beside = draw - warped(recorder, channel, warp["atom"])
        if abs(beside) <= warp["gap"]:
            return float(warp["atom"])
        draw -= math.copysign(warp["gap"], beside)
    value = draw * warp["scale"] + warp["shift"]
    if warp["width"]:
        inner = min(max(value, warp["bent_low"]), warp["bent_high"])
        beyond = (value - inner) * math.cosh(inner) if value != inner else 0.0
        value = warp["centre"] + warp["width"] * (math.sinh(inner) + beyond)
    first, last = recorder.starts[channel], recorder.starts[channel + 1] - 1
    if first <= last:
        while first < last and value > recorder.levels[first] / 2 + recorder.levels[first + 1] / 2:
            first += 1
        return float(recorder.levels[first])
    if rule["step"]:
        value = rule["origin"] + rule["step"] * np.rint((value - rule["origin"]) / rule["step"])
    if value < rule["low"] or value > rule["high"]:
        value = rule["low"] if value < rule["low"] else rule["high"]
    on_atom = abs(value - rule["atom"]) <= rule["reach"] + rule["step"] / 2
    return float(rule["atom"] if on_atom else value)


@lean_kernel
def _record_all(recorder: Recorder, values: FloatArray) -> None:
    for i in range(len(values)):
        values[i] = recorded(recorder, 0, values[i])
