"""Records every edit that a render makes to the user's file, and undoes them all.

The record is a mark on the data itself, since an undo step or a file that was saved in mid-render outlives any list of
ours. Whatever is added is runtime data, which Blender leaves out of saved files. The edits that do get saved change
nothing without it.
"""

from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum
from typing import TypeVar

import bpy
from bpy.types import ID, Image, Material, Mesh, Node, Object, ShaderNodeTree, World

from ... import compat
from ...scene.access import (
    has_mark,
    original_of,
    present,
    source_of,
    targets_of,
)
from ...scene.materials.graph import passed_input
from ...scene.sonar.wave_marks import STANDS_FOR_NO_NODES, WRAPPER
from ...scene.surfaces import FADE

ADDED = "raymarch_added"  # on a data-block: its `Purpose`
BAKED = "raymarch_baked"  # on a data-block of a farm's bake, which stays in the file
HAS_NODES = "raymarch_has_added_nodes"  # on a material or a world
HAS_PROPERTIES = "raymarch_has_added_properties"  # on an object
HAS_SLOT = "raymarch_has_added_slot"  # on an object's data
ADDED_NODE = "raymarch_native_sonar"
PROPERTY_PREFIX = "raymarch_link_"

_ID = TypeVar("_ID", bound=ID)


class Purpose(IntEnum):
    STAND_IN = 1  # for the shapes
    FAILURE = 2  # shows a frame as failed
    SHADING = 3  # is used by the user's materials and slots
    RETIRED = 4  # is out of the scene, but the render's depsgraph points at it until that is rebuilt
    LINGERING = 5  # is out of the scene, but a material's icon may still be rendered from it


def add(data: _ID, purpose: Purpose) -> _ID:
    data[ADDED], data.is_runtime_data = int(purpose), True
    return data


def add_stand_in(data: _ID) -> _ID:
    return add(data, Purpose.STAND_IN)


def add_shading(data: _ID) -> _ID:
    return add(data, Purpose.SHADING)


def is_added(data: ID) -> bool:
    """A copy that the user makes has our mark too, but is not runtime data."""
    return has_mark(data, ADDED) and original_of(data).is_runtime_data


def is_stand_in(item: Object) -> bool:
    return is_added(item) or has_mark(item, BAKED)


@contextmanager
def adding_nodes(owner: Material | World) -> Iterator[ShaderNodeTree]:
    """Records the nodes that the block adds. Those marked `WRAPPER` may stand between the user's own."""
    owner[HAS_NODES] = True
    tree = compat.ensure_node_tree(owner)
    before = set(tree.nodes)
    try:
        yield tree
    finally:
        for node in set(tree.nodes) - before:
            node[ADDED_NODE] = True


def add_slot(data: Mesh, material: Material) -> None:
    """Gives a first material slot to a mesh, or to any other data that has slots."""
    data[HAS_SLOT] = True
    data.materials.append(material)


def set_properties(item: Object, values: dict[str, float]) -> None:
    """Replaces the custom properties that were added to an object. Their names start with `PROPERTY_PREFIX`."""
    for name in [name for name in item.keys() if name.startswith(PROPERTY_PREFIX) or name == HAS_PROPERTIES]:  # noqa: SIM118
        del item[name]
    for name, value in values.items():
        item[name], item[HAS_PROPERTIES] = value, True


def added(*purposes: Purpose) -> list[ID]:
    data = bpy.data
    blocks: Iterable[ID] = (*data.objects, *data.meshes, *data.materials, *data.node_groups, *data.images)
    return [block for block in blocks if block.is_runtime_data and block.get(ADDED) in purposes]


def pack_added_images() -> None:
    """Otherwise Blender would ask whether to save them, if the user quits in mid-render."""
    for block in added(Purpose.SHADING):
        if isinstance(block, Image) and block.is_dirty:
            block.pack()


def retire(purpose: Purpose) -> None:
    """Takes data out of the scene in mid-render. It can be removed once the depsgraph has been rebuilt."""
    for block in added(purpose):
        block[ADDED] = int(Purpose.RETIRED)
        if isinstance(block, Object):
            block.name = ".Retired"  # Cryptomatte knows an object by its name, which the next frame's needs
            for collection in block.users_collection:
                collection.objects.unlink(block)


def remove(*purposes: Purpose) -> None:
    """Frees added data. A mesh or a material that the user has put to use becomes theirs instead."""
    blocks = added(*purposes)
    objects_and_others = [block for block in blocks if not isinstance(block, Mesh | Material)]
    meshes = [block for block in blocks if isinstance(block, Mesh)]
    materials = [block for block in blocks if isinstance(block, Material)]
    _free_all_but(objects_and_others, ())
    _free_all_but(meshes, {item.data for item in bpy.data.objects} if meshes else ())
    fades = [material for material in materials if has_mark(material, FADE)]  # these use the others
    others = [material for material in materials if material not in fades]
    for materials in (fades, others):
        _free_all_but(materials, [material for material in materials if material.users])


def _free_all_but(blocks: Sequence[ID], kept: Container[object]) -> None:
    for block in blocks:
        if block in kept:
            del block[ADDED]
            block.is_runtime_data = False
            if isinstance(block, Mesh) and block.shape_keys:
                block.shape_keys.is_runtime_data = False
    if unused := [block for block in blocks if block not in kept]:
        bpy.data.batch_remove(unused)


def undo_all() -> None:
    """Leaves the file as it was before any render, but for data that must linger."""
    owners: Iterable[Material | World] = (*bpy.data.materials, *bpy.data.worlds)
    for owner in owners:
        if owner.pop(HAS_NODES, False):
            _remove_added_nodes(owner)
    shading = added(Purpose.SHADING, Purpose.LINGERING)  # undo can put a lingering material back in its slots
    fillers = {block for block in shading if isinstance(block, Material)}
    for item in bpy.data.objects:
        if has_mark(item, HAS_PROPERTIES):
            set_properties(item, {})
        if item.data and item.data.pop(HAS_SLOT, False):
            _remove_added_slot(item.data, fillers)  # type: ignore[arg-type]
        for slot in item.material_slots if fillers else ():
            if slot.material in fillers:
                slot.material = None
    for block in shading:
        block[ADDED], block.name = int(Purpose.LINGERING), ".Retired"
    remove(Purpose.STAND_IN, Purpose.FAILURE, Purpose.RETIRED)


def _remove_added_nodes(owner: Material | World) -> None:
    tree = present(owner.node_tree)
    nodes: list[Node] = [node for node in tree.nodes if has_mark(node, ADDED_NODE)]
    for wrapper in (node for node in nodes if has_mark(node, WRAPPER)):
        if source := source_of(passed_input(wrapper)):
            for target in targets_of(wrapper.outputs[0]):
                tree.links.new(source, target)
    if any(has_mark(node, STANDS_FOR_NO_NODES) for node in nodes):
        compat.switch_nodes_off(owner)
    for node in nodes:
        tree.nodes.remove(node)


def _remove_added_slot(data: Mesh, fillers: set[Material]) -> None:
    if len(data.materials) != 1 or data.materials[0] not in {None, *fillers}:
        return  # the user has assigned a material meanwhile
    # Removing a slot resets the faces' indices, which a mesh can have without any slot.
    indices = [0] * len(data.polygons) if isinstance(data, Mesh) and "material_index" in data.attributes else []
    if indices:
        data.polygons.foreach_get("material_index", indices)
    data.materials.clear()  # `pop` would leave its objects a slot
    if any(indices):
        data.polygons.foreach_set("material_index", indices)
