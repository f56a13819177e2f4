"""The images through which the layer reaches the compositor. Saved files hold none of their pixels."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy

from ..renders.main_thread import is_render_job_running

if TYPE_CHECKING:
    from ...core.arrays import Array

_MARK = "raymarch_live"
_SHELVED = "raymarch_shelved"  # the temporary file that holds its pixels


def new_image(name: str) -> Any:
    image: Any = bpy.data.images.new(name, 1, 1, alpha=True, float_buffer=True)
    image.generated_color = 0, 0, 0, 0
    image[_MARK] = True
    return image


def load_sequence(path: str) -> Any:
    image: Any = bpy.data.images.load(path)
    image.source = "SEQUENCE"
    _keep_exact(image)
    return image


def _keep_exact(image: Any) -> None:
    """Our pixels are in the scene's own space already, so nothing may convert them on the way to or from a file."""
    if not image.colorspace_settings.is_data:
        image.colorspace_settings.is_data, image.alpha_mode, image.use_half_precision = True, "PREMUL", False


def is_live(image: Any) -> bool:
    return _MARK in image


def write(image: Any, pixels: "Array") -> None:
    height, width = pixels.shape[:2]
    if image.source != "GENERATED" or (image.generated_width, image.generated_height) != (width, height):
        clear(image)
        image.generated_width, image.generated_height = width, height
    _keep_exact(image)
    image.pixels.foreach_set(pixels.ravel())
    image.update()
    image.update_tag()


def clear(image: Any) -> None:
    if image.packed_file:
        image.unpack(method="REMOVE")
    image.source, image.filepath_raw = "GENERATED", ""
    image.use_generated_float = True
    image.generated_width = image.generated_height = 1
    image.pop(_SHELVED, None)


def _live_images() -> list[Any]:
    return [image for image in bpy.data.images if is_live(image)]


def shelve() -> None:
    """Moves the last frame to Blender's temporary folder. Blender then never asks whether to save our images."""
    for image in _live_images():
        if image.is_dirty:
            path = str(Path(bpy.app.tempdir) / f"raymarch_{image.session_uid}.exr")
            image.file_format, image.filepath_raw = "OPEN_EXR", path
            image.save()
            image[_SHELVED] = path


_while_saving: dict[int, str] = {}


@bpy.app.handlers.persistent
def _file_will_save(*_arguments: object) -> None:
    if is_render_job_running():
        return  # the compositor has yet to read them
    for image in _live_images():
        if image.source != "GENERATED":
            _while_saving[image.session_uid] = image.get(_SHELVED, "")
            clear(image)


@bpy.app.handlers.persistent
def _file_was_saved(*_arguments: object) -> None:
    for image in _live_images():
        if path := _while_saving.pop(image.session_uid, ""):
            image.source, image.filepath, image[_SHELVED] = "FILE", path, path


HANDLERS = (("save_pre", _file_will_save), ("save_post", _file_was_saved), ("save_post_fail", _file_was_saved))
