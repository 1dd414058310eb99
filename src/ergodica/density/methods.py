"""Lay out the cells for each method, run it, and keep the classes that the data support."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ergodica.arrays import FloatArray, IntArray, ravel
from ergodica.compute.blocks import Run
from ergodica.density.cells import Masses
from ergodica.density.grid import (
    Grid,
    blur,
    default_bins,
    most_bins,
    natural_grid,
    spaced_grid,
    working_grid,
)
from ergodica.density.invariance import balance, closed_classes
from ergodica.density.joint import chain_masses, product_masses
from ergodica.density.regimes import NO_RETURN
from ergodica.density.request import Request
from ergodica.density.tomography.reconstruction import Tomography, reconstruct
from ergodica.errors import InputError
from ergodica.models.markov.axis import Axis
from ergodica.models.markov.candidates import Stack, fit_stack
from ergodica.models.markov.mixture import MarkovMixture
from ergodica.models.markov.order import HIGHEST_CHOSEN, fit_delay_vectors
from ergodica.series.transforms import PLAIN

_LEAST_CLASS = 0.02  # of the heaviest one's mass
_GREAT_BLUR = 2.0  # nats a value; rounding to cells then outweighs the noise
_LEAST_RECURRENT = 0.5  # of the data
_TOMOGRAPHY_MARGIN = 0.04  # stands for the noise level, as a share of the range
_PROGRAM_CELLS = 2500  # the paper's 50 × 50
_KL_BINS, _KL_CELLS = 96, 600_000  # in a plane, and in all
_KINDS = {
    "linear": "linear autoregression",
    "regression": "nonlinear regression",
    "two branches": "two-valued regression",
    "flat experts": "Gaussian mixture",
    "curved experts": "mixture of quadratic regressions",
    "counts": "transition counts",
}


@dataclass(frozen=True)
class Estimate:
    """Masses in the data's units, and what the method reports."""

    masses: Masses
    settings: dict[str, Any]
    closed_classes: int = 1
    mixture: MarkovMixture | None = None
    notes: tuple[str, ...] = ()


def by_default_method(
    parts: Sequence[Axis], levels: FloatArray, order: int, delay: int, request: Request, run: Run
) -> Estimate:
    """Estimate each of the parts that `levels` separate on its own, and join them."""
    fits = [fit_delay_vectors(part, part.vectors(order, delay), run) for part in parts]
    most = max(most_bins(order + 1) // len(fits) - (len(fits) > 1), 2)
    grids = [natural_grid(fit, most) for fit in fits]
    stated = None
    if request.equal_cells:
        ends = (parts[0].original(grids[0].edges[:1]), parts[-1].original(grids[-1].edges[-1:]))
        bins = sum(grid.bins for grid in grids)
        if request.bounds is not None:
            # Wider bounds get more cells, so that the data are still resolved.
            widening = max(float(np.ptp(request.bounds) / np.ptp(ends)), 1)
            bins = int(min(bins * widening, most_bins(order + 1)))
        stated = _stated_edges(request, 0, np.concatenate(ends), bins)
        grids = [
            working_grid(part, part.standard(stated), grid, order + 1)
            for part, grid in zip(parts, grids, strict=True)
        ]
    blurred = any(blur(fit, grid) > _GREAT_BLUR for fit, grid in zip(fits, grids, strict=True))
    limits = np.concatenate(([-np.inf], levels, [np.inf]))
    edges, cells, weights, filled, classes = np.empty(0), [], [], [], 0
    for k, (fit, grid) in enumerate(zip(fits, grids, strict=True)):
        grid = _confined(grid, fit.axis, limits[k : k + 2])
        filled.append(chain_masses(fit, grid, request.equal_cells, blurred, run))
        own, masses, count = _recurrent(
            filled[k].cells, filled[k].masses, grid.cell(fit.points), grid.bins, request
        )
        cells.append(own + len(edges))
        weights.append(masses * fit.points.shape[1])
        edges = np.append(edges, fit.axis.original(grid.edges))
        classes += count
    total = sum(fit.points.shape[1] for fit in fits)
    joined = Masses([edges] * (order + 1), np.vstack(cells), np.concatenate(weights) / total)
    if stated is not None:
        joined = joined.regridded([stated] * (order + 1))
    mixture = MarkovMixture.of(fits, levels, delay)
    largest = int(np.argmax([fit.points.shape[1] for fit in fits]))
    notes = filled[largest].notes
    if order > HIGHEST_CHOSEN and blurred:
        notes += (
            f"At order {order} the cells are too coarse for the model, so the chain on them is "
            "noisier than the data. Forecasts, runs and scores come from the model itself.",
        )
    return Estimate(joined, _report(fits[largest], filled[largest].steps), classes, mixture, notes)


def by_tomography(
    parts: Sequence[Axis], levels: FloatArray, order: int, delay: int, request: Request, run: Run
) -> Estimate:
    """Reconstruct the density of all parts at once, and cut the moves between them."""
    assert request.tomography is not None
    edges = _tomography_edges(parts, 0, order + 1, request, request.tomography)
    places = [Grid(part.standard(edges)).coordinate(part.vectors(order, delay)) for part in parts]
    points, bins = np.hstack(places).T.copy(), len(edges) - 1
    step = max(part.step * part.scale for part in parts) / float(np.median(np.diff(edges)))
    cells, weights, settings = reconstruct(
        points, bins, request.tomography, invariant=request.invariant, step=step, run=run
    )
    sides = np.searchsorted(levels, edges[:-1] / 2 + edges[1:] / 2)[cells]
    within = (sides == sides[:, :1]).all(axis=1)
    cells, weights, classes = _recurrent(
        cells[within], weights[within], points.T.astype(np.int64), bins, request
    )
    return Estimate(Masses([edges] * (order + 1), cells, weights), settings, classes)


def of_states(axes: Sequence[Axis], request: Request, run: Run) -> Estimate:
    """Estimate the density of state vectors, by either method."""
    points = np.array([axis.values[~np.isnan(axis.values)] for axis in axes])
    if (options := request.tomography) is not None:
        edges = [_tomography_edges([a], k, len(axes), request, options) for k, a in enumerate(axes)]
        grids = [Grid(a.standard(own), step=a.step) for a, own in zip(axes, edges, strict=True)]
        places = np.column_stack(list(map(Grid.coordinate, grids, points)))
        step = max(grid.cells_per_step for grid in grids)
        cells, weights, settings = reconstruct(
            places, grids[0].bins, options, invariant=False, step=step, run=run
        )
        return Estimate(Masses(edges, cells, weights), settings)
    # The law of each coordinate, given the coordinates before it.
    warps = tuple(axis.warp for axis in axes)
    fits = [
        fit_stack(points[: k + 1], warps[: k + 1], axis, run, series=False)
        for k, axis in enumerate(axes)
    ]
    bins = max(default_bins(fit, len(axes)) for fit in fits)
    grids = [spaced_grid(fit.axis, fit.warps[-1], fit.noise, bins) for fit in fits]
    stated = []
    if request.equal_cells:
        for k, axis in enumerate(axes):
            stated.append(_stated_edges(request, k, axis.original(grids[k].edges[[0, -1]]), bins))
            grids[k] = working_grid(axis, axis.standard(stated[k]), grids[k], len(axes))
    cells, weights, steps, notes = product_masses(fits, grids, run)
    edges = [axis.original(grid.edges) for axis, grid in zip(axes, grids, strict=True)]
    masses = Masses(edges, cells[weights > 0], weights[weights > 0])
    settings = _report(fits[-1], steps)
    return Estimate(masses.regridded(stated) if stated else masses, settings, notes=notes)


def _stated_edges(request: Request, column: int, bounds: FloatArray, bins: int) -> FloatArray:
    """Return equal cells, with the default `bounds` or `bins` for whichever was not stated."""
    low, high = bounds if request.bounds is None else request.bounds[column]
    return np.linspace(low, high, (request.bins or bins) + 1)


def _tomography_edges(
    parts: Sequence[Axis], column: int, axes: int, request: Request, options: Tomography
) -> FloatArray:
    bins = round(_PROGRAM_CELLS ** (1 / axes))
    if options.misfit == "kl":
        bins = min(_KL_BINS // (axes - 1), int(_KL_CELLS ** (1 / axes)))
    equal = request.equal_cells or options.misfit != "kl" or len(parts) > 1
    warp = PLAIN if equal else parts[0].warp
    grids = []
    for part in parts:
        noise = _TOMOGRAPHY_MARGIN * float(np.ptp(warp(np.array([part.low, part.high]))))
        grids.append(part.original(spaced_grid(part, warp, noise, bins).edges))
    if equal:
        return _stated_edges(request, column, np.array([grids[0][0], grids[-1][-1]]), bins)
    return grids[0]


def _confined(grid: Grid, axis: Axis, limits: FloatArray) -> Grid:
    """Return the grid cut off short of the levels that part it from its neighbours."""
    low, high = axis.standard(limits)
    # Half of the way back, so that an empty cell lies between neighbours.
    low, high = (low + max(axis.low, low)) / 2, (high + min(axis.high, high)) / 2
    return Grid(np.unique(np.clip(grid.edges, low, high)), grid.reflects, grid.step)


def _recurrent(
    cells: IntArray, weights: FloatArray, seen: IntArray, bins: int, request: Request
) -> tuple[IntArray, FloatArray, int]:
    """Return the cells and masses of the classes that hold data, balanced, and their number.

    Args:
        seen: The (axes, n) cells of the data.
    """
    cells, weights = cells[weights > 0], weights[weights > 0]
    labels = closed_classes(cells, bins) + 1
    pasts, pasts_seen = ravel(cells.T[:-1], bins), ravel(seen[:-1], bins)
    visited = np.isin(pasts, pasts_seen)
    masses = np.bincount(labels, weights) * (np.bincount(labels, visited) > 0)
    masses[0] = 0
    real = masses > _LEAST_CLASS * masses.max()
    if request.invariant:
        if np.isin(pasts_seen, pasts[real[labels]]).mean() < _LEAST_RECURRENT:
            raise InputError(NO_RETURN)
        weights = balance(cells, weights * real[labels], bins)
    return cells[weights > 0], weights[weights > 0] / weights.sum(), max(int(real.sum()), 1)


def _report(stack: Stack, steps: int) -> dict[str, Any]:
    """Return the weights, the held-out score and the refining steps, as plain values."""
    weights: dict[str, float] = {}
    for member in sorted(stack.entries, key=lambda member: -member.weight):
        name = member.name + (" (warped)" if member.warps[-1] != PLAIN else "")
        weights[name] = weights.get(name, 0.0) + member.weight
    shares = [f"{_in_words(name)} ({w:.0%})" for name, w in weights.items()]
    chosen = f"Models chosen by how well they predict held-out data: {', '.join(shares)}."
    return {
        "weights": weights,
        "held_out_score": float(stack.scores.mean() - np.log(stack.axis.scale)),
        "tomography_steps": steps,
        "description": chosen + " Tomographic refinement then improved on them." * (steps > 0),
    }


def _in_words(name: str) -> str:
    kind, _, noise = name.removesuffix(" (warped)").partition(", ")
    scale = " of transformed values" * name.endswith("(warped)")
    return _KINDS[kind] + scale + f" with {noise}" * bool(noise)
