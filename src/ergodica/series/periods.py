"""The periods of a channel: that of its main oscillation, and the seasons at which it repeats."""

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft

from ergodica.arrays import FloatArray, IntArray
from ergodica.checks import MAX_MEMORY
from ergodica.compute.least_squares import lagged, residual_sums, ridge_solution
from ergodica.series.values import bridged, spread_sample

LEAST_CORRELATION = 0.2
"""One period apart; a weaker cycle is a fifth of the variance or less."""

_LEAST_CYCLES = 3
_MOST_CYCLES = 12  # that are compared; a season may change over more
_MOST_SEASONS = 2  # such as a day and a week
_MOST_ROWS = 4000
_LAGS = 8  # of the autoregression to which a season must add
_TERMS = 5  # that it adds
_LEAST_SCORE = 3.0  # standard errors
_FUNDAMENTAL = 0.75  # of a period's gain, with which a divisor is the season and no mere harmonic
_WILD = 0.01  # of the errors at either end, which would make chance peaks at the lags between them


def autocorrelation(values: FloatArray) -> FloatArray:
    """Return the autocorrelation along the last axis, at every lag. Gaps count as the mean."""
    count = values.shape[-1]
    size = next_fast_len(2 * count, real=True)
    centred = np.nan_to_num(values - np.nanmean(values, axis=-1, keepdims=True))
    sums = irfft(np.abs(rfft(centred, size)) ** 2, size)[..., :count]
    return np.asarray(sums / np.maximum(sums[..., :1], 1e-300))


def main_period(scores: FloatArray) -> int | None:
    """Return the first peak of the autocorrelation, after it turns negative, near the highest."""
    correlations = autocorrelation(scores)[: len(scores) // _LEAST_CYCLES + 1]
    later = correlations * (np.minimum.accumulate(correlations) < 0)
    if later.max() < LEAST_CORRELATION:
        return None
    lag = int((later > later.max() / 2).argmax())
    while lag + 1 < len(later) and later[lag + 1] > later[lag]:
        lag += 1
    return lag


def find_seasons(scores: FloatArray) -> tuple[int, ...]:
    """Add seasons to an autoregression of (N,) values, one at a time, while they lower its AIC."""
    known, values = np.flatnonzero(~np.isnan(scores)), bridged(scores)
    everywhere, chosen = np.arange(len(values)), list[int]()
    design = lagged(values, everywhere, min(_LAGS, len(known) // _LAGS**2 + 3))
    while len(chosen) < _MOST_SEASONS:
        times = spread_sample(known[known > max([*chosen, 3])], _MOST_ROWS)
        # More lags would take a short season out of the errors, in which it is sought.
        short = np.delete(design, np.s_[4 : design.shape[1] - 1 - _TERMS * len(chosen)], axis=1)
        fit = ridge_solution(short[times].T @ short[times], 0.0, short.shape[1] - 1)[:, 0]
        errors = np.where(np.isnan(scores), np.nan, values - short[:, :-1] @ fit)
        errors[: max([*chosen, 3])] = np.nan
        errors = np.clip(errors, *np.nanquantile(errors, [_WILD, 1 - _WILD]))
        if not (periods := [p for p in _peaks(scores, errors, len(known)) if p not in chosen]):
            break
        times = times[times > max(periods) + 3]
        plain, terms = _aic(design[times]), {p: _seasonal_terms(values, p, times) for p in periods}
        # The best of so many periods gains by chance, and a long one is one of more.
        gains = {
            period: plain
            - min(_aic(np.hstack((each, design[times]))) for each in own)
            - np.log(len(known) * period**3)
            for period, own in terms.items()
        }
        if gains[best := max(gains, key=gains.__getitem__)] <= 0:
            break
        # A multiple of the season holds the season too, and may win on a slower swing beside it.
        best = min(p for p in periods if best % p == 0 and gains[p] >= _FUNDAMENTAL * gains[best])
        chosen.append(best)
        means = _seasonal_terms(values, best, everywhere)[1]
        design = np.hstack((design[:, :-1], means, design[:, -1:]))
    return tuple(chosen)


def visible_seasons(values: FloatArray, periods: tuple[int, ...]) -> tuple[int, ...]:
    """Return those periods at which (N,) values can be seen to repeat, each cycle once.

    A lag may help a forecast without being a season, as half a period or mains hum does.
    """
    correlations, seen = autocorrelation(values), list[int]()
    for period in periods:
        again = any(abs(period - other) < period / _MOST_CYCLES for other in seen)
        if not again and correlations[period] - correlations[period // 2] > LEAST_CORRELATION / 2:
            seen.append(period)
    return tuple(seen)


def season_lags(period: int) -> IntArray:
    """The lags around a period at which its usual values are read, to tell the anomaly too."""
    return np.maximum(period + np.arange(-1, _TERMS - 1), 1)


def _peaks(values: FloatArray, errors: FloatArray, count: int) -> list[int]:
    """Return a few likely periods, given a forecaster's errors.

    A season leaves correlation at every multiple of its period. A sharp one shows best in the
    errors, and a smooth one in the values, less their correlation halfway between the multiples.
    """
    periods = np.arange(2, min(count // _LEAST_CYCLES, MAX_MEMORY) + 1)[:, None]
    multiples = periods * np.arange(1, _MOST_CYCLES + 1)
    counted = multiples <= count * (1 - 1 / _LEAST_CYCLES)
    multiples *= counted
    sharp, smooth = autocorrelation(errors), autocorrelation(values)
    contrast = smooth[multiples] - smooth[(multiples - periods // 2) * counted]
    found: set[int] = set()
    # The first cycle alone finds a season that changes, and all cycles find a weak one.
    for heights in (sharp[multiples[:, :1]], sharp[multiples], contrast):
        used = counted[:, : heights.shape[1]]
        scores = (heights * used).sum(axis=1) * np.sqrt(count / used.sum(axis=1))
        padded = np.pad(scores, 1, constant_values=-np.inf)
        peaks = np.flatnonzero(
            (scores >= np.maximum(padded[:-2], padded[2:])) & (scores > _LEAST_SCORE)
        )
        highest = peaks[np.argsort(-scores[peaks], kind="stable")][:2] + 2
        found.update(highest.tolist())
        # A multiple of the season scores about as well as the season itself.
        for period in highest.tolist():
            found.update([p for p in (peaks + 2).tolist() if period % p == 0 and p < period][-2:])
    return sorted(found)


def _seasonal_terms(values: FloatArray, period: int, times: IntArray) -> list[FloatArray]:
    """Return two (times, terms) sets: the last cycle's values, and their means over all so far."""
    cycles = np.pad(values, (0, -len(values) % period)).reshape(-1, period)
    means = (cycles.cumsum(axis=0) / np.arange(1, len(cycles) + 1)[:, None]).ravel()
    earlier = np.maximum(times[:, None] - season_lags(period), 0)
    return [values[earlier], means[earlier]]


def _aic(rows: FloatArray) -> float:
    count, size = rows.shape
    squares = residual_sums(rows.T @ rows)[-1]
    return float(count * np.log(squares) + 2 * size * count / max(count - size, 1))
