"""Evaluates the renderer's own distance functions at any points."""

import numpy as np

from ...core.arrays import Array
from ...core.shapes.program import ShapeProgram
from ..gpu.constants import TABLE_WIDTH
from ..gpu.device import Device, isolated_gpu_state
from ..gpu.variants import SAMPLES_MATERIAL, Features
from .field import field_of, upload_materials

# The blended material at a point, in the order that shaders/shapes/field/sample.frag.glsl writes it.
# `node` is the one with the largest share; `ShapeProgram.owner_of` names its object.
_SCALARS = ("reflectivity", "roughness", "metallic", "emission", "density", "transmission", "ior", "node", "unused")
SAMPLED_MATERIAL = np.dtype([("color", "3f4"), *((name, "f4") for name in _SCALARS)])

_BAND = 2 * TABLE_WIDTH  # GPUs shade pixels in squares, so neighbouring points go into two rows at a time
_BATCH = 128 * _BAND


class Sampler:
    """Evaluates one program at points that are relative to its origin."""

    def __init__(self, device: Device, program: ShapeProgram, *, prune: bool = True) -> None:
        self._device = device
        with isolated_gpu_state():
            field = field_of(device, "sampled", program, prune=prune)
        materials = upload_materials(device, "sampled", program)
        # Rays skip the space beyond the cells, but a sample there needs the whole program.
        whole = {"u_outside_list": (0, len(program.entries))}
        self._values = {**field.uniforms, **whole, "u_camera": (0, 0, 0), "t_materials": materials.texture}
        self._features = field.features
        self.steepness = program.steepness

    def distances(self, points: Array) -> Array:
        return self.gradients(points, 0.0)[:, 3]

    def gradients(self, points: Array, width: float) -> Array:
        """Returns rows of the gradient over a stencil of this width, and the distance."""
        return self._sample(points, width, self._features, 1)[0]

    def materials(self, points: Array) -> Array:
        """Returns rows of `SAMPLED_MATERIAL`."""
        outputs = self._sample(points, 0.0, self._features | {SAMPLES_MATERIAL}, 3)
        return np.hstack(list(outputs)).view(SAMPLED_MATERIAL)[:, 0]

    def _sample(self, points: Array, width: float, features: Features, outputs: int) -> Array:
        """Returns the pass's first outputs, each with one row for each point."""
        device = self._device
        results = np.zeros((outputs, -(-len(points) // _BAND) * _BAND, 4), "f4")
        results[0, : len(points), :3] = points
        for start in range(0, results.shape[1], _BATCH):
            bands = [
                own[start : start + _BATCH].view("V16").reshape(-1, TABLE_WIDTH, 2).swapaxes(1, 2) for own in results
            ]
            positions = device.upload(np.ascontiguousarray(bands[0]).reshape(-1, TABLE_WIDTH, 1).view("f4"))
            size = positions.width, positions.height
            targets = [device.target(f"samples {index}", size, "RGBA32F") for index in range(outputs)]
            with isolated_gpu_state():
                device.draw(
                    "sample", targets, {**self._values, "u_width": width, "t_positions": positions}, features=features
                )
            for band, target in zip(bands, targets, strict=True):
                band[:] = device.read(target).view("V16").reshape(band.shape)
        return results[:, : len(points)]
