"""Draws panoramic lenses. Our passes draw flat pictures, so a panorama is resampled from the faces of a cube.

The projections are those of Cycles. Directions are in the camera's space: x right, y up, and forward is -z.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np

from .arrays import Array, lengths
from .rect import Rect
from .view import View, cube_views

Projection = Callable[[Array, Array], Array]  # from 0 to 1 across the frame, to directions; NaN outside the lens

_MARGIN = 3  # pixels round the used part of a face
_MAX_PIXELS = 16384  # along a face's side
_MAX_STRETCH = 3  # pixels at a pole are endlessly narrow
_SURVEY = 192  # directions along a side, from which each face's resolution is found
_ROWS = 64  # resampled at a time


def _around(longitude: Array, height: Array, radius: Array | float) -> Array:
    return np.stack([radius * np.sin(longitude), height, -radius * np.cos(longitude)], axis=-1)


def equirectangular(longitudes: Sequence[float], latitudes: Sequence[float]) -> Projection:
    def project(u: Array, v: Array) -> Array:
        latitude = _mix(latitudes, v)
        return _around(_mix(longitudes, u), np.sin(latitude), np.cos(latitude))

    return project


def cylindrical(longitudes: Sequence[float], heights: Sequence[float]) -> Projection:
    return lambda u, v: _around(_mix(longitudes, u), _mix(heights, v), 1.0)


def equiangular_face(u: Array, v: Array) -> Array:
    return np.stack([np.tan((u - 0.5) * np.pi / 2), np.tan((v - 0.5) * np.pi / 2), -np.ones_like(u)], axis=-1)


def fisheye(sensor: Sequence[float], angle_at: Callable[[Array], Array], field_of_view: float) -> Projection:
    """Returns a fisheye projection. `angle_at` maps a distance from the sensor's centre to the angle from the axis."""

    def project(u: Array, v: Array) -> Array:
        x, y = (u - 0.5) * sensor[0], (v - 0.5) * sensor[1]
        radius = np.maximum(np.hypot(x, y), 1e-12)
        with np.errstate(invalid="ignore"):
            angle = angle_at(radius)
        angle = np.where(np.abs(angle) <= field_of_view / 2, angle, np.nan)
        return np.stack([np.sin(angle) * x / radius, np.sin(angle) * y / radius, -np.cos(angle)], axis=-1)

    return project


def _mix(ends: Sequence[float], share: Array) -> Array:
    return ends[0] + (ends[1] - ends[0]) * share


@dataclass(frozen=True)
class CubeFace:
    index: int
    view: View  # in the camera's space
    area: Rect  # the pixels that the panorama uses


@dataclass(frozen=True, eq=False)
class Panorama:
    projection: Projection
    size: tuple[int, int]
    shift: tuple[float, float]
    clip: tuple[float, float]

    def _directions(self, x: Array, y: Array) -> Array:
        """Returns the directions through a grid of places, which are given in pixels."""
        return self.projection(*np.meshgrid(x / self.size[0] + self.shift[0], y / self.size[1] + self.shift[1]))

    def faces(self, border: Rect) -> Iterator[CubeFace]:
        """Yields the faces in use, each fine enough that its pixels are no larger than the panorama's."""
        x, y = (np.linspace(start - 1, end + 1, _SURVEY) for start, end in border.corners.T)
        here, *neighbours = (self._directions(x + dx, y + dy) for dx, dy in ((0, 0), (1, 0), (0, 1)))
        stride = max(x[1] - x[0], y[1] - y[0])
        for index, unit in enumerate(cube_views(np.zeros(3), 1, *self.clip)):
            places = _places(unit, here)
            near = (np.abs(places - 0.5) < 0.55).all(axis=-1)  # a little beyond, since the survey is coarse
            sides = [lengths(_places(unit, other)[near] - places[near]) for other in neighbours]
            longer = np.fmax(*sides)
            steps = np.fmax(np.fmin(*sides), longer / _MAX_STRETCH)
            if np.isfinite(steps).any():
                side = min(ceil(1 / max(np.nanmin(steps), 1e-9)), _MAX_PIXELS)
                slack = _MARGIN + stride * np.nanmax(longer) * side
                used = Rect.between(places[near].min(axis=0) * side - slack, places[near].max(axis=0) * side + slack)
                view = unit.resized((side, side))
                yield CubeFace(index, view, used.within(view.rect.grown(_MARGIN)))

    def add_face(
        self, target: Array, border: Rect, face: CubeFace, pixels: Array, taps: Sequence[Sequence[float]]
    ) -> None:
        """Adds the mean over these offsets from each pixel's centre. With none, it copies the nearest pixel."""
        for start in range(0, border.height, _ROWS):
            rows = target[start : start + _ROWS]
            x, y = border.x + np.arange(border.width) + 0.5, border.y + start + np.arange(len(rows)) + 0.5
            for dx, dy in taps or [(0, 0)]:
                directions = self._directions(x + dx, y + dy)
                own = _face_of(directions) == face.index
                places = _places(face.view, directions[own]) - face.area[:2]
                places = np.clip(places - 0.5, 0, np.array(face.area[2:]) - 1.001)
                if taps:
                    rows[own] += _bilinear(pixels, places) / len(taps)
                else:
                    rows[own] = pixels[tuple(places.round().astype(int).T[::-1])]


def _face_of(directions: Array) -> Array:
    """Returns each direction's face in the order of `cube_views`, or -1 outside the lens."""
    axis = np.abs(directions).argmax(axis=-1)
    along = np.take_along_axis(directions, axis[..., None], axis=-1)[..., 0]
    return np.where(np.isnan(along), -1, 2 * axis + (along < 0))


def _places(face: View, directions: Array) -> Array:
    """Returns each direction's place in the face's pixels, or NaN behind the face."""
    local = directions @ face.camera[:3, :3]
    forward = np.where(local[..., 2:] < 0, -local[..., 2:], np.nan)
    return (local[..., :2] / forward + 1) / 2 * face.size


def _bilinear(pixels: Array, places: Array) -> Array:
    (x, y), (across, up) = places.astype(int).T, (places % 1).T[..., None].astype("f4")
    below, above = (pixels[row, x] * (1 - across) + pixels[row, x + 1] * across for row in (y, y + 1))
    return below * (1 - up) + above * up
