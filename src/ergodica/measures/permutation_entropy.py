"""Permutation entropy: how evenly the orderings of a few successive values occur."""

import math

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.checks import whole_number
from ergodica.compute.kernels import kernel
from ergodica.measures.inputs import Measured, UndefinedError, findings_for, samples_of
from ergodica.results import Result, result
from ergodica.series.series import Data, Series

MAX_PATTERN_LENGTH = 9
_CHUNK = 1024  # patterns whose codes stay in the fastest cache


@result
class PermutationEntropy(Measured, Result):
    """The entropy of a series' ordinal patterns.

    Attributes:
        value: From 0 to 1, as a share of ln(dim!); None if it is undefined.
        reason: Why it is undefined, or "".
        reason_code: The same as a short code, for programs.
        counts: How often each pattern of ranks occurs, in the order of `itertools.permutations`.
    """

    counts: IntArray

    def validate(self) -> None:
        """Raise ValueError unless there is a count for each pattern."""
        if self.counts.shape != (math.factorial(min(self.settings["dim"], MAX_PATTERN_LENGTH)),):
            raise ValueError("the counts do not match the patterns")


def permutation_entropy(x: Data, dim: int = 3, delay: int = 1) -> PermutationEntropy:
    """Return −Σ p ln p / ln(dim!), over the shares p of ordinal patterns (Bandt and Pompe 2002).

    A pattern is the order of `dim` values. Of two equal values, the earlier counts as the smaller.
    The entropy is 0 for a series that only rises, and near 1 for white noise.

    Args:
        x: A scalar series, with NaN for gaps. No pattern spans one.
        dim: The values in a pattern, from 2 to 9.
        delay: Samples between them.

    Returns:
        `value`, and the `counts` of the patterns. With too few values for each pattern to occur
        once, `value` is None, with a `reason`.

    Raises:
        InputError: If the data are not one column of numbers, or an option cannot be used.

    Example:
        >>> import ergodica as eg
        >>> round(eg.permutation_entropy([4, 7, 9, 10, 6, 11, 3], dim=2).value, 3)
        0.918
    """
    series = Series.of_one_column(x)
    dim = whole_number("dim", dim, least=2, most=MAX_PATTERN_LENGTH)
    delay = whole_number("delay", delay)
    counts = np.zeros(math.factorial(dim), np.int64)
    with findings_for(series, {"dim": dim, "delay": delay}) as found:
        value = _entropy(samples_of(series).ravel(), dim, delay, counts)
        if math.isnan(value):
            raise UndefinedError(
                "too-short",
                f"There are {len(counts):,} patterns to tell apart, and only {counts.sum():,} "
                f"runs of {(dim - 1) * delay + 1:,} values without a gap.",
            )
        found["value"] = value
    return PermutationEntropy(counts=counts, **found)


@kernel
def _entropy(values: FloatArray, dim: int, delay: int, counts: IntArray) -> float:
    """Fill `counts` by each pattern's Lehmer code, and return their entropy, or NaN if too few."""
    span, codes, total = (dim - 1) * delay + 1, np.empty(_CHUNK, np.uint32), 0
    unbroken = 0
    for value in values[: span - 1]:
        unbroken = 0 if math.isnan(value) else unbroken + 1
    for start in range(0, len(values) - span + 1, _CHUNK):
        size = min(_CHUNK, len(values) - span + 1 - start)
        codes[:] = 0
        weight = len(counts)
        for i in range(dim - 1):
            weight //= dim - i
            for j in range(i + 1, dim):
                early, late = values[start + i * delay :], values[start + j * delay :]
                for t in range(size):
                    codes[t] += np.uint32(weight) * (late[t] < early[t])
        newest = values[start + span - 1 :]
        for t in range(size):
            unbroken = 0 if math.isnan(newest[t]) else unbroken + 1
            counts[codes[t]] += unbroken >= span
            total += unbroken >= span
    if total < len(counts):
        return math.nan
    entropy = 0.0
    for count in counts:
        entropy += count * math.log(total / max(count, 1))
    return min(entropy / total / math.log(len(counts)), 1.0)
