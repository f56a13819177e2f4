"""Turns arithmetic in Python into nodes that shader trees and geometry trees both have."""

from collections.abc import Mapping
from functools import partialmethod
from typing import Any

import bpy

SHADER, GEOMETRY = "ShaderNodeTree", "GeometryNodeTree"

_VECTOR_TYPES = {"VECTOR", "RGBA"}
_GIVE_NUMBERS = {"DOT_PRODUCT", "LENGTH"}
_COLUMN_WIDTH, _ROW_HEIGHT = 220, 200


class Value:
    """An output socket. Comparisons give 0 or 1."""

    def __init__(self, socket: Any) -> None:
        self.socket = socket

    def _left(self, operation: str, other: Any) -> "Value":
        return math(operation, self, other)

    def _right(self, operation: str, other: Any) -> "Value":
        return math(operation, other, self)

    __add__, __radd__ = partialmethod(_left, "ADD"), partialmethod(_right, "ADD")
    __sub__, __rsub__ = partialmethod(_left, "SUBTRACT"), partialmethod(_right, "SUBTRACT")
    __mul__, __rmul__ = partialmethod(_left, "MULTIPLY"), partialmethod(_right, "MULTIPLY")
    __truediv__, __rtruediv__ = partialmethod(_left, "DIVIDE"), partialmethod(_right, "DIVIDE")  # by 0 gives 0
    __pow__ = partialmethod(_left, "POWER")
    __lt__, __gt__ = partialmethod(_left, "LESS_THAN"), partialmethod(_left, "GREATER_THAN")


def add_node(tree: Any, kind: str, inputs: Mapping[Any, Any] | None = None, **settings: Any) -> Any:
    """`inputs` go by name or by index, and are values, sockets or constants."""
    node = tree.nodes.new(kind)
    for name, setting in settings.items():
        setattr(node, name, setting)
    for name, source in (inputs or {}).items():
        feed(node.inputs[name], source)
    return node


def outputs_of(node: Any) -> dict[str, Any]:
    return {socket.name: Value(socket) for socket in node.outputs if socket.enabled}


def nodes_out(tree: Any, kind: str, inputs: Mapping[Any, Any] | None = None, **settings: Any) -> list[Any]:
    """Adds a node, and gives its outputs in order."""
    return [Value(socket) for socket in add_node(tree, kind, inputs, **settings).outputs if socket.enabled]


def call(tree: Any, group: Any, inputs: Mapping[Any, Any] | None = None) -> dict[str, Any]:
    kind = "ShaderNodeGroup" if tree.bl_idname == SHADER else "GeometryNodeGroup"
    return outputs_of(add_node(tree, kind, inputs, node_tree=group))


def feed(socket: Any, source: Any) -> None:
    source = source.socket if isinstance(source, Value) else source
    if isinstance(source, bpy.types.NodeSocket):
        socket.id_data.links.new(source, socket)
    else:
        socket.default_value = (source,) * 3 if socket.type == "VECTOR" and isinstance(source, int | float) else source


def math(operation: str, *operands: Any) -> Any:
    """A Math node, or a Vector Math node if any operand is a vector or a colour."""
    sockets = [operand.socket for operand in operands if isinstance(operand, Value)]
    is_vector = any(socket.type in _VECTOR_TYPES for socket in sockets)
    kind = "ShaderNodeVectorMath" if is_vector else "ShaderNodeMath"
    node = add_node(sockets[0].id_data, kind, dict(enumerate(operands)), operation=operation)
    return Value(node.outputs[int(operation in _GIVE_NUMBERS)])


def clamp(value: Any) -> Any:
    return nodes_out(value.socket.id_data, "ShaderNodeMath", {0: value, 1: 0}, use_clamp=True)[0]


def mix(first: Any, second: Any, share: Any) -> Any:
    return math("MULTIPLY_ADD", second - first, share, first)


def switch(first: Any, second: Any, is_second: Any) -> Any:
    """Like `mix`, in a form from which Cycles drops the unused side if `is_second` is a constant."""
    return first * (1 - is_second) + second * is_second


def scaled(vector: Any, factor: Any) -> Any:
    """Unlike a product, this needs no conversion of the number."""
    inputs = {0: vector, "Scale": factor}
    return nodes_out(factor.socket.id_data, "ShaderNodeVectorMath", inputs, operation="SCALE")[0]


def smoothstep(low: Any, high: Any, value: Any) -> Any:
    width = high - low
    share = clamp((value - low) / (math("MAXIMUM", width, 1e-12) if isinstance(width, Value) else width))
    return share * share * math("MULTIPLY_ADD", share, -2, 3)


def faded_out(start: Any, end: Any, value: Any) -> Any:
    """One minus `smoothstep`, in one node. `start` must be below `end`."""
    inputs = {0: value, 1: start, 2: end, 3: 1, 4: 0}
    return nodes_out(value.socket.id_data, "ShaderNodeMapRange", inputs, interpolation_type="SMOOTHSTEP")[0]


def combine(tree: Any, *components: Any) -> Any:
    return nodes_out(tree, "ShaderNodeCombineXYZ", dict(enumerate(components)))[0]


def separate(vector: Any) -> list[Any]:
    return nodes_out(vector.socket.id_data, "ShaderNodeSeparateXYZ", {0: vector})


def new_group(name: str, kind: str, inputs: Mapping[str, str], outputs: Mapping[str, str]) -> Any:
    """Sockets are given by name, with their type: "Float", "Vector", "Color" and so on."""
    tree: Any = bpy.data.node_groups.new(name, kind)  # type: ignore[arg-type]
    for side, sockets in (("OUTPUT", outputs), ("INPUT", inputs)):
        for label, socket_type in sockets.items():
            tree.interface.new_socket(label, in_out=side, socket_type=f"NodeSocket{socket_type}")
    return tree


def group_inputs(tree: Any) -> dict[str, Any]:
    return outputs_of(add_node(tree, "NodeGroupInput"))


def finish_group(tree: Any, outputs: Mapping[str, Any]) -> Any:
    """Links the outputs, and lays the nodes out in columns."""
    add_node(tree, "NodeGroupOutput", outputs)
    columns: dict[str, int] = {}
    for link in tree.links:  # they were made in the order in which values flow
        source, target = link.from_node.name, link.to_node.name
        columns[target] = max(columns.get(target, 0), columns.get(source, 0) + 1)
    heights: dict[int, int] = {}
    for node in tree.nodes:
        column = columns.get(node.name, 0)
        heights[column] = heights.get(column, -1) + 1
        node.location = column * _COLUMN_WIDTH, -heights[column] * _ROW_HEIGHT
    return tree
