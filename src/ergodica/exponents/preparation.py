"""A series made ready for its exponents. Whatever is changed or left out is named in the notes."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ergodica.arrays import FloatArray
from ergodica.series.outliers import with_lone_gaps_filled
from ergodica.series.series import Series
from ergodica.series.values import present, standardise, with_short_gaps

_USUAL_DELAY = 8  # samples; a flow with twice as many to its delay is averaged down
LEAST_STEPS = 200  # with fewer, a nonlinear model's gain on noisy chaos can be within chance
_MOST_VALUES = 200_000  # after the averaging; more would bring neighbours little closer
MOST_CHANNELS = 8  # they embed more dimensions than any series resolves


@dataclass(frozen=True)
class Prepared:
    """The values from which exponents are estimated. One step of them is `stride` samples.

    Attributes:
        values: (n, k), with NaN for gaps, and a variance of 1 in the mean over the columns.
        delay: The series' time scale in steps: about a quarter of a turn, and 1 for a map.
        notes: What was done that a user should know.
    """

    values: FloatArray
    stride: int
    delay: int
    notes: tuple[str, ...]

    @classmethod
    def of(cls, series: Series) -> Self:
        """Unwrap angles, impute outliers, and average an oversampled series over blocks."""
        if series.quality.count < len(series.values):
            series = replace(series, values=with_short_gaps(series.values))
        most = _MOST_VALUES // min(series.columns, MOST_CHANNELS)
        part = series.excerpts(most * max(series.delay.value // _USUAL_DELAY, 1), "the exponent")
        # A rare event can fall between the excerpts.
        part = part if any(channel.varies for channel in part.channels) else series
        values, changes = _cleaned(part)
        # Outliers and wraps disturb the time scale, so it is found again without them.
        delay = (replace(part, values=values) if changes else series).delay.value
        stride = max(min(delay // _USUAL_DELAY, len(values) // LEAST_STEPS), 1)
        steps = len(values) // stride
        values = values[: steps * stride].reshape(steps, stride, -1).mean(axis=1)
        if len(present(values)) > 1:
            values = standardise(values)[0]
        changed = (f"For the exponent, {change}." for change in changes)
        notes = (*part.omissions[len(series.omissions) :], *changed)
        return cls(values, stride, round(delay / stride), notes)

    @property
    def is_flow(self) -> bool:
        """Whether it moves little enough in a step to be interpolated."""
        return self.delay > 1

    @property
    def count(self) -> int:
        """The number of steps that are not gaps."""
        return len(present(self.values))

    @property
    def turns(self) -> float:
        """How often it goes round: by its time scale, but no more often than it swings."""
        first = present(self.values)[:, 0]
        # Half a standard deviation from the mean, and back; to one side, as spikes have but one.
        sides = (first[(first * sign < 0) | (first * sign > 0.5)] > 0 for sign in (1, -1))
        swings = max(np.count_nonzero(np.diff(side)) for side in sides)
        return min(self.count / (4 * self.delay), swings / 2)


def _cleaned(series: Series) -> tuple[FloatArray, list[str]]:
    """Return the standard scores of the channels that vary, and what else was done to them."""
    columns, changes, outliers = [], [], 0
    for label, channel in zip(series.labels, series.channels, strict=True):
        if not channel.varies:
            continue
        scores = channel.scores
        if channel.angle_range is None:
            scores[channel.outliers] = np.nan
            outliers += len(channel.outliers)
            columns.append(standardise(scores[:, None])[0][:, 0])
        else:
            angle = 2 * np.pi * scores / (np.nanmax(scores) - np.nanmin(scores))
            columns += [np.sqrt(2) * np.cos(angle), np.sqrt(2) * np.sin(angle)]
            changes.append(f"{label} was taken as an angle that wraps round")
    values = np.column_stack([with_lone_gaps_filled(column) for column in columns])
    values[np.isnan(values).any(axis=1)] = np.nan
    if outliers:
        changes.append(f"isolated outliers were replaced: {outliers:,} in all")
    if filled := np.count_nonzero(np.isnan(series.values[:, 0]) & ~np.isnan(values[:, 0])):
        changes.append(f"lone missing samples were imputed: {filled:,} in all")
    if values.shape[1] > MOST_CHANNELS:
        rows = present(values)
        leading = np.linalg.eigh(rows.T @ rows)[1][:, : -MOST_CHANNELS - 1 : -1]
        values = values @ (leading * np.sign(leading[0] + 1e-300))
        changes.append(f"only the {MOST_CHANNELS} leading principal components were used")
    return values, changes
