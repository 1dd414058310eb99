"""What every measure does first: take the samples, or say why there is nothing to measure."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ergodica.arrays import FloatArray
from ergodica.series.series import UNEVEN_REASON, Series

THEILER = 25
"""The default Theiler window, in samples, as in Andrzejak et al.'s (2001) prediction error."""

DIM = 5
"""The default embedding dimension: enough to unfold an attractor of dimension 2."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Measured:
    """The fields of a measure of one number: its `value`, or else None with the reason."""

    value: float | None = None
    reason: str = ""
    reason_code: str = ""

    headline: ClassVar[tuple[str, ...]] = ("value", "reason")


class UndefinedError(Exception):
    """The data do not define a measure. Its result then has no value, and says why.

    Attributes:
        code: The result's `reason_code`. The message is its `reason`.
    """

    def __init__(self, code: str, reason: str) -> None:
        super().__init__(reason)
        self.code = code


@contextmanager
def findings_for(series: Series, settings: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield a result's fields, for the block to add to. An `UndefinedError` becomes the reason."""
    notes = (*series.source_notes, *series.omissions)
    found: dict[str, Any] = {"settings": settings, "notes": notes}
    try:
        yield found
    except UndefinedError as error:
        found |= {"reason": str(error), "reason_code": error.code}


def samples_of(series: Series) -> FloatArray:
    """Return the (N, k) samples, or raise `UndefinedError` if they are uneven, or never vary."""
    if series.uneven:
        raise UndefinedError("uneven", UNEVEN_REASON)
    values = series.values
    # The first two rows settle most series.
    if len(values) > 1 and abs(values[0, 0].item() - values[1, 0].item()) > 0:
        return values
    if np.isnan(values).all():
        raise UndefinedError("no-values", "There are no values.")
    if (np.nanmin(values, axis=0) == np.nanmax(values, axis=0)).all():
        raise UndefinedError("constant", "The values are constant.")
    return values


def too_short(needed: int) -> UndefinedError:
    """Return the error for a series with too few values in a row."""
    return UndefinedError(
        "too-short", f"These settings need at least {needed:,} values without a gap."
    )
