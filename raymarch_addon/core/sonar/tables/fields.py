"""Works out the numbers that nodes read of each ring, and which parts of the nodes any ring needs at all.

Progress is a wave's distance from its emitter in metres, or a sweep's angle in radians. A field whose name starts with
`is_` or `has_` is 1 for the rings that use a part, and 0 for the others.
"""

from enum import StrEnum, auto
from typing import NamedTuple

import numpy as np

from ...arrays import Array
from ..looks import RAMP_STEPS, Pattern, PatternSpace
from ..rings import period_of, ring_table
from ..sonar import Sonar
from .atlas import Atlas
from .records import Fields

RAMP_TEXELS = 1024
RATE = "_per_frame"  # ends the name of a field that says how another one changes between two frames

_LONGEST_RANGE = 1e8
_NO_BEAM = 4.0  # radians; no point lies this far from a beam's middle


class Feature(StrEnum):
    """A part of the nodes that is left out unless some ring needs it."""

    FORM = auto()
    BEAM = auto()
    TURNING = auto()
    ENDLESS = auto()
    RANGE = auto()  # A ring has reached the distance at which it fades.
    SATURATION = auto()  # A ring's cover must be clamped.
    TIME = auto()  # Rings move on from where their records have them.
    LATE_FIRING = auto()  # A pulse fires between two frames.
    NOISE = auto()
    AFTERGLOW = auto()
    TRAIL_COLOR = auto()
    RAMP = auto()
    ADDITIVE = auto()
    SHADING = auto()
    WAKE = auto()
    DARKNESS = auto()
    DARK_START = auto()
    PATTERN = auto()
    RECEIVERS = auto()
    SIGHT = auto()
    SOFT_SHADOWS = auto()
    THIN_BLOCKERS = auto()
    LINKED_BLOCKERS = auto()
    RIPPLE = auto()
    PASSES = auto()
    FOG = auto()


Features = frozenset[str]


def feature_of(choice: Pattern | PatternSpace) -> str:
    return f"{type(choice).__name__} {choice.name}"


class FeatureFields(NamedTuple):
    """Holds the fields that one feature reads, and whether any ring needs it."""

    is_needed: bool
    fields: Fields


Parts = dict[str, FeatureFields]
_BASE = "base"


class Sight(NamedTuple):
    """Says for each ring where its line of sight is stored."""

    panorama: Array  # its number, or -1
    eye_height: Array  # above the ring's origin
    has_thin: Array

    @classmethod
    def unblocked(cls, count: int) -> "Sight":
        return cls(np.full(count, -1), np.zeros(count), np.zeros(count, bool))


def needed_features(parts: Parts) -> Features:
    return frozenset(str(feature) for feature, part in parts.items() if part.is_needed)


def fields_for(parts: Parts, features: Features) -> Fields:
    chosen = [part for feature, part in parts.items() if feature in features]
    return {name: values.astype(float) for part in chosen for name, values in part.fields.items()}


def _part(users: Array | bool, **fields: Array) -> FeatureFields:
    return FeatureFields(bool(np.any(users)), fields)


def _form_parts(rings: Array, table: Array, *, needs_axes: Array | bool = False) -> Parts:
    has_form, has_beam = (rings["form"] != 0) | needs_axes, table["half_angle"] >= 0
    half_angle = np.where(has_beam, table["half_angle"], _NO_BEAM)
    return {
        Feature.FORM: _part(
            has_form,
            axis_x=np.where(has_form[:, None], table["axis_x"], (1, 0, 0)),
            axis_z=np.where(has_form[:, None], table["axis_z"], (0, 0, 1)),
            spread=table["spread"],
        ),
        Feature.BEAM: _part(
            has_beam,
            heading=table["heading"],
            half_angle=half_angle,
            beam_core=half_angle * (1 - table["softness"]) - 1e-5,
        ),
        Feature.TURNING: _part(table["is_turning"], is_turning=table["is_turning"]),
    }


def arrival_parts(rings: Array, departure: Array, pace: Array) -> Parts:
    """A crest leaves at `departure`, and takes `pace` for each unit of progress. Both are in seconds."""
    base = {"origin": rings["matrix"][:, :3, 3], "departure": departure, "pace": pace}
    is_endless = ~rings["is_pulse"]
    return {
        _BASE: _part(True, **base, range=np.minimum(rings["range"], _LONGEST_RANGE)),
        **_form_parts(rings, ring_table(rings)),
        Feature.ENDLESS: _part(is_endless, lap=is_endless * period_of(rings) * pace),
    }


def shell_of(rings: Array, table: Array, least_travel: Array, most_travel: Array) -> tuple[Array, Array]:
    """Returns the distances between which each ring shows, while its crest is between two others."""
    is_thin = rings["is_pulse"] & (table["is_turning"] == 0)
    inner = least_travel - table["behind"] * rings["interval"] - rings["noise"]
    outer = np.maximum(most_travel + table["ahead"] * rings["interval"] + rings["noise"], 0)
    return np.where(is_thin, inner, 0), np.minimum(np.where(is_thin, outer, _LONGEST_RANGE), rings["range"])


def light_parts(sonar: Sonar, sight: Sight, travelled: Array, speed: Array, atlas: Atlas) -> Parts:
    """`speed` is the progress in one frame. Ramps and pattern images go into the atlas."""
    rings = sonar.rings
    table = ring_table(rings, has_darkness=sonar.darkness > 0)
    period, is_endless = period_of(rings), ~rings["is_pulse"]
    per_trail, per_edge, per_wake = (1 / (table["spans"] * period[:, None])).T
    reach = np.minimum(rings["range"], _LONGEST_RANGE)
    fade_start = np.minimum(table["fade_start"], reach * (1 - 1e-5) - 1e-9)
    has_pattern = _has_pattern(rings)
    return {
        _BASE: _part(
            True,
            origin=rings["matrix"][:, :3, 3],
            travelled=travelled,
            color=table["color"],
            gain=table["gain"] / 2,
            exponent=rings["exponent"],
            per_trail=-per_trail,
            per_edge=per_edge,
        ),
        Feature.TIME: _part(speed, speed=speed),
        Feature.RANGE: _part(
            shell_of(rings, table, rings["travelled"], rings["travelled"])[1] > fade_start,
            range=reach,
            fade_start=fade_start,
        ),
        Feature.SATURATION: _part((table["gain"] > 2) | is_endless),
        Feature.ENDLESS: _part(is_endless, period=is_endless * period),
        **_form_parts(rings, table, needs_axes=has_pattern & (rings["pattern_space"] == PatternSpace.EMITTER)),
        Feature.NOISE: _part(rings["noise"], noise=rings["noise"], noise_scale=1 / rings["noise_size"]),
        Feature.AFTERGLOW: _part(
            rings["faded"], faded=rings["faded"], per_fade=1 / (rings["faded"] - rings["held"] + 1e-6 * period)
        ),
        Feature.TRAIL_COLOR: _part(
            rings["use_trail_color"], trail_color=np.where(rings["ramp"][:, None], table["color"], table["trail_color"])
        ),
        Feature.RAMP: _part(rings["ramp"], ramp=_ramp_addresses(sonar, atlas)),
        Feature.ADDITIVE: _part(table["is_additive"], opacity=1 - table["is_additive"]),
        Feature.SHADING: _part(rings["incidence"] + rings["rim"], incidence=rings["incidence"], rim=rings["rim"]),
        Feature.WAKE: _part(
            has_pattern | (sonar.darkness > 0), per_wake=-per_wake, wake_strength=np.minimum(rings["strength"], 1)
        ),
        Feature.DARKNESS: _part(sonar.darkness > 0),
        Feature.DARK_START: _part(
            dark_start := (table["spread"][:, 0] == 0) * sonar.darkness,
            dark_start=dark_start,
            dark_start_length=0.5 * np.minimum(rings["interval"], reach) + 1e-9,
        ),
        Feature.RECEIVERS: _part(rings["receivers"], receivers=link_factor(rings["receivers"])),
        **_pattern_parts(sonar, atlas),
        **_sight_parts(rings, sight),
        Feature.FOG: _part(rings["fog"], fog=rings["fog"]),
        Feature.RIPPLE: _part(False, strength=rings["strength"], per_period=1 / period),
        Feature.PASSES: _part(False, emitter=rings["emitter"] + 1),
    }


def link_factor(bits: Array) -> Array:
    """Returns the factor that moves a bit to the first place after the point, or 0 for no bit."""
    return np.where(bits > 0, 0.5 / np.maximum(bits, 1), 0)


def _has_pattern(rings: Array) -> Array:
    """The layer draws outlines, since no material can."""
    lacks_image = (rings["pattern"] == Pattern.IMAGE) & (rings["pattern_image"] == 0)
    return ~(np.isin(rings["pattern"], (Pattern.NONE, Pattern.OUTLINES)) | lacks_image)


def _pattern_parts(sonar: Sonar, atlas: Atlas) -> Parts:
    rings = sonar.rings
    has_pattern = _has_pattern(rings)
    parts: Parts = {
        Feature.PATTERN: _part(
            has_pattern,
            pattern=rings["pattern"] * has_pattern,
            pattern_space=rings["pattern_space"],
            pattern_scale=1 / rings["pattern_spacing"],
            pattern_width=rings["pattern_width"],
            pattern_share=np.minimum(rings["pattern_width"] / rings["pattern_spacing"], 1),
            pattern_strength=rings["pattern_strength"],
        )
    }
    parts |= {feature_of(pattern): _part(has_pattern & (rings["pattern"] == pattern)) for pattern in Pattern}
    parts |= {feature_of(space): _part(has_pattern & (rings["pattern_space"] == space)) for space in PatternSpace}

    images, shows_image = sonar.pattern_images, has_pattern & (rings["pattern"] == Pattern.IMAGE)
    addresses = np.full(len(images) + 1, 0.5)
    for number in np.unique(rings["pattern_image"][shows_image]):
        addresses[number] = atlas.add_shared(np.dstack([images[number - 1].covers] * 4))
    parts[feature_of(Pattern.IMAGE)] = _part(
        shows_image,
        image=addresses[rings["pattern_image"]],
        image_aspect=np.array([1, *(image.aspect for image in images)])[rings["pattern_image"]],
    )
    return parts


def _ramp_addresses(sonar: Sonar, atlas: Atlas) -> Array:
    """Nodes read the nearest texel, so the ramps are resampled finely. A ring without one gets a white one."""
    places, steps = np.linspace(0, 1, RAMP_TEXELS), np.linspace(0, 1, RAMP_STEPS)
    ramps = [np.ones((RAMP_STEPS, 4)), *sonar.ramps]
    resampled = [np.column_stack([np.interp(places, steps, channel) for channel in ramp.T]) for ramp in ramps]
    return np.array([atlas.add_shared(ramp) for ramp in resampled])[sonar.rings["ramp"]]


def _sight_parts(rings: Array, sight: Sight) -> Parts:
    has_sight = sight.panorama >= 0
    return {
        Feature.SIGHT: _part(
            rings["line_of_sight"],
            panorama=np.maximum(sight.panorama, 0),
            has_sight=has_sight,
            eye_height=sight.eye_height,
            shadow_softness=rings["shadow_softness"],
        ),
        Feature.SOFT_SHADOWS: _part(rings["line_of_sight"] * rings["shadow_softness"]),
        Feature.THIN_BLOCKERS: _part(sight.has_thin, has_thin=sight.has_thin),
        Feature.LINKED_BLOCKERS: _part(
            rings["line_of_sight"] * (rings["blockers"] | rings["carrier"]),
            blockers=link_factor(rings["blockers"]),
            carrier=link_factor(rings["carrier"]),
        ),
    }
