"""Keys pulses: by hand, at an emitter's contacts, and on the beats of a sound."""

from collections.abc import Iterable
from importlib import import_module
from math import tan

import numpy as np
from bpy.types import Camera, Object, Scene

from .. import compat
from ..core.arrays import Array
from ..core.problems import RaymarchError
from ..core.sonar.beats import onsets
from ..core.sonar.contacts import contacts
from ..scene.animation import curve_in
from ..scene.properties.settings import settings_of
from ..scene.relations import ancestors, look_owner
from ..scene.sonar.firing import PULSE_PATH
from ..scene.sonar.speed import fps_of
from ..scene.tracking.other_frames import evaluating_other_frames, simulate_for

_SMALLEST_BODY = 0.1  # metres. Without a floor, a path that only trembles would be measured against its own tremor.


def key_pulses(emitter: Object, frames: Iterable[float], strengths: Iterable[float]) -> None:
    """Keys a pulse on each frame. The frames are the scene's, also while an NLA strip is being tweaked."""
    action = emitter.animation_data and emitter.animation_data.action
    if emitter.library or (action and action.library):
        raise RaymarchError(f"{emitter.name} or its action is linked from another file, and cannot take keys")
    sonar = settings_of(emitter).sonar
    sonar.mode = "PULSES"
    for frame, strength in zip(frames, strengths, strict=True):
        sonar.pulse = strength
        emitter.keyframe_insert(PULSE_PATH, frame=frame, group="Sonar")
    if curve := curve_in(compat.fcurves_of(emitter.animation_data), PULSE_PATH):
        for key in curve.keyframe_points:
            key.interpolation = "CONSTANT"


def is_firing(scene: Scene, emitter: Object) -> bool:
    """Tells whether an emitter has a pulse's key on the current frame."""
    curve = curve_in(compat.fcurves_of(emitter.animation_data), PULSE_PATH)
    return curve is not None and any(key.co.x == scene.frame_current for key in curve.keyframe_points)


def frames_to_spread(scene: Scene, emitter: Object) -> int:
    """Estimates how long a pulse takes to reach the sides of the camera's picture, or half its range if nearer."""
    look = settings_of(look_owner(emitter)).sonar
    reach, camera = look.range / 2, scene.camera
    if camera and isinstance(camera.data, Camera):
        distance = (camera.matrix_world.translation - emitter.matrix_world.translation).length
        reach = min(reach, 0.8 * distance * tan(camera.data.angle / 2))
    return max(round(fps_of(scene) * reach / look.speed), 1) if look.speed else 1


def key_contacts(scene: Scene, emitters: list[Object], threshold: float) -> int:
    """Keys a pulse at each contact of each emitter, and returns the number of pulses."""
    simulate_for(scene, emitters)
    frames = np.arange(scene.frame_start - 1, scene.frame_end + 2)
    with evaluating_other_frames(scene, emitters) as depsgraph_at:
        depsgraphs = map(depsgraph_at, frames.tolist())
        paths = [[item.evaluated_get(at).matrix_world.translation[:] for item in emitters] for at in depsgraphs]
    found = [
        _contacts_of(emitter, path, threshold, fps_of(scene))
        for emitter, path in zip(emitters, np.swapaxes(paths, 0, 1), strict=True)
    ]
    count = sum(len(moments) for moments, _ in found)
    if not count:
        raise RaymarchError(f"{emitters[0].name} never lands or strikes anything within the frame range")
    for emitter, (moments, strengths) in zip(emitters, found, strict=True):
        key_pulses(emitter, frames[moments].tolist(), strengths)
    return count


def _contacts_of(emitter: Object, path: Array, threshold: float, fps: float) -> tuple[Array, Array]:
    if rig := next((above for above in ancestors(emitter) if above.type == "ARMATURE"), None):
        return contacts(path, threshold, fps, max(rig.dimensions[:]), is_limb=True)
    # An unknown body counts as a metre long. An emitter that is keyed on its own is as large as its motion.
    size = (
        1.0
        if emitter.parent or emitter.constraints
        else float(np.clip(np.ptp(path, axis=0).max(), _SMALLEST_BODY, 1.0))
    )
    return contacts(path, threshold, fps, size, is_limb=False)


def key_beats(scene: Scene, emitters: list[Object], path: str, start: int, threshold: float, gap: float) -> int:
    """Keys a pulse on each beat of a sound that begins at frame `start`, and returns the number of beats."""
    times, strengths = onsets(*_read_sound(path), threshold, gap)
    if not len(times):
        raise RaymarchError(f"there are no beats in {path}")
    for emitter in emitters:
        key_pulses(emitter, np.round(start + times * fps_of(scene)).tolist(), strengths)
    return len(times)


def _read_sound(path: str) -> tuple[Array, float]:
    """Returns a sound's samples in one channel, and their rate."""
    try:
        aud = import_module("aud")
    except ModuleNotFoundError as error:
        raise RaymarchError("this build of Blender has no audio module") from error
    try:
        sound = aud.Sound(path).rechannel(1)
        return sound.cache().data().ravel(), sound.specs[0]
    except aud.error as error:
        raise RaymarchError(f"cannot read the sound {path}: {error}") from error
