"""Shows handles on a shape's sides, which set its scale."""

from functools import partial

import bpy
from bpy.types import Context
from mathutils import Matrix

from ...authoring.sizes import half_size, resize
from ...core.shapes.catalog import SHAPE_NAMED
from ...scene.access import array_values, matrix_axis, present, view_layer_of
from ...scene.properties.settings import settings_of
from .handles import HandleGroup, has_handles, new_handle, slide_matrix


def _half_size(axis: int) -> float:
    return half_size(present(bpy.context.object), axis)


def _resize(axis: int, wanted: float) -> None:
    context = bpy.context
    view_layer_of(context).update()  # several moves of the mouse can come between two updates
    resize(present(context.object), axis, wanted)


class RAYMARCH_GGT_size(HandleGroup):
    bl_label = "Shape Size"

    @classmethod
    def poll(cls, context: Context) -> bool:
        if not has_handles(context, "SHAPE"):
            return False
        shape = SHAPE_NAMED.get(settings_of(present(context.object)).sdf.shape)
        return bool(shape and not shape.sources and shape.name != "PLANE")

    def setup(self, context: Context) -> None:
        theme = present(context.preferences).themes[0].user_interface
        for axis, color in enumerate((theme.axis_x, theme.axis_y, theme.axis_z)):
            handle = new_handle(self, "BOX", partial(_half_size, axis), partial(_resize, axis))
            handle.color, handle.scale_basis = color, 1.0

    def draw_prepare(self, context: Context) -> None:
        shape = present(context.object)
        matrix = shape.matrix_world
        eye = matrix_axis(present(context.region_data).view_matrix.inverted_safe(), 2)
        for axis, handle in enumerate(self.gizmos):
            direction = matrix_axis(matrix, axis)
            if not handle.is_modal:  # each sits on the side that faces the viewer
                facing = direction if direction.dot(eye) >= -1e-4 else -direction
                handle.matrix_basis = Matrix.Translation(matrix.translation[:]) @ slide_matrix(facing[:])
                points_at_viewer = abs(direction.normalized().dot(eye)) > 0.98
                handle.hide = bool(array_values(shape.lock_scale)[axis]) or points_at_viewer


CLASSES = (RAYMARCH_GGT_size,)
