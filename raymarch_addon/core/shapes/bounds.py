"""Sizes that flow up from members to groups: boxes, blend widths and Lipschitz bounds."""

import numpy as np

from ..arrays import Array, determinants, lengths
from . import noise
from .catalog import PLANE, Operation
from .operands import levels
from .placement import SMALLEST_SCALE, Placement

WARP_CORE = 0.7  # the share of its warp radius that an operand fills; see `held_within` in groups.glsl


class Bounds:
    """Outside its box or its sphere, an operand's distance is at least the distance to that, divided by `slack`."""

    def __init__(self, operands: Array, parents: Array, placement: Placement) -> None:
        count = len(operands)
        is_group = operands["is_group"]
        self.endless = ~is_group & (operands["shape"] == PLANE)
        self.blend = operands["blend"] * operands["inherited_scale"]
        self.erosion = np.zeros(count)
        self.influence = operands["influence"].astype(float)
        self.deformation = np.zeros((count, 4))  # twist and bend per metre, noise height, noise frequency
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
            self._deform(operands, rows[is_group[rows]])
            self._fade(operands["operation"][rows], rows)
            if parents[rows[0]] >= 0:
                self._gather(rows, parents[rows])

    def _fade(self, operation: Array, rows: Array) -> None:
        """Caps the blend. A fading union or cut erodes its operand; the rest are mixed on the GPU."""
        bounded = ~self.endless[rows]
        self.blend[rows] = np.minimum(self.blend[rows], np.where(bounded, 4 * self.radius[rows], np.inf))
        eroded = rows[bounded & (operation <= Operation.SUBTRACT) & (self.influence[rows] < 1)]
        self.erosion[eroded] = (1 - self.influence[eroded]) * self._inner_radius[eroded]
        self.blend[eroded] *= self.influence[eroded]
        self.influence[eroded] = 1

    def _gather(self, rows: Array, parents: Array) -> None:
        groups, starts, sizes = np.unique(parents, return_index=True, return_counts=True)
        # However long a chain of blends is, it swells by no more than its widest. A lone member has none.
        widest = np.maximum.reduceat(self.blend[rows], starts)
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

    def _deform(self, operands: Array, groups: Array) -> None:
        rows = groups[(operands["twist"][groups] != 0) | (operands["bend"][groups] != 0)]
        rows = rows[~self.endless[rows]]
        if rows.size:
            matrices = operands["matrix"][rows]
            centre = self.centre[rows]
            height = 2 * np.maximum(lengths(matrices[:, :3, 2]), SMALLEST_SCALE)
            twist, bend = operands["twist"][rows] / height, operands["bend"][rows] / height / 2
            radius = self.outer_radius[rows] = self.outer_radius[rows] / WARP_CORE
            shear = np.abs(twist) * radius
            self.deformation[rows, 0], self.deformation[rows, 1] = twist, bend
            self.warp_radius[rows] = radius
            self.warp_stretch[rows] = (shear + np.hypot(shear, 2)) / 2 * (1 + np.abs(bend) * radius)
            # Both turn points about the centre, so the operand stays within this sphere.
            self.low[rows], self.high[rows] = centre - radius[:, None], centre + radius[:, None]
            self.slack[rows] = 1

        rows = groups[operands["noise"][groups] != 0]
        if rows.size:
            scale = np.maximum(np.cbrt(np.abs(determinants(operands["matrix"][rows]))), SMALLEST_SCALE)
            height = operands["noise"][rows] * scale / self.warp_stretch[rows]
            frequency = np.pi / (operands["noise_size"][rows] * scale)
            self.deformation[rows, 2], self.deformation[rows, 3] = height, frequency
            self.lipschitz[rows] = 1 + height * frequency * noise.LIPSCHITZ
            self.low[rows] -= (height * self.slack[rows])[:, None]
            self.high[rows] += (height * self.slack[rows])[:, None]
            self.outer_radius[rows] += height * self.slack[rows]
            self._inner_radius[rows] += height
            self.slack[rows] *= self.lipschitz[rows]
