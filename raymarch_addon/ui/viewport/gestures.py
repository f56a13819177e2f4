"""Lets Blender's own box and lasso select shapes by their surfaces.

Those tools tell nobody where they were drawn, and take every event while they run. So once one has started, an operator
of ours goes in front of it, follows the mouse, and selects the shapes after it has ended.
"""

# mypy: disable-error-code="valid-type"
from functools import partial
from typing import Any

import bpy

from ...output.handlers import draw_handler
from .. import undo
from ..preferences import preference

_UNDO_STEPS = {"VIEW3D_OT_select_box": undo.BOX_SELECT, "VIEW3D_OT_select_lasso": undo.LASSO_SELECT}
_BUTTONS = {"LEFTMOUSE", "MIDDLEMOUSE", "RIGHTMOUSE"}
# Whether a shape within the gesture ends up selected, if it was not before and if it was.
_OUTCOMES = {
    "SET": (True, True),
    "ADD": (True, True),
    "SUB": (False, False),
    "XOR": (True, False),
    "AND": (False, True),
}

Pixel = tuple[int, int]


def _running_gesture(window: Any) -> Any:
    return next((operator for operator in window.modal_operators if operator.bl_idname in _UNDO_STEPS), None)


def _selection(context: Any) -> set[str]:
    return {item.name for item in context.view_layer.objects.selected}


def _place_of(context: Any) -> dict[str, Any]:
    return {"window": context.window, "area": context.area, "region": context.region}


def _follow_if_started(place: dict[str, Any], press: Pixel) -> None:
    context: Any = bpy.context
    if place["window"] not in context.window_manager.windows[:] or not _running_gesture(place["window"]):
        return
    if not any(
        operator.bl_idname == RAYMARCH_OT_follow_gesture.__name__ for operator in place["window"].modal_operators
    ):
        with context.temp_override(**place):
            bpy.ops.raymarch.follow_gesture("INVOKE_DEFAULT", press=press)  # type: ignore[attr-defined]


class RAYMARCH_OT_expect_gesture(bpy.types.Operator):
    """Let a box or lasso that starts now select shapes by their surfaces"""

    bl_idname = "raymarch.expect_gesture"
    bl_label = "Select Shapes by Box and Lasso"
    bl_options = {"INTERNAL"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return draw_handler.is_awake and bool(context.region_data) and preference(context, "click_selects")

    def invoke(self, context: Any, event: Any) -> Any:
        press = event.mouse_prev_press_x, event.mouse_prev_press_y
        bpy.app.timers.register(partial(_follow_if_started, _place_of(context), press))
        return {"PASS_THROUGH"}


class RAYMARCH_OT_follow_gesture(bpy.types.Operator):
    """Follow the box or lasso that is being drawn"""

    bl_idname = "raymarch.follow_gesture"
    bl_label = "Follow Selection"
    bl_options = {"INTERNAL"}

    press: bpy.props.IntVectorProperty(name="Press", description="Where in the window the drag began", size=2)

    def invoke(self, context: Any, event: Any) -> Any:
        gesture = _running_gesture(context.window)
        self._step, self._mode = _UNDO_STEPS[gesture.bl_idname], gesture.properties.mode
        self._path: list[Pixel] = [self.press[:], (event.mouse_x, event.mouse_y)]
        self._has_waited = False
        self._before = _selection(context)
        self._is_sliding = False
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> Any:
        if not _running_gesture(context.window):
            return {"CANCELLED", "PASS_THROUGH"}
        mouse = event.mouse_x, event.mouse_y
        if event.type == "SPACE":
            self._is_sliding = event.value == "PRESS"
        elif event.type in _BUTTONS and event.value == "PRESS":
            self._path, self._has_waited = [mouse], True  # started by a key, it begins with this press
        elif self._is_sliding:
            (last_x, last_y), (x, y) = self._path[-1], mouse
            self._path = [(old_x + x - last_x, old_y + y - last_y) for old_x, old_y in self._path]
        else:
            self._path.append(mouse)
        if event.type not in _BUTTONS or event.value != "RELEASE":
            return {"PASS_THROUGH"}
        mode = ("SUB" if event.shift or event.type == "MIDDLEMOUSE" else "ADD") if self._has_waited else self._mode
        select = partial(_select, _place_of(context), self._polygon(context.region), mode, self._before, self._step)
        bpy.app.timers.register(select)
        return {"FINISHED", "PASS_THROUGH"}

    def _polygon(self, region: Any) -> list[Pixel]:
        path = [(x - region.x, y - region.y) for x, y in self._path]
        (left, bottom), (right, top) = path[0], path[-1]
        return [(left, bottom), (right, bottom), (right, top), (left, top)] if self._step == undo.BOX_SELECT else path


def _select(place: dict[str, Any], polygon: list[Pixel], mode: str, before: set[str], step: str) -> None:
    from .hit_tests import shapes_within

    context: Any = bpy.context
    with context.temp_override(**place):
        has_own_step = _selection(context) != before  # Blender adds none for a gesture that changed nothing
        outcomes = {shape: _OUTCOMES[mode][shape.name in before] for shape in shapes_within(context, polygon)}
        changed = [shape for shape, is_selected in outcomes.items() if shape.select_get() != is_selected]
        for shape in changed:
            shape.select_set(outcomes[shape])
        if changed and has_own_step:
            undo.amend(step)
        elif changed:
            bpy.ops.ed.undo_push(message=step)


CLASSES = (RAYMARCH_OT_expect_gesture, RAYMARCH_OT_follow_gesture)
KEYS = [
    (RAYMARCH_OT_expect_gesture.bl_idname, key, value, {"any": True})
    for key, value in (("MOUSEMOVE", "ANY"), ("B", "PRESS"))
]
