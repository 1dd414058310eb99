"""The estimated density: masses on the occupied cells of a grid."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.checks import MAX_CELLS, MAX_MEMORY
from ergodica.errors import InputError
from ergodica.models.model import Model
from ergodica.results import Result, plain, result
from ergodica.series.series import Series

_MOST_LISTED_CELLS = 100_000


@result
class Density(Result):
    """The joint law of `order + 1` values `delay` samples apart, or the law of a state vector.

    Attributes:
        edges: Cell edges in the data's units: (bins + 1,), the same on every axis, or
            (k, bins + 1) for state vectors. Cells are equal when `bins` or `bounds` was given.
        cells: (n, axes) indices of the occupied cells, in lexicographic order. Axes run from the
            oldest value to the newest.
        weights: (n,) masses of those cells, positive and summing to 1.
        order: How many past values the next one depends on; 0 for state vectors.
        delay: Samples between successive values. One step of the model is this long.
        invariant: Whether the first and the last `order` values have the same law.
        method: The name of the estimator.
        data: The series behind the estimate, (N,) or (N, k), with NaN for gaps.
        closed_classes: How many sets of states the chain never leaves. With more than one there
            is no single long-run law, and each set's mass is merely its share of the data.
        model: The continuous law that the default method drew on these cells, which gives the
            forecasts, runs and scores. None for tomography and for state vectors.
    """

    edges: FloatArray
    cells: IntArray
    weights: FloatArray
    order: int
    delay: int
    invariant: bool
    method: str
    data: FloatArray
    closed_classes: int = 1
    model: Model | None = None

    headline = ("order", "delay", "bins", "method", "invariant")
    derived = ("bins",)
    bulky = ("data", "cells", "weights", "model")

    def table(self) -> dict[str, Any]:
        """Return a row for each occupied cell: its edges on each axis, from 1, and its mass."""
        table: dict[str, Any] = {}
        for axis, cells in enumerate(self.cells.T):
            edges = self.edges if self.order else self.edges[axis]
            table |= {f"low_{axis + 1}": edges[cells], f"high_{axis + 1}": edges[cells + 1]}
        return table | {"mass": self.weights}

    def to_dict(self) -> dict[str, Any]:
        """Return the fields as JSON values, with the marginal and, if it is small, the mass."""
        axes = self.cells.shape[1]
        marginal = self.marginal() if self.order else [self.marginal(k) for k in range(axes)]
        mass = self.mass if self.bins**axes <= _MOST_LISTED_CELLS else None
        return {**super().to_dict(), "marginal": plain(marginal), "mass": plain(mass)}

    def validate(self) -> None:
        """Raise `ValueError` if the fields contradict each other."""
        edges, cells, weights = self.edges, self.cells, self.weights
        if self.order < 0 or self.delay < 1 or edges.ndim != (1 if self.order else 2):
            raise ValueError("the order, the delay and the edges disagree")
        if self.bins < 1 or not (
            np.isfinite(edges).all() and (edges[..., 1:] > edges[..., :-1]).all()
        ):
            raise ValueError("the edges must be finite and rising")
        axes = self.order + 1 if self.order else len(edges)
        if weights.ndim != 1 or cells.shape != (len(weights), axes) or cells.size == 0:
            raise ValueError("the cells must have a row for each weight and a column for each axis")
        if cells.min() < 0 or cells.max() >= self.bins:
            raise ValueError("a cell lies outside the grid")
        changes = np.diff(cells, axis=0)
        if not (np.take_along_axis(changes, (changes != 0).argmax(axis=1)[:, None], 1) > 0).all():
            raise ValueError("the cells must be distinct and in order")
        if not (((weights > 0) & (weights <= 1 + 1e-9)).all() and abs(weights.sum() - 1) < 1e-6):
            raise ValueError("the weights must be positive and sum to 1")
        columns = () if self.order else (axes,)
        if self.data.ndim == 0 or self.data.shape[1:] != columns or np.isinf(self.data).any():
            raise ValueError("the data must be a series with a column for each set of edges")
        if self.order * self.delay > len(self.data) + 2 * MAX_MEMORY:
            raise ValueError("a past cannot be longer than the data")
        if self.model is not None and (self.model.channels != 1 or not self.order):
            raise ValueError("only the density of one series has a model")

    @property
    def bins(self) -> int:
        """The number of cells along each axis."""
        return int(self.edges.shape[-1]) - 1

    @cached_property
    def mass(self) -> FloatArray:
        """The mass of every cell, as a dense array with one axis for each value."""
        shape = (self.bins,) * self.cells.shape[1]
        if self.bins ** len(shape) > MAX_CELLS:
            raise InputError(
                f"a dense grid of shape {shape} is past the limit of {MAX_CELLS:,} cells; "
                "use .cells and .weights"
            )
        mass = np.zeros(shape)
        mass[tuple(self.cells.T)] = self.weights
        mass.flags.writeable = False
        return mass

    @cached_property
    def chain(self) -> Model:
        """The Markov chain on the cells, as a model whose step is `delay` samples."""
        from ergodica.density.walk import chain_model

        return chain_model(self)

    def as_model(self) -> Model:
        """Return the law that gives its forecasts, runs and scores: `model`, or else `chain`."""
        return self._stepped or self.chain

    def refit(self, series: Series) -> Model:
        """Return the law of a density of another series, estimated as this one was."""
        from ergodica.density.estimate import refit

        return refit(self, series).as_model()

    @cached_property
    def _stepped(self) -> Model | None:
        steps = {"delay": self.delay, "edges": self.edges, "closed_classes": self.closed_classes}
        return self.model and replace(self.model, **steps)  # type: ignore[arg-type]

    def marginal(self, axis: int = -1) -> FloatArray:
        """Return the (bins,) masses of one value alone; by default the newest."""
        return np.bincount(self.cells[:, axis], self.weights, self.bins).astype(np.float64)
