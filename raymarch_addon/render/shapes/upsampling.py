"""Brings shapes that were drawn coarser back to the size of the view."""

from gpu.types import GPUTexture

from ...core.view import View
from ..gpu.device import Device
from .tracing import Rays, Surface


def enlarged_surface(device: Device, surface: Surface, view: View) -> Surface:
    if surface.rays.view.size == view.size:
        return surface

    def enlarge() -> Surface:
        texture = enlarged(device, "surface", surface.texture, surface.texture, view.size, is_surface=True)
        return Surface(Rays(view), texture)

    return device.cached("enlarged surface", (surface, view.key), enlarge)


def enlarged(
    device: Device, name: str, source: GPUTexture, guide: GPUTexture, size: tuple[int, int], *, is_surface: bool = False
) -> GPUTexture:
    """`guide` holds the distance along each of the source's rays."""
    if (source.width, source.height) == size:
        return source
    target = device.target(f"enlarged {name}", size, "RGBA32F" if is_surface else "RGBA16F")
    scale = source.width / size[0], source.height / size[1]
    values = {"t_source": source, "t_guide": guide, "u_scale": scale, "u_is_surface": is_surface}
    device.draw("upsample", [target], values)
    return target
