"""Turns a distance field into a closed mesh with crisp edges, by dual contouring on an octree.

Blender's own polygoniser rounds edges off, and is not in every build. The method is that of Ju et al.,
"Dual Contouring of Hermite Data", with a vertex for each sheet in a cell so that the mesh stays manifold.
"""

from collections.abc import Callable, Generator

import numpy as np

from ..arrays import Array, lengths
from .crossings import Crossings, find_crossings
from .field import STENCIL, DistanceField, heights_and_normals
from .octree import Octree, Region, build_octree
from .planes import nearest_to_planes
from .polygons import Polygons, real_corners, triangle_normals
from .topology import connect

_CREASE = 0.992  # the mean cosine between a vertex's normals, below which it may lie on a crease
_CENTRED, _LEAST_BULGE = 0.995, 0.12
_UPRIGHT = 0.7  # the cosine between a triangle and its crossing's normal, above which it cannot be folded
_LEEWAY = 0.75  # how many of its cell's sides a vertex may leave the cell by, to reach a crease
_KEPT_HEIGHT, _MOST_HEIGHT = 0.6, 0.05  # a share of a vertex's height above the surface, and of its cell's side
_UNFOLDING_ROUNDS = 4
_FOLD = 0.9  # the cosine between a quad's halves, below which it becomes two triangles


def contour(
    field: DistanceField, region: Region, must_split: Callable[[Array, float], Array] | None, most_cells: int
) -> Generator[float, None, Polygons | None]:
    """Yields its progress."""
    octree = yield from build_octree(field, region, must_split, most_cells)
    crossings = find_crossings(field, octree) if octree else None
    if not octree or not crossings:
        return None
    yield 0.9
    faces, leaves = connect(crossings)
    vertices = _Vertices(faces, crossings, octree, leaves)
    positions = vertices.fitted()
    width = STENCIL * float(vertices.sides.min())
    _unfold(field, positions, faces, crossings.normals, vertices, width)
    heights, normals = heights_and_normals(field, positions, width)
    is_sharp = _may_be_creased(vertices, heights, normals)
    # Tangent planes meet outside a curved surface, and chords pass inside it. Part way, the errors balance.
    heights[is_sharp] = field.distances(positions[is_sharp])  # the slope on a crease cannot be trusted
    heights -= np.clip(_KEPT_HEIGHT * heights, -_MOST_HEIGHT * vertices.sides, _MOST_HEIGHT * vertices.sides)
    positions -= normals * np.clip(heights, -vertices.sides, vertices.sides)[:, None]
    rough = np.flatnonzero(is_sharp[faces.T].any(axis=0))
    faces = _folded_along_creases(field, positions, faces, rough, width)
    return Polygons(positions, faces, normals, is_sharp, width)


class _Vertices:
    """Places each vertex nearest to the tangent planes of its faces' crossings."""

    def __init__(self, faces: Array, crossings: Crossings, octree: Octree, leaves: Array) -> None:
        self.sides = octree.sides[leaves]
        self._low = octree.low_corners[leaves]
        self._crossings = crossings
        self._corners = np.ascontiguousarray(faces.T, np.intp)
        self._counts = np.bincount(self._corners.ravel())
        self.mean_normals = self._means(crossings.normals).T

    def fitted(self) -> Array:
        return self._fit(self._corners, slice(None), self._means(self._crossings.points), slice(None))

    def refitted(self, vertices: Array, positions: Array) -> Array:
        """Returns the vertices, slid to the middle of their faces wherever the planes leave them free."""
        numbers = np.full(len(positions), len(vertices))
        numbers[vertices] = np.arange(len(vertices))
        corners = numbers[self._corners]
        faces = np.flatnonzero(corners.min(axis=0) < len(vertices))
        centres = positions[self._corners[:, faces]].mean(axis=0)
        # One more vertex takes the corners that stay where they are.
        padded = np.append(vertices, vertices[0])
        middles = np.array([_mean(corners[:, faces], column, self._counts[padded]) for column in centres.T])
        return self._fit(corners[:, faces], faces, middles, padded)[:-1]

    def _means(self, of_faces: Array) -> Array:
        return np.array([_mean(self._corners, column, self._counts) for column in of_faces.T], "f4")

    def _fit(self, corners: Array, faces: Array | slice, middles: Array, vertices: Array | slice) -> Array:
        points, normals = self._crossings.points[faces].T, np.ascontiguousarray(self._crossings.normals[faces].T)
        heights = (normals[:, None] * (points[:, None] - middles[:, corners])).sum(axis=0)
        counts = self._counts[vertices]
        shifts = nearest_to_planes(normals, heights, lambda values: _mean(corners, values, counts))
        low, sides = self._low[vertices], self.sides[vertices, None]
        return np.clip((middles + shifts).T, low - _LEEWAY * sides, low + (1 + _LEEWAY) * sides).astype("f4", order="C")


def _may_be_creased(vertices: _Vertices, heights: Array, normals: Array) -> Array:
    """Normals spread on a tight curve too. But there they average to the vertex's own, and it lies off the surface."""
    agreement, mean_length = (normals * vertices.mean_normals).sum(axis=1), lengths(vertices.mean_normals)
    spread = np.sqrt(np.maximum(1 - mean_length**2, 0))
    is_round = (agreement > _CENTRED * mean_length) & (np.abs(heights) > _LEAST_BULGE * spread * vertices.sides)
    return (agreement < _CREASE) & ~is_round


def _mean(corners: Array, values: Array, counts: Array) -> Array:
    """Returns each vertex's mean of values that are given by face or by corner."""
    return np.bincount(corners.ravel(), np.broadcast_to(values, corners.shape).ravel(), len(counts)) / counts


def _facing(field: DistanceField, positions: Array, faces: Array, width: float) -> Array:
    """Returns, for each diagonal, the lesser cosine between its two triangles and the surface under them."""
    a, b, c, d = positions[faces.T]
    centres = np.concatenate([a + b + c, a + c + d, b + c + d, b + d + a]) / 3
    _, normals = heights_and_normals(field, centres, width)
    spans = triangle_normals(positions, faces).reshape(-1, 3)
    areas = lengths(spans)
    cosines = np.divide((spans * normals).sum(axis=1), areas, out=np.ones_like(areas), where=areas > width**2)
    return cosines.reshape(2, 2, -1).min(axis=1)


def _unfold(
    field: DistanceField, positions: Array, faces: Array, normals: Array, vertices: _Vertices, width: float
) -> None:
    """Mends the faces that a vertex turned over, by passing its neighbours on the way to a crease."""
    sides = vertices.sides[faces.T]
    is_sharp = lengths(vertices.mean_normals) < _CREASE
    rows = np.flatnonzero(is_sharp[faces.T].any(axis=0) | (sides != sides[0]).any(axis=0))
    for _ in range(_UNFOLDING_ROUNDS):
        spans = triangle_normals(positions, faces[rows])[0]
        rows = rows[((spans * normals[rows]).sum(axis=2) < _UPRIGHT * lengths(spans)).any(axis=0)]
        folded = rows[_facing(field, positions, faces[rows], width).max(axis=0) < 0]
        if not folded.size:
            break
        moved = np.unique(faces[folded])
        positions[moved] = vertices.refitted(moved, positions)
        is_moved = np.zeros(len(positions), bool)
        is_moved[moved] = True
        rows = np.flatnonzero(is_moved[faces.T].any(axis=0))


def _folded_along_creases(field: DistanceField, positions: Array, faces: Array, rows: Array, width: float) -> Array:
    """Turns these quads so that the diagonal from their first corner is the better one, and splits the bent ones."""
    rows = rows[real_corners(faces[rows]).all(axis=1)]
    quads = faces[rows]
    errors = [np.abs(field.distances((positions[quads[:, i]] + positions[quads[:, i + 2]]) / 2)) for i in (0, 1)]
    facing = _facing(field, positions, quads, width) > 0
    turns = np.where(facing[0] == facing[1], errors[1] < errors[0], facing[1])
    quads[turns] = np.roll(quads[turns], -1, axis=1)
    faces[rows] = quads

    first, second = triangle_normals(positions, quads)[0]
    bent = np.flatnonzero((first * second).sum(axis=1) < _FOLD * lengths(first) * lengths(second))
    # Two quads between the same large cells can share a diagonal, which only one may make an edge.
    diagonals = np.sort(quads[bent, ::2], axis=1).astype("i8") @ (len(positions), 1)
    bent = bent[np.unique(diagonals, return_index=True)[1]]
    faces[rows[bent]] = quads[bent][:, [0, 1, 2, 2]]
    return np.concatenate([faces, quads[bent][:, [0, 2, 3, 3]]])
