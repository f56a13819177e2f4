"""Brings shapes that were drawn coarser back to the size of the view."""

from gpu.types import GPUTexture

from ..core.view import View
from .device import Device
from .tracing import Surface, camera_rays


def enlarged_surface(device: Device, surface: Surface, view: View) -> Surface:
    if surface.rays.view.size == view.size:
        return surface

    def enlarge() -> Surface:
        hits = enlarged(device, "hits", surface.hits, surface.hits, view.size, least_cover=0.5)
        normals = enlarged(device, "normals", surface.normals, surface.hits, view.size, nearest=True)
        finishes = enlarged(device, "finishes", surface.finishes, surface.hits, view.size)
        return Surface(camera_rays(device, view), hits, normals, device.blank, finishes)

    return device.cached("enlarged surface", (surface, view.key), enlarge)


def enlarged(
    device: Device,
    name: str,
    source: GPUTexture,
    hits: GPUTexture,
    size: tuple[int, int],
    *,
    nearest: bool = False,
    least_cover: float = 0.0,
) -> GPUTexture:
    if (source.width, source.height) == size:
        return source
    target = device.target(f"enlarged {name}", size, source.format)
    scale = source.width / size[0], source.height / size[1]
    values = {"t_source": source, "t_hits": hits, "u_scale": scale, "u_nearest": nearest, "u_least_cover": least_cover}
    device.draw("upsample", [target], values)
    return target
