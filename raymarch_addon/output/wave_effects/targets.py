"""Finds the objects that an effect must change, and gives the selected instancers their own copies of those."""

from functools import partial
from typing import NamedTuple

import bpy
from bpy.types import ID, Collection, Object, ParticleSystem

from ...scene.access import present
from ...scene.animation import animated_paths
from ...scene.relations import has_nodes
from .copies import copy_transforms, disposable, following_copy, is_editable, keep_in_file, local_copy, source_of
from .node_references import instances_special_objects, replace_references, restore_references

SURFACE_TYPES = {"MESH", "CURVE", "SURFACE", "FONT", "META", "CURVES", "POINTCLOUD"}


class InstancePlacement(NamedTuple):
    """Says how an object gets into the picture."""

    empty: Object | None = None  # for a ripple: its world matrix takes an instanced collection to its place
    volume_scale: float = 1.0  # of that matrix
    is_read_by_nodes: bool = False


class Target(NamedTuple):
    """Describes an editable object that is to get the effect."""

    item: Object
    selected: Object  # the selected object that is or instances it
    placement: InstancePlacement
    instances_copies: bool  # its nodes have been pointed at copies


def instanced_collection(item: Object) -> Collection | None:
    return item.instance_collection if item.instance_type == "COLLECTION" else None


def instances_children(item: Object) -> bool:
    return item.instance_type in {"VERTS", "FACES"}


def scattering_particles(item: Object) -> list[ParticleSystem]:
    """Returns the particle systems that instance objects."""
    return [own for own in item.particle_systems if present(own.settings).render_type in {"OBJECT", "COLLECTION"}]


def has_surface(item: Object, *, for_ripple: bool) -> bool:
    """Says whether the effect can change the object's own geometry, or what its nodes make."""
    if for_ripple:
        return item.type == "MESH" or has_nodes(item)
    return item.type in SURFACE_TYPES or (item.type == "EMPTY" and has_nodes(item))


def can_change(item: Object, *, for_ripple: bool) -> bool:
    """Says whether the effect can change the object, or anything in the collection that it instances."""
    collection = instanced_collection(item)
    members = [member for member in collection.all_objects if _is_rendered(member)] if collection else []
    return has_surface(item, for_ripple=for_ripple) or any(
        can_copy(member) and can_change(member, for_ripple=for_ripple) for member in members
    )


def can_copy(item: Object) -> bool:
    """Says whether a copy looks the same. Metaballs find each other by name, and instanced children their parent."""
    return (
        item.type != "META" and not instances_children(item) and not (item.parent and instances_children(item.parent))
    )


def _is_rendered(item: Object) -> bool:
    return not item.hide_render or "hide_render" in animated_paths(item)


class TargetFinder:
    """Walks down from the selected objects, and points each instancer at copies as it goes.

    Instances of one collection share their copy. A ripple bends each instance differently, so there each has its own.
    """

    def __init__(self, *, for_ripple: bool) -> None:
        self.targets: list[Target] = []
        self.passed_over: list[Object] = []  # rendered objects that the effect cannot change
        self._for_ripple = for_ripple
        self._collections: dict[tuple[Collection, InstancePlacement], Collection] = {}
        self._objects: dict[tuple[Object, InstancePlacement], Object] = {}

    def visit(self, item: Object, selected: Object, placement: InstancePlacement) -> None:
        if has_surface(item, for_ripple=self._for_ripple):
            instances_copies = not self._for_ripple and instances_special_objects(item)
            self.targets.append(Target(item, selected, placement, instances_copies))
            if instances_copies:
                replace_references(item, partial(self._copy_for_nodes, selected))
        if collection := instanced_collection(item):
            inner = _placement_by(item, collection, placement) if self._for_ripple else placement
            item.instance_collection = self._copy_collection(collection, selected, inner)
        if not self._for_ripple:
            for system in scattering_particles(item):
                self._visit_particles(system, selected)

    def _copy_for_nodes(self, selected: Object, block: ID) -> ID:
        if isinstance(block, Collection):
            return self._copy_collection(block, selected, InstancePlacement(is_read_by_nodes=True))
        if isinstance(block, Object):
            return self._copy_object(block, selected, InstancePlacement(is_read_by_nodes=True))
        return block

    def _visit_particles(self, system: ParticleSystem, selected: Object) -> None:
        settings = present(system.settings)
        if settings.users > 1 or not is_editable(settings):
            settings = system.settings = local_copy(settings)
        if settings.render_type == "OBJECT" and settings.instance_object:
            settings.instance_object = self._copy_object(settings.instance_object, selected, InstancePlacement())
            keep_in_file(settings, settings.instance_object)
        elif settings.instance_collection:
            settings.instance_collection = self._copy_collection(
                settings.instance_collection, selected, InstancePlacement()
            )

    def _copy_collection(self, collection: Collection, selected: Object, placement: InstancePlacement) -> Collection:
        if (collection, placement) not in self._collections:
            copy = self._collections[collection, placement] = local_copy(collection)
            # All are linked again, since particles choose among them by their order.
            for item in collection.objects:
                copy.objects.unlink(item)
                copy.objects.link(self._copy_object(item, selected, placement) if _is_rendered(item) else item)
            for child in collection.children:
                copy.children.unlink(child)
                copy.children.link(self._copy_collection(child, selected, placement))
        return self._collections[collection, placement]

    def _copy_object(self, item: Object, selected: Object, placement: InstancePlacement) -> Object:
        if not (can_copy(item) and can_change(item, for_ripple=self._for_ripple)):
            self.passed_over.append(item)
            return item
        if (item, placement) not in self._objects:
            copy = self._objects[item, placement] = following_copy(item)
            self.visit(copy, selected, placement)
        return self._objects[item, placement]


def _placement_by(instancer: Object, collection: Collection, outer: InstancePlacement) -> InstancePlacement:
    """Makes an empty that follows the instancer. Nodes that read the instancer itself would form a cycle."""
    empty = disposable(bpy.data.objects.new(f".{instancer.name} Placement", None))
    empty.parent, empty.location = source_of(instancer), -collection.instance_offset
    if outer.empty:
        copy_transforms(empty, outer.empty).mix_mode = "BEFORE_FULL"
        keep_in_file(empty, outer.empty)
    return InstancePlacement(empty, outer.volume_scale * abs(instancer.matrix_world.determinant()))


def restore_instances(item: Object) -> None:
    """Points an instancer, its nodes and its particles back at the sources of their copies."""
    restore_references(item)
    if collection := instanced_collection(item):
        item.instance_collection = source_of(collection)
    for system in scattering_particles(item):
        settings = source_of(present(system.settings))
        if settings != system.settings:
            system.settings = settings
        if is_editable(settings) and (shown := settings.instance_object) and source_of(shown) != shown:
            settings.instance_object = source_of(shown)
            keep_in_file(settings, None)
        if is_editable(settings) and settings.instance_collection:
            settings.instance_collection = source_of(settings.instance_collection)
