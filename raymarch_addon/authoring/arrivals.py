"""Works out when waves reach objects."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..core.arrays import Array, transformed
from ..core.sonar import pulses
from ..core.sonar.forms import form_of
from ..core.sonar.odometer import Odometer
from ..scene.properties.settings import role_of, settings_of
from ..scene.relations import look_owner
from ..scene.sonar.firing import read_trains
from ..scene.sonar.speed import read_odometer
from ..scene.sonar.targets import surface_of, wave_distance
from ..scene.tracking.history import history
from ..scene.tracking.other_frames import evaluating_other_frames
from .meshing import Request, polygonise, run_to_end

_SHAPE_FACES = 10_000


def settled_odometer(emitter: Any, scene: Any) -> Odometer:
    history.invalidate(scene)
    read_odometer(emitter, scene)
    history.work()
    return read_odometer(emitter, scene)


def firing_frames(emitter: Any, scene: Any, latest: float) -> Array:
    if settings_of(emitter).sonar.mode != "PULSES":
        return np.zeros(0)
    table = read_trains(emitter, scene)
    return pulses.firings(table, table["frame"].min(initial=scene.frame_start), latest)["frame"]


@contextmanager
def measuring_distance(context: Any, emitter: Any, target: Any) -> Iterator[Callable[[float, float], float]]:
    """Gives the distance to the target, from the frame of a firing and the frame of its arrival."""
    look = settings_of(look_owner(emitter)).sonar
    follows = settings_of(emitter).sonar.anchor == "FOLLOW"
    shape = _shape_surface(context, target) if role_of(target) in {"SHAPE", "GROUP"} else None
    sources: dict[float, Array] = {}
    last: dict[float, tuple[bytes, float]] = {}

    with evaluating_other_frames(context.scene, [emitter, target]) as depsgraph_at:

        def distance(fired: float, arrival: float) -> float:
            moment = arrival if follows else fired
            if moment not in sources:
                sources[moment] = np.array(emitter.evaluated_get(depsgraph_at(moment)).matrix_world)
            evaluated = target.evaluated_get(depsgraph_at(arrival))
            matrix, surface = np.array(evaluated.matrix_world), shape or surface_of(evaluated)
            key = sources[moment].tobytes() + matrix.tobytes() + surface[0].tobytes()
            if fired not in last or last[fired][0] != key:
                last[fired] = key, wave_distance(look, sources[moment], matrix, surface)
            return last[fired][1]

        yield distance


def _shape_surface(context: Any, shape: Any) -> tuple[Array, Array] | None:
    """The shape's vertices and triangles at the current frame, in its own space."""
    request = Request({shape.name}, with_joined=False, voxel_size=0, face_budget=_SHAPE_FACES)
    conversion = run_to_end(polygonise(context.evaluated_depsgraph_get(), request))
    if not conversion:
        return None
    surface = conversion.surface
    positions = transformed(np.array(shape.matrix_world.inverted_safe()), surface.positions + surface.origin)
    return positions, surface.triangles()


def arrivals(context: Any, emitter: Any, target: Any) -> list[int]:
    """For each pulse, the first frame of the scene's range on which its crest has touched the target."""
    scene = context.scene
    odometer = settled_odometer(emitter, scene)
    look = settings_of(look_owner(emitter)).sonar
    lifespan = 2 * np.pi if form_of(look).is_turning else look.range
    found = []
    with measuring_distance(context, emitter, target) as distance:
        for fired in firing_frames(emitter, scene, scene.frame_end):
            frames = np.arange(np.ceil(fired), scene.frame_end + 1)
            travelled = odometer.distance(frames) - odometer.distance(np.array([fired]))
            for frame, reached in zip(frames, travelled, strict=True):
                if reached >= distance(fired, frame) - 1e-4:
                    if frame >= scene.frame_start:
                        found.append(int(frame))
                    break
                if reached > lifespan:
                    break
    return found
