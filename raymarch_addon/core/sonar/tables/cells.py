"""Divides space into a grid, and lists for each cell the rings that can matter in it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...arrays import Array, axes_of, lengths
from ..forms import FORM_NUMBERED

_MOST_PAIRS = 2**22
_OUTLIER = 8  # A ring that is this many times as large as most does not stretch the grid.
_PADDING = 1e-6  # as a share of the coordinates, since nodes find their cell in single precision
_SPREADS = np.array([FORM_NUMBERED[number].spread for number in range(len(FORM_NUMBERED))], float)


@dataclass(frozen=True, eq=False)
class Wavefronts:
    """Says where some rings can be. A point's distance from a ring is the length of its projected offset."""

    origin: Array
    projection: Array  # a symmetric matrix in world space: the identity for a sphere
    inner: Array  # the distances between which each ring matters
    outer: Array

    @classmethod
    def of(cls, rings: Array, inner: Array, outer: Array) -> "Wavefronts":
        axes = axes_of(rings["matrix"])
        projection = np.einsum("nai,na,naj->nij", axes, _SPREADS[rings["form"]], axes).round(9)
        return cls(rings["matrix"][:, :3, 3], projection, inner, outer)

    def __len__(self) -> int:
        return len(self.origin)

    @cached_property
    def are_spheres(self) -> bool:
        return bool((self.projection == np.eye(3)).all())

    @cached_property
    def axis_shares(self) -> Array:
        """Holds for each world axis 1 if the ring's range bounds it, 0 if it has no effect, and else a fraction."""
        return np.einsum("nii->ni", self.projection)

    def box(self, *, holds_all: bool) -> tuple[Array, Array]:
        """Returns the low and the high corner of a box around the rings, or around all but the very largest."""
        radius = self.outer if holds_all else np.minimum(self.outer, _OUTLIER * np.median(self.outer))
        extent = 1.01 * radius[:, None] * self.axis_shares + 1e-3
        return (self.origin - extent).min(axis=0), (self.origin + extent).max(axis=0)

    def leave(self, low: Array, high: Array) -> Array:
        """Tells which rings can matter outside a box in another way than at the nearest point of the box."""
        is_inside = (self.origin - self.outer[:, None] > low) & (self.origin + self.outer[:, None] < high)
        return ~((self.axis_shares == 0) | ((self.axis_shares == 1) & is_inside)).all(axis=1)


class Pairs(NamedTuple):
    """Holds the pairs of a cell and a ring that are still in question, sorted by cell and then by ring."""

    cell: Array
    ring: Array
    travel: Array  # the projected offset of the cell's centre from the ring's origin
    nearest: Array  # bounds of the ring's distance over the cell
    farthest: Array
    half_size: Array  # of every cell


class Verdict(NamedTuple):
    matters: Array  # The pair stays.
    is_certain: Array  # It matters throughout the cell, so that no smaller cell would lose it.


Judge = Callable[[Pairs], Verdict]


class Detail(NamedTuple):
    most_cells: int
    enough: int = 0  # A cell with no more rings than this is not divided.
    flatness: float = 2.0  # Cells are this much higher than wide, since most surfaces lie at the emitters' height.
    most_rings: int | None = None  # Longer lists are thinned out evenly. That is an approximation.


@dataclass(frozen=True, eq=False)
class Cells:
    """A point outside the grid belongs to the nearest cell."""

    low: Array
    cell_size: Array
    numbers: Array  # each cell's row of `lists`, by x, y and z
    lists: Array  # rows of ring indices in rising order, padded with -1
    is_thinned: bool = False

    @classmethod
    def single(cls, rings: Array) -> "Cells":
        """Returns one cell for all of space."""
        return cls(np.zeros(3), np.ones(3), np.zeros((1, 1, 1), int), rings[None])

    def renumbered(self, rings: Array) -> "Cells":
        """Replaces each index by that entry of `rings`."""
        return Cells(self.low, self.cell_size, self.numbers, np.concatenate([rings, [-1]])[self.lists], self.is_thinned)


def shell_cells(fronts: Wavefronts, detail: Detail) -> Cells:
    """Lists in each cell the rings whose shells cross it."""
    if len(fronts) <= detail.enough:
        return Cells.single(np.arange(len(fronts)))

    def judge(pairs: Pairs) -> Verdict:
        inner, outer = fronts.inner[pairs.ring], fronts.outer[pairs.ring]
        crosses = (pairs.farthest >= inner) & (pairs.nearest <= outer)
        return Verdict(crosses, (pairs.nearest >= inner) & (pairs.farthest <= outer))

    return subdivide(fronts, np.arange(len(fronts)), fronts.box(holds_all=False), judge, detail)


def subdivide(fronts: Wavefronts, rings: Array, box: tuple[Array, Array], judge: Judge, detail: Detail) -> Cells:
    """Halves the cells along one axis at a time. Each half asks the judge about the rings that its parent kept."""
    low, high = box
    leaving = fronts.leave(low, high)
    numbers = np.zeros((1, 1, 1), "i4")
    places = np.zeros((1, 3), "i4")  # of the cells that are still being divided
    cell, ring = np.zeros(len(rings), "i4"), rings.astype("i4")
    leaves = _Leaves()
    while True:
        size = (high - low) / numbers.shape
        matters, is_certain = judge(_pairs(fronts, cell, ring, places, low, size))
        if leaving.any():
            is_outside = leaving[ring] & ((places == 0) | (places + 1 == numbers.shape)).any(axis=1)[cell]
            matters, is_certain = matters | is_outside, is_certain & ~is_outside
        cell, ring, is_certain = cell[matters], ring[matters], is_certain[matters]
        counts = np.bincount(cell, minlength=len(places))
        is_open = (counts > detail.enough) & (np.bincount(cell[~is_certain], minlength=len(places)) > 0)
        is_open &= 2 * numbers.size <= detail.most_cells
        if 2 * counts[is_open].sum() > _MOST_PAIRS:
            heights = np.abs(low[2] + (places[:, 2] + 0.5) * size[2] - np.median(fronts.origin[:, 2]))
            is_open &= _lowest(heights, counts * is_open)
        goes_on = is_open[cell]
        is_leaf = ~is_open & (counts > 0)
        ended = leaves.add(counts[is_leaf], ring[~goes_on], is_certain[~goes_on], detail.most_rings)
        numbers[tuple(places[is_leaf].T)] = ended
        if not is_open.any():
            distinct, lists = leaves.distinct_lists(len(fronts))
            return Cells(low, size, distinct[numbers], lists, leaves.is_thinned)

        axis = int(np.argmax(size / (1, 1, detail.flatness)))
        numbers = np.repeat(numbers, 2, axis)
        places = places[is_open]
        places[:, axis] *= 2
        cell, ring = (np.cumsum(is_open, dtype="i4") - 1)[cell[goes_on]], ring[goes_on]
        cell, ring = np.concatenate([cell, cell + len(places)]), np.tile(ring, 2)
        places = np.concatenate([places, places + np.eye(3, dtype="i4")[axis]])


def _lowest(heights: Array, counts: Array) -> Array:
    """Tells which cells can afford to be divided, starting with those at the emitters' height."""
    order = np.argsort(heights, kind="stable")
    fits = np.empty(len(order), bool)
    fits[order] = 2 * np.cumsum(counts[order]) <= _MOST_PAIRS
    return fits


def _pairs(fronts: Wavefronts, cell: Array, ring: Array, places: Array, low: Array, size: Array) -> Pairs:
    centres, origins = ((places + 0.5) * size).astype("f4"), (fronts.origin - low).astype("f4")
    travel = centres.take(cell, axis=0) - origins.take(ring, axis=0)
    extent = half_size = (0.5 * size + _PADDING * (np.abs(low).max() + centres.max())).astype("f4")
    if not fronts.are_spheres:
        projection = fronts.projection.astype("f4")
        travel = np.einsum("nij,nj->ni", projection.take(ring, axis=0), travel)
        extent = (np.abs(projection) @ half_size).take(ring, axis=0)
    apart = np.abs(travel)
    return Pairs(cell, ring, travel, lengths(np.maximum(apart - extent, 0)), lengths(apart + extent), half_size)


class _Leaves:
    """Collects the lists of the cells that are divided no further. List 0 is empty."""

    def __init__(self) -> None:
        self._counts: list[Array] = []
        self._rings: list[Array] = []
        self.is_thinned = False

    def add(self, counts: Array, rings: Array, is_certain: Array, most_rings: int | None) -> Array:
        """Takes the lists end to end, and returns their numbers."""
        if most_rings and counts.max(initial=0) > most_rings:
            self.is_thinned = True
            counts, rings = _thinned(counts, rings, is_certain, most_rings)
        first = 1 + sum(map(len, self._counts))
        self._counts.append(counts)
        self._rings.append(rings)
        return np.arange(first, first + len(counts))

    def distinct_lists(self, ring_count: int) -> tuple[Array, Array]:
        """Returns each list's row among the distinct ones, and those rows."""
        counts, rings = np.concatenate([[0], *self._counts]), np.concatenate(self._rings)
        ends = np.cumsum(counts)
        # Sums of random 64-bit numbers tell the lists apart.
        keys = np.random.default_rng(0).integers(2**63, size=ring_count, dtype="u8")
        sums = np.concatenate([np.zeros(1, "u8"), np.cumsum(keys[rings])])
        _, chosen, rows = np.unique(sums[ends] - sums[ends - counts], return_index=True, return_inverse=True)
        columns = np.arange(counts.max())
        entries = np.where(columns < counts[chosen, None], (ends - counts)[chosen, None] + columns, -1)
        return rows, np.concatenate([rings, [-1]])[entries]


def _thinned(counts: Array, rings: Array, is_certain: Array, most: int) -> tuple[Array, Array]:
    """Keeps evenly spaced entries of each long list, and its first certain one, so that no hole opens."""
    owner = np.repeat(np.arange(len(counts)), counts)
    rank, count = np.arange(len(rings)) - (np.cumsum(counts) - counts)[owner], counts[owner]
    gaps = np.maximum(count - 1, 1)
    keeps = (count <= most) | (rank * (most - 2) // gaps != (rank - 1) * (most - 2) // gaps)
    certain = np.flatnonzero(is_certain)
    keeps[certain[np.diff(owner[certain], prepend=-1) > 0]] = True
    return np.bincount(owner[keeps], minlength=len(counts)), rings[keeps]
