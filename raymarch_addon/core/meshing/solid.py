"""Defines the solid shapes that go into one mesh."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ..arrays import Array, lengths
from ..shapes.bounds import Bounds
from ..shapes.catalog import CHANNELS, PLANE, Operation
from ..shapes.operands import parents_of, take, with_ancestors, with_descendants
from ..shapes.placement import place
from ..shapes.program import ShapeProgram, compile_program, effective_operands
from ..sources.tables import SourceTables


class Solid:
    """Holds the shapes of one mesh.

    Its program's `owners` are the rows of its operands, since compiling drops some groups.
    """

    def __init__(self, operands: Array, sources: SourceTables, program: ShapeProgram) -> None:
        self.operands = operands
        self.program = program
        self._sources = sources

    @staticmethod
    def of(operands: Array, usable: Array, sources: SourceTables) -> Solid | None:
        alive = effective_operands(operands, usable)[0]
        numbered = take(operands, np.arange(len(operands)))
        numbered["owner"] = np.cumsum(alive) - 1
        program = compile_program(numbered, alive, sources, allow_strays=False)
        return Solid(take(operands, alive), sources, program) if program else None

    @property
    def owners(self) -> set[int]:
        return set(self.operands["owner"][~self.operands["is_group"]].tolist())

    def rows_of(self, materials: Array) -> Array:
        """Returns the operand with the largest share in each sampled material."""
        return self.program.owners[materials["node"].astype(int)]

    @cached_property
    def key(self) -> tuple[bytes, ...]:
        """Returns a key that is equal for solids that give equal meshes."""
        rows = self.operands
        return *self.program.geometry_key, *(rows[name].tobytes() for name in ("matrix", "material", *CHANNELS))

    @cached_property
    def tops(self) -> Array:
        """Returns, for each operand, the row of the top-level one that holds it."""
        is_top = self.operands["depth"] == 0
        return np.flatnonzero(is_top)[np.cumsum(is_top) - 1]

    def chosen(self, owners: set[int], *, with_joined: bool) -> Solid | None:
        """Returns the shapes of these owners. `with_joined` adds their groups, and all that they blend with or cut."""
        rows = self.operands
        marked = np.isin(rows["owner"], list(owners))
        if with_joined:
            marked = self._joined_to(np.unique(self.tops[marked]))
        return self.subset(with_descendants(marked, rows["depth"]) | rows["is_group"])

    def subset(self, usable: Array) -> Solid | None:
        return Solid.of(self.operands, usable, self._sources)

    def paints(self) -> Solid | None:
        """Returns the regions that paint covers, as solids."""
        rows = take(self.operands, np.arange(len(self.operands)))
        is_paint = rows["operation"] == Operation.PAINT
        if not is_paint.any():
            return None
        holds_paint = with_ancestors(is_paint, rows["depth"])
        rows["operation"][holds_paint], rows["blend"][holds_paint], rows["influence"][holds_paint] = (
            Operation.UNION,
            0,
            1,
        )
        return Solid.of(rows, holds_paint | with_descendants(is_paint, rows["depth"]), self._sources)

    def _joined_to(self, seeds: Array) -> Array:
        """Marks the top-level operands that a chain of joints links to these."""
        rows = self.operands
        bounds = Bounds(rows, parents_of(rows["depth"]), place(rows))
        tops = np.flatnonzero(rows["depth"] == 0)
        operation = rows["operation"][tops]
        # How near an operand must come to those before it to change them. A plain union changes nothing.
        reach = (np.maximum(bounds.swell, bounds.color_blend) * bounds.slack)[tops]
        reach[(operation == Operation.UNION) & (reach == 0)] = -np.inf
        reach[(operation == Operation.INTERSECT) | (operation == Operation.MORPH)] = np.inf

        marked = np.zeros(len(rows), bool)
        marked[seeds] = True
        pending = seeds.tolist()
        while pending:
            row = pending.pop()
            later_reach = reach[np.maximum(np.arange(len(tops)), np.searchsorted(tops, row))]
            found = tops[(_gaps(rows, bounds, row, tops) < later_reach) & ~marked[tops]]
            marked[found] = True
            pending += found.tolist()
        return marked


def _gaps(operands: Array, bounds: Bounds, row: int, others: Array) -> Array:
    """Returns lower bounds on the distances from one operand to others."""
    offsets = bounds.centre[others] - bounds.centre[row]
    between_spheres = lengths(offsets) - bounds.outer_radius[others] - bounds.outer_radius[row]
    between_boxes = np.maximum(bounds.low[others] - bounds.high[row], bounds.low[row] - bounds.high[others]).max(axis=1)
    gaps = np.where(bounds.endless[others] | bounds.endless[row], 0, np.maximum(between_spheres, between_boxes))
    # Ground is apart from whatever floats above it.
    is_ground = (operands["shape"] == PLANE) & ~operands["is_group"]
    pairs = np.flatnonzero(np.where(is_ground[row], ~bounds.endless[others], is_ground[others] & ~bounds.endless[row]))
    grounds, above = (np.full(len(pairs), row), others[pairs])[:: 1 if is_ground[row] else -1]
    up = np.linalg.pinv(operands["matrix"][grounds, :3, :3])[:, 2]
    heights = ((bounds.centre[above] - bounds.centre[grounds]) * up).sum(axis=1) / lengths(up)
    gaps[pairs] = heights - bounds.outer_radius[above]
    return gaps
