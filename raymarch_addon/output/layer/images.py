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
        _generate(image, width, height)  # a scaled image would keep its file's display window, and be shifted by that
    set_array(image.pixels, pixels.ravel())
    image.update()
    image.update_tag()
    if not bpy.app.background:  # otherwise Blender would ask the user whether to save it
        with TemporaryDirectory() as folder:
            image.save(filepath=str(Path(folder) / "layer.exr"))


def clear(image: Image) -> None:
    if image.packed_file and image.source == "FILE":
        image.buffers_free()
        return
    _generate(image, 1, 1)
    set_array(image.pixels, (0.0,) * 4)
    image.pack()


def _generate(image: Image, width: int, height: int) -> None:
    """Makes it a clear picture of this size. Saving it later makes it a file again, with the same packed pixel."""
    image.source, image.filepath_raw = "GENERATED", ""
    image.use_generated_float, image.generated_width, image.generated_height = True, width, height
    set_array(image.generated_color, (0.0,) * 4)
    _keep_exact(image)
