"""How well a model predicts a series, and the density that it gives the next value."""

import numpy as np
from numpy.typing import ArrayLike

from ergodica.arrays import FloatArray
from ergodica.errors import InputError, warn_of
from ergodica.forecasting.history import (
    Source,
    as_numbers,
    history_for,
    model_of,
    scored_times,
    series_for,
)
from ergodica.series.series import Data


def log_score(density: Source, held_out: Data) -> float:
    """Return the mean of ln p(next | past) over a series, in nats, with p per unit of the data.

    Higher is better. p is a proper density, positive everywhere, so the score is finite and can be
    set beside any other model's. Multiplying the data by c lowers it by ln c for each channel. A
    rounded or tied value gets its probability over the width of its interval.

    Args:
        density: A model, or a density.
        held_out: Samples, with NaN for gaps. Those with a whole past are scored: the model's
            `memory`, or a shorter one if that would leave out more than half of them.

    Returns:
        The score, in nats a value.

    Raises:
        InputError: For other channels or another interval than the model's.
        TooShortError: If no value has a past.

    Example:
        >>> import numpy as np
        >>> import ergodica as eg
        >>> x = np.random.default_rng(0).standard_normal(2000)
        >>> round(eg.log_score(eg.fit(x[:500]), x[500:]), 1)  # -ln(2πe) / 2
        -1.4
    """
    model, name = model_of(density), "the held-out series"
    values, times = scored_times(model, series_for(model, held_out, name).warn().values, name)
    return float(model.log_densities(values, times, values[times]).mean())


def conditional_density(
    density: Source, history: Data, *, at: ArrayLike | None = None
) -> FloatArray:
    """Return p(next | past), per unit of the data. It is the density that `log_score` scores.

    It comes from `density.model`. Without one it is p(past, next) / p(past) on the cells, which is
    equation 3.5 of Kilminster, Allingham and Mees (2002); an unseen past then borrows from the
    nearest ones and from a linear fit. Either way a small share has heavy tails, so after any past
    it is positive everywhere and integrates to 1.

    Args:
        density: A density of order 1 or more.
        history: Samples that end with the past, oldest first; or just the `order` values, one
            step apart. The next value comes `density.delay` samples after the last.
        at: The next values at which to evaluate; by default the centres of the density's cells.

    Returns:
        The density at each of those values.

    Raises:
        InputError: For a density of state vectors, or an empty history.

    Example:
        >>> import numpy as np
        >>> import ergodica as eg
        >>> x = np.random.default_rng(0).standard_normal(1000)
        >>> density = eg.invariant_density(x, order=1)
        >>> eg.conditional_density(density, [0.5], at=[0.0]).round(1).tolist()  # 1 / √(2π)
        [0.4]
    """
    model = model_of(density)
    if model.channels > 1 or (at is None and model.edges is None):
        raise InputError("this needs the law of one column, and for a Model the values at=")
    past, _, notes = history_for(model, series_for(model, history, "the history"), "the history")
    warn_of(notes)
    cells = model.edges if model.edges is not None else np.empty(0)
    values = cells[:-1] / 2 + cells[1:] / 2 if at is None else as_numbers(at, "at")
    if len(values) == 0 or np.isnan(values).any():
        raise InputError("at must hold one or more numbers, and no NaN")
    past = np.pad(past[-model.reach :], ((0, model.delay - 1), (0, 0)), "edge")
    return np.exp(model.log_densities(past, np.full(len(values), len(past)), values[:, None]))
