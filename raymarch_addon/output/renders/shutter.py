"""Steps a render's own depsgraph through the shutter's time, as its engine does for motion blur."""

import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from math import floor
from types import FunctionType
from typing import TYPE_CHECKING, Literal

import bpy
from bpy.types import ID, Depsgraph, DepsgraphUpdate, Object, Scene

from ...scene.access import original_of, present, scene_of
from ...scene.tracking.changes import Changes, frame_changes
from .stage import ShutterReader

if TYPE_CHECKING:
    from .moment import Moment

_Parts = set[Literal["OBJECT", "DATA", "TIME"]]

_OUR_PACKAGE = present(__package__).removesuffix("output.renders")


def step_shutter(now: "Moment", readers: Iterable[ShutterReader | None]) -> None:
    """Visits each time that any of them needs once, and forwards, as simulations need. Main thread only."""
    wanted: dict[float, list[ShutterReader]] = {}
    for reader in filter(None, readers):
        for time in reader.times:
            wanted.setdefault(time, []).append(reader)
    if not wanted:
        return
    depsgraph, scene = now.depsgraph, now.scene
    start = scene.frame_current, scene.frame_subframe
    with _updating(depsgraph) as update, _allowing_negative_frames(min(wanted)):

        def go_to(frame: int, subframe: float) -> Changes:
            _move_playhead(scene, frame, subframe)
            _call_other_handlers(bpy.app.handlers.frame_change_pre, scene, None)
            changes = update()
            if _call_other_handlers(bpy.app.handlers.frame_change_post, scene, depsgraph):
                changes.merge(update())
            return changes

        try:
            for time in sorted(wanted):
                moment = now.after(go_to(floor(time), time % 1), time)
                for reader in wanted[time]:
                    reader.read(moment)
        finally:
            now.after(go_to(*start), now.time)


def evaluate_handlers_edits(depsgraph: Depsgraph) -> None:
    """Blender evaluates what handlers have edited only after the last of them, which is too late for ours to read."""
    if _of_others(bpy.app.handlers.frame_change_post):
        evaluate_pending(depsgraph)


def evaluate_pending(depsgraph: Depsgraph) -> None:
    with _updating(depsgraph):
        pass


@contextmanager
def _updating(depsgraph: Depsgraph) -> Iterator[Callable[[], Changes]]:
    """Evaluates what is pending, and gives a function that evaluates again and tells what changed."""
    news: list[tuple[ID, _Parts]] = []
    changes: Changes | None = None

    def note(_scene: Scene, updated: Depsgraph) -> None:
        if updated == depsgraph and changes is None:
            news.extend((original_of(present(update.id)), _parts_of(update)) for update in depsgraph.updates)
        elif updated == depsgraph and changes:
            changes.merge(frame_changes(depsgraph, detailed=True))

    def update() -> Changes:
        nonlocal changes
        changes = Changes(time=True)
        _mark(depsgraph, scene_of(depsgraph), set())  # without a tag, Blender calls no handler
        depsgraph.update()
        return changes

    bpy.app.handlers.depsgraph_update_post.append(note)
    try:
        depsgraph.update()  # also clears the marks of the frame's evaluation; see `_mark` for why the scene needs that
        yield update
    finally:
        bpy.app.handlers.depsgraph_update_post.remove(note)
        # Updating has cleared the marks by which Persistent Data learns what to read again.
        for original, parts in news:
            with suppress(ReferenceError):  # a handler has removed it since
                _mark(depsgraph, original, parts)


def _mark(depsgraph: Depsgraph, original: ID | None, parts: _Parts) -> None:
    """A tag on an evaluated copy lists it among the updates, and evaluates nothing."""
    if isinstance(original, Scene):
        # Blender would copy the scene again without its view layer, and crash on any keyed visibility.
        # Cycles takes an update of the camera for one of the scene.
        original, parts = original.camera or next(iter(depsgraph.objects), None), {"OBJECT"}
    if original and (evaluated := original.evaluated_get(depsgraph)).is_evaluated:
        evaluated.update_tag(refresh=parts)


def _parts_of(update: DepsgraphUpdate) -> _Parts:
    if not isinstance(update.id, Object) or update.is_updated_shading:
        return set()  # all of them
    return {"OBJECT", "DATA"} if update.is_updated_geometry else {"OBJECT"}


def _of_others(handlers: Sequence[Callable[..., object]]) -> list[Callable[..., object]]:
    return [handler for handler in handlers if not str(handler.__module__).startswith(_OUR_PACKAGE)]


def _call_other_handlers(handlers: Sequence[Callable[..., object]], scene: Scene, depsgraph: Depsgraph | None) -> bool:
    """Calls them as Blender does on an engine's own steps, so that what they move is blurred. Says if there are any."""
    others = _of_others(handlers)
    for handler in others:
        takes_scene_only = isinstance(handler, FunctionType) and handler.__code__.co_argcount == 1
        try:
            handler(*((scene,) if takes_scene_only else (scene, depsgraph)))
        except Exception:  # Blender too prints these, and goes on
            traceback.print_exc()
    return bool(others)


@contextmanager
def _allowing_negative_frames(earliest: float) -> Iterator[None]:
    """An engine's shutter may open before frame 0. Python's playhead goes there only if a preference allows it."""
    preferences = present(bpy.context.preferences)
    if earliest >= 0 or preferences.edit.use_negative_frames:
        yield
        return
    was_dirty, preferences.edit.use_negative_frames = preferences.is_dirty, True
    try:
        yield
    finally:
        preferences.edit.use_negative_frames, preferences.is_dirty = False, was_dirty


def _move_playhead(scene: Scene, frame: int, subframe: float) -> None:
    """Sets it through `foreach_set`, which tells no viewport of it."""
    scenes = bpy.data.scenes
    for name, value in (("frame_current", frame), ("frame_subframe", subframe)):
        scenes.foreach_set(name, [value if other == scene else getattr(other, name) for other in scenes])
