"""Fills the tables of nodes and materials that the GPU's interpreter reads (shaders/shapes/field/program.glsl)."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Array, axes_of
from ..texels import Layout, packed
from .bounds import DEFORMATION, Bounds
from .catalog import ALL_SHAPES, SPHERE
from .modifiers import COMMON_MODIFIERS, RARE_MODIFIERS, Modifier
from .operands import (
    MELT_VALUES,
    take,
)
from .placement import Placement


def _fields_of(modifiers: Sequence[Modifier]) -> list[str]:
    return [f"float {name}" for modifier in modifiers for name in modifier.node_fields]


# Fetching texels takes much of a ray's time. A sphere needs the first two, and a plain shape the first five.
NODE = Layout(
    "node",
    "vec3 centre, float radius",  # a shape's size along x, or the radius within which a group is warped
    "vec3 axis_x, float blend",  # the axes map an offset from the centre into its own space
    "vec3 axis_y, float size_y",
    "vec3 axis_z, float size_z",
    "vec2 parameters, float rounding, int shape",
    "int operation, int joint, float influence, float detail",  # cells much smaller than `detail` prune no better
    "float distance_scale, float shell, float erosion, float warp_stretch",
    *packed(_fields_of(COMMON_MODIFIERS)),
    *packed([*_fields_of(RARE_MODIFIERS), "int folds"]),
    "float relief, float steps, float color_blend, bool has_color_blend",
    *packed(["int melt_part", *(f"float {name}" for name in MELT_VALUES), "int endless_axes"]),
)
MATERIAL = Layout(
    "material",
    "vec3 color, float reflectivity",
    "float roughness, float metallic, float emission, float density",
    "float transmission, float ior, bool selected, int links",
    "bool has_point_colors, bool inherits_material, int texturing",
    "float swirl, float swirl_size",
)


def node_table(operands: Array, placement: Placement, bounds: Bounds, origin: Array) -> Array:
    nodes = NODE.zeros(len(operands))
    nodes["centre"], nodes["radius"] = placement.centre - origin, placement.size[:, 0]
    nodes["blend"] = bounds.blend
    nodes["detail"] = bounds.detail
    nodes["operation"], nodes["joint"] = operands["operation"], operands["blend_type"]
    nodes["relief"], nodes["steps"] = bounds.relief, operands["steps"]
    nodes["color_blend"], nodes["has_color_blend"] = bounds.color_blend, operands["use_color_blend"]
    for index, axis in enumerate("xyz"):
        nodes[f"axis_{axis}"] = placement.to_local[:, index]
    nodes["size_y"], nodes["size_z"] = placement.size[:, 1], placement.size[:, 2]
    for number in np.flatnonzero(np.bincount(operands["shape"])):
        for slot, name in enumerate(ALL_SHAPES[number].parameters):
            np.copyto(nodes["parameters"][:, slot], operands[name], where=operands["shape"] == number)
    nodes["shape"] = operands["shape"]
    nodes["rounding"] = operands["rounding"] * operands["inherited_scale"]
    nodes["shell"] = operands["shell"] * operands["inherited_scale"]
    nodes["distance_scale"] = placement.distance_scale
    nodes["erosion"], nodes["influence"] = bounds.erosion - operands["dilation"], bounds.influence

    groups = np.flatnonzero(operands["is_group"])
    nodes["shape"][groups] = SPHERE  # whatever the setting of a group's empty says
    nodes["radius"][groups] = bounds.warp_radius[groups]
    nodes["distance_scale"][groups] = 1 / bounds.lipschitz[groups]
    nodes["warp_stretch"][groups] = bounds.warp_stretch[groups]
    if (deformed := np.flatnonzero(bounds.is_deformed)).size:
        for name in DEFORMATION.names or ():
            nodes[name][deformed] = bounds.deformation[name][deformed]
        axes = _deformation_axes(take(operands, deformed))
        is_lattice = operands["endless_axes"][deformed] != 0
        axes[is_lattice] = np.linalg.pinv(operands["matrix"][deformed[is_lattice], :3, :3])
        for index, axis in enumerate("xyz"):
            nodes[f"axis_{axis}"][deformed] = axes[:, index]
    return nodes


def _deformation_axes(groups: Array) -> Array:
    """Returns rows of x, y and z, where the GPU twists about z and bends towards x.

    A fold keeps the group's own axes.
    """
    is_fold = groups["folds"] != 0
    columns = (np.where(is_fold, 2, groups["deform_axis"])[:, None] + np.arange(1, 4)) % 3
    x, y, z = axes_of(np.take_along_axis(groups["matrix"], columns[:, None], axis=2)).swapaxes(0, 1)
    angles = np.where(is_fold, 0, groups["bend_direction"])[:, None]
    return np.stack([np.cos(angles) * x + np.sin(angles) * y, np.cos(angles) * y - np.sin(angles) * x, z], axis=1)


def material_table(operands: Array) -> Array:
    materials = MATERIAL.zeros(len(operands))
    for name in MATERIAL.dtype.names or ():
        materials[name] = operands[name]
    return materials
