"""Gives a source a last modifier for as long as its shape needs one to see what Geometry Nodes make.

Blender lists no instances for a hidden object. Before 4.5 it lists no point cloud either.
"""

from itertools import pairwise

import bpy
from bpy.types import GeometryNodeGroup, GeometryNodeTree, Node, NodesModifier, NodeTree, Object

from .. import compat
from ..scene.access import add_group_socket, narrowed, set_default_value
from ..scene.properties.settings import role_of, settings_of

_MARK = "raymarch_serves_shape"  # on a node group: the kind of shape
_NAMES = {"MESH": "Realize for Shape", "POINTS": "Vertices for Shape"}
_INSTANCING_NODES = {
    "GeometryNodeCollectionInfo",
    "GeometryNodeGeometryToInstance",
    "GeometryNodeImportOBJ",
    "GeometryNodeInstanceOnPoints",
    "GeometryNodeObjectInfo",
    "GeometryNodeSplitToInstances",
    "GeometryNodeStringToCurves",
}


def update_source_modifiers() -> None:
    """Adds the modifier to each source that needs it, and takes it from all other objects."""
    if not bpy.data.node_groups:
        return
    shapes = (settings_of(item).sdf for item in bpy.data.objects if item.users and role_of(item) == "SHAPE")
    wanted = {sdf.source: sdf.shape for sdf in shapes if sdf.source and _needs_modifier(sdf.source, sdf.shape)}
    is_in_use = any(tree.users and tree.get(_MARK) for tree in bpy.data.node_groups)
    for item in (item for item in (bpy.data.objects if is_in_use else wanted) if not item.library):
        kind = wanted.get(item)
        for modifier in [own for own in _node_modifiers(item) if _served_by(own) not in {None, kind}]:
            item.modifiers.remove(modifier)
        if kind and not any(map(_served_by, _node_modifiers(item))):
            modifier = narrowed(item.modifiers.new(_NAMES[kind], "NODES"), NodesModifier)
            modifier.node_group, modifier.use_pin_to_last = _group_for(kind), True


def _needs_modifier(source: Object, kind: str) -> bool:
    trees = [own.node_group for own in _node_modifiers(source) if not _served_by(own)]
    if kind == "POINTS":
        return bool(trees) and source.type == "MESH" and not compat.READS_HIDDEN_POINT_CLOUDS
    return kind == "MESH" and any(map(_may_instance, trees))


def _node_modifiers(item: Object) -> list[NodesModifier]:
    return [own for own in item.modifiers if isinstance(own, NodesModifier)]


def _served_by(modifier: NodesModifier) -> str | None:
    return modifier.node_group.get(_MARK) if modifier.node_group else None


def _may_instance(tree: NodeTree | None) -> bool:
    """Looks at the nodes, since the instances may be there on other frames only."""
    return tree is not None and any(
        _may_instance(node.node_tree) if isinstance(node, GeometryNodeGroup) else node.bl_idname in _INSTANCING_NODES
        for node in tree.nodes
    )


def _group_for(kind: str) -> NodeTree:
    if known := next((tree for tree in bpy.data.node_groups if tree.get(_MARK) == kind), None):
        return known
    tree = narrowed(bpy.data.node_groups.new(_NAMES[kind], "GeometryNodeTree"), GeometryNodeTree)
    tree[_MARK], tree.is_modifier = kind, True
    add_group_socket(tree, "Geometry", "INPUT", "NodeSocketGeometry")
    add_group_socket(tree, "Geometry", "OUTPUT", "NodeSocketGeometry")
    start, end = map(tree.nodes.new, ("NodeGroupInput", "NodeGroupOutput"))
    steps = [tree.nodes.new("GeometryNodeRealizeInstances")] if kind == "MESH" else _points_to_vertices(tree, start)
    for earlier, later in pairwise((start, *steps, end)):
        later.location.x = earlier.location.x + 200
        tree.links.new(earlier.outputs[0], [own for own in later.inputs if own.type == "GEOMETRY"][-1])
    return tree


def _points_to_vertices(tree: NodeTree, start: Node) -> list[Node]:
    """Returns the nodes that the geometry must pass through, with their other inputs linked."""
    store, size, switch = "GeometryNodeStoreNamedAttribute", "GeometryNodeAttributeDomainSize", "GeometryNodeSwitch"
    steps = [tree.nodes.new(kind) for kind in (store, "GeometryNodePointsToVertices", store, switch)]
    # The conversion drops the radius, which therefore crosses under another name.
    for node, names in ((steps[0], ("radius", "point_radius")), (steps[2], ("point_radius", "radius"))):
        reader = tree.nodes.new("GeometryNodeInputNamedAttribute")
        set_default_value(reader.inputs["Name"], names[0])
        set_default_value(node.inputs["Name"], names[1])
        tree.links.new(reader.outputs[0], node.inputs["Value"])
    # Without a point cloud, the mesh's own vertices stay.
    count = tree.nodes.new(size)
    tree.links.new(steps[1].outputs[0], count.inputs[0])
    tree.links.new(count.outputs[0], steps[3].inputs["Switch"])
    tree.links.new(start.outputs[0], steps[3].inputs["False"])
    return steps
