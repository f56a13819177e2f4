"""The sonar of one frame: a ring for each continuous emitter and each pulse in flight, in mixing order."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from .arrays import Array

MAX_EMITTERS = 8192
MAX_RINGS = 16_384
RING_TEXELS = 10
_FAINTEST = 1 / 512


class Mode(IntEnum):
    CONTINUOUS = 0
    PULSES = 1


class Form(IntEnum):
    SPHERE = 0
    CYLINDER = 1
    PLANE = 2
    CONE = 3
    SECTOR = 4
    SWEEP = 5


class Pattern(IntEnum):
    NONE = 0
    SCAN_LINES = 1
    GRID = 2
    CONTOURS = 3
    DOTS = 4
    OUTLINES = 5
    RANGE_RINGS = 6


# Named as in `Object.raymarch.sonar`, with enums as their numbers. One emitter can take these from another.
LOOK = np.dtype(
    [
        *((name, "f8") for name in ("interval", "speed", "sweep_speed")),
        *((name, "f4") for name in ("amplitude", "exponent", "range", "falloff", "glow", "angle", "softness")),
        *((name, "f4") for name in ("pattern_spacing", "pattern_width", "pattern_strength", "clearance")),
        *((name, "i4") for name in ("form", "pattern", "blend_mode")),
        ("color", "f4", 3),
        ("trail_color", "f4", 3),
        ("use_trail_color", "?"),
        ("line_of_sight", "?"),
    ]
)

RING = np.dtype(
    [
        ("matrix", "f8", (4, 4)),
        ("travelled", "f8"),  # in metres; for a sweep, in radians
        ("strength", "f4"),
        ("receivers", "i4"),  # the bit of a linked collection, or 0 for everything
        ("blockers", "i4"),
        *((name, LOOK[name]) for name in LOOK.names or ()),
        ("is_pulse", "?"),
        ("selected", "?"),
    ],
    align=True,
)


def period_of(looks: Array) -> Array:
    """How far a wave travels from one crest to the next."""
    return np.where(looks["form"] == Form.SWEEP, 2 * np.pi, looks["interval"])


@dataclass(frozen=True, eq=False)
class Sonar:
    rings: Array
    darkness: float = 0.0
    darkens_background: bool = True
    spared_bit: int = 0

    @cached_property
    def key(self) -> tuple[object, ...]:
        sight = [self.rings[name].tobytes() for name in ("line_of_sight", "clearance", "blockers")]
        return self.texels(np.zeros(3)).tobytes(), *sight, self.darkness, self.darkens_background, self.spared_bit

    @cached_property
    def has_looks(self) -> bool:
        extras = ("form", "pattern", "blend_mode", "use_trail_color", "line_of_sight", "receivers")
        return self.darkness > 0 or any(self.rings[name].any() for name in extras)

    @cached_property
    def has_links(self) -> bool:
        return bool(self.rings["receivers"].any() or (self.darkness and self.spared_bit))

    def texels(self, camera: Array) -> Array:
        """The table of shaders/lib/rings.glsl, with no distance maps assigned."""
        texels = self._texels.copy()
        texels[:, 0, :3] = self.rings["matrix"][:, :3, 3] - camera
        if self.has_looks:
            texels[:, 8, :3] = camera % self.rings["pattern_spacing"][:, None]
        return texels

    @cached_property
    def _texels(self) -> Array:
        rings = self.rings
        period = period_of(rings)
        travelled = np.where(rings["is_pulse"], rings["travelled"], rings["travelled"] % period)
        gain = rings["amplitude"] * rings["strength"]
        color = rings["color"] * rings["glow"][:, None]

        texels = np.zeros((len(rings), RING_TEXELS, 4), "f4")
        texels[:, 0, 3] = rings["range"]
        texels[:, 1, 0] = np.where(rings["form"] == Form.SWEEP, travelled / period, travelled)
        texels[:, 1, 1], texels[:, 1, 2], texels[:, 1, 3] = rings["interval"], rings["exponent"], gain
        texels[:, 2, :3], texels[:, 2, 3] = color, rings["range"] * (1 - rings["falloff"])
        texels[:, 3, 0], texels[:, 3, 1] = rings["is_pulse"], rings["form"]
        trail = np.where(rings["use_trail_color"][:, None], rings["trail_color"] * rings["glow"][:, None], color)

        # The profile is culled where even the brightest channel stays under the faintest visible step.
        peak = np.maximum(gain * np.maximum(np.maximum(color, trail).max(axis=1), 1) / 2, _FAINTEST)
        faint = _FAINTEST / peak
        lingers = (rings["pattern"] != Pattern.NONE) | (self.darkness > 0)
        texels[:, 3, 2] = np.where(lingers, 1, 1 - faint ** (1 / rings["exponent"]))
        texels[:, 3, 3] = 1 - np.where(lingers, np.minimum(faint, _FAINTEST), faint) ** (0.25 / rings["exponent"])
        if self.has_looks:
            texels[:, 4, :3], texels[:, 4, 3] = trail, rings["receivers"]
            texels[:, 5, :3], texels[:, 6, :3] = _axes(rings["matrix"])
            texels[:, 5, 3], texels[:, 6, 3] = rings["angle"] / 2, rings["softness"]
            for slot, name in enumerate(("pattern", "pattern_spacing", "pattern_width", "pattern_strength")):
                texels[:, 7, slot] = rings[name]
            texels[:, 8, 3] = -1
            texels[:, 9, 0], texels[:, 9, 1] = rings["strength"], rings["blend_mode"]
        return texels


def _axes(matrices: Array) -> tuple[Array, Array]:
    """Each matrix's z axis, and its x axis at a right angle to that."""
    basis, triangle = np.linalg.qr(matrices[:, :3, [2, 0]])
    basis = basis * np.where(np.diagonal(triangle, axis1=1, axis2=2) < 0, -1, 1)[:, None]
    return basis[:, :, 0], basis[:, :, 1]
