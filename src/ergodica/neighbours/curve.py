"""The correlation sum C(r): the share of pairs of points that are closer than r."""

import math
from collections.abc import Iterable
from itertools import islice
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import ArrayLike

from ergodica.arrays import FloatArray, IntArray
from ergodica.checks import MAX_COORDINATES, MAX_VALUES, one_of, real_number, whole_number
from ergodica.compute.blocks import Run
from ergodica.errors import InputError, TooShortError
from ergodica.neighbours.exact import count_exactly
from ergodica.neighbours.sampling import sample_shells
from ergodica.neighbours.space import METRICS, admissible_pairs, gap_free_dims, make_space
from ergodica.results import Result, result
from ergodica.series.series import Data, Series

MAX_RADII = 100_000
MAX_TREE_VALUES = 4 * MAX_VALUES  # points times coordinates; a tree holds them in float32

# An exact count handles this many pairs in the time that sampling takes for each that it needs.
_SAMPLING_OVERHEAD = 200


@result
class CorrelationSum(Result):
    """C(r) at each radius; with several embedding dimensions, a row for each.

    Attributes:
        radii: The radii, in the data's units and in the order given.
        counts: The pairs closer than each radius; estimates where `errors` is above zero.
        pairs: The pairs at any distance; an array if there are several dimensions.
        dims: The embedding dimension of each row.
        errors: The relative standard error that sampling adds to each count; None if not asked for.
    """

    radii: FloatArray
    counts: IntArray
    pairs: int | IntArray
    dims: tuple[int, ...]
    errors: FloatArray | None = None

    headline = ("dims", "radii", "pairs")
    derived = ("values",)

    def table(self) -> dict[str, Any]:
        """Return a row for each embedding dimension and radius."""
        return {
            "dim": np.repeat(self.dims, len(self.radii)),
            "radius": np.tile(self.radii, len(self.dims)),
            "count": self.counts.ravel(),
            "value": self.values.ravel(),
            "slope": self.slopes.ravel(),
        }

    @property
    def values(self) -> FloatArray:
        """C(r), which is `counts / pairs`."""
        values: FloatArray = self.counts / np.expand_dims(self.pairs, -1)
        return values

    @property
    def slopes(self) -> FloatArray:
        """d ln C / d ln r at each radius, between its neighbours; NaN where there are no pairs."""
        radii, first, place = np.unique(self.radii, return_index=True, return_inverse=True)
        usable = np.flatnonzero((radii > 0) & np.isfinite(radii))
        slopes = np.full((*self.counts.shape[:-1], len(radii)), np.nan)
        if len(usable) > 1:
            counts = self.counts[..., first[usable]]
            rise = np.gradient(np.log(np.where(counts > 0, counts, np.nan)), axis=-1)
            with np.errstate(divide="ignore", invalid="ignore"):
                slopes[..., usable] = rise / np.gradient(np.log(radii[usable]))
        return slopes[..., place]

    def validate(self) -> None:
        """Raise ValueError unless the arrays fit each other."""
        rows = np.shape(self.pairs)
        if self.radii.ndim != 1 or self.counts.shape != (*rows, len(self.radii)):
            raise ValueError("the counts do not match the radii")
        if len(self.dims) != np.size(self.pairs) or np.any(np.less(self.pairs, 1)):
            raise ValueError("each dimension must have pairs")


def correlation_sum(
    data: Data,
    radii: ArrayLike | None = None,
    *,
    dim: int | Iterable[int] = 1,
    delay: int = 1,
    theiler: int = 0,
    metric: str = "euclidean",
    precision: float | None = None,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = False,
) -> CorrelationSum:
    """Count the pairs of points i < j with `j - i > theiler` and distance below each radius.

    This is the correlation sum of Grassberger and Procaccia (1983), with Theiler's (1986) window.
    Counts are exact, ties and duplicates included. Memory is linear in N. Time is near N log N for
    small radii and up to N² over all radii; with `precision` it is near-linear at every radius,
    unless the points fill many coordinates and some radii hold almost no pairs.

    Args:
        data: A series, or (N, k) state vectors, with NaN for gaps.
        radii: Radii from 0 to infinity, in any order. By default 64, log-spaced over five decades
            up to one that holds every pair in any embedding dimension.
        dim: The embedding dimension, or several for a row each.
        delay: Samples between the coordinates of a delay vector.
        theiler: Pairs this many samples apart, or fewer, are left out. Gaps count as time.
        metric: "euclidean" or "max".
        precision: Allows sampling, to at most this relative standard error of each C(r).
        workers: Threads; by default one for each core. The result does not depend on it.
        executor: A `concurrent.futures` executor or a Dask client to run on instead.
        progress: Show progress bars on a terminal.

    Returns:
        A `CorrelationSum`: `counts`, `pairs`, their ratio `values`, and the local `slopes`.

    Raises:
        TooShortError: If there is not one pair outside the Theiler window.
        InputError: If the data or an option cannot be used.

    Example:
        >>> import ergodica as eg
        >>> eg.correlation_sum([0, 1, 3], [0.5, 1, 1.5, 4]).counts.tolist()
        [0, 0, 1, 3]
    """
    run = Run(workers, executor, progress)
    source = Series.of(data)
    series = source.values
    dims, several = listed_dims(dim, series.shape[1]), _is_several(dim)
    if max(dims) > 1:
        source.require_even()
    if series.size * max(dims) > MAX_TREE_VALUES:
        raise InputError(
            f"the embedding would hold {series.size * max(dims):,} values; "
            f"the limit is {MAX_TREE_VALUES:,}"
        )
    delay = whole_number("delay", delay)
    theiler = whole_number("theiler", theiler, least=0)
    metric = one_of("metric", metric, METRICS)
    if precision is not None:
        precision = real_number("precision", precision, least=1e-12, most=1)

    ascending, row_of = np.unique(dims, return_inverse=True)
    reach = gap_free_dims(series, ascending, delay)
    pairs = admissible_pairs(reach, len(ascending), theiler)[:, 0] // 2
    if not pairs[-1]:
        needed = (max(dims) - 1) * delay + theiler + 2
        raise TooShortError(
            f"dim={max(dims)}, delay={delay} and theiler={theiler} need {needed:,} values "
            "without a gap for one pair"
        )
    asked = _default_radii(series, metric) if radii is None else _checked_radii(radii)
    # Column 0 stands for radius 0, which holds no pairs.
    distinct, column_of = np.unique(np.append(asked, [0, np.inf]), return_inverse=True)
    counts = np.zeros((len(ascending), len(distinct)), np.int64)
    errors = np.zeros(counts.shape)
    counts[:, -1] = pairs
    if len(inner := distinct[1:-1]):
        if precision is None or pairs[0] * precision**2 < _SAMPLING_OVERHEAD:
            space = make_space(series, max(dims), delay, inner, metric)
            counts[:, 1:-1] = count_exactly(space, ascending, reach, theiler, run)
        else:
            shells = sample_shells(
                series,
                ascending,
                inner,
                delay=delay,
                theiler=theiler,
                metric=metric,
                enough=precision**-2,
                run=run,
            )
            counts[:, 1:-1], errors[:, 1:-1] = shells.cumulative()

    chosen = (row_of[:, None] if several else 0, column_of[:-2])
    return CorrelationSum(
        radii=asked,
        counts=counts[chosen],
        pairs=pairs[row_of] if several else int(pairs[0]),
        dims=dims,
        errors=None if precision is None else errors[chosen],
        settings={
            "dim": dims if several else dims[0],
            "delay": delay,
            "theiler": theiler,
            "metric": metric,
            "precision": precision,
        },
        notes=source.omissions,
    )


def listed_dims(dim: int | Iterable[int], columns: int) -> tuple[int, ...]:
    """Return the embedding dimensions that a `dim` option names, in its order."""
    given = islice(dim, MAX_COORDINATES + 1) if _is_several(dim) else [dim]
    dims = tuple(whole_number("dim", one, most=MAX_COORDINATES // columns) for one in given)
    if not 1 <= len(dims) <= MAX_COORDINATES:
        raise InputError(f"dim must hold from 1 to {MAX_COORDINATES} embedding dimensions")
    return dims


def _is_several(dim: object) -> TypeGuard[Iterable[object]]:
    return isinstance(dim, Iterable) and not isinstance(dim, str) and getattr(dim, "ndim", 1) > 0


def _checked_radii(given: ArrayLike) -> FloatArray:
    try:
        radii = np.atleast_1d(np.asarray(given).astype(np.float64, casting="same_kind"))
    except (TypeError, ValueError):
        raise InputError("radii must be real numbers") from None
    if radii.ndim != 1 or not 1 <= len(radii) <= MAX_RADII:
        raise InputError(f"radii must be a list of 1 to {MAX_RADII:,} numbers")
    if not (radii >= 0).all():
        raise InputError(f"radii must be 0 or more, not {radii[~(radii >= 0)][0]:g}")
    return radii


def _default_radii(series: FloatArray, metric: str) -> FloatArray:
    """Return radii that do not depend on the embedding, so that rows of any dimension compare."""
    half_range = float((np.nanmax(series, axis=0) / 2 - np.nanmin(series, axis=0) / 2).max())
    if half_range == 0:
        raise InputError("the data are constant, so they set no scale for the radii")
    widest = 2 * math.sqrt(MAX_COORDINATES) if metric == "euclidean" else 2
    top = min(1.001 * widest * half_range, float(np.finfo(np.float64).max))
    return top * np.logspace(-5, 0, 64)
