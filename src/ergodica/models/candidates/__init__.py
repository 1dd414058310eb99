"""The kinds of law that `fit` tries, in one list."""

from dataclasses import replace

from ergodica.models.candidates.exponential_smoothing import ExponentialSmoothing
from ergodica.models.candidates.linear_autoregression import LinearAutoregression
from ergodica.models.candidates.markov_model import MarkovModel
from ergodica.models.candidates.random_networks import EchoStateNetwork, RandomFeatures
from ergodica.models.training import Candidate

CANDIDATES: tuple[Candidate, ...] = (
    LinearAutoregression(),
    ExponentialSmoothing(),
    EchoStateNetwork(),
    RandomFeatures(),
    MarkovModel(),
)


def with_units(units: int) -> list[Candidate]:
    """Return the candidates with networks of another size."""
    return [
        replace(each, units=units) if isinstance(each, RandomFeatures) else each
        for each in CANDIDATES
    ]
