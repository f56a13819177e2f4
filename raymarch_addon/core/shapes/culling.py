"""Finds bounding spheres that let a cell drop distant operands without running the program.

Pruning drops a union that lies above a ceiling: the result in the cell, plus the reach of the blends. Here
both sides of that test are bounded by spheres. The operand is at least as far away as its sphere, and the
result is no farther than the far side of any union that nothing can take away.
"""

import numpy as np

from ..arrays import Array
from ..texels import Layout
from .bounds import Bounds
from .catalog import CUTS, Operation
from .operands import levels, with_descendants

BOUND = Layout(
    "bound",
    "vec3 centre, float radius",  # it is dropped if this sphere is far enough away
    "float slack, float allowance",  # the result is at most the distance to the centre plus the allowance
)
_NEVER = 1e30


def culling_bounds(operands: Array, parents: Array, bounds: Bounds, only_joins: Array, origin: Array) -> Array:
    """Returns one row for each operand. `only_joins` marks the groups that do nothing to their members' distance."""
    operation, depth = operands["operation"], operands["depth"]
    is_reshaped = np.append(with_descendants(operands["is_group"] & ~only_joins, depth), False)[parents]
    is_free = (operation == Operation.UNION) & ~is_reshaped & ~bounds.endless

    table = BOUND.zeros(len(operands) + 1)  # the last row stands for the whole program
    table["radius"], table["slack"] = _NEVER, 1
    # A group's first member stays as long as the group does, so that no cut ever comes first.
    has_own_sphere = is_free & (np.arange(len(operands)) != parents + 1)
    own = {"centre": bounds.centre - origin, "radius": bounds.outer_radius, "slack": bounds.slack}
    for rows in levels(depth, deepest_first=False):
        free, tied = rows[has_own_sphere[rows]], rows[~has_own_sphere[rows]]
        for name, values in own.items():
            table[name][free], table[name][tied] = values[free], table[name][parents[tied]]

    # Within its sphere, a union's distance is under twice its radius, whatever noise or erosion it has.
    # A later cut can raise the result to the cutter's depth.
    cutters = np.isin(operation, CUTS)
    depths = np.where(bounds.endless, _NEVER, bounds.outer_radius + bounds.swell)[cutters]
    raised = depths.max(initial=0) + (operands["rounding"] * operands["inherited_scale"]).max()
    survives = has_own_sphere & ~_may_be_intersected(operation, depth)
    table["allowance"][:-1] = np.where(survives, 3 * bounds.outer_radius + raised, _NEVER)
    return table[:-1]


def _may_be_intersected(operation: Array, depth: Array) -> Array:
    """Marks the outermost operands that hold an intersection or stand before one, with their members."""
    intersections = np.flatnonzero(operation == Operation.INTERSECT)
    outermost = np.cumsum(depth == 0)
    last = outermost[intersections[depth[intersections] == 0]].max(initial=0)
    return (outermost <= last) | np.isin(outermost, outermost[intersections])
