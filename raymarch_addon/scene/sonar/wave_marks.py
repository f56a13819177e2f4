"""Finds the wave's node groups and their tables, whatever the user has named them."""

import bpy
from bpy.types import Image, NodeTree

TABLE = "raymarch_wave_table"  # on a wave group: the plain image of its table, which also identifies the wave
CHAIN = "raymarch_wave_ring"  # on a group that runs a chain of slots, one group node after another
EMITTERS = "raymarch_wave_emitters"  # on a table: the collection that it is limited to, if any
DIGEST = "raymarch_digest"  # on any image that the wave's nodes read: a hash of its pixels
PLAIN = "raymarch_plain_table"  # on a tiled image: the plain one with the same texels
TICKER = "Frame for Cycles"  # the name of the node whose driver makes a group count as animated
WRAPPER = "raymarch_wrapper"  # on the node that adds native sonar to a shader during a render
STANDS_FOR_NO_NODES = "raymarch_had_no_nodes"  # on the shader that stands in for a material or a world without nodes
LINKS = "raymarch_link_bits"  # on an object or a face: a bit for each linked collection that it is in


def _groups() -> list[NodeTree]:
    """Linked ones cannot be written, and play as their own file saved them."""
    return [tree for tree in bpy.data.node_groups if tree.get(TABLE) and not tree[TABLE].library]


def tables() -> list[Image]:
    return list(dict.fromkeys(tree[TABLE] for tree in _groups()))


def groups_of(table: Image) -> list[NodeTree]:
    return [tree for tree in _groups() if tree[TABLE] == table]
