"""Which objects have a role, and how they belong together."""

from collections.abc import Iterator
from typing import Any

import bpy

from ..core.shapes.order import OrderEntry, in_order
from ..core.sonar.forms import form_of
from .properties.settings import role_of, settings_of

WITHOUT_SURFACE = {"EMPTY", "LIGHT", "CAMERA", "ARMATURE"}  # types of object


def file_has_roles() -> bool:
    return any(role_of(candidate) != "NONE" for candidate in bpy.data.objects)


def ancestors(item: Any) -> Iterator[Any]:
    while item := item.parent:
        yield item


def group_of(member: Any) -> Any:
    """The nearest group above an object, or None."""
    return next((above for above in ancestors(member) if role_of(above) == "GROUP"), None)


def has_nodes(item: Any) -> bool:
    return any(modifier.type == "NODES" for modifier in item.modifiers)


def makes_instances(item: Any) -> bool:
    return item.is_instancer or has_nodes(item)


def instancers_of(sources: list[Any]) -> set[Any]:
    """The objects that may instance any of these, through any depth of collections, node trees and particles."""
    carriers = bpy.types.Collection | bpy.types.NodeTree | bpy.types.ParticleSettings
    found: set[Any] = set()
    newest = set(sources)
    while newest:
        users = set().union(*bpy.data.user_map(subset=list(newest)).values())
        users |= {item.parent for item in newest if isinstance(item, bpy.types.Object) and item.parent}
        newest = {
            user
            for user in users - found
            if isinstance(user, carriers) or (isinstance(user, bpy.types.Object) and makes_instances(user))
        }
        found |= newest
    return {user for user in found if isinstance(user, bpy.types.Object)}


def is_used_by(block: Any, scene: Any) -> bool:
    """Whether the scene refers to this data-block, through any chain of others."""
    users, found, newest = bpy.data.user_map(), set[Any](), {block}
    while newest:
        newest = set().union(*(users[own] for own in newest)) - found
        found |= newest
    return scene in found


def order_entry(operand: Any) -> OrderEntry:
    return OrderEntry(settings_of(operand).sdf.order, operand.name, (), group_of(operand), operand, operand)


def operands_in_order(scene: Any) -> list[Any]:
    """The scene's shapes and groups in their order of operation, every group before its members."""
    entries = [order_entry(item) for item in scene.objects if role_of(item) in {"SHAPE", "GROUP"}]
    # A member whose group is in another scene is listed at the top level.
    present = {entry.key for entry in entries}
    entries = [entry if entry.group in present else entry._replace(group=None) for entry in entries]
    return [entry.item for _, entry in in_order(entries)]


def look_owner(emitter: Any) -> Any:
    """The emitter whose look this one shows. If the links form a cycle, the last one before it repeats."""
    chain = [emitter]
    while (source := settings_of(chain[-1]).sonar.look_from) and source not in chain:
        chain.append(source)
    return chain[-1]


def speed_setting(owner: Any) -> str:
    return "sweep_speed" if form_of(settings_of(owner).sonar).is_turning else "speed"
