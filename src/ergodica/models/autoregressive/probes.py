"""How nonlinear a series is, by small networks of several kinds. Every candidate may ask."""

from typing import NamedTuple

import numpy as np

from ergodica.compute.blocks import Run
from ergodica.models.autoregressive.design import SHORT_LAGS, plain_designs
from ergodica.models.autoregressive.features import MOST_TERMS
from ergodica.models.autoregressive.reservoir import Base, Readout, Setting
from ergodica.models.training import Training

PROBE_UNITS, PROBE_ROWS = 140, 3000
ROWS_PER_UNIT = 4
_LEAST_UNITS = 20
_LEAKS = 0.6 * 2.0 ** np.arange(4)  # over the time in which the autocorrelation falls to 1/e
# (span, gain). A past that is not filtered needs sharp units, and a rough function the sharpest.
_WINDOWS = ((2, 2.0), (3, 7.0), (SHORT_LAGS, 2.0))
_MOST_INPUTS = 24
# Gains in nats a value over the linear terms alone: for a kind of network to be a candidate; to be
# worth growing; and to leave the long linear terms nothing to add.
_LEAST_GAIN, WORTH_GROWING, _DECISIVE = 0.005, 0.1, 0.5
_FIRST_PENALTY = 1e-3


class Probe(NamedTuple):
    """The best small network of one kind, and its gain over the linear terms in nats a value."""

    readout: Readout
    gain: float


class Probes(NamedTuple):
    """The kinds that gain, with the linear terms to set beside them under each warp.

    Attributes:
        leader: The kind to grow. On a flow, units with a memory gain far more from that.
        short_gain: That of the best function of two values.
    """

    bases: list[Base]
    recurrent: Probe | None = None
    memoryless: Probe | None = None
    leader: Probe | None = None
    short_gain: float = 0.0

    @property
    def gain(self) -> float:
        """That of the better kind."""
        return max((probe.gain for probe in (self.recurrent, self.memoryless) if probe), default=0)

    @property
    def decisive(self) -> bool:
        """Whether they leave every linear law far behind."""
        return self.gain > _DECISIVE

    @property
    def needs_memory(self) -> bool:
        """Whether they leave any function of two values behind too."""
        return self.decisive and self.gain > self.short_gain + WORTH_GROWING


def run_probes(training: Training, run: Run) -> Probes:
    """Try small networks. Call it through `training.once`."""
    # A bounded function of the level cannot follow a series that leaves its range for good.
    if training.wanders or len(training.times) < _LEAST_UNITS * ROWS_PER_UNIT:
        return Probes([])
    bases = [Base.of(design) for design in training.once(plain_designs)]
    settings = _settings(training.channels[0].decay, training.memory)
    fits = sorted(run.map(_probe, bases[0], settings, "fitting"), key=lambda fit: fit.error)
    linear = bases[0].fit(Setting((1,), None), 0, PROBE_ROWS, 1.0).error

    def best(recurrent: bool) -> Probe | None:
        own = [fit for fit in fits if bool(fit.setting.leak) == recurrent]
        if not own or (gain := linear - own[0].error) < _LEAST_GAIN:
            return None
        return Probe(own[0], gain)

    recurrent, memoryless = best(True), best(False)
    leader = recurrent if fits[0].setting.leak or training.channels[0].is_flow else None
    shortest = min(fits, key=lambda fit: (bool(fit.setting.leak), len(fit.setting.lags)))
    probes = Probes(bases, recurrent, memoryless, leader or memoryless, linear - shortest.error)
    short = [base.with_short_terms() for base in bases]
    return probes._replace(bases=short) if probes.decisive else probes


def _settings(decay: int, memory: int | None) -> list[Setting]:
    """Return kinds of reservoir for the series' own time scale, and for short windows."""
    # With a stated memory, long windows stand in for recurrence.
    windows = [*_WINDOWS, *[(SHORT_LAGS * decay, 2.0), (4 * decay, 2.0)] * (memory is not None)]
    settings = []
    for span, gain in windows:
        lags = np.linspace(1, min(span, memory or span, MOST_TERMS), _MOST_INPUTS).round()
        settings.append(Setting(tuple(np.unique(lags.astype(np.int64)).tolist()), None, gain))
    settings += [Setting((1,), min(leak / decay, 1.0)) for leak in _LEAKS if memory is None]
    return list(dict.fromkeys(settings))


def _probe(base: Base, setting: Setting) -> Readout:
    size = min(PROBE_UNITS, len(base.design.training.times) // ROWS_PER_UNIT)
    return base.fit(setting, size, PROBE_ROWS, _FIRST_PENALTY)
