"""Describes a camera and its pixels."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil, floor, sqrt

import numpy as np

from .arrays import Array, translation
from .rect import Rect

_CUBE_FACES = [  # right, up and forward, in the order that distance_maps.glsl expects
    ((0, -1, 0), (0, 0, 1), (1, 0, 0)),
    ((0, 1, 0), (0, 0, 1), (-1, 0, 0)),
    ((1, 0, 0), (0, 0, 1), (0, 1, 0)),
    ((-1, 0, 0), (0, 0, 1), (0, -1, 0)),
    ((-1, 0, 0), (0, 1, 0), (0, 0, 1)),
    ((1, 0, 0), (0, 1, 0), (0, 0, -1)),
]
_CUBE_CAMERAS = np.tile(np.eye(4), (6, 1, 1))
_CUBE_CAMERAS[:, :3, :3] = np.transpose(_CUBE_FACES, (0, 2, 1)) * (1, 1, -1)


@dataclass(frozen=True, eq=False)
class View:
    """Holds a camera's placement, projection and size in pixels.

    Depth means distance along the camera's axis. Positions on the GPU are relative to `position`.
    """

    size: tuple[int, int]
    camera: Array  # camera to world, without scale; only `through_lens` shears it
    projection: Array  # OpenGL's convention

    @cached_property
    def key(self) -> tuple[object, ...]:
        return self.size, self.camera.tobytes(), self.projection.tobytes()

    @property
    def position(self) -> Array:
        return self.camera[:3, 3]

    @cached_property
    def to_camera(self) -> Array:
        return np.linalg.inv(self.camera)

    @cached_property
    def to_clip(self) -> Array:
        return self.projection @ self.to_camera

    @property
    def is_perspective(self) -> bool:
        return bool(self.projection[3, 2])

    @cached_property
    def clip(self) -> tuple[float, float]:
        scale, offset = self.projection[2, 2:]
        if self.is_perspective:
            # Single precision rounds a very long clip range to an endless one.
            return offset / (scale - 1), offset / min(scale + 1, -1e-9)
        return (offset + 1) / scale, (offset - 1) / scale

    def rays(self) -> tuple[Array, Array]:
        """Returns the maps from (x, y, 1) in pixels to a ray's origin, and to its travel per unit of depth."""
        return self._ray_maps

    @cached_property
    def _ray_maps(self) -> tuple[Array, Array]:
        (zoom_x, _, lean_x, shift_x), (_, zoom_y, lean_y, shift_y) = self.projection[:2].tolist()
        centre_x, centre_y = (lean_x, lean_y) if self.is_perspective else (-shift_x, -shift_y)
        across = (
            (2 / (zoom_x * self.size[0]), 0, (centre_x - 1) / zoom_x),
            (0, 2 / (zoom_y * self.size[1]), (centre_y - 1) / zoom_y),
        )
        none = (0, 0, 0), (0, 0, 0)
        origin, travel = (none, across) if self.is_perspective else (across, none)
        maps = self.camera[:3, :3] @ np.array([(*origin, (0, 0, 0)), (*travel, (0, 0, -1))])
        return maps[0], maps[1]

    def resized(self, size: tuple[int, int]) -> View:
        return self if size == self.size else replace(self, size=size)

    def cropped(self, x: float, y: float, width: int, height: int) -> View:
        """Returns the view of a rectangle of pixels. A fractional corner shifts the samples within their pixels."""
        if (x, y, width, height) == self.rect:
            return self
        size, part = np.array(self.size), np.array((width, height))
        zoom = np.eye(4)
        zoom[[0, 1], [0, 1]] = size / part
        zoom[:2, 3] = (size - part - 2 * np.array((x, y))) / part
        return View((width, height), self.camera, zoom @ self.projection)

    def through_lens(self, offset: Array, focus: float) -> View:
        """Returns the view from another point of the aperture: only what lies at depth `focus` stays put."""
        placement, projection = translation(np.append(offset, 0)), self.projection.copy()
        if self.is_perspective:
            projection[:2, 2] -= projection.diagonal()[:2] * offset / focus
        else:
            placement[:2, 2] = offset / focus  # all the rays lean the same way
        return View(self.size, self.camera @ placement, projection)

    def to_pixels(self, points: Array) -> Array:
        """Returns rows of x, y and the clip-space w, which is not positive behind a perspective camera."""
        clip = points @ self.to_clip[:, :3].T + self.to_clip[:, 3]
        clip[:, :2] = (clip[:, :2] / np.maximum(clip[:, 3:], 1e-12) + 1) / 2 * self.size
        return clip[:, [0, 1, 3]]

    @cached_property
    def rect(self) -> Rect:
        return Rect(0, 0, *self.size)

    def rect_around(self, points: Array) -> Rect:
        """Returns the pixels whose rays can meet the convex hull of these points."""
        pixels = self.to_pixels(points)
        if (pixels[:, 2] <= 0).any():
            return self.rect
        corners = np.floor(pixels[:, :2].min(axis=0)) - 1, np.ceil(pixels[:, :2].max(axis=0)) + 1
        return Rect.between(*np.clip(corners, 0, self.size))

    def rect_around_sphere(self, centre: Array, radius: float) -> Rect:
        """Returns the pixels that can show a sphere, from the planes through the camera that touch it."""
        # The sphere's dual quadric in clip space. The plane x = t w touches it where a quadratic in t is zero.
        axes, middle = self.to_clip[:, :3] * radius, self.to_clip[:, :3] @ centre + self.to_clip[:, 3]
        quadric = (middle[:, None] * middle - axes @ axes.T).tolist()
        if middle[3] <= 0 or quadric[3][3] <= 0:  # it reaches behind the camera
            return self.rect
        spans = []
        for axis, side in enumerate(self.size):
            mean = quadric[axis][3] / quadric[3][3]
            half = sqrt(max(mean**2 - quadric[axis][axis] / quadric[3][3], 0))
            spans.append((floor((mean - half + 1) / 2 * side) - 1, ceil((mean + half + 1) / 2 * side) + 1))
        (left, right), (bottom, top) = spans
        return Rect(left, bottom, right - left, top - bottom).within(self.rect)


def perspective_view(camera: Array, pixels: int, zoom: float, near: float, far: float) -> View:
    projection = np.diag([zoom, zoom, (far + near) / (near - far), 0.0])
    projection[2, 3], projection[3, 2] = 2 * far * near / (near - far), -1
    return View((pixels, pixels), camera, projection)


def cube_views(position: Array, pixels: int, near: float, far: float) -> list[View]:
    """Returns six square views that see all round a point."""
    cameras = _CUBE_CAMERAS.copy()
    cameras[:, :3, 3] = position
    first = perspective_view(cameras[0], pixels, 1, near, far)
    return [View(first.size, camera, first.projection) for camera in cameras]


def parallel_view(camera: Array, pixels: int, radius: float, near: float, far: float) -> View:
    projection = np.diag([1 / radius, 1 / radius, 2 / (near - far), 1.0])
    projection[2, 3] = (far + near) / (near - far)
    return View((pixels, pixels), camera, projection)
