"""Decides which shapes become which object, and reads what each object takes from its empty."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...core.arrays import Array
from ...core.meshing.solid import Solid
from ...core.shapes.catalog import Operation
from ...scene.properties.settings import role_of
from ...scene.properties.shape import RAY_VISIBILITY
from ...scene.tracking.changes import find, uid_of

_COPIED = (*RAY_VISIBILITY, "is_holdout", "is_shadow_catcher", "pass_index", "lightgroup")
_MOST_OWN_OBJECTS = 100  # any further groups share one, as loose shapes do
_SMALLEST_VOLUME = 1e-18

Linking = tuple[tuple[int, str], ...]  # light-linking collections, and whether each includes or excludes


class Part(NamedTuple):
    """One object. It holds no reference to Blender's data."""

    name: str
    settings: tuple[tuple[str, Any], ...]
    linking: Linking
    parent: int = 0  # the empty whose space it has, if it has one of its own
    matrix: tuple[float, ...] = tuple(np.eye(4).ravel())


def read_parts(depsgraph: Any, solid: Solid, owners: tuple[str, ...]) -> tuple[list[Part], Array]:
    """The parts, and each operand's. A top-level cut or paint belongs to whichever it acts on, and has -1."""
    rows = solid.operands
    empties = {item.name: item for item in depsgraph.objects if item.type == "EMPTY" or item.is_instancer}
    linking = _light_linking(depsgraph)
    parts: dict[Part, int] = {}
    of_tops = np.full(len(rows), -1)
    for row in np.flatnonzero((rows["depth"] == 0) & (rows["operation"] == Operation.UNION)):
        name = owners[rows["owner"][row]]
        empty = empties.get(name) or depsgraph.objects[name]
        part = Part("Shapes", _settings(empty, depsgraph.view_layer), tuple(linking.get(uid_of(empty), ())))
        is_own = role_of(empty) != "SHAPE" or rows["material"][row]
        if is_own and len(parts) < _MOST_OWN_OBJECTS:
            part = part._replace(name=f"{name} Surface")
            instances_children = empty.instance_type in {"VERTS", "FACES"}
            if abs(empty.matrix_world.determinant()) > _SMALLEST_VOLUME and not instances_children:
                part = part._replace(parent=uid_of(empty), matrix=tuple(np.ravel(empty.matrix_world)))
        of_tops[row] = parts.setdefault(part, len(parts))
    return list(parts), of_tops[solid.tops]


def _settings(empty: Any, view_layer: Any) -> tuple[tuple[str, Any], ...]:
    settings = {name: getattr(empty, name) for name in _COPIED}
    settings["is_holdout"] |= empty.original.holdout_get(view_layer=view_layer)
    settings["visible_camera"] &= not empty.original.indirect_only_get(view_layer=view_layer)
    return tuple(settings.items())


def _light_linking(depsgraph: Any) -> dict[int, list[tuple[int, str]]]:
    """By object."""
    emitters = (item.original.light_linking for item in depsgraph.objects if item.type != "EMPTY")
    collections = {own for emitter in emitters for own in (emitter.receiver_collection, emitter.blocker_collection)}
    linking: dict[int, list[tuple[int, str]]] = {}
    for collection in sorted(collections - {None}, key=uid_of):
        if not (collection.library or collection.override_library):
            for uid, state in dict(_link_states(collection)).items():
                linking.setdefault(uid, []).append((uid_of(collection), state))
    return linking


def _link_states(collection: Any) -> Iterator[tuple[int, str]]:
    for child, entry in zip(collection.children, collection.collection_children, strict=True):
        yield from ((uid_of(item), entry.light_linking.link_state) for item in child.all_objects)
    for item, entry in zip(collection.objects, collection.collection_objects, strict=True):
        yield uid_of(item), entry.light_linking.link_state


def new_object(part: Part, mesh: Any, holder: Any) -> Any:
    made: Any = bpy.data.objects.new(part.name, mesh)
    made.hide_viewport = True  # the overlay shows the shapes there
    made.parent = find(bpy.data.objects, part.parent)
    for name, value in part.settings:
        setattr(made, name, value)
    holder.objects.link(made)
    for uid, state in part.linking:
        collection = find(bpy.data.collections, uid)
        collection.objects.link(made)
        collection.collection_objects[len(collection.objects) - 1].light_linking.link_state = state
    return made
