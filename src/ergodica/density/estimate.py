"""The front door to every estimate of a density."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ergodica.arrays import FloatArray, ravel
from ergodica.compute.blas import serial_blas
from ergodica.compute.blocks import Run
from ergodica.density.grid import blur, most_bins, natural_grid
from ergodica.density.methods import Estimate, by_default_method, by_tomography, of_states
from ergodica.density.refinement import NOTABLE_SHARE
from ergodica.density.regimes import find_regimes
from ergodica.density.request import Request
from ergodica.density.result import Density
from ergodica.density.tomography.reconstruction import Tomography
from ergodica.errors import InputError, TooShortError
from ergodica.models.fitting import model_around
from ergodica.models.markov.axis import Axis
from ergodica.models.markov.candidates import Stack
from ergodica.models.markov.order import HIGHEST_CHOSEN, choose_order, vectors_needed
from ergodica.series.series import Data, Series
from ergodica.series.time_scales import visible_step
from ergodica.series.values import vector_times

_LARGEST = 1e306
_NOTABLE_GAIN = 0.2  # nats a value, which narrow a forecast by a fifth


def invariant_density(
    data: Data,
    *,
    order: int | None = None,
    delay: int | None = None,
    method: str | Tomography = "auto",
    bins: int | None = None,
    bounds: ArrayLike | None = None,
    invariant: bool = True,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = False,
) -> Density:
    """Estimate the joint law of `order + 1` successive values, or the law of a state vector.

    The default method fits several laws of the next value given the past, mixes them by their
    likelihood on held-out stretches of time, and draws the mixture on cells; `.model` keeps it.
    At order 1, or beyond 12,000 values, it then corrects the cells towards the data's projections
    (Kilminster, Allingham and Mees 2002) while that likelihood rises. The cost grows at most
    linearly with the length.

    Args:
        data: A series (N,), or state vectors (N, k) with k up to 8. NaN marks a gap, so several
            records are joined with a NaN between them.
        order: How many past values the next depends on, up to 7. By default the one of 1, 2 and 3
            that predicts held-out values best.
        delay: Samples between those values. It is 1 if `order` is stated; by default it is longer
            only for an oversampled series.
        method: "auto", "tomography", or a `Tomography` with its options.
        bins: The number of equal cells along each axis. By default cells resolve the noise, hold
            whole rounding levels, and widen along a long tail.
        bounds: (low, high) of equal cells; for state vectors, also one pair for each column.
            Values outside become gaps, and a note counts them.
        invariant: Make the first and the last `order` values have exactly the same law.
        workers: Threads; by default one for each core. The result does not depend on it.
        executor: A `concurrent.futures` executor or a Dask client to run on instead.
        progress: Show progress bars on a terminal.

    Returns:
        A `Density`, with `edges`, `mass`, `model`, and every choice in `settings`.

    Raises:
        InputError: For bad options or constant data; `TooShortError` with the length needed.

    Example:
        >>> import ergodica as eg
        >>> x = eg.generate("noisy-map", 200, rng=0)[:, 0]
        >>> eg.invariant_density(x, order=1, bins=32).mass.shape
        (32, 32)
    """
    source = Series.of(data)
    request = Request(source.columns, order, delay, method, bins, bounds, invariant)
    run = Run(workers, executor, progress)
    if source.columns == 1:
        source.require_even()
    _check_length(source.values, request)
    series = source.values
    if (np.abs(series) > _LARGEST).any():
        raise InputError(f"a density needs room around values beyond {_LARGEST:g}; rescale them")
    series, bounds_notes = _within_bounds(series, request)
    _check_length(series, request, " within the bounds" if bounds_notes else "")
    flat = np.nanmin(series, axis=0) == np.nanmax(series, axis=0)
    if source.columns > 1 and flat.any():
        raise InputError(f"column {flat.argmax() + 1} is constant, so the states have no density")
    with serial_blas():
        if source.columns == 1:
            found, series, order, delay = _of_series(series[:, 0], request, run)
        else:
            axes = [Axis.of(column, k) for k, column in enumerate(series.T)]
            found, order, delay = of_states(axes, request, run), 0, 1
        same = np.array_equal(series.ravel(), source.values.ravel(), equal_nan=True)
        fitted = source if same else replace(source, values=series.reshape(source.values.shape))
        model = model_around(found.mixture, fitted) if found.mixture else None
    edges = found.masses.edges[0] if order else np.array(found.masses.edges)
    if not (edges[..., 1:] > edges[..., :-1]).all():
        raise InputError("the values differ too little to be told apart; subtract their offset")
    chosen: dict[str, Any] = {
        "order": order,
        "delay": delay,
        "method": "auto" if request.tomography is None else "tomography",
        "invariant": request.invariant,
    }
    grid = {"bins": edges.shape[-1] - 1, "bounds": edges[..., [0, -1]]}
    density = Density(
        edges=edges,
        cells=found.masses.cells,
        weights=found.masses.weights,
        data=series,
        closed_classes=found.closed_classes,
        model=model,
        settings={**chosen, **grid, **found.settings, "stated": request.stated()},
        **chosen,
    )
    notes = (*found.notes, *bounds_notes, *_empty_cell_notes(density, request), *source.notes)
    return replace(density, notes=notes)


def refit(density: Density, data: Data) -> Density:
    """Estimate a density from other data, on one thread, as this one was estimated."""
    stated = density.settings.get("stated", {})
    options = stated.get("tomography")
    return invariant_density(
        data,
        order=density.order,
        delay=density.delay,
        method="auto" if options is None else Tomography(**options),
        bins=stated.get("bins"),
        bounds=stated.get("bounds"),
        invariant=density.invariant,
        workers=1,
    )


def _of_series(
    series: FloatArray, request: Request, run: Run
) -> tuple[Estimate, FloatArray, int, int]:
    """Return the estimate, the (N,) values as used, the order and the delay."""
    order, delay = request.order or 1, request.delay or 1
    series, levels, notes = find_regimes(series, vectors_needed(order + 1) + order * delay)
    labels = np.searchsorted(levels, series)
    parts = [np.where(labels == k, series, np.nan) for k in range(len(levels) + 1)]
    where = " in each range that the series keeps to" if len(parts) > 1 else ""
    for part in parts:
        _check_length(part[:, None], request, where)
    axes = [Axis.of(part) for part in parts]
    largest = max(axes, key=lambda axis: np.count_nonzero(~np.isnan(axis.values)))
    scores: list[float] = []
    if request.order is None:
        delay = request.delay or visible_step(largest.warp(largest.values), HIGHEST_CHOSEN + 1)
        order, scores = _choose_order(largest, delay, request, run)
    chosen = order
    # The largest part chose; a small one may be too short to follow.
    if any(len(vector_times(p[:, None], order + 1, delay)) < vectors_needed(2) for p in parts):
        order, delay = 1, request.delay or 1
    estimator = by_default_method if request.tomography is None else by_tomography
    estimate = estimator(axes, levels, order, delay, request, run)
    notes += estimate.notes
    if (count := estimate.closed_classes) > 1:
        notes.insert(
            0,
            f"There are {'two' if count == 2 else count} closed classes, sets of values that the "
            "series does not pass between both ways, so there is no single long-run law; "
            "the mass of each is its share of the data.",
        )
    if scores and max(scores) > scores[order - 1] + _NOTABLE_GAIN:
        lacks = "cells" if chosen == order else "values"
        notes.append(
            f"Order {np.argmax(scores) + 1} would predict better than {order}, "
            f"but needs too many {lacks}."
        )
    if request.delay is None and delay > 1:
        notes.append(f"Successive values are nearly equal, so one step is {delay:,} samples.")
    settings = {**estimate.settings, "order_scores": tuple(scores)}
    return replace(estimate, settings=settings, notes=tuple(notes)), series, order, delay


def _choose_order(axis: Axis, delay: int, request: Request, run: Run) -> tuple[int, list[float]]:
    """Compare the orders on the cells that each would get, since higher ones get coarser cells."""

    def handicap(stack: Stack) -> float:
        grid = natural_grid(stack, most_bins(len(stack.points)))
        # Stated bins may be somewhat more than those that are quick to fill.
        too_many = len(stack.points) > 3 and (request.bins or 0) > 2 * grid.bins
        return math.inf if too_many else blur(stack, grid)

    orders = range(2, HIGHEST_CHOSEN + 1)
    highest = 1 + sum((request.bins or 0) <= most_bins(order + 1) for order in orders)
    return choose_order(axis, delay, highest, run, handicap)


def _check_length(series: FloatArray, request: Request, where: str = "") -> None:
    order, delay = 1 if request.order is None else request.order, request.delay or 1
    needed = vectors_needed((order + 1) * series.shape[1])
    if len(vector_times(series, order + 1, delay)) < needed:
        count = np.count_nonzero(~np.isnan(series[:, 0]))
        what = f"of order {order}" if order else "of these states"
        least = needed + order * delay
        found = f"there are {count:,}" if count < least else f"gaps break up the {count:,} present"
        raise TooShortError(f"a density {what} needs at least {least:,} values{where}; {found}")


def _within_bounds(series: FloatArray, request: Request) -> tuple[FloatArray, tuple[str, ...]]:
    if request.bounds is None:
        return series, ()
    outside = ((series < request.bounds[:, 0]) | (series > request.bounds[:, 1])).any(axis=1)
    if not outside.any():
        return series, ()
    note = (
        f"{outside.sum():,} of {len(series):,} samples lie outside the bounds and were left out, "
        f"starting at sample {outside.argmax() + 1:,}."
    )
    return np.where(np.reshape(outside, (-1, 1)), np.nan, series), (note,)


def _empty_cell_notes(density: Density, request: Request) -> tuple[str, ...]:
    """Name the data that lie in masked cells, or that the density otherwise has no place for."""
    values = density.data.reshape(len(density.data), -1)
    times = vector_times(values, density.order + 1, density.delay)
    inner = density.edges.reshape(values.shape[1], -1)[:, 1:-1]
    cells = [np.searchsorted(*pair, side="right") for pair in zip(inner, values.T, strict=True)]
    lags = density.delay * np.arange(density.order + 1)
    keys = ravel(np.array([own[times + lag] for own in cells for lag in lags]), density.bins)
    options = request.tomography or Tomography()
    if options.mask is not None:
        left_out, where, least = np.ravel(options.mask)[keys], "masked cells", 0.0
    elif options.misfit == "kl":
        occupied = ravel(density.cells.T, density.bins)
        left_out = occupied[np.searchsorted(occupied[:-1], keys)] != keys
        where, least = "cells with no mass", NOTABLE_SHARE
    else:  # The programs' optima are speckled with empty cells, though they fit all the data.
        return ()
    if left_out.mean() <= least:
        return ()
    return (
        f"{left_out.sum():,} of the data's {len(keys):,} points lie in {where} and were left out, "
        f"starting at sample {times[left_out.argmax()] + 1:,}.",
    )
