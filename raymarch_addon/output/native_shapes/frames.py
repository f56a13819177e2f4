"""Meshes one frame's shapes for a camera."""

from collections.abc import Generator
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from bpy.types import Camera, Object, Scene

from ...core.arrays import Array, lengths, transformed
from ...core.meshing.islands import islands_of
from ...core.meshing.solid import Solid
from ...core.meshing.surface import SurfaceMesh
from ...core.sources.matching import have_same_operands
from ...core.texturing.surface import TexturedSurface
from ...core.view import View
from ...render.gpu.device import Device
from ...render.meshing.islands import IslandMeshes, IslandView, view_of_island
from ...render.meshing.motion import carry_vertices
from ...render.meshing.sampler import Sampler
from ...render.meshing.tables import meshing_device
from ...render.texturing.transfer import transfer_looks
from ...scene.access import present
from ...scene.properties.settings import settings_of
from ...scene.world.cameras import camera_view, shutter_span
from ..modes import has_native_sonar
from ..renders.moment import WORKBENCH, Moment
from ..renders.stage import ShutterReader
from .openings import Opening, covered_faces, hidden_from, joint_faces, openings, seen_by
from .parts import Part, read_parts

_SMOOTH_COLOR_STEP = 0.25
_FLAT_COLOR_STEP = 0.015  # where each face shows one colour


class MeshedPart(NamedTuple):
    part: Part
    textured: TexturedSurface
    links: Array  # for each face, its bits of linked collections, if native sonar reads them
    motion: dict[float, Array]  # by time, the vertices in the world, with their part's own motion taken out

    @property
    def surface(self) -> SurfaceMesh:
        return self.textured.surface


class _Pose(NamedTuple):
    """Holds the solid shapes at one time."""

    solid: Solid
    parts: list[Part]
    part_of_operands: Array


class _Body(NamedTuple):
    """Holds shapes that are meshed together."""

    pose: _Pose
    others: dict[float, Solid]  # the same shapes at other times
    islands: list[IslandView]


class _Skin(NamedTuple):
    """Holds the surface of a solid, before it is divided among objects."""

    textured: TexturedSurface
    islands: list[IslandView]
    of_faces: Array  # each face's part
    links: Array  # by operand
    motion: dict[float, Array]

    @property
    def pixels(self) -> Array:
        return _pixels(self.islands, self.textured.surface)

    def shifted(self, offsets: Array) -> "_Skin":
        surface = replace(self.textured.surface, positions=self.textured.surface.positions + offsets)
        motion = {time: moved + offsets for time, moved in self.motion.items()}
        return self._replace(textured=replace(self.textured, surface=surface), motion=motion)


class ShapeFrame(ShutterReader):
    """Reads all that a frame needs before it meshes, so that meshing touches no Blender data."""

    def __init__(self, now: Moment, view: View, *, is_panorama: bool = False) -> None:
        is_render = now.depsgraph.mode == "RENDER"
        self.is_flat = now.engine == WORKBENCH
        self.time, self.time_scale = now.time, time_scale(now.evaluated_scene)
        self._has_native_sonar = is_render and has_native_sonar(now.scene, now.engine)
        self._view, self._is_panorama = view, is_panorama
        self._quality = settings_of(now.evaluated_scene).mesh_quality
        self._now = _read_pose(now)
        self._others: dict[float, _Pose] = {}
        self._times = _motion_times(now) if self._now and is_render and not self.is_flat else []

    @classmethod
    def through(cls, camera: Object, now: Moment) -> "ShapeFrame":
        is_panorama = now.engine == "CYCLES" and isinstance(camera.data, Camera) and camera.data.type == "PANO"
        return cls(now, camera_view(now.depsgraph, now.evaluated_scene, camera), is_panorama=is_panorama)

    @property
    def times(self) -> list[float]:
        return self._times

    def read(self, moment: Moment) -> None:
        if (other := _read_pose(moment)) and self._now and other.solid.key != self._now.solid.key:
            self._others[moment.time] = other

    @property
    def solid(self) -> Solid | None:
        return self._now.solid if self._now else None

    @property
    def key(self) -> object:
        """Frames with equal keys have equal meshes."""
        if not self._now:
            return None
        solid, parts, _ = self._now
        others = {time: (other.solid.key, other.parts) for time, other in self._others.items()}
        footprints = [island.footprint for body in self._bodies for island in body.islands]
        return solid.key, parts, others, self.is_flat, self._links(solid).tobytes(), footprints

    def mesh(self, kept: IslandMeshes) -> Generator[float, None, list[MeshedPart]]:
        """Yields its progress. `kept` holds the meshes of the last frame, and is given those of this one."""
        meshed_parts = []
        for number, body in enumerate(self._bodies):
            with meshing_device() as device:
                meshed_parts += yield from self._parts_of(device, body, IslandMeshes() if number else kept)
        return meshed_parts

    @cached_property
    def _bodies(self) -> list[_Body]:
        """What the camera sees does not melt into what it does not, since it would miss half of the joint."""
        if not self._now:
            return []
        whole = self._body(self._now, {time: other.solid for time, other in self._others.items()})
        is_hidden = np.isin(self._now.part_of_operands, hidden_from("visible_camera", self._now.parts))
        if not is_hidden.any():
            return [whole]
        cuts = self._now.part_of_operands < 0
        return [body for usable in (~is_hidden, is_hidden | cuts) if (body := self._subset(whole, usable))]

    def _subset(self, body: _Body, usable: Array) -> _Body | None:
        solid, parts, of_operands = body.pose
        if not (subset := solid.subset(usable)):
            return None
        alike = (item for item in body.others.items() if have_same_operands(solid.operands, item[1].operands))
        others = {time: own for time, other in alike if (own := other.subset(usable))}
        return self._body(_Pose(subset, parts, of_operands[solid.effective(usable)]), others)

    def _parts_of(self, device: Device, body: _Body, kept: IslandMeshes) -> Generator[float, None, list[MeshedPart]]:
        skin = yield from self._skin(device, body, kept)
        if not skin:
            return []
        linings, hidden_rays = [], np.zeros(len(skin.of_faces), int)
        for opening in openings(*body.pose, [view.island.rows for view in body.islands]):
            linings += yield from self._lining(device, body, opening)
            hidden_rays[joint_faces(device, opening, skin.textured.surface, skin.pixels)] |= opening.rays
        meshed_parts = []
        for number, part in enumerate(body.pose.parts):
            is_own = skin.of_faces == number
            for rays in np.flatnonzero(np.bincount(hidden_rays[is_own])).tolist():
                faces = np.flatnonzero(is_own & (hidden_rays == rays))
                meshed_parts.append(self._meshed_part(seen_by(part, ~rays, "Joint") if rays else part, skin, faces))
        return meshed_parts + linings

    def _skin(self, device: Device, body: _Body, kept: IslandMeshes) -> Generator[float, None, _Skin | None]:
        (solid, _, of_operands), others, islands = body
        surface = yield from kept.surface_of(device, islands)
        if not surface:
            return None
        textured = transfer_looks(device, surface, solid, partial(_pixels, islands, surface), fades=not self.is_flat)
        surface = textured.surface
        of_faces = _parts_of_faces(device, surface, solid, of_operands)
        carried = carry_vertices(device, surface, solid, [*others.values()], with_rest=False).moved if others else []
        return _Skin(textured, islands, of_faces, self._links(solid), dict(zip(others, carried, strict=True)))

    def _lining(self, device: Device, body: _Body, opening: Opening) -> Generator[float, None, list[MeshedPart]]:
        """Meshes the shapes that some rays see, where their hidden neighbours cover them."""
        skin = yield from self._skin(device, present(self._subset(body, opening.is_shown)), IslandMeshes())
        if not skin:
            return []
        is_covered, sinking = covered_faces(device, opening, body.pose.solid, skin.textured.surface, skin.pixels)
        skin = skin.shifted(sinking)
        return [
            self._meshed_part(seen_by(part, opening.rays, "Lining"), skin, faces)
            for number, part in enumerate(body.pose.parts)
            if (faces := np.flatnonzero(is_covered & (skin.of_faces == number))).size
        ]

    def _meshed_part(self, part: Part, skin: _Skin, faces: Array) -> MeshedPart:
        is_whole = len(faces) == len(skin.of_faces)
        own = skin.textured if is_whole else skin.textured.subset(faces)
        vertices = slice(None) if is_whole else skin.textured.surface.vertices_of(faces)
        motion = {
            time: _without_own_motion(moved[vertices], part, self._others[time].parts)
            for time, moved in skin.motion.items()
        }
        return MeshedPart(part, own, skin.links.take(own.surface.nodes), motion)

    def _body(self, pose: _Pose, others: dict[float, Solid]) -> _Body:
        solid, parts, of_operands = pose
        # Faces follow the borders between materials, between objects, and between the sonar's collections.
        kinds = np.column_stack([solid.operands["material"], self._links(solid), of_operands * (len(parts) > 1)])
        labels = np.unique(kinds, axis=0, return_inverse=True)[1].ravel()
        color_step = _FLAT_COLOR_STEP if self.is_flat else _SMOOTH_COLOR_STEP
        islands = [
            view_of_island(island, labels, self._view, self._quality, color_step, is_panorama=self._is_panorama)
            for island in islands_of(solid)
        ]
        return _Body(pose, others, islands)

    def _links(self, solid: Solid) -> Array:
        return solid.operands["links"] * self._has_native_sonar


def _pixels(islands: list[IslandView], surface: SurfaceMesh) -> Array:
    """Returns the size of a pixel on each face, by the footprints that a frame's key holds."""
    pixels = np.ones(len(surface.faces), "f4")
    for view in islands:
        faces, footprint = np.flatnonzero(np.isin(surface.nodes, view.island.rows)), view.footprint
        eye = transformed(view.island.matrix, np.array(footprint.eye)) - surface.origin
        distances = lengths(surface.positions[surface.faces[faces].T] - eye.astype("f4")).min(axis=0)
        pixels[faces] = footprint.pixel[0] + np.maximum(distances, footprint.nearest) * footprint.pixel[1]
    return pixels


def _read_pose(moment: Moment) -> _Pose | None:
    frame = moment.frame
    solid = frame.shapes.for_engine() if frame.shapes else None
    return _Pose(solid, *read_parts(moment.depsgraph, solid, frame.owners)) if solid else None


def _motion_times(now: Moment) -> list[float]:
    """Returns the other times that the engine will look at."""
    if now.evaluated_scene.render.use_motion_blur:
        opens, closes = shutter_span(now.evaluated_scene)
        return [time for time in dict.fromkeys((opens, (opens + closes) / 2, closes)) if abs(time - now.time) > 1e-4]
    return [now.time - 1, now.time + 1] if present(now.depsgraph.view_layer_eval).use_pass_vector else []


def time_scale(scene: Scene) -> float:
    """Returns what Time Stretching multiplies the playhead's frame by, for keys, drivers and bakes."""
    return scene.render.frame_map_old / scene.render.frame_map_new


def _parts_of_faces(device: Device, surface: SurfaceMesh, solid: Solid, of_operands: Array) -> Array:
    of_faces = of_operands[surface.nodes]
    unclaimed = np.flatnonzero(of_faces < 0)
    if unclaimed.size and of_operands.max() > 0 and (unions := solid.subset(of_operands >= 0)):
        points = surface.centres(unclaimed) + (surface.origin - unions.program.origin)
        rows = unions.rows_of(Sampler(device, unions.program).materials(points))
        of_faces[unclaimed] = of_operands[of_operands >= 0][rows]
    return np.maximum(of_faces, 0)


def _without_own_motion(points: Array, part: Part, later_parts: list[Part]) -> Array:
    """An object follows its parent by itself."""
    later = next((other for other in later_parts if other.parent == part.parent), part)
    return transformed(np.reshape(part.matrix, (4, 4)) @ np.linalg.inv(np.reshape(later.matrix, (4, 4))), points)
