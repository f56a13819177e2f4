"""Adds nodes that work out how much of a shader is of one kind, since no node can ask a shader that."""

from collections.abc import Callable, Mapping
from typing import Any

from ...scene.animation import animated_paths
from ...scene.materials.graph import feeding
from ..nodes.formulas import Value, add_node, clamp, feed
from ..renders import edits

Share = Any  # a number, or a `Value` if it varies
Leaves = Mapping[str, Callable[[Any], Share]]  # by type of node


def value_of(socket: Any) -> Share:
    """Of a number or a colour input, as a number."""
    if not feeding(socket) and not _is_animated(socket):
        return sum(socket.default_value[:3]) / 3 if socket.type == "RGBA" else socket.default_value
    relay = add_node(socket.id_data, "ShaderNodeMixRGB" if socket.type == "RGBA" else "ShaderNodeMath", {0: 0})
    _mirror(socket, relay.inputs[1])
    return clamp(Value(relay.outputs[0]))


def _is_animated(socket: Any) -> bool:
    return hasattr(socket, "default_value") and socket.path_from_id("default_value") in animated_paths(socket.id_data)


def _mirror(source: Any, target: Any) -> None:
    """Gives an input what another one has: its link, its value, or its animation."""
    if output := feeding(source):
        feed(target, output)
    elif hasattr(source, "default_value"):
        target.default_value = source.default_value
        if _is_animated(source):
            curves = target.driver_add("default_value")
            for index, curve in enumerate(curves) if isinstance(curves, list) else [(None, curves)]:
                curve.driver.type = "AVERAGE"  # runs with scripts off
                followed = curve.driver.variables.new().targets[0]
                followed.id_type, followed.id = "NODETREE", source.id_data
                followed.data_path = source.path_from_id("default_value") + ("" if index is None else f"[{index}]")


def _product(first: Share, second: Share) -> Share:
    return 0.0 if 0 in (first, second) else first * second


def _principled_glass(node: Any) -> Share:
    weight = value_of(node.inputs["Transmission Weight"])
    return weight and _product(_product(weight, 1 - value_of(node.inputs["Metallic"])), value_of(node.inputs["Alpha"]))


CLEAR: Leaves = {
    "BSDF_TRANSPARENT": lambda node: value_of(node.inputs["Color"]),
    "BSDF_PRINCIPLED": lambda node: 1 - value_of(node.inputs["Alpha"]),
    "EEVEE_SPECULAR": lambda node: value_of(node.inputs["Transparency"]),
}
HOLDOUT: Leaves = {"HOLDOUT": lambda _: 1.0}
GLASS: Leaves = {"BSDF_GLASS": lambda _: 1.0, "BSDF_REFRACTION": lambda _: 1.0, "BSDF_PRINCIPLED": _principled_glass}
SHARES = {"Clear": CLEAR, "Glass": GLASS, "Holdout": HOLDOUT}  # by the name of the input that takes each


class ShareFinder:
    """A group is not changed. It gets a twin beside it, whose copy of its tree has the share as a further output."""

    def __init__(self, leaves: Leaves) -> None:
        self._leaves = leaves
        self._twins: dict[object, tuple[Any, Share]] = {}

    def share_of(self, socket: Any, given: Mapping[str, Share] | None = None) -> Share:
        """Of a shader input. `given` holds the shares of the tree's own inputs."""
        output = feeding(socket)
        if not output or output.type != "SHADER":
            return 0.0
        node: Any = output.node
        if node.type == "GROUP_INPUT":
            return (given or {}).get(output.identifier, 0.0)
        parts = {own.identifier: self.share_of(own, given) for own in node.inputs if own.type == "SHADER"}
        if node.type in {"MIX_SHADER", "ADD_SHADER"}:
            first, second = parts.values()
            if node.type == "ADD_SHADER":
                return first + second
            if first == second:
                return first
            factor = value_of(node.inputs[0])
            factor = factor if isinstance(factor, Value) else min(max(factor, 0), 1)
            return first + _product(second - first, factor)
        if getattr(node, "node_tree", None):
            return self._through_group(node, output, parts)
        return self._leaves[node.type](node) if node.type in self._leaves else 0.0

    def _through_group(self, node: Any, output: Any, parts: dict[str, Share]) -> Share:
        varying = [identifier for identifier, part in parts.items() if isinstance(part, Value)]
        key = (
            node.node_tree.session_uid,
            output.identifier,
            tuple(None if name in varying else parts[name] for name in parts),
        )
        if key not in self._twins:
            self._twins[key] = self._twin_tree(node.node_tree, output.identifier, parts, varying)
        tree, share = self._twins[key]
        if not isinstance(share, Value):
            return share
        twin = add_node(
            node.id_data, "ShaderNodeGroup", {f"Share of {name}": parts[name] for name in varying}, node_tree=tree
        )
        targets = {socket.identifier: socket for socket in twin.inputs}
        for socket in node.inputs:
            if socket.type != "SHADER":
                _mirror(socket, targets[socket.identifier])
        return Value(twin.outputs["Share of Output"])

    def _twin_tree(
        self, original: Any, identifier: str, parts: dict[str, Share], varying: list[str]
    ) -> tuple[Any, Share]:
        tree = edits.add_shading(original.copy())
        result = next((node for node in tree.nodes if node.type == "GROUP_OUTPUT" and node.is_active_output), None)
        if not result:
            return tree, 0.0
        inputs = add_node(tree, "NodeGroupInput").outputs
        for name in varying:
            tree.interface.new_socket(f"Share of {name}", in_out="INPUT", socket_type="NodeSocketFloat")
        given = parts | {name: Value(inputs[f"Share of {name}"]) for name in varying}
        share = self.share_of(next(socket for socket in result.inputs if socket.identifier == identifier), given)
        tree.interface.new_socket("Share of Output", in_out="OUTPUT", socket_type="NodeSocketFloat")
        feed(result.inputs["Share of Output"], share)
        return tree, share
