"""The kernels that step an autoregression through a series, and on into paths ahead.

The state is a table with a row for each time, and the units of the reservoirs. With k channels the
table's columns are the k warped values, the k sizes of their errors, and then moving averages of
earlier columns. Rows of padding come first, so that every lag has something to read.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ergodica.arrays import BoolArray, FloatArray, IntArray
from ergodica.compute.kernels import kernel
from ergodica.models.law import Shocks
from ergodica.models.support import Recorder, recorded, warped

Singles = NDArray[np.float32]

SHOCK_REACH = 4.5  # standard deviations that a table of quantiles spans on either side
_ORDINARY = 6.0  # usual errors; one much larger is no measurement noise, and is believed
_FAST = {"reassoc", "contract", "nsz", "arcp"}
_inner = kernel(fastmath=_FAST, _nrt=False, no_cpython_wrapper=True)


class Averages(NamedTuple):
    """Column 2k + j averages column `sources[j]` at every `periods[j]`-th time, with a gain.

    With a gain of 0 it is an anomaly instead: that column, less the one just before its own as it
    stood a period earlier.
    """

    sources: IntArray
    periods: IntArray
    gains: FloatArray


class Units(NamedTuple):
    """R reservoirs of n units, in single precision, which doubles their speed.

    Attributes:
        inputs: (I, 2) the lag and column of each input.
        input_weights: (R, I + 1, n), with the biases last.
        offsets: (R, L). Link l feeds unit i from unit (i + offset) mod n, so reads are contiguous.
        link_weights: (R, L, n).
        leaks: (R, n) the share of each unit that is renewed in a step.
    """

    inputs: IntArray
    input_weights: Singles
    offsets: IntArray
    link_weights: Singles
    leaks: Singles


class Mean(NamedTuple):
    """The conditional mean.

    Attributes:
        terms: (F, 2) the lag and column of each regressor.
        coefficients: (k, 1 + F + R n) for a constant, the terms and the units.
        couplings: (k, k) the effect of the errors of a sample's earlier channels on each one.
        feedback: The share of an ordinary error that enters the state. The rest is taken for
            measurement noise, as by a Kalman filter with a fixed gain.
        spans: (k, 2) the warped values at which the mean levels off.
    """

    terms: IntArray
    coefficients: FloatArray
    couplings: FloatArray
    feedback: float
    spans: FloatArray


class Spread(NamedTuple):
    """The size and shape of the noise.

    Attributes:
        terms: (k, G, 2) the lag and column of each channel's averages of past errors.
        usual: (k,) the usual size of an error.
        coefficients: (k, G + 2) for the logs of those averages and of two measures of change.
        knots: (k, K) means at which `log_scales` and `quantiles` hold; between, they are blended.
        log_scales: (k, K).
        limits: (k, 2) of the log of the scale.
        quantiles: (k, K, Q) of the shock, at evenly spaced normal scores.
    """

    terms: IntArray
    usual: FloatArray
    coefficients: FloatArray
    knots: FloatArray
    log_scales: FloatArray
    limits: FloatArray
    quantiles: FloatArray


@_inner
def _update_averages(averages: Averages, table: FloatArray, row: int, time: int) -> None:
    first = table.shape[1] - len(averages.gains)
    for j in range(len(averages.gains)):
        period, gain = averages.periods[j], averages.gains[j]
        if gain == 0:
            anomaly = table[row, averages.sources[j]] - table[row - period, first + j - 1]
            table[row, first + j] = anomaly if time >= period else 0.0
            continue
        # Until the window is full, it is the plain mean of what there is.
        if gain * time < period:
            gain = max(gain, 1 / (time // period + 1))
        old = table[row - period, first + j]
        table[row, first + j] = old + gain * (table[row, averages.sources[j]] - old)


@_inner
def _update_units(units: Units, table: FloatArray, row: int, state: Singles) -> None:
    """`state` is (R, 3 n): each reservoir twice over, and then room for its drive."""
    n = units.leaks.shape[1]
    for r in range(len(units.leaks)):
        now, copy, drive = state[r, :n], state[r, n : 2 * n], state[r, 2 * n :]
        weights, leaks = units.input_weights[r, len(units.inputs)], units.leaks[r]
        for i in range(n):
            drive[i] = weights[i]
        for j in range(len(units.inputs)):
            value = table[row - units.inputs[j, 0], units.inputs[j, 1]]
            single, weights = np.float32(min(max(value, -1e6), 1e6)), units.input_weights[r, j]
            for i in range(n):
                drive[i] += weights[i] * single
        for j in range(units.offsets.shape[1]):
            shifted, weights = state[r, units.offsets[r, j] :], units.link_weights[r, j]
            for i in range(n):
                drive[i] += weights[i] * shifted[i]
        for i in range(n):
            # The Padé approximant of tanh, which vectorises; it reaches 1 at 3.65.
            x = drive[i] if drive[i] < np.float32(3.65) else np.float32(3.65)
            x = x if x > np.float32(-3.65) else np.float32(-3.65)
            square = x * x
            above = x * (np.float32(945) + square * (np.float32(105) + square))
            below = np.float32(945) + square * (np.float32(420) + np.float32(15) * square)
            drive[i] = now[i] + leaks[i] * (above / below - now[i])
        for i in range(n):
            now[i] = drive[i]
        for i in range(n):
            copy[i] = drive[i]


@_inner
def _mean(mean: Mean, weights: FloatArray, table: FloatArray, row: int, state: Singles) -> float:
    total, terms, n = weights[0], len(mean.terms), state.shape[1] // 3
    for j in range(terms):
        total += weights[1 + j] * table[row - mean.terms[j, 0], mean.terms[j, 1]]
    for r in range(len(state)):
        readout, now = weights[1 + terms + r * n :], state[r]
        for i in range(n):
            total += readout[i] * now[i]
    return float(total)


@_inner
def _error_sizes(
    spread: Spread, table: FloatArray, row: int, channel: int, mean: float, out: FloatArray
) -> None:
    """Fill the regressors of the log of the scale, in units of the usual error."""
    usual, last, terms = spread.usual[channel], table[row - 1, channel], spread.terms[channel]
    for j in range(len(terms)):
        out[j] = math.log(0.1 + table[row - terms[j, 0], terms[j, 1]] / usual)
    out[len(terms)] = math.log(1 + abs(mean - last) / usual)
    out[len(terms) + 1] = math.log(1 + abs(mean - 2 * last + table[row - 2, channel]) / usual)


@_inner
def _noise(
    spread: Spread, channel: int, mean: float, sizes: FloatArray, uniform: float, normal: float
) -> float:
    knots, log_scales = spread.knots[channel], spread.log_scales[channel]
    knot = 0
    while knot < len(knots) - 2 and mean > knots[knot + 1]:
        knot += 1
    upper = min(max((mean - knots[knot]) / (knots[knot + 1] - knots[knot]), 0.0), 1.0)
    log_scale = log_scales[knot] + upper * (log_scales[knot + 1] - log_scales[knot])
    for j in range(len(sizes)):
        log_scale += spread.coefficients[channel, j] * sizes[j]
    log_scale = min(max(log_scale, spread.limits[channel, 0]), spread.limits[channel, 1])
    quantiles = spread.quantiles[channel, knot + (uniform < upper)]
    place = min(max(0.5 + 0.5 * normal / SHOCK_REACH, 0.0), 1 - 1e-9) * (len(quantiles) - 1)
    below = int(place)
    shock = quantiles[below] + (place - below) * (quantiles[below + 1] - quantiles[below])
    return float(math.exp(log_scale) * shock)


@kernel(_nrt=False)
def fill_averages(averages: Averages, table: FloatArray, padding: int) -> None:
    """Fill the averages of a table whose values are known."""
    for row in range(padding, len(table)):
        _update_averages(averages, table, row, row - padding)


@kernel(_nrt=False)
def record_units(
    units: Units,
    table: FloatArray,
    padding: int,
    slots: IntArray,
    state: Singles,
    column: int,
    out: FloatArray,
) -> None:
    """Write the reservoirs' summed units at time t into row `slots[t]`, unless that is -1."""
    for time in range(len(slots)):
        _update_units(units, table, padding + time, state)
        if slots[time] >= 0:
            kept = out[slots[time], column:]
            for r in range(len(state)):
                now = state[r]
                for i in range(len(now) // 3):
                    kept[i] = now[i] + (kept[i] if r else 0.0)


class Recursion(NamedTuple):
    """All the parameters of an autoregression."""

    averages: Averages
    units: Units
    mean: Mean
    spread: Spread


class Work(NamedTuple):
    """The state of a pass, whose table has room for the steps of a path.

    Attributes:
        errors: (k,) those of the present sample's earlier channels.
        saved: (origins, R, 3 n) the state of the reservoirs at each origin.
    """

    table: FloatArray
    padding: int
    state: Singles
    errors: FloatArray
    saved: Singles


@_inner
def _expect(law: Recursion, work: Work, row: int, channel: int, sizes: FloatArray) -> float:
    """Return a channel's mean, and fill the regressors of its scale."""
    mean = law.mean
    centre = _mean(mean, mean.coefficients[channel], work.table, row, work.state)
    work.errors[channel] = -centre
    for earlier in range(channel):
        centre += mean.couplings[channel, earlier] * work.errors[earlier]
    centre = min(max(centre, mean.spans[channel, 0]), mean.spans[channel, 1])
    _error_sizes(law.spread, work.table, row, channel, centre, sizes)
    return centre


@_inner
def _absorb(law: Recursion, work: Work, row: int, channel: int, value: float, error: float) -> None:
    """Enter a warped value in the table. An `error` of NaN counts as a usual one."""
    usual, sizes = law.spread.usual[channel], len(work.errors) + channel
    work.errors[channel] += value
    if math.isnan(error):
        work.table[row, channel], work.table[row, sizes] = value, usual
    else:
        doubt = (1 - law.mean.feedback) / (1 + (error / (_ORDINARY * usual)) ** 2)
        work.table[row, channel], work.table[row, sizes] = value - doubt * error, abs(error)


@_inner
def _copy(source: Singles, target: Singles) -> None:
    for r in range(len(source)):
        for i in range(source.shape[1]):
            target[r, i] = source[r, i]


@kernel(_nrt=False)
def observe(
    law: Recursion,
    work: Work,
    values: FloatArray,
    settled: BoolArray,
    origins: IntArray,
    means: FloatArray,
    sizes: FloatArray,
) -> None:
    """Step through (N, k) warped values, fill `means` and `sizes`, and save each origin's state.

    A missing value is replaced by its mean. Where the state has not `settled` after the start or a
    gap, errors count as usual ones.
    """
    origin = 0
    for time in range(len(values)):
        if origin < len(origins) and origins[origin] == time:
            _copy(work.state, work.saved[origin])
            origin += 1
        row = work.padding + time
        _update_units(law.units, work.table, row, work.state)
        for c in range(values.shape[1]):
            centre = means[time, c] = _expect(law, work, row, c, sizes[time, c])
            value = centre if math.isnan(values[time, c]) else values[time, c]
            _absorb(law, work, row, c, value, value - centre if settled[time, c] else math.nan)
        _update_averages(law.averages, work.table, row, time)


@kernel(_nrt=False)
def draw_paths(
    law: Recursion,
    work: Work,
    recorder: Recorder,
    origins: IntArray,
    shocks: Shocks,
    sizes: FloatArray,
    draws: FloatArray,
) -> None:
    """Fill (origins, paths, steps, k) `draws` with recorded values, once `observe` has run."""
    # The last origin comes first, since its paths write over the table's later rows.
    for origin in range(len(origins) - 1, -1, -1):
        for path in range(draws.shape[1]):
            _copy(work.saved[origin], work.state)
            for step in range(draws.shape[2]):
                row = work.padding + origins[origin] + step
                _update_units(law.units, work.table, row, work.state)
                for c in range(draws.shape[3]):
                    at, centre = (origin, path, step, c), _expect(law, work, row, c, sizes)
                    uniform, normal = shocks.uniforms[at], shocks.normals[at]
                    noise = _noise(law.spread, c, centre, sizes, uniform, normal)
                    draws[at] = recorded(recorder, c, centre + noise)
                    value = warped(recorder, c, draws[at])
                    _absorb(law, work, row, c, value, value - centre)
                _update_averages(law.averages, work.table, row, row - work.padding)
