"""Brings shapes that were drawn coarser back to the size of the view."""

import numpy as np
from gpu.types import GPUTexture

from ...core.rect import Rect
from ...core.view import View
from ..gpu.device import NO_DEPTH, Device
from .tracing import Rays, SurfaceHits


def enlarged_surface(device: Device, surface: SurfaceHits, view: View) -> SurfaceHits:
    coarse = surface.rays
    if coarse.view.size == view.size:
        return surface

    def enlarge() -> SurfaceHits:
        scale = np.divide(coarse.view.size, view.size)
        region = coarse.region and Rect.between(*coarse.region.grown(1).corners / scale).within(view.rect)
        target = device.target("enlarged surface", view.size, "RGBA32F")
        device.clear(target, NO_DEPTH)
        device.draw("upsample", [target], {"t_surface": surface.texture, "u_scale": scale}, region=region)
        return SurfaceHits(Rays(view, region), target)

    return device.cached("enlarged surface", (surface, view.key), enlarge)


def enlarged_fog(device: Device, fog: GPUTexture, size: tuple[int, int]) -> GPUTexture:
    if (fog.width, fog.height) == size:
        return fog
    target = device.target("enlarged fog", size)
    device.draw("enlarge", [target], {"t_color": fog, "u_color_scale": np.divide((fog.width, fog.height), size)})
    return target
