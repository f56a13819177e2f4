"""Operators that key pulses."""

# mypy: disable-error-code="valid-type"
from collections.abc import Iterable
from importlib import import_module
from typing import Any

import bpy
import numpy as np
from bpy.props import FloatProperty, IntProperty, StringProperty

from .. import compat
from ..core.beats import contacts, onsets
from ..core.problems import RaymarchError
from ..scene.animation import curve_in, simulated_carrier
from ..scene.elsewhen import time_machine
from ..scene.firing import PULSE_PATH
from ..scene.properties import role_of, settings_of
from ..scene.timing import fps_of
from .base import Operator, selected


def emitters_in_hand(context: Any) -> list[Any]:
    """The selected emitters; or those on the selected bones; or the active one."""
    active = context.view_layer.objects.active
    if active and active.mode == "POSE":
        bones = {bone.name for bone in context.selected_pose_bones or ()}
        if riders := [item for item in active.children if role_of(item) == "EMITTER" and item.parent_bone in bones]:
            return riders
    return selected(context, "EMITTER") or [active] * (role_of(active) == "EMITTER")


def key_pulses(emitter: Any, frames: Iterable[float], strengths: Iterable[float]) -> None:
    """The frames are the scene's, also while an NLA strip is being tweaked."""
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


class EmitterOperator(Operator):
    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Select a sonar emitter")
        return bool(emitters_in_hand(context))


def _threshold(tooltip: str, default: float) -> Any:
    return FloatProperty(name="Threshold", description=tooltip, default=default, min=0, max=1, subtype="FACTOR")


class RAYMARCH_OT_fire_pulse(EmitterOperator):
    """Key a pulse at the current frame on the selected emitters"""

    bl_idname = "raymarch.fire_pulse"
    bl_label = "Fire Pulse"

    strength: FloatProperty(
        name="Strength",
        description="Multiplies this pulse's strength",
        default=1,
        min=0,
        soft_max=2,
        options={"SKIP_SAVE"},
    )

    def run(self, context: Any) -> None:
        for emitter in emitters_in_hand(context):
            key_pulses(emitter, [context.scene.frame_float], [self.strength])


class RAYMARCH_OT_pulses_from_contacts(EmitterOperator):
    """Key a pulse wherever the selected emitters land or strike something, as strong as they were fast"""

    bl_idname = "raymarch.pulses_from_contacts"
    bl_label = "Pulses from Contacts"

    threshold: _threshold("Ignore contacts slower than this share of the fastest", 0.15)

    def run(self, context: Any) -> None:
        scene, emitters = context.scene, emitters_in_hand(context)
        for emitter in emitters:
            if carrier := simulated_carrier(emitter):
                raise RaymarchError(f"bake the rigid body {carrier.name} to keyframes first")
        frames = np.arange(scene.frame_start - 1, scene.frame_end + 2)
        with time_machine(scene, emitters) as depsgraph_at:
            depsgraphs = map(depsgraph_at, frames.tolist())
            paths = np.array(
                [[item.evaluated_get(at).matrix_world.translation[:] for item in emitters] for at in depsgraphs]
            )
        found = [contacts(paths[:, index], self.threshold) for index in range(len(emitters))]
        if not any(len(moments) for moments, _ in found):
            raise RaymarchError(f"{emitters[0].name} never lands or strikes anything within the frame range")
        for emitter, (moments, strengths) in zip(emitters, found, strict=True):
            key_pulses(emitter, frames[moments].tolist(), strengths)
        self.report({"INFO"}, f"Keyed {sum(len(moments) for moments, _ in found)} pulses")


class RAYMARCH_OT_pulses_from_sound(EmitterOperator):
    """Key a pulse on each beat of a sound file, as strong as the beat is"""

    bl_idname = "raymarch.pulses_from_sound"
    bl_label = "Pulses from Sound"

    filepath: StringProperty(name="File", description="The sound to listen to", subtype="FILE_PATH")
    filter_sound: bpy.props.BoolProperty(default=True, options={"HIDDEN"})
    filter_folder: bpy.props.BoolProperty(default=True, options={"HIDDEN"})
    frame_start: IntProperty(name="Start Frame", description="The frame at which the sound starts", default=1)
    threshold: _threshold("Ignore beats weaker than this share of the strongest", 0.25)
    gap: FloatProperty(
        name="Least Gap",
        description="The shortest time between two pulses",
        default=0.15,
        min=0.01,
        soft_max=2,
        subtype="TIME_ABSOLUTE",
    )

    def invoke(self, context: Any, _event: Any) -> Any:
        self.frame_start = context.scene.frame_start
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def run(self, context: Any) -> None:
        try:
            aud: Any = import_module("aud")
        except ModuleNotFoundError as error:
            raise RaymarchError("this build of Blender has no audio module") from error
        path = bpy.path.abspath(self.filepath)
        try:
            sound = aud.Sound(path).rechannel(1)
            rate, samples = sound.specs[0], sound.cache().data().ravel()
        except aud.error as error:
            raise RaymarchError(f"cannot read the sound {path}: {error}") from error
        times, strengths = onsets(samples, rate, self.threshold, self.gap)
        if not len(times):
            raise RaymarchError(f"there are no beats in {path}")
        frames = np.round(self.frame_start + times * fps_of(context.scene))
        for emitter in emitters_in_hand(context):
            key_pulses(emitter, frames.tolist(), strengths)
        self.report({"INFO"}, f"Keyed {len(frames)} pulses")


CLASSES = (RAYMARCH_OT_fire_pulse, RAYMARCH_OT_pulses_from_contacts, RAYMARCH_OT_pulses_from_sound)
