"""Bakes a mesh's signed distances into a grid, without waiting for the GPU."""

from math import prod

import numpy as np
from gpu.types import GPUTexture

from ...core.sources.meshes import COARSEST_STEP, MeshSource
from ...core.sources.tables import grid_rows
from ...core.texels import TABLE_WIDTH
from ..gpu.device import Device, Values

_AXES = np.eye(3, dtype=int)
_CUBE = 4  # shaders/sources/distances.comp.glsl takes this many vertices along each axis at a time
_SEARCH_COST = 4096  # of one search of the tree, far above the usual


def bake(device: Device, mesh: MeshSource) -> GPUTexture:
    """Returns a table of distances in voxels, with x running fastest."""
    lattice, size = mesh.lattice, (TABLE_WIDTH, grid_rows(mesh))
    boxes, triangles = mesh.tree_and_triangles()
    grid = device.new_texture("mesh grid", size, "R32F")
    values = {
        "i_grid": grid,
        "t_boxes": device.upload_table(boxes),
        "t_triangles": device.upload_table(triangles),
        "u_leaves": len(boxes) // 4,
        "u_middle": lattice.middle,
        "u_core": lattice.core,
        "u_sinking": mesh.sinking,
    }
    device.clear(grid)
    device.compute("windings", prod((2 * lattice.core[:2] + 1).tolist()), values, cost=_SEARCH_COST)
    _find_distances(device, lattice.counts, values)
    if not mesh.options.keep_source:
        grid = device.new_texture("mesh grid", size, "R32F")
        device.compute("thicken", lattice.vertices, {**values, "i_thickened": grid})
    for axis, count in zip(_AXES, lattice.counts, strict=True):
        device.compute("slopes", lattice.vertices // count, {**values, "i_grid": grid, "u_axis": axis}, cost=2 * count)
    return grid


def _find_distances(device: Device, counts: list[int], values: Values) -> None:
    periods = np.full(3, COARSEST_STEP)

    def run(axis: object, step: int) -> None:
        cubes = prod(((np.array(counts) - 1) // (_CUBE * periods) + 1).tolist())
        own = {"u_axis": axis, "u_periods": periods, "u_step": step}
        device.compute("distances", cubes * _CUBE**3, {**values, **own}, cost=_SEARCH_COST)

    run((0, 0, 0), COARSEST_STEP)
    while (step := periods[0] // 2) > 0:
        for index, axis in enumerate(_AXES):
            run(axis, step)
            periods[index] = step
