"""Reads when an emitter fires: its pulse keys, its schedule and the timeline's markers."""

import numpy as np
from bpy.types import AnimData, FModifierCycles, NlaStrip, Object, Scene

from ... import compat
from ...core.arrays import Array
from ...core.sonar import pulses
from ..animation import curve_in, playing_strips, plays_own_action
from ..properties.settings import settings_of
from ..tracking.frame_range import shot_range
from ..values import column
from .strips import action_influence, played_by

PULSE_PATH = "raymarch.sonar.pulse"


def read_trains(emitter: Object, scene: Scene) -> Array:
    sonar = settings_of(emitter).sonar
    found = [pulses.trains([])]
    if animation := emitter.animation_data:
        if plays_own_action(animation):
            found.append(_keys(animation))
            found[-1]["strength"] *= action_influence(animation)
        found += (played_by(strip, _keys(strip)) for strip in playing_strips(animation))
    if sonar.use_schedule:
        last = sonar.schedule_count - 1 if sonar.schedule_count else np.inf
        found.append(pulses.trains([(sonar.schedule_start, 1, sonar.schedule_every, 0, last)]))
    if sonar.use_markers:
        frames = [marker.frame for marker in scene.timeline_markers if marker.name.startswith(sonar.marker_prefix)]
        found.append(pulses.once(frames, [1] * len(frames)))
    table = np.concatenate(found)
    table = table[np.isfinite(table["frame"]) & (table["strength"] > 0)]
    loop = loop_of(emitter, scene)
    return pulses.looped(table, *loop) if loop else table


def loop_of(emitter: Object, scene: Scene) -> tuple[int, int] | None:
    """Returns the first frame and the length of the emitter's loop, if it has one."""
    if not settings_of(emitter).sonar.loop:
        return None
    start, end = shot_range(scene)
    return start, end - start + 1


def _keys(user: AnimData | NlaStrip) -> Array:
    curve = curve_in(compat.fcurves_of(user), PULSE_PATH)
    if not curve:
        return pulses.trains([])
    frames, strengths = column(curve.keyframe_points, "co", "f4", 2).T.astype(float)
    keys = pulses.once(frames, strengths)
    cycles = next((own for own in curve.modifiers if isinstance(own, FModifierCycles) and not own.mute), None)
    if not cycles or len(keys) < 2 or np.ptp(frames) == 0:
        return keys
    repeats = np.concatenate(
        [
            _cycled(keys, 1, cycles.mode_after, cycles.cycles_after),
            _cycled(keys, -1, cycles.mode_before, cycles.cycles_before),
        ]
    )
    if cycles.use_restricted_range:
        repeats = pulses.limited(repeats, cycles.frame_start, cycles.frame_end)
    return np.concatenate([keys, repeats])


def _cycled(keys: Array, direction: int, mode: str, count: int) -> Array:
    """Returns the odd and the even copies that a Cycles modifier makes on one side. It may mirror the odd ones."""
    if mode == "NONE":
        return keys[:0]
    start, end = keys["frame"].min(), keys["frame"].max()
    copies = []
    for cycle in (1, 2):
        copy = keys.copy()
        if mode == "MIRROR" and cycle == 1:
            copy["frame"] = start + end - copy["frame"]
        copy["frame"] += direction * cycle * (end - start)
        copy["period"] = 2 * (end - start)
        further = (count - cycle) // 2 if count else np.inf
        copy["first"], copy["last"] = (0, further) if direction > 0 else (-further, 0)
        copies.append(copy)
    return np.concatenate(copies)
