"""Compiles operands into a program."""

from dataclasses import replace

import numpy as np

from ..arrays import Array, lengths
from ..problems import LimitError
from ..sources.tables import SourceTables
from .bounds import Bounds
from .catalog import Joint
from .culling import culling_bounds
from .effective import is_averaged
from .entries import ENTRY_SHIFT, EntryFlag, endless_entries, entry_codes, entry_list, with_wrappers
from .lattices import SharedPeriod, has_gaps, shared_lattice
from .nodes import material_table, node_table
from .operands import (
    MAX_DEPTH,
    parents_of,
    take,
    with_ancestors,
    with_descendants,
)
from .placement import place
from .program import ShapeProgram
from .simplify import without_needless_groups
from .strays import find_strays


def compile_program(
    operands: Array, alive: Array, sources: SourceTables, *, allow_strays: bool = True
) -> ShapeProgram | None:
    """Compiles the rows marked `alive`, or returns None if there are none.

    Without `allow_strays`, its box holds every bounded shape.
    """
    if not alive.any():
        return None
    if not alive.all():
        operands = take(operands, alive)
    if operands["depth"].max() > MAX_DEPTH:
        owner = int(operands["owner"][operands["depth"].argmax()])
        raise LimitError(f"groups, instances and modifiers nest more than {MAX_DEPTH} deep", row=owner)
    operands = without_needless_groups(operands)
    placement = place(operands)
    parents = parents_of(operands["depth"])
    bounds = Bounds(operands, parents, placement)
    strays = find_strays(operands, parents, bounds) if allow_strays else None
    if strays is None:
        origin, half_size, radius = _extent(operands, bounds)
    else:
        rest = take(operands, _shapes_with_groups(~strays, operands))
        origin, half_size, radius = _extent(rest, Bounds(rest, parents_of(rest["depth"]), place(rest)))
    codes = entry_codes(operands, placement, bounds)
    only_joins = codes & EntryFlag.CONVEX.value != 0
    codes = with_wrappers(codes, parents, bounds)
    entries = entry_list(operands["depth"], codes)
    outside = bounds.endless if strays is None else _shapes_with_groups(bounds.endless | strays, operands)
    radii = bounds.radius[~operands["is_group"] & ~outside]
    if operands["endless_axes"].any():
        repeated = with_descendants(operands["endless_axes"] != 0, operands["depth"])
        outside = outside | with_ancestors(repeated, operands["depth"])

    def find_entry_bounds() -> Array:
        table = culling_bounds(operands, parents, bounds, only_joins, origin)
        return take(table, entries.astype(int) >> ENTRY_SHIFT)

    program = ShapeProgram(
        origin=origin,
        half_size=half_size,
        radius=radius,
        nodes=node_table(operands, placement, bounds, origin),
        materials=material_table(operands),
        owners=operands["owner"],
        parents=parents,
        bounds=bounds,
        sources=sources,
        entries=entries,
        endless_entries=endless_entries(operands, bounds, codes, outside),
        has_strays=strays is not None,
        depth=int(operands["depth"].max()),
        find_entry_bounds=find_entry_bounds,
        slowdown=float((bounds.slack * bounds.warp_stretch).max()),
        # Weighted by size, so that a shape that shrinks away changes it smoothly.
        typical_size=float((radii**2).sum() / radii.sum()) if radii.size else 1.0,
        blend_reach=_blend_reach(operands, bounds),
    )
    if not operands["endless_axes"].any():
        return program
    is_listed = np.zeros(len(operands), bool)
    is_listed[program.endless_entries.astype(int) >> ENTRY_SHIFT] = True
    if (lattice := shared_lattice(operands, is_listed)) is None:
        return program
    nodes = node_table(operands, placement, bounds, placement.centre[lattice])
    period = SharedPeriod(operands[lattice], nodes, has_gaps(operands, is_listed, lattice))
    return replace(program, half_size=half_size + period.margin, period=period)


def _shapes_with_groups(marked: Array, operands: Array) -> Array:
    """Marks the marked shapes, and exactly the groups that hold one."""
    return with_ancestors(marked & ~operands["is_group"], operands["depth"])


def _blend_reach(operands: Array, bounds: Bounds) -> float:
    """Returns how much farther than the result a union must be to leave no trace in it.

    Along a chain of blends, an operand's effect shrinks with each blend width by which the result falls.
    A smooth blend that lowers the result by x widths passes on 1 - sqrt(x) of it, so at most 0.09 a width.
    A chamfer passes on a half. These reaches leave under a thousandth of one width.
    Stairs and reliefs pass on all of it, so their reaches add up.
    """
    if is_averaged(operands, bounds).any():
        return np.inf
    widest = np.maximum(bounds.blend * np.where(operands["blend_type"], 12, 4), 4 * bounds.color_blend).max()
    return float(widest + bounds.swell[bounds.is_relief | (operands["blend_type"] == Joint.STAIRS)].sum())


def _extent(operands: Array, bounds: Bounds) -> tuple[Array, Array, float]:
    """Returns the middle, the half sides and the radius of a box and a sphere round all that is not endless."""
    rows = np.flatnonzero((operands["depth"] == 0) & (bounds.low[:, 0] < np.inf))
    if not rows.size:
        return operands["matrix"][0, :3, 3], np.ones(3), np.sqrt(3)
    # The first operand has nothing to blend with. Each endless one can carry a neighbour's influence a blend further.
    swell = bounds.swell[rows[rows > 0]].max(initial=0) + np.count_nonzero(bounds.endless) * 2 * bounds.swell.max()
    margin = swell * bounds.slack[rows]
    low, high = (bounds.low[rows] - margin[:, None]).min(axis=0), (bounds.high[rows] + margin[:, None]).max(axis=0)
    middle, rim = (low + high) / 2, 0.005 * (high - low).max()
    radius = (lengths(bounds.centre[rows] - middle) + bounds.outer_radius[rows] + margin).max()
    return middle, (high - low) / 2 + rim, radius + rim
