"""Steps a render's own depsgraph through the shutter's time, as its engine does for motion blur."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import floor
from typing import Any

import bpy

from ...scene.tracking.changes import Changes, frame_changes


@contextmanager
def stepping(depsgraph: Any) -> Iterator[Callable[[float], Changes]]:
    """Gives a function that evaluates the depsgraph at a frame, and tells what changed. Main thread only."""
    scene = depsgraph.scene
    start = scene.frame_current, scene.frame_subframe
    news = [(update.id.original, _parts_of(update)) for update in depsgraph.updates]
    depsgraph.update()  # clears the marks of that evaluation; see `_mark` for why the scene must have none
    changes = Changes()

    def note(_scene: Any, updated: Any) -> None:
        if updated == depsgraph:
            changes.merge(frame_changes(depsgraph, detailed=True))

    def evaluate(frame: int, subframe: float) -> Changes:
        nonlocal changes
        changes = Changes(time=True)
        _move_playhead(scene, frame, subframe)
        _mark(depsgraph, scene, set())  # without a tag, Blender calls no handler
        depsgraph.update()
        return changes

    bpy.app.handlers.depsgraph_update_post.append(note)
    try:
        yield lambda frame: evaluate(floor(frame), frame % 1)
    finally:
        evaluate(*start)
        bpy.app.handlers.depsgraph_update_post.remove(note)
        # Updating has cleared the marks by which Persistent Data learns what to read again.
        for original, parts in news:
            _mark(depsgraph, original, parts)


def _mark(depsgraph: Any, original: Any, parts: set[str]) -> None:
    """A tag on an evaluated copy lists it among the updates, and evaluates nothing."""
    if isinstance(original, bpy.types.Scene):
        # Blender would copy the scene again without its view layer, and crash on any keyed visibility.
        # Cycles takes an update of the camera for one of the scene.
        original, parts = original.camera or next(iter(depsgraph.objects), None), {"OBJECT"}
    if original and (evaluated := original.evaluated_get(depsgraph)).is_evaluated:
        evaluated.update_tag(refresh=parts)


def _parts_of(update: Any) -> set[str]:
    if not isinstance(update.id, bpy.types.Object) or update.is_updated_shading:
        return set()  # all of them
    return {"OBJECT", "DATA"} if update.is_updated_geometry else {"OBJECT"}


def _move_playhead(scene: Any, frame: int, subframe: float) -> None:
    """Through `foreach_set`, which tells no viewport of it."""
    scenes = bpy.data.scenes
    for name, value in (("frame_current", frame), ("frame_subframe", subframe)):
        scenes.foreach_set(name, [value if other == scene else getattr(other, name) for other in scenes])
