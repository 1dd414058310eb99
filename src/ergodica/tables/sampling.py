"""What the steps between rows say: the interval and the missing rows, or that there is neither."""

from dataclasses import dataclass, field

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.checks import MAX_VALUES

# A step counts as a whole number of intervals within this share of one. Clocks round and jitter.
_SLACK = 0.35
# Steps that vary by less than this share move a well-sampled signal by under 3% of its spread.
_HARMLESS_JITTER = 0.1
_LONG_PAUSE = 20  # usual steps; at random times, one step in a million is longer
_LONGEST_CATCH_UP = 4096  # rows
_MOST_MISSING = MAX_VALUES // 10  # samples held as gaps
_EXAMINED = 50_000  # steps, which settle any of these statistics


@dataclass(frozen=True)
class Sampling:
    """The spacing of some rows.

    Attributes:
        interval: The time between samples, or None if it is uneven or unknown.
        holes: The steps in which samples are missing, and in `sizes` how many.
    """

    interval: float | None = None
    holes: IntArray = field(default_factory=lambda: np.empty(0, dtype=np.int64))
    sizes: IntArray = field(default_factory=lambda: np.empty(0, dtype=np.int64))
    notes: tuple[str, ...] = ()
    uneven: bool = False


def find_sampling(steps: FloatArray, signal: FloatArray, unit: str) -> Sampling:
    """Judge the steps between the rows of a signal, none of which may be negative.

    Stamps may be rounded, coarse or late while the samples are even. They then stay near a straight
    line, and say nothing about the signal. The times of uneven samples fail one test or the other.
    """
    if len(steps) == 0 or not 0 < (longest := steps.max()) < np.inf:
        return Sampling()
    if steps.min() > 0.95 * longest:
        return Sampling(_tidy(steps.mean()))
    usual = _usual_step(steps[steps > 0])
    ratios = steps / usual
    multiples = np.round(ratios)
    whole = (np.abs(ratios - multiples) <= _SLACK) & (multiples > 0)
    # Very long steps that come every few rows are the waits between packets, and no pauses.
    if on_grid := np.mean(whole & (multiples <= _LONG_PAUSE)) >= 0.95 - 1 / len(steps):
        odd = _odd_steps(ratios, multiples, calendar=unit == "day" and usual % 1 == 0)
        interval, tick = usual if len(odd) else steps[multiples == 1].mean(), usual
    else:
        odd = np.empty(0, dtype=np.int64)
        # Bursts of rows may share a stamp, so the clock's tick can be longer than the interval.
        interval = steps[steps <= 3 * np.quantile(steps, 0.999, method="lower")].mean() or usual
        tick = float(np.median(steps[steps > interval / 2]))
        interval = steps[steps <= _LONG_PAUSE * tick].mean()
    holes = np.flatnonzero(steps > 1.501 * tick)  # 2.5 ticks are rounded to 2 and 3
    # At random times a sixth of the steps are this long; a logger stalls far less often.
    scattered = not on_grid and len(holes) > 1 + 0.05 * len(steps)
    for _ in range(1 if on_grid else 4):  # the holes and the interval each improve the other
        lost = steps[holes] - interval if whole.all() else _lasting_delay(steps, holes, interval)
        lasting = lost > interval * (0.5 if on_grid else 1 - _SLACK)
        holes, lost, rest = holes[lasting], lost[lasting], steps.copy()
        rest[holes] -= lost
        interval = usual if len(odd) else rest.mean() or interval

    jitter = 0.0 if len(odd) else rest.std() / interval
    if scattered or (
        jitter > _HARMLESS_JITTER and (_wanders(rest) or _follows(signal, steps, holes))
    ):
        holes = np.flatnonzero(multiples > _LONG_PAUSE)
        extremes = f"{steps.min():.6g} to {longest:.6g} {unit}".rstrip()
        notes = [f"The sampling is uneven: steps run from {extremes}."]
        notes += [f"Long pauses became gaps: {len(holes):,}."] * (len(holes) > 0)
        return Sampling(None, holes, np.ones_like(holes), tuple(notes), uneven=True)

    if jitter > 0.01 and len(holes) == 0:  # the mean step rests on two stamps, and this on all
        times, half = np.cumsum(rest), len(rest) // 2
        interval = (times[half:].mean() - times[:-half].mean()) / half or interval
    missing = np.maximum(1, np.round(lost / interval))
    notes = []
    if len(odd):
        notes.append(
            f"The interval is the usual step, {f'{usual:.6g} {unit}'.rstrip()}; {len(odd):,} of "
            f"the {len(steps):,} steps do not fit it, the first after sample {odd[0] + 1:,}."
        )
    elif jitter > _HARMLESS_JITTER or not whole.all():
        notes.append("The time stamps are coarse or late, so the sampling interval is an average.")
    if len(holes):
        notes.append(
            f"The times skip {missing.sum():,.0f} sample(s) in {len(holes):,} place(s), first "
            f"after sample {holes[0] + 1:,}; these became gaps."
        )
    if missing.sum() > _MOST_MISSING:
        longest = max(min(len(steps), _MOST_MISSING // len(holes)), 1)
        cut = holes[missing > longest]
        notes.append(
            f"{len(cut):,} pause(s) too long to hold, first after sample {cut[0] + 1:,}, were cut "
            f"to {longest:,} samples, so the times before them are not kept."
        )
        missing = np.minimum(missing, longest)
    return Sampling(_tidy(interval), holes, missing.astype(np.int64), tuple(notes))


def _usual_step(steps: FloatArray) -> float:
    """Return the median step, or a shorter and commoner one, as when most rows are lost."""
    sample = steps[:: 1 + len(steps) // _EXAMINED]
    short, median = np.quantile(sample, [0.1, 0.5], method="lower")
    near_short, near_median = (np.sum(np.abs(sample / step - 1) < 0.01) for step in (short, median))
    return float(short if median > 1.9 * short and near_short > 0.8 * near_median > 1 else median)


def _odd_steps(ratios: FloatArray, multiples: FloatArray, calendar: bool) -> IntArray:
    """Return the few exceptions to an exact usual step, or none if the mean step is the truer."""
    odd = np.flatnonzero((np.abs(ratios - multiples) > 1e-6 * multiples) | (multiples == 0))
    if not 0 < len(odd) <= 0.05 * len(ratios):
        return odd[:0]
    # Rounded stamps keep slipping by one tick of the clock, and the usual step is whole ticks.
    ticks = 1 / np.quantile(np.abs(ratios[odd] - 1), 0.5, method="lower")
    rounded = len(odd) > 2 and (ticks > 20 or abs(ticks - max(1, round(ticks))) < 0.05)
    return odd[:0] if rounded and not calendar else odd


def _lasting_delay(steps: FloatArray, long: IntArray, interval: float) -> FloatArray:
    """Return how much of each long step is never made up. A logger that stalls catches up."""
    if len(long) == 0:
        return np.empty(0)
    lag = np.concatenate([[0.0], np.cumsum(steps - interval), [np.inf]])
    rows = np.minimum(2 * steps[long] / interval + 8, _LONGEST_CATCH_UP).astype(np.int64)
    spans = np.column_stack([long + 1, np.minimum(long + 1 + rows, len(steps) + 1)])
    return np.asarray(np.minimum.reduceat(lag, spans.ravel())[::2] - lag[long])


def _wanders(steps: FloatArray) -> bool:
    """Tell whether the errors of the steps add up, as they do at random times, or cancel."""
    count = min(64, max(1, len(steps) // 3))
    times = np.cumsum(steps)
    if len(times) <= count:
        return False
    low, high = np.quantile(
        (times[count:] - times[:-count])[:: 1 + len(steps) // _EXAMINED], [0.05, 0.95]
    )
    # Independent steps give a range of 3.3 sd √count; errors that cancel give 3.3 sd.
    return bool(high - low > 3.3 * steps.std() * count**0.25)


def _follows(signal: FloatArray, steps: FloatArray, holes: IntArray) -> bool:
    """Tell whether a signal moves further in the longer steps, so that the stamps are true."""
    if len(signal) != len(steps) + 1:  # several records
        return False
    signal, steps = signal[: _EXAMINED + 1], steps[:_EXAMINED].copy()
    steps[holes[holes < _EXAMINED]] = np.nan
    moves = np.diff(signal / (np.nanmax(np.abs(signal), initial=0) or 1))
    bend = np.diff(moves)
    # The bend that uneven times alone would put into a straight line.
    expected = (moves[1:] + moves[:-1]) * np.diff(steps) / (steps[1:] + steps[:-1])
    known = np.isfinite(expected)
    bend, expected = bend[known], expected[known]
    products = bend * expected
    significant = products.sum() > 4 * np.sqrt(products @ products)
    return bool(significant and products.sum() > 0.5 * (expected @ expected))


def _tidy(interval: float) -> float:
    """Drop the last digits, which come from subtracting rounded times."""
    return float(f"{interval:.12g}")
