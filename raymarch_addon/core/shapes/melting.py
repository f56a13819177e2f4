"""Rewrites a melting operand as three copies of itself, which shaders/shapes/field/melting.glsl reshapes.

The body sags and sinks into the floor. The drips are thin columns cut from a copy that hangs lower. The puddle is a
slice, widened until it holds what the body has lost. One warp alone would flatten a shape into overlapping sheets,
and would be too steep to trace. All three take their material from the operand, so its texture runs with them.
"""

from enum import IntEnum
from math import pi, sin, sqrt

import numpy as np

from ..arrays import Array, translation
from .bulk import Bulk, level_slope
from .modifiers import shear_stretch
from .operands import joined, take, wrap_in_group
from .placement import SMALLEST_SCALE

WAVE_SLOPE = 0.75  # the steepest slope of `melt_waves`
SAG_FREQUENCY = 1.7  # of the sag's waves, against those of the puddle's outline

# Lengths are shares of the operand's size, which is the cube root of its volume.
_DEPTH = 0.13  # of the final puddle
_WAVELENGTH = 1.25
_SAG = 0.075
_ROUNDING = 0.4
_BULGES, _LOBES = 0.06, 0.14  # of the body's outline, and of the puddle's
_DRIP_LENGTH, _DRIP_RADIUS, _DRIP_SPACING = 0.42, 0.055, 0.33  # any closer, and the borders of their squares would show
_SKIRT = 0.3  # the widest blend between the body and the puddle
_FILLETS = 0.45  # sets the share of the volume that is in the drips and the skirt
_OUTLINE = 1.25  # the length of a typical slice's outline, against the width and depth of its box together
_ONSET = 0.24  # up to this much melt the puddle is held back, less and less
_SQUASH = 0.6  # the share of its height that the body loses by slumping; it sinks for the rest
_BULGE_ANGLE = 2.5  # the width of a bulge, in radians of the waves
DRIP_SPACING = 2 * pi * _DRIP_SPACING / _WAVELENGTH  # in radians of the waves


class MeltPart(IntEnum):
    BODY = 1
    DRIPS = 2
    PUDDLE = 3
    WHOLE = 4  # joins the others, and cuts them off at the floor


def melted(rows: Array, melt: float, bulk: Bulk) -> Array:
    """Returns the rows for a melting operand and its members. They melt straight down, onto their lowest point."""
    state = _Melt(rows, melt, bulk)
    # The drips go last, or the skirt's wide blend would wrinkle round them.
    whole = wrap_in_group(joined([state.body(), state.puddle(), state.drips()]))
    whole["melt_part"][0] = MeltPart.WHOLE
    return whole


class _Melt:
    """Holds the sizes that the three parts share."""

    def __init__(self, rows: Array, melt: float, bulk: Bulk) -> None:
        self.melt, self.volume, self.sides = melt, bulk.volume, bulk.high - bulk.low
        self.height, self.centroid_height = float(self.sides[2]), float(bulk.centroid[2] - bulk.low[2])
        self.size = min(float(np.cbrt(bulk.volume)), 4 * self.height)  # or a plate would rise
        self.floor = np.append(bulk.centroid[:2], bulk.low[2])
        self.flow = sin(pi * melt) if melt < 1 else 0.0  # how much is running down just now
        self.depth = _DEPTH * self.size * melt ** (1 / 3)
        self.slope = level_slope(rows)  # offsets and blends reach farther where distances fall short
        self.compactness = min(2 * self.size / float(self.sides[:2].max()), 1)  # a long thing would spread too far
        self.squash = 1 - _SQUASH * melt
        self.spread = self.squash ** (-0.3 * self.compactness)
        top = (1 - melt) * self.height + 0.8 * self.depth * melt  # just under the surface, so that its colour stays
        self.sinking = self.squash * self.height - top
        self.rows = take(rows, np.arange(len(rows)))
        self.rows["rounding"] += _ROUNDING * self.size * melt / np.maximum(rows["inherited_scale"], SMALLEST_SCALE)

    def body(self) -> Array:
        return self._slumped(MeltPart.BODY, 0)

    def drips(self) -> Array:
        length, radius = _DRIP_LENGTH * self.size * sqrt(self.melt * self.flow), _DRIP_RADIUS * self.size
        drips = self._slumped(MeltPart.DRIPS, length)
        _set(drips, melt_radius=radius, melt_phase=5 * pi * self.melt, blend=self.slope * min(radius, length))
        _set(drips, melt_offset=self.slope * min(0.7 * radius, length / 2))  # so that they also run down walls
        return drips

    def puddle(self) -> Array:
        melt, size, depth = self.melt, self.size, self.depth
        widening = 1 + 0.5 * melt * self.compactness
        puddle = self._part(MeltPart.PUDDLE, (widening,) * 3, widening * melt**2 * self.centroid_height + depth / 2)
        _set(puddle, melt_offset=self.slope * self._puddle_offset(widening), melt_radius=depth / 2)
        _set(puddle, melt_wobble=_LOBES * size * melt, melt_sag=0.2 * min(size, self.height) * melt)
        _set(puddle, blend=self.slope * _SKIRT * size * self.flow + 0.7 * depth * melt)
        # A young puddle is not stirred, or it would pick up specks of the colours high above it.
        puddle["swirl"], puddle["swirl_size"] = melt**2, size
        return puddle

    def _puddle_offset(self, widening: float) -> float:
        """Returns how far the slice must grow on all sides to hold what the body has lost."""
        melt, sunk = self.melt, self.sinking / (self.squash * self.height)
        # The operand is taken to thicken or thin evenly with height, as its centroid says.
        standing = (1 - sunk) * (1 + sunk * float(np.clip(6 * self.centroid_height / self.height - 3, -1, 1)))
        lost = 1 - self.spread**2 * self.squash * standing - _FILLETS * self.flow * (1 - melt)
        area = max(lost, 0.4 * melt) * self.volume / self.depth
        # Steiner's formula gives the area of a grown slice from its own area and perimeter.
        section = widening**2 * self.volume / self.height * melt**2
        perimeter = widening * _OUTLINE * float(self.sides[:2].sum()) * melt
        offset = (sqrt(perimeter**2 + 4 * pi * max(area - section, 0)) - perimeter) / (2 * pi)
        offset += 0.6 * self.depth * melt**4  # makes up for the rounded rim, which the skirt no longer fills
        onset = 1 - (1 - min(melt / _ONSET, 1)) ** 2  # a thin film would otherwise leap out at the first instant
        return offset * onset ** (2 / 3)

    def _slumped(self, part: MeltPart, hanging: float) -> Array:
        rows = self._part(part, (self.spread, self.spread, self.squash), self.sinking + hanging)
        _set(rows, melt_sag=_SAG * self.size * self.flow + hanging / 5, melt_wobble=_BULGES * self.size * self.flow)
        return rows

    def _part(self, part: MeltPart, scale: tuple[float, ...], sinking: float) -> Array:
        """Returns a group round a copy of the rows, which is scaled about a point of the floor and then lowered."""
        group = wrap_in_group(self.rows)
        moved = translation(self.floor - (0, 0, sinking)) @ np.diag([*scale, 1]) @ translation(-self.floor)
        group["matrix"] = moved @ group["matrix"]
        group["inherited_scale"][1:] *= min(scale)
        group["matrix"][0] = translation(self.floor)
        _set(group, melt_part=part, melt_frequency=2 * pi / (_WAVELENGTH * self.size), deform_axis=2, bend_direction=0)
        if part != MeltPart.BODY:  # The body carries the operand's own joint, which the whole takes over.
            _set(group, inherited_scale=1, blend_type=0, use_color_blend=False)
        return group


def melt_stretch(nodes: Array) -> Array:
    """Returns the most by which `warp_melt` lengthens a short step."""
    slope = WAVE_SLOPE * nodes["melt_frequency"]
    return shear_stretch(1 + sqrt(2) * slope * nodes["melt_wobble"], SAG_FREQUENCY * slope * nodes["melt_sag"])


def melt_detail(nodes: Array) -> Array:
    """Returns the size of a part's bulges, which decide where it matters, however large the operand is."""
    return _BULGE_ANGLE / np.maximum(nodes["melt_frequency"], 1e-30)


def melt_margin(nodes: Array, slack: Array) -> Array:
    """Returns how far a part can reach beyond the copy that it is made from."""
    depth = np.where(nodes["melt_part"] == MeltPart.PUDDLE, 2 * nodes["melt_radius"], 0)
    return nodes["melt_offset"] * slack + np.hypot(sqrt(2) * nodes["melt_wobble"], nodes["melt_sag"]) + depth


def _set(rows: Array, **values: float) -> None:
    for name, value in values.items():
        rows[name][0] = value
