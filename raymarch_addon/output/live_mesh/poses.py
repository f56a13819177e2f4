"""Reads the shapes of a live mesh, at the depsgraph's time and at others."""

from collections.abc import Sequence
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Depsgraph, Object

from ...core.arrays import Array, translation
from ...core.meshing.solid import Solid
from ...core.problems import LimitError, Problem, RaymarchError, raise_fatal
from ...scene.access import present, scene_of
from ...scene.animation import animated_paths, can_move, rides_on_simulation
from ...scene.live_meshes import LiveMesh
from ...scene.properties.settings import role_of, settings_of
from ...scene.shapes.operands import ShapeReader
from ...scene.sonar.links import Links
from ...scene.surfaces.live_slots import FirstSlot, first_slot_of
from ...scene.tracking.changes import ChangeListener, find
from ...scene.tracking.objects import ObjectFinder
from ...scene.tracking.other_frames import evaluating_other_frames, inside_update
from ..native_shapes.frames import time_scale
from ..renders.moment import Moment
from ..renders.shutter import step_shutter
from ..renders.stage import ShutterReader


class LivePose(NamedTuple):
    """Holds a live mesh's shapes at one time. Each operand's `owner` is its shape's index."""

    solid: Solid | None
    matrix: Array  # from the mesh's space to the world
    objects: frozenset[int]  # all that went into it
    first_slot: FirstSlot = FirstSlot()


class PoseReader:
    """Serves one live mesh in one depsgraph. It keeps what has not changed between reads."""

    def __init__(self, *, follows_time: bool) -> None:
        self._listener = ChangeListener()
        self._finder, self._shapes, self._links = ObjectFinder(follows_time=follows_time), ShapeReader(), Links()

    def read(self, depsgraph: Depsgraph, live: LiveMesh) -> LivePose:
        raise_fatal(live.loops)
        scene_objects = self._finder.read(depsgraph, self._listener.take(), None)
        occurrences = scene_objects.listing.occurrences
        shown = {own.instancer.uid for own in occurrences if own.instancer}
        instancers = [uid for uid in live.instancers if uid in shown][:1]
        choice, problems = live.choice(instancers), list[Problem]()
        try:
            shapes, owners = self._shapes.read(scene_objects, self._links, problems, only=choice)
        except LimitError as error:
            raise RaymarchError(f"{error.subject or live.name}: {error}") from error
        raise_fatal(problems)
        tops = [(own.instancer or own.record, own.record) for own in occurrences]
        objects = {top.uid for top, record in tops if record.role == "GROUP" or choice.holds(top.uid, record.uid)}
        solid = shapes.to_mesh() if shapes else None
        if solid:
            index_of_uid = {uid: index for index, uid in enumerate(live.shapes)}
            index_of_name = {top.name: index_of_uid.get(top.uid, 0) for top, _ in tops}
            solid.operands["owner"] = np.array([index_of_name[name] for name in owners])[solid.operands["owner"]]
        return LivePose(
            solid,
            _instance_matrix(depsgraph, *instancers) if instancers else np.eye(4),
            frozenset(objects),
            first_slot_of(live.mesh, solid),
        )


def _instance_matrix(depsgraph: Depsgraph, uid: int) -> Array:
    instancer = present(find(bpy.data.objects, uid)).evaluated_get(depsgraph)
    return np.array(instancer.matrix_world) @ translation(
        -np.array(present(instancer.instance_collection).instance_offset)
    )


def _objects_of(pose: LivePose) -> list[Object]:
    return [item for item in bpy.data.objects if item.session_uid in pose.objects]


def may_change(pose: LivePose) -> bool:
    """Says whether these shapes can differ on another frame."""
    return any(
        role_of(item) == "NONE"
        or settings_of(item).sdf.source
        or settings_of(item).sdf.source_collection
        or animated_paths(item)
        or can_move(item)
        for item in _objects_of(pose)
    )


class _Stepper(ShutterReader):
    def __init__(self, live: LiveMesh, times: Sequence[float]) -> None:
        self._live, self._times = live, times
        self.poses: dict[float, LivePose] = {}

    @property
    def times(self) -> Sequence[float]:
        return self._times

    def read(self, moment: Moment) -> None:
        self.poses[moment.time] = PoseReader(follows_time=False).read(moment.depsgraph, self._live)


def stepped_poses(depsgraph: Depsgraph, live: LiveMesh, times: Sequence[float]) -> dict[float, LivePose]:
    """Takes a render's or an exporter's own depsgraph to these times, and back."""
    stepper = _Stepper(live, times)
    step_shutter(Moment.of_viewport(depsgraph), [stepper])
    return stepper.poses


def pose_a_frame_earlier(depsgraph: Depsgraph, live: LiveMesh, now: LivePose) -> LivePose:
    """Uses a scratch scene, since stepping a viewport's depsgraph would lose the user's unkeyed poses."""
    scene, objects = scene_of(depsgraph), _objects_of(now)
    if any(map(rides_on_simulation, objects)):  # replaying those takes an operator, which no update may call
        return now
    frame = present(depsgraph.scene_eval).frame_current_final - time_scale(scene)
    with inside_update(), evaluating_other_frames(scene, objects) as depsgraph_at:
        return PoseReader(follows_time=False).read(depsgraph_at(frame), live)
