"""Cut the inputs into the pieces that each get a row: a series, a channel or a window."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from ergodica.batch.inputs import Input, Readers, recordings_in_memory
from ergodica.batch.rows import Row, refusal
from ergodica.errors import InputError
from ergodica.io.options import ColumnKey, ReadOptions
from ergodica.io.reading import recording_of, survey
from ergodica.series.series import Series
from ergodica.tables.recording import Recording

MAX_WINDOWS = 1_000_000  # of one channel


@dataclass(frozen=True)
class Channel:
    """One series of a file, and the start of each of its rows.

    Attributes:
        spans: The samples of each row. There are none if the series could not be read; `about`
            is then its whole row.
    """

    about: Row
    series: Series = field(default_factory=lambda: Series(np.empty((0, 1)), ("x",)))
    spans: Sequence[slice] = ()

    def piece(self, span: slice) -> Series:
        """Return a row's samples. Their codes were found in the whole series."""
        whole = self.series
        times = None if whole.times is None else whole.times[span]
        return replace(Series.as_given(whole.values[span]), times=times, omissions=whole.omissions)

    def place(self, span: slice) -> Row:
        """Return the cells that say where a row's samples come from."""
        return self.about | {"first_sample": span.start + 1, "last_sample": span.stop}


@dataclass(frozen=True)
class Selection:
    """What to take from each input."""

    column: ColumnKey | Sequence[ColumnKey] | None
    all_columns: bool
    window: int | None
    step: int | None
    reading: ReadOptions

    def channels(self, source: Input) -> Iterator[Channel]:
        """Yield the channels of an input, or the reason why it or one of them cannot be read."""
        about: Row = {"file": source.name}
        try:
            if source.is_file:
                readers = self._recordings_in_file(source.data)
            else:
                readers = recordings_in_memory(source.data, self.column, self.all_columns)
        except (InputError, OSError) as error:
            yield Channel(about | refusal(error))
            return
        for name, read in readers:
            try:
                recording = read()
                spans = self._spans(recording)
                yield Channel(about | _describe(recording), Series.with_holes(recording), spans)
            except InputError as error:
                yield Channel(about | {"column": name} | refusal(error))

    def _recordings_in_file(self, file: Any) -> Readers:
        roles = survey(file, self.reading)
        every = [(roles.table.positions[each], roles.table.name(each)) for each in roles.signals]
        chosen = every if self.all_columns and every else [(self.column, None)]
        return [(name, partial(recording_of, roles, key, self.reading)) for key, name in chosen]

    def _spans(self, recording: Recording) -> list[slice]:
        length = len(recording.values)
        if self.window is None:
            return [slice(0, length)]
        starts = range(0, length - self.window + 1, self.step or self.window)
        if not starts:
            raise InputError(f"{length:,} samples do not fill one window of {self.window:,}")
        if len(starts) > MAX_WINDOWS:
            raise InputError(f"{len(starts):,} windows are past the limit of {MAX_WINDOWS:,}")
        return [slice(start, start + self.window) for start in starts]


def _describe(recording: Recording) -> Row:
    return {
        "column": ", ".join(recording.names),
        "unit": ", ".join(recording.units) if any(recording.units) else None,
        "sample_interval": recording.sample_interval,
        "time_unit": recording.time_unit or None,
        "reading_notes": " ".join(recording.notes) or None,
    }
