"""Draws the panoramas in which materials look up each ring's line of sight."""

from collections.abc import Callable

import numpy as np

from ...core.arrays import Array
from ...core.frame import Frame
from ...core.sonar.tables.fields import Sight
from ...core.sonar.tables.panoramas import PanoramaSheet, panorama_width
from ...core.world.meshes import Meshes
from ..gpu.context import main_shaders
from ..gpu.device import Device, isolated_gpu_state
from ..world.mesh_depth import MeshRasteriser
from .line_of_sight import LineOfSightMapper


def draw_panoramas(frame: Frame, rings: Array, load_meshes: Callable[[], Meshes], sheet: PanoramaSheet) -> Sight:
    """Adds one panorama to the sheet for each spot that these rings left. Without line of sight, it needs no GPU."""
    sight = Sight.unblocked(len(rings))
    if not rings["line_of_sight"].any():
        return sight
    device = Device(main_shaders())
    try:
        with isolated_gpu_state():
            maps, firsts, thin_firsts = LineOfSightMapper(device, MeshRasteriser(device)).draw(
                frame, rings, load_meshes
            )
            assert maps
            spots = np.unique(firsts[firsts >= 0])
            width = min(panorama_width(len(spots)), sheet.width)
            target = device.target("sight panorama", (width, width // 2), "RGBA32F")
            values = {**maps.seen_from(device, np.zeros(3)), "u_size": (width, width // 2)}
            for first in spots:
                own = firsts == first
                device.draw("sight_panorama", [target], {**values, "u_first_maps": (first, thin_firsts[own][0])})
                sight.panorama[own] = sheet.add(device.read(target)[..., :2])
                sight.eye_height[own] = (maps.eyes[first, 2] - rings["matrix"][own, 2, 3]).round(6)
    finally:
        device.release()
    return sight._replace(has_thin=thin_firsts >= 0)
