"""How many past values the next one depends on."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.compute.blocks import Run
from ergodica.models.markov.axis import Axis
from ergodica.models.markov.candidates import Stack, fit_stack
from ergodica.series.values import vector_times

HIGHEST_CHOSEN = 3
_POINTS_PER_AXIS = 10
_LEAST_GAIN = 0.015  # nats a value; two fits of one order differ by about as much


@dataclass(frozen=True)
class OrderChoice:
    """The order chosen, and the mean held-out log score of each order tried, in standard units."""

    order: int
    scores: tuple[float, ...]


def vectors_needed(axes: int) -> int:
    """Return the least number of points to which a law of so many values is fitted."""
    return _POINTS_PER_AXIS * axes


def fit_delay_vectors(
    axis: Axis, order: int, delay: int, times: IntArray, run: Run, *, quick: bool = False
) -> Stack:
    """Fit the law of the last value of the delay vectors that start at `times`."""
    points = axis.values[times + delay * np.arange(order + 1)[:, None]]
    return fit_stack(points, (axis.warp,) * (order + 1), axis, run, series=True, quick=quick)


def choose_order(
    axis: Axis,
    delay: int,
    highest: int,
    run: Run,
    handicap: Callable[[Stack], float] = lambda stack: 0.0,
) -> OrderChoice:
    """Return the lowest order, up to `highest`, that no higher one beats on held-out values.

    Each order gets a quick stack, and all are scored on the same values. An order is not tried if
    gaps leave it too few points; with too few even for order 1, there are no scores.

    Args:
        handicap: The nats a value that a stack would lose in the caller's hands.
    """
    starts = [vector_times(axis.values[:, None], k + 2, delay) for k in range(highest)]
    highest = sum(
        len(times) >= max(vectors_needed(k + 2), len(starts[0]) / 4)
        for k, times in enumerate(starts)
    )
    stacks = [
        fit_delay_vectors(
            axis, k, delay, starts[highest - 1] + (highest - k) * delay, run, quick=True
        )
        for k in range(1, highest + 1)
    ]
    scores, best = [stack.scores - handicap(stack) for stack in stacks], 0
    for k in range(1, highest):
        gains = scores[k] - scores[best]
        if gains.mean() > _LEAST_GAIN and is_gain(gains, 2):
            best = k
    return OrderChoice(best + 1, tuple(float(stack.scores.mean()) for stack in stacks))


def is_gain(gains: FloatArray, errors: float) -> bool:
    """Return whether the mean of some gains in score exceeds so many standard errors."""
    return len(gains) > 1 and bool(gains.mean() > errors * gains.std() / np.sqrt(len(gains)))
