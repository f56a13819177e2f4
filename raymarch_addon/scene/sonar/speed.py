"""Reads how an emitter's wave travels."""

from math import inf

import numpy as np
from bpy.types import Object, Scene

from ... import compat
from ...core.arrays import Array
from ...core.sonar.odometer import Looped, Odometer, Steady, Varying
from ..access import original_of
from ..animation import curve_in, playing_strips, plays_own_action
from ..properties.settings import settings_of
from ..relations import look_owner, speed_setting
from ..tracking.changes import uid_of
from ..tracking.frame_range import shot_range
from ..tracking.history import Query, history
from ..values import finite_setting
from .firing import loop_of


def fps_of(scene: Scene) -> float:
    return scene.render.fps / scene.render.fps_base


def read_odometer(emitter: Object, scene: Scene, period: float = 0.0) -> Odometer:
    """Returns an emitter's odometer. A looping wave covers the distance `period` a whole number of times."""
    owner = look_owner(emitter)
    odometer = _unlooped_odometer(owner, scene, speed_setting(owner))
    loop = loop_of(emitter, scene)
    return Looped(odometer, *loop, period) if loop else odometer


def _unlooped_odometer(owner: Object, scene: Scene, setting: str) -> Odometer:
    path = f"raymarch.sonar.{setting}"
    fps, current = fps_of(scene), finite_setting(settings_of(owner).sonar, setting, [])
    animation = original_of(owner).animation_data
    if not animation:
        return Steady(current / fps)

    strips = [strip for strip in playing_strips(animation) if curve_in(compat.fcurves_of(strip), path)]
    curve = curve_in(compat.fcurves_of(animation), path) if plays_own_action(animation) else None
    if curve_in(animation.drivers, path):
        return _sampled_odometer(owner, scene, setting, current, shot_range(scene))
    if strips or (curve and animation.action_influence < 1):
        ends = [frame for strip in strips for frame in (strip.frame_start - 1, strip.frame_end + 1)]
        ends += curve.range()[:] if curve else ()
        return _sampled_odometer(owner, scene, setting, current, (min(ends), max(ends)))
    if not curve or curve.is_empty:
        return Steady(current / fps)

    # Keeping the curve is safe: after an edit or undo, the odometer is replaced before it is used.
    holds = not curve.modifiers and curve.extrapolation == "CONSTANT"
    first, last = curve.range()[:]
    span = (first, last) if holds else (-inf, inf)
    return Varying(lambda frames: np.array([curve.evaluate(frame) for frame in frames]), fps, span)


def _sampled_odometer(owner: Object, scene: Scene, setting: str, current: float, span: tuple[float, float]) -> Odometer:
    """Samples a speed that only Blender can work out: one that is driven, or mixed by the NLA."""
    frames = np.arange(np.floor(span[0]), np.ceil(span[1]) + 1)
    answers = history.ask(Query(scene.session_uid, uid_of(owner), setting), frames.tolist())
    speeds = np.nan_to_num([current if answer is None else answer for answer in answers], posinf=0)

    def speeds_at(moments: Array) -> Array:
        return np.interp(moments, frames, speeds)

    return Varying(speeds_at, fps_of(scene), span)
