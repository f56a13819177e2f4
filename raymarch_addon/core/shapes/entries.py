"""Writes the lists of entries that the interpreter runs, and that pruning shortens."""

from enum import IntFlag

import numpy as np

from ..arrays import Array
from .bounds import Bounds
from .catalog import ALL_SHAPES, SPHERE, Joint, Operation
from .effective import effective_operands, is_averaged
from .operands import (
    ends_of,
    member_counts,
    parents_of,
)
from .placement import Placement

ENTRY_SHIFT = 6

_NO_ENTRY = -1 << ENTRY_SHIFT
_CONVEX = np.array([shape.convex for shape in ALL_SHAPES])


class EntryFlag(IntFlag):
    """Names the low bits of a list entry. Its node's row stands above them."""

    SPHERE = 1  # a true sphere in a smooth union: needs only a centre, a radius and a blend
    CONVEX = 2
    OPEN = 4
    CLOSE = 8
    PLAIN = 16  # it joins by a smooth union at full influence, and only a deformation changes its distance
    WRAPS = 32  # a group that deforms one shape, in the next row. It stands for both; see `with_wrappers`


def entry_codes(operands: Array, placement: Placement, bounds: Bounds) -> Array:
    """Returns each operand's list entry. On a group, CONVEX says that it merely joins its members."""
    joins = (operands["operation"] == Operation.UNION) & (operands["shell"] == 0) & (operands["influence"] == 1)
    is_group = operands["is_group"]
    convex = joins & np.where(is_group, ~bounds.is_deformed, _CONVEX[operands["shape"]])
    is_smooth = joins & (operands["blend_type"] == Joint.SMOOTH) & ~operands["use_color_blend"]
    sphere = is_smooth & ~is_group & (operands["shape"] == SPHERE) & (placement.slack < 1 + 1e-5)
    plain = is_smooth & (bounds.erosion == operands["dilation"]) & (is_group | (placement.distance_scale == 1))
    flags = sphere * EntryFlag.SPHERE.value | convex * EntryFlag.CONVEX.value | is_group * EntryFlag.OPEN.value
    return np.arange(len(operands)) << ENTRY_SHIFT | flags | plain * EntryFlag.PLAIN.value


def with_wrappers(codes: Array, parents: Array, bounds: Bounds) -> Array:
    """Gives each deformed shape one entry in place of three, which shortens every list that it is in.

    It is CONVEX if the shape is, and PLAIN if both are.
    """
    groups = np.flatnonzero(bounds.is_deformed)
    if not groups.size:
        return codes
    wrappers = groups[(member_counts(parents)[groups] == 1) & (codes[groups + 1] & EntryFlag.OPEN.value == 0)]
    codes = codes.copy()
    inherited = codes[wrappers + 1] & (EntryFlag.CONVEX.value | codes[wrappers] & EntryFlag.PLAIN.value)
    codes[wrappers] = wrappers << ENTRY_SHIFT | EntryFlag.WRAPS.value | inherited
    codes[wrappers + 1] = _NO_ENTRY
    return codes


def entry_list(depth: Array, codes: Array) -> Array:
    """Returns the codes in order, with a closing entry after each group's last member."""
    groups = np.flatnonzero(codes & EntryFlag.OPEN.value)[::-1]
    if groups.size:
        codes = np.insert(codes, ends_of(depth)[groups], codes[groups] ^ (EntryFlag.OPEN | EntryFlag.CLOSE).value)
    return codes[codes != _NO_ENTRY].astype("f4")


def endless_entries(operands: Array, bounds: Bounds, codes: Array, outside: Array) -> Array:
    """Returns the program beyond its box, where only the operands marked `outside` are left."""
    if not outside.any():
        return np.zeros(0, "f4")
    operation = operands["operation"]
    parents = parents_of(operands["depth"])
    has_plane = np.append(outside, True)[parents]
    # Mixed with a plane, or faded with one, a bounded shape changes the surface at any distance.
    if (is_averaged(operands, bounds) & has_plane).any():
        return entry_list(operands["depth"], codes)
    usable = outside.copy()
    while True:
        alive = effective_operands(operands, usable)[0]
        before = usable.copy()
        for row in np.flatnonzero(~alive & (operation == Operation.INTERSECT)):
            usable[:row] &= parents[:row] != parents[row]
        if (usable == before).all():
            return entry_list(operands["depth"][alive], codes[alive])
