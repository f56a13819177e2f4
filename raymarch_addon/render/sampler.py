"""Evaluates the renderer's own distance functions at any points."""

import numpy as np

from ..core.arrays import Array
from ..core.program import Program
from .device import Device, own_state, table_size
from .field import Pruner
from .solids import upload_materials

_BATCH = 2**20


class Sampler:
    """Points are relative to the program's origin."""

    def __init__(self, device: Device, program: Program, *, prune: bool = True) -> None:
        self._device = device
        with own_state():
            field = Pruner(device, "sampled").field(program, prune=prune)
        materials = upload_materials(device, "sampled", program)
        # Rays skip the space beyond the cells, but a sample there needs the whole program.
        whole = {"u_outside_list": (0, len(program.entries))}
        self._values = {**field.uniforms, **whole, "u_camera": (0, 0, 0), "t_materials": materials.texture}

    def distances(self, points: Array) -> Array:
        return self._sample(points, 0, 0)[:, 3]

    def gradients(self, points: Array, width: float) -> Array:
        """Rows of the gradient over a stencil of this width, and the distance."""
        return self._sample(points, width, 0)

    def colors(self, points: Array) -> Array:
        return self._sample(points, 0, 1)[:, :3]

    def _sample(self, points: Array, width: float, output: int) -> Array:
        device = self._device
        results = np.empty((len(points), 4), "f4")
        for start in range(0, len(points), _BATCH):
            batch = results[start : start + _BATCH]
            batch[:, :3] = points[start : start + _BATCH]
            targets = [device.target(name, table_size(len(batch)), "RGBA32F") for name in ("field", "field colors")]
            with own_state():
                device.draw(
                    "sample", targets, {**self._values, "t_positions": device.upload_table(batch), "u_width": width}
                )
            batch[:] = device.read(targets[output]).reshape(-1, 4)[: len(batch)]
        return results
