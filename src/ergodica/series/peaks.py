"""The successive maxima of a series, which turn a flow into a map."""

from functools import cache

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.errors import InputError
from ergodica.series.channel import Channel
from ergodica.series.series import Data, Series
from ergodica.series.time_scales import mean_square_step

_PROMINENCE = 8  # standard deviations of the noise, whose own peaks then never count
_DENSE = 0.2  # the mean square step, in variances, of a curve seen 14 times a turn
# A parabola's error on a flow seen 15 times a turn is enough to thicken its return map. The error
# falls with the degree until aliasing takes over, near 9.
_DEGREE = 9
_REACH = 16  # samples on either side; the spline's weights have fallen to a thousandth by then
_GRID = np.linspace(-1, 1, 65)  # in samples from the top one
_PEAKS_AT_ONCE = 65_536


def peaks(x: Data) -> FloatArray:
    """Return the heights of a series' successive maxima, the return map of Lorenz (1963).

    A maximum falls between samples, so its height is that of a spline of degree 9 through the 33
    samples around it, or fewer beside an end or a gap. In a densely sampled series, a peak must
    stand eight standard deviations of the noise above its surroundings.

    Args:
        x: A scalar series, with NaN for gaps. Missing-value codes (see `check_data`) are gaps too.

    Returns:
        The heights in order of time, with a NaN wherever a gap comes between two.

    Raises:
        InputError: If the series has no peaks, or more than one column.

    Example:
        >>> import numpy as np
        >>> import ergodica as eg
        >>> eg.peaks(np.sin(np.arange(40) * 0.5)).round(3).tolist()
        [1.0, 1.0, 1.0]
    """
    return successive_peaks(Series.of_one_column(x).warn().values[:, 0])


def successive_peaks(series: FloatArray) -> FloatArray:
    """Return `peaks` of an (N,) array that is already checked."""
    gaps = np.isnan(series)
    scale = np.abs(series[~gaps]).max(initial=0) or 1.0
    scaled = series / scale
    tops = _top_samples(scaled)
    if len(tops) == 0:
        raise InputError("the series has no peaks")
    ends = np.concatenate(([-1], np.flatnonzero(gaps), [len(series)]))
    stretch = np.searchsorted(ends, tops)
    reaches = np.minimum(np.minimum(tops - ends[stretch - 1], ends[stretch] - tops) - 1, _REACH)
    lifts = np.zeros(len(tops))
    # A flat top is clipped or rounded, and a spline would ring over it.
    pointed = (scaled[tops - 1] < scaled[tops]) | (scaled[tops + 1] < scaled[tops])
    for reach in np.unique(reaches).tolist():
        chosen = np.flatnonzero(pointed & (reaches == reach))
        for part in np.array_split(chosen, len(chosen) // _PEAKS_AT_ONCE + 1):
            lifts[part] = _lifts(scaled, tops[part], reach)
    return np.insert(series[tops] + scale * lifts, np.flatnonzero(np.diff(stretch)) + 1, np.nan)


def _top_samples(scaled: FloatArray) -> IntArray:
    from scipy.signal import find_peaks

    gaps, channel = np.isnan(scaled), Channel(scaled)
    dense = channel.varies and mean_square_step(channel.scores) < _DENSE
    prominence = _PROMINENCE * channel.noise if dense else None
    # As the highest points, gaps end the search for a peak's base, and hide their neighbours.
    tops = find_peaks(np.where(gaps, 2.0, scaled), prominence=prominence, wlen=100_001)[0]
    return np.asarray(tops[~gaps[tops]])


def _lifts(series: FloatArray, tops: IntArray, reach: int) -> FloatArray:
    """How far the spline rises above each top sample."""
    around = series[tops[:, None] + np.arange(-reach, reach + 1)] - series[tops, None]
    curves = around @ _spline_weights(reach)
    best = curves[:, 1:-1].argmax(axis=1) + 1
    before, top, after = (curves[np.arange(len(tops)), best + side] for side in (-1, 0, 1))
    # On so fine a grid, a parabola does for the rest.
    bend = 2 * top - before - after
    return np.asarray(top + (after - before) ** 2 / (8 * np.where(bend > 0, bend, np.inf)))


@cache
def _spline_weights(reach: int) -> FloatArray:
    """The weight of each sample in the spline's value at each point of the grid."""
    from scipy.interpolate import make_interp_spline

    offsets = np.arange(-reach, reach + 1)
    spline = make_interp_spline(offsets, np.eye(len(offsets)), min(_DEGREE, 2 * reach))
    return np.asarray(spline(_GRID).T)
