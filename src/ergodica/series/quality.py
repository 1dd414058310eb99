"""The state of a measured series: gaps, codes, rounding, clipping, ties and drift."""

from collections.abc import Sequence

import numpy as np

from ergodica.arrays import FloatArray, stretches
from ergodica.results import Result, result
from ergodica.series.channel import Channel
from ergodica.series.levels import NOTABLE_SHARE, Levels

_NOTABLE_STEP = 1e-3  # standard deviations; finer rounding changes no estimate
# A slow, rounded signal rests on one value too, but then it does so often.
_STUCK = 10  # times the length that one run of equal values in a hundred reaches


@result
class DataQuality(Result):
    """What was noticed in a series. `notes` says the same in words.

    Attributes:
        count: Samples present in every column, not counting missing-value codes.
        missing: Samples that are NaN or a missing-value code.
        records: Unbroken stretches between gaps.
        codes: The values taken for missing-value codes.
        constant: Whether all samples are equal.
        rounding_step: The spacing of the values, or None. The coarsest among several columns.
        clipped: Samples piled up at either end of the range.
        tied_share: The share of samples that repeat an earlier value.
        drifts: Whether the mean changes over the series by more than its short-term noise explains.
    """

    count: int
    missing: int
    records: int
    codes: tuple[float, ...] = ()
    constant: bool = False
    rounding_step: float | None = None
    clipped: int = 0
    tied_share: float = 0.0
    drifts: bool = False

    headline = ("count", "missing", "rounding_step", "clipped", "drifts")


def describe(
    channels: Sequence[Channel],
    labels: Sequence[str],
    codes: tuple[float, ...],
    omissions: Sequence[str],
) -> DataQuality:
    """Return the state of a series, given what was left out on the way in."""
    gaps = np.any([np.isnan(channel.values) for channel in channels], axis=0)
    count, records = int((~gaps).sum()), stretches(np.where(gaps, np.nan, 0.0))
    notes = [*_gap_notes(records), *omissions]
    for label, channel in zip(labels, channels, strict=True):
        own = _channel_notes(channel)
        notes += own if len(channels) == 1 else [f"In {label}, {n[0].lower()}{n[1:]}" for n in own]
    levels = [channel.levels for channel in channels]
    return DataQuality(
        count=count,
        missing=len(gaps) - count,
        records=len(records),
        codes=codes,
        constant=count > 0 and not any(channel.varies for channel in channels),
        rounding_step=max(each.step for each in levels) or None,
        clipped=sum(int(each.counts[each.clipped].sum()) for each in levels),
        tied_share=min(map(_tied_share, levels)),
        drifts=any(channel.drifts for channel in channels),
        notes=tuple(notes),
    )


def _tied_share(levels: Levels) -> float:
    return 1 - len(levels.values) / int(levels.counts.sum()) if len(levels.values) else 0.0


def _channel_notes(channel: Channel) -> list[str]:
    levels, count, notes = channel.levels, len(channel.known), []
    if not channel.varies:
        return [f"The data are constant: all {count:,} values are the same."] * (count > 1)
    if levels.step > _NOTABLE_STEP * channel.moments[1]:
        distinct = f"{len(levels.values):,} distinct levels"
        notes.append(f"Values are rounded to steps of {levels.step:.4g}, on {distinct}.")
    elif not levels.step and (share := _tied_share(levels)) > NOTABLE_SHARE:
        notes.append(f"There are ties: {share:.0%} of the values repeat an earlier one.")
    for atom in levels.atoms:
        size, value = levels.counts[atom], levels.values[atom]
        if atom in levels.clipped:
            notes.append(f"{size:,} values pile up at {value:.10g}: clipped or bounded.")
        elif size > NOTABLE_SHARE * count:
            notes.append(f"There are ties: {size:,} values are exactly {value:.10g}.")
    if len(levels.values) < count:
        notes += _stuck_notes(channel.values)
    if channel.drifts or channel.spread_drifts:
        what = "mean" if channel.drifts else "spread"
        notes.append(f"The {what} drifts over the series, so it may not be stationary.")
    return notes


def _gap_notes(records: Sequence[slice]) -> list[str]:
    if len(records) < 2:
        return []
    gaps = "A gap splits" if len(records) == 2 else f"{len(records) - 1:,} gaps split"
    return [
        f"{gaps} the series, starting at sample {records[0].stop + 1:,}; nothing is joined across."
    ]


def _stuck_notes(values: FloatArray) -> list[str]:
    """Place the longest run of one value, if it is far longer than such runs usually are."""
    ends = np.flatnonzero(np.concatenate(([True], values[1:] != values[:-1], [True])))
    lengths = np.diff(ends)
    start, longest = ends[lengths.argmax()], lengths.max()
    if longest <= _STUCK:
        return []
    usual = np.quantile(lengths[~np.isnan(values[ends[:-1]])], 0.99, method="lower")
    stuck = np.count_nonzero(lengths > _STUCK * usual)
    others = f" It is the longest of {stuck:,} such stretches." if stuck > 1 else ""
    return [
        f"Samples {start + 1:,} to {start + longest:,} are all {values[start]:.10g}: stuck, or "
        f"at rest for unusually long.{others}"
    ] * bool(stuck)
