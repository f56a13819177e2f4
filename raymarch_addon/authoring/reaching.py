"""Makes the last pulse before a frame touch an object on that frame."""

import numpy as np
from bpy.types import Context, FCurve, Object, Scene

from .. import compat
from ..core.problems import RaymarchError
from ..core.sonar.odometer import frame_after
from ..scene.access import present, scene_of
from ..scene.animation import animated_paths, curve_in
from ..scene.properties.settings import settings_of
from ..scene.relations import look_owner, speed_setting
from ..scene.sonar.firing import PULSE_PATH
from ..scene.sonar.speed import fps_of
from .arrivals import firing_frames, measuring_distance, settled_odometer
from .keying import key_pulses


def solve_speed(context: Context, emitter: Object, target: Object, frame: int) -> None:
    """Changes the wave's speed. A keyed speed is scaled as a whole."""
    fired = _last_firing(emitter, scene_of(context), frame)
    if fired is None:
        raise RaymarchError(f"{emitter.name} fires no pulse before frame {frame}")
    with measuring_distance(context, emitter, target) as distance:
        needed = _require_reachable(distance(fired, frame, past_walls=True), emitter, target)
    owner = look_owner(emitter)
    setting = speed_setting(owner)
    path = f"raymarch.sonar.{setting}"
    if path not in animated_paths(owner):
        setattr(settings_of(owner).sonar, setting, needed * fps_of(scene_of(context)) / (frame - fired))
        return
    curve = curve_in(compat.fcurves_of(owner.animation_data), path)
    travelled = np.diff(settled_odometer(emitter, scene_of(context)).distance(np.array([fired, frame])))[0]
    if not curve or curve_in(present(owner.animation_data).drivers, path) or not travelled:
        raise RaymarchError(f"the speed of {owner.name} is driven, in the NLA or zero; change the firing time instead")
    for key in curve.keyframe_points:
        for point in (key.co, key.handle_left, key.handle_right):
            point.y *= needed / travelled
    _tag_edited(owner, curve)


def solve_time(context: Context, emitter: Object, target: Object, frame: int) -> None:
    """Moves the last pulse's key, or adds one if that pulse has none."""
    fired = _last_firing(emitter, scene_of(context), frame)
    odometer = settled_odometer(emitter, scene_of(context))
    solved = float(frame)
    with measuring_distance(context, emitter, target) as distance:
        for _ in range(32):  # a moving emitter fires from another place at each new guess
            guess = solved
            found = frame_after(
                odometer, frame, -_require_reachable(distance(guess, frame, past_walls=True), emitter, target)
            )
            if found is None:
                raise RaymarchError(f"the wave of {emitter.name} is too slow to reach {target.name}")
            solved = found
            if abs(solved - guess) < 1e-3:
                break
        else:
            raise RaymarchError(f"{emitter.name} moves faster than its wave, so no firing time fits")
    curve = curve_in(compat.fcurves_of(emitter.animation_data), PULSE_PATH)
    key = next((key for key in curve.keyframe_points if key.co.x == fired), None) if curve else None
    if curve and key:
        key.co_ui.x = solved
        _tag_edited(emitter, curve)
    else:
        key_pulses(emitter, [solved], [1])


def _last_firing(emitter: Object, scene: Scene, frame: int) -> float | None:
    earlier = firing_frames(emitter, scene, frame - 0.01)
    return float(earlier[-1]) if earlier.size else None


def _require_reachable(distance: float, emitter: Object, target: Object) -> float:
    if not np.isfinite(distance):
        raise RaymarchError(f"{target.name} is beyond the range, the beam or the line of sight of {emitter.name}")
    return distance


def _tag_edited(owner: Object, curve: FCurve) -> None:
    curve.update()
    present(present(owner.animation_data).action).update_tag()
    owner.update_tag()
