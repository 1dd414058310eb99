"""Detrended fluctuation analysis: how the running sum of a series grows with the window."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.checks import whole_number, whole_numbers
from ergodica.compute.kernels import kernel
from ergodica.errors import InputError
from ergodica.measures.inputs import Measured, UndefinedError, findings_for, samples_of
from ergodica.results import Result, result
from ergodica.series.series import Data, Series
from ergodica.series.values import standardise

# Four to an octave. Below 8 white noise reads high; 64 is Peng's longest, and fits four times into
# five minutes of heartbeats.
WINDOWS = tuple(np.geomspace(8, 64, 13).round().astype(int).tolist())
MAX_WINDOW_SIZES = 1000
_MOST_ORDER = 4
_LEAST_WINDOWS = 4  # of one size: Kantelhardt et al. (2002) stop at N / 4
_ROUNDING = 1e-11  # standard deviations for each sample of a window


@result
class Fluctuation(Measured, Result):
    """The fluctuation curve F(n), and its exponent.

    Attributes:
        value: The exponent α, the slope of ln F against ln n; None if it is undefined.
        reason: Why it is undefined, or "".
        reason_code: The same as a short code, for programs.
        windows: The window sizes n, in samples.
        fluctuations: F(n), in the data's units; NaN where no window fits.
    """

    windows: IntArray
    fluctuations: FloatArray

    def table(self) -> dict[str, Any]:
        """Return a row for each window size."""
        return {"window": self.windows, "fluctuation": self.fluctuations}

    def validate(self) -> None:
        """Raise ValueError unless there is a fluctuation for each window size."""
        if self.windows.ndim != 1 or self.windows.shape != self.fluctuations.shape:
            raise ValueError("the fluctuations do not match the windows")


def dfa(x: Data, *, windows: Iterable[int] = WINDOWS, order: int = 1) -> Fluctuation:
    """Return the exponent α of detrended fluctuation analysis (Peng et al. 1994).

    The running sum of the series is cut into windows of n samples, and a polynomial is fitted to
    each. F(n) is the root mean square of what is left, and α is the least-squares slope of ln F
    against ln n: 0.5 for white noise, 1 for 1/f noise and 1.5 for a random walk.

    Args:
        x: A scalar series, with NaN for gaps. Each unbroken stretch is cut from its start.
        windows: The sizes n. By default 13 from 8 to 64, whatever the length of the series.
        order: The degree of the polynomial, from 1 to 4.

    Returns:
        `value`, or None with a `reason`; and the curve, as `windows` and `fluctuations`.

    Raises:
        InputError: If the data are not one column of numbers, or an option cannot be used.

    Example:
        >>> import numpy as np
        >>> import ergodica as eg
        >>> round(eg.dfa(np.random.default_rng(0).normal(size=10_000)).value, 1)
        0.5
    """
    series = Series.of_one_column(x)
    order = whole_number("order", order, most=_MOST_ORDER)
    listed = whole_numbers("windows", windows, least=order + 2, longest=MAX_WINDOW_SIZES)
    if len(sizes := np.array(sorted(set(listed)))) < 2:
        raise InputError("windows must hold at least two different sizes")
    curve = np.full(len(sizes), np.nan)
    with findings_for(series, {"windows": tuple(sizes.tolist()), "order": order}) as found:
        scores, _, spread = standardise(samples_of(series))
        fewest = _fluctuations(scores.ravel(), sizes, order, curve)
        standard, curve = curve, curve * spread
        found["value"] = _exponent(sizes, standard, fewest)
    return Fluctuation(windows=sizes, fluctuations=curve, **found)


def _exponent(sizes: IntArray, curve: FloatArray, fewest: int) -> float:
    if fewest < _LEAST_WINDOWS:
        raise UndefinedError(
            "too-short",
            f"It needs {_LEAST_WINDOWS} windows of {sizes[-1]:,} values without a gap, "
            f"and the series holds {fewest}.",
        )
    if (curve < _ROUNDING * sizes).any():
        raise UndefinedError(
            "only-trend", "Nothing is left once the trend of each window is taken away."
        )
    logs = np.log(sizes)
    logs -= logs.mean()
    return float(logs @ np.log(curve) / (logs @ logs))


@kernel(fastmath={"reassoc", "contract"})
def _fluctuations(scores: FloatArray, sizes: IntArray, order: int, curve: FloatArray) -> int:
    """Fill `curve`, and return the number of windows of the largest size."""
    profile, room = np.empty(len(scores)), np.zeros(len(scores) + 1, np.int64)
    total = 0.0
    for t in range(len(scores) - 1, -1, -1):
        # Summed from the end, which changes each window by a constant alone.
        profile[t] = total
        total, room[t] = (0.0, 0) if math.isnan(scores[t]) else (total - scores[t], room[t + 1] + 1)
    count = 0
    for row, size in enumerate(sizes):
        if size > len(scores):
            return 0
        basis, left = _orthonormal_polynomials(size, order), np.empty(size)
        squares, count, start = 0.0, 0, 0
        while start < len(scores):
            if room[start] < size:
                start += room[start] + 1
                continue
            window = profile[start : start + size]
            for t in range(size):
                left[t] = window[t] - window[0]
            for degree in range(order + 1):
                weight = 0.0
                for t in range(size):
                    weight += basis[degree, t] * left[t]
                for t in range(size):
                    left[t] -= weight * basis[degree, t]
            for t in range(size):
                squares += left[t] * left[t]
            count, start = count + 1, start + size
        curve[row] = math.sqrt(squares / (count * size)) if count else math.nan
    return count


@kernel
def _orthonormal_polynomials(size: int, order: int) -> FloatArray:
    """Gram's polynomials on `size` even points, by their three-term recurrence."""
    basis, previous = np.full((order + 1, size), 1 / math.sqrt(size)), 0.0
    for k in range(1, order + 1):
        step = 0.5 * k * math.sqrt((size * size - k * k) / (4 * k * k - 1))
        for t in range(size):
            centred = t - (size - 1) / 2
            basis[k, t] = (centred * basis[k - 1, t] - previous * basis[max(k - 2, 0), t]) / step
        previous = step
    return basis
