"""Bayesian regression on a few of many shapes, averaged over the choice of shapes.

Coefficients are normal with variance σ² / ridge, and each shape is present with fixed odds. A set
S then has the marginal likelihood Π (ridge / pivot)^½ · RSS^(-n/2), where the pivots are those of
the Cholesky factor of its ridged Gram matrix. A birth-and-death process, whose rates are the
square roots of the posterior ratios, visits each set for a time in proportion to its posterior.
"""

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.compute.kernels import kernel

_MOST_SHAPES = 48
_MOVES = 240
_EXPECTED_SHAPES = 2.0
_REMOTE = 30.0  # nats behind the best move; such a one is never drawn
_LONGEST = 200.0  # bounds the log of a stay, against overflow


def average_coefficients(
    gram: FloatArray, count: float, ridge: float, rng: np.random.Generator
) -> tuple[FloatArray, float]:
    """Return the posterior mean of the coefficients, and of the number of shapes.

    Args:
        gram: (D + 1, D + 1) inner products of the centred shapes and, last, the response.
        count: The number of points.
    """
    shapes = len(gram) - 1
    most = int(min(_MOST_SHAPES, count / 3 + 1))
    # Any smaller, and rounding would decide the pivots.
    ridge = max(ridge, 1e-11 * float(gram.diagonal().max()))
    # Each row is one of the Cholesky factor, over every column, and then one of its inverse.
    factor, work = np.zeros((most, shapes + 1 + most)), np.zeros((4, shapes + 1))
    log_odds, chosen = float(np.log(_EXPECTED_SHAPES / shapes)), np.zeros(most, np.int64)
    size = _birth_and_death(
        gram, float(count), ridge, log_odds, rng.random(_MOVES), chosen, factor, work
    )
    # The last row of the work holds each coefficient's sum over time, and then the time itself.
    return work[-1, :-1] / work[-1, -1], size / float(work[-1, -1])


@kernel(fastmath={"reassoc", "contract"}, _nrt=False)
def _birth_and_death(
    gram: FloatArray,
    count: float,
    ridge: float,
    log_odds: float,
    draws: FloatArray,
    chosen: IntArray,
    factor: FloatArray,
    work: FloatArray,
) -> float:
    """Run the process, and return the sum over time of the number of shapes."""
    width, last, size, valid = len(gram), len(gram) - 1, 0, 0
    pivots, overlaps, gains, sums = work[0], work[1], work[2], work[3]
    climbing, total_size = True, 0.0
    for move in range(len(draws)):
        for j in range(width):
            pivots[j], overlaps[j] = gram[j, j], gram[last, j]
        for row in range(size):
            own, shape = factor[row], chosen[row]
            if row >= valid:  # the last move changed this row or an earlier one
                for j in range(len(own)):
                    own[j] = gram[shape, j] if j < width else 1.0 * (j == width + row)
                for earlier in range(row):
                    overlap = factor[earlier, shape]
                    for j in range(len(own)):
                        own[j] -= overlap * factor[earlier, j]
                scale = 1 / np.sqrt(abs(own[shape]) + ridge)
                for j in range(len(own)):
                    own[j] *= scale
            response = own[last]
            for j in range(width):
                pivots[j] -= own[j] * own[j]
                overlaps[j] -= response * own[j]
        squares = abs(pivots[last]) + 1e-12 * gram[last, last] + 1e-300

        # The log posterior ratio of each shape's birth, and then of the death of those present.
        for j in range(last):
            pivot = abs(pivots[j]) + ridge
            left = abs(1 - overlaps[j] * overlaps[j] / (pivot * squares)) + 1e-12
            gain = log_odds + 0.5 * (np.log(ridge / pivot) - count * np.log(left))
            gains[j] = gain if size < len(chosen) else -1e300
        for row in range(size):
            coefficient = variance = 0.0
            for later in range(row, size):
                inverse = factor[later, width + row]
                coefficient += inverse * factor[later, last]
                variance += inverse * inverse
            growth = 1 + coefficient * coefficient / (variance * squares)
            loss = np.log(ridge * variance) + count * np.log(growth)
            gains[chosen[row]], overlaps[row] = -log_odds - 0.5 * loss, coefficient
        best = 0
        for j in range(last):
            best = j if gains[j] > gains[best] else best
        top = gains[best]

        # Greedy steps find the mode; sampling starts there, and forgets its first third.
        burning = 3 * move < len(draws)
        climbing = climbing & (top > 0) & burning
        if not climbing:
            total, best = 0.0, 0
            for j in range(last):
                total += np.exp(0.5 * (gains[j] - top)) if gains[j] > top - _REMOTE else 0.0
                gains[j] = total
            while gains[best] < draws[move] * total:
                best += 1
            time = (not burning) * np.exp(-0.5 * max(min(top, _LONGEST), -_LONGEST)) / total
            sums[last] += time
            total_size += time * size
            for row in range(size):
                sums[chosen[row]] += time * overlaps[row]

        valid = size
        for row in range(size):
            if row > valid:
                chosen[row - 1] = chosen[row]
            elif chosen[row] == best:
                valid = row
        if valid == size:
            chosen[size] = best
        size += 1 if valid == size else -1
    return total_size
