"""Makes local copies of what an effect may not change, because it is linked or shown elsewhere too.

Each copy points at its source. That keeps the source in the file, and is all that removing the effect needs.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TypeVar

import bpy
from bpy.types import ID, Collection, CopyTransformsConstraint, LayerCollection, Object, Scene

from ...scene.access import narrowed, present
from .names import name_with_same_random

_SOURCE = "raymarch_effect_source"
_DISPOSABLE = "raymarch_effect_disposable"
_KEPT = "raymarch_effect_kept"
_LAYER_SETTINGS = ("exclude", "hide_viewport", "holdout", "indirect_only")

_ID = TypeVar("_ID", bound=ID)


def is_editable(block: ID) -> bool:
    return not block.library and not block.override_library


def source_of(block: _ID) -> _ID:
    """Returns the data-block that this one is a copy of. Any other returns itself."""
    return block.get(_SOURCE) or block


def disposable(block: _ID) -> _ID:
    """Marks a data-block for `delete_unused`, and returns it."""
    block[_DISPOSABLE] = True
    return block


def is_disposable(block: ID) -> bool:
    return bool(block.get(_DISPOSABLE))


def keep_in_file(owner: ID, block: ID | None) -> None:
    """Makes the owner count as a user of one data-block, or of none. Constraints and particles do not count."""
    if block:
        owner[_KEPT] = block
    else:
        owner.pop(_KEPT, None)


def delete_unused() -> None:
    """Deletes what effects have made and no longer use."""
    data = bpy.data
    kinds = data.collections, data.objects, data.particles, data.node_groups, data.materials
    while unused := [block for kind in kinds for block in kind if _is_unused(block)]:
        data.batch_remove(unused)


def _is_unused(block: ID) -> bool:
    return not block.users and not block.library and is_disposable(block)


def local_copy(block: _ID) -> _ID:
    """Returns an editable copy. The copy of a copy points at the first source."""
    copy = present(block.copy())
    if copy.override_library:
        copy.make_local(clear_liboverride=True)
    copy[_SOURCE] = source_of(block)
    return disposable(copy)


def forget_source(block: ID) -> None:
    """Makes a copy the user's own."""
    for key in (_SOURCE, _DISPOSABLE):
        block.pop(key, None)


def following_copy(item: Object) -> Object:
    """Returns a local copy that is in no collection. It shares the object's data, and moves with it."""
    copy = local_copy(item)
    if copy.rigid_body:  # Blender has added it to the simulation, where it would collide with its source
        for collection in copy.users_collection:
            collection.objects.unlink(copy)
    if not follows_source(item):
        copy[_SOURCE] = item
        copy_transforms(copy, item)
    if copy.name != item.name:
        copy.name = name_with_same_random(source_of(copy).name)
    return copy


def follows_source(item: Object) -> bool:
    """Says whether this is a following copy. One that the user has freed from its constraint is the user's own."""
    targets = (own.target for own in item.constraints if isinstance(own, CopyTransformsConstraint))
    return source_of(item) != item and source_of(item) in targets


def copy_transforms(item: Object, target: Object) -> CopyTransformsConstraint:
    constraint = narrowed(item.constraints.new("COPY_TRANSFORMS"), CopyTransformsConstraint)
    constraint.target = target
    return constraint


def replace_in_scene(scene: Scene, replacements: Mapping[Object, Object]) -> None:
    """Puts other objects in the place of these. A linked collection gives way to a copy while it needs one."""
    with _keeping_layer_settings(scene):
        _replace_within(scene.collection, replacements, {})


def _replace_within(
    collection: Collection, replacements: Mapping[Object, Object], copies: dict[Collection, Collection]
) -> None:
    for item in [item for item in collection.objects if item in replacements]:
        if replacements[item] not in collection.objects[:]:
            collection.objects.link(replacements[item])
        collection.objects.unlink(item)
    for child in list(collection.children):
        if not any(item in replacements for item in child.all_objects):
            continue
        if child not in copies:
            copies[child] = child if is_editable(child) else local_copy(child)
        wanted = copies[child]
        _replace_within(wanted, replacements, copies)
        if set(wanted.all_objects) <= set(source_of(wanted).all_objects):
            wanted = source_of(wanted)
        if wanted != child:
            collection.children.unlink(child)
            if wanted not in collection.children[:]:
                collection.children.link(wanted)


@contextmanager
def _keeping_layer_settings(scene: Scene) -> Iterator[None]:
    """Hands what view layers say of a collection, such as Exclude, on to the collection that replaces it."""
    saved = {
        (view_layer.name, source_of(layer.collection)): {name: getattr(layer, name) for name in _LAYER_SETTINGS}
        for view_layer in scene.view_layers
        for layer in _layers_under(view_layer.layer_collection)
    }
    yield
    for view_layer in scene.view_layers:
        _ = view_layer.objects.active  # reading this brings the view layer up to date
        for layer in _layers_under(view_layer.layer_collection):
            for name, value in saved.get((view_layer.name, source_of(layer.collection)), {}).items():
                if getattr(layer, name) != value:
                    setattr(layer, name, value)


def _layers_under(parent: LayerCollection) -> Iterator[LayerCollection]:
    for child in parent.children:
        yield child
        yield from _layers_under(child)
