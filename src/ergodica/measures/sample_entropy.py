"""Sample entropy: how seldom stretches that match go on matching."""

import math
from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np

from ergodica.arrays import FloatArray, IntArray, stretches
from ergodica.checks import MAX_COORDINATES, positive_number, whole_number, whole_numbers
from ergodica.compute.blocks import Run
from ergodica.measures.inputs import Measured, UndefinedError, findings_for, samples_of, too_short
from ergodica.neighbours.exact import count_exactly
from ergodica.neighbours.space import gap_free_dims, make_space
from ergodica.results import Result, result
from ergodica.series.series import Data, Series
from ergodica.series.values import standardise

MAX_SCALES = 1000


@result
class SampleEntropy(Measured, Result):
    """Sample entropy, at one scale of time or several.

    Attributes:
        value: In nats, at the first of `scales`; None if it is undefined.
        reason: Why `value`, or the first of `values` that is NaN, is undefined; or "".
        reason_code: The same as a short code, for programs.
        scales: How many samples were averaged into one.
        values: The entropy at each scale.
        matches: (scales, 2): the pairs that match over `dim` values, and over one more.
    """

    scales: IntArray
    values: FloatArray
    matches: IntArray

    def table(self) -> dict[str, Any]:
        """Return a row for each scale."""
        return {"scale": self.scales, "value": self.values}

    def validate(self) -> None:
        """Raise ValueError unless there is a row for each scale."""
        rows = self.scales.size
        shapes = self.scales.shape, self.values.shape, self.matches.shape
        if shapes != ((rows,), (rows,), (rows, 2)):
            raise ValueError("the entropies do not match the scales")


def sample_entropy(
    x: Data,
    dim: int = 2,
    tolerance: float = 0.2,
    *,
    delay: int = 1,
    scales: int | Iterable[int] = 1,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = False,
) -> SampleEntropy:
    """Return the sample entropy ln(B / A) of Richman and Moorman (2000).

    Two stretches match if no pair of their values differs by more than the tolerance. Among the
    stretches of `dim` values that have a next value, B pairs match, and A of those match in the
    next value too. It is low for a regular series, and about 2.2 for normal white noise.

    Args:
        x: A scalar series, with NaN for gaps. No stretch spans one.
        dim: The length m of a stretch.
        tolerance: In standard deviations of `x`.
        delay: Samples between the values of a stretch.
        scales: For multiscale entropy (Costa, Goldberger and Peng 2002): the largest scale, or a
            list. At scale s, blocks of s samples are averaged first; the tolerance stays the same.
        workers: Threads; by default one for each core. The result does not depend on it.
        executor: A `concurrent.futures` executor or a Dask client to run on instead.
        progress: Show progress bars on a terminal.

    Returns:
        `value` in nats, or None with a `reason`; and `values`, with NaN where it is undefined.

    Raises:
        InputError: If the data are not one column of numbers, or an option cannot be used.

    Example:
        >>> import ergodica as eg
        >>> eg.sample_entropy([1, 2, 3, 1, 2, 3, 1, 2, 3]).value
        0.0
    """
    run = Run(workers, executor, progress)
    series = Series.of_one_column(x)
    dim = whole_number("dim", dim, most=MAX_COORDINATES - 1)
    tolerance, delay = positive_number("tolerance", tolerance), whole_number("delay", delay)
    if isinstance(scales, Integral):
        scales = range(1, whole_number("scales", scales, most=MAX_SCALES) + 1)
    sizes = whole_numbers("scales", scales, longest=MAX_SCALES)

    values, matches = np.full(len(sizes), np.nan), np.zeros((len(sizes), 2), np.int64)
    with findings_for(series, {"dim": dim, "tolerance": tolerance, "delay": delay}) as found:
        scores, failures = standardise(samples_of(series))[0], []
        for row, size in enumerate(sizes):
            try:
                matches[row] = _matches(_averaged(scores, size), dim, delay, tolerance, size, run)
                values[row] = _entropy(int(matches[row, 0]), int(matches[row, 1]), dim)
            except UndefinedError as error:
                reason = f"At scale {size}: " * (size > 1) + str(error)
                failures.append(UndefinedError(error.code, reason))
        found["value"] = None if math.isnan(values[0]) else float(values[0])
        if failures:
            raise failures[0]
    return SampleEntropy(scales=np.array(sizes), values=values, matches=matches, **found)


def _averaged(scores: FloatArray, size: int) -> FloatArray:
    """The means of successive blocks of each unbroken stretch, with a gap after each stretch."""
    if size == 1:
        return scores
    parts = [scores[stretch, 0] for stretch in stretches(scores[:, 0])]
    means = [part[: len(part) // size * size].reshape(-1, size).mean(axis=1) for part in parts]
    return np.concatenate([np.append(part, np.nan) for part in means])[:, None]


def _matches(
    scores: FloatArray, dim: int, delay: int, tolerance: float, size: int, run: Run
) -> IntArray:
    # Both counts are over the stretches that have a next value.
    reach = 2 * gap_free_dims(scores, np.array([dim + 1]), delay)
    if np.count_nonzero(reach) < 2:
        raise too_short((dim * delay + 2) * size)
    space = make_space(scores, dim + 1, delay, np.nextafter([tolerance], np.inf), "max")
    return count_exactly(space, np.array([dim, dim + 1]), reach, 0, run)[:, 0]


def _entropy(shorter: int, longer: int, dim: int) -> float:
    if not longer:
        raise UndefinedError(
            "no-matches",
            f"No two stretches of {dim + (shorter > 0)} values match; "
            "it needs more values or a wider tolerance.",
        )
    return math.log(shorter / longer)
