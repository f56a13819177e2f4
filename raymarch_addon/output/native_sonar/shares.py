"""Adds nodes that work out how much of a shader is of one kind, since no node can ask a shader that."""

from collections.abc import Callable, Mapping

from bpy.types import Node, NodeGroupOutput, NodeSocket, NodeTree

from ...scene.access import add_driver, add_group_socket, default_value, narrowed, present, set_default_value
from ...scene.animation import animated_paths
from ...scene.materials.graph import feeding
from ..nodes.formulas import Value, add_node, clamp, feed, math
from ..renders import edits

Share = float | Value  # a `Value` if it varies
Leaves = Mapping[str, Callable[[Node], Share]]  # by type of node

_RELAYS = {"VALUE": "ShaderNodeMath", "RGBA": "ShaderNodeMixRGB", "VECTOR": "ShaderNodeVectorMath"}
_RESULT = "Share of Output"


def _tree_of(part: Node | NodeSocket) -> NodeTree:
    return narrowed(part.id_data, NodeTree)


def amount_of(socket: NodeSocket) -> Share:
    """Returns a number, colour or vector input as a number."""
    if not feeding(socket) and not _is_animated(socket):
        return default_value(socket) if socket.type == "VALUE" else sum(default_value(socket)[:3]) / 3
    relay = add_node(_tree_of(socket), _RELAYS[socket.type], {0: 0})
    _mirror(socket, relay.inputs[1])
    if socket.type == "VECTOR":
        return math("DOT_PRODUCT", Value(relay.outputs[0]), 1 / 3)
    return Value(relay.outputs[0]) if socket.type == "VALUE" else clamp(Value(relay.outputs[0]))


def _factor_of(socket: NodeSocket) -> Share:
    amount = amount_of(socket)
    return clamp(amount) if isinstance(amount, Value) else min(max(amount, 0), 1)


def _is_animated(socket: NodeSocket) -> bool:
    return hasattr(socket, "default_value") and socket.path_from_id("default_value") in animated_paths(_tree_of(socket))


def _mirror(source: NodeSocket, target: NodeSocket) -> None:
    """Gives an input what another one has: its link, its value, or its animation."""
    if output := feeding(source):
        feed(target, output)
    elif hasattr(source, "default_value"):
        value = default_value(source)
        set_default_value(target, value)
        if _is_animated(source):
            for index in range(len(value)) if source.type in {"RGBA", "VECTOR"} else [-1]:
                driver = present(add_driver(target, "default_value", index).driver)
                driver.type = "AVERAGE"  # This runs with scripts off.
                followed = driver.variables.new().targets[0]
                followed.id_type, followed.id = "NODETREE", source.id_data
                followed.data_path = source.path_from_id("default_value") + ("" if index < 0 else f"[{index}]")


def _product(first: Share, second: Share) -> Share:
    return 0.0 if 0 in (first, second) else first * second


def _principled_glass(node: Node) -> Share:
    if (weight := _factor_of(node.inputs["Transmission Weight"])) == 0:
        return 0.0
    return _product(_product(weight, 1 - _factor_of(node.inputs["Metallic"])), _factor_of(node.inputs["Alpha"]))


CLEAR: Leaves = {
    "BSDF_TRANSPARENT": lambda node: _factor_of(node.inputs["Color"]),
    "BSDF_PRINCIPLED": lambda node: 1 - _factor_of(node.inputs["Alpha"]),
    "EEVEE_SPECULAR": lambda node: _factor_of(node.inputs["Transparency"]),
}
HOLDOUT: Leaves = {"HOLDOUT": lambda _: 1.0}
GLASS: Leaves = {"BSDF_GLASS": lambda _: 1.0, "BSDF_REFRACTION": lambda _: 1.0, "BSDF_PRINCIPLED": _principled_glass}
SHARES = {"Clear": CLEAR, "Glass": GLASS, "Holdout": HOLDOUT}  # by the name of the input that takes each


class ShareFinder:
    """A group is not changed. It gets a twin beside it, whose copy of its tree has the share as a further output."""

    def __init__(self, leaves: Leaves) -> None:
        self._leaves = leaves
        self._twins: dict[object, tuple[NodeTree, Share]] = {}

    def share_of(self, socket: NodeSocket, given: Mapping[str, Share] | None = None) -> Share:
        """Returns the share of a shader input. `given` holds the shares of the tree's own inputs."""
        output = feeding(socket)
        if not output or output.type != "SHADER":
            return 0.0
        node = present(output.node)
        if node.type == "GROUP_INPUT":
            return (given or {}).get(output.identifier, 0.0)
        parts = {own.identifier: self.share_of(own, given) for own in node.inputs if own.type == "SHADER"}
        if node.type in {"MIX_SHADER", "ADD_SHADER"}:
            first, second = parts.values()
            if node.type == "ADD_SHADER":
                return first + second
            return first if first == second else first + _product(second - first, _factor_of(node.inputs[0]))
        if group := getattr(node, "node_tree", None):
            return self._through_group(node, group, output, parts)
        return self._leaves[node.type](node) if node.type in self._leaves else 0.0

    def _through_group(self, node: Node, group: NodeTree, output: NodeSocket, parts: dict[str, Share]) -> Share:
        varying = [identifier for identifier, part in parts.items() if isinstance(part, Value)]
        key = group.session_uid, output.identifier, tuple(None if name in varying else parts[name] for name in parts)
        if key not in self._twins:
            self._twins[key] = self._twin_tree(group, output.identifier, parts, varying)
        tree, share = self._twins[key]
        if not isinstance(share, Value):
            return share
        inputs = {f"Share of {name}": parts[name] for name in varying}
        twin = add_node(_tree_of(node), "ShaderNodeGroup", inputs, node_tree=tree)
        targets = {socket.identifier: socket for socket in twin.inputs}
        for socket in node.inputs:
            if socket.type != "SHADER":
                _mirror(socket, targets[socket.identifier])
        return Value(twin.outputs[_RESULT])

    def _twin_tree(
        self, original: NodeTree, identifier: str, parts: dict[str, Share], varying: list[str]
    ) -> tuple[NodeTree, Share]:
        tree = edits.add_shading(present(original.copy()))
        result = next((own for own in tree.nodes if isinstance(own, NodeGroupOutput) and own.is_active_output), None)
        if not result:
            return tree, 0.0
        inputs = add_node(tree, "NodeGroupInput").outputs
        for name in varying:
            add_group_socket(tree, f"Share of {name}", "INPUT", "NodeSocketFloat")
        given = parts | {name: Value(inputs[f"Share of {name}"]) for name in varying}
        share = self.share_of(next(socket for socket in result.inputs if socket.identifier == identifier), given)
        add_group_socket(tree, _RESULT, "OUTPUT", "NodeSocketFloat")
        feed(result.inputs[_RESULT], share)
        return tree, share
