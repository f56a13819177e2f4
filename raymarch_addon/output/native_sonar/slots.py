"""Gives objects without a material one that looks the same, so that it can emit the rings."""

from typing import Any

import bpy

from ... import compat
from .marks import IN_NEW_SLOT, added

_SHADED = {"MESH", "CURVE", "SURFACE", "FONT", "META", "CURVES", "POINTCLOUD"}
_PHYSICS = {"CLOTH", "SOFT_BODY", "COLLISION", "DYNAMIC_PAINT", "FLUID"}


def fill_empty_slots(engine: str) -> None:
    """Any edit resets the simulations that an object takes part in. Those objects keep the layer's rings instead."""
    spared = {item.data for item in bpy.data.objects if _is_simulated(item)}
    for_empty, for_missing = _default_material(engine), _default_material(engine)
    for_missing[IN_NEW_SLOT] = True
    item: Any
    for item in bpy.data.objects:
        if item.type not in _SHADED or item.data in spared:
            continue
        if not item.material_slots:
            item.data.materials.append(for_missing)
        for slot in item.material_slots:
            if not slot.material:
                slot.material = for_empty


def _is_simulated(item: Any) -> bool:
    has_particles = any(system.settings.type != "HAIR" or system.use_hair_dynamics for system in item.particle_systems)
    has_physics = any(own.type in _PHYSICS or (own.type == "NODES" and own.bakes) for own in item.modifiers)
    return bool(has_particles or has_physics or item.rigid_body)


def _default_material(engine: str) -> Any:
    material: Any = added(bpy.data.materials.new("Default Surface"))
    tree = compat.ensure_node_tree(material)
    if engine == "CYCLES" and compat.CYCLES_DEFAULT_IS_DIFFUSE:
        diffuse = tree.nodes.new("ShaderNodeBsdfDiffuse")
        tree.links.new(diffuse.outputs[0], tree.get_output_node("ALL").inputs["Surface"])
    return material
