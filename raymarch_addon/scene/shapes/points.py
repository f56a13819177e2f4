"""Reads vertices, point clouds and particles in bulk, and the colours of scattered instances."""

from typing import TYPE_CHECKING

import numpy as np
from bpy.types import ByteColorAttribute, Depsgraph, FloatColorAttribute, Mesh, Object, ParticleSystem

from ... import compat
from ...core.arrays import Array, transformed
from ...core.problems import LimitError
from ...core.sources.points import MAX_POINTS, MAX_SPHERES, PointsSource
from ..access import present
from ..attributes import attribute
from ..values import column

if TYPE_CHECKING:
    from ..attributes import AttributeOwner


def read_points(
    source: Object, mesh: Mesh | None, depsgraph: Depsgraph, radius: float, *, with_colors: bool
) -> PointsSource | None:
    """Returns its particles if it emits any, else its point cloud, else its vertices.

    Returns None if there are none.
    """
    systems = [system for system in source.particle_systems if present(system.settings).type == "EMITTER"]
    if systems:
        spheres, colors = (
            np.concatenate([_living(system, present(depsgraph.scene_eval).frame_current_final) for system in systems]),
            None,
        )
        spheres[:, :3] = transformed(np.array(source.matrix_world.inverted_safe()), spheres[:, :3])
        # Counting the unborn too, so that the choice between spheres and a cloud holds for the whole shot.
        most = sum(present(system.settings).count for system in systems)
    else:
        with compat.point_cloud_of(source, depsgraph) as cloud:
            data = cloud or mesh
            if not data or "position" not in data.attributes:
                return None
            positions, radii = attribute(data, "position"), _on_points(data, "radius", "FLOAT")
            spheres = np.column_stack([positions, np.full(len(positions), radius, "f4") if radii is None else radii])
            colors, most = _colors(data) if with_colors else None, len(spheres)
    if len(spheres) > MAX_POINTS:
        raise LimitError(f"has {len(spheres):,} points; the limit is {MAX_POINTS:,}")
    if not (np.isfinite(spheres.sum()) and spheres[:, 3].min(initial=1) > 0):
        usable = np.isfinite(spheres).all(axis=1) & (spheres[:, 3] > 0)
        spheres, colors = spheres[usable], None if colors is None else colors[usable]
    return PointsSource(spheres, colors, most > MAX_SPHERES) if spheres.size else None


def instance_colors(instancer: Object, numbers: Array) -> Array | None:
    """Returns the colours that Geometry Nodes gave the outermost instances with these persistent ids, if any."""
    with compat.instances_as_points(instancer) as cloud:
        if not cloud or (colors := _colors(cloud)) is None:
            return None
        ids = _on_points(cloud, "id", "INT")
    if ids is not None:  # Blender numbers instances by this attribute, where they have it
        order = np.argsort(ids)
        numbers = order[np.minimum(np.searchsorted(ids, numbers, sorter=order), len(ids) - 1)]
    return colors.take(numbers, axis=0, mode="clip")[:, :3]


def _living(system: ParticleSystem, now: float) -> Array:
    particles = system.particles
    spheres = np.column_stack([column(particles, "location", "f4", 3), column(particles, "size", "f4")])
    born, dies = (column(particles, name, "f4") for name in ("birth_time", "die_time"))
    settings = present(system.settings)
    return spheres[((born <= now) | settings.show_unborn) & ((now < dies) | settings.use_dead)]


def _on_points(data: "AttributeOwner", name: str, kind: str) -> Array | None:
    found = data.attributes.get(name)
    return attribute(data, name) if found and found.domain == "POINT" and found.data_type == kind else None


def _colors(data: "AttributeOwner") -> Array | None:
    """Returns the attribute named Color, or else the first of that type, as linear RGBA."""
    candidates = [
        own
        for own in data.attributes
        if isinstance(own, FloatColorAttribute | ByteColorAttribute) and own.domain == "POINT"
    ]
    found = min(candidates, key=lambda own: own.name.lower() != "color", default=None)
    if not found or not found.data:
        return None
    return np.nan_to_num(column(found.data, "color", "f4", 4), posinf=0, neginf=0).clip(min=0)
