"""Follows the links of a shader node tree, through groups, reroutes and muted nodes."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from bpy.types import Material, Node, NodeGroupOutput, NodeSocket, NodeTree, ShaderNodeTree, World

from ... import compat
from ..access import has_mark, present
from ..sonar import wave_marks


class NodeGraph:
    """Represents one use of a node tree. Inside a group, it knows the group node and the tree around that."""

    def __init__(self, tree: NodeTree, outer: "NodeGraph | None" = None, group_node: Node | None = None) -> None:
        self._tree = tree
        self._outer, self._group_node = outer, group_node
        self._inner: dict[str, NodeGraph] = {}

    @cached_property
    def _feeders(self) -> dict[NodeSocket | None, NodeSocket]:
        """Maps inputs to the outputs that feed them, since `socket.links` searches the whole tree on every call."""
        usable = (link for link in self._tree.links if link.is_valid and not link.is_muted)
        return {link.to_socket: output for link in usable if (output := present(link.from_socket)).enabled}

    def source_of(self, socket: NodeSocket) -> "SocketSource | None":
        """Takes one step towards an input's value, to a node's output or to another input that passes it on.

        Returns None if the input's own value counts.
        """
        output = self._feeders.get(socket)
        if not output:
            return None
        return self._passed_through(output) or (None if present(output.node).mute else SocketSource(self, output))

    def _passed_through(self, output: NodeSocket) -> "SocketSource | None":
        node = present(output.node)
        if _is_pass_through(node):
            return SocketSource(self, passed_input(node))
        if node.mute:
            bypass = _bypassing_input(output)
            return SocketSource(self, bypass) if bypass else None
        if node.type == "GROUP_INPUT" and self._outer and self._group_node:
            return SocketSource(self._outer, _with_identifier(self._group_node.inputs, output.identifier))
        if (tree := getattr(node, "node_tree", None)) and wave_marks.CHAIN not in tree:  # that is compiled as one node
            outputs = (inner for inner in tree.nodes if isinstance(inner, NodeGroupOutput) and inner.is_active_output)
            if active := next(outputs, None):
                inner = self._inner.setdefault(node.name, NodeGraph(tree, self, node))
                return SocketSource(inner, _with_identifier(active.inputs, output.identifier))
        return None


class SocketSource(NamedTuple):
    tree: NodeGraph
    socket: NodeSocket


def _with_identifier(sockets: Iterable[NodeSocket], identifier: str) -> NodeSocket:
    return next(socket for socket in sockets if socket.identifier == identifier)


def _bypassing_input(output: NodeSocket) -> NodeSocket | None:
    """Returns the input that a muted node passes on to one of its outputs."""
    return next((link.from_socket for link in present(output.node).internal_links if link.to_socket == output), None)


def _is_pass_through(node: Node) -> bool:
    """Tells whether a node only hands on one input, as far as the user's material is concerned."""
    return node.type == "REROUTE" or node.get(wave_marks.WRAPPER) is not None


def passed_input(node: Node) -> NodeSocket:
    """Returns the input that a reroute hands on, or the user's shader at native sonar's wrapper."""
    return next((socket for socket in node.inputs if socket.type == "SHADER"), node.inputs[0])


def feeding(socket: NodeSocket) -> NodeSocket | None:
    """Returns the output in the same tree that feeds an input, or None."""
    while socket.is_linked:
        link = present(socket.links)[0]
        node = present(link.from_node)
        if link.is_muted:
            return None
        if _is_pass_through(node):
            socket = passed_input(node)
        elif not node.mute:
            return link.from_socket
        elif bypass := _bypassing_input(present(link.from_socket)):
            socket = bypass
        else:
            return None
    return None


def users_tree_of(owner: Material | World | None) -> ShaderNodeTree | None:
    """Returns its nodes, or None if it has some only because native sonar needed them."""
    tree = compat.node_tree_of(owner)
    return None if not tree or any(has_mark(node, wave_marks.STANDS_FOR_NO_NODES) for node in tree.nodes) else tree


def surface_shader(tree: ShaderNodeTree) -> Node | None:
    """Returns the node that feeds the Surface of a material's or world's output."""
    output = tree.get_output_node("ALL")
    source = feeding(output.inputs["Surface"]) if output else None
    return source.node if source else None
