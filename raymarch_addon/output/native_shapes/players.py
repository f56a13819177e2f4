"""Makes the modifier that plays baked meshes without the add-on."""

from pathlib import Path

import bpy
from bpy.types import GeometryNodeBake, NodesModifier, NodeTree, Object, Scene

from ...scene.access import narrowed, new_node, present
from ..nodes.formulas import GEOMETRY, Value, finish_group, group_inputs, new_group, nodes_out
from .cache_files import Description, write_index
from .frames import time_scale

SLOT = "material_slot"  # on a baked mesh's faces; joining geometry renumbers `material_index`


def write_player_index(folder: Path, meshes: dict[int, Description], scene: Scene) -> None:
    """Lists each frame's mesh. Frames without one are empty."""
    tree = _player_nodes()  # the name under which a Bake node looks for its geometry differs between versions
    bake = next(node for node in tree.nodes if isinstance(node, GeometryNodeBake))
    item = present(bake.outputs)[0].identifier.removeprefix("Item_")
    bpy.data.node_groups.remove(tree)
    frames = range(scene.frame_start, scene.frame_end + 1)
    write_index(folder, item, {frame: meshes.get(frame) for frame in frames}, time_scale(scene))


def add_player(item: Object, directory: str) -> NodesModifier:
    """Adds a first modifier, which replaces the object's mesh with the baked one and keeps its materials."""
    modifier = narrowed(item.modifiers.new("Baked Shapes", "NODES"), NodesModifier)
    item.modifiers.move(len(item.modifiers) - 1, 0)
    modifier.node_group = _player_nodes()
    settings = modifier.bakes[0]
    settings.bake_mode, settings.use_custom_path, settings.directory = "ANIMATION", True, directory
    return modifier


def _player_nodes() -> NodeTree:
    tree = new_group("Baked Shapes", GEOMETRY, {"Geometry": "Geometry"}, {"Geometry": "Geometry"})
    bake = new_node(tree, GeometryNodeBake)
    bake.bake_items.clear()
    bake.bake_items.new("GEOMETRY", "Geometry")
    # Joining passes on the materials of the object's own mesh, provided that it has a vertex.
    index = nodes_out(tree, "GeometryNodeInputIndex")[0]
    one_vertex = _without(group_inputs(tree)["Geometry"], index > 0)
    join = present(tree.nodes.new("GeometryNodeJoinGeometry"))
    for geometry in (present(bake.outputs)[0], one_vertex.socket):
        tree.links.new(geometry, join.inputs[0])
    slot = nodes_out(tree, "GeometryNodeInputNamedAttribute", {"Name": SLOT}, data_type="INT")[0]
    inputs = {"Geometry": Value(join.outputs[0]), "Material Index": slot}
    assigned = nodes_out(tree, "GeometryNodeSetMaterialIndex", inputs)[0]
    face_count = nodes_out(tree, "GeometryNodeInputMeshVertexNeighbors")[1]
    return finish_group(tree, {"Geometry": _without(assigned, face_count < 1)})


def _without(geometry: Value, points: Value) -> Value:
    return nodes_out(geometry.tree, "GeometryNodeDeleteGeometry", {"Geometry": geometry, "Selection": points})[0]
