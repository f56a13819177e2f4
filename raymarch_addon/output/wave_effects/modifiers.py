"""Adds the effects that are Geometry Nodes modifiers: the ripple, and new materials for what nodes make."""

from collections.abc import Mapping

from bpy.types import (
    Depsgraph,
    Material,
    Mesh,
    NodesModifier,
    NodeTree,
    NodeTreeInterfaceSocket,
    Object,
    SubsurfModifier,
)

from ... import compat
from ...scene.access import narrowed, present
from .groups import MATERIAL_SWAP, RIPPLE, effect_of, material_swap_group
from .node_references import user_modifiers
from .targets import Target

_LARGEST_RIPPLE_MESH = 250_000  # faces, after subdividing
_RIPPLE_EDGE = 0.05  # metres; a sixth of half a swell at the default spacing
_RIPPLE_DETAIL = "Ripple Detail"


def effect_modifiers(item: Object, effect: str) -> list[NodesModifier]:
    return [own for own in item.modifiers if isinstance(own, NodesModifier) and effect_of(own.node_group) == effect]


def ripple_levels(target: Target, depsgraph: Depsgraph) -> int:
    """Returns how often to subdivide a mesh, so that it has the vertices to follow a swell."""
    evaluated = target.item.evaluated_get(depsgraph)
    if not isinstance(evaluated.data, Mesh) or effect_modifiers(target.item, RIPPLE):
        return 0
    faces = evaluated.data.polygons
    volume_scale = abs(evaluated.matrix_world.determinant()) * target.placement.volume_scale
    area = sum(face.area for face in faces) * volume_scale ** (2 / 3)
    wanted = min(area / _RIPPLE_EDGE**2, _LARGEST_RIPPLE_MESH)
    levels = 0
    while faces and len(faces) * 4 ** (levels + 0.5) < wanted:
        levels += 1
    return levels


def add_ripple(target: Target, group: NodeTree, levels: int, height: float) -> None:
    """Adds the ripple's modifiers, or brings those of an earlier ripple up to date."""
    item = target.item
    if levels:
        subdivision = narrowed(item.modifiers.new(_RIPPLE_DETAIL, "SUBSURF"), SubsurfModifier)
        subdivision.subdivision_type, subdivision.levels, subdivision.render_levels = "SIMPLE", levels, levels
    modifier = next(iter(effect_modifiers(item, RIPPLE)), None) or _new_modifier(item, "Sonar Ripple")
    modifier.node_group = group
    for name, value in {"Height": height, "Placement": target.placement.empty}.items():
        socket = narrowed(present(group.interface).items_tree[name], NodeTreeInterfaceSocket)
        compat.set_modifier_input(modifier, socket.identifier, value)
    item.update_tag()


def remove_ripple(item: Object) -> None:
    if ripples := effect_modifiers(item, RIPPLE):
        details = [own for own in item.modifiers if own.type == "SUBSURF" and own.name.startswith(_RIPPLE_DETAIL)]
        for modifier in (*ripples, *details):
            item.modifiers.remove(modifier)


def add_material_swap(
    item: Object, replacements: Mapping[Material | None, Material], for_faceless: Material | None, *, before_nodes: bool
) -> None:
    """Adds a modifier that replaces materials, at any depth of instances. Instances stay instances."""
    modifier = _new_modifier(item, "Sonar Effect Materials")
    modifier.node_group = material_swap_group(replacements, for_faceless)
    if before_nodes and (nodes := user_modifiers(item)):
        item.modifiers.move(item.modifiers.find(modifier.name), item.modifiers.find(nodes[0].name))


def remove_material_swap(item: Object) -> None:
    for modifier in effect_modifiers(item, MATERIAL_SWAP):
        item.modifiers.remove(modifier)


def _new_modifier(item: Object, name: str) -> NodesModifier:
    return narrowed(item.modifiers.new(name, "NODES"), NodesModifier)
