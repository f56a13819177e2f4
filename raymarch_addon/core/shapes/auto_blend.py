"""Chooses blends that suit each operand's size and operation."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Array, lengths
from ..sources.following import half_thickness_of
from ..sources.tables import ShapeSource
from .catalog import PLANE, Operation
from .operands import has_source, levels, parents_of
from .placement import SMALLEST_SCALE, extents

# Of an operand's half thickness. A cut wears away what it meets, which may be far thinner than the cutter.
_SHARES = np.array(
    [{Operation.UNION: 0.4, Operation.INTERSECT: 0.02}.get(operation, 0.1) for operation in Operation], float
)


def auto_blends(operands: Array, sources: Sequence[ShapeSource]) -> Array:
    """Returns a value of `blend` for each operand, before expansion."""
    is_group, shape = operands["is_group"], operands["shape"]
    half_sizes = extents(operands)
    for row in np.flatnonzero(has_source(operands)):
        half_sizes[row] = half_thickness_of(operands[row], sources[operands["outline"][row]])
    scales = lengths(operands["matrix"][:, :3, :3].swapaxes(1, 2))
    sizes = np.where(is_group, 0, (half_sizes * scales).min(axis=1))

    # Ground has no size of its own, and a group has that of its largest member.
    is_ground = ~is_group & (shape == PLANE)
    if is_ground.any() and (others := sizes[~is_group & ~is_ground]).size:
        sizes[is_ground] = others.mean()
    parents, sizes = parents_of(operands["depth"]), np.append(sizes, 0)
    for rows in levels(operands["depth"], deepest_first=True):
        np.maximum.at(sizes, parents[rows], sizes[rows])
    return _SHARES[operands["operation"]] * sizes[:-1] / np.maximum(operands["inherited_scale"], SMALLEST_SCALE)
