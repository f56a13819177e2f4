"""Tells readers what has changed since they last looked.

The rule: after an edit of any kind, all that was derived from Blender's data is derived again. Only three copies are
too slow for that. An object's record, its triangles and an image's pixels last until Blender reports their source.
"""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar
from weakref import WeakSet

import bpy
from bpy.types import ID, Depsgraph, DepsgraphUpdate, Scene

from ..access import original_of, present
from ..properties.settings import role_of

# Updates of these reach us through the objects that use them.
_OBJECT_DATA = (bpy.types.Mesh, bpy.types.Curve, bpy.types.Armature, bpy.types.Key, bpy.types.Light, bpy.types.Camera)
_ID = TypeVar("_ID", bound=ID)
_SHADED = (bpy.types.Material, bpy.types.World)


def uid_of(data: ID) -> int:
    """Returns an id for a data-block or its evaluated copy. Unlike a reference, it stays valid after an undo."""
    return original_of(data).session_uid


def find(collection: Iterable[_ID], uid: int | None) -> _ID | None:
    """Returns the data-block that `uid_of` named, or None."""
    return next((data for data in collection if data.session_uid == uid), None)


@dataclass
class Changes:
    reset: bool = False  # everything must be read again
    settings: bool = False  # an edit of anything but the transform or geometry of an evaluated object
    ours: bool = False  # one of the edited objects has a role
    materials: set[int] = field(default_factory=set)  # those that a change of frame has evaluated again
    images: bool = False
    time: bool = False
    edited: set[int] = field(default_factory=set)
    # Moved, shown, hidden or switched. On a change of frame, this is complete only for a detailed listener.
    moved: set[int] = field(default_factory=set)
    reshaped: set[int] = field(default_factory=set)

    @property
    def any_edit(self) -> bool:
        return self.reset or self.settings or bool(self.edited)

    def merge(self, other: "Changes") -> None:
        self.reset |= other.reset
        self.settings |= other.settings
        self.ours |= other.ours
        self.materials |= other.materials
        self.images |= other.images
        self.time |= other.time
        self.edited |= other.edited
        self.moved |= other.moved
        self.reshaped |= other.reshaped


class ChangeListener:
    """Collects changes until they are taken. It stops when its owner drops it."""

    def __init__(self, *, detailed: bool = False) -> None:
        self.detailed = detailed
        self.pending = Changes(reset=True)
        _listeners.add(self)

    def take(self) -> Changes:
        taken, self.pending = self.pending, Changes()
        return taken


@dataclass
class _Clock:
    last_edit: float = 0.0


clock = _Clock()
_before_frame: list[Changes] = []  # pending edits, held back since a render's change of frame evaluates none
_listeners: WeakSet[ChangeListener] = WeakSet()


def publish(changes: Changes) -> None:
    for listener in list(_listeners):
        listener.pending.merge(changes)


def record_edit(depsgraph: Depsgraph) -> None:
    clock.last_edit = time.perf_counter()
    changes = Changes()
    for update in depsgraph.updates:
        data = present(update.id)
        if isinstance(data, bpy.types.Object) and (update.is_updated_transform or update.is_updated_geometry):
            changes.edited.add(uid_of(data))
            changes.ours |= role_of(data) != "NONE"
            _note_object(changes, update)
        elif not isinstance(data, _OBJECT_DATA):
            changes.settings = True
            # A reloaded image is reported only through its users, and without the shading flag.
            is_reloaded = isinstance(data, _SHADED) and not update.is_updated_shading
            changes.images |= is_reloaded or (isinstance(data, bpy.types.Image) and data.source != "GENERATED")
    # Blender lists no update for an object that is disabled in viewports.
    changes.settings |= not changes.edited
    publish(changes)


def record_pending_edits(scene: Scene) -> None:
    """Runs before a change of frame. That also evaluates pending edits, for which no other handler is called."""
    _before_frame.clear()
    windows = [window for manager in bpy.data.window_managers for window in manager.windows if window.scene == scene]
    # Playback leaves the other view layers' edits pending for ever.
    layers = [window.view_layer for window in windows] or scene.view_layers
    for depsgraph in filter(None, (layer.depsgraph for layer in layers)):
        if any(map(depsgraph.id_type_updated, _kinds_but_scenes())):
            _before_frame.append(Changes(reset=True))
        elif depsgraph.id_type_updated("SCENE"):
            # Playback tags the scene on every frame, but never its transform.
            is_playing = any(window.screen.is_animation_playing for window in windows)
            if not is_playing or any(update.is_updated_transform for update in depsgraph.updates):
                _before_frame.append(Changes(settings=True))


@cache
def _kinds_but_scenes() -> list[Any]:
    definition: Any = Depsgraph.bl_rna
    parameter = definition.functions["id_type_updated"].parameters["id_type"]
    return [kind.identifier for kind in parameter.enum_items if kind.identifier != "SCENE"]


def record_frame_change(depsgraph: Depsgraph) -> None:
    """Runs after a change of frame in a viewport's depsgraph."""
    while _before_frame:
        publish(_before_frame.pop())
    if _listeners:
        publish(frame_changes(depsgraph, detailed=any(listener.detailed for listener in list(_listeners))))


def frame_changes(depsgraph: Depsgraph, *, detailed: bool) -> Changes:
    changes = Changes(time=True)
    if depsgraph.id_type_updated("MATERIAL"):
        updated = (update.id for update in depsgraph.updates)
        changes.materials = {uid_of(data) for data in updated if isinstance(data, bpy.types.Material)}
    for update in depsgraph.updates if depsgraph.id_type_updated("OBJECT") else ():
        _note_object(changes, update)
        if changes.moved and not detailed:
            break
    return changes


def _note_object(changes: Changes, update: DepsgraphUpdate) -> None:
    data = present(update.id)
    # A keyed switch, such as visibility, sets neither flag. The keyed settings of our empties change no surface.
    if update.is_updated_transform or (
        isinstance(data, bpy.types.Object) and (role_of(data) == "NONE" or data.is_instancer)
    ):
        changes.moved.add(uid_of(data))
    if update.is_updated_geometry:
        changes.reshaped.add(uid_of(data))
