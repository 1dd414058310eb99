"""Regression on random features (Rahimi and Recht 2007)."""

from dataclasses import dataclass

from ergodica.compute.blocks import Run
from ergodica.models.autoregressive.networks import MOST_UNITS, fit_networks
from ergodica.models.autoregressive.probes import run_probes
from ergodica.models.training import Scored, Training


@dataclass(frozen=True)
class RandomFeatures:
    """A ridge regression on random tanh units of the last few values.

    Attributes:
        units: The most units in each of the three regressions that are averaged.
    """

    units: int = MOST_UNITS

    def fit(self, training: Training, run: Run) -> list[Scored]:
        """Return some regressions, unless they predict no better than a linear law."""
        probes = training.once(run_probes, run)
        return fit_networks(probes, probes.memoryless, self.units, run) if probes.memoryless else []
