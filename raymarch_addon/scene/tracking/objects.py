"""Finds the emitters, shapes, groups and lights of a depsgraph, instances included."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Depsgraph, DepsgraphObjectInstance, Object
from mathutils import Matrix

from ...core.arrays import Array
from ..access import array_values, present, view_layer_of
from ..animation import animated_paths
from ..properties.settings import FORMAT_VERSION, role_of
from ..relations import file_has_roles, group_of, instancers_of
from ..values import column
from .changes import Changes, uid_of
from .records import OUR_ROLES, ObjectRecord, read_record, toggles_visibility

_END_OF_PATH = 2**31 - 1  # pads `persistent_id`


class Occurrence(NamedTuple):
    """Stands for an object itself, or one instance of it."""

    record: ObjectRecord
    instancer: ObjectRecord | None = None
    path: tuple[int, ...] = ()  # Blender's persistent id, innermost first


@dataclass(frozen=True, eq=False)
class ObjectListing:
    """Lists the objects that matter to the effect. It is reused while only matrices and animated settings change."""

    occurrences: tuple[Occurrence, ...]
    places: Array  # each non-instance's index in `depsgraph.objects`

    @cached_property
    def rows(self) -> dict[str, list[int]]:
        rows: dict[str, list[int]] = {role: [] for role in (*OUR_ROLES, "LIGHT")}
        for row, occurrence in enumerate(self.occurrences):
            rows[occurrence.record.role].append(row)
        return rows

    @cached_property
    def reordered(self) -> list[int]:
        """Returns the rows whose order is animated."""
        return [row for row, occurrence in enumerate(self.occurrences) if "order" in occurrence.record.animated]

    @cached_property
    def from_newer_release(self) -> list[str]:
        return [
            occurrence.record.name
            for occurrence in self.occurrences
            if occurrence.record.format_version > FORMAT_VERSION
        ]

    def most_frequent(self, role: str) -> str:
        """Returns the name of the object or instancer that brings the most occurrences of a role."""
        occurrences = (self.occurrences[row] for row in self.rows[role])
        return Counter((own.instancer or own.record).name for own in occurrences).most_common(1)[0][0]

    @property
    def has_effect(self) -> bool:
        return bool(self.rows["EMITTER"] or self.rows["SHAPE"])


_EMPTY_LISTING = ObjectListing((), np.zeros(0, int))


class SceneObjects:
    """Holds a listing with its evaluated objects and matrices. These must not outlive the read."""

    def __init__(
        self, depsgraph: Depsgraph, listing: ObjectListing, count: int, instances: list[tuple[Object, Matrix]]
    ) -> None:
        self.depsgraph = depsgraph
        self.listing = listing
        self._count = count
        self._instances = instances

    def _column(self, name: str, *shape: int) -> Array:
        return column(self.depsgraph.objects, name, "f4", *shape, count=self._count)[self.listing.places]

    @cached_property
    def matrices(self) -> Array:
        own = self._column("matrix_world", 4, 4).transpose(0, 2, 1).astype(float)
        return np.concatenate([own, [matrix for _, matrix in self._instances]]) if self._instances else own

    @cached_property
    def own_volumes(self) -> Array:
        """Returns how much each object's own scale multiplies volume."""
        own = (self._column("scale", 3) * self._column("delta_scale", 3)).prod(axis=1, dtype=float)
        sources = [np.prod([*source.scale[:], *source.delta_scale[:]]) for source, _ in self._instances]
        return np.abs(np.concatenate([own, sources]))

    @cached_property
    def selection(self) -> set[int]:
        if self.depsgraph.mode == "RENDER":
            return set()
        return {uid_of(selected) for selected in view_layer_of(self.depsgraph).objects.selected}

    @cached_property
    def _objects(self) -> list[Object]:
        return self.depsgraph.objects[: int(self.listing.places.max()) + 1]

    def object(self, row: int) -> Object:
        """Returns the evaluated object."""
        places = self.listing.places
        return self._objects[places[row]] if row < len(places) else self._instances[row - len(places)][0]


class ObjectFinder:
    def __init__(self, *, follows_time: bool) -> None:
        self._follows_time = follows_time
        self._records: dict[int, ObjectRecord] = {}
        self._visible = self._listing = _EMPTY_LISTING
        self._any_toggles: bool | None = None  # unknown until the frame changes
        self.is_in_use = False  # some empty in the file has a role
        self.visible_uids: list[int] = []
        self._has_instances = False
        self.has_meshes_in_front = self.has_mattes = False

    def read(self, depsgraph: Depsgraph, changes: Changes, shown: Callable[[Object], bool] | None) -> SceneObjects:
        """`shown` narrows the objects to those of one viewport."""
        if changes.reset or changes.settings or (changes.ours and not self.is_in_use):
            self._records.clear()
            self.is_in_use = file_has_roles()
            self._any_toggles = None
        if not self.is_in_use:
            return SceneObjects(depsgraph, _EMPTY_LISTING, 0, [])
        for uid in changes.edited:
            self._records.pop(uid, None)
        if changes.any_edit or (changes.time and self._may_have_toggled(depsgraph)):
            objects = depsgraph.objects[:]
            uids = [uid_of(evaluated) for evaluated in objects]
            if changes.any_edit or uids != self.visible_uids:
                self.visible_uids = uids
                self._visible = self._find_visible(depsgraph, objects, shown)

        instances = []
        if self._has_instances:
            occurrences = list(self._visible.occurrences)
            for occurrence, source, matrix in self._find_instances(depsgraph, shown):
                occurrences.append(occurrence)
                instances.append((source, matrix))
            if tuple(occurrences) != self._listing.occurrences:
                self._listing = ObjectListing(tuple(occurrences), self._visible.places)
            elif changes.any_edit or not np.array_equal(self._listing.places, self._visible.places):
                self._listing = ObjectListing(self._listing.occurrences, self._visible.places)
        else:
            self._listing = self._visible
        return SceneObjects(depsgraph, self._listing, len(self.visible_uids), instances)

    def _may_have_toggled(self, depsgraph: Depsgraph) -> bool:
        if self._any_toggles is None:
            self._any_toggles = any(self._toggles(candidate) for candidate in bpy.data.objects)
        return self._any_toggles or len(depsgraph.objects) != len(self.visible_uids)

    def _toggles(self, original: Object) -> bool:
        record = self._records.get(original.session_uid)
        return record.toggles_visibility if record else toggles_visibility(animated_paths(original))

    def _find_visible(
        self, depsgraph: Depsgraph, objects: list[Object], shown: Callable[[Object], bool] | None
    ) -> ObjectListing:
        occurrences, places = [], []
        has_instancers = self.has_meshes_in_front = self.has_mattes = False
        for place, (uid, evaluated) in enumerate(zip(self.visible_uids, objects, strict=True)):
            record = self._records.get(uid) or self._record(evaluated, depsgraph)
            has_instancers |= record.instances
            self.has_meshes_in_front |= record.is_in_front
            self.has_mattes |= record.is_matte
            if record.role == "NONE" or record.is_template:
                continue
            if not shown or record.role == "GROUP" or _shows(shown, evaluated):
                occurrences.append(Occurrence(record))
                places.append(place)
        self._has_instances = has_instancers and _may_be_instanced()
        return ObjectListing(tuple(occurrences), np.array(places, int))

    def _find_instances(
        self, depsgraph: Depsgraph, shown: Callable[[Object], bool] | None
    ) -> Iterator[tuple[Occurrence, Object, Matrix]]:
        for instance in depsgraph.object_instances:
            if not instance.is_instance or present(instance.object).type not in {"EMPTY", "LIGHT"}:
                continue
            source, instancer = present(instance.instance_object), present(instance.parent)
            record = self._record(source, depsgraph)
            if record.role != "NONE" and (not shown or shown(instancer)):
                occurrence = Occurrence(record, self._record(instancer, depsgraph), instance_path(instance))
                yield occurrence, source, instance.matrix_world.copy()

    def _record(self, evaluated: Object, depsgraph: Depsgraph) -> ObjectRecord:
        uid = uid_of(evaluated)
        if uid not in self._records:
            self._records[uid] = record = read_record(evaluated, depsgraph, self._follows_time)
            self._any_toggles = record.toggles_visibility or self._any_toggles
        return self._records[uid]


def instance_path(instance: DepsgraphObjectInstance) -> tuple[int, ...]:
    return tuple(int(index) for index in array_values(instance.persistent_id) if index != _END_OF_PATH)


def _shows(shown: Callable[[Object], bool], member: Object) -> bool:
    """In local view, a member is shown whenever its group is."""
    return shown(member) or ((group := group_of(member)) is not None and _shows(shown, group))


def _may_be_instanced() -> bool:
    """Says whether any instance can be ours or a light. Listing a large scatter of meshes on every frame is slow."""
    objects = bpy.data.objects
    sources = [source for source in objects if role_of(source) != "NONE"]
    if any(role_of(source) == "SHAPE" for source in sources):
        sources += [source for source in objects if source.type == "LIGHT"]
    return bool(instancers_of(sources))
