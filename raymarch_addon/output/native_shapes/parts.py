"""Decides which shapes become which object, and reads what each object takes from its empty."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import bpy
import numpy as np
from bpy.types import Collection, Depsgraph, Mesh, Object, ViewLayer

from ...core.arrays import Array
from ...core.meshing.solid import Solid
from ...core.shapes.catalog import Operation
from ...scene.access import original_of, present, scene_of, view_layer_of
from ...scene.properties.settings import role_of, settings_of
from ...scene.properties.shape import RAY_VISIBILITY
from ...scene.tracking.changes import find, uid_of
from ...scene.world.visibility import camera_sees_shapes_of

_COPIED = (*RAY_VISIBILITY, "is_holdout", "is_shadow_catcher", "pass_index", "lightgroup")
_MOST_OWN_OBJECTS = 100  # any further groups share one, as loose shapes do
_SMALLEST_VOLUME = 1e-18

LinkState = Literal["INCLUDE", "EXCLUDE"]
Linking = tuple[tuple[int, LinkState], ...]  # light-linking collections, and whether each includes or excludes


class Part(NamedTuple):
    """Describes one object. It holds no reference to Blender's data."""

    name: str
    settings: tuple[tuple[str, object], ...]
    linking: Linking
    parent: int = 0  # the empty whose space it has, if it has one of its own
    matrix: tuple[float, ...] = tuple(np.eye(4).ravel())


def read_parts(depsgraph: Depsgraph, solid: Solid, owners: tuple[str, ...]) -> tuple[list[Part], Array]:
    """Returns the parts, and each operand's. A top-level cut or paint belongs to whichever it acts on, and has -1."""
    rows = solid.operands
    empties = {item.name: item for item in depsgraph.objects if item.type == "EMPTY" or item.is_instancer}
    linking = _light_linking(depsgraph)
    # Cryptomatte tells objects apart by their names.
    has_cryptomatte = view_layer_of(depsgraph).use_pass_cryptomatte_object
    needs_ids = depsgraph.mode == "RENDER" and (has_cryptomatte or settings_of(scene_of(depsgraph)).use_passes)
    parts: dict[Part, int] = {}
    of_tops = np.full(len(rows), -1)
    for row in np.flatnonzero((rows["depth"] == 0) & (rows["operation"] == Operation.UNION)):
        name = owners[rows["owner"][row]]
        empty = empties.get(name) or depsgraph.objects[name]
        part = Part("Shapes", _settings(empty, view_layer_of(depsgraph)), tuple(linking.get(uid_of(empty), ())))
        is_own = (role_of(empty) != "SHAPE" or rows["material"][row] or rows["texturing"][row]) and len(
            parts
        ) < _MOST_OWN_OBJECTS
        if is_own or needs_ids:
            part = part._replace(name=f"{name} Surface")
        if is_own:
            instances_children = empty.instance_type in {"VERTS", "FACES"}
            if abs(empty.matrix_world.determinant()) > _SMALLEST_VOLUME and not instances_children:
                part = part._replace(parent=uid_of(empty), matrix=tuple(np.array(empty.matrix_world).ravel()))
        of_tops[row] = parts.setdefault(part, len(parts))
    return list(parts), of_tops[solid.tops]


def _settings(empty: Object, view_layer: ViewLayer) -> tuple[tuple[str, object], ...]:
    settings = {name: getattr(empty, name) for name in _COPIED}
    settings["is_holdout"] |= original_of(empty).holdout_get(view_layer=view_layer)
    settings["visible_camera"] = camera_sees_shapes_of(empty, view_layer)
    return tuple(settings.items())


def _light_linking(depsgraph: Depsgraph) -> dict[int, list[tuple[int, LinkState]]]:
    """Returns the (collection, link state) pairs of each object, by its id."""
    emitters = (original_of(item).light_linking for item in depsgraph.objects if item.type != "EMPTY")
    collections = {own for emitter in emitters for own in (emitter.receiver_collection, emitter.blocker_collection)}
    linking: dict[int, list[tuple[int, LinkState]]] = {}
    for collection in sorted(filter(None, collections), key=uid_of):
        if not (collection.library or collection.override_library):
            for uid, state in dict(_link_states(collection)).items():
                linking.setdefault(uid, []).append((uid_of(collection), state))
    return linking


def _link_states(collection: Collection) -> Iterator[tuple[int, LinkState]]:
    for child, entry in zip(collection.children, collection.collection_children, strict=True):
        yield from ((uid_of(item), entry.light_linking.link_state) for item in child.all_objects)
    for item, member in zip(collection.objects, collection.collection_objects, strict=True):
        yield uid_of(item), member.light_linking.link_state


def new_object(part: Part, mesh: Mesh, holder: Collection) -> Object:
    made = bpy.data.objects.new(part.name, mesh)
    made.hide_viewport = True  # the overlay shows the shapes there
    made.parent = find(bpy.data.objects, part.parent)
    for name, value in part.settings:
        setattr(made, name, value)
    holder.objects.link(made)
    for uid, state in part.linking:
        collection = present(find(bpy.data.collections, uid))
        collection.objects.link(made)
        collection.collection_objects[len(collection.objects) - 1].light_linking.link_state = state
    return made
