"""Works out where a point lies in a ring of any form. The maths is that of shaders/sonar/rings.glsl."""

from collections.abc import Sequence
from math import tau
from typing import NamedTuple

from ...core.sonar.tables.fields import Feature, Features
from ..nodes.formulas import Value, Values, combine, math, separate, switch


class Location(NamedTuple):
    offset: Value  # from the ring's origin, in world space
    travel: Value  # the part of the offset that the wave must cross, in the emitter's axes
    distance: Value  # the length of that
    progress: Value  # the same, or the angle from a sweep's start


def locate(ring: Values, features: Features, position: Value) -> Location:
    offset = position - ring["origin"]
    if Feature.FORM not in features:
        distance = math("DISTANCE", position, ring["origin"])
        return Location(offset, offset, distance, distance)
    travel = along_axes(emitter_axes(ring), offset) * ring["spread"]
    progress = distance = math("LENGTH", travel)
    if Feature.TURNING in features:
        x, y, _ = separate(travel)
        progress = switch(distance, math("FLOORED_MODULO", math("ARCTAN2", y, x), tau), ring["is_turning"])
    return Location(offset, travel, distance, progress)


def emitter_axes(ring: Values) -> list[Value]:
    return [ring["axis_x"], math("CROSS_PRODUCT", ring["axis_z"], ring["axis_x"]), ring["axis_z"]]


def along_axes(axes: Sequence[Value], vector: Value) -> Value:
    return combine(vector.tree, *(math("DOT_PRODUCT", vector, axis) for axis in axes))


def angle_from_heading(ring: Values, travel: Value) -> Value:
    across = math("LENGTH", math("CROSS_PRODUCT", travel, ring["heading"]))
    return math("ARCTAN2", across, math("DOT_PRODUCT", travel, ring["heading"]))
