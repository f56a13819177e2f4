"""Rewrites modifiers and tubes as plain groups of plain shapes.

Mirrors and repeats become real copies. Folding space instead would tear the field wherever a copy is
lopsided or overlaps the next, and pruning makes copies as cheap as a fold.
"""

import itertools
from collections.abc import Sequence
from math import prod

import numpy as np

from ..arrays import Array, determinants, frames_along, lengths, transformed, translation
from ..problems import LimitError
from .catalog import CAPSULE, TUBE, WITH_SOURCE, Operation
from .curves import Curve
from .operands import MAX_SHAPES, ends_of, joined, plain_group, take

_JOINING = ("operation", "blend", "blend_type", "influence")
_DEFORMING = ("twist", "bend", "noise")


def check_count(shapes: int | np.integer) -> None:
    if shapes > MAX_SHAPES:
        raise LimitError(f"there are {shapes:,} shapes with copies and instances; the limit is {MAX_SHAPES:,}")


def expand(operands: Array, curves: Sequence[Curve]) -> tuple[Array, Array]:
    """The rewritten operands, and the table of outlines that extrusions point into."""
    expansion = _Expansion(operands, curves)
    expanded = expansion.siblings(0, len(operands), np.eye(4)) if expansion.special.size else operands
    check_count(np.count_nonzero(~expanded["is_group"]))
    return expanded, np.concatenate(expansion.outlines)


class _Expansion:
    def __init__(self, operands: Array, curves: Sequence[Curve]) -> None:
        self._operands = operands
        self._curves = curves
        self._addresses: dict[int, int] = {}
        self.outlines = [np.zeros((1, 4), "f4")]
        self._copied = (operands["radial_count"] > 1) | _any(operands["mirror"] | (operands["repeat_count"] > 1))
        self._deformed = ~operands["is_group"] & _any(np.transpose([operands[name] != 0 for name in _DEFORMING]))
        self._curved = ~operands["is_group"] & np.isin(operands["shape"], WITH_SOURCE)
        self.special = np.flatnonzero(self._copied | self._deformed | self._curved)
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
        check_count(np.count_nonzero(~rows["is_group"]))
        return rows

    def _operand(self, row: int, group_matrix: Array) -> Array:
        head = self._operands[row : row + 1].copy()
        matrix = self._operands["matrix"][row]
        if head["is_group"][0]:
            rows = joined([head, self.siblings(row + 1, self._ends[row], matrix)])
            group_matrix = matrix
        elif head["shape"][0] > TUBE:
            return head[:0]
        elif self._curved[row]:
            rows = self._tube(head) if head["shape"][0] == TUBE else self._extrusion(head)
        else:
            rows = head
        if self._deformed[row] and not rows["is_group"][0]:
            rows = _grouped(rows, moved=(*_DEFORMING, "noise_size"))
        return _copies(rows, self._operands[row], group_matrix) if self._copied[row] else rows

    def _extrusion(self, head: Array) -> Array:
        index = int(head["outline"][0])
        curve = self._curves[index]
        if index not in self._addresses:
            self._addresses[index] = sum(map(len, self.outlines))
            self.outlines.append(curve.outline_table)
        head["outline"] = self._addresses[index]
        head["half_size"][0, :2] = curve.half_size[:2]
        head["matrix"] = head["matrix"] @ translation(curve.centre)
        return head

    def _tube(self, head: Array) -> Array:
        points = transformed(head["matrix"][0], self._curves[head["outline"][0]].segments)
        radius = head["thickness"][0] * np.cbrt(abs(determinants(head["matrix"])[0]))
        spans = points[:, 1] - points[:, 0]
        length = lengths(spans)
        sizes = np.stack(np.broadcast_arrays(2 * radius, 2 * radius, length / 2 + radius), axis=1)
        links = take(head, np.zeros(len(points), int))
        links["shape"] = CAPSULE
        links["matrix"][:, :3, :3] = frames_along(spans / np.maximum(length, 1e-30)[:, None]) * sizes[:, None]
        links["matrix"][:, :3, 3] = points.mean(axis=1)
        rows = _grouped(links, moved=(*_DEFORMING, "noise_size", "shell"))
        rows["matrix"][0] = head["matrix"][0]
        rows["blend"][1:] = 0
        return rows


def _any(columns: Array) -> Array:
    return columns[:, 0] | columns[:, 1] | columns[:, 2]


def _grouped(members: Array, moved: Sequence[str] = ()) -> Array:
    """A new group round the members, which joins the result as the first of them would have."""
    group = plain_group()
    for name in (*_JOINING, *moved, "matrix", "inherited_scale", "depth", "owner", "material", "look", "mute"):
        group[name] = members[name][0]
    rows = joined([group, members])
    outermost = np.flatnonzero(members["depth"] == members["depth"][0]) + 1
    rows["depth"][1:] += 1
    rows["operation"][outermost] = Operation.UNION
    rows["influence"][outermost] = 1
    for name in moved:
        rows[name][outermost] = 0
    return rows


def _copies(rows: Array, operand: np.void, pivot: Array) -> Array:
    """Repeats along the operand's own axes, then turns and mirrors about the pivot's."""
    counts, turns = operand["repeat_count"], int(operand["radial_count"])
    flips = list(itertools.product(*((1, -1) if mirrored else (1,) for mirrored in operand["mirror"])))
    check_count(int(np.count_nonzero(~rows["is_group"])) * prod(counts.tolist()) * turns * len(flips))

    shifts = np.tile(np.eye(4), (counts.prod(), 1, 1))
    steps = np.indices(counts).reshape(3, -1).T * operand["repeat_offset"]
    shifts[:, :3, 3] = steps @ operand["matrix"][:3, :3].T
    angles = np.arange(turns) * 2 * np.pi / turns
    spins = np.tile(np.eye(4), (turns, 1, 1))
    spins[:, 0, 0] = spins[:, 1, 1] = np.cos(angles)
    spins[:, 1, 0], spins[:, 0, 1] = np.sin(angles), -np.sin(angles)
    mirrors = np.array([np.diag([*flip, 1.0]) for flip in flips])
    about_pivot = pivot @ (mirrors[:, None] @ spins).reshape(-1, 4, 4) @ np.linalg.pinv(pivot)
    placements = (about_pivot[:, None] @ shifts).reshape(-1, 4, 4)

    copies = take(rows, np.tile(np.arange(len(rows)), len(placements)))
    copies["matrix"] = (placements[:, None] @ rows["matrix"]).reshape(-1, 4, 4)
    return _grouped(copies)
