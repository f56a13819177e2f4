"""Draws the shadows and occlusion that shapes cast on meshes."""

from dataclasses import dataclass

from gpu.types import GPUTexture

from ...core.view import View
from ..gpu.device import Blending, Device
from ..world.mesh_depth import MeshDepth
from ..world.points import Visibility
from .field import PrunedField
from .kept_shadows import kept_shadows, kept_values, recall_shadows
from .patching import Catchers
from .pixel_grid import PixelGrid
from .solids import Solids


@dataclass(frozen=True, eq=False)
class CaughtShadows:
    texture: GPUTexture
    solids_version: object
    depth: MeshDepth | None
    setup: object  # all else that they depend on
    view: View
    is_patched: bool


def catchers_of(device: Device, depth: MeshDepth, grid: PixelGrid) -> Catchers:
    """Blender's depth is new in every frame of a drag, since the overlays move in it."""
    last = device.last("caught shadows", CaughtShadows)
    return Catchers(depth, last.texture if last and last.depth is not depth else None, grid.stride)


def catch_shadows(
    device: Device, solids: Solids, field: PrunedField, visibility: Visibility, grid: PixelGrid
) -> CaughtShadows:
    illumination, patch, view = solids.inputs.illumination, solids.patch, visibility.rays.view
    recall = solids.recall
    setup = view.key, visibility.see_through, grid
    last = device.last("caught shadows", CaughtShadows)

    def draw() -> CaughtShadows:
        assert illumination
        spans = None
        if patch and last and (last.solids_version, last.setup) == (patch.base, setup):
            coarse = solids.surface.rays.view.size
            spans = patch.tiles.scaled(view.size[0] / coarse[0], view.size[1] / coarse[1])
        shared = {**field.values(view), **visibility.values(device), "t_shadows": device.blank_picture}
        sizes = grid.sizes(view)
        targets = [device.target(f"caught shadows {size}", size, "RG32F") for size in sizes]
        # Only the coarsest level is kept: it takes most of the rays, and little memory.
        is_kept = solids.inputs.shadow_setup and field is solids.field
        kept = kept_shadows(device, "meshes", sizes[:1]) if is_kept else []
        for level in grid.levels(visibility.rays, targets, spans):
            blend: Blending = "NONE"
            for lamps, cost in illumination.batches(field):
                values = {**shared, **level.values, **lamps}
                if kept and recall and last and last.solids_version is recall.base:
                    earlier = kept_values(kept[0], grid.strides[0], last.view, view.position)
                    depths = {"t_hits": shared["t_depth"], "u_on_meshes": True}
                    values |= recall_shadows(device, recall, level, {**values, **earlier, **depths})
                outputs, features = [level.target, *kept], field.features
                device.draw(
                    "shadow_catcher", outputs, values, spans=level.spans, blend=blend, features=features, cost=cost
                )
                blend, kept = "ADDITIVE_PREMULT", []
        return CaughtShadows(targets[-1], solids.version, visibility.depth, setup, view, spans is not None)

    return device.cached("caught shadows", (visibility, illumination, field, grid), draw)
