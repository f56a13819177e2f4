"""Puts a frame's lamps, sky and mesh shadows on the GPU."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import dist
from typing import NamedTuple

import numpy as np

from ...core.arrays import Array, frames_along, lengths, translation
from ...core.style import SHADOW_STEPS, Style
from ...core.view import View, cube_views, parallel_view, perspective_view
from ...core.world.environment import BLUR_LEVELS
from ...core.world.lighting import Light, LightFlag, Lighting
from ...core.world.meshes import Meshes
from ..gpu.device import Device, Values
from ..world.distance_maps import DistanceMapAtlas, DistanceMaps, ShadowView, empty_map_values, map_size
from ..world.mesh_depth import MeshRasteriser
from .field import PrunedField

_SHADOW_MAP_SIZE = 512
_ROOM = 1.1
_LAMPS_PER_DRAW = 8  # as many as shaders/shapes/shading/shadows.frag.glsl has room for


class _Ball(NamedTuple):
    centre: tuple[float, ...]
    radius: float


@dataclass(frozen=True, eq=False)
class Illumination:
    values: Values
    lamp_count: int
    is_exact: bool  # its shadow maps lie where a first frame's would
    setup: object  # all that it depends on, but for the placing of its shadow maps
    casting: object  # the part of that which decides where shadows fall

    def batches(self, field: PrunedField) -> Iterator[tuple[Values, int]]:
        """Yields the values for each batch of lamps, and a bound on one pixel's work. There is at least one."""
        for first in range(0, max(self.lamp_count, 1), _LAMPS_PER_DRAW):
            end = min(first + _LAMPS_PER_DRAW, self.lamp_count)
            steps = (end - first + 1) * SHADOW_STEPS + self.lamp_count
            yield {**self.values, "u_lamps": (first, end)}, steps * field.program.step_cost


class Illuminator:
    def __init__(self, device: Device, rasteriser: MeshRasteriser) -> None:
        self._device = device
        self._atlas = DistanceMapAtlas(device, rasteriser, "shadow maps")
        self._ball: _Ball | None = None  # that the maps last covered

    def prepare(
        self, lighting: Lighting, style: Style, field: PrunedField, camera: Array, load_meshes: Callable[[], Meshes]
    ) -> Illumination:
        views: list[list[View]] = [[] for _ in lighting.lights]
        maps, casters, is_exact = None, None, True
        if style.shadows and lighting.meshes_cast_shadows and lighting.lights:
            meshes = load_meshes()
            if meshes.casts_shadow.any():
                casters = meshes.key_of(meshes.casts_shadow)
                needed = _shadowed_ball(field, meshes)
                ball = self._covered_ball(needed, is_moving=style.tracing.patches)
                views, is_exact = [_shadow_views(light, ball, meshes) for light in lighting.lights], ball == needed
                count = sum(map(len, views))
                size = map_size(count, _SHADOW_MAP_SIZE) if count else 0
                shadow_views = [
                    ShadowView(view.resized((size, size)), meshes, meshes.casts_shadow) for own in views for view in own
                ]
                maps = self._atlas.draw(shadow_views) if shadow_views else None
        setup = lighting.key, style.shadows, style.ambient_occlusion, camera.tobytes(), casters
        casting = [light.flags & LightFlag.FILL or light for light in lighting.lights], casters
        counts = np.array([len(own) for own in views], int)

        def upload() -> Illumination:
            values = self._upload(lighting, style, camera, maps, counts)
            return Illumination(values, len(counts), is_exact, setup, casting)

        return self._device.cached("illumination", (setup, maps, is_exact), upload)

    def _covered_ball(self, needed: _Ball, *, is_moving: bool) -> _Ball:
        """Moving shapes get a ball with some room, which stays while they fit, so that the maps can be kept."""
        last = self._ball
        if not is_moving or not last:
            self._ball = needed
        elif not needed.radius + dist(needed.centre, last.centre) <= last.radius <= needed.radius * _ROOM**2:
            self._ball = _Ball(needed.centre, needed.radius * _ROOM)
        return self._ball or needed

    def _upload(
        self, lighting: Lighting, style: Style, camera: Array, maps: DistanceMaps | None, counts: Array
    ) -> Values:
        device, sky = self._device, lighting.sky
        lamps = lighting.table(camera)
        flags = lamps["flags"].astype(int)
        if not style.shadows:
            flags &= ~LightFlag.SHADOWS.value
        lamps["flags"] = np.where(counts > 1, flags | LightFlag.ALL_ROUND.value, flags)
        lamps["first_map"] = np.where(counts, np.cumsum(counts) - counts, -1)
        return {
            **(maps.seen_from(device, camera) if maps else empty_map_values(device)),
            "t_lights": device.upload_table(lamps),
            "u_lamp_count": len(lamps),
            "t_sky": device.cached("sky", sky, lambda: device.upload(sky.atlas())),
            "u_sharp_sky_size": sky.picture.shape[1::-1],
            "u_blurred_sky_size": (sky.blurred.shape[1], len(sky.blurred) // BLUR_LEVELS),
            "u_sky_rotation": lighting.sky_rotation,
            "u_sky_tint": lighting.sky_tint,
            "u_ambient_occlusion": style.ambient_occlusion,
        }


def _shadowed_ball(field: PrunedField, meshes: Meshes) -> _Ball:
    """Returns a ball round the shapes, or on endless ground round the meshes that could shade it."""
    if not field.program.is_endless:
        return _Ball(tuple(field.program.origin), float(lengths(field.program.half_size)))
    centres, radii = (part[meshes.casts_shadow] for part in meshes.bounding_spheres)
    low, high = (centres - radii[:, None]).min(axis=0), (centres + radii[:, None]).max(axis=0)
    return _Ball(tuple((low + high) / 2), float((high - low).max()) * 0.87)


def _shadow_views(light: Light, ball: _Ball, meshes: Meshes) -> list[View]:
    """Returns views from the light that cover a ball."""
    if not light.flags & LightFlag.SHADOWS:
        return []
    centres, radii = (part[meshes.casts_shadow] for part in meshes.bounding_spheres)
    place, centre, radius = np.array(light.place), np.array(ball.centre), ball.radius
    back = place if light.is_sun else place - centre
    distance = max(float(lengths(back)), 1e-9)
    camera = translation(centre if light.is_sun else place)
    camera[:3, :3] = frames_along(back[None] / distance)[0]
    if light.is_sun:
        farthest = float((lengths(centres - centre) + radii).max())
        return [parallel_view(camera, 1, radius, -farthest - radius, radius)]
    far = distance + radius
    if distance < 1.3 * radius:
        return cube_views(place, 1, far * 1e-4, far)
    return [perspective_view(camera, 1, np.sqrt(distance**2 - radius**2) / radius, far * 1e-4, far)]
