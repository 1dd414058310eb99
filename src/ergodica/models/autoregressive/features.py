"""The linear filters of the past that an autoregression may use: lags, averages and seasons."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.models.autoregressive.recursion import Averages, fill_averages
from ergodica.series.periods import season_lags

Term = tuple[int, int]

_ANOMALY_LAGS = 16
_MOST_LAGS = 64  # a year of weeks; beyond, only averages and seasons are offered
MOST_TERMS = 400  # of all channels' lags together, and the longest lag that is no season's
_VALUES_PER_LAG = 8
# Averages of averages span smooth weights over about (stages × time) samples, as Laguerre filters
# do. Each chain is (the time constant of a stage, stages).
_CHAINS = ((4, 4), (16, 8), (96, 4))
_SEASON_GAINS = (1.0, 0.3, 0.05)  # the last season, the last few, and nearly all
_ERROR_TIMES = (1, 4, 16, 80)


@dataclass
class Features:
    """The columns of the table, and the terms that read them.

    Attributes:
        terms: The (lag, column) of each regressor of the mean.
        groups: For each, a name that it shares with the terms whose coefficients are alike in size.
        orders: For each, the order of autoregression that takes it in, or -1 for none.
        anchors: For each, the last value of what it is an average of, as an index into `terms`.
        baselines: For a channel that is fitted as a departure from one term, that term.
        error_terms: For each channel, the (lag, column) of each average of its errors.
    """

    channels: int
    terms: list[Term] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    orders: list[int] = field(default_factory=list)
    anchors: list[int] = field(default_factory=list)
    baselines: dict[int, int] = field(default_factory=dict)
    error_terms: list[list[Term]] = field(default_factory=list)
    _averages: list[tuple[int, int, float]] = field(default_factory=list)

    @property
    def averages(self) -> Averages:
        """The averages, as kernels take them."""
        sources, periods, gains = np.array(self._averages).reshape(-1, 3).T
        return Averages(sources.astype(np.int64), periods.astype(np.int64), gains.copy())

    def only_for(self, terms: IntArray) -> tuple[Averages, IntArray, IntArray]:
        """Return the averages that some terms and the errors' need, and both, renumbered."""
        (sources, periods, gains), first = self.averages, 2 * self.channels
        errors = np.array(self.error_terms, dtype=np.int64).reshape(self.channels, -1, 2)
        needed = np.arange(first + len(gains)) < first
        needed[terms[:, 1]] = needed[errors[..., 1]] = True
        for j in np.arange(len(gains))[::-1]:
            needed[[sources[j], first + j - (gains[j] == 0)]] |= needed[first + j]
        places, kept, terms = np.cumsum(needed) - 1, needed[first:], terms.copy()
        terms[:, 1], errors[..., 1] = places[terms[:, 1]], places[errors[..., 1]]
        return Averages(places[sources[kept]], periods[kept], gains[kept]), terms, errors

    def group_numbers(self, used: IntArray) -> IntArray:
        """Return the groups, numbered from 0, of some regressors. Regressor 0 is the constant."""
        return np.unique(np.array(["constant", *self.groups])[used], return_inverse=True)[1]

    def add_average(self, source: int, gain: float, period: int = 1) -> int:
        """Return the column of a new moving average of another."""
        self._averages.append((source, period, gain))
        return 2 * self.channels + len(self._averages) - 1

    def add_term(self, group: str, lag: int, column: int, order: int = -1) -> None:
        """Offer a column at a lag. It belongs to the channel whose lags were added last."""
        if (lag, column) not in self.terms:
            anchor = len(self.terms) if order == 1 or not self.terms else self.anchors[-1]
            self.terms.append((lag, column))
            self.groups.append(f"{group} of {anchor}")
            self.orders.append(order)
            self.anchors.append(anchor)

    def add_channel(self, column: int, lags: int, chains: Sequence[tuple[int, int]]) -> None:
        """Offer a column's lags, and chains of its averages: (time constant, stages) each."""
        for lag in range(1, lags + 1):
            self.add_term(f"lags to {1 << (lag - 1).bit_length()}", lag, column, lag)
        for time, stages in chains:
            average = column
            for _ in range(stages):
                average = self.add_average(average, 1 / time)
                self.add_term(f"averages over {time}", 1, average)

    def add_season(self, column: int, period: int, memory: int | None) -> None:
        """Offer the usual value at this phase, and those just before, which tell the anomaly."""
        for gain in _SEASON_GAINS if memory is None else (1.0,):
            usual = column if gain == 1 else self.add_average(column, gain, period)
            group = f"season {period} at {gain}"
            for lag in season_lags(period).tolist():
                if lag <= (memory or lag):
                    self.add_term(group, lag, usual, lag if gain == 1 and lag > 1 else -1)

    def add_errors(self, channel: int, season: int) -> None:
        """Keep averages of the size of a channel's errors: recent ones, and those at this phase."""
        errors = self.channels + channel
        recent = [(1, self.add_average(errors, 1 / time)) for time in _ERROR_TIMES]
        self.error_terms.append([*recent, (season, self.add_average(errors, 0.1, season))])


def most_lags(count: int, channels: int, memory: int | None) -> int:
    """Return how many consecutive lags are offered for so many samples."""
    if memory is not None:
        return max(min(memory, MOST_TERMS // channels, count // (2 + channels)), 1)
    return max(min(_MOST_LAGS, MOST_TERMS // channels, count // _VALUES_PER_LAG), 1)


def offered_features(count: int, seasons: Sequence[Sequence[int]], memory: int | None) -> Features:
    """Return every filter for `count` samples, with each channel's seasons.

    An average never quite forgets, so with a stated `memory` there are only lags.
    """
    features = Features(len(seasons))
    chains = _chains(count, len(seasons)) if memory is None else []
    for channel, periods in enumerate(seasons):
        features.add_channel(channel, most_lags(count, len(seasons), memory), chains)
        for period in periods:
            features.add_season(channel, period, memory)
        if memory is None:
            features.add_errors(channel, max(periods, default=1))
    return features


def anomaly_features(count: int, seasons: Sequence[Sequence[int]], gain: float) -> Features:
    """Return the filters of each channel's departures from the usual value at its phase.

    With these, an autoregression is seasonal exponential smoothing with correlated errors.
    """
    features = Features(len(seasons))
    lags = min(most_lags(count, len(seasons), None), _ANOMALY_LAGS)
    for channel, periods in enumerate(seasons):
        longest, column = max(periods, default=1), channel
        if periods:
            usual = features.add_average(channel, gain, longest)
            column = features.add_average(channel, 0.0, longest)
        features.add_channel(column, lags, [(time, 2) for time, _ in _chains(count, len(seasons))])
        for period in periods:
            features.add_season(column, period, None if period < longest else period + 1)
        if periods:
            features.baselines[channel] = len(features.terms)
            features.add_term("baseline", longest, usual)
        features.add_errors(channel, longest)
    return features


def _chains(count: int, channels: int) -> list[tuple[int, int]]:
    most = [
        min(stages, count // (_VALUES_PER_LAG * time), _MOST_LAGS // channels)
        for time, stages in _CHAINS
    ]
    return [(time, stages) for (time, _), stages in zip(_CHAINS, most, strict=True) if stages]


def padding_for(averages: Averages, *lags: IntArray) -> int:
    """Return the rows that a table needs before its first time."""
    return int(max(2, *(each.max(initial=0) for each in (averages.periods, *lags))))


def new_table(first: FloatArray, usual: FloatArray, averages: Averages, rows: int) -> FloatArray:
    """Return a table as if the series had always had its first values, and its usual errors."""
    start = [*first, *usual]
    for source, gain in zip(averages.sources.tolist(), averages.gains, strict=True):
        start.append(start[source] if gain else 0.0)
    return np.tile(start, (rows, 1))


@dataclass(frozen=True)
class Table:
    """The values and averages of a training series, after `padding` rows."""

    rows: FloatArray
    padding: int

    @staticmethod
    def of(warped: FloatArray, features: Features) -> "Table":
        """Return the table of (N, k) warped values without gaps."""
        averages = features.averages
        padding = padding_for(averages, np.array([MOST_TERMS, *(t[0] for t in features.terms)]))
        rows = new_table(warped[0], np.zeros(features.channels), averages, padding + len(warped))
        rows[padding:, : features.channels] = warped
        fill_averages(averages, rows, padding)
        return Table(rows, padding)

    def read(self, terms: Sequence[Term], times: IntArray) -> FloatArray:
        """Return the (times, terms) values of some (lag, column) terms."""
        lags, columns = np.array(terms, dtype=np.int64).reshape(-1, 2).T
        width = self.rows.shape[1]
        return np.asarray(
            self.rows.ravel()[(times[:, None] + self.padding) * width + (columns - lags * width)]
        )
