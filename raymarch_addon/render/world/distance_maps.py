"""Draws depth maps from lights and emitters, side by side in one texture."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isqrt
from typing import NamedTuple

import numpy as np

from ...core.arrays import Array
from ...core.rect import Rect
from ...core.style import Tracing
from ...core.texels import copy_table
from ...core.view import View
from ...core.world.meshes import Meshes
from ..gpu.constants import MAP_VIEW
from ..gpu.device import Device, Values, camera_values
from ..shapes.field import PrunedField
from ..shapes.tracing import Rays, trace
from .mesh_depth import MeshRasteriser

_LARGEST_ATLAS = 4096


class ShadowView(NamedTuple):
    view: View
    meshes: Meshes
    chosen: Array  # which instances block
    field: PrunedField | None = None
    clearance: float = 0.0


@dataclass(frozen=True, eq=False)
class DistanceMaps:
    values: Values
    eyes: Array
    views: Array

    def seen_from(self, device: Device, camera: Array) -> Values:
        """Returns the values of shaders/world/distance_maps.glsl."""
        views = copy_table(self.views)
        views["eye"] = self.eyes - camera
        return {**self.values, "t_map_views": device.upload_table(views)}


def empty_map_values(device: Device) -> Values:
    return {"t_maps": device.blank, "t_map_views": device.blank, "u_map_size": 1}


def map_size(count: int, best: int) -> int:
    """Returns the finest size, up to `best`, at which this many maps fit."""
    size = best
    while size * _columns(count) > _LARGEST_ATLAS:
        size //= 2
    return size


def _columns(count: int) -> int:
    return isqrt(count - 1) + 1


class DistanceMapAtlas:
    """Redraws only the maps whose view or blockers have changed."""

    def __init__(self, device: Device, rasteriser: MeshRasteriser, name: str) -> None:
        self._device = device
        self._rasteriser = rasteriser
        self._name = name
        self._keys: list[object] = []
        self._layout: object = None

    def draw(self, shadow_views: Sequence[ShadowView]) -> DistanceMaps:
        keys = [(view.key, meshes.key_of(chosen), *rest) for view, meshes, chosen, *rest in shadow_views]
        return self._device.cached(self._name, keys, lambda: self._redraw(shadow_views, keys))

    def _redraw(self, shadow_views: Sequence[ShadowView], keys: Sequence[object]) -> DistanceMaps:
        device = self._device
        size, columns = shadow_views[0].view.size[0], _columns(len(shadow_views))
        atlas = device.target(self._name, (size * columns, size * columns), "R32F")
        # A new texture, after the last was freed, holds none of the maps.
        layout = size, device.cached(f"{self._name} texture", atlas, object)
        drawn = self._keys if layout == self._layout else []
        self._keys = []
        views = MAP_VIEW.zeros(len(shadow_views))
        for index, (view, meshes, chosen, field, clearance) in enumerate(shadow_views):
            row = views[index]
            row["right"], row["up"], row["forward"] = (view.camera[:3, :3] * (1, 1, -1)).T
            row["zoom"], row["is_perspective"] = view.projection[0, 0], view.is_perspective
            if index < len(drawn) and drawn[index] == keys[index]:
                continue
            depth = self._rasteriser.draw(f"{self._name} depth", meshes, view, chosen, clearance)
            hits = device.no_depth
            if field:
                rays = Rays(view, field.program.rect_in(view))
                hits = trace(device, self._name, field, rays, Tracing(), clearance).texture
            region = Rect(index % columns * size, index // columns * size, size, size)
            mesh_depth = depth.texture if depth else device.no_depth
            values = {**camera_values(view), "t_depth": mesh_depth, "t_hits": hits, "u_corner": region[:2]}
            device.draw("map_face", [atlas], values, region=region)
        self._keys, self._layout = list(keys), layout
        eyes = np.array([shadow_view.view.position for shadow_view in shadow_views])
        return DistanceMaps({"t_maps": atlas, "u_map_size": size}, eyes, views)
