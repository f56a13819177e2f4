"""Works out when waves reach objects."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
from bpy.types import Context, Object, Scene

from ..core.arrays import Array, transformed
from ..core.sonar import pulses
from ..core.sonar.forms import form_of
from ..core.sonar.odometer import Odometer
from ..scene.access import scene_of
from ..scene.properties.settings import role_of, settings_of
from ..scene.relations import look_owner
from ..scene.sonar.carriers import rig_of
from ..scene.sonar.firing import read_trains
from ..scene.sonar.links import Links
from ..scene.sonar.speed import read_odometer
from ..scene.sonar.targets import surface_of, wave_distance
from ..scene.sonar.walls import WallRules, Walls
from ..scene.tracking.history import history
from ..scene.tracking.other_frames import evaluating_other_frames, simulate_for
from .meshing import MeshingRequest, polygonise, run_to_end

_SHAPE_FACES = 10_000


def settled_odometer(emitter: Object, scene: Scene) -> Odometer:
    """Returns the distance that the wave travels over time, after evaluating any driven speed on every frame."""
    history.invalidate(scene)
    read_odometer(emitter, scene)
    history.work()
    return read_odometer(emitter, scene)


def firing_frames(emitter: Object, scene: Scene, latest: float) -> Array:
    """Returns the frames on which the emitter fires, up to `latest`."""
    if settings_of(emitter).sonar.mode != "PULSES":
        return np.zeros(0)
    table = read_trains(emitter, scene)
    return pulses.firings(table, table["frame"].min(initial=scene.frame_start), latest)["frame"]


@contextmanager
def measuring_distance(context: Context, emitter: Object, target: Object) -> Iterator[Callable[..., float]]:
    """Yields a function that returns the distance to the target, given the frames of a firing and of its arrival.

    With `past_walls`, that is the distance to the nearest part that the emitter's Line of Sight reaches.
    """
    look = settings_of(look_owner(emitter)).sonar
    follows = settings_of(emitter).sonar.anchor == "FOLLOW"
    shape = _shape_surface(context, target) if role_of(target) in {"SHAPE", "GROUP"} else None
    emitter_matrices: dict[float, Array] = {}
    measured: dict[float, tuple[bytes, float]] = {}

    simulate_for(scene_of(context), [emitter, target])
    first_seen = _wall_test(context, emitter, target) if look.line_of_sight else None
    with evaluating_other_frames(scene_of(context), [emitter, target]) as depsgraph_at:

        def distance(fired: float, arrival: float, *, past_walls: bool = False) -> float:
            moment = arrival if follows else fired
            if moment not in emitter_matrices:
                emitter_matrices[moment] = np.array(emitter.evaluated_get(depsgraph_at(moment)).matrix_world)
            evaluated, source = target.evaluated_get(depsgraph_at(arrival)), emitter_matrices[moment]
            matrix, surface = np.array(evaluated.matrix_world), shape or surface_of(evaluated)
            if past_walls and first_seen:
                return wave_distance(look, source, matrix, surface, partial(first_seen, source[:3, 3], arrival))
            key = source.tobytes() + matrix.tobytes() + surface[0].tobytes()
            if fired not in measured or measured[fired][0] != key:
                measured[fired] = key, wave_distance(look, source, matrix, surface)
            return measured[fired][1]

        yield distance


def _wall_test(context: Context, emitter: Object, target: Object) -> Callable[[Array, float, Array], int | None]:
    """Returns a function from the emitter's place, a frame and some points to the first of those that it sees."""
    scene, links, look = scene_of(context), Links(), settings_of(look_owner(emitter)).sonar
    blockers = links.bit(settings_of(emitter).sonar.blockers)
    carrier = links.carrier_bit(rig_of(emitter)) if look.ignore_carrier else 0
    rules = WallRules(blockers, carrier, look.clearance, look.thin_size, look.range)
    walls = Walls(
        context.evaluated_depsgraph_get(), links, without=target.children_recursive * (role_of(target) == "GROUP")
    )
    walls.ask_for(np.arange(scene.frame_start, scene.frame_end + 1, dtype=float))
    history.work()
    depsgraph = context.evaluated_depsgraph_get()
    return lambda place, frame, points: walls.first_seen(place, rules, frame, target.session_uid, depsgraph, points)


def _shape_surface(context: Context, shape: Object) -> tuple[Array, Array] | None:
    """Returns the shape's vertices and triangles at the current frame, in its own space."""
    request = MeshingRequest({shape.name}, with_joined=False, voxel_size=0, face_budget=_SHAPE_FACES)
    meshed = run_to_end(polygonise(context.evaluated_depsgraph_get(), request))
    if not meshed:
        return None
    surface = meshed.surface
    positions = transformed(np.array(shape.matrix_world.inverted_safe()), surface.positions + surface.origin)
    return positions, surface.triangles()


def arrivals(context: Context, emitter: Object, target: Object) -> list[int]:
    """Returns, for each pulse, the first frame of the scene's range on which its crest has touched the target."""
    scene = scene_of(context)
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
                    seen_from = frames[travelled >= distance(fired, frame, past_walls=True) - 1e-4]
                    if seen_from.size and (arrival := max(frame, seen_from[0])) >= scene.frame_start:
                        found.append(int(arrival))
                    break
                if reached > lifespan:
                    break
    return found
