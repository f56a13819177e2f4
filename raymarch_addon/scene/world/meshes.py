"""Reads a depsgraph's surfaces, and copies a geometry again only when it has changed."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from ...core.arrays import Array
from ...core.world.meshes import BARE_BIT, Meshes
from ..materials.colors import Color, base_color
from ..materials.library import Finish, MaterialLibrary
from ..relations import WITHOUT_SURFACE
from ..sonar.links import Links
from ..tracking.changes import ChangeListener, Changes, uid_of
from .geometry import PENCILS, SURFACES, SlotUse, read_pieces
from .hair import hair_systems, read_particle_hair
from .pieces import Piece
from .visibility import Marks, marks_of


@dataclass
class _Copy:
    """The triangles of one evaluated geometry. They last until Blender reshapes one of its owners."""

    pieces: list[Piece]
    owners: set[int] = field(default_factory=set)


@dataclass
class _Batch:
    """This frame's instances of one geometry that wear the same materials."""

    pieces: list[Piece]
    finishes: tuple[Finish, ...]
    colors: tuple[Color, ...]
    matrices: list[Any] = field(default_factory=list)
    marks: list[Marks] = field(default_factory=list)


class MeshReader:
    def __init__(self) -> None:
        self._listener = ChangeListener(detailed=True)
        self._copies: dict[Hashable, _Copy] = {}
        self._meshes: Meshes | None = None
        self._key: object = None
        self._relevant: set[int] = set()

    def note(self, changes: Changes) -> None:
        """For a depsgraph whose changes no handler reports."""
        self._listener.pending.merge(changes)

    def read(
        self,
        depsgraph: Any,
        visible_uids: list[int],
        links: Links,
        materials: MaterialLibrary,
        shown: Callable[[Any], bool] | None,
    ) -> Meshes:
        changes = self._listener.take()
        key = visible_uids, dict(links.of_object), materials
        touched = changes.moved | changes.reshaped | changes.edited
        is_touched = bool(touched & self._relevant) or (materials.reads_objects and changes != Changes())
        if not self._meshes or key != self._key or changes.reset or changes.settings or is_touched:
            kept = {} if changes.reset else self._copies
            self._meshes, self._copies = None, {}
            gathering = _Gathering(depsgraph, links, materials, shown, kept, changes.reshaped)
            self._meshes, self._key = _flattened(gathering.batches()), key
            self._copies, self._relevant = gathering.copies, gathering.relevant
        return self._meshes


class _Gathering:
    """One walk over a depsgraph's instances."""

    def __init__(
        self,
        depsgraph: Any,
        links: Links,
        materials: MaterialLibrary,
        shown: Callable[[Any], bool] | None,
        kept: dict[Hashable, _Copy],
        reshaped: set[int],
    ) -> None:
        self._depsgraph, self._links, self._materials, self._shown = depsgraph, links, materials, shown
        self._kept = {key: copy for key, copy in kept.items() if reshaped.isdisjoint(copy.owners)}
        self._previous = {uid: copy.pieces for copy in kept.values() for uid in copy.owners}
        self._batches: dict[Hashable, _Batch] = {}
        self.copies: dict[Hashable, _Copy] = {}
        # Whatever has geometry or instances may show some surface on a later frame.
        self.relevant = {
            uid_of(item) for item in depsgraph.objects if item.is_instancer or item.type not in WITHOUT_SURFACE
        }

    def batches(self) -> list[_Batch]:
        placements: dict[Hashable, list[tuple[_Batch, Marks]]] = {}
        for instance in self._depsgraph.object_instances:
            item = instance.object
            if item.type not in SURFACES:
                continue
            holder = instance.parent or item
            key = uid_of(item), uid_of(holder), item.data.as_pointer(), instance.show_self
            if key not in placements:
                placements[key] = self._placements(instance, item, holder)
            for batch, marks in placements[key]:
                batch.matrices.append(instance.matrix_world.copy())
                batch.marks.append(marks)
        return list(self._batches.values())

    def _placements(self, instance: Any, item: Any, holder: Any) -> list[tuple[_Batch, Marks]]:
        """Where the instances of this object go: to its own surface's batch, and to that of its particle hair."""
        depsgraph, uids = self._depsgraph, (uid_of(item), uid_of(holder))
        for_render = depsgraph.mode == "RENDER"
        self.relevant.update(uids)
        if (not for_render and item.display_type in {"WIRE", "BOUNDS"}) or (self._shown and not self._shown(holder)):
            return []
        batches = []
        # Strokes and hair also depend on settings whose edits reshape nothing. Those edits replace the library.
        until_any_edit = self._materials
        if instance.show_self:
            materials = [slot.material for slot in item.material_slots] or [None]
            finishes = tuple(self._materials.finish(material, item, depsgraph) for material in materials)
            slots, previous = tuple(map(SlotUse.of, finishes)), self._previous.get(uids[0], [])
            read = partial(read_pieces, item, slots, previous, depsgraph.view_layer.name)
            key = item.data.as_pointer(), slots, until_any_edit if item.type in PENCILS else None
            batches.append(self._batch(key, uids, finishes, tuple(map(base_color, materials)), read))
        if instance.show_particles and hair_systems(item, for_render):
            source = instance.instance_object or item  # hair is in world space, as the source object places it
            read = partial(read_particle_hair, source, for_render)
            batches.append(self._batch((uids[0], until_any_edit), uids, (), (base_color(item.active_material),), read))
        marks = marks_of(item, holder, depsgraph, self._materials.engine, self._links.of_instance(*uids))
        return [(batch, marks) for batch in batches]

    def _batch(
        self,
        key: Hashable,
        uids: tuple[int, int],
        finishes: tuple[Finish, ...],
        colors: tuple[Color, ...],
        read: Callable[[], list[Piece]],
    ) -> _Batch:
        if key not in self.copies:
            # Blender reuses addresses, so a kept copy must be this object's.
            kept = self._kept.get(key)
            self.copies[key] = _Copy(kept.pieces if kept and uids[0] in kept.owners else read())
        self.copies[key].owners.update(uids)
        return self._batches.setdefault((key, finishes, colors), _Batch(self.copies[key].pieces, finishes, colors))


def _flattened(batches: list[_Batch]) -> Meshes:
    geometries, opacities, colors = [], [], []
    matrices, marks = [np.zeros((0, 4, 4))], [np.zeros((0, 3), int)]
    for batch in batches:
        placed = _as_array(batch.matrices)
        usable = np.isfinite(placed.sum(axis=(1, 2)))
        for geometry, copies, slot, is_bare in batch.pieces:
            geometries.append(geometry)
            opacities.append(None if slot is None else batch.finishes[slot].opacity)
            colors.append(batch.colors[slot or 0])
            each = 1 if copies is None else len(copies)
            matrices.append(placed[usable] if copies is None else (placed[usable, None] @ copies).reshape(-1, 4, 4))
            marks.append(np.repeat(np.array(batch.marks)[usable], each, axis=0) | (BARE_BIT * is_bare, 0, 0))
    which = np.repeat(np.arange(len(geometries)), np.array([len(own) for own in matrices[1:]], int))
    links, is_seen, casts_shadow = np.concatenate(marks).T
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


def _as_array(matrices: list[Any]) -> Array:
    return np.array([row[:] for matrix in matrices for row in matrix]).reshape(-1, 4, 4)
