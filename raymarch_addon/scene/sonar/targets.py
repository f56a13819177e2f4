"""Measures how far a wave must travel to touch an object."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from bpy.types import Object
from mathutils.bvhtree import BVHTree

from ...core.arrays import Array, axes_of, lengths, transformed
from ...core.sonar.forms import Form, form_of
from ...core.sonar.proxies import Surface, joined_surfaces
from ..access import present
from ..properties.sonar import RaymarchSonar
from ..values import column

_MOST_RAYS = 64


def surface_of(evaluated: Object) -> tuple[Array, Array]:
    """Returns positions in the object's space, and triangles. An object without a surface is its origin."""
    parts = list(_surfaces_of(evaluated))
    return joined_surfaces(parts) if parts else (np.zeros((1, 3)), np.zeros((0, 3), int))


def instanced_members(item: Object) -> list[Object]:
    """Returns the rendered objects of the collection that an object instances."""
    collection = item.instance_collection if item.instance_type == "COLLECTION" else None
    return [member for member in collection.all_objects if not member.hide_render] if collection else []


def _surfaces_of(evaluated: Object) -> Iterator[tuple[Array, Array]]:
    for member in instanced_members(evaluated):
        offset = np.array(present(evaluated.instance_collection).instance_offset)
        for positions, triangles in _surfaces_of(member):
            yield transformed(np.array(member.matrix_world), positions) - offset, triangles
    mesh = evaluated.to_mesh() if evaluated.type in {"MESH", "CURVE", "FONT", "SURFACE", "META"} else None
    try:
        if mesh and mesh.vertices:
            yield column(mesh.vertices, "co", "f4", 3), column(mesh.loop_triangles, "vertices", "i4", 3)
    finally:
        if mesh:
            evaluated.to_mesh_clear()


class Touch(NamedTuple):
    """Describes where a wave first meets a surface."""

    travel: float  # for a sweep, in radians. Infinite if it misses
    distance: float  # what counts against its range
    point: Array


MISSED = Touch(np.inf, np.inf, np.zeros(3))
FirstSeen = Callable[[Array], int | None]  # picks, of points in the world, the first that no wall hides


def wave_distance(
    look: RaymarchSonar, source: Array, matrix: Array, surface: Surface, first_seen: FirstSeen | None = None
) -> float:
    """Returns how far a wave travels from an emitter at `source` to a surface at `matrix`."""
    return first_touch(form_of(look), look.angle, look.range, source, matrix, surface, first_seen).travel


def first_touch(
    form: Form,
    angle: float,
    reach: float,
    source: Array,
    matrix: Array,
    surface: Surface,
    first_seen: FirstSeen | None = None,
) -> Touch:
    positions, triangles = surface
    axes = axes_of(source)
    local = (transformed(matrix, positions) - source[:3, 3]) @ axes.T
    middles = local[triangles[:: len(triangles) // _MOST_RAYS + 1]].mean(axis=1)  # which may show between two walls
    if form.is_flat:
        lowest = local[local[:, 2] <= max(local[:, 2].min(), 0) + 1e-6]
        if lowest.size:
            local = np.vstack([(*lowest[:, :2].mean(axis=0), np.clip(0, local[:, 2].min(), local[:, 2].max())), local])
    elif len(triangles):
        local = np.vstack([_closest_point(local, triangles, np.array(form.spread)), local])
    local = np.vstack([local, middles]) if first_seen else local
    spread = local * form.spread
    distances = lengths(spread)
    in_beam = spread @ form.heading >= distances * np.cos(form.half_angle(angle)) - 1e-9
    travel = np.arctan2(local[:, 1], local[:, 0]) % (2 * np.pi) if form.is_turning else distances
    travel = np.where(in_beam & (distances <= reach), travel, np.inf)
    first = int(np.argmax(travel <= travel.min() + 1e-6))
    if first_seen and travel[first] < np.inf:
        reached = np.argsort(travel, kind="stable")[: np.isfinite(travel).sum()]
        # The nearest points are tried closely, and the farther ones ever more sparsely.
        tried = np.append(
            first, reached[np.unique((np.linspace(0, 1, _MOST_RAYS) ** 2 * (len(reached) - 1)).astype(int))]
        )
        seen = first_seen(source[:3, 3] + local[tried] @ axes)
        if seen is None:
            return MISSED
        first = int(tried[seen])
    return Touch(float(travel[first]), float(distances[first]), source[:3, 3] + local[first] @ axes)


def _closest_point(positions: Array, triangles: Array, spread: Array) -> Array:
    """Returns the surface's closest point to the origin, counting only the axes along which the wave spreads."""
    flattened = positions * spread
    distances = lengths(flattened)[triangles]
    corners = flattened[triangles]
    # A tree takes long to build, so it gets only the triangles that could beat the nearest vertex.
    sizes = lengths(corners[:, 1:] - corners[:, :1]).max(axis=1)
    near = triangles[distances[:, 0] - sizes <= distances.min()]
    used, numbers = np.unique(near, return_inverse=True)
    tree = BVHTree.FromPolygons(flattened[used].tolist(), numbers.reshape(-1, 3).tolist())
    closest, _, index, _ = tree.find_nearest((0, 0, 0))
    own = positions[near[index]]
    return np.array(closest) + (1 - spread) * np.clip(0, own.min(axis=0), own.max(axis=0))
