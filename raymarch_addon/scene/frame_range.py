"""The frames of the shot, on which loops and driven speeds depend."""

from typing import Any

import bpy

_as_saved: dict[int, tuple[int, int]] = {}


def shot_range(scene: Any) -> tuple[int, int]:
    """A farm narrows the scene's range to each chunk. That must not change the picture."""
    start, end = _as_saved.get(scene.session_uid, (scene.frame_start, scene.frame_end))
    return (
        (start, end) if start <= scene.frame_start and scene.frame_end <= end else (scene.frame_start, scene.frame_end)
    )


@bpy.app.handlers.persistent
def _remember(*_arguments: object) -> None:
    _as_saved.clear()
    if bpy.app.background and bpy.data.filepath:
        _as_saved.update({scene.session_uid: (scene.frame_start, scene.frame_end) for scene in bpy.data.scenes})


HANDLERS = (("load_post", _remember),)
