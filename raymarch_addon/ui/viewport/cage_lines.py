"""Makes the lines that outline each kind of shape, in its empty's space."""

from collections.abc import Iterator
from math import pi, tau

import numpy as np
from bpy.types import Object
from numpy.typing import ArrayLike

from ...authoring.sources import is_away
from ...core.arrays import Array
from ...core.sonar.proxies import capsule_profile
from ...scene.properties.shape import RaymarchShape

_QUARTERS = np.arange(4) * pi / 2
_STEPS = 48  # in a full circle


def cage_segments(sdf: RaymarchShape, scale: Array) -> Array:
    """Returns the end points of each segment. `scale` is the empty's, since capsules keep round ends under it."""
    lines = list(_polylines(sdf, scale))
    pairs = [np.stack([line[:-1], line[1:]], axis=1) for line in lines]
    return np.concatenate(pairs) if pairs else np.zeros((0, 2, 3))


def _cylindrical(radii: Array | float, heights: Array | float, angles: Array | float) -> Array:
    """Returns the points that have these cylindrical coordinates."""
    return np.stack(np.broadcast_arrays(radii * np.cos(angles), radii * np.sin(angles), heights), axis=1)


def _arc(start: float = 0, end: float = tau) -> Array:
    """Returns evenly spaced angles."""
    return np.linspace(start, end, max(round(_STEPS * (end - start) / tau), 1) + 1)


def _revolved(radii: ArrayLike, heights: ArrayLike, rims: list[tuple[float, float]]) -> Iterator[Array]:
    """Yields a profile on four sides, and a circle at each rim."""
    yield from (_cylindrical(np.array(radii), np.array(heights), angle) for angle in _QUARTERS)
    yield from (_cylindrical(radius, height, _arc()) for radius, height in rims)


def _lofted(radii: Array | float, angles: Array, top: float = 1) -> Iterator[Array]:
    """Yields a polygon at the bottom, its copy at the top scaled by `top`, and the edges between them."""
    lower, upper = _cylindrical(radii, -1, angles), _cylindrical(radii * top, 1, angles)
    yield from (lower, upper, *np.stack([lower, upper], axis=1)[:-1])


def _capsule(scale: Array, taper: float) -> Iterator[Array]:
    radii, heights, lower = capsule_profile(scale, taper)
    return _revolved(radii, heights, [(radii[index], heights[index]) for index in (lower - 1, lower)])


def _ring(thickness: float, angle: float) -> Iterator[Array]:
    for outward, upward in ((1, 0), (0, 1), (-1, 0), (0, -1)):
        yield _cylindrical(1 + thickness * outward, thickness * upward, _arc(-angle / 2, angle / 2))
    for turn in np.linspace(-angle / 2, angle / 2, 5):
        yield _cylindrical(1 + thickness * np.cos(_arc()), thickness * np.sin(_arc()), turn)


def _source_box(source: Object) -> Iterator[Array]:
    rings = np.reshape(source.bound_box, (2, 4, 3))
    yield from (*rings[:, [0, 1, 2, 3, 0]], *rings.swapaxes(0, 1))


def _polylines(sdf: RaymarchShape, scale: Array) -> Iterator[Array]:
    """Yields a shape's lines. One with a source has the box of that, while the source itself does not show."""
    square = np.linspace(0, tau, 5) + pi / 4
    match sdf.shape:
        case "SPHERE":
            yield from _revolved(np.sin(_arc(0, pi)), np.cos(_arc(0, pi)), [(1, 0)])
        case "BOX" | "GYROID" | "FORMULA":
            yield from _lofted(2**0.5, square)
        case "PYRAMID":
            yield from _lofted(2**0.5, square, top=0)
        case "PLANE":
            yield _cylindrical(2**0.5, 0, square)
        case "CYLINDER":
            yield from _revolved((1, 1), (-1, 1), [(1, -1), (1, 1)])
        case "CONE":
            yield from _revolved((1, 0), (-1, 1), [(1, -1)])
        case "CAPSULE" | "TAPERED_CAPSULE":
            yield from _capsule(scale, 1 if sdf.shape == "CAPSULE" else sdf.taper)
        case "TORUS" | "ARC":
            yield from _ring(sdf.thickness, tau if sdf.shape == "TORUS" else sdf.angle)
        case "PRISM":
            yield from _lofted(1, np.linspace(0, tau, min(sdf.sides, _STEPS) + 1) + pi / 2)
        case "STAR":
            corners = np.arange(2 * min(sdf.sides, _STEPS) + 1)
            yield from _lofted(np.where(corners % 2, sdf.inner_radius, 1), corners * tau / corners[-1] + pi / 2)
        case "HELIX":
            heights = np.linspace(-1, 1, round(_STEPS * min(sdf.turns, 32)) + 2)
            yield _cylindrical(1, heights, pi * sdf.turns * heights)
        case _ if sdf.source and is_away(sdf.source):
            yield from _source_box(sdf.source)
