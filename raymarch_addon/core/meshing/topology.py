"""Joins the crossings' faces into a closed, manifold mesh.

Each side of a face passes through the wall between two leaves, and is glued to a side that passes back. A vertex is
a fan of corners that this gluing closes, so a leaf that several sheets cross gets a vertex for each.
Corner `4 * face + i` starts side `i`, which has the same number.
"""

import numpy as np

from ..arrays import Array
from .crossings import Crossings


def connect(crossings: Crossings) -> tuple[Array, Array]:
    """Returns four vertices for each face, anticlockwise from outside, and each vertex's leaf.

    A triangle repeats one.
    """
    leaves = np.where(crossings.is_rising[:, None], crossings.leaves, crossings.leaves[:, ::-1]).ravel()
    twins, contested = _twins(crossings, leaves)
    fans = _fans(_following(twins))
    while (swapped := _doubled_sides(contested, fans, twins)).size:
        # Four faces would share one edge. Gluing them the other way parts the fans at both of its ends.
        twins[swapped] = twins[swapped[::-1]]
        twins[twins[swapped]] = swapped
        _refresh_fans(fans, twins, np.concatenate([swapped, twins[swapped]]).ravel())
    is_first = fans == np.arange(len(fans), dtype="i4")
    return (np.cumsum(is_first, dtype="i4") - 1)[fans].reshape(-1, 4), leaves[is_first]


def _following(corners: Array) -> Array:
    return corners & ~3 | corners + 1 & 3


def _twins(crossings: Crossings, leaves: Array) -> tuple[Array, Array]:
    """Returns the side that each is glued to, and the sides through walls that the surface crosses more than once."""
    sides = np.arange(len(leaves), dtype="i4")
    ends = np.roll(leaves.reshape(-1, 4), -1, axis=1).ravel()
    # A wall is named by its smaller leaf, the axis across it, and which side of it that leaf is on.
    axes = ((np.arange(3)[:, None] + (1, 2, 1, 2)) % 3)[crossings.axes].ravel()
    ascends = np.array([(True, False, False, True), (True, True, False, False)])[crossings.is_rising.view("u1")].ravel()
    is_outward = leaves < ends
    walls = 6 * np.minimum(leaves, ends).astype(np.intp) + 2 * axes + (ascends == is_outward) + 1
    walls[leaves == ends] = 0  # the side that a triangle lacks
    counts = np.bincount(walls)
    counts[0] = 0
    counts = counts[walls]
    twins = np.where(counts == 2, np.bincount(walls, sides).astype("i8")[walls] - sides, sides).astype("i4")

    # Round the rim of a wall, outward and inward sides alternate. Each is glued to its neighbour.
    contested = np.flatnonzero((counts > 2) & (counts % 2 == 0))
    groups = np.unique(walls[contested], return_inverse=True)[1]
    u, v = (crossings.points[contested // 4, (axes[contested] + turn) % 3] for turn in (1, 2))
    u, v = (along - np.bincount(groups, along)[groups] / counts[contested] for along in (u, v))
    order = contested[np.lexsort((np.arctan2(v, u), is_outward[contested], groups))]
    outward, inward = order[is_outward[order]], order[~is_outward[order]]
    twins[outward], twins[inward] = inward, outward
    return twins, outward


def _fans(successors: Array) -> Array:
    """Returns the lowest member of each cycle of a permutation, by pointer jumping."""
    lowest = np.arange(len(successors), dtype="i4")
    while True:
        lower = np.minimum(lowest, lowest.take(successors))
        if np.array_equal(lower, lowest):
            return lowest
        lowest, successors = lower, successors.take(successors)


def _refresh_fans(fans: Array, twins: Array, changed: Array) -> None:
    is_changed = np.zeros(len(fans), bool)
    is_changed[fans[changed]] = True
    corners = np.flatnonzero(is_changed[fans])
    fans[corners] = corners[_fans(np.searchsorted(corners, _following(twins[corners])))]


def _doubled_sides(sides: Array, fans: Array, twins: Array) -> Array:
    """Returns two rows of sides that join the same two vertices. No vertex occurs in two columns."""
    ends = np.array([fans[sides], fans[twins[sides]]])
    order = np.lexsort(ends)
    ends = ends[:, order]
    doubled = np.flatnonzero((ends[:, 1:] == ends[:, :-1]).all(axis=0))
    _, firsts = np.unique(ends[:, doubled].T, return_index=True)
    doubled = doubled[np.bincount(firsts // 2, minlength=len(doubled)) == 2]
    return sides[order[np.array([doubled, doubled + 1])]]
