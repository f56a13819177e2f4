"""Describes the light that falls on shapes: the scene's lamps and world, or the studio's."""

from dataclasses import dataclass, field
from enum import IntFlag
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..texels import Layout
from .environment import Sky, studio_sky

Triple = tuple[float, float, float]

LAMP = Layout(
    "lamp",
    "vec3 place, bool is_sun",
    "vec3 power, float radius",
    "vec3 axis, int first_map",  # negative where it has no distance maps
    "vec2 cone, float area, int flags",
)


class LightFlag(IntFlag):
    SHADOWS = 1
    FILL = 2  # dimmed by ambient occlusion instead
    ALL_ROUND = 4  # has six distance maps


class Light(NamedTuple):
    place: Triple  # a lamp's position, or the direction towards a sun
    power: Triple  # the irradiance from a sun, or from a lamp at one metre
    radius: float  # of a lamp; for a sun, the tangent of half its angle
    is_sun: bool = False
    axis: Triple = (0, 0, -1)
    cone: tuple[float, float] = (-3, -2)  # cosines of a spot's outer and inner angle
    area: float = 0
    flags: int = LightFlag.SHADOWS


@dataclass(frozen=True, eq=False)
class Lighting:
    lights: tuple[Light, ...]
    sky: Sky
    sky_tint: Triple = (1, 1, 1)
    sky_rotation: Array = field(default_factory=lambda: np.eye(3))
    meshes_cast_shadows: bool = True

    @cached_property
    def key(self) -> tuple[object, ...]:
        return self.lights, self.sky, self.sky_tint, self.sky_rotation.tobytes()

    def table(self, camera: Array) -> Array:
        """Returns its lamps, with no distance maps assigned."""
        lamps = LAMP.zeros(len(self.lights))
        for name, values in zip(Light._fields, zip(*self.lights, strict=True), strict=False):
            lamps[name] = values
        for row, light in enumerate(self.lights):
            if not light.is_sun:
                lamps["place"][row] = light.place - camera
        lamps["first_map"] = -1
        return lamps


def studio_lighting(camera: Array) -> Lighting:
    """Returns fill lights that turn with the view, as Solid mode's do, and one from above, whose shadows stay put."""

    def sun(direction: Array, power: Triple, radius: float, flags: LightFlag) -> Light:
        return Light(tuple(direction / np.linalg.norm(direction)), power, radius, is_sun=True, flags=flags)

    turn = camera[:3, :3]
    lights = (
        sun(np.array((0.25, -0.35, 1.0)), (1.05, 1.02, 0.97), 0.22, LightFlag.SHADOWS),
        sun(turn @ (-0.55, 0.45, 0.7), (0.85, 0.85, 0.85), 0.3, LightFlag.FILL),
        sun(turn @ (0.85, 0.1, -0.45), (0.4, 0.44, 0.52), 0.4, LightFlag.FILL),
    )
    return Lighting(lights, studio_sky(), meshes_cast_shadows=False)
