"""One column of a series, and its traits. Each is found once, when it is first asked for."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.series import drift
from ergodica.series.angles import wrapping_range
from ergodica.series.bounds import is_bounded_below
from ergodica.series.levels import Levels
from ergodica.series.outliers import find_outliers
from ergodica.series.periods import find_seasons, main_period
from ergodica.series.time_scales import Delay, LaggedPairs, correlation_window, embedding_delay
from ergodica.series.transforms import PLAIN, Warp, likeliest_warp
from ergodica.series.values import standardise, with_short_gaps

# The median size of the fourth difference of unit white noise: 0.6745 * sqrt(70).
_FOURTH_DIFFERENCE = 5.643
_WARP_LAGS = 8


@dataclass(frozen=True, eq=False)
class Channel:
    """(N,) `values` in the data's units, with NaN for gaps."""

    values: FloatArray

    @cached_property
    def known(self) -> FloatArray:
        """The values without their gaps."""
        return self.values[~np.isnan(self.values)]

    @cached_property
    def varies(self) -> bool:
        """Whether two values differ. Most other traits need that."""
        return bool((self.known != self.known[:1]).any())

    @cached_property
    def moments(self) -> tuple[float, float]:
        """The mean and the standard deviation."""
        _, centre, spread = standardise(self.known[:, None])
        return float(centre[0]), spread

    @property
    def scores(self) -> FloatArray:
        """The (N,) standard scores."""
        return standardise(self.values[:, None])[0][:, 0]

    @cached_property
    def levels(self) -> Levels:
        """The distinct values, with their rounding and their atoms."""
        return Levels.of(self.known)

    @property
    def step(self) -> float:
        """The step to which the values were rounded, or 0."""
        return self.levels.step

    @cached_property
    def bounds(self) -> tuple[float, float]:
        """The least and greatest value where the data show no room beyond, or else infinity."""
        levels = self.levels
        low = 0 in levels.clipped or is_bounded_below(self.known)
        high = len(levels.values) - 1 in levels.clipped or is_bounded_below(-self.known)
        least, greatest = levels.values[[0, -1]].tolist()
        return least if low else -math.inf, greatest if high else math.inf

    @cached_property
    def noise(self) -> float:
        """The standard deviation of white noise on a smooth curve; else an upper bound on it."""
        roughness = np.abs(np.diff(self.scores, 4))
        roughness = roughness[~np.isnan(roughness)]
        usual = float(np.median(roughness)) if len(roughness) else 0.0
        return usual / _FOURTH_DIFFERENCE * self.moments[1]

    @cached_property
    def outliers(self) -> IntArray:
        """The times of isolated values that are far from all those in like surroundings."""
        if not self.varies:
            return np.empty(0, np.int64)
        return find_outliers(self.scores, self.step / self.moments[1])

    @cached_property
    def angle_range(self) -> tuple[float, float] | None:
        """The ends of its range, if it is an angle that leaves by one and returns by the other."""
        return wrapping_range(self.values) if self.varies else None

    @cached_property
    def drifts(self) -> bool:
        """Whether the mean changes over the record by more than chance."""
        return self.varies and drift.drifts(self._known_scores)

    @cached_property
    def spread_drifts(self) -> bool:
        """Whether the spread does."""
        return self.varies and drift.drifts(np.abs(self._known_scores))

    @cached_property
    def wanders(self) -> bool:
        """Whether it trends or walks, with no level to which it returns."""
        return self.varies and drift.wanders(self._known_scores)

    @cached_property
    def decay(self) -> int:
        """The lag at which the autocorrelation, noise aside, falls under 1/e."""
        return self._pairs.decay_time() or max(len(self.known) // 4, 1)

    @cached_property
    def delay(self) -> Delay:
        """The embedding delay: about a quarter of a turn, and 1 for a map."""
        return embedding_delay(self._pairs)

    @cached_property
    def theiler(self) -> int:
        """The samples within which values are close by time, not by geometry."""
        return correlation_window(self._pairs)

    @property
    def is_flow(self) -> bool:
        """Whether a turn takes many samples, so that they trace a curve and are no map's."""
        return self.delay.value > 1

    @cached_property
    def warp(self) -> Warp:
        """The change of variable, from the data's units, that best suits a linear law."""
        centre, spread = self.moments
        lags = min(_WARP_LAGS, len(self.known) // _WARP_LAGS)
        # An atom, such as no rain, is no part of the smooth law that a warp reshapes.
        scores = np.where(self.values == self.levels.main_atom, np.nan, self.scores)
        warp = likeliest_warp(scores, lags, self.step / spread).of_original(centre, spread)
        # A series that leaves its range, as steady growth does, keeps to the same curve beyond.
        return replace(warp, span=PLAIN.span) if self.wanders else warp

    @cached_property
    def period(self) -> int | None:
        """The samples in a turn of its main oscillation, if it has one."""
        return main_period(with_short_gaps(self.scores))

    @cached_property
    def seasons(self) -> tuple[int, ...]:
        """The periods, two at most, whose usual values help to predict the next one."""
        warped = with_short_gaps(self.warp(self.values))
        return find_seasons(np.diff(warped) if self.wanders else warped)

    @property
    def _known_scores(self) -> FloatArray:
        return standardise(self.known[:, None])[0][:, 0]

    @cached_property
    def _pairs(self) -> LaggedPairs:
        return LaggedPairs(self.values[:, None])
