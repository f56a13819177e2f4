"""Selects a shape by a click on its surface or its cage."""

from typing import Any

import bpy

from ...output.handlers import draw_handler
from ..operators.base import select_only
from ..preferences import preference


class RAYMARCH_OT_pick(bpy.types.Operator):
    """Select the shape under the mouse. Any other click goes on to Blender"""

    bl_idname = "raymarch.pick"
    bl_label = "Select Shape"
    bl_options = {"UNDO", "INTERNAL"}

    def invoke(self, context: Any, event: Any) -> Any:
        button = getattr(context.window_manager.keyconfigs.active.preferences, "select_mouse", "LEFT")
        if event.type != f"{button}MOUSE" or not draw_handler.is_awake or not preference(context, "click_selects"):
            return {"PASS_THROUGH"}
        from .hit_tests import shape_at

        objects = context.view_layer.objects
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
