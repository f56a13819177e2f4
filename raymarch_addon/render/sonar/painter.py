"""Culls the rings per tile, and draws them on a picture of surface points."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from gpu.types import GPUTexture

from ...core.arrays import Array
from ...core.frame import Frame
from ...core.sonar.forms import FORM_NUMBERED
from ...core.sonar.looks import Pattern
from ...core.sonar.rings import Sonar
from ...core.view import View, cube_views
from ...core.world.meshes import Meshes
from ..gpu.constants import TILE_SIZE, WORD_BITS
from ..gpu.device import Device, Values, table_size
from ..shapes.field import Field, field_of
from ..shapes.solids import solid_field
from ..world.distance_maps import Atlas, Maps, ShadowView, map_size, no_maps
from ..world.mesh_depth import MeshRasteriser
from ..world.points import Visibility, nearest_points

_SIGHT_MAP_SIZE = 512


@dataclass(frozen=True, eq=False)
class Rings:
    sonar: Sonar
    values: Values


@dataclass(frozen=True, eq=False)
class Tiles:
    """Which rings cross each tile."""

    table: GPUTexture
    columns: int
    rows: int
    texels: int  # for each tile

    def ring_counts(self, device: Device) -> Array:
        return device.read(self.table).reshape(-1, 4)[:: self.texels, 0][: self.columns * self.rows]


class SonarPainter:
    def __init__(self, device: Device, rasteriser: MeshRasteriser) -> None:
        self._device = device
        self._atlas = Atlas(device, rasteriser, "sight maps")

    def prepare(self, frame: Frame, sonar: Sonar, view: View, load_meshes: Callable[[], Meshes]) -> Rings:
        device = self._device
        maps, first_maps = self._lines_of_sight(frame, sonar, load_meshes)

        def upload() -> Rings:
            table = sonar.table(view.position)
            table["first_map"] = first_maps
            values = maps.seen_from(device, view.position) if maps else no_maps(device)
            return Rings(sonar, {**values, "t_rings": device.upload_table(table)})

        return device.cached("rings", (sonar.key, view.position.tobytes(), maps), upload)

    def _lines_of_sight(
        self, frame: Frame, sonar: Sonar, load_meshes: Callable[[], Meshes]
    ) -> tuple[Maps | None, Array]:
        """Pulses that left the same spot share their six maps."""
        first_maps = np.full(len(sonar.rings), -1)
        spots: dict[tuple[float, ...], int] = {}
        for row in np.flatnonzero(sonar.rings["line_of_sight"]):
            ring = sonar.rings[row]
            # A flat wave's range does not bound how far it reaches sideways.
            far = ring["range"] * (1 if FORM_NUMBERED[ring["form"]].is_bounded else 100)
            # Lifted a little, so that an emitter on the floor is clearly above it.
            lift = min(0.1 * ring["clearance"], 0.01 * ring["range"])
            spot = (*ring["matrix"][:3, 3] + (0, 0, lift), far + 2 * lift, ring["clearance"], ring["blockers"])
            first_maps[row] = 6 * spots.setdefault(spot, len(spots))
        if not spots:
            return None, first_maps
        meshes = load_meshes()
        size = map_size(6 * len(spots), _SIGHT_MAP_SIZE)
        shadow_views = []
        for *position, far, clearance, bit in spots:
            chosen = meshes.links & int(bit) != 0 if bit else np.ones(len(meshes.links), bool)
            field = self._blocking_field(frame, int(bit))
            views = cube_views(np.array(position), size, min(far * 1e-5, 1e-3), far)
            shadow_views += [ShadowView(view, meshes, chosen, field, clearance) for view in views]
        return self._atlas.draw(shadow_views), first_maps

    def _blocking_field(self, frame: Frame, bit: int) -> Field | None:
        program = frame.shapes.blockers(bit) if frame.shapes else None
        if program is None:
            return None
        if program is frame.solid:
            return solid_field(self._device, program, frame.style)
        return field_of(self._device, f"blockers {bit}", program)

    def paint(
        self,
        name: str,
        target: GPUTexture,
        visibility: Visibility,
        rings: Rings,
        ring_filter: float,
        *,
        scale: float,
    ) -> None:
        """Blends the rings over the target. `scale` is the whole picture's height over 1080."""
        sonar = rings.sonar
        tiles = self.tiles(name, visibility, rings)
        bounce = len(visibility.rays.bounces)
        darkness = 0.0 if bounce else sonar.darkness
        has_outlines = (sonar.rings["pattern"] == Pattern.OUTLINES).any()
        values = {
            **rings.values,
            "t_tiles": tiles.table,
            "u_tiling": (tiles.columns, tiles.texels),
            "t_points": nearest_points(self._device, visibility),
            "u_filter": ring_filter,
            "u_darkness": (darkness, darkness * sonar.darkens_background),
            "u_spared_bit": sonar.spared_bit,
            "u_edge_width": max(round(2 * scale), 1) * has_outlines,
            "u_mirrored": bounce % 2,
        }
        shader = "sonar_looks" if sonar.has_looks else "sonar_plain"
        self._device.draw(shader, [target], values, blend="ALPHA_PREMULT", cost=max(len(sonar.rings), 1))

    def tiles(self, name: str, visibility: Visibility, rings: Rings) -> Tiles:
        return self._device.cached(f"{name} tiles", (visibility, rings), lambda: self._cull(name, visibility, rings))

    def _cull(self, name: str, visibility: Visibility, rings: Rings) -> Tiles:
        device = self._device
        columns, rows = visibility.rays.view.rect.in_blocks(TILE_SIZE)[2:]

        def bound_tiles() -> GPUTexture:
            spheres = device.target(f"{name} tile bounds", (columns, rows), "RGBA32F")
            device.draw("tile_bounds", [spheres], {"t_points": nearest_points(device, visibility)})
            return spheres

        count = len(rings.sonar.rings)
        texels = 1 + -(-count // WORD_BITS)
        tiles = device.target(f"{name} tiles", table_size(columns * rows * texels), "RGBA32F")
        values = {
            "i_tiles": tiles,
            "t_spheres": device.cached(f"{name} tile bounds", visibility, bound_tiles),
            "u_ring_count": count,
            "u_tile_texels": texels,
            "u_has_forms": rings.sonar.has_looks,
        }
        device.compute("cull", columns * rows, {**rings.values, **values}, cost=max(count, 1))
        return Tiles(tiles, columns, rows, texels)
