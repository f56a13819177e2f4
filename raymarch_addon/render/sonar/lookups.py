"""Draws the tables in which materials look up what the layer's shaders work out for each pixel."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...core.arrays import Array
from ...core.frame import Frame
from ...core.rect import Rect
from ...core.sonar.sonar import Sonar
from ...core.view import View
from ...core.world.meshes import Meshes
from ..gpu.device import Device
from ..gpu.variants import RICH_LOOKS
from ..world.mesh_depth import MeshRasteriser
from .painter import Rings, SonarPainter

_SECTION_WIDTH = 4096
_WIDEST_PANORAMA = 1024
_MOST_PANORAMA_PIXELS = 2**22


class Lookups(NamedTuple):
    sections: Array  # see shaders/sonar/sections.frag.glsl
    panoramas: Array  # one above the other, for each spot with a line of sight
    spots: Array  # each ring's panorama, or -1
    eyes: Array  # where that was taken from
    has_thin: Array  # whether it holds thin things


def draw_lookups(device: Device, frame: Frame, sonar: Sonar, load_meshes: Callable[[], Meshes]) -> Lookups:
    at_origin = View((1, 1), np.eye(4), np.eye(4))
    rings = SonarPainter(device, MeshRasteriser(device)).prepare(frame, sonar, at_origin, load_meshes)
    sections = device.target("sections", (_SECTION_WIDTH, max(2 * len(sonar.rings), 1)), "RGBA32F")
    values = {**rings.values, "u_width": _SECTION_WIDTH}
    device.draw("sections", [sections], values, features=rings.features & {RICH_LOOKS})

    maps, firsts, thin_firsts = rings.line_of_sight
    distinct = np.unique(firsts[firsts >= 0])
    spots = np.where(firsts >= 0, np.searchsorted(distinct, firsts), -1)
    eyes = maps.eyes[np.maximum(firsts, 0)] if maps else np.zeros((len(firsts), 3))
    return Lookups(device.read(sections), _panoramas(device, rings, distinct), spots, eyes, thin_firsts >= 0)


def _panoramas(device: Device, rings: Rings, first_maps: Array) -> Array:
    if not first_maps.size:
        return np.zeros((1, 2, 4), "f4")
    width = _WIDEST_PANORAMA
    while len(first_maps) * width * width // 2 > _MOST_PANORAMA_PIXELS:
        width //= 2
    target = device.target("sight panoramas", (width, len(first_maps) * width // 2), "RGBA32F")
    for spot, first in enumerate(first_maps):
        area = Rect(0, spot * width // 2, width, width // 2)
        thin_first = rings.line_of_sight.first_thin_maps[rings.line_of_sight.first_maps == first][0]
        values = {**rings.values, "u_first_maps": (first, thin_first), "u_area": area}
        device.draw("sight_panorama", [target], values, region=area)
    return device.read(target)
