"""Describes a mesh as an operand, and the lattice on which the GPU bakes its distances (shaders/sources)."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from math import ceil, floor, log2, prod, sqrt
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..texels import Layout
from .closing import close_mesh
from .tree import LEAF_SIZE, build_tree

# Beyond the core, where the mesh is, vertex n lies n + GROWTH * n^2 voxels out. So few cells hold a wide margin.
GROWTH = 0.25
COARSEST_STEP = 8  # baking starts with every so many vertices
STEEPNESS = sqrt(3)  # of a trilinear field that changes by at most a cell's side along each edge
THINNEST = 0.9  # in voxels: thin parts are thickened until they reach this deep
MAX_VERTICES = 2**25
_MARGIN = 0.5  # of the longest side
_THINNEST_SHEET = 1.25  # half of it, in voxels
_SUNK = 0.6  # in voxels: how far under a kept source its shape lies
_SIZES_PER_OCTAVE = 8

GRID = Layout("grid", "vec3 middle, int first_row", "vec3 core, float voxel")
TRIANGLE = Layout("triangle", "vec3 first, float offset", "vec3 second, bool is_sheet", "vec3 third")


class MeshOptions(NamedTuple):
    """Holds the settings that change a baked grid, named as in `Object.raymarch.sdf`."""

    detail: int
    sheet_thickness: float
    fill_holes: bool
    keep_source: bool


class Lattice(NamedTuple):
    centre: Array
    voxel: float
    core: Array  # the cells of one voxel on each side of the centre
    middle: Array  # the index of the centre's vertex

    @property
    def counts(self) -> list[int]:
        return (2 * self.middle + 1).tolist()

    @property
    def vertices(self) -> int:
        return prod(self.counts)


@dataclass(frozen=True, eq=False)
class MeshSource:
    positions: Array  # in the source object's space
    triangles: Array
    options: MeshOptions

    @cached_property
    def digest(self) -> bytes:
        digest = sha256(repr(self.options).encode())
        digest.update(self.positions.data)
        digest.update(self.triangles.data)
        return digest.digest()

    @cached_property
    def _box(self) -> tuple[Array, Array]:
        is_used = np.zeros(len(self.positions), bool)
        is_used[self.triangles.ravel()] = True
        axes = self.positions.T.compress(is_used, axis=1)
        return axes.min(axis=1).astype(float), axes.max(axis=1).astype(float)

    @cached_property
    def lattice(self) -> Lattice:
        """Returns the lattice on which to bake.

        Its voxel comes in steps and its vertices stay put, so that the still parts of a mesh do not shimmer.
        """
        low, high = self._box
        wanted = max(float((high - low).max()), self.options.sheet_thickness, 1e-9) / self.options.detail
        voxel = 2 ** (floor(log2(wanted) * _SIZES_PER_OCTAVE) / _SIZES_PER_OCTAVE)
        centre = np.round((low + high) / 2 / voxel) * voxel
        core = np.ceil(np.maximum(high - centre, centre - low) / voxel + self._half_sheet(voxel) + 1).astype(int)
        margin = ceil((sqrt(1 + 4 * GROWTH * _MARGIN * self.options.detail) - 1) / (2 * GROWTH))
        step = COARSEST_STEP // 2
        return Lattice(centre, voxel, core, np.maximum(-(-(core + margin) // step) * step, COARSEST_STEP))

    @property
    def half_size(self) -> Array:
        return self.lattice.core * self.lattice.voxel

    @property
    def sinking(self) -> float:
        """Returns how far under a kept source the surface lies, in voxels."""
        return _SUNK * self.options.keep_source

    def _half_sheet(self, voxel: float) -> float:
        return 0 if self.options.keep_source else max(self.options.sheet_thickness / 2 / voxel, _THINNEST_SHEET)

    def tree_and_triangles(self) -> tuple[Array, Array]:
        """Returns the boxes of a `BoxTree`, and rows of `TRIANGLE`. Both count voxels from the lattice's centre."""
        positions, triangles, is_sheet = close_mesh(self.positions, self.triangles, fill_holes=self.options.fill_holes)
        lattice = self.lattice
        points = np.zeros((len(positions), 4), "f4")
        points[:, :3] = (positions - lattice.centre) / lattice.voxel
        corners = points.T[:3].take(triangles.T, axis=1)
        offsets = is_sheet * np.float32(self._half_sheet(lattice.voxel))
        tree = build_tree(corners.min(axis=1) - offsets, corners.max(axis=1) + offsets)

        # The last leaf is filled up with copies. As sheets, they add nothing to a winding number.
        order = np.append(tree.order, np.full(-len(triangles) % LEAF_SIZE, tree.order[-1]))
        table = points.take(triangles.take(order, axis=0), axis=0).reshape(-1).view(TRIANGLE.dtype)
        table["offset"], table["is_sheet"] = offsets[order], is_sheet[order]
        table["is_sheet"][len(triangles) :] = True
        return tree.boxes, table
