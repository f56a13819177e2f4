"""Works out when an NLA strip plays its action's pulse keys, and how strongly."""

from functools import partial

import numpy as np
from bpy.types import AnimData, NlaStrip

from ...core.arrays import Array
from ...core.sonar import pulses
from ...core.sonar.crossings import crossings, sampled
from ..animation import curve_in, playing_strips


def played_by(strip: NlaStrip, keys: Array) -> Array:
    """Turns trains in the action's time into single firings in the scene's."""
    if not keys.size:
        return keys
    fired = _in_animated_time(strip, keys) if strip.use_animated_time else _in_steady_time(strip, keys)
    return pulses.once(fired["frame"], fired["strength"] * _influence(strip, fired["frame"]))


def action_influence(animation: AnimData) -> float:
    """Returns the influence of the active action. Blender ignores it unless some NLA strip plays too."""
    return animation.action_influence if any(playing_strips(animation)) else 1.0


def _in_steady_time(strip: NlaStrip, keys: Array) -> Array:
    start, end = strip.action_frame_start, strip.action_frame_end
    fired = pulses.firings(keys, start, end)
    offsets = (end - fired["frame"] if strip.use_reverse else fired["frame"] - start) * strip.scale
    period = max(end - start, 1e-3) * strip.scale
    rows = zip(strip.frame_start + offsets, fired["strength"], strict=True)
    repeats = pulses.trains((frame, strength, period, 0, np.ceil(strip.repeat) - 1) for frame, strength in rows)
    return pulses.firings(repeats, strip.frame_start, strip.frame_end)


def _in_animated_time(strip: NlaStrip, keys: Array) -> Array:
    clock = partial(_strip_value, strip, "strip_time")
    frames, times = sampled(clock, strip.frame_start, strip.frame_end)
    if strip.use_animated_time_cyclic:
        keys = _cyclic(strip, keys)
    rows = [
        (frame, strength, 1, 0, 0)
        for _, time, strength in pulses.firings(keys, times.min(), times.max())
        for frame in crossings(clock, frames, times, time)
    ]
    return pulses.trains(rows)


def _cyclic(strip: NlaStrip, keys: Array) -> Array:
    """Returns the strip times that play each key.

    Blender plays `fmod(time - start, length)`, and does not add `start` back.
    """
    start, length = strip.action_frame_start, max(strip.action_frame_end - strip.action_frame_start, 1e-3)
    return pulses.trains(
        (start + time, strength, length, -np.inf if time <= 0 else 0, np.inf if time >= 0 else 0)
        for _, time, strength in pulses.firings(keys, -length, length)
    )


def _influence(strip: NlaStrip, frames: Array) -> Array:
    if strip.use_animated_influence:
        return np.clip([_strip_value(strip, "influence", frame) for frame in frames], 0, 1)
    since, until = frames - strip.frame_start, strip.frame_end - frames
    fading_out = np.clip(until / strip.blend_out, 0, 1) if strip.blend_out else np.ones(len(frames))
    return np.where(since <= strip.blend_in, since / strip.blend_in, fading_out) if strip.blend_in else fading_out


def _strip_value(strip: NlaStrip, name: str, frame: float) -> float:
    curve = curve_in(strip.fcurves, name)
    return curve.evaluate(frame) if curve and not curve.is_empty else getattr(strip, name)
