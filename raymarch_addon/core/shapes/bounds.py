"""Works out the boxes, blend widths and Lipschitz bounds, which flow up from members to groups."""

import numpy as np

from ..arrays import Array, axes_of, determinants, lengths
from .catalog import Operation
from .melting import MeltPart, melt_detail, melt_margin, melt_stretch
from .modifiers import DISPLACEMENTS, MODIFIERS, WARP_AMOUNTS, WARP_CORE, WARPS, Dimensions
from .operands import MELT_VALUES, has_any, is_deforming, is_endless, levels, take
from .placement import SMALLEST_SCALE, Placement

# These are named as in a node.
_MODIFIER_FIELDS = [name for modifier in MODIFIERS for name in modifier.node_fields]
DEFORMATION = np.dtype(
    [(name, "f8") for name in (*_MODIFIER_FIELDS, "folds", "endless_axes", "melt_part", *MELT_VALUES)]
)
_UNCLAMPED = 1e15  # the warp radius of a warp that is no steeper far away
_DISPLACEMENT_AMOUNTS = [displacement.amount for displacement in DISPLACEMENTS]


class Bounds:
    """Holds each operand's bounds.

    Outside its box or its sphere, an operand's distance is at least the distance to that, divided by `slack`.
    """

    def __init__(self, operands: Array, parents: Array, placement: Placement) -> None:
        count = len(operands)
        is_group = operands["is_group"]
        self.endless = is_endless(operands)
        self.blend = operands["blend"] * operands["inherited_scale"]
        self.color_blend = operands["use_color_blend"] * operands["color_blend"] * operands["inherited_scale"]
        self.is_relief = operands["operation"] >= Operation.EMBOSS
        self.relief = self.is_relief * operands["relief"] * operands["inherited_scale"]
        self.swell = np.zeros(count)  # how far beyond its own surface it can change the result's
        self.erosion = np.zeros(count)
        self.influence = operands["influence"].astype(float)
        self.is_deformed = is_deforming(operands)
        self.deformation = np.zeros(count, DEFORMATION)
        self.deformation["endless_axes"] = operands["endless_axes"]
        self.warp_radius = np.zeros(count)
        self.warp_stretch = np.ones(count)
        self.lipschitz = np.ones(count)
        self._finest_feature = np.full(count, np.inf)

        boxless = (is_group | self.endless)[:, None]
        self.low = np.where(boxless, np.inf, placement.centre - placement.reach)
        self.high = np.where(boxless, -np.inf, placement.centre + placement.reach)
        self.radius = np.where(is_group, 0, placement.radius)
        self.centre = placement.centre
        self.outer_radius = self.radius.copy()  # about `centre`; unlike `radius`, it holds the blends and the noise too
        self.slack = np.where(is_group | self.endless, 1, placement.slack)
        self._inner_radius = np.where(is_group, 0, placement.inner_radius)

        for rows in levels(operands["depth"], deepest_first=True):
            if (deformed := rows[self.is_deformed[rows]]).size:
                self._warp(operands, deformed)
                self._displace(operands, deformed[has_any(operands, _DISPLACEMENT_AMOUNTS)[deformed]])
                self._fold(operands, deformed[operands["folds"][deformed] != 0])
                if (melting := deformed[operands["melt_part"][deformed] != 0]).size:
                    self._melt(operands, melting)
            self._fade(operands["operation"][rows], rows)
            if parents[rows[0]] >= 0:
                self._gather(rows, parents[rows])

    @property
    def detail(self) -> Array:
        """Returns the size of what each operand shapes. Cells much smaller than that prune it no better."""
        return np.where(self.endless, 1e30, np.minimum(self.radius + self.blend, self._finest_feature))

    def _fade(self, operation: Array, rows: Array) -> None:
        """Caps the widths. A fading union or cut erodes its operand, and a relief flattens. The GPU mixes the rest."""
        bounded = ~self.endless[rows]
        cap = np.where(bounded, 4 * self.radius[rows], np.inf)
        is_eroded = bounded & (operation <= Operation.SUBTRACT)
        share = np.where(is_eroded | self.is_relief[rows], self.influence[rows], 1)
        for widths in (self.blend, self.color_blend, self.relief):
            widths[rows] = np.minimum(widths[rows], cap) * share
        self.erosion[rows] = is_eroded * (1 - share) * self._inner_radius[rows]
        self.influence[rows[share < 1]] = 1

        self.swell[rows] = self.blend[rows]
        reliefs = rows[self.is_relief[rows]]
        # A blend wider than the relief would deepen it.
        self.blend[reliefs] = np.minimum(self.blend[reliefs], self.relief[reliefs])
        self.swell[reliefs] = self.relief[reliefs] + 2 * self.blend[reliefs]

    def _gather(self, rows: Array, parents: Array) -> None:
        groups, starts, sizes = np.unique(parents, return_index=True, return_counts=True)
        # However long a chain of blends is, it swells by no more than its widest. A lone member has none.
        widest = np.maximum.reduceat(self.swell[rows], starts)
        swell = (np.repeat(widest * (sizes > 1), sizes) * self.slack[rows])[:, None]
        reach = lengths(self.centre[rows] - self.centre[parents]) + self.outer_radius[rows] + swell[:, 0]
        self.outer_radius[groups] = np.maximum.reduceat(reach, starts)
        self.low[groups] = np.minimum.reduceat(self.low[rows] - swell, starts)
        self.high[groups] = np.maximum.reduceat(self.high[rows] + swell, starts)
        self.slack[groups] = np.maximum.reduceat(self.slack[rows], starts)
        self.endless[groups] |= np.logical_or.reduceat(self.endless[rows], starts)
        self._inner_radius[groups] = np.maximum.reduceat(self._inner_radius[rows], starts) + widest
        with np.errstate(invalid="ignore"):  # an endless member has no centre, and its group no radius
            centres = (self.low + self.high) / 2
            farthest = lengths(centres[rows] - centres[parents]) + self.radius[rows]
        self.radius[groups] = np.fmax.reduceat(np.nan_to_num(farthest), starts)

    def _warp(self, operands: Array, groups: Array) -> None:
        is_warped = has_any(operands, WARP_AMOUNTS)[groups]
        rows = groups[is_warped & ~self.endless[groups]]
        # Displacements and folds work on a plane, but a warp does not.
        self.is_deformed[groups[is_warped]] = has_any(operands, _DISPLACEMENT_AMOUNTS)[groups[is_warped]]
        self.is_deformed[rows] = True
        settings, nodes = take(operands, rows), self.deformation[rows]
        size, filled = _dimensions(settings), self.outer_radius[rows]
        for warp in WARPS:
            for name, formula in warp.parameters.items():
                nodes[name] = formula(settings, size)
            filled = filled + np.where(settings[warp.amount] != 0, warp.growth(nodes, filled), 0)
        self.deformation[rows] = nodes

        radius = self.warp_radius[rows] = self.outer_radius[rows] = filled / WARP_CORE
        reached = radius
        for warp in reversed(WARPS):  # The GPU undoes them in this order, each from where the last left the point.
            is_on = settings[warp.amount] != 0
            self.warp_stretch[rows] *= np.where(is_on, warp.lipschitz(nodes, reached), 1)
            reached = reached + np.where(is_on, warp.growth(nodes, reached), 0)
        self.low[rows], self.high[rows] = self.centre[rows] - radius[:, None], self.centre[rows] + radius[:, None]
        self.slack[rows] = 1

    def _displace(self, operands: Array, rows: Array) -> None:
        settings, nodes = take(operands, rows), self.deformation[rows]
        size, total_height = _dimensions(settings), np.zeros(len(rows))
        for displacement in DISPLACEMENTS:
            for name, formula in displacement.parameters.items():
                nodes[name] = formula(settings, size)
            height = settings[displacement.amount] * size.scale / self.warp_stretch[rows]
            nodes[displacement.node_fields[0]] = height
            self.lipschitz[rows] += np.abs(height) * displacement.lipschitz(nodes)
            total_height += np.abs(height)
        self.deformation[rows] = nodes

        margin = total_height * self.slack[rows]
        self.low[rows] -= margin[:, None]
        self.high[rows] += margin[:, None]
        self.outer_radius[rows] += margin
        self._inner_radius[rows] += total_height
        self.slack[rows] *= self.lipschitz[rows]

    def _melt(self, operands: Array, rows: Array) -> None:
        for name in ("melt_part", *MELT_VALUES):
            self.deformation[name][rows] = operands[name][rows]
        nodes = self.deformation[rows]
        margin = melt_margin(nodes, self.slack[rows])
        self.low[rows] -= margin[:, None]
        self.high[rows] += margin[:, None]
        self.outer_radius[rows] += margin
        self._inner_radius[rows] += nodes["melt_offset"]
        self._finest_feature[rows] = melt_detail(nodes)
        self.warp_radius[rows], self.warp_stretch[rows] = _UNCLAMPED, melt_stretch(nodes)
        self.slack[rows] *= self.warp_stretch[rows]
        # Nothing lies under the floor, or above the puddle. An upright box can use that.
        is_upright = operands["matrix"][rows, 2, 2] > 1 - 1e-9
        floor, part = self.centre[rows, 2], nodes["melt_part"]
        self.low[rows, 2] = np.where(is_upright & (part == MeltPart.WHOLE), floor, self.low[rows, 2])
        is_level = is_upright & (part == MeltPart.PUDDLE)
        self.high[rows, 2] = np.where(is_level, floor + 2 * nodes["melt_radius"], self.high[rows, 2])
        self.slack[rows] *= np.where(part == MeltPart.WHOLE, np.sqrt(2), 1)

    def _fold(self, operands: Array, rows: Array) -> None:
        """Grows each box to hold its mirror images."""
        self.deformation["folds"][rows] = operands["folds"][rows]
        rows = rows[self.low[rows, 0] < np.inf]
        for axis, normals in enumerate(axes_of(operands["matrix"][rows]).swapaxes(0, 1)):
            mirrors = np.eye(3) - 2 * (operands["folds"][rows, None, None] >> axis & 1) * _outer(normals)
            low, high, centre = self.low[rows], self.high[rows], self.centre[rows]
            middle = centre + np.einsum("nij,nj->ni", mirrors, (low + high) / 2 - centre)
            reach = np.einsum("nij,nj->ni", np.abs(mirrors), (high - low) / 2)
            self.low[rows], self.high[rows] = np.minimum(low, middle - reach), np.maximum(high, middle + reach)


def _dimensions(operands: Array) -> Dimensions:
    rows, axis = np.arange(len(operands)), operands["deform_axis"]
    scale = np.maximum(np.cbrt(np.abs(determinants(operands["matrix"]))), SMALLEST_SCALE)
    length = 2 * np.maximum(lengths(operands["matrix"][rows, :3, axis]), SMALLEST_SCALE)
    half_size = operands["half_size"][rows, axis]
    return Dimensions(scale, length, length * np.where(half_size > 0, half_size, 1))


def _outer(vectors: Array) -> Array:
    return vectors[:, :, None] * vectors[:, None]
