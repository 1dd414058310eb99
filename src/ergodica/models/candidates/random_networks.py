"""Ridge regressions on random tanh units, with and without a memory."""

from dataclasses import dataclass

from ergodica.compute.blocks import Run
from ergodica.models.autoregressive.networks import MOST_UNITS, fit_networks
from ergodica.models.autoregressive.probes import run_probes
from ergodica.models.training import Scored, Training


@dataclass(frozen=True)
class RandomFeatures:
    """Up to so many `units` that read the last few values (Rahimi and Recht 2007)."""

    units: int = MOST_UNITS
    recurrent = False

    def fit(self, training: Training, run: Run) -> list[Scored]:
        """Return some networks, unless they predict no better than a linear law."""
        probes = training.once(run_probes, run)
        probe = probes.recurrent if self.recurrent else probes.memoryless
        return fit_networks(probes, probe, self.units, run) if probe else []


class EchoStateNetwork(RandomFeatures):
    """The same with recurrent units, whose fading memory filters noise (Jaeger 2001)."""

    recurrent = True
