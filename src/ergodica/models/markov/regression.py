"""The law next = f(past) + s(past) · noise, with f, ln s and the law of the noise all estimated."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import block_diag

from ergodica.arrays import FloatArray, IntArray
from ergodica.compute.kernels import kernel
from ergodica.models.markov.dictionary import Dictionary, evaluate
from ergodica.models.markov.experts import (
    EM_STEPS,
    expectation_maximisation,
    fit_experts,
    standard_residuals,
    widened_span,
)
from ergodica.models.markov.paths import Law, Paths, draw_step
from ergodica.models.normals import Normals
from ergodica.models.selection import average_coefficients
from ergodica.results import Stored

_CLIP = 4  # typical errors, beyond which one counts no more towards the scale
_FIRST_RIDGE = 0.02  # a guess at the noise variance, before there is an estimate
_NOISE_COMPONENTS = 4
_BRANCH_TRIALS, _TRIAL_POINTS = 6, 600
_FREEDOM = 5.0  # of the Student law that weights outlying residuals


@dataclass(frozen=True)
class Curve(Stored):
    """A function of the past, held within the range of its fitted values and a little more."""

    shapes: Dictionary
    coefficients: FloatArray
    offset: float
    span: tuple[float, float]

    def validate(self) -> None:
        """Refuse coefficients that are not one for each shape."""
        if self.coefficients.shape != self.shapes.kinds.shape:
            raise ValueError("each shape needs a coefficient")

    def __call__(self, pasts: FloatArray) -> FloatArray:
        return np.clip(self.coefficients @ self.shapes(pasts) + self.offset, *self.span)


@dataclass(frozen=True)
class Regression(Stored):
    """Curves for the mean and for the log of the scale, and a mixture for the noise.

    There is one mean, or for a many-valued map one for each component of the noise.
    """

    means: tuple[Curve, ...]
    log_scale: Curve
    noise: Normals
    floor: float

    kind = "regression"

    def takes(self, order: int) -> bool:
        """Return whether the arrays fit together, and fit pasts of this order."""
        orders = {curve.shapes.centres.shape[1] for curve in (*self.means, self.log_scale)}
        components, pasts = self.noise.weights.shape
        return orders == {order} and pasts == 1 and len(self.means) in (1, components)

    def __call__(self, pasts: FloatArray) -> Normals:
        scale = np.exp(self.log_scale(pasts))
        return Normals(
            np.repeat(self.noise.weights, len(scale), axis=1),
            np.array([mean(pasts) for mean in self.means]) + scale * self.noise.means,
            np.maximum(scale * self.noise.scales, self.floor),
        )

    def advance(self, paths: Paths) -> None:
        """Draw every step of some paths."""
        _advance(paths, self.floor, *self._arrays)

    @cached_property
    def _arrays(self) -> tuple[Any, ...]:
        curves = (*self.means, self.log_scale)
        shapes = (
            np.concatenate([getattr(c.shapes, f.name) for c in curves]) for f in fields(Dictionary)
        )
        coefficients = block_diag(*(curve.coefficients[None] for curve in curves))
        ranges = np.array([(curve.offset, *curve.span) for curve in curves])
        noise = np.hstack((self.noise.weights, self.noise.means, self.noise.scales))
        return *shapes, np.ascontiguousarray(coefficients), ranges, noise


@kernel
def _advance(
    paths: Paths,
    floor: float,
    kinds: IntArray,
    axes: IntArray,
    widths: FloatArray,
    centres: FloatArray,
    coefficients: FloatArray,
    ranges: FloatArray,
    noise: FloatArray,
) -> None:
    count = paths.pasts.shape[1]
    values, curves = np.empty((len(kinds), count)), np.empty(len(ranges))
    laws = np.empty((3, len(noise), count))
    for step in range(len(paths.draws)):
        evaluate(kinds, axes, widths, centres, paths.pasts, values)
        for n in range(count):
            for j in range(len(curves)):
                total = ranges[j, 0]
                for shape in range(len(kinds)):
                    total += coefficients[j, shape] * values[shape, n]
                curves[j] = min(max(total, ranges[j, 1]), ranges[j, 2])
            scale = np.exp(curves[-1])
            for j in range(len(noise)):
                laws[0, j, n] = noise[j, 0]
                laws[1, j, n] = curves[j % (len(curves) - 1)] + scale * noise[j, 1]
                laws[2, j, n] = max(scale * noise[j, 2], floor)
        draw_step(laws, step, paths)


class _Design:
    """The shapes at the data, with weights, ready to be fitted to any response."""

    def __init__(self, shapes: Dictionary, values: FloatArray, weights: FloatArray) -> None:
        self.shapes, self.values, self.weights = shapes, values, weights
        self.centres = values @ weights / weights.sum()
        rooted = values - self.centres[:, None]
        rooted *= np.sqrt(weights)
        self.gram = np.empty((len(values) + 1,) * 2)
        self.gram[:-1, :-1] = rooted @ rooted.T

    def fit(
        self, response: FloatArray, count: float, ridge: float, rng: np.random.Generator
    ) -> tuple[Curve, FloatArray, float]:
        """Return the curve, its values at the data, and how many shapes it uses on average."""
        level = float(response @ self.weights / self.weights.sum())
        weighted = self.weights * (response - level)
        self.gram[-1, :-1] = self.gram[:-1, -1] = self.values @ weighted
        self.gram[-1, -1] = weighted @ (response - level)
        coefficients, size = average_coefficients(self.gram, count, ridge, rng)
        offset = level - float(coefficients @ self.centres)
        fitted = coefficients @ self.values + offset
        used = np.flatnonzero(coefficients)
        return (
            Curve(self.shapes[used], coefficients[used], offset, widened_span(fitted)),
            fitted,
            size,
        )


def fit_regressions(points: FloatArray, floor: float, rng: np.random.Generator) -> dict[str, Law]:
    """Fit (order + 1, n) points, with normal noise and with a mixture of normals."""
    pasts, nexts, n = points[:-1], points[-1], points.shape[1]
    shapes = Dictionary.around(points, rng)
    even = _Design(shapes, shapes(pasts), np.ones(n))
    errors = np.hypot(nexts - even.fit(nexts, n, _FIRST_RIDGE, rng)[1], floor / 2)
    # The log of a softened error needs no starting scale; a Gamma step then makes it efficient.
    scale = np.exp(even.fit(np.log(errors + np.median(errors) / 2), n, 2.0, rng)[1])
    scale *= np.mean(np.minimum(errors / scale, _CLIP)) * np.sqrt(np.pi / 2)
    weights = (_FREEDOM + 1) / (_FREEDOM * scale**2 + np.maximum(errors, 2 * scale) ** 2)
    mean, fitted, size = _Design(shapes, even.values, weights).fit(nexts, n, 1.0, rng)
    residuals = (nexts - fitted) / (1 - min((size + 1) / n, 0.5))
    errors = np.hypot(residuals, floor / 2)
    scale *= np.mean(np.minimum(errors / scale, _CLIP))
    response = np.log(scale) + np.minimum(errors / scale, _CLIP) - 1
    log_scale, logs, _ = even.fit(response, n, 2.0, rng)
    shocks = residuals / np.exp(logs)
    unit = np.ones((1, 1))
    normal = Regression((mean,), log_scale, Normals(unit, 0 * unit, shocks.std() * unit), floor)
    shaped = fit_experts(shocks[None], _NOISE_COMPONENTS, False, floor, rng)(np.empty((0, 1)))
    return {
        "regression": normal,
        "regression, shaped noise": replace(normal, noise=shaped),
    }


def mean_for_slopes(law: Regression, points: FloatArray, rng: np.random.Generator) -> Curve:
    """Refit the mean of a law of some points, smoothly or in pieces, by Schwarz's criterion."""
    pasts, nexts, n = points[:-1], points[-1], points.shape[1]
    variances = np.maximum(np.exp(law.log_scale(pasts)), law.floor) ** 2
    errors = np.maximum((nexts - law.means[0](pasts)) ** 2, 4 * variances)
    weights = (_FREEDOM + 1) / (_FREEDOM * variances + errors)

    def attempt(shapes: Dictionary) -> tuple[float, Curve]:
        curve, fitted, size = _Design(shapes, shapes(pasts), weights).fit(nexts, n, 1.0, rng)
        misfit = weights @ ((nexts - fitted) ** 2 + law.floor**2)
        return n * np.log(misfit) + size * np.log(n), curve

    rivals = Dictionary.around(points, rng).for_slopes(
        law.means[0].shapes, law.means[0].coefficients
    )
    curve = min(map(attempt, rivals), key=lambda pair: pair[0])[1]
    return replace(curve, shapes=curve.shapes.with_kinks_joined(curve.coefficients))


def fit_branches(points: FloatArray, floor: float, rng: np.random.Generator) -> dict[str, Law]:
    """Fit two curves to (order + 1, n) points: the best of several rough fits, then polished."""
    pasts, nexts, n = points[:-1], points[-1], points.shape[1]
    shapes = Dictionary.around(points, rng)
    values = shapes(pasts)
    few = rng.permutation(n)[:_TRIAL_POINTS]
    columns = np.vstack([2 * (pasts / 2) ** power for power in (1, 2, 3, 4)] + [nexts])
    trials = []
    for trial in range(_BRANCH_TRIALS):
        # Branches may cross, so the first guess at which one is on top changes sign here and there.
        direction = np.sign(pasts[-1, few] - pasts[-1, rng.integers(n, size=(trial // 2, 1))])
        rough = columns[:, few].copy()
        above = rough[-1] > rng.normal(0, 0.5) + rng.normal(0, 0.5) * rough[0]
        above = above ^ (direction.prod(axis=0) > 0)
        shares = np.array([above, ~above], dtype=np.float64)
        sizes, centres, _, fits = expectation_maximisation(rough, 0, shares, 2 * EM_STEPS, floor)
        trials.append((sizes @ np.log(sizes * fits[:, -1, -1]), sizes, centres, fits))
    _, sizes, centres, fits = max(trials, key=lambda trial: trial[0])
    scales, chances = 1 / fits[:, -1, -1], sizes / sizes.sum()
    residuals = standard_residuals(columns, centres, fits) * scales[:, None]
    for _ in range(2):
        shares = np.exp(-((residuals / scales[:, None]) ** 2) / 2) * (chances / scales)[:, None]
        shares = (shares + 1e-200) / (shares + 1e-200).sum(axis=0) + 1e-12
        chances, curves = shares.sum(axis=1) / n, []
        for k, share in enumerate(shares):
            design = _Design(shapes, values, share)
            curve, fitted, size = design.fit(nexts, share.sum(), scales[k] ** 2, rng)
            curves.append(curve)
            residuals[k] = nexts - fitted
            scales[k] = np.sqrt(share @ residuals[k] ** 2 / max(share.sum() - 2 * size - 2, 1))
        scales = np.maximum(scales, floor)
    unscaled = Curve(shapes[np.empty(0, np.int64)], np.empty(0), 0.0, (0.0, 0.0))
    noise = Normals(chances[:, None], np.zeros((len(chances), 1)), scales[:, None])
    return {"two branches": Regression(tuple(curves), unscaled, noise, floor)}
