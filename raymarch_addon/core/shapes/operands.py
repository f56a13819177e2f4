"""Holds the shapes and groups of a frame as one table, in order of operation, each group before its members."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..arrays import Array
from .catalog import ALL_SHAPES, PLANE, WITH_SOURCE, Operation
from .modifiers import AMOUNTS, MODIFIER_SETTINGS, MODIFIERS

MAX_SHAPES = 20_000
MAX_DEPTH = 20  # room for 8 nested groups with modifiers on each

# Named as in `Object.raymarch.sdf`, with enums as their numbers.
SETTINGS = np.dtype(
    [
        *((name, "i4") for name in ("shape", "operation", "blend_type", "look", "order", "radial_count")),
        *((name, "i4") for name in ("steps", "deform_axis", "render_as")),
        *((name, "f4") for name in ("blend", "influence", "rounding", "shell", "melt")),
        *((name, "f4") for name in ("relief", "color_blend", "top_rounding", "bottom_rounding", "wrap_radius")),
        *((name, "f4") for name in ("thickness", "taper", "sides", "inner_radius", "angle", "turns", "inflate")),
        *((setting.name, "f4") for setting in MODIFIER_SETTINGS),
        *((name, "f4") for name in ("reflectivity", "roughness", "metallic", "emission", "density")),
        *((name, "f4") for name in ("transmission", "ior")),
        ("color", "f4", 3),
        ("repeat_count", "i4", 3),
        ("repeat_offset", "f4", 3),
        ("repeat_endless", "?", 3),
        ("mirror", "?", 3),
        ("mirror_flip", "?", 3),
        *((name, "?") for name in ("mute", "mirror_bisect", "keep_apart", "use_auto_blend", "use_color_blend")),
        *((name, "?") for name in ("use_rim_rounding", "use_color_attribute", "use_source_look")),
    ]
)

# What `melting.py` gives each part of a melting operand. A node holds them under the same names.
MELT_VALUES = tuple(f"melt_{name}" for name in ("frequency", "wobble", "sag", "offset", "radius", "phase"))

OPERAND = np.dtype(
    [
        ("matrix", "f8", (4, 4)),
        ("inherited_scale", "f8"),
        ("depth", "i4"),
        ("owner", "i4"),  # index of the object that a click on it selects
        ("links", "i4"),  # a bit for each linked collection that holds it
        ("material", "u4"),  # names the Blender material that it or its group has; 0 for none
        ("texturing", "i4"),  # counts the looks of core/texturing from one; 0 for none
        *((name, "f4") for name in ("swirl", "swirl_size")),  # how much its texture is stirred, and how coarsely
        ("outline", "i4"),  # before expansion an index of a source, then an address in the sources' table
        ("half_size", "f4", 3),  # of that source
        ("cloud_blend", "f4"),  # between the points of a cloud, in its own space
        ("fill", "i4"),  # counts the fills of a logo from one; 0 for any other operand
        ("dilation", "f4"),  # how far it is grown; the bounds do not allow for this
        ("in_source", "f4", 4),  # its offset and scale within its source, which its matrix includes; 0 for none
        ("motion", "i4"),  # counts the sources' moving points from one; 0 for none
        ("softness", "f4"),  # of a mesh or an extrusion amid a Morph
        ("folds", "i4"),  # a bit for each axis across which a group folds space
        ("endless_axes", "i4"),  # and for each along which it repeats without end
        ("copy_box", "f4", (2, 3)),  # the centre and the half size of a copy in such a group's period
        ("melt_part", "i4"),
        *((name, "f4") for name in MELT_VALUES),
        *((name, SETTINGS[name]) for name in SETTINGS.names or ()),
        ("is_group", "?"),
        ("selected", "?"),
        ("has_point_colors", "?"),
        ("has_linked_color", "?"),  # nodes give its material a colour that the layer does not know
        ("is_of_points", "?"),  # it is one of the spheres, clouds and grids of a Points shape
        ("inherits_material", "?"),  # its joints take the other side's material
    ],
    align=True,
)

# The settings that say how an operand meets the result so far.
JOINT = ("blend", "blend_type", "steps", "use_color_blend", "color_blend")
_MODIFIER_OPTIONS = [setting for modifier in MODIFIERS for setting in modifier.settings[1:]]
_HAS_SOURCE = np.array([shape.number in WITH_SOURCE for shape in ALL_SHAPES])


def plain_group() -> Array:
    """Returns one row for a group that only joins its members."""
    group = np.zeros(1, OPERAND)
    group["matrix"] = np.eye(4)
    group["is_group"], group["deform_axis"] = True, 2
    for name in ("inherited_scale", "influence", "repeat_count", "radial_count"):
        group[name] = 1
    for option in _MODIFIER_OPTIONS:
        group[option.name] = option.default
    return group


def take(operands: Array, rows: Array) -> Array:
    """Returns `operands[rows]`, copied as bytes. Numpy would copy field by field, twenty times slower."""
    return operands.view(f"V{operands.itemsize}")[rows].view(operands.dtype)


def joined(tables: list[Array]) -> Array:
    return np.concatenate([table.view(f"V{OPERAND.itemsize}") for table in tables]).view(OPERAND)


def wrap_in_group(members: Array, moved: Sequence[str] = ()) -> Array:
    """Returns the members behind a new group, which joins the result as the first of them would have."""
    group = plain_group()
    joining = (*JOINT, "operation", "relief", "influence")
    frame = ("matrix", "inherited_scale", "deform_axis", "half_size", *(option.name for option in _MODIFIER_OPTIONS))
    for name in (*joining, *frame, *moved, "depth", "owner", "material", "look", "mute"):
        group[name] = members[name][0]
    rows = joined([group, members])
    outermost = np.flatnonzero(members["depth"] == members["depth"][0]) + 1
    rows["depth"][1:] += 1
    rows["operation"][outermost] = Operation.UNION
    rows["influence"][outermost] = 1
    for name in moved:
        rows[name][outermost] = 0
    return rows


def is_endless(operands: Array) -> Array:
    """Marks the expanded operands that have no bounds of themselves."""
    return np.where(operands["is_group"], operands["endless_axes"] != 0, operands["shape"] == PLANE)


def has_source(operands: Array) -> Array:
    """Marks the shapes that follow an object or a text."""
    return _HAS_SOURCE[operands["shape"]] & ~operands["is_group"]


def is_deforming(operands: Array) -> Array:
    """Marks the expanded operands that move their members' points, or change their distance."""
    return operands["is_group"] & has_any(operands, ("folds", "endless_axes", "melt_part", *AMOUNTS))


def has_any(operands: Array, names: Sequence[str]) -> Array:
    """Marks the operands in which one of these settings is not zero."""
    return np.logical_or.reduce([operands[name] != 0 for name in names])


def parents_of(depth: Array) -> Array:
    """Returns the row of each operand's group, or -1."""
    rows = np.arange(len(depth))
    parents = np.full(len(depth), -1)
    for level in range(1, depth.max(initial=0) + 1):
        latest_above = np.maximum.accumulate(np.where(depth == level - 1, rows, -1))
        parents[depth == level] = latest_above[depth == level]
    return parents


def member_counts(parents: Array) -> Array:
    """Returns how many operands stand directly in each one."""
    return np.bincount(parents + 1, minlength=len(parents) + 1)[1:]


def ends_of(depth: Array) -> Array:
    """Returns the row after each operand's last member."""
    ends = np.empty(len(depth), int)
    for level in range(depth.max(initial=0) + 1):
        starts = np.flatnonzero(depth <= level)
        here = depth[starts] == level
        ends[starts[here]] = np.append(starts[1:], len(depth))[here]
    return ends


def levels(depth: Array, *, deepest_first: bool) -> Iterator[Array]:
    """Yields the rows of one nesting level at a time."""
    order = range(depth.max(initial=0) + 1)
    for level in reversed(order) if deepest_first else order:
        yield np.flatnonzero(depth == level)


def with_ancestors(marked: Array, depth: Array) -> Array:
    """Marks the marked operands, and every group that holds one."""
    marked_before = np.append(0, np.cumsum(marked))
    return marked_before[ends_of(depth)] > marked_before[:-1]


def with_descendants(marked: Array, depth: Array) -> Array:
    """Marks the marked operands, and everything within the marked groups."""
    parents = parents_of(depth)
    spread = np.append(marked, False)
    for rows in levels(depth, deepest_first=False):
        spread[rows] |= spread[parents[rows]]
    return spread[:-1]
