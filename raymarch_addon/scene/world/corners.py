"""Reads the mesh attributes that a material asks for, at each face corner."""

import numpy as np
from bpy.types import Mesh, Object

from ...core.arrays import Array
from ..access import original_of
from ..attributes import LAYOUTS, attribute
from ..materials.program import CornerAttribute
from ..values import column


def corner_values(mesh: Mesh, owner: Object, wanted: CornerAttribute) -> Array:
    """Returns four numbers for each corner. A missing attribute is black and opaque."""
    values = _read(mesh, owner, wanted)
    filled = np.tile(np.array((0, 0, 0, 1), "f4"), (len(mesh.loops), 1))
    if values is not None:
        filled[:, : 3 if values.ndim == 1 else values.shape[1]] = values.reshape(len(values), -1)
    return filled


def _read(mesh: Mesh, owner: Object, wanted: CornerAttribute) -> Array | None:
    kind, name = wanted
    if kind == "NORMAL":
        return column(mesh.corner_normals, "vector", "f4", 3)
    if kind == "FACE_NORMAL":
        return _on_corners(mesh, column(mesh.polygon_normals, "vector", "f4", 3), "FACE")
    if kind == "GENERATED":
        return _on_corners(mesh, _generated(mesh, owner), "POINT")
    if kind == "UV" and not name:
        name = next((layer.name for layer in mesh.uv_layers if layer.active_render), "")
    found = mesh.attributes.get(name or (mesh.attributes.default_color_name if kind == "COLOR" else ""))
    if found and found.data_type in LAYOUTS:
        return _on_corners(mesh, attribute(mesh, found.name), found.domain)
    return None


def _generated(mesh: Mesh, owner: Object) -> Array:
    """Returns the positions before any deformation, from 0 to 1 across the texture space.

    Blender does not expose these. So where a modifier has changed the vertex count, the rest positions stand in if
    the object has Add Rest Position on, and otherwise the deformed ones.
    """
    original = original_of(owner).data
    if not isinstance(original, Mesh) or not original.vertices:
        original = mesh
    undeformed = original if len(original.vertices) == len(mesh.vertices) and not original.is_editmode else mesh
    has_rest = undeformed is mesh and owner.add_rest_position_attribute and "rest_position" in mesh.attributes
    positions = attribute(mesh, "rest_position") if has_rest else column(undeformed.vertices, "co", "f4", 3)
    return (positions - original.texspace_location[:]) / original.texspace_size[:] / 2 + 0.5


def _on_corners(mesh: Mesh, values: Array, domain: str) -> Array:
    if domain == "FACE":
        return np.repeat(values, column(mesh.polygons, "loop_total", "i4"), axis=0)
    if domain == "CORNER":
        return values
    return values[attribute(mesh, ".corner_edge" if domain == "EDGE" else ".corner_vert")]
