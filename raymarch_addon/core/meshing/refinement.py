"""Decides which cells of the octree must split, so that faces go where the curvature is.

Sizes are in pixels: the width of the smallest detail that matters at a place.

A cell is judged by a grid of probes, which start alternately above and below the surface and drop onto it. Each
lands on whatever is nearest, so a groove or a droplet that lies between the probes still draws one to itself.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..arrays import Array, frames_along, lengths
from .field import STENCIL, DistanceField, heights_and_normals, projected
from .planes import nearest_to_planes

CELL_RADIUS = np.sqrt(3) / 2  # of a cell with sides of 1
_SMALLEST = 1.99  # cells below this split only where the solid is thin
_THINNEST = 0.7
_PAINTED = 6  # cells on the border of a paint split down to this, whether or not a probe finds it
_LARGE_CREASE, _LARGE = 3, 12  # cells above these get denser grids of probes
_LARGEST = 64
_TOLERANCE = 0.25
_NORMAL_ERROR = 0.03  # the second difference across a cell at which reflections begin to wobble
_VALUE_ERROR = 0.04
_SHARPEST_CREASE = -0.4  # the cosine between two normals; thinner wedges fall between a cell's corners
_PROBE_REACH = 0.55  # of a cell's side
_BLOCK = np.indices((3, 3, 3)).reshape(3, -1).T - 1
_BATCH = 10_000  # cells


@dataclass(frozen=True)
class Refinement:
    field: DistanceField
    pixels_at: Callable[[Array, float], Array]  # the least pixel size within a radius of each point
    crease_size: float  # cells on a crease, or where the curvature jumps, are smaller than this
    values_at: Callable[[Array], Array] | None = None  # rows of what the faces interpolate, such as colour
    value_step: float = 0.25  # the most that such a value may change from a cell's middle to its rim
    paint: Callable[[Array], Array] | None = None  # distances to the regions that change only those values

    def must_split(self, centres: Array, side: float) -> Array:
        pixels = self.pixels_at(centres, CELL_RADIUS * side)
        splits = side > _LARGEST * pixels
        if self.paint:
            rows = np.flatnonzero(~splits & (side > _PAINTED * pixels))
            splits[rows] = np.abs(self.paint(centres[rows])) < CELL_RADIUS * side
        is_creased = np.zeros(len(centres), bool)

        def judge(candidates: Array, starts_of: Callable[[Array, float], Array]) -> None:
            rows = np.flatnonzero(candidates & ~splits)
            for start in range(0, len(rows), _BATCH):
                batch = rows[start : start + _BATCH]
                splits[batch], is_creased[batch] = self._judge(starts_of(centres[batch], side), side, pixels[batch])

        # Few probes condemn most cells. Those that could still hide something get more.
        judge(side > _SMALLEST * pixels, partial(self._sheet, grid=3))
        judge(is_creased & (side > _LARGE_CREASE * pixels), _block)
        judge(side > _LARGE * pixels, partial(self._sheet, grid=7))
        rows = np.flatnonzero(~splits & (side > _THINNEST * pixels) & (side <= _SMALLEST * pixels))
        splits[rows] = self._is_thin(centres[rows], side)
        return splits

    def _is_thin(self, centres: Array, side: float) -> Array:
        """Says whether the solid could pass between a cell's corners, so that a wire or a sheet would get holes."""
        points, normals = projected(self.field, centres, STENCIL * side)
        return self.field.distances(points - normals * np.float32(2 * CELL_RADIUS * side)) > 0

    def _judge(self, starts: Array, side: float, pixels: Array) -> tuple[Array, Array]:
        """Returns which cells are too coarse, and which are not only because one vertex can hold their crease."""
        points, normals = self._dropped(starts, side)
        middle = len(starts) // 2
        offsets = points - points[:, middle, None]
        tolerance = _TOLERANCE * pixels
        # The vertices stand half way between the surface and its tangent planes, which halves the sag.
        sag = np.abs(_dots(offsets, normals - normals[:, middle, None])).max(axis=0) / 4
        # On any arc this is zero. It measures steps.
        step = np.abs(_dots(offsets, normals + normals[:, middle, None])).max(axis=0) / 2
        is_coarse = np.maximum(sag, step) > tolerance

        is_small = side < self.crease_size * pixels
        is_coarse |= ~is_small & (_second_differences(normals) > _NORMAL_ERROR)
        is_creased = is_coarse & is_small
        rows = np.flatnonzero(is_creased)
        is_coarse[rows] = ~self._is_crease(points[..., rows], normals[..., rows], side, tolerance[rows])

        if self.values_at and (rows := np.flatnonzero(~is_coarse)).size:
            values = self.values_at(points[..., rows].reshape(3, -1).T).T.reshape(-1, len(starts), len(rows))
            is_steep = np.abs(values - values[:, middle, None]).max(axis=(0, 1)) > self.value_step
            is_coarse[rows] = is_steep | (_second_differences(values) > _VALUE_ERROR)
        return is_coarse, is_creased

    def _sheet(self, centres: Array, side: float, grid: int) -> Array:
        """Returns starting points by probe and cell: a chequerboard above and below the surface."""
        heights, normals = heights_and_normals(self.field, centres, STENCIL * side)
        across, along, up = frames_along(normals).astype("f4").transpose(2, 0, 1)
        steps = np.linspace(-_PROBE_REACH * side, _PROBE_REACH * side, grid, dtype="f4")
        starts = (centres + steps[:, None, None, None] * across + steps[:, None, None] * along).reshape(grid**2, -1, 3)
        # From half a cell beyond both the surface and the centre.
        starts[0::2] += up * (np.maximum(-heights, 0) + side / 2)[:, None]
        starts[1::2] -= up * (np.maximum(heights, 0) + side / 2)[:, None]
        return starts

    def _dropped(self, starts: Array, side: float) -> tuple[Array, Array]:
        """Returns points of the surface and their normals, by component, probe and cell."""
        points, _ = projected(self.field, starts.reshape(-1, 3), STENCIL * side)
        points, normals = projected(self.field, points, STENCIL * side)
        by_component = (3, *starts.shape[:2])
        return points.T.reshape(by_component).copy(), normals.T.reshape(by_component).copy()

    def _is_crease(self, points: Array, normals: Array, side: float, tolerance: Array) -> Array:
        """Says whether one point of the surface lies on all the tangent planes, as on an edge or a corner."""
        middle = points.mean(axis=1)
        heights = _dots(normals, points - middle[:, None])
        shift = nearest_to_planes(normals, heights, lambda values: values.mean(axis=0))
        misses = np.abs(_dots(normals, shift[:, None]) - heights).max(axis=0)
        outlier = _dots(normals, normals.mean(axis=1, keepdims=True)).argmin(axis=0)
        widest = _dots(normals, np.take_along_axis(normals, outlier[None, None], axis=1)).min(axis=0)
        is_crease = (lengths(shift.T) < side) & (widest > _SHARPEST_CREASE) & (misses < tolerance)

        # A probe that lands on an edge reports a plane that no face has. So the way to each must be surface too.
        rows = np.flatnonzero(is_crease)
        apex = (middle + shift)[:, None, rows]
        checks = np.concatenate([apex, (apex + points[..., rows]) / 2], axis=1)
        off_surface = np.abs(self.field.distances(checks.reshape(3, -1).T)).reshape(checks.shape[1:])
        is_crease[rows] = off_surface.max(axis=0) < tolerance[rows]
        return is_crease


def _block(centres: Array, side: float) -> Array:
    """Returns starting points throughout each cell.

    At a crease there is no one surface for a sheet of them to follow.
    """
    return centres + (_PROBE_REACH * side * _BLOCK[:, None]).astype("f4")


def _dots(first: Array, second: Array) -> Array:
    return first[0] * second[0] + first[1] * second[1] + first[2] * second[2]


def _second_differences(values: Array) -> Array:
    """Returns, for each cell, the most by which opposite probes fail to average to the middle one."""
    middle = values.shape[1] // 2
    return np.abs(values[:, :middle] + values[:, :middle:-1] - 2 * values[:, middle, None]).max(axis=(0, 1))
