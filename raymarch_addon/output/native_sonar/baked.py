"""Turns the edits that native sonar makes for a render into a bake that stays in the file, and back.

A bake has a key of its own, since two scenes may have baked their sonar into the same material.
"""

from collections.abc import Iterator

import bpy
from bpy.types import ID, Material, Node, Scene, World

from ...scene.access import has_mark
from ..renders import edits, session

_KEY = "raymarch_baked_sonar"  # on a scene, and on each data-block and node of its bake
_SLOT_KEY = "raymarch_baked_slot"  # on an object's data that a bake gave its first slot


def start_attribute(key: str) -> str:
    """Names the property by which a view layer says where its frames start in the tables."""
    return f"raymarch_sonar_start_{key}"


def links_attribute(key: str) -> str:
    """Names the property by which an object says which linked collections it is in."""
    return f"raymarch_sonar_links_{key}"


def has_baked_sonar(scene: Scene) -> bool:
    return has_mark(scene, _KEY)


def keep_edits(key: str) -> None:
    """Makes all the edits that are on record part of a bake."""
    for block in edits.added(edits.Purpose.SHADING):
        del block[edits.ADDED]
        block.is_runtime_data, block[_KEY] = False, key
    for owner, node in _nodes():
        owner.pop(edits.HAS_NODES, None)
        if node.pop(edits.ADDED_NODE, False):
            node[_KEY] = key
    for data in _object_data():
        if data.pop(edits.HAS_SLOT, False):
            data[_SLOT_KEY] = key


def adopt(scene: Scene, key: str) -> None:
    scene[_KEY] = key


def remove_baked_sonar(scene: Scene) -> None:
    if not (key := scene.pop(_KEY, None)):
        return
    for layer in scene.view_layers:
        layer.pop(start_attribute(key), None)
    scene.update_tag()
    if not any(other.get(_KEY) == key for other in bpy.data.scenes):  # A copy of the scene still plays it.
        undo_edits(key)


def undo_edits(key: str) -> None:
    """Puts a bake's edits on record again, and undoes them as those of a render."""
    for block in (*bpy.data.materials, *bpy.data.node_groups, *bpy.data.images):
        if block.get(_KEY) == key:
            del block[_KEY]
            edits.add_shading(block)
    for owner, node in _nodes():
        if node.get(_KEY) == key:
            owner[edits.HAS_NODES] = node[edits.ADDED_NODE] = True
    for data in _object_data():
        if data.get(_SLOT_KEY) == key:
            del data[_SLOT_KEY]
            data[edits.HAS_SLOT] = True
    for item in bpy.data.objects:
        item.pop(links_attribute(key), None)
    session.restore()


def _nodes() -> Iterator[tuple[Material | World, Node]]:
    owners: tuple[Material | World, ...] = (*bpy.data.materials, *bpy.data.worlds)
    return ((owner, node) for owner in owners if owner.node_tree for node in owner.node_tree.nodes)


def _object_data() -> set[ID]:
    return {item.data for item in bpy.data.objects if item.data}
