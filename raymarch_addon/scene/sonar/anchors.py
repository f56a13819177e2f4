"""Asks where emitters stood when their pulses were fired."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...core.arrays import Array
from ...core.sonar import pulses
from ..access import original_of
from ..animation import can_move
from ..deformation import keeps_its_form
from ..properties.settings import role_of, settings_of
from ..relations import WITHOUT_SURFACE, instancers_of, look_owner
from ..tracking.history import Query, history
from ..tracking.objects import SceneObjects
from .firing import loop_of, read_trains
from .speed import read_odometer

_MOST_PREFETCHED = 1000


def leaves_pulses_behind(emitter: Object) -> bool:
    sonar = settings_of(emitter).sonar
    return sonar.mode == "PULSES" and sonar.anchor == "FIRED"


def motion_query(original: Object, scene: Scene) -> Query | None:
    """Returns the query for an object's matrix at other frames, or None if it never moves."""
    return Query(scene.session_uid, original.session_uid) if can_move(original) else None


def placement_query(scene_objects: SceneObjects, row: int, scene: Scene) -> Query | None:
    """Returns the motion query of a listed object, which may be an instance."""
    occurrence = scene_objects.listing.occurrences[row]
    if occurrence.instancer:
        return Query(scene.session_uid, occurrence.record.uid, instancer=occurrence.instancer.uid)
    return motion_query(original_of(scene_objects.object(row)), scene)


def anchors_at(query: Query, frames: Array, loop: tuple[int, int] | None) -> list[Any]:
    if loop:
        start, length = loop
        frames = start + (frames - start) % length
    return history.ask(query, frames.round(4).tolist())


def prefetch(scene: Scene) -> None:
    """Asks for the whole shot's speeds and anchors, also those of hidden and instanced emitters."""
    history.invalidate(scene)
    in_scene = set(scene.objects)
    emitters = [candidate for candidate in bpy.data.objects if role_of(candidate) == "EMITTER"]
    instancers = instancers_of(emitters) & in_scene
    for emitter in emitters:
        own_instancers = instancers_of([emitter]) & in_scene if instancers else set()
        if emitter not in in_scene and not own_instancers:
            continue
        if look_owner(emitter).animation_data:
            read_odometer(emitter, scene)
        _prefetch_echoes(emitter, scene)
        if not leaves_pulses_behind(emitter):
            continue
        queries = [Query(scene.session_uid, emitter.session_uid, instancer=item.session_uid) for item in own_instancers]
        if emitter in in_scene and (query := motion_query(emitter, scene)):
            queries.append(query)
        for query in queries:
            anchors_at(query, _firing_frames(emitter, scene), loop_of(emitter, scene))


def _prefetch_echoes(emitter: Object, scene: Scene) -> None:
    sonar = settings_of(emitter).sonar
    if not sonar.echoes:
        return
    is_pulsed = sonar.mode == "PULSES"
    starts = _firing_frames(emitter, scene) if is_pulsed else np.array([scene.frame_start])
    followed = sonar.echoes.all_objects[:] if is_pulsed else []
    if settings_of(look_owner(emitter)).sonar.line_of_sight:
        followed += [item for item in scene.objects if can_move(item) and _may_be_wall(item)]
    if starts.size:
        frames = np.arange(np.floor(starts.min()), max(scene.frame_end, scene.frame_current) + 2)[:_MOST_PREFETCHED]
        for query in filter(None, (motion_query(member, scene) for member in followed)):
            history.ask(query, frames.tolist())


def _may_be_wall(item: Object) -> bool:
    has_surface = item.type not in WITHOUT_SURFACE or item.is_instancer or role_of(item) == "SHAPE"
    return has_surface and keeps_its_form(item)


def _firing_frames(emitter: Object, scene: Scene) -> Array:
    trains = read_trains(emitter, scene)
    earliest = min(trains["frame"].min(initial=scene.frame_start), scene.frame_current)
    latest = max(scene.frame_end, scene.frame_current) + 1  # motion blur looks a little ahead
    return pulses.firings(trains, earliest, latest)["frame"][:_MOST_PREFETCHED]


def settle(scene: Scene) -> None:
    """Finds all speeds and anchors before a render. Stepping the render to their frames would reset simulations."""
    history.is_for_render = True
    prefetch(scene)
    history.work()
