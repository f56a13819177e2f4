"""Operators that fit waves to the shot."""

# mypy: disable-error-code="valid-type"
from typing import Any

import numpy as np
from bpy.props import EnumProperty, IntProperty, StringProperty

from .. import compat
from ..core.odometer import frame_after
from ..core.problems import RaymarchError
from ..output.arrivals import arrivals, firing_frames, rangefinder, true_odometer
from ..scene.animation import animated_paths, curve_in
from ..scene.firing import PULSE_PATH
from ..scene.properties import role_of, settings_of
from ..scene.timing import fps_of, look_owner, speed_setting
from .base import Operator, selected
from .pulses import EmitterOperator, emitters_in_hand, key_pulses

_SOLVES = [
    ("SPEED", "Speed", "Change how fast the wave travels", 0),
    ("TIME", "Firing Time", "Move the pulse's key, or add one", 1),
]


def _selected_or_all_emitters(context: Any) -> list[Any]:
    return selected(context, "EMITTER") or [item for item in context.scene.objects if role_of(item) == "EMITTER"]


def _targets(context: Any) -> list[Any]:
    return selected(context, "NONE", "SHAPE", "GROUP")


class RAYMARCH_OT_reach_object(EmitterOperator):
    """Make the last pulse before a frame touch an object exactly on that frame"""

    bl_idname = "raymarch.reach_object"
    bl_label = "Reach Object at Frame"

    target: StringProperty(
        name="Object", description="The object to reach. By default the other selected one", options={"SKIP_SAVE"}
    )
    frame: IntProperty(
        name="Frame", description="When the wave gets there. By default the current frame", options={"SKIP_SAVE"}
    )
    solve: EnumProperty(name="Change", description="What to change", items=_SOLVES)

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.use_property_split = True
        layout.prop_search(self, "target", context.scene, "objects")
        layout.prop(self, "frame")
        layout.prop(self, "solve", expand=True)

    def _fill_in(self, context: Any) -> None:
        if not self.properties.is_property_set("frame"):
            self.frame = context.scene.frame_current
        if not self.target and (others := _targets(context)):
            self.target = others[0].name

    def invoke(self, context: Any, _event: Any) -> Any:
        self._fill_in(context)
        return context.window_manager.invoke_props_dialog(self)

    def run(self, context: Any) -> None:
        self._fill_in(context)
        target = context.scene.objects.get(self.target)
        if not target:
            raise RaymarchError("choose an object to reach")
        for emitter in emitters_in_hand(context):
            earlier = firing_frames(emitter, context.scene, self.frame - 0.01)
            fired = float(earlier[-1]) if earlier.size else None
            (self._solve_speed if self.solve == "SPEED" else self._solve_time)(context, emitter, target, fired)

    def _solve_speed(self, context: Any, emitter: Any, target: Any, fired: float | None) -> None:
        if fired is None:
            raise RaymarchError(f"{emitter.name} fires no pulse before frame {self.frame}")
        with rangefinder(context, emitter, target) as distance:
            needed = _reachable(distance(fired, self.frame), emitter, target)
        owner = look_owner(emitter)
        setting = speed_setting(owner)
        path = f"raymarch.sonar.{setting}"
        if path not in animated_paths(owner):
            setattr(settings_of(owner).sonar, setting, needed * fps_of(context.scene) / (self.frame - fired))
            return
        curve = curve_in(compat.fcurves_of(owner.animation_data), path)
        travelled = np.diff(true_odometer(emitter, context.scene).distance(np.array([fired, self.frame])))[0]
        if not curve or curve_in(owner.animation_data.drivers, path) or not travelled:
            raise RaymarchError(
                f"the speed of {owner.name} is driven, in the NLA or zero; change the firing time instead"
            )
        for key in curve.keyframe_points:
            for point in (key.co, key.handle_left, key.handle_right):
                point.y *= needed / travelled
        _touch(owner, curve)

    def _solve_time(self, context: Any, emitter: Any, target: Any, fired: float | None) -> None:
        odometer = true_odometer(emitter, context.scene)
        solved = float(self.frame)
        with rangefinder(context, emitter, target) as distance:
            for _ in range(32):  # a moving emitter fires from another place at each new guess
                guess = solved
                found = frame_after(odometer, self.frame, -_reachable(distance(guess, self.frame), emitter, target))
                if found is None:
                    raise RaymarchError(f"the wave of {emitter.name} is too slow to reach {target.name}")
                solved = found
                if abs(solved - guess) < 1e-3:
                    break
            else:
                raise RaymarchError(f"{emitter.name} moves faster than its wave, so no firing time fits")
        curve = curve_in(compat.fcurves_of(emitter.animation_data), PULSE_PATH)
        key = next((key for key in curve.keyframe_points if key.co.x == fired), None) if curve else None
        if key:
            key.co_ui.x = solved
            _touch(emitter, curve)
        else:
            key_pulses(emitter, [solved], [1])


def _reachable(distance: float, emitter: Any, target: Any) -> float:
    if not np.isfinite(distance):
        raise RaymarchError(f"{target.name} is beyond the range or the beam of {emitter.name}")
    return distance


def _touch(owner: Any, curve: Any) -> None:
    curve.update()
    owner.animation_data.action.update_tag()
    owner.update_tag()


class RAYMARCH_OT_mark_arrivals(Operator):
    """Add a timeline marker wherever a pulse first touches a selected object. Uses the selected emitters, or all"""

    bl_idname = "raymarch.mark_arrivals"
    bl_label = "Mark Arrivals"

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Select the objects that the pulses should reach")
        return bool(_targets(context))

    def run(self, context: Any) -> None:
        scene = context.scene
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

    def run(self, context: Any) -> None:
        emitters = _selected_or_all_emitters(context)
        if not emitters:
            raise RaymarchError("the scene has no emitters")
        for emitter in emitters:
            settings_of(emitter).sonar.loop = True


CLASSES = (RAYMARCH_OT_reach_object, RAYMARCH_OT_mark_arrivals, RAYMARCH_OT_make_loop)
