"""Reads hair curves and particle hair as thin tubes."""

from typing import TYPE_CHECKING

import numpy as np
from bpy.types import Curves, Object, ParticleSettings, ParticleSystem, ParticleSystemModifier

from ...core.arrays import Array, lengths, transformed
from ...core.world.tubes import bezier_paths, spans_of, tubes
from ..access import present
from ..attributes import attribute, attribute_or
from ..values import column
from .pieces import Piece

if TYPE_CHECKING:
    from bpy.types import GreasePencilDrawing

_SIDES = 4
_CATMULL_ROM, _BEZIER = 0, 2  # values of `curve_type`. The others are drawn through their points


def read_hair_curves(hair: Curves, with_normals: bool) -> list[Piece]:
    if not hair.points:
        return []
    _, paths = curve_paths(hair, column(hair.curve_offset_data, "value", "i4"), 0.005)
    return [Piece(tubes(paths, _SIDES, with_normals=with_normals))] if paths.size else []


def curve_paths(data: "Curves | GreasePencilDrawing", offsets: Array, default_radius: float) -> tuple[Array, Array]:
    """Returns the curve of each span between two control points, and the positions and radii along that span."""
    count = len(offsets) - 1
    points = np.column_stack([attribute(data, "position"), attribute_or(data, "radius", offsets[-1], default_radius)])
    curves, spans = spans_of(offsets, attribute_or(data, "cyclic", count, False))
    before, starts, ends, after = points[spans.T]
    kinds = attribute_or(data, "curve_type", count, _CATMULL_ROM)[curves]
    is_smooth, is_bezier = kinds == _CATMULL_ROM, kinds == _BEZIER
    if not (is_smooth | is_bezier).any():
        return curves, np.stack([starts, ends], axis=1)
    leaving = np.where(is_smooth[:, None], (ends - before) / 6, (ends - starts) / 3)
    arriving = np.where(is_smooth[:, None], (starts - after) / 6, (starts - ends) / 3)
    if is_bezier.any():
        leaving[is_bezier, :3] = (attribute(data, "handle_right")[spans[:, 1]] - starts[:, :3])[is_bezier]
        arriving[is_bezier, :3] = (attribute(data, "handle_left")[spans[:, 2]] - ends[:, :3])[is_bezier]
    return curves, bezier_paths(starts, ends, leaving, arriving)


def hair_systems(evaluated: Object, for_render: bool) -> list[ParticleSystem]:
    """Returns the particle systems that are drawn as strands."""
    systems = (
        present(modifier.particle_system)
        for modifier in evaluated.modifiers
        if isinstance(modifier, ParticleSystemModifier)
        and (modifier.show_render if for_render else modifier.show_viewport)
    )
    return [system for system in systems if system.settings.type == "HAIR" and system.settings.render_type == "PATH"]


def read_particle_hair(evaluated: Object, for_render: bool, with_normals: bool) -> list[Piece]:
    paths = (_particle_paths(evaluated, system, for_render) for system in hair_systems(evaluated, for_render))
    return [Piece(tubes(own, _SIDES, with_normals=with_normals)) for own in paths if own.size]


def _particle_paths(evaluated: Object, system: ParticleSystem, for_render: bool) -> Array:
    settings, parents, children = system.settings, len(system.particles), len(system.child_particles)
    keys = 2 ** (settings.render_step if for_render else settings.display_step) + 1
    keys += settings.kink_extra_steps if children and settings.kink == "SPIRAL" else 0
    # Children replace their parents. Blender has no call that gives more than one point.
    strands, point_at = range(parents if children else 0, parents + children), system.co_hair
    values = (
        value
        for strand in strands
        for key in range(keys)
        for value in point_at(evaluated, particle_no=strand, step=key)[:]
    )
    world = np.fromiter(values, "f4").reshape(-1, keys, 3)
    is_missing = np.logical_not(world.any(axis=2))  # Blender gives zeros past the end of a strand
    for key in range(1, keys):
        world[is_missing[:, key], key] = world[is_missing[:, key], key - 1]
    points = transformed(np.array(evaluated.matrix_world.inverted_safe()), world[~is_missing.all(axis=1)])
    return np.dstack([points, _particle_radii(points, settings)])


def _particle_radii(points: Array, settings: ParticleSettings) -> Array:
    along = np.cumsum(lengths(np.diff(points, axis=1, prepend=points[:, :1])), axis=1)
    exponent = 1 + settings.shape if settings.shape < 0 else 1 / max(1 - settings.shape, 1e-6)
    taper = (1 - along / np.maximum(along[:, -1:], 1e-30)) ** exponent
    # These settings are diameters, whatever their names say.
    radii = (settings.tip_radius + taper * (settings.root_radius - settings.tip_radius)) * settings.radius_scale / 2
    if settings.use_close_tip:
        radii[:, -1] = 0
    return radii
