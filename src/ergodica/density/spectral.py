"""The eigenvalues of a model's chain: how fast it forgets, and where it lingers."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import shortest_path
from scipy.sparse.linalg import ArpackNoConvergence, eigs

from ergodica.arrays import FloatArray, IntArray
from ergodica.checks import whole_number
from ergodica.compute.blas import serial_blas
from ergodica.density.chain import Chain, chain_of
from ergodica.density.result import Density
from ergodica.results import Result, result

ComplexArray: TypeAlias = NDArray[np.complex128]

_MOST_DENSE_STATES = 300
_USUAL_COUNT = 6  # and the fewest that are computed, since the slow sets need them
_MOST_RESTARTS = 300
_DIGITS = 6  # to which eigenvalues are found, and compared
# A set must outlast a step or so to be called almost invariant.
_LEAST_SLOW_EIGENVALUE = 0.5
_NOTABLE_SKIP = 1e-3


@result
class Spectrum(Result):
    """The slowest motions of a model. Times are in steps of `delay` samples.

    Attributes:
        eigenvalues: The leading eigenvalues of the transition matrix, complex, by falling modulus.
            There is a 1 for each closed class. NaN stands for those that did not converge.
        mixing_time: -1 / ln|second eigenvalue|: the steps in which the slowest memory falls by a
            factor e. It is infinite for a periodic chain or several closed classes.
        closed_classes: How many long-run laws the chain has.
        edges: (bins + 1,) cell edges, in the data's units.
        sets: (sets, bins) the mass of each almost-invariant set, over the cell of its newest value.
            There are none if nothing is slow. Several closed classes are themselves the sets.
        persistence: (sets,) the probability that a step from each set stays in it.
        pasts: (states, order) the cells of every past.
        labels: (states,) the set of every past, or -1.
        delay: Samples in one step.
    """

    eigenvalues: ComplexArray
    mixing_time: float
    closed_classes: int
    edges: FloatArray
    sets: FloatArray
    persistence: FloatArray
    pasts: IntArray
    labels: IntArray
    delay: int

    headline = ("moduli", "mixing_time", "closed_classes", "persistence")
    derived = ("moduli", "angles")
    bulky = ("eigenvalues", "pasts", "labels")

    def table(self) -> dict[str, Any]:
        """Return a row for each eigenvalue."""
        return {"eigenvalue": self.eigenvalues, "modulus": self.moduli, "angle": self.angles}

    @property
    def moduli(self) -> FloatArray:
        """The eigenvalues' absolute values."""
        return np.abs(self.eigenvalues)

    @property
    def angles(self) -> FloatArray:
        """Their arguments, in radians a step: an oscillation has the period 2π / angle."""
        return np.angle(self.eigenvalues)


def spectrum(density: Density, *, count: int = _USUAL_COUNT) -> Spectrum:
    """Return the leading eigenvalues of a density's Markov chain, and its almost-invariant sets.

    The chain is that on which `simulate` runs. Each real eigenvalue above ½, up to the widest gap
    in time scales, splits one set in two along its eigenvector. The cost is some hundreds of
    passes over the occupied cells.

    Args:
        density: A density of order 1 or more.
        count: The most eigenvalues to return, up to 50.

    Returns:
        A `Spectrum`, with `eigenvalues`, `mixing_time`, `sets` and their `persistence`.

    Raises:
        InputError: For a density of state vectors, or a count out of range.

    Example:
        >>> import ergodica as eg
        >>> x = eg.generate("noisy-map", 200, rng=0)[:, 0]
        >>> eg.spectrum(eg.invariant_density(x, order=1)).moduli[0].round(3).item()
        1.0
    """
    chain = chain_of(density)
    count = whole_number("count", count, most=50)
    classes = chain.closed_classes
    labels = np.full(len(chain.pasts), -1)
    for label, states in enumerate(classes):
        labels[states] = label
    passing = np.flatnonzero(chain.bulk & (labels < 0))

    # The matrix is block triangular, and a solver would miss eigenvalues that blocks share.
    blocks = [chain.matrix[states][:, states] for states in classes[:count]]
    periods = [_period(block) for block in blocks]
    wanted = max(count, _USUAL_COUNT)
    with serial_blas():
        pairs = [_leading(b, wanted, period) for b, period in zip(blocks, periods, strict=True)]
        if len(passing):
            pairs.append(_leading(chain.matrix[passing][:, passing], wanted, 1))
    values = np.concatenate([values for values, _ in pairs])
    values = values[_by_modulus(values)]

    notes = []
    mixing_time = math.inf
    if len(classes) > 1:
        notes.append(
            f"The chain has {len(classes)} closed classes, so it has no single long-run law."
        )
    elif periods[0] > 1:
        notes.append(f"The chain is periodic, with a period of {periods[0]} steps.")
    else:
        mixing_time = float(_time_scales(np.append(values, 0)[1:2])[0])
    if len(classes) == 1:
        labels[classes[0]] = _slow_sets(*pairs[0], chain.past_mass[classes[0]])
    if len(passing):
        notes.append(
            f"The chain leaves {chain.past_mass[passing].sum():.0%} of the density's mass for good."
        )
    if chain.skipped_mass > _NOTABLE_SKIP:
        notes.append(
            f"{chain.skipped_mass:.1%} of the mass leads to dead ends or traps, "
            "from which the chain is sent back to the nearest past in its bulk."
        )
    if np.isnan(values).any():
        notes.append("The eigenvalues did not converge: too many have nearly the same modulus.")

    sets, persistence = _described(chain, labels)
    return Spectrum(
        eigenvalues=values[:count],
        mixing_time=mixing_time,
        closed_classes=len(classes),
        edges=density.edges,
        sets=sets,
        persistence=persistence,
        pasts=chain.pasts,
        labels=labels,
        delay=density.delay,
        settings={"count": count},
        notes=tuple(notes),
    )


def _period(matrix: Any) -> int:
    """Return the greatest common divisor of the cycle lengths of an irreducible chain."""
    if matrix.diagonal().any():
        return 1
    depths = shortest_path(matrix, unweighted=True, indices=0).astype(np.int64)
    links = matrix.tocoo()
    return int(np.gcd.reduce(depths[links.row] + 1 - depths[links.col]))


def _leading(matrix: Any, count: int, period: int) -> tuple[ComplexArray, ComplexArray]:
    """Return the leading eigenvalues, and their right eigenvectors as columns where known."""
    size = matrix.shape[0]
    unknown = np.zeros((size, count), dtype=np.complex128)
    if period >= count:
        turns = np.arange(1, count + 1) // 2 * (-1) ** np.arange(1, count + 1)
        return np.exp(2j * np.pi * turns / period), unknown
    if size <= _MOST_DENSE_STATES:
        values, vectors = np.linalg.eig(matrix.toarray())
    else:
        start = np.random.default_rng(0).random(size)
        try:
            values, vectors = eigs(
                matrix, count + 1, v0=start, ncv=4 * count, maxiter=_MOST_RESTARTS, tol=10**-_DIGITS
            )
        except ArpackNoConvergence:
            return np.full(count, np.nan, dtype=np.complex128), unknown
    kept = _by_modulus(values)[:count]
    return values[kept].astype(np.complex128), vectors[:, kept].astype(np.complex128)


def _by_modulus(values: ComplexArray) -> IntArray:
    return np.lexsort((-values.imag, -values.real.round(_DIGITS), -np.abs(values).round(_DIGITS)))


def _time_scales(values: ComplexArray) -> FloatArray:
    with np.errstate(divide="ignore"):
        times: FloatArray = 1 / np.abs(np.log(np.minimum(np.abs(values), 1)))
    return times


def _slow_sets(values: ComplexArray, vectors: ComplexArray, mass: FloatArray) -> IntArray:
    """Label the states of one closed class by almost-invariant set, or all with -1."""
    slow = np.flatnonzero((values.imag == 0) & (values.real > _LEAST_SLOW_EIGENVALUE))[1:]
    if len(slow) == 0:
        return np.full(len(mass), -1)
    # The last eigenvalue has no known successor, so no gap after it can be seen.
    rates = 1 / _time_scales(np.append(values, values[-1]))
    following = rates[np.append(slow[1:], slow[-1] + 1)]
    last = int(np.argmax(following / np.maximum(rates[slow], 1e-15)))
    labels = np.zeros(len(mass), dtype=np.int64)
    for new, vector in enumerate(vectors.real.T[slow[: last + 1]], 1):
        splits = [_best_split(np.flatnonzero(labels == old), vector, mass) for old in range(new)]
        labels[max(splits, key=lambda split: split[0])[1]] = new
    # An eigenvector's sign is arbitrary, so the sets are numbered by their mean state instead.
    positions = np.bincount(labels, mass * np.arange(len(mass))) / np.bincount(labels, mass)
    return np.argsort(np.argsort(positions))[labels]


def _best_split(states: IntArray, vector: FloatArray, mass: FloatArray) -> tuple[float, IntArray]:
    """Return the most variance of a vector that one threshold explains, and the states below."""
    if len(states) < 2:
        return -1.0, states
    states = states[np.argsort(vector[states], kind="stable")]
    weights = mass[states]
    offsets = np.cumsum(weights * (vector[states] - np.average(vector[states], weights=weights)))
    below, above = np.cumsum(weights)[:-1], np.cumsum(weights[::-1])[-2::-1]
    explained = offsets[:-1] ** 2 * (1 / (below + 1e-12) + 1 / (above + 1e-12))
    return float(explained.max()), states[: explained.argmax() + 1]


def _described(chain: Chain, labels: IntArray) -> tuple[FloatArray, FloatArray]:
    """Return each set's masses over the newest value, and its probability of staying."""
    count, inside = labels.max() + 1, labels >= 0
    sets = np.zeros((count, chain.bins))
    np.add.at(sets, (labels[inside], chain.pasts[inside, -1]), chain.past_mass[inside])
    left = labels[chain.sources]
    staying = (left >= 0) & (left == labels[chain.successors])
    return sets, np.bincount(left[staying], chain.weights[staying], count) / sets.sum(axis=1)
