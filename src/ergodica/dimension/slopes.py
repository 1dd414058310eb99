"""Local slopes of the Gaussian-kernel correlation integral, with their covariance.

T(r) is the mean of exp(-d²/r²) over pairs at distance d. It has the same exponent as C(r), but the
smooth kernel hides the ripple of self-similar sets and the lattice of rounded values. Normal noise
of standard deviation σ on each of c coordinates changes its slope in closed form (Diks 1996):

    slope(r) = w c + (1 - w) clean_slope(√(r² + 4σ²)),   w = 4σ² / (r² + 4σ²).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ergodica.arrays import BoolArray, FloatArray
from ergodica.dimension.distances import CLEAR_OF_TIES, Distances
from ergodica.dimension.plan import RESOLUTION

WANDER = 0.02  # the share by which a flow's slopes depart from a constant, at the least
FLAT = 0.1  # the share by which slopes may differ and still be level: twice what attractors show
LOOSE = 1.5 * FLAT  # for one embedding or one width, which scatter more than a mean of several
LEAST_WIDTHS = 4  # a factor of 2.8; over less, a limit is like a trend, and a hump's crest is flat
LEAST_PAIRS = 25  # whose count is good to 20%

_WORST_ERROR = 0.4  # of ln T, beyond which a few close passages make the whole count
_LARGEST_INTEGRAL = 0.3  # above it the kernel is as wide as the set
_STEPS_ABOVE_ROUNDING = 1.5  # a Gaussian this wide sums over a lattice as it integrates
_MOSTLY_NOISE = 0.7  # the correction then more than triples a slope's error


@dataclass(frozen=True)
class Slopes:
    """d ln T / d ln r at the kernel widths where it is measured, widest first.

    Attributes:
        coordinates: The number of coordinates of the points.
        widths: The kernel widths r, two an octave.
        neighbours: T(r) times the number of points.
        values: The slopes.
        by_blocks: Their jackknife covariance over blocks of time.
        by_counting: Their covariance if pairs were independent.
        points: The number of points.
        copies: How many times each point occurs, of which `neighbours` holds none.
    """

    coordinates: int
    widths: FloatArray
    neighbours: FloatArray
    values: FloatArray
    by_blocks: FloatArray
    by_counting: FloatArray
    points: float
    copies: float

    @classmethod
    def of(cls, distances: Distances, coordinates: int, step: float) -> "Slopes":
        """Smooth a distribution of distances, keeping clear of the rounding step."""
        widths = distances.radii[::-2]
        squares = np.square(distances.middles / widths[:, None])
        kernel = np.exp(-np.minimum(squares, 100))
        shares = _with_fair_ties(distances, step)
        integral = kernel @ shares
        kernel[:, shares == 0] = 0
        spread = np.sqrt(np.square(kernel @ distances.influence.T).sum(axis=1))
        measured = (integral * distances.pairs >= LEAST_PAIRS) & (spread < _WORST_ERROR * integral)
        measured &= widths >= max(_STEPS_ABOVE_ROUNDING * step, CLEAR_OF_TIES * distances.radii[0])
        kept = np.logical_and.accumulate(measured) & (integral <= _LARGEST_INTEGRAL)
        weights = kernel[kept] / integral[kept, None]
        values = (2 * squares[kept] * weights) @ shares
        gradient = weights * (2 * squares[kept] - values[:, None])
        moves = gradient @ distances.influence.T
        by_counting = (gradient * distances.counting_variance) @ gradient.T
        points = float(np.sqrt(2 * distances.pairs))
        copies = 1 + float((distances.shares - shares).sum() * points)
        rows = widths[kept], integral[kept] * points, values
        return cls(coordinates, *rows, moves @ moves.T, by_counting, points, copies)

    @property
    def errors(self) -> FloatArray:
        """The standard error of each slope."""
        return np.sqrt(np.maximum(self.by_blocks.diagonal(), self.by_counting.diagonal()))

    def noise_share(self, noise: float | FloatArray) -> FloatArray:
        """Return w, the weight that noise of this standard deviation has in each slope."""
        return np.minimum(4 * noise**2 / (self.widths**2 + 4 * noise**2), 1 - 1e-12)

    def only(self, kept: BoolArray) -> "Slopes":
        """Return some of the slopes."""
        both = np.ix_(kept, kept)
        return replace(
            self,
            widths=self.widths[kept],
            neighbours=self.neighbours[kept],
            values=self.values[kept],
            by_blocks=self.by_blocks[both],
            by_counting=self.by_counting[both],
        )

    def without_noise(self, noise: float) -> FloatArray:
        """Return the slopes that the points would have without this much noise."""
        share = self.noise_share(noise)
        return (self.values - share * self.coordinates) / (1 - share)

    def within(self, region: tuple[float, float], dimension: float) -> BoolArray:
        """Return which slopes belong to a range of radii, for a set of about this dimension."""
        radii = self.widths * radius_of(1, dimension)
        return (radii >= region[0]) & (radii <= region[1])


def corrected_slopes(
    embeddings: Sequence[Slopes], noise: float
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return all the widths, widest first, and a row of slopes and of errors for each embedding.

    The noise is taken out. NaN marks slopes that were not measured, or are mostly noise.
    """
    widths = np.unique(np.concatenate([slopes.widths for slopes in embeddings]))[::-1]
    values, errors = np.full((2, len(embeddings), len(widths)), np.nan)
    for row, whole in enumerate(embeddings):
        slopes = whole.only(whole.noise_share(noise) < _MOSTLY_NOISE)
        at = np.isin(widths, slopes.widths)
        values[row, at] = slopes.without_noise(noise)
        errors[row, at] = slopes.errors / (1 - slopes.noise_share(noise))
    return widths, values, errors


def longest_run(flags: BoolArray) -> slice:
    """Return the longest unbroken run of true flags."""
    ends = np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
    return slice(*max(ends.tolist(), key=lambda run: run[1] - run[0], default=(0, 0)))


def _with_fair_ties(distances: Distances, step: float) -> FloatArray:
    """The shares, with as many pairs at distance 0 as independent points would have."""
    shares, radii = distances.shares.copy(), distances.radii
    itself = 1 / np.sqrt(2 * distances.pairs)
    if step == 0:
        # Without rounding, ties that outnumber the next three decades are repeats or clipping.
        if 2 * shares[radii < RESOLUTION].sum() > shares[radii < 1000 * RESOLUTION].sum():
            shares[radii < RESOLUTION] = 0
    elif shares[0] == 0 and shares[radii < _STEPS_ABOVE_ROUNDING * step].sum() > itself:
        # A regular grid has no ties, so each point stands in for the one it would have.
        shares[0] = itself
    return shares


def radius_of(width: float, dimension: float) -> float:
    """Return the radius at which C(r) has the slope that the kernel of this width reports."""
    return float(width * np.sqrt(1 + max(dimension, 0) / 2))


def rounding_noise(step: float) -> float:
    """Return the standard deviation of the error of rounding to this step."""
    return float(step / np.sqrt(12))
