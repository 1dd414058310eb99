"""Whether a law can run on its own: how unlike the data its free run becomes."""

from collections.abc import Sequence

import numpy as np

from ergodica.arrays import FloatArray
from ergodica.models.law import Law, Shocks
from ergodica.models.support import Support, is_outside
from ergodica.models.training import Training
from ergodica.models.validation import settled_times
from ergodica.series.channel import Channel
from ergodica.series.periods import autocorrelation
from ergodica.series.values import PARTS, with_short_gaps

LIKE_THE_DATA, LOST = 0.06, 0.25
"""The `unlikeness` of a run that differs by chance, and of one that has settled somewhere else."""

LEAST_STEPS = 8000
_MOST_STEPS, _AFFORDABLE_UNITS = 40_000, 3e7  # steps times units: about a twentieth of a second
_LEAST_BLOCK = (
    32  # steps; those drawn beyond a hand-over are wasted, so blocks start small and grow
)


def run_of(
    laws: tuple[Law, Law],
    history: FloatArray,
    supports: Sequence[Support],
    steps: int,
    generator: np.random.Generator,
) -> FloatArray:
    """Return (steps, k) values after a history. With more steps, the first are the same.

    Args:
        laws: The law that runs, and one that takes over from a local law after a value beyond the
            range seen, as it does in a model's forecasts and scores.
    """
    law, other = laws
    hands_over, reach = law.is_local and not other.is_local, max(law.reach, other.reach, 1)
    # A law with a delay draws interleaved chains, which are no past for a law without one.
    hands_over &= getattr(law, "delay", 1) == 1
    past, run, done = history[-reach:], np.empty((steps, history.shape[1])), 0
    shocks = Shocks.random((1, 1, *run.shape), generator)
    block = _LEAST_BLOCK if hands_over else steps
    while done < steps:
        away = hands_over and is_outside(supports, past[-1])
        block = _LEAST_BLOCK if away else 2 * block
        count = max(law.memory, 1) if away else block
        own = shocks.part(np.s_[:, :, done : done + count])
        drawn = (other if away else law).draw(past, np.array([len(past)]), own, supports)[0, 0]
        if hands_over and not away:
            drawn = drawn[: np.append(is_outside(supports, drawn), True).argmax() + 1]
        run[done : done + len(drawn)] = drawn
        past, done = np.vstack((past, drawn[-reach:]))[-reach:], done + len(drawn)
    return run


def trial(
    laws: tuple[Law, Law], values: FloatArray, supports: Sequence[Support], most: int = _MOST_STEPS
) -> float:
    """Return the `unlikeness` of the second half of a run that starts where the data end."""
    wanted = min(_AFFORDABLE_UNITS / (laws[0].units + 1), PARTS * np.isfinite(values[:, 0]).sum())
    steps = int(np.clip(wanted, LEAST_STEPS, most))
    past = values[: settled_times(np.fmax.reduce(values, axis=1), laws[0].memory)[-1] + 1]
    for length in (steps // PARTS, steps):  # hand-overs are slow, so stop early if there are many
        run = run_of(laws, past, supports, length, np.random.default_rng(0))
        # Each time that a local law leaves the range, another takes some ten steps in its place.
        if (away := 10 * is_outside(supports, run).mean() * laws[0].is_local) > LOST:
            return float(away)
    delay = getattr(laws[0], "delay", 1)  # it draws so many separate chains
    return max(unlikeness(values[::delay], run[steps // 2 :: delay]), float(away))


def runs_alone(law: Law, training: Training) -> bool:
    """Return whether a law keeps its way with no other to take over."""
    return trial((law, law), training.values, training.supports, 2 * LEAST_STEPS) < LOST


def unlikeness(values: FloatArray, run: FloatArray) -> float:
    """Return the largest gap in any channel between distribution functions, or correlations."""
    if not np.isfinite(run).all():
        return np.inf
    last = (column[np.flatnonzero(~np.isnan(column))[-_MOST_STEPS:][0] :] for column in values.T)
    return max(map(_gap, map(with_short_gaps, last), run.T))


def _gap(data: FloatArray, run: FloatArray) -> float:
    known = data[~np.isnan(data)]
    levels, counts = np.unique(known, return_counts=True)
    drawn = np.searchsorted(np.sort(run), levels, "right") / len(run)
    lags = min(4 * Channel(data).decay, len(known) // PARTS, len(run) // PARTS) + 1
    memories = [
        autocorrelation(each / (np.nanmax(np.abs(each)) or 1))[:lags] for each in (data, run)
    ]
    # The share of the commonest value, such as the dry days, is plain to see, and counts threefold.
    ties = abs(counts.max() / len(known) - np.mean(run == levels[counts.argmax()]))
    shares = np.abs(counts.cumsum() / len(known) - drawn).max()
    # Correlations span twice the range of shares.
    return float(max(shares, np.abs(memories[0] - memories[1]).max() / 2, 3 * ties))
