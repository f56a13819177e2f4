"""Bakes the shapes' meshes to a cache on disk, for render nodes that cannot run the add-on."""

from dataclasses import dataclass, field
from pathlib import Path

import bpy
import numpy as np
from bpy.types import (
    Collection,
    Material,
    Object,
    Scene,
)

from ...core.arrays import Array
from ...render.meshing.islands import IslandMeshes
from ...scene.access import present, view_layer_of
from ...scene.attributes import set_values
from ...scene.sonar.speed import fps_of
from ...scene.surfaces.materials import SurfaceMaterials
from ...scene.surfaces.meshes import to_local
from ..modes import has_native_shapes
from ..renders import main_thread
from ..renders.moment import Moment
from .baked import mark_baked
from .cache_files import Description, write_mesh
from .frames import MeshedPart, ShapeFrame
from .parts import Part, new_object
from .players import SLOT, add_player, write_player_index
from .stand_ins import fix_texture_space, mesh_of


@dataclass
class _Track:
    """Holds one object's meshes."""

    part: Part
    view_layer: str
    subfolder: str
    meshes: dict[int, Description] = field(default_factory=dict)
    slots: dict[Material | None, int] = field(default_factory=dict)


class ShapeBake:
    def __init__(self, scene: Scene, folder: Path) -> None:
        self._scene, self._folder = scene, folder
        self._library = SurfaceMaterials(mark_baked)
        self._tracks: dict[tuple[str, Part], _Track] = {}
        self._last: dict[str, tuple[object, list[tuple[_Track, Description]]]] = {}  # by view layer
        self._islands: dict[str, IslandMeshes] = {}  # by view layer

    def read(self, now: Moment, camera: Object) -> ShapeFrame | None:
        return ShapeFrame.through(camera, now) if has_native_shapes(self._scene, now.engine) else None

    def write(self, now: Moment, frame: ShapeFrame) -> None:
        layer = view_layer_of(now.depsgraph).name
        key = frame.key
        if layer not in self._last or self._last[layer][0] != key:
            meshed_parts = main_thread.run(frame.mesh(self._islands.setdefault(layer, IslandMeshes())))
            self._last[layer] = key, [self._write_mesh(meshed, frame, layer) for meshed in meshed_parts]
        for track, mesh in self._last[layer][1]:
            track.meshes[self._scene.frame_current] = mesh

    def write_indices(self) -> None:
        for track in self._tracks.values():
            write_player_index(self._folder / track.subfolder, track.meshes, self._scene)

    def discard(self) -> None:
        bpy.data.batch_remove(self._library.materials)

    def link(self, prefix: str) -> None:
        """Adds an object that plays each track from the folder `prefix`, in a collection for its view layer alone."""
        scene = self._scene
        collections: dict[str, Collection] = {}
        for track in self._tracks.values():
            if track.view_layer not in collections:
                collections[track.view_layer] = made = mark_baked(bpy.data.collections.new("Baked Shapes"))
                scene.collection.children.link(made)
                for layer in scene.view_layers:
                    layer.layer_collection.children[made.name].exclude = layer.name != track.view_layer
            _add_player(track, collections[track.view_layer], prefix + track.subfolder)

    def _write_mesh(self, meshed: MeshedPart, frame: ShapeFrame, layer: str) -> tuple[_Track, Description]:
        new_track = _Track(meshed.part, layer, f"{bpy.path.clean_name(self._scene.name)}_shapes/{len(self._tracks)}")
        track = self._tracks.setdefault((layer, meshed.part._replace(matrix=())), new_track)
        mesh, slots = mesh_of(meshed, self._library, is_flat=frame.is_flat)
        try:
            numbers = np.array([track.slots.setdefault(material, len(track.slots)) for material in slots.materials])
            set_values(mesh.attributes.new(SLOT, "INT", "FACE"), numbers[slots.indices])
            if meshed.motion:
                velocities = _velocities(meshed, frame.time) * fps_of(self._scene)
                set_values(mesh.attributes.new("velocity", "FLOAT_VECTOR", "POINT"), velocities)
            return track, write_mesh(mesh, self._folder / track.subfolder, self._scene.frame_current)
        finally:
            bpy.data.meshes.remove(mesh)


def _velocities(meshed: MeshedPart, now: float) -> Array:
    """Returns the motion in one frame, in the object's space. Cycles blurs by these where the topology changes."""
    positions = {now: meshed.surface.positions + meshed.surface.origin, **meshed.motion}
    first, last = min(positions), max(positions)
    start, end = (to_local(np.reshape(meshed.part.matrix, (4, 4)), positions[frame]) for frame in (first, last))
    return (end - start) / (last - first)


def _add_player(track: _Track, collection: Collection, directory: str) -> None:
    # Joining passes on the materials of this mesh, provided that it has a vertex.
    mesh = mark_baked(bpy.data.meshes.new(track.part.name))
    mesh.vertices.add(1)
    fix_texture_space(mesh)
    for material in track.slots:
        mesh.materials.append(material)
    player = mark_baked(new_object(track.part, mesh, collection))
    mark_baked(present(add_player(player, directory).node_group))
