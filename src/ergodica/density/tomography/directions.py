"""The directions along which a density is projected."""

import numpy as np

from ergodica.arrays import GOLDEN, FloatArray


def even_directions(count: int, axes: int) -> FloatArray:
    """Return (count, axes) unit vectors spread evenly; in a plane, the angles π j / count."""
    if axes == 2:
        angles = np.pi * np.arange(count) / count
        return np.column_stack((np.cos(angles), np.sin(angles)))
    return _unit(np.random.default_rng(0).normal(size=(count, axes)))


def informative_directions(count: int, neighbourhoods: FloatArray) -> FloatArray:
    """Return unit vectors, half spread evenly and half across the data's ridges and sheets.

    A thin structure shows only in projections near its normal, and in three dimensions or more
    few even directions come near enough. Normals are drawn as C⁻¹z, with C the covariance of one
    of the (n, k, axes) `neighbourhoods` and z standard normal. Every short run of the result is a
    fair sample of the whole.
    """
    rng = np.random.default_rng(0)
    axes = neighbourhoods.shape[2]
    near = neighbourhoods[rng.integers(len(neighbourhoods), size=count // 2)]
    near = near - near.mean(axis=1, keepdims=True)
    # A cell is a unit cube, with that much variance of its own.
    covariances = near.transpose(0, 2, 1) @ near / near.shape[1] + np.eye(axes) / 12
    normals = _unit(np.linalg.solve(covariances, rng.normal(size=(len(near), axes, 1)))[..., 0])
    directions = np.vstack((even_directions(count - len(normals), axes), normals))
    directions = directions[np.argsort(np.arctan2(directions[:, -1], directions[:, 0]) % np.pi)]
    return directions[np.argsort(np.argsort(np.arange(count) * GOLDEN % 1))]


def _unit(vectors: FloatArray) -> FloatArray:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
