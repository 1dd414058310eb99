"""Recurrence quantification: when a series comes back, and for how long it stays on course."""

from dataclasses import field
from typing import Any

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.checks import MAX_COORDINATES, one_of, positive_number, whole_number
from ergodica.compute.blocks import Run
from ergodica.errors import InputError
from ergodica.measures.inputs import findings_for, samples_of, too_short
from ergodica.measures.recurrence_lines import Lines, count_lines
from ergodica.neighbours.space import METRICS, admissible_pairs, make_space
from ergodica.results import Result, result
from ergodica.series.series import Data, Series
from ergodica.series.values import delay_vectors, standard_columns, vector_times

MAX_RECURRENCE_VALUES = 1_000_000  # the time grows as N², to minutes at this length

# Standard deviations. In three coordinates, 1% of the pairs of white noise recur, and 5 to 20% of a
# smooth signal's; Marwan et al. (2007) advise a few per cent.
_RADIUS = 0.5


@result
class Recurrence(Result):
    """The measures of a recurrence plot. One that is undefined is None, and `reason` says why.

    Attributes:
        rate: The share of the pairs outside the Theiler window that recur. Also `value`.
        determinism: The share of recurrences on diagonal lines of at least `min_line` points.
            It is high for any smooth signal, and does not show that a series is deterministic.
        mean_line, longest_line: The mean length of those lines, and the longest of any, in samples.
        entropy: The Shannon entropy of the lengths of those lines, in nats.
        laminarity: The share of recurrences on vertical lines of at least `min_line` points.
        trapping_time, longest_vertical: The mean length of those, and the longest of any.
        diagonal_lines, vertical_lines: Entry n is the number of lines of n points in the plot.
        image: The plot: the share of the pairs in each of up to 512 × 512 pixels that recur.
        length: The number of times along a side of the plot.
        reason_code: `reason` as a short code, for programs.
    """

    rate: float | None = None
    determinism: float | None = None
    mean_line: float | None = None
    longest_line: int | None = None
    entropy: float | None = None
    laminarity: float | None = None
    trapping_time: float | None = None
    longest_vertical: int | None = None
    reason: str = ""
    diagonal_lines: IntArray = field(default_factory=lambda: np.zeros(1, np.int64))
    vertical_lines: IntArray = field(default_factory=lambda: np.zeros(1, np.int64))
    image: FloatArray = field(default_factory=lambda: np.zeros((0, 0)))
    length: int = 0
    reason_code: str = ""

    headline = ("rate", "determinism", "laminarity", "reason")
    bulky = ("image",)

    @property
    def value(self) -> float | None:
        """The recurrence rate."""
        return self.rate

    def validate(self) -> None:
        """Raise ValueError unless the arrays have the right numbers of axes."""
        if (self.image.ndim, self.diagonal_lines.ndim, self.vertical_lines.ndim) != (2, 1, 1):
            raise ValueError("the plot or its lines have the wrong shape")


def recurrence(
    x: Data,
    *,
    dim: int | None = None,
    delay: int = 1,
    radius: float | None = None,
    metric: str = "euclidean",
    theiler: int = 0,
    min_line: int = 2,
    workers: int | None = None,
    progress: bool = False,
) -> Recurrence:
    """Return the recurrence plot of a series, and its measures (Marwan et al. 2007).

    Times i and j recur if `|i - j| > theiler` and their vectors are closer than `radius`. Diagonal
    lines are stretches that run alike, and vertical lines are times at which the state lingers.
    Every pair is compared, so the time grows as N²; the memory is linear in N.

    Args:
        x: A series or (N, k) state vectors, with NaN for gaps. A gap ends every line.
        dim: The embedding dimension; by default 3 for a series and 1 for state vectors.
        delay: Samples between coordinates.
        radius: In the data's units. By default, each column is standardised and it is 0.5.
        metric: "euclidean" or "max".
        theiler: The band around the main diagonal to leave out; 0 leaves out that diagonal alone.
        min_line: The fewest points that make a line.
        workers: Threads; by default one for each core. The result does not depend on it.
        progress: Show progress bars on a terminal.

    Returns:
        `rate`, `determinism`, `laminarity`, the lengths of the lines and their `entropy`.

    Raises:
        InputError: If there are over a million values, or an option cannot be used.

    Example:
        >>> import ergodica as eg
        >>> found = eg.recurrence([0, 5, 0, 5, 0], dim=1, radius=1)
        >>> found.rate, found.determinism, found.longest_line
        (0.4, 0.75, 3)
    """
    run = Run(workers, None, progress)
    series = Series.of(x)
    if (count := len(series.values)) > MAX_RECURRENCE_VALUES:
        raise InputError(
            f"recurrence compares every pair, and {count:,} values are past its limit of "
            f"{MAX_RECURRENCE_VALUES:,}; use windows"
        )
    dim = (3 if series.columns == 1 else 1) if dim is None else dim
    settings: dict[str, Any] = {
        "dim": whole_number("dim", dim, most=MAX_COORDINATES // series.columns),
        "delay": whole_number("delay", delay),
        "radius": None if radius is None else positive_number("radius", radius),
        "metric": one_of("metric", metric, METRICS),
        "theiler": whole_number("theiler", theiler, least=0),
    }
    min_line = whole_number("min_line", min_line, least=2)
    chosen = {"radius_in_standard_deviations": _RADIUS} if radius is None else {}
    with findings_for(series, settings | chosen | {"min_line": min_line}) as found:
        found |= _measures(*_lines(samples_of(series), run=run, **settings), min_line)
    return Recurrence(**found)


def _lines(
    values: FloatArray,
    dim: int,
    delay: int,
    radius: float | None,
    metric: str,
    theiler: int,
    run: Run,
) -> tuple[Lines, int]:
    """Return the lines, and the number of ordered pairs that could recur."""
    times, present = vector_times(values, dim, delay), np.zeros(len(values), np.uint8)
    present[times] = 1
    if not (pairs := int(admissible_pairs(present, 1, theiler).sum())):
        raise too_short((dim - 1) * delay + theiler + 2)
    if radius is None:
        values = standard_columns(values)[0]
    space = make_space(values, dim, delay, np.array([radius or _RADIUS]), metric)
    points = np.full((len(values) - (dim - 1) * delay, len(space.lags)), np.nan)
    points[times] = delay_vectors(space.values.reshape(values.shape), dim, delay, times)
    threshold = float(np.nextafter(space.thresholds[0], 0))
    return count_lines(points, threshold, space.euclidean, theiler, run), pairs


def _measures(lines: Lines, pairs: int, min_line: int) -> dict[str, Any]:
    diagonal, vertical = 2 * _of_each_length(lines.diagonal), _of_each_length(lines.vertical)
    recurrences, widths = int(lines.vertical.sum()), np.bincount(lines.pixel)
    image = np.add(lines.image, lines.image.T, dtype=np.float64)
    image /= widths
    image /= widths[:, None]
    found: dict[str, Any] = {
        "rate": recurrences / pairs,
        "diagonal_lines": diagonal,
        "vertical_lines": vertical,
        "image": image,
        "length": len(lines.pixel),
    }
    if not recurrences:
        reason = "No two times recur; it needs more values or a larger radius."
        return found | {"reason": reason, "reason_code": "no-matches"}
    kinds = (
        ("diagonal", diagonal, "determinism", "mean_line", "longest_line"),
        ("vertical", vertical, "laminarity", "trapping_time", "longest_vertical"),
    )
    for kind, counts, share, mean, longest in kinds:
        points, number = (counts * np.arange(len(counts)))[min_line:].sum(), counts[min_line:].sum()
        found[share], found[longest] = int(points) / recurrences, len(counts) - 1
        if number:
            found[mean] = float(points / number)
        else:
            found.setdefault("reason", f"No {kind} line has {min_line} points.")
            found["reason_code"] = "no-lines"
    if len(long := diagonal[min_line:][diagonal[min_line:] > 0]):
        found["entropy"] = float((long * np.log(long.sum() / long)).sum() / long.sum())
    return found


def _of_each_length(at_least: IntArray) -> IntArray:
    """Turn the numbers of lines of n points or more into those of exactly n."""
    counts = at_least[1 : np.count_nonzero(at_least) + 1]
    return np.append(0, counts - np.append(counts[1:], 0)[: len(counts)])
