"""Makes the skies and lamps of the examples."""

from math import radians
from typing import Literal, NamedTuple

import bpy
import numpy as np
from bpy.types import Object, ShaderNodeTexEnvironment

from ..raymarch_addon import compat
from ..raymarch_addon.core.world.environment import directions
from ..raymarch_addon.scene.access import new_node, present, scene_of
from .props import Color, Point, assign, link

_SKY_ROWS = 192


class Softbox(NamedTuple):
    """Describes a bright patch of the sky, in degrees. A bearing of 0 is along +Y, and 90 along +X."""

    bearing: float
    elevation: float
    width: float
    height: float
    color: Color
    softness: float = 0.3  # the share of it over which it fades


def sky(horizon: Color, zenith: Color, *softboxes: Softbox) -> None:
    """Gives the world a picture. Unlike a tree of nodes, that also lights the viewport's preview of the shapes."""
    towards = directions(_SKY_ROWS)
    bearing, elevation = np.arctan2(towards[..., 0], towards[..., 1]), np.arcsin(towards[..., 2])
    picture = np.ones((*bearing.shape, 4), "f4")
    picture[..., :3] = zenith + np.subtract(horizon, zenith) * np.exp(-5 * np.abs(elevation))[..., None]
    for box in softboxes:
        across = np.angle(np.exp(1j * (bearing - radians(box.bearing)))) / radians(box.width / 2)
        along = (elevation - radians(box.elevation)) / radians(box.height / 2)
        inside = np.clip((1 - np.abs([across, along])) / box.softness, 0, 1)
        picture[..., :3] += (inside**2 * (3 - 2 * inside)).prod(axis=0)[..., None] * box.color

    world = scene_of(bpy.context).world = assign(bpy.data.worlds.new("World"), color=horizon)
    tree = compat.ensure_node_tree(world)
    texture = new_node(tree, ShaderNodeTexEnvironment)
    texture.image = bpy.data.images.new("Sky", 2 * _SKY_ROWS, _SKY_ROWS, float_buffer=True)
    texture.image.pixels.foreach_set(picture.ravel())  # type: ignore[arg-type]
    texture.image.pack()
    texture.location = -320, 300
    tree.links.new(present(texture.outputs)["Color"], tree.nodes["Background"].inputs["Color"])


def lamp(
    name: str, kind: Literal["POINT", "SUN", "AREA"], place: Point, target: Point = (0, 0, 1), **settings: object
) -> Object:
    # The cut-off is not in use, but it is also the length of the lamp's line in the viewport.
    return link(name, assign(bpy.data.lights.new(name, kind), cutoff_distance=1, **settings), place, target)
