"""Turns arithmetic in Python into nodes that shader trees and geometry trees both have."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

import bpy
from bpy.types import ID, Node, NodeSocket, NodeTree

from ...scene.access import add_group_socket, narrowed, present, set_default_value

SHADER, GEOMETRY = "ShaderNodeTree", "GeometryNodeTree"

_Key = TypeVar("_Key", bound=str | int)
_VECTOR_TYPES = {"VECTOR", "RGBA"}
_GIVE_NUMBERS = {"DOT_PRODUCT", "LENGTH", "DISTANCE"}
_COLUMN_WIDTH, _ROW_HEIGHT = 220, 200


class Value:
    """Wraps an output socket, so that operators add Math nodes. Comparisons give 0 or 1, and division by 0 gives 0."""

    def __init__(self, socket: NodeSocket) -> None:
        self.socket = socket

    @property
    def tree(self) -> NodeTree:
        return narrowed(self.socket.id_data, NodeTree)

    def __add__(self, other: "Operand") -> "Value":
        return math("ADD", self, other)

    def __radd__(self, other: "Operand") -> "Value":
        return math("ADD", other, self)

    def __sub__(self, other: "Operand") -> "Value":
        return math("SUBTRACT", self, other)

    def __rsub__(self, other: "Operand") -> "Value":
        return math("SUBTRACT", other, self)

    def __mul__(self, other: "Operand") -> "Value":
        return math("MULTIPLY", self, other)

    def __rmul__(self, other: "Operand") -> "Value":
        return math("MULTIPLY", other, self)

    def __truediv__(self, other: "Operand") -> "Value":
        return math("DIVIDE", self, other)

    def __rtruediv__(self, other: "Operand") -> "Value":
        return math("DIVIDE", other, self)

    def __pow__(self, other: "Operand") -> "Value":
        return math("POWER", self, other)

    def __lt__(self, other: "Operand") -> "Value":
        return math("LESS_THAN", self, other)

    def __gt__(self, other: "Operand") -> "Value":
        return math("GREATER_THAN", self, other)


Operand = Value | float | Sequence[float]
Input = Operand | NodeSocket | ID | str
Values = dict[str, Value]


def add_node(tree: NodeTree, kind: str, inputs: Mapping[_Key, Input] | None = None, **settings: object) -> Node:
    """Adds a node. Its inputs go by name or by index, and its settings by the names of its properties."""
    node = present(tree.nodes.new(kind))
    for name, setting in settings.items():
        setattr(node, name, setting)
    for key, source in (inputs or {}).items():
        feed(node.inputs[key], source)
    return node


def outputs_of(node: Node) -> Values:
    return {socket.name: Value(socket) for socket in node.outputs if socket.enabled}


def nodes_out(tree: NodeTree, kind: str, inputs: Mapping[_Key, Input] | None = None, **settings: object) -> list[Value]:
    """Adds a node, and returns its outputs in order."""
    return [Value(socket) for socket in add_node(tree, kind, inputs, **settings).outputs if socket.enabled]


def call(tree: NodeTree, group: NodeTree, inputs: Mapping[_Key, Input] | None = None) -> Values:
    """Adds a group node, and returns its outputs by name."""
    kind = "ShaderNodeGroup" if tree.bl_idname == SHADER else "GeometryNodeGroup"
    return outputs_of(add_node(tree, kind, inputs, node_tree=group))


def feed(socket: NodeSocket, source: Input) -> None:
    """Links an input to an output, or sets its value."""
    if isinstance(source, Value):
        source = source.socket
    if isinstance(source, NodeSocket):
        narrowed(socket.id_data, NodeTree).links.new(source, socket)
    elif socket.type == "VECTOR" and isinstance(source, int | float):
        set_default_value(socket, (source,) * 3)
    else:
        set_default_value(socket, source)


def _tree_of(operands: Sequence[Operand]) -> NodeTree:
    return next(operand.tree for operand in operands if isinstance(operand, Value))


def _is_vector(operand: Operand) -> bool:
    return operand.socket.type in _VECTOR_TYPES if isinstance(operand, Value) else isinstance(operand, Sequence)


def math(operation: str, *operands: Operand) -> Value:
    """Adds a Math node, or a Vector Math node if any operand is a vector or a colour."""
    kind = "ShaderNodeVectorMath" if any(map(_is_vector, operands)) else "ShaderNodeMath"
    node = add_node(_tree_of(operands), kind, dict(enumerate(operands)), operation=operation)
    return Value(node.outputs[int(operation in _GIVE_NUMBERS)])


def clamp(value: Value) -> Value:
    """Limits a number to the range from 0 to 1."""
    return nodes_out(value.tree, "ShaderNodeClamp", {0: value})[0]


def mix(first: Operand, second: Operand, share: Value) -> Value:
    """Interpolates between two numbers or two vectors."""
    data_type = "VECTOR" if _is_vector(first) or _is_vector(second) else "FLOAT"
    node = add_node(share.tree, "ShaderNodeMix", data_type=data_type, clamp_factor=False)
    for socket, source in zip((own for own in node.inputs if own.enabled), (share, first, second), strict=True):
        feed(socket, source)
    return outputs_of(node)["Result"]


def switch(first: Operand, second: Operand, is_second: Value) -> Value:
    """Works like `mix`, in a form from which Cycles drops the unused side if `is_second` is a constant."""
    return (1 - is_second) * first + is_second * second


def scaled(vector: Operand, factor: Value) -> Value:
    """Multiplies a vector by a number. Unlike a product, this needs no conversion of the number."""
    inputs: dict[str | int, Input] = {0: vector, "Scale": factor}
    return nodes_out(factor.tree, "ShaderNodeVectorMath", inputs, operation="SCALE")[0]


def smoothstep(low: Operand, high: Operand, value: Value) -> Value:
    """Rises smoothly from 0 at `low` to 1 at `high`, which must be greater."""
    return nodes_out(value.tree, "ShaderNodeMapRange", {0: value, 1: low, 2: high}, interpolation_type="SMOOTHSTEP")[0]


def faded_out(start: Operand, end: Operand, value: Value) -> Value:
    """Falls smoothly from 1 at `start` to 0 at `end`, which must be greater."""
    inputs: dict[int, Input] = {0: value, 1: start, 2: end, 3: 1, 4: 0}
    return nodes_out(value.tree, "ShaderNodeMapRange", inputs, interpolation_type="SMOOTHSTEP")[0]


def mixed_shaders(first: Value | None, second: Value | None, share: Value) -> Value:
    """Adds a Mix Shader. None leaves its input empty."""
    inputs = {index: value for index, value in enumerate((share, first, second)) if value}
    return nodes_out(share.tree, "ShaderNodeMixShader", inputs)[0]


def combine(tree: NodeTree, *components: Operand) -> Value:
    return nodes_out(tree, "ShaderNodeCombineXYZ", dict(enumerate(components)))[0]


def separate(vector: Value) -> list[Value]:
    return nodes_out(vector.tree, "ShaderNodeSeparateXYZ", {0: vector})


def new_group(name: str, kind: str, inputs: Mapping[str, str], outputs: Mapping[str, str]) -> NodeTree:
    """Makes an empty group. Sockets are given by name, with their type: "Float", "Vector", "Color" and so on."""
    tree = present(bpy.data.node_groups.new(name, kind))  # type: ignore[arg-type]
    for label, socket_type in outputs.items():
        add_group_socket(tree, label, "OUTPUT", f"NodeSocket{socket_type}")
    for label, socket_type in inputs.items():
        add_group_socket(tree, label, "INPUT", f"NodeSocket{socket_type}")
    return tree


def group_inputs(tree: NodeTree) -> Values:
    return outputs_of(add_node(tree, "NodeGroupInput"))


def finish_group(tree: NodeTree, outputs: Mapping[str, Input]) -> NodeTree:
    """Links the outputs, and lays the nodes out in columns."""
    add_node(tree, "NodeGroupOutput", outputs)
    columns: dict[Node | None, int] = {}
    for link in tree.links:  # They were made in the order in which values flow.
        columns[link.to_node] = max(columns.get(link.to_node, 0), columns.get(link.from_node, 0) + 1)
    heights: dict[int, int] = {}
    locations = []
    for node in tree.nodes:
        column = columns.get(node, 0)
        heights[column] = heights.get(column, -1) + 1
        locations += [column * _COLUMN_WIDTH, -heights[column] * _ROW_HEIGHT]
    tree.nodes.foreach_set("location", locations)
    return tree


def remove_unused(tree: NodeTree) -> None:
    """Removes the nodes that lead to no output of a finished group."""
    sources: dict[Node | None, list[Node | None]] = {}
    for link in tree.links:
        sources.setdefault(link.to_node, []).append(link.from_node)
    waiting: list[Node | None] = [node for node in tree.nodes if node.type == "GROUP_OUTPUT"]
    used = set()
    while waiting:
        if (node := waiting.pop()) not in used:
            used.add(node)
            waiting += sources.get(node, [])
    for unused in [node for node in tree.nodes if node not in used]:
        tree.nodes.remove(unused)


def inner_groups(tree: NodeTree) -> list[NodeTree]:
    """Returns the groups that a tree uses, at any depth."""
    used = dict.fromkeys(filter(None, (getattr(node, "node_tree", None) for node in tree.nodes)))
    return [*used, *(deeper for group in used for deeper in inner_groups(group))]
