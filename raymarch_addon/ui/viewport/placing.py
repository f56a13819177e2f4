"""Slides an empty over the surfaces under the mouse."""

from bpy.props import FloatProperty, FloatVectorProperty
from bpy.types import Context, Event, Object, RegionView3D, SpaceView3D
from bpy_extras.view3d_utils import region_2d_to_origin_3d, region_2d_to_vector_3d
from mathutils import Matrix, Vector

from ...scene.access import OperatorResult, active_object, narrowed, present
from ...scene.properties.declare import field, with_properties
from ...scene.properties.settings import role_of
from ..operators.base import Operator

_WHEEL = {"WHEELUPMOUSE": 0.1, "WHEELDOWNMOUSE": -0.1}
_HINT = "Click or Enter: place    Esc or right click: cancel    Wheel: lift or sink"


@with_properties
class RAYMARCH_OT_place_on_surface(Operator):
    """Move the active shape, group or emitter to the mesh or shape under the mouse, with its Z axis along the normal"""

    bl_idname = "raymarch.place_on_surface"
    bl_label = "Place on Surface"

    location: Vector = field(
        FloatVectorProperty(
            name="Location", description="The point on the surface", subtype="TRANSLATION", options={"SKIP_SAVE"}
        )
    )
    normal: Vector = field(
        FloatVectorProperty(
            name="Normal",
            description="The way the surface faces",
            subtype="XYZ",
            default=(0, 0, 1),
            options={"SKIP_SAVE"},
        )
    )
    lift: float = field(
        FloatProperty(
            name="Lift",
            description="At 0 it is half sunk in, and at 1 it rests on the surface",
            soft_min=-1,
            soft_max=1,
        )
    )

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Select a shape, group or emitter")
        item = active_object(context)
        return item is not None and role_of(item) != "NONE" and not item.library

    def run(self, context: Context) -> None:
        item = present(active_object(context))
        self._stand(item, item.matrix_world.copy())

    def _stand(self, item: Object, pose: Matrix) -> None:
        from ...authoring.surfaces import stand_on_surface

        stand_on_surface(item, pose, self.location, self.normal.normalized(), self.lift)

    def invoke(self, context: Context, _event: Event) -> OperatorResult:
        if not context.area or context.area.type != "VIEW_3D":
            return self.refuse(ValueError("it needs a 3D viewport"))
        from ...authoring.surfaces import SurfaceRayCaster

        item = present(active_object(context))
        self._ray_caster = SurfaceRayCaster(context, item)
        self._pose, self._basis, self._has_hit = item.matrix_world.copy(), item.matrix_basis.copy(), False
        present(context.workspace).status_text_set(_HINT)
        present(context.window).cursor_modal_set("CROSSHAIR")
        present(context.window_manager).modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> OperatorResult:
        item = present(active_object(context))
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

    def _aim(self, context: Context, event: Event) -> None:
        """Finds the surface under the mouse. It searches the area, since the context's region may be the sidebar."""
        reach = 2 * narrowed(context.space_data, SpaceView3D).clip_end
        for region in (region for region in present(context.area).regions if region.type == "WINDOW"):
            x, y = event.mouse_x - region.x, event.mouse_y - region.y
            if 0 <= x < region.width and 0 <= y < region.height:
                view = narrowed(region.data, RegionView3D)
                origin = region_2d_to_origin_3d(region, view, (x, y))
                direction = region_2d_to_vector_3d(region, view, (x, y))
                if hit := self._ray_caster.cast(context, origin, direction, reach):
                    self.location, self.normal, self._has_hit = origin + hit.distance * direction, hit.normal, True

    def cancel(self, context: Context) -> None:
        self._ray_caster.release()
        present(context.window).cursor_modal_restore()
        if context.workspace:
            context.workspace.status_text_set(None)


CLASSES = (RAYMARCH_OT_place_on_surface,)
