"""From counted pairs to a cloud for each embedding, with what the clouds have in common."""

from dataclasses import replace

from ergodica.arrays import FloatArray
from ergodica.compute.blocks import Run
from ergodica.dimension.auto import Auto
from ergodica.dimension.departures import Source
from ergodica.dimension.distances import distances_of
from ergodica.dimension.lattice import as_lattice, is_lattice
from ergodica.dimension.method import Cloud
from ergodica.dimension.noise import find_noise
from ergodica.dimension.plan import Plan
from ergodica.neighbours.sampling import Shells


def make_clouds(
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
    clouds = [
        Cloud(plan.series, dim, plan.delay, plan.theiler, plan.step, region, counted, None, run)
        for row, dim in enumerate(plan.dims)
        for counted in [distances_of(radii, shells, row)]
    ]
    lattice = is_lattice(plan, clouds[0].slopes, source)
    noise = 0.0 if region else find_noise([cloud.slopes for cloud in clouds], plan, source)
    clouds = [replace(cloud, noise=noise, source=source) for cloud in clouds]
    if lattice:
        clouds = [as_lattice(cloud) for cloud in clouds]
    return [replace(cloud, scaling=Auto().fit(cloud)) for cloud in clouds]
