"""Reads the scene's lamps and world."""

from math import cos, pi, tan
from typing import Any

import numpy as np

from ... import compat
from ...core.arrays import Array, lengths
from ...core.problems import Problem
from ...core.world.environment import WHITE_SKY, Sky, shrunk
from ...core.world.lighting import Light, LightFlag, Lighting
from ..materials.graph import feeding
from ..tracking.objects import SceneObjects
from .images import derived_from, linear

_MAX_SKY_ROWS = 512


def read_lighting(scene_objects: SceneObjects, scene: Any, problems: list[Problem]) -> Lighting:
    lamps = [(scene_objects.object(row), scene_objects.matrices[row]) for row in scene_objects.listing.rows["LIGHT"]]
    lights = tuple(
        _light(lamp.data, matrix) for lamp, matrix in lamps if np.isfinite(matrix).all() and lamp.data.energy
    )
    world = scene.world.evaluated_get(scene_objects.depsgraph) if scene.world else None
    tree = compat.node_tree_of(world)
    if not tree:
        return Lighting(lights, WHITE_SKY, world.color[:] if world else (0, 0, 0))

    output = tree.get_output_node("ALL")
    surface = output and feeding(output.inputs["Surface"])
    if not surface:
        return Lighting(lights, WHITE_SKY, (0, 0, 0))
    if surface.node.type in {"BACKGROUND", "EMISSION"}:
        color, strength = surface.node.inputs["Color"], surface.node.inputs["Strength"].default_value
        source = feeding(color)
        if not source or source.node.type == "RGB":
            red, green, blue, _ = np.multiply((source or color).default_value, strength)
            return Lighting(lights, WHITE_SKY, (red, green, blue))
        if (
            source.node.type == "TEX_ENVIRONMENT"
            and source.node.image
            and (sky := derived_from(source.node, scene.frame_current, _sky))
        ):
            return Lighting(lights, sky, (strength,) * 3, _rotation(source.node))
    cause = "only a plain color or an environment image lights shapes, so its viewport color is used"
    problems.append(Problem(scene.world.name, cause))
    return Lighting(lights, WHITE_SKY, scene.world.color[:])


def _light(light: Any, matrix: Array) -> Light:
    scale = np.maximum(lengths(matrix[:3, :3].T), 1e-9)
    back = matrix[:3, 2] / scale[2]
    power = np.multiply(light.color, compat.light_gain(light)) * light.energy
    flags = LightFlag.SHADOWS * light.use_shadow
    if light.type == "SUN":
        return Light(tuple(back), tuple(power), tan(min(light.angle, 3) / 2), is_sun=True, flags=flags)
    lamp = Light(tuple(matrix[:3, 3]), tuple(power / (4 * pi)), light.shadow_soft_size, axis=tuple(-back), flags=flags)
    if light.type == "SPOT":
        outer = cos(light.spot_size / 2)
        return lamp._replace(cone=(outer, outer + (1 - outer) * light.spot_blend))
    if light.type == "AREA":
        height = light.size_y if light.shape in {"RECTANGLE", "ELLIPSE"} else light.size
        area = light.size * scale[0] * height * scale[1] * (pi / 4 if light.shape in {"DISK", "ELLIPSE"} else 1)
        return lamp._replace(power=tuple(power / pi), radius=(area / pi) ** 0.5, area=max(area, 1e-12))
    return lamp


def _sky(pixels: Array, is_srgb: bool) -> Sky:
    pixels = linear(pixels) if is_srgb else pixels
    return Sky(shrunk(np.nan_to_num(pixels, posinf=0), min(len(pixels), _MAX_SKY_ROWS)))


def _rotation(texture: Any) -> Array:
    mapping = feeding(texture.inputs["Vector"])
    if not mapping or mapping.node.type != "MAPPING":
        return np.eye(3)
    rotation = np.array(mapping.node.inputs["Rotation"].default_value.to_matrix())
    return rotation.T if mapping.node.vector_type == "TEXTURE" else rotation
