"""The law next = filters of the past + a readout of reservoirs + noise, on a warped scale."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.checks import MAX_MEMORY
from ergodica.models.autoregressive.features import new_table, padding_for
from ergodica.models.autoregressive.noise import Noise
from ergodica.models.autoregressive.recursion import (
    Averages,
    Mean,
    Recursion,
    Singles,
    Spread,
    Units,
    Work,
    draw_paths,
    observe,
)
from ergodica.models.law import Law, Shocks, WarpedNormals
from ergodica.models.support import Support, recorder_of
from ergodica.results import Stored
from ergodica.series.transforms import Warp
from ergodica.series.values import run_lengths

_FORGOTTEN = 8  # time constants, after which a weight is under 0.0004
_FARTHEST = 1e100  # warped values; sums of their squares still fit in a float


@dataclass(frozen=True, eq=False)
class Reservoirs(Stored):
    """Random recurrent networks that keep a fading, nonlinear memory. `Units` has the fields."""

    inputs: IntArray
    input_weights: Singles
    offsets: IntArray
    link_weights: Singles
    leaks: Singles

    def validate(self) -> None:
        """Refuse arrays that do not fit together."""
        (count, size), links = self.leaks.shape, self.offsets.shape[1]
        shapes = (self.input_weights.shape, self.link_weights.shape, self.offsets.shape)
        if shapes != ((count, len(self.inputs) + 1, size), (count, links, size), (count, links)):
            raise ValueError("each reservoir needs weights for each input and link")
        if not (((self.offsets >= 0) & (self.offsets < size)).all() and (self.leaks > 0).all()):
            raise ValueError("a link leads outside its reservoir")

    @staticmethod
    def joined(parts: Sequence["Reservoirs"]) -> "Reservoirs":
        """Return reservoirs of one size and the same inputs, side by side."""
        arrays = (np.concatenate([getattr(p, name) for p in parts]) for name in Units._fields[1:])
        return Reservoirs(parts[0].inputs, *arrays)

    @cached_property
    def units(self) -> Units:
        """The arrays, as kernels take them."""
        return Units(*(np.array(getattr(self, name), order="C") for name in Units._fields))

    @property
    def time_constant(self) -> float:
        """The samples in which the slowest units forget; 0 if they keep nothing."""
        # Links feed back about half of what leaks away.
        return 2 / float(self.leaks.min()) if self.offsets.size else 0.0

    def new_state(self) -> Singles:
        """Return the units at rest."""
        return np.zeros((len(self.leaks), 3 * self.leaks.shape[1]), np.float32)


NO_RESERVOIRS = Reservoirs(
    np.empty((0, 2), np.int64),
    np.empty((0, 1, 0), np.float32),
    np.empty((0, 0), np.int64),
    np.empty((0, 0, 0), np.float32),
    np.empty((0, 0), np.float32),
)


@dataclass(frozen=True, eq=False)
class Autoregression(Law):
    """A linear or nonlinear autoregression. `recursion` describes the arrays.

    Attributes:
        memory: The samples after which its predictions no longer show where the history began.
        spans: (k, 2) the values, in the data's units, at which the means level off.
    """

    name: str
    memory: int
    warps: tuple[Warp, ...]
    sources: IntArray
    periods: IntArray
    gains: FloatArray
    terms: IntArray
    error_terms: IntArray
    reservoirs: Reservoirs
    coefficients: FloatArray
    couplings: FloatArray
    noises: tuple[Noise, ...]
    feedback: float
    spans: FloatArray

    kind = "autoregression"

    def validate(self) -> None:
        """Refuse arrays that would lead a kernel out of bounds."""
        k, averages = len(self.warps), len(self.gains)
        width = 1 + len(self.terms) + self.reservoirs.leaks.size
        sizes = {noise.coefficients.shape for noise in self.noises}
        if (
            (self.coefficients.shape, self.couplings.shape) != ((k, width), (k, k))
            or {self.sources.shape, self.periods.shape, self.gains.shape} != {(averages,)}
            or (len(self.noises), len(self.error_terms), self.error_terms.ndim) != (k, k, 3)
            or (sizes, self.spans.shape) != ({(self.error_terms.shape[1] + 2,)}, (k, 2))
        ):
            raise ValueError("the coefficients must match the channels, terms and units")
        lags, columns = np.vstack((self.terms, *self.error_terms, self.reservoirs.inputs)).T
        columns = np.append(columns, self.sources)
        lags = np.concatenate((lags, self.periods, [self.memory]))
        if not (
            ((lags > 0) & (lags <= 2 * MAX_MEMORY)).all()
            and ((columns >= 0) & (columns < 2 * k + averages)).all()
        ):
            raise ValueError("a term reads outside the table")
        if not ((self.sources < 2 * k + np.arange(averages)).all() and (self.gains >= 0).all()):
            raise ValueError("each average needs an earlier column and a gain")

    @property
    def channels(self) -> int:
        """The number of columns that it models."""
        return len(self.warps)

    @property
    def units(self) -> int:
        """Those of its reservoirs."""
        return self.reservoirs.leaks.size

    @property
    def is_local(self) -> bool:
        """Whether it has networks, which can do anything far from their data."""
        return self.units > 0

    @cached_property
    def reach(self) -> int:
        """How many past samples can matter at all."""
        times = np.zeros(2 * len(self.warps) + len(self.gains))
        for j, source in enumerate(self.sources.tolist()):
            own = self.periods[j] / (self.gains[j] or 1)
            source = source if self.gains[j] else len(times) - len(self.gains) + j - 1
            times[j - len(self.gains)] = times[source] + (
                own if times[source] > own else own * _FORGOTTEN
            )
        longest = times.max() + 3 * _FORGOTTEN * self.reservoirs.time_constant
        return int(self._padding + math.ceil(longest) + self.memory * bool(self.error_terms.size))

    def predict(self, values: FloatArray, times: IntArray) -> list[WarpedNormals]:
        """Return each channel's law at some times; see `Law`."""
        return self.laws(*self.means_and_sizes(values, times))

    def laws(self, means: FloatArray, sizes: FloatArray) -> list[WarpedNormals]:
        """Return the law of each channel, given its `means_and_sizes`."""
        return [
            WarpedNormals([(warp, noise.around(means[:, c], sizes[:, c]))])
            for c, (warp, noise) in enumerate(zip(self.warps, self.noises, strict=True))
        ]

    def means_and_sizes(self, values: FloatArray, times: IntArray) -> tuple[FloatArray, FloatArray]:
        """Return the (n, k) warped means at rising times, and the regressors of the log scale."""
        start, _, means, sizes = self._observed(values, times, 0)
        return means[times - start], sizes[times - start]

    def draw(
        self, values: FloatArray, origins: IntArray, shocks: Shocks, supports: Sequence[Support]
    ) -> FloatArray:
        """Return continuations from each origin; see `Law`."""
        draws = np.empty(shocks.normals.shape)
        start, work, _, sizes = self._observed(values, origins, shocks.normals.shape[2])
        recorder = recorder_of(self.warps, supports)
        draw_paths(self._recursion, work, recorder, origins - start, shocks, sizes[0, 0], draws)
        return draws

    def _observed(
        self, values: FloatArray, times: IntArray, steps: int
    ) -> tuple[int, Work, FloatArray, FloatArray]:
        """Step through the rows that matter to some times; return the first, and what was found."""
        start, end, law = max(int(times[0]) - self.reach, 0), int(times[-1]) + 1, self._recursion
        start += int(np.isfinite(values[start : end - 1]).any(axis=1).argmax()) * (start < end - 1)
        start = min(start, int(times[0]))
        warped = np.full((end - start, self.channels), np.nan)
        warped[: len(values) - start] = warp_columns(self.warps, values[start:end])
        first = np.nan_to_num(warped[np.isfinite(warped).argmax(axis=0), range(self.channels)])
        table = new_table(
            first, law.spread.usual, law.averages, self._padding + len(warped) + steps
        )
        origins, state = (times - start)[: len(times) * (steps > 0)], self.reservoirs.new_state()
        saved = np.empty((len(origins), *state.shape), np.float32)
        work = Work(table, self._padding, state, np.zeros(self.channels), saved)
        # After a gap, errors are larger than the noise for a while.
        settling = min(self.memory, 2 + round(2 * self.reservoirs.time_constant))
        settled = np.column_stack([run_lengths(column) > settling for column in warped.T])
        settled[: self.memory] = False
        means = np.empty(warped.shape)
        sizes = np.empty((*warped.shape, self.error_terms.shape[1] + 2))
        observe(law, work, warped, settled, origins, means, sizes)
        return start, work, means, sizes

    @cached_property
    def _recursion(self) -> Recursion:
        # Copies, because a kernel would compile anew for arrays that are read-only.
        noise = (np.array([getattr(n, name) for n in self.noises]) for name in Spread._fields[1:])
        arrays = self.terms.copy(), self.coefficients.copy(), self.couplings.copy()
        return Recursion(
            Averages(self.sources.copy(), self.periods.copy(), self.gains.copy()),
            self.reservoirs.units,
            Mean(*arrays, float(self.feedback), warp_columns(self.warps, self.spans.T).T.copy()),
            Spread(self.error_terms.copy(), *noise),
        )

    @cached_property
    def _padding(self) -> int:
        lags = (self.terms[:, 0], self.error_terms[..., 0], self.reservoirs.inputs[:, 0])
        return padding_for(self._recursion.averages, *lags)


def warp_columns(warps: Sequence[Warp], values: FloatArray) -> FloatArray:
    """Return each column of (N, k) values under its own warp."""
    with np.errstate(over="ignore"):
        columns = [warp(column) for warp, column in zip(warps, values.T, strict=True)]
    return np.clip(np.column_stack(columns), -_FARTHEST, _FARTHEST)
