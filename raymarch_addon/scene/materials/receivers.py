"""Decides which materials can emit native sonar's rings. The layer draws the rings on all the others."""

from collections.abc import Iterator
from typing import Literal

from bpy.types import ID, Material, Node, NodeTree

from ... import compat
from ..access import original_of
from .graph import feeding

_OPAQUE_TO_US = {"SCRIPT"}  # types of node whose holes no other node can find
_MOST_EEVEE_IMAGES = 8  # EEVEE has 16 samplers on some cards, and it and the rings need the others


def output_target(engine: str) -> Literal["CYCLES", "EEVEE", "ALL"]:
    return "CYCLES" if engine == "CYCLES" else "EEVEE" if engine == compat.EEVEE else "ALL"


def is_saved_with_file(data: ID) -> bool:
    """Tells whether any edit of a data-block outlasts saving, as a bake's must."""
    original = original_of(data)
    return not (original.library or original.override_library)


def can_emit_rings(material: Material, engine: str) -> bool:
    if material.is_grease_pencil:
        return False
    tree = compat.node_tree_of(original_of(material))
    if not tree:
        return True
    output = tree.get_output_node(output_target(engine))
    if not output or not feeding(output.inputs["Surface"]):
        return False
    nodes = list(nodes_in_use(tree, set()))
    if engine == "CYCLES":
        return not any(node.type in _OPAQUE_TO_US for node in nodes)
    return len({image for node in nodes if (image := getattr(node, "image", None))}) <= _MOST_EEVEE_IMAGES


def nodes_in_use(tree: NodeTree, seen: set[NodeTree]) -> Iterator[Node]:
    """Yields the nodes in use, also in groups, but not those of the rings."""
    for node in tree.nodes:
        if not node.mute and any(socket.is_linked for socket in node.outputs):
            yield node
            if (group := getattr(node, "node_tree", None)) and group not in seen and not group.is_runtime_data:
                seen.add(group)
                yield from nodes_in_use(group, seen)
