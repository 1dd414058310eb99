"""From raw data and options to a standardised series, a delay, a window and dimensions to try."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ergodica.arrays import FloatArray
from ergodica.errors import InputError, TooShortError
from ergodica.neighbours.curve import listed_dims
from ergodica.series.returns import is_regular
from ergodica.series.series import Series
from ergodica.series.time_scales import Delay
from ergodica.series.values import delay_vectors, present, standardise, vector_times

LEAST_VALUES = 200  # with fewer, even a curve has under a decade of radii to fit
LEAST_LEVEL_DIMS = 3  # embeddings that must agree; any two may do so by chance
FLOW_DIM = 5  # 2 D + 1 coordinates unfold a flow of dimension 2 (Takens 1981)
MOST_VECTORS = 30_000  # for what supports the estimate; the pairs are counted on all
RESOLUTION = 1e-10  # standard deviations; closer points differ by arithmetic alone
LAST_BITS = 2.0**-46  # float64 resolves little below this share of a number
_LEAST_VECTORS = 100  # their 5,000 pairs reach about C(r) = 0.005
_TAIL = 0.005  # clipping this share at each end hardly changes a normal or a spiky column's spread
_USUAL_DIMS = tuple(range(1, 11))


@dataclass(frozen=True)
class Plan:
    """What to count.

    Attributes:
        series: (N, k), standardised, with NaN for gaps.
        scale: One standard unit, in the data's units.
        step: The rounding step in standard units, or 0.
        dims: Rising embedding dimensions. With more than one, the estimate must level off.
        delay: Samples between a vector's coordinates.
        theiler: Pairs this close in time, or closer, are not counted.
        delay_rule: How the delay was chosen, in words; None if it was stated or is not needed.
        notes: Choices that the user should know of.
        regular: Whether the series is a cycle or a torus, and all its pairs are counted.
        in_time: Whether the rows follow each other in time, as opposed to being just points.
    """

    series: FloatArray
    scale: float
    step: float
    dims: tuple[int, ...]
    delay: int
    theiler: int
    delay_rule: str | None = None
    notes: tuple[str, ...] = ()
    regular: bool = False
    in_time: bool = True

    @property
    def settings(self) -> dict[str, object]:
        """The choices, as a result reports them."""
        rule = {"delay_rule": self.delay_rule} if self.delay_rule else {}
        return {"dim": self.dims, "delay": self.delay, "theiler": self.theiler, **rule}


def checked_dims(dim: int | Iterable[int] | None, columns: int) -> tuple[int, ...] | None:
    """Return the rising embedding dimensions that `dim` asks for; None leaves the choice open."""
    if dim is None:
        return None
    dims = sorted(set(listed_dims(dim, columns)))
    if len(dims) != 1 and len(dims) < LEAST_LEVEL_DIMS:
        raise InputError(
            f"dim must be one number, or at least {LEAST_LEVEL_DIMS} to look for a level"
        )
    return tuple(dims)


def make_plan(
    record: Series, dims: tuple[int, ...] | None, delay: int | None, theiler: int | None
) -> Plan:
    """Fill in the open choices from the traits of a series, or raise `TooShortError`."""
    quality = record.quality
    if quality.count < LEAST_VALUES:
        raise TooShortError(
            f"A dimension needs at least {LEAST_VALUES} values, and thousands if it is 2 or more; "
            f"there are {quality.count}."
        )
    series, scale, step = _in_standard_units(record)
    as_points = dims == (1,)
    if record.columns > 1 and dims is None:
        dims, as_points = (1,), quality.drifts and _is_constructed(present(record.values))
    if as_points and theiler is None and (record.columns == 1 or quality.drifts):
        # These points may be sorted, and a window would drop the very pairs that are closest.
        if quality.drifts:
            series = np.random.default_rng(0).permutation(present(series))
        return Plan(series, scale, step, (1,), delay or 1, 0, in_time=False)

    chosen = None
    if delay is None and dims != (1,):
        chosen = _fitting_delay(record, dims[-1] if dims else FLOW_DIM + LEAST_LEVEL_DIMS - 1)
    delay = chosen.value if chosen else delay or 1
    regular = not theiler and is_regular(series)
    if theiler is None:
        theiler = 0 if regular else record.theiler
    least = dims[-1] if dims else FLOW_DIM
    usable = [m for m in dims or _USUAL_DIMS if _has_room(series, m, delay, theiler)]
    if least not in usable:
        needed = max((least - 1) * delay + theiler + _LEAST_VECTORS, LEAST_VALUES)
        raise TooShortError(
            f"Embedding dimension {least} with delay {delay} and Theiler window {theiler} needs at "
            f"least {needed:,} values without a gap; there are {quality.count:,}"
            + (f", in {quality.records:,} stretches." if quality.records > 1 else ".")
        )
    rule, notes = (chosen.rule, chosen.notes) if chosen else (None, ())
    return Plan(
        series, scale, step, tuple(usable), delay, theiler, rule, notes, regular, not as_points
    )


def _in_standard_units(record: Series) -> tuple[FloatArray, float, float]:
    """The series with one spread in every column, the size of a unit, and the rounding step."""
    standard, _, scale = standardise(record.values)
    if record.columns == 1:
        return standard, scale, record.channels[0].step / scale
    step = 0.0
    for channel, scaled in zip(record.channels, standard.T, strict=True):
        known = channel.known
        if known.max() / 2 - known.min() / 2 <= LAST_BITS * np.abs(known).max():
            scaled *= 0
            continue
        scores = channel.scores
        # One wild value would otherwise flatten the set along its column.
        bulk = float(np.nanstd(np.clip(scores, *np.nanquantile(scores, [_TAIL, 1 - _TAIL])))) or 1.0
        scaled[:] = scores / bulk
        step = max(step, channel.step / channel.moments[1] / bulk)
    standard, _, stretch = standardise(standard)
    return standard, scale, step / stretch


def _is_constructed(rows: FloatArray) -> bool:
    """Whether rows were sorted by a column, or laid out at equal distances without a repeat."""
    steps = np.diff(rows / np.abs(rows).max(), axis=0)
    if ((steps > 0).any(axis=0) != (steps < 0).any(axis=0)).any():
        return True
    lengths = np.linalg.norm(steps, axis=1)
    even = np.median(np.abs(lengths - np.median(lengths))) < 0.01 * np.median(lengths)
    # A walk on a grid takes equal steps too, but crosses its own path. A loop may close.
    return bool(even and len(np.unique(rows, axis=0)) >= len(rows) - 1)


def principal_spreads(series: FloatArray, dim: int, delay: int) -> FloatArray:
    """Return the standard deviations of the delay vectors along their principal axes, rising."""
    times = vector_times(series, dim, delay)
    if len(times) > MOST_VECTORS:
        times = np.random.default_rng(0).choice(times, MOST_VECTORS)
    covariance = np.atleast_2d(np.cov(delay_vectors(series, dim, delay, times).T))
    return np.asarray(np.sqrt(np.maximum(np.linalg.eigvalsh(covariance), 0)))


def _fitting_delay(record: Series, dim: int) -> Delay:
    """The data's own delay, shortened if its vectors would hardly fit between the gaps."""
    chosen, least = record.delay, max(record.quality.count / 10, _LEAST_VECTORS)
    delay = chosen.value
    while delay > 1 and len(vector_times(record.values, dim, delay)) < least:
        delay = delay * 2 // 3
    if delay == chosen.value:
        return chosen
    note = f"The embedding delay was cut from {chosen.value} to {delay} to fit the unbroken data."
    return Delay(value=delay, rule="the longest that the unbroken data allow", notes=(note,))


def _has_room(series: FloatArray, dim: int, delay: int, theiler: int) -> bool:
    times = vector_times(series, dim, delay)
    return len(times) >= _LEAST_VECTORS and int(times[-_LEAST_VECTORS] - times[0]) >= theiler
