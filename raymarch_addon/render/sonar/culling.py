"""Finds the rings that cross each tile of a picture."""

from dataclasses import dataclass

from gpu.types import GPUTexture

from ...core.sonar.sonar import Sonar
from ..gpu.constants import TILE_SIZE, WORD_BITS
from ..gpu.device import Device, Values, table_size
from ..world.points import Visibility, points_for

_BLOCK_TILES = 8


@dataclass(frozen=True, eq=False)
class RingTiles:
    """Says which rings cross each tile."""

    table: GPUTexture
    columns: int
    rows: int
    texels: int  # for each tile


def cull_rings(device: Device, name: str, visibility: Visibility, sonar: Sonar, tables: Values) -> RingTiles:
    rect = visibility.rays.view.rect
    columns, rows = rect.in_blocks(TILE_SIZE)[2:]

    def bound_tiles() -> GPUTexture:
        spheres = device.target(f"{name} tile bounds", (columns, rows), "RGBA32F")
        points, features = points_for(device, visibility)
        device.draw("tile_bounds", [spheres], points, features=features)
        return spheres

    count = len(sonar.rings)
    words = -(-count // WORD_BITS)
    values = {
        **tables,
        "t_spheres": device.cached(f"{name} tile bounds", visibility, bound_tiles),
        "t_blocks": device.blank,
        "u_ring_count": count,
        "u_block_tiles": _BLOCK_TILES,
        "u_has_forms": sonar.has_looks,
    }
    if words > 1:
        blocks = rect.in_blocks(TILE_SIZE * _BLOCK_TILES)
        texels = blocks.width * blocks.height * words
        values["t_blocks"] = values["i_blocks"] = device.target(f"{name} blocks", table_size(texels), "R32F")
        device.compute("cull_blocks", texels, values, cost=_BLOCK_TILES**2 + WORD_BITS)
    tiles = device.target(f"{name} tiles", table_size(columns * rows * (1 + words)), "RGBA32F")
    device.compute("cull", columns * rows, {**values, "i_tiles": tiles, "u_tile_texels": 1 + words}, cost=max(count, 1))
    return RingTiles(tiles, columns, rows, 1 + words)
