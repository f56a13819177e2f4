"""Slides an empty over the surfaces under the mouse."""

# mypy: disable-error-code="valid-type"
from typing import Any

from bpy.props import FloatProperty, FloatVectorProperty
from bpy_extras.view3d_utils import region_2d_to_origin_3d, region_2d_to_vector_3d
from mathutils import Vector

from ...scene.properties.settings import role_of
from ..operators.base import Operator

_WHEEL = {"WHEELUPMOUSE": 0.1, "WHEELDOWNMOUSE": -0.1}
_HINT = "Click or Enter: place    Esc or right click: cancel    Wheel: lift or sink"


class RAYMARCH_OT_place_on_surface(Operator):
    """Move the active shape, group or emitter to the mesh or shape under the mouse, with its Z axis along the normal"""

    bl_idname = "raymarch.place_on_surface"
    bl_label = "Place on Surface"

    location: FloatVectorProperty(
        name="Location", description="The point on the surface", subtype="TRANSLATION", options={"SKIP_SAVE"}
    )
    normal: FloatVectorProperty(
        name="Normal", description="The way the surface faces", subtype="XYZ", default=(0, 0, 1), options={"SKIP_SAVE"}
    )
    lift: FloatProperty(
        name="Lift", description="At 0 it is half sunk in, and at 1 it rests on the surface", soft_min=-1, soft_max=1
    )

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Select a shape, group or emitter")
        item = context.view_layer.objects.active
        return role_of(item) != "NONE" and not item.library

    def run(self, context: Any) -> None:
        item = context.view_layer.objects.active
        self._stand(item, item.matrix_world.copy())

    def _stand(self, item: Any, pose: Any) -> None:
        from ...authoring.surfaces import stand

        stand(item, pose, Vector(self.location), Vector(self.normal).normalized(), self.lift)

    def invoke(self, context: Any, _event: Any) -> Any:
        if not context.area or context.area.type != "VIEW_3D":
            return self.refuse(ValueError("it needs a 3D viewport"))
        from ...authoring.surfaces import Surfaces

        item = context.view_layer.objects.active
        self._surfaces = Surfaces(context, item)
        self._pose, self._basis, self._has_hit = item.matrix_world.copy(), item.matrix_basis.copy(), False
        context.workspace.status_text_set(_HINT)
        context.window.cursor_modal_set("CROSSHAIR")
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> Any:
        item = context.view_layer.objects.active
        if event.type in {"MIDDLEMOUSE", "TRACKPADPAN", "TRACKPADZOOM"}:
            return {"PASS_THROUGH"}
        if event.type in {"ESC", "RIGHTMOUSE"} and event.value == "PRESS":
            item.matrix_basis = self._basis
            self.cancel(context)
            return {"CANCELLED"}
        if event.type in {"LEFTMOUSE", "RET", "NUMPAD_ENTER"} and event.value == "PRESS":
            self.cancel(context)
            return {"FINISHED" if self._has_hit else "CANCELLED"}
        if event.type == "MOUSEMOVE":
            self._aim(context, event)
        self.lift += _WHEEL.get(event.type, 0)
        if self._has_hit and event.type in {"MOUSEMOVE", *_WHEEL}:
            self._stand(item, self._pose)
        return {"RUNNING_MODAL"}

    def _aim(self, context: Any, event: Any) -> None:
        """From a button in the sidebar, the context's own region is the sidebar."""
        for region in (region for region in context.area.regions if region.type == "WINDOW"):
            x, y = event.mouse_x - region.x, event.mouse_y - region.y
            if 0 <= x < region.width and 0 <= y < region.height:
                origin: Any = region_2d_to_origin_3d(region, region.data, (x, y))
                direction = region_2d_to_vector_3d(region, region.data, (x, y))
                if hit := self._surfaces.cast(context, origin, direction, 2 * context.space_data.clip_end):
                    self.location, self.normal, self._has_hit = origin + hit.distance * direction, hit.normal, True

    def cancel(self, context: Any) -> None:
        self._surfaces.release()
        context.window.cursor_modal_restore()
        if context.workspace:
            context.workspace.status_text_set(None)


CLASSES = (RAYMARCH_OT_place_on_surface,)
