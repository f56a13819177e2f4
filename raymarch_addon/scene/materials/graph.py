"""Follows the links of a shader node tree, through groups, reroutes and muted nodes."""

from functools import cached_property
from typing import Any, NamedTuple

from ..sonar import wave_marks


class NodeGraph:
    """One use of a node tree. A group's has the group node that uses it, and the tree around that node."""

    def __init__(self, tree: Any, outer: "NodeGraph | None" = None, group_node: Any = None) -> None:
        self._tree = tree
        self._outer, self._group_node = outer, group_node
        self._inner: dict[str, NodeGraph] = {}

    @cached_property
    def _feeders(self) -> dict[Any, Any]:
        """`socket.links` searches the whole tree on every call."""
        links = self._tree.links
        usable = (link for link in links if link.is_valid and not link.is_muted and link.from_socket.enabled)
        return {link.to_socket: link.from_socket for link in usable}

    def source_of(self, socket: Any) -> "SocketSource | None":
        """One step towards an input's value: a node's output, or another input that it is passed on from.

        None if the input's own value counts.
        """
        output = self._feeders.get(socket)
        if not output:
            return None
        return self._passed_through(output) or (None if output.node.mute else SocketSource(self, output))

    def _passed_through(self, output: Any) -> "SocketSource | None":
        node = output.node
        if _is_passive(node):
            return SocketSource(self, node.inputs[0])
        if node.mute:
            return next(
                (SocketSource(self, link.from_socket) for link in node.internal_links if link.to_socket == output), None
            )
        if node.type == "GROUP_INPUT" and self._outer:
            return SocketSource(self._outer, _with_identifier(self._group_node.inputs, output.identifier))
        if (tree := getattr(node, "node_tree", None)) and wave_marks.RING not in tree:  # that is compiled as one node
            outputs = (inner for inner in tree.nodes if inner.type == "GROUP_OUTPUT" and inner.is_active_output)
            if active := next(outputs, None):
                inner = self._inner.setdefault(node.name, NodeGraph(tree, self, node))
                return SocketSource(inner, _with_identifier(active.inputs, output.identifier))
        return None


class SocketSource(NamedTuple):
    tree: NodeGraph
    socket: Any


def _with_identifier(sockets: Any, identifier: str) -> Any:
    return next(socket for socket in sockets if socket.identifier == identifier)


def _is_passive(node: Any) -> bool:
    """Whether it only hands on its first input, as far as the user's material is concerned."""
    return node.type == "REROUTE" or wave_marks.WRAPPER in node


def feeding(socket: Any) -> Any:
    """The output in the same tree that feeds an input, or None."""
    while socket.is_linked:
        link = socket.links[0]
        node = link.from_node
        if link.is_muted:
            return None
        if _is_passive(node):
            socket = node.inputs[0]
        elif not node.mute:
            return link.from_socket
        elif not (
            socket := next((own.from_socket for own in node.internal_links if own.to_socket == link.from_socket), None)
        ):
            return None
    return None
