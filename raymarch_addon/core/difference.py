"""Finds where two shape programs differ, so that a frame can keep the rest of the last one.

The field is made of minima and maxima. So an operand that lies beyond the reach of the blends from the result, both
before and after it changes, leaves the result as it was. Whatever this cannot prove to be local counts as a change of
everything.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .arrays import Array, lengths
from .shapes.catalog import Joint, Operation
from .shapes.entries import ENTRY_SHIFT, EntryFlag
from .shapes.program import ShapeProgram
from .texels import Layout, copy_table

# No surface changes outside the ball. A distance changes only where it is over that to the ball, divided by `slack`.
BALL = Layout("ball", "vec3 centre, float radius", "float slack")

# A field that is not named here may act anywhere. Name it once the bounds are known to hold all that it does.
_PLACEMENT = ("centre", "axis_x", "axis_y", "axis_z", "size_y", "size_z", "parameters", "rounding", "shape")
_JOINT = ("blend", "joint", "relief", "steps", "color_blend", "has_color_blend")
_RESHAPING = ("radius", "distance_scale", "shell", "erosion", "influence", "warp_stretch", "folds")
_MODIFIERS = ("twist", "bend", "noise_height", "noise_frequency", "taper", "taper_length")
_LOCAL_NODE_FIELDS = (*_PLACEMENT, *_JOINT, *_RESHAPING, *_MODIFIERS, "detail")
_LOCAL_MATERIAL_FIELDS = (
    *("color", "reflectivity", "roughness", "metallic", "emission", "density", "transmission", "ior"),
    *("selected", "links", "has_point_colors", "inherits_material"),
)

_MOST_CHANGED = 0.5  # of the nodes; with more, too little of the picture is left to repay the search
MOST_BALLS = 8
_MOST_PAIRS = 10_000  # of a ball and a point: so few are compared in less time than clustering takes
_GROWTH = 1.2
# Along a chain of blends, a change this many widths from the result moves it by under 1/200 of a width.
_VISIBLE_WIDTHS = 2
_STRUCTURE = -1 << ENTRY_SHIFT | (EntryFlag.OPEN | EntryFlag.CLOSE | EntryFlag.WRAPS).value


@dataclass(frozen=True, eq=False)
class Difference:
    """Holds balls round all that changed, both where it was and where it is. Centres are in world space."""

    centres: Array
    radii: Array
    slacks: Array

    @property
    def is_empty(self) -> bool:
        return not self.radii.size

    @cached_property
    def clusters(self) -> list[tuple[Array, float, float]]:
        """Returns the centre, radius and slack of one ball round all, and then of a few that fit more tightly."""
        groups = [np.arange(len(self.radii))]
        balls = [self._ball_round(groups[0])]
        whole = balls[0]
        while len(groups) < MOST_BALLS:
            excesses = [ball[1] - 1.25 * self.radii[rows].max() for ball, rows in zip(balls, groups, strict=True)]
            if max(excesses) <= 0:
                break
            index = int(np.argmax(excesses))
            rows = groups[index]
            along = self.centres[rows, np.ptp(self.centres[rows], axis=0).argmax()]
            is_lower = along < (along.min() + along.max()) / 2
            if not is_lower.any():
                break
            groups[index : index + 1] = halves = rows[is_lower], rows[~is_lower]
            balls[index : index + 1] = map(self._ball_round, halves)
        return [whole, *balls] if len(balls) > 1 else [whole]

    def _ball_round(self, rows: Array) -> tuple[Array, float, float]:
        centres, radii = self.centres[rows], self.radii[rows, None]
        middle = ((centres - radii).min(axis=0) + (centres + radii).max(axis=0)) / 2
        return middle, float((lengths(centres - middle) + radii[:, 0]).max()), float(self.slacks[rows].max())

    def table(self, origin: Array) -> Array:
        """Returns the clusters as rows of `BALL`, relative to a point."""
        table = BALL.zeros(len(self.clusters))
        centres, table["radius"], table["slack"] = zip(*self.clusters, strict=True)
        table["centre"] = np.subtract(centres, origin)
        return table

    def share_within(self, points: Array, distance: float) -> float:
        """Returns the share of the points at which something that changed may be nearer than this."""
        centres, radii, slacks = self.centres, self.radii, self.slacks
        if len(radii) * len(points) > _MOST_PAIRS:
            centres, radii, slacks = map(np.array, zip(*self.clusters[len(self.clusters) > 1 :], strict=True))
        return float((lengths(points - centres[:, None]) < (radii + slacks * distance)[:, None]).any(axis=0).mean())


NO_DIFFERENCE = Difference(np.zeros((0, 3)), np.zeros(0), np.zeros(0))


def difference(old: ShapeProgram, new: ShapeProgram, *, with_materials: bool) -> Difference | None:
    """Returns where they differ, or None if that may be anywhere."""
    if len(old.nodes) != len(new.nodes) or len(old.entries) != len(new.entries):
        return None
    is_moved = (old.bounds.centre != new.bounds.centre).any(axis=1)
    is_averaged = not np.isfinite(old.blend_reach + new.blend_reach)
    if is_moved.mean() > _MOST_CHANGED or is_averaged or not _have_same_structure(old, new):
        return None
    differs = _differing_fields(old.nodes, new.nodes)
    if _in_other_fields(differs, _LOCAL_NODE_FIELDS).any():
        return None
    differs["centre"], differs["detail"] = is_moved[:, None], 0
    # A group that is not deformed has no use for its own place.
    is_deformed = old.bounds.is_deformed | new.bounds.is_deformed
    is_plain_group = np.zeros(len(new.nodes) + 1, bool)
    is_plain_group[new.parents] = True
    for name in _PLACEMENT:
        differs[name][is_plain_group[:-1] & ~is_deformed] = 0
    is_changed = _words(differs).any(axis=1)
    if with_materials:
        differs = _differing_fields(old.materials, new.materials)
        if _in_other_fields(differs, _LOCAL_MATERIAL_FIELDS).any():
            return None
        is_changed |= _words(differs).any(axis=1)

    rows = _bounded_rows(old, new, np.flatnonzero(is_changed)) if is_changed.mean() <= _MOST_CHANGED else None
    if rows is None:
        return None
    balls = [np.concatenate(parts) for parts in zip(_balls_round(old, rows), _balls_round(new, rows), strict=True)]
    return Difference(*balls) if all(np.isfinite(values).all() for values in balls) else None


def in_space_of(base: ShapeProgram, program: ShapeProgram) -> ShapeProgram | None:
    """Returns the program with the origin and the bounds of an earlier one, or None if it has outgrown that one's cube.

    So all that was built for the earlier one's box, such as cells and shadow maps, still fits.
    """
    shift = program.origin - base.origin
    needed = np.abs(shift) + program.half_size - 1e-6 * base.half_size
    if needed.max() > base.half_size.max():
        return None
    # It grows in steps, since each one draws the shadow maps again.
    steps = np.ceil(np.log(np.maximum(needed / base.half_size, 1)) / np.log(_GROWTH))
    half_size = np.minimum(base.half_size * _GROWTH**steps, base.half_size.max())
    nodes = copy_table(program.nodes)
    nodes["centre"] = program.bounds.centre - base.origin

    def find_entry_bounds() -> Array:
        table = program.find_entry_bounds()
        table["centre"] += shift
        return table

    return replace(
        program,
        origin=base.origin,
        half_size=half_size,
        radius=program.radius + float(lengths(shift)),
        nodes=nodes,
        find_entry_bounds=find_entry_bounds,
        typical_size=base.typical_size,
    )


def with_room_to_move(program: ShapeProgram) -> ShapeProgram:
    """Returns the program in a larger box."""
    return replace(program, half_size=program.half_size * _GROWTH)


def _have_same_structure(old: ShapeProgram, new: ShapeProgram) -> bool:
    """Says whether they have the same operands in the same groups, and agree in all that is not in a node."""
    if old.has_strays or new.has_strays or ((old.entries.astype(int) ^ new.entries.astype(int)) & _STRUCTURE).any():
        return False
    return replace(new, origin=old.origin, nodes=old.nodes, entries=old.entries).geometry_key == old.geometry_key


def _words(table: Array) -> Array:
    return table.view("u4").reshape(len(table), -1)


def _differing_fields(old: Array, new: Array) -> Array:
    """Returns a table of the same layout, which is not zero where the two differ."""
    return (old.view("f4") != new.view("f4")).astype("f4").view(old.dtype)


def _in_other_fields(table: Array, names: tuple[str, ...]) -> Array:
    """Marks the rows in which any field but these is not zero."""
    marked = np.zeros(len(table), bool)
    for name in set(table.dtype.names or ()).difference(names):
        marked |= table[name].reshape(len(table), -1).any(axis=1)
    return marked


def _is_unknown(nodes: Array) -> Array:
    return _in_other_fields(nodes, (*_LOCAL_NODE_FIELDS, "operation"))


def _bounded_rows(old: ShapeProgram, new: ShapeProgram, changed: Array) -> Array | None:
    """Returns the nodes whose bounds hold all the effects of the changed ones, or None if there are no such.

    A group that deforms, hollows or erodes its members stands for them.
    """
    reshapes, is_unknown = np.zeros((2, len(new.nodes)), bool)
    for program in (old, new):
        nodes = program.nodes
        reshapes |= program.bounds.is_deformed | (nodes["shell"] != 0) | (nodes["erosion"] != 0)
        is_unknown |= _is_unknown(nodes)
    rows, ancestors = changed, changed
    while (is_inside := ancestors >= 0).any():
        if (is_unknown[ancestors] & is_inside).any():
            return None
        rows = np.where(is_inside & reshapes[ancestors], ancestors, rows)
        ancestors = np.where(is_inside, new.parents[ancestors], -1)
    return None if (old.bounds.endless[rows] | new.bounds.endless[rows]).any() else np.unique(rows)


def _balls_round(program: ShapeProgram, rows: Array) -> tuple[Array, Array, Array]:
    """Returns the centres, radii and slacks of balls that hold these nodes, and all that their blends can show."""
    bounds, nodes, operation = program.bounds, program.nodes, program.nodes["operation"]
    centres, radii, slacks = bounds.centre[rows], bounds.outer_radius[rows], bounds.slack[rows]
    if not rows.size or ((operation >= Operation.EMBOSS) | (nodes["joint"] == Joint.STAIRS)).any():
        return centres, radii + slacks * program.blend_reach, slacks  # these joints pass a change on whole

    # Only a node's own joint, its groups' and those of the later nodes nearby pass a change on.
    reaches = _VISIBLE_WIDTHS * np.maximum(nodes["blend"] * np.where(nodes["joint"], 3, 1), nodes["color_blend"])
    widest, middle = reaches.max(), centres.mean(axis=0)
    extent = (lengths(centres - middle) + radii + slacks * widest).max()
    gaps = lengths(bounds.centre - middle) - extent - bounds.outer_radius
    may_be_anywhere = bounds.endless | _is_unknown(nodes).any()
    nearby = reaches * ((gaps < bounds.slack * (widest + reaches)) | may_be_anywhere)
    margins = np.maximum.accumulate(nearby[::-1])[::-1][rows]
    is_cut = operation[rows] == Operation.SUBTRACT
    groups = program.parents[rows]
    while (is_inside := groups >= 0).any():
        margins = np.maximum(margins, reaches[groups] * is_inside)
        is_cut &= ~is_inside | (operation[groups] == Operation.UNION)
        groups = np.where(is_inside, program.parents[groups], -1)
    # From afar, a cut changes only the depths of a solid, which only other cuts bring to the surface.
    is_paint = operation[rows] == Operation.PAINT
    of_cuts = (nearby * ((operation == Operation.SUBTRACT) | (operation == Operation.INTERSECT))).max()
    margins = np.where(is_paint, reaches[rows], np.where(is_cut, of_cuts, margins))
    return centres, radii + slacks * margins, np.where(is_cut | is_paint, 1, slacks)
