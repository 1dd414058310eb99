"""The cycles of an oscillation, and random orders of them that still join up."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.fft import ifft, next_fast_len, rfft

from ergodica.arrays import FloatArray, IntArray, stretches
from ergodica.errors import InputError
from ergodica.series.channel import Channel
from ergodica.series.periods import LEAST_CORRELATION
from ergodica.series.values import standardise

_LEAST_CYCLES = 10
_MOST_HARMONICS = 16
_MOST_FITTED = 100_000  # samples that the mean waveform is fitted to
_MARGIN = 2  # cycles at each end of a stretch, within reach of the filter's edge
_BAND = 0.35  # the filter's width in ln frequency, which puts the second harmonic at two widths
_NEEDED = _LEAST_CYCLES + 2 * _MARGIN + 1


@dataclass(frozen=True)
class Cycles:
    """A series cut at one phase of each cycle.

    A cycle lasts no whole number of samples, and a jump in phase at each seam would roughen every
    surrogate. So a cycle that is moved by part of a sample slides along the mean waveform.

    Attributes:
        values: The (N,) series.
        phases: The phase of each sample, which grows by 2π in a cycle.
        harmonics: The Fourier coefficients of the mean waveform.
        cuts: For each unbroken stretch, the first sample of each cycle.
        joints: For each cut, a class of the departure from the mean waveform there. Only like
            joints are swapped.
    """

    values: FloatArray
    phases: FloatArray
    harmonics: NDArray[np.complex128]
    cuts: list[IntArray]
    joints: list[IntArray]

    @classmethod
    def of(cls, values: FloatArray) -> Self:
        """Cut a series where its fundamental rises through zero, or refuse one with no cycle."""
        scores, _, spread = standardise(values[:, None])
        scores, size = np.nan_to_num(scores[:, 0]), next_fast_len(2 * len(values), real=True)
        spectrum = rfft(scores, size)
        if (period := Channel(values).period) is None or period * _LEAST_CYCLES > len(values):
            raise InputError(
                f"cycle surrogates need a cycle that comes {_NEEDED} times or more, with an "
                f"autocorrelation of {LEAST_CORRELATION} one period apart, and none is so steady"
            )
        detuning = np.log(np.maximum(np.arange(len(spectrum)) * period / size, 1e-9))
        analytic = ifft(spectrum * np.exp(-0.5 * (detuning / _BAND) ** 2), size)[: len(values)]
        phases = np.angle(1j * analytic) % (2 * np.pi)
        rises = np.flatnonzero(np.diff(phases) < -np.pi) + 1
        within = (rises[slice(*rises.searchsorted([s.start, s.stop]))] for s in stretches(values))
        cuts = [each[_MARGIN:-_MARGIN] for each in within if len(each) > 2 * _MARGIN + 2]
        if sum(len(each) - 1 for each in cuts) < _LEAST_CYCLES:
            raise InputError(f"cycle surrogates need {_NEEDED} cycles without a gap")
        inner = np.concatenate([np.arange(each[0], each[-1]) for each in cuts])[:_MOST_FITTED]
        waves = np.exp(1j * np.outer(phases[inner], range(min(period // 2, _MOST_HARMONICS) + 1)))
        fit = np.linalg.lstsq(np.hstack((waves.real, waves.imag)), scores[inner], rcond=1e-6)[0]
        harmonics = fit[: len(fit) // 2] - 1j * fit[len(fit) // 2 :]
        left = scores - _waveform(phases, harmonics)
        joints = [_classes(left[each - 1] + left[each]) for each in cuts]
        return cls(values, np.unwrap(phases), harmonics * spread, cuts, joints)

    def shuffled(self, generator: np.random.Generator) -> FloatArray:
        """Return the series with the cycles of each stretch in a random order."""
        values = self.values.copy()
        for cuts, joints in zip(self.cuts, self.joints, strict=True):
            order = np.array(_random_trail(joints.tolist(), generator))
            before, after = self.phases[cuts - 1], self.phases[cuts]
            starts = cuts - after % (2 * np.pi) / (after - before)
            lengths = np.diff(starts)[order]
            moved = starts[0] + lengths.cumsum() - lengths
            times = np.arange(cuts[0], cuts[-1])
            turn = np.searchsorted(moved[1:], times, "right")
            sources = starts[order][turn] + times - moved[turn]
            nearest, whole = np.rint(sources).astype(np.int64), sources.astype(np.int64)
            wanted = self.phases[whole] + (sources % 1) * (
                self.phases[whole + 1] - self.phases[whole]
            )
            left = self.values[nearest] - _waveform(self.phases[nearest], self.harmonics)
            values[times] = _waveform(wanted, self.harmonics) + left
        return values


def _waveform(phases: FloatArray, harmonics: NDArray[np.complex128]) -> FloatArray:
    return np.asarray(np.polyval(harmonics[::-1], np.exp(1j * phases)).real)


def _classes(values: FloatArray) -> IntArray:
    """√n classes of equal size: finer ones would leave each joint few others to swap with."""
    count = math.isqrt(len(values))
    return np.searchsorted(
        np.sort(values)[len(values) * np.arange(1, count) // count], values, "right"
    )


def _random_trail(joints: list[int], generator: np.random.Generator) -> list[int]:
    """Order the cycles so that each starts in the class where the last ended (Hierholzer 1873)."""
    leaving: dict[int, list[int]] = {joint: [] for joint in joints}
    for cycle in generator.permutation(len(joints) - 1).tolist():
        leaving[joints[cycle]].append(cycle)
    path, trail = [-1], []
    while path:
        if unused := leaving[joints[path[-1] + 1]]:
            path.append(unused.pop())
        else:
            trail.append(path.pop())
    return trail[-2::-1]
