"""Reads each emitter through a whole shot. Until the history is settled, it uses the last known answers."""

from collections.abc import Sequence
from dataclasses import replace
from math import floor
from typing import NamedTuple

import numpy as np
from bpy.types import Scene

from ... import compat
from ...core.arrays import Array
from ...core.sonar import pulses
from ...core.sonar.highlights_and_echoes import echo_lifespan, highlight_looks
from ...core.sonar.looks import LOOK_SETTINGS
from ...core.sonar.odometer import frame_before
from ...core.sonar.rings import RING, lifespan_of
from ...core.sonar.sonar import Sonar
from ...core.sonar.tables.shots import Shot
from ...core.sonar.timeline import MOST_FRAMES, Stretches, Track
from ..access import present
from ..animation import curve_in
from ..properties.settings import settings_of
from ..properties.sonar import RaymarchSonar
from ..relations import look_owner
from ..tracking.changes import uid_of
from ..tracking.frame_range import shot_range
from ..tracking.history import Query, history
from ..tracking.objects import SceneObjects
from ..values import finite_setting, replace_non_finite
from .anchors import placement_query
from .echoes import present_targets
from .emitter_table import EmitterTable
from .emitters import SMALLEST_INTERVAL, measure_afterglow
from .links import Links
from .palettes import read_pattern_images, sample_ramps
from .speed import fps_of

_MARGIN = 2  # frames, for motion blur
_STRIDE = 250  # frames by which the span grows when the playhead leaves it


class ShotReading(NamedTuple):
    shot: Shot
    owners: list[set[int]]  # for each track, the ids of its emitter and of what instances that
    links: dict[int, int]  # each object's bits of the collections that the sonar refers to, by its id


def frames_to_cover(scene: Scene, moment: float) -> Array:
    """Returns the frames of the shot and the playhead. If those are too many, it returns the ones near the playhead."""
    start, end = shot_range(scene)
    nearby = floor(moment / _STRIDE) * _STRIDE
    if not start - 1 <= moment <= end + 1:
        start, end = min(start, nearby), max(end, nearby + _STRIDE)
    if end - start + 2 * _MARGIN >= MOST_FRAMES:
        start, end = nearby, nearby + _STRIDE
    return np.arange(start - _MARGIN, end + _MARGIN + 2, dtype=float)


def present_state(scene_objects: SceneObjects, scene: Scene, *, has_light: bool) -> object:
    """Returns what the tracks take from the present frame alone, or what can change without any update."""
    rows = scene_objects.listing.rows["EMITTER"]
    occurrences = [scene_objects.listing.occurrences[row] for row in rows]
    emitters = [(item.record.uid, item.instancer and item.instancer.uid, item.path) for item in occurrences]
    places = [scene_objects.matrices[row].tobytes() for row in rows if not placement_query(scene_objects, row, scene)]
    markers = [(marker.name, marker.frame) for marker in scene.timeline_markers]
    strength = _master_strength(scene_objects, scene, np.zeros(1)).tobytes()
    answering = dict.fromkeys(settings_of(scene_objects.object(row)).sonar.echoes for row in rows if has_light)
    targets = [present_targets(collection, scene_objects.depsgraph) for collection in answering if collection]
    return scene.session_uid, emitters, places, markers, strength, targets, fps_of(scene), shot_range(scene)


def read_shot(scene_objects: SceneObjects, scene: Scene, frames: Array, *, has_light: bool) -> ShotReading:
    """Returns the tracks in mixing order. Highlights and echoes only add light, so they are read only for that."""
    if not scene_objects.listing.rows["EMITTER"]:
        return ShotReading(Shot([], frames, fps_of(scene), Sonar(np.zeros(0, RING))), [], {})
    links = Links()
    links.bit(settings_of(scene).undarkened)  # The bits must be those that a `SceneReader` gives the meshes.
    table = EmitterTable(scene_objects, scene, links)
    master = _master_strength(scene_objects, scene, frames)
    tracks, owners = [], []
    for index, emitter in enumerate(table.emitters):
        rings = _rings(table, index, scene_objects, scene, frames)
        rings["strength"] *= master
        track = _track(table, index, rings, frames)
        if has_light and table.highlights[index]:
            looks = highlight_looks(rings, table.highlights[index])
            measure_afterglow(looks, emitter.odometer, frames, scene)
            track = replace(track, highlights=_track(table, index, looks, frames))
        if has_light and index in table.echoing:
            track = replace(track, echoes=_echoes(table, index, rings, scene_objects, frames))
        tracks.append(track)
        occurrence = scene_objects.listing.occurrences[emitter.row]
        owners.append({record.uid for record in (occurrence.record, occurrence.instancer) if record})
    return ShotReading(Shot(tracks, frames, fps_of(scene), _palettes(table, scene_objects)), owners, links.of_object)


def _echoes(table: EmitterTable, index: int, rings: Array, scene_objects: SceneObjects, frames: Array) -> Stretches:
    emitter, causes = table.emitters[index], _track(table, index, rings, frames, echo_lifespan(rings).max())
    collection = present(settings_of(scene_objects.object(emitter.row)).sonar.echoes)
    return table.echo_finder.echoes_in_shot(causes, collection, emitter.odometer, scene_objects.depsgraph, frames)


def _palettes(table: EmitterTable, scene_objects: SceneObjects) -> Sonar:
    looks = [settings_of(look_owner(scene_objects.object(emitter.row))).sonar for emitter in table.emitters]
    ramps = sample_ramps([present(looks[index].trail_ramp) for index in table.ramp_users])
    images = read_pattern_images([present(looks[index].pattern_image) for index in table.pattern_image_users], [])
    return Sonar(np.zeros(0, RING), ramps=ramps, pattern_images=images)


def _master_strength(scene_objects: SceneObjects, scene: Scene, frames: Array) -> Array:
    curve = curve_in(compat.fcurves_of(scene.animation_data), "raymarch.strength")
    if curve and not curve.is_empty:
        return np.maximum([curve.evaluate(frame) for frame in frames], 0)
    return np.full(
        len(frames), finite_setting(settings_of(present(scene_objects.depsgraph.scene_eval)), "strength", [])
    )


def _rings(table: EmitterTable, index: int, scene_objects: SceneObjects, scene: Scene, frames: Array) -> Array:
    """Returns the emitter's ring at each frame. While it is off, it has no range."""
    emitter = table.emitters[index]
    source = scene_objects.object(emitter.row)
    rings = np.repeat(table.rings[index : index + 1], len(frames))
    for name in emitter.animated:
        owner = source if name == "mute" else look_owner(source)
        answers = history.ask(Query(scene.session_uid, uid_of(owner), name), frames.tolist())
        if name == "mute":
            rings["strength"] = np.logical_not(answers)
        else:
            _fill(rings[name], answers)
    replace_non_finite(rings, RaymarchSonar, LOOK_SETTINGS, [emitter.name] * len(frames))
    rings["interval"] = np.maximum(rings["interval"], SMALLEST_INTERVAL)

    rings["matrix"] = scene_objects.matrices[emitter.row]
    if not emitter.anchor and (query := placement_query(scene_objects, emitter.row, scene)):
        _fill(rings["matrix"], emitter.matrices_in(query, history.ask(query, frames.tolist())))
    is_broken = ~np.isfinite(rings["matrix"]).all(axis=(1, 2))
    rings["matrix"][is_broken] = np.eye(4)
    rings["range"][is_broken | (rings["strength"] == 0)] = 0
    rings["strength"], rings["selected"], rings["fog"] = 1, False, 0
    rings["carrier"] *= rings["ignore_carrier"]

    rings["travelled"] = emitter.odometer.distance(frames)
    if rings["is_pulse"][0]:
        measure_afterglow(rings, emitter.odometer, frames, scene)
    return rings


def _track(table: EmitterTable, index: int, rings: Array, frames: Array, extra_lifespan: float = 0.0) -> Track:
    emitter, trains = table.emitters[index], table.own_trains[index]
    # Pulses that have fired for ever count from one repeat before the oldest that can still be seen.
    earliest = np.full(len(trains), -np.inf)
    if (is_endless := np.isinf(trains["first"])).any():
        oldest = frame_before(emitter.odometer, frames[0], lifespan_of(rings).max() + extra_lifespan)
        earliest[is_endless] = oldest - trains["period"][is_endless]
    fired = pulses.firings(trains, earliest, frames[-1])
    anchors = None
    if emitter.anchor:
        anchors = np.repeat(rings["matrix"][:1], len(fired), axis=0)
        found = emitter.anchors(fired["frame"])
        _fill(anchors, [matrix if matrix is not None and np.isfinite(matrix).all() else None for matrix in found])
    return Track(rings, fired, emitter.odometer.distance(fired["frame"]), anchors)


def _fill(column: Array, answers: Sequence[object]) -> None:
    for row, answer in enumerate(answers):
        if answer is not None:
            column[row] = answer
