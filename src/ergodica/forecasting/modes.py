"""The peaks of a histogram that are more than ripple."""

import math

import numpy as np

from ergodica.arrays import FloatArray

_LEAST_EXCESS = 0.02  # the probability that a peak must hold above the pass to a higher one
_LEAST_RISE = 3.0  # in roots of counts, from that pass: 3 standard errors, as paths come in pairs
_TAIL = 0.005  # of the draws at either end, which would stretch the histogram
_TOP = 0.2  # of a peak's height; the middle of its top is steadier than its highest bar


def modes_of_draws(draws: FloatArray) -> FloatArray:
    """Return the distinct peaks of the law behind some draws, highest first."""
    low, high = np.quantile(draws, [_TAIL, 1 - _TAIL], method="nearest")
    inner = draws[(draws >= low) & (draws <= high)]
    bins = round(2 * len(draws) ** (1 / 3))  # Rice's rule
    levels, level = np.unique(inner, return_inverse=True)
    # Each of a few separate values has its own bar.
    places = level + 0.5 if len(levels) <= 2 * bins else (inner - low) / (high - low) * bins
    counts = np.histogram(places, np.arange(np.ceil(places.max()) + 1))[0]
    # The slight slope makes one of two equal peaks the higher.
    bars = np.pad(counts + np.linspace(0.5, 0, len(counts)), 1)
    modes: list[np.float64] = []
    for peak in np.argsort(-bars).tolist():
        # The pass is the higher of the lowest bars on the way to a higher one, on either side.
        sides = bars[peak::-1], bars[peak:]
        base = max(side[np.maximum.accumulate(side) <= bars[peak]].min() for side in sides)
        excess = sum((side[: np.argmax(side <= base)] - base).sum() for side in sides)
        rise = math.sqrt(bars[peak]) - math.sqrt(base)
        if not modes or (
            rise > _LEAST_RISE and excess - (bars[peak] - base) >= _LEAST_EXCESS * len(inner)
        ):
            left, right = (_reach(side, bars[peak] - _TOP * (bars[peak] - base)) for side in sides)
            near = inner[(places >= peak - left - 1) & (places <= peak + right)]
            modes.append(np.quantile(near, 0.5, method="lower"))
    return np.array(modes)


def _reach(falling: FloatArray, level: float) -> float:
    """Return how many bars from the first they stay above a level, interpolated."""
    below = int(np.argmax(falling <= level))
    return float(below - (level - falling[below]) / (falling[below - 1] - falling[below]))
