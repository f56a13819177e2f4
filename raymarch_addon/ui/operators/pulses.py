"""Operators that key pulses."""

# mypy: disable-error-code="valid-type"
from typing import Any

import bpy
from bpy.props import FloatProperty, IntProperty, StringProperty

from ...scene.properties.settings import role_of
from .base import Operator, selected


def target_emitters(context: Any) -> list[Any]:
    """The selected emitters; or those on the selected bones; or the active one."""
    active = context.view_layer.objects.active
    if active and active.mode == "POSE":
        bones = {bone.name for bone in context.selected_pose_bones or ()}
        if attached := [item for item in active.children if role_of(item) == "EMITTER" and item.parent_bone in bones]:
            return attached
    return selected(context, "EMITTER") or ([active] if role_of(active) == "EMITTER" else [])


class EmitterOperator(Operator):
    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Select a sonar emitter")
        return bool(target_emitters(context))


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
        from ...authoring.keying import key_pulses

        for emitter in target_emitters(context):
            key_pulses(emitter, [context.scene.frame_float], [self.strength])


class RAYMARCH_OT_pulses_from_contacts(EmitterOperator):
    """Key a pulse wherever the selected emitters land or strike something, as strong as they were fast"""

    bl_idname = "raymarch.pulses_from_contacts"
    bl_label = "Pulses from Contacts"

    threshold: _threshold("Ignore contacts slower than this share of the fastest", 0.15)

    def run(self, context: Any) -> None:
        from ...authoring.keying import key_contacts

        count = key_contacts(context.scene, target_emitters(context), self.threshold)
        self.report({"INFO"}, f"Keyed {count} pulses")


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
        name="Minimum Interval",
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
        from ...authoring.keying import key_beats

        path = bpy.path.abspath(self.filepath)
        count = key_beats(context.scene, target_emitters(context), path, self.frame_start, self.threshold, self.gap)
        self.report({"INFO"}, f"Keyed {count} pulses")


CLASSES = (RAYMARCH_OT_fire_pulse, RAYMARCH_OT_pulses_from_contacts, RAYMARCH_OT_pulses_from_sound)
