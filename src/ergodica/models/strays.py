"""Where a path has left the region that the data visit, and the data that can carry it on.

A nonlinear law can do anything once it is far from what it was fitted to.
"""

import numpy as np

from ergodica.arrays import BoolArray, FloatArray, IntArray
from ergodica.models.validation import spread_sample
from ergodica.neighbours.nearest import Found, NeighbourIndex
from ergodica.series.time_scales import decay_time

_COORDINATES = 8
_MOST_POINTS = 5000
# A path has strayed where it is further from the nearest stretch of the data than this many times
# that stretch's own fourth neighbour, plus a floor in standard deviations. On a set of two or more
# dimensions, a true path does that less than once in 10,000 tries.
_STRAYED, _NEIGHBOURS, _FLOOR = 3.0, 4, 0.05
_SPANS_COPIED, _LEAST_COPIED = 3, 24  # in a run, to get well past what the law finds hard
_ANALOGUES = 16  # among which the strays of a forecast are shared, so that they keep a spread


class Stretches:
    """The stretches of (N, k) data without gaps, as delay vectors within a law's memory.

    Args:
        delay: The samples between the values that the law reads, if it skips any.
    """

    def __init__(self, values: FloatArray, spreads: FloatArray, memory: int, delay: int) -> None:
        self.values, self.spreads = values, spreads
        self.low, self.high = values.min(axis=0), values.max(axis=0)
        room = max(min(memory, len(values) // (2 * _SPANS_COPIED + 2)), 1)
        count = max(-(-_COORDINATES // values.shape[1]), 2)
        if delay == 1:
            delay = max(min(decay_time(values[-10 * _MOST_POINTS :, 0]), room // count), 1)
        self.lags = np.arange(0, room, delay)[:count]
        self.span = int(self.lags[-1]) + 1
        self.copied = max(_SPANS_COPIED * self.span, min(_LEAST_COPIED, len(values) // 2))
        self.times = spread_sample(np.arange(len(values) - self.copied), _MOST_POINTS)
        self.index = NeighbourIndex.of(self._points(values[None], self.times))
        apart = self.index.among_themselves(_NEIGHBOURS, self.span).distances
        # An isolated stretch is no licence to be further away than any stretch is from the rest.
        self.limits = np.minimum(_STRAYED * apart[:, -1], apart[:, 0].max()) + _FLOOR

    def first_stray(self, run: FloatArray) -> tuple[int, int] | None:
        """Return the last time before a (steps, k) run strays, and the data's time most like it."""
        starts = np.arange(0, len(run) - self.span, self._stride)
        if len(starts) == 0 or not (far := _lasting(self._excess(run[None], starts))[0]).any():
            return None
        last = starts[[max(int(far.argmax()) - 1, 0)]]
        return int(last[0]), int(self.times[self._nearest(run[None], last, 1).indices[0, 0]])

    def mend(self, pasts: FloatArray, draws: FloatArray, trusted: int) -> None:
        """Let the data go on from where any of (origins, paths, steps, k) draws is about to stray.

        After (origins, span, k) `pasts` that are unlike the data, a path may stay as unlike them.
        Past so many `trusted` steps, the data carry every path.
        """
        _, count, steps, _ = draws.shape
        allowed = np.maximum(2 * self._excess(pasts, np.zeros(1, np.int64)), 1).repeat(count, 0)
        paths = np.hstack((pasts.repeat(count, 0), draws.reshape(-1, *draws.shape[2:])))
        sound = np.minimum(self._sound_steps(paths, allowed), trusted)
        if len(strays := np.flatnonzero(sound < steps)) == 0:
            return
        last = sound[strays]
        before = paths[strays[:, None], last[:, None] + np.arange(self.span)]
        near = self._nearest(before, np.zeros(1, np.int64), min(_ANALOGUES, len(self.times)))
        times = self.times[near.indices[np.arange(len(strays)), strays % near.indices.shape[1]]]
        ahead = np.arange(steps) - last[:, None]
        copies = self.values[(times[:, None] + self.span + ahead) % len(self.values)]
        # The first step is always the model's own.
        kept = (ahead < 0) | (np.arange(steps) == 0)
        origins, own = np.divmod(strays, count)
        draws[origins, own] = np.where(kept[..., None], draws[origins, own], copies)

    def _sound_steps(self, paths: FloatArray, allowed: FloatArray) -> IntArray:
        """Return the steps before each path strays. Its stretch from s on ends with step s."""
        draws = paths[:, self.span :]
        sound, steps = np.full(len(paths), draws.shape[1]), draws.shape[1]
        # A few stretches find the suspects.
        far = self._excess(paths, np.arange(steps, 0, -self.copied)) > allowed
        outside = ((draws < self.low) | (draws > self.high)).any(axis=(1, 2))
        if len(suspects := np.flatnonzero(outside | far.any(axis=1))):
            starts = np.append(np.arange(0, steps, self._stride), steps)
            far = _lasting(self._excess(paths[suspects], starts) / allowed[suspects])
            sound[suspects] = np.where(far.any(axis=1), starts[far.argmax(axis=1) - 1], steps)
        return sound

    @property
    def _stride(self) -> int:
        return max(self.span // 3, 1)

    def _points(self, paths: FloatArray, starts: IntArray) -> FloatArray:
        with np.errstate(over="ignore"):
            scaled = (paths[:, starts[:, None] + self.lags] - self.low) / self.spreads
        return np.asarray(np.clip(scaled, -1e9, 1e9).reshape(len(paths) * len(starts), -1))

    def _nearest(self, paths: FloatArray, starts: IntArray, count: int) -> Found:
        return self.index.near_points(self._points(paths, starts), count)

    def _excess(self, paths: FloatArray, starts: IntArray) -> FloatArray:
        """Return the (paths, starts) distances from the data, as multiples of a stray's."""
        found = self._nearest(paths, starts, 1)
        return np.asarray(found.distances / self.limits[found.indices]).reshape(len(paths), -1)


def _lasting(excess: FloatArray) -> BoolArray:
    """Return which stretches of each path are strays. Noise may go a little too far, and return."""
    following = np.pad(excess[:, 1:], ((0, 0), (0, 1)))
    return np.asarray((np.minimum(excess, following) > 1) | (excess > _STRAYED))
