"""Finds the operands that can change the result."""

import numpy as np

from ..arrays import Array, determinants
from .bounds import Bounds
from .catalog import Operation
from .operands import (
    levels,
    parents_of,
    with_descendants,
)
from .placement import SMALLEST_SCALE


def effective_operands(operands: Array, usable: Array) -> tuple[Array, Array]:
    """Marks the rows that can change the result, and those that cannot because nothing comes before them."""
    depth, is_group, operation = operands["depth"], operands["is_group"], operands["operation"]
    parents = parents_of(depth)
    alive = usable.copy()
    stranded = np.zeros(len(operands), bool)
    filled = np.zeros(len(operands) + 1, bool)
    for rows in levels(depth, deepest_first=True):
        rows = rows[alive[rows] & (filled[rows] | ~is_group[rows])]
        first_union = np.full(len(operands) + 1, len(operands))
        unions = rows[operation[rows] == Operation.UNION][::-1]
        first_union[parents[unions]] = unions
        stranded[rows] = rows < first_union[parents[rows]]
        filled[parents[unions]] = True
    alive &= ~stranded & (filled[:-1] | ~is_group)
    return ~with_descendants(~alive, depth), stranded


def active_operands(operands: Array) -> Array:
    """Marks the operands that are neither muted nor faded out.

    A shape without volume still counts where its vanishing leaves nothing, so that there is no pop.
    """
    solid = np.abs(determinants(operands["matrix"])) > SMALLEST_SCALE**3
    erases = (operands["operation"] == Operation.INTERSECT) | (operands["operation"] == Operation.MORPH)
    return ~operands["mute"] & (operands["influence"] > 0) & (solid | erases | operands["is_group"])


def is_averaged(operands: Array, bounds: Bounds) -> Array:
    """Marks the operands whose distance is averaged with the result, so that they matter however far away they are."""
    operation = operands["operation"]
    return (operation == Operation.MORPH) | ((operation != Operation.PAINT) & (bounds.influence < 1))
