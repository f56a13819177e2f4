"""Finds the wave's node groups and their tables, whatever the user has named them."""

from typing import Any

import bpy

TABLE = "raymarch_wave_table"  # on a group: the image that it reads
RING = "raymarch_wave_ring"  # on a group: the group for one ring
EMITTERS = "raymarch_wave_emitters"  # on a table: the collection that it is limited to, if any
WRAPPER = "raymarch_wrapper"  # on the node that adds native sonar to a shader during a render


def _groups() -> list[Any]:
    """Linked ones cannot be written, and play as their own file saved them."""
    return [tree for tree in bpy.data.node_groups if tree.get(TABLE) and not tree[TABLE].library]


def tables() -> list[Any]:
    return list(dict.fromkeys(tree[TABLE] for tree in _groups()))


def groups_of(table: Any) -> list[Any]:
    return [tree for tree in _groups() if tree[TABLE] == table]


def texel_name(index: int) -> str:
    """Of the node that reads it, in a ring group."""
    return f"Texel {index}"
