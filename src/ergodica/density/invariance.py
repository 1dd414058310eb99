"""Make a density invariant, and find the classes of states that its chain never leaves.

A cell of a density of order k is a transition from the state of its first k indices to the state
of its last k. The density is invariant when as much mass enters each state as leaves it.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, cg

from ergodica.arrays import FloatArray, IntArray
from ergodica.errors import InputError

_TOLERANCE = 1e-13  # on the summed difference between the two marginals
_MOST_STEPS = 2000  # a handful suffice, unless the masses span hundreds of decades
_SWEEPS = 3
_RIDGE = 1e-14  # the potentials are fixed only up to a constant on each class
_LONGEST_STEP = 30.0
_LEAST_MASS = 1e-290  # underflow must not cut a cycle


def transitions(cells: IntArray, bins: int) -> tuple[IntArray, IntArray, int]:
    """Return the state that each cell leaves, the state that it enters, and the number of states.

    States are numbered in lexicographic order.
    """
    keys, span = np.zeros(2 * len(cells), np.int64), 1
    for axis in range(cells.shape[1] - 1):
        if span * bins >= 2**63:
            keys, span = np.unique(keys, return_inverse=True)[1], len(keys)
        keys = keys * bins + np.concatenate((cells[:, axis], cells[:, axis + 1]))
        span *= bins
    if span <= 4 * len(keys):
        states = (np.cumsum(np.bincount(keys) > 0) - 1)[keys]
    else:
        states = np.unique(keys, return_inverse=True)[1]
    return states[: len(cells)], states[len(cells) :], int(states.max(initial=-1)) + 1


def communicating_classes(source: IntArray, target: IntArray, states: int) -> tuple[int, IntArray]:
    """Return the number of sets of states that all lead to each other, and each state's set."""
    links = csr_array((np.ones(len(source)), (source, target)), shape=(states, states))
    count, labels = connected_components(links, connection="strong")
    return count, labels


def closed_classes(cells: IntArray, bins: int) -> IntArray:
    """Label each cell with its class, from 0 up, or with -1 if it lies on no cycle.

    A class is a set of states that all lead to each other. Once the cells marked -1 are gone, as
    they are after `balance`, no class can be left, and each has a long-run law of its own.
    """
    source, target, states = transitions(cells, bins)
    component = communicating_classes(source, target, states)[1]
    on_cycle = component[source] == component[target]
    labels = np.full(len(cells), -1, np.int64)
    labels[on_cycle] = np.unique(component[source[on_cycle]], return_inverse=True)[1]
    return labels


def balance(cells: IntArray, weights: FloatArray, bins: int) -> FloatArray:
    """Return the masses of the invariant density q that minimises KL(q ‖ p), cell for cell.

    It is q(i, j) ∝ p(i, j) d(i) / d(j), where ln d minimises the convex sum of those terms. Cells
    on no cycle get 0. The masses sum to 1, and the marginals differ by under 1e-13 in total.

    Scaling sweeps settle each state against its neighbours, whatever its mass, but crawl where the
    chain mixes slowly; Newton steps between them converge quadratically.
    """
    kept = np.flatnonzero(weights > 0)
    kept = kept[closed_classes(cells[kept], bins) >= 0]
    if len(kept) == 0:
        raise InputError(
            "no invariant density exists on these cells, since no path through them returns; "
            "pass invariant=False"
        )
    balanced = np.zeros(len(cells))
    balanced[kept] = _balanced(weights[kept], *transitions(cells[kept], bins))
    return balanced


def _balanced(weights: FloatArray, source: IntArray, target: IntArray, states: int) -> FloatArray:
    # Mass that stays in its state is balanced already, and would only hide the rest in rounding.
    moving = source != target
    masses = np.maximum(weights / weights.max(), _LEAST_MASS)
    staying = masses[~moving].sum()
    order = np.flatnonzero(moving)[np.argsort(source[moving], kind="stable")]
    source, target, flow = source[order], target[order], masses[order]
    # Narrow indices make the sparse products faster.
    layout = (
        target.astype(np.int32),
        np.searchsorted(source, np.arange(states + 1)).astype(np.int32),
    )

    def scaled(potential: FloatArray) -> FloatArray:
        factor = np.exp(np.clip(potential, -_LONGEST_STEP, _LONGEST_STEP))
        return np.asarray(np.maximum(flow * (factor[source] / factor[target]), _LEAST_MASS))

    def totals() -> tuple[FloatArray, FloatArray]:
        leaving, entering = np.bincount(source, flow, states), np.bincount(target, flow, states)
        return np.asarray(leaving + _LEAST_MASS), np.asarray(entering + _LEAST_MASS)

    for _ in range(_MOST_STEPS):
        for _ in range(_SWEEPS):
            leaving, entering = totals()
            # Half of each state's own best step, so that all may move at once.
            flow = scaled((np.log(entering) - np.log(leaving)) / 4)
        leaving, entering = totals()
        total = flow.sum()
        gap = np.abs(entering - leaving).sum() / (total + staying)
        if gap < _TOLERANCE:
            masses[order] = flow
            return np.asarray(masses / masses.sum())
        links = csr_array((flow, *layout), shape=(states, states))
        step = _newton_step(links, leaving, entering, min(gap**0.5, 0.5))
        while (trial := scaled(step)).sum() > total * (1 + 1e-14):
            step /= 2
        flow = trial
    raise InputError(f"the marginals stay {gap:.0e} apart on these cells; try fewer bins")


def _newton_step(
    links: csr_array, leaving: FloatArray, entering: FloatArray, tolerance: float
) -> FloatArray:
    """Solve the Newton system, whose matrix is the Laplacian of the flow taken both ways."""
    degree = (leaving + entering) * (1 + _RIDGE)
    scale, back = degree**-0.5, links.T

    def laplacian(vector: FloatArray) -> FloatArray:
        potential = scale * vector
        return np.asarray(vector - scale * (links @ potential + back @ potential))

    # Every iterate is a direction of descent, so one that is cut short still serves.
    operator = LinearOperator(links.shape, laplacian, dtype=np.float64)
    step = scale * cg(operator, scale * (entering - leaving), rtol=tolerance)[0]
    return np.asarray(step - degree @ step / degree.sum())
