"""Defines the operators that key pulses."""

import bpy
from bpy.props import BoolProperty, FloatProperty, IntProperty, StringProperty
from bpy.types import Context, Event, Object

from ...scene.access import OperatorResult, active_object, present, scene_of
from ...scene.properties.declare import field, with_properties
from ...scene.properties.settings import role_of
from .base import Operator, selected


def target_emitters(context: Context) -> list[Object]:
    """Returns the emitters on the selected bones in Pose mode, or else the selected ones, or else the active one."""
    active = active_object(context)
    if active and active.mode == "POSE":
        bones = {bone.name for bone in context.selected_pose_bones or ()}
        if attached := [item for item in active.children if role_of(item) == "EMITTER" and item.parent_bone in bones]:
            return attached
    return selected(context, "EMITTER") or ([active] if active and role_of(active) == "EMITTER" else [])


class EmitterOperator(Operator):
    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Select a sonar emitter")
        return bool(target_emitters(context))


def _threshold(tooltip: str, default: float) -> float:
    return field(FloatProperty(name="Threshold", description=tooltip, default=default, min=0, max=1, subtype="FACTOR"))


@with_properties
class RAYMARCH_OT_fire_pulse(EmitterOperator):
    """Key a pulse at the current frame on the selected emitters"""

    bl_idname = "raymarch.fire_pulse"
    bl_label = "Fire Pulse"

    strength: float = field(
        FloatProperty(
            name="Strength",
            description="Multiplies this pulse's strength",
            default=1,
            min=0,
            soft_max=2,
            options={"SKIP_SAVE"},
        )
    )

    def run(self, context: Context) -> None:
        from ...authoring.keying import key_pulses

        for emitter in target_emitters(context):
            key_pulses(emitter, [scene_of(context).frame_float], [self.strength])


@with_properties
class RAYMARCH_OT_pulses_from_contacts(EmitterOperator):
    """Key a pulse wherever the selected emitters land or strike something, as strong as they were fast"""

    bl_idname = "raymarch.pulses_from_contacts"
    bl_label = "Pulses from Contacts"

    threshold: float = _threshold("Ignore contacts slower than this share of the fastest", 0.15)

    def run(self, context: Context) -> None:
        from ...authoring.keying import key_contacts

        count = key_contacts(scene_of(context), target_emitters(context), self.threshold)
        self.report({"INFO"}, f"Keyed {count} pulses")


@with_properties
class RAYMARCH_OT_pulses_from_sound(EmitterOperator):
    """Key a pulse on each beat of a sound file, as strong as the beat is"""

    bl_idname = "raymarch.pulses_from_sound"
    bl_label = "Pulses from Sound"

    filepath: str = field(StringProperty(name="File", description="The sound to listen to", subtype="FILE_PATH"))
    filter_sound: bool = field(BoolProperty(default=True, options={"HIDDEN"}))
    filter_folder: bool = field(BoolProperty(default=True, options={"HIDDEN"}))
    frame_start: int = field(
        IntProperty(name="Start Frame", description="The frame at which the sound starts", default=1)
    )
    threshold: float = _threshold("Ignore beats weaker than this share of the strongest", 0.25)
    gap: float = field(
        FloatProperty(
            name="Minimum Interval",
            description="The shortest time between two pulses",
            default=0.15,
            min=0.01,
            soft_max=2,
            subtype="TIME_ABSOLUTE",
        )
    )

    def invoke(self, context: Context, _event: Event) -> OperatorResult:
        self.frame_start = scene_of(context).frame_start
        present(context.window_manager).fileselect_add(self)
        return {"RUNNING_MODAL"}

    def run(self, context: Context) -> None:
        from ...authoring.keying import key_beats

        path = bpy.path.abspath(self.filepath)
        count = key_beats(scene_of(context), target_emitters(context), path, self.frame_start, self.threshold, self.gap)
        self.report({"INFO"}, f"Keyed {count} pulses")


CLASSES = (RAYMARCH_OT_fire_pulse, RAYMARCH_OT_pulses_from_contacts, RAYMARCH_OT_pulses_from_sound)
