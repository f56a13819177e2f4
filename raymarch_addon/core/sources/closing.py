"""Makes any triangles into closed solids and sheets, so that inside and outside are defined.

Triangles that share an edge with just one other form pieces. Each piece is turned to face one way. Its holes are
capped if they are small, and otherwise it is a sheet, which has no inside.
"""

import numpy as np

from ..arrays import Array
from ..connectivity import components, position_hashes, triangle_areas

_MAX_CAP = 0.4  # of a piece's area. A box without its lid is a solid; a bowl or a short pipe is a sheet.


def close_mesh(positions: Array, triangles: Array, *, fill_holes: bool) -> tuple[Array, Array, Array]:
    """Returns the positions and triangles with the caps added, and which of the triangles belong to sheets."""
    names = position_hashes(positions)
    if _edges_cancel(names, triangles):
        return positions, triangles, np.zeros(len(triangles), bool)
    _, kept, welded = np.unique(names, return_index=True, return_inverse=True)
    positions, triangles = positions[kept], welded[triangles]
    is_sliver = (triangles == np.roll(triangles, 1, axis=1)).any(axis=1)
    triangles = triangles if is_sliver.all() else triangles[~is_sliver]
    triangles, pieces = _oriented(triangles)
    middles, caps, capped = _caps(positions, triangles, pieces)
    positions = np.concatenate([positions, middles])
    cap_areas = np.bincount(capped, triangle_areas(positions, caps), pieces.max() + 1)
    is_sheet = cap_areas > _MAX_CAP * fill_holes * np.bincount(pieces, triangle_areas(positions, triangles))
    caps = caps[~is_sheet[capped]]
    return positions, np.concatenate([triangles, caps]), np.append(is_sheet[pieces], np.zeros(len(caps), bool))


def _edges_cancel(names: Array, triangles: Array) -> bool:
    """Says whether every edge is run through as often one way as the other.

    This sum spares closed meshes any sorting.
    """
    first, second = names.take(triangles.T), (names * names >> np.uint64(17)).take(triangles.T)
    return not (first * (second[[1, 2, 0]] - second[[2, 0, 1]])).sum()


def _edges_of(triangles: Array) -> tuple[Array, Array]:
    return triangles.ravel(), np.roll(triangles, -1, axis=1).ravel()


def _oriented(triangles: Array) -> tuple[Array, Array]:
    """Returns the triangles, each facing as most of its piece does, and the numbers of their pieces."""
    starts, ends = _edges_of(triangles)
    keys = np.minimum(starts, ends).astype("i8") << 32 | np.maximum(starts, ends)
    order = np.argsort(keys)
    runs = np.flatnonzero(np.diff(keys[order], prepend=-1, append=-1))
    pairs = runs[:-1][np.diff(runs) == 2]
    first, second = order[pairs], order[pairs + 1]
    # Each triangle has two sides. Neighbours that run the same way along their edge join front to back.
    fronts, met = 2 * (first // 3), 2 * (second // 3) + (starts[first] == starts[second])
    sides = components(2 * len(triangles), np.append(fronts, fronts + 1), np.append(met, met ^ 1))
    pieces = np.unique(sides[::2] // 2, return_inverse=True)[1]
    is_odd = sides[::2] % 2 == 1
    is_turned = is_odd != (np.bincount(pieces, 2.0 * is_odd - 1) > 0)[pieces]
    return np.where(is_turned[:, None], triangles[:, ::-1], triangles), pieces


def _caps(positions: Array, triangles: Array, pieces: Array) -> tuple[Array, Array, Array]:
    """Returns a fan across each hole: the fans' middles, their triangles, and the piece of each triangle."""
    starts, ends = _edges_of(triangles)
    owners = np.repeat(pieces, 3).astype("i8") * len(positions)
    # Vertices are numbered anew in each piece, so that pieces which touch keep their holes apart.
    vertices, numbers = np.unique(np.append(owners + starts, owners + ends), return_inverse=True)
    starts, ends = np.split(numbers, 2)
    edges, which = np.unique(np.minimum(starts, ends) * len(vertices) + np.maximum(starts, ends), return_inverse=True)
    surplus = np.bincount(which, np.sign(ends - starts)).astype(int)
    low, high = np.divmod(np.repeat(edges, np.abs(surplus)), len(vertices))
    starts, ends = np.where(np.repeat(surplus, np.abs(surplus)) > 0, (low, high), (high, low))

    holes = np.unique(components(len(vertices), starts, ends)[starts], return_inverse=True)[1]
    capped, starts = np.divmod(vertices[starts], len(positions))
    middles = np.transpose([np.bincount(holes, axis) / np.bincount(holes) for axis in positions[starts].T])
    caps = np.column_stack([vertices[ends] % len(positions), starts, len(positions) + holes])
    return middles.astype("f4"), caps, capped
