"""Carries a surface's vertices along with the shapes, for motion blur and for textures that stick."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.arrays import Array
from ...core.meshing.solid import Solid
from ...core.meshing.surface import SurfaceMesh
from ...core.texels import copy_table
from ..gpu.device import Device
from .sampler import Sampler
from .tables import Download, Tables, download

_CARRIERS = ("roughness", "metallic", "emission")
_NEWTON_STEPS = 2
_STENCIL = 1e-3  # of a typical shape's size


class CarriedVertices(NamedTuple):
    rest: Array | None  # in the space of the shapes that they lie on
    moved: list[Array]  # in the world, for each other moment


def carry_vertices(
    device: Device, surface: SurfaceMesh, solid: Solid, others: Sequence[Solid], *, with_rest: bool
) -> CarriedVertices:
    """Finds where each vertex is at other moments: it follows its shapes, then drops onto their surface."""
    sampler, origin, count = Sampler(device, solid.program), solid.program.origin, len(surface.positions)
    points = surface.positions + (surface.origin - origin).astype("f4")
    tables = sampler.tables_at(points, _STENCIL * solid.program.typical_size)
    to_shapes = np.linalg.pinv(solid.operands["matrix"])
    if others:
        sampler.sample_slopes(tables, count)
        tables["first_slopes"] = tables["slopes"]
    requests = []
    for other in others:
        # Where shapes have come or gone, nothing says which is which.
        if np.array_equal(solid.operands["owner"], other.operands["owner"]):
            _skin(tables, sampler, count, other.operands["matrix"] @ to_shapes, other.program.origin)
            _drop(tables, Sampler(device, other.program), count)
            requests.append((Download(tables["moved"], count), other.program.origin))
        else:
            requests.append((Download(tables["points"], count), origin))
    if with_rest:
        _skin(tables, sampler, count, to_shapes, np.zeros(3))
        requests.append((Download(tables["moved"], count), np.zeros(3)))
    results = download(device, [request for request, _ in requests])
    positions = [rows[:, :3] + shift for rows, (_, shift) in zip(results, requests, strict=True)]
    return CarriedVertices(positions[-1] if with_rest else None, positions[: len(others)])


def _skin(tables: Tables, sampler: Sampler, count: int, matrices: Array, new_origin: Array) -> None:
    """Adds the table of the points as their shapes' matrices move them, relative to the new origin."""
    program = sampler.program
    matrices = matrices[program.owners]
    linear = matrices[:, :3, :3]
    columns = [*linear.transpose(2, 0, 1), linear @ program.origin + matrices[:, :3, 3] - new_origin]
    tables.add("moved", count)
    for is_second, (first, second) in enumerate((columns[:2], columns[2:])):
        carriers = copy_table(program.materials)
        carriers["color"], carriers["has_point_colors"] = first, False
        for axis, name in enumerate(_CARRIERS):
            carriers[name] = second[:, axis]
        sampler.sample_materials(tables, count, t_materials=tables.device.upload_table(carriers))
        tables.run("skin", count, u_is_second=is_second)


def _drop(tables: Tables, later: Sampler, count: int) -> None:
    for _ in range(_NEWTON_STEPS):
        later.sample_slopes(tables, count, **later.values, t_points=tables["moved"])
        tables.run("drop", count)
