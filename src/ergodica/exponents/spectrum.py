"""The exponents after the largest, as far as the data resolves them."""

import math

import numpy as np

from ergodica.arrays import FloatArray
from ergodica.compute.blocks import Run
from ergodica.exponents.law import NOISELESS, FittedLaw
from ergodica.exponents.networks import Networks, fit_state_maps
from ergodica.exponents.preparation import Prepared
from ergodica.series.values import delay_vectors

_ALIKE = 0.15  # of an exponent, or of the largest if that is more: about an interval's half-width
_LEAST_STATE = 3  # coordinates, which a chaotic flow needs
# Errors in standard deviations. Contraction shows only across the attractor, where it is thin, so
# the least noise hides it.
_EXACT = math.log(3e-4)


def exact_law(prepared: Prepared, networks: Networks, rate: float, run: Run) -> FittedLaw | None:
    """Return the exponents of a map from one state to the next, if the series has no noise.

    A state with a spare coordinate has a false exponent, so the largest must be near the networks'
    or the neighbours' `rate`.
    """
    if prepared.is_flow and networks.error > math.log(NOISELESS):
        return None
    maps = fit_state_maps(_states(prepared), run)
    largest, count = maps.exponents[0], 1 + len(_agreed(maps))
    nearest = min(abs(largest - other) for other in (rate, networks.largest[0]))
    if maps.error > _EXACT or max(nearest, np.ptp(maps.members[:, 0])) > _ALIKE * largest:
        return None
    return FittedLaw(maps.exponents[:count], maps.errors[:count], maps.error)


def later_exponents(networks: Networks, largest: float) -> FloatArray:
    """Return the exponents after the largest on which the networks agree, if not negative.

    The fading of a network's own memory would pass for the negative ones.
    """
    later = _agreed(networks)
    return later[(later > -_ALIKE * largest) & (later < largest)]


def _agreed(networks: Networks) -> FloatArray:
    """The exponents after the first, for as long as all the networks agree on them."""
    scales = np.maximum(np.abs(networks.exponents), networks.exponents[0])
    agreed = np.ptp(np.vstack((networks.members, networks.exponents)), axis=0) < _ALIKE * scales
    return networks.exponents[1 : 1 + int(np.cumprod(agreed[1:]).sum())]


def _states(prepared: Prepared) -> FloatArray:
    """State vectors as they are, or the shortest delay vectors that can hold a chaotic flow."""
    values = prepared.values
    if values.shape[1] > 1:
        return values
    dim, delay = _LEAST_STATE, prepared.delay // 2
    states = delay_vectors(values, dim, delay, np.arange(len(values) - (dim - 1) * delay))
    states[np.isnan(states).any(axis=1)] = np.nan
    return states
