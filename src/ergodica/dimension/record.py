"""Faults of a record that make its slopes mislead, however level they are."""

from collections.abc import Sequence

import numpy as np

from ergodica.dimension.judgement import AS_POINTS, Judgement
from ergodica.dimension.method import Cloud, Fit
from ergodica.dimension.plan import LEAST_LEVEL_DIMS, LEAST_VALUES, Plan
from ergodica.dimension.recurrences import Recurrences, examine_recurrences
from ergodica.dimension.slopes import FLAT
from ergodica.series.delay import choose_delay
from ergodica.series.returns import closest_late_return
from ergodica.series.time_scales import is_flow, is_smooth
from ergodica.series.values import present

_PARTING = 0.05  # nats a delay; the tuning flows have 0.1 to 0.5
_SPIKY = 12  # the kurtosis of the steps: that of normal ones, if three quarters are at rest
_PROBE_DIM = 5  # where nothing levelled off: enough to unfold a flow of dimension 2
_RETURN = 1e-3  # the mismatch that interpolation leaves in a cycle's return; 4% in amplitude

# Limits on `Recurrences`. Beside each is about the most that the tuning attractors reach, with up
# to 5% noise, and what the fault gives.
_CROWDING = 0.4  # 0.25; a trend of 5% of the spread gives 0.7
_SHADOWING = 0.03  # 0; runs that are in step for a twentieth of their length give 0.05 or more
_ERROR = 0.35  # 0.25; independent events mostly give 0.4 to 1
_GROWTH = 8  # 5; independent points give N^(1/D)
_SUDDENNESS = 15  # 10; a spike train with random intervals gives 30 and more

_DRIFTS = (
    "The series drifts: its close pairs are close in time too, so the correlation sum measures the "
    "drift and not an attractor. Remove the trend, take differences or use a stationary stretch"
)
_SHADOWS = (
    "The records start in nearly the same state and stay together, which inflates the number of "
    "close pairs. Drop the start of each record, up to where they have diverged."
)
_EVENTS = (
    "The slopes level off, but neighbours do not predict what follows, as with events at random "
    "times on a flat baseline. Analyse the intervals between the events, or their heights."
)
_RESTS = (
    "The series rests between bursts, so its close pairs are mostly at rest and their slopes are "
    "too low for the dynamics. Analyse its peaks, its logarithm or another variable."
)


def is_orbit(recurrences: Recurrences | None) -> bool:
    """Whether close points stay close, as on an orbit."""
    return recurrences is not None and recurrences.growth < _GROWTH and recurrences.error < _ERROR


def fault_in_record(
    plan: Plan, clouds: Sequence[Cloud], judgement: Judgement, seen: Recurrences | None
) -> Judgement | None:
    """Return a refusal in place of this judgement, if the record itself has a fault."""
    levelled, states = judgement.saturation_dim, plan.dims == (1,)
    if not states:
        # A few coordinates past the first embedding that unfolds the set, no neighbours are false.
        dim = max(levelled + LEAST_LEVEL_DIMS if levelled else _PROBE_DIM, plan.dims[0])
        seen = examine_recurrences(plan, min(dim, plan.dims[-1]), clouds[0].run)
    # Rows that do not lead on to the next are points, in whatever order they come.
    if seen is None or (states and seen.growth > _GROWTH):
        return None
    ending = f"; {AS_POINTS}." if states else "."
    # Rough noise is refused at any length, and a cycle has no other path to show.
    if judgement.fit or is_smooth(plan.series):
        count, delay = len(present(plan.series)), _own_delay(plan)
        closest = _RETURN + 2 * clouds[0].noise ** 2
        if count < LEAST_VALUES * delay and closest_late_return(plan.series) > closest:
            return Judgement(
                "too-short",
                f"The series decorrelates over about {delay:,} samples, so its {count:,} values "
                "hold too few independent points; a dimension needs at least "
                f"{LEAST_VALUES * delay:,}{ending}",
            )
    if _lattice_drifts(plan, judgement.fit) if plan.regular else seen.crowding > _CROWDING:
        return Judgement("no-scaling" if len(clouds) == 1 else "no-saturation", _DRIFTS + ending)
    if judgement.fit and seen.shadowing > _SHADOWING and not plan.regular:
        return Judgement("no-scaling", _SHADOWS)
    sudden = judgement.fit and (levelled or states) and seen.suddenness > _SUDDENNESS
    if sudden or (levelled and seen.error > _ERROR):
        return Judgement("no-scaling", _EVENTS)
    if _rests_between_bursts(plan, judgement):
        return Judgement("no-scaling", _RESTS)
    return None


def _rests_between_bursts(plan: Plan, judgement: Judgement) -> bool:
    """Whether a flow seems thinner than a curve, or is chaotic and at rest most of the time."""
    if judgement.fit is None or judgement.saturation_dim is None or not is_flow(plan.series):
        return False
    if judgement.fit.value < 1 - 2 * FLAT:
        return True
    if (judgement.entropy or 0) * plan.delay < _PARTING:
        return False
    squares = np.square(plan.series[plan.delay :] - plan.series[: -plan.delay])
    return bool(np.nanmean(squares**2) > _SPIKY * np.nanmean(squares) ** 2)


def _lattice_drifts(plan: Plan, fit: Fit | None) -> bool:
    """Whether a trend has drawn a cycle out into a surface.

    A torus may have its closest returns at any lag, so their times show nothing. But its tapered
    means are all but exact, so any shift between the halves that is as large as the radii is drift.
    """
    if fit is None or fit.value < 1.5:
        return False
    means = []
    for half in np.array_split(present(plan.series), 2):
        means.append(np.average(half, axis=0, weights=np.hanning(len(half))))
    return bool(np.abs(means[0] - means[1]).max() > fit.region[0] / 2)


def _own_delay(plan: Plan) -> int:
    """The samples that a flow takes to move as far as a map does in one, whatever was stated."""
    if not is_flow(plan.series):
        return 1
    return plan.delay if plan.delay_rule else choose_delay(plan.series).value
