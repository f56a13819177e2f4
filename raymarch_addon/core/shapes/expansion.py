"""Rewrites modifiers and sources as plain groups of plain shapes.

Mirrors and repeats become real copies. Folding space instead would tear the field wherever a copy is
lopsided or overlaps the next, and pruning makes copies as cheap as a fold. Only a bisecting mirror is one.
"""

import itertools
from collections.abc import Sequence
from math import prod

import numpy as np

from ..arrays import Array
from ..problems import LimitError
from ..sources.curves import FilledSource
from ..sources.following import follow_source
from ..sources.meshes import MeshSource
from ..sources.morphs import softness_of
from ..sources.tables import ShapeSource, SourceTables, SourceTablesBuilder
from .auto_blend import auto_blends
from .bulk import bulk_of
from .catalog import RIMMED, Operation
from .lattices import endless_axes_of, period_of
from .melting import melted
from .modifiers import AMOUNTS
from .operands import (
    MAX_SHAPES,
    ends_of,
    has_any,
    has_source,
    is_endless,
    joined,
    take,
    with_descendants,
    wrap_in_group,
)


def check_count(shapes: int, subject: str = "", *, owner: int | None = None) -> None:
    if shapes > MAX_SHAPES:
        message = f"there are {shapes:,} shapes with copies and instances; the limit is {MAX_SHAPES:,}"
        raise LimitError(message, subject, row=owner)


def _check_rows(rows: Array) -> None:
    if len(rows) > MAX_SHAPES:
        owners = rows["owner"][~rows["is_group"]]
        check_count(len(owners), owner=int(np.bincount(owners, minlength=1).argmax()))


def expand(operands: Array, sources: Sequence[ShapeSource]) -> tuple[Array, SourceTables]:
    """Returns the rewritten operands, and the tables that they point into."""
    operands = _move_kept_apart_last(_resolve_blends_and_rims(operands, sources))
    expansion = _Expansion(operands, sources)
    expanded = expansion.siblings(0, len(operands), np.eye(4)) if expansion.special.size else operands
    _check_rows(expanded)
    return expanded, expansion.tables.finish()


def _resolve_blends_and_rims(operands: Array, sources: Sequence[ShapeSource]) -> Array:
    """Returns the operands with automatic blends worked out, and a derived shape for each that has rounded rims."""
    is_automatic, has_rims = operands["use_auto_blend"], operands["use_rim_rounding"]
    if not (is_automatic | has_rims).any():
        return operands
    operands = take(operands, np.arange(len(operands)))
    if is_automatic.any():
        np.copyto(operands["blend"], auto_blends(operands, sources), where=is_automatic)
    for plain, rimmed in RIMMED.items():
        rows = np.flatnonzero(has_rims & (operands["shape"] == plain))
        operands["shape"][rows] = rimmed
        for name in ("top_rounding", "bottom_rounding"):
            operands[name][rows] *= operands["inherited_scale"][rows]
    return operands


def _move_kept_apart_last(operands: Array) -> Array:
    """Moves the unions that are kept apart to the end of their group, where they join with no blend."""
    is_apart = operands["keep_apart"] & (operands["operation"] == Operation.UNION)
    for level in sorted(set(operands["depth"][is_apart].tolist())):
        depth = operands["depth"]
        order = np.lexsort((with_descendants(is_apart & (depth == level), depth), np.cumsum(depth < level)))
        operands, is_apart = take(operands, order), is_apart[order]
    return operands


class _Expansion:
    def __init__(self, operands: Array, sources: Sequence[ShapeSource]) -> None:
        self._operands = operands
        self._sources = sources
        self._softness = softness_of(operands)
        self.tables = SourceTablesBuilder()
        repeats = operands["repeat_endless"] | (operands["repeat_count"] > 1)
        self._copied = (operands["radial_count"] > 1) | _any(operands["mirror"] | repeats)
        self._deformed = ~operands["is_group"] & has_any(operands, AMOUNTS)
        self._sourced = has_source(operands)
        self._apart = operands["keep_apart"] & (operands["operation"] == Operation.UNION)
        self._melting = operands["melt"] > 0
        self._measurable: dict[int, MeshSource | FilledSource] = {}
        self.special = np.flatnonzero(self._copied | self._deformed | self._sourced | self._apart | self._melting)
        self._ends = ends_of(operands["depth"]) if self.special.size else self.special

    def siblings(self, start: int, end: int, group_matrix: Array) -> Array:
        """Expands the rows of one group's members. Runs of ordinary rows pass through whole."""
        pieces = [self._operands[:0]]
        depth = self._operands["depth"]
        while start < end:
            ahead = self.special[np.searchsorted(self.special, start) :]
            if not ahead.size or ahead[0] >= end:
                pieces.append(self._operands[start:end])
                break
            sibling = start + int(np.flatnonzero(depth[start : ahead[0] + 1] == depth[start])[-1])
            pieces += [self._operands[start:sibling], self._operand(sibling, group_matrix)]
            start = self._ends[sibling]
        rows = joined(pieces)
        _check_rows(rows)
        return rows

    def _operand(self, row: int, group_matrix: Array) -> Array:
        head = self._operands[row : row + 1].copy()
        matrix = self._operands["matrix"][row]
        if head["is_group"][0]:
            rows = joined([head, self.siblings(row + 1, self._ends[row], matrix)])
            group_matrix = matrix
        elif self._sourced[row]:
            head["softness"] = self._softness[row]
            source = self._sources[head["outline"][0]]
            rows = follow_source(head, source, self.tables)
            if isinstance(source, MeshSource | FilledSource):
                self._measurable[rows["outline"][~rows["is_group"]][0]] = source
        else:
            rows = head
        if self._deformed[row] and not rows["is_group"][0]:
            rows = wrap_in_group(rows, moved=AMOUNTS)
        # Copies melt together, onto one floor. Endless ones have no lowest point, so each melts by itself.
        if self._operands["repeat_endless"][row].any():
            rows = _copies(self._melted(rows, row), self._operands[row], group_matrix)
        else:
            rows = self._melted(_copies(rows, self._operands[row], group_matrix) if self._copied[row] else rows, row)
        if self._apart[row]:  # only now, since its copies and points still blend with each other
            rows["blend"][0] = rows["color_blend"][0] = 0
        return rows

    def _melted(self, rows: Array, row: int) -> Array:
        bulk = bulk_of(rows, self._measurable) if self._melting[row] and not is_endless(rows).any() else None
        return melted(rows, float(self._operands["melt"][row]), bulk) if bulk else rows


def _any(columns: Array) -> Array:
    return columns[:, 0] | columns[:, 1] | columns[:, 2]


def _copies(rows: Array, operand: np.void, pivot: Array) -> Array:
    """Repeats along the operand's own axes, then turns and mirrors about the pivot's."""
    counts, turns = operand["repeat_count"], int(operand["radial_count"])
    bisected = operand["mirror"] & operand["mirror_bisect"]
    flips = list(itertools.product(*((1, -1) if mirrored else (1,) for mirrored in operand["mirror"] & ~bisected)))
    if rows["is_group"].all():
        return rows  # however many copies of nothing are asked for
    endless_axes = endless_axes_of(operand) @ (1, 2, 4)
    period = period_of(rows, operand) if endless_axes and not is_endless(rows).any() else None
    counts = period.counts if period else counts
    count = int(np.count_nonzero(~rows["is_group"])) * prod(counts.tolist()) * turns * len(flips)
    check_count(count, owner=int(operand["owner"]))

    shifts = np.tile(np.eye(4), (counts.prod(), 1, 1))
    steps = np.indices(counts.tolist()).reshape(3, -1).T * operand["repeat_offset"]
    shifts[:, :3, 3] = steps @ operand["matrix"][:3, :3].T
    angles = np.arange(turns) * 2 * np.pi / turns
    spins = np.tile(np.eye(4), (turns, 1, 1))
    spins[:, 0, 0] = spins[:, 1, 1] = np.cos(angles)
    spins[:, 1, 0], spins[:, 0, 1] = np.sin(angles), -np.sin(angles)
    mirrors = np.array([np.diag([*flip, 1.0]) for flip in flips])
    about_pivot = pivot @ (mirrors[:, None] @ spins).reshape(-1, 4, 4) @ np.linalg.pinv(pivot)
    if period:
        rows = _group_of_copies(rows, shifts)
        rows["endless_axes"][0], rows["matrix"][0], rows["copy_box"][0] = endless_axes, period.matrix, period.copy_box
        shifts = np.eye(4)
    copies = _group_of_copies(rows, (about_pivot[:, None] @ shifts).reshape(-1, 4, 4))
    if bisected.any():
        copies["folds"][0] = bisected @ (1, 2, 4)
        copies["matrix"][0] = pivot @ np.diag([*np.where(operand["mirror_flip"], -1, 1), 1])
    return copies


def _group_of_copies(rows: Array, placements: Array) -> Array:
    copies = take(rows, np.tile(np.arange(len(rows)), len(placements)))
    copies["matrix"] = (placements[:, None] @ rows["matrix"]).reshape(-1, 4, 4)
    return wrap_in_group(copies)
