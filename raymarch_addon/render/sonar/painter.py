"""Draws the rings on a picture of surface points."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from gpu.types import GPUTexture

from ...core.arrays import Array
from ...core.frame import Frame
from ...core.rect import Rect
from ...core.sonar.looks import Pattern
from ...core.sonar.sonar import Sonar
from ...core.view import View
from ...core.world.meshes import Meshes
from ..gpu.constants import POINT_MESH, POINT_SHAPE, TILE_SIZE
from ..gpu.device import Device, Values, camera_values
from ..gpu.variants import FILTERED_RINGS, LINE_OF_SIGHT, RICH_LOOKS, Features
from ..request import DrawRequest
from ..world.distance_maps import empty_map_values
from ..world.mesh_depth import MeshRasteriser
from ..world.points import Visibility, points_for
from . import receivers
from .culling import RingTiles, cull_rings
from .line_of_sight import LineOfSight, LineOfSightMapper

_SIGHT_TAPS = 12
_QUAD_PIXELS = 4
_NATIVE_MESHES, _NATIVE_SHAPES = 1 << POINT_MESH, 1 << POINT_SHAPE


@dataclass(frozen=True, eq=False)
class Rings:
    """Holds a sonar's tables on the GPU."""

    sonar: Sonar
    line_of_sight: LineOfSight
    values: Values
    features: Features


class SonarPainter:
    def __init__(self, device: Device, rasteriser: MeshRasteriser, *, is_for_one_frame: bool) -> None:
        """For one frame, the maps of a pulse need not last its life, and end where it has got to."""
        self._device = device
        self._is_for_one_frame = is_for_one_frame
        self._rasteriser = rasteriser
        self._mapper = LineOfSightMapper(device, rasteriser)

    def prepare(self, frame: Frame, sonar: Sonar, view: View, load_meshes: Callable[[], Meshes]) -> Rings:
        reaches = sonar.reaches if self._is_for_one_frame and sonar.has_looks else None
        return self._upload("rings", sonar, self._mapper.draw(frame, sonar.rings, load_meshes, reaches), view)

    def _upload(self, name: str, sonar: Sonar, line_of_sight: LineOfSight, view: View) -> Rings:
        device = self._device

        def upload_pattern_images() -> GPUTexture:
            chains = [pattern_image.mip_chain() for pattern_image in sonar.pattern_images]
            return device.upload_table(np.concatenate(chains)) if chains else device.blank

        def upload() -> Rings:
            table = sonar.table(view.position)
            table["first_map"], table["first_thin_map"] = line_of_sight.first_maps, line_of_sight.first_thin_maps
            values = {
                **(
                    line_of_sight.maps.seen_from(device, view.position)
                    if line_of_sight.maps
                    else empty_map_values(device)
                ),
                "t_rings": device.upload_table(table),
                "t_ramps": device.upload_table(sonar.ramps) if sonar.ramps.size else device.blank,
                "t_pattern_images": device.cached("pattern_images", sonar.pattern_images, upload_pattern_images),
            }
            wanted = {LINE_OF_SIGHT: line_of_sight.maps, RICH_LOOKS: sonar.has_rich_looks}
            return Rings(sonar, line_of_sight, values, frozenset(feature for feature in wanted if wanted[feature]))

        return device.cached(name, (sonar.key, view.position.tobytes(), line_of_sight.maps), upload)

    def _part(self, name: str, rings: Rings, chosen: Array, view: View, shares: Array | float = 1.0) -> Rings:
        maps, *firsts = rings.line_of_sight
        return self._upload(
            name, rings.sonar.part(chosen, shares), LineOfSight(maps, *(own[chosen] for own in firsts)), view
        )

    def paint_view(self, target: GPUTexture, visibility: Visibility, rings: Rings, request: DrawRequest) -> None:
        """Blends all that the camera sees directly over the target: on surfaces, through them, and in the air."""
        device, sonar, view = self._device, rings.sonar, visibility.rays.view
        details = None
        if sonar.needs_details:
            details = receivers.details(device, self._rasteriser, request.frame, visibility, request.load_meshes())
        self.paint("view", target, visibility, rings, request, details=details)
        if (in_air := sonar.rings["shell"] > 0).any():
            count = int(in_air.sum())
            values = {**self._part("shells", rings, in_air, view).values, **camera_values(view)}
            points, features = points_for(device, visibility)
            values |= {**points, "u_ring_count": count}
            device.draw("shell", [target], values, blend="ALPHA_PREMULT", features=features, cost=12 * count)
        if (shows := sonar.rings["through"] > 0).any():
            part = self._part("hidden rings", rings, shows, view, sonar.rings["through"][shows])
            bits = int(np.bitwise_or.reduce(part.sonar.rings["receivers"]))
            hidden = receivers.hidden_receivers(device, self._rasteriser, visibility, request.load_meshes(), bits)
            self.paint("hidden", target, hidden, part, request)

    def paint(
        self,
        name: str,
        target: GPUTexture,
        visibility: Visibility,
        rings: Rings,
        request: DrawRequest,
        *,
        details: GPUTexture | None = None,
    ) -> None:
        """Blends the rings on the surfaces over the target."""
        device, sonar, view = self._device, rings.sonar, visibility.rays.view
        tiles = self.tiles(name, visibility, rings)
        bounce = len(visibility.rays.bounces)
        darkness = 0.0 if bounce else sonar.darkness
        points, features = points_for(device, visibility)
        has_outlines = sonar.has_pattern(Pattern.OUTLINES)
        native_kinds = _NATIVE_MESHES * sonar.is_in_meshes + _NATIVE_SHAPES * sonar.is_in_shapes
        values = {
            **rings.values,
            **points,
            "t_tiles": tiles.table,
            "t_mesh_depth": visibility.depth.texture if visibility.depth else device.no_depth,
            **receivers.outline_values(device, name, visibility, request.line_scale, is_needed=has_outlines),
            "t_details": details or device.blank,
            "u_has_details": details is not None,
            "u_tiling": (tiles.columns, tiles.texels),
            "u_filter": request.sample.ring_filter,
            "u_sight_taps": _SIGHT_TAPS,
            "u_seed": request.sample.seed,
            "u_eye": (0, 0, 0, 1) if view.is_perspective else (*view.camera[:3, 2], 0),
            "u_darkness": (darkness, darkness * (sonar.darkens_background and not sonar.is_in_meshes)),
            "u_spared_bit": sonar.spared_bit,
            "u_native_kinds": 0 if bounce else native_kinds,
            "u_mirrored": bounce % 2,
        }
        cost = max(len(sonar.rings), 1)
        features, region = rings.features | features, visibility.rays.region
        if sonar.is_plain:
            features |= {FILTERED_RINGS} if request.sample.ring_filter else set()
            _draw_plain(device, target, (region or view.rect).within(view.rect), values, features, cost)
        else:
            device.draw(
                "sonar_looks", [target], values, region=region, blend="ALPHA_PREMULT", features=features, cost=cost
            )

    def tiles(self, name: str, visibility: Visibility, rings: Rings) -> RingTiles:
        def cull() -> RingTiles:
            return cull_rings(self._device, name, visibility, rings.sonar, rings.values)

        return self._device.cached(f"{name} tiles", (visibility, rings), cull)


def _draw_plain(
    device: Device, target: GPUTexture, region: Rect, values: Values, features: Features, cost: int
) -> None:
    """Runs a pass of shaders/sonar/quads.glsl on a half-float target. `cost` bounds one pixel's work."""
    tiles = region.in_blocks(TILE_SIZE)
    placement = {
        "i_picture": target,
        "u_tile_rect": tiles,
        "u_pixel_bounds": (region.x, region.y, region.x + region.width, region.y + region.height),
        "u_quad_pixels": _QUAD_PIXELS,
    }
    quads = tiles.width * tiles.height * TILE_SIZE**2 // _QUAD_PIXELS
    shader = "sonar_sight" if LINE_OF_SIGHT in features else "sonar_plain"
    device.compute(shader, quads, {**values, **placement}, features=features, cost=_QUAD_PIXELS * cost)
