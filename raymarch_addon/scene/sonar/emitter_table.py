"""Reads what stays the same about the scene's emitters from frame to frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import ID, Scene, Texture

from ...core.arrays import Array
from ...core.problems import Problem
from ...core.sonar import pulses
from ...core.sonar.looks import LOOK_SETTINGS
from ...core.sonar.odometer import Odometer, Steady
from ...core.sonar.rings import LOOK, RING, period_of
from ..access import original_of
from ..animation import animated_paths
from ..properties.settings import settings_of
from ..properties.sonar import RaymarchSonar
from ..relations import look_owner
from ..tracking.history import Query
from ..tracking.objects import SceneObjects
from ..values import replace_non_finite, snapshot
from .anchors import anchors_at, leaves_pulses_behind, placement_query
from .carriers import rig_of
from .echoes import EchoFinder
from .firing import loop_of, read_trains
from .links import Links
from .speed import read_odometer


@dataclass(frozen=True)
class _Emitter:
    """Holds what stays the same about one emitter from frame to frame."""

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
    def __init__(self, scene_objects: SceneObjects, scene: Scene, links: Links) -> None:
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
        self.rings["emitter"] = np.arange(len(rows))
        shown_looks = [settings_of(owner).sonar for owner in owners]
        looks = np.array([snapshot(look, LOOK) for look in shown_looks], LOOK)
        for name in LOOK_SETTINGS:
            self.rings[name] = looks[name]
        self.rings["strength"] = [not sonar.mute for sonar in settings]
        self.rings["is_pulse"] = [sonar.mode == "PULSES" for sonar in settings]
        self.rings["selected"] = [occurrences[row].record.uid in scene_objects.selection for row in rows]
        self.rings["receivers"] = [links.bit(sonar.receivers) for sonar in settings]
        self.rings["blockers"] = [links.bit(sonar.blockers) for sonar in settings]
        self.highlights = np.array([links.bit(sonar.highlights) for sonar in settings])
        self.echoing = [index for index, sonar in enumerate(settings) if sonar.echoes]
        self.echo_finder = EchoFinder(links)
        self.rings["ramp"], self.ramp_users = _numbered([_ramp_of(look) for look in shown_looks])
        self.rings["pattern_image"], self.pattern_image_users = _numbered([look.pattern_image for look in shown_looks])
        self.problems += replace_non_finite(self.rings, RaymarchSonar, LOOK_SETTINGS, self.names)

        # Only continuous waves need a whole number of periods in a loop.
        periods = np.where(self.rings["is_pulse"], 0, period_of(self.rings))
        self.emitters = []
        trains, no_trains = [], pulses.trains([])
        for index, (row, emitter, owner, sonar) in enumerate(zip(rows, objects, owners, settings, strict=True)):
            is_pulse = sonar.mode == "PULSES"
            trains.append(read_trains(original_of(emitter), scene) if is_pulse else no_trains)
            paths = animated_paths(original_of(owner))
            animated = {name for name in LOOK_SETTINGS if f"raymarch.sonar.{name}" in paths} if paths else set()
            anchor = placement_query(scene_objects, row, scene) if leaves_pulses_behind(emitter) else None
            odometer = read_odometer(emitter, scene, periods[index])
            animated |= occurrences[row].record.animated & {"mute"}
            if self.rings["line_of_sight"][index] or "line_of_sight" in animated:
                self.rings["carrier"][index] = links.carrier_bit(rig_of(emitter))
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
        """Tells whether its odometers still hold. A keyed form picks another speed; a keyed spacing refits a loop."""
        return all(
            emitters["form"][index] == self.rings["form"][index]
            and (not self.emitters[index].loop or emitters["interval"][index] == self.rings["interval"][index])
            for index in self.animated
        )


def _ramp_of(look: RaymarchSonar) -> Texture | None:
    texture = look.trail_ramp
    return texture if texture and texture.color_ramp else None


def _numbered(used: Sequence[ID | None]) -> tuple[list[int], list[int]]:
    """Numbers the distinct data-blocks from 1, and returns the index of each one's first user."""
    distinct = [data for data in dict.fromkeys(used) if data]
    numbers: dict[ID | None, int] = {data: number for number, data in enumerate(distinct, 1)}
    return [numbers.get(data, 0) for data in used], [used.index(data) for data in distinct]
