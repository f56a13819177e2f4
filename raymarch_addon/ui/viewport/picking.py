"""Selects a shape by a click on its surface or its cage."""

import bpy
from bpy.types import Context, Event

from ...output.handlers import draw_handler
from ...scene.access import OperatorResult, present, view_layer_of
from ..operators.base import select_only
from ..preferences import preference


class RAYMARCH_OT_pick(bpy.types.Operator):
    """Select the shape under the mouse. Any other click goes on to Blender"""

    bl_idname = "raymarch.pick"
    bl_label = "Select Shape"
    bl_options = {"UNDO", "INTERNAL"}

    def invoke(self, context: Context, event: Event) -> OperatorResult:
        keyconfig = present(present(context.window_manager).keyconfigs.active)
        button = getattr(keyconfig.preferences, "select_mouse", "LEFT")
        if event.type != f"{button}MOUSE" or not draw_handler.is_awake or not preference(context, "click_selects"):
            return {"PASS_THROUGH"}
        from .hit_tests import shape_at

        objects = view_layer_of(context).objects
        shape = shape_at(context, (event.mouse_region_x, event.mouse_region_y))
        if not shape:
            return {"PASS_THROUGH"}
        if not event.shift:
            select_only(context, [shape])
        else:
            shape.select_set(not (shape.select_get() and objects.active == shape))
            objects.active = shape
        return {"FINISHED"}


CLASSES = (RAYMARCH_OT_pick,)
KEYS = [
    (RAYMARCH_OT_pick.bl_idname, button, value, {"shift": shift})
    for button, value in (("LEFTMOUSE", "CLICK"), ("RIGHTMOUSE", "PRESS"))
    for shift in (False, True)
]
