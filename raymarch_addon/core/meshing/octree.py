"""Finds the cells near a surface, level by level, on a lattice that is fixed in the world."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..problems import LimitError
from .field import DistanceField
from .refinement import CELL_RADIUS

SPLIT, MISSING = -1, -2  # in place of a leaf's number
_BITS = 21  # for each axis in a key
STEPS = np.array([1, 1 << _BITS, 1 << 2 * _BITS])
OCTANTS = np.indices((2, 2, 2)).reshape(3, -1).T[:, ::-1]
# Keeps lattice points off the round numbers where flat faces tend to lie.
_OFFSET = np.array((np.sqrt(2) - 1, 1 / np.pi, np.euler_gamma))
_MARGIN = 1.03  # on a cell's radius, for rounding
_CELLS_TO_EXTRAPOLATE = 30_000


class TooManyCellsError(LimitError):
    def __init__(self, excess: float) -> None:
        super().__init__("the mesh would exhaust memory")
        self.excess = excess  # how many times too many


@dataclass(frozen=True)
class OctreeLevel:
    side: float
    anchor: Array  # where the lattice's zero lies
    first: Array  # the lattice coordinates that keys count from
    keys: Array  # of its cells' low corners, sorted
    is_leaf: Array

    def coordinates(self, keys: Array) -> Array:
        return np.stack([(keys >> _BITS * axis & (1 << _BITS) - 1) + self.first[axis] for axis in range(3)], axis=1)

    def points(self, keys: Array) -> Array:
        """Returns lattice points with the same bits on every level, so that all levels agree on a corner's sign."""
        return (self.coordinates(keys) * self.side + self.anchor).astype("f4")

    @cached_property
    def leaf_keys(self) -> Array:
        return self.keys[self.is_leaf]


class Octree:
    """Holds the cells near a surface.

    Leaves are numbered from the finest level to the coarsest, and by key within a level.
    """

    def __init__(self, levels: list[OctreeLevel]) -> None:
        self.levels = levels
        counts = [len(level.leaf_keys) for level in levels]
        self._numbers = [
            np.where(level.is_leaf, before + np.cumsum(level.is_leaf) - 1, SPLIT).astype("i4")
            for level, before in zip(levels, np.cumsum([0, *counts]), strict=False)
        ]
        self.sides = np.repeat([level.side for level in levels], counts).astype("f4")
        self.low_corners = np.concatenate([level.points(level.leaf_keys) for level in levels])

    def find(self, index: int, keys: Array) -> Array:
        """Returns the leaf that is, or holds, each of these cells of a level."""
        level = self.levels[index]
        rows = np.minimum(np.searchsorted(level.keys, keys), len(level.keys) - 1)
        leaves = self._numbers[index][rows]
        absent = np.flatnonzero(level.keys[rows] != keys)
        leaves[absent] = MISSING
        if absent.size and index + 1 < len(self.levels):
            parents = (level.coordinates(keys[absent]) >> 1) - self.levels[index + 1].first
            leaves[absent] = self.find(index + 1, parents @ STEPS)
        return leaves


@dataclass(frozen=True)
class Region:
    """Holds a box that holds the surface, relative to the field's origin, and the lattice to lay over it."""

    origin: Array  # in the world
    low: Array
    high: Array
    unit: float  # every cell's side is this times a power of two


def build_octree(
    field: DistanceField, region: Region, must_split: Callable[[Array, float], Array] | None, most_cells: int
) -> Generator[float, None, Octree | None]:
    """Yields its progress. Without `must_split`, every leaf is one unit wide."""
    side = region.unit * 2.0 ** max(np.ceil(np.log2((region.high - region.low).max() / region.unit)), 0)
    anchor = _OFFSET * region.unit - region.origin
    cells = np.floor((region.low - anchor) / side).astype("i8") + OCTANTS
    levels: list[OctreeLevel] = []
    leaves = 0
    while True:
        centres = ((cells + 0.5) * side + anchor).astype("f4")
        near = np.flatnonzero(np.abs(field.distances(centres)) <= field.steepness * _MARGIN * CELL_RADIUS * side)
        if not near.size:
            break
        cells = cells.take(near, axis=0)
        first = np.array([column.min() - 2 for column in cells.T])
        if (span := (cells - first).max()) > (1 << _BITS) - 4:
            raise TooManyCellsError(4 * span / (1 << _BITS))
        keys = (cells - first) @ STEPS
        order = np.argsort(keys, kind="stable")  # eight sorted runs, which a stable sort merges quickly
        if must_split:
            splits = must_split(centres[near[order]], side)
            expected = float(leaves + len(keys) + 3 * np.count_nonzero(splits))
        else:
            splits = np.full(len(keys), side > region.unit)
            expected = len(keys) * ((side / region.unit) ** 2 if len(keys) > _CELLS_TO_EXTRAPOLATE else 1)
        if expected > most_cells:
            raise TooManyCellsError(expected / most_cells)
        levels.insert(0, OctreeLevel(side, anchor, first, keys[order], ~splits))
        leaves += len(levels[0].leaf_keys)
        cells = (2 * cells.take(order[splits], axis=0) + OCTANTS[:, None]).reshape(-1, 3)
        side /= 2
        yield 1 - 0.9 ** len(levels)
    return Octree(levels) if leaves else None
