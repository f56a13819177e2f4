"""Knows the frames of the shot, on which loops and driven speeds depend."""

import bpy
from bpy.types import Scene

_as_saved: dict[int, tuple[int, int]] = {}


def shot_range(scene: Scene) -> tuple[int, int]:
    """Returns the range that the file was saved with, if a farm has narrowed it to a chunk, or else the scene's own."""
    start, end = _as_saved.get(scene.session_uid, (scene.frame_start, scene.frame_end))
    is_chunk = start <= scene.frame_start and scene.frame_end <= end
    return (start, end) if is_chunk else (scene.frame_start, scene.frame_end)


def follow_scene_range(_settings: object) -> None:
    """A script that sets up a loop is editing the shot. Its frame range is not a farm's chunk."""
    _as_saved.clear()


@bpy.app.handlers.persistent
def _remember(*_arguments: object) -> None:
    _as_saved.clear()
    if bpy.app.background and bpy.data.filepath:
        _as_saved.update({scene.session_uid: (scene.frame_start, scene.frame_end) for scene in bpy.data.scenes})


@bpy.app.handlers.persistent
def _remember_again(*_arguments: object) -> None:
    if _as_saved:
        _remember()


HANDLERS = (("load_post", _remember), ("save_post", _remember_again))
