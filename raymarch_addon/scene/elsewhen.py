"""Evaluates objects at other frames, without touching the user's scene."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy

from .. import compat

SCRATCH_MARK = "raymarch_scratch"


def is_scratch(scene: Any) -> bool:
    return SCRATCH_MARK in scene


@contextmanager
def scratch_scene(like: Any) -> Iterator[Any]:
    """A scene that exists only inside the `with` block, and that our handlers ignore."""
    scratch = bpy.data.scenes.new(".Raymarch Scratch")
    try:
        scratch[SCRATCH_MARK] = True
        scratch.frame_start, scratch.frame_end = like.frame_start, like.frame_end
        scratch.render.fps, scratch.render.fps_base = like.render.fps, like.render.fps_base
        yield scratch
    finally:
        bpy.data.batch_remove([scratch])  # `scenes.remove` crashes 4.3 where there is no window
        # Making and removing a scene tags the others. Left waiting, those tags would look like the user's edits.
        for layer in like.view_layers:
            if layer.depsgraph:
                layer.update()


@contextmanager
def stepping(scene: Any) -> Iterator[None]:
    """For jobs that must play the scene itself. Puts back the playhead, the camera and any unkeyed pose."""
    frame, subframe, camera = scene.frame_current, scene.frame_subframe, scene.camera
    channels = [
        (owner, path, _copied(owner.path_resolve(path)))
        for owner in (scene, *scene.objects)
        for path in _keyed_paths(owner)
    ]
    try:
        yield
    finally:
        scene.frame_set(frame, subframe=subframe)
        scene.camera = camera
        for owner, path, value in channels:
            if _copied(owner.path_resolve(path)) != value:
                holder, _, name = path.rpartition(".")
                setattr(owner.path_resolve(holder) if holder else owner, name, value)


def _keyed_paths(owner: Any) -> set[str]:
    """Those of plain properties that Blender can resolve."""
    curves = compat.fcurves_of(owner.animation_data)
    return {
        curve.data_path for curve in curves if not curve.data_path.endswith("]") and _resolves(owner, curve.data_path)
    }


def _resolves(owner: Any, path: str) -> bool:
    try:
        owner.path_resolve(path)
    except ValueError:
        return False
    return True


def _copied(value: Any) -> Any:
    return value if isinstance(value, str | int | float) else tuple(value)


@contextmanager
def time_machine(scene: Any, objects: Iterable[Any]) -> Iterator[Callable[[float], Any]]:
    """Gives a function from a frame to a depsgraph of these objects and all that they depend on.

    That depsgraph is not active, so Blender writes nothing back: the playhead and unkeyed poses stay.
    It needs the main thread, and is not allowed while drawing.
    """
    with scratch_scene(scene) as scratch:
        watchers = []
        try:
            for subject in set(objects):
                scratch.collection.objects.link(subject)
                if subject.hide_viewport:  # evaluated only if something visible depends on it
                    watchers.append(bpy.data.objects.new(scratch.name, None))
                    watchers[-1].parent = subject
                    scratch.collection.objects.link(watchers[-1])

            def depsgraph_at(frame: float) -> Any:
                whole, part = divmod(frame, 1)
                scratch.frame_set(int(whole), subframe=part)
                return scratch.view_layers[0].depsgraph

            yield depsgraph_at
        finally:
            for watcher in watchers:
                bpy.data.objects.remove(watcher)
