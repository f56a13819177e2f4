"""Marks the data that stands in for the shapes, for one render or for a bake, so that none is left behind."""

from typing import Any

import bpy
from bpy.app.handlers import persistent

MARK, _BAKED = "raymarch_temporary", "raymarch_baked"
_IN_USE, _RETIRED = 1, 2
LINK_PREFIX = "raymarch_link_"


def temporary(data: Any) -> Any:
    data[MARK] = _IN_USE
    return data


def baked(data: Any) -> Any:
    data[_BAKED] = True
    return data


def is_stand_in(item: Any) -> bool:
    return MARK in item or _BAKED in item


def link_attribute(bit: int) -> str:
    """The name under which an object, or a stand-in's face, tells native sonar that it is in a linked collection."""
    return f"{LINK_PREFIX}{bit}"


def baked_collections(scene: Any) -> list[Any]:
    return [collection for collection in scene.collection.children_recursive if _BAKED in collection]


def remove_baked(scene: Any) -> None:
    collections = baked_collections(scene)
    players = [item for collection in collections for item in collection.objects if _BAKED in item]
    trees = [modifier.node_group for item in players for modifier in item.modifiers if modifier.type == "NODES"]
    materials = [material for item in players for material in item.data.materials]
    used = (*players, *(item.data for item in players), *trees, *materials)
    bpy.data.batch_remove({*collections, *(data for data in used if data and _BAKED in data)})


def _marked() -> list[Any]:
    collections: Any = bpy.data.objects, bpy.data.meshes, bpy.data.materials
    return [data for collection in collections for data in collection if MARK in data and not data.library]


def retire() -> None:
    """Takes it all out of the scene. The render's depsgraph points at it until it is rebuilt, so it is freed later."""
    bpy.data.batch_remove([data for data in _marked() if data[MARK] == _RETIRED])
    for data in _marked():
        data[MARK] = _RETIRED
        data.name = ".Retired"  # Cryptomatte knows an object by its name, which the next frame's needs
        for collection in data.users_collection if isinstance(data, bpy.types.Object) else ():
            collection.objects.unlink(data)


@persistent
def remove_temporary(*_arguments: object) -> None:
    if marked := _marked():
        bpy.data.batch_remove(marked)


HANDLERS = tuple((event, remove_temporary) for event in ("load_post", "undo_post", "redo_post"))
