"""Seasonal exponential smoothing with autoregressive errors (after Winters 1960; Taylor 2003)."""

from dataclasses import dataclass, replace

from ergodica.compute.blocks import Run
from ergodica.models.autoregressive.design import plain_designs
from ergodica.models.autoregressive.features import anomaly_features
from ergodica.models.autoregressive.probes import run_probes
from ergodica.models.candidates.linear_autoregression import linear_laws
from ergodica.models.training import Scored, Training


@dataclass(frozen=True)
class ExponentialSmoothing:
    """The usual value at this phase of the season, plus an autoregression of the anomalies.

    Attributes:
        gains: The weights of the last cycle in the usual value that are tried: for a season that
            holds for many cycles, and for one that changes in a few.
    """

    gains: tuple[float, ...] = (0.12, 0.4)

    def fit(self, training: Training, run: Run) -> list[Scored]:
        """Return the laws for each gain. An average never forgets, so none has a stated memory."""
        if not any(training.seasons) or training.memory or training.once(run_probes, run).decisive:
            return []
        plain, count = training.once(plain_designs)[0], len(training.times)
        features = (anomaly_features(count, training.seasons, gain) for gain in self.gains)
        designs = [replace(plain, features=each) for each in features]
        fits = run.map(linear_laws, "seasonal exponential smoothing", designs, "fitting")
        return [law for laws in fits for law in laws]
