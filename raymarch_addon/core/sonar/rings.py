"""The sonar of one frame: a ring for each continuous emitter and each pulse in flight, in mixing order."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array, axes_of
from ..texels import Layout, copied
from .forms import FORMS
from .looks import LOOK_SETTINGS, Pattern

MAX_EMITTERS = 8192
MAX_RINGS = 16_384
_FAINTEST = 1 / 512


LOOK = np.dtype(list(LOOK_SETTINGS.items()))
RING = np.dtype(
    [
        ("matrix", "f8", (4, 4)),
        ("travelled", "f8"),  # in metres; for a sweep, in radians
        ("held", "f8"),  # how far behind a pulse's crest its hold ends, in the same unit
        ("faded", "f8"),  # and its fade
        ("strength", "f4"),
        ("receivers", "i4"),  # the bit of a linked collection, or 0 for everything
        ("blockers", "i4"),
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
    "float held, float faded, int blockers",  # the first two in intervals behind the crest
)


def is_turning(looks: Array) -> Array:
    return np.isin(looks["form"], [form.number for form in FORMS.values() if form.is_turning])


def period_of(looks: Array) -> Array:
    """How far a wave travels from one crest to the next."""
    return np.where(is_turning(looks), 2 * np.pi, looks["interval"])


def lifespan_of(rings: Array) -> Array:
    """How far a pulse travels until the last of it has gone."""
    return np.where(is_turning(rings), 2 * np.pi, rings["range"]) + np.maximum(period_of(rings), rings["faded"])


@dataclass(frozen=True, eq=False)
class Sonar:
    rings: Array
    darkness: float = 0.0
    darkens_background: bool = True
    spared_bit: int = 0

    @cached_property
    def key(self) -> tuple[object, ...]:
        sight = [self.rings[name].tobytes() for name in ("line_of_sight", "clearance", "blockers")]
        return self.table(np.zeros(3)).tobytes(), *sight, self.darkness, self.darkens_background, self.spared_bit

    @cached_property
    def has_looks(self) -> bool:
        extras = ("form", "pattern", "blend_mode", "use_trail_color", "line_of_sight", "receivers", "faded")
        return self.darkness > 0 or any(self.rings[name].any() for name in extras)

    @cached_property
    def has_links(self) -> bool:
        has_blockers = self.rings["blockers"][self.rings["line_of_sight"]].any()
        return bool(self.rings["receivers"].any() or has_blockers or (self.darkness and self.spared_bit))

    def table(self, camera: Array) -> Array:
        """Its rings, with no distance maps assigned."""
        table = copied(self._table)
        table["origin"] = self.rings["matrix"][:, :3, 3] - camera
        if self.has_looks:
            table["pattern_offset"] = camera % self.rings["pattern_spacing"][:, None]
        return table

    @cached_property
    def _table(self) -> Array:
        return ring_table(self.rings, has_looks=self.has_looks, has_darkness=self.darkness > 0)


def ring_table(rings: Array, *, has_looks: bool = True, has_darkness: bool = False) -> Array:
    """All that does not depend on the camera."""
    table = RING_ROW.zeros(len(rings))
    for name in ("range", "interval", "exponent", "is_pulse"):
        table[name] = rings[name]
    period, turns = period_of(rings), is_turning(rings)
    travelled = np.where(rings["is_pulse"], rings["travelled"], rings["travelled"] % period)
    table["travelled"], table["is_turning"] = np.where(turns, travelled / period, travelled), turns
    table["gain"] = gain = rings["amplitude"] * rings["strength"]
    table["fade_start"] = rings["range"] * (1 - rings["falloff"])
    table["color"] = color = rings["color"] * rings["glow"][:, None]
    trail = np.where(rings["use_trail_color"][:, None], rings["trail_color"] * rings["glow"][:, None], color)

    # The profile is culled where even the brightest channel stays under the faintest visible step.
    peak = np.maximum(gain * np.maximum(np.maximum(color, trail).max(axis=1), 1) / 2, _FAINTEST)
    faint = _FAINTEST / peak
    lingers = (rings["pattern"] != Pattern.NONE) | has_darkness
    table["held"], table["faded"] = rings["held"] / period, rings["faded"] / period
    table["behind"] = np.maximum(np.where(lingers, 1, 1 - faint ** (1 / rings["exponent"])), table["faded"])
    table["ahead"] = 1 - np.where(lingers, np.minimum(faint, _FAINTEST), faint) ** (0.25 / rings["exponent"])
    if has_looks:
        table["trail_color"] = trail
        _fill_looks(table, rings)
    return table


def _fill_looks(table: Array, rings: Array) -> None:
    for name in (
        "receivers",
        "blockers",
        "strength",
        "pattern",
        "pattern_spacing",
        "pattern_width",
        "pattern_strength",
    ):
        table[name] = rings[name]
    table["is_additive"], table["first_map"] = rings["blend_mode"], -1
    axes = axes_of(rings["matrix"])
    table["axis_x"], table["axis_z"] = axes[:, 0], axes[:, 2]
    for form in FORMS.values():
        own = rings["form"] == form.number
        table["spread"][own], table["heading"][own] = form.spread, form.heading
        if form.has_angle:
            table["softness"][own] = rings["softness"][own]
        # Negative spares the shader the test, for a wave that reaches all round.
        table["half_angle"][own] = form.half_angle(rings["angle"][own]) if form.has_angle or form.is_flat else -1
