"""Lets Blender's own box and lasso select shapes by their surfaces.

Those tools tell nobody where they were drawn, and take every event while they run. So once one has started, an operator
of ours goes in front of it, follows the mouse, and selects the shapes after it has ended.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import bpy
from bpy.props import IntVectorProperty
from bpy.types import Area, Context, Event, Operator, Region, Window

from ...output.handlers import draw_handler
from ...scene.access import OperatorResult, present, view_layer_of
from ...scene.properties.declare import field, with_properties
from ...scene.tracking.jobs import is_job_running
from .. import undo
from ..preferences import preference

_UNDO_STEPS = {"VIEW3D_OT_select_box": undo.BOX_SELECT, "VIEW3D_OT_select_lasso": undo.LASSO_SELECT}
_BUTTONS = {"LEFTMOUSE", "MIDDLEMOUSE", "RIGHTMOUSE"}
# For each mode, this says whether a shape within the gesture ends up selected: if it was not before, and if it was.
_OUTCOMES = {
    "SET": (True, True),
    "ADD": (True, True),
    "SUB": (False, False),
    "XOR": (True, False),
    "AND": (False, True),
}

Pixel = tuple[int, int]


class _Viewport(NamedTuple):
    """Remembers where a gesture is drawn, since a timer's context has no window, area or region."""

    window: Window
    area: Area
    region: Region


def _viewport_of(context: Context) -> _Viewport:
    return _Viewport(present(context.window), present(context.area), present(context.region))


def _running_gesture(window: Window) -> Operator | None:
    """Returns Blender's box or lasso operator, if one is running."""
    return next((operator for operator in window.modal_operators if operator.bl_idname in _UNDO_STEPS), None)


def _selected_names(context: Context) -> set[str]:
    return {item.name for item in view_layer_of(context).objects.selected}


def _follow_if_started(viewport: _Viewport, press: Pixel) -> None:
    context, window = bpy.context, viewport.window
    if window not in present(context.window_manager).windows[:] or not _running_gesture(window):
        return
    if not any(operator.bl_idname == "RAYMARCH_OT_follow_gesture" for operator in window.modal_operators):
        with context.temp_override(**viewport._asdict()):
            bpy.ops.raymarch.follow_gesture("INVOKE_DEFAULT", press=press)  # type: ignore[attr-defined]


class RAYMARCH_OT_expect_gesture(Operator):
    """Let a box or lasso that starts now select shapes by their surfaces"""

    bl_idname = "raymarch.expect_gesture"
    bl_label = "Select Shapes by Box and Lasso"
    bl_options = {"INTERNAL"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return draw_handler.is_awake and bool(context.region_data) and preference(context, "click_selects")

    def invoke(self, context: Context, event: Event) -> OperatorResult:
        press = event.mouse_prev_press_x, event.mouse_prev_press_y
        bpy.app.timers.register(partial(_follow_if_started, _viewport_of(context), press))
        return {"PASS_THROUGH"}


@with_properties
class RAYMARCH_OT_follow_gesture(Operator):
    """Follow the box or lasso that is being drawn"""

    bl_idname = "raymarch.follow_gesture"
    bl_label = "Follow Selection"
    bl_options = {"INTERNAL"}

    press: Sequence[int] = field(
        IntVectorProperty(name="Press", description="Where in the window the drag began", size=2)
    )

    def invoke(self, context: Context, event: Event) -> OperatorResult:
        gesture = present(_running_gesture(present(context.window)))
        self._step, self._mode = _UNDO_STEPS[gesture.bl_idname], gesture.properties.mode
        self._path: list[Pixel] = [(self.press[0], self.press[1]), (event.mouse_x, event.mouse_y)]
        self._was_started_by_key = False
        self._before = _selected_names(context)
        self._is_sliding = False
        present(context.window_manager).modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> OperatorResult:
        if not _running_gesture(present(context.window)):
            return {"CANCELLED", "PASS_THROUGH"}
        mouse = event.mouse_x, event.mouse_y
        if event.type == "SPACE":
            self._is_sliding = event.value == "PRESS"
        elif event.type in _BUTTONS and event.value == "PRESS":
            self._path, self._was_started_by_key = [mouse], True  # the gesture begins with this press
        elif self._is_sliding:
            (last_x, last_y), (x, y) = self._path[-1], mouse
            self._path = [(old_x + x - last_x, old_y + y - last_y) for old_x, old_y in self._path]
        else:
            self._path.append(mouse)
        if event.type not in _BUTTONS or event.value != "RELEASE":
            return {"PASS_THROUGH"}
        mode = self._mode
        if self._was_started_by_key:
            mode = "SUB" if event.shift or event.type == "MIDDLEMOUSE" else "ADD"
        viewport = _viewport_of(context)
        polygon = self._polygon(viewport.region)
        bpy.app.timers.register(partial(_select_within, viewport, polygon, mode, self._before, self._step))
        return {"FINISHED", "PASS_THROUGH"}

    def _polygon(self, region: Region) -> list[Pixel]:
        """Returns the gesture's outline in the region's pixels."""
        path = [(x - region.x, y - region.y) for x, y in self._path]
        (left, bottom), (right, top) = path[0], path[-1]
        return [(left, bottom), (right, bottom), (right, top), (left, top)] if self._step == undo.BOX_SELECT else path


def _select_within(viewport: _Viewport, polygon: list[Pixel], mode: str, before: set[str], step: str) -> None:
    from .hit_tests import shapes_within

    if is_job_running():
        return
    context = bpy.context
    with context.temp_override(**viewport._asdict()):
        has_own_step = _selected_names(context) != before  # Blender adds none for a gesture that changed nothing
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
