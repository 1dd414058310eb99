"""What the laws of a short past have in common, and the drawing of their paths."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.compute.kernels import inner_kernel
from ergodica.models.law import Shocks
from ergodica.models.normals import Normals
from ergodica.models.support import Recorder, recorded, warped
from ergodica.series.values import carried_forward


class Paths(NamedTuple):
    """n paths of one law.

    Attributes:
        pasts: (order, n) warped values, oldest first, which move on with each step.
        uniforms: (steps, n) pick a component, and `normals` a value within it.
        span: The warped values at which a past levels off.
        draws: (steps, n) filled with recorded values.
    """

    pasts: FloatArray
    uniforms: FloatArray
    normals: FloatArray
    recorder: Recorder
    span: FloatArray
    draws: FloatArray


class Law(Protocol):
    """A law of the next value, given (order, n) pasts."""

    def __call__(self, pasts: FloatArray) -> Normals: ...

    def advance(self, paths: Paths) -> None:
        """Draw every step of some paths."""


@inner_kernel
def draw_step(laws: FloatArray, step: int, paths: Paths) -> None:
    """Draw one step from the (3, components, n) weights, means and scales of normal mixtures."""
    pasts = paths.pasts
    for n in range(pasts.shape[1]):
        component, left = 0, paths.uniforms[step, n] - laws[0, 0, n]
        while left > 0 and component < laws.shape[1] - 1:
            component += 1
            left -= laws[0, component, n]
        draw = laws[1, component, n] + laws[2, component, n] * paths.normals[step, n]
        paths.draws[step, n] = recorded(paths.recorder, 0, draw)
        for i in range(len(pasts) - 1):
            pasts[i, n] = pasts[i + 1, n]
        newest = warped(paths.recorder, 0, paths.draws[step, n])
        pasts[len(pasts) - 1, n] = min(max(newest, paths.span[0]), paths.span[1])


def delayed_pasts(values: FloatArray, times: IntArray, order: int, delay: int) -> FloatArray:
    """Return the (order, n) values before each time. The last known one stands in a gap."""
    lags = delay * np.arange(order, 0, -1)[:, None]
    return np.asarray(carried_forward(values[:, 0])[np.clip(times - lags, 0, len(values) - 1)])


def interleaved(
    chains: Callable[[FloatArray, Shocks], FloatArray],
    values: FloatArray,
    origins: IntArray,
    shocks: Shocks,
    order: int,
    delay: int,
) -> FloatArray:
    """Return the paths of a law of values `delay` apart, each of which is that many chains.

    Args:
        chains: Gives (steps, n) values, from (order, n) pasts and (steps, n) shocks.
    """
    count, paths, steps, _ = shocks.normals.shape
    times = np.repeat(origins, paths)[:, None] + np.arange(delay)

    def by_chain(array: FloatArray) -> FloatArray:
        padded = np.pad(array.reshape(-1, steps), ((0, 0), (0, -steps % delay)))
        return padded.reshape(len(padded), -1, delay).swapaxes(0, 1).reshape(-1, times.size)

    pasts = delayed_pasts(values, times.ravel(), order, delay)
    drawn = chains(pasts, Shocks(*map(by_chain, shocks))).reshape(-1, *times.shape)
    return drawn.swapaxes(0, 1).reshape(count, paths, -1, 1)[:, :, :steps]
