"""What an estimator of the correlation dimension is given, and what it gives back.

An estimator is a frozen dataclass of its options with a `name` and a `fit` method. It sees one
cloud of points at a time. Screening, embedding, units and the verdict are done for it.
"""

from dataclasses import dataclass
from typing import ClassVar, Protocol, runtime_checkable

from ergodica.arrays import FloatArray, IntArray
from ergodica.compute.blocks import Run
from ergodica.dimension.departures import Source
from ergodica.dimension.distances import Distances
from ergodica.dimension.slopes import Slopes
from ergodica.series.values import vector_times

ERRORS_IN_95 = 2.1  # a little over 1.96, as the errors are estimates themselves


@dataclass(frozen=True)
class Fit:
    """The dimension of one cloud of points. Lengths are in the cloud's standard units.

    Attributes:
        value: The estimate.
        error: Its standard error.
        region: The smallest and largest radius that it rests on.
        noise: The standard deviation of measurement noise that was corrected for, if any.
        offset: How far the middle of the interval lies above `value`.
    """

    value: float
    error: float
    region: tuple[float, float]
    noise: float | None = None
    offset: float = 0.0

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval."""
        middle, reach = self.value + self.offset, ERRORS_IN_95 * self.error
        return middle - reach, middle + reach


@dataclass(frozen=True)
class Cloud:
    """The delay vectors of one embedding dimension, scaled to unit standard deviation.

    Attributes:
        series: The (N, k) standardised series, with NaN for gaps.
        dim: The embedding dimension; the points have `dim * k` coordinates.
        delay: Samples between a vector's coordinates.
        theiler: Pairs this close in time, or closer, are not counted.
        step: The rounding step, or 0. No fit may use smaller radii.
        region: The radii that the caller asked to fit over, if any.
        distances: The distribution of Euclidean pair distances, already counted.
        slopes: The local slopes of the Gaussian-kernel correlation integral.
        run: Where any further counting runs.
        noise: The standard deviation of measurement noise and rounding, the same for every `dim`.
        source: What made the points.
        scaling: `Auto`'s fit, for methods that need a scaling region. The verdict rests on it.
    """

    series: FloatArray
    dim: int
    delay: int
    theiler: int
    step: float
    region: tuple[float, float] | None
    distances: Distances
    slopes: Slopes
    run: Run
    noise: float = 0.0
    source: Source = Source.POINTS
    scaling: Fit | None = None

    @property
    def coordinates(self) -> int:
        """The number of coordinates of a point."""
        return self.dim * int(self.series.shape[1])

    def times(self) -> IntArray:
        """Return the row of `series` at which each point starts."""
        return vector_times(self.series, self.dim, self.delay)


@runtime_checkable
class Method(Protocol):
    """An estimator with its options."""

    name: ClassVar[str]

    def fit(self, cloud: Cloud) -> Fit | None:
        """Return the cloud's dimension, or None if this method finds no range to fit."""
