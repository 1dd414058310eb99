"""Put rows in the order of time, oldest first, with gaps for missing rows and between records."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ergodica.arrays import BoolArray, FloatArray
from ergodica.errors import InputError
from ergodica.tables.clocks import Clock
from ergodica.tables.recording import Recording
from ergodica.tables.sampling import Sampling, find_sampling


@dataclass
class Arranged:
    """Values of shape (N, k) in the order of time. The other fields are as in `Recording`."""

    values: FloatArray
    interval: float | None = None
    time_unit: str = ""
    end_time: float | str | None = None
    times: FloatArray | None = None
    notes: list[str] = field(default_factory=list)

    def recording(self, names: Sequence[str], units: Sequence[str], **settings: Any) -> Recording:
        """Return the series as a recording, with each distinct note once."""
        return Recording(
            values=np.ascontiguousarray(self.values[:, 0] if len(names) == 1 else self.values),
            names=tuple(names),
            units=tuple(units),
            sample_interval=self.interval,
            time_unit=self.time_unit,
            end_time=self.end_time,
            times=self.times,
            settings=settings,
            notes=tuple(dict.fromkeys(self.notes)),
        )


class GoesBackError(InputError):
    """A clock goes back at a row, counted from 0. The caller knows what advice to give."""

    def __init__(self, clock: Clock, row: int) -> None:
        super().__init__(f"the time goes back at row {row + 1:,}")
        self.clock, self.row = clock, row


def runs_backwards(times: FloatArray) -> bool:
    """Tell whether the newest row comes first."""
    return bool(np.count_nonzero(times[1:] < times[:-1]) > np.count_nonzero(times[1:] > times[:-1]))


@np.errstate(all="ignore")
def arrange(
    values: FloatArray,
    clock: Clock | None,
    backwards: bool,
    breaks: BoolArray | None = None,
    restarts: BoolArray | None = None,
) -> Arranged:
    """Return (N, k) values oldest first, with their gaps and sampling.

    Args:
        clock: The time of each row, if that is known.
        backwards: Whether the newest row comes first.
        breaks: The N - 1 steps at which a new record starts.
        restarts: Those at which one starts unless the clock runs on.

    Raises:
        GoesBackError: If the clock goes back anywhere else.
    """
    way = slice(None, None, -1 if backwards else 1)
    nowhere = np.zeros(max(0, len(values) - 1), dtype=bool)
    breaks, restarts = (nowhere if each is None else each[way] for each in (breaks, restarts))
    series = Arranged(values[way])
    series.notes += ["The newest row came first, so the order was reversed."] * backwards
    times = None if clock is None else _completed(clock.times[way], series.notes, backwards)
    sampling = Sampling()
    if clock is None or times is None:
        breaks = breaks if restarts is nowhere else breaks | restarts
    else:
        steps = np.diff(times)
        if (back := steps < 0).any():
            breaks = breaks | (back & restarts)
            if (back := back & ~breaks).any():
                raise GoesBackError(clock, int(back[way].argmax()) + 1)
        within = steps[~breaks] if breaks.any() else steps
        sampling = find_sampling(within, series.values[:, 0], clock.unit or "")
        series.notes += [note for column in clock.columns for note in column.notes]
        if clock.unit is not None:
            series.interval, series.time_unit = sampling.interval, clock.unit
            series.end_time = clock.at(way).end_time()
            series.times = times if sampling.uneven else None

    gaps = np.repeat(sampling.holes, sampling.sizes) + 1
    if breaks.any():
        starts = np.flatnonzero(breaks) + 1
        gaps = np.append(np.flatnonzero(~breaks)[gaps - 1] + 1, starts)
        sizes = np.diff(starts, prepend=0, append=len(values))
        shown = ", ".join(map(str, sizes[:8])) + ", ..." * (len(sizes) > 8)
        series.notes.append(f"{len(sizes):,} records ({shown} rows) were joined with gaps.")
    if len(gaps):
        series.values = np.insert(series.values, gaps, np.nan, axis=0)
        if series.times is not None:
            series.times = np.insert(series.times, gaps, np.nan)
    series.notes += sampling.notes
    return series


def _completed(times: FloatArray, notes: list[str], backwards: bool) -> FloatArray | None:
    """Return times with the unreadable ones interpolated, or None if too few can be read."""
    known = np.isfinite(times)
    if np.count_nonzero(known) < 2:
        return None
    if known.all():
        return times
    first = (known[::-1] if backwards else known).argmin() + 1
    notes.append(
        f"Rows with no readable time were kept in place: {np.count_nonzero(~known):,}, the first "
        f"being row {first:,}."
    )
    rows = np.flatnonzero(known)
    ramp = np.median(np.diff(times[rows]) / np.diff(rows)) * np.arange(len(times))
    return np.asarray(ramp + np.interp(np.arange(len(times)), rows, (times - ramp)[rows]))
