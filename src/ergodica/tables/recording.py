"""What `read` returns."""

from typing import Any

import numpy as np

from ergodica.arrays import FloatArray
from ergodica.results import Result, result
from ergodica.tables.timeline import times_after


@result
class Recording(Result):
    """The chosen columns of a file, with what the file says about them.

    `settings` holds what was detected (format, separator, the role of each column) and the reading
    options that were given.

    Attributes:
        values: Shape (N,) for one column and (N, k) for several. NaN marks a gap.
        names: The name of each chosen column.
        units: The unit of each chosen column, or "" where the file states none.
        sample_interval: The time between samples, or None if it is unknown or uneven.
        time_unit: The unit of `sample_interval`, or "" where the file states none.
        end_time: The time of the last row: a number in `time_unit`, an ISO 8601 date, or None.
        times: (N,) the time of each row in `time_unit`, only if the sampling is uneven.
    """

    values: FloatArray
    names: tuple[str, ...]
    units: tuple[str, ...]
    sample_interval: float | None = None
    time_unit: str = ""
    end_time: float | str | None = None
    times: FloatArray | None = None

    headline = ("names", "values", "sample_interval", "time_unit")
    bulky = ("values", "times")
    derived = ("uneven",)

    @property
    def uneven(self) -> bool:
        """Whether the times are too uneven for the rows to count as steps. See `resample`."""
        return self.times is not None

    def validate(self) -> None:
        """Raise `ValueError` unless there is a time for each row, or none."""
        if self.times is not None and self.times.shape != self.values.shape[:1]:
            raise ValueError("the times do not match the values")

    def table(self) -> dict[str, Any]:
        """Return the columns, after the time of each row where that is known."""
        times = times_after(self, np.arange(1 - len(self.values), 1))
        times = self.times if times is None else times
        columns = self.values.reshape(len(self.values), -1).T
        named = zip(self.labels, columns, strict=True)
        table = {} if times is None else {"time": times}
        for position, (label, values) in enumerate(named, 1):
            table[f"{label} {position}" if label in table else label] = values
        return table

    @property
    def labels(self) -> tuple[str, ...]:
        """Each column's name with its unit, as for the axis of a figure."""
        return tuple(
            f"{name} ({unit})" if unit else name
            for name, unit in zip(self.names, self.units, strict=True)
        )
