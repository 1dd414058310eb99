"""Nonlinear means: a ridge readout of random tanh units (an echo state network; Jaeger 2001)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.compute.least_squares import ridge_solution
from ergodica.models.autoregressive.autoregression import Autoregression, Reservoirs
from ergodica.models.autoregressive.design import SHORT_LAGS, Design, held_out_errors
from ergodica.models.autoregressive.features import Table
from ergodica.models.autoregressive.linear import group_penalties
from ergodica.models.autoregressive.recursion import record_units
from ergodica.models.training import Scored
from ergodica.models.validation import Moments
from ergodica.series.values import spread_sample

# On forty flows, forecasts changed by under 2% from 2 to 10 links, and were worse with a spectral
# radius above 1.
_LINKS = 6
_SPECTRAL_RADIUS = 0.9
_BIAS = 0.7
_GAIN_OF_AVERAGING = 0.08  # errors about 4% smaller, in both terms of the loss; none is held out
_PENALTY_STEP, _MOST_PENALTY_STEPS, _LEAST_PENALTY = 10.0, 9, 2e-9


@dataclass(frozen=True)
class Setting:
    """A kind of reservoir.

    Attributes:
        lags: The lags of each channel that drive the units.
        leak: The middle of the leaks, which span a factor of 2. None for units with no memory.
        gain: The size of the input weights.
        centre: For dynamics that are the same upside down, the level about which they are. Each
            unit then has a mirror image, and the readout sees their sum, an odd function.
    """

    lags: tuple[int, ...]
    leak: float | None
    gain: float = 1.0
    centre: float | None = None

    def drawn(self, size: int, channels: int, seed: int) -> Reservoirs:
        """Return one reservoir of this kind, with its mirror image if it has one."""
        rng = np.random.default_rng(seed)
        inputs = np.array([(lag, c) for c in range(channels) for lag in self.lags])
        weights = rng.uniform(-1, 1, (1, len(inputs) + 1, size))
        weights[0, :-1] *= self.gain / np.sqrt(len(inputs))
        weights[0, -1] *= _BIAS * max(self.gain, 1)
        links = _LINKS if self.leak else 0
        leaks = np.minimum((self.leak or 2) * 2 ** rng.uniform(-0.5, 0.5, (1, size)), 1)
        link_weights = rng.normal(0, _SPECTRAL_RADIUS / np.sqrt(_LINKS), (1, links, size))
        offsets = rng.choice(size, (1, links), replace=False)
        images = [weights]
        if self.centre is not None:
            images.append(np.concatenate((weights[:, :-1], -weights[:, -1:]), axis=1))
            for image in images:
                image[:, -1] -= self.centre * image[:, :-1].sum(axis=1)
        shared = offsets, link_weights.astype(np.float32), leaks.astype(np.float32)
        return Reservoirs.joined(
            [Reservoirs(inputs, image.astype(np.float32), *shared) for image in images]
        )


@dataclass(frozen=True)
class Readout:
    """A fitted reservoir.

    Attributes:
        coefficients: (folds + 1, k, P), fitted without each fold and last with all.
        errors: (n, k) weighted errors on held-out rows.
        sums: The sums of products of all rows.
    """

    setting: Setting
    reservoirs: Reservoirs
    penalty: float
    coefficients: FloatArray
    errors: FloatArray
    sums: FloatArray

    @cached_property
    def error(self) -> float:
        """The ln of the typical held-out error."""
        return log_error(self.errors)


@dataclass(frozen=True)
class Base:
    """The linear terms that stand beside the units, and their penalties, the constant's first.

    Attributes:
        recovery: The usual error of a network that is also fitted to perturbed pasts, or else 0.
    """

    design: Design
    terms: list[tuple[int, int]]
    penalties: FloatArray
    recovery: float = 0.0

    @staticmethod
    def of(design: Design) -> "Base":
        """Return the terms of a design that the evidence keeps for some channel."""
        features, (sums, count) = design.features, design.linear[1].training_sets()[-1]
        size = 1 + len(features.terms)
        groups = features.group_numbers(np.arange(size))
        owns = (
            np.ix_([*range(size), size + c], [*range(size), size + c])
            for c in range(features.channels)
        )
        penalties = np.min([group_penalties(sums[own], count, groups) for own in owns], axis=0)[1:]
        kept = np.flatnonzero(penalties < count)
        return Base(design, [features.terms[i] for i in kept], np.append(0, penalties[kept]))

    def with_short_terms(self) -> "Base":
        """Return the base with only the last few values."""
        channels = len(self.design.warps)
        kept = [
            i
            for i, (lag, column) in enumerate(self.terms)
            if lag <= SHORT_LAGS and column < channels
        ]
        return Base(
            self.design, [self.terms[i] for i in kept], np.append(0, self.penalties[1:][kept])
        )

    def fit(
        self,
        setting: Setting,
        size: int,
        most_rows: int,
        penalty: float,
        seed: int = 0,
        *,
        search: bool = True,
    ) -> Readout:
        """Fit a reservoir. From a first guess, search for the penalty that predicts best."""
        reservoirs = setting.drawn(size, len(self.design.warps), seed)
        rows, moments = self.rows(reservoirs, most_rows)
        steps = _PENALTY_STEP ** np.arange(1, _MOST_PENALTY_STEPS * bool(size and search))
        ladders = [
            [each for each in ladder if each > _LEAST_PENALTY]
            for ladder in (penalty / steps, penalty * steps)
        ]
        found = fit_readout(rows, moments, self.solve, penalty, ladders)
        return Readout(setting, reservoirs, *found, moments.by_fold.sum(axis=0))

    def scored(self, readout: Readout, feedback: float = 1.0) -> "Network":
        """Return the law whose mean is a readout."""
        name = "echo state network" if readout.setting.leak else "random-feature regression"
        name = f"denoising {name}" if self.recovery else name
        coefficients = _for_each_image(readout.coefficients, readout.reservoirs)
        given = name, coefficients, readout.errors, self.terms, readout.reservoirs, feedback
        return Network(self, readout, *self.design.scored(*given))

    def rows(self, reservoirs: Reservoirs, most: int) -> tuple[FloatArray, Moments]:
        """Return weighted rows of the terms, the units and the values, and their moments."""
        design, times = self.design, spread_sample(self.design.training.times, most)

        def read(table: Table, times: IntArray) -> FloatArray:
            known = design.rows(times, self.terms, table)
            return unit_rows(reservoirs, table, times, known, len(design.warps))

        rows = read(design.table, times) * design.weights[times, None]
        moments = Moments.of(rows, design.counts(times))
        if self.recovery:
            (table, sizes), times = design.perturbed, spread_sample(times, most // 4)
            # Each row counts by its error, so that large ones do not blunt the fit to the data.
            weights = self.recovery / np.hypot(self.recovery, sizes[times, None])
            extra = Moments.of(read(table, times) * weights, design.counts(times))
            moments = replace(moments, by_fold=moments.by_fold + extra.by_fold)
        return rows, moments

    def solve(self, sums: FloatArray, penalty: float) -> FloatArray:
        """Return the (k, P) coefficients, given the sums of products of some rows."""
        size = len(sums) - len(self.design.warps)
        penalties = np.pad(self.penalties, (0, size - len(self.penalties)), constant_values=penalty)
        return ridge_solution(sums, penalties, size).T


@dataclass(frozen=True)
class Network:
    """A readout as a law, with its score and its held-out means."""

    base: Base
    readout: Readout
    scored: Scored
    means: FloatArray

    def averaged(self, readouts: Sequence[tuple[Reservoirs, FloatArray]]) -> Scored:
        """Return the law with its mean replaced by the average of some like readouts."""
        law, design = cast(Autoregression, self.scored.law), self.base.design
        fits = [_for_each_image(fit, reservoirs) for reservoirs, fit in readouts]
        linear = 1 + len(law.terms)
        parts = [sum(fit[:, :linear] for fit in fits), *(fit[:, linear:] for fit in fits)]
        joined = Reservoirs.joined([reservoirs for reservoirs, _ in readouts])
        law = replace(law, reservoirs=joined, coefficients=np.hstack(parts) / len(fits))
        # One readout's held-out errors overstate the average's, and its own understate them.
        means, sizes = law.means_and_sizes(design.training.values, design.training.scored)
        law = design.with_noise(law, (means + self.means) / 2, sizes)
        return self.scored._replace(law=law, loss=self.scored.loss - _GAIN_OF_AVERAGING)


def unit_rows(
    reservoirs: Reservoirs, table: Table, times: IntArray, known: FloatArray, channels: int
) -> FloatArray:
    """Return `known` rows of terms and then values, with the units at their times in between."""
    linear = known.shape[1] - channels
    rows = np.empty((len(times), known.shape[1] + reservoirs.leaks.shape[1]))
    slots = np.full(times.max() + 1, -1)
    slots[times] = np.arange(len(times))
    state = reservoirs.new_state()
    record_units(reservoirs.units, table.rows, table.padding, slots, state, linear, rows)
    rows[:, :linear], rows[:, -channels:] = known[:, :linear], known[:, linear:]
    return rows


def fit_readout(
    rows: FloatArray,
    moments: Moments,
    solve: Callable[[FloatArray, float], FloatArray],
    penalty: float,
    ladders: Sequence[Sequence[float]],
) -> tuple[float, FloatArray, FloatArray]:
    """Fit a ridge regression, moving its penalty along a ladder for as long as that helps.

    Args:
        solve: Gives (k, P) coefficients, from sums of products and a penalty.
        ladders: The first on which one step helps is followed.

    Returns:
        The penalty, the coefficients without each fold and last with all, and the held-out errors.
    """
    *sets, (total, _) = moments.training_sets()

    def attempt(penalty: float) -> tuple[float, FloatArray, FloatArray]:
        fits = np.array([solve(sums, penalty) for sums, _ in sets])
        return penalty, fits, held_out_errors(rows, moments.counts, fits)

    best = attempt(penalty)
    for ladder in ladders:
        for other in map(attempt, ladder):
            if log_error(other[2]) >= log_error(best[2]):
                break
            best = other
        if best[0] != penalty:
            break
    return best[0], np.vstack((best[1], solve(total, best[0])[None])), best[2]


def _for_each_image(coefficients: FloatArray, reservoirs: Reservoirs) -> FloatArray:
    """Return a readout's coefficients, with those of the units repeated for a mirror image."""
    images, size = reservoirs.leaks.shape
    return np.concatenate([coefficients] + [coefficients[..., -size:]] * (images - 1), axis=-1)


def log_error(errors: FloatArray) -> float:
    """Return the log of the typical size of (n, k) errors, which a few wild ones do not decide."""
    return float(2 * np.log(np.sqrt(np.abs(errors)).mean(axis=0) + 1e-9).mean())
