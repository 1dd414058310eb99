"""Whether the estimate levels off as the embedding dimension grows, judged as from a figure."""

from collections.abc import Sequence

import numpy as np

from ergodica.dimension.departures import Source
from ergodica.dimension.method import Cloud, Fit
from ergodica.dimension.plan import LEAST_LEVEL_DIMS, principal_spreads
from ergodica.dimension.slopes import FLAT, LOOSE, corrected_slopes, longest_run, radius_of

_SPARE = 0.5  # coordinates beyond the dimension, without which a level is only the ceiling
_CREEP = 0.25  # d ln slope / d ln m on a plateau: 1 for white noise; attractors need 0.2
_BELOW_LINEAR = 0.3  # of the dimension; the two slopes are then three times FLAT apart


def find_level(
    clouds: Sequence[Cloud], least_widths: int
) -> tuple[slice, Fit, tuple[float, float]] | None:
    """Return the first run of embeddings whose estimates agree and share a plateau this long.

    Their pooled fit and the radii of the plateau come too.
    """
    # Each further coordinate unfolds a flow better, but a map stretches so much in one step that
    # it only narrows the range of radii.
    is_map = clouds[0].source is Source.MAP
    for first in range(len(clouds) - LEAST_LEVEL_DIMS + 1):
        window = clouds[first : first + LEAST_LEVEL_DIMS + (not is_map)]
        span = slice(first, first + LEAST_LEVEL_DIMS if is_map else len(clouds))
        fits = [cloud.scaling for cloud in window if cloud.scaling]
        if len(fits) < len(window):
            continue
        later = [cloud.scaling for cloud in clouds[span] if cloud.scaling]
        level, fit = pooled(fits), pooled(later)
        if level.value > window[0].coordinates - _SPARE or not _agree(level, fits, later):
            continue
        if window[0].region is not None:
            return span, fit, fit.region
        if (widths := _plateau(window, level.value, least_widths)) is not None:
            low, high = (radius_of(width, fit.value) for width in widths)
            return span, fit, (low, high)
    return None


def pooled(fits: Sequence[Fit]) -> Fit:
    """Average the fits of several embeddings. They share their data, so the error does not fall."""
    values, errors, offsets = np.array([(fit.value, fit.error, fit.offset) for fit in fits]).T
    weights = 1 / (errors**2 + 1e-12)
    weights /= weights.sum()
    value = float(weights @ values)
    error = float(np.sqrt(weights @ (errors**2 + (values - value) ** 2)))
    low, high = np.median([fit.region for fit in fits], axis=0).tolist()
    noise = float(np.median([fit.noise or 0.0 for fit in fits]))
    return Fit(value, error, (low, high), noise or None, float(weights @ offsets))


def still_growing(clouds: Sequence[Cloud]) -> bool:
    """Whether the finer slopes of the highest embedding clearly exceed those of a middle one."""
    measured = [cloud.slopes for cloud in clouds if len(cloud.slopes.widths)]
    if len(measured) < 2:
        return False
    top, lower = measured[-1], measured[(len(measured) - 1) // 2]
    finer = slice(*np.array([1, 3]) * len(top.widths) // 4 + [0, 1])
    before = np.interp(-top.widths[finer], -lower.widths, lower.values)
    return bool(np.median(top.values[finer] - (1 + FLAT) * before) > 0)


def _agree(level: Fit, window: Sequence[Fit], later: Sequence[Fit]) -> bool:
    size = max(level.value, 0.5)
    steady = all(abs(fit.value - level.value) < FLAT * size for fit in window)
    stays = all(fit.interval[0] < level.value + LOOSE * size for fit in later)
    return steady and stays


def _plateau(clouds: Sequence[Cloud], value: float, least: int) -> tuple[float, float] | None:
    """The longest range of widths over which all the noise-corrected slopes are flat and alike."""
    widths, slopes, errors = corrected_slopes([cloud.slopes for cloud in clouds], clouds[0].noise)
    size = max(value, 0.5)
    usable = (errors.mean(axis=0) < LOOSE * size) & (np.ptp(slopes, axis=0) < LOOSE * size)
    # Slowly converging slopes lie below their limit, so the plateau may too.
    off = np.abs(slopes.mean(axis=0) - (value - size * np.array([[0], [FLAT / 2], [FLAT]])))
    run = max(map(longest_run, usable & (off < FLAT * size)), key=lambda run: run.stop - run.start)
    if run.stop - run.start < least:
        return None
    heights = np.maximum(slopes[:, run].mean(axis=1), size / 2)
    if np.polyfit(np.log([cloud.dim for cloud in clouds]), np.log(heights), 1)[0] > _CREEP:
        return None
    return float(widths[run.stop - 1]), float(widths[run.start])


def like_linear_noise(cloud: Cloud, value: float, radii: tuple[float, float]) -> bool:
    """Whether normal points with the cloud's covariance have the same slopes over these radii.

    Narrow-band noise fills a plane with a thin halo, which looks like D = 2 with some noise. The
    slope for normal points is Σ 4λ / (r² + 4λ), over the covariance's eigenvalues λ.
    """
    slopes = cloud.slopes
    spreads = 4 * np.square(principal_spreads(cloud.series, cloud.dim, cloud.delay))[:, None]
    linear = (spreads / (slopes.widths**2 + spreads)).sum(axis=0)
    lead = (linear - slopes.values) / (1 - slopes.noise_share(cloud.noise))
    inside = slopes.within(radii, value)
    return bool(inside.any() and np.median(lead[inside]) < _BELOW_LINEAR * value)
