"""Reads and writes the attributes of Blender's geometry. They copy as one block, unlike `vertices` and `loops`."""

from typing import TYPE_CHECKING

import numpy as np
from bpy.types import Attribute, bpy_prop_collection, bpy_struct

from ..core.arrays import Array
from .values import column

if TYPE_CHECKING:
    from bpy.types import Curves, GreasePencilDrawing, Mesh, PointCloud

    AttributeOwner = Mesh | Curves | PointCloud | GreasePencilDrawing

# Maps each data type to the property that holds an element, its numpy type, and its shape.
LAYOUTS: dict[str, tuple[str, str, *tuple[int, ...]]] = {
    "FLOAT": ("value", "f4"),
    "INT": ("value", "i4"),
    "INT8": ("value", "i4"),
    "BOOLEAN": ("value", "?"),
    "INT32_2D": ("value", "i4", 2),
    "FLOAT2": ("vector", "f4", 2),
    "FLOAT_VECTOR": ("vector", "f4", 3),
    "FLOAT_COLOR": ("color", "f4", 4),
    "BYTE_COLOR": ("color", "f4", 4),
}


def _elements(found: Attribute) -> "bpy_prop_collection[bpy_struct]":
    return found.data  # type: ignore[attr-defined]


def attribute(data: "AttributeOwner", name: str) -> Array:
    found = data.attributes[name]
    return column(_elements(found), *LAYOUTS[found.data_type])


def attribute_or(data: "AttributeOwner", name: str, count: int, default: float) -> Array:
    return attribute(data, name) if name in data.attributes else np.full(count, default)


def set_values(target: Attribute, values: Array) -> None:
    name, dtype, *_ = LAYOUTS[target.data_type]
    _elements(target).foreach_set(name, np.ascontiguousarray(values, dtype).ravel())
