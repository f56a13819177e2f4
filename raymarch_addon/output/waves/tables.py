"""Keeps the packed images from which the wave's node groups read the rings."""

from hashlib import sha1
from typing import Any

import bpy
import numpy as np

from ...core.arrays import Array
from ...core.problems import LimitError
from ...core.sonar.timeline import FEWEST_SLOTS, SLOT_WIDTH, Track, timeline
from ...scene.relations import is_used_by
from ...scene.sonar import wave_marks
from ...scene.sonar.speed import fps_of
from ...scene.sonar.timeline import frames_to_cover, present_state, read_tracks
from ...scene.tracking.changes import ChangeListener, Changes
from ...scene.tracking.history import history
from ...scene.tracking.objects import ObjectFinder
from ...scene.tracking.other_frames import evaluate_edits
from ..nodes.formulas import GEOMETRY, SHADER
from .groups import make_group, widen_groups
from .reloading import follow_frames, reload_in_cycles

_DIGEST = "raymarch_digest"
_ROUNDS = 3  # speeds come first, then the anchors of the pulses that those leave in flight, then the table


def wave_groups(collection: Any = None) -> dict[str, Any]:
    """The groups for a collection's emitters, or for all, by kind of tree. Makes those that the file lacks."""
    owned = (table for table in wave_marks.tables() if (wave_marks.EMITTERS in table) == bool(collection))
    table = next((table for table in owned if table.get(wave_marks.EMITTERS) == collection), None)
    name = f"Sonar Wave ({collection.name})" if collection else "Sonar Wave"
    if not table:
        table = bpy.data.images.new(
            f".{name}", FEWEST_SLOTS * SLOT_WIDTH, 1, alpha=True, float_buffer=True, is_data=True
        )
        table.alpha_mode, table.use_half_precision = "CHANNEL_PACKED", False
        if collection:
            table[wave_marks.EMITTERS] = collection
    found = {tree.bl_idname: tree for tree in reversed(wave_marks.groups_of(table))}
    for kind in (SHADER, GEOMETRY):
        found[kind] = found.get(kind) or make_group(table, name, kind, _slots_of(table))
    return found


def _slots_of(table: Any) -> int:
    return max(table.size[0] // SLOT_WIDTH, FEWEST_SLOTS)


class WaveTableUpdater:
    """Writes the tables again after any edit, and when the frame shows other emitters or lies outside them."""

    def __init__(self) -> None:
        self._listener = ChangeListener()
        self._finder = ObjectFinder(follows_time=True)
        self._written: object = None
        self._demanded: int | None = None  # the id of a table that the user has just asked for

    def refresh(self, depsgraph: Any, seconds: float = np.inf) -> bool:
        """Evaluates other frames for about this long. Says whether the tables are current."""
        scene, is_render = depsgraph.scene, depsgraph.mode == "RENDER"
        frames = frames_to_cover(scene, depsgraph.scene_eval.frame_current_final)
        changes = self._listener.take()
        if changes.any_edit:
            self._written = None
        if is_render:  # no handler reports its changes
            scene_objects = ObjectFinder(follows_time=True).read(depsgraph, Changes(reset=True), None)
        else:
            scene_objects = self._finder.read(depsgraph, changes, None)
        state = present_state(scene_objects, scene), frames[0], frames[-1], scene.render.engine
        if state == self._written:
            return True
        history.invalidate(scene)
        tracks = read_tracks(scene_objects, scene, frames)
        if not history.is_settled:
            history.work(seconds)
            return False
        if self._update_all(tracks, frames, scene) and not is_render:
            evaluate_edits(scene)
            history.overlook_edits()
        self._listener.take()  # what Blender has reported since is our own work
        self._written = state
        return True

    def settle(self, depsgraph: Any) -> bool:
        return any(self.refresh(depsgraph) for _ in range(_ROUNDS))

    def demand(self, table: Any) -> None:
        """The next refresh writes this table or says why it cannot, even if nothing reads it yet."""
        self._written, self._demanded = None, table.session_uid

    def _update_all(self, tracks: list[tuple[set[int], Track]], frames: Array, scene: Any) -> bool:
        """Says whether anything changed. A table that this scene does not read may be too small for its rings."""
        demanded, self._demanded, has_changed = self._demanded, None, False
        for table in wave_marks.tables():
            try:
                has_changed |= _update(table, _pixels(table, tracks, frames, scene), scene)
            except LimitError:
                if table.session_uid == demanded or is_used_by(table, scene):
                    raise
        return has_changed


def _pixels(table: Any, tracks: list[tuple[set[int], Track]], frames: Array, scene: Any) -> Array:
    if wave_marks.EMITTERS in table:
        collection = table[wave_marks.EMITTERS]
        members = {member.session_uid for member in collection.all_objects} if collection else set()
        tracks = [(owners, track) for owners, track in tracks if owners & members]
    return timeline([track for _, track in tracks], frames, fps_of(scene), _slots_of(table))


def _update(table: Any, pixels: Array, scene: Any) -> bool:
    """Says whether anything changed."""
    in_cycles = scene.render.engine == "CYCLES"
    is_written = _write(table, pixels)
    if is_written and in_cycles:
        reload_in_cycles(table)
    return follow_frames(table, in_cycles=in_cycles) or is_written


def _write(table: Any, pixels: Array) -> bool:
    """Says whether anything changed. Undo puts back the packed file and the digest, but not the pixels."""
    height, width = pixels.shape[:2]
    digest = sha1(pixels.tobytes(), usedforsecurity=False).hexdigest()
    if tuple(table.size) == (width, height):
        present = np.empty(pixels.size, "f4")
        table.pixels.foreach_get(present)
        if table.get(_DIGEST) == digest and np.array_equal(present, pixels.ravel()):
            return False
    else:
        if width > table.size[0]:
            widen_groups(table, width // SLOT_WIDTH)
        table.scale(width, height)
    table.pixels.foreach_set(pixels.ravel())
    table.pack()
    table[_DIGEST] = digest
    table.update()
    table.update_tag()
    return True


wave_table_updater = WaveTableUpdater()
