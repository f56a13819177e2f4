"""Handles for an emitter's range and the angle of its beam."""

from collections.abc import Callable
from math import cos, sin
from typing import Any

import bpy
from mathutils import Matrix, Vector

from .. import compat
from ..core.sonar.forms import form_of
from ..scene.properties.settings import role_of, settings_of
from ..scene.relations import look_owner


def _look() -> Any:
    return settings_of(look_owner(bpy.context.object)).sonar


def _pointing(direction: Any, distance: float = 0.0) -> Matrix:
    return (
        Matrix.Translation([distance * part for part in direction])
        @ Vector(direction).to_track_quat("Z", "Y").to_matrix().to_4x4()
    )


class RAYMARCH_GGT_emitter(bpy.types.GizmoGroup):
    bl_label = "Sonar Emitter"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"3D", "PERSISTENT"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        emitter = context.object
        shown = context.space_data.show_gizmo_context and settings_of(context.scene).show_wires
        return shown and role_of(emitter) == "EMITTER" and emitter.select_get() and not emitter.library

    def _handle(self, style: str, get: Callable[[], float], put: Callable[[float], None]) -> Any:
        # Bound through functions: a property pointer would dangle after an undo.
        handle: Any = self.gizmos.new("GIZMO_GT_arrow_3d")
        handle.target_set_handler("offset", get=get, set=put)
        handle.draw_style, handle.draw_options, handle.length = style, set(), 0
        handle.color, handle.alpha = (0.2, 0.75, 1.0), 0.9
        handle.color_highlight, handle.alpha_highlight = (1, 1, 1), 1
        handle.scale_basis = 1.4
        compat.make_undoable(handle)
        return handle

    def setup(self, _context: Any) -> None:
        def set_range(distance: float) -> None:
            _look().range = distance

        def set_angle(arc: float) -> None:
            _look().angle = 2 * arc / self._radius

        self._radius = 1.0
        self._range = self._handle("BOX", lambda: _look().range, set_range)
        self._angle = self._handle("NORMAL", lambda: _look().angle / 2 * self._radius, set_angle)

    def draw_prepare(self, context: Any) -> None:
        look = _look()
        location, rotation, _ = context.object.matrix_world.decompose()
        frame = Matrix.LocRotScale(location, rotation, None)
        form = form_of(look)
        self._range.matrix_basis = frame @ _pointing(form.heading)
        self._angle.hide = not form.has_angle
        if not self._angle.is_modal:
            # It slides along the tangent at the beam's edge, and its offset is the arc from the beam's middle.
            self._radius = max(min(look.range / 2, 3), 1e-6)
            cosine, sine = cos(look.angle / 2), sin(look.angle / 2)
            x, y, z = form.heading
            heading, sideways = Vector((x, y, z)), Vector((z, x, y))
            edge, tangent = cosine * heading + sine * sideways, cosine * sideways - sine * heading
            back = _pointing(tangent, -look.angle / 2 * self._radius)
            self._angle.matrix_basis = frame @ Matrix.Translation((self._radius * edge)[:]) @ back


CLASSES = (RAYMARCH_GGT_emitter,)
