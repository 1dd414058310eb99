"""Fit every candidate law, and mix them by their likelihood on held-out stretches of time."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.compute.blocks import Run
from ergodica.models.markov.axis import Axis
from ergodica.models.markov.counts import fit_counts, nearest_level
from ergodica.models.markov.experts import fit_experts
from ergodica.models.markov.paths import Law
from ergodica.models.markov.regression import fit_branches, fit_regressions
from ergodica.models.validation import time_folds
from ergodica.models.weights import mixture_weights
from ergodica.series.transforms import PLAIN, Warp
from ergodica.series.values import spread_sample

Family = Callable[[FloatArray, float, np.random.Generator], dict[str, Law]]
Warps = tuple[Warp, ...]

# That a nonlinear candidate is fitted to, in a full and in a quick stack. Twice as many are scored.
MOST_POINTS, _QUICK_POINTS = 6000, 1000
_MOST_FOLDS = 5
STRETCHES_PER_FOLD = 4
_MOST_EXPERTS = 32
_SURPRISES = 8
_MOST_SYMBOLS = 12  # levels, among which a few hundred values show most pairs
_LEAST_SCALE = 1e-3  # standard deviations; finer than any grid
_PRICE_OF_MIXING = 3.0  # nats of held-out likelihood, summed over the points


@dataclass(frozen=True)
class Entry:
    """A candidate law of warped values, fitted once without each fold."""

    name: str
    weight: float
    warps: Warps
    laws: tuple[Law, ...]


@dataclass(frozen=True)
class Stack:
    """The candidates that earned a place.

    Attributes:
        axis: That of the next value.
        points: (axes, n) what they were fitted to, the next value last.
        folds: The fold of each point.
        scored: The points that were scored.
        scores: Their held-out log densities, given their pasts.
    """

    entries: tuple[Entry, ...]
    axis: Axis
    points: FloatArray
    folds: IntArray
    scored: IntArray
    scores: FloatArray

    @property
    def fold_count(self) -> int:
        """How many times each candidate was fitted."""
        return len(self.entries[0].laws)

    @property
    def warps(self) -> Warps:
        """The warps, or their absence, under which most of the weight was fitted."""
        return max(
            self.entries,
            key=lambda one: sum(other.weight for other in self.entries if other.warps == one.warps),
        ).warps

    @property
    def noise(self) -> float:
        """The standard deviation of normal noise as hard to predict as the warped next value."""
        scores = self.scores - self.warps[-1].log_slope(self.points[-1, self.scored])
        return float(np.exp(-scores.mean()) / np.sqrt(2 * np.pi * np.e))


def fit_linear(points: FloatArray, floor: float, rng: np.random.Generator) -> dict[str, Law]:
    """Fit the linear autoregression with normal noise."""
    return {"linear": fit_experts(points, 1, False, floor, rng)}


def fit_quadratic(points: FloatArray, floor: float, rng: np.random.Generator) -> dict[str, Law]:
    """Fit one quadratic regression, which stands in for the others in a quick stack."""
    return {"quadratic": fit_experts(points, 1, True, floor, rng)}


def fit_small_mixture(points: FloatArray, floor: float, rng: np.random.Generator) -> dict[str, Law]:
    """Fit one small Gaussian mixture, enough to tell whether a warp helps."""
    count = _most_experts(points) // 3 + 2
    return {"flat experts": fit_experts(points, count, False, floor, rng)}


def fit_large_mixture(points: FloatArray, floor: float, rng: np.random.Generator) -> dict[str, Law]:
    """Fit a large mixture of experts: curved, unless the past has too many products."""
    curved = 0 < len(points) - 1 <= 4
    experts = fit_experts(points, _most_experts(points), curved, floor, rng)
    return {"curved experts" if curved else "flat experts": experts}


def _most_experts(points: FloatArray) -> int:
    return min(math.ceil(math.sqrt(points.shape[1] / 2)), _MOST_EXPERTS)


def fit_stack(
    points: FloatArray, warps: Warps, axis: Axis, run: Run, *, series: bool, quick: bool = False
) -> Stack:
    """Stack laws of the last row of (axes, n) standardised points, given the rows before it.

    Args:
        warps: A warp for each row. The first candidates are fitted both with and without them,
            and the rest in the way that served those best.
        axis: The axis of the last row.
        series: Whether all rows lie along that axis.
        quick: Use fewer points and only the cheap candidates, as when orders are compared.
    """
    axes, n = points.shape
    most = _QUICK_POINTS if quick else MOST_POINTS
    count = min(max(math.ceil(most / n), 2), _MOST_FOLDS)
    folds = time_folds(n, count, STRETCHES_PER_FOLD)
    scored = spread_sample(np.arange(n), 2 * most)
    # Each candidate is scored with a broad law mixed in. Otherwise a few surprises would hand
    # weight to vague candidates, and those put outliers in a simulation.
    share = _SURPRISES / (len(scored) + 2 * _SURPRISES)
    surprise = share * np.exp(-(np.abs(points[-1, scored]) ** 0.5)) / 4
    candidates: list[Entry] = []
    densities: list[FloatArray] = []

    def add(tasks: list[tuple[Warps, Family, int]]) -> None:
        blocks = [(*task, fold) for task in tasks for fold in range(count)]
        fits = list(
            run.map(_fit, (points, folds, scored, axis.step, axis.levels), blocks, "fitting")
        )
        for index, (warping, _, _) in enumerate(tasks):
            by_fold = fits[index * count : (index + 1) * count]
            for name in by_fold[0]:
                density = surprise.copy()
                for fold, fit in enumerate(by_fold):
                    density[folds[scored] == fold] += (1 - share) * fit[name][1]
                candidates.append(Entry(name, 0.0, warping, tuple(f[name][0] for f in by_fold)))
                densities.append(density)

    def simple_enough() -> int | None:
        """The simplest candidate on which the mixture of all gains next to nothing, if any."""
        table = np.array(densities)
        totals = np.log(table).sum(axis=1)
        enough = np.log(mixture_weights(table) @ table).sum() - _PRICE_OF_MIXING
        for name in ("counts", "linear", "regression"):
            own = np.where([candidate.name == name for candidate in candidates], totals, -np.inf)
            if own.max() > enough:
                return int(own.argmax())
        return None

    # Each family comes with the most points that it is given.
    plain = (PLAIN,) * axes
    first: list[tuple[Family, int]] = [(fit_linear, n), (fit_small_mixture, _QUICK_POINTS)]
    if axes > 1:
        first.append((fit_quadratic if quick else fit_regressions, most))
    add([(w, *family) for w in dict.fromkeys([plain, warps]) for family in first])
    if series and axis.levels is not None and not _moves_gradually(points, axis.levels):
        add([(plain, partial(fit_counts, axis.levels), n)])
    # With one past value, the regressions miss little that the small mixture would not notice.
    if axes != 2 or quick or simple_enough() is None:
        leader = candidates[int(np.log(densities).sum(axis=1).argmax())].warps
        tasks: list[tuple[Warps, Family, int]] = [(leader, fit_large_mixture, most)]
        # Two branches came out no better from more points.
        add(tasks + [(leader, fit_branches, most // 3)] * (axes == 2 and not quick))

    # Fitted weights flatter the mixture, so a simple model that comes close is taken alone.
    table, alone = np.array(densities), simple_enough()
    weights = mixture_weights(table) if alone is None else np.eye(len(table))[alone]
    entries = tuple(
        replace(candidate, weight=float(weight))
        for weight, candidate in zip(weights, candidates, strict=True)
        if weight > 0
    )
    return Stack(entries, axis, points, folds, scored, np.log(weights @ table))


def _moves_gradually(points: FloatArray, levels: FloatArray) -> bool:
    """Whether a series passes through many levels in turn. Counts ignore their order, and leap."""
    steps = np.mean((points[-1] - points[-2]) ** 2)
    return len(levels) > _MOST_SYMBOLS and bool(steps < points[-1].var())


def warp_rows(warps: Sequence[Warp], rows: FloatArray) -> FloatArray:
    """Return each row under its own warp."""
    return np.array([warp(row) for warp, row in zip(warps, rows, strict=True)]).reshape(rows.shape)


def _fit(
    shared: tuple[FloatArray, IntArray, IntArray, float, FloatArray | None],
    block: tuple[Warps, Family, int, int],
) -> dict[str, tuple[Law, FloatArray]]:
    """Fit a family without one fold; return each law with its densities on that fold."""
    points, folds, scored, step, levels = shared
    warps, family, most, fold = block
    rng = np.random.default_rng(fold)
    training = np.flatnonzero(folds != fold)
    if len(training) > most:
        training = rng.choice(training, most, replace=False)
    held_out = points[:, scored[folds[scored] == fold]]
    warp, pasts, nexts = warps[-1], warp_rows(warps[:-1], held_out[:-1]), held_out[-1]
    slopes = np.exp(warp.log_slope(nexts))
    floor = max(_LEAST_SCALE, step * float(slopes.min()) / 4)
    laws = family(warp_rows(warps, points[:, training]), floor, rng)

    def density(law: Law) -> FloatArray:
        if levels is None or step == 0:
            return law(pasts).density(warp(nexts)) * slopes
        level = levels[nearest_level(levels, nexts)]
        return law(pasts).mass(warp(level - step / 2), warp(level + step / 2)) / step

    return {name: (law, density(law)) for name, law in laws.items()}
