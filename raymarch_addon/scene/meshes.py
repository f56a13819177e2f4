"""Reads a depsgraph's surfaces, and copies a geometry again only when it has changed."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..core.arrays import Array
from ..core.meshes import Geometry, Meshes
from .changes import Changes, Watch, uid_of
from .geometry import Piece, read_pieces
from .links import Links

_SURFACES = {"MESH", "CURVES", "POINTCLOUD"}  # text, curves and metaballs come as instances of meshes


@dataclass
class _Source:
    """One evaluated geometry, and this frame's instances of it."""

    pieces: list[Piece]
    owners: set[int] = field(default_factory=set)
    matrices: list[Any] = field(default_factory=list)
    marks: list[tuple[int, bool, bool]] = field(default_factory=list)


class MeshReader:
    def __init__(self) -> None:
        self._watch = Watch(detailed=True)
        self._sources: dict[int, _Source] = {}  # by the address of the evaluated data
        self._meshes: Meshes | None = None
        self._key: object = None
        self._relevant: set[int] = set()

    def note(self, changes: Changes) -> None:
        """For a depsgraph whose changes no handler reports."""
        self._watch.pending.merge(changes)

    def read(
        self, depsgraph: Any, visible_uids: list[int], links: Links, shown: Callable[[Any], bool] | None
    ) -> Meshes:
        changes = self._watch.take()
        if changes.reset or changes.materials:
            self._sources, self._meshes = {}, None
        key = visible_uids, dict(links.of_object)
        touched = changes.moved | changes.reshaped | changes.edited
        if not self._meshes or key != self._key or (shown and changes.settings) or touched & self._relevant:
            self._meshes = None
            self._sources = self._gather(depsgraph, links, shown, changes.reshaped)
            self._meshes, self._key = _flattened(list(self._sources.values())), key
        return self._meshes

    def _gather(
        self, depsgraph: Any, links: Links, shown: Callable[[Any], bool] | None, reshaped: set[int]
    ) -> dict[int, _Source]:
        for_render = depsgraph.mode == "RENDER"
        by_owner = {uid: source.pieces for source in self._sources.values() for uid in source.owners}
        sources: dict[int, _Source] = {}
        marks_of: dict[tuple[int, int], tuple[int, bool, bool] | None] = {}
        # Whatever has geometry or instances may show some surface on a later frame.
        self._relevant = {
            uid_of(item)
            for item in depsgraph.objects
            if item.is_instancer or item.type not in {"EMPTY", "CAMERA", "LIGHT", "ARMATURE"}
        }
        for instance in depsgraph.object_instances:
            item = instance.object
            if item.type not in _SURFACES or not instance.show_self:
                continue
            holder = instance.parent or item
            uids = uid_of(item), uid_of(holder)
            if uids not in marks_of:
                self._relevant.update(uids)
                drawn = for_render or (item.display_type not in {"WIRE", "BOUNDS"} and (not shown or shown(holder)))
                seen = not for_render or (item.visible_camera and holder.visible_camera)
                casts = item.visible_shadow and holder.visible_shadow
                marks_of[uids] = (links.of_instance(*uids), seen, casts) if drawn else None
            if not (marks := marks_of[uids]):
                continue
            address = item.data.as_pointer()
            if address not in sources:
                known = self._sources.get(address)
                unchanged = known and uids[0] in known.owners and reshaped.isdisjoint(known.owners)
                sources[address] = _Source(
                    known.pieces if known and unchanged else read_pieces(item, by_owner.get(uids[0], []))
                )
            source = sources[address]
            source.owners.update(uids)
            source.matrices.append(instance.matrix_world.copy())
            source.marks.append(marks)
        return sources


def _flattened(sources: list[_Source]) -> Meshes:
    geometries: list[Geometry] = []
    matrices, marks = [np.zeros((0, 4, 4))], [np.zeros((0, 3), int)]
    for source in sources:
        placed = _as_array(source.matrices)
        usable = np.isfinite(placed.sum(axis=(1, 2)))
        for geometry, copies in source.pieces:
            geometries.append(geometry)
            each = 1 if copies is None else len(copies)
            matrices.append(placed[usable] if copies is None else (placed[usable, None] @ copies).reshape(-1, 4, 4))
            marks.append(np.repeat(np.array(source.marks)[usable], each, axis=0))
    which = np.repeat(np.arange(len(geometries)), np.array([len(own) for own in matrices[1:]], int))
    links, is_seen, casts_shadow = np.concatenate(marks).T
    return Meshes(tuple(geometries), which, np.concatenate(matrices), links, is_seen > 0, casts_shadow > 0)


def _as_array(matrices: list[Any]) -> Array:
    return np.array([row[:] for matrix in matrices for row in matrix]).reshape(-1, 4, 4)
