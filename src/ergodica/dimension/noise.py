"""The level of measurement noise, from the rise of the slopes towards the embedding dimension."""

from collections.abc import Sequence

import numpy as np

from ergodica.arrays import FloatArray
from ergodica.dimension.departures import Source
from ergodica.dimension.plan import RESOLUTION, Plan, principal_spreads
from ergodica.dimension.scaling import extrapolate
from ergodica.dimension.slopes import LEAST_WIDTHS, WANDER, Slopes, rounding_noise

LOUDEST = 0.2
"""Of the largest scale. Stronger noise leaves no scales between it and the whole set."""

# Nats by which noise must improve the fit: odds of 20. Where points have hardly a neighbour within
# the noise, the chance gaps in a sparse orbit lift the slopes just as well, so more are needed.
_EVIDENCE = (3.0, 9.0)
_MARGIN = 1.4  # by which the level proposed here can be too high
_TRIALS_AN_OCTAVE = 12  # which finds the level to 3%


def find_noise(embeddings: Sequence[Slopes], plan: Plan, source: Source) -> float:
    """Return the standard deviation of the noise in all embeddings; at least that of rounding."""
    rounding = rounding_noise(plan.step)
    usable = [slopes for slopes in embeddings if len(slopes.widths) >= LEAST_WIDTHS]
    # Noise shows only across the set, in coordinates to spare; far more of them blur it again.
    usable = usable[2:6] if len(usable) > 4 else usable[-2:]
    if not usable or (noise := _likeliest_noise(usable)) <= rounding:
        return rounding
    spreads = principal_spreads(plan.series, plan.dims[-1], plan.delay)
    # White noise spreads the points in every direction, so it is no louder than the thinnest. A
    # thin slab of points has its own dimension below its thickness, and is no noisy plane.
    thinnest = spreads[spreads**2 > RESOLUTION][0]
    if noise >= (thinnest / _MARGIN if plan.dims == (1,) else _MARGIN * spreads[0]):
        return rounding
    gains, spare = [], False
    for slopes in usable:
        noisy = extrapolate(slopes, noise, source)
        gains.append(noisy.evidence - extrapolate(slopes, rounding, source).evidence)
        spare |= bool(noisy.weights @ noisy.values < slopes.coordinates - 0.5)
    sparse = np.interp(-4 * noise, -usable[0].widths, usable[0].neighbours) < 2
    return noise if spare and np.mean(gains) > _EVIDENCE[bool(sparse)] else rounding


def trial_levels(finest: float, loudest: float) -> FloatArray:
    """Return rising levels of noise, from one that hardly lifts the slope at the `finest` width."""
    low, high = np.log2([max(finest / 8, RESOLUTION), loudest])
    return np.asarray(2 ** np.arange(low, high, 1 / _TRIALS_AN_OCTAVE))


def constant_fits(
    slopes: Slopes, levels: FloatArray, weights: FloatArray
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Fit D in `slope = w c + (1 - w) D` at each level of noise, by weighted least squares.

    Returns each D, its weighted sum of squares, and its derivatives by the slopes.
    """
    share = slopes.noise_share(levels[:, None])
    clean, lifted = 1 - share, slopes.values - share * slopes.coordinates
    gains = weights * clean / (clean**2 @ weights)[:, None]
    values = (gains * lifted).sum(axis=1)
    return values, (lifted - clean * values[:, None]) ** 2 @ weights, gains


def _likeliest_noise(embeddings: Sequence[Slopes]) -> float:
    """Propose the level that fits best, or 0 if it is too loud to correct or too quiet to see."""
    # With heavy tails the bulk of the points is far smaller than the standard deviation.
    bulk = min(1.0, embeddings[-1].widths[0] / np.sqrt(embeddings[-1].coordinates))
    levels = trial_levels(min(slopes.widths[-1] for slopes in embeddings), LOUDEST * bulk)
    misfit = np.zeros(len(levels))
    for slopes in embeddings:
        # The shape of the whole set takes over at large widths.
        departure = slopes.values * (WANDER + (slopes.widths / bulk) ** 2 / 2)
        misfit += constant_fits(slopes, levels, 1 / (slopes.errors**2 + departure**2))[1]
    best = int(misfit.argmin()) if len(levels) else 0
    return float(levels[best]) if 0 < best < len(levels) - 1 else 0.0
