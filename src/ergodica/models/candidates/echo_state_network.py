"""The echo state network (Jaeger 2001)."""

from dataclasses import dataclass

from ergodica.compute.blocks import Run
from ergodica.models.autoregressive.networks import MOST_UNITS, fit_networks
from ergodica.models.autoregressive.probes import run_probes
from ergodica.models.training import Scored, Training


@dataclass(frozen=True)
class EchoStateNetwork:
    """A ridge regression on random, recurrent tanh units, whose fading memory filters noise.

    Attributes:
        units: The most units in each of the three networks that are averaged.
    """

    units: int = MOST_UNITS

    def fit(self, training: Training, run: Run) -> list[Scored]:
        """Return some networks, unless they predict no better than a linear law."""
        probes = training.once(run_probes, run)
        return fit_networks(probes, probes.recurrent, self.units, run) if probes.recurrent else []
