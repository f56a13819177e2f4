"""How far a wave must travel to touch an object."""

from typing import Any

import numpy as np
from mathutils.bvhtree import BVHTree

from ..core.arrays import Array, axes_of, lengths, transformed
from .values import column


def surface_of(evaluated: Any) -> tuple[Array, Array]:
    """Positions in the object's space, and triangles. An object without a surface is its origin."""
    mesh = evaluated.to_mesh() if evaluated.type in {"MESH", "CURVE", "FONT", "SURFACE", "META"} else None
    try:
        if mesh and mesh.vertices:
            return column(mesh.vertices, "co", "f4", 3), column(mesh.loop_triangles, "vertices", "i4", 3)
        return np.zeros((1, 3)), np.zeros((0, 3), int)
    finally:
        if mesh:
            evaluated.to_mesh_clear()


def wave_distance(look: Any, source: Array, matrix: Array, surface: tuple[Array, Array]) -> float:
    """From an emitter at `source` to a surface at `matrix`; for a sweep, in radians. Infinite if it misses."""
    positions, triangles = surface
    local = (transformed(matrix, positions) - source[:3, 3]) @ axes_of(source).T
    if look.form == "PLANE":
        nearest = max(local[:, 2].min(), 0) if local[:, 2].max() >= 0 else np.inf
        return nearest if nearest <= look.range else np.inf
    if look.form not in {"SPHERE", "CONE"}:
        local[:, 2] = 0
    if len(triangles):
        closest: Any = BVHTree.FromPolygons(local.tolist(), triangles.tolist()).find_nearest((0, 0, 0))[0]
        local = np.vstack([local, closest])
    distances = lengths(local)
    bearings = np.arctan2(local[:, 1], local[:, 0])
    touched = distances <= look.range
    if look.form == "CONE":
        touched &= local[:, 2] >= distances * np.cos(look.angle / 2)
    elif look.form == "SECTOR":
        touched &= np.abs(bearings) <= look.angle / 2
    return float((bearings % (2 * np.pi) if look.form == "SWEEP" else distances)[touched].min(initial=np.inf))
