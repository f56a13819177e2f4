"""Declares the operators that fit waves to the shot."""

from bpy.props import EnumProperty, IntProperty, StringProperty
from bpy.types import Context, Event, Object

from ...core.problems import RaymarchError
from ...scene.access import OperatorResult, present, scene_of
from ...scene.properties.declare import field, with_properties
from ...scene.properties.settings import role_of, settings_of
from .base import Operator, selected
from .pulses import EmitterOperator, target_emitters

_SOLVES = [
    ("SPEED", "Speed", "Change how fast the wave travels", 0),
    ("TIME", "Firing Time", "Move the pulse's key, or add one", 1),
]


def _selected_or_all_emitters(context: Context) -> list[Object]:
    return selected(context, "EMITTER") or [item for item in scene_of(context).objects if role_of(item) == "EMITTER"]


def _targets(context: Context) -> list[Object]:
    return selected(context, "NONE", "SHAPE", "GROUP")


@with_properties
class RAYMARCH_OT_reach_object(EmitterOperator):
    """Make the last pulse before a frame touch an object exactly on that frame"""

    bl_idname = "raymarch.reach_object"
    bl_label = "Reach Object at Frame"

    target: str = field(
        StringProperty(
            name="Object", description="The object to reach. By default the other selected one", options={"SKIP_SAVE"}
        )
    )
    frame: int = field(
        IntProperty(
            name="Frame", description="When the wave gets there. By default the current frame", options={"SKIP_SAVE"}
        )
    )
    solve: str = field(EnumProperty(name="Change", description="What to change", items=_SOLVES))

    def draw(self, context: Context) -> None:
        layout = present(self.layout)
        layout.use_property_split = True
        layout.prop_search(self, "target", scene_of(context), "objects")
        layout.prop(self, "frame")
        layout.prop(self, "solve", expand=True)

    def _fill_in(self, context: Context) -> None:
        if not self.properties.is_property_set("frame"):
            self.frame = scene_of(context).frame_current
        if not self.target and (others := _targets(context)):
            self.target = others[0].name

    def invoke(self, context: Context, _event: Event) -> OperatorResult:
        self._fill_in(context)
        return present(context.window_manager).invoke_props_dialog(self)

    def run(self, context: Context) -> None:
        from ...authoring.reaching import solve_speed, solve_time

        self._fill_in(context)
        target = scene_of(context).objects.get(self.target)
        if not target:
            raise RaymarchError("choose an object to reach")
        for emitter in target_emitters(context):
            (solve_speed if self.solve == "SPEED" else solve_time)(context, emitter, target, self.frame)


class RAYMARCH_OT_go_to_wave(EmitterOperator):
    """Move the playhead on, until a pulse fired on this frame has spread across the camera's view"""

    bl_idname = "raymarch.go_to_wave"
    bl_label = "Go to Where It Shows"

    def run(self, context: Context) -> None:
        from ...authoring.keying import frames_to_spread

        scene = scene_of(context)
        scene.frame_set(scene.frame_current + frames_to_spread(scene, target_emitters(context)[0]))


class RAYMARCH_OT_mark_arrivals(Operator):
    """Add a timeline marker wherever a pulse first touches a selected object. Uses the selected emitters, or all"""

    bl_idname = "raymarch.mark_arrivals"
    bl_label = "Mark Arrivals"

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Select the objects that the pulses should reach")
        return bool(_targets(context))

    def run(self, context: Context) -> None:
        from ...authoring.arrivals import arrivals

        scene = scene_of(context)
        emitters = _selected_or_all_emitters(context)
        found = {
            (f"Reaches {target.name}", frame)
            for target in _targets(context)
            for emitter in emitters
            for frame in arrivals(context, emitter, target)
        }
        if not found:
            raise RaymarchError("no pulse reaches the selected objects within the frame range")
        for name, frame in sorted(found - {(marker.name, marker.frame) for marker in scene.timeline_markers}):
            scene.timeline_markers.new(name, frame=frame)
        self.report({"INFO"}, f"Marked {len(found)} arrivals")


class RAYMARCH_OT_make_loop(Operator):
    """Wrap the waves of the selected emitters, or of all, so that the frame after the last equals the first"""

    bl_idname = "raymarch.make_loop"
    bl_label = "Make Loop"

    def run(self, context: Context) -> None:
        emitters = _selected_or_all_emitters(context)
        if not emitters:
            raise RaymarchError("the scene has no emitters")
        for emitter in emitters:
            settings_of(emitter).sonar.loop = True


CLASSES = (RAYMARCH_OT_reach_object, RAYMARCH_OT_go_to_wave, RAYMARCH_OT_mark_arrivals, RAYMARCH_OT_make_loop)
