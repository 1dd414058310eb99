"""The answer to "what is the correlation dimension?": a verdict first, then a number."""

from dataclasses import field
from typing import Any, Literal, TypeAlias

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.neighbours.curve import CorrelationSum
from ergodica.results import Result, result

Verdict: TypeAlias = Literal["ok", "no-saturation", "no-scaling", "periodic", "too-short", "uneven"]


@result
class DimensionEstimate(Result):
    """A correlation dimension, or the reason why the data do not support one.

    Lengths are in the data's units. Columns of state vectors are first brought to one spread, the
    root mean square of their standard deviations. The arrays have a row for each of `dims`, with
    NaN where nothing could be fitted. They are evidence for the verdict, and no dimension by
    themselves.

    Attributes:
        verdict: "ok", "no-saturation", "no-scaling", "periodic", "too-short" or "uneven".
        reason: One sentence for a person.
        reason_code: The same for a program, such as "drift"; the manual lists the codes.
        value: The correlation dimension D2; None unless the verdict is "ok".
        interval: Its 95% interval, covering sampling, region, model and embedding dimension.
        region: The smallest and largest radius that `value` rests on.
        noise: The standard deviation of the measurement noise that was taken out of the slopes.
        entropy: The correlation entropy K2 in nats per sample; divide by the sampling interval
            for nats per unit of time. None unless the estimate levelled off.
        saturation_dim: The embedding dimension from which the estimate stops growing.
        method: The estimator's name.
        delay: Samples between a delay vector's coordinates.
        theiler: Pairs this many samples apart, or fewer, were not counted.
        curve: The Euclidean correlation sum, a row for each of `dims`; None if there were too
            few values to count pairs.
        dims: The embedding dimensions that were tried.
        estimates: The estimate at each embedding dimension.
        intervals: Their 95% intervals, as (len(dims), 2).
        regions: The radii that each rests on, as (len(dims), 2).
        slopes: The local slopes that the verdict rests on, those of the Gaussian-kernel correlation
            integral with any noise taken out, as (len(dims), len(slope_radii)).
        slope_errors: Their standard errors.
        slope_radii: The radii that they belong to, rising.
        plateau: The radii over which the slopes of several embeddings are level and alike.
    """

    verdict: Verdict
    reason: str
    reason_code: str = ""
    value: float | None = None
    interval: tuple[float, float] | None = None
    region: tuple[float, float] | None = None
    noise: float | None = None
    entropy: float | None = None
    saturation_dim: int | None = None
    method: str
    delay: int | None = None
    theiler: int | None = None
    curve: CorrelationSum | None = None
    dims: IntArray = field(default_factory=lambda: np.empty(0, dtype=np.int64))
    estimates: FloatArray = field(default_factory=lambda: np.empty(0))
    intervals: FloatArray = field(default_factory=lambda: np.empty((0, 2)))
    regions: FloatArray = field(default_factory=lambda: np.empty((0, 2)))
    slopes: FloatArray | None = None
    slope_errors: FloatArray | None = None
    slope_radii: FloatArray | None = None
    plateau: tuple[float, float] | None = None

    headline = ("verdict", "value", "interval", "reason")
    derived = ("entropy_unit",)
    bulky = ("curve", "slopes", "slope_errors", "slope_radii")

    def table(self) -> dict[str, Any]:
        """Return a row for each embedding dimension."""
        return {
            "dim": self.dims,
            "estimate": self.estimates,
            "interval_low": self.intervals[:, 0],
            "interval_high": self.intervals[:, 1],
            "region_low": self.regions[:, 0],
            "region_high": self.regions[:, 1],
        }

    @property
    def entropy_unit(self) -> str:
        """The unit of `entropy`."""
        return "nats per sample"

    def validate(self) -> None:
        """Raise ValueError unless there is a row for each dimension, and a value only when ok."""
        rows = self.dims.size
        shapes = self.dims.shape, self.estimates.shape, self.intervals.shape, self.regions.shape
        if shapes != ((rows,), (rows,), (rows, 2), (rows, 2)):
            raise ValueError("the estimates do not match the embedding dimensions")
        if self.curve is not None and self.curve.counts.shape[:-1] != (rows,):
            raise ValueError("the curve does not match the embedding dimensions")
        evidence = self.slopes, self.slope_errors, self.slope_radii
        if given := [each.shape for each in evidence if each is not None]:
            size = given[-1][:1]
            if given != [(rows, *size), (rows, *size), size]:
                raise ValueError("the slopes do not match the embedding dimensions and radii")
        answers = self.value, self.interval, self.region
        if any((answer is not None) != (self.verdict == "ok") for answer in answers):
            raise ValueError("a value, interval and region go with the verdict ok, and no other")
