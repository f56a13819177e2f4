"""Asks where emitters stood when their pulses were fired."""

from typing import Any

import bpy

from ...core.arrays import Array
from ...core.sonar import pulses
from ..animation import can_move, simulated_carrier
from ..properties.settings import role_of, settings_of
from ..relations import instancers_of
from ..tracking.history import Query, history
from .firing import loop_of, read_trains
from .speed import read_odometer

_MOST_PREFETCHED = 1000


def leaves_pulses_behind(emitter: Any) -> bool:
    sonar = settings_of(emitter).sonar
    return sonar.mode == "PULSES" and sonar.anchor == "FIRED"


def anchor_query(emitter: Any, scene: Any) -> Query | None:
    """The query for a non-instanced emitter's past matrices. None if it never moves, or rides on a simulation."""
    is_needed = leaves_pulses_behind(emitter) and can_move(emitter) and not simulated_carrier(emitter)
    return Query(scene.session_uid, emitter.session_uid) if is_needed else None


def anchors_at(query: Query, frames: Array, loop: tuple[int, int] | None) -> list[Any]:
    if loop:
        start, length = loop
        frames = start + (frames - start) % length
    return history.ask(query, frames.round(4).tolist())


def prefetch(scene: Any) -> None:
    """Asks for the whole shot's speeds and anchors, also those of hidden and instanced emitters."""
    history.invalidate(scene)
    present = set(scene.objects)
    emitters = [candidate for candidate in bpy.data.objects if role_of(candidate) == "EMITTER"]
    instancers = instancers_of(emitters) & present
    for emitter in emitters:
        own_instancers = instancers_of([emitter]) & present if instancers else set()
        if emitter not in present and not own_instancers:
            continue
        read_odometer(emitter, scene)
        if not leaves_pulses_behind(emitter):
            continue
        queries = [Query(scene.session_uid, emitter.session_uid, instancer=item.session_uid) for item in own_instancers]
        if emitter in present and (query := anchor_query(emitter, scene)):
            queries.append(query)
        for query in queries:
            anchors_at(query, _firing_frames(emitter, scene), loop_of(emitter, scene))


def _firing_frames(emitter: Any, scene: Any) -> Array:
    trains = read_trains(emitter, scene)
    earliest = min(trains["frame"].min(initial=scene.frame_start), scene.frame_current)
    latest = max(scene.frame_end, scene.frame_current) + 1  # motion blur looks a little ahead
    return pulses.firings(trains, earliest, latest)["frame"][:_MOST_PREFETCHED]


def settle(scene: Any) -> None:
    """Finds all speeds and anchors before a render. Stepping the render to their frames would reset simulations."""
    history.is_for_render = True
    prefetch(scene)
    history.work()
