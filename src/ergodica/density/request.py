"""The options of a density estimate, checked."""

from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ergodica.arrays import FloatArray
from ergodica.checks import MAX_CELLS, one_of, whole_number
from ergodica.density.grid import MOST_AXES
from ergodica.density.tomography.reconstruction import Tomography
from ergodica.errors import InputError

_MOST_BINS = 4096


class Request:
    """What the caller stated. `tomography` is None for the default method; `bounds` is (k, 2)."""

    def __init__(
        self,
        columns: int,
        order: int | None,
        delay: int | None,
        method: str | Tomography,
        bins: int | None,
        bounds: ArrayLike | None,
        invariant: bool,
    ) -> None:
        """Take the options for data with so many columns, or refuse them."""
        if columns > MOST_AXES:
            raise InputError(f"a density has at most {MOST_AXES} axes, not {columns}; pick columns")
        if columns > 1:
            if order not in (None, 0) or delay not in (None, 1):
                raise InputError("order and delay apply to one column, not to state vectors")
            order, delay = 0, 1
        elif order is not None:
            order = whole_number("order", order, most=MOST_AXES - 1)
        if not isinstance(invariant, bool | np.bool_):
            raise InputError(f"invariant must be True or False, not {invariant!r}")
        tomography: Tomography | None
        if isinstance(method, Tomography):
            tomography = method
        else:
            automatic = one_of("method", method, ("auto", "tomography")) == "auto"
            tomography = None if automatic else Tomography()
        if tomography is not None and tomography.mask is not None:
            shape = np.shape(tomography.mask)
            bins = shape[0] if bins is None else bins
            order = len(shape) - 1 if order is None else order
        # The quadratic and linear programs are too large beyond order 1 to be chosen unasked.
        if order is None and tomography is not None and tomography.misfit != "kl":
            order = 1
        if order is not None and delay is None:
            delay = 1
        if bins is not None:
            bins = whole_number("bins", bins, least=2, most=_MOST_BINS)
            if bins ** ((order or columns) - (columns > 1)) > MAX_CELLS:
                raise InputError(
                    f"{bins:,} bins on so many axes pass the limit of {MAX_CELLS:,} pasts"
                )
        self.order, self.tomography, self.bins = order, tomography, bins
        self.delay = None if delay is None else whole_number("delay", delay)
        self.bounds = None if bounds is None else _checked_bounds(bounds, columns)
        self.invariant = bool(invariant) and columns == 1

    @property
    def equal_cells(self) -> bool:
        """Whether the caller has asked for equal cells."""
        return self.bins is not None or self.bounds is not None

    def stated(self) -> dict[str, Any]:
        """Return, as plain values, the options that a refit must repeat."""
        options = None if self.tomography is None else asdict(self.tomography)
        if options is not None and options["mask"] is not None:
            options["mask"] = np.array(options["mask"], dtype=bool)
        return {"bins": self.bins, "bounds": self.bounds, "tomography": options}


def _checked_bounds(bounds: ArrayLike, columns: int) -> FloatArray:
    wanted = "(low, high)" + (", or one such pair for each column" if columns > 1 else "")
    try:
        pairs = np.array(bounds, dtype=np.float64)
    except (TypeError, ValueError):
        pairs = np.empty(0)
    if pairs.shape not in ((2,), (columns, 2)):
        raise InputError(f"bounds must be {wanted}; not {bounds!r}")
    if not (np.abs(pairs) < 8e307).all() or (pairs[..., 0] >= pairs[..., 1]).any():
        raise InputError(f"bounds must be finite, with low below high; not {pairs.tolist()}")
    return np.broadcast_to(pairs, (columns, 2)).copy()
