"""How our empties themselves are drawn."""

from typing import Any

import bpy

from ...core.shapes.catalog import SHAPE_NAMED

_HIDDEN_SIZE = 1e-4  # the least that Blender allows


def fit_wire(settings: Any) -> None:
    """Makes an empty's display match its role and shape."""
    empty = settings.id_data
    own = empty.raymarch
    if empty.type == "EMPTY" and own.role != "NONE":
        by_role = {"EMITTER": "SINGLE_ARROW", "GROUP": "PLAIN_AXES"}
        empty.empty_display_type = by_role.get(own.role) or SHAPE_NAMED[own.sdf.shape].wire
    # Not through `users_scene`, which lists every object of every scene.
    bare = (scene for scene in bpy.data.scenes if not scene.raymarch.show_wires)  # type: ignore[attr-defined]
    show_wire(empty, own.role == "NONE" or not any(scene.objects.get(empty.name) == empty for scene in bare))


def show_wire(empty: Any, shown: bool) -> None:
    own = empty.raymarch
    if shown and own.wire_size:
        empty.empty_display_size, own.wire_size = own.wire_size, 0
    elif not shown and not own.wire_size:
        own.wire_size, empty.empty_display_size = empty.empty_display_size, _HIDDEN_SIZE


def show_wires(settings: Any) -> None:
    for empty in settings.id_data.objects:
        if empty.raymarch.role != "NONE" and not empty.library:
            show_wire(empty, settings.show_wires)
