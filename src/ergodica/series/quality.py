"""The state of a measured series: gaps, stray codes, rounding, clipping, ties and drift."""

from collections.abc import Sequence

import numpy as np

from ergodica.arrays import FloatArray, stretches
from ergodica.results import Result, result
from ergodica.series.levels import Levels, may_hold_codes
from ergodica.series.values import present, standardise

_PARTS = 8  # the series is cut into this many parts to look for drift, and each part again
# A slow, rounded signal rests on one value too, but then it does so often.
_STUCK = 10  # times the length that one run of equal values in a hundred reaches


@result
class DataQuality(Result):
    """What was noticed in a series. `notes` says the same in words.

    Attributes:
        count: Samples present, not counting missing-value codes.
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


def screen(series: FloatArray, labels: Sequence[str] = ()) -> tuple[FloatArray, DataQuality]:
    """Return an (N, k) series with missing-value codes turned into gaps, and its state."""
    notes = _gap_notes(series[:, 0])
    series, codes, code_notes = without_codes(series, labels)
    rows = present(series)
    levels = [Levels.of(column) for column in rows.T]
    steps = [level.rounding_step() for level in levels]
    count, distinct = len(rows), max(len(level.values) for level in levels)
    changes = _slow_changes(rows) if distinct > 1 else [""] * len(levels)
    found = [
        _level_notes(level, step)
        + (_stuck_notes(column) if 1 < len(level.values) < count else [])
        + [f"The {change} drifts over the series, so it may not be stationary."] * bool(change)
        for column, level, step, change in zip(series.T, levels, steps, changes, strict=True)
    ]
    notes += code_notes + _by_channel(found, labels)
    return series, DataQuality(
        count=count,
        missing=len(series) - count,
        records=len(stretches(series[:, 0])),
        codes=codes,
        constant=distinct == 1,
        rounding_step=max(filter(None, steps), default=None),
        clipped=sum(size for level in levels for _, size in level.clipped()),
        tied_share=1 - distinct / count if count else 0.0,
        drifts="mean" in changes,
        notes=tuple(notes),
    )


def _gap_notes(values: FloatArray) -> list[str]:
    records = stretches(values)
    if len(records) < 2:
        return []
    gaps = "A gap splits" if len(records) == 2 else f"{len(records) - 1:,} gaps split"
    return [
        f"{gaps} the series, starting at sample {records[0].stop + 1:,}; nothing is joined across."
    ]


def without_codes(
    series: FloatArray, labels: Sequence[str] = ()
) -> tuple[FloatArray, tuple[float, ...], list[str]]:
    """Return an (N, k) series with gaps for its missing-value codes, the codes, and their notes.

    This must come before any transform, after which a code would pass for data.
    """
    if not any(map(may_hold_codes, series.T)):
        return series, (), []
    codes = [Levels.of(column).codes() for column in series[~np.isnan(series).any(axis=1)].T]
    cleaned = series.copy() if any(codes) else series
    notes: list[list[str]] = [[] for _ in codes]
    for column, found, said in zip(series.T, codes, notes, strict=True):
        for code in found:
            samples = np.flatnonzero(column == code)
            cleaned[samples] = np.nan
            others = f" and {len(samples) - 1:,} more" if len(samples) > 1 else ""
            said.append(
                f"The value {code:.10g} at sample {samples[0] + 1} (index {samples[0]}){others} "
                "lies far from the rest, like a missing-value code, and was treated as a gap."
            )
    return cleaned, tuple(code for found in codes for code in found), _by_channel(notes, labels)


def _by_channel(notes: list[list[str]], labels: Sequence[str]) -> list[str]:
    """Join the notes of each column, under its name if there are several."""
    if len(notes) == 1:
        return notes[0]
    if len(labels) != len(notes):
        labels = [f"x{i + 1}" for i in range(len(notes))]
    return [
        f"In {label}, {note[0].lower()}{note[1:]}"
        for label, said in zip(labels, notes, strict=True)
        for note in said
    ]


def _level_notes(level: Levels, step: float | None) -> list[str]:
    count, distinct, notes = int(level.counts.sum()), len(level.values), []
    if distinct == 1 and count > 1:
        notes.append(f"The data are constant: all {count:,} values are the same.")
    elif step is not None:
        notes.append(f"Values are rounded to steps of {step:.4g}, on {distinct:,} distinct levels.")
    elif distinct < 0.95 * count:
        share = 1 - distinct / count
        notes.append(f"There are ties: {share:.0%} of the values repeat an earlier one.")
    piles = level.clipped()
    notes += [f"{size:,} values pile up at {end:.10g}: clipped or bounded." for end, size in piles]
    return notes + (_heap_notes(level) if step is not None else [])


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


def _heap_notes(level: Levels) -> list[str]:
    """Name inner values far commoner than their neighbours, as when people code a category."""
    counts = level.counts
    heaps = (counts[1:-1] >= max(10, 0.05 * counts.sum())) & (
        counts[1:-1] >= 5 * np.maximum(counts[:-2], counts[2:])
    )
    return [
        f"There are ties: {counts[i]:,} values are exactly {level.values[i]:.10g}."
        for i in (np.flatnonzero(heaps) + 1 if len(counts) >= 10 else ())
    ]


def _slow_changes(rows: FloatArray) -> list[str]:
    """Name what changes over the series in each column: "mean", or else "spread", or ""."""
    length = len(rows) // _PARTS**2 * _PARTS**2
    if length == 0:
        return [""] * rows.shape[1]
    return [
        "mean" if _wanders(column) else "spread" if _wanders(np.abs(column)) else ""
        for column in standardise(rows)[0][:length].T
    ]


def _wanders(values: FloatArray) -> bool:
    # An analysis of variance on block means, which allows for correlation within the blocks.
    # By chance, F(7, 56) passes 6 about once in 30,000 series.
    means = values.reshape(_PARTS, _PARTS, -1).mean(axis=2)
    between, within = means.mean(axis=1).var(ddof=1), means.var(axis=1, ddof=1).mean()
    return bool(_PARTS * between > 6 * within and between > 0.01 * values.var() > 1e-20)
