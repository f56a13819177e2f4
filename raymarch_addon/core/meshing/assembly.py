"""Puts the tables that the GPU's mesher wrote together into a surface."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from .surface import SAMPLED_MATERIAL, SurfaceMesh

_IS_TURNED, _IS_CUT = 1, 2
_SAME_NORMAL = np.cos(np.radians(3))
# A rough face has six samples, for corners 0, 1, 2 of its first half and 0, 2, 3 of its second.
_CORNER_OF_SAMPLE = [0, 1, 2, 0, 2, 3]
_WHOLE, _FIRST_HALF, _SECOND_HALF = [0, 1, 2, 5], [0, 1, 2, 2], [3, 4, 5, 5]


class Contour(NamedTuple):
    """Holds the tables. Rough faces are those on a crease or on a border between labels."""

    positions: Array  # with a fourth column that is negative on a crease
    normals: Array
    faces: Array
    folds: Array  # for each rough face, as shaders/meshing/geometry/fold.comp.glsl writes them
    corner_normals: Array
    constant_material: Array  # one row of `SAMPLED_MATERIAL`
    # By the number of each of its texels that varies: the values at the vertices, and at the rough faces' corners.
    varying_materials: dict[int, tuple[Array, Array]]


def assembled(origin: Array, contour: Contour, owners: Array) -> SurfaceMesh:
    """Returns the surface, with its rough faces cut along their creases. `owners` gives each node's operand."""
    faces, normals = contour.faces, contour.normals
    rows, flags, first_nodes, second_nodes = contour.folds.T
    quads = faces[rows]
    quads = np.where((flags & _IS_TURNED != 0)[:, None], np.roll(quads, -1, axis=1), quads)
    unturned = _repeated_diagonals(quads, np.flatnonzero(flags & _IS_TURNED))
    cut = np.setdiff1d(np.flatnonzero(flags & _IS_CUT), unturned, assume_unique=True)

    # The corners round a vertex keep their own samples only if some of them differ from the vertex's.
    corners = quads[:, _CORNER_OF_SAMPLE].ravel()
    sharp = np.flatnonzero(contour.positions[:, 3][corners] < 0)
    cosines = np.einsum("ij,ij->i", contour.corner_normals.take(sharp, axis=0), normals.take(corners[sharp], axis=0))
    is_creased = np.zeros(len(normals), bool)
    is_creased[corners[sharp[cosines < _SAME_NORMAL]]] = True
    is_own = is_creased[corners].reshape(-1, 6)
    is_own[np.delete(np.arange(len(quads)), cut), 3:5] = False
    own = np.flatnonzero(is_own)
    rough_samples = corners.copy()
    rough_samples[own] = len(normals) + np.arange(len(own))

    all_faces = np.concatenate([faces, np.zeros((len(cut), 4), "i4")])

    def with_rough(whole: Array, of_samples: Array) -> Array:
        of_samples = of_samples.reshape(-1, 6)
        whole[rows] = of_samples.take(_WHOLE, axis=1)
        whole[rows[cut]] = of_samples[cut].take(_FIRST_HALF, axis=1)
        whole[len(faces) :] = of_samples[cut].take(_SECOND_HALF, axis=1)
        whole[rows[unturned]] = np.roll(whole[rows[unturned]], 1, axis=1)
        return whole

    materials = _materials(contour, own)
    nodes = materials["node"].astype("i4").take(faces[:, 0])
    nodes[rows] = np.where(first_nodes < 0, nodes[rows], first_nodes)
    nodes = np.concatenate([nodes, np.where(second_nodes < 0, nodes[rows], second_nodes)[cut]])
    return SurfaceMesh(
        origin,
        np.ascontiguousarray(contour.positions[:, :3]),
        with_rough(all_faces.copy(), corners),
        with_rough(all_faces, rough_samples),
        np.concatenate([normals[:, :3], contour.corner_normals.take(own, axis=0)[:, :3]]),
        materials,
        owners.take(nodes),
    )


def _materials(contour: Contour, corners: Array) -> Array:
    """Returns the materials of the vertices, and behind them those of these corners of the rough faces."""
    vertices = len(contour.positions)
    texels = np.tile(contour.constant_material.view("f4").reshape(-1, 4), (vertices + len(corners), 1, 1))
    for number, (at_vertices, at_corners) in contour.varying_materials.items():
        texels[:vertices, number], texels[vertices:, number] = at_vertices, at_corners.take(corners, axis=0)
    return texels.reshape(-1).view(SAMPLED_MATERIAL)


def _repeated_diagonals(quads: Array, rows: Array) -> Array:
    """Returns those of these quads whose diagonal an earlier one has. That happens between two large cells."""
    ends = quads[rows, 0].astype("i8"), quads[rows, 2].astype("i8")
    return np.delete(rows, np.unique(np.minimum(*ends) << 32 | np.maximum(*ends), return_index=True)[1])
