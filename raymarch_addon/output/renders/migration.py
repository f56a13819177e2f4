"""Finds what a render had borrowed in a file that version 0.2.0 saved in mid-render. That was not runtime data."""

import bpy
from bpy.types import ID, Material, World

from ...scene.access import has_mark
from . import edits

_STAND_IN, _SHADING, _IN_NEW_SLOT = "raymarch_temporary", "raymarch_native_sonar", "raymarch_in_new_slot"


def record_old_edits() -> None:
    """Gives them today's marks, by which they are then undone."""
    data = bpy.data
    blocks: list[ID] = [*data.objects, *data.meshes, *data.materials, *data.node_groups, *data.images]
    old = [block for block in blocks if not block.library and (has_mark(block, _STAND_IN) or has_mark(block, _SHADING))]
    for block in old:
        edits.add(block, edits.Purpose.STAND_IN if block.pop(_STAND_IN, False) else edits.Purpose.SHADING)
    if not any(has_mark(block, _SHADING) for block in old):
        return
    owners: list[Material | World] = [*data.materials, *data.worlds]
    for owner in owners:
        if owner.node_tree:
            owner[edits.HAS_NODES] = True
    for item in data.objects:
        item[edits.HAS_PROPERTIES] = True
        if item.data and any(slot.material and has_mark(slot.material, _IN_NEW_SLOT) for slot in item.material_slots):
            item.data[edits.HAS_SLOT] = True
