"""Evaluates the renderer's own distance functions at any points."""

import numpy as np

from ...core.arrays import Array
from ...core.meshing.surface import SAMPLED_MATERIAL
from ...core.shapes.program import ShapeProgram
from ..gpu.constants import FAR
from ..gpu.device import Device, Values, isolated_gpu_state
from ..gpu.variants import SAMPLES_MATERIAL
from ..shapes.field import field_of
from .tables import Download, Tables, download

MATERIAL_TABLES = ("colors", "finishes", "glasses")  # side by side, their texels are a row of `SAMPLED_MATERIAL`
_PROBE_COST = 64  # allows for this many entries in a cell's list


class Sampler:
    """Holds a program's field for the passes that include shaders/meshing/clipped.glsl.

    Points are relative to the program's origin.
    """

    def __init__(self, device: Device, program: ShapeProgram, *, prune: bool = True, finest: float = 0.0) -> None:
        self.device, self.program = device, program
        with isolated_gpu_state():
            field = field_of(device, f"sampled {id(program)}", program, prune=prune, finest=finest)
        self.values: Values = {
            **field.uniforms,
            # Rays skip the space beyond the cells, but a sample there needs the whole program.
            "u_outside_list": (0, len(program.entries)),
            "u_camera": (0, 0, 0),
            "t_materials": device.upload_table(program.materials),
            "u_clip_low": (-FAR,) * 3,
            "u_clip_high": (FAR,) * 3,
        }
        self.cost = _PROBE_COST * program.step_cost
        self.features = field.features

    def sample_slopes(self, tables: Tables, count: int, **values: object) -> None:
        """Adds the table of the slopes at the table of points."""
        tables.add("slopes", count)
        tables.run("sample", count, self.features, self.cost, **values)

    def sample_materials(self, tables: Tables, count: int, **values: object) -> None:
        """Adds the tables of the materials at the table of points."""
        for name in MATERIAL_TABLES:
            tables.add(name, count)
        tables.run("sample", count, self.features | {SAMPLES_MATERIAL}, self.cost, **values)

    def distances(self, points: Array) -> Array:
        return self.gradients(points, 0.0)[:, 3]

    def gradients(self, points: Array, width: float) -> Array:
        """Returns rows of the gradient over a stencil of this width, and the distance."""
        tables = self.tables_at(points, width)
        self.sample_slopes(tables, len(points))
        return download(self.device, [Download(tables["slopes"], len(points))])[0]

    def materials(self, points: Array) -> Array:
        """Returns rows of `SAMPLED_MATERIAL`."""
        tables = self.tables_at(points, 0.0)
        self.sample_materials(tables, len(points))
        texels = download(self.device, [Download(tables[name], len(points)) for name in MATERIAL_TABLES])
        return np.hstack(texels).view(SAMPLED_MATERIAL)[:, 0]

    def tables_at(self, points: Array, width: float) -> Tables:
        tables = Tables(self.device, self.values)
        tables.upload("points", np.column_stack([points, np.full(len(points), width, "f4")]))
        return tables
