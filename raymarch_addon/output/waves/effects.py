"""Puts ready-made effects on objects: a shader group before each material's output, or a modifier."""

from collections.abc import Iterable
from typing import Any

import bpy

from ... import compat
from ...core.problems import RaymarchError
from ..nodes.formulas import GEOMETRY, SHADER
from .effect_groups import EFFECT, ripple_group, shader_group

_LARGEST_RIPPLE_MESH = 250_000  # faces, after subdividing
_RIPPLE_EDGE = 0.05  # metres; a sixth of half a swell at the default spacing


def check_editable(objects: Iterable[Any], effect: str) -> None:
    for item in objects:
        if item.library or (item.override_library and item.override_library.is_system_override):
            raise RaymarchError(f"{item.name} is linked from another file; make a library override of it first")
        if effect == "RIPPLE" and item.type != "MESH":
            raise RaymarchError(f"{item.name} is not a mesh, and only meshes ripple")
        if not item.material_slots and effect != "RIPPLE" and item.data.library:
            raise RaymarchError(f"{item.name} has no material, and its data is linked from another file")


def add_effect(objects: list[Any], effect: str, waves: dict[str, Any]) -> None:
    if effect == "RIPPLE":
        group = ripple_group(waves[GEOMETRY])
        for item in objects:
            _add_ripple(item, group)
    else:
        group = shader_group(effect, waves[SHADER])
        for material in _own_materials(objects):
            _wrap_surface(material, group)


def _own_materials(objects: list[Any]) -> list[Any]:
    """Their materials. One that other objects wear too, or that is linked, gives way to a copy."""
    others = set(bpy.data.objects) - set(objects)
    shared = {slot.material for item in others for slot in item.material_slots}
    shared_data = {item.data for item in others}
    own: dict[Any, Any] = {}
    for item in objects:
        if not item.material_slots:
            item.data.materials.append(None)
        for slot in item.material_slots:
            material = slot.material
            if material in own.values():
                continue
            if material not in own:
                own[material] = _editable(material, is_shared=material in shared)
            if own[material] != material:
                if item.data in shared_data or item.data.library:
                    slot.link = "OBJECT"
                slot.material = own[material]
    return list(own.values())


def _editable(material: Any, *, is_shared: bool) -> Any:
    if not material:
        return bpy.data.materials.new("Material")
    return material.copy() if is_shared or material.library or material.override_library else material


def _wrap_surface(material: Any, group: Any) -> None:
    """An earlier effect gives way to this one."""
    had_nodes = compat.node_tree_of(material)
    tree: Any = compat.ensure_node_tree(material)
    for node in tree.nodes if not had_nodes else ():
        if node.type == "BSDF_PRINCIPLED":
            node.inputs["Base Color"].default_value = material.diffuse_color
    material.use_transparent_shadow = True
    for output in set(filter(None, map(tree.get_output_node, ("CYCLES", "EEVEE")))):
        surface = output.inputs["Surface"]
        if not surface.is_linked:
            continue
        source = surface.links[0].from_socket
        if source.node.type == "GROUP" and source.node.node_tree and EFFECT in source.node.node_tree:
            source.node.node_tree = group
            continue
        node = tree.nodes.new("ShaderNodeGroup")
        node.node_tree, node.parent, node.location, node.width = group, output.parent, output.location, 200
        output.location.x += node.width + 60
        tree.links.new(source, node.inputs["Shader"])
        tree.links.new(node.outputs["Shader"], surface)


def _add_ripple(item: Any, group: Any) -> None:
    if any(modifier.type == "NODES" and modifier.node_group == group for modifier in item.modifiers):
        return
    if levels := _levels_needed(item):
        subdivision = item.modifiers.new("Ripple Detail", "SUBSURF")
        subdivision.subdivision_type, subdivision.levels, subdivision.render_levels = "SIMPLE", levels, levels
    item.modifiers.new("Sonar Ripple", "NODES").node_group = group


def _levels_needed(item: Any) -> int:
    """How often to subdivide it, so that it has the vertices to follow a swell."""
    evaluated = item.evaluated_get(bpy.context.evaluated_depsgraph_get())
    faces = evaluated.data.polygons
    area = sum(face.area for face in faces) * abs(evaluated.matrix_world.determinant()) ** (2 / 3)
    wanted = min(area / _RIPPLE_EDGE**2, _LARGEST_RIPPLE_MESH)
    levels = 0
    while faces and len(faces) * 4 ** (levels + 0.5) < wanted:
        levels += 1
    return levels
