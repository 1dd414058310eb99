"""Free runs of a model."""

from ergodica.arrays import FloatArray, Seed
from ergodica.checks import MAX_STEPS, random_generator, whole_number
from ergodica.errors import warn_of
from ergodica.forecasting.history import Source, history_for, model_of, series_for
from ergodica.models.runs import free_run
from ergodica.series.series import Data


def simulate(
    density: Source, steps: int, *, start: Data | None = None, rng: Seed = None
) -> FloatArray:
    """Return a free run: each value is drawn from p(next | past), and none comes from the data.

    It is a run of the heaviest of the model's members whose long runs stay like the data.

    A density runs the law that gives its forecasts; `density.chain` runs on its cells. With several
    closed classes a run stays in the one where it starts, and warns if `start` does not say which.
    A density of state vectors holds no dynamics, and gives independent states.

    Args:
        density: A model or a density.
        steps: How many values to return. Those of a density are `density.delay` samples apart.
        start: Samples that the run continues, oldest first; they are not repeated in the result.
            For a density, also just the `order` values, one step apart. By default a past is drawn.
        rng: A seed or a NumPy generator.

    Returns:
        (steps,) values, or (steps, k) for several channels.

    Raises:
        InputError: For a bad option, or a start with other channels than the model's.

    Example:
        >>> import numpy as np
        >>> import ergodica as eg
        >>> counts = np.random.default_rng(0).poisson(2, 200)
        >>> run = eg.simulate(eg.fit(counts), 1000, rng=0)
        >>> bool(run.min() == 0 and (run % 1 == 0).all())
        True
    """
    model = model_of(density, dynamic=start is not None)
    generator, history = random_generator(rng), None
    steps = whole_number("steps", steps, most=MAX_STEPS // (model.channels * model.delay))
    if start is not None:
        history, _, notes = history_for(model, series_for(model, start, "start"), "start")
        warn_of(notes)
    elif (classes := model.closed_classes) > 1:
        where = "and a run stays in one of them; choose it with start"
        warn_of([f"the model has {classes} closed classes, {where}"])
    run = free_run(model, steps * model.delay, generator, history)[model.delay - 1 :: model.delay]
    return run[:, 0] if model.channels == 1 else run
