"""The peaks of a histogram that are more than ripple."""

import math

import numpy as np
from scipy.signal import find_peaks, peak_widths

from ergodica.arrays import FloatArray

_LEAST_EXCESS = 0.02  # the probability that a peak must hold above the pass to a higher one
_LEAST_RISE = 2.5  # in roots of counts, from that pass: 3.5 standard errors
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
    peaks, at = find_peaks(bars, width=0, rel_height=1)
    passes = zip(at["left_ips"], at["right_ips"], at["width_heights"], strict=True)
    excess = [(bars[int(left) + 1 : math.ceil(right)] - base).sum() for left, right, base in passes]
    rises = np.sqrt(bars[peaks]) - np.sqrt(at["width_heights"].clip(0))
    distinct = (np.array(excess) >= _LEAST_EXCESS * len(inner)) & (rises > _LEAST_RISE)
    peaks = peaks[distinct | (peaks == bars.argmax())]
    tops = zip(*peak_widths(bars, peaks[np.argsort(-bars[peaks])], _TOP)[2:], strict=True)
    near = (inner[(places >= left - 1) & (places <= right)] for left, right in tops)
    return np.array([np.quantile(values, 0.5, method="lower") for values in near])
