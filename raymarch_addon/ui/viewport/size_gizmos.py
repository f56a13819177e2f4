"""Handles on a shape's sides, which set its scale."""

from functools import partial
from typing import Any

import bpy
from mathutils import Matrix

from ...core.shapes.catalog import SHAPE_NAMED, Fold
from ...scene.properties.settings import settings_of
from .handles import has_handles, new_handle, pointing

# For each axis, those that change with it, so that what is round stays round.
_TIED: dict[Fold, list[tuple[int, ...]]] = {
    Fold.UNIFORM: [(0, 1, 2)] * 3,
    Fold.RADIAL: [(0, 1), (0, 1), (2,)],
    Fold.AXES: [(0,), (1,), (2,)],
}
_SMALLEST = 1e-4


def _half_size(axis: int) -> float:
    """In the world."""
    item: Any = bpy.context.object
    sdf = settings_of(item).sdf
    shape = SHAPE_NAMED[sdf.shape]
    return (shape.extent[axis] + shape.thick[axis] * sdf.thickness) * item.matrix_world.col[axis].to_3d().length


def _resize(axis: int, half_size: float) -> None:
    context: Any = bpy.context
    context.view_layer.update()  # several moves of the mouse can come between two updates
    item, growth = context.object, max(half_size, _SMALLEST) / max(_half_size(axis), _SMALLEST)
    for tied in _TIED[SHAPE_NAMED[settings_of(item).sdf.shape].fold][axis]:
        item.scale[tied] *= 1 if item.lock_scale[tied] else growth


class RAYMARCH_GGT_size(bpy.types.GizmoGroup):
    bl_label = "Shape Size"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"3D", "PERSISTENT"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        if not has_handles(context, "SHAPE"):
            return False
        shape = SHAPE_NAMED.get(settings_of(context.object).sdf.shape)
        return bool(shape and not shape.sources and shape.name != "PLANE")

    def setup(self, context: Any) -> None:
        theme = context.preferences.themes[0].user_interface
        for axis, color in enumerate((theme.axis_x, theme.axis_y, theme.axis_z)):
            handle = new_handle(self, "BOX", partial(_half_size, axis), partial(_resize, axis))
            handle.color, handle.scale_basis = color, 1.0

    def draw_prepare(self, context: Any) -> None:
        matrix = context.object.matrix_world
        eye = context.region_data.view_matrix.inverted_safe().col[2].to_3d()
        for axis, handle in enumerate(self.gizmos):
            direction = matrix.col[axis].to_3d()
            if not handle.is_modal:  # each sits on the side that faces the viewer
                facing = direction if direction.dot(eye) >= -1e-4 else -direction
                handle.matrix_basis = Matrix.Translation(matrix.translation) @ pointing(facing)
                handle.hide = context.object.lock_scale[axis] or abs(direction.normalized().dot(eye)) > 0.98


CLASSES = (RAYMARCH_GGT_size,)
