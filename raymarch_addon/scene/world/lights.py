"""Reads the scene's lamps and world."""

from collections.abc import Iterator
from functools import lru_cache
from math import cos, pi, tan

import numpy as np
from bpy.types import (
    AreaLight,
    Node,
    PointLight,
    Scene,
    ShaderNodeMapping,
    ShaderNodeRGB,
    ShaderNodeTexEnvironment,
    SpotLight,
    SunLight,
)

from ... import compat
from ...core.arrays import Array, lengths
from ...core.problems import Problem
from ...core.world.environment import WHITE_SKY, Sky, resample_sky
from ...core.world.lighting import Light, LightFlag, Lighting
from ...lifetime import release_with_file
from ..access import default_value, present
from ..materials.colors import rgb
from ..materials.graph import feeding, surface_shader, users_tree_of
from ..tracking.objects import SceneObjects
from .images import derived_from, derived_from_file, srgb_to_linear

_BlenderLight = PointLight | SunLight | SpotLight | AreaLight
_MAX_SKY_ROWS = 512


def read_lighting(scene_objects: SceneObjects, scene: Scene, problems: list[Problem]) -> Lighting:
    lights = tuple(_lights(scene_objects))
    if not scene.world:
        return Lighting(lights, WHITE_SKY, (0, 0, 0))
    world = scene.world.evaluated_get(scene_objects.depsgraph)
    tree = users_tree_of(world)
    if not tree:
        return Lighting(lights, WHITE_SKY, rgb(world.color[:]))

    surface = surface_shader(tree)
    if not surface:
        return Lighting(lights, WHITE_SKY, (0, 0, 0))
    if surface.type in {"BACKGROUND", "EMISSION"}:
        color, strength = surface.inputs["Color"], default_value(surface.inputs["Strength"])
        source = feeding(color)
        if not source or isinstance(source.node, ShaderNodeRGB):
            return Lighting(lights, WHITE_SKY, rgb(np.multiply(default_value(source or color), strength)))
        texture = source.node
        if (
            isinstance(texture, ShaderNodeTexEnvironment)
            and texture.image
            and (sky := derived_from(texture, scene.frame_current, _sky))
        ):
            return Lighting(lights, sky, (strength,) * 3, _rotation(texture))
    cause = "only a plain color or an environment image lights shapes, so its viewport color is used"
    problems.append(Problem(scene.world.name, cause))
    return Lighting(lights, WHITE_SKY, rgb(scene.world.color[:]))


@lru_cache(maxsize=2)
def sky_from_file(path: str) -> Sky | None:
    """Returns the sky of one of Blender's studio images, or None if that cannot be loaded."""
    return derived_from_file(path, _sky)


release_with_file(sky_from_file.cache_clear)


def _lights(scene_objects: SceneObjects) -> Iterator[Light]:
    for row in scene_objects.listing.rows["LIGHT"]:
        light, matrix = scene_objects.object(row).data, scene_objects.matrices[row]
        if isinstance(light, _BlenderLight) and light.energy and np.isfinite(matrix).all():
            yield _light(light, matrix)


def _light(light: _BlenderLight, matrix: Array) -> Light:
    scale = np.maximum(lengths(matrix[:3, :3].T), 1e-9)
    back = matrix[:3, 2] / scale[2]
    power = np.multiply(light.color[:], compat.light_gain(light)) * light.energy
    flags = LightFlag.SHADOWS * light.use_shadow
    if isinstance(light, SunLight):
        return Light(tuple(back), tuple(power), tan(min(light.angle, 3) / 2), is_sun=True, flags=flags)
    lamp = Light(tuple(matrix[:3, 3]), tuple(power / (4 * pi)), light.shadow_soft_size, axis=tuple(-back), flags=flags)
    if isinstance(light, SpotLight):
        outer = cos(light.spot_size / 2)
        return lamp._replace(cone=(outer, outer + (1 - outer) * light.spot_blend))
    if isinstance(light, AreaLight):
        height = light.size_y if light.shape in {"RECTANGLE", "ELLIPSE"} else light.size
        area = light.size * scale[0] * height * scale[1] * (pi / 4 if light.shape in {"DISK", "ELLIPSE"} else 1)
        return lamp._replace(power=tuple(power / pi), radius=(area / pi) ** 0.5, area=max(area, 1e-12))
    return lamp


def _sky(pixels: Array, is_srgb: bool) -> Sky:
    pixels = srgb_to_linear(pixels) if is_srgb else pixels
    return Sky(resample_sky(np.nan_to_num(pixels, posinf=0), min(len(pixels), _MAX_SKY_ROWS)))


def _rotation(texture: Node) -> Array:
    source = feeding(texture.inputs["Vector"])
    mapping = source.node if source else None
    if not isinstance(mapping, ShaderNodeMapping):
        return np.eye(3)
    rotation = np.array(default_value(present(mapping.inputs)["Rotation"]).to_matrix())
    return rotation.T if mapping.vector_type == "TEXTURE" else rotation
