"""Fit a density to its projections in Kullback–Leibler misfit, by multiplicative (EM) steps.

Each projection's kernel smooths the model as well as the data, so it does not blur the result: it
sets how soon detail appears. Held-out likelihood then says when to stop.
"""

from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from ergodica.arrays import BoolArray, FloatArray, IntArray, ravel
from ergodica.compute.blocks import Run
from ergodica.density.cells import unravel
from ergodica.density.tomography.directions import informative_directions
from ergodica.density.tomography.projections import choose_bandwidths, local_bandwidths
from ergodica.density.tomography.sinogram import (
    Indices,
    Projectors,
    by_axis,
    em_step,
    make_projectors,
    project,
)
from ergodica.density.tomography.support import (
    REACH,
    blur,
    broad_bandwidth,
    containing_cells,
    neighbourhoods,
)
from ergodica.models.markov.candidates import STRETCHES_PER_FOLD
from ergodica.models.validation import time_folds

_FOLDS = 4
_KNOT_SPACING = 5.0  # in leave-one-out bandwidths; the spline's standard deviation is 0.58 of it
_MOST_MOMENTUM = 0.93
_MOST_STEPS = 400
_REFINING_ANGLES = 64  # for each axis but the first
_DUST = 3e-4  # a cell with less than this share of the mean mass is dropped
_FAINT = 0.05  # of the mass of the lightest cell that holds data
_STEPS_PER_ROUND = 8  # between looks at the held-out points


class _Fit(NamedTuple):
    """A density on its way to fitting the projected `counts`, on the cells still alive."""

    counts: FloatArray
    keys: IntArray
    places: Indices
    weights: FloatArray
    velocity: FloatArray
    steps: int


def fit_kl(
    points: FloatArray, bins: int, angles: int, mask: BoolArray | None, step: float, run: Run
) -> tuple[IntArray, FloatArray, dict[str, Any]]:
    """Return cells, their masses and the settings chosen, for points in time order.

    Four fits, each without a quarter of the data, start from a broad kernel estimate and advance
    together. The result is their mean at the step where they best predict the quarters left out.
    No point may lie in a cell that `mask` marks as empty. A step costs O(occupied cells).
    """
    axes = points.shape[1]
    data = containing_cells(points, bins)
    near = neighbourhoods(data)
    bandwidth = broad_bandwidth(data, near, bins, step)
    directions = informative_directions(angles, near)
    margin = int(REACH * bandwidth)
    low = np.maximum(data.min(axis=0) - margin, 0)
    high = np.minimum(data.max(axis=0) + margin, bins - 1)
    projectors = make_projectors(directions, low, high)

    keys, held_out = _fold_counts(ravel(data.T, bins))
    places = by_axis(unravel(keys, bins, axes).T)
    sinogram = np.array([project(projectors, places, counts) for counts in held_out])
    knots = _knots(sinogram.sum(axis=0), directions, step)
    # Rounds are too short to send to a cluster, or to merit a progress bar.
    threads = Run(workers=run.workers)
    training = zip(held_out.sum(axis=0) - held_out, sinogram.sum(axis=0) - sinogram, strict=True)
    fits = list(threads.map(_start, (keys, bins, axes, bandwidth, mask), list(training)))
    fits = _best_round(fits, (projectors, knots), keys, held_out, threads)

    alive = np.sort(np.concatenate([fit.keys for fit in fits]), kind="stable")
    alive = alive[np.append(True, np.diff(alive) > 0)]
    weights = np.mean([_masses_at(fit, alive) for fit in fits], axis=0)
    # Projections cannot see a faint halo inside a bend, and it would show as outliers in a run.
    kept = weights >= _FAINT * weights[np.isin(alive, keys)].min()
    return unravel(alive[kept], bins, axes).T.copy(), weights[kept], {"steps": fits[0].steps}


def refinements(
    points: FloatArray, cells: IntArray, weights: FloatArray, bins: int, *, step: float = 0.0
) -> Iterator[FloatArray]:
    """Yield ever closer fits to the projections of `points`, as masses of the same `cells`.

    They start from `weights`, sum to 1 and are not balanced. The caller decides when to stop.
    """
    data = containing_cells(points, bins)
    directions = informative_directions(
        _REFINING_ANGLES * max(data.shape[1] - 1, 1), neighbourhoods(data)
    )
    low = np.minimum(data.min(axis=0), cells.min(axis=0))
    projectors = make_projectors(directions, low, np.maximum(data.max(axis=0), cells.max(axis=0)))
    keys, counts = np.unique(ravel(data.T, bins), return_counts=True)
    sinogram = project(
        projectors, by_axis(unravel(keys, bins, data.shape[1]).T), counts.astype(float)
    )
    knots = _knots(sinogram, directions, step)
    places, weights, velocity = by_axis(cells), weights / weights.sum(), np.zeros(len(cells))
    for number in count():
        em_step(projectors, knots, sinogram, number, places, weights, velocity, _momentum(number))
        if (number + 1) % _STEPS_PER_ROUND == 0:
            yield weights / weights.sum()


def _fold_counts(keys: IntArray) -> tuple[IntArray, FloatArray]:
    """Return the distinct keys, and how often each fold holds each."""
    fold = time_folds(len(keys), _FOLDS, min(STRETCHES_PER_FOLD, len(keys) // _FOLDS))
    distinct, column = np.unique(keys, return_inverse=True)
    table = np.zeros((_FOLDS, len(distinct)))
    np.add.at(table, (fold, column), 1)
    return distinct, table


def _knots(counts: FloatArray, directions: FloatArray, step: float) -> FloatArray:
    bandwidths = local_bandwidths(counts, choose_bandwidths(counts, directions, step / 2))
    return np.cumsum(1 / np.maximum(_KNOT_SPACING * bandwidths, 1), axis=1)


def _momentum(number: int) -> float:
    return min(number / (number + 4), _MOST_MOMENTUM)


def _start(
    shared: tuple[IntArray, int, int, float, BoolArray | None], fold: tuple[FloatArray, FloatArray]
) -> _Fit:
    (keys, bins, axes, bandwidth, mask), (counts, sinogram) = shared, fold
    alive, weights = blur(keys, counts, bins, axes, bandwidth)
    if mask is not None:
        weights[mask.ravel()[alive]] = 0
    places = by_axis(unravel(alive, bins, axes).T)
    return _Fit(sinogram, alive, places, weights / weights.sum(), np.zeros(len(alive)), 0)


def _best_round(
    fits: list[_Fit],
    shared: tuple[Projectors, FloatArray],
    keys: IntArray,
    held_out: FloatArray,
    run: Run,
) -> list[_Fit]:
    """Advance the fits until well past their best held-out likelihood, and return the best."""
    # A point where a fit has no mass costs as much as if one point were spread over all cells.
    floor = 1 / (held_out.sum() * max(len(fit.keys) for fit in fits))
    best, best_score = fits, -np.inf
    while fits[0].steps < min(2 * best[0].steps + _STEPS_PER_ROUND, _MOST_STEPS):
        fits = list(run.map(_advance, shared, fits))
        masses = np.array([_masses_at(fit, keys) for fit in fits])
        # The last term is for the mean of the fits, which rests on more data and bears more steps.
        score = (held_out * np.log(masses + floor)).sum() + np.log(fits[0].steps)
        if score > best_score:
            best, best_score = fits, score
    return best


def _advance(shared: tuple[Projectors, FloatArray], fit: _Fit) -> _Fit:
    alive = fit.weights > _DUST / len(fit.weights)
    keys, weights, velocity = fit.keys[alive], fit.weights[alive], fit.velocity[alive]
    places = np.compress(alive, fit.places, axis=1)
    steps = fit.steps + min(2 + fit.steps // 4, _STEPS_PER_ROUND)
    for number in range(fit.steps, steps):
        em_step(*shared, fit.counts, number, places, weights, velocity, _momentum(number))
    return _Fit(fit.counts, keys, places, weights / weights.sum(), velocity, steps)


def _masses_at(fit: _Fit, keys: IntArray) -> FloatArray:
    at = np.minimum(np.searchsorted(fit.keys, keys), len(fit.keys) - 1)
    return np.asarray(fit.weights[at] * (fit.keys[at] == keys))
