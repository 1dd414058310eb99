"""Exponents of echo state networks, and how much better than a linear law they predict.

A network's fading memory filters measurement noise, which would flatten the slopes of a map of a
few lags (Pathak et al. 2017). Several are fitted, with different memories: what is the system's is
the same in all, and what is a network's own is not.
"""

import math
from dataclasses import dataclass

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.compute.blocks import Run
from ergodica.compute.least_squares import ridge_solution
from ergodica.exponents.law import NOISELESS, FittedLaw
from ergodica.exponents.preparation import MOST_CHANNELS, Prepared
from ergodica.models.autoregressive.autoregression import Reservoirs
from ergodica.models.autoregressive.features import Table
from ergodica.models.autoregressive.reservoir import Setting, fit_readout, log_error, unit_rows
from ergodica.models.tangent import network_growth
from ergodica.models.validation import Moments, settled_times, time_folds
from ergodica.series.values import PARTS, carried_forward, delay_vectors, excerpts

# These bound the cost, to about a fifth of a second for 10,000 steps.
_MOST_STEPS, _MOST_UNITS = 20_000, 300
_ROWS_PER_UNIT = 6  # a short series gets fewer units, so that the readout does not overfit
# The leak rates, over the delay, and the input gain were chosen on published flows and maps.
# Halving or doubling either leaves most of the poor estimates poor.
_LEAKS, _GAIN = (1.4, 2.0, 2.8), 0.7
# Standard deviations of noise added to the inputs. Clean data leave the slopes across the attractor
# undetermined, and noise teaches the network to return to it.
_JITTER = 0.015
_PENALTIES = (1e-7, 1e-4, 1e-1, 1e2)  # of the ridge, from what suits exact data to what suits noise
_FOLDS, _STRETCHES = 3, 3  # whole stretches are held out, since successive steps are alike
_MEMORY = 8  # delays, in which a network settles; the linear model looks back as far
_ALIKE = 0.15  # of an exponent, or of the largest if that is more: about an interval's half-width
_LEAST_STATE = 3  # coordinates, which a chaotic flow needs
# Errors in standard deviations. Contraction shows only across the attractor, where it is thin, so
# the least noise hides it.
_EXACT = math.log(3e-4)


@dataclass(frozen=True)
class Networks:
    """What some networks say.

    Attributes:
        exponents: The leading ones of the networks' mean, in nats a step.
        errors: Their standard errors, from their scatter over time and among the networks.
        members: (networks, exponents) those of each network alone.
        error: The ln of the typical held-out error of their mean forecast.
        gain: By how much the ln of a linear law's error falls when it is mixed with theirs.
    """

    exponents: FloatArray
    errors: FloatArray
    members: FloatArray
    error: float
    gain: float

    @property
    def largest(self) -> tuple[float, float]:
        """The largest exponent and its standard error, corrected for errors in the slopes.

        Those raise it in proportion to their variance, of which the mean of R networks has 1 / R.
        """
        mean, count = float(self.exponents[0]), len(self.members)
        bias = max(float(self.members[:, 0].mean()) - mean, 0) / (count - 1)
        return mean - min(bias, abs(mean) / 2), float(np.hypot(self.errors[0], bias))

    @property
    def agreed(self) -> FloatArray:
        """The exponents after the first, for as long as all the networks agree on them."""
        scales = np.maximum(np.abs(self.exponents), self.exponents[0])
        alike = np.ptp(np.vstack((self.members, self.exponents)), axis=0) < _ALIKE * scales
        return self.exponents[1 : 1 + int(np.cumprod(alike[1:]).sum())]

    def after(self, largest: float) -> FloatArray:
        """Return those that are not negative, for which a network's fading memory would pass."""
        return self.agreed[(self.agreed > -_ALIKE * largest) & (self.agreed < largest)]


@dataclass(frozen=True)
class _Task:
    values: FloatArray
    inputs: FloatArray
    times: IntArray  # in the order of their folds
    counts: IntArray
    directions: int
    penalties: tuple[float, ...]

    @staticmethod
    def of(
        values: FloatArray,
        memory: int,
        jitter: float,
        directions: int,
        penalties: tuple[float, ...],
    ) -> "_Task":
        values = excerpts(values, _MOST_STEPS)
        times = settled_times(values[:, 0], memory, 0.5)
        folds = time_folds(len(times), _FOLDS, _STRETCHES)
        values = np.column_stack([carried_forward(column) for column in values.T])
        inputs = values + jitter * np.random.default_rng(0).standard_normal(values.shape)
        times = times[np.argsort(folds, kind="stable")]
        return _Task(values, inputs, times, np.bincount(folds), directions, penalties)

    @property
    def size(self) -> int:
        """The units of a network, or the terms of a linear law."""
        return max(min(_MOST_UNITS, len(self.times) // _ROWS_PER_UNIT), 2 * MOST_CHANNELS)


def fit_networks(prepared: Prepared, directions: int, run: Run) -> Networks:
    """Fit networks with a memory, and follow so many directions through each."""
    delay = prepared.delay
    memory = min(_MEMORY * (delay + 1), prepared.count // 4)
    task = _Task.of(prepared.values, memory, _JITTER, directions, _PENALTIES)
    scale = max(delay, 3) if prepared.is_flow else 2
    settings = [Setting((1,), leak / scale, _GAIN) for leak in _LEAKS]
    return _ensemble(task, settings, _linear_errors(task, memory), run)


def exact_law(prepared: Prepared, networks: Networks, rate: float, run: Run) -> FittedLaw | None:
    """Return the exponents of a map from one state to the next, if the series has no noise.

    A state with a spare coordinate has a false exponent, so the largest must be near the networks'
    or the neighbours' `rate`.
    """
    if prepared.is_flow and networks.error > math.log(NOISELESS):
        return None
    # Networks without a memory have just as many exponents as the states have coordinates.
    states = excerpts(_states(prepared), _MOST_STEPS // 2)
    task = _Task.of(states, 1, 0.0, states.shape[1], _PENALTIES[:1])
    maps = _ensemble(task, [Setting((1,), None, _GAIN)] * len(_LEAKS), None, run)
    largest, count = maps.exponents[0], 1 + len(maps.agreed)
    nearest = min(abs(largest - other) for other in (rate, networks.largest[0]))
    if maps.error > _EXACT or max(nearest, np.ptp(maps.members[:, 0])) > _ALIKE * largest:
        return None
    return FittedLaw(maps.exponents[:count], maps.errors[:count], maps.error)


def _states(prepared: Prepared) -> FloatArray:
    """State vectors as they are, or the shortest delay vectors that can hold a chaotic flow."""
    values = prepared.values
    if values.shape[1] > 1:
        return values
    dim, delay = _LEAST_STATE, prepared.delay // 2
    states = delay_vectors(values, dim, delay, np.arange(len(values) - (dim - 1) * delay))
    states[np.isnan(states).any(axis=1)] = np.nan
    return states


def _ensemble(
    task: _Task, settings: list[Setting], linear: FloatArray | None, run: Run
) -> Networks:
    fits = list(run.map(_fit, task, list(enumerate(settings)), "exponents"))
    reservoirs, readouts, held_out, members = zip(*fits, strict=True)
    errors = np.mean(held_out, axis=0)
    blocks = _rates(task, Reservoirs.joined(reservoirs), np.array(readouts))
    variances = blocks.var(axis=0, ddof=1) / PARTS + np.var(members, axis=0, ddof=1) / len(fits)
    gain = np.nan if linear is None else _gain_over(linear, errors)
    return Networks(
        blocks.mean(axis=0), np.sqrt(variances), np.array(members), log_error(errors), gain
    )


def _fit(
    task: _Task, block: tuple[int, Setting]
) -> tuple[Reservoirs, FloatArray, FloatArray, FloatArray]:
    """Return one reservoir, its readout, its held-out errors and its exponents."""
    (seed, setting), times, channels = block, task.times, task.values.shape[1]
    reservoirs = setting.drawn(task.size, channels, seed)
    known = np.column_stack((task.inputs[times - 1], np.ones(len(times)), task.values[times]))
    rows = unit_rows(reservoirs, Table(task.inputs, 1), times - 1, known, channels)
    readout, errors = _ridge(rows, task.counts, channels, task.penalties)
    readout = np.roll(readout, -channels - 1, axis=1)  # the units first
    return reservoirs, readout, errors, _rates(task, reservoirs, readout[None]).mean(axis=0)


def _rates(task: _Task, reservoirs: Reservoirs, readouts: FloatArray) -> FloatArray:
    """Return the (blocks of time, directions) mean growth."""
    growth = network_growth(reservoirs, readouts, task.values, task.directions)[np.sort(task.times)]
    return np.array([block.mean(axis=0) for block in np.array_split(growth, PARTS)])


def _linear_errors(task: _Task, memory: int) -> FloatArray:
    channels = task.values.shape[1]
    count = min(memory, task.size // channels)
    pasts = task.inputs[np.maximum(task.times[:, None] - np.arange(1, count + 1), 0)]
    rows = np.column_stack(
        (pasts.reshape(len(pasts), -1), np.ones(len(pasts)), task.values[task.times])
    )
    return _ridge(rows, task.counts, channels, _PENALTIES)[1]


def _ridge(
    rows: FloatArray, counts: IntArray, channels: int, penalties: tuple[float, ...]
) -> tuple[FloatArray, FloatArray]:
    """Return the readout and its held-out errors, raising the penalty for as long as that helps."""

    def solve(sums: FloatArray, penalty: float) -> FloatArray:
        return ridge_solution(sums, penalty, len(sums) - channels).T

    _, fits, errors = fit_readout(
        rows, Moments.of(rows, counts), solve, penalties[0], [penalties[1:]]
    )
    return fits[-1], errors


def _gain_over(linear: FloatArray, errors: FloatArray) -> float:
    """Return the fall in the ln of one forecast's errors when it is best mixed with another."""
    # Where a network extrapolates it can err wildly, which says nothing of the other times.
    reach = 3 * np.sqrt(np.mean(linear**2, axis=0))
    corrections = np.clip(linear - errors, -reach, reach)
    share = np.clip((linear * corrections).sum() / (np.square(corrections).sum() + 1e-300), 0, 1)
    return log_error(linear) - log_error(linear - share * corrections)
