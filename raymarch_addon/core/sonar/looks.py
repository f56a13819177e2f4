"""The choices and settings that make up an emitter's look."""

from enum import IntEnum


class Mode(IntEnum):
    CONTINUOUS = 0
    PULSES = 1


class BlendMode(IntEnum):
    MIX = 0
    ADD = 1


class Pattern(IntEnum):
    NONE = 0
    SCAN_LINES = 1
    GRID = 2
    CONTOURS = 3
    DOTS = 4
    OUTLINES = 5
    RANGE_RINGS = 6


# Named as in `Object.raymarch.sonar`, each with its numpy type. One emitter can take these from another.
LOOK_SETTINGS = {
    **dict.fromkeys(("interval", "speed", "sweep_speed", "hold", "fade"), "f8"),
    **dict.fromkeys(("amplitude", "exponent", "range", "falloff", "glow", "angle", "softness"), "f4"),
    **dict.fromkeys(("pattern_spacing", "pattern_width", "pattern_strength", "clearance"), "f4"),
    **dict.fromkeys(("form", "pattern", "blend_mode"), "i4"),
    **dict.fromkeys(("color", "trail_color"), "3f4"),
    **dict.fromkeys(("use_trail_color", "line_of_sight"), "?"),
}
