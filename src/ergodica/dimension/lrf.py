"""Linear region finding, the first method of Budáčová and Štolc."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ergodica.arrays import FloatArray
from ergodica.checks import positive_number, real_number, whole_number
from ergodica.dimension.line import MOST_SHARE, clean_radii, least_squares_slope
from ergodica.dimension.method import Cloud, Fit

_LEAST_RADII = 5  # in a window: one octave


@dataclass(frozen=True, kw_only=True)
class LRF:
    """Find the straightest stretch of ln C(r) for each of many lengths, and combine their slopes.

    C(r) is taken at log-spaced radii. For each window length, a least-squares line is fitted at
    every position, and the one with the least residual is kept. The paper does not say how the
    lengths are combined; the median slope is our choice. Nothing is corrected, so slow convergence
    and edges bias it low: the logistic map gives 0.92. The cost is that of counting C(r).

    Attributes:
        shortest: The shortest window, as a share of the usable range of ln r.
        longest: The longest window, likewise.
        least_pairs: Radii that hold fewer pairs are not usable.
    """

    shortest: float = 0.25
    longest: float = 0.75
    least_pairs: int = 20

    name: ClassVar[str] = "lrf"

    def __post_init__(self) -> None:
        positive_number("shortest", self.shortest, most=1)
        real_number("longest", self.longest, least=self.shortest, most=1)
        whole_number("least_pairs", self.least_pairs)

    def fit(self, cloud: Cloud) -> Fit | None:
        """Return the median window. Its error includes the spread of the other windows' slopes."""
        distances, (low, high) = cloud.distances, clean_radii(cloud)
        values, variances = distances.values, np.cumsum(distances.counting_variance)
        usable = (values > 0) & (values**2 >= self.least_pairs * variances) & (values <= MOST_SHARE)
        usable &= (distances.radii >= low) & (distances.radii <= high)
        # Ties alone make a level floor, which is no scaling region.
        usable &= values > values[0] * 2
        radii, logs = distances.radii[usable], np.log(values[usable])
        if len(radii) < _LEAST_RADII:
            return None
        shortest, longest = (
            max(int(share * len(radii)), _LEAST_RADII) for share in (self.shortest, self.longest)
        )
        windows = sorted(_straightest(radii, logs, size) for size in range(shortest, longest + 1))
        slope, region = windows[len(windows) // 2]
        line = least_squares_slope(distances, region)
        if line is None:
            return None
        spread = np.std([each for each, _ in windows])
        return Fit(slope, float(np.hypot(line.error, spread)), region)


def _straightest(
    radii: FloatArray, logs: FloatArray, size: int
) -> tuple[float, tuple[float, float]]:
    """Return the slope and the ends of the run of `size` log-spaced radii that a line fits best."""
    steps = np.log(radii[:size]) - np.log(radii[:size]).mean()
    runs = sliding_window_view(logs, size)
    slopes = runs @ steps / (steps @ steps)
    start = int((runs - slopes[:, None] * steps).var(axis=1).argmin())
    return float(slopes[start]), (float(radii[start]), float(radii[start + size - 1]))
