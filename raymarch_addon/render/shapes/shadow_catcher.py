"""The shadows and occlusion that shapes cast on meshes."""

from ..gpu.device import Device, TextureVersion
from ..world.points import Visibility
from .field import Field
from .illumination import Illumination
from .shadow_grid import ShadowGrid


def catch_shadows(
    device: Device, field: Field, illumination: Illumination, visibility: Visibility, grid: ShadowGrid
) -> TextureVersion:
    def draw() -> TextureVersion:
        view = visibility.rays.view
        target = device.target("caught shadows", grid.texels(view.rect)[2:], "RG32F")
        values = {**field.values(view), **visibility.values(device), **grid.values()}
        blend = "NONE"
        for lamps, cost in illumination.batches():
            device.draw(
                "shadow_catcher", [target], {**values, **lamps}, blend=blend, features=field.features, cost=cost
            )
            blend = "ADDITIVE_PREMULT"
        return TextureVersion(target)

    return device.cached("caught shadows", (visibility, illumination, field, grid), draw)
