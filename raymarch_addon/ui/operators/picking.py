"""Selects a shape by a click on its surface."""

from typing import Any

import bpy

from ...output.handlers import draw_handler
from ..preferences import preference
from .base import select_only


class RAYMARCH_OT_pick(bpy.types.Operator):
    """Select the shape under the mouse. Any other click goes on to Blender"""

    bl_idname = "raymarch.pick"
    bl_label = "Select Shape"
    bl_options = {"UNDO", "INTERNAL"}

    def invoke(self, context: Any, event: Any) -> Any:
        button = getattr(context.window_manager.keyconfigs.active.preferences, "select_mouse", "LEFT")
        if event.type != f"{button}MOUSE" or not draw_handler.is_awake or not preference(context, "click_selects"):
            return {"PASS_THROUGH"}
        from ...output.viewport.overlay import overlay

        viewport = overlay.viewport_of(context.region)
        name = viewport and viewport.owner_at((event.mouse_region_x, event.mouse_region_y))
        objects = context.view_layer.objects
        shape = objects.get(name) if name else None
        if not shape or shape.hide_select:
            return {"PASS_THROUGH"}
        if not event.shift:
            select_only(context, [shape])
        else:
            shape.select_set(not (shape.select_get() and objects.active == shape))
            objects.active = shape
        return {"FINISHED"}


def _keymap() -> Any:
    context: Any = bpy.context
    keyconfig = context.window_manager.keyconfigs.addon
    return keyconfig.keymaps.new(name="Object Mode") if keyconfig else None


def register() -> None:
    if keymap := _keymap():
        for button, value in (("LEFTMOUSE", "CLICK"), ("RIGHTMOUSE", "PRESS")):
            for shift in (False, True):
                keymap.keymap_items.new(RAYMARCH_OT_pick.bl_idname, button, value, shift=shift)


def unregister() -> None:
    if keymap := _keymap():
        for item in [item for item in keymap.keymap_items if item.idname == RAYMARCH_OT_pick.bl_idname]:
            keymap.keymap_items.remove(item)


CLASSES = (RAYMARCH_OT_pick,)
