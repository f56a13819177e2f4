"""Finds where the surface crosses the octree's edges. Each crossing becomes one face."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from .field import STENCIL, DistanceField, heights_and_normals
from .octree import OCTANTS, STEPS, Octree

# The four cells round an edge, anticlockwise: how far back each starts, on the next axis and the one after.
_AROUND = np.array([(1, 1), (0, 1), (0, 0), (1, 0)])
_SETTLED = 0.002  # of an edge's length
_MOST_STEPS = 5


class Crossings(NamedTuple):
    leaves: Array  # four for each, anticlockwise about its axis; a large leaf can stand twice
    axes: Array
    is_rising: Array  # whether the edge leaves the solid
    points: Array
    normals: Array


def find_crossings(field: DistanceField, octree: Octree) -> Crossings | None:
    """Takes only the edges that no smaller cell divides."""
    found = [_on_level(field, octree, index) for index, level in enumerate(octree.levels) if level.is_leaf.any()]
    crossings = Crossings(*map(np.concatenate, zip(*found, strict=True)))
    return crossings if crossings.axes.size else None


def _on_level(field: DistanceField, octree: Octree, index: int) -> Crossings:
    level = octree.levels[index]
    corners = np.sort((level.leaf_keys + (OCTANTS @ STEPS)[:, None]).ravel(), kind="stable")
    corners = corners[np.diff(corners, prepend=-1) != 0]
    points = level.points(corners)
    values = field.distances(points)
    inside = values < 0
    found = []
    for axis, step in enumerate(STEPS):
        high = np.minimum(np.searchsorted(corners, corners + step), len(corners) - 1)
        low = np.flatnonzero((corners[high] == corners + step) & (inside != inside[high]))
        backs = _AROUND @ STEPS[[(axis + 1) % 3, (axis + 2) % 3]]
        leaves = np.array([octree.find(index, corners[low] - back) for back in backs])
        smallest = leaves.min(axis=0)
        is_minimal = (smallest >= 0) & (octree.sides.take(smallest, mode="clip") < 1.5 * level.side)
        low = low[is_minimal]
        found.append((leaves.T[is_minimal], np.full(len(low), axis, "i1"), low, high[low]))
    leaves, axes, low, high = map(np.concatenate, zip(*found, strict=True))
    on_surface, normals = _solve(field, points[low], axes, level.side, values[low], values[high])
    return Crossings(leaves, axes, inside[low], on_surface, normals)


def _solve(
    field: DistanceField, starts: Array, axes: Array, side: float, low: Array, high: Array
) -> tuple[Array, Array]:
    """Returns a point of the surface by each edge, and the normal there.

    One guess serves on a smooth surface. Near a crease the distance bends, so the guess is kept within a bracket.
    """
    edges = (np.eye(3, dtype="f4") * side)[axes]
    shares = low / (low - high)
    points = starts + edges * shares[:, None]
    heights, normals = heights_and_normals(field, points, STENCIL * side)
    rows = np.flatnonzero(np.abs(heights) > 10 * _SETTLED * side)
    lower, upper = np.zeros(len(low), "f4"), np.ones(len(low), "f4")
    for _ in range(_MOST_STEPS):
        is_before = (heights[rows] < 0) == (low[rows] < 0)
        lower[rows[is_before]], upper[rows[~is_before]] = shares[rows[is_before]], shares[rows[~is_before]]
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            newton = shares[rows] - heights[rows] / (side * normals[rows, axes[rows]])
        is_bracketed = (lower[rows] < newton) & (newton < upper[rows])
        shares[rows] = np.where(is_bracketed, newton, (lower[rows] + upper[rows]) / 2)
        points[rows] = starts[rows] + edges[rows] * shares[rows, None]
        heights[rows], normals[rows] = heights_and_normals(field, points[rows], STENCIL * side)
        rows = rows[np.abs(heights[rows]) > _SETTLED * side]
    return points - normals * np.clip(heights, -side / 2, side / 2)[:, None], normals
