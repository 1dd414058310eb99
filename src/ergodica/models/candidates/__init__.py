"""The kinds of law that `fit` tries: a file for each, and one list."""

from dataclasses import replace

from ergodica.models.candidates.echo_state_network import EchoStateNetwork
from ergodica.models.candidates.exponential_smoothing import ExponentialSmoothing
from ergodica.models.candidates.linear_autoregression import LinearAutoregression
from ergodica.models.candidates.markov_model import MarkovModel
from ergodica.models.candidates.random_features import RandomFeatures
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
        replace(each, units=units) if isinstance(each, EchoStateNetwork | RandomFeatures) else each
        for each in CANDIDATES
    ]
