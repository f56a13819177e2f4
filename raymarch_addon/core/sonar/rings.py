"""A ring is a continuous emitter's wave, or one pulse in flight. This turns rings into the table that shaders read."""

import numpy as np

from ..arrays import Array, axes_of
from ..texels import Layout
from .forms import FORM_NUMBERED, FORMS
from .looks import LOOK_SETTINGS, Pattern

MAX_EMITTERS = 8192
MAX_RINGS = 16_384
_FAINTEST = 1 / 512
_IS_TURNING = np.array([FORM_NUMBERED[number].is_turning for number in range(len(FORMS))])


LOOK = np.dtype(list(LOOK_SETTINGS.items()))
RING = np.dtype(
    [
        ("matrix", "f8", (4, 4)),
        ("travelled", "f8"),  # in metres; for a sweep, in radians
        ("held", "f8"),  # how far behind a pulse's crest its hold ends, in the same unit
        ("faded", "f8"),  # and its fade
        ("fired", "f8"),  # the frame of a pulse's firing
        ("strength", "f4"),
        ("through", "f4"),  # how strongly it shows on receivers that are hidden from the camera
        ("emitter", "i4"),
        ("receivers", "i4"),  # the bit of a linked collection, or 0 for everything
        ("blockers", "i4"),
        ("carrier", "i4"),  # the bit of the character that carries its emitter, or 0
        ("ramp", "i4"),  # counts the frame's colour ramps from 1; 0 for none
        ("pattern_image", "i4"),  # and the images of its patterns
        *LOOK_SETTINGS.items(),
        ("is_pulse", "?"),
        ("selected", "?"),
    ],
    align=True,
)


RING_ROW = Layout(
    "ring",
    "vec3 origin, float range",
    "float travelled, float interval, float exponent, float gain",  # a sweep has travelled a share of a turn
    "vec3 color, float fade_start",
    "bool is_pulse, bool is_turning, float behind, float ahead",  # the intervals about its crest in which it shows
    "vec3 trail_color, int receivers",
    "vec3 axis_z, float half_angle",
    "vec3 axis_x, float softness",
    "int pattern, float pattern_spacing, float pattern_width, float pattern_strength",
    "vec3 pattern_offset, int first_map",  # where the camera lies within the pattern; negative for no line of sight
    "vec3 spread, float strength",
    "vec3 heading, bool is_additive",
    "float held, float faded, int blockers, int carrier",  # the first two in intervals behind the crest
    "vec3 spans, float noise",  # of the trail, the leading edge and the pattern's life, in intervals
    "float noise_size, float incidence, float rim, int ramp",
    "int pattern_space, int pattern_image, float pattern_image_aspect, float shell",
    "int first_thin_map, float shadow_softness",
)

_COPIED_LOOKS = (
    *(
        "receivers",
        "blockers",
        "carrier",
        "strength",
        "noise",
        "noise_size",
        "incidence",
        "rim",
        "ramp",
        "pattern_image",
    ),
    *("pattern", "pattern_space", "pattern_spacing", "pattern_width", "pattern_strength", "shadow_softness"),
)


def is_turning(looks: Array) -> Array:
    return _IS_TURNING[looks["form"]]


def period_of(looks: Array) -> Array:
    """Returns how far a wave travels from one crest to the next."""
    return np.where(is_turning(looks), 2 * np.pi, looks["interval"])


def spans_of(rings: Array) -> Array:
    """Returns the lengths of the trail, the leading edge and the pattern's life, in intervals."""
    lengths = np.column_stack([rings["trail_length"], rings["edge_length"], rings["pattern_life"]])
    if not lengths.any():
        return np.ones_like(lengths)
    spans = np.where((lengths > 0) & ~is_turning(rings)[:, None], lengths / rings["interval"][:, None], 1)
    return np.where(rings["is_pulse"][:, None], spans, np.minimum(spans, 1))


def lifespan_of(rings: Array) -> Array:
    """Returns how far a pulse travels until the last of it has gone."""
    spans = spans_of(rings)
    wake = np.maximum(period_of(rings) * np.maximum(spans[:, 0], spans[:, 2]), rings["faded"])
    return np.where(is_turning(rings), 2 * np.pi, rings["range"]) + wake + rings["noise"]


def ring_table(rings: Array, *, has_looks: bool = True, has_darkness: bool = False) -> Array:
    """Returns the rings as shaders read them, without what depends on the camera."""
    table = RING_ROW.zeros(len(rings))
    for name in ("range", "interval", "exponent", "is_pulse"):
        table[name] = rings[name]
    period, turns = period_of(rings), is_turning(rings)
    travelled = np.where(rings["is_pulse"], rings["travelled"], rings["travelled"] % period)
    table["travelled"], table["is_turning"] = np.where(turns, travelled / period, travelled), turns
    table["gain"] = gain = rings["amplitude"] * rings["strength"]
    table["fade_start"] = rings["range"] * (1 - rings["falloff"])
    table["color"] = color = np.where(rings["ramp"][:, None], 1, rings["color"]) * rings["glow"][:, None]
    trail = np.where(rings["use_trail_color"][:, None], rings["trail_color"] * rings["glow"][:, None], color)

    # The profile is culled where even the brightest channel stays under the faintest visible step.
    peak = np.maximum(gain * np.maximum(np.maximum(color, trail).max(axis=1), 1) / 2, _FAINTEST)
    faint = _FAINTEST / peak
    lingers = (rings["pattern"] != Pattern.NONE) | has_darkness
    table["held"], table["faded"] = rings["held"] / period, rings["faded"] / period
    table["spans"] = spans = spans_of(rings)
    trail_reach = np.maximum(spans[:, 0] * (1 - faint ** (1 / rings["exponent"])), table["faded"])
    table["behind"] = np.maximum(trail_reach, lingers * spans[:, 2])
    faint = np.where(lingers, np.minimum(faint, _FAINTEST), faint)
    table["ahead"] = spans[:, 1] * (1 - faint ** (0.25 / rings["exponent"]))
    if has_looks:
        table["trail_color"] = trail
        _fill_looks(table, rings)
    return table


def _fill_looks(table: Array, rings: Array) -> None:
    for name in _COPIED_LOOKS:
        table[name] = rings[name]
    table["is_additive"], table["first_map"], table["first_thin_map"] = rings["blend_mode"], -1, -1
    table["shell"] = rings["shell"] * rings["amplitude"] * rings["strength"] / 2
    axes = axes_of(rings["matrix"])
    table["axis_x"], table["axis_z"] = axes[:, 0], axes[:, 2]
    for form in FORMS.values():
        own = rings["form"] == form.number
        table["spread"][own], table["heading"][own] = form.spread, form.heading
        if form.has_angle:
            table["softness"][own] = rings["softness"][own]
        # Negative spares the shader the test, for a wave that reaches all round.
        table["half_angle"][own] = form.half_angle(rings["angle"][own]) if form.has_angle or form.is_flat else -1
