"""Handles on a shape's sides, which set its scale."""

from functools import partial
from typing import Any

import bpy
from mathutils import Matrix

from ...authoring.sizes import half_size, resize
from ...core.shapes.catalog import SHAPE_NAMED
from ...scene.properties.settings import settings_of
from .handles import Handles, has_handles, new_handle, pointing


def _half_size(axis: int) -> float:
    return half_size(bpy.context.object, axis)


def _resize(axis: int, wanted: float) -> None:
    context: Any = bpy.context
    context.view_layer.update()  # several moves of the mouse can come between two updates
    resize(context.object, axis, wanted)


class RAYMARCH_GGT_size(Handles):
    bl_label = "Shape Size"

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
