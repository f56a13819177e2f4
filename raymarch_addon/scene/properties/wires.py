"""Sets how our empties themselves are drawn."""

from typing import TYPE_CHECKING

import bpy
from bpy.types import Object, PropertyGroup

from ..access import narrowed

if TYPE_CHECKING:
    from .settings import RaymarchObject, RaymarchScene

_HIDDEN_SIZE = 1e-4  # the least that Blender allows
# A shape's axes stay inside it, since any wire on its surface would flicker. ui/viewport/cages.py draws its form.
_SHAPE_AXES = 0.4


def _settings_of(empty: Object) -> "RaymarchObject":
    """Stands in for `settings_of`, whose module imports this one."""
    return empty.raymarch  # type: ignore[attr-defined]


def fit_wire(settings: PropertyGroup) -> None:
    """Makes an empty's display match its role and shape."""
    empty = narrowed(settings.id_data, Object)
    own = _settings_of(empty)
    if empty.type == "EMPTY" and own.role != "NONE":
        has_direction = own.role == "EMITTER" or (own.role == "SHAPE" and own.sdf.shape == "PLANE")
        empty.empty_display_type = "SINGLE_ARROW" if has_direction else "PLAIN_AXES"
        empty.empty_display_size = _SHAPE_AXES if own.role == "SHAPE" and not has_direction else 1
        own.wire_size = 0
    # Not through `users_scene`, which lists every object of every scene.
    without_wires = (scene for scene in bpy.data.scenes if not scene.raymarch.show_wires)  # type: ignore[attr-defined]
    show_wire(empty, own.role == "NONE" or not any(scene.objects.get(empty.name) == empty for scene in without_wires))


def show_wire(empty: Object, shown: bool) -> None:
    own = _settings_of(empty)
    if shown and own.wire_size:
        empty.empty_display_size, own.wire_size = own.wire_size, 0
    elif not shown and not own.wire_size:
        own.wire_size, empty.empty_display_size = empty.empty_display_size, _HIDDEN_SIZE


def show_wires(settings: "RaymarchScene") -> None:
    """Brings a scene's empties in step with its switch, also those that came from another file."""
    shown = settings.show_wires
    for empty in settings.id_data.objects:
        if empty.type == "EMPTY" and _settings_of(empty).role != "NONE":
            show_wire(empty, shown)
