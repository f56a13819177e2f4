"""Looks over Blender's open windows."""

from collections.abc import Iterator

import bpy
from bpy.types import Region, Screen, Window


def windows() -> list[Window]:
    return [window for manager in bpy.data.window_managers for window in manager.windows]


def viewport_regions() -> Iterator[tuple[Screen, Region]]:
    """Yields (screen, region) pairs."""
    for window in windows():
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                yield from ((window.screen, region) for region in area.regions if region.type == "WINDOW")


def redraw_viewports() -> None:
    for window in windows():
        for area in window.screen.areas:
            if area.type in {"VIEW_3D", "PROPERTIES"}:
                area.tag_redraw()


def modal_operator_names(window: Window) -> list[str]:
    return [operator.bl_idname for operator in window.modal_operators]


def is_dragging() -> bool:
    return any(name.startswith("TRANSFORM_OT") for window in windows() for name in modal_operator_names(window))


def is_busy() -> bool:
    """Says whether adding or freeing objects could disturb a tool, a job or playback."""
    # Only Python's operators have a class. Those of other add-ons may run for ever, and cope with any edit.
    names = [name for window in windows() for name in modal_operator_names(window)]
    has_tool = any(name.startswith("RAYMARCH_OT") or not hasattr(bpy.types, name) for name in names)
    return has_tool or any(window.screen.is_animation_playing for window in windows())
