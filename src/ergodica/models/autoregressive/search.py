"""Find the kinds of reservoir that suit a series with small ones, and grow those that gain."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np
from scipy.optimize import minimize_scalar

from ergodica.arrays import FloatArray
from ergodica.compute.blocks import Run
from ergodica.models.autoregressive.autoregression import Autoregression, Reservoirs
from ergodica.models.autoregressive.design import LONGEST_INPUT, Design
from ergodica.models.autoregressive.reservoir import Base, Readout, Setting, log_error
from ergodica.models.stacking import Candidate
from ergodica.series.time_scales import decay_time

_PROBE_UNITS, _PROBE_ROWS = 140, 3000
MOST_UNITS, _MOST_ROWS = 1150, 12_000  # three such fits take about as long as a density
_MOST_UNDECIDED_UNITS = 750  # leaves time for the other candidates, which must then be fitted too
_AMPLE_ROWS = 8  # for each unit; with fewer, a large network can go wild at rare events
_ROWS_PER_UNIT, _LEAST_UNITS = 4, 20
_LEAKS = (0.6, 1.2, 2.4, 4.8)  # over the time in which the autocorrelation falls to 1/e
_MOST_INPUTS = 24
# Data with less noise than this never show a network the way back to the attractor, so its runs
# leave it. One is then trained with this much added, in standard deviations.
_JITTER = 0.005
_FEEDBACK = 0.6  # within the range, 0.45 to 0.7, over which flows gained alike
# With ample data, an average of large networks does best with less shrinkage than a small one; the
# more so, the further a penalty below this one shows the dynamics to be deterministic.
_NOISY_PENALTY = 1e-2
# Gains in nats a value. Over the linear terms alone: for a reservoir to be a candidate; to be worth
# growing; and to leave the long linear terms nothing to add.
_LEAST_GAIN, _WORTH_GROWING, _DECISIVE = 0.005, 0.1, 0.5
_PROBE_LUCK = 0.03  # between two probes of one kind
# Nats a value lost on the series upside down. Flows with that symmetry lose under 0.07, because the
# readout was fitted the right way up, and others 0.4 or more.
_ASYMMETRY = 0.15
_CENTRE_REACH = 0.2  # standard deviations from the middle of the range


class _Tried(NamedTuple):
    base: Base
    readout: Readout
    candidate: Candidate


class Search(NamedTuple):
    """The nonlinear candidates, the one likeliest to run stably last, and what they show.

    Attributes:
        decisive: Whether they leave every linear law far behind.
        long_memory: Whether the series is smooth, and they leave any function of two values behind.
    """

    candidates: list[Candidate]
    decisive: bool = False
    long_memory: bool = False


def search_reservoirs(
    designs: Sequence[Design], memory: int | None, most_units: int, run: Run
) -> Search:
    """Return nonlinear candidates, or none if they predict no better than the linear terms."""
    count = len(designs[0].trial.times)
    if count < _LEAST_UNITS * _ROWS_PER_UNIT:
        return Search([])
    decay = decay_time(designs[0].table.rows[designs[0].table.padding :, 0])
    bases = [Base.of(design) for design in designs]
    probes = list(run.map(_probe, bases[0], _settings(decay, memory), "fitting"))
    shortest = log_error(next((p for p in probes if len(p.setting.lags) == 2), probes[0]).errors)
    probes.sort(key=lambda probe: log_error(probe.errors))
    least = log_error(probes[0].errors)
    gain = log_error(bases[0].fit(Setting((1,), None), 0, _PROBE_ROWS, 1.0).errors) - least
    if gain < _LEAST_GAIN:
        return Search([])
    if gain > _DECISIVE:
        bases = [base.with_short_terms() for base in bases]
    kinds = ([p for p in probes if bool(p.setting.leak) == own] for own in (True, False))
    starts = [(bases[0], _best_of(kind)) for kind in kinds if kind]
    starts += [(base, probes[0]) for base in bases[1:]]
    small = list(
        run.map(_try, (min(_PROBE_UNITS, count // _ROWS_PER_UNIT), True), starts, "fitting")
    )
    found = [each.candidate for each in small]
    if gain > _WORTH_GROWING:
        most = most_units if gain > _DECISIVE else min(most_units, _MOST_UNDECIDED_UNITS)
        found = _grown(small, min(most, count // _ROWS_PER_UNIT), gain > _DECISIVE, run)
    return Search(
        found,
        gain > _DECISIVE,
        gain > _DECISIVE and shortest > least + _WORTH_GROWING and decay > 1,
    )


def _settings(decay: int, memory: int | None) -> list[Setting]:
    """Return kinds of reservoir for the series' own time scale, and for short windows."""
    # A past that is not filtered needs sharper units, and a rough function the sharpest.
    spans = [(2, 2.0), (3, 7.0), (8, 2.0)]
    spans += [(span, 2.0) for span in (4, 4 * decay, 8 * decay) if memory is not None]
    settings = []
    for span, gain in spans:
        lags = np.linspace(1, min(span, memory or span, LONGEST_INPUT), _MOST_INPUTS).round()
        settings.append(Setting(tuple(np.unique(lags.astype(np.int64)).tolist()), None, gain))
    settings += [Setting((1,), min(leak / decay, 1.0)) for leak in _LEAKS if memory is None]
    return list(dict.fromkeys(settings))


def _probe(base: Base, setting: Setting) -> Readout:
    size = min(_PROBE_UNITS, len(base.design.trial.times) // _ROWS_PER_UNIT)
    return base.fit(setting, size, _PROBE_ROWS, 1e-3)


def _best_of(probes: Sequence[Readout]) -> Readout:
    """Return the first of some ranked probes, its leak averaged over those nearly as good."""
    best = probes[0]
    if best.setting.leak is None:
        return best
    weights = np.exp([(log_error(best.errors) - log_error(p.errors)) / _PROBE_LUCK for p in probes])
    leak = np.exp(np.average(np.log([p.setting.leak or 1 for p in probes]), weights=weights))
    # A probe is judged one step ahead. Further on, a somewhat longer memory does better.
    return replace(best, setting=replace(best.setting, leak=round(0.8 * float(leak), 6)))


def _try(shared: tuple[int, bool], start: tuple[Base, Readout]) -> _Tried:
    """Fit a kind of reservoir at a size, and search for its penalty or keep the smaller one's."""
    (size, search), (base, smaller) = shared, start
    readout = base.fit(smaller.setting, size, _MOST_ROWS, smaller.penalty, search=search)
    # Where errors are mostly measurement noise, the units do better if they take in only a share.
    feedbacks = (_FEEDBACK, 1.0)[: 1 + search] if readout.setting.leak else (1.0,)
    candidates = [base.candidate(readout, feedback) for feedback in feedbacks]
    return _Tried(base, readout, min(candidates, key=lambda candidate: candidate.loss))


def _grown(small: Sequence[_Tried], size: int, decisive: bool, run: Run) -> list[Candidate]:
    """Return the small candidates worth keeping, and large ones of the most promising kinds.

    The last is the best, averaged with more of its kind.
    """
    leader, first = min(small, key=lambda each: each.candidate.loss), small[0]
    starts = [(leader.base, leader.readout)]
    # Units with a memory gain far more from growing than those without.
    if first.readout.setting.leak and not leader.readout.setting.leak:
        starts.append((leader.base, first.readout))
    if clean := log_error(leader.readout.errors) < np.log(_JITTER):
        shaken = replace(leader.base, design=replace(leader.base.design, jitter=_JITTER))
        starts[1:] = [(shaken, first.readout)]
    if (centre := _centre_of_symmetry(leader)) is not None:
        starts = [
            (base, replace(each, setting=replace(each.setting, centre=centre)))
            for base, each in starts
        ]
    ample = decisive and len(leader.base.design.trial.times) > _AMPLE_ROWS * size
    large = list(run.map(_try, (size, not ample), starts, "fitting"))
    large.sort(key=lambda each: -each.base.design.jitter if clean else each.candidate.loss)
    base, readout, candidate = large[0]
    penalty = readout.penalty
    if ample and readout.setting.leak:
        penalty *= min(penalty / _NOISY_PENALTY, 1)
        # Small networks insure against rare events, but fall far behind at long horizons.
        small = [each for each in small if not each.readout.setting.leak]
    fits = [(readout.reservoirs, base.solve(readout.sums, penalty))]
    twins = list(enumerate(_twins(readout.setting)[: 3 - len(large)], 1))
    fits += run.map(_another, (base, size, penalty), twins, "fitting")
    others = [
        each.base.averaged(
            each.candidate, [(each.readout.reservoirs, each.readout.coefficients[-1])]
        )
        for each in large[1:]
    ]
    return [*(each.candidate for each in small), *others, base.averaged(candidate, fits)]


def _centre_of_symmetry(tried: _Tried) -> float | None:
    """Return the warped level about which a series, turned upside down, is predicted as well.

    Many systems keep their equations when signs are reversed. A network that shares the symmetry
    learns from both halves of the attractor at once.
    """
    design, member = tried.base.design, cast(Autoregression, tried.candidate.member)
    if len(design.warps) > 1 or design.warps[0].width is not None or design.warps[0].gap:
        return None
    (warp,), warped = design.warps, design.warps[0](design.trial.values[-_PROBE_ROWS:])

    def error(values: FloatArray) -> float:
        errors = (values - member.means_and_sizes(warp.inverse(values))[0])[len(values) // 20 :]
        return log_error(errors[~np.isnan(errors[:, 0])])

    middle = float(np.nanquantile(warped, [0.01, 0.99]).mean())
    best = minimize_scalar(
        lambda centre: error(2 * centre - warped),
        bounds=(middle - _CENTRE_REACH, middle + _CENTRE_REACH),
        options={"xatol": 1e-3},
    )
    return float(best.x) if best.fun < error(warped) + _ASYMMETRY else None


def _twins(setting: Setting) -> list[Setting]:
    """Return two more kinds to average with one. Unlike errors cancel better than like ones."""
    if setting.leak is None:
        return [setting, setting]
    return [replace(setting, gain=0.6 * setting.gain), replace(setting, leak=setting.leak / 1.5)]


def _another(
    shared: tuple[Base, int, float], twin: tuple[int, Setting]
) -> tuple[Reservoirs, FloatArray]:
    (base, size, penalty), (seed, setting) = shared, twin
    return base.fit_all(setting, size, _MOST_ROWS, penalty, seed)
