"""Finds the few shapes that lie so far from the rest that they would take all the precision of float32."""

import numpy as np

from ..arrays import Array, lengths
from .bounds import Bounds
from .operands import with_descendants

_GAP = 1000  # times the size of the rest
_MAX_STRAYS = 16  # rays outside the tree of cells evaluate every stray


def find_strays(operands: Array, parents: Array, bounds: Bounds) -> Array | None:
    """Marks them and their members. A deformed group counts as one shape. None if there are none."""
    deformed = bounds.is_deformed
    is_unit = (deformed | ~operands["is_group"]) & ~bounds.endless
    if deformed.any():
        is_unit &= ~np.append(with_descendants(deformed, operands["depth"]), False)[parents]
    units = np.flatnonzero(is_unit)
    if len(units) < 2:
        return None
    centres, radii = bounds.centre[units], bounds.outer_radius[units] + bounds.blend[units]
    if 2 * np.ptp(centres) <= _GAP * radii.min():  # no two lie that far apart
        return None
    # Among few shapes there is no majority, and the one nearest to the world's origin counts as the rest.
    by_distance = np.argsort(lengths(centres))
    middle = np.median(centres[by_distance[: max(len(units) - _MAX_STRAYS, 1)]], axis=0)
    away = lengths(centres - middle)
    order = np.argsort(away)
    extents = np.maximum.accumulate((away + radii)[order])
    gaps = np.flatnonzero((away - radii)[order][1:] > _GAP * extents[:-1])
    gaps = gaps[gaps >= len(units) - 1 - _MAX_STRAYS]
    if not gaps.size:
        return None
    marked = np.zeros(len(operands), bool)
    marked[units[order[gaps[-1] + 1 :]]] = True
    return with_descendants(marked, operands["depth"])
