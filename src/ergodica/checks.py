"""Checks of options, and the limits past which input is refused before anything is allocated."""

import math
from collections.abc import Collection, Iterable
from itertools import islice
from numbers import Integral, Real

import numpy as np

from ergodica.arrays import Seed
from ergodica.errors import InputError

MAX_VALUES = 100_000_000  # samples times columns, of a series or of any array returned
MAX_COORDINATES = 64  # columns times embedding dimension
MAX_CELLS = 50_000_000  # cells of a density held in memory
MAX_STEPS = 100_000_000  # values simulated or generated
MAX_MEMORY = 3000  # samples, and the longest season: a week in steps of five minutes, and more
MAX_SURROGATES = 100_000
MAX_FILE_BYTES = 2_000_000_000  # on disk, and once unpacked


def whole_number(name: str, value: object, *, least: int = 1, most: int = MAX_VALUES) -> int:
    """Return an option as an `int`, or refuse it by name."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise InputError(f"{name} must be a whole number, not {value!r}")
    if not least <= int(value) <= most:
        raise InputError(f"{name} must be from {least:,} to {most:,}, not {int(value):,}")
    return int(value)


def whole_numbers(name: str, values: object, *, least: int = 1, longest: int) -> tuple[int, ...]:
    """Return an option as a tuple of 1 to `longest` whole numbers, or refuse it by name."""
    listed = list(islice(values, longest + 1)) if isinstance(values, Iterable) else []
    if not 1 <= len(listed) <= longest:
        raise InputError(f"{name} must be a list of 1 to {longest:,} whole numbers")
    return tuple(whole_number(f"each of {name}", value, least=least) for value in listed)


def real_number(
    name: str, value: object, *, least: float = -math.inf, most: float = math.inf
) -> float:
    """Return an option as a finite `float`, or refuse it by name."""
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"{name} must be a finite number, not {value!r}")
    number = float(value)
    if number < least:
        raise InputError(f"{name} must be at least {least:g}, not {number:g}")
    if number > most:
        raise InputError(f"{name} must be at most {most:g}, not {number:g}")
    return number


def positive_number(name: str, value: object, *, most: float = math.inf) -> float:
    """Return an option as a finite `float` above zero, or refuse it by name."""
    number = real_number(name, value, most=most)
    if number <= 0:
        raise InputError(f"{name} must be above 0, not {number:g}")
    return number


def one_of(name: str, value: object, choices: Collection[str]) -> str:
    """Return the choice that an option names in any letter case, or refuse it by name."""
    if isinstance(value, str) and value.lower() in choices:
        return value.lower()
    raise InputError(f"{name} must be one of {', '.join(choices)}; not {value!r}")


def random_generator(rng: Seed) -> np.random.Generator:
    """Return the generator for an `rng=` option."""
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise InputError(
            f"the seed must be a whole number from 0 up, or a NumPy Generator; not {rng!r}"
        ) from None
