"""The shapes and groups of a frame as one table, in order of operation, each group before its members."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Array

MAX_SHAPES = 20_000
MAX_DEPTH = 20  # room for 8 nested groups with modifiers on each

# Named as in `Object.raymarch.sdf`, with enums as their numbers.
SETTINGS = np.dtype(
    [
        *((name, "i4") for name in ("shape", "operation", "blend_type", "look", "order", "radial_count")),
        *((name, "f4") for name in ("blend", "influence", "rounding", "shell")),
        *((name, "f4") for name in ("thickness", "taper", "sides", "inner_radius", "angle", "turns")),
        *((name, "f4") for name in ("twist", "bend", "noise", "noise_size")),
        *((name, "f4") for name in ("reflectivity", "roughness", "metallic", "emission", "density")),
        *((name, "f4") for name in ("transmission", "ior")),
        ("color", "f4", 3),
        ("repeat_count", "i4", 3),
        ("repeat_offset", "f4", 3),
        ("mirror", "?", 3),
        ("mute", "?"),
    ]
)

OPERAND = np.dtype(
    [
        ("matrix", "f8", (4, 4)),
        ("inherited_scale", "f8"),
        ("depth", "i4"),
        ("owner", "i4"),  # index of the object that a click on it selects
        ("links", "i4"),  # a bit for each linked collection that holds it
        ("material", "u4"),  # names the Blender material that it or its group has; 0 for none
        ("outline", "i4"),  # before expansion an index of a curve, then an address in the outline table
        ("half_size", "f4", 3),  # of an outline
        *((name, SETTINGS[name]) for name in SETTINGS.names or ()),
        ("is_group", "?"),
        ("selected", "?"),
    ],
    align=True,
)


def plain_group() -> Array:
    """One row: a group that only joins its members."""
    group = np.zeros(1, OPERAND)
    group["matrix"] = np.eye(4)
    group["is_group"] = True
    for name in ("inherited_scale", "influence", "repeat_count", "radial_count", "noise_size"):
        group[name] = 1
    return group


def take(operands: Array, rows: Array) -> Array:
    """`operands[rows]`, copied as bytes: numpy would copy field by field, twenty times slower."""
    return operands.view(f"V{operands.itemsize}")[rows].view(operands.dtype)


def joined(tables: list[Array]) -> Array:
    return np.concatenate([table.view(f"V{OPERAND.itemsize}") for table in tables]).view(OPERAND)


def parents_of(depth: Array) -> Array:
    """The row of each operand's group, or -1."""
    rows = np.arange(len(depth))
    parents = np.full(len(depth), -1)
    for level in range(1, depth.max(initial=0) + 1):
        latest_above = np.maximum.accumulate(np.where(depth == level - 1, rows, -1))
        parents[depth == level] = latest_above[depth == level]
    return parents


def ends_of(depth: Array) -> Array:
    """The row after each operand's last member."""
    ends = np.empty(len(depth), int)
    for level in range(depth.max(initial=0) + 1):
        starts = np.flatnonzero(depth <= level)
        here = depth[starts] == level
        ends[starts[here]] = np.append(starts[1:], len(depth))[here]
    return ends


def levels(depth: Array, *, deepest_first: bool) -> Iterator[Array]:
    """The rows of one nesting level at a time."""
    order = range(depth.max(initial=0) + 1)
    for level in reversed(order) if deepest_first else order:
        yield np.flatnonzero(depth == level)


def with_holders(marked: Array, depth: Array) -> Array:
    """The marked operands, and every group that holds one."""
    marked_before = np.append(0, np.cumsum(marked))
    return marked_before[ends_of(depth)] > marked_before[:-1]


def with_members(marked: Array, depth: Array) -> Array:
    """The marks, handed down from each group to all within it."""
    parents = parents_of(depth)
    spread = np.append(marked, False)
    for rows in levels(depth, deepest_first=False):
        spread[rows] |= spread[parents[rows]]
    return spread[:-1]
