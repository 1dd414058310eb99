"""One-dimensional kernel estimates of the data's projections, each with its own bandwidth.

A projection is a row of counts in equal bins, so nothing here grows with the length of the data.
"""

import numpy as np
from scipy import fft

from ergodica.arrays import FloatArray

LEAST_BANDWIDTH = 0.25  # in bins; a narrower kernel leaves the counts as they are
_REACH = 8  # bandwidths, beyond which a Gaussian is lost in rounding
_RUNG = 2**0.5
_NEAR_ANGLE = 0.08
_BACKGROUND = 0.1  # points spread over the line, so that no lone outlier dictates the bandwidth
_MOST_WIDENING = 3.0


def smooth(counts: FloatArray, bandwidths: FloatArray) -> FloatArray:
    """Convolve each row with a Gaussian of its own bandwidth, in bins. One bandwidth serves all."""
    length = counts.shape[1]
    size = fft.next_fast_len(length + min(int(_REACH * bandwidths.max()), length), real=True)
    lags = np.minimum(np.arange(size), np.arange(size, 0, -1))
    taps = np.exp(-0.5 * np.minimum(lags / bandwidths[:, None], 2 * _REACH) ** 2)
    spectra = fft.rfft(taps / taps.sum(axis=1, keepdims=True))
    return np.asarray(np.maximum(fft.irfft(fft.rfft(counts, size) * spectra, size)[:, :length], 0))


def choose_bandwidths(counts: FloatArray, directions: FloatArray, least: float) -> FloatArray:
    """Return the bandwidth of each row, in bins, by leave-one-out likelihood.

    One sample's best bandwidth is erratic, so the likelihoods are averaged over nearby unit
    `directions`, and a ladder of bandwidths from `least` up is averaged with them as weights.
    """
    length = counts.shape[1]
    least = max(least, LEAST_BANDWIDTH)
    ladder = np.arange(np.log(least), np.log(max(length / _REACH, least * _RUNG)), np.log(_RUNG))
    rows, columns = np.nonzero(counts)
    impulse = np.eye(1, length)
    scores = np.empty((len(counts), len(ladder)))
    for rung, bandwidth in enumerate(np.exp(ladder)[:, None]):
        others = smooth(counts, bandwidth)[rows, columns] - smooth(impulse, bandwidth)[0, 0]
        logs = np.log(np.maximum(others, 0) + _BACKGROUND / length)
        scores[:, rung] = np.bincount(rows, counts[rows, columns] * logs, len(counts))
    nearness = np.exp((np.abs(directions @ directions.T) - 1) / _NEAR_ANGLE**2)
    scores = nearness @ scores / nearness.sum(axis=1, keepdims=True)
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(np.exp(odds @ ladder / odds.sum(axis=1)))


def local_bandwidths(counts: FloatArray, bandwidths: FloatArray) -> FloatArray:
    """Return a bandwidth for every bin, inversely as the square root of a broad estimate there."""
    logs = np.log(smooth(counts, _MOST_WIDENING * bandwidths) + 1e-12)
    typical = (counts * logs).sum(axis=1, keepdims=True) / counts.sum(axis=1, keepdims=True)
    return np.asarray(
        bandwidths[:, None] * np.minimum(np.exp((typical - logs) / 2), _MOST_WIDENING)
    )
