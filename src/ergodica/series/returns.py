"""How a series comes back to itself: exactly, or closely as a cycle or a torus does."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import fft

from ergodica.arrays import FloatArray
from ergodica.series.values import PARTS

_LONGEST = 2**16  # values in a stretch; a longer record is judged on several, spread over it
_CLOSE = 0.02  # the mismatch of a return; it is 1 between unrelated values
_INTERPOLATED = 1e-3  # the mismatch that interpolation leaves in a cycle's return; 4% in amplitude
_EXACT = 1e-12
_SAME = 1e-8  # standard deviations; leaves room for the last bits of sin(2πt / period)
_PROBES = 40
_RIVALS = 12  # a lattice of dimension D has about 2^D returns within twice the closest


def is_regular(series: FloatArray) -> bool:
    """Whether a standardised series returns closely after a long time, and at a few sharp lags.

    Narrow-band noise and most chaos lose their phase, and fail the first test. A rhythm with noise
    or chaos on top returns equally well at many lags, and fails the second.
    """
    return all(
        _closest(each[len(each) // 4 :]) < _CLOSE and _is_sharp(each)
        for each in _mismatches(series)
    )


def repeats(series: FloatArray, noise: float) -> bool:
    """Whether a standardised series repeats as a cycle of any period does, but for this noise."""
    limit = _INTERPOLATED + 2 * noise**2
    return all(_closest(each[len(each) // 2 :]) <= limit for each in _mismatches(series))


def exact_period(series: FloatArray) -> int | None:
    """Return the least period with which a standardised series repeats, if it does.

    The first third may be a transient, and the rest must hold two periods. Gaps match anything.
    """
    known = np.flatnonzero(~np.isnan(series[:, 0]))
    tail = series[known[len(known) // 3] : known[-1] + 1]
    half = len(tail) // 2
    lags = np.arange(1, half + 1)
    # A few probes rule out nearly every lag; a failed full check then supplies the sharpest probe.
    probe = len(tail) - 1
    for _ in range(_PROBES):
        partners = np.where(probe >= lags, probe - lags, probe + lags)
        lags = lags[~(np.abs(tail[partners] - tail[probe]) > _SAME).any(axis=1)]
        if len(lags) == 0:
            return None
        lag = int(lags[0])
        gaps = np.abs(tail[lag:] - tail[:-lag]).max(axis=1)
        if (gaps > _SAME).any():
            probe = lag + int(np.nanargmax(gaps))
        elif 2 * np.count_nonzero(gaps <= _SAME) >= len(known) // 3:
            return lag
        else:
            lags = lags[1:]
    return None


def _mismatch_by_lag(series: FloatArray) -> FloatArray:
    """Σ (a - b)² / Σ (a² + b²) over values a lag apart, up to half the series; 1 if too few."""
    known, values = ~np.isnan(series[:, 0]), np.nan_to_num(series)
    size, lags = fft.next_fast_len(2 * len(series), real=True), len(series) // 2
    mask, squares = fft.rfft(known, size), fft.rfft(np.square(values).sum(axis=1), size)
    spectrum = np.square(np.abs(fft.rfft(values, size, axis=0))).sum(axis=1)
    products, power = fft.irfft([spectrum, (mask * squares.conj()).real], size)[:, :lags]
    enough = power > max(power[0] / 4, 1)
    return np.asarray(1 - np.divide(products, power, out=np.zeros(lags), where=enough))


def _mismatches(series: FloatArray) -> Iterator[FloatArray]:
    """The mismatch by lag of the whole record, or of each of some stretches spread over it."""
    known = np.flatnonzero(~np.isnan(series[:, 0]))
    span = int(known[-1] + 1 - known[0])
    length = min(span, _LONGEST)
    last = np.searchsorted(known, known[-1] + 1 - length)
    for first in known[np.linspace(0, last, min(math.ceil(span / length), PARTS)).astype(np.int64)]:
        start = min(first, known[-1] + 1 - length)
        yield _mismatch_by_lag(series[start : start + length])


def _closest(mismatch: FloatArray) -> float:
    """The mismatch of the closest return among these lags."""
    before, here, after = mismatch[:-2], mismatch[1:-1], mismatch[2:]
    dips = (here < before) & (here <= after)
    # The period need not be a whole number of samples, so take the foot of each dip's parabola.
    bend = (before + after - 2 * here)[dips]
    return float((here[dips] - (after - before)[dips] ** 2 / (8 * bend)).min(initial=1.0))


def _is_sharp(mismatch: FloatArray) -> bool:
    """Whether the series moves away, and its closest return is exact or has few rivals."""
    returns = mismatch[int((mismatch > 0.5).argmax()) :]
    sharp = returns.min() < _EXACT or (returns < 4 * returns.min()).sum() <= _RIVALS
    return bool(sharp and len(returns) < len(mismatch))
