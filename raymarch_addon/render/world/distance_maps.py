"""Draws depth maps from lights and emitters, side by side in one texture."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from math import isqrt
from typing import NamedTuple

import numpy as np
from gpu.types import GPUTexture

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
        stale = [index for index, key in enumerate(keys) if index >= len(drawn) or drawn[index] != key]
        for _, run in groupby(stale, lambda index: _blockers_of(shadow_views[index], index)):
            places = list(run)
            _, meshes, chosen, field, clearance = shadow_views[places[0]]
            views = [shadow_views[index].view for index in places]
            depths = self._rasteriser.draw_maps(f"{self._name} depth", meshes, views, chosen, clearance)
            for index, view, depth in zip(places, views, depths, strict=True):
                region = Rect(index % columns * size, index // columns * size, size, size)
                mesh_depth = depth.texture if depth else device.no_depth
                hits = device.no_depth
                if field:
                    rays = Rays(view, field.program.rect_in(view))
                    hits = trace(device, self._name, field, rays, Tracing(), clearance).texture
                values = {**camera_values(view), "t_depth": mesh_depth, "t_hits": hits, "u_corner": region[:2]}
                values |= {"u_has_meshes": depth is not None, "u_has_shapes": field is not None}
                device.draw("map_face", [atlas], values, region=region)
        self._keys, self._layout = list(keys), layout
        return _distance_maps(atlas, [shadow_view.view for shadow_view in shadow_views])


def _blockers_of(shadow_view: ShadowView, index: int) -> object:
    """Returns a key that is equal for up to six maps in a row that hold the same things."""
    _, meshes, chosen, *rest = shadow_view
    return index // 6, meshes, id(chosen), *rest


def _distance_maps(atlas: GPUTexture, views: Sequence[View]) -> DistanceMaps:
    cameras, rows = np.array([view.camera for view in views]), MAP_VIEW.zeros(len(views))
    rows["right"], rows["up"], rows["forward"] = cameras[:, :3, 0], cameras[:, :3, 1], -cameras[:, :3, 2]
    rows["zoom"] = [view.projection[0, 0] for view in views]
    rows["is_perspective"] = [view.is_perspective for view in views]
    return DistanceMaps({"t_maps": atlas, "u_map_size": views[0].size[0]}, cameras[:, :3, 3], rows)
