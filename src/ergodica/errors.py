"""The errors and warnings that callers can act on."""

import warnings
from collections.abc import Iterable


class InputError(ValueError):
    """Data, a file or an option that cannot be used. The message is one line naming the cause."""


class TooShortError(InputError):
    """Too few values for the question asked. The message says how many are needed."""


def warn_of(notes: Iterable[str]) -> None:
    """Give notes as warnings, from a call whose result is bare numbers."""
    for note in notes:
        warnings.warn(note, stacklevel=3)
