"""Fit a kind of network that a probe has found promising, and grow it if it gains enough."""

import math
from dataclasses import replace
from typing import cast

import numpy as np
from scipy.optimize import minimize_scalar

from ergodica.arrays import FloatArray
from ergodica.compute.blocks import Run
from ergodica.models.autoregressive.autoregression import Autoregression, Reservoirs
from ergodica.models.autoregressive.probes import (
    PROBE_ROWS,
    PROBE_UNITS,
    ROWS_PER_UNIT,
    WORTH_GROWING,
    Probe,
    Probes,
)
from ergodica.models.autoregressive.reservoir import Base, Network, Readout, Setting, log_error
from ergodica.models.training import Scored
from ergodica.models.trial import runs_alone

MOST_UNITS = 1150
"""Three readouts of this size, on 10,000 values, take about a second."""

_MOST_ROWS = 12_000
# Of the usual error, tried in turn. On the laser, five networks in six run on their own with the
# first, against one in four without; with more, they predict worse.
_RECOVERIES = (0.3, 1.0, 3.0)
_AMPLE_ROWS = 8  # for each unit; with fewer, a large network can go wild at rare events
_FEEDBACK = 0.6  # within the range, 0.45 to 0.7, over which flows gained alike
# With ample data, an average of large networks does best with less shrinkage than a small one; the
# more so, the further a penalty below this one shows the dynamics to be deterministic.
_NOISY_PENALTY = 1e-2
# Nats a value lost on the series upside down. Flows with that symmetry lose under 0.07, because the
# readout was fitted the right way up, and others 0.4 or more.
_ASYMMETRY = 0.15
_CENTRE_REACH = 0.2  # standard deviations from the middle of the range
_AVERAGED = 3  # large networks; on chaotic flows, they forecast some 4% further than one


def fit_networks(probes: Probes, probe: Probe, units: int, run: Run) -> list[Scored]:
    """Return a small network under each warp, and larger ones of the leading kind.

    One of them has also learnt to recover from its own errors, in case the others cannot.
    """
    if probes.decisive and probe is not probes.leader and probe.gain < probes.gain:
        return []
    count = len(probes.bases[0].design.training.times)
    starts = [([base], probe.readout, PROBE_UNITS, True) for base in probes.bases]
    small = list(run.map(_fit, count, starts, "fitting"))
    if probes.gain < WORTH_GROWING or probe is not probes.leader:
        return [each.scored for each in small]
    leader = min(small, key=lambda each: each.scored.loss)
    setting = replace(leader.readout.setting, centre=_centre_of_symmetry(leader))
    start = replace(leader.readout, setting=setting)
    size = units if probes.decisive else 2 * units // 3
    ample = probes.decisive and count > _AMPLE_ROWS * size
    # Whether a network has a trap, such as a resting point, is much the luck of its random units.
    denoising = [replace(leader.base, recovery=r * math.exp(start.error)) for r in _RECOVERIES]
    sizes = ([leader.base], size), (denoising, min(size, MOST_UNITS // 2))
    starts = [(bases, start, own, not ample) for bases, own in sizes]
    large, steady = run.map(_fit, count, starts, "fitting")
    # Small networks insure against rare events, but fall far behind at long horizons.
    others = [steady] if ample else [*small, steady]
    return [*(each.scored for each in others), _averaged(large, ample, run)]


def _fit(count: int, start: tuple[list[Base], Readout, int, bool]) -> Network:
    """Fit a kind of reservoir at a size, on the first base with which it can run on its own.

    Its penalty is searched for, or else is the smaller one's.
    """
    bases, smaller, size, search = start
    size, training = min(size, count // ROWS_PER_UNIT), bases[0].design.training
    # With ample data errors are mostly measurement noise, and the units take in only a share.
    feedback = _FEEDBACK if smaller.setting.leak and not search else 1.0
    for seed, base in enumerate(bases):
        readout = base.fit(smaller.setting, size, _MOST_ROWS, smaller.penalty, seed, search=search)
        best = base.scored(readout, feedback)
        if base is bases[-1] or runs_alone(best.scored.law, training):
            break
    return best


def _averaged(network: Network, ample: bool, run: Run) -> Scored:
    base, readout, penalty = network.base, network.readout, network.readout.penalty
    if ample and readout.setting.leak:
        penalty *= min(penalty / _NOISY_PENALTY, 1)
    fits = [(readout.reservoirs, base.solve(readout.sums, penalty))]
    shared = base, readout.setting, readout.reservoirs.leaks.shape[1], penalty
    return network.averaged([*fits, *run.map(_twin, shared, range(1, _AVERAGED), "fitting")])


def _twin(shared: tuple[Base, Setting, int, float], seed: int) -> tuple[Reservoirs, FloatArray]:
    """Fit one more network with nothing held out. Return it with its (k, P) coefficients."""
    base, setting, size, penalty = shared
    reservoirs = setting.drawn(size, len(base.design.warps), seed)
    return reservoirs, base.solve(base.rows(reservoirs, _MOST_ROWS)[1].by_fold.sum(axis=0), penalty)


def _centre_of_symmetry(network: Network) -> float | None:
    """Return the warped level about which a series, turned upside down, is predicted as well.

    Many systems keep their equations when signs are reversed. A network that shares the symmetry
    learns from both halves of the attractor at once.
    """
    design, law = network.base.design, cast(Autoregression, network.scored.law)
    if len(design.warps) > 1 or design.warps[0].width is not None or design.warps[0].gap:
        return None
    (warp,), times = design.warps, design.training.times[-PROBE_ROWS:]
    warped = warp(design.training.values)

    def error(values: FloatArray) -> float:
        return log_error(values[times] - law.means_and_sizes(warp.inverse(values), times)[0])

    middle = float(np.nanmin(warped) + np.nanmax(warped)) / 2
    best = minimize_scalar(
        lambda centre: error(2 * centre - warped),
        bounds=(middle - _CENTRE_REACH, middle + _CENTRE_REACH),
        options={"xatol": 1e-3},
    )
    return float(best.x) if best.fun < error(warped) + _ASYMMETRY else None
