"""Reads the geometry that shapes follow."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import fields

import numpy as np
from bpy.types import Depsgraph, Mesh, Object

from ...core.problems import LimitError, Problem, RaymarchError
from ...core.shapes.catalog import EXTRUSION, MESH, POINTS, SHAPES, TUBE
from ...core.sources.meshes import MAX_VERTICES, MeshOptions, MeshSource
from ...core.sources.tables import ShapeSource
from ..attributes import attribute
from ..properties.shape import RaymarchShape
from ..tracking.changes import uid_of
from ..triangles import Triangulation
from ..values import finite_setting
from .curves import read_path, read_profile
from .fills import FillReader
from .points import PointOptions, read_motion, read_points


class SourceReader:
    """Reads each source once for a frame. One that has not changed stays the same object, with all that it built."""

    def __init__(self) -> None:
        self._previous: dict[Hashable, ShapeSource | None] = {}
        self._current: dict[Hashable, ShapeSource | None] = {}
        self._fills = FillReader()
        self._triangulations: defaultdict[Hashable, Triangulation] = defaultdict(Triangulation)

    def begin_frame(self) -> None:
        self._previous, self._current = self._current, {}
        self._fills.begin_frame()
        for key in self._triangulations.keys() - self._previous.keys():
            del self._triangulations[key]

    def read(
        self, settings: RaymarchShape, shape: int, depsgraph: Depsgraph, problems: list[Problem]
    ) -> ShapeSource | None:
        """Returns the shape's source, or None if that has no geometry on this frame, which is no fault."""
        if shape == EXTRUSION:
            return self._fills.read(settings, depsgraph)
        source, kinds = settings.source, SHAPES[shape].sources
        if not source or source.type not in kinds:
            raise RaymarchError(f"it needs {_WANTED.get(shape, 'a curve')} as its Source")
        options = _options(settings, shape, problems)
        key = uid_of(source), shape, options
        if key not in self._current:
            try:
                found = _read(source, shape, options, depsgraph, self._triangulations[key])
            except RaymarchError as error:
                raise type(error)(f"its source, {source.name}, {error}") from error
            previous = self._previous.get(key)
            if found and previous and _is_same(found, previous):
                found = previous
            self._current[key] = found
        if isinstance(mesh := self._current[key], MeshSource) and mesh.lattice.vertices > MAX_VERTICES:
            raise LimitError(f"its Detail needs {mesh.lattice.vertices:,} voxels; the limit is {MAX_VERTICES:,}")
        return self._current[key]


_WANTED = {MESH: "a mesh", POINTS: "a mesh or point cloud"}


def _options(settings: RaymarchShape, shape: int, problems: list[Problem]) -> MeshOptions | PointOptions | None:
    """Returns the settings that change what is read."""
    if shape == MESH:
        return MeshOptions(*(finite_setting(settings, name, problems) for name in MeshOptions._fields))
    if shape == POINTS:
        radius, smoothing = (finite_setting(settings, name, problems) for name in ("point_radius", "smoothing"))
        return PointOptions(radius, settings.use_color_attribute, smoothing)
    return None


def _read(
    source: Object,
    shape: int,
    options: MeshOptions | PointOptions | None,
    depsgraph: Depsgraph,
    triangulation: Triangulation,
) -> ShapeSource | None:
    mesh = None if source.type == "POINTCLOUD" else source.to_mesh()
    try:
        if isinstance(options, PointOptions):
            return read_points(source, mesh, depsgraph, options)
        if not mesh:
            raise RaymarchError("is empty")
        if mesh.vertices and not np.isfinite(attribute(mesh, "position").sum()):
            raise RaymarchError("has a point that is not a number")
        if options:
            return _read_mesh(mesh, options, depsgraph, triangulation)
        if shape == TUBE:
            return read_path(mesh, source)
        return read_profile(mesh, source)
    finally:
        source.to_mesh_clear()


def _read_mesh(mesh: Mesh, options: MeshOptions, depsgraph: Depsgraph, triangulation: Triangulation) -> MeshSource:
    if not mesh.polygons:
        raise RaymarchError("has no faces")
    positions = attribute(mesh, "position")
    motion = read_motion(mesh, positions, depsgraph) if "velocity" in mesh.attributes else None
    return MeshSource(positions, triangulation.read(mesh), options, motion)


def _is_same(first: ShapeSource, second: ShapeSource) -> bool:
    pairs = ((getattr(first, field.name), getattr(second, field.name)) for field in fields(first))
    return all(own is other or np.array_equal(own, other) for own, other in pairs)
