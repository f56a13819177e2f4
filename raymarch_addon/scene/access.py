"""Gives types to the parts of Blender's API that its type stubs leave vague."""

from collections.abc import Sequence
from typing import Any, Literal, TypeVar, cast

from bpy.types import (
    ID,
    Context,
    Depsgraph,
    FCurve,
    Node,
    NodeSocket,
    NodeTree,
    Object,
    Property,
    Scene,
    Struct,
    ViewLayer,
    bpy_prop_array,
    bpy_struct,
)
from mathutils import Matrix, Vector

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
