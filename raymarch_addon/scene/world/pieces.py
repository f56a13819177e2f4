"""Holds what the readers of the different kinds of geometry share."""

from functools import cache
from typing import NamedTuple

import bmesh
import numpy as np

from ...core.arrays import Array
from ...core.world.meshes import Geometry, Triangles


class Piece(NamedTuple):
    geometry: Geometry
    copies: Array | None = None  # matrices, where it stands many times within its object
    slot: int | None = None  # of its material, where that is see-through
    is_bare: bool = False  # it has no material, though the rest of its object has


def spheres(points: Array, subdivisions: int) -> Piece:
    """Returns a sphere for each point, which is a position and a radius."""
    copies = np.tile(np.eye(4), (len(points), 1, 1))
    copies[:, :3, :3] *= points[:, 3, None, None]
    copies[:, :3, 3] = points[:, :3]
    return Piece(icosphere(subdivisions), copies)


@cache
def icosphere(subdivisions: int) -> Geometry:
    mesh = bmesh.new()
    # A little larger, so that its outline is on average that of the unit sphere.
    bmesh.ops.create_icosphere(mesh, subdivisions=subdivisions, radius=1 + 0.32 / 4**subdivisions)
    corners = np.array([[vertex.index for vertex in face.verts] for face in mesh.faces], "i4")
    positions = np.array([vertex.co for vertex in mesh.verts], "f4")
    return Geometry(positions, Triangles(corners), normals=positions)
