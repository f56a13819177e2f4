"""How far a wave must travel to touch an object."""

from typing import Any

import numpy as np
from mathutils.bvhtree import BVHTree

from ...core.arrays import Array, axes_of, lengths, transformed
from ...core.sonar.forms import form_of
from ..values import column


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
    form = form_of(look)
    local *= form.spread
    if form.is_flat:
        heights = local[:, 2]
        local = np.vstack([local, (0, 0, np.clip(0, heights.min(), heights.max()))])
    elif len(triangles):
        closest: Any = BVHTree.FromPolygons(local.tolist(), triangles.tolist()).find_nearest((0, 0, 0))[0]
        local = np.vstack([local, closest])
    distances = lengths(local)
    in_beam = local @ form.heading >= distances * np.cos(form.half_angle(look.angle)) - 1e-9
    travel = np.arctan2(local[:, 1], local[:, 0]) % (2 * np.pi) if form.is_turning else distances
    return float(travel[in_beam & (distances <= look.range)].min(initial=np.inf))
