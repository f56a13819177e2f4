"""Finds where and when each ring has touched the objects that answer it."""

from functools import partial
from hashlib import sha1
from math import ceil, floor, inf
from typing import NamedTuple

import numpy as np
from bpy.types import Collection, Depsgraph, Object

from ...core.arrays import Array, axes_of, lengths, transformed
from ...core.problems import LimitError
from ...core.sonar.forms import FORM_NUMBERED
from ...core.sonar.highlights_and_echoes import echo_lifespan, echoes_from
from ...core.sonar.odometer import Odometer, frame_after
from ...core.sonar.proxies import Surface
from ...core.sonar.rings import MAX_RINGS, lifespan_of
from ...core.sonar.tables.atlas import AtlasFullError
from ...core.sonar.timeline import Stretches, Track, echo_causes, while_alive
from ..access import original_of, scene_of
from ..animation import animated_paths
from ..deformation import can_deform
from ..properties.settings import role_of, settings_of
from ..relations import sources_of
from ..tracking.changes import uid_of
from ..tracking.history import Query, history
from .anchors import motion_query
from .links import Links
from .scattered import Scatterers
from .shape_surfaces import shape_surface
from .targets import MISSED, FirstSeen, Touch, first_touch, surface_of
from .walls import WallRules, Walls

_TYPES_WITHOUT_ECHO = {"LIGHT", "CAMERA", "ARMATURE"}
_MOST_ECHO_STRETCHES = 2**16


class _Target(NamedTuple):
    uid: int  # of the object, or of what scatters it
    surface: Surface
    version: object  # of that surface
    matrix: Array
    motion: Query | None


class _Moment(NamedTuple):
    """Holds what finding a touch needs of one emitter at one frame."""

    odometer: Odometer
    depsgraph: Depsgraph
    frame: float


class EchoFinder:
    """Remembers rigid surfaces and their touches. It lasts until the next edit."""

    def __init__(self, links: Links) -> None:
        self._links = links
        self._walls: Walls | None = None
        self._rigid: dict[int, _Target] = {}
        self._scatterers: dict[int, tuple[Scatterers, list[_Target]]] = {}  # by collection
        self._touches: dict[object, Touch] = {}
        self._last_frame_touches: dict[object, Touch] = {}
        self._targets: dict[int, list[_Target]] = {}  # at this frame, by collection

    def start_frame(self) -> None:
        self._last_frame_touches, self._touches, self._targets = self._touches, {}, {}

    def echoes(
        self, causes: Array, collection: Collection, odometer: Odometer, depsgraph: Depsgraph, frame: float
    ) -> Array:
        """Returns the echoes with which a collection answers `causes`, which are the rings of one emitter."""
        targets = self._targets_in(collection, depsgraph, frame)
        if len(causes) * len(targets) > MAX_RINGS:
            raise LimitError(f"the objects of {collection.name} answer with more than {MAX_RINGS:,} echoes at once")
        now = _Moment(odometer, depsgraph, frame)
        touches = [self._first_meeting(ring, target, now) for ring in causes for target in targets]
        is_met = np.isfinite([touch.travel for touch in touches])
        echoes = echoes_from(np.repeat(causes, len(targets))[is_met], *(own[is_met] for own in _columns(touches)))
        return echoes[~echoes["is_pulse"] | ((echoes["travelled"] >= 0) & (echoes["travelled"] <= lifespan_of(echoes)))]

    def echoes_in_shot(
        self, track: Track, collection: Collection, odometer: Odometer, depsgraph: Depsgraph, frames: Array
    ) -> Stretches:
        """Returns the echoes of one emitter on all frames. A mesh that deforms answers in its present pose."""
        targets = self._targets_in(collection, depsgraph, frames[0])
        # A continuous wave is answered from where things are on each frame.
        has_moving_walls = track.rings["line_of_sight"].any() and self._walls_in(depsgraph).can_move
        is_per_frame = not track.is_pulsed and (has_moving_walls or any(target.motion for target in targets))
        causes = echo_causes(track, frames, echo_lifespan(track.rings).max(), is_per_frame=is_per_frame)
        is_near = np.array([_may_reach(causes.rings, target) for target in targets], bool)
        rows, columns = np.nonzero(is_near.reshape(len(targets), len(causes.start)).T)
        if len(rows) > _MOST_ECHO_STRETCHES:
            raise AtlasFullError

        def meeting(ring: np.void, target: _Target, frame: float, last_frame: float) -> Touch:
            if target.motion and not track.is_pulsed:
                matrix = _matrix_or_present(history.ask(target.motion, [frame])[0], target)
                return self._seen_touch(ring, target, matrix, _Moment(odometer, depsgraph, frame))
            return self._first_meeting(
                ring, target, _Moment(odometer, depsgraph, last_frame if track.is_pulsed else frame)
            )

        met, touches, next_touches = [], [], []
        for row, column in zip(rows.tolist(), columns.tolist(), strict=True):
            first, last = frames[[causes.start[row], causes.end[row]]].tolist()
            touch = meeting(causes.rings[row], targets[column], first, last)
            next_touch = meeting(causes.next_rings[row], targets[column], first + 1, last)
            if touch.travel < inf:
                met.append(row)
                touches.append(touch)
                next_touches.append(next_touch if next_touch.travel < inf else touch)
        start, end, rings, next_rings = causes.part(np.array(met, int))
        echoes = echoes_from(rings, *_columns(touches)), echoes_from(next_rings, *_columns(next_touches))
        return while_alive(Stretches(start, end, *echoes))

    def _targets_in(self, collection: Collection, depsgraph: Depsgraph, frame: float) -> list[_Target]:
        if uid_of(collection) not in self._targets:
            targets = [self._target(item, depsgraph, frame) for item in _answering(collection, depsgraph)]
            targets += self._scattered(collection, depsgraph, frame)
            self._targets[uid_of(collection)] = [target for target in targets if np.isfinite(target.matrix).all()]
        return self._targets[uid_of(collection)]

    def _target(self, item: Object, depsgraph: Depsgraph, frame: float) -> _Target:
        uid, matrix = uid_of(item), np.array(item.matrix_world)
        if known := self._rigid.get(uid):
            return known._replace(matrix=matrix)
        deforms, motion = _changes_form(original_of(item)), motion_query(original_of(item), scene_of(depsgraph))
        target = _Target(uid, _surface(item, depsgraph), frame if deforms else None, matrix, motion)
        if not deforms:
            self._rigid[uid] = target
        return target

    def _scattered(self, collection: Collection, depsgraph: Depsgraph, frame: float) -> list[_Target]:
        scatterers, targets = self._scatterers.get(uid_of(collection)) or (Scatterers(collection, depsgraph), [])
        if scatterers.can_change or uid_of(collection) not in self._scatterers:
            things = enumerate(scatterers.things(depsgraph))
            targets = [_Target(own.scatterer, own.surface, (frame, number), own.matrix, None) for number, own in things]
            self._scatterers[uid_of(collection)] = scatterers, targets
        return targets

    def _first_meeting(self, ring: np.void, target: _Target, now: _Moment) -> Touch:
        """Returns where a ring first touches a target. A moving one is followed frame by frame from the firing."""
        if not (target.motion and ring["is_pulse"]):
            return self._seen_touch(ring, target, target.matrix, now)
        frames = np.arange(floor(ring["fired"]), ceil(now.frame) + 1, dtype=float)
        fronts = now.odometer.distance(frames) - now.odometer.distance(np.array([ring["fired"]]))
        before, gap_before = None, inf
        for front, found in zip(fronts.tolist(), history.ask(target.motion, frames.tolist()), strict=True):
            matrix = _matrix_or_present(found, target)
            touch = self._touch(ring, target, matrix)
            gap = touch.travel - front
            if gap <= 0:
                seen = self._seen_touch(ring, target, matrix, now)
                if not before or gap_before == inf or seen.travel != touch.travel:
                    return seen
                return _interpolated(before, touch, gap_before / (gap_before - gap))
            before, gap_before = touch, gap
        return MISSED

    def _seen_touch(self, ring: np.void, target: _Target, matrix: Array, now: _Moment) -> Touch:
        """Returns the first touch that no wall hides. For a pulse, the walls stand as they do when it gets there."""
        touch = self._touch(ring, target, matrix)
        if not ring["line_of_sight"] or touch.travel == inf:
            return touch
        walls, frame = self._walls_in(now.depsgraph), float(ceil(now.frame))
        if walls.can_move and ring["is_pulse"]:
            arrival = frame_after(now.odometer, float(ring["fired"]), touch.travel)
            frame = frame if arrival is None else min(frame, float(ceil(arrival - 1e-3)))
        rules = WallRules(*(ring[name].item() for name in WallRules._fields))
        first_seen = partial(walls.first_seen, ring["matrix"][:3, 3], rules, frame, target.uid, now.depsgraph)
        return self._touch(ring, target, matrix, first_seen, (rules, frame if walls.can_move else None))

    def _walls_in(self, depsgraph: Depsgraph) -> Walls:
        self._walls = self._walls or Walls(depsgraph, self._links)
        return self._walls

    def _touch(
        self, ring: np.void, target: _Target, matrix: Array, first_seen: FirstSeen | None = None, walls: object = None
    ) -> Touch:
        """`walls` is equal for as long as `first_seen` gives the same answers."""
        wave = int(ring["form"]), float(ring["angle"]), float(ring["range"])
        key = wave, ring["matrix"].tobytes(), target.uid, target.version, matrix.tobytes(), walls
        touch = self._touches.get(key) or self._last_frame_touches.get(key)
        self._touches[key] = touch or first_touch(
            FORM_NUMBERED[wave[0]], *wave[1:], ring["matrix"], matrix, target.surface, first_seen
        )
        return self._touches[key]


def present_targets(collection: Collection, depsgraph: Depsgraph) -> list[object]:
    """Returns what a shot's echoes take from the present frame alone: who answers, and their poses."""
    found: list[object] = []
    for item in _answering(collection, depsgraph):
        is_followed = motion_query(original_of(item), scene_of(depsgraph))
        pose = _surface(item, depsgraph)[0].tobytes() if _changes_form(original_of(item)) else b""
        place = b"" if is_followed else np.array(item.matrix_world).tobytes()
        found.append((uid_of(item), sha1(pose + place, usedforsecurity=False).digest()))
    if (scatterers := Scatterers(collection, depsgraph)).can_change:
        found += [(own.matrix.tobytes(), own.surface[0].sum()) for own in scatterers.things(depsgraph)]
    return found


def _answering(collection: Collection, depsgraph: Depsgraph) -> list[Object]:
    members = {member.session_uid for member in original_of(collection).all_objects}
    return [item for item in depsgraph.objects if uid_of(item) in members and _has_body(item)]


def _has_body(item: Object) -> bool:
    """A group answers through its members, and a cutter is only a gap in another shape."""
    if role_of(item) == "SHAPE":
        return settings_of(item).sdf.operation in {"UNION", "MORPH"}
    return item.type not in _TYPES_WITHOUT_ECHO and (role_of(item) == "NONE" or item.is_instancer)


def _surface(item: Object, depsgraph: Depsgraph) -> Surface:
    return shape_surface(item, depsgraph) if role_of(item) == "SHAPE" else surface_of(item)


def _changes_form(original: Object) -> bool:
    if role_of(original) != "SHAPE":
        return can_deform(original)
    is_keyed = any(path.startswith(("raymarch.", "scale")) for path in animated_paths(original))
    return is_keyed or any(map(can_deform, sources_of(settings_of(original).sdf)))


def _may_reach(rings: Array, target: _Target) -> Array:
    """Rules out the rings whose range ends before the bounding ball of a target that stands still."""
    if target.motion:
        return np.ones(len(rings), bool)
    positions = transformed(target.matrix, target.surface[0])
    middle = positions.mean(axis=0)
    offsets = np.einsum("nij,nj->ni", axes_of(rings["matrix"]), middle - rings["matrix"][:, :3, 3])
    spreads = np.reshape([FORM_NUMBERED[form].spread for form in rings["form"].tolist()], (-1, 3))
    return lengths(offsets * spreads) - lengths(positions - middle).max() <= rings["range"]


def _matrix_or_present(matrix: Array | None, target: _Target) -> Array:
    return matrix if matrix is not None and np.isfinite(matrix).all() else target.matrix


def _columns(touches: list[Touch]) -> tuple[Array, Array, Array]:
    travel, distance = np.reshape([touch[:2] for touch in touches], (-1, 2)).T
    return travel, distance, np.reshape([touch.point for touch in touches], (-1, 3))


def _interpolated(early: Touch, late: Touch, share: float) -> Touch:
    return Touch(
        early.travel + (late.travel - early.travel) * share,
        early.distance + (late.distance - early.distance) * share,
        early.point + (late.point - early.point) * share,
    )
