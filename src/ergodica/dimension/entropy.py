"""The correlation entropy K2, from how fast close pairs part as the embedding lengthens."""

from collections.abc import Sequence

import numpy as np

from ergodica.checks import MAX_COORDINATES
from ergodica.dimension.distances import count_shells, distances_of
from ergodica.dimension.method import Cloud, Fit
from ergodica.dimension.plan import LEAST_VALUES, MOST_VECTORS, Plan
from ergodica.dimension.slopes import WANDER, Slopes
from ergodica.series.values import excerpts, vector_times

_FURTHER_FALL = 3.0  # of ln T, which leaves a twentieth of the pairs
_LONGER = 4  # at most
_PAIRS = 2000  # inside each radius, whose count is good to 2%
_PARTING = 0.05  # nats a delay: over the error on a noisy cycle; the tuning flows have 0.1 to 0.5


def has_entropy(entropy: float | None, plan: Plan) -> bool:
    """Whether K2 was measured, and is clearly above 0."""
    return entropy is not None and entropy * plan.delay > _PARTING


def correlation_entropy(clouds: Sequence[Cloud], level: Fit, neutral: float) -> float | None:
    """Return K2 in nats a sample, from embeddings on which the dimension has levelled off.

    Within the scaling region, and with the noise divided out,

        ln T_m(r) = a(r) - K2 · delay · m - (n / 2) ln m.

    The last term is there because Euclidean distances grow as √m along the n `neutral` directions,
    which neither stretch nor shrink: none for a map, one for a flow, all for a cycle or a torus.
    Uneven stretching makes the first rates too high, so the highest embedding's pairs are followed
    on through a longer one.
    """
    top, embeddings = clouds[-1], [cloud.slopes for cloud in clouds]
    steps = zip(embeddings[-2::-1], embeddings[:0:-1], strict=True)
    rates = (_rate(shorter, longer, level, neutral) for shorter, longer in steps)
    rate = next((rate for rate in rates if rate is not None), None)
    if rate is None:
        return None
    columns = top.series.shape[1]
    further = _FURTHER_FALL / max(rate, 1 / MAX_COORDINATES) / columns
    dim = min(top.dim + max(round(further), 2), _LONGER * top.dim, MAX_COORDINATES // columns)
    series = excerpts(top.series, MOST_VECTORS)
    if dim > top.dim and len(vector_times(series, dim, top.delay)) >= LEAST_VALUES:
        plan = Plan(series, 1.0, top.step, (top.dim, dim), top.delay, top.theiler)
        counted = count_shells(plan, _PAIRS, top.run)
        shorter, longer = (
            Slopes.of(distances_of(*counted, row), m * columns, top.step)
            for row, m in enumerate(plan.dims)
        )
        later = _rate(shorter, longer, level, neutral)
        rate = rate if later is None else later
    return float(max(rate, 0.0) * columns / top.delay)


def _rate(shorter: Slopes, longer: Slopes, level: Fit, neutral: float) -> float | None:
    """The fall of ln T for each added coordinate, mostly where both slopes are level."""
    noise = level.noise or 0.0
    logs, doubts = [], []
    for whole, other in ((shorter, longer), (longer, shorter)):
        slopes = whole.only(np.isin(whole.widths, other.widths))
        clean = 1 - slopes.noise_share(noise)
        off = slopes.without_noise(noise) - level.value
        logs.append(
            np.log(slopes.neighbours / slopes.points) - slopes.coordinates / 2 * np.log(clean)
        )
        doubts.append((slopes.errors / clean) ** 2 + off**2 + WANDER**2)
    if not len(logs[0]):
        return None
    fall = np.average(logs[0] - logs[1], weights=1 / np.maximum(*doubts))
    stretch = neutral / 2 * np.log(longer.coordinates / shorter.coordinates)
    return float(fall - stretch) / (longer.coordinates - shorter.coordinates)
