"""Cycles, tori and evenly spaced points, whose samples lie on a lattice.

Chance plays no part in which points of such an orbit are neighbours: every point has them at the
same lags. Leaving out the point itself and a Theiler window then leaves the same hole around each
one, which steepens the slopes. With nothing left out, T(r) is an equal-weight quadrature of its
integral, and all but exact down to the spacing of the lattice.

Sampling that is nearly in resonance leaves a torus's points on separate curves. Below their
spacing the slopes fall to 1, which is the dimension of the sample and not of the set.
"""

from dataclasses import replace

import numpy as np

from ergodica.arrays import FloatArray
from ergodica.dimension.departures import Source
from ergodica.dimension.method import Cloud, Fit
from ergodica.dimension.plan import Plan
from ergodica.dimension.slopes import FLAT, LOOSE, Slopes, radius_of
from ergodica.series.time_scales import mean_square_step
from ergodica.series.values import present

_LEAST_OTHERS = 2  # neighbours, one on either side; with fewer the kernel sees single points
# The loops of a cycle, as they come apart, hold the slopes between these for a while.
_CURVE, _SURFACE = 1.2, 1.75


def on_lattice(slopes: Slopes, noise: float) -> Slopes:
    """Return the slopes with each point a neighbour of itself, down to any collapse to curves."""
    share = slopes.noise_share(noise)
    own = slopes.copies * (1 - share) ** (slopes.coordinates / 2)
    others = slopes.neighbours / (slopes.neighbours + own)
    whole = replace(
        slopes,
        neighbours=slopes.neighbours + own,
        values=others * slopes.values + (1 - others) * share * slopes.coordinates,
        by_blocks=slopes.by_counting,  # blocks of time differ in ways that cancel in the whole
    ).only(slopes.neighbours > _LEAST_OTHERS * slopes.copies)
    count = _before_collapse(whole.without_noise(noise))
    return whole.only(np.arange(len(whole.widths)) < count)


def is_lattice(plan: Plan, slopes: Slopes, source: Source) -> bool:
    """Whether the series is regular, or its points keep their distance.

    The finest of their `slopes` then far exceeds what any set has.
    """
    steep = ((slopes.values - 2 * slopes.errors)[-1:] > slopes.coordinates + 1).any()
    return plan.regular or bool(steep and plan.dims == (1,) and source is not Source.FLOW)


def is_unfilled(cloud: Cloud, value: float, radius: float) -> bool:
    """Whether a plateau that ends at `radius` is that of separate curves across a thicker set.

    The slopes then dwell well above it at larger radii. So do those of a cycle with many loops, but
    each sample moves to a new curve, so curves that sampling makes are at most one step apart.
    """
    slopes, step = cloud.slopes, np.sqrt(mean_square_step(cloud.series) * cloud.coordinates)
    # Curvature alone lifts the slopes of a filled surface by up to 0.4.
    margin = 0.5 if value > 2 - LOOSE else 2 * FLAT
    thicker = slopes.without_noise(cloud.noise) > max(value + margin, _SURFACE)
    widths = slopes.widths[thicker & (radius_of(1, value) * slopes.widths > radius)]
    return bool(len(widths) > 1 and widths[-1] < step)


def is_drawn_out(series: FloatArray, fit: Fit | None) -> bool:
    """Whether a trend has drawn a cycle out into a surface.

    A torus may have its closest returns at any lag, so their times show nothing. But its tapered
    means are all but exact, so a shift between the halves that the radii can show is drift.
    """
    if fit is None or fit.value < 1 + FLAT:
        return False
    halves = np.array_split(present(series), 2)
    early, late = (np.average(half, axis=0, weights=np.hanning(len(half))) for half in halves)
    return bool(np.abs(early - late).max() > FLAT * fit.region[0])


def _before_collapse(values: FloatArray) -> int:
    """How many slopes come before the end of a plateau from which they then collapse."""
    plateau, end, steady = 0.0, 0, FLAT / 2
    falls = -np.diff(values, prepend=0)
    for k in range(2, len(values)):
        if values[k] < (1 - LOOSE) * plateau:
            return end
        settling = abs(falls[k]) < min(steady * values[k], falls[k - 1])
        if settling and not _CURVE < values[k] < _SURFACE:
            plateau = values[k]
        if values[k] > (1 - steady) * plateau:
            end = k + 1
    return len(values)
