"""Bakes the shapes' meshes to a cache on disk, for render nodes that cannot run the add-on."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...core.arrays import Array
from ...core.problems import RaymarchError
from ...render.gpu.context import main_shaders
from ...render.shapes.samplers import sampling
from ...scene.attributes import set_values
from ...scene.properties.settings import role_of
from ...scene.sonar.speed import fps_of
from ...scene.surfaces.materials import SurfaceMaterials
from ...scene.surfaces.meshes import to_local
from ..layer.baking import bake_layer
from ..renders import main_thread
from . import marks
from .cache_files import Description, write_index, write_mesh
from .frames import MeshedPart, ShapeFrame
from .parts import Part, new_object
from .stand_ins import fix_texture_space, mesh_of
from .switch import has_native_sonar, is_native

_SLOT = "material_slot"


def bake_for_farm(scene: Any, directory: str) -> Iterator[float]:
    """Bakes the layer, and native shapes. Yields its progress."""
    if has_native_sonar(scene, scene.render.engine) and any(role_of(item) == "EMITTER" for item in bpy.data.objects):
        raise RaymarchError(
            f"the native sonar of {scene.name} needs the add-on; set Sonar to Layer, or put wave nodes in the materials"
        )
    cache = _Cache(scene, directory)
    try:
        yield from bake_layer(scene, directory, cache.add_frame)
    except BaseException:
        bpy.data.batch_remove(cache.library.materials)
        raise
    marks.remove_baked(scene)
    cache.link()


@dataclass
class _Track:
    """One object's meshes."""

    part: Part
    view_layer: str
    directory: str
    meshes: dict[int, Description] = field(default_factory=dict)
    slots: dict[Any, int] = field(default_factory=dict)  # by material

    @property
    def folder(self) -> Path:
        return Path(bpy.path.abspath(self.directory))


class _Cache:
    def __init__(self, scene: Any, directory: str) -> None:
        self.library = SurfaceMaterials(marks.baked)
        self._scene, self._engine = scene, scene.render.engine
        self._directory = f"{directory.rstrip('/')}/{bpy.path.clean_name(scene.name)}_shapes"
        self._tracks: dict[tuple[str, Part], _Track] = {}
        self._last: dict[str, tuple[object, list[tuple[_Track, Description]]]] = {}  # by view layer

    def add_frame(self, depsgraph: Any) -> None:
        if not is_native(self._scene, self._engine):
            return
        frame, layer = ShapeFrame.through(self._scene.camera, depsgraph, self._engine), depsgraph.view_layer.name
        with sampling(main_shaders) as sampler_of:
            key = frame.key(sampler_of)
            if layer not in self._last or self._last[layer][0] != key:
                pieces = main_thread.run(frame.pieces(sampler_of))
                self._last[layer] = key, [self._write(piece, frame, layer) for piece in pieces]
        for track, mesh in self._last[layer][1]:
            track.meshes[self._scene.frame_current] = mesh

    def link(self) -> None:
        """Adds an object that plays each track, in a collection that only its view layer renders."""
        scene = self._scene
        collections: dict[str, Any] = {}
        for track in self._tracks.values():
            if track.view_layer not in collections:
                collections[track.view_layer] = made = marks.baked(bpy.data.collections.new("Baked Shapes"))
                scene.collection.children.link(made)
                for layer in scene.view_layers:
                    layer.layer_collection.children[made.name].exclude = layer.name != track.view_layer
            item = _add_player(track, collections[track.view_layer])
            frames = range(scene.frame_start, scene.frame_end + 1)
            write_index(track.folder, item, {frame: track.meshes.get(frame) for frame in frames})

    def _write(self, piece: MeshedPart, frame: ShapeFrame, layer: str) -> tuple[_Track, Description]:
        new_track = _Track(piece.part, layer, f"{self._directory}/{len(self._tracks)}")
        track = self._tracks.setdefault((layer, piece.part._replace(matrix=())), new_track)
        mesh, slots = mesh_of(piece, self.library, is_flat=frame.is_flat)
        try:
            numbers = np.array([track.slots.setdefault(material, len(track.slots)) for material in slots.materials])
            mesh.attributes.new(_SLOT, "INT", "FACE").data.foreach_set("value", numbers[slots.indices].astype("i4"))
            if piece.motion:
                velocities = _velocities(piece, frame.frame) * fps_of(self._scene)
                set_values(mesh.attributes.new("velocity", "FLOAT_VECTOR", "POINT"), velocities)
            return track, write_mesh(mesh, track.folder, self._scene.frame_current)
        finally:
            bpy.data.meshes.remove(mesh)


def _velocities(piece: MeshedPart, now: float) -> Array:
    """For each frame, in the object's space. Cycles blurs by these where the topology changes."""
    positions = {now: piece.surface.positions + piece.surface.origin, **piece.motion}
    first, last = min(positions), max(positions)
    start, end = (to_local(np.reshape(piece.part.matrix, (4, 4)), positions[frame]) for frame in (first, last))
    return (end - start) / (last - first)


def _add_player(track: _Track, collection: Any) -> str:
    """Gives the name under which its Bake node looks for the geometry."""
    # Joining passes on the materials of this mesh, provided that it has a vertex.
    mesh: Any = marks.baked(bpy.data.meshes.new(track.part.name))
    mesh.vertices.add(1)
    fix_texture_space(mesh)
    for material in track.slots:
        mesh.materials.append(material)
    tree: Any = marks.baked(bpy.data.node_groups.new("Baked Shapes", "GeometryNodeTree"))
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kinds = "Bake", "JoinGeometry", "InputNamedAttribute", "SetMaterialIndex"
    nodes = [
        tree.nodes.new(kind) for kind in ("NodeGroupInput", *(f"GeometryNode{own}" for own in kinds), "NodeGroupOutput")
    ]
    source, bake, join, slot, assign, output = nodes
    for index, node in enumerate(nodes):
        node.location = 200 * index, -200 * (node in (source, slot))
    bake.bake_items.clear()
    bake.bake_items.new("GEOMETRY", "Geometry")
    slot.data_type, slot.inputs["Name"].default_value = "INT", _SLOT
    for start, end in ((bake, join), (source, join), (join, assign), (assign, output)):
        tree.links.new(start.outputs[0], end.inputs[0])
    tree.links.new(slot.outputs["Attribute"], assign.inputs["Material Index"])

    player = marks.baked(new_object(track.part, mesh, collection))
    modifier = player.modifiers.new(tree.name, "NODES")
    modifier.node_group = tree
    (settings,) = modifier.bakes
    settings.bake_mode, settings.use_custom_path, settings.directory = "ANIMATION", True, track.directory
    return bake.outputs[0].identifier.removeprefix("Item_")
