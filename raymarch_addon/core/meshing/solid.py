"""Defines the solid shapes that go into one mesh."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ..arrays import Array, lengths
from ..connectivity import components
from ..shapes.bounds import Bounds
from ..shapes.catalog import CHANNELS, PLANE, Operation
from ..shapes.compiling import compile_program
from ..shapes.effective import effective_operands
from ..shapes.operands import parents_of, take, with_ancestors, with_descendants
from ..shapes.placement import place
from ..shapes.program import ShapeProgram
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

    @cached_property
    def bounds(self) -> Bounds:
        return Bounds(self.operands, parents_of(self.operands["depth"]), place(self.operands))

    @cached_property
    def adds(self) -> Array:
        return self.operands["operation"] == Operation.UNION

    def effective(self, usable: Array) -> Array:
        """Marks the operands that `subset` keeps."""
        return effective_operands(self.operands, usable)[0]

    def subset(self, usable: Array, to_space: Array | None = None) -> Solid | None:
        """Returns the solid of the marked operands, in the world or in another space of the same scale."""
        operands = self.operands
        if to_space is not None:
            operands = take(operands, np.arange(len(operands)))
            operands["matrix"] = to_space @ operands["matrix"]
        return Solid.of(operands, usable, self._sources)

    def paints(self) -> Solid | None:
        """Returns the regions that paint covers, as solids."""
        rows = take(self.operands, np.arange(len(self.operands)))
        is_paint = rows["operation"] == Operation.PAINT
        if not is_paint.any():
            return None
        rows["dilation"] = 0
        holds_paint = with_ancestors(is_paint, rows["depth"])
        rows["operation"][holds_paint], rows["blend"][holds_paint], rows["influence"][holds_paint] = (
            Operation.UNION,
            0,
            1,
        )
        return Solid.of(rows, holds_paint | with_descendants(is_paint, rows["depth"]), self._sources)

    def touching_sets(self) -> Array:
        """Numbers the top-level operands so that any two which overlap, blend or cut have the same number."""
        tops = np.flatnonzero(self.operands["depth"] == 0)
        # In a chain of blends, an operand can pass on the effect of one that is farther away.
        reach = 2 * self._reaches(tops)
        gaps = _gaps(self.operands, self.bounds, tops[:, None], tops)
        later, earlier = np.nonzero(np.tril(gaps <= reach[:, None], -1))
        return components(len(tops), later, earlier)

    def _joined_to(self, seeds: Array) -> Array:
        """Marks the top-level operands that a chain of joints links to these."""
        tops = np.flatnonzero(self.operands["depth"] == 0)
        reach = self._reaches(tops)
        reach[self.adds[tops] & (reach == 0)] = -np.inf  # a plain union changes nothing

        marked = np.zeros(len(self.operands), bool)
        marked[seeds] = True
        pending = seeds.tolist()
        while pending:
            row = pending.pop()
            later_reach = reach[np.maximum(np.arange(len(tops)), np.searchsorted(tops, row))]
            found = tops[(_gaps(self.operands, self.bounds, np.array([row]), tops) < later_reach) & ~marked[tops]]
            marked[found] = True
            pending += found.tolist()
        return marked

    def _reaches(self, tops: Array) -> Array:
        """Returns how near each of these operands must come to those before it to change them."""
        bounds, operation = self.bounds, self.operands["operation"][tops]
        reach = (np.maximum(bounds.swell, bounds.color_blend) * bounds.slack)[tops]
        mixes = (bounds.influence[tops] < 1) & (operation != Operation.PAINT)
        reach[mixes | (operation == Operation.INTERSECT) | (operation == Operation.MORPH)] = np.inf
        return reach


def _gaps(operands: Array, bounds: Bounds, first: Array, second: Array) -> Array:
    """Returns lower bounds on the distances between two sets of operands, whose rows broadcast."""
    offsets = bounds.centre[second] - bounds.centre[first]
    between_spheres = lengths(offsets) - bounds.outer_radius[second] - bounds.outer_radius[first]
    beyond = np.maximum(bounds.low[second] - bounds.high[first], bounds.low[first] - bounds.high[second])
    between_boxes = np.maximum(np.maximum(beyond[..., 0], beyond[..., 1]), beyond[..., 2])
    gaps = np.where(bounds.endless[second] | bounds.endless[first], 0, np.maximum(between_spheres, between_boxes))
    # Ground is apart from whatever floats above it.
    is_ground = (operands["shape"] == PLANE) & ~operands["is_group"]
    for grounds, above in ((first, second), (second, first)):
        is_pair = is_ground[grounds] & ~bounds.endless[above]
        grounds, above = (np.broadcast_to(rows, gaps.shape)[is_pair] for rows in (grounds, above))
        up = np.linalg.pinv(operands["matrix"][grounds, :3, :3])[:, 2]
        heights = ((bounds.centre[above] - bounds.centre[grounds]) * up).sum(axis=1) / lengths(up)
        gaps[is_pair] = heights - bounds.outer_radius[above]
    return gaps
