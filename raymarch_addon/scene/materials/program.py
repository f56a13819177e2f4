"""Collects the GLSL statements, constants, images and mesh attributes of one material."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from ...core.problems import RaymarchError
from ...core.world.opacity import MAX_ATTRIBUTES, MAX_IMAGES
from .graph import NodeGraph, SocketSource

Scalar = float | str  # a known number, or GLSL
Handler = Callable[["Node"], Any]  # gives GLSL, a number or a tuple of three

_FIELD = re.compile(r"{([\w ]+)}")
_LUMINANCE = (0.2126, 0.7152, 0.0722)
_WEIGHTS = {"RGBA": _LUMINANCE, "VECTOR": (1 / 3,) * 3}  # by which Blender turns these into a number


class UnsupportedError(RaymarchError):
    """The material's opacity depends on something that the depth pass cannot compute."""


class Attribute(NamedTuple):
    """A value at each face corner."""

    kind: str  # UV, COLOR, NAMED, GENERATED, NORMAL or FACE_NORMAL
    name: str = ""  # empty for the one that renders use


class MaterialProgram:
    def __init__(self, handlers: Mapping[str, Handler], owner: Any, depsgraph: Any) -> None:
        self.statements: list[str] = []
        self.constants: list[tuple[float, ...]] = []
        self.images: list[tuple[Any, bool]] = []  # each a texture node, and whether its alpha is wanted
        self.attributes: list[Attribute] = []
        self.reads_objects = False  # so it holds for one object at one moment only
        self.reads_time = False  # so it holds for one moment only
        self.depsgraph = depsgraph
        self._handlers = handlers
        self._owner = owner
        self._outputs: dict[SocketSource, Any] = {}

    def owner(self) -> Any:
        """The object that wears the material, or None while materials are surveyed."""
        self.reads_objects = True
        return self._owner

    def value_of(self, tree: NodeGraph, socket: Any) -> Any:
        """Of an input, in that input's type."""
        source = tree.source_of(socket)
        if not source:
            value: Any = getattr(socket, "default_value", 0)
            return tuple(value[:3]) if socket.type in _WEIGHTS else float(value)
        value = self._output(source) if source.socket.is_output else self.value_of(*source)
        return self.converted(value, source.socket.type, socket.type)

    def assume(self, source: SocketSource, code: str) -> None:
        """Gives an output its value, so that its node is not compiled."""
        self._outputs[source] = code

    def _output(self, source: SocketSource) -> Any:
        if source not in self._outputs:
            node = Node(self, *source)
            if node.data.type not in self._handlers:
                raise node.unsupported()
            value = self._handlers[node.data.type](node)
            self._outputs[source] = self.variable(value, "vec3" if source.socket.type in _WEIGHTS else "float")
        return self._outputs[source]

    def converted(self, value: Any, given: str, wanted: str) -> Any:
        is_code = isinstance(value, str)
        if wanted in _WEIGHTS:
            return value if given in _WEIGHTS else f"vec3({value})" if is_code else (value,) * 3
        if given in _WEIGHTS:
            value = f"dot({value}, vec3{_WEIGHTS[given]})" if is_code else float(np.dot(value, _WEIGHTS[given]))
        if wanted == "BOOLEAN":
            return f"float({value} > 0.0)" if is_code else float(value > 0)
        return value

    def variable(self, value: Any, kind: str = "float") -> Any:
        """Names an expression, so that it is computed once. A known value stays as it is."""
        if not isinstance(value, str):
            return value
        self.statements.append(f"{kind} value{len(self.statements)} = {value};")
        return f"value{len(self.statements) - 1}"

    def code(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        is_vector = isinstance(value, tuple)
        row = self.table([value if is_vector else (value, 0, 0)])
        return f"material_constant({row}).{'xyz' if is_vector else 'x'}"

    def table(self, rows: Iterable[Iterable[float]]) -> int:
        """Stores rows of up to four numbers, and gives the first one's index."""
        first = len(self.constants)
        self.constants += [(*row, 0, 0, 0)[:4] for row in rows]
        return first

    def image(self, node: Any, *, alpha: bool) -> str:
        return f"t_image{_slot(self.images, (node, alpha), MAX_IMAGES, 'images')}"

    def attribute(self, kind: str, name: str = "") -> str:
        """A vec4."""
        return f"v_attribute{_slot(self.attributes, Attribute(kind, name), MAX_ATTRIBUTES, 'attributes')}"


def _slot(slots: list[Any], item: Any, limit: int, what: str) -> int:
    if item not in slots:
        if len(slots) == limit:
            raise UnsupportedError(f"more than {limit} {what}")
        slots.append(item)
    return slots.index(item)


class Node:
    """A node, as the handler of one of its outputs sees it. `node[name]` is an input, as GLSL."""

    def __init__(self, program: MaterialProgram, tree: NodeGraph, output: Any) -> None:
        self.program, self.tree = program, tree
        self.data, self.output = output.node, output.identifier

    def socket(self, key: str | int) -> Any:
        """By position, or the enabled input with this identifier or name."""
        inputs = self.data.inputs
        if isinstance(key, int):
            return inputs[key]
        return next(socket for socket in inputs if socket.enabled and key in (socket.identifier, socket.name))

    def value(self, key: str | int) -> Any:
        """An input: GLSL, or its value where that is known."""
        return self.program.value_of(self.tree, self.socket(key))

    def __getitem__(self, key: str | int) -> str:
        return self.program.code(self.value(key))

    def is_linked(self, key: str) -> bool:
        source: SocketSource | None = SocketSource(self.tree, self.socket(key))
        while source and not source.socket.is_output:
            source = source.tree.source_of(source.socket)
        return bool(source)

    def pick(self, choice: str, options: Mapping[str, Any]) -> Any:
        """The option for one of the node's modes or outputs."""
        if choice not in options:
            raise self.unsupported(choice)
        return options[choice]

    def unsupported(self, detail: str = "") -> UnsupportedError:
        suffix = f" ({detail.replace('_', ' ').title()})" if detail else ""
        return UnsupportedError(f"the node {self.data.name}{suffix}")


def formatted(template: str, node: Node) -> str:
    """Fills in {0} or {Name} with that input. Only the inputs that the template names are compiled."""
    return _FIELD.sub(lambda field: node[int(field[1]) if field[1].isdigit() else field[1]], template)
