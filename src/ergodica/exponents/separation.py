"""The evidence of neighbours: how the distance across the flow grows, and where it ends."""

from dataclasses import dataclass, replace

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.compute.blocks import Run
from ergodica.exponents.divergence import Divergence, fitted_part
from ergodica.exponents.pairs import distances_across
from ergodica.exponents.preparation import Prepared
from ergodica.neighbours.nearest import NeighbourIndex
from ergodica.series.values import PARTS, delay_vectors, spread_sample, vector_times

# A flow's vectors span over a turn and a half. Shorter ones confuse its sheets, and longer ones
# have no near neighbours.
_FLOW_DIM, _FLOW_DELAY = 12, 0.6
_LEAST_SPANS = 20  # in the series; a short one gets shorter vectors
_MAP_DIM = 4  # more than twice the dimension of the usual maps' attractors
_CANDIDATES = 8  # nearest vectors, of which the one nearest across the flow is followed
FEW_PAIRS, LEAST_PAIRS = 400, 30  # enough for a mean ln distance; fewer than 30 do not define it
_MOST_PAIRS = 4 * FEW_PAIRS  # more would not sharpen the slope
_LAGS = 200  # 25 turns of a flow: time for an exponent of 0.1 a turn to show
_LEAST_LAGS = 6  # for which a pair can be followed, so that three remain to fit
_LEAST_SIGNAL = 0.05  # of a mean square; a smaller share cannot be told from the noise
FINEST = 1e-7  # standard deviations; the distances of a computed cycle are rounding errors

StatedEmbedding = tuple[int | None, int | None, int | None]  # dim, delay and Theiler window


@dataclass(frozen=True)
class Embedding:
    """Delay vectors of prepared values, in steps."""

    dim: int
    delay: int
    theiler: int

    @staticmethod
    def for_series(
        prepared: Prepared, channels: int, dim: int | None, delay: int | None, theiler: int | None
    ) -> "Embedding":
        """Return the embedding of so many channels, given whatever was stated in samples."""
        stride = prepared.stride
        if prepared.is_flow:
            usual = _FLOW_DIM if channels == 1 else _FLOW_DIM // 2
            lag = round(_FLOW_DELAY * prepared.delay)
            room = len(prepared.values) // _LEAST_SPANS
            usual = min(max(room // lag + 1, _MAP_DIM), usual)
            lag = max(min(lag, room // (usual - 1)), 1)
        else:
            usual, lag = -(-_MAP_DIM // channels), 1
        dim, lag = dim or usual, lag if delay is None else max(round(delay / stride), 1)
        return Embedding(dim, lag, dim * lag if theiler is None else -(-theiler // stride))

    @staticmethod
    def successive(order: int, time_scale: int) -> "Embedding":
        """Return successive values of one channel, as for a map of this order; 0 if unknown."""
        dim = order or _MAP_DIM
        return Embedding(dim, 1, dim * time_scale)

    @property
    def span(self) -> int:
        """The steps from the first coordinate to the last."""
        return (self.dim - 1) * self.delay

    def pairs(self, values: FloatArray, most: int, k: int, run: Run) -> tuple[IntArray, IntArray]:
        """Return the times of up to so many vectors, and the (n, k) times of their neighbours."""
        # Time to be followed in, unless the records are so short that most vectors would be lost.
        times = vector_times(values, 2, self.span + _LEAST_LAGS)
        roomy = vector_times(values, 2, 2 * (self.span + _LEAST_LAGS))
        times = roomy if 2 * len(roomy) > len(times) else times
        if len(times) < LEAST_PAIRS:
            return times[:0], np.empty((0, k), np.int64)
        index = NeighbourIndex.of(values, self.dim, self.delay, times=times, run=run)
        chosen = spread_sample(times, most)
        others = index.near_times(chosen, k, self.theiler, run).indices
        return chosen[others[:, -1] >= 0], others[others[:, -1] >= 0]


@dataclass(frozen=True)
class Separation:
    """What neighbours do. Rates are in nats a step, and sizes are ln standard deviations.

    Attributes:
        curve: As users see it, in samples.
        rate: The slope of its fitted part.
        error: The standard error of that.
        plain_rate: The slope of Rosenstein's curve, whose distance counts a slip of phase too.
        rise: From when half of the vectors' coordinates are new to the curve's highest point.
        converging: The share of pairs that draw together over the first part of that rise.
        measured_rise: The rise before noise is taken out, from when the coordinates are all new.
        level: The final distance across the flow, noise included.
        closeness: That level, raised by as much as unrelated stretches lie closer than those of
            normal noise do. With heavy tails they all look close beside the standard deviation.
        worst_level: The highest level in any stretch of the series.
        slip: The rise of the plain distance, which counts a slip of phase too, over the same time.
        horizon: The steps for which pairs were followed.
        ends: (2, n) the times at which the vectors of each pair end.
    """

    curve: Divergence
    rate: float
    error: float
    plain_rate: float
    rise: float
    converging: float
    measured_rise: float
    level: float
    closeness: float
    worst_level: float
    slip: float
    horizon: int
    ends: IntArray


def follow_neighbours(
    prepared: Prepared, embedding: Embedding, fit_range: tuple[int, int] | None, run: Run
) -> Separation | None:
    """Follow pairs of neighbours, or return None if there are too few."""
    values, flow, stride = prepared.values, prepared.is_flow, max(prepared.delay // 2, 1)
    times, others = embedding.pairs(values, _MOST_PAIRS, _CANDIDATES, run)
    if len(times) < LEAST_PAIRS:
        return None
    count = min(_LAGS, len(values) // (3 * stride))
    dim, delay, span = embedding.dim, embedding.delay, embedding.span
    if flow:
        found = distances_across(values, times, others, dim, delay, count, stride, flow=True)
        newest, start, renewed = dim, span / 4, span + 1
    else:
        # A map's distances grow so fast that only the newest coordinates are measured.
        newest = min(dim, 2)
        shift = (dim - newest) * delay
        found = distances_across(
            values, times + shift, others[:, :1] + shift, newest, delay, count, 1, flow=False
        )
        start, renewed = delay, newest * delay
    alive = np.count_nonzero(~np.isnan(found[0]), axis=1)
    found = found[:, alive >= max(LEAST_PAIRS, len(times) // 4)]
    lags = stride * np.arange(found.shape[1])
    if np.count_nonzero(lags >= renewed) < 3:
        return None
    measured, curve = _median_logs(found)
    parts = np.array([_median_logs(part) for part in np.array_split(found, PARTS, axis=2)])
    fitted = fitted_part(lags * prepared.stride, curve, start * prepared.stride, fit_range)
    shown = Divergence.of(lags * prepared.stride, curve, fitted)
    whole = distances_across(
        values, times, others[:, :1], dim, delay, len(lags) - 1, stride, flow=False
    )
    plain = np.ma.masked_invalid(np.log(whole[0] + FINEST**2) / 2).mean(axis=1).filled(np.nan)
    # The search has picked pairs whose noise agrees, so the first of the rise is not counted.
    settled = min(int(np.searchsorted(lags, 2 * start)), len(lags) - 3)
    changes = found[0, fitted_part(lags, curve, 2 * start, None).stop - 1] - found[0, settled]
    classical = fitted_part(lags, plain, 2 * start, None)
    fresh = int(np.searchsorted(lags, renewed))
    late = slice((fresh + 3 * len(lags)) // 4, None)
    known = plain[fresh:][~np.isnan(plain[fresh:])]
    return Separation(
        curve=replace(shown, others={"Rosenstein": plain}),
        rate=shown.slope * prepared.stride,
        error=_slope_error(lags[fitted], parts[:, 1, fitted]),
        plain_rate=float(np.polyfit(lags[classical], plain[classical], 1)[0]),
        rise=float(curve[settled:].max() - curve[settled]),
        converging=float(np.mean(changes[~np.isnan(changes)] < 0)),
        measured_rise=float(measured[late].mean() - measured[fresh]),
        level=float(measured[late].mean()),
        closeness=float(measured[late].mean()) + _heavy_tail_offset(values, times, newest, delay),
        worst_level=float(np.fmax.reduce(parts[:, 0, late].mean(axis=1))),
        slip=float(known[3 * len(known) // 4 :].mean() - known[0]) if len(known) else np.inf,
        horizon=int(lags[-1]),
        ends=np.array([times, others[:, 0]]) + span,
    )


def _heavy_tail_offset(values: FloatArray, times: IntArray, dim: int, delay: int) -> float:
    """Return by how much the ln distance of unrelated pairs falls short of the usual."""
    vectors = delay_vectors(values, dim, delay, times)
    squares = np.square(vectors - np.random.default_rng(0).permutation(vectors)).mean(axis=1)
    # Unrelated values differ by √2. Above the median, since half the pairs of a 2-cycle coincide.
    return max(-float(np.log(np.quantile(squares, 0.6) / 2 + FINEST**2)) / 2, 0)


def _median_logs(found: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the ln of the median distance at each lag, with noise and without.

    The median is not moved by the pairs that saturate first, nor by noise in the products.
    """
    ordered, counts = np.sort(found), np.count_nonzero(~np.isnan(found[0]), axis=1)
    squares, products = np.maximum(
        ordered[:, np.arange(len(counts)), counts // 2 - (counts == 0)], FINEST**2
    )
    return np.log(squares) / 2, np.log(np.maximum(products, _LEAST_SIGNAL * squares)) / 2


def _slope_error(lags: IntArray, curves: FloatArray) -> float:
    """Return the standard error of the slope, from its scatter over stretches of the series."""
    curves = curves[~np.isnan(curves).any(axis=1)]
    if len(curves) < 3:
        return np.inf
    return float(np.polyfit(lags, curves.T, 1)[0].std(ddof=1) / np.sqrt(len(curves)))
