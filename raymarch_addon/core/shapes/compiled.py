"""Compiles one frame's shapes to programs: solids, volumes, and the subsets that sonar and meshing need."""

from functools import cached_property

import numpy as np

from ..arrays import Array
from ..formulas.unmeshable import SolidSplit, split_rows, with_plain_fillets
from ..meshing.solid import Solid
from ..sources.tables import SourceTables
from .catalog import Operation
from .compiling import compile_program
from .effective import active_operands, effective_operands
from .modifiers import WARP_AMOUNTS
from .operands import has_any, is_endless, take, with_ancestors, with_descendants
from .program import ShapeProgram


class CompiledShapes:
    """Holds the programs of a frame's expanded operands."""

    def __init__(self, operands: Array, sources: SourceTables) -> None:
        self._operands = operands
        self._sources = sources
        self._blockers: dict[tuple[int, int], ShapeProgram | None] = {}
        usable = active_operands(operands)
        is_volume = with_descendants(operands["look"] != 0, operands["depth"])
        self._solid_rows = usable & ~is_volume
        alive, self.stranded = effective_operands(operands, self._solid_rows)
        self.solid = compile_program(operands, alive, sources)
        self.volume = None
        if is_volume.any():
            alive, stranded = effective_operands(operands, usable & (is_volume | operands["is_group"]))
            self.volume = compile_program(operands, alive, sources)
            self.stranded = self.stranded | stranded

    @cached_property
    def stranded_owners(self) -> list[int]:
        """Returns the objects that cut, paint or morph with nothing before them."""
        return sorted(set(self._operands["owner"][self.stranded].tolist()))

    @cached_property
    def unwarped_owners(self) -> list[int]:
        """Returns the objects whose warps, melt and endless repeat are ignored, because they hold something endless."""
        rows = self._operands
        warped = np.flatnonzero(has_any(rows, (*WARP_AMOUNTS, "melt")) | rows["repeat_endless"].any(axis=1))
        if not warped.size:
            return []
        endless = warped[with_ancestors(is_endless(rows), rows["depth"])[warped]]
        return sorted(set(rows["owner"][endless].tolist()))

    def without(self, owners: list[int]) -> "CompiledShapes":
        """Returns the shapes without the outermost unions of these owners."""
        rows = take(self._operands, np.arange(len(self._operands)))
        rows["mute"] |= np.isin(rows["owner"], owners) & (rows["depth"] == 0) & (rows["operation"] == Operation.UNION)
        return CompiledShapes(rows, self._sources)

    def to_mesh(self) -> Solid | None:
        return Solid.of(self._operands, self._solid_rows, self._sources)

    @cached_property
    def split(self) -> SolidSplit | None:
        """Returns how a native render shares the solids with the layer, or None if it meshes them all."""
        rows = self._operands
        alive = effective_operands(rows, self._solid_rows)[0]
        if not (shares := split_rows(rows, alive, self._sources)):
            return None
        meshed, layered = (compile_program(rows, effective_operands(rows, own)[0], self._sources) for own in shares)
        whole = self.solid
        if rows["has_linked_color"].any():
            whole = compile_program(with_plain_fillets(rows, *shares), alive, self._sources)
        return SolidSplit(whole, shares[0], meshed, layered)

    def for_engine(self) -> Solid | None:
        """Returns the solids that a native render meshes."""
        return Solid.of(self._operands, self.split.meshed_rows, self._sources) if self.split else self.to_mesh()

    def blockers(self, bit: int, spared_bit: int = 0) -> ShapeProgram | None:
        """Returns the solid shapes of one linked collection, or all for 0, with their cuts.

        Spared ones are left out.
        """
        rows = self._operands
        if not bit and not (rows["links"] & spared_bit).any():
            return self.solid
        if (bit, spared_bit) not in self._blockers:
            linked = ((rows["links"] & bit != 0) | (not bit)) & (rows["links"] & spared_bit == 0)
            linked |= rows["is_group"] | with_descendants(rows["operation"] != Operation.UNION, rows["depth"])
            alive = effective_operands(rows, self._solid_rows & linked)[0]
            self._blockers[bit, spared_bit] = compile_program(rows, alive, self._sources)
        return self._blockers[bit, spared_bit]

    def matrices_of(self, owners: Array) -> Array:
        """Returns the world matrix of each owner's first operand."""
        known, firsts = np.unique(self._operands["owner"], return_index=True)
        return self._operands["matrix"][firsts[np.searchsorted(known, owners).clip(max=len(known) - 1)]]
