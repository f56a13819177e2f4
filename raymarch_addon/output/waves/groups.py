"""Builds the wave's node groups, for shaders and for geometry alike. The maths is that of sonar_looks.frag.glsl."""

from math import tau
from types import SimpleNamespace
from typing import Any

import bpy

from ...core.sonar.timeline import HEADER, SLOT_WIDTH, TEXELS, WAVE_ROW
from ...core.texels import Layout
from ...scene.sonar import wave_marks
from ..nodes.formulas import (
    GEOMETRY,
    SHADER,
    call,
    clamp,
    combine,
    finish_group,
    group_inputs,
    math,
    mix,
    new_group,
    nodes_out,
    separate,
    smoothstep,
)
from ..nodes.wavefront import along_axes, beam_of, emitter_axes, share_of_turn

_OUTPUTS = {
    "Color": ("Color", "The rings' color, times their glow. Mix it over a surface by Cover"),
    "Cover": ("Float", "How strongly the rings cover this point, from 0 to 1"),
    "Reached": ("Float", "1 wherever a crest has passed, whatever its strength, and 0 elsewhere"),
    "Age": ("Float", "Seconds since the latest crest passed. 0 where none has"),
    "First Age": ("Float", "Seconds since the first crest passed. 0 where none has"),
    "Direction": ("Vector", "The way in which the latest crest was moving, in world space"),
    "Ripple": ("Float", "A smooth swell behind each crest, from about -1 to 1, to displace by"),
}
# What each ring takes from those before it, and hands on. Its colour is premultiplied.
_CARRIED = {name: kind for name, (kind, _) in _OUTPUTS.items()} | {"Color": "Vector"}
_PLACE = {"Position": "Vector", "Row": "Float", "Width": "Float", "Column": "Float"}
_SWELLS = 2  # in one spacing


def make_group(table: Any, name: str, kind: str, slots: int) -> Any:
    name += " Geometry" if kind == GEOMETRY else ""
    wave = new_group(name, kind, {"Offset": "Vector"}, {label: own[0] for label, own in _OUTPUTS.items()})
    for socket in wave.interface.items_tree:
        is_output = socket.in_out == "OUTPUT"
        socket.description = _OUTPUTS[socket.name][1] if is_output else "Moves the point at which the wave is read"
    wave.use_fake_user = True
    wave[wave_marks.TABLE] = table
    _fill_wave(wave, _ring_group(table, kind), slots)
    return wave


def widen_groups(table: Any, slots: int) -> None:
    """Makes room for more rings. The sockets stay, and with them the user's links."""
    for wave in wave_marks.groups_of(table):
        ring = wave[wave_marks.RING]
        wave.nodes.clear()
        _fill_wave(wave, ring, slots)


def _fill_wave(tree: Any, ring: Any, slots: int) -> None:
    tree[wave_marks.RING] = ring
    position, frame = _position_and_frame(tree)
    position += group_inputs(tree)["Offset"]
    header = _fields(HEADER, [_texel(tree, tree[wave_marks.TABLE], combine(tree, 1e-6, 1e-6, 0), "Closest")])
    frame = math("MINIMUM", math("MAXIMUM", frame, header.first_frame), header.last_frame)
    whole = math("FLOOR", frame)
    row = (2 * (whole - header.first_frame) + 1.5 + (frame - whole)) / header.height
    carried: dict[str, Any] = {}
    for slot in range(slots):
        place = {"Position": position, "Row": row, "Width": header.width, "Column": slot * SLOT_WIDTH + 0.5}
        carried = call(tree, ring, place | carried)
    finish_group(tree, carried | {"Color": carried["Color"] / carried["Cover"]})


def _position_and_frame(tree: Any) -> tuple[Any, Any]:
    """In world space, and with the sub-frame. Neither needs a driver."""
    if tree.bl_idname == SHADER:
        clock = nodes_out(
            tree, "ShaderNodeAttribute", attribute_type="VIEW_LAYER", attribute_name="frame_current_final"
        )
        return nodes_out(tree, "ShaderNodeNewGeometry")[0], clock[2]
    owner = nodes_out(tree, "GeometryNodeSelfObject")[0]
    to_world = nodes_out(tree, "GeometryNodeObjectInfo", {"Object": owner})[0]
    local = nodes_out(tree, "GeometryNodeInputPosition")[0]
    position = nodes_out(tree, "FunctionNodeTransformPoint", {0: local, 1: to_world})[0]
    return position, nodes_out(tree, "GeometryNodeInputSceneTime")[1]


def _texel(tree: Any, table: Any, place: Any, interpolation: str) -> list[Any]:
    """Its first three channels, and its fourth."""
    if tree.bl_idname == SHADER:
        return nodes_out(tree, "ShaderNodeTexImage", {"Vector": place}, image=table, interpolation=interpolation)
    return nodes_out(tree, "GeometryNodeImageTexture", {"Image": table, "Vector": place}, interpolation=interpolation)


def _fields(layout: Layout, texels: list[list[Any]]) -> Any:
    fields, channels = {}, {}
    for name, (dtype, offset, *_) in (layout.dtype.fields or {}).items():
        slot, channel = divmod(offset // 4, 4)
        vector, fourth = texels[slot]
        if dtype.shape or channel == 3:
            fields[name] = vector if dtype.shape else fourth
        else:
            if slot not in channels:
                channels[slot] = separate(vector)
            fields[name] = channels[slot][channel]
    return SimpleNamespace(**fields)


def _ring_group(table: bpy.types.Image, kind: str) -> Any:
    tree = new_group(".Sonar Ring", kind, _PLACE | _CARRIED, _CARRIED)
    given = group_inputs(tree)
    row, width = given["Row"], given["Width"]
    if kind == SHADER:
        zero = _zero_after(tree, given)
        row, width = row + zero, width + zero
    first, step = combine(tree, given["Column"] / width, row, 0), combine(tree, 1 / width, 0, 0)
    places = [first, *(math("MULTIPLY_ADD", step, texel, first) for texel in range(1, TEXELS))]
    texels = [_texel(tree, table, place, "Linear") for place in places]
    for index, (color, _) in enumerate(texels):
        color.socket.node.name = wave_marks.texel_name(index)
    ring = _fields(WAVE_ROW, texels)
    wave = _wave_at(ring, given["Position"])
    return finish_group(tree, _painted(ring, wave, given) | _timed(ring, wave, given))


def _zero_after(tree: Any, before: dict[str, Any]) -> Any:
    """Makes Cycles finish one ring before it starts the next. It would start them all at once, and run out of stack."""
    numbers = combine(tree, before["Cover"] + before["Reached"], before["Age"] + before["First Age"], before["Ripple"])
    return math("MINIMUM", math("LENGTH", numbers + before["Color"] + before["Direction"]), 0)


def _wave_at(ring: Any, position: Any) -> Any:
    """Where a point lies in one ring."""
    axes = emitter_axes(ring)
    travel = along_axes(axes, position - ring.origin) * ring.spread
    distance = math("LENGTH", travel)
    x, y, z = separate(travel)
    outwards = math("NORMALIZE", axes[0] * x + axes[1] * y + axes[2] * z)
    progress = mix(distance, share_of_turn(travel), ring.is_turning)
    is_in_beam, beam = beam_of(ring, travel)
    is_inside = math("MAXIMUM", ring.is_endless, ring.elapsed > 0) * (distance < ring.range) * is_in_beam

    behind = (ring.travelled - progress) / ring.period
    return SimpleNamespace(
        progress=progress,
        behind=behind - ring.is_endless * math("FLOOR", behind),  # in intervals, from the crest that passed last
        is_inside=is_inside,
        reach=is_inside * beam * (1 - smoothstep(ring.fade_start, ring.range, distance)),
        direction=mix(outwards, math("CROSS_PRODUCT", ring.axis_z, outwards), ring.is_turning),
    )


def _painted(ring: Any, wave: Any, below: dict[str, Any]) -> dict[str, Any]:
    is_ahead = wave.behind < 0
    is_behind = 1 - is_ahead
    trail_span, edge_span, _ = separate(ring.spans)
    nearness = clamp(1 - wave.behind / trail_span)
    trail = is_behind * nearness**ring.exponent
    ahead = ring.is_endless - wave.behind
    edge = (is_ahead + ring.is_endless) * clamp(1 - ahead / edge_span) ** (4 * ring.exponent)
    held = is_behind * clamp((ring.faded - wave.behind) / math("MAXIMUM", ring.faded - ring.held, 1e-6))
    lit = math("MAXIMUM", trail, held) + edge
    cover = clamp(0.5 * ring.gain * lit) * wave.reach
    tint = mix(ring.trail_color, ring.color, clamp((trail * trail + edge) / lit))
    # It starts and ends level, so that a mesh of modest density follows it.
    swell = math("SINE", wave.behind * (_SWELLS * tau)) * nearness * smoothstep(0, 0.15, wave.behind)
    return {
        "Color": mix(below["Color"], tint, cover),
        "Cover": mix(below["Cover"], 1, cover),
        "Ripple": below["Ripple"] + swell * wave.reach * ring.strength,
    }


def _timed(ring: Any, wave: Any, before: dict[str, Any]) -> dict[str, Any]:
    has_passed = wave.is_inside * (1 - (wave.behind < 0))
    pace = ring.elapsed / ring.front  # seconds for each unit of travel, on average
    age = wave.behind * ring.period * pace
    is_latest = has_passed * math("MAXIMUM", 1 - before["Reached"], age < before["Age"])
    return {
        "Reached": math("MAXIMUM", before["Reached"], has_passed),
        "Age": mix(before["Age"], age, is_latest),
        "First Age": math("MAXIMUM", before["First Age"], wave.is_inside * (ring.front - wave.progress) * pace),
        "Direction": mix(before["Direction"], wave.direction, is_latest),
    }
