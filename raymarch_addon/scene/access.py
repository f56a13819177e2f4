"""Gives types to the parts of Blender's API that its type stubs leave vague."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeVar, cast

from bpy.types import (
    ID,
    Context,
    Depsgraph,
    FCurve,
    Node,
    NodeLink,
    NodeSocket,
    NodeTree,
    NodeTreeInterfaceSocket,
    Object,
    Property,
    Scene,
    Struct,
    ViewLayer,
    bpy_prop_array,
    bpy_struct,
)
from mathutils import Matrix, Vector

if TYPE_CHECKING:
    from ..core.arrays import Array

OperatorResult = set[Literal["RUNNING_MODAL", "CANCELLED", "FINISHED", "PASS_THROUGH", "INTERFACE"]]
SocketValue = float | str | Sequence[float] | ID | None

_Value = TypeVar("_Value")
_ID = TypeVar("_ID", bound=ID)
_Node = TypeVar("_Node", bound=Node)


def present(value: _Value | None) -> _Value:
    """Returns a value that the stubs call optional, but that Blender always sets in the caller's situation."""
    if value is None:
        raise TypeError("Blender gave None where a value was expected")
    return value


def narrowed(value: object, kind: type[_Value]) -> _Value:
    """Returns a value whose subclass the caller knows, such as a node that it looked up by name."""
    if not isinstance(value, kind):
        raise TypeError(f"expected a {kind.__name__}, not {value!r}")
    return value


def data_of(owner: Object, kind: type[_ID]) -> _ID:
    """Returns the data of an object whose type the caller has checked."""
    return narrowed(owner.data, kind)


def original_of(block: _ID) -> _ID:
    """Returns the data-block that an evaluated copy was made from. An original returns itself."""
    return cast(_ID, block.original)


def scene_of(owner: Context | Depsgraph) -> Scene:
    """Returns the original scene of a context or depsgraph."""
    return present(owner.scene)


def view_layer_of(owner: Context | Depsgraph) -> ViewLayer:
    """Returns the original view layer of a context or depsgraph."""
    return present(owner.view_layer)


def active_object(context: Context) -> Object | None:
    """Returns the view layer's active object. Unlike `context.object`, it is also there in timers and scripts."""
    return view_layer_of(context).objects.active


def array_values(array: bpy_prop_array) -> tuple[float, ...]:
    """Returns the numbers or switches of an array property, which the stubs cannot index."""
    return array[:]  # type: ignore[index]


def matrix_axis(matrix: Matrix, index: int) -> Vector:
    """Returns a matrix's X, Y or Z axis, which is one of its columns."""
    return matrix.col[index].to_3d()  # type: ignore[index]


def add_driver(owner: bpy_struct, path: str, index: int = -1) -> FCurve:
    """Adds a driver to a single value, or to one element of an array, and returns its curve."""
    return narrowed(owner.driver_add(path, index), FCurve)


def new_node(tree: NodeTree, kind: type[_Node]) -> _Node:
    return cast(_Node, tree.nodes.new(kind.__name__))


def default_value(socket: NodeSocket) -> Any:
    """Returns the value of an unlinked socket. Its type depends on the socket's."""
    return socket.default_value  # type: ignore[attr-defined]


def set_default_value(socket: NodeSocket, value: SocketValue) -> None:
    socket.default_value = value  # type: ignore[attr-defined]


def property_of(kind: type[bpy_struct], name: str) -> Property:
    """Returns the definition of a registered class's property."""
    return cast(Struct, kind.bl_rna).properties[name]


def has_mark(owner: ID | Node, name: str) -> bool:
    """Says whether a data-block or a node has this custom property."""
    return name in owner  # type: ignore[operator]


def links_of(socket: NodeSocket) -> Sequence[NodeLink]:
    return cast(Sequence[NodeLink], socket.links)


def source_of(socket: NodeSocket) -> NodeSocket | None:
    """Returns the output that is linked to an input, even by a muted link."""
    return links_of(socket)[0].from_socket if socket.is_linked else None


def targets_of(socket: NodeSocket) -> list[NodeSocket]:
    """Returns the inputs that an output is linked to."""
    return [present(link.to_socket) for link in links_of(socket)]


def add_group_socket(tree: NodeTree, name: str, side: Literal["INPUT", "OUTPUT"], kind: str) -> NodeTreeInterfaceSocket:
    return present(tree.interface).new_socket(name, in_out=side, socket_type=kind)  # type: ignore[arg-type]


def set_array(array: bpy_prop_array, values: "Array | Sequence[float]") -> None:
    """Fills an array property, such as an image's pixels, from flat values."""
    array.foreach_set(cast(Sequence[float], values))
