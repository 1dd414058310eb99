"""Interpolate unevenly spaced samples onto an even grid."""

from dataclasses import replace
from typing import Any

import numpy as np

from ergodica.arrays import FloatArray, stretches
from ergodica.checks import MAX_VALUES
from ergodica.errors import InputError
from ergodica.tables.arrangement import Arranged

_LONGEST_BRIDGED = 6  # mean steps; at random times, one step in 400 is longer
_LEAST_SAMPLES = 4  # which a cubic needs
_HELD_OUT_EVERY = 7
_PARTS_TESTED = 200  # the longest; each takes a fit, and this many settle the error


def on_even_grid(series: Arranged, interval: float | None = None) -> Arranged:
    """Return a series that has `times` at even ones, by default its mean step apart."""
    from scipy.interpolate import CubicSpline, PchipInterpolator

    assert series.times is not None
    times = np.where(np.isnan(series.values).any(axis=1), np.nan, series.times)
    parts = [_distinct(times[rows], series.values[rows]) for rows in stretches(times)]
    steps = np.concatenate([np.empty(0), *(np.diff(at) for at, _ in parts)])
    mean_step = float(steps.mean()) if len(steps) else np.inf
    parts = [
        piece
        for at, values in parts
        for cuts in [np.flatnonzero(np.diff(at) > _LONGEST_BRIDGED * mean_step) + 1]
        for piece in zip(np.split(at, cuts), np.split(values, cuts), strict=True)
        if len(piece[0]) >= _LEAST_SAMPLES
    ]
    if not parts:
        raise InputError(f"resampling needs {_LEAST_SAMPLES} samples in a row, with no gap")
    interval = interval or mean_step
    if steps.sum() / interval * series.values.shape[1] > MAX_VALUES:
        raise InputError(f"an interval of {interval:g} would give over {MAX_VALUES:,} values")

    # A spline is far closer on smooth data; on noise it swings wide of samples close in time.
    curves = {"a cubic spline": CubicSpline, "monotone cubics": PchipInterpolator}
    tested = sorted(parts, key=lambda part: -len(part[0]))[:_PARTS_TESTED]
    error, name = min((_held_out_error(curve, tested), name) for name, curve in curves.items())
    # Guessing the mean scores 1. A densely sampled signal passes until half of it is white noise.
    if error >= 1:
        raise InputError(
            f"the samples are too sparse to interpolate: held-out ones are missed by {error:.0%} "
            "of their standard deviation, which is no better than guessing the mean. The signal "
            "changes faster than it was sampled, or is mostly white noise. To find a period, use "
            "a method for uneven times, such as scipy.signal.lombscargle"
        )
    pieces = []
    for at, values in parts:
        grid = at[-1] - interval * np.arange(int((at[-1] - at[0]) / interval), -1, -1)
        pieces += [curves[name](at, values)(grid), np.full((1, values.shape[1]), np.nan)]
    note = (
        f"The rows were resampled every {f'{interval:.6g} {series.time_unit}'.rstrip()} by {name}, "
        f"which misses held-out samples by {error:.1%} of their standard deviation."
    )
    return replace(
        series,
        values=np.concatenate(pieces[:-1]),
        interval=interval,
        end_time=series.end_time if parts[-1][0][-1] == series.times[-1] else None,
        times=None,
        notes=[*series.notes, note],
    )


def _distinct(times: FloatArray, values: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Average the samples that share a time."""
    distinct, first, counts = np.unique(times, return_index=True, return_counts=True)
    return distinct, np.add.reduceat(values, first) / counts[:, None]


def _held_out_error(curve: Any, parts: list[tuple[FloatArray, FloatArray]]) -> float:
    """Return the root mean square miss of the worst column, as a share of that of its mean."""
    every = np.concatenate([values for _, values in parts])
    scale = np.maximum(np.abs(every).max(axis=0), np.finfo(float).tiny)
    mean = (every / scale).mean(axis=0)
    missed, guessed = np.zeros((2, len(scale)))
    for times, values in parts:
        out, scaled = np.arange(2, len(times) - 1, _HELD_OUT_EVERY), values / scale
        fitted = curve(np.delete(times, out), np.delete(scaled, out, axis=0))
        missed += np.sum((fitted(times[out]) - scaled[out]) ** 2, axis=0)
        guessed += np.sum((mean - scaled[out]) ** 2, axis=0)
    return float(np.sqrt(np.max(missed / np.where(guessed > 0, guessed, np.inf))))
