"""Measures how fine a camera's pixels are at each place, rounded so that a small move of the camera changes nothing."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays import lengths
from ..shapes.program import ShapeProgram
from ..view import View

_EVEN_DEPTHS = 2.5  # the farthest surface, over the nearest
_STEPS_PER_OCTAVE = 4
_SHARE = 1 / 4  # of the clearance, and of the frame's radius: the steps of the camera's position and direction


class PixelFootprint(NamedTuple):
    """Describes how large a camera's pixels are.

    At a distance d, a pixel is `pixel[0] + d * pixel[1]` wide, and the frame's radius follows `radius` alike.
    shaders/meshing/octree/footprint.glsl reads it.
    """

    eye: tuple[float, ...]
    forward: tuple[float, ...]
    slack: float  # the true eye is at most this far from `eye`
    nearest: float  # no surface that shows is nearer to the true eye
    farthest: float
    pixel: tuple[float, float]
    radius: tuple[float, float]

    @property
    def least_pixel(self) -> float:
        return self.pixel[0] + self.nearest * self.pixel[1]

    @staticmethod
    def of(view: View, clearance: float, *, is_panorama: bool) -> PixelFootprint:
        """Returns the footprint of a camera's pixels.

        `clearance` is a lower bound on the distance from the camera to the surface.
        """
        origin, travel = view.rays()
        corners = np.append(view.rect.corners[[(0, 0), (1, 0), (0, 1), (1, 1)], [0, 1]], np.ones((4, 1)), axis=1)
        across = travel if view.is_perspective else origin
        size = float(lengths(across[:, :2].T).min())
        widest = float(lengths((corners @ across.T @ view.camera[:3, :3])[:, :2]).max())
        nearest = _rounded(max(clearance, view.clip[0]), np.floor, 1)
        if is_panorama:
            pixel, radius = (0.0, _rounded(min(size, np.pi / max(view.size)), np.floor)), (0.0, np.pi)
        elif view.is_perspective:
            # Towards the corners a pixel spans a smaller angle.
            pixel, radius = (0.0, _rounded(size / np.hypot(1, widest), np.floor)), (0.0, _rounded(np.arctan(widest)))
        else:
            pixel, radius = (_rounded(size, np.floor), 0.0), (_rounded(widest), 0.0)
        farthest = _rounded(view.clip[1], steps=1)
        step = _SHARE * (radius[0] or nearest)
        turn = _SHARE * (min(radius[1], 1) or radius[0] / farthest)
        forward = np.round(-view.camera[:3, 2] / turn) * turn
        forward /= lengths(forward)
        eye = np.round(view.position / step) * step
        return PixelFootprint(tuple(eye), tuple(forward), step * np.sqrt(3) / 2, nearest, farthest, pixel, radius)

    @staticmethod
    def of_shapes(view: View, program: ShapeProgram, clearance: float, *, is_panorama: bool) -> PixelFootprint:
        """Returns the footprint for meshing these shapes.

        Shapes that are compact and seen whole get one pixel size, so that circling them changes nothing.
        """
        footprint = PixelFootprint.of(view, clearance, is_panorama=is_panorama)
        farthest = float(lengths(view.position - program.origin)) + program.radius
        is_even = not footprint.pixel[1] or farthest < _EVEN_DEPTHS * clearance
        fits = program.radius < 2 * (footprint.radius[0] + clearance * footprint.radius[1])
        if program.is_endless or not (is_even and fits):
            return footprint
        return PixelFootprint.even(_rounded(footprint.pixel[0] + clearance * footprint.pixel[1], np.floor, 2))

    @staticmethod
    def even(pixel: float) -> PixelFootprint:
        """Returns a footprint whose pixels have one size everywhere."""
        return PixelFootprint((0, 0, 0), (0, 0, 1), 0, 1, 1, (pixel, 0), (0, np.pi))


def _rounded(value: float, direction: np.ufunc = np.ceil, steps: int = _STEPS_PER_OCTAVE) -> float:
    return float(2 ** (direction(steps * np.log2(value)) / steps))
