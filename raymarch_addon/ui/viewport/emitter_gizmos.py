"""Shows handles for an emitter's range and the angle of its beam."""

from math import cos, sin

import bpy
from bpy.types import Context
from mathutils import Matrix, Vector

from ...core.sonar.forms import form_of
from ...scene.access import present
from ...scene.properties.settings import settings_of
from ...scene.properties.sonar import RaymarchSonar
from ...scene.relations import look_owner
from .handles import HandleGroup, has_handles, new_handle, slide_matrix


def _look() -> RaymarchSonar:
    return settings_of(look_owner(present(bpy.context.object))).sonar


class RAYMARCH_GGT_emitter(HandleGroup):
    bl_label = "Sonar Emitter"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return has_handles(context, "EMITTER")

    def setup(self, _context: Context) -> None:
        def set_range(distance: float) -> None:
            _look().range = distance

        def set_angle(arc: float) -> None:
            _look().angle = 2 * arc / self._radius

        self._radius = 1.0
        self._range = new_handle(self, "BOX", lambda: _look().range, set_range)
        self._angle = new_handle(self, "NORMAL", lambda: _look().angle / 2 * self._radius, set_angle)

    def draw_prepare(self, context: Context) -> None:
        look = _look()
        location, rotation, _ = present(context.object).matrix_world.decompose()
        frame = Matrix.LocRotScale(location[:], rotation, None)
        form = form_of(look)
        self._range.matrix_basis = frame @ slide_matrix(form.heading)
        self._angle.hide = not form.has_angle
        if not self._angle.is_modal:
            # It slides along the tangent at the beam's edge, and its offset is the arc from the beam's middle.
            self._radius = max(min(look.range / 2, 3), 1e-6)
            cosine, sine = cos(look.angle / 2), sin(look.angle / 2)
            x, y, z = form.heading
            heading, sideways = Vector((x, y, z)), Vector((z, x, y))
            edge, tangent = cosine * heading + sine * sideways, cosine * sideways - sine * heading
            back = slide_matrix(tangent[:], -look.angle / 2 * self._radius)
            self._angle.matrix_basis = frame @ Matrix.Translation((self._radius * edge)[:]) @ back


CLASSES = (RAYMARCH_GGT_emitter,)
