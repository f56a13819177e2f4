"""Keeps the images through which the layer reaches the compositor.

Each has one clear pixel packed into it, and holds the layer only in memory. So a file that is saved at any moment,
even by auto-save in mid-render, holds none of the layer, and renders without the add-on as if there were no effect.
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import bpy
from bpy.types import Image

from ...scene.access import array_values, has_mark, present, set_array

if TYPE_CHECKING:
    from ...core.arrays import Array

_MARK = "raymarch_live"


def new_image(name: str) -> Image:
    image = bpy.data.images.new(name, 1, 1, alpha=True, float_buffer=True)
    image[_MARK] = True
    clear(image)
    return image


def load_sequence(path: str) -> Image:
    image = bpy.data.images.load(path)
    image.source = "SEQUENCE"
    _keep_exact(image)
    return image


def _keep_exact(image: Image) -> None:
    """Our pixels are in the scene's own space already, so nothing may convert them on the way to or from a file."""
    present(image.colorspace_settings).is_data, image.alpha_mode, image.use_half_precision = True, "PREMUL", False


def is_live(image: Image) -> bool:
    return has_mark(image, _MARK)


def write(image: Image, pixels: "Array") -> None:
    height, width = pixels.shape[:2]
    if not image.packed_file:
        clear(image)
    if array_values(image.size) != (width, height):
        image.scale(width, height)
    set_array(image.pixels, pixels.ravel())
    image.update()
    image.update_tag()
    if not bpy.app.background:  # otherwise Blender would ask the user whether to save it
        with TemporaryDirectory() as folder:
            image.save(filepath=str(Path(folder) / "layer.exr"))


def clear(image: Image) -> None:
    if image.packed_file:
        image.buffers_free()
        return
    image.source, image.filepath_raw = "GENERATED", ""  # earlier versions packed nothing
    image.use_generated_float = True
    image.generated_width = image.generated_height = 1
    _keep_exact(image)
    set_array(image.pixels, (0.0,) * 4)
    image.pack()
