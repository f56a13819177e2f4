"""Tells whether an object's geometry may differ between frames. In doubt, it may."""

from collections.abc import Iterator

from bpy.types import (
    ID,
    Collection,
    Image,
    Material,
    Modifier,
    NodesModifier,
    NodeTree,
    NodeTreeInterfaceSocket,
    Object,
    ParticleSystemModifier,
    bpy_struct,
)

from .. import compat
from .access import present
from .animation import animated_paths, can_move

_STEADY_MODIFIERS = {
    *("ARRAY", "BEVEL", "BOOLEAN", "COLLISION", "DECIMATE", "DISPLACE", "EDGE_SPLIT", "MASK", "MIRROR", "MULTIRES"),
    *("NODES", "REMESH", "SCREW", "SIMPLE_DEFORM", "SKIN", "SMOOTH", "SOLIDIFY", "SUBSURF", "TRIANGULATE"),
    *("WEIGHTED_NORMAL", "WELD", "WIREFRAME"),
}
_TIMED_NODES = {
    *("GeometryNodeBake", "GeometryNodeInputActiveCamera", "GeometryNodeInputSceneTime"),
    *("GeometryNodeSelfObject", "GeometryNodeSimulationOutput"),
}
_VISIBILITY = {"hide_render", "hide_viewport"}


def can_deform(original: Object) -> bool:
    """Covers whatever the object instances, too."""
    inputs = _inputs_of(original)
    others = [block for block in inputs if isinstance(block, Object) and block != original]
    # A modifier reads another object relative to its own.
    is_read = any(isinstance(block, Object | Collection) for own in original.modifiers for block in _inputs_of(own))
    return (
        any(map(_changes_by_itself, {original, *inputs}))
        or any(can_move(other) for other in others)
        or (is_read and can_move(original))
    )


def keeps_its_form(original: Object) -> bool:
    """Says whether it is there on every frame, and at most moves as a whole."""
    return _VISIBILITY.isdisjoint(animated_paths(original)) and not can_deform(original)


def _changes_by_itself(block: ID) -> bool:
    if isinstance(block, Object):
        is_keyed = any(path.startswith(("modifiers", "particle_systems")) for path in animated_paths(block))
        return is_keyed or block.type == "META" or not all(map(_is_steady, block.modifiers))
    if isinstance(block, NodeTree) and any(node.bl_idname in _TIMED_NODES for node in block.nodes):
        return True
    if isinstance(block, Image):
        return block.source in {"SEQUENCE", "MOVIE"}
    return bool(getattr(block, "animation_data", None))


def _is_steady(modifier: Modifier) -> bool:
    if isinstance(modifier, ParticleSystemModifier):
        system = modifier.particle_system
        return present(system.settings).type == "HAIR" and not system.use_hair_dynamics
    return modifier.type in _STEADY_MODIFIERS


def _inputs_of(start: Object | Modifier) -> set[ID]:
    """Returns the data-blocks that its geometry is made from, at any depth."""
    found: set[ID] = set()
    waiting: list[bpy_struct] = [start]
    while waiting:
        new = {own for own in _read_by(waiting.pop()) if isinstance(own, ID) and not isinstance(own, Material)} - found
        found |= new
        waiting += new
    return found


def _read_by(reader: bpy_struct) -> Iterator[object]:
    if isinstance(reader, Object):
        yield from (reader.data, reader.instance_collection, *(own.settings for own in reader.particle_systems))
        yield from reader.children if reader.instance_type in {"VERTS", "FACES"} else ()
        yield from (block for modifier in reader.modifiers for block in _read_by(modifier))
    elif isinstance(reader, Collection):
        yield from reader.all_objects
    elif isinstance(reader, NodeTree):
        for node in reader.nodes:
            yield from (getattr(node, name, None) for name in ("node_tree", "object", "collection", "image"))
            yield from (getattr(socket, "default_value", None) for socket in node.inputs)
    else:
        pointers = (own.identifier for own in reader.bl_rna.properties if own.type == "POINTER")
        yield from (getattr(reader, name) for name in pointers if name not in ID.bl_rna.properties)
    if isinstance(reader, NodesModifier) and reader.node_group:
        for socket in present(reader.node_group.interface).items_tree:
            if (
                isinstance(socket, NodeTreeInterfaceSocket)
                and socket.in_out == "INPUT"
                and hasattr(socket, "default_value")
            ):
                yield compat.modifier_input(reader, socket.identifier)
