"""Bakes the layer to an EXR sequence, for render nodes that cannot run the add-on."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy

from .. import compat
from ..core.problems import RaymarchError
from ..scene.elsewhen import stepping
from . import companion, compositor

_BORDER = ("use_border", "use_crop_to_border", "border_min_x", "border_min_y", "border_max_x", "border_max_y")


def bake_layer(scene: Any, directory: str) -> Iterator[float]:
    """Yields its progress. The compositor changes only once every frame is written."""
    if scene.render.engine == companion.ENGINE:
        raise RaymarchError(f"{scene.name} renders the effect alone; choose the engine that the farm will use")
    if directory.startswith("//") and not bpy.data.filepath:
        raise RaymarchError("save the file first, or choose a folder that is not relative to it")
    frames = range(scene.frame_start, scene.frame_end + 1)
    prefix = f"{directory.rstrip('/')}/{bpy.path.clean_name(scene.name)}_"
    baker = companion.create(scene, "Combined")
    try:
        for name in _BORDER:
            setattr(baker.render, name, getattr(scene.render, name))
        settings = baker.render.image_settings
        compat.set_file_format(settings, "OPEN_EXR")
        settings.color_mode, settings.color_depth = "RGBA", "16"
        with stepping(scene):
            for index, frame in enumerate(frames):
                scene.frame_set(frame)  # switches the camera at markers
                baker.frame_current = frame
                bpy.ops.render.render(scene=baker.name)
                # Not through the output path, in which Blender would expand "#" and braces.
                path = Path(bpy.path.abspath(f"{prefix}{frame:04}.exr"))
                path.parent.mkdir(parents=True, exist_ok=True)
                bpy.data.images["Render Result"].save_render(str(path), scene=baker)
                yield (index + 1) / len(frames)
    finally:
        companion.remove(baker)
    image: Any = bpy.data.images.load(f"{prefix}{frames.start:04}.exr")
    image.source, image.alpha_mode = "SEQUENCE", "PREMUL"
    compositor.link_baked(scene, image)
