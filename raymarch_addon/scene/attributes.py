"""Reads and writes the attributes of Blender's geometry. They copy as one block, unlike `vertices` and `loops`."""

from typing import Any

import numpy as np

from ..core.arrays import Array
from .values import column

# By type: the property that holds an element, its numpy type, and its shape.
LAYOUTS: dict[str, tuple[Any, ...]] = {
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


def attribute(data: Any, name: str) -> Array:
    found = data.attributes[name]
    return column(found.data, *LAYOUTS[found.data_type])


def attribute_or(data: Any, name: str, count: int, default: float) -> Array:
    return attribute(data, name) if name in data.attributes else np.full(count, default)


def set_values(target: Any, values: Array) -> None:
    name, dtype, *_ = LAYOUTS[target.data_type]
    target.data.foreach_set(name, np.ascontiguousarray(values, dtype).ravel())
