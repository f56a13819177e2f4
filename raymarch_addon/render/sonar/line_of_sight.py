"""Draws what blocks each wave into distance maps."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...core.arrays import Array
from ...core.frame import Frame
from ...core.sonar.forms import FORM_NUMBERED
from ...core.view import cube_views
from ...core.world.meshes import Meshes
from ...core.world.thinness import split_thin
from ..gpu.device import Device
from ..shapes.field import PrunedField, field_of
from ..shapes.solids import solid_field
from ..world.distance_maps import DistanceMapAtlas, DistanceMaps, ShadowView, map_size
from ..world.mesh_depth import MeshRasteriser

_MAP_SIZE = 512
_PAST_THE_FRONT = 1.1  # the filter and the taps of soft shadows look a little beyond a wave


class _FiringSpot(NamedTuple):
    """Describes where a pulse was fired. Pulses that left the same spot share their maps."""

    position: tuple[float, ...]
    far: float
    clearance: float
    thin_size: float
    blockers: int
    carrier: int


_Cube = tuple[_FiringSpot, bool]  # six maps, and whether they hold the thin blockers


class LineOfSight(NamedTuple):
    """Holds the distance maps, and for each ring the first of its six, or -1."""

    maps: DistanceMaps | None
    first_maps: Array
    first_thin_maps: Array


class LineOfSightMapper:
    def __init__(self, device: Device, rasteriser: MeshRasteriser) -> None:
        self._device = device
        self._atlas = DistanceMapAtlas(device, rasteriser, "sight maps")
        self._cubes: list[_Cube] = []  # in the order of the atlas

    def draw(
        self, frame: Frame, rings: Array, load_meshes: Callable[[], Meshes], reaches: Array | None = None
    ) -> LineOfSight:
        """With `reaches`, the maps leave out whatever lies farther from each ring's origin."""
        firsts = np.full((len(rings), 2), -1)
        rows_of: dict[_FiringSpot, list[int]] = {}
        for row in np.flatnonzero(rings["line_of_sight"]).tolist():
            rows_of.setdefault(_spot_of(rings[row]), []).append(row)
        found: dict[_Cube, tuple[Meshes, Array, PrunedField | None]] = {}
        for spot in rows_of:
            meshes, is_thin = self._blocking_meshes(load_meshes(), spot)
            found[spot, False] = meshes, ~is_thin, self._blocking_field(frame, spot)
            if is_thin.any():
                found[spot, True] = meshes, is_thin, None
        self._cubes = _in_old_places(list(found), self._cubes)
        for place, (spot, holds_thin) in enumerate(self._cubes):
            firsts[rows_of[spot], int(holds_thin)] = 6 * place
        cubes = [(cube[0], *found[cube]) for cube in self._cubes]
        if not cubes:
            return LineOfSight(None, *firsts.T)
        size = map_size(6 * len(cubes), _MAP_SIZE)
        depths = {
            spot: _depth_of(spot, rings[rows], None if reaches is None else reaches[rows])
            for spot, rows in rows_of.items()
        }
        shadow_views = [
            ShadowView(view, meshes, chosen, field, spot.clearance)
            for spot, meshes, chosen, field in cubes
            for view in cube_views(np.array(spot.position), size, min(spot.far * 1e-5, 1e-3), depths[spot])
        ]
        return LineOfSight(self._atlas.draw(shadow_views), *firsts.T)

    def _blocking_meshes(self, meshes: Meshes, spot: _FiringSpot) -> tuple[Meshes, Array]:
        """Returns the meshes that block a wave from this spot, and whether each is thin."""
        blocks = ((meshes.links & spot.blockers != 0) | (not spot.blockers)) & (meshes.links & spot.carrier == 0)
        name = "blocking meshes", spot.blockers, spot.carrier, spot.thin_size
        return self._device.cached(name, meshes.key_of(blocks), lambda: split_thin(meshes, blocks, spot.thin_size))

    def _blocking_field(self, frame: Frame, spot: _FiringSpot) -> PrunedField | None:
        shapes = frame.with_unseen or frame.shapes
        program = shapes.blockers(spot.blockers, spot.carrier) if shapes else None
        if program is None:
            return None
        if program is frame.solid:
            return solid_field(self._device, program, frame.style)
        return field_of(self._device, f"blockers {spot.blockers} {spot.carrier}", program)


def _in_old_places(cubes: list[_Cube], old: list[_Cube]) -> list[_Cube]:
    """Orders the cubes so that as many as can stay where they were. A pulse that ends then redraws no other's maps."""
    kept = set(old[: len(cubes)]).intersection(cubes)
    others = (cube for cube in cubes if cube not in kept)
    return [old[place] if place < len(old) and old[place] in kept else next(others) for place in range(len(cubes))]


def _depth_of(spot: _FiringSpot, rings: Array, reaches: Array | None) -> float:
    """Returns how deep the maps must be for these rings, which all left the spot."""
    if reaches is None:
        return spot.far
    farthest = (reaches * (_PAST_THE_FRONT + rings["shadow_softness"])).max()
    lift = spot.position[2] - rings["matrix"][0, 2, 3]
    return float(np.clip(farthest + lift, 1e-3 * spot.far, spot.far))


def _spot_of(ring: Array) -> _FiringSpot:
    # A flat wave's range does not bound how far it reaches sideways.
    far = float(ring["range"]) * (1 if FORM_NUMBERED[int(ring["form"])].is_bounded else 100)
    # Lifted a little, so that an emitter on the floor is clearly above it.
    lift = min(0.1 * float(ring["clearance"]), 0.01 * float(ring["range"]))
    position = tuple(ring["matrix"][:3, 3] + (0, 0, lift))
    return _FiringSpot(position, far + 2 * lift, *(ring[name].item() for name in _FiringSpot._fields[2:]))
