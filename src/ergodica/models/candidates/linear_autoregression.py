"""Linear autoregression, of the values or of their changes (Box and Jenkins 1970)."""

from dataclasses import dataclass

from ergodica.compute.blocks import Run
from ergodica.models.autoregressive.design import Design, plain_designs
from ergodica.models.autoregressive.probes import run_probes
from ergodica.models.training import Scored, Training


@dataclass(frozen=True)
class LinearAutoregression:
    """A linear function of lags, moving averages and seasons, fitted by order and by shrinkage."""

    def fit(self, training: Training, run: Run) -> list[Scored]:
        """Return the laws under each warp; or just one, where a network is far ahead."""
        designs = training.once(plain_designs)
        if training.once(run_probes, run).decisive:
            return [simplest_law(designs[-1])]
        return [law for laws in run.map(linear_laws, "", designs, "fitting") for law in laws]


def simplest_law(design: Design) -> Scored:
    """Return one autoregression, of the order of least AIC."""
    differenced = design.training.differences[0]
    return design.linear_laws(_name(differenced), differenced, shrunk=False)[0]


def linear_laws(name: str, design: Design) -> list[Scored]:
    """Return the laws of a design's values and of their changes, under a name or their own."""
    ways = design.training.differences
    return [law for way in ways for law in design.linear_laws(name or _name(way), way)]


def _name(differenced: tuple[bool, ...]) -> str:
    return "integrated autoregression" if any(differenced) else "autoregression"
