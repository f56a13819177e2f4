"""Gives objects without a material one that looks the same, so that it can emit the rings.

An object that cannot take one safely keeps its empty slots, and gets its rings from the layer.
"""

from typing import cast

import bpy
from bpy.types import Material, Mesh, NodesModifier, Object

from ... import compat
from ...scene.access import default_value, present
from ...scene.materials.receivers import is_saved_with_file
from ..renders import edits

_SHADED = {"MESH", "CURVE", "SURFACE", "FONT", "META", "CURVES", "POINTCLOUD"}
_PHYSICS = {"CLOTH", "SOFT_BODY", "COLLISION", "DYNAMIC_PAINT", "FLUID"}
_COMPARE_MATERIALS = {"MATERIAL_SELECTION", "REPLACE_MATERIAL"}  # types of geometry node


def fill_empty_slots(engine: str, *, is_for_bake: bool = False) -> None:
    if _nodes_look_for_empty_slots():
        return
    spared = {item.data for item in bpy.data.objects if _is_simulated(item)}
    filler = _default_material(engine)
    for item in bpy.data.objects:
        if item.type not in _SHADED or item.data in spared:
            continue
        if is_for_bake and not (is_saved_with_file(item) and is_saved_with_file(present(item.data))):
            continue
        if not item.material_slots:
            edits.add_slot(cast(Mesh, item.data), filler)
        for slot in item.material_slots:
            if not slot.material and not slot.is_property_readonly("material"):
                slot.material = filler


def _nodes_look_for_empty_slots() -> bool:
    """Such nodes would no longer find them, and so make other geometry."""
    nodes = (node for tree in bpy.data.node_groups if tree.type == "GEOMETRY" for node in tree.nodes)
    sought = (
        next(socket for socket in node.inputs if socket.type == "MATERIAL")
        for node in nodes
        if node.type in _COMPARE_MATERIALS
    )
    return any(socket.is_linked or not default_value(socket) for socket in sought)


def _is_simulated(item: Object) -> bool:
    """Any edit resets the simulations that an object takes part in."""
    has_particles = any(
        present(system.settings).type != "HAIR" or system.use_hair_dynamics for system in item.particle_systems
    )
    has_physics = any(own.type in _PHYSICS or (isinstance(own, NodesModifier) and own.bakes) for own in item.modifiers)
    return bool(has_particles or has_physics or item.rigid_body)


def _default_material(engine: str) -> Material:
    material = edits.add_shading(bpy.data.materials.new("Default Surface"))
    tree = compat.ensure_node_tree(material)
    if engine == "CYCLES" and compat.CYCLES_DEFAULT_IS_DIFFUSE:
        diffuse = tree.nodes.new("ShaderNodeBsdfDiffuse")
        tree.links.new(diffuse.outputs[0], present(tree.get_output_node("ALL")).inputs["Surface"])
    return material
