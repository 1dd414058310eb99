"""Missing-value codes: numbers such as -999 that stand for no measurement."""

import re
from collections.abc import Sequence

import numpy as np

from ergodica.arrays import FloatArray

KEEP_CODES = "none"
"""Among the stated missing values, it says that there are no others."""

_TYPE_LIMITS = {32767, 32768, 65535, 2**31 - 1, 2**31}
_MOST_CODES = 3  # distinct ones, on either side of the data
_NINES = re.compile(r"9+0*\.?9*")
# The fill values of file formats: 1e20 and the like, netCDF's, and the largest single.
_FILLS = re.compile(r"(1|9\.9+|9\.96921|3\.40282)e\+[1-3]\d")
# Ranges of the other values, beyond which a code lies. Real amounts such as a price of 99.99 are
# written with nines too, so a positive code must be further out than a negative one.
_FAR_BELOW, _FAR_ABOVE, _FAR_FILL = 1, 10, 1e6
_LEAST_VALUES = 10  # beside the codes, to show their range


def without_codes(
    values: FloatArray, labels: Sequence[str]
) -> tuple[FloatArray, tuple[float, ...], list[str]]:
    """Return (N, k) values with NaN for their missing-value codes, the codes, and a note on each.

    This must come before any transform, after which a code would pass for data.
    """
    found = [(c, code) for c, column in enumerate(values.T) for code in find_codes(column)]
    cleaned, notes = values.copy() if found else values, []
    for c, code in found:
        samples = np.flatnonzero(values[:, c] == code)
        cleaned[samples, c] = np.nan
        others = f" and {len(samples) - 1:,} more" if len(samples) > 1 else ""
        start = f"In {labels[c]}, the" if len(labels) > 1 else "The"
        notes.append(
            f"{start} value {code:.10g} at sample {samples[0] + 1} (index {samples[0]}){others} "
            "is a missing-value code by its spelling and its distance from the rest, and was "
            "treated as a gap; --missing none keeps it."
        )
    return cleaned, tuple(code for _, code in found), notes


def find_codes(column: FloatArray) -> list[float]:
    """Return the extremes of (N,) values that are spelled like codes and lie far from the rest.

    Distance alone makes no code: a power cut or a glitch is data.

    >>> find_codes(np.append(np.arange(50.0), [-999, 700]))
    [-999.0]
    """
    if not len(column) or not any(map(_is_spelled, _ends(column))):
        return []
    rest = np.unique(column[~np.isnan(column)])
    suspects: list[float] = []
    for _ in range(_MOST_CODES):
        spelled = [end for end in _ends(rest) if _is_spelled(end) and len(rest) > 3]
        rest, suspects = rest[~np.isin(rest, spelled)], suspects + spelled
    if np.count_nonzero((column >= rest[0]) & (column <= rest[-1])) < _LEAST_VALUES:
        return []
    return sorted(value for value in suspects if _is_far(value, rest))


def _ends(values: FloatArray) -> list[float]:
    return [float(np.fmin.reduce(values)), float(np.fmax.reduce(values))]


def _is_spelled(value: float) -> bool:
    nines = _NINES.fullmatch(f"{abs(value):.7g}")
    return bool(nines or value == -1 or abs(value) in _TYPE_LIMITS or _is_fill(value))


def _is_fill(value: float) -> bool:
    return _FILLS.fullmatch(f"{abs(value):.6g}") is not None


def _is_far(value: float, levels: FloatArray) -> bool:
    low, high = float(levels[0]) / 2, float(levels[-1]) / 2
    distance = max(low - value / 2, value / 2 - high)
    if _is_fill(value):
        return distance > _FAR_FILL * (high - low)
    # Among amounts that cannot be negative, a negative code need only stand apart.
    if value < 0 <= low and len(levels) >= 2 * _LEAST_VALUES:
        return distance > float(levels[3]) / 2 - low
    return value != -1 and distance > (_FAR_BELOW if value < 0 else _FAR_ABOVE) * (high - low)
