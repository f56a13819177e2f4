"""Defines what the mesher asks of a distance field."""

from typing import Protocol

import numpy as np

from ..arrays import Array, lengths

_LEAST_SLOPE = 0.01
STENCIL = 1 / 200  # of a cell's side: the width over which gradients are taken


class DistanceField(Protocol):
    steepness: float  # distances never change faster than this many times the point's movement

    def distances(self, points: Array) -> Array:
        """Returns the signed distances, which are negative inside."""

    def gradients(self, points: Array, width: float) -> Array:
        """Returns rows of the gradient over a stencil of this width, and the distance."""


class Clipped:
    """Restricts a field to a box, so that endless ground becomes a closed slab."""

    def __init__(self, field: DistanceField, low: Array, high: Array) -> None:
        self._field = field
        self.steepness = field.steepness
        self._middle, self._half_size = ((low + high) / 2).astype("f4"), ((high - low) / 2).astype("f4")

    def distances(self, points: Array) -> Array:
        x, y, z = self._beyond(points).T
        return np.maximum(np.maximum(x, y), np.maximum(z, self._field.distances(points)))

    def gradients(self, points: Array, width: float) -> Array:
        probed = self._field.gradients(points, width)
        for axis, beyond in enumerate(self._beyond(points).T):
            rows = np.flatnonzero(beyond > probed[:, 3])
            probed[rows, :3] = np.eye(3)[axis] * np.sign(points[rows] - self._middle)
            probed[rows, 3] = beyond[rows]
        return probed

    def _beyond(self, points: Array) -> Array:
        return np.abs(points - self._middle) - self._half_size


def heights_and_normals(field: DistanceField, points: Array, width: float) -> tuple[Array, Array]:
    """Returns how far each point lies above the surface, to first order, and the direction in which it does."""
    probed = field.gradients(points, width)
    slopes = lengths(probed[:, :3])
    normals = probed[:, :3] / np.maximum(slopes, 1e-20)[:, None]
    normals[slopes == 0, 2] = 1
    slopes[np.abs(probed[:, 3]) < width] = 1  # a stencil that straddles a crease can find no slope at all
    return probed[:, 3] / np.maximum(slopes, _LEAST_SLOPE), normals


def projected(field: DistanceField, points: Array, width: float) -> tuple[Array, Array]:
    """Returns the points after one Newton step towards the surface, and the normals."""
    heights, normals = heights_and_normals(field, points, width)
    return points - heights[:, None] * normals, normals
