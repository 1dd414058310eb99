"""How many past values the next one depends on."""

from collections.abc import Callable

import numpy as np

from ergodica.arrays import FloatArray
from ergodica.compute.blocks import Run
from ergodica.models.markov.axis import Axis
from ergodica.models.markov.candidates import Stack, fit_stack
from ergodica.series.values import vector_times

HIGHEST_CHOSEN = 3
_POINTS_PER_AXIS = 10
_LEAST_GAIN = 0.015  # nats a value; two fits of one order differ by about as much


def vectors_needed(axes: int) -> int:
    """Return the least number of points to which a law of so many values is fitted."""
    return _POINTS_PER_AXIS * axes


def fit_delay_vectors(axis: Axis, points: FloatArray, run: Run, *, quick: bool = False) -> Stack:
    """Fit the law of the last value of (order + 1, n) delay vectors."""
    return fit_stack(points, (axis.warp,) * len(points), axis, run, series=True, quick=quick)


def choose_order(
    axis: Axis,
    delay: int,
    highest: int,
    run: Run,
    handicap: Callable[[Stack], float] = lambda stack: 0.0,
) -> tuple[int, list[float]]:
    """Return the lowest order, up to `highest`, that no higher one beats on held-out values.

    Each order gets a quick stack, and all are scored on the same values; their mean log scores,
    in the data's units, come too. An order is not tried if gaps leave it too few points.

    Args:
        handicap: The nats a value that a stack would lose in the caller's hands.
    """
    starts = [vector_times(axis.values[:, None], k + 2, delay) for k in range(highest)]
    highest = sum(
        len(times) >= max(vectors_needed(k + 2), len(starts[0]) / 4)
        for k, times in enumerate(starts)
    )
    points = axis.vectors(highest, delay, starts[highest - 1])
    stacks = [fit_delay_vectors(axis, points[-k - 2 :], run, quick=True) for k in range(highest)]
    scores, best = [stack.scores - handicap(stack) for stack in stacks], 0
    for k in range(1, highest):
        gains = scores[k] - scores[best]
        if gains.mean() > _LEAST_GAIN and is_gain(gains, 2):
            best = k
    return best + 1, [float(stack.scores.mean() - np.log(axis.scale)) for stack in stacks]


def is_gain(gains: FloatArray, errors: float) -> bool:
    """Return whether the mean of some gains in score exceeds so many standard errors."""
    return len(gains) > 1 and bool(gains.mean() > errors * gains.std() / np.sqrt(len(gains)))
