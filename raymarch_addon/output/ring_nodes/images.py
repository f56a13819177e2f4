"""Stores tables in images that the render engines do not shrink."""

import tempfile
from collections.abc import Callable
from math import ceil, log2
from pathlib import Path
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Image, Scene

from ...core import exr
from ...core.arrays import Array
from ...core.problems import LimitError
from ...core.sonar.tables.atlas import WIDTH
from ...scene.access import present, set_array

_LARGEST_SIDE = 2**14
_MOST_PIXELS = 2**25
_FIRST_TILE, _TILES_IN_A_ROW = 1001, 10

_used_addresses: set[int] = set()


class TextureLimits(NamedTuple):
    side: int = _LARGEST_SIDE  # A larger image is shrunk.
    shrinkage: int = 1  # Every image is shrunk by this factor.

    @classmethod
    def in_cycles(cls, scene: Scene, suffix: str = "_render") -> "TextureLimits":
        """Reads the Simplify panel: the settings for renders, or with no suffix those for the viewport."""
        settings = getattr(scene, "cycles", None)
        if not (settings and scene.render.use_simplify):
            return cls()
        side, share = getattr(settings, f"texture_limit{suffix}"), getattr(settings, f"texture_resolution{suffix}", 1)
        return cls(_LARGEST_SIDE if side == "OFF" else int(side), 2 ** ceil(-log2(share)))

    @classmethod
    def in_eevee(cls) -> "TextureLimits":
        side = present(bpy.context.preferences).system.gl_texture_limit.removeprefix("CLAMP_")
        return cls() if side == "OFF" else cls(int(side))

    @classmethod
    def in_any_view(cls, scene: Scene) -> "TextureLimits":
        limits = cls.in_eevee(), cls.in_cycles(scene), cls.in_cycles(scene, suffix="")
        return cls(min(own.side for own in limits), max(own.shrinkage for own in limits))

    def spare(self, height: int) -> bool:
        """Tells whether a plain image of a table with this many rows stays as it is."""
        return self.shrinkage == 1 and self.side >= max(WIDTH, height)

    def check(self, height: int) -> None:
        if height * WIDTH * self.shrinkage**2 > _MOST_PIXELS:
            raise LimitError("Simplify's Texture Resolution is too low for the rings' tables; raise it")

    def tiles(self, height: int) -> tuple[int, int]:
        """Returns how many tiles across and up a table with this many rows takes."""
        side = min(self.side, _LARGEST_SIDE // self.shrinkage)
        return max(WIDTH // side, 1), max(height // side, 1)


def table_image(name: str, pixels: Array, limits: TextureLimits) -> Image:
    return plain_image(name, pixels) if limits.spare(len(pixels)) else tiled_image(name, pixels, limits)


def plain_image(name: str, pixels: Array) -> Image:
    image = _at_new_address(lambda: bpy.data.images.new(name, WIDTH, len(pixels), alpha=True, float_buffer=True))
    _hold_data(image)
    set_array(image.pixels, pixels.ravel())
    return image


def tiled_image(name: str, pixels: Array, limits: TextureLimits) -> Image:
    """Makes a packed UDIM image, since a limit applies to each tile. Texels are repeated to outlast any shrinkage."""
    limits.check(len(pixels))
    across, up = limits.tiles(len(pixels))
    # Python can fill only an image's first tile, so they all go through files.
    with tempfile.TemporaryDirectory() as folder:
        numbers = []
        for row, strip in enumerate(np.split(pixels, up)):
            for column, tile in enumerate(np.split(strip, across, axis=1)):
                numbers.append(_FIRST_TILE + _TILES_IN_A_ROW * row + column)
                repeated = tile.repeat(limits.shrinkage, axis=0).repeat(limits.shrinkage, axis=1)
                channels = {channel: repeated[..., index] for index, channel in enumerate("RGBA")}
                exr.write(Path(folder, f"table.{numbers[-1]}.exr"), channels)
        image = _at_new_address(lambda: bpy.data.images.load(str(Path(folder, f"table.{_FIRST_TILE}.exr"))))
        image.name, image.source = name, "TILED"
        _hold_data(image)
        for number in numbers:
            if not image.tiles.get(number):
                image.tiles.new(number)
        image.pack()
    return image


def _hold_data(image: Image) -> None:
    present(image.colorspace_settings).is_data = True
    image.alpha_mode, image.use_half_precision = "CHANNEL_PACKED", False


def _at_new_address(create: Callable[[], Image]) -> Image:
    """Under Persistent Data, Cycles knows an image by its address, and may keep its pixels long after it is freed."""
    rejected = []
    while (image := create()).as_pointer() in _used_addresses:
        rejected.append(image)
    if rejected:
        bpy.data.batch_remove(rejected)
    _used_addresses.add(image.as_pointer())
    return image
