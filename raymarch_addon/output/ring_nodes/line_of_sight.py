"""Works out how much of a wave gets past the blockers, with one random tap for each sample of the render.

The taps lie as in shaders/sonar/line_of_sight.glsl. They read a panorama of the distances to the blockers.
"""

from math import pi, tau

from ...core.sonar.looks import THIN_OPACITY, THIN_SOFTNESS
from ...core.sonar.tables.fields import Feature
from ..nodes.formulas import Value, combine, faded_out, math, mix, scaled, separate, switch
from .points import is_among, is_linked
from .slots import Slot
from .wavefront import Location

_INSIDE = 0.9999  # This keeps a lookup within its own panorama.


def visibility(slot: Slot, location: Location) -> Value:
    ring, features, point = slot.ring, slot.features, slot.point
    from_eye = location.offset - scaled((0, 0, 1), ring["eye_height"])
    distance, texel = math("LENGTH", from_eye), tau / ring["panorama_width"]
    bias, lift = distance * texel, point["True Normal"] * 2

    def sees_softly(least_angle: Value | float) -> tuple[Value, Value]:
        spread = math("MAXIMUM", ring["shadow_softness"], least_angle) * distance
        return _sees(slot, from_eye + scaled(lift, bias) + scaled(_on_disc(slot, from_eye), spread), bias)

    if Feature.SOFT_SHADOWS in features:
        seen = sees_softly(texel)[0]
    else:  # All the rings share one jitter, which only hides the panorama's texels.
        seen = _sees(slot, from_eye + scaled(lift + point["Jitter"], bias), bias)[0]

    # A face that is turned away is hidden outright, since the panorama would draw its edge in steps.
    away = math("DOT_PRODUCT", point["Normal"], math("NORMALIZE", location.offset))
    faces = faded_out(0.05, math("MULTIPLY_ADD", ring["shadow_softness"], 2, 0.15), away)
    if Feature.THIN_BLOCKERS in features:
        faces = math("MAXIMUM", faces, ring["has_thin"] * (1 - THIN_OPACITY))
        seen *= 1 - ring["has_thin"] * THIN_OPACITY * (1 - sees_softly(THIN_SOFTNESS)[1])
    if Feature.LINKED_BLOCKERS in features:
        faces = mix(1, faces, is_among(point, ring["blockers"]) * (1 - is_linked(point, ring["carrier"])))
    return switch(1, seen * faces, ring["has_sight"])


def visibility_in_air(slot: Slot, location: Location) -> Value:
    ring = slot.ring
    seen, is_before_thin = _sees(slot, location.offset - scaled((0, 0, 1), ring["eye_height"]), 0)
    if Feature.THIN_BLOCKERS in slot.features:
        seen *= 1 - THIN_OPACITY * (1 - is_before_thin)
    return switch(1, seen, ring["has_sight"])


def _on_disc(slot: Slot, from_eye: Value) -> Value:
    """Returns a random step along the surface. It is short along the wave's path, so that it crosses no wall."""
    normal, direction = slot.point["True Normal"], math("NORMALIZE", from_eye)
    across = math("NORMALIZE", math("CROSS_PRODUCT", normal, direction))
    along = scaled(math("CROSS_PRODUCT", across, normal), math("DOT_PRODUCT", normal, direction))
    return scaled(across, slot.point["Disc X"]) + scaled(along, slot.point["Disc Y"])


def _sees(slot: Slot, tap: Value, bias: Value | float) -> tuple[Value, Value]:
    """Tells whether a tap lies before the blockers, and whether it lies before the thin things."""
    ring, (texel_x, texel_y, _) = slot.ring, slot.panoramas.texel_size
    (x, y, z), distance = separate(tap), math("LENGTH", tap)
    angles = combine(slot.tree, math("ARCTAN2", y, x), math("ARCSINE", z / distance), 0)
    per_radian = scaled((_INSIDE * texel_x / tau, _INSIDE * texel_y / (2 * pi), 0), ring["panorama_width"])
    place = math("MULTIPLY_ADD", angles, per_radian, ring["panorama"] * slot.panoramas.texel_size)
    thin, solid = slot.panoramas.read(place)
    limit = distance - bias
    return solid > limit, separate(thin)[0] > limit
