"""Shapes from which a function of the past is built: powers, kinks, steps and bumps."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ergodica.arrays import FloatArray, IntArray
from ergodica.compute.kernels import kernel
from ergodica.results import Stored

_POWER, _KINK, _STEP, _BUMP, _BALL = range(5)
_MANY, _FEW = 40, 16
# (kind, width in standard deviations, number along an axis at order 1)
_ALONG_AXIS = (
    (_KINK, 1.0, _MANY),
    (_STEP, 0.05, _MANY),
    (_STEP, 0.25, _FEW),
    (_STEP, 1.0, _FEW),
    (_BUMP, 0.25, _FEW),
    (_BUMP, 0.5, _FEW),
    (_BUMP, 1.0, _FEW),
)
_EVENNESS = 0.3  # centres lie this far from the quantiles towards even spacing, to reach the tails
_JUMP_WIDTHS = (1e-4, 0.008, 0.025)
_NEAR_A_KINK = np.linspace(
    -0.06, 0.06, _MANY
)  # half way to the next, in steps finer than data show


@dataclass(frozen=True)
class Dictionary(Stored):
    """D shapes. One that varies along a single axis names it; a power's centre holds exponents."""

    kinds: IntArray
    axes: IntArray
    widths: FloatArray
    centres: FloatArray

    def validate(self) -> None:
        """Refuse arrays that would lead a kernel out of bounds."""
        count, order = self.centres.shape
        if {self.kinds.shape, self.axes.shape, self.widths.shape} != {(count,)}:
            raise ValueError("each shape needs a kind, an axis, a width and a centre")
        powers = self.centres[self.kinds == _POWER]
        if not (((self.axes >= 0) & (self.axes < order)).all() and (np.abs(powers) <= 3).all()):
            raise ValueError("a shape has no such axis or power")

    @classmethod
    def around(cls, points: FloatArray, rng: np.random.Generator) -> Self:
        """Return shapes laid over the pasts of (order + 1, n) standardised points."""
        pasts = points[:-1]
        order, n = pasts.shape
        unit = np.eye(order)
        first, second = np.triu_indices(order)
        groups = [(_POWER, 0, 1.0, np.vstack((unit, unit[first] + unit[second], 3 * unit)))]
        for axis, values in enumerate(np.sort(pasts)):
            for kind, width, count in _ALONG_AXIS:
                count = -(-count // order)
                shares = (np.arange(count) + rng.random()) / count
                places = (1 - _EVENNESS) * values[(shares * n).astype(np.int64)]
                places += _EVENNESS * (values[0] + shares * (values[-1] - values[0]))
                groups.append((kind, axis, width, places[:, None] * unit[axis]))
        if order == 1:
            jumps = _likely_jumps(pasts[0], points[-1])[:, None]
            groups += [(_STEP, 0, width, jumps) for width in _JUMP_WIDTHS]
        else:
            groups.append((_BALL, 0, 1.0, pasts.T[rng.permutation(n)[:_MANY]]))
        kind_of, axis_of, width_of, centres = zip(*groups, strict=True)
        counts = [len(group) for group in centres]
        kinds, axes, widths = (np.repeat(field, counts) for field in (kind_of, axis_of, width_of))
        return cls(kinds, axes, widths, np.vstack(centres))

    def for_slopes(self, used: Self, coefficients: FloatArray) -> list[Self]:
        """Return rival sets of these shapes: smooth, in pieces, and both.

        A blend of two kinks, or a steep step, fits the values as well as a true corner or jump, and
        a few kinks as well as a bend, but the slopes there are quite different. So each set is of
        one character, and has many more kinks around the strongest that a first fit used.
        """
        kinks = np.flatnonzero(used.kinds == _KINK)
        strongest = kinks[np.argsort(-np.abs(coefficients[kinks]), kind="stable")[:3]]
        more = used[np.repeat(strongest, len(_NEAR_A_KINK))]
        # With more axes, each has fewer kinks, further apart.
        offsets = np.tile(_NEAR_A_KINK, len(strongest)) * self.centres.shape[1]
        more.centres[np.arange(len(offsets)), more.axes] += offsets
        both = type(self)(*(np.concatenate((vars(self)[k], v)) for k, v in vars(more).items()))
        smooth = (both.kinds != _KINK) & (both.widths > 0.1)
        pieces = np.isin(both.kinds, (_POWER, _KINK)) | (both.widths == _JUMP_WIDTHS[0])
        both.widths[both.widths == _JUMP_WIDTHS[0]] *= 1e-5
        return [both[np.flatnonzero(kept)] for kept in (smooth, pieces, smooth | pieces)]

    def with_kinks_joined(self, coefficients: FloatArray) -> Self:
        """Return the shapes with each cluster of kinks along an axis moved to its mean place."""
        free, sizes, centres = self.kinds == _KINK, np.abs(coefficients), self.centres.copy()
        for strongest in np.argsort(-sizes, kind="stable"):
            if free[strongest]:
                axis = self.axes[strongest]
                apart = np.abs(centres[:, axis] - centres[strongest, axis])
                near = free & (self.axes == axis) & (apart < _NEAR_A_KINK[-1] * centres.shape[1])
                centres[near, axis] = np.average(centres[near, axis], weights=sizes[near])
                free &= ~near
        return type(self)(self.kinds, self.axes, self.widths, centres)

    def __getitem__(self, chosen: IntArray) -> Self:
        return type(self)(
            self.kinds[chosen], self.axes[chosen], self.widths[chosen], self.centres[chosen]
        )

    def __call__(self, pasts: FloatArray) -> FloatArray:
        """Return the (D, n) values of the shapes."""
        values = np.empty((len(self.kinds), pasts.shape[1]))
        evaluate(self.kinds, self.axes, self.widths, self.centres, pasts, values)
        return values


def _likely_jumps(x: FloatArray, y: FloatArray) -> FloatArray:
    """Return the places between neighbouring x at which y changes most."""
    order = np.argsort(x, kind="stable")
    x, y = x[order], y[order]
    changes = np.abs(np.convolve(y, [1, 2, 3, -3, -2, -1])[3:-3])
    largest = np.argsort(-changes, kind="stable")[:_FEW]
    return np.asarray((x[largest] + x[largest + 1]) / 2)


@kernel(fastmath={"reassoc", "contract"}, _nrt=False)
def evaluate(
    kinds: IntArray,
    axes: IntArray,
    widths: FloatArray,
    centres: FloatArray,
    pasts: FloatArray,
    values: FloatArray,
) -> None:
    """Fill the (D, n) values of shapes at (order, n) pasts."""
    size = pasts.shape[1]
    for shape in range(len(kinds)):
        kind, rate, out = kinds[shape], 1 / widths[shape], values[shape]
        x, centre = pasts[axes[shape]], centres[shape, axes[shape]]
        if kind == _KINK:
            for n in range(size):
                out[n] = abs(x[n] - centre)
        elif kind == _STEP:
            for n in range(size):
                t = (x[n] - centre) * rate
                out[n] = t / np.sqrt(np.sqrt(1 + t * t * (1 + t * t)))
        elif kind == _POWER:
            for n in range(size):
                out[n] = 1.0
            for axis in range(len(pasts)):
                for _ in range(int(centres[shape, axis])):
                    for n in range(size):
                        out[n] *= pasts[axis, n]
        else:
            for n in range(size):
                out[n] = 1.0
            for axis in range(len(pasts)):
                if kind == _BALL or axis == axes[shape]:
                    centre = centres[shape, axis]
                    for n in range(size):
                        t = (pasts[axis, n] - centre) * rate
                        out[n] -= t * t / 16
            # (1 - t²/16)^8 is close to a normal curve and needs no exponential.
            for n in range(size):
                t = out[n] if out[n] > 0 else 0.0
                t *= t
                t *= t
                out[n] = 2 * t * t
