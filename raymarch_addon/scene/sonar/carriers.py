"""Finds the character that carries an emitter."""

import bpy
from bpy.types import ArmatureModifier, Object

from ..relations import ancestors


def rig_of(emitter: Object) -> Object | None:
    """Returns the nearest armature that moves an emitter, as a parent or through a constraint, or None."""
    for item in (emitter, *ancestors(emitter)):
        movers = (item, *(getattr(constraint, "target", None) for constraint in item.constraints))
        if rig := next((mover for mover in movers if mover and mover.type == "ARMATURE"), None):
            return rig
    return None


def carried_by(rig: Object) -> list[Object]:
    """Returns the objects under an armature, and those that it deforms."""
    deformed = [
        item
        for item in bpy.data.objects
        if any(isinstance(modifier, ArmatureModifier) and modifier.object == rig for modifier in item.modifiers)
    ]
    return [*rig.children_recursive, *deformed]
