"""Turns one evaluated object's geometry into triangles."""

from typing import Any, NamedTuple

import numpy as np

from ...core.world.meshes import Geometry, Triangles
from ..attributes import attribute, attribute_or
from ..materials.library import Finish
from ..materials.program import Attribute
from ..values import column
from .corners import corner_values
from .grease_pencil import read_grease_pencil
from .hair import read_hair_curves
from .pieces import Piece, spheres

PENCILS = {"GPENCIL", "GREASEPENCIL"}
SURFACES = {"MESH", "CURVES", "POINTCLOUD", *PENCILS}  # text, curves and metaballs come as instances of meshes


class SlotUse(NamedTuple):
    """The facts about a material slot that decide how its triangles are copied."""

    is_drawn: bool
    is_see_through: bool
    attributes: tuple[Attribute, ...]
    is_bare: bool

    @classmethod
    def of(cls, finish: Finish) -> "SlotUse":
        return cls(finish.is_drawn, bool(finish.opacity), finish.attributes, finish.is_bare)


def read_pieces(evaluated: Any, slots: tuple[SlotUse, ...], previous: list[Piece], view_layer: str) -> list[Piece]:
    """A deforming mesh takes over the triangles of its `previous` pieces."""
    data = evaluated.data
    if evaluated.type in PENCILS:
        return read_grease_pencil(evaluated, view_layer)
    if evaluated.type == "POINTCLOUD":
        return _points(data) if slots[0].is_drawn and data.points else []
    if evaluated.type == "CURVES":
        return read_hair_curves(data) if slots[0].is_drawn else []
    if not data.is_editmode and evaluated.mode != "EDIT":
        return _mesh(data, evaluated, slots, previous)
    try:
        return _mesh(evaluated.to_mesh(), evaluated, slots, previous)
    finally:
        evaluated.to_mesh_clear()


def _mesh(mesh: Any, owner: Any, slots: tuple[SlotUse, ...], previous: list[Piece]) -> list[Piece]:
    if not mesh.polygons:
        return []
    positions, vertices = attribute(mesh, "position"), attribute(mesh, ".corner_vert")
    loops = column(mesh.loop_triangles, "loops", "i4", 3)
    # Faces without a material stand apart, unless all are so.
    is_apart = np.array([slot.is_bare for slot in slots]) & (not all(slot.is_bare for slot in slots))
    is_opaque = np.array([slot.is_drawn and not slot.is_see_through for slot in slots]) & ~is_apart
    pieces = []
    if not is_opaque.all():
        indices = np.minimum(column(mesh.loop_triangles, "material_index", "i4"), len(slots) - 1)
        for index, slot in enumerate(slots):
            if slot.is_see_through and (own := loops[indices == index].ravel()).size:
                attributes = tuple(corner_values(mesh, owner, wanted)[own] for wanted in slot.attributes)
                geometry = Geometry(positions[vertices[own]], Triangles.separate(len(own)), attributes)
                pieces.append(Piece(geometry, slot=index))
        if (bare := loops[is_apart[indices]]).size:
            pieces.append(Piece(Geometry(positions, Triangles(vertices[bare])), is_bare=True))
        loops = loops[is_opaque[indices]]
    if loops.size:
        triangles = Triangles(vertices[loops])
        if previous and np.array_equal(previous[-1].geometry.triangles.corners, triangles.corners):
            triangles = previous[-1].geometry.triangles
        pieces.append(Piece(Geometry(positions, triangles)))
    return pieces


def _points(cloud: Any) -> list[Piece]:
    radii = attribute_or(cloud, "radius", len(cloud.points), 0.01)
    return [spheres(np.column_stack([attribute(cloud, "position"), radii]), 3)]
