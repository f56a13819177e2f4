"""Finds the character that carries an emitter."""

from typing import Any

import bpy

from ..relations import ancestors


def rig_of(emitter: Any) -> Any:
    """The nearest armature that moves it, as a parent or through a constraint, or None."""
    for item in (emitter, *ancestors(emitter)):
        movers = (item, *(getattr(constraint, "target", None) for constraint in item.constraints))
        if rig := next((mover for mover in movers if mover and mover.type == "ARMATURE"), None):
            return rig
    return None


def carried_by(rig: Any) -> list[Any]:
    """The objects under an armature, and those that it deforms."""
    objects: Any = bpy.data.objects
    deformed = [
        item
        for item in objects
        if any(modifier.type == "ARMATURE" and modifier.object == rig for modifier in item.modifiers)
    ]
    return [*rig.children_recursive, *deformed]
