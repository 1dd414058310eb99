"""What a fitted law of the next sample must do, and what it may."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple, Protocol

import numpy as np
from scipy.special import ndtri

from ergodica.arrays import FloatArray, IntArray
from ergodica.models.normals import Normals
from ergodica.models.support import Support
from ergodica.results import Stored
from ergodica.series.transforms import PLAIN, Warp

_KERNEL_DRAWS = 64  # their estimate of a normal density is within 0.02 nats of it


class Shocks(NamedTuple):
    """The randomness of some paths: two independent (origins, paths, steps, channels) arrays."""

    uniforms: FloatArray
    normals: FloatArray

    @staticmethod
    def random(shape: tuple[int, ...], generator: np.random.Generator) -> "Shocks":
        """Return independent shocks. With more steps of one path, the first are the same."""
        first, second = generator.spawn(2)
        return Shocks(first.random(shape), second.standard_normal(shape))

    @staticmethod
    def stratified(shape: tuple[int, int, int, int], seed: int) -> "Shocks":
        """Return shocks for an even number of paths, the same in every call and for any steps.

        At each step they are evenly spaced quantiles, shuffled, and the second half of the paths
        mirrors the first. Quantiles, and above all medians, then need far fewer paths.
        """
        (origins, paths, steps, channels), half = shape, shape[1] // 2
        scores = ndtri((np.arange(half) + 0.5) / paths)
        scores /= np.sqrt(np.mean(scores**2))  # a few quantiles miss the tails, and spread less
        drawn = np.random.default_rng(seed).random((steps, 3, origins, channels, half))
        picks, order = np.argsort(drawn[:, :2]).transpose(1, 2, 4, 0, 3)
        within = drawn[:, 2].transpose(1, 3, 0, 2)
        uniforms, normals = (picks + 2 * within % 1) / half, scores[order] * np.sign(within - 0.5)
        mirrored = np.hstack((uniforms, uniforms)), np.hstack((normals, -normals))
        return Shocks(*map(np.ascontiguousarray, mirrored))

    def part(self, index: object) -> "Shocks":
        """Return both arrays under one NumPy index."""
        return Shocks(*(np.ascontiguousarray(each[index]) for each in self))  # type: ignore[call-overload]


class Distribution(Protocol):
    """The laws of one channel's value at n times. A frozen SciPy distribution is one."""

    def pdf(self, values: FloatArray, /) -> FloatArray:
        """Return each law's density at its own value."""

    def cdf(self, values: FloatArray, /) -> FloatArray:
        """Return each law's probability below its own value."""


class WarpedNormals(NamedTuple):
    """The `Distribution` that is a sum of mixtures of normal laws, each of a warped value."""

    parts: Sequence[tuple[Warp, Normals]]

    def pdf(self, values: FloatArray) -> FloatArray:
        """Return each law's density at its own value."""
        heights = [n.density(w(values)) * np.exp(w.log_slope(values)) for w, n in self.parts]
        return np.asarray(sum(heights))

    def cdf(self, values: FloatArray) -> FloatArray:
        """Return each law's probability below its own value."""
        return np.asarray(sum(normals.below(warp(values)) for warp, normals in self.parts))


class Law(Stored, ABC):
    """A fitted law of the next sample. It needs a `name`, a `memory` and `draw`.

    `values` are always (N, k) in the data's units, with NaN where one is missing.

    Attributes:
        name: What kind of law it is, in words.
        memory: How many past samples it needs.
        kind: Its name in saved files. A dataclass of numbers and arrays can be saved with one.
    """

    name: str
    memory: int
    kind: ClassVar[str]

    @abstractmethod
    def draw(
        self, values: FloatArray, origins: IntArray, shocks: Shocks, supports: Sequence[Support]
    ) -> FloatArray:
        """Return (origins, paths, steps, k) continuations of the rows before each rising origin."""

    def predict(self, values: FloatArray, times: IntArray) -> Sequence[Distribution]:
        """Return each channel's law at some times, given the past and the earlier channels.

        By default it is a kernel estimate from draws of one step.
        """
        shocks = Shocks.stratified((1, _KERNEL_DRAWS, 1, values.shape[1]), 0)
        free = [Support((0, 1), 1)] * values.shape[1]
        draws = self.draw(values, times, shocks.part(np.zeros(len(times), int)), free)[:, :, 0].T
        laws = []
        for own in draws:
            # Silverman's width, with the draws pulled in so that their variance is kept.
            width, centre = _KERNEL_DRAWS**-0.2, own.mean(axis=0)
            scales = np.maximum(width * own.std(axis=0), np.spacing(np.abs(centre) + 1e-100))
            means = centre + np.sqrt(1 - width**2) * (own - centre)
            normals = Normals(np.full(own.shape, 1 / len(own)), means, scales + 0 * means)
            laws.append(WarpedNormals([(PLAIN, normals)]))
        return laws

    def masses(self, values: FloatArray, steps: int) -> FloatArray | None:
        """Return the (steps, bins) masses on the model's edges, if it has them without drawing."""
        return None

    @property
    def reach(self) -> int:
        """How many past samples can matter at all."""
        return self.memory

    @property
    def is_local(self) -> bool:
        """Whether it holds only within the range of its data, so that another takes over beyond."""
        return False

    @property
    def units(self) -> int:
        """The units of a network that each step updates. A law with many gets fewer paths."""
        return 0


def log_densities(
    laws: Sequence[Distribution], samples: FloatArray, supports: Sequence[Support]
) -> FloatArray:
    """Return ln p of each of (n, k) samples, without its missing cells; -inf for none.

    A rounded or tied value gets the probability of its interval, over the interval's width.
    """
    total = np.zeros(len(samples))
    for law, column, support in zip(laws, samples.T, supports, strict=True):
        values = np.where(np.isnan(column), support.seen[0], column)
        lows, highs, widths = support.intervals(values)
        with np.errstate(all="ignore"):
            heights = law.pdf(values) if not widths.all() else widths
            if widths.any():
                heights = np.where(widths > 0, (law.cdf(highs) - law.cdf(lows)) / widths, heights)
            total += np.where(np.isnan(column), 0, np.log(np.fmax(heights, 0)))
    return total
