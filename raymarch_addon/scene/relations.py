"""Finds which objects have a role, and how they belong together."""

from collections.abc import Iterator

import bpy
from bpy.types import ID, Collection, Material, NodeTree, Object, ParticleSettings, Scene

from ..core.shapes.catalog import SHAPE_NAMED
from ..core.shapes.order import OrderEntry, in_order
from ..core.sonar.forms import form_of
from .access import original_of
from .properties.settings import role_of, settings_of
from .properties.shape import RaymarchShape

WITHOUT_SURFACE = {"EMPTY", "LIGHT", "CAMERA", "ARMATURE"}  # types of object


def file_has_roles() -> bool:
    return any(role_of(candidate) != "NONE" for candidate in bpy.data.objects)


def has_effect(scene: Scene) -> bool:
    """Says whether the scene has an emitter or a shape."""
    return any(role_of(item) in {"EMITTER", "SHAPE"} for item in scene.objects)


def ancestors(item: Object) -> Iterator[Object]:
    above = item.parent
    while above:
        yield above
        above = above.parent


def group_of(member: Object) -> Object | None:
    """Returns the nearest group above an object, or None."""
    return next((above for above in ancestors(member) if role_of(above) == "GROUP"), None)


def sources_of(sdf: RaymarchShape) -> list[Object]:
    """Returns the objects that a shape points at: its source, or the curves of a logo."""
    if sdf.source_collection and sdf.shape == "EXTRUSION":
        curves = original_of(sdf.source_collection).all_objects
        return [item for item in curves if item.type in SHAPE_NAMED[sdf.shape].sources]
    return [sdf.source] if sdf.source else []


def can_wear_source(sdf: RaymarchShape) -> bool:
    return sdf.shape == "EXTRUSION" or (sdf.shape == "MESH" and not sdf.keep_source)


def worn_source_material(sdf: RaymarchShape) -> Material | None:
    """Returns the first material that a shape takes from its sources in place of its own colour."""
    sources = sources_of(sdf) if sdf.use_source_look and can_wear_source(sdf) else []
    return next((slot.material for source in sources for slot in source.material_slots if slot.material), None)


def has_nodes(item: Object) -> bool:
    return any(modifier.type == "NODES" for modifier in item.modifiers)


def makes_instances(item: Object) -> bool:
    return item.is_instancer or has_nodes(item)


def instancers_of(sources: list[Object]) -> set[Object]:
    """Returns the objects that may instance any of these, through nested collections, node trees and particles."""
    carriers = Collection | NodeTree | ParticleSettings
    found: set[ID] = set()
    newest: set[ID] = set(sources)
    while newest:
        users = set().union(*bpy.data.user_map(subset=list(newest)).values())
        users |= {item.parent for item in newest if isinstance(item, Object) and item.parent}
        newest = {
            user
            for user in users - found
            if isinstance(user, carriers) or (isinstance(user, Object) and makes_instances(user))
        }
        found |= newest
    return {user for user in found if isinstance(user, Object)}


def is_used_by(block: ID, scene: Scene) -> bool:
    """Tells whether the scene refers to this data-block, through any chain of others."""
    users, found, newest = bpy.data.user_map(), set[ID](), {block}
    while newest:
        newest = set().union(*(users[own] for own in newest)) - found
        found |= newest
    return scene in found


def order_entry(operand: Object) -> OrderEntry:
    return OrderEntry(settings_of(operand).sdf.order, operand.name, (), group_of(operand), operand, operand)


def operands_in_order(scene: Scene) -> list[Object]:
    """Returns the scene's shapes and groups in their order of operation, every group before its members."""
    entries = [order_entry(item) for item in scene.objects if role_of(item) in {"SHAPE", "GROUP"}]
    # A member whose group is in another scene is listed at the top level.
    listed = {entry.key for entry in entries}
    entries = [entry if entry.group in listed else entry._replace(group=None) for entry in entries]
    return [entry.item for _, entry in in_order(entries)]


def look_owner(emitter: Object) -> Object:
    """Returns the emitter whose look this one shows. If the links form a cycle, they are followed once round."""
    chain = [emitter]
    while (source := settings_of(chain[-1]).sonar.look_from) and source not in chain:
        chain.append(source)
    return chain[-1]


def speed_setting(owner: Object) -> str:
    return "sweep_speed" if form_of(settings_of(owner).sonar).is_turning else "speed"
