"""Lets a Mesh shape see the instances that its source's Geometry Nodes make.

Blender lists no instances for a hidden object, so a last modifier realizes them for as long as the shape needs it.
"""

from itertools import pairwise

import bpy
from bpy.types import GeometryNodeGroup, GeometryNodeTree, NodesModifier, NodeTree, Object

from ..scene.access import add_group_socket, has_mark, narrowed
from ..scene.properties.settings import role_of, settings_of

_NAME = "Realize for Shape"
_MARK = "raymarch_realizes_source"
_INSTANCING_NODES = {
    "GeometryNodeCollectionInfo",
    "GeometryNodeGeometryToInstance",
    "GeometryNodeImportOBJ",
    "GeometryNodeInstanceOnPoints",
    "GeometryNodeObjectInfo",
    "GeometryNodeSplitToInstances",
    "GeometryNodeStringToCurves",
}


def realize_sources() -> None:
    """Gives the modifier to each Mesh shape's source that can have instances, and takes it from all other objects."""
    if not bpy.data.node_groups:
        return
    shapes = (settings_of(item).sdf for item in bpy.data.objects if item.users and role_of(item) == "SHAPE")
    sources = {sdf.source for sdf in shapes if sdf.shape == "MESH" and sdf.source}
    for source in sources:
        _realize(source)
    if any(tree.users and has_mark(tree, _MARK) for tree in bpy.data.node_groups):
        for item in (item for item in bpy.data.objects if item not in sources and not item.library):
            for modifier in filter(_is_ours, _node_modifiers(item)):
                item.modifiers.remove(modifier)


def _realize(source: Object) -> None:
    modifiers = _node_modifiers(source)
    if source.library or any(map(_is_ours, modifiers)):
        return
    if any(_may_instance(own.node_group) for own in modifiers):
        modifier = narrowed(source.modifiers.new(_NAME, "NODES"), NodesModifier)
        modifier.node_group, modifier.use_pin_to_last = _group(), True


def _node_modifiers(item: Object) -> list[NodesModifier]:
    return [own for own in item.modifiers if isinstance(own, NodesModifier)]


def _is_ours(modifier: NodesModifier) -> bool:
    return modifier.node_group is not None and has_mark(modifier.node_group, _MARK)


def _may_instance(tree: NodeTree | None) -> bool:
    """Looks at the nodes, since the instances may be there on other frames only."""
    return tree is not None and any(
        _may_instance(node.node_tree) if isinstance(node, GeometryNodeGroup) else node.bl_idname in _INSTANCING_NODES
        for node in tree.nodes
    )


def _group() -> NodeTree:
    if known := next((tree for tree in bpy.data.node_groups if has_mark(tree, _MARK)), None):
        return known
    tree = narrowed(bpy.data.node_groups.new(_NAME, "GeometryNodeTree"), GeometryNodeTree)
    tree[_MARK] = tree.is_modifier = True
    add_group_socket(tree, "Geometry", "INPUT", "NodeSocketGeometry")
    add_group_socket(tree, "Geometry", "OUTPUT", "NodeSocketGeometry")
    nodes = [tree.nodes.new(kind) for kind in ("NodeGroupInput", "GeometryNodeRealizeInstances", "NodeGroupOutput")]
    for earlier, later in pairwise(nodes):
        later.location.x = earlier.location.x + 200
        tree.links.new(earlier.outputs[0], later.inputs[0])
    return tree
