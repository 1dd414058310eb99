"""Whole distributions of the values ahead."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ergodica.arrays import FloatArray
from ergodica.errors import InputError
from ergodica.forecasting.history import as_numbers
from ergodica.forecasting.modes import modes_of_draws
from ergodica.results import Result, result
from ergodica.tables.timeline import times_after

MOST_PATHS = 4000
"""Enough for the 0.1% quantile."""

_TABULATED = {"5%": 0.05, "25%": 0.25, "median": 0.5, "75%": 0.75, "95%": 0.95}


@result
class Forecast(Result):
    """The distribution of each value ahead. Row s is `(s + 1) * delay` samples after the history.

    With k channels, every array has a further axis for them, after that of the steps.

    Attributes:
        edges: (bins + 1,) cell edges in the data's units, or (k, bins + 1).
        mass: (steps, bins) probabilities, or (steps, k, bins); each row sums to 1.
        history: The last samples before the forecast, oldest first, one sample apart.
        delay: Samples in one step: 1 for a model.
        paths: (paths, steps) equally likely futures, each over all the steps. None if the masses
            are exact, as those of a chain on cells are.
        early_draws: More draws of the first steps than there are paths; see `draws`.
        discrete: For each channel, whether it takes separate values, such as whole numbers.
        labels: Each channel's name, with its unit.
        sample_interval: The time between samples, if known.
        time_unit: Its unit, or "".
        end_time: The time of the history's last row: a number, an ISO 8601 date, or None.
        skipped: The missing rows at the end of the history, which the first steps fall on.
    """

    edges: FloatArray
    mass: FloatArray
    history: FloatArray
    delay: int
    paths: FloatArray | None = None
    early_draws: tuple[FloatArray, ...] = ()
    discrete: tuple[bool, ...] = (False,)
    labels: tuple[str, ...] = ("x",)
    sample_interval: float | None = None
    time_unit: str = ""
    end_time: float | str | None = None
    skipped: int = 0

    headline = ("steps", "delay", "mean")
    derived = ("steps", "times", "mean", "median", "interval", "modes")
    bulky = ("paths", "early_draws")

    def validate(self) -> None:
        """Refuse arrays that do not fit together."""
        channels = self.edges.shape[:-1]
        if self.edges.ndim not in (1, 2) or self.mass.shape[1:] != (
            *channels,
            self.edges.shape[-1] - 1,
        ):
            raise ValueError("each step needs masses, one for each cell")
        if not (
            np.isfinite(self.edges).all() and (self.edges[..., 1:] > self.edges[..., :-1]).all()
        ):
            raise ValueError("the edges must be finite and rise")
        shares = ((self.mass >= 0) & (self.mass < 2)).all()
        if not (shares and np.allclose(self.mass.sum(axis=-1), 1)):
            raise ValueError("each step's masses must be shares of 1")
        if {len(self.discrete), len(self.labels)} != set(channels or (1,)):
            raise ValueError("each channel needs a label")
        if not all(block.size and block.shape[2:] == channels for block in self.draws) or (
            sum(block.shape[1] for block in self.draws) != self.steps
        ):
            raise ValueError("each step needs draws")
        if not all(np.isfinite(block).all() for block in self.draws):
            raise ValueError("the draws must be finite")

    @property
    def steps(self) -> int:
        """The number of steps ahead."""
        return len(self.mass)

    @property
    def times(self) -> NDArray[Any] | None:
        """The (steps,) times or dates of the values ahead, if the history had them."""
        return times_after(self, self.delay * np.arange(1, self.steps + 1) - self.skipped)

    @property
    def mean(self) -> FloatArray:
        """The (steps,) expected values. Between two modes, the mean may itself be unlikely."""
        return np.concatenate([(block / len(block)).sum(axis=0) for block in self.draws])

    @property
    def median(self) -> FloatArray:
        """The (steps,) medians."""
        return self.quantile(0.5)

    @property
    def interval(self) -> FloatArray:
        """The (2, steps) ends of the central 90% intervals."""
        return self.quantile([0.05, 0.95])

    @cached_property
    def modes(self) -> tuple[Any, ...]:
        """For each step, the values at the distinct peaks of its density, highest first."""
        steps = (step for block in self.draws for step in np.moveaxis(block, 0, -1))
        return tuple(
            modes_of_draws(step) if step.ndim == 1 else tuple(map(modes_of_draws, step))
            for step in steps
        )

    @cached_property
    def draws(self) -> list[FloatArray]:
        """All that is known of each step: equally likely values, as (n, some steps) blocks."""
        if self.paths is None:
            return [self._quantiles_of_mass((np.arange(MOST_PATHS) + 0.5) / MOST_PATHS)]
        return by_step(self.early_draws, self.paths)

    def _quantiles_of_mass(self, shares: FloatArray) -> FloatArray:
        quantiles = np.empty((len(shares), self.steps))
        for step, mass in enumerate(self.mass):
            cells = np.flatnonzero(mass)
            below = np.append(0, np.cumsum(mass[cells]))
            found = np.clip(np.searchsorted(below, shares) - 1, 0, len(cells) - 1)
            cell = cells[found]
            within = np.minimum(shares - below[found], mass[cell]) / mass[cell]
            quantiles[:, step] = self.edges[cell] + within * np.diff(self.edges)[cell]
        return quantiles

    def quantile(self, q: ArrayLike) -> FloatArray:
        """Return the values below which a share q falls: (steps,), or (len(q), steps)."""
        shares = as_numbers(q, "q")
        if not ((shares >= 0) & (shares <= 1)).all():
            raise InputError("q must be from 0 to 1")
        if self.paths is None:
            quantiles = self._quantiles_of_mass(shares)
        else:
            blocks = (block.reshape(*block.shape[:2], -1) for block in self.draws)
            quantiles = np.hstack([quantiles_of(block, shares, self.discrete) for block in blocks])
        quantiles = quantiles.reshape(len(shares), *self.mass.shape[:-1])
        return quantiles[0] if np.ndim(q) == 0 else quantiles

    def table(self) -> Mapping[str, Any]:
        """Return a row for each step and channel: its time, mean and quantiles."""
        count, times = len(self.labels), self.times
        columns: dict[str, Any] = {"samples_ahead": self.delay * np.arange(1, self.steps + 1)}
        columns |= {} if times is None else {"time": times}
        columns = {name: np.repeat(column, count) for name, column in columns.items()}
        columns |= {"channel": self.labels * self.steps} if count > 1 else {}
        figures = (self.mean, *self.quantile(list(_TABULATED.values())))
        return columns | dict(zip(("mean", *_TABULATED), map(np.ravel, figures), strict=True))


def by_step(early: Sequence[FloatArray], paths: FloatArray) -> list[FloatArray]:
    """Return blocks of draws for successive steps: the early ones, and the rest of the paths."""
    return [*early, paths[:, sum(block.shape[1] for block in early) :]]


def quantiles_of(draws: FloatArray, shares: FloatArray, discrete: tuple[bool, ...]) -> FloatArray:
    """Return (q, ..., k) quantiles of (n, ..., k) draws. A discrete channel's are draws."""
    ordered = np.sort(draws, axis=0)
    places = np.clip(shares * len(draws) - 0.5, 0, len(draws) - 1)
    below, above = ordered[np.array([np.floor(places), np.ceil(places)], np.int64)]
    upper = (places % 1).reshape(-1, *[1] * (draws.ndim - 1))
    nearest = np.where(upper > 0.5, above, below)
    return np.asarray(np.where(discrete, nearest, below + upper * (above - below)))
