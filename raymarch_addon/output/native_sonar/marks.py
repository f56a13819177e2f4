"""Marks what native sonar adds to the file for one render. All of it can be found and undone from the marks alone."""

from typing import Any

import bpy
from bpy.app.handlers import persistent

from ... import compat
from ...scene.sonar.wave_marks import WRAPPER
from ..native_shapes.marks import LINK_PREFIX

ADDED = "raymarch_native_sonar"  # on a node or a data-block
WAS_PLAIN = "raymarch_had_no_nodes"  # on the shader that stands in for a material or a world without nodes
IN_NEW_SLOT = "raymarch_in_new_slot"  # on the material of objects that had no slot


def added(data: Any) -> Any:
    data[ADDED] = True
    return data


def _added_data() -> list[Any]:
    collections: Any = bpy.data.node_groups, bpy.data.materials, bpy.data.images
    return [data for collection in collections for data in collection if ADDED in data and not data.library]


@persistent
def restore(*_arguments: object) -> None:
    """Leaves the file as it was before the render, even if it was saved in the middle of that."""
    if not (data := _added_data()):
        return
    for owner in (*bpy.data.materials, *bpy.data.worlds):
        if owner.node_tree and ADDED not in owner:
            _unwrap(owner)
    for item in bpy.data.objects:
        clear_links(item)
        materials: Any = getattr(item.data, "materials", ())
        if len(materials) == 1 and materials[0] and IN_NEW_SLOT in materials[0]:
            _remove_slot(item.data)
    bpy.data.batch_remove(data)


def clear_links(item: Any) -> None:
    for name in [name for name in item.keys() if name.startswith(LINK_PREFIX)]:  # noqa: SIM118
        del item[name]


def _unwrap(owner: Any) -> None:
    tree = owner.node_tree
    nodes = [node for node in tree.nodes if ADDED in node]
    for wrapper in (node for node in nodes if WRAPPER in node):
        for source in [link.from_socket for link in wrapper.inputs[0].links]:
            for target in [link.to_socket for link in wrapper.outputs[0].links]:
                tree.links.new(source, target)
    if any(WAS_PLAIN in node for node in nodes):
        compat.switch_nodes_off(owner)
    for node in nodes:
        tree.nodes.remove(node)


def _remove_slot(data: Any) -> None:
    """That resets the faces' indices, which a mesh can have without any slot."""
    has_indices = "material_index" in getattr(data, "attributes", ()) and hasattr(data, "polygons")
    indices = [0] * len(data.polygons) if has_indices else []
    if indices:
        data.polygons.foreach_get("material_index", indices)
    data.materials.clear()  # `pop` would leave its objects a slot
    if any(indices):
        data.polygons.foreach_set("material_index", indices)


HANDLERS = tuple((event, restore) for event in ("load_post", "undo_pre", "undo_post", "redo_post"))
