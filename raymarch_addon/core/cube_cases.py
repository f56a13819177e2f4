"""How a surface cuts one voxel: which of its crossed edges belong to the same sheet.

Corner c lies at (c & 1, c >> 1 & 1, c >> 2). A case has a bit for each corner that is inside.
Edge 4 * axis + u + 2 * v runs along the axis, at u on the next axis and v on the one after.
Face 2 * axis + side is the low or the high one across the axis.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from .arrays import Array

NO_FACE = 6
EDGE_STARTS = [(edge & 1) << (edge // 4 + 1) % 3 | (edge >> 1 & 1) << (edge // 4 + 2) % 3 for edge in range(12)]
_EDGES = [(start, start | 1 << edge // 4) for edge, start in enumerate(EDGE_STARTS)]
_FACES = [
    [edge for edge, ends in enumerate(_EDGES) if all(corner >> face // 2 & 1 == face % 2 for corner in ends)]
    for face in range(6)
]


class Cases(NamedTuple):
    of_edges: Array  # by a bit for each crossed edge: the case in which corner 0 is outside
    sheets: Array  # by case, reversed face and edge: the number of the edge's sheet, from 0 to 3
    pinched_face: Array  # by case: the face that one sheet crosses twice, or NO_FACE


@cache
def cases() -> Cases:
    of_edges = np.zeros(2**12, "u1")
    sheets = np.zeros((256, NO_FACE + 1, 12), "u1")
    pinched_face = np.full(256, NO_FACE, "u1")
    for case in range(256):
        crossed = [edge for edge, (start, end) in enumerate(_EDGES) if (case >> start ^ case >> end) & 1]
        if not case & 1:
            of_edges[sum(1 << edge for edge in crossed)] = case
        sheets[case] = plain = _sheets(case, crossed, NO_FACE)
        for face, edges in enumerate(_FACES):
            if set(edges) <= set(crossed) and len({plain[edge] for edge in edges}) == 1:
                pinched_face[case] = face
                sheets[case, face] = _sheets(case, crossed, face)
                break
    return Cases(of_edges, sheets, pinched_face)


def _sheets(case: int, crossed: list[int], reversed_face: int) -> list[int]:
    """On a face with four crossings the surface cuts off the inside corners, or on the reversed one the others."""
    label = list(range(12))
    for face, edges in enumerate(_FACES):
        here = [edge for edge in edges if edge in crossed]
        for first in here:
            for second in here:
                shared = set(_EDGES[first]) & set(_EDGES[second])
                if len(here) == 2 or any(case >> corner & 1 != (face == reversed_face) for corner in shared):
                    label = [label[first] if own == label[second] else own for own in label]
    numbers = sorted({label[edge] for edge in crossed})
    return [numbers.index(label[edge]) if edge in crossed else 0 for edge in range(12)]
