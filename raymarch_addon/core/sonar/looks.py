"""Lists the choices and settings that make up an emitter's look."""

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
    WIREFRAME = 7
    IMAGE = 8


class PatternSpace(IntEnum):
    WORLD = 0
    EMITTER = 1
    OBJECT = 2


RAMP_STEPS = 129  # colours that a ramp is sampled at
PATTERN_IMAGE_SHIFT = 9  # a pattern's image is resampled to a side of 2 ** this
THIN_OPACITY = 0.5  # the share of a wave that thin things block, however many there are
THIN_SOFTNESS = 0.06  # radians: their shadows are at least this blurred


# Maps settings of `Object.raymarch.sonar` to their numpy types. One emitter can take these from another.
LOOK_SETTINGS = {
    **dict.fromkeys(("interval", "speed", "sweep_speed", "hold", "fade"), "f8"),
    **dict.fromkeys(("amplitude", "exponent", "range", "falloff", "glow", "angle", "softness"), "f4"),
    **dict.fromkeys(("trail_length", "edge_length", "noise", "noise_size", "incidence", "rim", "shell"), "f4"),
    **dict.fromkeys(("pattern_spacing", "pattern_width", "pattern_strength", "pattern_life"), "f4"),
    **dict.fromkeys(("highlight_hold", "highlight_through", "echo_strength", "echo_range"), "f4"),
    **dict.fromkeys(("clearance", "shadow_softness", "thin_size", "fog"), "f4"),
    **dict.fromkeys(("form", "pattern", "pattern_space", "blend_mode"), "i4"),
    **dict.fromkeys(("color", "trail_color", "highlight_color"), "3f4"),
    **dict.fromkeys(("use_trail_color", "line_of_sight", "ignore_carrier", "highlight_ignore_sight"), "?"),
}
