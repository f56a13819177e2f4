"""Casts rays from an emitter, to find whether a wave with Line of Sight reaches a point.

Walls are the opaque meshes and plain shapes that keep their form. Where one stands on any frame is known, so an echo
that has started cannot be cut off by what happens later.
"""

from collections.abc import Container, Hashable, Iterator
from typing import NamedTuple

import numpy as np
from bpy.types import Depsgraph, Mesh, Object
from mathutils import Vector
from mathutils.bvhtree import BVHTree

from ...core.arrays import Array, as_tuples, lengths, transformed
from ...core.shapes.modifiers import AMOUNTS
from ...core.world.meshes import Geometry, Triangles
from ...core.world.thinness import breadths_of
from ..access import original_of, present, scene_of, view_layer_of
from ..animation import animated_paths
from ..deformation import can_deform, keeps_its_form
from ..materials.library import MaterialLibrary
from ..properties.settings import role_of, settings_of
from ..relations import ancestors, group_of, sources_of
from ..tracking.changes import uid_of
from ..tracking.history import Query, history
from ..world.geometry import SlotUse, read_pieces
from .anchors import motion_query
from .links import Links
from .shape_surfaces import shape_surface

_SHORT_OF_POINT = 0.01  # of the distance, so that the floor does not hide what stands on it
_SOLID_SHAPES = {"SPHERE", "BOX", "CYLINDER", "CONE", "CAPSULE", "TAPERED_CAPSULE", "TORUS", "PRISM", "PYRAMID", "STAR"}
_MAKE_HOLES = {"SUBTRACT", "INTERSECT", "MORPH"}


class WallRules(NamedTuple):
    """Holds an emitter's settings for Line of Sight."""

    blockers: int
    carrier: int
    clearance: float
    thin_size: float
    range: float


class _Wall(NamedTuple):
    uids: tuple[int, int]  # of the object, and of its instancer or itself
    geometry: Hashable


class Walls:
    """Lasts until the next edit. It copies an object's triangles only once a ray comes near them."""

    def __init__(self, depsgraph: Depsgraph, links: Links, without: Container[Object] = ()) -> None:
        self._without = without
        self._links, self._materials = links, MaterialLibrary(scene_of(depsgraph).render.engine)
        self._geometries: dict[Hashable, list[Geometry]] = {}
        self._trees: dict[Geometry, BVHTree] = {}
        self._walls: list[_Wall] = []
        self._motions: dict[int, tuple[Query, Array]] = {}  # by holder, with the inverse of its present matrix
        placed = [*self._meshes(depsgraph), *self._shapes(depsgraph)]
        self._matrices = np.reshape([matrix for matrix, _ in placed], (-1, 4, 4))
        boxes = np.reshape([box for _, box in placed], (-1, 2, 3))
        self._middles, self._radii = boxes.mean(axis=1), lengths(boxes[:, 1] - boxes[:, 0]) / 2
        self._holders = np.array([wall.uids[1] for wall in self._walls], int)

    @property
    def can_move(self) -> bool:
        return bool(self._motions)

    def ask_for(self, frames: Array) -> None:
        """Has the history find where the walls stand on these frames."""
        for query, _ in self._motions.values():
            history.ask(query, frames.tolist())

    def _meshes(self, depsgraph: Depsgraph) -> Iterator[tuple[Array, Array]]:
        """Adds walls, and yields the matrix and the box of each."""
        is_steady: dict[int, bool] = {}
        boxes: dict[Hashable, Array] = {}
        for instance in depsgraph.object_instances:
            item = present(instance.object)
            holder = instance.parent or item
            is_wire = depsgraph.mode != "RENDER" and item.display_type in {"WIRE", "BOUNDS"}
            if not isinstance(item.data, Mesh) or is_wire or not instance.show_self:
                continue
            if uid_of(holder) not in is_steady:
                is_steady[uid_of(holder)] = self._admit(holder, depsgraph)
            if not is_steady[uid_of(holder)]:
                continue
            key = (uid_of(item), item.data.as_pointer()) if instance.is_instance else uid_of(item)
            if key not in boxes:
                corners = [np.array(item.bound_box)]
                if instance.is_instance:  # it cannot be found again later
                    self._geometries[key] = self._opaque_parts(item, depsgraph)
                    corners = [part.positions for part in self._geometries[key]] or corners
                boxes[key] = _box_round(np.concatenate(corners))
            self._walls.append(_Wall((uid_of(item), uid_of(holder)), key))
            yield np.array(instance.matrix_world), boxes[key]

    def _shapes(self, depsgraph: Depsgraph) -> Iterator[tuple[Array, Array]]:
        """Works like `_meshes`. A shape that may be cut or deformed is no wall, since it may have a doorway."""
        operands = [item for item in present(depsgraph.scene).objects if role_of(item) in {"SHAPE", "GROUP"}]
        cut = {group_of(item) for item in operands if settings_of(item).sdf.operation in _MAKE_HOLES}
        for shape in (item for item in depsgraph.objects if role_of(item) == "SHAPE"):
            sdf, original = settings_of(shape).sdf, original_of(shape)
            groups = [above for above in ancestors(original) if role_of(above) == "GROUP"]
            is_whole = cut.isdisjoint({None, *groups}) and all(map(_is_plain, (original, *groups)))
            is_solid = sdf.shape in _SOLID_SHAPES or (sdf.shape == "MESH" and sdf.source)
            is_steady = not any(map(can_deform, sources_of(settings_of(original).sdf)))
            if is_whole and is_solid and is_steady and self._admit(shape, depsgraph):
                positions, triangles = shape_surface(shape, depsgraph)
                self._geometries[uid_of(shape)] = [Geometry(positions.astype("f4"), Triangles(triangles))]
                self._walls.append(_Wall((uid_of(shape), uid_of(shape)), uid_of(shape)))
                yield np.array(shape.matrix_world), _box_round(positions)

    def _admit(self, holder: Object, depsgraph: Depsgraph) -> bool:
        """Says whether the object can be a wall, and notes its motion if so."""
        original = original_of(holder)
        # The meshes of native shapes are runtime data, and come and go.
        if original in self._without or original.is_runtime_data or not keeps_its_form(original):
            return False
        if query := motion_query(original, scene_of(depsgraph)):
            self._motions[uid_of(holder)] = query, np.array(holder.matrix_world.inverted_safe())
        return True

    def _opaque_parts(self, item: Object, depsgraph: Depsgraph) -> list[Geometry]:
        materials = [slot.material for slot in item.material_slots] or [None]
        slots = tuple(SlotUse.of(self._materials.depth_material(own, item, depsgraph)) for own in materials)
        pieces = read_pieces(item, slots, [], view_layer_of(depsgraph).name, False)
        return [piece.geometry for piece in pieces if piece.slot is None]

    def first_seen(
        self, emitter: Array, rules: WallRules, frame: float, target: int, depsgraph: Depsgraph, points: Array
    ) -> int | None:
        """Returns the index of the first point that no wall hides on this frame. The target does not hide itself."""
        # As for the wave's shadows, an emitter on the floor looks from a little above it.
        eye = emitter + (0, 0, min(0.1 * rules.clearance, 0.01 * rules.range))
        matrices = self._matrices_at(frame)
        centres = np.einsum("nij,nj->ni", matrices[:, :3, :3], self._middles) + matrices[:, :3, 3] - eye
        radii = self._radii * lengths(matrices[:, :3, :3].reshape(-1, 9))
        rows = np.flatnonzero((self._holders != target) & (lengths(centres) - radii < lengths(points - eye).max()))
        centres, radii = centres[rows], radii[rows]
        for index, ray in enumerate((points - eye) * (1 - _SHORT_OF_POINT)):
            nearest = np.clip(centres @ ray / max(ray @ ray, 1e-30), 0, 1)[:, None] * ray
            near = rows[lengths(centres - nearest) < radii].tolist()
            if not any(self._blocks(self._walls[row], matrices[row], eye, ray, rules, depsgraph) for row in near):
                return index
        return None

    def _matrices_at(self, frame: float) -> Array:
        matrices = self._matrices.copy()
        for holder, (query, to_holder) in self._motions.items():
            if (then := history.ask(query, [frame])[0]) is not None:
                matrices[self._holders == holder] = then @ to_holder @ matrices[self._holders == holder]
        return matrices

    def _blocks(
        self, wall: _Wall, matrix: Array, eye: Array, ray: Array, rules: WallRules, depsgraph: Depsgraph
    ) -> bool:
        links = self._links.of_instance(*wall.uids)
        if links & rules.carrier or (rules.blockers and not links & rules.blockers) or not np.linalg.det(matrix):
            return False
        if wall.geometry not in self._geometries:
            item = next((item for item in depsgraph.objects if uid_of(item) == wall.geometry), None)
            self._geometries[wall.geometry] = self._opaque_parts(item, depsgraph) if item else []
        start, end = transformed(np.linalg.inv(matrix), np.array([eye, eye + ray]))
        thinnest = rules.thin_size / lengths(matrix[:3, :3].T).max()
        clear = rules.clearance / max(float(lengths(ray)), 1e-30)
        return any(
            (faces_emitter or share > clear) and breadths_of(geometry)[triangle] >= thinnest
            for geometry in self._geometries[wall.geometry]
            for share, triangle, faces_emitter in self._crossings(geometry, Vector(start), Vector(end))
        )

    def _crossings(self, geometry: Geometry, start: Vector, end: Vector) -> Iterator[tuple[float, int, bool]]:
        """Yields, for each triangle on the way, the share of the way, its index, and whether it faces the start."""
        if geometry not in self._trees:
            corners = as_tuples(geometry.triangles.corners)
            self._trees[geometry] = BVHTree.FromPolygons(as_tuples(geometry.positions), corners, all_triangles=True)
        way, share = end - start, 0.0
        while share < 1 and way.length:
            _, normal, triangle, distance = self._trees[geometry].ray_cast(
                start + way * share, way, way.length * (1 - share)
            )
            if normal is None or triangle is None or distance is None:
                return
            share += distance / way.length + 1e-4
            yield share, triangle, normal.dot(way) < 0


def _box_round(points: Array) -> Array:
    return np.array([points.min(axis=0), points.max(axis=0)])


def _is_plain(operand: Object) -> bool:
    sdf = settings_of(operand).sdf
    is_changed = any(getattr(sdf, name) for name in (*AMOUNTS, "melt", "shell")) or any(sdf.mirror)
    is_keyed = any(path.startswith("raymarch.") for path in animated_paths(operand))
    return sdf.operation == "UNION" and sdf.look == "SOLID" and sdf.influence == 1 and not (is_changed or is_keyed)
