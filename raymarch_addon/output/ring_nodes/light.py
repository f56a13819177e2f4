"""Lays one ring's light over that of the rings before it.

The maths is that of section.glsl and sonar_looks.frag.glsl in shaders/sonar. Nothing is filtered, since the render
engine's samples do that.
"""

from functools import reduce
from math import tau
from operator import mul
from typing import NamedTuple

from ...core.sonar.tables.fields import RAMP_TEXELS, Feature
from ..nodes.formulas import (
    SHADER,
    Input,
    Value,
    Values,
    clamp,
    faded_out,
    math,
    mix,
    nodes_out,
    scaled,
    smoothstep,
    switch,
)
from .line_of_sight import visibility, visibility_in_air
from .patterns import pattern_cover
from .points import is_among
from .slots import Slot
from .wavefront import Location, angle_from_heading, locate

_SWELLS = 2  # in one spacing


class _Section(NamedTuple):
    """Holds all of a ring's look that depends only on the distance from its crest."""

    lit: Value  # the profile, before the ring's strength
    crest: Value  # 1 on the crest, and 0 at the end of the trail
    wake: Value | None  # how much the ring reveals


def add_light(slot: Slot) -> Values:
    """Returns the premultiplied Light, how much of the surface it hides, and whatever else the chain carries."""
    ring, features, before = slot.ring, slot.features, slot.before
    location = locate(ring, features, slot.point["Position"])
    behind = _behind_crest(slot, location)
    section = _section(slot, behind)
    cover, tint = _cover(slot, section), _tint(slot, section.crest)
    if Feature.PATTERN in features and section.wake:
        shown = math("MINIMUM", pattern_cover(slot, location) * ring["pattern_strength"] * section.wake, 1)
        crest_cover, cover = cover, mix(cover, 1, shown)
        if features & {Feature.TRAIL_COLOR, Feature.RAMP}:
            tint = mix(_tint(slot, section.wake**3), tint, crest_cover / cover)
    if Feature.SHADING in features:
        tint = scaled(tint, _shading(slot, location))

    reach = _reach(slot, location) + _reception(slot, location)
    share = reduce(mul, reach, cover)
    if Feature.ADDITIVE in features:
        opacity = share * ring["opacity"]
        after = {"Light": scaled(before["Light"], 1 - opacity) + scaled(tint, share)}
    else:
        opacity, after = share, {"Light": mix(before["Light"], tint, share)}
    after |= {
        name: mix(before[name], 1, own) for name, own in (("Opacity", opacity), ("Cover", share)) if name in before
    }
    if "Revealed" in before and section.wake:
        after["Revealed"] = math("MAXIMUM", before["Revealed"], reduce(mul, reach, section.wake))
    if "Emitter" in before:
        after |= _strongest(slot, share, math("MAXIMUM", behind, 0) * ring["pace"])
    return after


def add_fog(slot: Slot) -> Values:
    """Adds the ring's glow at a point in a volume, which has no pattern and faces no way."""
    location = locate(slot.ring, slot.features, slot.point["Position"])
    section = _section(slot, _behind_crest(slot, location))
    factors = _reach(slot, location) + ([visibility_in_air(slot, location)] if Feature.SIGHT in slot.features else [])
    share = reduce(mul, factors, _cover(slot, section) * slot.ring["fog"])
    return {"Light": slot.before["Light"] + scaled(_tint(slot, section.crest), share)}


def add_ripple(slot: Slot) -> Values:
    ring = slot.ring
    location = locate(ring, slot.features, slot.point["Position"])
    behind = _behind_crest(slot, location)
    nearness, phase = clamp(math("MULTIPLY_ADD", behind, ring["per_trail"], 1)), behind * ring["per_period"]
    # It starts and ends level, so that a mesh of modest density follows it.
    swell = math("SINE", phase * (_SWELLS * tau)) * nearness * smoothstep(0, 0.15, phase)
    return {"Ripple": slot.before["Ripple"] + reduce(mul, _reach(slot, location), swell * ring["strength"])}


def _travelled(slot: Slot) -> Value:
    ring = slot.ring
    if Feature.TIME not in slot.features:
        return ring["travelled"]
    return math("MULTIPLY_ADD", ring["speed"], slot.point["Time"], ring["travelled"])


def _behind_crest(slot: Slot, location: Location) -> Value:
    """Returns the progress by which the crest has passed the point. For a continuous wave, that is the latest crest."""
    ring, features = slot.ring, slot.features
    behind = _travelled(slot) - location.progress
    if Feature.NOISE in features:
        inputs: dict[str, Input] = {"Vector": location.offset, "Scale": ring["noise_scale"], "Detail": 1}
        strayed = math("MULTIPLY_ADD", nodes_out(slot.tree, "ShaderNodeTexNoise", inputs)[0], 2, -1) * ring["noise"]
        if Feature.TURNING in features:
            strayed = switch(strayed, strayed / location.distance, ring["is_turning"])
        behind -= strayed
    # A pulse's period is 0, which snaps to 0.
    return behind - math("SNAP", behind, ring["period"]) if Feature.ENDLESS in features else behind


def _section(slot: Slot, behind: Value) -> _Section:
    ring, features, exponent = slot.ring, slot.features, slot.ring["exponent"]
    is_ahead = behind < 0
    is_behind = 1 - is_ahead
    in_trail = math("MULTIPLY_ADD", behind, ring["per_trail"], 1)
    if Feature.ENDLESS in features:
        ahead = ring["period"] - behind
        trail = is_behind * clamp(in_trail) ** exponent
        edge = (ahead > 0) * clamp(1 - ahead * ring["per_edge"]) ** (4 * exponent)
        lit = trail + edge
    else:  # A point is on one side of a pulse, so one power is enough.
        nearness = math("MAXIMUM", math("MINIMUM", in_trail, math("MULTIPLY_ADD", behind, ring["per_edge"], 1)), 0)
        lit = nearness ** math("MULTIPLY_ADD", is_ahead, 3 * exponent, exponent)
        edge = lit * is_ahead
        trail = lit - edge

    held = None
    if Feature.AFTERGLOW in features:
        held = is_behind * clamp((ring["faded"] - behind) * ring["per_fade"])
        lit = math("MAXIMUM", trail, held) + edge
    wake = None
    if Feature.WAKE in features:
        nearness = math("MAXIMUM", math("MULTIPLY_ADD", behind, ring["per_wake"], 1), 0) * is_behind
        lingering = nearness * math("SQRT", nearness)
        wake = math("MINIMUM", (math("MAXIMUM", lingering, held) if held else lingering) + edge, 1)
        wake *= ring["wake_strength"]
    return _Section(lit, clamp(math("MULTIPLY_ADD", trail, trail, edge) / lit), wake)


def _cover(slot: Slot, section: _Section) -> Value:
    cover = section.lit * slot.ring["gain"]
    return math("MINIMUM", cover, 1) if Feature.SATURATION in slot.features else cover


def _tint(slot: Slot, crest: Value) -> Value:
    ring = slot.ring
    tint = mix(ring["trail_color"], ring["color"], crest) if Feature.TRAIL_COLOR in slot.features else ring["color"]
    if Feature.RAMP in slot.features:
        step = math("ROUND", (1 - math("SQRT", crest)) * (RAMP_TEXELS - 1))
        tint *= slot.table.read(slot.table.place(ring["ramp"] + step))[0]
    return tint


def _reach(slot: Slot, location: Location) -> list[Value]:
    """Returns the factors by which the wave itself is weaker at the point."""
    ring, features, factors = slot.ring, slot.features, []
    if Feature.RANGE in features:
        factors.append(faded_out(ring["fade_start"], ring["range"], location.distance))
    if Feature.BEAM in features:
        factors.append(faded_out(ring["beam_core"], ring["half_angle"], angle_from_heading(ring, location.travel)))
    if Feature.DARK_START in features:
        factors.append(1 - ring["dark_start"] * faded_out(0, ring["dark_start_length"], location.distance))
    if Feature.LATE_FIRING in features:
        has_fired = _travelled(slot) > ring["speed"] * -1e-3 - 1e-9
        factors.append(math("MAXIMUM", has_fired, ring["period"] > 0) if Feature.ENDLESS in features else has_fired)
    return factors


def _reception(slot: Slot, location: Location) -> list[Value]:
    """Returns the factors by which the surface misses the wave."""
    factors = [_is_receiver(slot)] if Feature.RECEIVERS in slot.features else []
    return [*factors, visibility(slot, location)] if Feature.SIGHT in slot.features else factors


def _is_receiver(slot: Slot) -> Value:
    """Geometry Nodes cannot read an object's properties. They receive every wave, and no highlight."""
    if slot.tree.bl_idname == SHADER:
        return is_among(slot.point, slot.ring["receivers"])
    return 1 - slot.ring["is_highlight"]


def _shading(slot: Slot, location: Location) -> Value:
    """Dims the ring's colour so that the surface keeps its form."""
    away = math("DOT_PRODUCT", slot.point["Normal"], math("NORMALIZE", location.offset))
    incidence, grazing = math("MULTIPLY_ADD", away, -0.5, 0.5), slot.point["Grazing"]
    return mix(1, incidence * incidence, slot.ring["incidence"]) * mix(1, grazing * grazing, slot.ring["rim"])


def _strongest(slot: Slot, share: Value, age: Value) -> Values:
    """Keeps the age and the emitter of the ring that shows most."""
    before = slot.before
    left = before["Weight"] * (1 - share)
    is_stronger = share > math("MAXIMUM", left, 1 / 512)
    return {
        "Weight": math("MAXIMUM", left, share),
        "Age": mix(before["Age"], age, is_stronger),
        "Emitter": mix(before["Emitter"], slot.ring["emitter"], is_stronger),
    }
