"""Whether a series is more than linear noise: by surrogates, and by lines in its spectrum."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter

from ergodica.arrays import FloatArray
from ergodica.compute.blocks import SERIAL
from ergodica.exponents.pairs import log_mean_distances
from ergodica.exponents.separation import FEW_PAIRS, Embedding
from ergodica.series.series import Series
from ergodica.series.surrogates import surrogate, surrogate_maker

# These give the mean ln distance to about 0.05, a sixth of the margin that chaos needs.
_MOST_STEPS, _NEIGHBOURS, _SURROGATES = 3000, 3, 9
_MOST_COLUMNS = 3  # bounds the cost of many channels
# A Hann window spreads a line over two bins on either side. The continuum is the median of the next
# 15 bins, on whichever side is higher, and noise exceeds 30 times its median once in 10⁹ bins.
_LINE_REACH, _CONTINUUM_BINS, _ABOVE_CONTINUUM = 2, 15, 30.0


@dataclass(frozen=True)
class Contrast:
    """The data's neighbours beside those of some surrogates.

    Attributes:
        margin: By how much the mean ln distance over the near future is lower in the data.
        score: That, in standard deviations of the surrogates.
        kind: Of the surrogates: "linear" or "iaaft".
        count: The number of surrogates; 0 if there were too few neighbours.
        own: Kantz's curve at each step, for the stretch and column that were compared.
        curve: The mean of the surrogates' curves.
    """

    margin: float
    score: float
    kind: str
    count: int
    own: FloatArray
    curve: FloatArray


def contrast_with_surrogates(
    values: FloatArray, embedding: Embedding, steps: int, kind: str
) -> Contrast:
    """Compare (N, k) values, or the most clearly deterministic of the first columns, with noise."""
    known = np.append(0, np.cumsum(~np.isnan(values[:, 0])))
    fullest = np.append(known[_MOST_STEPS:] - known[:-_MOST_STEPS], 0).argmax()
    columns = values[fullest : fullest + _MOST_STEPS, :_MOST_COLUMNS].T
    contrasts = (_contrast(column.copy(), embedding, steps, kind) for column in columns)
    return max(contrasts, key=lambda contrast: (contrast.count, contrast.score))


def share_in_lines(values: FloatArray) -> float:
    """Return the share of the variance of (N,) standardised values that is in spectral lines."""
    power = np.abs(np.fft.rfft(np.nan_to_num(values) * np.hanning(len(values)))) ** 2
    continuum = median_filter(power, _CONTINUUM_BINS)
    shift = _LINE_REACH + 1 + _CONTINUUM_BINS // 2
    inner, sides = power[shift:-shift], np.maximum(continuum[: -2 * shift], continuum[2 * shift :])
    return float(inner[inner > _ABOVE_CONTINUUM * sides].sum() / power.sum())


def _contrast(column: FloatArray, embedding: Embedding, steps: int, kind: str) -> Contrast:
    near = slice(1, embedding.span // 2 + 2)

    def curve(values: FloatArray) -> FloatArray:
        values, span = values[:, None], embedding.span
        times, others = embedding.pairs(values, FEW_PAIRS, _NEIGHBOURS, SERIAL)
        sums, counts = log_mean_distances(values, times + span, others + span, steps)
        return np.asarray(sums / np.where(counts > 0, counts, np.nan))

    own, series = curve(column), Series.as_given(column)
    if np.isnan(own[near]).all():
        return Contrast(0.0, 0.0, kind, 0, own, own)
    draw = surrogate_maker(series, kind) if kind == "linear" else lambda g: surrogate(series, rng=g)
    # Where a model has shown determinism only the margin counts, and that needs fewer.
    generator, count = np.random.default_rng(0), _SURROGATES // (1 if kind == "linear" else 2)
    curves = np.array([curve(draw(generator)) for _ in range(count)])
    margins = np.nanmean(curves[:, near] - own[near], axis=1)
    score = margins.mean() / (margins.std(ddof=1) + 1e-12)
    return Contrast(float(margins.mean()), float(score), kind, count, own, curves.mean(axis=0))
