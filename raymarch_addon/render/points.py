"""Finds the surface point behind each pixel."""

from .device import Device
from .mesh_depth import Depth
from .tracing import Picture, Rays, Surface


def nearest_points(
    device: Device,
    name: str,
    rays: Rays,
    depth: Depth | None,
    surface: Surface | None,
    links: Picture | None,
    *,
    see_through: bool = False,
) -> Picture:
    def draw() -> Picture:
        target = device.target(f"{name} points", rays.view.size, "RGBA32F")
        has_meshes = depth is not None and depth.texture is not device.no_depth
        region = surface.rays.region if surface and not has_meshes else None
        values = {
            **rays.values,
            "t_depth": depth.texture if depth else device.no_depth,
            "u_depth_error": depth.error if depth else (0, 0),
            "t_hits": surface.hits if surface else device.blank,
            "t_normals": surface.normals if surface else device.blank,
            "t_materials": links.texture if links else device.blank,
            "u_has_links": links is not None,
            "u_see_through": see_through,
        }
        device.draw("points", [target], values, region=region, clear=region is not None)
        return Picture(target)

    return device.cached(f"{name} points", (rays, depth, surface, links, see_through), draw)
