"""Repeats an operand without end: a group folds space into one period, which holds the few copies that reach it.

The copies blend in the same order in every period, so there is no seam, however lopsided or overlapping they are.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Array, axes_of, box_corners, lengths, transformed
from .bounds import Bounds
from .catalog import CUTS, PLANE, SHAPE_NAMED, Operation
from .operands import ends_of, is_deforming, parents_of, take, with_descendants
from .placement import SMALLEST_SCALE, place

_MARGIN = 0.25  # of a period's half size: how far its cells may reach into the box of the bounded shapes

_NEVER_ADD = (*CUTS, Operation.INTERSECT, Operation.PAINT)
_SYMMETRIC = [SHAPE_NAMED[name].number for name in ("SPHERE", "BOX", "CYLINDER", "CAPSULE", "TORUS")]
_ROUNDING = 1e-4


class Period(NamedTuple):
    """Describes the part of space that repeats."""

    counts: Array  # of the copies that it needs along each axis
    matrix: Array  # maps the box from -0.5 to 0.5 onto it. On a bounded axis it just holds the copies
    copy_box: Array  # there, the centre and the half size of one copy with its blends


class SharedPeriod(NamedTuple):
    """Describes the one period that stands for all that lies beyond the bounded shapes."""

    lattice: np.void  # the operand that folds space
    nodes: Array  # those of the program, about the period's centre
    has_gaps: bool

    @property
    def half_side(self) -> float:
        """Returns that of an upright cube round it."""
        return float(np.abs(self.lattice["matrix"][:3, :3]).sum(axis=1).max()) / 2

    @property
    def margin(self) -> float:
        return _MARGIN * self.half_side

    @property
    def steps(self) -> Array:
        """Returns columns that lead from one period to the next, and are zero along the axes that do not repeat."""
        return self.lattice["matrix"][:3, :3] * _repeating_axes(self.lattice)

    def whole_periods_in(self, offset: Array, spare: float) -> Array:
        """Returns a step of whole periods along the offset, which leaves at least `spare` of it."""
        periods = np.linalg.solve(self.lattice["matrix"][:3, :3], offset)
        share = max(1 - spare / max(float(lengths(self.steps @ periods)), 1e-30), 0)
        return self.steps @ np.trunc(share * periods)


def endless_axes_of(operand: np.void) -> Array:
    """Marks the axes along which it repeats without end. Copies in one place are no repeat."""
    matrix = operand["matrix"]
    has_volume = abs(np.linalg.det(matrix)) > SMALLEST_SCALE**3
    return operand["repeat_endless"] & (operand["repeat_offset"] != 0) & has_volume


def _repeating_axes(lattice: np.void) -> Array:
    """Marks the axes along which a group folds space."""
    return lattice["endless_axes"] >> np.arange(3) & 1 != 0


def period_of(rows: Array, operand: np.void) -> Period:
    """Returns the period of an operand's expanded rows, with the first copy where they are."""
    is_endless, spacing, matrix = endless_axes_of(operand), operand["repeat_offset"].astype(float), operand["matrix"]
    low, high, blend = _box_and_blend(rows, matrix)
    period = np.where(is_endless, np.abs(spacing), 1)
    # A copy counts if it can be the nearest, or is near enough to blend.
    reach = np.maximum(4 * blend / period, 1)
    counts = np.ceil((high - low) / period + reach - _ROUNDING)
    if len(rows) == 1 and rows["shape"][0] in _SYMMETRIC:
        # No other copy is nearer than a period's own.
        counts[(blend == 0) | (high - low + 2 * blend < period)] = 1
    counts = np.where(is_endless, counts.clip(1, 1e6), operand["repeat_count"]).astype(int)

    span = (counts - 1) * spacing
    box = np.diag([*np.where(is_endless, period, high - low + np.abs(span) + 2 * blend), 1])
    box[:3, 3] = (low + high + span) / 2
    copy_box = (counts - 1) / 2 % 1 * is_endless, np.where(is_endless, ((high - low) / 2 + blend) / period, 0.5)
    return Period(counts, matrix @ box, np.array(copy_box))


def _box_and_blend(rows: Array, matrix: Array) -> tuple[Array, Array, Array]:
    """Returns the box of all that the rows add, and how far a copy's blend reaches along each axis, in this space."""
    turn = np.eye(4)
    turn[:3, :3] = axes_of(matrix)
    rows = take(rows, np.arange(len(rows)))
    rows["depth"] -= rows["depth"][0]
    rows["operation"][0], rows["influence"][0], rows["matrix"] = Operation.UNION, 1, turn @ rows["matrix"]
    rows = take(rows, ~with_descendants(np.isin(rows["operation"], _NEVER_ADD), rows["depth"]))
    bounds = Bounds(rows, parents_of(rows["depth"]), place(rows))
    to_own = np.linalg.inv(turn @ matrix)
    corners = box_corners(*np.nan_to_num([bounds.low[0], bounds.high[0]], posinf=0, neginf=0))
    corners = transformed(to_own, corners)
    blend = max(bounds.blend[0], bounds.color_blend[0]) * bounds.slack[0] * lengths(to_own[:3, :3])
    return corners.min(axis=0), corners.max(axis=0), blend


def shared_lattice(operands: Array, is_outside: Array) -> int | None:
    """Returns a lattice's row if all the marked operands repeat with it, so that one period stands for them."""
    lattices = np.flatnonzero((operands["endless_axes"] != 0) & is_outside)
    if not lattices.size:
        return None
    first = operands[lattices[0]]
    is_endless = _repeating_axes(first)
    steps = first["matrix"][:3, :3][:, is_endless]
    tolerance = _ROUNDING / 100 * lengths(steps.T).min()
    if (operands["endless_axes"][lattices] != first["endless_axes"]).any():
        return None
    if np.abs(operands["matrix"][lattices, :3, :3][..., is_endless] - steps).max() > tolerance:
        return None
    others = take(operands, is_outside & ~with_descendants(operands["endless_axes"] != 0, operands["depth"]))
    planes = others["matrix"][~others["is_group"], :3, :3]
    if is_deforming(others).any() or (others["shape"][~others["is_group"]] != PLANE).any():
        return None
    normals = np.cross(planes[:, :, 0], planes[:, :, 1])
    return int(lattices[0]) if (np.abs(normals @ steps) <= tolerance * lengths(normals)[:, None]).all() else None


def has_gaps(operands: Array, is_outside: Array, lattice: int) -> bool:
    """Says whether the marked operands leave the space between the boxes of a lattice's copies empty."""
    rows, half_size = np.flatnonzero(is_outside), operands["copy_box"][lattice, 1]
    is_alone = lattice <= rows.min() and rows.max() < ends_of(operands["depth"])[lattice]
    return bool(is_alone and half_size.max() <= 0.5 and half_size.min() < 0.5)
