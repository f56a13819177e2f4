"""Reads when an emitter fires: its pulse keys, its schedule and the timeline's markers."""

from typing import Any

import numpy as np

from .. import compat
from ..core import pulses
from ..core.arrays import Array
from .animation import curve_in, playing_strips, plays_own_action
from .frame_range import shot_range
from .properties import settings_of
from .values import column

PULSE_PATH = "raymarch.sonar.pulse"


def read_trains(emitter: Any, scene: Any) -> Array:
    sonar = settings_of(emitter).sonar
    found = [pulses.trains([])]
    if animation := emitter.animation_data:
        if plays_own_action(animation):
            found.append(_keys(animation))
        found += map(_strip_keys, playing_strips(animation))
    if sonar.use_schedule:
        last = sonar.schedule_count - 1 if sonar.schedule_count else np.inf
        found.append(pulses.trains([(sonar.schedule_start, 1, sonar.schedule_every, 0, last)]))
    if sonar.use_markers:
        frames = [marker.frame for marker in scene.timeline_markers if marker.name.startswith(sonar.marker_prefix)]
        found.append(pulses.once(frames, [1] * len(frames)))
    table = np.concatenate(found)
    table = table[np.isfinite(table["frame"]) & (table["strength"] > 0)]
    return pulses.looped(table, *loop_of(scene)) if sonar.loop else table


def loop_of(scene: Any) -> tuple[int, int]:
    """The first frame and the length."""
    start, end = shot_range(scene)
    return start, end - start + 1


def _keys(user: Any) -> Array:
    curve = curve_in(compat.fcurves_of(user), PULSE_PATH)
    if not curve:
        return pulses.trains([])
    frames, strengths = column(curve.keyframe_points, "co", "f4", 2).T.astype(float)
    keys = pulses.once(frames, strengths)
    cycles = next((modifier for modifier in curve.modifiers if modifier.type == "CYCLES" and not modifier.mute), None)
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
    """The copies that a Cycles modifier makes on one side: the odd ones, which it may mirror, and the even."""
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


def _strip_keys(strip: Any) -> Array:
    start, end = strip.action_frame_start, strip.action_frame_end
    fired = pulses.firings(_keys(strip), start, end)
    offsets = (end - fired["frame"] if strip.use_reverse else fired["frame"] - start) * strip.scale
    period = max(end - start, 1e-3) * strip.scale
    rows = zip(strip.frame_start + offsets, fired["strength"], strict=True)
    repeats = pulses.trains((frame, strength, period, 0, np.ceil(strip.repeat) - 1) for frame, strength in rows)
    return pulses.limited(repeats, strip.frame_start, strip.frame_end)
