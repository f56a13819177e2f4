"""Finds a scene's live meshes, and the shapes that each follows and stands in for."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import bpy
from bpy.types import ID, Collection, Depsgraph, Mesh, NodeTree, Object, ParticleSettings, Scene

from ..core.problems import Problem
from ..core.shapes.catalog import SHAPES
from .access import data_of, present, scene_of
from .properties.live_mesh import has_live_settings, live_settings_of
from .properties.settings import role_of, settings_of
from .relations import ancestors, instancers_of, makes_instances
from .tracking.changes import ChangeListener, find, uid_of


class ShapeChoice(NamedTuple):
    """Names some of a scene's shapes, by the ids of their objects."""

    owners: frozenset[int] = frozenset()  # shapes, and instancers with all that they bring
    instanced: frozenset[tuple[int, int]] = frozenset()  # (instancer, shape) pairs

    def holds(self, owner: int, shape: int) -> bool:
        return owner in self.owners or (owner, shape) in self.instanced


@dataclass(frozen=True, eq=False)
class LiveMesh:
    """Describes one live mesh in one scene. It holds ids only, and is valid until the next edit."""

    uid: int
    objects: tuple[int, ...]  # that show it
    shapes: tuple[int, ...]  # and instancers of shapes, in the order that `shape_index` counts
    instancers: tuple[int, ...]  # of a collection that holds it with its shapes, if the scene has it only through those

    @property
    def mesh(self) -> Mesh:
        return present(find(bpy.data.meshes, self.uid))

    @property
    def name(self) -> str:
        return present(find(bpy.data.objects, self.objects[0])).name

    def evaluated_objects(self, depsgraph: Depsgraph) -> list[Object]:
        """Returns those of its objects that the depsgraph holds, because they are enabled or something uses them."""
        return [own for item in _objects(self.objects) if (own := item.evaluated_get(depsgraph)).is_evaluated]

    def choice(self, instancers: Iterable[int]) -> ShapeChoice:
        """Returns its shapes. Where they are instanced along with it, these instancers' copies count."""
        if not self.instancers:
            return ShapeChoice(frozenset(self.shapes))
        return ShapeChoice(instanced=frozenset((owner, shape) for owner in instancers for shape in self.shapes))

    @cached_property
    def dependants(self) -> frozenset[int]:
        """Returns its objects, and all whose geometry may be made from theirs."""
        found: set[ID] = set()
        newest: set[ID] = set(_objects(self.objects))
        while newest:
            found |= newest
            users = set().union(*bpy.data.user_map(subset=list(newest)).values())
            newest = set(filter(_passes_geometry_on, users)) - found
        return frozenset(uid_of(block) for block in found if isinstance(block, Object))

    @cached_property
    def loops(self) -> list[Problem]:
        """Returns a problem for each of its shapes that follows it, since such a mesh would grow for ever."""
        sources = {item.name: source for item in _objects(self.shapes) if (source := _source_of(item))}
        cause = f"it cannot follow {self.name}, which is made from it; take it out of that live mesh"
        return [
            Problem(name, cause, is_fatal=True) for name, source in sources.items() if uid_of(source) in self.dependants
        ]


@dataclass
class _Survey:
    listener: ChangeListener = field(default_factory=ChangeListener)
    meshes: frozenset[int] = frozenset()
    by_scene: dict[int, list[LiveMesh]] = field(default_factory=dict)


_survey = _Survey()
lagging: set[int] = set()  # the live meshes that wait for a drag to end; viewports draw their shapes meanwhile


def file_has_live_meshes() -> bool:
    changes = _survey.listener.take()
    if changes.reset or changes.settings:
        live = (mesh for mesh in bpy.data.meshes if has_live_settings(mesh) and live_settings_of(mesh).is_live)
        _survey.meshes = frozenset(map(uid_of, live))
    if changes.any_edit:
        _survey.by_scene = {}
    return bool(_survey.meshes)


def live_meshes_of(scene: Scene) -> list[LiveMesh]:
    if not file_has_live_meshes():
        return []
    if scene.session_uid not in _survey.by_scene:
        holders: dict[Mesh, list[Object]] = {}
        for item in bpy.data.objects:
            if isinstance(item.data, Mesh) and item.data.session_uid in _survey.meshes:
                holders.setdefault(item.data, []).append(item)
        found = (_describe(mesh, objects, scene) for mesh, objects in holders.items())
        _survey.by_scene[scene.session_uid] = list(filter(None, found))
    return _survey.by_scene[scene.session_uid]


def shapes_stood_in_for(depsgraph: Depsgraph) -> ShapeChoice:
    """Returns the shapes that are not to be drawn, because a live mesh shows them."""
    owners, instanced = ShapeChoice()
    for live in live_meshes_of(scene_of(depsgraph)):
        is_lagging = depsgraph.mode == "VIEWPORT" and live.uid in lagging
        if not is_lagging and any(_is_shown(item, live, depsgraph) for item in live.evaluated_objects(depsgraph)):
            choice = live.choice(live.instancers)
            owners, instanced = owners | choice.owners, instanced | choice.instanced
    return ShapeChoice(owners, instanced)


def shapes_among(objects: Iterable[Object]) -> list[Object]:
    """Returns the shapes, and the objects that instance some."""
    objects = list(objects)
    carriers: set[Object] = set()
    if any(map(makes_instances, objects)):
        carriers = instancers_of([item for item in bpy.data.objects if role_of(item) == "SHAPE"])
    return [item for item in objects if role_of(item) == "SHAPE" or item in carriers]


def members_of(mesh: Mesh) -> list[Object]:
    return [member.shape for member in live_settings_of(mesh).members if member.shape]


def _describe(mesh: Mesh, holders: list[Object], scene: Scene) -> LiveMesh | None:
    in_scene = set(scene.objects)
    objects, instancers = [item for item in holders if item in in_scene], []
    if not objects:
        objects, instancers = holders, [item for item in scene.objects if _instances_any(item, holders)]
        if not instancers:
            return None
    members = members_of(mesh)
    groups = {member for member in members if role_of(member) == "GROUP"}
    others = [item for item in bpy.data.objects if not groups.isdisjoint(ancestors(item))] if groups else []
    if live_settings_of(mesh).use_all:
        # A mesh that comes from elsewhere does not take over the shapes of the scene that it is put in.
        pool = present(instancers[0].instance_collection).all_objects if instancers else scene.objects
        others += sorted((item for item in pool if item.library == mesh.library), key=lambda item: item.name)
    shapes = shapes_among(item for item in dict.fromkeys(members + others) if item not in holders)
    return LiveMesh(uid_of(mesh), *(tuple(map(uid_of, own)) for own in (objects, shapes, instancers)))


def _instances_any(item: Object, objects: list[Object]) -> bool:
    collection = item.instance_collection if item.instance_type == "COLLECTION" else None
    return collection is not None and not set(collection.all_objects).isdisjoint(objects)


def _objects(uids: Iterable[int]) -> list[Object]:
    wanted = set(uids)
    return [item for item in bpy.data.objects if item.session_uid in wanted]


def _is_shown(evaluated: Object, live: LiveMesh, depsgraph: Depsgraph) -> bool:
    if depsgraph.mode == "RENDER":
        return not evaluated.hide_render and (bool(live.instancers) or evaluated in depsgraph.objects[:])
    original = present(find(bpy.data.objects, uid_of(evaluated)))
    return not evaluated.hide_viewport and (
        bool(live.instancers) or original.visible_get(view_layer=depsgraph.view_layer)
    )


def _source_of(item: Object) -> Object | None:
    if role_of(item) != "SHAPE":
        return None
    settings = settings_of(item).sdf
    has_source = any(shape.sources for shape in SHAPES if shape.name == settings.shape)
    return settings.source if has_source and not settings.mute else None


def _passes_geometry_on(user: ID) -> bool:
    if isinstance(user, Mesh):
        return user.session_uid in _survey.meshes
    if isinstance(user, Object):
        is_live = isinstance(user.data, Mesh) and data_of(user, Mesh).session_uid in _survey.meshes
        return is_live or bool(user.modifiers) or _source_of(user) is not None
    return isinstance(user, NodeTree | Collection | ParticleSettings)
