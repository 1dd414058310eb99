"""What every measure does first: take the samples, or say why there is nothing to measure."""

import numpy as np

from ergodica.arrays import FloatArray
from ergodica.series.series import UNEVEN_REASON, Series
from ergodica.series.values import standardise

THEILER = 25
"""The default Theiler window, in samples, as in Andrzejak et al.'s (2001) prediction error."""

DIM = 5
"""The default embedding dimension: enough to unfold an attractor of dimension 2."""


class UndefinedError(Exception):
    """The data do not define a measure. Its result then has no value, and says why.

    Attributes:
        code: The result's `reason_code`. The message is its `reason`.
    """

    def __init__(self, code: str, reason: str) -> None:
        super().__init__(reason)
        self.code = code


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


def scores_of(series: Series) -> FloatArray:
    """Return the samples as (N, k) standard scores, or raise `UndefinedError`."""
    return standardise(samples_of(series))[0]


def notes_of(series: Series) -> tuple[str, ...]:
    """Return the notes on how the samples were read, and on any that were left out."""
    return (*series.source_notes, *series.omissions)


def too_short(needed: int) -> UndefinedError:
    """Return the error for a series with too few values in a row."""
    return UndefinedError(
        "too-short", f"These settings need at least {needed:,} values without a gap."
    )
