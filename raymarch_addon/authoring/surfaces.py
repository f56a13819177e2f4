"""Finds where a ray meets the scene's meshes and shapes, and stands an empty there."""

from typing import NamedTuple

import numpy as np
from bpy.types import Context, Object, SpaceView3D
from mathutils import Matrix, Vector

from ..core.arrays import Array
from ..render.gpu.context import main_shaders
from ..render.gpu.device import Device
from ..render.meshing.sampler import Sampler
from ..scene.access import matrix_axis, original_of, scene_of, view_layer_of
from ..scene.reader import ReadOptions, SceneReader
from ..scene.relations import ancestors
from .sizes import half_size

_ROUNDS, _PIECES, _MOST_SPANS = 5, 32, 128
_MOST_SKIPPED_FACES = 64


class SurfaceHit(NamedTuple):
    distance: float
    normal: Vector


class SurfaceRayCaster:
    """Casts rays at what a viewport shows, except one object and its children. It reads the shapes only once."""

    def __init__(self, context: Context, left_out: Object) -> None:
        self._left_out = left_out
        self._space = context.space_data if isinstance(context.space_data, SpaceView3D) else None
        options = ReadOptions(is_solid_mode=True, obeys_switches=True, waits=False)
        reader = SceneReader(follows_time=False)
        self._program = reader.read(
            context.evaluated_depsgraph_get(), scene_of(context), options, self._is_target
        ).solid
        self._device = Device(main_shaders())
        self._sampler = Sampler(self._device, self._program) if self._program else None

    def release(self) -> None:
        self._device.release()

    def _is_target(self, candidate: Object) -> bool:
        item = original_of(candidate)
        is_left_out = item == self._left_out or self._left_out in ancestors(item)
        return not is_left_out and item.type != "ARMATURE" and item.visible_get(viewport=self._space)

    def cast(self, context: Context, origin: Vector, direction: Vector, reach: float) -> SurfaceHit | None:
        mesh = self._mesh_hit(context, origin, direction, reach)
        return self._shape_hit(np.array(origin), np.array(direction), mesh.distance if mesh else reach) or mesh

    def _mesh_hit(self, context: Context, origin: Vector, direction: Vector, reach: float) -> SurfaceHit | None:
        depsgraph, travelled = context.evaluated_depsgraph_get(), 0.0
        for _ in range(_MOST_SKIPPED_FACES):
            start = origin + travelled * direction
            found, point, normal, _, item, _ = scene_of(context).ray_cast(depsgraph, start, direction, distance=reach)
            if not found or not item:
                break
            travelled += (point - start).length
            is_instanced = item.name not in view_layer_of(context).objects
            if item.display_type not in {"WIRE", "BOUNDS"} and (is_instanced or self._is_target(item)):
                return SurfaceHit(travelled, normal if normal.dot(direction) < 0 else -normal)
            travelled += 1e-4 * max(travelled, 1)
        return None

    def _shape_hit(self, origin: Array, direction: Array, reach: float) -> SurfaceHit | None:
        """Narrows all spans of the ray at once. Stepping along it would wait for the GPU at every step."""
        if not self._program or not self._sampler:
            return None
        origin = origin - self._program.origin
        starts, length, entry = np.zeros(1), reach, None
        for _ in range(_ROUNDS):
            length /= _PIECES
            along = starts[:, None] + length * np.arange(_PIECES + 1)
            distances = self._sampler.distances(origin + along.reshape(-1, 1) * direction).reshape(along.shape)
            before, after, starts = distances[:, :-1].ravel(), distances[:, 1:].ravel(), along[:, :-1].ravel()
            # A span is clear if the empty spheres round its ends cover it.
            is_open = (before > 0) & (before + after <= length * 1.001)
            entries = np.flatnonzero((before > 0) & (after <= 0))
            if entries.size:
                entry = starts[entries[0]] + length / 2
                is_open[entries[0]], is_open[entries[0] + 1 :] = True, False
            starts = starts[is_open][-_MOST_SPANS:]
            if not starts.size:
                break
        if entry is None:
            return None
        gradient = self._sampler.gradients((origin + entry * direction)[None], 1e-3 * self._program.typical_size)[0, :3]
        return SurfaceHit(float(entry), Vector(gradient.tolist()).normalized())


def stand_on_surface(item: Object, pose: Matrix, point: Vector, normal: Vector, lift: float) -> None:
    """Tilts an object from `pose` until Z is the normal, and puts it `lift` half heights above the point."""
    up = matrix_axis(pose, 2)
    placed = (up.rotation_difference(normal).to_matrix() @ pose.to_3x3()).to_4x4()
    placed.translation = point + lift * half_size(item, 2) * normal
    item.matrix_world = placed
