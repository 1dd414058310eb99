"""The kernels that follow pairs of neighbours through time. Series are (N, k), NaN at gaps."""

import math

import numpy as np
from scipy.interpolate import BarycentricInterpolator

from ergodica.arrays import FloatArray, IntArray
from ergodica.compute.kernels import kernel

_FINE = 4  # interpolated points to a sample; a parabola is exact enough between them
_STENCIL = np.arange(-3, 5)  # eight samples follow a flow seen as seldom as six times a turn
_PER_LOG = 8  # squares multiplied before a logarithm is taken; each is between 1e-24 and 1e12
_LEAST_SQUARE = 1e-24


def mean_log_distances(
    values: FloatArray, times: IntArray, others: IntArray, dim: int, delay: int, steps: int
) -> FloatArray:
    """Return the (2, steps + 1) sums, and counts, of Rosenstein's ln distance between pairs.

    The pairs are the delay vectors at `times` and `others`. One ends at a gap or the series' end.
    """
    sums, channels = np.zeros((2, steps + 1)), values.shape[1]
    scratch = np.ones((3, (steps + 1 + dim * delay) * channels))
    _rosenstein(values.ravel(), channels, _room(values), times, others, dim, delay, scratch, sums)
    return sums


def log_mean_distances(
    values: FloatArray, times: IntArray, others: IntArray, steps: int
) -> FloatArray:
    """Return the (2, steps + 1) sums, and counts, of Kantz's ln mean distance.

    The mean is over a row of (n, K) `others`, and the distances are between single samples.
    """
    padded = np.pad(values, ((0, steps), (0, 0)), constant_values=np.nan)
    futures = np.lib.stride_tricks.sliding_window_view(padded, steps + 1, axis=0)
    own = futures[times]
    means = np.mean(sum(np.abs(futures[other] - own) for other in others.T), axis=1) / len(others.T)
    alive = np.logical_and.accumulate(~np.isnan(means), axis=1)
    logs = np.log(means + math.sqrt(_LEAST_SQUARE))
    return np.array([logs.sum(axis=0, where=alive), alive.sum(axis=0)])


def distances_across(
    values: FloatArray,
    times: IntArray,
    others: IntArray,
    dim: int,
    delay: int,
    steps: int,
    stride: int,
    *,
    flow: bool,
) -> FloatArray:
    """Return the (2, steps + 1, n) mean squares and lagged products of pairs' differences.

    Each time is paired with the nearest of its (n, K) `others`, and followed in steps of `stride`
    samples. In a flow the other slides along its own orbit, between the samples too, to wherever it
    is nearest. That leaves the distance across the flow, which alone grows exponentially. The
    product is of differences one sample apart, so white noise adds nothing to it.
    """
    fine, reach = _FINE if flow else 1, _FINE if flow else 0
    points = np.pad(_interpolated(values) if flow else values, ((_FINE, 0), (0, 0)), "edge")
    ends = _FINE + fine * (np.arange(len(values)) + _room(values))

    def follow(times: IntArray, others: IntArray, steps: int) -> FloatArray:
        found = np.full((2, steps + 1, len(times)), np.nan)
        pairs = np.array([_FINE + fine * times, _FINE + fine * others, ends[times], ends[others]])
        _across(points, pairs, dim, fine * delay, fine * stride, reach, found)
        return found

    squares = follow(times.repeat(others.shape[1]), others.ravel(), 0)[0].reshape(others.shape)
    nearest = np.nan_to_num(squares, nan=np.inf).argmin(axis=1)
    return follow(times, others[np.arange(len(times)), nearest], steps)


def _room(values: FloatArray) -> IntArray:
    """The number of samples from each one to the next gap, or to the end."""
    times = np.arange(len(values))
    ends = np.where(np.isnan(values[:, 0]), times, len(values))
    return np.minimum.accumulate(ends[::-1])[::-1] - times


def _interpolated(values: FloatArray) -> FloatArray:
    """By the polynomial through eight samples, or beside a gap by a line through two."""
    shares = np.arange(_FINE) / _FINE
    weights = BarycentricInterpolator(_STENCIL, np.eye(len(_STENCIL)), rng=0)(shares)
    padded = np.pad(values, ((3, 4), (0, 0)), constant_values=np.nan)
    windows = np.lib.stride_tricks.sliding_window_view(padded, len(_STENCIL), axis=0)
    fine = windows @ weights.T
    rough = np.isnan(fine[..., 1])
    now, following = windows[rough][:, np.isin(_STENCIL, (0, 1))].T
    fine[rough] = now[:, None] + np.nan_to_num(following - now)[:, None] * shares
    return np.asarray(fine.transpose(0, 2, 1).reshape(-1, values.shape[1]))


@kernel(fastmath={"reassoc", "contract"}, _nrt=False)
def _rosenstein(
    values: FloatArray,
    channels: int,
    room: IntArray,
    times: IntArray,
    others: IntArray,
    dim: int,
    delay: int,
    scratch: FloatArray,
    sums: FloatArray,
) -> None:
    squares, totals, products, span = scratch[0], scratch[1], scratch[2], (dim - 1) * delay
    for pair in range(len(times)):
        steps = min(room[times[pair]] - span, room[others[pair]] - span, sums.shape[1])
        own, other = values[times[pair] * channels :], values[others[pair] * channels :]
        for i in range((steps + span) * channels):
            squares[i] = (own[i] - other[i]) ** 2
        for i in range(steps + span if channels > 1 else 0):
            total = 0.0
            for c in range(channels):
                total += squares[i * channels + c]
            squares[i] = total
        for i in range(steps):
            totals[i] = _LEAST_SQUARE
        for lag in range(dim):
            later = squares[lag * delay :]
            for i in range(steps):
                totals[i] += later[i]
        counts = sums[1]
        for i in range(steps):
            products[i] *= totals[i]
            counts[i] += 1
        if pair % _PER_LOG == 0 or pair == len(times) - 1:
            for i in range(sums.shape[1]):
                sums[0, i] += math.log(products[i]) / 2
                products[i] = 1.0


@kernel(fastmath={"reassoc", "contract"}, _nrt=False)
def _across(
    values: FloatArray,
    pairs: IntArray,
    dim: int,
    delay: int,
    stride: int,
    reach: int,
    found: FloatArray,
) -> None:
    """A pair is a column of two times, and then their ends. The other slides by up to `reach`."""
    span, size = (dim - 1) * delay, dim * values.shape[1]
    for pair in range(pairs.shape[1]):
        time, other = pairs[0, pair], pairs[1, pair]
        for step in range(found.shape[1]):
            if min(pairs[2, pair] - time, pairs[3, pair] - other) <= span + 2 * reach:
                break
            fraction = 0.0
            for _ in range(reach):
                before = here = after = 0.0
                for c in range(values.shape[1]):
                    for lag in range(0, span + 1, delay):
                        own = values[time + lag, c]
                        before += (own - values[other + lag - 1, c]) ** 2
                        here += (own - values[other + lag, c]) ** 2
                        after += (own - values[other + lag + 1, c]) ** 2
                if not (before < here or after < here):
                    bend = before + after - 2 * here
                    fraction = (before - after) / (2 * bend) if bend > 0 else 0.0
                    break
                other += -1 if before < after else 1
            square = product = gap = 0.0
            for c in range(values.shape[1]):
                for lag in range(0, span + 1, delay):
                    # The difference one sample on, and then the difference now.
                    for at in (lag + reach, lag):
                        later, point = gap, values[other + at, c]
                        if fraction != 0:
                            back, on = values[other + at - 1, c], values[other + at + 1, c]
                            point += fraction * (on - back + fraction * (back + on - 2 * point)) / 2
                        gap = values[time + at, c] - point
                    square, product = square + gap * gap, product + gap * later
            found[0, step, pair], found[1, step, pair] = square / size, product / size
            time, other = time + stride, other + stride
