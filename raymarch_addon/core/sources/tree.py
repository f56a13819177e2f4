"""Builds a tree of boxes over triangles or spheres, for shaders/sources/tree.glsl to search.

The items are sorted along a Hilbert curve, on which any run of them lies close together. So the tree needs no links:
node 1 is the root, node n has the children 2n and 2n + 1, and each leaf holds the next few items.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Array

LEAF_SIZE = 4
_BITS = 10  # of the curve's lattice, along each axis
_NOWHERE = 1e15  # an empty box starts here and ends at its negative


class BoxTree(NamedTuple):
    order: Array  # the items, as the leaves hold them
    boxes: Array  # two texels for each node: its low corner and its high one

    @property
    def leaves(self) -> int:
        """Returns the number of leaves, which is also the index of the first."""
        return len(self.boxes) // 4


def build_tree(low: Array, high: Array) -> BoxTree:
    """Builds a tree from the items' boxes, given with a row for each axis. Numpy is far faster along long rows."""
    order = np.argsort(_hilbert_keys(low + high))
    leaves = max(1 << (-(-len(order) // LEAF_SIZE) - 1).bit_length(), 2)
    boxes = np.zeros((2 * leaves, 2, 4), "f4")
    for side, (corners, empty, outer) in enumerate(((low, _NOWHERE, np.minimum), (high, -_NOWHERE, np.maximum))):
        level = np.full((3, leaves * LEAF_SIZE), empty, "f4")
        level[:, : len(order)] = corners.take(order, axis=1)
        while (count := level.shape[1] // 2) > 0:
            level = outer(level[:, ::2], level[:, 1::2])
            if count <= leaves:
                boxes[count : 2 * count, side, :3] = level.T
    return BoxTree(order, boxes.reshape(-1, 4))


def _hilbert_keys(points: Array) -> Array:
    """Returns each point's place along the curve, by the method of Skilling, "Programming the Hilbert Curve" (2004)."""
    offsets = points - points.min(axis=1, keepdims=True)
    x, y, z = axes = list((offsets * ((2**_BITS - 1) / max(float(offsets.max()), 1e-30))).astype("u2"))
    for bit in range(_BITS - 1, 0, -1):
        below = np.uint16((1 << bit) - 1)
        for axis in axes:
            inverted = (axis >> bit & 1) * below
            exchanged = (x ^ axis) & (below ^ inverted)
            x ^= inverted | exchanged
            axis ^= exchanged
    lattice = np.arange(2**_BITS, dtype="u4")
    spread = np.sum([(lattice >> bit & 1) << 3 * bit for bit in range(_BITS)], axis=0, dtype="u4")
    keys = spread.take(x) << 2 | spread.take(y) << 1 | spread.take(z)
    for shift in (1, 2, 4, 8, 16):  # undoes the Gray code
        keys ^= keys >> shift
    return keys
