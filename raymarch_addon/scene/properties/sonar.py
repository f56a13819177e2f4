"""`Object.raymarch.sonar`: the settings of an emitter."""

# mypy: disable-error-code="valid-type"
from math import pi
from typing import Any

import bpy

from ...core.sonar.forms import FORMS
from ...core.sonar.looks import BlendMode, Mode, Pattern
from ..tracking.frame_range import follow_scene_range
from .declare import (
    angle,
    choice,
    color,
    dependency,
    depending_on,
    distance,
    enum_items,
    factor,
    integer,
    number,
    pointer,
    switch,
    text,
)

_MODES = {Mode.CONTINUOUS: "Endless rings", Mode.PULSES: "One ring each time it fires"}
_ANCHORS = [
    ("FIRED", "Where Fired", "A pulse spreads from where the emitter stood when it fired", 0),
    ("FOLLOW", "Follow", "A pulse moves along with the emitter", 1),
]
_FORMS = [(name, form.label, form.description, form.number) for name, form in FORMS.items()]
_PATTERNS = {
    Pattern.NONE: "Only the wave itself",
    Pattern.SCAN_LINES: "Parallel lines along the world's X axis",
    Pattern.GRID: "A grid along the world's axes",
    Pattern.CONTOURS: "Lines of equal height",
    Pattern.DOTS: "Lidar dots",
    Pattern.OUTLINES: "Lines at creases and silhouettes",
    Pattern.RANGE_RINGS: "Still rings around the emitter",
}
_BLEND_MODES = enum_items({BlendMode.MIX: "Paint over the surface", BlendMode.ADD: "Add light to the surface"})


def _is_other_emitter(settings: Any, candidate: Any) -> bool:
    return candidate.raymarch.role == "EMITTER" and candidate != settings.id_data


class RaymarchSonar(bpy.types.PropertyGroup):
    mode: choice("Mode", "Whether it sends rings all the time, or when fired", enum_items(_MODES), keyable=False)
    mute: switch("Mute", "Hide its rings")
    look_from: pointer(
        "Look From",
        "Take the color, wave and pattern of another emitter",
        bpy.types.Object,
        poll=_is_other_emitter,
        then=depending_on("look_from", "raymarch.sonar.range"),
    )
    dependency: dependency()

    pulse: number("Pulse", "Each key on this fires a pulse, and its value is the pulse's strength", 1, 2)
    anchor: choice("Anchor", "Where a pulse spreads from", _ANCHORS, keyable=False)
    use_schedule: switch("Schedule", "Fire at regular intervals too", keyable=False)
    schedule_start: integer("Start", "The frame of the first scheduled pulse", 1, keyable=False)
    schedule_every: number("Every", "Frames between scheduled pulses", 24, 240, min=0.01, step=100, keyable=False)
    schedule_count: integer("Count", "The number of scheduled pulses. Zero never stops", 0, min=0, keyable=False)
    use_markers: switch("Markers", "Fire at timeline markers too", keyable=False)
    marker_prefix: text("Prefix", "Only markers whose names start with this fire a pulse", "ping")
    loop: switch(
        "Loop",
        "Wrap the waves, so that the frame after the last equals the first",
        keyable=False,
        then=follow_scene_range,
    )

    color: color("Color", "The color of the wave's leading edge", (0.0, 0.55, 1.0))
    use_trail_color: switch("Trail Color", "Give the trail and the pattern a color of their own")
    trail_color: color("Trail Color", "The color that the wave fades to", (0.0, 0.08, 0.6))
    amplitude: number("Strength", "How strongly the wave covers a surface. At 2 its crest is opaque", 2, 4)
    glow: number("Glow", "Multiplies the colors. Above 1, a Glare node makes them bloom", 1, 20)
    blend_mode: choice("Blending", "How the wave meets the surface's own color", _BLEND_MODES)
    exponent: number("Sharpness", "Higher values give a thinner ring with a shorter trail", 6, 100, min=0.01)
    interval: distance("Spacing", "The distance between rings, and the longest trail of a pulse", 1.2, 20)
    speed: number("Speed", "How fast the wave travels", 1.5, 50, unit="VELOCITY")
    range: distance("Range", "How far the wave reaches", 20, 200)
    falloff: factor("Falloff", "The outer share of the range over which the wave fades", 0.5)
    hold: number("Hold", "How long a surface stays lit after a pulse's crest", 0, 10, subtype="TIME_ABSOLUTE")
    fade: number("Fade", "How long a surface takes to go dark after the hold", 0, 10, subtype="TIME_ABSOLUTE")

    form: choice("Form", "The shape of the wave", _FORMS)
    angle: angle("Angle", "The full width of the cone or sector", pi / 3, 2 * pi, max=2 * pi)
    softness: factor("Softness", "The share of the angle over which the beam's edge fades", 0.25)
    sweep_speed: angle("Turn Speed", "How far the radar beam turns each second", 2 * pi / 3, 4 * pi)

    pattern: choice("Pattern", "What the wave reveals as it passes", enum_items(_PATTERNS))
    pattern_spacing: distance("Pattern Spacing", "The distance between lines or dots", 0.25, 5, min=1e-6)
    pattern_width: distance("Width", "The width of the lines, or the radius of the dots", 0.025, 0.5)
    pattern_strength: number("Pattern Strength", "How strongly the pattern covers a surface", 1, 4)

    line_of_sight: switch("Line of Sight", "Let meshes and shapes block the wave")
    clearance: distance(
        "Clearance", "The wave leaves whatever encloses the emitter within this distance, such as a shoe", 0.3, 2
    )
    receivers: pointer("Receivers", "Only this collection shows the rings", bpy.types.Collection)
    blockers: pointer("Blockers", "Only this collection blocks the line of sight", bpy.types.Collection)
