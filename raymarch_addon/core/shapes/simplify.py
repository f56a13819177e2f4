"""Shortens a program without changing its field."""

import numpy as np

from ..arrays import Array
from .catalog import Operation
from .operands import DEFORMATIONS, JOINT, ends_of, has_any, levels, parents_of, take


def without_lone_groups(operands: Array) -> Array:
    """Puts each only member in place of its group, where that merely joins it. Most instances are such groups."""
    if not operands["is_group"].any():
        return operands
    depth, parents = operands["depth"], parents_of(operands["depth"])
    is_lone = np.bincount(parents + 1, minlength=len(operands) + 1)[1:] == 1
    is_lone &= (operands["operation"] == Operation.UNION) & (operands["influence"] == 1)
    is_lone[:-1] &= (operands["influence"][1:] == 1) & (operands["inherited_scale"][1:] > 0)
    is_lone &= ~has_any(operands, ("shell", "folds", *DEFORMATIONS))
    if not is_lone.any():
        return operands

    merged = take(operands, np.arange(len(operands)))
    for rows in levels(depth, deepest_first=False):
        groups = rows[is_lone[rows]]
        scales = merged["inherited_scale"]
        for name in JOINT:
            merged[name][groups + 1] = merged[name][groups]
        for name in ("blend", "color_blend"):
            merged[name][groups + 1] *= scales[groups] / scales[groups + 1]
    closed = np.bincount(ends_of(depth)[is_lone], minlength=len(operands) + 1)[:-1]
    merged["depth"] -= (np.cumsum(is_lone) - np.cumsum(closed)).astype("i4")
    return take(merged, ~is_lone)
