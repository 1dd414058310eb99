"""What is measured on a series before any verdict. Rates here are in nats a step."""

from dataclasses import dataclass

from ergodica.compute.blocks import Run
from ergodica.exponents.determinism import Contrast, contrast_with_surrogates
from ergodica.exponents.law import (
    CLEAR_GAIN,
    PLAINLY_NOISY,
    SCATTER,
    FittedLaw,
    best_law,
    chance_gain,
)
from ergodica.exponents.networks import Networks, exact_law, fit_networks
from ergodica.exponents.next_cycle import NextCycle, predict_next_cycle
from ergodica.exponents.preparation import Prepared
from ergodica.exponents.separation import Embedding, Separation, StatedEmbedding, follow_neighbours

_LEAST_DIRECTIONS = 3  # exponents that the networks follow; three hold a chaotic flow


@dataclass(frozen=True)
class Evidence:
    """Three independent lines of evidence: the models, the neighbours and the surrogates.

    Attributes:
        law: A map of a few past values, if it predicts as well as the networks. Its slopes are
            then the sharper, above all at kinks.
        gain: By how much the ln of a linear model's error exceeds that of the nonlinear one.
        predictable: Whether that is beyond chance.
        order: The number of past values on which a scalar map's next value depends; else 0.
        next_cycle: None for a map, each of whose steps stands for a whole cycle.
    """

    prepared: Prepared
    embedding: Embedding
    neighbours: Separation
    networks: Networks
    contrast: Contrast
    law: FittedLaw | None
    gain: float
    predictable: bool
    order: int
    next_cycle: NextCycle | None

    @property
    def cycle_samples(self) -> int:
        """The samples in a typical cycle, or 0."""
        return self.next_cycle.length * self.prepared.stride if self.next_cycle else 0

    @property
    def model_exponent(self) -> tuple[float, float]:
        """The better model's largest exponent, and its standard error."""
        if self.law is None:
            return self.networks.largest
        return float(self.law.exponents[0]), float(self.law.errors[0])


def gather_evidence(
    prepared: Prepared, stated: StatedEmbedding, fit_range: tuple[int, int] | None, run: Run
) -> Evidence | None:
    """Fit the models, follow neighbours and draw surrogates; None if there are too few pairs."""
    channels = prepared.values.shape[1]
    embedding = Embedding.for_series(prepared, channels, *stated)
    if (neighbours := follow_neighbours(prepared, embedding, fit_range, run)) is None:
        return None
    networks = fit_networks(prepared, max(channels, _LEAST_DIRECTIONS), run)
    gain, order, law = networks.gain, 0, None
    if prepared.is_flow or channels > 1:
        law = exact_law(prepared, networks, neighbours.rate, run)
    else:
        law = best_law(prepared.values)
        order = len(law.exponents)
        law = law if order and law.error < networks.error + SCATTER else None
        # A steep map is beyond the networks.
        if law and law.exponents[0] > 0 and law.error < networks.error - CLEAR_GAIN:
            gain += networks.error - law.error
        # Both models then filter noise, which can only flatten their slopes.
        if law and order > 1 and not law.noiseless and law.exponents[0] < networks.largest[0]:
            law = None
        # Each value older than the law needs would part its nearest vectors.
        if law and law.exponents[0] > 0 and law.noise < PLAINLY_NOISY:
            embedding = Embedding.for_series(prepared, 1, stated[0] or order, *stated[1:])
            neighbours = follow_neighbours(prepared, embedding, fit_range, run) or neighbours
    predictable = gain > 2 * chance_gain(prepared.count)  # networks are freer than a few lags
    if predictable:
        # IAAFT is quick, but its surrogates are too rough to show that a smooth series is noise.
        scalar = embedding if channels == 1 else Embedding.for_series(prepared, 1, None, None, None)
        contrast = contrast_with_surrogates(prepared.values, scalar, neighbours.horizon, "iaaft")
    else:
        # Fast motion can hide within a slow wander, and a steep map forgets within a few steps.
        scalar = Embedding.successive(order, prepared.delay)
        contrast = contrast_with_surrogates(prepared.values, scalar, neighbours.horizon, "linear")
    cycle = predict_next_cycle(prepared, *neighbours.ends)
    return Evidence(
        prepared, embedding, neighbours, networks, contrast, law, gain, predictable, order, cycle
    )
