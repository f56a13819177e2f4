"""Meshes a solid: evenly, to a budget of faces, or as finely as a camera can see."""

from collections.abc import Callable, Generator
from typing import Protocol

import numpy as np

from ..arrays import Array
from ..problems import LimitError
from ..shapes.catalog import CHANNELS
from ..shapes.program import ShapeProgram
from .contouring import contour
from .field import Clipped, DistanceField
from .footprint import PixelFootprint
from .octree import Region, TooManyCellsError, build_octree
from .polygons import Polygons
from .refinement import Refinement
from .solid import Solid
from .surface import SurfaceMesh, shaded

MAX_FACES = 8_000_000
_PIXELS_ACROSS = 640  # a mesh that is made for no camera suits a picture in which it is this wide
_CREASE_SIZE, _SEEN_CREASE_SIZE = 8.1, 6
_HORIZON = 12  # at least so many times the camera's clearance
_MOST_SEEN_CELLS = 5_000_000
_SURVEY_CELLS = 48  # along the longest side, in the search for the surface's true size
_CELLS_PER_FACE = 16  # at the most, where distances are poor bounds

Meshing = Generator[float, None, SurfaceMesh | None]


class ShapeSampler(DistanceField, Protocol):
    def materials(self, points: Array) -> Array:
        """Returns the blended `CHANNELS`, and the `node` with the largest share."""


class Mesher:
    def __init__(self, solid: Solid, sampler_of: Callable[[ShapeProgram], ShapeSampler], labels: Array) -> None:
        """Shapes whose `labels` differ will get different materials, so the faces must follow their borders."""
        self._solid = solid
        self._origin = solid.program.origin
        self._sampler_of = sampler_of
        self._sampler = sampler_of(solid.program)
        self._labels = labels
        shapes = solid.operands[~solid.operands["is_group"]]
        self._varying = [name for name in CHANNELS if (shapes[name] != shapes[name][0]).any()]
        if shapes["has_point_colors"].any() and "color" not in self._varying:
            self._varying.append("color")
        self._field: DistanceField = self._sampler
        self._low, self._high = -solid.program.half_size, solid.program.half_size
        self._end_ground_at(self._low, self._high)

    def uniform(self, voxel: float) -> Meshing:
        try:
            polygons = yield from contour(self._field, self._region(voxel), None, MAX_FACES)
        except TooManyCellsError as error:
            fitting = 1.5 * voxel * np.sqrt(error.excess)
            raise LimitError(
                f"a voxel size of {voxel:g} would exhaust memory; {fitting:.2g} or more would fit"
            ) from error
        return self._shaded(polygons)

    def within_budget(self, most_faces: int) -> Meshing:
        """Faces go where the curvature is. All detail gets coarser until they fit."""
        pixel = (yield from self._true_size()) / _PIXELS_ACROSS
        most_cells = min(MAX_FACES, _CELLS_PER_FACE * most_faces + _SURVEY_CELLS**3)
        paint = self._paint()
        while True:
            refinement = Refinement(
                self._field, _constant(pixel), _CREASE_SIZE, self._values_at(with_labels=False), paint=paint
            )
            try:
                polygons = yield from contour(self._field, self._region(pixel), refinement.must_split, most_cells)
                excess = len(polygons.faces) / most_faces if polygons else 0
            except TooManyCellsError as error:
                excess = 4 * error.excess
            if excess <= 1:
                return self._shaded(polygons)
            pixel *= 1.04 * excess**0.65

    def as_seen(self, footprint: PixelFootprint, color_step: float) -> Meshing:
        """Returns a mesh within a fraction of a pixel of the true surface.

        Endless ground reaches as far as the camera sees.
        """
        eye = np.array(footprint.eye)
        beyond_shapes = float(np.linalg.norm(eye - self._origin)) + self._solid.program.radius
        horizon = max(beyond_shapes, _HORIZON * footprint.nearest)
        self._end_ground_at(
            np.minimum(eye - footprint.farthest - self._origin, self._low),
            np.maximum(eye + footprint.farthest - self._origin, self._high),
        )
        coarseness, paint = 1.0, self._paint()

        def pixels_at(points: Array, radius: float) -> Array:
            return coarseness * footprint.pixels_at(points + self._origin, radius, horizon)

        refinement = Refinement(
            self._field, pixels_at, _SEEN_CREASE_SIZE, self._values_at(with_labels=True), color_step, paint
        )
        while True:
            try:
                return self._shaded(
                    (yield from contour(self._field, self._region(1.0), refinement.must_split, _MOST_SEEN_CELLS))
                )
            except TooManyCellsError as error:
                coarseness *= 1.5 * np.sqrt(error.excess)

    def _end_ground_at(self, low: Array, high: Array) -> None:
        if self._solid.program.is_endless:
            self._low, self._high = low, high
            self._field = Clipped(self._sampler, low, high)

    def _region(self, unit: float) -> Region:
        return Region(self._origin, self._low, self._high, unit)

    def _true_size(self) -> Generator[float, None, float]:
        """Returns the surface's longest side. The program's box also holds the cutters, which may be far larger."""
        size = float((self._high - self._low).max())
        region = self._region(size / _SURVEY_CELLS)
        while octree := (yield from build_octree(self._field, region, None, MAX_FACES)):
            low, high = octree.low_corners.min(axis=0), octree.low_corners.max(axis=0) + region.unit
            previous, size = size, min(size, float((high - low).max()))
            if size > previous / 2:
                break
            region = Region(self._origin, low, high, size / _SURVEY_CELLS)
        return size

    def _values_at(self, *, with_labels: bool) -> Callable[[Array], Array] | None:
        """Returns what the faces interpolate, on scales on which equal steps look alike."""
        with_labels &= bool(np.ptp(self._labels))
        brightest = max(float(self._solid.operands["emission"].max()), 1)

        def values_at(points: Array) -> Array:
            materials = self._sampler.materials(points)
            columns = [materials[name] / (brightest if name == "emission" else 1) for name in self._varying]
            if with_labels:
                columns.append(self._labels[self._solid.rows_of(materials)])
            return np.column_stack(columns)

        return values_at if self._varying or with_labels else None

    def _paint(self) -> Callable[[Array], Array] | None:
        paints = self._solid.paints()
        if not paints:
            return None
        sampler = self._sampler_of(paints.program)
        return lambda points: sampler.distances(points + (self._origin - paints.program.origin))

    def _shaded(self, polygons: Polygons | None) -> SurfaceMesh | None:
        def materials_at(points: Array) -> Array:
            materials = self._sampler.materials(points)
            materials["node"] = self._solid.rows_of(materials)
            return materials

        return shaded(polygons, self._origin, self._field, materials_at, self._labels) if polygons else None


def _constant(pixel: float) -> Callable[[Array, float], Array]:
    return lambda points, _radius: np.full(len(points), pixel, "f4")
