"""Draws a picture of the meshes all round one point, in which reflections and refractions look them up."""

from dataclasses import dataclass, replace

import numpy as np
from gpu.types import GPUTexture

from ...core.arrays import Array, lengths
from ...core.view import cube_views
from ...core.world.meshes import Meshes
from ..gpu.constants import PROBE_SIZE
from ..gpu.device import NO_DEPTH, Device, Values, camera_values
from .mesh_depth import MeshRasteriser

_JITTER = 1.6  # texels


@dataclass(frozen=True, eq=False)
class MeshProbe:
    texture: GPUTexture
    centre: Array
    scale: float


def probe_values(device: Device, probe: MeshProbe | None, camera: Array, seed: float) -> Values:
    """Returns the uniforms of shaders/world/mesh_probe.glsl."""
    if not probe:
        return {"t_probe": device.blank, "u_probe_centre": (0, 0, 0), "u_probe_jitter": (0, 0), "u_probe_scale": 0}
    return {
        "t_probe": probe.texture,
        "u_probe_centre": probe.centre - camera,
        "u_probe_jitter": (0, 0) if seed < 0 else (np.array((seed, 3 * seed)) % 1 - 0.5) * _JITTER,
        "u_probe_scale": probe.scale,
    }


def draw_probe(
    device: Device, rasteriser: MeshRasteriser, meshes: Meshes, centre: Array, scale: float
) -> MeshProbe | None:
    """Returns a probe round the centre, or None if there is no mesh. `scale` is the size of the shapes."""
    count = len(meshes.which)
    if not count:
        return None

    def draw() -> MeshProbe:
        target = device.target("mesh probe", (PROBE_SIZE, PROBE_SIZE), "RGBA32F")
        device.clear(target, NO_DEPTH)
        numbered = replace(meshes, links=np.arange(count))
        colors = device.upload_table(np.column_stack([meshes.colors[meshes.which], meshes.links]))
        centres, radii = meshes.bounding_spheres
        far = float((lengths(centres - centre) + radii).max()) + scale
        views = cube_views(centre, PROBE_SIZE * 2 // 3, min(1e-5 * far, 1e-2 * scale), far)
        # The probe sees out of a mesh that it happens to lie in.
        depths = rasteriser.draw_maps("mesh probe depth", numbered, views, np.ones(count, bool), clearance=2 * scale)
        for view, depth in zip(views, depths, strict=True):
            if depth:
                values = {"t_depth": depth.texture, "t_colors": colors, "u_to_view": view.camera[:3, :3].T}
                device.draw("probe_face", [target], {**camera_values(view), **values})
        return MeshProbe(target, centre, scale)

    return device.cached("mesh probe", (meshes, centre.tobytes(), scale), draw)
