"""Statistics of surrogates, and where those of the data stand among them."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from ergodica.arrays import FloatArray, Seed
from ergodica.checks import random_generator
from ergodica.compute.blocks import SERIAL, Run
from ergodica.measures.catalogue import Measure
from ergodica.series.series import Series
from ergodica.series.surrogates import NULL_HYPOTHESES, Draw

ALTERNATIVES = ("less", "greater", "two-sided")
LEVEL = 0.05
"""The significance level of every test, and what a 95% interval leaves out."""
NORMAL_95 = NormalDist().inv_cdf(1 - LEVEL / 2)
LEAST_SURROGATES = round(1 / LEVEL) - 1  # the fewest whose p-value can reach the level
_TIE = 1e-9  # relative; ties, which are exact on a periodic series, count against rejection


def surrogate_statistics(
    draw: Draw, measures: Sequence[Measure], n: int, rng: Seed, run: Run
) -> FloatArray:
    """Return (n, statistics) values, with NaN where one is undefined."""
    seeds = random_generator(rng).integers(2**63, size=n).tolist()
    shared = draw, [measure.on(SERIAL) for measure in measures]
    return np.array(list(run.map(_statistics, shared, seeds, "surrogates")))


def _statistics(shared: tuple[Draw, Sequence[Measure]], seed: int) -> list[float]:
    draw, measures = shared
    series = Series.as_given(draw(np.random.default_rng(seed)))
    return [number for measure in measures for number in measure.evaluate(series)[0]]


def extremeness(statistic: float, others: FloatArray, alternative: str) -> FloatArray:
    """Return how far the data, then each surrogate, lies towards the alternative.

    It is in standard deviations of them all, so that none is treated differently.
    """
    pooled = np.append(statistic, others)
    pooled /= np.nanmax(np.abs(pooled)) or 1.0
    departures = pooled - np.nanmean(pooled)
    scores = departures / spread if (spread := np.nanstd(pooled)) > _TIE else 0 * departures
    sides = {"less": -scores, "greater": scores, "two-sided": np.abs(scores)}
    return np.asarray(sides[alternative])


def rank_p_value(scores: FloatArray) -> float:
    """Return the share of `extremeness` scores that reach the first. An undefined one does."""
    return int(np.count_nonzero(~(scores < scores[0] - _TIE))) / len(scores)


def z_score(statistic: float, others: FloatArray) -> float | None:
    """Return the statistic in the others' standard deviations from their mean, if they vary."""
    known = others[np.isfinite(others)]
    size = np.abs(known).max(initial=0)
    if len(known) < 2 or not size or (spread := (known / size).std(ddof=1)) <= _TIE:
        return None
    return float((statistic / size - (known / size).mean()) / spread)


def conclusion(p_value: float, n: int, kind: str, drifts: bool) -> str:
    """Return what the outcome of a test shows, and what it does not."""
    if n < LEAST_SURROGATES:
        return (
            f"With {n} surrogates no outcome can reach the {LEVEL:.0%} level; "
            f"use at least {LEAST_SURROGATES}."
        )
    null, linear = NULL_HYPOTHESES[kind], kind in ("linear", "iaaft")
    if p_value > LEVEL and linear:
        return (
            f"The series cannot be told from linear noise with the same spectrum and values "
            f"(p = {p_value:.2g}). That does not prove it linear: the test misses weak or "
            "high-dimensional structure, and periodic signals look like their surrogates."
        )
    if p_value > LEVEL:
        return (
            f"The series cannot be told from {null} (p = {p_value:.2g}). That does not prove it "
            "one: the test misses weak structure."
        )
    also = "nonlinear or non-normal noise" if linear else "correlated noise"
    cause = "This series drifts, which alone can do it" if drifts else "Drift can do it too"
    return (
        f"The series is not {null} (p = {p_value:.2g}). That does not show chaos or a low "
        f"dimension: {also} is rejected as well. {cause}."
    )
