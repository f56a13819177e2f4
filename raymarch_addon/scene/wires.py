"""How our empties themselves are drawn."""

from typing import Any

from ..core.shapes import SHAPE_NAMED

_HIDDEN_SIZE = 1e-4  # the least that Blender allows


def fit_wire(settings: Any) -> None:
    """Makes an empty's display match its role and shape."""
    empty = settings.id_data
    own = empty.raymarch
    if empty.type == "EMPTY" and own.role != "NONE":
        by_role = {"EMITTER": "SINGLE_ARROW", "GROUP": "PLAIN_AXES"}
        empty.empty_display_type = by_role.get(own.role) or SHAPE_NAMED[own.sdf.shape].wire
    show_wire(empty, own.role == "NONE" or all(scene.raymarch.show_wires for scene in empty.users_scene))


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
