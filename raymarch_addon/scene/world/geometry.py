"""Turns one evaluated object's geometry into triangles."""

from typing import NamedTuple

import numpy as np
from bpy.types import Curves, Mesh, Object, PointCloud

from ...core.arrays import Array
from ...core.world.meshes import Geometry, Triangles
from ..access import data_of, present
from ..attributes import attribute, attribute_or
from ..materials.library import DepthMaterial
from ..materials.program import CornerAttribute
from ..values import column
from .corners import corner_values
from .grease_pencil import read_grease_pencil
from .hair import read_hair_curves
from .pieces import Piece, spheres
from .smoothness import is_flat_shaded

GREASE_PENCIL_TYPES = {"GPENCIL", "GREASEPENCIL"}
SURFACE_TYPES = {
    "MESH",
    "CURVES",
    "POINTCLOUD",
    *GREASE_PENCIL_TYPES,
}  # text, curves and metaballs come as instances of meshes


class SlotUse(NamedTuple):
    """Holds the facts about a material slot that decide how its triangles are copied."""

    is_drawn: bool
    is_see_through: bool
    attributes: tuple[CornerAttribute, ...]
    is_bare: bool

    @classmethod
    def of(cls, material: DepthMaterial) -> "SlotUse":
        return cls(material.is_drawn, bool(material.opacity), material.attributes, material.is_bare)


def read_pieces(
    evaluated: Object, slots: tuple[SlotUse, ...], previous: list[Piece], view_layer: str, with_normals: bool
) -> list[Piece]:
    """Returns an object's pieces. A deforming mesh takes over the triangles of its `previous` pieces."""
    data = evaluated.data
    if evaluated.type in GREASE_PENCIL_TYPES:
        return read_grease_pencil(evaluated, view_layer)
    if isinstance(data, PointCloud):
        return _point_pieces(data) if slots[0].is_drawn and data.points else []
    if isinstance(data, Curves):
        return read_hair_curves(data, with_normals) if slots[0].is_drawn else []
    mesh = data_of(evaluated, Mesh)
    if not mesh.is_editmode and evaluated.mode != "EDIT":
        return _mesh_pieces(mesh, evaluated, slots, previous, with_normals)
    try:
        return _mesh_pieces(present(evaluated.to_mesh()), evaluated, slots, previous, with_normals)
    finally:
        evaluated.to_mesh_clear()


def _mesh_pieces(
    mesh: Mesh, owner: Object, slots: tuple[SlotUse, ...], previous: list[Piece], with_normals: bool
) -> list[Piece]:
    if not mesh.polygons:
        return []
    positions, normals, vertices = _vertices(mesh, with_normals)
    loops = column(mesh.loop_triangles, "loops", "i4", 3)
    is_opaque = np.array([slot.is_drawn and not slot.is_see_through for slot in slots])
    # Bare faces stand apart, unless all are so.
    is_apart = is_opaque & [slot.is_bare for slot in slots] & (not all(slot.is_bare for slot in slots))
    is_opaque &= ~is_apart
    pieces = []
    if not is_opaque.all():
        indices = np.minimum(column(mesh.loop_triangles, "material_index", "i4"), len(slots) - 1)
        for index, slot in enumerate(slots):
            if slot.is_see_through and (own := loops[indices == index].ravel()).size:
                attributes = tuple(corner_values(mesh, owner, wanted)[own] for wanted in slot.attributes)
                own_normals = None if normals is None else normals[vertices[own]]
                geometry = Geometry(positions[vertices[own]], Triangles.separate(len(own)), attributes, own_normals)
                pieces.append(Piece(geometry, slot=index, is_bare=slot.is_bare))
        if (bare := loops[is_apart[indices]]).size:
            pieces.append(Piece(Geometry(positions, Triangles(vertices[bare]), normals=normals), is_bare=True))
        loops = loops[is_opaque[indices]]
    if loops.size:
        triangles = Triangles(vertices[loops])
        if previous and np.array_equal(previous[-1].geometry.triangles.corners, triangles.corners):
            triangles = previous[-1].geometry.triangles
        pieces.append(Piece(Geometry(positions, triangles, normals=normals)))
    return pieces


def _vertices(mesh: Mesh, with_normals: bool) -> tuple[Array, Array | None, Array]:
    """Returns the positions and the shading normals of the vertices to draw, and the vertex of each face corner."""
    positions, vertices = attribute(mesh, "position"), attribute(mesh, ".corner_vert")
    if not with_normals or is_flat_shaded(mesh):
        return positions, None, vertices
    if mesh.normals_domain == "POINT":
        return positions, column(mesh.vertex_normals, "vector", "f4", 3), vertices
    # Sharp edges and custom normals give each corner its own.
    return positions[vertices], column(mesh.corner_normals, "vector", "f4", 3), np.arange(len(vertices), dtype="i4")


def _point_pieces(cloud: PointCloud) -> list[Piece]:
    radii = attribute_or(cloud, "radius", len(cloud.points), 0.01)
    return [spheres(np.column_stack([attribute(cloud, "position"), radii]), 3)]
