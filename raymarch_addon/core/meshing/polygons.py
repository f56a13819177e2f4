"""Defines a mesh of quads and triangles."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array


class Polygons(NamedTuple):
    positions: Array
    faces: Array  # four vertices each; a triangle has one of them twice in a row
    normals: Array
    is_sharp: Array  # for each vertex, whether it may lie on a crease
    stencil: float  # the width over which its normals were taken


def triangle_normals(positions: Array, faces: Array) -> Array:
    """Returns the normals by diagonal, half and face. Each is as long as twice its triangle's area."""
    a, b, c, d = positions[faces.T]
    return np.array(
        [[np.cross(b - a, c - a), np.cross(c - a, d - a)], [np.cross(c - b, d - b), np.cross(d - b, a - b)]]
    )


def real_corners(faces: Array) -> Array:
    """Marks all corners but the one that a triangle repeats."""
    return faces != np.roll(faces, 1, axis=1)
