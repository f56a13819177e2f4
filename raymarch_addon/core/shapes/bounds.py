"""Sizes that flow up from members to groups: boxes, blend widths and Lipschitz bounds."""

import numpy as np

from ..arrays import Array, axes_of, determinants, lengths
from . import noise
from .catalog import PLANE, Operation
from .operands import DEFORMATIONS, WARPS, has_any, levels
from .placement import SMALLEST_SCALE, Placement

WARP_CORE = 0.7  # the share of its warp radius that an operand fills; see `held_within` in groups.glsl
# Named as in a node. Twist and bend are per metre.
DEFORMATION = np.dtype(
    [(name, "f8") for name in ("twist", "bend", "taper", "taper_length", "noise_height", "noise_frequency", "folds")]
)


class Bounds:
    """Outside its box or its sphere, an operand's distance is at least the distance to that, divided by `slack`."""

    def __init__(self, operands: Array, parents: Array, placement: Placement) -> None:
        count = len(operands)
        is_group = operands["is_group"]
        self.endless = ~is_group & (operands["shape"] == PLANE)
        self.blend = operands["blend"] * operands["inherited_scale"]
        self.color_blend = operands["use_color_blend"] * operands["color_blend"] * operands["inherited_scale"]
        self.is_relief = operands["operation"] >= Operation.EMBOSS
        self.relief = self.is_relief * operands["relief"] * operands["inherited_scale"]
        self.swell = np.zeros(count)  # how far beyond its own surface it can change the result's
        self.erosion = np.zeros(count)
        self.influence = operands["influence"].astype(float)
        self.is_deformed = is_group & has_any(operands, ("folds", *DEFORMATIONS))
        self.deformation = np.zeros(count, DEFORMATION)
        self.warp_radius = np.zeros(count)
        self.warp_stretch = np.ones(count)
        self.lipschitz = np.ones(count)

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
                self._roughen(operands, deformed[operands["noise"][deformed] != 0])
                self._fold(operands, deformed[operands["folds"][deformed] != 0])
            self._fade(operands["operation"][rows], rows)
            if parents[rows[0]] >= 0:
                self._gather(rows, parents[rows])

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
        self.endless[groups] = np.logical_or.reduceat(self.endless[rows], starts)
        self._inner_radius[groups] = np.maximum.reduceat(self._inner_radius[rows], starts) + widest
        with np.errstate(invalid="ignore"):  # an endless member has no centre, and its group no radius
            centres = (self.low + self.high) / 2
            farthest = lengths(centres[rows] - centres[parents]) + self.radius[rows]
        self.radius[groups] = np.fmax.reduceat(np.nan_to_num(farthest), starts)

    def _warp(self, operands: Array, groups: Array) -> None:
        is_warped = has_any(operands, WARPS)[groups]
        rows = groups[is_warped & ~self.endless[groups]]
        # Noise and folds work on a plane, but a warp does not.
        self.is_deformed[groups] = has_any(operands, ("noise", "folds"))[groups]
        self.is_deformed[rows] = True
        axis = operands["deform_axis"][rows]
        height = 2 * np.maximum(lengths(operands["matrix"][rows, :3, axis]), SMALLEST_SCALE)
        twist, bend = operands["twist"][rows] / height, operands["bend"][rows] / height / 2
        half_size = operands["half_size"][rows, axis]
        taper, length = operands["taper_factor"][rows], height * np.where(half_size > 0, half_size, 1)
        for name, values in (("twist", twist), ("bend", bend), ("taper", taper), ("taper_length", length)):
            self.deformation[name][rows] = values

        radius = self.warp_radius[rows] = self.outer_radius[rows] = self.outer_radius[rows] / WARP_CORE
        widening = 1 / (1 - np.abs(taper))
        self.warp_stretch[rows] = (
            _stretch(1, np.abs(twist) * radius)
            * (1 + np.abs(bend) * radius)
            * _stretch(widening, WARP_CORE * radius * widening * np.abs(taper) / length)
        )
        # None of them moves a point away from the centre, so the operand stays within this sphere.
        self.low[rows], self.high[rows] = self.centre[rows] - radius[:, None], self.centre[rows] + radius[:, None]
        self.slack[rows] = 1

    def _roughen(self, operands: Array, rows: Array) -> None:
        scale = np.maximum(np.cbrt(np.abs(determinants(operands["matrix"][rows]))), SMALLEST_SCALE)
        height = operands["noise"][rows] * scale / self.warp_stretch[rows]
        frequency = np.pi / (operands["noise_size"][rows] * scale)
        self.deformation["noise_height"][rows], self.deformation["noise_frequency"][rows] = height, frequency
        self.lipschitz[rows] = 1 + height * frequency * noise.LIPSCHITZ
        self.low[rows] -= (height * self.slack[rows])[:, None]
        self.high[rows] += (height * self.slack[rows])[:, None]
        self.outer_radius[rows] += height * self.slack[rows]
        self._inner_radius[rows] += height
        self.slack[rows] *= self.lipschitz[rows]

    def _fold(self, operands: Array, rows: Array) -> None:
        """The box grows to hold its mirror images."""
        self.deformation["folds"][rows] = operands["folds"][rows]
        rows = rows[self.low[rows, 0] < np.inf]
        for axis, normals in enumerate(axes_of(operands["matrix"][rows]).swapaxes(0, 1)):
            mirrors = np.eye(3) - 2 * (operands["folds"][rows, None, None] >> axis & 1) * _outer(normals)
            low, high, centre = self.low[rows], self.high[rows], self.centre[rows]
            middle = centre + np.einsum("nij,nj->ni", mirrors, (low + high) / 2 - centre)
            reach = np.einsum("nij,nj->ni", np.abs(mirrors), (high - low) / 2)
            self.low[rows], self.high[rows] = np.minimum(low, middle - reach), np.maximum(high, middle + reach)


def _stretch(widening: Array | float, shear: Array) -> Array:
    """The most that the matrix ((widening, shear), (0, 1)) lengthens a vector."""
    return (np.hypot(widening + 1, shear) + np.hypot(widening - 1, shear)) / 2


def _outer(vectors: Array) -> Array:
    return vectors[:, :, None] * vectors[:, None]
