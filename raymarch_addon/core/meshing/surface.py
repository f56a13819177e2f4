"""Defines a mesh with all that shading needs: normals from the field's gradient, and the blended materials."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, lengths
from .field import DistanceField, heights_and_normals, projected
from .polygons import Polygons, real_corners, triangle_normals

SMOOTH = np.cos(np.radians(12))  # normals nearer to each other than this belong to one smooth surface

_INSET = 0.25  # how far from a corner on a crease, towards its face's middle, its own side is sampled
_ASKEW = 0.4  # the cosine between a face and a normal, below which the normal belongs to another face
_SAME_NORMAL = np.cos(np.radians(3))
_SAME_COLOR = 0.1
_BISECTIONS = 6

MaterialsAt = Callable[[Array], Array]


@dataclass(frozen=True, eq=False)
class SurfaceMesh:
    """Holds a shaded mesh.

    A vertex is shaded by one sample. On a crease, each of its corners has a sample of its own.
    """

    origin: Array  # in the world; positions are relative to it
    positions: Array
    faces: Array  # as in `Polygons`
    samples: Array  # for each corner of each face; the first ones belong to the vertices, in their order
    normals: Array  # by sample
    materials: Array  # by sample
    nodes: Array  # for each face, the row of the operand with the largest share in it

    def subset(self, rows: Array) -> SurfaceMesh:
        """Returns a mesh of these faces alone."""
        is_used = np.zeros(len(self.normals), bool)
        is_used[self.faces[rows]] = is_used[self.samples[rows]] = True
        numbers = np.cumsum(is_used, dtype="i4") - 1
        return SurfaceMesh(
            self.origin,
            self.positions[is_used[: len(self.positions)]],
            numbers[self.faces[rows]],
            numbers[self.samples[rows]],
            self.normals[is_used],
            self.materials[is_used],
            self.nodes[rows],
        )

    def turned_over(self) -> SurfaceMesh:
        """Returns the mesh with its faces' corners in the opposite order, and the same diagonals."""
        return replace(self, faces=self.faces[:, [0, 3, 2, 1]], samples=self.samples[:, [0, 3, 2, 1]])

    def triangles(self) -> Array:
        halves = self.faces[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
        return halves[real_corners(halves).all(axis=1)]

    def centres(self) -> Array:
        return _centres(self.positions, self.faces)

    def has_seams(self, channel: str) -> bool:
        """Says whether the faces round some vertex disagree about it."""
        own = self.samples != self.faces
        values = self.materials[channel]
        return bool((np.abs(values[self.samples[own]] - values[self.faces[own]]) > _SAME_COLOR).any())


def shaded(
    polygons: Polygons, origin: Array, field: DistanceField, materials_at: MaterialsAt, labels: Array
) -> SurfaceMesh:
    """Returns the mesh with its normals and materials.

    Where the `labels` of the shapes differ, the border between their faces is made smooth.
    """
    positions, faces, normals = polygons.positions, polygons.faces, polygons.normals
    materials = materials_at(positions)
    vertex_nodes = materials["node"].astype("i4")
    nodes = _face_nodes(polygons, vertex_nodes, materials_at)
    if (moved := _smooth_borders(polygons, labels[vertex_nodes], labels[nodes], labels, materials_at)).size:
        positions[moved], normals[moved] = projected(field, positions[moved], polygons.stencil)
        materials[moved] = materials_at(positions[moved])

    rows, slots = np.nonzero(polygons.is_sharp[faces])
    vertices = faces[rows, slots]
    centres = _centres(positions, faces[rows])
    own_normals = _normals_from_within(field, positions[vertices], centres, polygons.stencil)
    own_materials = materials_at(positions[vertices] + _INSET * (centres - positions[vertices]))
    _align_with_faces(own_normals, triangle_normals(positions, faces[rows])[0].sum(axis=0))
    differs = (own_normals * normals[vertices]).sum(axis=1) < _SAME_NORMAL
    differs |= own_materials["node"] != materials["node"][vertices]
    is_creased = np.bincount(vertices, differs, len(positions))[vertices] > 0

    samples = faces.copy()
    samples[rows[is_creased], slots[is_creased]] = len(positions) + np.arange(np.count_nonzero(is_creased))
    normals = np.concatenate([normals, own_normals[is_creased]])
    materials = np.concatenate([materials, own_materials[is_creased]])
    return SurfaceMesh(origin, positions, faces, samples, normals, materials, nodes)


def _centres(positions: Array, faces: Array) -> Array:
    return positions[faces.T].mean(axis=0)


def _face_nodes(polygons: Polygons, of_vertices: Array, materials_at: MaterialsAt) -> Array:
    corners = of_vertices[polygons.faces.T]
    nodes = corners[0].copy()
    unclear = np.flatnonzero((corners != nodes).any(axis=0) | polygons.is_sharp[polygons.faces.T].all(axis=0))
    nodes[unclear] = materials_at(_centres(polygons.positions, polygons.faces[unclear]))["node"]
    return nodes


def _normals_from_within(field: DistanceField, corners: Array, centres: Array, stencil: float) -> Array:
    """Extrapolates each corner's normal from two points inside its face, since the gradient jumps at a crease."""
    half_way, central = (
        heights_and_normals(field, points, stencil)[1] for points in ((corners + centres) / 2, centres)
    )
    is_smooth = (half_way * central).sum(axis=1, keepdims=True) > SMOOTH
    normals = np.where(is_smooth, 2 * half_way - central, central)
    return normals / lengths(normals)[:, None]


def _align_with_faces(normals: Array, spans: Array) -> None:
    """Gives a sliver by a crease its own normal. It could sample the far side, which renders as a dark speck."""
    areas = lengths(spans)
    askew = np.flatnonzero((normals * spans).sum(axis=1) < _ASKEW * areas)
    normals[askew] = spans[askew] / areas[askew, None]


def _smooth_borders(
    polygons: Polygons, of_vertices: Array, of_faces: Array, labels: Array, materials_at: MaterialsAt
) -> Array:
    """Slides the vertices between unlike faces onto the true border, and gives them. Those on a crease are on it."""
    positions, faces = polygons.positions, polygons.faces
    if (of_faces == of_faces[0]).all():
        return np.zeros(0, int)
    rows, slots = np.nonzero((of_vertices[faces] != of_faces[:, None]) & ~polygons.is_sharp[faces])
    moved, groups, counts = np.unique(faces[rows, slots], return_inverse=True, return_counts=True)
    near = positions[moved]
    far = np.transpose([np.bincount(groups, column) / counts for column in _centres(positions, faces[rows]).T])
    for _ in range(_BISECTIONS):
        middle = (near + far) / 2
        is_own = (labels[materials_at(middle)["node"].astype("i4")] == of_vertices[moved])[:, None]
        near, far = np.where(is_own, middle, near), np.where(is_own, far, middle)
    positions[moved] = near
    return moved
