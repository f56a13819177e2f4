"""Keeps the wave's tables and node groups in step with the emitters."""

from dataclasses import replace
from functools import partial

import bpy
import numpy as np
from bpy.types import Collection, Depsgraph, Image, NodeTree, Scene

from ...core.arrays import Array
from ...core.problems import LimitError
from ...core.sonar.tables.atlas import AtlasFullError
from ...core.sonar.tables.fields import Sight
from ...core.sonar.tables.lists import EEVEE_ROOM, Room
from ...core.sonar.tables.panoramas import PanoramaSheet
from ...core.sonar.tables.shots import Shot, ShotOptions, ShotPacker, ShotTables, frames_around
from ...core.sonar.timeline import Stretches
from ...lifetime import release_with_file
from ...render.sonar.panoramas import draw_panoramas
from ...scene.access import has_mark, present, scene_of
from ...scene.materials.receivers import is_saved_with_file
from ...scene.reader import ReadOptions, SceneReader
from ...scene.relations import is_used_by
from ...scene.sonar import wave_marks
from ...scene.sonar.timeline import ShotReading, frames_to_cover, present_state, read_shot
from ...scene.tracking.changes import ChangeListener, Changes
from ...scene.tracking.history import history
from ...scene.tracking.objects import ObjectFinder, SceneObjects
from ...scene.tracking.other_frames import evaluate_edits
from ..nodes.formulas import SHADER
from ..renders.edits import is_stand_in
from ..ring_nodes.images import TextureLimits
from ..ring_nodes.keys import all_trees, replay_keys
from . import images
from .groups import make_group, remove_group, remove_retired, update_group
from .receivers import mark_receivers, receiver_bits, unmark_receivers
from .reloading import follow_frames, reload_in_cycles

_ROUNDS = 3  # Speeds come first, then the anchors of the pulses that those leave in flight, and then the tables.
_FEWEST_FRAMES = 4
_FEW_SPOTS = 8  # This many lines of sight are always drawn, whether or not their rings show on the present frame.
_LIGHT_OUTPUTS, _LATEST_OUTPUTS = {"Color", "Cover"}, {"Age", "Direction"}


def wave_group(kind: str, collection: Collection | None) -> NodeTree:
    """Returns the group of this kind of tree for a collection's emitters, or for all. Makes it if the file lacks it."""
    owned = (table for table in wave_marks.tables() if has_mark(table, wave_marks.EMITTERS) == bool(collection))
    table = next((table for table in owned if table.get(wave_marks.EMITTERS) == collection), None)
    name = f"Sonar Wave ({collection.name})" if collection else "Sonar Wave"
    if not table:
        table = images.new_table(f".{name}")
        if collection:
            table[wave_marks.EMITTERS] = collection
    found = next((tree for tree in wave_marks.groups_of(table) if tree.bl_idname == kind), None)
    return found or make_group(table, name, kind)


def remove_unused_waves() -> None:
    """Removes the wave groups that effects have left behind. Those that the user asked for have a fake user."""
    for table in wave_marks.tables():
        for wave in wave_marks.groups_of(table):
            if not wave.users:
                remove_group(wave)
        if not wave_marks.groups_of(table):
            unmark_receivers(table)
            images.remove_table(table)


class WaveTableUpdater:
    """Writes the tables again after any edit, and when the frame shows other emitters or lies outside them."""

    def __init__(self) -> None:
        self.notices: list[str] = []  # These say what the tables hold only in part.
        self._listener = ChangeListener()
        self._finder = ObjectFinder(follows_time=True)
        self._packers: dict[int, ShotPacker] = {}  # by table
        self._written: object = None
        self._lit: set[int] = set()  # the ids of the tables whose Color or Cover some node reads
        self._holds_for: tuple[float, float] = (-np.inf, np.inf)  # the moments at which the tables are right
        self._demanded: int | None = None  # the id of a table that the user has just asked for

    def forget(self) -> None:
        self._packers.clear()
        self._written, self.notices = None, []

    def refresh(self, depsgraph: Depsgraph, seconds: float = np.inf, *, is_for_saving: bool = False) -> bool:
        """Evaluates other frames for about this long. Says whether the tables are current."""
        scene, is_render = scene_of(depsgraph), depsgraph.mode == "RENDER"
        moment = present(depsgraph.scene_eval).frame_current_final
        frames = frames_to_cover(scene, moment)
        changes = self._listener.take()
        if changes.any_edit or not self._holds_for[0] <= moment <= self._holds_for[1]:
            self._written = None
        if is_render:  # No handler reports its changes.
            scene_objects = ObjectFinder(follows_time=True).read(depsgraph, Changes(reset=True), None)
        else:
            scene_objects = self._finder.read(depsgraph, changes, None)
        settings = scene.render.engine, TextureLimits.in_any_view(scene)
        if self._written is None:  # Only an edit can link an output.
            self._lit = {table.session_uid for table in wave_marks.tables() if _reads(table, _LIGHT_OUTPUTS)}
        state = present_state(scene_objects, scene, has_light=bool(self._lit)), frames[0], frames[-1], settings
        if state == self._written and not (is_for_saving and np.isfinite(self._holds_for).any()):
            return True
        history.invalidate(scene)
        reading = self._read(scene_objects, frames)
        if not history.is_settled:
            history.work(seconds)
            return False
        has_changed = self._update_all(reading, len(frames), depsgraph, is_for_saving=is_for_saving)
        if has_changed and is_render:
            replay_keys({wave for table in wave_marks.tables() for wave in wave_marks.groups_of(table)})
        elif has_changed:
            evaluate_edits(scene)
            history.overlook_edits()
        self._listener.take()  # What Blender has reported since is our own work.
        self._written = state
        return True

    def settle(self, depsgraph: Depsgraph, *, is_for_saving: bool = False) -> bool:
        return any(self.refresh(depsgraph, is_for_saving=is_for_saving) for _ in range(_ROUNDS))

    def demand(self, table: Image) -> None:
        """The next refresh writes this table or says why it cannot, even if nothing reads it yet."""
        self._written, self._demanded = None, table.session_uid

    def _read(self, scene_objects: SceneObjects, frames: Array) -> ShotReading:
        """If the whole shot has too many echoes, this reads the frames about the present one."""
        depsgraph = scene_objects.depsgraph
        moment = present(depsgraph.scene_eval).frame_current_final
        while True:
            try:
                return read_shot(scene_objects, scene_of(depsgraph), frames, has_light=bool(self._lit))
            except AtlasFullError:
                if len(frames) <= _FEWEST_FRAMES:
                    raise
                frames = frames_around(frames, moment, max(len(frames) // 4, _FEWEST_FRAMES))

    def _update_all(self, reading: ShotReading, frame_count: int, depsgraph: Depsgraph, *, is_for_saving: bool) -> bool:
        """Says whether anything changed. A table that this scene does not read may be too small for its rings."""
        demanded, self._demanded, has_changed = self._demanded, None, False
        self.notices, self._holds_for = [], (-np.inf, np.inf)
        remove_retired()
        images.remove_unused_tiles()
        for table in wave_marks.tables():
            is_lit = table.session_uid in self._lit
            try:
                shot = _shot_for(table, reading, has_light=is_lit)
                shot, packed = self._pack(table, shot, frame_count, depsgraph, is_for_saving=is_for_saving)
                has_changed |= _update(table, shot, packed, scene_of(depsgraph))
                has_changed |= self._mark(table, receiver_bits(shot.tracks, reading.links) if is_lit else {}, depsgraph)
            except LimitError:
                if table.session_uid == demanded or is_used_by(table, scene_of(depsgraph)):
                    raise
        return has_changed

    def _mark(self, table: Image, bits: dict[int, int], depsgraph: Depsgraph) -> bool:
        """Says whether anything changed."""
        marked = (item for item in bpy.data.objects if item.session_uid in bits)
        if linked := next((item for item in marked if not is_saved_with_file(item)), None):
            self.notices.append(f"{linked.name} is linked, so it is a highlight or a receiver only with the add-on")
        return mark_receivers(table, bits, depsgraph)

    def _pack(
        self, table: Image, shot: Shot, frame_count: int, depsgraph: Depsgraph, *, is_for_saving: bool
    ) -> tuple[Shot, ShotTables]:
        """If the whole shot does not fit, this packs the frames about the present one."""
        moment = present(depsgraph.scene_eval).frame_current_final
        # Cycles compiles in no time, and pays for every node. EEVEE is the other way round.
        room = Room(least_slots=1) if scene_of(depsgraph).render.engine == "CYCLES" else EEVEE_ROOM
        packer = self._packers.setdefault(table.session_uid, ShotPacker())
        while True:
            look = partial(self._look, depsgraph, shot.frames, is_for_saving=is_for_saving)
            try:
                packed = packer.pack(shot, ShotOptions(room, _reads(table, _LATEST_OUTPUTS), look))
                break
            except AtlasFullError:
                if len(shot.frames) <= _FEWEST_FRAMES:
                    raise
                shot = shot.around(moment, max(len(shot.frames) // 4, _FEWEST_FRAMES))
        name = wave_marks.groups_of(table)[0].name
        if len(shot.frames) < frame_count:
            self._limit_to(shot.frames[0], shot.frames[-2])
            self.notices.append(f"{name} holds {len(shot.frames) - 1} frames at a time, so it needs the add-on to play")
        if packed.is_approximate:
            self.notices.append(f"Where many pulses' ranges end together, {name} may give a neighboring pulse's age")
        return shot, packed

    def _limit_to(self, start: float, end: float) -> None:
        self._holds_for = max(self._holds_for[0], start), min(self._holds_for[1], end)

    def _look(
        self, depsgraph: Depsgraph, frames: Array, stretches: Stretches, sheet: PanoramaSheet, *, is_for_saving: bool
    ) -> Sight:
        """Draws lines of sight among the blockers as they are now. A saved file needs those of all its frames."""
        rings = stretches.rings.copy()
        if not rings["line_of_sight"].any():
            return Sight.unblocked(len(rings))
        moment = present(depsgraph.scene_eval).frame_current_final
        self._limit_to(moment, moment)
        spots = np.unique(rings["matrix"][rings["line_of_sight"], :3, 3], axis=0)
        if len(spots) > _FEW_SPOTS and not is_for_saving:  # Fewer panoramas are quicker, and finer.
            rings["line_of_sight"] &= (frames[stretches.start] <= moment + 1) & (frames[stretches.end] > moment - 1)
        reader = SceneReader(follows_time=False)
        frame = reader.read(depsgraph, scene_of(depsgraph), ReadOptions(allows_diagnostics=False, waits=False))
        meshes = reader.read_meshes(depsgraph, lambda item: not is_stand_in(item))
        return draw_panoramas(frame, rings, lambda: meshes, sheet)


def _shot_for(table: Image, reading: ShotReading, *, has_light: bool) -> Shot:
    tracks = reading.shot.tracks
    if has_mark(table, wave_marks.EMITTERS):
        collection = table[wave_marks.EMITTERS]
        members = {member.session_uid for member in collection.all_objects} if collection else set()
        tracks = [track for track, owners in zip(tracks, reading.owners, strict=True) if owners & members]
    if not has_light:
        tracks = [replace(track, highlights=None, echoes=None) for track in tracks]
    return reading.shot._replace(tracks=tracks)


def _reads(table: Image, outputs: set[str]) -> bool:
    """Tells whether any node in the file uses one of these outputs of this wave."""
    waves = set(wave_marks.groups_of(table))
    users = (node for tree in all_trees() for node in tree.nodes if getattr(node, "node_tree", None) in waves)
    return any(socket.is_linked for node in users for socket in node.outputs if socket.name in outputs)


def _update(table: Image, shot: Shot, packed: ShotTables, scene: Scene) -> bool:
    """Says whether anything changed."""
    panoramas, limits = images.panoramas_of(table), TextureLimits.in_any_view(scene)
    has_changed = images.write(table, packed.pixels) | images.write(panoramas, packed.panoramas)
    for wave in wave_marks.groups_of(table):
        reader = partial(images.for_shaders, limits=limits) if wave.bl_idname == SHADER else images.for_geometry
        has_changed |= update_group(wave, shot, packed, reader(table), reader(panoramas))
    in_cycles = scene.render.engine == "CYCLES"
    if has_changed and in_cycles:
        reload_in_cycles(table)
    return follow_frames(table, in_cycles=in_cycles) or has_changed


wave_table_updater = WaveTableUpdater()
release_with_file(wave_table_updater.forget)
