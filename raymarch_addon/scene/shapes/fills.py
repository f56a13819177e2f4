"""Reads the filled text or curves that an extrusion follows, with the look of each fill."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from bpy.types import Curve, Depsgraph, Material, Mesh, Object
from mathutils import Matrix

from ...core.arrays import Array
from ...core.problems import RaymarchError
from ...core.sources.curves import CurveSource, FilledSource, Look
from ..access import array_values, data_of, default_value, original_of
from ..materials.graph import surface_shader, users_tree_of
from ..properties.shape import RaymarchShape
from ..relations import ancestors, sources_of
from ..tracking.changes import uid_of
from ..values import column
from .curves import is_curved, positions_of, rim_of
from .materials import preview_values
from .stacking import Rim, flatten

_SEGMENTS_PER_BLOCK = 16  # of a region's table, which is coarse since a logo may have hundreds
_LEAST_ORDERED = 0.9  # the share of a rim that must follow the order of the vertices
_Kept = TypeVar("_Kept")


class _Fill(NamedTuple):
    key: Hashable  # is equal for equal geometry
    rim: Rim
    placement: Matrix
    material: Material | None


class FillReader:
    """Reads each source once for a frame. Outlines that have not changed stay the same objects, with their tables."""

    def __init__(self) -> None:
        self._previous: dict = {}
        self._current: dict = {}
        self._read: dict[Hashable, FilledSource] = {}

    def begin_frame(self) -> None:
        self._previous, self._current, self._read = self._current, {}, {}

    def read(self, settings: RaymarchShape, depsgraph: Depsgraph) -> FilledSource:
        whole = settings.source_collection or settings.source
        if not whole or (isinstance(whole, Object) and whole.type not in {"CURVE", "FONT"}):
            raise RaymarchError("it needs a text or curve as its Source")
        key = uid_of(whole), settings.use_source_look
        if key not in self._read:
            try:
                self._read[key] = self._filled(settings, depsgraph)
            except RaymarchError as error:
                raise RaymarchError(f"its source, {whole.name}, {error}") from error
        return self._read[key]

    def _kept(self, key: Hashable, build: Callable[[], _Kept]) -> _Kept:
        if key not in self._current:
            self._current[key] = self._previous[key] if key in self._previous else build()
        return self._current[key]

    def _filled(self, settings: RaymarchShape, depsgraph: Depsgraph) -> FilledSource:
        is_logo = settings.source_collection is not None
        sources = [original_of(item).evaluated_get(depsgraph) for item in sources_of(settings)]
        sources = [source for source in sources if is_filled(source) or not is_logo]
        placements = _placements(sources) if is_logo else [Matrix()]
        fills = [fill for own in zip(sources, placements, strict=True) for fill in self._fills_of(*own, is_logo)]
        if not fills:
            raise RaymarchError("has no filled curve" if is_logo else "has no closed outline")
        fills.sort(key=lambda fill: round(fill.placement.translation.z, 5))

        numbers: dict[Material | None, int] = {}
        looks = [
            numbers.setdefault(fill.material if settings.use_source_look else None, len(numbers)) for fill in fills
        ]
        key = tuple((fill.key, fill.placement.copy().freeze()) for fill in fills), tuple(looks)
        outline, regions = self._kept(key, lambda: _stacked(fills, looks, any(map(is_curved, sources))))
        materials = list(numbers)
        return FilledSource(outline, tuple(regions.values()), tuple(_look_of(materials[look]) for look in regions))

    def _fills_of(self, source: Object, placement: Matrix, needs_faces: bool) -> list[_Fill]:
        """Returns a fill for each of the source's materials."""
        mesh = source.to_mesh()
        try:
            if not mesh or not (mesh.polygons if needs_faces else mesh.edges):
                return []
            positions, slots = positions_of(mesh), column(mesh.polygons, "material_index", "i4")
            key = uid_of(source), len(mesh.edges), positions.tobytes(), slots.tobytes()
            rims = self._kept(key, lambda: _rims(mesh, slots, is_text=source.type == "FONT"))
            return [_Fill((key, slot), rim, placement, _material(source, mesh, slot)) for slot, rim in rims.items()]
        finally:
            source.to_mesh_clear()


def is_filled(item: Object) -> bool:
    """Says whether it is a text or curve that Blender fills. An SVG's bare strokes are not."""
    return item.type == "FONT" or (item.type == "CURVE" and data_of(item, Curve).dimensions == "2D")


def _placements(sources: Sequence[Object]) -> list[Matrix]:
    """Returns each curve's matrix relative to its first ancestor that is no fill, which is usually the shape.

    World matrices would give slightly other numbers on each frame of a moving logo. The parent's inverse counts even
    after that is deleted, so that its duplicates stay where they are.
    """
    fills, placements = set(sources), []
    for source in sources:
        placement = Matrix()
        for item in (source, *ancestors(source)):
            if item not in fills:
                break
            placement = item.matrix_parent_inverse @ item.matrix_basis @ placement
        placements.append(placement)
    return placements


def _rims(mesh: Mesh, slots: Array, *, is_text: bool) -> dict[int, Rim]:
    """Only the rims of the faces count. Where an outline crosses itself, Blender's triangles stray outside it."""
    points = positions_of(mesh) @ (1, 1j, 0)
    if mesh.polygons:
        outlines = {slot: rim_of(mesh, slots == slot) for slot in np.unique(slots).tolist()}
    else:
        outlines = {0: column(mesh.edges, "vertices", "i4", 2)}
    rims = {}
    for slot, edges in outlines.items():
        if edges.size and not (np.bincount(edges.ravel()) % 2).any():
            contours = _contours_of_text(edges) if is_text and mesh.polygons else None
            rims[slot] = Rim(points[edges if contours is None else contours], is_directed=contours is not None)
    return rims


def _contours_of_text(rim: Array) -> Array | None:
    """Returns the rim as directed loops, or None. Fonts fill by winding, so strokes and letters that overlap join."""
    if np.array_equal(*np.sort(rim, axis=0).T):
        return rim
    # Blender 4 turns some faces over or leaves them out, but keeps each of the font's contours as one run of vertices.
    low, high = np.sort(rim, axis=1).T
    lasts = np.full(high.max() + 1, -1)
    np.maximum.at(lasts, low, high)
    runs: list[Array] = []
    for first in np.flatnonzero(lasts > np.arange(len(lasts)) + 1):
        if not runs or first > runs[-1][-1]:
            runs.append(np.arange(first, lasts[first] + 1))
    if np.mean((high == low + 1) | np.isin(low, [run[0] for run in runs])) < _LEAST_ORDERED:
        return None
    return np.concatenate([np.column_stack([run, np.roll(run, -1)]) for run in runs])


def _stacked(fills: list[_Fill], looks: list[int], is_smooth: bool) -> tuple[CurveSource, dict[int, CurveSource]]:
    rims = []
    for _, rim, placement, _ in fills:
        across, up, _, origin = np.array(placement).T @ (1, 1j, 0, 0)
        rims.append(rim._replace(ends=origin + across * rim.ends.real + up * rim.ends.imag))
    if not all(np.isfinite(rim.ends).all() for rim in rims):
        raise RaymarchError("has a point that is not a number")
    outline, regions = flatten(rims, looks)
    if not regions:
        raise RaymarchError("has no closed outline")
    return CurveSource(_segments(outline), is_curved=is_smooth), {
        look: CurveSource(_segments(ends), blocks=min(len(ends) // _SEGMENTS_PER_BLOCK + 1, CurveSource.blocks))
        for look, ends in regions.items()
    }


def _segments(ends: Array) -> Array:
    return np.stack([ends.real, ends.imag, np.zeros(ends.shape)], axis=2)


def _material(source: Object, mesh: Mesh, slot: int) -> Material | None:
    if slot < len(source.material_slots) and source.material_slots[slot].link == "OBJECT":
        material = source.material_slots[slot].material
    else:
        material = mesh.materials[slot] if slot < len(mesh.materials) else None
    return material


def _look_of(material: Material | None) -> Look:
    """A plain colour, as the SVG importer makes, leaves the finish to the shape. Any other material is worn whole."""
    if not material:
        return ()
    if color := _plain_color(material):
        return (("color", color),)
    return ("material", uid_of(material)), *preview_values(material).items()


def _plain_color(material: Material) -> tuple[float, ...] | None:
    tree = users_tree_of(material)
    if not tree:
        return tuple(array_values(material.diffuse_color)[:3])
    shader = surface_shader(tree)
    if shader and shader.type == "BSDF_DIFFUSE" and not any(socket.is_linked for socket in shader.inputs):
        return tuple(default_value(shader.inputs["Color"])[:3])
    return None
