"""Works out how dense a volume shader is, so that the rings glow only where there is fog or smoke."""

from functools import partial

from bpy.types import Depsgraph, FluidModifier, Material, Node, NodeTree, Object

from ...scene.access import default_value, narrowed, original_of, present
from ..nodes.formulas import nodes_out
from .shares import Leaves, Share, amount_of


def density_leaves(*, has_grids: bool) -> Leaves:
    """A Principled Volume multiplies its density by a grid, but only on an object that has grids."""
    return {
        "VOLUME_ABSORPTION": _own_density,
        "VOLUME_SCATTER": _own_density,
        "VOLUME_COEFFICIENTS": _sum_of_coefficients,
        "PRINCIPLED_VOLUME": partial(_principled_density, has_grids=has_grids),
    }


def materials_on_grids(depsgraph: Depsgraph) -> set[Material]:
    """Returns the materials of volume objects and smoke domains."""
    found = set()
    for instance in depsgraph.object_instances:
        if _has_grids(item := present(instance.object)):
            found |= {original_of(slot.material) for slot in item.material_slots if slot.material}
    return found


def _has_grids(item: Object) -> bool:
    fluids = (own for own in item.modifiers if isinstance(own, FluidModifier) and own.fluid_type == "DOMAIN")
    return item.type == "VOLUME" or any(present(own.domain_settings).domain_type == "GAS" for own in fluids)


def _own_density(node: Node) -> Share:
    return amount_of(node.inputs["Density"])


def _sum_of_coefficients(node: Node) -> Share:
    return amount_of(node.inputs["Absorption Coefficients"]) + amount_of(node.inputs["Scatter Coefficients"])


def _principled_density(node: Node, *, has_grids: bool) -> Share:
    grid = default_value(node.inputs["Density Attribute"])
    if not (has_grids and grid):
        return _own_density(node)
    attribute = nodes_out(narrowed(node.id_data, NodeTree), "ShaderNodeAttribute", attribute_name=grid)[2]
    return attribute * _own_density(node)
