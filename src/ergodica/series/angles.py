"""Angles that wrap round, whose jumps are in the record and not in the system."""

import numpy as np

from ergodica.arrays import FloatArray

_STEPS_SEEN = 2**16
_SMOOTHER = 4  # by this factor in mean square step; for unrelated values it is 2
# An angle visits every arc of its circle, unlike a square wave or a cycle that jumps end to end.
_ARCS, _LEAST_SHARE = 12, 0.01


def wrapping_range(values: FloatArray) -> tuple[float, float] | None:
    """Return the ends of the range if an (N,) series leaves by one and comes back by the other.

    It does so if joining the ends, into a circle, takes most of the size out of its steps.

    >>> np.round(wrapping_range(np.arange(1000) * 0.0173 % 1), 2).tolist()
    [0.0, 1.0]
    """
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    turns = (values[:_STEPS_SEEN] / 2 - low / 2) / (high / 2 - low / 2 or 1.0)
    steps = np.diff(turns)
    smoother = _SMOOTHER * np.nansum(np.square(steps - np.round(steps))) < np.nansum(steps**2)
    visits = np.histogram(turns[~np.isnan(turns)], _ARCS, (0, 1))[0]
    return (low, high) if smoother and visits.min() > _LEAST_SHARE * visits.sum() else None
