"""Finds and removes the objects that play a farm's bake of the shapes."""

from typing import TypeVar

import bpy
from bpy.types import ID, Collection, Mesh, NodesModifier, Object, Scene

from ...scene.access import data_of, has_mark, present
from ..renders.edits import BAKED

_ID = TypeVar("_ID", bound=ID)


def mark_baked(data: _ID) -> _ID:
    data[BAKED] = True
    return data


def baked_collections(scene: Scene) -> list[Collection]:
    return [collection for collection in scene.collection.children_recursive if has_mark(collection, BAKED)]


def baked_players(item: Object) -> list[NodesModifier]:
    modifiers = (own for own in item.modifiers if isinstance(own, NodesModifier))
    return [own for own in modifiers if own.node_group and has_mark(own.node_group, BAKED)]


def remove_baked(scene: Scene) -> None:
    for item in scene.objects:
        for player in () if item.library or has_mark(item, BAKED) else baked_players(item):  # those of live meshes
            tree = present(player.node_group)
            item.modifiers.remove(player)
            if not tree.users:
                bpy.data.node_groups.remove(tree)
    collections = baked_collections(scene)
    players = [item for collection in collections for item in collection.objects if has_mark(item, BAKED)]
    meshes = [data_of(item, Mesh) for item in players]
    trees = [own.node_group for item in players for own in item.modifiers if isinstance(own, NodesModifier)]
    materials = {material for mesh in meshes for material in mesh.materials if material and has_mark(material, BAKED)}
    bpy.data.batch_remove(
        {*collections, *(data for data in (*players, *meshes, *trees) if data and has_mark(data, BAKED))}
    )
    bpy.data.batch_remove([material for material in materials if not material.users])  # the user may wear the others
