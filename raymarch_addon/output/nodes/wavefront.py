"""Where a point lies in a ring of any form, as nodes. The maths is that of shaders/sonar/rings.glsl."""

from math import tau
from typing import Any

from .formulas import combine, math, separate, smoothstep


def emitter_axes(ring: Any) -> tuple[Any, Any, Any]:
    return ring.axis_x, math("CROSS_PRODUCT", ring.axis_z, ring.axis_x), ring.axis_z


def along_axes(axes: tuple[Any, ...], vector: Any) -> Any:
    return combine(vector.socket.id_data, *(math("DOT_PRODUCT", vector, axis) for axis in axes))


def share_of_turn(travel: Any) -> Any:
    x, y, _ = separate(travel)
    return math("FRACT", math("ARCTAN2", y, x) / tau)


def beam_of(ring: Any, travel: Any) -> tuple[Any, Any]:
    """Whether the point lies within the beam, and the beam's soft cover there."""
    across = math("LENGTH", math("CROSS_PRODUCT", travel, ring.heading))
    angle = math("ARCTAN2", across, math("DOT_PRODUCT", travel, ring.heading))
    has_beam = 1 - (ring.half_angle < 0)
    cover = 1 - has_beam * smoothstep(ring.half_angle * (1 - ring.softness), ring.half_angle, angle)
    return 1 - has_beam * (angle > ring.half_angle), cover
