"""Finds and replaces the objects, collections and materials that an object's Geometry Nodes refer to.

An effect usually leaves the user's nodes alone, and replaces materials in a modifier after them. But that modifier
turns instanced objects into plain geometry. Where this would show, the nodes must instance copies instead.
"""

from collections.abc import Callable, Iterator

from bpy.types import (
    ID,
    Collection,
    GeometryNodeGroup,
    Material,
    NodesModifier,
    NodeTree,
    NodeTreeInterfaceSocket,
    Object,
    ParticleSettings,
    bpy_struct,
)
from idprop.types import IDPropertyArray

from ... import compat
from ...scene.access import array_values, present
from ...scene.properties.settings import role_of
from ...scene.properties.shape import RAY_VISIBILITY
from ...scene.relations import WITHOUT_SURFACE
from .copies import local_copy, source_of
from .groups import effect_of

_SOCKET_TYPES = {"OBJECT", "COLLECTION", "MATERIAL"}
_INPUT_TYPES = {"NodeSocketObject", "NodeSocketCollection", "NodeSocketMaterial"}
_NODE_PROPERTIES = ("node_tree", "object", "collection", "material")
_OBJECT_SETTINGS = ("pass_index", "is_holdout", "is_shadow_catcher", *RAY_VISIBILITY)


def user_modifiers(item: Object) -> list[NodesModifier]:
    """Returns the object's Geometry Nodes modifiers, except those of effects."""
    modifiers = (own for own in item.modifiers if isinstance(own, NodesModifier))
    return [own for own in modifiers if own.node_group and not effect_of(own.node_group)]


def adds_geometry_or_materials(item: Object) -> bool:
    """Says whether the object's nodes can output more than its own geometry in its own materials."""
    return any(_adds_geometry_or_materials(present(own.node_group)) for own in user_modifiers(item))


def _adds_geometry_or_materials(tree: NodeTree) -> bool:
    for node in tree.nodes:
        inputs, outputs = ({socket.type for socket in sockets} for sockets in (node.inputs, node.outputs))
        if "MATERIAL" in inputs or ("GEOMETRY" in outputs - inputs and node.type != "GROUP_INPUT"):
            return True
        if isinstance(node, GeometryNodeGroup) and node.node_tree and _adds_geometry_or_materials(node.node_tree):
            return True
    return False


def materials_of(item: Object) -> list[Material]:
    """Returns every material that the object's nodes could show, on any frame and in renders too."""
    found = (block for block in _reachable_from(item) if isinstance(block, Material))
    return sorted(found, key=lambda material: material.name_full)


def instances_special_objects(item: Object) -> bool:
    """Says whether the object's nodes read any object that would look different as plain geometry."""
    for block in _reachable_from(item):
        if isinstance(block, Object) and _has_own_look(block, item):
            return True
        if isinstance(block, Material) and _varies_by_instance(compat.node_tree_of(block)):
            return True
        if isinstance(block, Collection) and any(map(_is_hidden, (*block.objects, *block.children))):
            return True
    return False


def _varies_by_instance(tree: NodeTree | None) -> bool:
    """Object Info's Random depends on which object is instanced."""
    return tree is not None and any(
        node.outputs["Random"].is_linked
        if node.type == "OBJECT_INFO"
        else _varies_by_instance(getattr(node, "node_tree", None))
        for node in tree.nodes
    )


def _is_hidden(member: Object | Collection) -> bool:
    return member.hide_render or member.hide_viewport


def _has_own_look(source: Object, instancer: Object) -> bool:
    if source.type in WITHOUT_SURFACE:
        return role_of(source) != "NONE"
    return (
        source.type != "MESH"
        or bool(source.particle_systems)
        or any(slot.link == "OBJECT" for slot in source.material_slots)
        or array_values(source.color) != array_values(instancer.color)
        or any(getattr(source, name) != getattr(instancer, name) for name in _OBJECT_SETTINGS)
        or any(isinstance(value, float | IDPropertyArray) for value in source.values())  # a shader may read these
    )


def _reachable_from(item: Object) -> set[ID]:
    """Returns the object's materials, all that its nodes refer to, and all that those hold in turn."""
    found: set[ID] = {item}
    waiting: list[ID] = [item]
    while waiting:
        new = {block for block in _held_by(waiting.pop()) if isinstance(block, ID)} - found
        found |= new
        waiting += new
    return found - {item}


def _held_by(block: ID) -> Iterator[object]:
    if isinstance(block, Collection):
        yield from (*block.objects, *block.children)
    elif isinstance(block, NodeTree):
        yield from (getattr(holder, name) for holder, name in _references_in(block))
    elif isinstance(block, Object):
        yield from (slot.material for slot in block.material_slots)
        yield from getattr(block.data, "materials", ())
        yield block.instance_collection
        for modifier in block.modifiers:
            if isinstance(modifier, NodesModifier) and modifier.node_group:
                yield from (modifier.node_group, *_inputs_of(modifier).values())


def _references_in(tree: NodeTree) -> list[tuple[bpy_struct, str]]:
    """Returns the holder and the name of each property that can refer to something."""
    sockets = [socket for node in tree.nodes for socket in node.inputs if socket.type in _SOCKET_TYPES]
    properties = [(node, name) for node in tree.nodes for name in _NODE_PROPERTIES if hasattr(node, name)]
    return [*((socket, "default_value") for socket in sockets), *properties]


def _inputs_of(modifier: NodesModifier) -> dict[str, ID]:
    """Returns the objects, collections and materials that are set on a modifier, by their sockets' identifiers."""
    values = {
        socket.identifier: compat.modifier_input(modifier, socket.identifier)
        for socket in present(present(modifier.node_group).interface).items_tree
        if isinstance(socket, NodeTreeInterfaceSocket)
        and socket.in_out == "INPUT"
        and socket.socket_type in _INPUT_TYPES
    }
    return {identifier: value for identifier, value in values.items() if isinstance(value, ID)}


def replace_references(item: Object, replace: Callable[[ID], ID]) -> None:
    """Makes the object's nodes refer to replacements. A node group that would have to change gives way to a copy."""
    copies: dict[NodeTree, NodeTree] = {}
    for modifier in user_modifiers(item):
        _set_references(modifier, _with_replacements(present(modifier.node_group), replace, copies), replace)


def restore_references(item: Object) -> None:
    for modifier in user_modifiers(item):
        _set_references(modifier, source_of(present(modifier.node_group)), source_of)


def referred_to_by(block: ID) -> Iterator[object]:
    """Yields what a data-block instances or wears, apart from the groups of effects."""
    if isinstance(block, ParticleSettings):
        yield from (block.instance_object, block.instance_collection)
    elif isinstance(block, Object):
        for settings in (present(own.settings) for own in block.particle_systems):
            yield from (settings, *referred_to_by(settings))
    yield from (held for held in _held_by(block) if not (isinstance(held, NodeTree) and effect_of(held)))


def restore_references_in(tree: NodeTree) -> None:
    """Points a node group that is to stay back at the sources of its copies."""
    for holder, name in _references_in(tree):
        if (block := getattr(holder, name)) and source_of(block) != block:
            setattr(holder, name, source_of(block))


def _set_references(modifier: NodesModifier, tree: NodeTree, replace: Callable[[ID], ID]) -> None:
    inputs = _inputs_of(modifier)
    if modifier.node_group != tree:
        modifier.node_group = tree
    for identifier, value in inputs.items():
        compat.set_modifier_input(modifier, identifier, replace(value))
    present(modifier.id_data).update_tag()


def _with_replacements(tree: NodeTree, replace: Callable[[ID], ID], copies: dict[NodeTree, NodeTree]) -> NodeTree:
    if tree not in copies:
        old = [getattr(holder, name) for holder, name in _references_in(tree)]
        new = [
            _with_replacements(block, replace, copies) if isinstance(block, NodeTree) else block and replace(block)
            for block in old
        ]
        copies[tree] = tree if new == old else local_copy(tree)
        for (holder, name), block in zip(_references_in(copies[tree]), new, strict=True):
            if getattr(holder, name) != block:
                setattr(holder, name, block)
    return copies[tree]
