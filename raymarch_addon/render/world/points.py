"""Finds the surface point behind each pixel."""

from typing import NamedTuple

from gpu.types import GPUTexture

from ..gpu.device import Device, TextureVersion, Values, camera_values
from ..gpu.variants import MESHES_ONLY, Features
from ..shapes.tracing import Rays, SurfaceHits
from .mesh_depth import MeshDepth, depth_format


class Visibility(NamedTuple):
    """Holds the meshes and shapes along some rays."""

    rays: Rays
    depth: MeshDepth | None
    surface: SurfaceHits | None
    see_through: bool = False
    links: TextureVersion | None = None  # the shapes' materials, if it matters which collections they are in

    @property
    def has_normals(self) -> bool:
        """Says whether the depth holds the meshes' shading normals."""
        return bool(self.depth and self.depth.texture.format == depth_format(has_normals=True))

    def values(self, device: Device) -> Values:
        """Returns the uniforms of shaders/world/nearest.glsl."""
        depth, surface = self.depth, self.surface
        return {
            **self.rays.values(device),
            "t_depth": depth.texture if depth else device.no_depth,
            "u_depth_error": depth.error if depth else (0, 0),
            "t_surface": surface.texture if surface else device.no_depth,
            "u_see_through": self.see_through,
        }


def points_for(device: Device, visibility: Visibility) -> tuple[Values, Features]:
    """Returns the uniforms and features for shaders/world/points.glsl, valid until the scratch target is next used."""
    if visibility.depth and not visibility.surface:
        return {**camera_values(visibility.rays.view), "t_points": visibility.depth.texture}, frozenset({MESHES_ONLY})
    return {"t_points": nearest_points(device, visibility)}, frozenset()


def nearest_points(device: Device, visibility: Visibility) -> GPUTexture:
    """Returns each pixel's nearest surface point, in the device's scratch target."""
    size, surface, links = visibility.rays.view.size, visibility.surface, visibility.links

    def draw(target: GPUTexture) -> None:
        region = surface.rays.region if surface and not visibility.depth else None
        linking = {"t_materials": links.texture if links else device.blank, "u_has_links": links is not None}
        values = {**visibility.values(device), **linking}
        device.draw("points", [target], values, region=region, clear=region is not None)

    return device.scratch(size, visibility, draw)
