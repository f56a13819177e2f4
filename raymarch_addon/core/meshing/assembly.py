"""Puts the tables that the GPU's mesher wrote together into a surface."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from .surface import SurfaceMesh, joined_materials, taken_materials

_IS_TURNED, _IS_CUT = 1, 2
_SAME_NORMAL = np.cos(np.radians(3))
# A rough face has six samples, for corners 0, 1, 2 of its first half and 0, 2, 3 of its second.
_CORNER_OF_SAMPLE = [0, 1, 2, 0, 2, 3]
_WHOLE, _FIRST_HALF, _SECOND_HALF = [0, 1, 2, 5], [0, 1, 2, 2], [3, 4, 5, 5]


class Vertices(NamedTuple):
    positions: Array  # with a fourth column that is negative on a crease
    normals: Array
    materials: Array


class RoughFaces(NamedTuple):
    """Holds the faces on a crease or on a border between labels, as shaders/meshing/geometry/fold.comp.glsl does."""

    folds: Array
    normals: Array
    materials: Array


def assembled(origin: Array, vertices: Vertices, faces: Array, rough: RoughFaces, owners: Array) -> SurfaceMesh:
    """Returns the surface, with its rough faces cut along their creases. `owners` gives each node's operand."""
    normals = np.ascontiguousarray(vertices.normals[:, :3])
    nodes = vertices.materials["node"].astype("i4").take(faces[:, 0])
    rows, flags, first_nodes, second_nodes = rough.folds.T
    quads = faces[rows]
    quads = np.where((flags & _IS_TURNED != 0)[:, None], np.roll(quads, -1, axis=1), quads)
    unturned = _repeated_diagonals(quads, np.flatnonzero(flags & _IS_TURNED))
    cut = np.setdiff1d(np.flatnonzero(flags & _IS_CUT), unturned, assume_unique=True)

    # The corners round a vertex keep their own samples only if some of them differ from the vertex's.
    corners = quads[:, _CORNER_OF_SAMPLE].ravel()
    sharp = np.flatnonzero(vertices.positions[:, 3].take(corners) < 0)
    cosines = np.einsum("ij,ij->i", rough.normals.take(sharp, axis=0)[:, :3], normals.take(corners[sharp], axis=0))
    is_creased = np.zeros(len(normals), bool)
    is_creased[corners[sharp[cosines < _SAME_NORMAL]]] = True
    is_own = is_creased[corners].reshape(-1, 6)
    is_own[np.delete(np.arange(len(quads)), cut), 3:5] = False
    own = np.flatnonzero(is_own)
    rough_samples = corners.copy()
    rough_samples[own] = len(normals) + np.arange(len(own))

    def with_rough(of_faces: Array, of_samples: Array) -> Array:
        of_samples = of_samples.reshape(-1, 6)
        whole = np.concatenate([of_faces, of_samples[cut][:, _SECOND_HALF]])
        whole[rows] = of_samples[:, _WHOLE]
        whole[rows[cut]] = of_samples[cut][:, _FIRST_HALF]
        whole[rows[unturned]] = np.roll(whole[rows[unturned]], 1, axis=1)
        return whole

    nodes[rows] = np.where(first_nodes < 0, nodes[rows], first_nodes)
    nodes = np.concatenate([nodes, np.where(second_nodes < 0, nodes[rows], second_nodes)[cut]])
    return SurfaceMesh(
        origin,
        np.ascontiguousarray(vertices.positions[:, :3]),
        with_rough(faces, corners),
        with_rough(faces, rough_samples),
        np.concatenate([normals, rough.normals.take(own, axis=0)[:, :3]]),
        joined_materials([vertices.materials, taken_materials(rough.materials, own)]),
        owners[nodes],
    )


def _repeated_diagonals(quads: Array, rows: Array) -> Array:
    """Returns those of these quads whose diagonal an earlier one has. That happens between two large cells."""
    ends = quads[rows, 0].astype("i8"), quads[rows, 2].astype("i8")
    return np.delete(rows, np.unique(np.minimum(*ends) << 32 | np.maximum(*ends), return_index=True)[1])
