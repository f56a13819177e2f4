"""Draws the shadows and occlusion that shapes cast on meshes."""

from ..gpu.device import Blending, Device, TextureVersion
from ..world.points import Visibility
from .field import PrunedField
from .illumination import Illumination
from .pixel_grid import PixelGrid


def catch_shadows(
    device: Device, field: PrunedField, illumination: Illumination, visibility: Visibility, grid: PixelGrid
) -> TextureVersion:
    def draw() -> TextureVersion:
        shared = {**field.values(visibility.rays.view), **visibility.values(device)}
        levels = grid.levels(visibility.rays, lambda size: device.target(f"caught shadows {size}", size, "RG32F"))
        for target, level, _ in levels:
            blend: Blending = "NONE"
            for lamps, cost in illumination.batches(field):
                values = {**shared, **level, **lamps}
                device.draw("shadow_catcher", [target], values, blend=blend, features=field.features, cost=cost)
                blend = "ADDITIVE_PREMULT"
        return TextureVersion(target)

    return device.cached("caught shadows", (visibility, illumination, field, grid), draw)
