"""The door through which all data enters: arrays, recordings and pandas objects."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ergodica.arrays import FloatArray
from ergodica.errors import InputError, warn_of
from ergodica.series.channel import Channel
from ergodica.series.codes import KEEP_CODES, without_codes
from ergodica.series.quality import DataQuality, describe
from ergodica.series.returns import exact_period
from ergodica.series.time_scales import Delay, mean_square_step
from ergodica.series.values import PARTS, excerpts, standardise
from ergodica.tables.frames import is_pandas, recording_of_pandas
from ergodica.tables.recording import Recording
from ergodica.tables.samples import as_columns

_TIMED_COLUMNS = 4  # bounds the cost of many channels

UNEVEN_REASON = (
    "The sampling is uneven, so one row is not one step in time. Interpolate onto an even grid "
    "with --resample (eg.resample), or, if each row is an event such as a heartbeat, take the rows "
    "as steps with --time none (or pass the bare values)."
)


@dataclass(frozen=True, eq=False)
class Series:
    """Samples with their names and sampling, checked once and then passed from part to part.

    Its traits, and those of its `channels`, are found when first asked for, and then kept.

    Attributes:
        values: (N, k), with NaN for gaps and missing-value codes. Never write to them.
        labels: Each column's name, with its unit.
        sample_interval: The time between samples, if it is known and even.
        time_unit: Its unit, or "".
        end_time: The time of the last row: a number in `time_unit`, an ISO 8601 date, or None.
        source_notes: What was noticed while reading.
        source_settings: How it was read.
        times: (N,) the time of each row in `time_unit`, only if the sampling is uneven.
        codes: The values that were taken for missing-value codes.
        omissions: What has been left out of the data as given, which every call must name.
    """

    values: FloatArray
    labels: tuple[str, ...]
    sample_interval: float | None = None
    time_unit: str = ""
    end_time: float | str | None = None
    source_notes: tuple[str, ...] = ()
    source_settings: Mapping[str, Any] = field(default_factory=dict)
    times: FloatArray | None = None
    codes: tuple[float, ...] = ()
    omissions: tuple[str, ...] = ()

    @staticmethod
    def of(data: "Data", name: str = "the data") -> "Series":
        """Return any data as whole states, in which a row with a hole is a gap, or refuse it."""
        series = Series.with_holes(data, name)
        return series._without_holes or series

    @staticmethod
    def with_holes(data: "Data", name: str = "the data") -> "Series":
        """Return any data with every cell that it has, or refuse it under this name."""
        if isinstance(data, Series):
            return data
        if is_pandas(data):
            data = recording_of_pandas(data, name)
        if isinstance(data, Recording):
            clock = data.sample_interval, data.time_unit, data.end_time
            values = as_columns(data.values, name)
            series = Series(values, data.labels, *clock, data.notes, data.settings, data.times)
        else:
            values = as_columns(data, name)
            series = Series(values, default_labels(values.shape[1]))
        if KEEP_CODES in series.source_settings.get("missing", ()):
            return series
        values, codes, notes = without_codes(values, series.labels)
        return replace(series, values=values, codes=codes, omissions=tuple(notes))

    @staticmethod
    def of_one_column(data: "Data", name: str = "the data") -> "Series":
        """Return any data as a series, refusing state vectors."""
        series = Series.of(data, name)
        if series.columns != 1:
            raise InputError(f"{name} must be one column, not {series.columns}")
        return series

    @staticmethod
    def as_given(values: FloatArray) -> "Series":
        """Return (N,) or (N, k) values that came from a series, and so hold no codes."""
        columns = values.reshape(len(values), -1)
        return Series(columns, default_labels(columns.shape[1]))

    @property
    def columns(self) -> int:
        """The number of channels."""
        return int(self.values.shape[1])

    @property
    def uneven(self) -> bool:
        """Whether the times are too uneven for any figure per sample; `UNEVEN_REASON` says so."""
        return self.times is not None

    def require_even(self) -> Self:
        """Return the series, or refuse it if it is uneven. For results that have no verdict."""
        if self.uneven:
            raise InputError(UNEVEN_REASON)
        return self

    def warn(self) -> Self:
        """Return the series, and warn of its omissions. For results that have no notes."""
        warn_of(self.omissions)
        return self

    def excerpts(self, most: int, purpose: str) -> Self:
        """Return about so many samples, in stretches spread over the record, and say so."""
        if (values := excerpts(self.values, most)) is self.values:
            return self
        note = (
            f"For {purpose}, {most:,} of the {len(self.values):,} samples were used, in {PARTS} "
            "stretches spread evenly over the record."
        )
        return replace(self, values=values, omissions=(*self.omissions, note))

    @cached_property
    def channels(self) -> tuple[Channel, ...]:
        """Each column, with its own traits."""
        return tuple(map(Channel, self.values.T))

    @property
    def delay(self) -> Delay:
        """The embedding delay of the first column that varies."""
        return self._varying[0].delay

    @property
    def is_flow(self) -> bool:
        """Whether that column is a flow's, and not a map's."""
        return self._varying[0].is_flow

    @cached_property
    def theiler(self) -> int:
        """The longest of the columns' Theiler windows."""
        smoothest = self._varying
        if len(smoothest) > _TIMED_COLUMNS:
            smoothest = sorted(smoothest, key=lambda channel: mean_square_step(channel.scores))
        return max(channel.theiler for channel in smoothest[:_TIMED_COLUMNS])

    @cached_property
    def exact_period(self) -> int | None:
        """The least period with which it repeats exactly, if it does; 1 if it comes to rest."""
        return 1 if self.quality.constant else exact_period(standardise(self.values)[0])

    @cached_property
    def quality(self) -> DataQuality:
        """The state of the data."""
        return describe(self.channels, self.labels, self.codes, self.omissions)

    @property
    def notes(self) -> tuple[str, ...]:
        """What was noticed while reading and checking, the omissions included."""
        return (*self.source_notes, *self.quality.notes)

    @property
    def _varying(self) -> list[Channel]:
        return [channel for channel in self.channels if channel.varies] or [self.channels[0]]

    @cached_property
    def _without_holes(self) -> "Series | None":
        if self.columns == 1:
            return None
        missing = np.isnan(self.values)
        holed = missing & ~missing.all(axis=1, keepdims=True)
        if not (count := np.count_nonzero(holed.any(axis=1))):
            return None
        note = (
            f"A state needs every column, so {count:,} of the {len(holed):,} rows, which "
            "lack some, were treated as gaps."
        )
        values = np.where(holed.any(axis=1, keepdims=True), np.nan, self.values)
        return replace(self, values=values, omissions=(*self.omissions, note))


def default_labels(columns: int) -> tuple[str, ...]:
    """Return the labels of columns that have no names."""
    return ("x",) if columns == 1 else tuple(f"x{i + 1}" for i in range(columns))


Data: TypeAlias = ArrayLike | Recording | Series
"""What every function that takes data accepts. A pandas Series or DataFrame is array-like."""


def check_data(data: Data) -> DataQuality:
    """Look for gaps, rounding, clipping, ties, missing-value codes and drift in a series.

    The estimators run the same checks and repeat their notes.

    Args:
        data: A series, or (N, k) state vectors, with NaN for gaps.

    Returns:
        A `DataQuality`, whose `notes` put each finding in words.

    Raises:
        InputError: If the data are not finite real numbers, apart from NaN.

    Example:
        >>> import ergodica as eg
        >>> eg.check_data([0.3, 1.2, float("nan"), 0.7]).missing
        1
    """
    return Series.with_holes(data).quality
