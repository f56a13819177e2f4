"""Reads the scene's emitters into the rings of one frame."""

import numpy as np
from bpy.types import Scene

from ...core.arrays import Array
from ...core.problems import LimitError, Problem, naming_rows
from ...core.shapes.operands import take
from ...core.sonar import pulses
from ...core.sonar.highlights_and_echoes import echo_lifespan, highlight_looks
from ...core.sonar.looks import LOOK_SETTINGS
from ...core.sonar.odometer import Odometer, covered_before, frame_before
from ...core.sonar.rings import MAX_EMITTERS, MAX_RINGS, RING, lifespan_of
from ...core.sonar.sonar import Sonar
from ..access import present
from ..properties.settings import settings_of
from ..properties.sonar import RaymarchSonar
from ..relations import look_owner
from ..tracking.history import history
from ..tracking.objects import SceneObjects
from ..values import getter, replace_non_finite
from .emitter_table import EmitterTable
from .links import Links
from .palettes import read_pattern_images, sample_ramps
from .speed import fps_of

SMALLEST_INTERVAL = 1e-6


class EmitterReader:
    def __init__(self) -> None:
        self._key: object = None
        self._table: EmitterTable | None = None

    def read(
        self, scene_objects: SceneObjects, scene: Scene, frame: float, links: Links, problems: list[Problem]
    ) -> Sonar:
        """Returns the frame's sonar. The caller applies the scene's strength and darkness."""
        count = len(scene_objects.listing.rows["EMITTER"])
        if not count:
            return Sonar(np.zeros(0, RING))
        if count > MAX_EMITTERS:
            message = f"there are {count:,} emitters with instances; the limit is {MAX_EMITTERS:,}"
            raise LimitError(message, scene_objects.listing.most_frequent("EMITTER"))
        key = scene_objects.listing, links, history.revision
        table = self._table if key == self._key else None
        if not table or not table.has_odometers_for(emitters := _at_this_frame(table, scene_objects, problems)):
            table = self._table = EmitterTable(scene_objects, scene, links)
            emitters, self._key = _at_this_frame(table, scene_objects, problems), key
        problems += table.problems

        emitters["travelled"] = table.per_frame * frame
        for index in table.unsteady:
            emitters["travelled"][index] = table.emitters[index].odometer.distance(np.array([frame]))[0]
        rings = _rings_of(table, emitters, frame, scene)
        if table.echoing:
            rings = np.concatenate([rings, *_echoes(table, emitters, scene_objects, frame, scene)])
        if table.highlights.any():
            rings = np.concatenate([rings, _rings_of(table, highlight_looks(emitters, table.highlights), frame, scene)])
        _check_count(table, rings["emitter"])

        def look_of(index: int) -> RaymarchSonar:
            return settings_of(look_owner(scene_objects.object(table.emitters[index].row))).sonar

        ramps = sample_ramps([present(look_of(index).trail_ramp) for index in table.ramp_users])
        pattern_images = read_pattern_images(
            [present(look_of(index).pattern_image) for index in table.pattern_image_users], problems
        )
        return Sonar(rings, ramps=ramps, pattern_images=pattern_images)


def _check_count(table: EmitterTable, sources: Array) -> None:
    """Takes each ring's row in the table."""
    if len(sources) > MAX_RINGS:
        message = f"{len(sources):,} pulses are in flight at once; the limit is {MAX_RINGS:,}"
        raise LimitError(message, table.names[np.bincount(sources).argmax()])


def _rings_of(
    table: EmitterTable, emitters: Array, frame: float, scene: Scene, extra_lifespan: Array | float = 0.0
) -> Array:
    """Returns the emitters' rings in mixing order. Pulses are kept for a further distance after they have gone."""
    for index in np.flatnonzero((emitters["strength"] > 0) & (emitters["hold"] + emitters["fade"] > 0)).tolist():
        measure_afterglow(emitters[index : index + 1], table.emitters[index].odometer, np.array([frame]), scene)
    endless = np.flatnonzero(~emitters["is_pulse"] & (emitters["strength"] > 0))
    if not table.trains.size:
        return take(emitters, endless)
    fired, travelled = _in_flight(table, emitters, frame, lifespan_of(emitters) + extra_lifespan)
    sources = np.concatenate([endless, fired["emitter"]])
    _check_count(table, sources)
    rings = take(emitters, sources)
    flying = rings[len(endless) :]
    flying["travelled"], flying["strength"], flying["fired"] = travelled, fired["strength"], fired["frame"]
    for index in np.intersect1d(table.anchored, fired["emitter"]).astype(int):
        own = np.flatnonzero(fired["emitter"] == index)
        for row, matrix in zip(own, table.emitters[index].anchors(fired["frame"][own]), strict=True):
            if matrix is not None and np.isfinite(matrix).all():
                flying["matrix"][row] = matrix
    return take(rings, np.argsort(sources, kind="stable"))


def _echoes(
    table: EmitterTable, emitters: Array, scene_objects: SceneObjects, frame: float, scene: Scene
) -> list[Array]:
    echoing = emitters.copy()
    echoing["strength"] *= np.isin(echoing["emitter"], table.echoing)
    causes = _rings_of(table, echoing, frame, scene, echo_lifespan(echoing))
    table.echo_finder.start_frame()
    found = []
    for index in np.unique(causes["emitter"]).tolist():
        emitter, own = table.emitters[index], causes[causes["emitter"] == index]
        collection = present(settings_of(scene_objects.object(emitter.row)).sonar.echoes)
        found.append(table.echo_finder.echoes(own, collection, emitter.odometer, scene_objects.depsgraph, frame))
    return found


def measure_afterglow(rings: Array, odometer: Odometer, frames: Array, scene: Scene) -> None:
    """Turns the hold and the fade from seconds into distances behind the crest, for one emitter at each frame."""
    rings["held"] = covered_before(odometer, frames, rings["hold"] * fps_of(scene))
    rings["faded"] = covered_before(odometer, frames, (rings["hold"] + rings["fade"]) * fps_of(scene))


def _at_this_frame(table: EmitterTable, scene_objects: SceneObjects, problems: list[Problem]) -> Array:
    """Returns a ring for each emitter, with this frame's matrix and settings. Those that are off have no strength."""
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
    for name in ("hold", "fade"):
        emitters[name] *= emitters["is_pulse"]
    emitters["carrier"] *= emitters["ignore_carrier"]
    emitters["matrix"] = scene_objects.matrices[table.rows]
    for index in np.flatnonzero(~np.isfinite(emitters["matrix"].sum(axis=(1, 2)))).tolist():
        emitters["strength"][index], emitters["matrix"][index] = 0, np.eye(4)
        problems.append(Problem(table.names[index], "its transform is not a number, so it is left out"))
    return emitters


def _in_flight(table: EmitterTable, emitters: Array, frame: float, lifespan: Array) -> tuple[Array, Array]:
    """Returns the firings that have not outlived their lifespan, and how far each has travelled."""
    with np.errstate(divide="ignore"):
        earliest = np.maximum(frame - lifespan / table.per_frame, frame - 2**20)
    for index in table.unsteady:
        if table.own_trains[index].size:
            earliest[index] = frame_before(table.emitters[index].odometer, frame, lifespan[index])
    earliest[emitters["strength"] == 0] = np.inf
    with naming_rows(table.names):
        fired = pulses.firings(table.trains, earliest[table.train_emitters], frame, table.train_emitters)

    at_firing = table.per_frame[fired["emitter"]] * fired["frame"]
    for index in table.unsteady:
        own = fired["emitter"] == index
        at_firing[own] = table.emitters[index].odometer.distance(fired["frame"][own])
    travelled = np.maximum(emitters["travelled"][fired["emitter"]] - at_firing, 0)
    alive = travelled <= lifespan[fired["emitter"]]
    return fired[alive], travelled[alive]
