"""Bakes live meshes to the cache that Blender plays by itself."""

from dataclasses import dataclass, field
from pathlib import Path

import bpy
from bpy.types import Depsgraph, Object, Scene

from ...core.problems import RaymarchError
from ...scene.access import present
from ...scene.attributes import attribute, set_values
from ...scene.live_meshes import LiveMesh
from ..native_shapes.cache_files import Description, write_mesh
from ..native_shapes.players import SLOT, write_player_index
from ..renders import main_thread
from ..renders.shutter import evaluate_pending
from .following import needed_in
from .updating import LiveMeshUpdater


@dataclass
class _Track:
    updater: LiveMeshUpdater
    objects: tuple[int, ...]
    subfolder: str
    meshes: dict[int, Description] = field(default_factory=dict)
    last: Description | None = None


class LiveMeshBake:
    def __init__(self, scene: Scene, folder: Path, *, only: int = 0, face_budget: int = 0) -> None:
        """Bakes all of a scene's live meshes, or `only` the one with this id. A budget replaces their voxel size."""
        self._scene, self._folder, self._only, self._face_budget = scene, folder, only, face_budget
        self._tracks: dict[int, _Track] = {}

    def write(self, depsgraph: Depsgraph) -> None:
        """Bakes the frame, from the first view layer that has each mesh."""
        frame, has_blur = self._scene.frame_current, present(depsgraph.scene_eval).render.use_motion_blur
        for live in needed_in(depsgraph):
            if self._only not in {0, live.uid} or frame in (track := self._track(live)).meshes:
                continue
            if main_thread.run(track.updater.update(depsgraph, live, uses_shutter=has_blur)) or not track.last:
                track.last = self._write_mesh(live, track, frame)
                evaluate_pending(depsgraph)
            if track.last:
                track.meshes[frame] = track.last

    def write_indices(self) -> None:
        for track in self._tracks.values():
            write_player_index(self._folder / track.subfolder, track.meshes, self._scene)

    @property
    def has_faces(self) -> bool:
        return any(track.meshes for track in self._tracks.values())

    def subfolders(self) -> dict[Object, str]:
        """Returns where each object's meshes are."""
        return {
            item: track.subfolder
            for track in self._tracks.values()
            for item in bpy.data.objects
            if item.session_uid in track.objects
        }

    def _track(self, live: LiveMesh) -> _Track:
        if live.uid not in self._tracks:
            if any(item.library for item in bpy.data.objects if item.session_uid in live.objects):
                raise RaymarchError(f"{live.name} is a linked live mesh, so it cannot play a bake; make it local")
            updater = LiveMeshUpdater(is_for_viewport=False, face_budget=self._face_budget)
            subfolder = f"{bpy.path.clean_name(self._scene.name)}_live/{len(self._tracks)}"
            self._tracks[live.uid] = _Track(updater, live.objects, subfolder)
        return self._tracks[live.uid]

    def _write_mesh(self, live: LiveMesh, track: _Track, frame: int) -> Description | None:
        mesh = live.mesh
        if not mesh.polygons:
            return None
        set_values(mesh.attributes.new(SLOT, "INT", "FACE"), attribute(mesh, "material_index"))
        try:
            return write_mesh(mesh, self._folder / track.subfolder, frame)
        finally:
            mesh.attributes.remove(mesh.attributes[SLOT])
