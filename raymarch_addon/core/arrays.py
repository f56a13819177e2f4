"""Defines the array type, and the few matrix helpers that the core shares."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

_IS_HIGH_CORNER = np.indices((2, 2, 2), bool).reshape(3, -1).T


def lengths(vectors: Array) -> Array:
    """Returns the length of each vector along the last axis."""
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def transformed(matrix: Array, points: Array) -> Array:
    return turned(matrix[:3, :3], points) + matrix[:3, 3]


def turned(linear: Array, vectors: Array) -> Array:
    """Most meshes need no turn, and a large product wakes numpy's threads, which then spin."""
    return vectors if np.array_equal(linear, np.eye(3)) else vectors @ linear.T


def translation(offset: Array) -> Array:
    matrix = np.eye(4)
    matrix[:3, 3] = offset
    return matrix


def determinants(matrices: Array) -> Array:
    """Returns the determinant of each matrix's linear part. At this size, that is several times faster than LAPACK."""
    (a, b, c), (d, e, f), (g, h, i) = matrices[:, :3, :3].transpose(1, 2, 0)
    return a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g)


def axes_of(matrices: Array) -> Array:
    """Returns the axes of a matrix, or of each, as orthonormal rows. Z keeps its direction, and a mirror stays one."""
    basis, triangle = np.linalg.qr(matrices[..., :3, [2, 0, 1]])
    signs = np.where(triangle.diagonal(axis1=-2, axis2=-1) < 0, -1, 1)
    return (basis.swapaxes(-2, -1) * signs[..., None])[..., [1, 2, 0], :]


def frames_along(directions: Array) -> Array:
    """Returns rotations whose z axes are the given unit vectors."""
    helper = np.where(np.abs(directions[:, 2:]) < 0.9, (0.0, 0.0, 1.0), (1.0, 0.0, 0.0))
    across = np.cross(helper, directions)
    across /= np.maximum(lengths(across), 1e-30)[:, None]
    return np.stack([across, np.cross(directions, across), directions], axis=2)


def box_corners(low: Array, high: Array) -> Array:
    return np.where(_IS_HIGH_CORNER, high, low)


def triangulated(quads: Array) -> Array:
    return np.ascontiguousarray(quads[:, [0, 1, 2, 0, 2, 3]]).reshape(-1, 3)


def as_tuples(table: Array) -> list[tuple[int, ...]]:
    """Returns the rows for a function of Blender's that takes no buffer. Rows of numpy, and lists, are far slower."""
    return list(zip(*table.T.tolist(), strict=True))
