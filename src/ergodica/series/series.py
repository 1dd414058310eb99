"""The door through which all data enters: arrays, recordings and pandas objects."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeAlias

from numpy.typing import ArrayLike

from ergodica.arrays import FloatArray
from ergodica.errors import InputError
from ergodica.series.levels import may_hold_codes
from ergodica.series.quality import DataQuality, screen
from ergodica.tables.frames import is_pandas, recording_of_pandas
from ergodica.tables.recording import Recording
from ergodica.tables.samples import as_columns

UNEVEN_REASON = (
    "The sampling is uneven, so one row is not one step in time. Interpolate onto an even grid "
    "with --resample (eg.resample), or, if each row is an event such as a heartbeat, take the rows "
    "as steps with --time none (or pass the bare values)."
)


@dataclass(frozen=True, eq=False)
class Series:
    """Samples with their names and sampling, checked once and then passed from part to part.

    Attributes:
        measured: (N, k) values as given, with NaN in every column of a gap. Never write to them.
        labels: Each column's name, with its unit.
        sample_interval: The time between samples, if it is known and even.
        time_unit: Its unit, or "".
        end_time: The time of the last row: a number in `time_unit`, an ISO 8601 date, or None.
        source_notes: What was noticed while reading.
        source_settings: How it was read.
        times: (N,) the time of each row in `time_unit`, only if the sampling is uneven.
    """

    measured: FloatArray
    labels: tuple[str, ...]
    sample_interval: float | None = None
    time_unit: str = ""
    end_time: float | str | None = None
    source_notes: tuple[str, ...] = ()
    source_settings: Mapping[str, Any] = field(default_factory=dict)
    times: FloatArray | None = None

    @staticmethod
    def of(data: "Data", name: str = "the data") -> "Series":
        """Return any data as a series, or refuse it under this name."""
        if isinstance(data, Series):
            return data
        if is_pandas(data):
            data = recording_of_pandas(data, name)
        if isinstance(data, Recording):
            return Series(
                as_columns(data.values, name),
                data.labels,
                data.sample_interval,
                data.time_unit,
                data.end_time,
                data.notes,
                data.settings,
                data.times,
            )
        measured = as_columns(data, name)
        columns = measured.shape[1]
        return Series(
            measured, ("x",) if columns == 1 else tuple(f"x{i + 1}" for i in range(columns))
        )

    @staticmethod
    def of_one_column(data: "Data", name: str = "the data") -> "Series":
        """Return any data as a series, refusing state vectors."""
        series = Series.of(data, name)
        if series.columns != 1:
            raise InputError(f"{name} must be one column, not {series.columns}")
        return series

    @property
    def columns(self) -> int:
        """The number of channels."""
        return int(self.measured.shape[1])

    @property
    def uneven(self) -> bool:
        """Whether the times are too uneven for any figure per sample; `UNEVEN_REASON` says so."""
        return self.times is not None

    def require_even(self) -> "Series":
        """Return the series, or refuse it if it is uneven. For results that have no verdict."""
        if self.uneven:
            raise InputError(UNEVEN_REASON)
        return self

    @cached_property
    def values(self) -> FloatArray:
        """The (N, k) samples, with missing-value codes turned into gaps. Never write to them."""
        # The full checks take longer than the quickest measures do.
        return self._screened[0] if any(map(may_hold_codes, self.measured.T)) else self.measured

    @property
    def quality(self) -> DataQuality:
        """The state of the data."""
        return self._screened[1]

    @property
    def notes(self) -> tuple[str, ...]:
        """What was noticed while reading and checking."""
        return (*self.source_notes, *self.quality.notes)

    @cached_property
    def _screened(self) -> tuple[FloatArray, DataQuality]:
        return screen(self.measured, self.labels)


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
    return Series.of(data).quality
