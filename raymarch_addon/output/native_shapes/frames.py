"""Meshes one frame's shapes for a camera."""

from collections.abc import Callable, Generator
from typing import Any, NamedTuple

import numpy as np

from ...core.arrays import Array, transformed
from ...core.meshing.footprint import PixelFootprint
from ...core.meshing.mesher import Mesher, ShapeSampler
from ...core.meshing.motion import moved_positions, rest_positions
from ...core.meshing.solid import Solid
from ...core.meshing.surface import SurfaceMesh
from ...core.problems import raise_fatal
from ...core.shapes.program import ShapeProgram
from ...core.view import View
from ...scene.reader import ReadOptions, SceneReader
from ...scene.world.cameras import camera_view, shutter_span
from ..renders.subframes import stepping
from .parts import Part, read_parts
from .switch import has_native_sonar

SamplerOf = Callable[[ShapeProgram], ShapeSampler]

_SMOOTH_COLOR_STEP = 0.25
_FLAT_COLOR_STEP = 0.015  # where each face shows one colour


class MeshedPart(NamedTuple):
    part: Part
    surface: SurfaceMesh
    materials: Array  # for each face, the user's material, or 0
    links: Array  # and its bits of linked collections, if native sonar reads them
    rest: Array | None  # the vertices in their shapes' own space, if a texture may need that
    motion: dict[float, Array]  # by frame, the vertices in the world, with their part's own motion taken out


class _Moment(NamedTuple):
    solid: Solid
    parts: list[Part]


class ShapeFrame:
    """Reads all that a frame needs when it is made, so that meshing touches no Blender data."""

    def __init__(self, depsgraph: Any, view: View, engine: str, *, is_panorama: bool = False) -> None:
        scene, is_render = depsgraph.scene_eval, depsgraph.mode == "RENDER"
        self.is_flat = engine == "BLENDER_WORKBENCH"
        self.frame = scene.frame_float
        self._has_native_sonar = is_render and has_native_sonar(scene, engine)
        self._view, self._is_panorama = view, is_panorama
        self._others: dict[float, _Moment] = {}
        frames = _motion_frames(depsgraph) if is_render and not self.is_flat else []
        reader = SceneReader(follows_time=bool(frames))
        options = ReadOptions(is_solid_mode=True, waits=False)

        def read() -> tuple[_Moment, Array] | None:
            frame = reader.read(depsgraph, depsgraph.scene, options)
            raise_fatal(frame.problems)
            solid = frame.shapes.to_mesh() if frame.shapes else None
            if not solid:
                return None
            parts, of_operands = read_parts(depsgraph, solid, frame.owners)
            return _Moment(solid, parts), of_operands

        self._now = read()
        if self._now and frames:
            with stepping(depsgraph) as go_to:
                for frame in frames:
                    reader.note(go_to(frame))
                    if (other := read()) and other[0].solid.key != self._now[0].solid.key:
                        self._others[frame] = other[0]

    @classmethod
    def through(cls, camera: Any, depsgraph: Any, engine: str) -> "ShapeFrame":
        is_panorama = engine == "CYCLES" and camera.type == "CAMERA" and camera.data.type == "PANO"
        return cls(depsgraph, camera_view(depsgraph, depsgraph.scene_eval, camera), engine, is_panorama=is_panorama)

    @property
    def solid(self) -> Solid | None:
        return self._now[0].solid if self._now else None

    def key(self, sampler_of: SamplerOf) -> object:
        """Frames with equal keys have equal pieces."""
        if not self._now:
            return None
        solid, parts = self._now[0]
        others = {frame: (other.solid.key, other.parts) for frame, other in self._others.items()}
        return solid.key, parts, others, self.is_flat, self._links(solid).tobytes(), self._footprint(solid, sampler_of)

    def pieces(self, sampler_of: SamplerOf) -> Generator[float, None, list[MeshedPart]]:
        if not self._now:
            return []
        (solid, parts), of_operands = self._now
        materials = solid.operands["material"]
        links = self._links(solid)
        # Faces follow the borders between materials, between objects, and between the sonar's collections.
        kinds = np.column_stack([materials, links, of_operands * (len(parts) > 1)])
        labels = np.unique(kinds, axis=0, return_inverse=True)[1].ravel()
        color_step = _FLAT_COLOR_STEP if self.is_flat else _SMOOTH_COLOR_STEP
        surface = yield from Mesher(solid, sampler_of, labels).as_seen(self._footprint(solid, sampler_of), color_step)
        if not surface:
            return []
        of_faces = _parts_of_faces(surface, solid, of_operands, sampler_of)
        pieces = []
        for number, part in enumerate(parts):
            own = surface.subset(np.flatnonzero(of_faces == number)) if len(parts) > 1 else surface
            if own.nodes.size:
                rest = rest_positions(own, solid, sampler_of) if materials[own.nodes].any() else None
                motion = {
                    frame: _without_own_motion(moved_positions(own, solid, other.solid, sampler_of), part, other.parts)
                    for frame, other in self._others.items()
                }
                pieces.append(MeshedPart(part, own, materials[own.nodes], links[own.nodes], rest, motion))
                yield 0.95
        return pieces

    def _links(self, solid: Solid) -> Array:
        return solid.operands["links"] * self._has_native_sonar

    def _footprint(self, solid: Solid, sampler_of: SamplerOf) -> PixelFootprint:
        eye = self._view.position - solid.program.origin
        clearance = abs(float(sampler_of(solid.program).distances(eye[None])[0]))
        return PixelFootprint.of_shapes(self._view, solid.program, clearance, is_panorama=self._is_panorama)


def _motion_frames(depsgraph: Any) -> list[float]:
    """The other moments that the engine will look at."""
    scene = depsgraph.scene_eval
    now = scene.frame_float
    if scene.render.use_motion_blur:
        opens, closes = shutter_span(scene)
        return [frame for frame in dict.fromkeys((opens, (opens + closes) / 2, closes)) if abs(frame - now) > 1e-4]
    return [now - 1, now + 1] if depsgraph.view_layer_eval.use_pass_vector else []


def _parts_of_faces(surface: SurfaceMesh, solid: Solid, of_operands: Array, sampler_of: SamplerOf) -> Array:
    of_faces = of_operands[surface.nodes]
    unclaimed = np.flatnonzero(of_faces < 0)
    if unclaimed.size and of_operands.max() > 0 and (unions := solid.subset(of_operands >= 0)):
        points = surface.centres()[unclaimed] + (surface.origin - unions.program.origin)
        rows = unions.rows_of(sampler_of(unions.program).materials(points))
        of_faces[unclaimed] = of_operands[of_operands >= 0][rows]
    return of_faces


def _without_own_motion(points: Array, part: Part, later_parts: list[Part]) -> Array:
    """An object follows its parent by itself."""
    later = next((other for other in later_parts if other.parent == part.parent), part)
    return transformed(np.reshape(part.matrix, (4, 4)) @ np.linalg.inv(np.reshape(later.matrix, (4, 4))), points)
