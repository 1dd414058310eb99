"""The time scales of a series: its decay time, embedding delay, visible step and Theiler window."""

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.errors import TooShortError
from ergodica.results import Result, result
from ergodica.series.values import excerpts, present, standardise, vector_times

_LEAST_VALUES = 10
_SAMPLED_TIMES = 20_000
_LEVELS = 48
_BLUR_IN_LEVELS = 1.5
_LEAST_RISE = 0.01  # nats by which the information must climb again after a true minimum
_HALF_TURN = 0.5 / 0.371  # a sine's mean square change a sample peaks at 0.371 of its period
_GATHERS_SPEED = 1.3  # a random walk keeps one rate at every lag, to within about this factor
_STEP_CORRELATION = 0.9  # that a step of an oversampled series is lengthened to
_NONLINEAR = 0.25  # skewed linear noise stays under 0.1, and chance gives at most 0.05


@result
class Delay(Result):
    """An embedding delay chosen from the data.

    Attributes:
        value: The delay in samples.
        rule: How it was chosen, in words.
    """

    value: int
    rule: str

    headline = ("value", "rule")


def embedding_delay(lagged: "LaggedPairs") -> Delay:
    """Return the delay by the rules that `choose_delay` describes."""
    decay = lagged.decay_time()
    if decay == 1:
        return Delay(value=1, rule="the autocorrelation is under 1/e after one sample")
    delay = _by_information(lagged, decay)
    # Slow switching between lobes keeps the information up long after the motion within a lobe
    # has been forgotten, so the fastest motion bounds the delay.
    fastest = lagged.fastest_lag(delay.value)
    if fastest == 1 and lagged.nonlinear_share() > _NONLINEAR:
        return Delay(value=1, rule="each value is a nonlinear function of the last, as in a map")
    if fastest > 1 and (half_turn := round(_HALF_TURN * fastest)) < delay.value:
        return Delay(value=half_turn, rule="half a period of the fastest oscillation")
    return delay


def _by_information(lagged: "LaggedPairs", decay: int | None) -> Delay:
    longest = max(lagged.count // 50, min(lagged.count // 10, 50), 1)
    reach = min(4 * (decay or longest), lagged.count // 4)
    lags = np.arange(1, reach + 1, max(1, reach // 48))
    valley = _first_valley(lagged.information(lags), _LEAST_RISE + 20 / len(lagged.times))
    if valley is not None and (delay := round(lags[valley].mean())) <= longest:
        return Delay(value=delay, rule="the first minimum of the mutual information")
    if decay is not None and decay <= longest:
        delay, rule = decay, "the lag at which the autocorrelation falls to 1/e"
    else:
        delay, rule = longest, "the longest that a series of this length allows"
    note = (
        f"The mutual information has no early minimum, so the embedding delay is {delay}: {rule}."
    )
    return Delay(value=delay, rule=rule, notes=(note,))


def visible_step(values: FloatArray, dim: int) -> int:
    """Return 1, unless successive (N,) standardised values are too close to show any motion.

    An oversampled flow, whose mean square change grows faster than the lag, gets the lag at which
    its correlation falls to 0.9. A rough series is thinned only while that exceeds 0.999.
    The lag leaves room for vectors of `dim` coordinates.
    """

    def change(lag: int) -> float:
        squares = (values[lag:] - values[:-lag])[:: max(len(values) // 50_000, 1)] ** 2 / 2
        squares = squares[~np.isnan(squares)]
        return float(squares.mean()) if len(squares) else np.inf

    def lag_reaching(level: float) -> int:
        lag = 1
        while change(lag) < level:
            longer = max(lag + 1, round(1.1 * lag))
            vectors = len(vector_times(values[:, None], dim, longer))
            if vectors < max(100 * longer, np.count_nonzero(~np.isnan(values)) / 2):
                break
            lag = longer
        return lag

    if change(1) > 0.03:
        return 1
    lag = lag_reaching(1 - _STEP_CORRELATION)
    smooth = lag > 1 and change(lag) / lag > _GATHERS_SPEED * change(lag // 2) / (lag // 2)
    return lag if smooth else lag_reaching(0.001)


def correlation_window(lagged: "LaggedPairs") -> int:
    """Return twice the last lag at which the autocorrelation exceeds 0.3 in size.

    As oscillations may stay correlated for ever, it is at most 50 decay times and 5% of the series.
    """
    longest = max(1, lagged.count // 20)
    longest = min(longest, 50 * (lagged.decay_time() or longest))
    correlated = (lag for lag in _spaced_lags(longest)[::-1] if abs(lagged.correlation(lag)) > 0.3)
    return min(2 * next(correlated, 1), longest)


def is_smooth(series: FloatArray) -> bool:
    """Whether a series keeps its direction: two steps go further than a random walk's would."""
    return mean_square_step(series[::2]) > 2 * _GATHERS_SPEED * mean_square_step(series)


def mean_square_step(series: FloatArray) -> float:
    """Return the mean square change a sample of a standardised series; 2 for unrelated values."""
    steps = np.diff(excerpts(series, _SAMPLED_TIMES), axis=0)
    steps = steps[~np.isnan(steps)]
    return float(np.square(steps).mean()) if len(steps) else 2.0


def _spaced_lags(longest: int) -> list[int]:
    """Every short lag, and long ones about 7% apart."""
    count = int(np.log(max(longest, 1)) / 0.07) + 1
    return sorted({round(lag) for lag in np.geomspace(1, max(longest, 1), count).tolist()})


def _first_valley(information: FloatArray, least_rise: float) -> IntArray | None:
    """The positions on the floor of the first valley, or None if the curve only falls."""
    risen = information > np.minimum.accumulate(information) + least_rise
    if not risen.any():
        return None
    before = information[: risen.argmax()]
    return np.flatnonzero(before <= before.min() + least_rise / 2)


class LaggedPairs:
    """Pairs of values a lag apart within one record, at a bounded sample of times."""

    def __init__(self, series: FloatArray) -> None:
        rows = present(series)
        self.count = len(rows)
        if self.count < _LEAST_VALUES:
            raise TooShortError(f"choosing a delay needs {_LEAST_VALUES} values, not {self.count}")
        self.values = standardise(series)[0][:, 0]
        gaps = np.isnan(self.values)
        self.times = np.flatnonzero(~gaps)
        if self.count > _SAMPLED_TIMES:
            # At random, because an even stride could lock on to a period of the signal.
            chosen = np.random.default_rng(0).choice(self.count, _SAMPLED_TIMES, replace=False)
            self.times = self.times[np.sort(chosen)]
        # A few wild values would otherwise outweigh all the others.
        low, high = np.quantile(self.values[self.times], [0.002, 0.998])
        if low < high:
            self.values = standardise(np.clip(self.values, low, high)[:, None])[0][:, 0]
        ends = np.append(np.flatnonzero(gaps), len(gaps))
        self.room = ends[np.searchsorted(ends, self.times)] - self.times

    def _at(self, lag: int) -> tuple[FloatArray, FloatArray]:
        times = self.times[self.room > lag]
        return self.values[times], self.values[times + lag]

    def correlation(self, lag: int) -> float:
        early, late = self._at(lag)
        power = float(np.square(early).sum() + np.square(late).sum())
        return 2 * float((early * late).sum()) / power if power else 0.0

    def decay_time(self) -> int | None:
        """The first lag at which the autocorrelation is under 1/e of the signal's share."""
        # White noise drops the curve at lag 1 and leaves a slow signal's shape on a lower shelf.
        first = self.correlation(1)
        least = max(0.8 * first, 6 / np.sqrt(len(self.times)))
        shelf = first if min(first, self.correlation(2), self.correlation(3)) > least else 1.0
        lags = _spaced_lags(self.count // 4)
        return next((lag for lag in lags if self.correlation(lag) < shelf / np.e), None)

    def fastest_lag(self, longest: int) -> int:
        """The lag with the largest mean square change a sample; 1 unless the series is smooth."""
        rates = {lag: (1 - self.correlation(lag)) / lag for lag in _spaced_lags(longest)}
        fastest = max(rates, key=rates.__getitem__)
        return fastest if rates[fastest] > _GATHERS_SPEED * rates[1] else 1

    def nonlinear_share(self) -> float:
        """The share of a straight line's error in the next value that a free curve removes."""
        now, following = self._at(1)
        bins = min(_LEVELS, len(now) // 20)
        if bins < 4 or np.ptp(now) == 0:
            return 0.0
        errors = following - self.correlation(1) * now
        level = np.searchsorted(np.quantile(now, np.arange(1, bins) / bins), now)
        sums, counts = np.bincount(level, errors), np.maximum(np.bincount(level), 1)
        return float((sums**2 / counts).sum() / (errors @ errors + 1e-300))

    def information(self, lags: IntArray) -> FloatArray:
        sample = self.values[self.times]
        # The odd offset keeps rounded values off the cuts, where last bits would pick their side.
        cuts = sample.min() + np.ptp(sample) * (np.arange(1, _LEVELS) + 1e-3 * np.pi) / _LEVELS
        offsets = np.subtract.outer(np.arange(_LEVELS), np.arange(_LEVELS)) / _BLUR_IN_LEVELS
        blur = np.exp(-0.5 * offsets**2)
        blur /= blur.sum(axis=0)
        first_level = np.searchsorted(cuts, sample)
        information = np.zeros(len(lags))
        for index, lag in enumerate(lags.tolist()):
            cell = first_level[self.room > lag] * _LEVELS + np.searchsorted(cuts, self._at(lag)[1])
            counts = np.bincount(cell, minlength=_LEVELS**2).reshape(_LEVELS, _LEVELS)
            joint = blur @ counts @ blur.T + 1e-12
            joint /= joint.sum()
            apart = np.outer(joint.sum(axis=1), joint.sum(axis=0))
            information[index] = (joint * np.log(joint / apart)).sum()
        return information
