"""Evaluates objects at other frames, without touching the user's scene."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy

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
        bpy.data.scenes.remove(scratch)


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
