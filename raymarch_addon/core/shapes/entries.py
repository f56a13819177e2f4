"""Writes the lists of entries that the interpreter runs, and that pruning shortens."""

from enum import IntFlag

import numpy as np

from ..arrays import Array
from .bounds import Bounds
from .catalog import ALL_SHAPES, SPHERE, Operation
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
    START = 16  # set by pruning: nothing before it in its group matters
    WRAPS = 32  # a group that deforms one shape, in the next row. It stands for both, and CONVEX is the shape's


def entry_codes(operands: Array, placement: Placement, bounds: Bounds) -> Array:
    """Returns each operand's list entry. On a group, CONVEX says that it merely joins its members."""
    plain = (operands["operation"] == Operation.UNION) & (operands["shell"] == 0) & (operands["influence"] == 1)
    is_group = operands["is_group"]
    convex = plain & np.where(is_group, ~bounds.is_deformed, _CONVEX[operands["shape"]])
    sphere = convex & ~is_group & (operands["shape"] == SPHERE) & (operands["blend_type"] == 0)
    sphere &= (placement.slack < 1 + 1e-5) & ~operands["use_color_blend"]
    flags = sphere * EntryFlag.SPHERE.value | convex * EntryFlag.CONVEX.value | is_group * EntryFlag.OPEN.value
    return np.arange(len(operands)) << ENTRY_SHIFT | flags


def with_wrappers(codes: Array, parents: Array, bounds: Bounds) -> Array:
    """Gives each deformed shape one entry in place of three, which shortens every list that it is in."""
    groups = np.flatnonzero(bounds.is_deformed)
    if not groups.size:
        return codes
    wrappers = groups[(member_counts(parents)[groups] == 1) & (codes[groups + 1] & EntryFlag.OPEN.value == 0)]
    codes = codes.copy()
    codes[wrappers] = wrappers << ENTRY_SHIFT | EntryFlag.WRAPS.value | codes[wrappers + 1] & EntryFlag.CONVEX.value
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
