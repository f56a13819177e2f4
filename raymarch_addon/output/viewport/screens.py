"""Blender's open windows."""

from collections.abc import Iterator
from typing import Any

import bpy


def windows() -> list[Any]:
    return [window for manager in bpy.data.window_managers for window in manager.windows]


def viewport_regions() -> Iterator[tuple[Any, Any]]:
    """Each with its screen."""
    for window in windows():
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                yield from ((window.screen, region) for region in area.regions if region.type == "WINDOW")


def redraw_viewports() -> None:
    for window in windows():
        for area in window.screen.areas:
            if area.type in {"VIEW_3D", "PROPERTIES"}:
                area.tag_redraw()


def is_dragging() -> bool:
    operators = (operator for window in windows() for operator in window.modal_operators)
    return any(operator.bl_idname.startswith("TRANSFORM_OT") for operator in operators)


def is_busy() -> bool:
    """Whether adding or freeing objects could disturb a tool, a job or playback."""
    for window in windows():
        # Only Python's operators have a class. Those of other add-ons may run for ever, and cope with any edit.
        names = [operator.bl_idname for operator in window.modal_operators]
        if any(name.startswith("RAYMARCH_OT") or not hasattr(bpy.types, name) for name in names):
            return True
    return any(window.screen.is_animation_playing for window in windows())
