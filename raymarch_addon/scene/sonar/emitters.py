"""Reads the scene's emitters into the rings of one frame."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.arrays import Array
from ...core.problems import LimitError, Problem
from ...core.shapes.operands import take
from ...core.sonar import pulses
from ...core.sonar.looks import LOOK_SETTINGS
from ...core.sonar.odometer import Odometer, Steady, covered_before, frame_before
from ...core.sonar.rings import LOOK, MAX_EMITTERS, MAX_RINGS, RING, lifespan_of, period_of
from ..animation import animated_paths, simulated_carrier
from ..properties.settings import settings_of
from ..properties.sonar import RaymarchSonar
from ..relations import look_owner
from ..tracking.history import Query, history
from ..tracking.objects import SceneObjects
from ..values import getter, replace_non_finite, snapshot
from .anchors import anchor_query, anchors_at, leaves_pulses_behind
from .firing import loop_of, read_trains
from .links import Links
from .speed import fps_of, read_odometer

SMALLEST_INTERVAL = 1e-6


@dataclass(frozen=True)
class _Emitter:
    """What stays the same from frame to frame."""

    row: int  # its index in the object listing
    name: str
    animated: set[str]
    odometer: Odometer
    anchor: Query | None  # for its matrix at each firing, if its pulses stay behind as it moves
    path: tuple[int, ...]  # its persistent id, if it is an instance
    loop: tuple[int, int] | None

    def anchors(self, frames: Array) -> list[Any]:
        assert self.anchor
        return self.matrices_in(self.anchor, anchors_at(self.anchor, frames, self.loop))

    def matrices_in(self, query: Query, answers: list[Any]) -> list[Any]:
        return [answer and answer.get(self.path) for answer in answers] if query.instancer else answers


class EmitterTable:
    def __init__(self, scene_objects: SceneObjects, scene: Any, links: Links) -> None:
        occurrences = scene_objects.listing.occurrences
        rows = sorted(
            scene_objects.listing.rows["EMITTER"], key=lambda row: (occurrences[row].record.name, occurrences[row].path)
        )
        self.rows = np.array(rows)
        self.names = [occurrences[row].record.name for row in rows]
        self.problems: list[Problem] = []
        objects = [scene_objects.object(row) for row in rows]
        settings = [settings_of(emitter).sonar for emitter in objects]
        owners = [look_owner(emitter) for emitter in objects]

        self.rings = np.zeros(len(rows), RING)
        looks = np.array([snapshot(settings_of(owner).sonar, LOOK) for owner in owners], LOOK)
        for name in LOOK_SETTINGS:
            self.rings[name] = looks[name]
        self.rings["strength"] = [not sonar.mute for sonar in settings]
        self.rings["is_pulse"] = [sonar.mode == "PULSES" for sonar in settings]
        self.rings["selected"] = [occurrences[row].record.uid in scene_objects.selection for row in rows]
        self.rings["receivers"] = [links.bit(sonar.receivers) for sonar in settings]
        self.rings["blockers"] = [links.bit(sonar.blockers) for sonar in settings]
        self.problems += replace_non_finite(self.rings, RaymarchSonar, LOOK_SETTINGS, self.names)

        # Only continuous waves need a whole number of periods in a loop.
        periods = np.where(self.rings["is_pulse"], 0, period_of(self.rings))
        self.emitters = []
        trains, no_trains = [], pulses.trains([])
        for index, (row, emitter, owner, sonar) in enumerate(zip(rows, objects, owners, settings, strict=True)):
            is_pulse = sonar.mode == "PULSES"
            trains.append(read_trains(emitter.original, scene) if is_pulse else no_trains)
            paths = animated_paths(owner.original)
            animated = {name for name in LOOK_SETTINGS if f"raymarch.sonar.{name}" in paths} if paths else set()
            anchor = self._anchor(scene_objects, row, scene) if leaves_pulses_behind(emitter) else None
            odometer = read_odometer(emitter, scene, periods[index])
            animated |= occurrences[row].record.animated & {"mute"}
            path, loop = occurrences[row].path, loop_of(emitter, scene)
            self.emitters.append(_Emitter(row, emitter.name, animated, odometer, anchor, path, loop))
        self.trains = np.concatenate([no_trains, *(own for own in trains if own.size)])
        self.train_emitters = np.repeat(np.arange(len(rows)), [len(own) for own in trains])
        self.own_trains = trains
        self.animated = [index for index, emitter in enumerate(self.emitters) if emitter.animated]
        self.anchored = [index for index, emitter in enumerate(self.emitters) if emitter.anchor]
        odometers = [emitter.odometer for emitter in self.emitters]
        self.unsteady = [index for index, odometer in enumerate(odometers) if not isinstance(odometer, Steady)]
        self.per_frame = np.array([odometer.per_frame if isinstance(odometer, Steady) else 0 for odometer in odometers])

    def has_odometers_for(self, emitters: Array) -> bool:
        """A keyed form chooses between two speeds, and a keyed spacing changes what fits into a loop."""
        return all(
            emitters["form"][index] == self.rings["form"][index]
            and (not self.emitters[index].loop or emitters["interval"][index] == self.rings["interval"][index])
            for index in self.animated
        )

    def _anchor(self, scene_objects: SceneObjects, row: int, scene: Any) -> Query | None:
        occurrence = scene_objects.listing.occurrences[row]
        if occurrence.instancer:
            return Query(scene.session_uid, occurrence.record.uid, instancer=occurrence.instancer.uid)
        emitter = scene_objects.object(row).original
        if carrier := simulated_carrier(emitter):
            cause = f"its pulses follow it until the rigid body {carrier.name} is baked to keyframes"
            self.problems.append(Problem(emitter.name, cause))
        return anchor_query(emitter, scene)


class EmitterReader:
    def __init__(self) -> None:
        self._key: object = None
        self._table: EmitterTable | None = None

    def read(
        self, scene_objects: SceneObjects, scene: Any, frame: float, links: Links, problems: list[Problem]
    ) -> Array:
        count = len(scene_objects.listing.rows["EMITTER"])
        if not count:
            return np.zeros(0, RING)
        if count > MAX_EMITTERS:
            raise LimitError(f"there are {count:,} emitters with instances; the limit is {MAX_EMITTERS:,}")
        key = scene_objects.listing, links, history.revision
        table = self._table if key == self._key else None
        if not table or not table.has_odometers_for(emitters := _at_this_frame(table, scene_objects, problems)):
            table = self._table = EmitterTable(scene_objects, scene, links)
            emitters, self._key = _at_this_frame(table, scene_objects, problems), key
        problems += table.problems

        emitters["travelled"] = table.per_frame * frame
        for index in table.unsteady:
            emitters["travelled"][index] = table.emitters[index].odometer.distance(np.array([frame]))[0]
        endless = np.flatnonzero(~emitters["is_pulse"] & (emitters["strength"] > 0))
        if not table.trains.size:
            return take(emitters, endless)

        for index in np.flatnonzero(emitters["is_pulse"] & (emitters["hold"] + emitters["fade"] > 0)).tolist():
            measure_afterglow(emitters[index : index + 1], table.emitters[index].odometer, np.array([frame]), scene)
        fired, travelled = _in_flight(table, emitters, frame)
        sources = np.concatenate([endless, fired["emitter"]])
        if len(sources) > MAX_RINGS:
            raise LimitError(f"{len(sources):,} pulses are in flight at once; the limit is {MAX_RINGS:,}")
        rings = take(emitters, sources)
        flying = rings[len(endless) :]
        flying["travelled"], flying["strength"] = travelled, fired["strength"]
        for index in np.intersect1d(table.anchored, fired["emitter"]).astype(int):
            own = np.flatnonzero(fired["emitter"] == index)
            for row, matrix in zip(own, table.emitters[index].anchors(fired["frame"][own]), strict=True):
                if matrix is not None and np.isfinite(matrix).all():
                    flying["matrix"][row] = matrix
        return take(rings, np.argsort(sources, kind="stable"))


def measure_afterglow(rings: Array, odometer: Odometer, frames: Array, scene: Any) -> None:
    """Turns the hold and the fade from seconds into distances behind the crest, for one emitter at each frame."""
    rings["held"] = covered_before(odometer, frames, rings["hold"] * fps_of(scene))
    rings["faded"] = covered_before(odometer, frames, (rings["hold"] + rings["fade"]) * fps_of(scene))


def _at_this_frame(table: EmitterTable, scene_objects: SceneObjects, problems: list[Problem]) -> Array:
    """One ring for each emitter, with this frame's matrix and settings. Those that are off have no strength."""
    emitters = take(table.rings, np.arange(len(table.rings)))
    for index in table.animated:
        emitter = scene_objects.object(table.emitters[index].row)
        look = settings_of(look_owner(emitter)).sonar
        emitters["strength"][index] = not settings_of(emitter).sonar.mute
        for name in table.emitters[index].animated - {"mute"}:
            emitters[name][index] = getter(RaymarchSonar, name)(look)
    if table.animated:
        problems += replace_non_finite(emitters, RaymarchSonar, LOOK_SETTINGS, table.names)
    for index in np.flatnonzero(emitters["interval"] < SMALLEST_INTERVAL).tolist():
        emitters["interval"][index] = SMALLEST_INTERVAL
        problems.append(Problem(table.names[index], "Spacing is zero, so the smallest possible one is used"))
    emitters["matrix"] = scene_objects.matrices[table.rows]
    for index in np.flatnonzero(~np.isfinite(emitters["matrix"].sum(axis=(1, 2)))).tolist():
        emitters["strength"][index], emitters["matrix"][index] = 0, np.eye(4)
        problems.append(Problem(table.names[index], "its transform is not a number, so it is left out"))
    return emitters


def _in_flight(table: EmitterTable, emitters: Array, frame: float) -> tuple[Array, Array]:
    """The firings that can still be seen, and how far each has travelled."""
    lifespan = lifespan_of(emitters)
    with np.errstate(divide="ignore"):
        earliest = np.maximum(frame - lifespan / table.per_frame, frame - 2**20)
    for index in table.unsteady:
        if table.own_trains[index].size:
            earliest[index] = frame_before(table.emitters[index].odometer, frame, lifespan[index])
    earliest[emitters["strength"] == 0] = np.inf
    fired = pulses.firings(table.trains, earliest[table.train_emitters], frame, table.train_emitters)

    at_firing = table.per_frame[fired["emitter"]] * fired["frame"]
    for index in table.unsteady:
        own = fired["emitter"] == index
        at_firing[own] = table.emitters[index].odometer.distance(fired["frame"][own])
    travelled = np.maximum(emitters["travelled"][fired["emitter"]] - at_firing, 0)
    alive = travelled <= lifespan[fired["emitter"]]
    return fired[alive], travelled[alive]
