"""Reads a depsgraph's surfaces, and copies a geometry again only when it has changed."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from bpy.types import Depsgraph, DepsgraphObjectInstance, Object
from mathutils import Matrix

from ...core.arrays import Array
from ...core.world.meshes import BARE_BIT, Meshes
from ..access import present, view_layer_of
from ..materials.colors import RGB, base_color
from ..materials.library import DepthMaterial, MaterialLibrary
from ..relations import WITHOUT_SURFACE
from ..sonar.links import Links
from ..tracking.changes import ChangeListener, Changes, uid_of
from .geometry import GREASE_PENCIL_TYPES, SURFACE_TYPES, SlotUse, read_pieces
from .hair import hair_systems, read_particle_hair
from .pieces import Piece
from .visibility import RayVisibility, material_override, ray_visibility_of


@dataclass
class _CachedGeometry:
    """Holds the triangles of one evaluated geometry. They last until Blender reshapes one of its owners."""

    pieces: list[Piece]
    has_normals: bool
    owners: set[int] = field(default_factory=set)


@dataclass
class _Batch:
    """Holds this frame's instances of one geometry that wear the same materials."""

    pieces: list[Piece]
    depth_materials: tuple[DepthMaterial, ...]
    colors: tuple[RGB, ...]
    matrices: list[Matrix] = field(default_factory=list)
    visibilities: list[RayVisibility] = field(default_factory=list)


class MeshReader:
    def __init__(self) -> None:
        self._listener = ChangeListener(detailed=True)
        self._copies: dict[Hashable, _CachedGeometry] = {}
        self._meshes: Meshes | None = None
        self._key: object = None
        self._has_normals = False
        self._relevant: set[int] = set()

    def note(self, changes: Changes) -> None:
        """Takes in the changes of a depsgraph that no handler reports."""
        self._listener.pending.merge(changes)

    def read(
        self,
        depsgraph: Depsgraph,
        visible_uids: list[int],
        links: Links,
        materials: MaterialLibrary,
        shown: Callable[[Object], bool] | None,
        with_normals: bool = False,
    ) -> Meshes:
        """Copies that have normals are kept while none are needed, since the pulses that need them come and go."""
        changes = self._listener.take()
        key = visible_uids, dict(links.of_object), materials
        touched = changes.moved | changes.reshaped | changes.edited
        is_touched = bool(touched & self._relevant) or (materials.reads_objects and changes != Changes())
        lacks_normals = with_normals and not self._has_normals
        if not self._meshes or key != self._key or changes.reset or changes.settings or is_touched or lacks_normals:
            kept = {} if changes.reset else self._copies
            self._meshes, self._copies = None, {}
            walk = _InstanceWalk(depsgraph, links, materials, shown, kept, changes.reshaped, with_normals)
            self._meshes, self._key = _flattened(walk.batches()), key
            self._copies, self._relevant, self._has_normals = walk.copies, walk.relevant, with_normals
        return self._meshes


class _InstanceWalk:
    """Walks once over a depsgraph's instances, and sorts them into batches."""

    def __init__(
        self,
        depsgraph: Depsgraph,
        links: Links,
        materials: MaterialLibrary,
        shown: Callable[[Object], bool] | None,
        kept: dict[Hashable, _CachedGeometry],
        reshaped: set[int],
        with_normals: bool,
    ) -> None:
        self._depsgraph, self._links, self._materials, self._shown = depsgraph, links, materials, shown
        self._kept = {
            key: copy
            for key, copy in kept.items()
            if reshaped.isdisjoint(copy.owners) and (copy.has_normals or not with_normals)
        }
        self._with_normals = with_normals
        self._previous = {uid: copy.pieces for copy in kept.values() for uid in copy.owners}
        self._override = material_override(depsgraph, materials.engine)
        self._batches: dict[Hashable, _Batch] = {}
        self.copies: dict[Hashable, _CachedGeometry] = {}
        # Whatever has geometry or instances may show some surface on a later frame.
        self.relevant = {
            uid_of(item) for item in depsgraph.objects if item.is_instancer or item.type not in WITHOUT_SURFACE
        }

    def batches(self) -> list[_Batch]:
        placements: dict[Hashable, list[tuple[_Batch, RayVisibility]]] = {}
        for instance in self._depsgraph.object_instances:
            item = instance.object
            if item is None or item.type not in SURFACE_TYPES or (data := item.data) is None:
                continue
            holder = instance.parent or item
            key = uid_of(item), uid_of(holder), data.as_pointer(), instance.show_self
            if key not in placements:
                placements[key] = self._placements(instance, item, holder)
            for batch, visibility in placements[key]:
                batch.matrices.append(instance.matrix_world.copy())
                batch.visibilities.append(visibility)
        return list(self._batches.values())

    def _placements(
        self, instance: DepsgraphObjectInstance, item: Object, holder: Object
    ) -> list[tuple[_Batch, RayVisibility]]:
        """Returns the batches that an object's instances go to: that of its surface, and that of its particle hair."""
        depsgraph, uids = self._depsgraph, (uid_of(item), uid_of(holder))
        for_render = depsgraph.mode == "RENDER"
        self.relevant.update(uids)
        if (not for_render and item.display_type in {"WIRE", "BOUNDS"}) or (self._shown and not self._shown(holder)):
            return []
        batches = []
        # Strokes and hair also depend on settings whose edits reshape nothing. Those edits replace the library.
        until_any_edit = self._materials
        materials = [self._override or slot.material for slot in item.material_slots] or [self._override]
        depth_materials = tuple(self._materials.depth_material(material, item, depsgraph) for material in materials)
        if instance.show_self:
            slots, previous = tuple(map(SlotUse.of, depth_materials)), self._previous.get(uids[0], [])
            read = partial(read_pieces, item, slots, previous, view_layer_of(depsgraph).name, self._with_normals)
            key = present(item.data).as_pointer(), slots, until_any_edit if item.type in GREASE_PENCIL_TYPES else None
            batches.append(self._batch(key, uids, depth_materials, tuple(map(base_color, materials)), read))
        if instance.show_particles and hair_systems(item, for_render):
            source = instance.instance_object or item  # hair is in world space, as the source object places it
            read = partial(read_particle_hair, source, for_render, self._with_normals)
            batches.append(self._batch((uids[0], until_any_edit), uids, (), (base_color(item.active_material),), read))
        links = self._links.of_instance(*uids) | BARE_BIT * all(own.is_bare for own in depth_materials)
        visibility = ray_visibility_of(item, holder, depsgraph, self._materials.engine, links)
        return [(batch, visibility) for batch in batches]

    def _batch(
        self,
        key: Hashable,
        uids: tuple[int, int],
        depth_materials: tuple[DepthMaterial, ...],
        colors: tuple[RGB, ...],
        read: Callable[[], list[Piece]],
    ) -> _Batch:
        if key not in self.copies:
            # Blender reuses addresses, so a kept copy must be this object's.
            kept = self._kept.get(key)
            if kept and uids[0] in kept.owners:
                self.copies[key] = _CachedGeometry(kept.pieces, kept.has_normals)
            else:
                self.copies[key] = _CachedGeometry(read(), self._with_normals)
        self.copies[key].owners.update(uids)
        return self._batches.setdefault(
            (key, depth_materials, colors), _Batch(self.copies[key].pieces, depth_materials, colors)
        )


def _flattened(batches: list[_Batch]) -> Meshes:
    geometries, opacities, colors = [], [], []
    matrices, visibilities = [np.zeros((0, 4, 4))], [np.zeros((0, 3), int)]
    for batch in batches:
        placed = _as_array(batch.matrices)
        usable = np.isfinite(placed.sum(axis=(1, 2)))
        for geometry, copies, slot, is_bare in batch.pieces:
            geometries.append(geometry)
            opacities.append(None if slot is None else batch.depth_materials[slot].opacity)
            colors.append(batch.colors[slot or 0])
            each = 1 if copies is None else len(copies)
            matrices.append(placed[usable] if copies is None else (placed[usable, None] @ copies).reshape(-1, 4, 4))
            visibilities.append(
                np.repeat(np.array(batch.visibilities)[usable], each, axis=0) | (BARE_BIT * is_bare, 0, 0)
            )
    which = np.repeat(np.arange(len(geometries)), np.array([len(own) for own in matrices[1:]], int))
    links, is_seen, casts_shadow = np.concatenate(visibilities).T
    placed = np.concatenate(matrices)
    return Meshes(
        tuple(geometries),
        tuple(opacities),
        np.reshape(colors, (-1, 3)),
        which,
        placed,
        links,
        is_seen > 0,
        casts_shadow > 0,
    )


def _as_array(matrices: list[Matrix]) -> Array:
    return np.array([row[:] for matrix in matrices for row in matrix[:]]).reshape(-1, 4, 4)
