"""The values that a channel can take: a lattice or a few levels, bounds, and a pile of ties."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.compute.kernels import inner_kernel
from ergodica.results import Stored
from ergodica.series.levels import Levels
from ergodica.series.transforms import Warp

_OFF_LATTICE = 0.02  # of a step; covers values printed with two more digits than the step has
_MOST_LEVELS = 100
_LEAST_VISITS = 6  # of a level; one as common as that is missed in 1 series of 400
_PILE_SHARE = 0.02  # of the values; fewer ties than this do not move a 90% interval
_PILE_RATIO = 3  # over the commonest level nearby, which a smooth law of counts never shows
_PILE_REACH = 2e-3  # standard deviations; twice the narrowest normal law that is ever fitted
_PERIODS = 10  # parts of the series, of which half must come near a bound


@dataclass(frozen=True, eq=False)
class Support(Stored):
    """Where one channel's values can lie, in the data's units.

    Attributes:
        levels: The only values that occur, if they are few and on no lattice; otherwise empty.
        step: The spacing of the lattice through `origin` that holds every value, or 0.
        pile: A value that is repeated far more than its neighbours, such as 0 mm of rain, or NaN.
        reach: Values this near the pile are the pile.
        bounds: The least and greatest possible values; infinite where there is none.
        censored: For each bound, whether draws beyond it land on it. Otherwise they are reflected.
    """

    levels: FloatArray
    step: float = 0.0
    origin: float = 0.0
    pile: float = math.nan
    reach: float = 0.0
    bounds: tuple[float, float] = (-math.inf, math.inf)
    censored: tuple[bool, bool] = (False, False)

    @classmethod
    def of(cls, column: FloatArray, spread: float) -> Self:
        """Return the support of values without gaps, whose standard deviation is `spread`."""
        found = Levels.of(column)
        step, pile = lattice_step(found), _pile(found)
        levels = _closed_levels(column, found)
        piled = [pile, *found.values[found.clipped]]
        least, high = float(found.values[0]), float(found.values[-1])
        if least in piled or _is_bounded_below(column):
            low = least
        elif least < 0:
            low = -math.inf
        else:  # amounts that are never negative stay so: 0, or the lattice's first point above it
            low = least - step * ((least + 1e-6 * step) // step) if step else 0.0
        if not (high in piled or _is_bounded_below(-column)):
            high = math.inf
        return cls(
            levels=np.empty(0) if step else levels,
            step=step,
            origin=least,
            pile=pile,
            reach=0.0 if step or len(levels) or math.isnan(pile) else _PILE_REACH * spread,
            bounds=(low, high),
            censored=(bool(step) or low in piled, bool(step) or high in piled),
        )

    def validate(self) -> None:
        """Refuse levels and bounds that are out of order."""
        ordered = self.levels.ndim == 1 and (np.diff(self.levels) > 0).all()
        if not (ordered and self.bounds[0] < self.bounds[1] and min(self.step, self.reach) >= 0):
            raise ValueError("the levels and bounds must rise")

    @property
    def discrete(self) -> bool:
        """Whether the values are separate ones, such as whole numbers."""
        return bool(self.step or len(self.levels))

    def admitting(self, column: FloatArray) -> Self:
        """Return the support without whatever rule some new values, gaps aside, break."""
        values = column[~np.isnan(column)]
        low, high = self.bounds
        on_levels = np.isin(values, self.levels).all()
        on_lattice = self.step and _on_lattice(values - self.origin, self.step)
        return replace(
            self,
            levels=self.levels if on_levels else np.empty(0),
            step=self.step if on_lattice else 0.0,
            bounds=(
                low if (values >= low - _OFF_LATTICE * self.step).all() else -math.inf,
                high if (values <= high + _OFF_LATTICE * self.step).all() else math.inf,
            ),
        )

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
                nearest = self.origin + self.step * np.rint((values - self.origin) / self.step)
            values, half = np.where(np.isfinite(nearest), nearest, values), self.step / 2
        else:
            half = self.reach
            values = np.where(np.abs(values / 2 - self.pile / 2) <= half / 2, self.pile, values)
        halves = np.where((values == self.pile) | (self.step > 0), half, 0.0)
        lows, highs = values - halves, values + halves
        for ends, bound, censored, far in zip(
            (lows, highs), self.bounds, self.censored, (-np.inf, np.inf), strict=True
        ):
            if censored and math.isfinite(bound):
                outside = (values > bound + half) if far > 0 else (values < bound - half)
                ends[np.abs(values / 2 - bound / 2) < halves / 2] = far
                highs[outside & (halves > 0)] = lows[outside & (halves > 0)]
        return lows, highs, 2 * halves


def _on_lattice(offsets: FloatArray, step: float) -> bool:
    with np.errstate(over="ignore", invalid="ignore"):
        places = offsets / step
        return bool((np.abs(places - np.rint(places)) <= _OFF_LATTICE).all())


def lattice_step(found: Levels) -> float:
    """Return the spacing of a lattice that holds every value, or 0."""
    offsets = found.values - found.values[0]
    if (found.values % 1 == 0).all() and offsets[-1] < 2**52:
        return float(np.gcd.reduce(offsets.astype(np.int64)))
    least = float(np.diff(offsets).min())
    # Among few values, a fraction of the least spacing could fit by chance.
    for parts in range(1, 9 if len(offsets) >= 20 else 2):
        if offsets[-1] / 1e6 > (step := least / parts):
            break
        # Counting the steps between neighbours keeps an error in `step` from adding up.
        step = float(offsets[-1] / np.rint(np.diff(offsets) / step).sum())
        if _on_lattice(offsets, step):
            return step if len(offsets) > 5 or _on_lattice(100 * offsets, step) else 0.0
    return 0.0


def _closed_levels(column: FloatArray, found: Levels) -> FloatArray:
    """Return the only values that will occur, if they are few, or else none."""
    # By Good and Turing, the share of values seen once is the chance of a new one.
    few = len(found.values) <= min(_MOST_LEVELS, len(column) / _LEAST_VISITS)
    if few and (found.counts == 1).sum() <= len(column) / 200:
        return found.values
    # An orbit that has settled on a cycle visits each of its values alike, and no others again.
    late = Levels.of(column[len(column) // 2 :])
    even = late.counts.min() >= max(late.counts.max() - 1, _LEAST_VISITS)
    return late.values if even and 1 < len(late.values) <= _MOST_LEVELS else np.empty(0)


def _pile(found: Levels) -> float:
    """Return the commonest value if it stands out from its neighbours, or NaN."""
    counts, top = found.counts, int(found.counts.argmax())
    nearby = np.delete(np.pad(counts, 3)[top : top + 7], 3).max()
    least = max(5, _PILE_SHARE * counts.sum(), _PILE_RATIO * nearby)
    return float(found.values[top]) if len(counts) > 2 and counts[top] >= least else math.nan


def _is_bounded_below(column: FloatArray) -> bool:
    """Whether the values end abruptly, at a level that the series keeps coming back to.

    A trend's values end abruptly too, but only once.
    """
    ordered = np.sort(column)
    if not ends_abruptly(ordered, 0.55):
        return False
    near = np.flatnonzero(column <= ordered[_tail_size(len(ordered))])
    return len(np.unique(near * _PERIODS // len(column))) > _PERIODS / 2


def _tail_size(count: int) -> int:
    return max(round(float(count**0.4)), 10)


def ends_abruptly(ordered: FloatArray, ratio: float) -> bool:
    """Whether rising values start at a bound, not in a tail.

    In a normal or heavier tail the first k values spread wider than the next 3k. Against a bound
    they spread a third as wide, or less. `ratio` is where the line is drawn.
    """
    k = _tail_size(len(ordered))
    if len(ordered) < 8 * k:
        return False
    return bool(ordered[k] - ordered[0] <= ratio * (ordered[4 * k] - ordered[k]))


class Recorder(NamedTuple):
    """What kernels need to pass between warped values and recorded ones, a row for each channel.

    Attributes:
        warps: (k, 6) centre, width or 0, shift, scale, pile and gap.
        rules: (k, 8) step, origin, pile, reach, the two bounds, and whether each censors.
        levels: All channels' levels; those of channel c start at `starts[c]`.
        limits: (k, 2) the warped values beyond which a run must not escape.
    """

    warps: FloatArray
    rules: FloatArray
    levels: FloatArray
    starts: IntArray
    limits: FloatArray


def recorder_of(warps: Sequence[Warp], supports: Sequence[Support], limits: FloatArray) -> Recorder:
    """Return each channel's warp and support as arrays."""
    return Recorder(
        np.array([(w.centre, w.width or 0.0, w.shift, w.scale, w.pile, w.gap) for w in warps]),
        np.array([(s.step, s.origin, s.pile, s.reach, *s.bounds, *s.censored) for s in supports]),
        np.concatenate([support.levels for support in supports]),
        np.cumsum([0, *(len(support.levels) for support in supports)]),
        np.array(limits, dtype=np.float64, order="C"),
    )


@inner_kernel
def warped(recorder: Recorder, channel: int, value: float) -> float:
    """Return `Warp.__call__` of one value."""
    warp = recorder.warps[channel]
    bent = math.asinh((value - warp[0]) / warp[1]) if warp[1] else value
    return float((bent - warp[2]) / warp[3] + warp[5] * np.sign(value - warp[4]))


@inner_kernel
def recorded(recorder: Recorder, channel: int, draw: float) -> float:
    """Return the value of the support that a warped draw stands for."""
    warp, rule = recorder.warps[channel], recorder.rules[channel]
    draw = min(max(draw, recorder.limits[channel, 0]), recorder.limits[channel, 1])
    if warp[5]:
        beside = draw - warped(recorder, channel, warp[4])
        if abs(beside) <= warp[5]:
            return float(warp[4])
        draw -= warp[5] * np.sign(beside)
    value = draw * warp[3] + warp[2]
    if warp[1]:
        value = warp[0] + warp[1] * math.sinh(value)
    first, last = recorder.starts[channel], recorder.starts[channel + 1] - 1
    if first <= last:
        while first < last and value > recorder.levels[first] / 2 + recorder.levels[first + 1] / 2:
            first += 1
        return float(recorder.levels[first])
    if rule[0]:
        value = rule[1] + rule[0] * np.rint((value - rule[1]) / rule[0])
    if value < rule[4] and not rule[6]:
        value = rule[4] + (rule[4] - value)
    elif value > rule[5] and not rule[7]:
        value = rule[5] - (value - rule[5])
    value = min(max(value, rule[4]), rule[5])
    return float(rule[2] if abs(value - rule[2]) <= max(rule[3], rule[0] / 2) else value)
