"""Keeps the packed images that one wave's node groups read."""

from hashlib import sha1

import bpy
import numpy as np
from bpy.types import Image

from ...core.arrays import Array
from ...core.sonar.tables.atlas import WIDTH
from ...scene.access import array_values, has_mark, set_array
from ...scene.materials.waves import forget_table_pictures
from ...scene.sonar import wave_marks
from ..ring_nodes.images import TextureLimits, plain_image, tiled_image
from ..ring_nodes.lookups import Table

_PANORAMAS = "raymarch_wave_panoramas"  # on a table: the image of its lines of sight
_TILED = "raymarch_tiled_table"  # on a plain image: its copy for shaders, while a texture limit would shrink it
_LIMITS = "raymarch_texture_limits"  # on that copy


def new_table(name: str) -> Image:
    return plain_image(name, np.zeros((1, WIDTH, 4), "f4"))


def panoramas_of(table: Image) -> Image:
    if not table.get(_PANORAMAS):
        table[_PANORAMAS] = new_table(f"{table.name} Sight")
    return table[_PANORAMAS]


def remove_table(table: Image) -> None:
    plain = [image for image in (table, table.get(_PANORAMAS)) if image]
    bpy.data.batch_remove([*plain, *(image[_TILED] for image in plain if image.get(_TILED))])


def write(image: Image, pixels: Array) -> bool:
    """Says whether anything changed. Undo puts back the packed file and the digest, but not the pixels."""
    height, width = pixels.shape[:2]
    digest = sha1(pixels.data, usedforsecurity=False).hexdigest()
    if _size_of(image) != (width, height):
        image.scale(width, height)
    elif image.get(wave_marks.DIGEST) == digest and np.array_equal(_pixels_of(image), pixels):
        return False
    set_array(image.pixels, pixels.ravel())
    image.pack()
    image[wave_marks.DIGEST] = digest
    forget_table_pictures()
    image.update()
    image.update_tag()
    return True


def _size_of(image: Image) -> tuple[int, ...]:
    return tuple(map(int, array_values(image.size)))


def _pixels_of(image: Image) -> Array:
    pixels = np.empty((*reversed(_size_of(image)), 4), "f4")
    image.pixels.foreach_get(pixels.ravel())
    return pixels


def for_geometry(image: Image) -> Table:
    """Geometry Nodes read no tiles, and obey no texture limit."""
    return Table(image, _size_of(image)[1])


def for_shaders(image: Image, limits: TextureLimits) -> Table:
    height = _size_of(image)[1]
    tiled = image.get(_TILED)
    is_current = tiled and (tiled[wave_marks.DIGEST], tuple(tiled[_LIMITS])) == (image[wave_marks.DIGEST], limits)
    if tiled and not is_current:
        del image[_TILED], tiled[wave_marks.PLAIN]
    if limits.spare(height):
        return Table(image, height)
    if not is_current:
        digest = image[wave_marks.DIGEST]
        tiled = image[_TILED] = tiled_image(f".Sonar Tiles {digest[:8]}", _pixels_of(image), limits)
        tiled[wave_marks.DIGEST], tiled[wave_marks.PLAIN], tiled[_LIMITS] = digest, image, limits
    return Table(image[_TILED], height, limits.tiles(height))


def remove_unused_tiles() -> None:
    if unused := [
        image for image in bpy.data.images if has_mark(image, _LIMITS) and not image.users and not image.library
    ]:
        bpy.data.batch_remove(unused)
