"""Builds coarse meshes of the basic shapes, in their own space, for finding where a wave touches them."""

from math import asin, pi, tau

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, triangulated

Surface = tuple[Array, Array]  # positions and triangles

_STEPS = 48  # in a full circle
_CIRCLE = np.linspace(0, tau, _STEPS + 1)
_SQUARE = np.linspace(0, tau, 5) + pi / 4
_TUBE = np.linspace(0, tau, 13)


def joined_surfaces(parts: list[Surface]) -> Surface:
    starts = np.cumsum([0, *(len(positions) for positions, _ in parts[:-1])])
    triangles = [own + start for (_, own), start in zip(parts, starts, strict=True)]
    return np.concatenate([positions for positions, _ in parts]), np.concatenate(triangles)


def revolved(radii: ArrayLike, heights: ArrayLike, angles: Array = _CIRCLE, bulges: Array | float = 1) -> Surface:
    """Turns a profile about Z. `bulges` scales it at each angle."""
    around = np.outer(bulges * np.exp(1j * angles), np.asarray(radii, float))
    positions = np.dstack(np.broadcast_arrays(around.real, around.imag, np.asarray(heights, float)))
    numbers = np.arange(around.size).reshape(around.shape)
    quads = np.dstack([numbers[:-1, :-1], numbers[1:, :-1], numbers[1:, 1:], numbers[:-1, 1:]])
    return positions.reshape(-1, 3), triangulated(quads.reshape(-1, 4))


def sphere() -> Surface:
    latitudes = np.linspace(-pi / 2, pi / 2, _STEPS // 2 + 1)
    return revolved(np.cos(latitudes), np.sin(latitudes))


def column(angles: Array = _CIRCLE, bulges: Array | float = 1, top: float = 1) -> Surface:
    return revolved((0, 1, top, 0), (-1, -1, 1, 1), angles, bulges)


def box(top: float = 1) -> Surface:
    return column(_SQUARE, 2**0.5, top)


def ground(width: float) -> Surface:
    return revolved((width, 0), (0, 0), _SQUARE)


def star(points: int, inner_radius: float) -> Surface:
    corners = np.arange(2 * min(points, _STEPS) + 1)
    return column(corners * tau / corners[-1] + pi / 2, np.where(corners % 2, inner_radius, 1))


def capsule_profile(scale: Array, taper: float) -> tuple[Array, Array, int]:
    """Returns radii, heights, and the number of points on the lower end. The ends stay round under the `scale`."""
    aspect = scale[2] / min(scale[:2])
    bottom = min(0.5, aspect)
    top = bottom * taper
    low, high = bottom - aspect, aspect - top
    slope = asin(min((bottom - top) / max(high - low, 1e-9), 1))
    lower, upper = np.linspace(-pi / 2, slope, _STEPS // 4 + 1), np.linspace(slope, pi / 2, _STEPS // 4 + 1)
    radii = np.concatenate([bottom * np.cos(lower), top * np.cos(upper)])
    heights = np.concatenate([low + bottom * np.sin(lower), high + top * np.sin(upper)]) / aspect
    return radii, heights, len(lower)


def coil(thickness: float, angle: float, rise: float = 0, flatness: float = 1) -> Surface:
    """Returns a tube that goes this far round Z, while it climbs from `-rise` to `rise`.

    `flatness` undoes a stretch along Z, which leaves the tube round.
    """
    along = np.linspace(-1, 1, int(_STEPS * min(angle / tau, 32)) + 3)
    positions, triangles = revolved(
        1 + thickness * np.cos(_TUBE), thickness / flatness * np.sin(_TUBE), along * angle / 2
    )
    positions[:, 2] = (positions[:, 2] + rise * along.repeat(len(_TUBE))).clip(-(rise or np.inf), rise or np.inf)
    return positions, triangles
