"""Copies images out of Blender, and keeps each copy until its image changes."""

import re
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import bpy
import numpy as np

from ...core.arrays import Array
from ...lifetime import release_with_file
from ..tracking.changes import ChangeListener

Derived = TypeVar("Derived")


class _Copy(NamedTuple):
    derived: Any
    state: object  # of the image that it was made from
    may_predate_file: bool  # Blender had loaded the pixels earlier


_listener = ChangeListener()
_copies: dict[Hashable, _Copy] = {}
release_with_file(_copies.clear)


def derived_from(node: Any, frame: int, derive: Callable[[Array, bool], Derived]) -> Derived | None:
    """Reads a texture node's image. `derive` gets rows of RGBA, and whether they are sRGB. None if it cannot load."""
    image, user = node.image.original, node.image_user
    number = _frame_number(user, frame) if image.source in {"SEQUENCE", "MOVIE"} else None
    return _derived(image, number, (user.frame_start, user.frame_offset), derive)


def derived_from_still(image: Any, derive: Callable[[Array, bool], Derived]) -> Derived | None:
    """The same for an image that no node times. Of a sequence or a movie, it reads the first frame."""
    return _derived(image.original, 1 if image.source in {"SEQUENCE", "MOVIE"} else None, (), derive)


def _derived(
    image: Any, number: int | None, timing: Hashable, derive: Callable[[Array, bool], Derived]
) -> Derived | None:
    changes = _listener.take()
    if changes.reset or changes.images:
        _copies.clear()
    path = _path_of(image, number)
    settings = image.source, image.colorspace_settings.name, image.alpha_mode
    generated = image.generated_type, image.generated_color[:], image.generated_width, image.generated_height
    state = path, number, path.is_file() and path.stat().st_mtime_ns, settings, generated
    key = image.session_uid, timing, derive
    known = _copies.get(key)
    was_loaded = number is None and image.has_data
    # A script can paint pixels without any update. In Blender 4.2 it can reload a world's image without one too.
    if not known or known.state != state or image.is_dirty or (known.may_predate_file and not was_loaded):
        pixels = _pixels(image) if number is None else _pixels_of_frame(image, path, number)
        known = _copies[key] = _Copy(pixels and derive(*pixels), state, was_loaded)
    return known.derived


def _frame_number(user: Any, frame: int) -> int:
    """Which frame of a sequence or movie shows at a frame of the scene."""
    length, elapsed = user.frame_duration, frame - user.frame_start + 1
    if not length:
        return 0
    return user.frame_offset + ((elapsed - 1) % length + 1 if user.use_cyclic else min(max(elapsed, 0), length))


def _path_of(image: Any, number: int | None) -> Path:
    path = Path(bpy.path.abspath(image.filepath, library=image.library))
    if image.source != "SEQUENCE" or not path.name:
        return path
    return path.with_stem(re.sub(r"\d+(?=\D*$)", lambda digits: str(number).zfill(len(digits[0])), path.stem))


def _pixels_of_frame(image: Any, path: Path, number: int) -> tuple[Array, bool] | None:
    """`pixels` holds whichever frame Blender showed last. So this loads its own, outside the user's file."""
    if not path.is_file():
        return None
    temporary: Any
    with bpy.data.temp_data() as temporary:
        copy = temporary.images.load(str(path))
        copy.colorspace_settings.name, copy.alpha_mode = image.colorspace_settings.name, image.alpha_mode
        if image.source == "MOVIE" and all(copy.size):
            copy.scale(*copy.size, frame=number)  # the only call that seeks without a GPU
        return _pixels(copy)


def _pixels(image: Any) -> tuple[Array, bool] | None:
    if not all(image.size) or image.channels != 4:
        return None
    pixels = np.empty((image.size[1], image.size[0], 4), "f4")
    image.pixels.foreach_get(pixels.reshape(-1))
    return pixels, not image.is_float and image.colorspace_settings.name == "sRGB"


def linear(srgb: Array) -> Array:
    return np.where(srgb < 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)
