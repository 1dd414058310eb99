"""The correlation dimension of a series or of a set of points, with a verdict."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ergodica.arrays import FloatArray
from ergodica.checks import one_of, positive_number, whole_number
from ergodica.compute.blas import serial_blas
from ergodica.compute.blocks import Run
from ergodica.dimension.auto import Auto
from ergodica.dimension.departures import Source
from ergodica.dimension.distances import count_shells, distances_of
from ergodica.dimension.gaussian_kernel import GaussianKernel
from ergodica.dimension.gmm import GMM
from ergodica.dimension.judgement import Judgement
from ergodica.dimension.lattice import is_lattice, on_lattice
from ergodica.dimension.lrf import LRF
from ergodica.dimension.method import Cloud, Fit, Method
from ergodica.dimension.noise import find_noise
from ergodica.dimension.plan import Plan, checked_dims, make_plan
from ergodica.dimension.recurrences import examine_recurrences
from ergodica.dimension.result import DimensionEstimate
from ergodica.dimension.slopes import Slopes, corrected_slopes, radius_of, rounding_noise
from ergodica.dimension.takens import Takens
from ergodica.dimension.verdict import judge
from ergodica.errors import InputError, TooShortError
from ergodica.neighbours.curve import CorrelationSum
from ergodica.neighbours.sampling import Shells
from ergodica.series.series import UNEVEN_REASON, Data, Series

METHODS: dict[str, type[Method]] = {
    kind.name: kind for kind in (Auto, LRF, GMM, Takens, GaussianKernel)
}

# Pairs inside each radius. A series' error is set by its attractor's uneven slopes long before
# counting matters, whereas a smooth or self-similar set rewards every pair.
_PAIRS_FOR_ORBITS = 15_000
_PAIRS_FOR_POINTS = 700_000


def correlation_dimension(
    data: Data,
    *,
    method: str | Method = "auto",
    dim: int | Iterable[int] | None = None,
    delay: int | None = None,
    theiler: int | None = None,
    region: tuple[float, float] | None = None,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = False,
) -> DimensionEstimate:
    """Estimate the correlation dimension D2, or say why the data do not support one.

    D2 is the limit of d ln C(r) / d ln r at small r (Grassberger and Procaccia 1983). For a scalar
    series the estimate must level off as the embedding dimension grows. For state vectors, or with
    one stated `dim`, it is just the dimension of those points, whatever each column's unit. Close
    pairs must be true recurrences: drift, random events and too short an orbit are refused. Time
    and memory are near-linear in N. Dimensions above about 4 are beyond most records.

    Args:
        data: A series, or (N, k) state vectors, with NaN for gaps; at least 200 values.
        method: "auto", "lrf", "gmm", "takens", "gaussian-kernel", or an options object.
        dim: One embedding dimension, or a range in which to look for a level; by default 1 to 10.
            `dim=1` says that the rows are points, in no order of time.
        delay: Samples between coordinates; by default that of `choose_delay`.
        theiler: Pairs this many samples apart, or fewer, are left out; by default enough for the
            autocorrelation to fade.
        region: The smallest and largest radius to fit over, in the units of the result.
        workers: Threads; by default one for each core. The result does not depend on it.
        executor: A `concurrent.futures` executor or a Dask client to run on instead.
        progress: Show progress bars on a terminal.

    Returns:
        A verdict and its reason, the evidence, and when the verdict is "ok" a value and interval.

    Raises:
        InputError: If the data are constant or not numbers, or an option is out of range.

    Example:
        >>> import ergodica as eg
        >>> estimate = eg.correlation_dimension(eg.generate("henon", 5000, rng=0)[:, 0])
        >>> estimate.verdict, round(estimate.value, 1)
        ('ok', 1.2)
    """
    run = Run(workers, executor, progress)
    estimator = (
        method
        if isinstance(method, Method) and not isinstance(method, type)
        else METHODS[one_of("method", method, METHODS)]()
    )
    series = Series.of(data)
    dims = checked_dims(dim, series.columns)
    delay = None if delay is None else whole_number("delay", delay)
    theiler = None if theiler is None else whole_number("theiler", theiler, least=0)
    region = None if region is None else _checked_region(region)
    settings = {"method": estimator.name, **vars(estimator), "region": region}
    settings |= {"dim": dims, "delay": delay, "theiler": theiler}
    refuse = partial(
        DimensionEstimate, method=estimator.name, settings=settings, notes=series.notes
    )
    embeds = series.columns == 1 if dims is None else dims != (1,)
    if series.uneven and embeds:  # points are the same set whenever they were taken
        return refuse(verdict="uneven", reason=UNEVEN_REASON, reason_code="uneven")

    with serial_blas():
        record, angle_notes = series, list[str]()
        if embeds and series.columns == 1 and region is None and series.quality.count:
            record, angle_notes = _without_wraps(series)
        try:
            plan = make_plan(record, dims, delay, theiler)
        except TooShortError as error:
            return refuse(verdict="too-short", reason=str(error), reason_code="few-values")
        if angle_notes:  # the sine keeps the angle's rounding, though not its grid
            plan = replace(plan, step=series.channels[0].step / plan.scale)
        states = plan.dims == (1,) and (plan.in_time or plan.theiler > 0)
        seen = examine_recurrences(plan, 1, run) if states else None
        source, enough = Source.POINTS, _PAIRS_FOR_POINTS
        if plan.dims != (1,) or plan.regular or (seen and seen.is_orbit):
            source, enough = Source.FLOW if record.is_flow else Source.MAP, _PAIRS_FOR_ORBITS
        radii, shells = count_shells(plan, enough, run)
        clouds = _clouds(plan, radii, shells, source, region, run)
        already_fitted = estimator == Auto()  # only to save time
        fits = [cloud.scaling if already_fitted else estimator.fit(cloud) for cloud in clouds]
        judgement = judge(record, plan, clouds, fits, seen)

    return replace(
        _in_data_units(judgement, clouds, fits, plan, estimator.name),
        curve=_curve(plan, radii, shells),
        settings={**settings, **plan.settings, **({"angle": True} if angle_notes else {})},
        notes=(*series.notes, *angle_notes, *_notes(judgement.fit, clouds[0], plan, region)),
    )


def _without_wraps(series: Series) -> tuple[Series, list[str]]:
    """Put an angle's sine in its place. Its jumps would cut edges, which lower the slopes."""
    if (ends := series.channels[0].angle_range) is None:
        return series, []
    low, high = ends
    radius = (high / 2 - low / 2) / np.pi
    sine = radius * np.sin((series.values - (low / 2 + high / 2)) / radius)
    note = f"The values wrap like an angle from {low:.4g} to {high:.4g}, so its sine was used."
    return replace(series, values=sine), [note]


def _checked_region(region: Iterable[float]) -> tuple[float, float]:
    try:
        smallest, largest = region
    except (TypeError, ValueError):
        raise InputError(f"region must be (smallest radius, largest), not {region!r}") from None
    low, high = (positive_number("a radius of region", end) for end in (smallest, largest))
    if low >= high:
        raise InputError(
            f"region must run from a smaller radius to a larger, not {low:g} to {high:g}"
        )
    return low, high


def _clouds(
    plan: Plan,
    radii: FloatArray,
    shells: Shells,
    source: Source,
    region: tuple[float, float] | None,
    run: Run,
) -> list[Cloud]:
    """Return each embedding with its noise and scaling. `region` is in the data's units."""
    if region is not None:
        low = max(region[0] / plan.scale, plan.step, float(radii[0]))
        region = low, min(region[1] / plan.scale, float(radii[-1]))
    counted = [distances_of(radii, shells, row) for row in range(len(plan.dims))]
    slopes = [
        Slopes.of(distances, dim * plan.series.shape[1], plan.step)
        for dim, distances in zip(plan.dims, counted, strict=True)
    ]
    noise = 0.0 if region else find_noise(slopes, plan, source)
    if is_lattice(plan, slopes[0], source):
        slopes, source = [on_lattice(each, noise) for each in slopes], Source.LATTICE
    clouds = [
        Cloud(
            plan.series, dim, plan.delay, plan.theiler, plan.step, region, *own, run, noise, source
        )
        for dim, own in zip(plan.dims, zip(counted, slopes, strict=True), strict=True)
    ]
    return [replace(cloud, scaling=Auto().fit(cloud)) for cloud in clouds]


def _in_data_units(
    judgement: Judgement,
    clouds: Sequence[Cloud],
    fits: Sequence[Fit | None],
    plan: Plan,
    method: str,
) -> DimensionEstimate:
    def radii(region: tuple[float, float]) -> tuple[float, float]:
        low, high = (min(end * plan.scale, sys.float_info.max) for end in region)
        return low, high

    fit, nothing = judgement.fit, (np.nan, np.nan)
    widths, slopes, errors = corrected_slopes([cloud.slopes for cloud in clouds], clouds[0].noise)
    with np.errstate(over="ignore"):
        slope_radii = widths[::-1] * radius_of(1, fit.value if fit else 2) * plan.scale
    return DimensionEstimate(
        verdict=judgement.verdict,
        reason=judgement.reason,
        reason_code=judgement.code,
        value=fit.value if fit else None,
        interval=fit.interval if fit else None,
        region=radii(fit.region) if fit else None,
        noise=((fit.noise if fit else None) or clouds[0].noise) * plan.scale or None,
        entropy=judgement.entropy,
        saturation_dim=judgement.saturation_dim,
        method=method,
        delay=plan.delay,
        theiler=plan.theiler,
        dims=np.array(plan.dims, dtype=np.int64),
        estimates=np.array([each.value if each else np.nan for each in fits]),
        intervals=np.array([each.interval if each else nothing for each in fits]),
        regions=np.array([radii(each.region) if each else nothing for each in fits]),
        slopes=slopes[:, ::-1],
        slope_errors=errors[:, ::-1],
        slope_radii=slope_radii,
        plateau=radii(judgement.plateau) if judgement.plateau else None,
    )


def _curve(plan: Plan, radii: FloatArray, shells: Shells) -> CorrelationSum:
    """C(r), from the first radius that tells anything."""
    counts, errors = shells.cumulative()
    at = slice(max(int((counts > counts[:, :1]).any(axis=0).argmax()) - 1, 0), None)
    with np.errstate(over="ignore"):
        in_units = radii[at] * plan.scale
    return CorrelationSum(
        radii=in_units,
        counts=counts[:, at],
        pairs=shells.pairs.sum(axis=1) // 2,
        dims=plan.dims,
        errors=errors[:, at],
        settings={**plan.settings, "metric": "euclidean"},
    )


def _notes(
    fit: Fit | None, cloud: Cloud, plan: Plan, region: tuple[float, float] | None
) -> list[str]:
    notes = list(plan.notes)
    if region is not None and region[0] < plan.step * plan.scale:
        notes.append("The stated region reaches below the rounding step; that part was left out.")
    if fit and (noise := fit.noise or cloud.noise) > rounding_noise(plan.step):
        notes.append(
            f"Measurement noise of about {noise * plan.scale:.2g} was found, "
            f"{100 * noise:.2g}% of the standard deviation."
        )
    return notes
